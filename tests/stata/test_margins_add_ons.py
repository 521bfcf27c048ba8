"""margins into a file, the SPost13 commands, and coefficients as data."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(6)
DATA = pd.DataFrame({"x": RANDOM.normal(size=200), "g": RANDOM.integers(0, 2, 200)})
DATA["k"] = np.digitize(DATA.x + DATA.g + RANDOM.logistic(size=200), [-0.5, 1])
DATA["y"] = (DATA.k == 2) * 1
FIT = smf.logit("y ~ x + g", DATA).fit(disp=0)


def average(fit=FIT, **values):
    return np.asarray(fit.predict(DATA.assign(**values))).mean(axis=0)


@pytest.fixture
def fitted(script):
    script.load(DATA).stata("logit y x i.g")
    return script


def test_margins_are_saved(fitted):
    fitted.stata("margins g, at(x = (0 1)) saving(m)\nuse m, clear")
    rows = zip(fitted["_at1"], fitted["_m1"], strict=True)
    assert_allclose(fitted["_margin"], [average(x=x, g=g) for x, g in rows], 1e-5)
    assert list(fitted["_at"]) == [1, 1, 2, 2]


def test_within(fitted):
    fitted.stata("generate h = x > 0\nmargins g, within(h)")
    assert fitted.r("b").values[0, -1] == pytest.approx(
        FIT.predict(DATA[DATA.x > 0].assign(g=1)).mean(), 1e-5
    )


def test_mchange(fitted):
    fitted.stata("mchange, statistics(change se)")
    slope = FIT.get_margeff()
    expected = [average(x=DATA.x + step) - average() for step in (1, DATA.x.std())]
    expected += [slope.margeff[0], average(g=1) - average(g=0)]
    assert_allclose(fitted.r("changes").values[:, 0], expected, 1e-5)
    assert fitted.row("mchange", "Marginal")[1] == pytest.approx(slope.margeff_se[0], 1e-4)
    fitted.stata("mlogit k x i.g\nmchange x, atmeans centered amount(one)")
    fit, mean = smf.mnlogit("k ~ x + g", DATA).fit(disp=0), DATA.mean()
    ends = [average(fit, x=mean.x + half, g=mean.g) for half in (-0.5, 0.5)]
    assert_allclose(fitted.r("changes").values[0], ends[1] - ends[0], 1e-4)


def test_mchange_of_every_pair_of_levels(script):
    data = DATA.assign(h=np.arange(200) % 4 * 3)
    script.load(data).stata("mlogit k x i.h\nmchange h")
    fit = smf.mnlogit("k ~ x + C(h)", data).fit(disp=0)
    means = [average(fit, h=level) for level in (0, 3, 6, 9)]
    expected = [later - earlier for earlier, later in combinations(means, 2)]
    assert_allclose(script.r("changes").values, expected, atol=1e-6)
    assert "one value" in script.error("mchange h, at(x = (1 2))").message


def test_mgen_mtable_and_mlincom(fitted):
    fitted.stata(
        "mgen, at(x = (0 1)) stub(a)\nmtable, at(x = (0 1 2)) post dec(2)\nmlincom 3 - (2 - 1)"
    )
    assert_allclose(fitted["apr1"][:2], [average(x=0), average(x=1)], 1e-5)
    assert list(fitted["ax"][:2]) == [0, 1]
    assert fitted.r("est") == pytest.approx(average(x=2) - average(x=1) + average(x=0), 1e-5)


def test_coefficients_as_data(fitted):
    fitted.stata(
        "regsave x using r, pval addlabel(m, 1)\nregsave using r, append addlabel(m, 2)\n"
        "parmest, eform norestore"
    )
    assert list(fitted["parm"]) == ["x", "0b.g", "1.g", "_cons"]
    assert fitted["min95"][0] == pytest.approx(np.exp(FIT.conf_int()[0]["x"]), 1e-5)
    fitted.stata("use r, clear")
    assert list(fitted["m"]) == [1, 2, 2, 2, 2]
    assert fitted["pval"][0] == pytest.approx(FIT.pvalues["x"], 1e-3)


def test_mgen_has_a_variable_for_each_outcome(fitted):
    fitted.stata("mlogit k x i.g\nmgen, at(x = (0 1)) stub(a)")
    expected = average(smf.mnlogit("k ~ x + g", DATA).fit(disp=0), x=1)
    assert [fitted[f"apr{k}"][1] for k in range(3)] == pytest.approx(expected, 1e-4)
    assert fitted["aCpr1"][1] == pytest.approx(expected[:2].sum(), 1e-4)


def test_outcomes_with_long_codes_are_told_apart(script):
    script.load(DATA.assign(k=DATA.k + 1_000_001))
    script.stata('label define k 1000001 "a" 1000002 "b" 1000003 "c"\nlabel values k k')
    script.stata("mlogit k x i.g, baseoutcome(1000001)\nprvalue\nlincom [1000002]x")
    fit = smf.mnlogit("k ~ x + g", DATA).fit(disp=0)
    assert script.r("estimate") == pytest.approx(fit.params[0]["x"], 1e-4)
    script.stata("mgen, at(x = (0 1)) stub(a)")
    found = [script[f"apr100000{k}"][1] for k in (1, 2, 3)]
    assert found == pytest.approx(average(fit, x=1), 1e-4)
