"""A system file's codes are held as narrow integers, and nothing else shows that."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import interp
from interp.data.formats import sav_slots
from interp.data.formats.sav_reader import read_sav

# Around the ends of each type, and its codes for missing values.
LATE = [-128, -127, 100, 101, 127, 256, -32768, 32740, 32741, 65536, 0.5, 1e-300, 1e300, np.nan]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("most", [9, 999])
def test_values_that_the_opening_cases_do_not_foretell(compressed, most, tmp_path, monkeypatch):
    monkeypatch.setattr(sav_slots, "_PIECE", 1)
    monkeypatch.setattr(sav_slots, "_BAND", 3000)
    random = np.random.default_rng(3)
    values = random.integers(-9, most, (700, len(LATE))).astype(float)
    values[random.random(values.shape) < 0.2] = np.nan
    values[random.integers(200, 700, len(LATE)), range(len(LATE))] = LATE
    words = ["", "short", "é" * 130 + " " * 300 + "end"]
    frame = pd.DataFrame(values).add_prefix("v").assign(s=random.choice(words, 700), blank="")
    pyreadstat.write_sav(frame, tmp_path / "a.sav", row_compress=compressed)
    *numbers, strings, blank = read_sav(tmp_path / "a.sav")
    assert_array_equal([each.floats() for each in numbers], values.T)
    assert strings.column.values().tolist() == frame.s.tolist()
    assert set(blank.column.values()) == {""}
    assert numbers[-1].numbers.stored.itemsize == (1 if most == 9 else 2)


@pytest.fixture
def survey(tmp_path):
    """`v` has 88 and 101 for user-missing values. 101 is also how a byte holds system-missing."""
    random = np.random.default_rng(1)
    v = random.choice([-120, 0, 3, 88, 100, np.nan], 70_000)
    v[-1] = 7
    frame = pd.DataFrame({"v": v, "x": random.integers(0, 9, len(v)).astype(float)})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", missing_ranges={"v": [88, 101]})
    return frame, tmp_path / "a.sav"


def test_they_are_doubles_to_stata_and_to_python(survey):
    session = interp.Session()
    session.spss(f"GET FILE='{survey[1]}'.")
    assert session.to_frame().x.dtype == np.float64
    session.stata("replace x = x + .1")
    assert_array_equal(session.to_frame().x, survey[0].x + 0.1)


def test_a_format_given_in_spss_keeps_statas_sort(script):
    script.stata("set obs 4\ngenerate byte g = _n > 2\nsort g")
    script.spss("FORMATS g (F1).")
    script.stata("by g: generate n = _n")
    assert_array_equal(script["n"], [1, 2, 1, 2])


def test_both_kinds_of_missing_value_are_told_apart(script, survey):
    frame, path = survey
    valid = frame.v[frame.v != 88].dropna()
    script.spss(f"GET FILE='{path}'.\nDESCRIPTIVES v /STATISTICS=RANGE MEAN STDDEV.")
    found = script.row("Descriptive Statistics", "v")
    assert_allclose(found, [len(valid), 220, valid.mean(), valid.std()])
    script.spss("FREQUENCIES v.")
    for value, count in frame.v.value_counts().items():
        assert script.row("v", f"{value:.2f}".lstrip("0"))[0] == count
    assert script.row("v", "System")[0] == frame.v.isna().sum()
    script.spss("SORT CASES BY v.\nCOMPUTE own = VALUE(v).\nEXECUTE.")
    assert_array_equal(script["own"], frame.v.sort_values(na_position="first"))
