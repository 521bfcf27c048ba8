"""Raw words may look like commands, and must not be taken for them."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from interp.data.formats import sav_cases, sav_structure
from interp.data.formats.sav_layout import RAW
from interp.data.formats.sav_reader import read_sav


@pytest.mark.parametrize("share", [0, 0.02, 0.3, 1])
@pytest.mark.parametrize("block", [1, 50, 1 << 17])
def test_numbers_made_of_the_code_for_raw_words_are_read(share, block, tmp_path, monkeypatch):
    monkeypatch.setattr(sav_cases, "_BLOCK_WORDS", block)
    random = np.random.default_rng(7)
    values = random.normal(size=(300, 7))
    letters = values.view(np.uint8).reshape(-1, 8)[:, :7]
    letters[random.random(letters.shape) < share] = RAW
    values[random.random(values.shape) < 0.2] = 3
    values[random.random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values).add_prefix("v").assign(s=random.choice(["", "word"], 300))
    pyreadstat.write_sav(frame, tmp_path / "a.sav", row_compress=True)
    *numbers, strings = read_sav(tmp_path / "a.sav")
    assert_array_equal([each.floats() for each in numbers], values.T)
    assert strings.column.values().tolist() == frame.s.tolist()


@pytest.mark.parametrize("saving", ["", "/UNCOMPRESSED", "/ZCOMPRESSED"])
def test_a_file_that_does_not_count_its_cases(script, tmp_path, saving):
    path = tmp_path / "a.sav"
    script.load(x=[1.5, 2, 3]).spss(f"SAVE OUTFILE='{path}' {saving}.")
    content = path.read_bytes()
    path.write_bytes(content[:80] + b"\xff" * 4 + content[84:])
    assert_array_equal(read_sav(path)["x"].floats(), [1.5, 2, 3])


def test_more_value_labels_than_pyreadstat_takes(script, tmp_path):
    path, count = tmp_path / "a.sav", 270_000
    script.load(x=np.arange(count), y=np.ones(count)).spss(
        f"VALUE LABELS y 1 'one'.\nAUTORECODE x /INTO code.\nSAVE OUTFILE='{path}'."
    )
    data = read_sav(path)
    assert data["code"].value_labels == script.data["code"].value_labels
    assert (len(data["code"].value_labels), data["y"].value_labels) == (count, {1: "one"})


def test_labels_that_are_kept_from_pyreadstat_read_as_it_would(tmp_path, monkeypatch):
    monkeypatch.setattr(sav_structure, "_MANY_LABELS", 30)
    labels = {"x": {1.5: "é" * 9, -2: "b"}, "y": {3: "alone"}, "s": {"a": "Ay", "é": "Ee"}}
    labels["longer_name"] = {"twelve bytes": "Twelve", "é": "Ee"}
    frame = pd.DataFrame({"x": [1.5], "y": [3.0], "s": ["ab"], "longer_name": ["twelve bytes"]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert {each.name: each.value_labels for each in read_sav(tmp_path / "a.sav")} == labels
