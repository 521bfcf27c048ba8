"""String functions on long columns, which Arrow works out, must agree with the plain ones."""

import re

import numpy as np
import pytest

from interp import parallel
from interp.data import bulk_text, levels, missing
from interp.data.formats.packed import PackedPool, pack
from interp.data.strings import Pool
from interp.stata.commands.data.convert import _parts

ROWS = 400
STATA = [
    *(f"{name}(s)" for name in ("upper", "lower", "trim", "ltrim", "rtrim", "length", "missing")),
    "proper(s)",
    *(f"s {sign} t" for sign in ("+", "==", "!=", "<", ">=")),
    '"<" + upper(few) + string(id) + ">"',
    'few + "x" > "b"',
    "string(k)",
    'string(_n) + s[_n-1] + string(cond(k > 2, ., id), "%05.0f") + string(-id, "%9.0f")',
    'string(id - 50, "%05.0f") + string(id * 1e7, "%9.0f") + string(id * 1e6, "%09.0g")',
    "string(cond(id == 300, .a, id)) + t",
    'string(id, "%9.2f")',
    'string((id - 150) / 200, "%9.2f") + string(cond(k > 2, ., -id / 8000), "%5.1f")',
    'string(id * 1e5 + .5, "%9.1f") + string(sqrt(id), "%12.8f")',
    "substr(s, k, n)",
    "substr(s + t, 2, .)",
    "substr(few, -2, 1)",
    'substr("constant", k, id)',
    'substr(s, 1, strpos(s, " ") - 1) + t',
    'strpos(s, t) + strpos(s, "")',
    'subinstr(s, "a", "--", .) + subinstr(t, " ", "", 1) + subinstr(s, "b", "", k)',
    *(f'regexm(s, "{p}")' for p in ("^[ab]+ ", r"\d$", "(a|B){2}", r"(a)\1", "[[:upper:]]", "a++")),
    *(
        f'ustrregexra(s, "{p}", "-") + regexr(s, "{p}", "-")'
        for p in ("[é-中]", "a.", r"\w", r"\é")
    ),
    'regexm(s, "^.{3}$") + 2 * ustrregexm(s, "[^é]😀")',
    "length(s) + k",
    *(f"ustr{name}(s)" for name in ("upper", "lower", "trim", "ltrim", "rtrim", "len", "reverse")),
    'usubstr(s, k, n) + ustrleft(t, k) + usubinstr(s, "a", "é", 2) + reverse(t)',
    'ustrpos(s, "b") + 10 * strrpos(s, "ab") + 100 * strrpos(s, "b")',
    "word(s, k) + word(t, 2) + word(s, -1)",
    "wordcount(s)",
    'string((id - 150) * 98765432 + 0 * k, "%tc") + string(id * 1e12 + id, "%tc")',
    'string(id * 7654321.5, "%tc") + string(-id * 7654321, "%tcCCYY-NN-DD!THH:MM:SS")',
    'cond(k, s, t) + cond(length(s) > n, few, "-")',
    'inlist(s, "", t, "a")',
    *(
        f'regexr(s, "{p}", "<\\1>") + ustrregexra(s, "{p}", "-") + ustrregexrf(s, "{p}", "$0$0")'
        for p in ("[ab]+", "^a", "a$|ab", "b*", "(a|ab)(B|1)?", "(a|)+b", r"\d.+?")
    ),
    *(f'regexr(s, "{p}", "1") + ustrregexra(s, "{p}", "")' for p in ("[^a]", "^b|a$", "a|ab| +")),
]
SPSS = [
    *(f"{name}(s)" for name in ("UPCASE", "LOWER", "LTRIM", "RTRIM", "LENGTH", "CHAR.LENGTH")),
    "CONCAT(s, ' ', t, few, ' ')",
    "CHAR.SUBSTR(s, k, n)",
    "SUBSTR(s, k)",
    "CONCAT(SUBSTR(s, k, n), '|', SUBSTR(t, 2, 1), '|', CHAR.SUBSTR(t, 2))",
    "CHAR.INDEX(s, 'é') + 20 * INDEX(s, 'é') + 400 * CHAR.RINDEX(s, 'é')",
    "CHAR.INDEX(s, 'b') + INDEX(s, 'ab', 1)",
    "REPLACE(s, 'a', 'xyz')",
    "CONCAT(STRING(id, F4), STRING(id, F2), STRING(k, F3))",
    "STRING(id + 1, F5.2)",
    "CONCAT(STRING(id, F6.2), STRING(id, F3.2))",
    "CONCAT(s, ' ') < t",
    "CHAR.RINDEX(s, 'b') + 10 * RINDEX(s, 'ab')",
    "ANY(s, 'a', t) < 1",
    "CONCAT(CHAR.LPAD(RTRIM(s), 4, '0'), RPAD(RTRIM(t), 3.5, '-'))",
    *(
        f"CHAR.SUBSTR(STRING(id * 98765432 + k, {format}), {start})"
        for format in ("DATETIME20", "DATETIME22", "DATETIME17", "YMDHMS19", "DATETIME23.2")
        for start in (1, 12)
    ),
    "CHAR.SUBSTR(STRING(id * 9876543 + 1e10 + n / n, DATETIME20), 12)",
    "CONCAT(STRING(id, N4), STRING(id, N2))",
]


def _load(script, letters):
    rng = np.random.default_rng(3)

    def words(count):
        return ["".join(rng.choice(list(letters), rng.integers(8))) for _ in range(count)]

    odd = [np.nan, -9, -3, -1.5, -0.5, 0, 0.5, 1, 2, 2.5, 3, 7, 8, 1e12]
    k, n = rng.choice(odd, (2, ROWS))
    few = rng.choice(words(150), ROWS).tolist()
    script.stata("clear")
    return script.load(s=words(ROWS), t=words(ROWS), few=few, k=k, n=n, id=np.arange(ROWS))


def _in_bulk(monkeypatch):
    """Gives the list to which the results of Arrow's turns are added."""
    calls, evaluated = [], bulk_text.evaluated
    monkeypatch.setattr(parallel, "BLOCK_ROWS", 40)
    monkeypatch.setattr(levels, "_MANY_STRINGS", 50)
    monkeypatch.setattr(levels, "_SAMPLE", 20)
    monkeypatch.setattr(bulk_text, "_BLOCK", 64)
    monkeypatch.setattr(bulk_text, "_OPENING", 1)
    monkeypatch.setattr(
        bulk_text, "evaluated", lambda *a, **k: calls.append(evaluated(*a, **k)) or calls[-1]
    )
    return calls


@pytest.mark.parametrize("letters", ["abB 1", "abB 1\né\xa0", "ab é中😀"])
@pytest.mark.parametrize("expression", STATA + [(each,) for each in SPSS])
def test_kernels_agree_with_plain_functions(script, monkeypatch, expression, letters):
    def run():
        _load(script, letters)
        if isinstance(expression, str):
            script.stata(f"generate z = {expression}\ngenerate y = {expression} if id > 9")
            return script["z"], script["y"]
        is_number = any(word in expression[0] for word in ("LENGTH", "INDEX", "<"))
        script.spss(
            "STRING z (A9).\n" * (not is_number) + f"COMPUTE z = {expression[0]}.\nEXECUTE."
        )
        return (script["z"],)

    plain, calls = run(), _in_bulk(monkeypatch)
    np.testing.assert_array_equal(run(), plain)
    assert calls or expression == "string(k)"


def _numerals(rng):
    odd = ["", ".", ".a", " 7 ", "+3", "1e3", "1d2", "5.", "n/a", "9e999", "1,5", "\t2", "١"]
    plain = [f"{x:.{rng.integers(5)}f}" for x in rng.normal(0, 900, ROWS)]
    return [rng.choice(odd) if 99 < n < 300 and n % 9 == 0 else x for n, x in enumerate(plain)]


def _timestamps(rng):
    days = ["2016-12-31 ", "2020-02-30 ", "1999-1-2T", "20060125 ", "99/3/4 ", "2001-01-01 pm "]
    days += ["2001-01-01.", "2001-01-", "", "2001-01-01 7 "]
    times = (":".join(f"{n:02}" for n in each) for each in rng.integers(0, [26, 62, 62], (ROWS, 3)))
    times = (time[: rng.choice([5, 8, 8])].removeprefix(rng.choice(["", "0"])) for time in times)
    ends = ["", "", "", ".5", " am", " PM", "pm", " xm"]
    found = [rng.choice(days) + time + rng.choice(ends) for time in times]
    return ["2020-01-01 10:00:00", "2016-12-31 23:59:60", "", *found]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("make", "program"),
    [
        (_numerals, "generate double z = real(s)"),
        (_numerals, "generate double z = real(s) + 1"),
        *((_numerals, f"COMPUTE z = NUMBER(s, {each}).") for each in ("F12", "F12.2", "F4.1")),
        (_numerals, "SET DECIMAL=COMMA.\nCOMPUTE z = NUMBER(s, F12.1)."),
        *(
            (_timestamps, f'generate double z = {f}(s, "YMDhms")')
            for f in ("clock", "Clock", "date")
        ),
        (_timestamps, 'generate double z = clock(s, "YMD hms", 2050)'),
        (lambda rng: ["2020-1-1 9:30", *_timestamps(rng)], 'generate double z = clock(s, "YMDhm")'),
        (_timestamps, "COMPUTE z = NUMBER(s, YMDHMS22)."),
    ],
)
def test_strings_are_read_in_bulk_as_one_by_one(script, monkeypatch, make, program, seed):
    def run():
        script.load(s=make(np.random.default_rng(seed)))
        (script.spss if program.endswith(".") else script.stata)(program)
        return missing.ordered(script["z"])

    plain, calls = run(), _in_bulk(monkeypatch)
    np.testing.assert_array_equal(run(), plain)
    assert any(each is not None for each in calls)
    assert (plain < missing.LARGEST).sum() > 20


@pytest.mark.parametrize("sign", ["==", "<", ">="])
@pytest.mark.parametrize("other", ["few[_n-1]", "few[k]", "some", "some[_n+2]"])
def test_repeating_strings_are_compared_by_rank(script, monkeypatch, sign, other):
    _load(script, "abé").stata(f"""
        generate some = substr(s, 1, 2) + "a"
        generate plain = few {sign} {other}
    """)
    monkeypatch.setattr(parallel, "BLOCK_ROWS", 40)
    script.stata(f"generate quick = few {sign} {other}")
    assert (script["quick"] == script["plain"]).all()


def test_the_groups_of_a_match_are_found_once_for_each_string(script, monkeypatch):
    monkeypatch.setattr(parallel, "BLOCK_ROWS", 40)
    _load(script, "abB 1").stata("""
        generate z = regexs(2) + "-" + regexs(1) if regexm(few, "([ab]+)(.)")
        generate y = length(regexs(1)) if regexm(few, "([ab]+)(.)")
    """)
    found = [re.search("([ab]+)(.)", text) for text in script["few"]]
    assert list(script["z"]) == [f"{m[2]}-{m[1]}" if m else "" for m in found]
    np.testing.assert_array_equal(script["y"], [len(m[1]) if m else np.nan for m in found])


@pytest.mark.parametrize("separator", [" ", ",", "é", "aa"])
@pytest.mark.parametrize("letters", [["a", "é", ",", "\t", " b"], list("a, é")])
@pytest.mark.parametrize("trim", [True, False])
def test_split_of_packed_strings_gives_the_same_parts(separator, letters, trim):
    rng = np.random.default_rng(1)
    strings = ["".join(rng.choice(letters, size)) for size in rng.integers(0, 9, 200)]
    found = []
    for pool in (Pool(strings), PackedPool(pack(strings))):
        count, part = _parts(pool, [separator], trim=trim)
        found.append([part(place).strings.tolist() for place in range(count)])
    assert found[0] == found[1]
