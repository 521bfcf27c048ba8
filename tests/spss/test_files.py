"""Reading and writing files."""

import struct
from dataclasses import fields
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from interp.data.formats.sav_reader import read_sav
from interp.data.missing import UserMissing
from interp.syntax.errors import CommandError

RICH = f"""DATA LIST LIST /w (F3) 名前の長い変数 (COMMA9.1) when (EDATE10)
  s (A3) mid (A20) long (A600).
BEGIN DATA
2 1.5 1.2.2003 ab closed {"é" * 290}x
3 . . '' NA y
END DATA.
WEIGHT BY w.
VARIABLE LABELS w 'Wéight' long 'Long'.
VALUE LABELS w 2 'Two' /s 'ab' 'AB' /mid long 'closed' 'Shut'.
MISSING VALUES w (LO THRU 0, 9) 名前の長い変数 (8 THRU HI) s ('x') mid ('NA', 'no') long ('y').
VARIABLE LEVEL ALL (ORDINAL).
VARIABLE WIDTH ALL (11).
VARIABLE ALIGNMENT ALL (CENTER).
VARIABLE ROLE /TARGET w.
WRITE FORMATS w (F5.1).
VARIABLE ATTRIBUTE VARIABLES=mid ATTRIBUTE=Source('a/b: (c)') Step[1]('x') Step[2]('y').
DATAFILE ATTRIBUTE ATTRIBUTE=Owner('me').
ADD DOCUMENT 'First line' 'Second line'.
FILE LABEL A file.
"""


def seconds(*day):
    return (date(*day) - date(1582, 10, 14)).days * 86400


@pytest.mark.parametrize("compression", ["COMPRESSED", "UNCOMPRESSED", "ZCOMPRESSED"])
def test_a_saved_file_has_lost_nothing(script, compression):
    script.spss(RICH + f"SAVE OUTFILE='a.sav' /{compression}.")
    before = script.data
    script.spss("GET FILE='a.sav'.")
    for old, new in zip(before, script.data, strict=True):
        assert_array_equal(old.column.values(), new.column.values())
        for field in fields(old):
            if field.name != "column":
                assert getattr(old, field.name) == getattr(new, field.name), (old.name, field.name)
    for name in ("weight", "label", "documents", "attributes"):
        assert getattr(before, name) == getattr(script.data, name)
    values, _ = pyreadstat.read_sav(str(script.folder / "a.sav"), output_format="dict")
    assert values["long"][0] == "é" * 290 + "x"


@pytest.mark.parametrize("options", [{}, {"row_compress": True}, {"compress": True}])
@pytest.mark.parametrize("rows", [0, 1, 3000])
def test_cases_agree_with_pyreadstat(tmp_path, options, rows):
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(
        {
            "small": random.choice([-100, -99, 0, 151, 152, np.nan], rows),
            "text": pd.Series(random.choice(["", "a", "ü" * 20, "z" * 300], rows), dtype=object),
            "real": random.normal(size=rows),
        }
    )
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), **options)
    expected, _ = pyreadstat.read_sav(str(tmp_path / "a.sav"))
    for variable in read_sav(tmp_path / "a.sav"):
        assert_array_equal(variable.column.values(), expected[variable.name].to_numpy())


@pytest.mark.parametrize("compression", ["COMPRESSED", "UNCOMPRESSED", "ZCOMPRESSED"])
def test_a_damaged_file_gives_one_message(script, compression):
    script.spss(RICH + f"SAVE OUTFILE='a.sav' /{compression}.")
    path = script.folder / "a.sav"
    whole = path.read_bytes()
    boastful = whole[:80] + struct.pack("<i", 2**31 - 1) + whole[84:]
    for content in (
        b"id,x\n1,2\n" * 40,
        boastful,
        *(whole[:n] for n in range(0, len(whole) - 8, 97)),
    ):
        path.write_bytes(content)
        with pytest.raises(CommandError, match="not an SPSS data file"):
            read_sav(path)


def test_changed_bytes_raise_only_our_own_error(script):
    script.spss(RICH + "SAVE OUTFILE='a.sav'.")
    path, random = script.folder / "a.sav", np.random.default_rng(0)
    whole, outcomes = np.frombuffer(path.read_bytes(), np.uint8), set()
    for _ in range(300):
        content = whole.copy()
        content[random.integers(60, len(whole), 3)] = random.choice([0, 1, 127, 253, 255], 3)
        path.write_bytes(content.tobytes())
        try:
            outcomes.add(type(read_sav(path)).__name__)
        except CommandError as error:
            outcomes.add(error.code)
    assert outcomes == {"Dataset", 610}


def test_save_and_get_trim_the_variables(script):
    script.load(a=[1, 0], b=[2, 3], c=[4, 5]).spss(
        """FILTER BY a.
        SAVE OUTFILE='a.sav' /UNSELECTED=DELETE /DROP=a /RENAME=(b = x).
        GET FILE='a.sav' /KEEP=c x."""
    )
    assert (script.data.names, script["x"].tolist()) == (("c", "x"), [2])


def test_xsave_writes_a_case_for_each_pass(script):
    script.load(n=[2, 1]).spss(
        "LOOP i = 1 TO n.\nXSAVE OUTFILE='a.sav' /RENAME i=j.\nEND LOOP.\nEXECUTE.\nGET 'a.sav'."
    )
    assert [script["n"].tolist(), script["j"].tolist()] == [[2, 2, 1], [1, 2, 1]]


def test_get_stata_converts_dates_and_labels(script):
    frame = pd.DataFrame({"d": pd.to_datetime(["2001-02-03"]), "_g": pd.Categorical(["a"])})
    frame.assign(q=frame["d"]).to_stata(
        script.folder / "a.dta", convert_dates={"d": "td", "q": "tq"}, write_index=False
    )
    script.spss("GET STATA FILE='a.dta'.")
    assert [script["d"][0], script["q"][0]] == [seconds(2001, 2, 3), seconds(2001, 1, 1)]
    assert script.data["@_g"].value_labels == {0: "a"}


def test_import_reads_a_portable_file(script):
    pyreadstat.write_por(pd.DataFrame({"X": [1.5], "S": ["ab"]}), str(script.folder / "a.por"))
    script.spss("IMPORT FILE='a.por'.")
    assert [script["X"][0], script["S"][0]] == [1.5, "ab"]


def test_a_portable_file_keeps_its_weight_and_missing_values(script):
    body = "A8/200001016/12000042/5B/61/W70/1/X5/6/2/5/6/2/9-5/89/70/1/W5/1/0/5/1/0/"
    body += "D1/1/X1/9/4/nineF-1.7F/2/9/3/*.1+1/Z"
    text = " " * 456 + "SPSSPORT" + body
    lines = [text[start : start + 80].rstrip() for start in range(0, len(text), 80)]
    (script.folder / "a.por").write_text("\n".join(lines), "utf-8")
    script.spss("IMPORT FILE='a.por'.")
    assert_array_equal([script["X"], script["W"]], [[-1.25, 9, np.nan], [2, 3, 30]])
    assert script.data.weight == "W"
    assert script.data["X"].user_missing == UserMissing((9,), (-np.inf, -5))
    (script.folder / "a.por").write_text("\n".join(lines)[:-3], "utf-8")
    assert "not an SPSS portable file" in script.error("IMPORT FILE='a.por'.", "spss").message


def get_text(script, content, variables, delimiters=","):
    (script.folder / "a.csv").write_text(content, "utf-8")
    return script.spss(
        f"""GET DATA /TYPE=TXT /FILE='a.csv' /DELIMITERS='{delimiters}' /QUALIFIER='"' /FIRSTCASE=2
        /VARIABLES={variables} /MAP."""
    )


def test_auto_finds_each_format(script):
    content = 'a,b,c,d,e,f\n1.25,2001-02-03,13/02/2001,"$1,000",007x,5%\n,,01/02/2001,$2,b,6%\n'
    get_text(script, content, " ".join(f"{name} AUTO" for name in "abcdef"))
    first = [variable.column.values()[0] for variable in script.data]
    assert first == [1.25, seconds(2001, 2, 3), seconds(2001, 2, 13), 1000, "007x", 5]
    assert script.data["a"].format == "F4.2"


@pytest.mark.parametrize(
    ("content", "variables", "delimiters", "message"),
    [
        ("a;b\n1;2\n3;4\n", "a F1 b F1", ",", "semicolons"),
        ("a;b\n1,5;2\n", "a F3.1 b F1", ";", "decimal commas"),
        ("a\n01/02/2001\n", "a AUTO", ",", "month first"),
        ("a\n1\n2\nNA\n", "a AUTO", ",", "since it holds 'NA'"),
    ],
)
def test_nothing_is_misread_silently(script, content, variables, delimiters, message):
    assert message in get_text(script, content, variables, delimiters)


def test_decimal_commas_follow_the_setting(script):
    script.spss("SET DECIMAL=COMMA.")
    get_text(script, "a;b\n1,5;2,25\n", "a F3.1 b AUTO", ";")
    assert [script["a"][0], script["b"][0]] == [1.5, 2.25]


def test_a_sheet_is_found_by_its_place_though_sheets_are_named_by_numbers(script):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number in 1, 2, 3:
        sheet = book.create_sheet(str(number))
        for row in ["wave"], [number], [9]:
            sheet.append(row)
        sheet.row_dimensions[3].hidden = number == 2
    book.save(script.folder / "a.xlsx")
    script.spss("GET DATA /TYPE=XLSX /FILE='a.xlsx' /SHEET=INDEX 2 /HIDDEN IGNORE=YES.")
    assert script["wave"].tolist() == [2]
    script.spss("GET DATA /TYPE=XLSX /FILE='a.xlsx' /SHEET=NAME '3' /HIDDEN IGNORE=YES.")
    assert script["wave"].tolist() == [3, 9]


def test_get_data_reads_a_sheet_as_the_wizard_asks(script):
    book = openpyxl.Workbook()
    for row in [["Age (y)", "code", "when"], *([n, "007", date(2001, 2, 3)] for n in range(30))]:
        book.active.append(row)
    book.active["A3"] = "n/a"
    book.active.row_dimensions[2].hidden = True
    book.save(script.folder / "a.xlsx")
    text = script.spss(
        """GET DATA /TYPE=XLSX /FILE='a.xlsx' /SHEET=name 'Sheet' /CELLRANGE=FULL /READNAMES=ON
        /DATATYPEMIN PERCENTAGE=95.0 /HIDDEN IGNORE=YES."""
    )
    assert "n/a" in text
    assert "code is read as a string, since its cells are text" in text
    assert_array_equal(script["Agey"][:2], [np.nan, 2])
    assert script.data["Agey"].label == "Age (y)"
    assert [script["code"][0], script["when"][0]] == ["007", seconds(2001, 2, 3)]


def test_save_translate_keeps_an_old_file_unless_told(script):
    command = "SAVE TRANSLATE OUTFILE='a.csv' /TYPE=CSV /FIELDNAMES /CELLS=LABELS /KEEP w when."
    script.spss(RICH + command)
    assert "already exists" in script.error(command, "spss").message
    assert (script.folder / "a.csv").read_text("utf-8") == "w,when\nTwo,02/01/2003\n3, \n"


def test_data_list_takes_a_file_without_an_equals_sign(script):
    (script.folder / "a.dat").write_text("1 2\n3 4\n")
    script.spss("file handle pcdat/name='a.dat' /lrecl=26.\ndata list file pcdat free /a (F5) b.")
    assert script["b"].tolist() == [2, 4]


@pytest.mark.parametrize("packing", [{}, {"row_compress": True}, {"compress": True}])
def test_cases_that_straddle_blocks_are_read_whole(script, packing):
    random = np.random.default_rng(5)
    frame = pd.DataFrame(
        {
            "x": np.where(random.random(30_000) < 0.1, np.nan, random.normal(size=30_000)),
            "g": random.integers(-120, 170, 30_000).astype(float),
            "s": random.choice(["", "short", "longer than eight bytes"], 30_000),
        }
    )
    pyreadstat.write_sav(frame, str(script.folder / "long.sav"), **packing)
    script.spss("GET FILE='long.sav'.")
    for name in frame:
        assert_array_equal(script[name], frame[name])
