"""reghdfe and ivreg2, against least squares with every indicator and textbook formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.multivariate.cancorr import CanCorr

RANDOM = np.random.default_rng(8)
N = 240
DATA = pd.DataFrame(RANDOM.normal(size=(N, 6)), columns=["x", "z1", "z2", "z3", "e", "u"]).assign(
    firm=np.arange(N) % 30,
    year=RANDOM.integers(2000, 2012, N),
    w=RANDOM.integers(1, 4, N),
    a=lambda d: d.z1 + d.z2 + d.u,
    b=lambda d: d.z3 - d.z1 + RANDOM.normal(size=N),
    y=lambda d: d.x + d.a + d.firm / 9 + d.e + d.u,
)


@pytest.fixture
def loaded(script):
    return script.load(DATA)


@pytest.mark.parametrize(
    ("absorbed", "formula"),
    [
        ("firm year", "C(firm) + C(year)"),
        ("i.firm i.year#i.w", "C(firm) + C(year * 10 + w)"),
        ("year firm##c.z1", "C(year) + C(firm) * z1"),
    ],
)
@pytest.mark.parametrize(("vce", "kind"), [("", "nonrobust"), ("vce(robust)", "HC1")])
def test_absorbing_is_fitting_indicators(loaded, absorbed, formula, vce, kind):
    loaded.stata(f"reghdfe y x a [aw=w], absorb({absorbed}) keepsingletons resid {vce}")
    fit = smf.wls(f"y ~ x + a + {formula}", DATA, weights=DATA.w).fit(cov_type=kind)
    assert loaded.e("b").values[0, :2] == pytest.approx(fit.params[["x", "a"]].to_numpy())
    assert np.diag(loaded.e("V").values)[:2] == pytest.approx(fit.bse[["x", "a"]].to_numpy() ** 2)
    assert loaded.e("r2_a") == pytest.approx(fit.rsquared_adj)
    loaded.stata("predict double whole, xbd")
    assert loaded["whole"] == pytest.approx(fit.fittedvalues.to_numpy())


@pytest.mark.parametrize("ways", [["firm"], ["firm", "year"]])
def test_effects_nested_in_clusters_cost_nothing(loaded, ways):
    loaded.stata(f"reghdfe y x, absorb(firm year) vce(cluster {' '.join(ways)})")
    options = {"groups": DATA[ways].to_numpy().squeeze(), "use_correction": False}
    fit = smf.ols("y ~ x + C(firm) + C(year)", DATA).fit(cov_type="cluster", cov_kwds=options)
    clusters, spent = (30, 13) if len(ways) == 1 else (12, 2)
    factor = clusters / (clusters - 1) * (N - 1) / (N - spent)
    assert loaded.e("V").values[0, 0] == pytest.approx(fit.cov_params().x.x * factor)
    assert loaded.e("df_r") == clusters - 1


@pytest.mark.parametrize("units", [(1, 1), (1e6, 0.01)])
def test_negative_variances_are_cut_off_in_standard_units(script, units):
    data = DATA.assign(x=(DATA.x + 2) * units[0], z1=DATA.z1 * units[1], half=DATA.firm // 15)
    text = script.load(data).stata("reghdfe y x z1 z2, absorb(firm) vce(cluster half w)")
    assert "not positive semidefinite" in text
    slopes = data[["x", "z1", "z2"]]
    standard = data.assign(**slopes / slopes.std())
    options = {"groups": data[["half", "w"]].to_numpy(), "use_correction": False}
    fit = smf.ols("y ~ x + z1 + z2 + C(firm)", standard).fit(cov_type="cluster", cov_kwds=options)
    roots, vectors = np.linalg.eigh(fit.cov_params().iloc[-3:, -3:] * 2 * (N - 1) / (N - 4))
    assert roots[0] < 0
    expected = (vectors * roots.clip(0)) @ vectors.T / np.outer(slopes.std(), slopes.std())
    assert script.e("V").values[:3, :3] == pytest.approx(expected, rel=1e-6, abs=0)


def test_singletons_go_and_so_do_absorbed_predictors(loaded):
    loaded.stata("replace firm = 99 in 1\ngenerate size = firm / 7\nreghdfe y x size, a(firm year)")
    assert (loaded.e("N"), loaded.e("df_m")) == (N - 1, 1)
    assert loaded.e("b").column_names[1] == "o.size"


def test_identification(loaded):
    loaded.stata("ivreg2 y (a b = z1 z2 z3)")
    weakest = CanCorr(DATA[["a", "b"]], DATA[["z1", "z2", "z3"]]).cancorr.min() ** 2
    assert loaded.e("idstat") == pytest.approx(N * weakest)
    assert loaded.e("widstat") == pytest.approx(weakest / (1 - weakest) * (N - 4) / 3)
    residuals = DATA.y - DATA[["a", "b"]] @ loaded.e("b").values[0, :2]
    second = smf.ols("r ~ z1 + z2 + z3", DATA.assign(r=residuals)).fit()
    assert loaded.e("sargan") == pytest.approx(N * second.rsquared)


def test_the_robust_weak_instrument_test_is_the_first_stage_f(loaded):
    loaded.stata("ivreg2 y x (a = z1 z2), cluster(firm)")
    first = smf.ols("a ~ x + z1 + z2", DATA).fit(cov_type="cluster", cov_kwds={"groups": DATA.firm})
    assert loaded.e("widstat") == pytest.approx(first.f_test("z1 = 0, z2 = 0").fvalue)
