"""A queue of transformations gives the same data over whole columns as case by case."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scripting import Script

from interp.spss.transform import casewise, run
from interp.spss.transform.plan import Plan

NUMBERS = ["a", "b", "c", "k", "n", "#p", "#q"]
OPENING = """DATA LIST LIST /a b c (F2) s (A3).
BEGIN DATA
{}
END DATA.
NUMERIC k n #p #q #i.
STRING t (A4).
LEAVE k.
VECTOR v = a TO c.
MISSING VALUES b (2).
SET MXLOOPS=3.
"""


def number(draw, depth=2):
    if not depth or draw.random() < 0.25:
        rare = ["$CASENUM", "$SYSMIS", f"LAG({draw.choice(NUMBERS[:5])})", "LAG(a, 2)", "VALUE(b)"]
        return draw.choice([*NUMBERS, *"01234", "a", "b", "c", draw.choice(rare)])
    x, y = number(draw, depth - 1), number(draw, depth - 1)
    forms = [f"({x} {sign} {y})" for sign in "+-*/"]
    forms += [f"{name}({x}, {y})" for name in ("SUM", "MAX", "MIN", "MEAN.2", "MOD", "NMISS")]
    return draw.choice(
        [*forms, f"v({x})", f"RND({x})", f"ABS(-{x})", f"({truth(draw, depth - 1)})"]
    )


def truth(draw, depth=1):
    x, y = number(draw, depth), number(draw, depth)
    plain = draw.choice([f"{x} > {y}", f"{x} = {y}", f"{x} NE {y}", f"ANY({x}, {y}, 1)", "t = s"])
    if depth and draw.random() < 0.4:
        return f"{plain} {draw.choice(['AND', 'OR', 'AND NOT'])} {truth(draw, 0)}"
    return plain


def commands(draw, count, depth=2, looping=False):
    lines = []
    for _ in range(count):
        name = draw.choice(NUMBERS)
        choices = [
            *[f"COMPUTE {name} = {number(draw)}."] * 5,
            *[f"IF ({truth(draw)}) {name} = {number(draw)}."] * 2,
            f"COMPUTE v({number(draw, 0)}) = {number(draw)}.",
            f"COMPUTE t = CONCAT({draw.choice(['s', 't', 'LAG(t)'])}, 'x').",
            f"RECODE {name} (MISSING = 3) (1 THRU 2 = 0) (4 = SYSMIS).",
            f"COUNT {name} = a b c (0, 2 THRU HI) s ('x').",
            f"SELECT IF {truth(draw, 0)} OR NOT ANY(VALUE(b), 0) OR SYSMIS(b).",
            *[f"DO IF {truth(draw)}.\nBREAK.\nEND IF."] * (2 * looping),
        ]
        line = draw.choice(choices)
        if depth and draw.random() < 0.15:
            arms = [commands(draw, 2, depth - 1, looping) for _ in range(3)]
            line = "DO IF {}.\n{}\nELSE IF {}.\n{}\nELSE.\n{}\nEND IF.".format(
                truth(draw), arms[0], truth(draw), *arms[1:]
            )
        elif depth and draw.random() < 0.12:
            head = draw.choice(["", f"#i = 1 TO MOD({number(draw, 0)}, 4)", "#i = 3 TO 1 BY -1"])
            before, after = (draw.choice(["", f"IF {truth(draw)}"]) for _ in range(2))
            line = f"LOOP {head} {before}.\n{commands(draw, 2, depth - 1, True)}\nEND LOOP {after}."
        lines.append(line)
    return "\n".join(lines)


def program(seed):
    draw = random.Random(seed)
    rows = [[*draw.choices("01234.", k=3), draw.choice("xyz")] for _ in range(12)]
    return OPENING.format("\n".join(map(" ".join, rows))) + commands(draw, draw.randint(1, 6))


def result(text):
    script = Script()
    script.spss(text + "\nEXECUTE.")
    return {variable.name: variable.column.values() for variable in script.data}


def all_by_case(plan):
    plan.carried = dict.fromkeys(["k", "#p", "#q", "#i"], 0)
    yield plan.steps, True


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_whole_columns_agree_with_case_by_case(first, monkeypatch):
    texts = list(map(program, range(first, first + 50)))
    monkeypatch.setattr(run, "_FEW_CASES", 0)
    planned = list(map(result, texts))
    monkeypatch.setattr(Plan, "stretches", all_by_case)
    monkeypatch.setattr(casewise, "_PRECOMPUTED", 0)
    for text, expected in zip(texts, planned, strict=True):
        for name, values in result(text).items():
            assert_array_equal(values, expected[name], f"{name} after\n{text}")


def test_only_the_stretch_that_reads_earlier_cases_runs_by_case(script, monkeypatch):
    sizes, original = [], casewise.run
    monkeypatch.setattr(
        casewise, "run", lambda *given: sizes.append(len(given[0])) or original(*given)
    )
    script.load(x=range(100)).spss(
        """COMPUTE #t = x * 2.
        COMPUTE y = #t + LAG(x).
        COMPUTE #sum = SUM(#sum, x).
        COMPUTE total = #sum.
        EXECUTE."""
    )
    assert sizes == [1]
    assert_array_equal(script["total"], np.cumsum(np.arange(100)))
    assert script.data.names == ("x", "y", "total")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT IF $CASENUM > 1.", []),
        ("SELECT IF $CASENUM <= 2.", [1, 2]),
        ("SELECT IF $CASENUM = 1 OR x > LAG(x) + 1.", [1, 3, 5]),
        ("COMPUTE x = SUM(x, LAG(x)).", [1, 3, 6, 10, 15]),
        ("COMPUTE y = x.\nMISSING VALUES x (2).\nSELECT IF NOT SYSMIS(y).", [1, 3, 4, 5]),
        ("COMPUTE y = x * 2.\nRENAME VARIABLES (x y = y x).", [2, 4, 6, 8, 10]),
        ("N OF CASES 2.\nSELECT IF x > 2.", [3, 4]),
        ("TEMPORARY.\nCOMPUTE x = 0.\nEXECUTE.", [1, 2, 3, 4, 5]),
        ("USE 2 THRU 3 /PERMANENT.", [2, 3]),
        ("LOOP #i = 1 TO 0.\nCOMPUTE x = 0.\nEND LOOP.", [1, 2, 3, 4, 5]),
        ("COMPUTE x = " + " + ".join(["x"] * 2000) + " - 1999 * x.", [1, 2, 3, 4, 5]),
        ("COMPUTE #s = #s" + " + 1" * 900 + ".\nCOMPUTE x = #s / 900.", [1, 2, 3, 4, 5]),
    ],
)
def test_order_of_effects(script, text, expected):
    script.load(x=[1, 2, 3, 4, 5]).spss(text + "\nEXECUTE.")
    assert script["x"].tolist() == expected


def test_transformations_and_a_procedure_may_precede_begin_data(script):
    script.spss("DATA LIST FREE /x.\nCOMPUTE y = x * 2.\nLIST.\nBEGIN DATA\n1 2\nEND DATA.")
    assert [list(row.cells) for row in script.tables("List")[0].rows] == [[1, 2], [2, 4]]


def test_a_block_with_a_faulty_condition_never_runs(script):
    script.load(x=[1]).error(
        "DO IF nosuch = 1.\nCOMPUTE x = 2.\nELSE.\nCOMPUTE x = 3.\nEND IF.", "spss"
    )
    assert script["x"].tolist() == [1]


def test_an_unended_block_is_reported_once(script):
    error = script.load(x=[1]).error("DO IF x = 1.\nCOMPUTE x = 2.\nEXECUTE.", "spss")
    assert "has not been ended" in error.message
    script.spss("LIST.")


def test_input_program_builds_cases(script):
    script.spss(
        """INPUT PROGRAM.
        LOOP g = 1 TO 2.
        LEAVE g.
        LOOP j = 1 TO g + 1.
        IF j = 1 first = 1.
        END CASE.
        END LOOP.
        END LOOP.
        END FILE.
        END INPUT PROGRAM."""
    )
    assert script["g"].tolist() == [1, 1, 2, 2, 2]
    assert script["j"].tolist() == [1, 2, 1, 2, 3]
    assert_array_equal(script["first"], [1, np.nan, 1, np.nan, np.nan])


def test_input_program_reads_records(script):
    script.spss(
        """INPUT PROGRAM.
        DATA LIST LIST /#times #value.
        LOOP #i = 1 TO #times.
        COMPUTE x = #value.
        END CASE.
        END LOOP.
        END INPUT PROGRAM.
        BEGIN DATA
        2 7
        1 9
        END DATA."""
    )
    assert script["x"].tolist() == [7, 7, 9]


def test_samples_have_their_size_and_follow_the_seed(script):
    drawn = []
    for _ in range(2):
        text = script.load(x=range(100)).spss("SET SEED=5.\nSAMPLE 10 FROM 50.\nEXECUTE.")
        drawn.append((script["x"].tolist(), "not those that SPSS" in text))
    assert drawn[0][0] == drawn[1][0]
    assert len(drawn[0][0]) == 10
    assert max(drawn[0][0]) < 50
    assert [told for _, told in drawn] == [True, False]


def test_print_puts_many_fields_in_their_columns(script):
    values = np.random.default_rng(0).integers(0, 100, (60, 70)).astype(float)
    values[5, 7] = np.nan
    script.load(**{f"v{n}": own for n, own in enumerate(values)})
    cells = [["  ." if v != v else f"{v:3.0f}" for v in case] for case in values.T]
    text = script.spss("PRINT /v0 TO v59 (60F3).\nEXECUTE.")
    assert text.splitlines() == list(map("".join, cells))
    text = script.spss("PRINT /v0 TO v58 (59F3) v59 1-3.\nEXECUTE.")
    assert text.splitlines() == ["".join([case[-1], *case[1:-1]]) for case in cells]


def test_print_keeps_the_order_of_the_cases(script):
    text = script.load(x=[1, 2]).spss(
        """FORMATS x (F1).
        PRINT /'a' x.
        DO IF x = 1.
        PRINT /'b' 3 x 5-8 (1).
        END IF.
        EXECUTE."""
    )
    assert text.splitlines() == ["a1", "  b  1.0", "a2"]
