"""Mixed, selection, quantile and serially correlated models, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import integrate, special, stats
from statsmodels.stats.diagnostic import acorr_breusch_godfrey
from statsmodels.stats.stattools import durbin_watson
from statsmodels.tools.numdiff import approx_fprime, approx_hess
from statsmodels.tsa.stattools import acf, adfuller, pacf

RANDOM = np.random.default_rng(11)
N = 201
GROUP = np.arange(N) % 20
U, SLOPE = RANDOM.normal(size=(2, 20))[:, GROUP]
DATA = pd.DataFrame(RANDOM.normal(size=(N, 4)), columns=["x", "z", "e", "v"]).assign(
    g=GROUP,
    t=range(N),
    y=lambda d: 1 + d.x * (1 + SLOPE / 2) + U + d.e,
    d=lambda d: (d.z + U + d.e / 2 + d.v > 0) * 1.0,
)


@pytest.fixture
def loaded(script):
    return script.load(DATA)


def fitted(script):
    return script.e("b").values[0], np.sqrt(np.diag(script.e("V").values))


@pytest.mark.parametrize("method", ["ml", "reml"])
def test_random_slopes(loaded, method):
    loaded.stata(f"mixed y x ||g: x, cov(un) {method}\npredict double f, fitted")
    fit = smf.mixedlm("y ~ x", DATA, groups="g", re_formula="x").fit(reml=method == "reml")
    assert loaded.e("ll") == pytest.approx(fit.llf, abs=1e-6)
    row = loaded.row("random-effects parameters", "cov(x,_cons)")
    assert row[0] == pytest.approx(fit.cov_re.iloc[0, 1], abs=1e-3)
    assert loaded["f"] == pytest.approx(fit.fittedvalues.to_numpy(), abs=1e-3)


def test_three_correlated_effects(script):
    random, group = np.random.default_rng(2), np.arange(900) % 45
    root = np.array([[1, 0, 0], [0.5, 0.8, 0], [-0.4, 0.6, 0.7]])
    u, (x, z, e) = (root @ random.normal(size=(3, 45)))[:, group], random.normal(size=(3, 900))
    data = pd.DataFrame({"x": x, "z": z, "g": group, "y": u[0] + u[1] * x + u[2] * z + e})
    script.load(data).stata("mixed y x || g: x z, cov(un)\npredict double f, fitted")
    fit = smf.mixedlm("y ~ x", data, groups="g", re_formula="x + z").fit(reml=False)
    assert script.e("ll") == pytest.approx(fit.llf, abs=1e-5)
    for label, place in {"cov(x,z)": (1, 2), "cov(z,_cons)": (0, 2)}.items():
        found = script.row("random-effects parameters", label)[0]
        assert found == pytest.approx(fit.cov_re.iloc[place], abs=1e-3)
    assert script["f"] == pytest.approx(fit.fittedvalues.to_numpy(), abs=1e-3)


def test_a_singular_covariance_is_reached_and_named(loaded):
    """The figures are lme4's."""
    assert "singular" in loaded.stata("mixed y x || g: x z, cov(un)\npredict double f, fitted")
    assert loaded.e("ll") == pytest.approx(-306.9764274, abs=1e-4)
    assert loaded["f"][:3] == pytest.approx([1.531526, 2.136186, 2.833571], abs=1e-3)


def test_nested_levels(loaded):
    loaded.stata("generate s = mod(g, 5)\nmixed y x || s: || g:\nestat icc")
    data = DATA.assign(s=GROUP % 5)
    model = smf.mixedlm("y ~ x", data, groups="s", re_formula="1", vc_formula={"g": "0 + C(g)"})
    assert loaded.e("ll") >= model.fit(reml=False).llf - 1e-6
    assert loaded.e("ll") == pytest.approx(model.fit(reml=False).llf, abs=0.01)


def test_a_variance_of_zero_gives_the_regression(loaded):
    loaded.stata("egen m = mean(e), by(g)\ngenerate double w = e - m\nmixed w || g:")
    assert loaded.e("ll") == pytest.approx(
        stats.norm.logpdf(loaded["w"], 0, loaded["w"].std()).sum()
    )


def check_maximum(script, loglik):
    b, errors = fitted(script)
    assert script.e("ll") == pytest.approx(loglik(b), abs=1e-4)
    assert approx_fprime(b, loglik, centered=True) == pytest.approx(0, abs=2e-3)
    assert errors == pytest.approx(
        np.sqrt(np.diag(np.linalg.inv(-approx_hess(b, loglik)))), rel=1e-3
    )


@pytest.mark.parametrize(
    ("model", "link"), [("xtlogit", special.expit), ("xtprobit", special.ndtr)]
)
def test_random_intercepts(loaded, model, link):
    loaded.stata(f"xtset g\n{model} d z, intpoints(25)")
    u, sign = np.linspace(-8, 8, 401), 2 * DATA.d.to_numpy()[:, None] - 1

    def loglik(b):
        rows = link(sign * (b[0] * DATA.z.to_numpy()[:, None] + b[1] + np.exp(b[2] / 2) * u))
        groups = np.array([rows[g == GROUP].prod(axis=0) for g in range(20)])
        return np.log(integrate.trapezoid(groups * stats.norm.pdf(u), u)).sum()

    check_maximum(loaded, loglik)
    assert "not supported" in loaded.error("margins, dydx(z)").message


def test_selection(loaded):
    loaded.stata("replace y = . if !d\nreplace x = . if !d\nheckman y x, select(z)")

    def loglik(b):
        index, rho, sigma = b[2] * DATA.z + b[3], np.tanh(b[4]), np.exp(b[5])
        z = (DATA.y - b[0] * DATA.x - b[1]) / sigma
        seen = stats.norm.logcdf((index + rho * z) / np.sqrt(1 - rho**2)) + stats.norm.logpdf(z)
        return np.where(DATA.d, seen - b[5], stats.norm.logcdf(-index)).sum()

    check_maximum(loaded, loglik)
    loaded.stata("heckman y x, select(d = z) twostep\npredict double ratio, mills")
    index = smf.probit("d ~ z", DATA).fit(disp=0).fittedvalues
    data = DATA.assign(ratio=stats.norm.pdf(index) / stats.norm.cdf(index))
    assert loaded["ratio"] == pytest.approx(data.ratio.to_numpy(), rel=1e-5)
    second = smf.ols("y ~ x + ratio", data[data.d == 1]).fit()
    assert loaded.e("lambda") == pytest.approx(second.params.ratio, rel=1e-5)


def test_a_selection_model_starts_with_frequencies_as_with_copies(loaded):
    model = "heckman y x {}, select(d = x z)"
    loaded.stata("generate copies = 1 + 4 * (y > 1)")
    texts = [loaded.stata(model.format("[fweight=copies]"))]
    texts.append(loaded.stata("quietly expand copies\n" + model.format("")))
    first, second = (text.strip().splitlines()[0] for text in texts)
    assert first == second
    assert first.startswith("Iteration 0")


def test_quantiles(loaded):
    loaded.stata("qreg y x, quantile(30)")
    fit = smf.quantreg("y ~ x", DATA).fit(0.3, p_tol=1e-10)
    assert fitted(loaded)[0] == pytest.approx(fit.params.to_numpy()[::-1], rel=1e-4)


@pytest.mark.parametrize(("option", "kind"), [("", "nonrobust"), ("robust", "HC1")])
def test_constraints_are_substitutions(loaded, option, kind):
    loaded.stata(f"constraint 1 x + z = 1\ncnsreg y x z, constraints(1) {option}")
    fit = smf.ols("I(y - z) ~ I(x - z)", DATA).fit(cov_type=kind)
    assert np.array(fitted(loaded))[:, 0] == pytest.approx([fit.params.iloc[1], fit.bse.iloc[1]])


def test_serial_correlation(loaded):
    loaded.stata("tsset t\nnewey y x, lag(3)")
    model = smf.ols("y ~ x", DATA)
    fit = model.fit(cov_type="HAC", cov_kwds={"maxlags": 3, "use_correction": True})
    assert fitted(loaded)[1] == pytest.approx(fit.bse.to_numpy()[::-1])
    loaded.stata("regress y x\nestat dwatson")
    assert loaded.r("dw") == pytest.approx(durbin_watson(fit.resid))
    chi2, _, f, _ = acorr_breusch_godfrey(model.fit(), 2)
    loaded.stata("estat bgodfrey, lags(2)")
    assert loaded.r("chi2").values[0, 0] == pytest.approx(chi2)
    loaded.stata("estat durbinalt, lags(2)")
    assert loaded.r("chi2").values[0, 0] == pytest.approx(2 * f)
    assert "regularly" in loaded.error("newey y x if t != 9, lag(1)").message


@pytest.mark.parametrize(("option", "kind"), [("", "c"), ("trend", "ct"), ("noconstant", "n")])
def test_unit_roots(loaded, option, kind):
    loaded.stata(f"tsset t\ngenerate double w = sum(x)\ndfuller w, lags(2) {option}")
    statistic, p, *_ = adfuller(DATA.x.cumsum(), 2, kind, None)
    assert loaded.r("Zt") == pytest.approx(statistic)
    assert loaded.r("p") == (None if kind == "n" else pytest.approx(p))


def test_the_correlogram(loaded):
    loaded.stata("tsset t\ncorrgram y, lags(5)")
    correlations, q, _ = acf(DATA.y, nlags=5, qstat=True)
    assert loaded.r("AC").values[0] == pytest.approx(correlations[1:])
    assert loaded.r("Q").values[0] == pytest.approx(q)
    assert loaded.r("PAC").values[0] == pytest.approx(pacf(DATA.y, 5, "ols")[1:])


def test_operators_in_any_order(loaded):
    loaded.stata("tsset t\nregress y L(1/2)D.x L.c.z")
    columns = DATA.assign(a=DATA.x.diff().shift(), b=DATA.x.diff().shift(2), c=DATA.z.shift())
    fit = smf.ols("y ~ a + b + c", columns).fit()
    assert fitted(loaded)[0][:3] == pytest.approx(fit.params.to_numpy()[1:])
