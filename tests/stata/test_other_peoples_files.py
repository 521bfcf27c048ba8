"""What real do-files hold besides their analysis, and the small commands that they use."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mstats

X = [3, 1, 4, 1, 5, 9, 2, 6, 5, 30]


@pytest.fixture
def loaded(script):
    return script.load(x=X, g=[1] * 5 + [2] * 5, m=[1, np.nan, np.nan, 2, 2] * 2)


def test_a_pasted_listing_runs(loaded):
    long = ". generate total = " + "x + " * 14 + "1234"
    loaded.stata(
        f"{long}\n> 56\n. \n. foreach v in a b {{\n  2. generate `v' = 1 + ///\n> 2\n  3. }}\n"
        ". count if x\n> > 4"
    )
    assert loaded["total"][0] == 14 * 3 + 123456
    assert loaded["b"][0] == 3
    assert loaded.r("N") == 5


def test_a_dot_that_is_a_value_is_no_prompt(script):
    script.stata("input a b\n. 2\n1. 3\nend\nreplace b = ///\n . if a ///\n > 5")
    np.testing.assert_array_equal(script["a"], [np.nan, 1])
    np.testing.assert_array_equal(script["b"], [np.nan, 3])


def test_pasted_input_loses_its_row_numbers(script):
    script.stata(". input a b\n  1. . 2\n  2. 4 5\n  3. end")
    assert script["b"].tolist() == [2, 5]


def test_a_file_may_be_called_using(loaded):
    loaded.stata("save using\nuse using, clear\nappend using using")
    assert loaded.data.rows == 20


def test_housekeeping_does_not_stop_a_run(script):
    script.stata("mata: mata clear\nmata clear\nquery born\nabout\nset emptycells drop")
    assert "not supported" in script.error("mata: S = optimize_init()").message


def test_a_label_stands_for_its_value(loaded):
    loaded.stata('label define gl 2 "Two"\ncount if g == "Two":gl & x > 5')
    assert loaded.r("N") == 3


def test_rc0_goes_on_after_a_group_fails(loaded):
    assert loaded.error("bysort g: regress x m if g == 2").code == 2000
    loaded.stata("bysort g, rc0: regress x m if g == 2")
    assert loaded.e("N") == 3


def test_languages_survive_a_save(loaded):
    loaded.stata(
        'label variable x "Size"\nlabel language es, new\nlabel variable x "Talla"\n'
        "save two\nuse two, clear\nlabel language default"
    )
    assert loaded.data["x"].label == "Size"
    loaded.stata("label language es")
    assert loaded.data["x"].label == "Talla"
    loaded.stata("label language es, delete")
    assert loaded.data["x"].label == "Size"
    assert "only one of" in loaded.error("label language fr, new delete").message


def test_counts(loaded):
    loaded.stata("unique g m")
    assert (loaded.r("unique"), loaded.r("N")) == (4, 6)
    loaded.stata("distinct x")
    assert loaded.r("ndistinct") == len(set(X))
    loaded.stata("mdesc\nfre m\ninspect m\ncompare x m")
    assert loaded.row("mdesc", "m") == [4, 10, 40]
    assert loaded.row("fre", "2") == pytest.approx([4, 40, 200 / 3, 100])
    assert loaded.row("inspect", "Positive") == [6, 6, 0]
    assert loaded.row("compare", "x<m") == [1, -1, -1, -1]
    loaded.stata("missings dropobs m, force")
    assert loaded.data.rows == 6


def test_winsorizing(loaded):
    loaded.stata("winsor x, generate(w) p(.2)\nwinsor2 x, cuts(20 100) by(g)\nwinsor2 x, t c(0 75)")
    assert loaded["w"].tolist() == mstats.winsorize(np.array(X), (0.2, 0.2)).tolist()
    lows = [np.percentile(part, 20, method="averaged_inverted_cdf") for part in (X[:5], X[5:])]
    assert loaded["x_w"].tolist() == np.maximum(X, np.repeat(lows, 5)).tolist()
    assert np.isnan(loaded["x_tr"]).tolist() == [value > 6 for value in X]


def test_small_data_commands(loaded):
    loaded.stata("bysort g: carryforward m, gen(c)\nmkspline low 4 high = x")
    assert loaded["c"].tolist() == [1, 1, 1, 2, 2] * 2
    assert loaded["high"].tolist() == np.maximum(np.array(X) - 4, 0).tolist()
    loaded.stata("expandcl 2, cluster(g) generate(n)")
    assert loaded["n"].tolist() == np.repeat([1, 3, 2, 4], 5).tolist()


def test_terms_for_programs(loaded):
    loaded.stata("generate twice = 2 * x\n_rmcoll x twice i.g, expand")
    assert loaded.r("varlist") == "x o.twice 1b.g 2.g"
    loaded.stata("fvexpand i.m x")
    assert loaded.r("varlist") == "1b.m 2.m x"


def test_statsby(loaded):
    loaded.stata("statsby sd=r(sd), by(m) clear: summarize x")
    frame = pd.DataFrame({"x": X, "m": [1, None, None, 2, 2] * 2})
    assert loaded["sd"] == pytest.approx(frame.groupby("m").x.std().to_numpy())


def test_estimates_open_in_another_run(loaded):
    loaded.stata("regress x g\nestimates save fit\n_estimates hold h\n_estimates unhold h")
    other = type(loaded)(loaded.folder)
    other.stata("estimates use fit\nlincom g")
    assert other.r("estimate") == pytest.approx(np.mean(X[5:]) - np.mean(X[:5]))
    (loaded.folder / "theirs.ster").write_bytes(b"\x00\xff")
    assert other.error("estimates use theirs").code == 610


def test_frames_keep_their_own_data(loaded):
    loaded.stata("frame put x if g == 2, into(two)\nframe two {\ndrop in 1\n}\nframe two: count")
    assert (loaded.r("N"), loaded.data.rows) == (4, 10)
    assert loaded.error("frame two: summarize g").code == 111
    assert loaded.data.rows == 10
    loaded.stata('frame change two\nassert c(frame) == "two"\nframe drop default\nclear all')
    assert loaded.error("frame change two").code == 111


def test_asdoc_spares_the_document_of_an_earlier_run(loaded):
    (loaded.folder / "Myfile.docx").write_text("kept")
    loaded.stata("asdoc summarize x\nasdoc regress x g, nest\nlogout, save(t) replace: count")
    assert (loaded.folder / "Myfile.docx").read_text() == "kept"
    assert {path.name for path in loaded.folder.iterdir()} >= {"Myfile-2.docx", "t.txt"}
    assert (loaded.folder / "t.txt").read_text().split() == ["10"]


def test_panel_patterns(script):
    script.load(i=[1, 1, 2, 2, 3], t=[1, 3, 1, 3, 2], d=[0, 1, 1, 1, 1])
    script.stata("xtset i t\nxtdescribe\nxttab d")
    assert script.row("patterns", "1.1") == pytest.approx([2, 200 / 3, 200 / 3])
    assert script.row("xttab", "1") == pytest.approx([4, 80, 3, 100, 250 / 3])


def test_the_description_as_data_and_its_problems(loaded):
    loaded.stata('generate str9 s = " a"\nlabel values g none\ncodebook, problems')
    assert [loaded.r(name) for name in ("cons", "str_leading", "labelnotfound")] == ["s", "s", "g"]
    assert loaded.error("describe, replace").code == 4
    loaded.stata("describe g s, replace clear")
    assert (loaded["position"].tolist(), loaded["type"].tolist()) == ([2, 4], ["double", "str9"])


def test_outreg2_summarizes_by_group(loaded):
    loaded.stata("bysort g: outreg2 using t, replace sum(log) keep(x) eqkeep(mean)")
    text = (loaded.folder / "t.txt").read_text()
    assert "g = 2" in text
    assert [float(word) for word in text.partition("\nx")[2].split()[:2]] == [2.8, 10.4]


def test_the_old_loop_and_the_marks_of_stored_estimates(loaded):
    loaded.stata("for X in var x g \\ N in num 2/3: generate XN = X^N \\ replace XN = XN + 1")
    assert (loaded["x2"][0], loaded["g3"][-1]) == (10, 9)
    loaded.stata("regress x g\nestimates store a\ndrop _est_a x2")
    assert "x2" not in loaded.data
