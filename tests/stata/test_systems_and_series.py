"""Systems of equations, feasible GLS, ARIMA, rreg, and further instrumental variables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.tsa.tests.results as recorded
from estimating import cases, estimated
from pytest import approx
from scipy import linalg, signal
from statsmodels.tsa.statespace.tests.results import results_sarimax

D = cases().assign(p=np.arange(240) // 8, tt=np.arange(240) % 8, time=range(240))
D["y2"] = D.y + np.sin(D.p)
X = np.column_stack([D.x, D.z, np.ones(240)])
Z = np.column_stack([D.iv1, D.iv2, X[:, 1:]])
GROWTH = ["dln_inv", "dln_inc", "dln_consump"]


@pytest.fixture
def loaded(script):
    return script.load(D)


def figures(script):
    return np.array(estimated(script))


def of(fit):
    return np.array([fit.params, fit.bse])


@pytest.fixture
def germany(script):
    path = Path(recorded.__file__).with_name("lutkepohl2.dta")
    script.stata(f'use "{path}"\nkeep if qtr <= tq(1978q4)')
    return sm.tsa.VAR(np.array([script[name][1:] for name in GROWTH]).T)


def test_var(script, germany):
    script.stata(f"var {' '.join(GROWTH)}, dfk lutstats\npredict double e, residuals equation(#2)")
    fit, order = germany.fit(2), [1, 4, 2, 5, 3, 6, 0]
    assert figures(script) == approx(
        np.array([v[order].T.ravel() for v in (fit.params, fit.stderr)])
    )
    assert [script.e("ll"), script.e("fpe")] == approx([fit.llf, fit.fpe])
    assert script["e"][3:] == approx(fit.resid[:, 1])
    script.stata("vargranger")
    wald = fit.test_causality(2, [0, 1], kind="wald").test_statistic
    assert script.r("gstats").values[-1, 0] == approx(wald)
    script.stata("varstable")
    assert script.r("Modulus").values[0] == approx(np.sort(1 / np.abs(fit.roots))[::-1])
    script.stata("varlmar, mlag(3)")
    for lag, found in enumerate(script.r("lm").values[:, 0], 1):
        # Johansen's (1995) test, with 7 regressors and 3 lagged residuals.
        x = np.column_stack([fit.endog_lagged, np.pad(fit.resid, ((lag, 0), (0, 0)))[:-lag]])
        left = sm.OLS(fit.resid, x).fit().resid
        ratio = linalg.det(fit.resid.T @ fit.resid) / linalg.det(left.T @ left)
        assert found == approx((73 - 10.5) * np.log(ratio))
    script.stata(f"varsoc {' '.join(GROWTH)}, maxlag(2)")
    criteria = np.array([fit.aic, fit.hqic, fit.bic])
    assert script.row("varsoc", "2")[5:] == approx(criteria + 3 * np.log(2 * np.pi * np.e))
    # Lütkepohl's criteria carry over from var, and charge nothing for the constants.
    script.stata("varsoc")
    assert script.row("varsoc", "2")[5] == approx(fit.aic - 2 * 3 / 73)


@pytest.mark.parametrize("vce", ["opg", "oim", "robust"])
def test_arima_as_stata_printed_it(script, vce):
    stata = results_sarimax.wpi1_stationary
    script.load(wpi=stata["data"], t=range(len(stata["data"])))
    script.stata(f"tsset t\narima wpi, arima(1,1,1) vce({vce})")
    b, errors = estimated(script)
    assert b[:3] == approx(stata["params_mean"] + stata["params_ar"] + stata["params_ma"], abs=5e-5)
    assert errors[1:3] == approx(stata[f"se_ar_{vce}"] + stata[f"se_ma_{vce}"], rel=2e-4)
    assert script.e("ll") == approx(stata["loglike"])


@pytest.mark.parametrize(
    ("options", "order"),
    [("ar(1 3) ma(1)", ([1, 0, 1], 0, 1)), ("ma(1/2) ar(1)", (1, 0, 2)), ("ma(2)", (0, 0, [0, 1]))],
)
def test_the_likelihood_and_predictions_of_arima(loaded, options, order):
    loaded.stata(f"tsset time\narima y x z, {options}\npredict double f")
    b = estimated(loaded)[0]
    kalman = sm.tsa.SARIMAX(D.y.to_numpy(), X, order).filter(np.append(b[:-1], b[-1] ** 2))
    assert loaded.e("ll") == approx(kalman.llf)
    assert loaded["f"] == approx(kalman.fittedvalues, abs=1e-5)


def test_prais(loaded):
    loaded.stata("tsset time\nprais y x z")
    rho, residuals = loaded.e("rho"), D.y.to_numpy() - X @ estimated(loaded)[0]
    assert rho == approx(sm.OLS(residuals[1:], residuals[:-1]).fit().params[0], abs=2e-6)
    assert figures(loaded) == approx(
        of(sm.GLS(D.y, X, linalg.toeplitz(rho ** np.arange(240))).fit())
    )
    loaded.stata("prais y x z, corc")
    assert figures(loaded) == approx(of(sm.GLSAR(D.y, X, np.array([loaded.e("rho")])).fit()))


def test_prais_with_robust_errors(loaded):
    loaded.stata("tsset time\nprais y x z, vce(robust)")
    root = linalg.inv(linalg.cholesky(linalg.toeplitz(loaded.e("rho") ** np.arange(240)))).T
    assert figures(loaded) == approx(of(sm.OLS(root @ D.y, root @ X).fit(cov_type="HC1")))


def test_prais_has_no_r_squared_for_a_fit_worse_than_the_mean(script):
    y = signal.lfilter([1], [1, -0.5], 5 + np.random.RandomState(0).normal(size=40))
    script.load(y=y, t=range(40)).stata("tsset t\nprais y")
    rho = script.e("rho")
    changed = np.append(y[0] * np.sqrt(1 - rho**2), y[1:] - rho * y[:-1])
    assert script.e("tss") == approx(40 * changed.var())
    assert script.e("rss") > 40 * changed.var()
    assert np.isnan(script.e("r2"))


@pytest.mark.parametrize("panels", ["iid", "hetero", "correlated"])
def test_xtgls(loaded, panels):
    loaded.stata(f"xtset tt p\nxtgls y x z, panels({panels})")
    errors = sm.OLS(D.y, X).fit().resid.to_numpy().reshape(30, 8)
    whole = errors.T @ errors / 30
    sigma = {"iid": np.eye(8) * np.diag(whole).mean(), "hetero": whole * np.eye(8)}.get(
        panels, whole
    )
    fit = sm.GLS(D.y, X, np.kron(np.eye(30), sigma)).fit(cov_type="fixed scale")
    assert figures(loaded) == approx(of(fit))


def test_xtgls_with_autocorrelation(loaded):
    loaded.stata("xtset tt p\nxtgls y x z, corr(ar1) nmk")
    errors = sm.OLS(D.y, X).fit().resid.to_numpy().reshape(30, 8)
    rho = np.mean([sm.OLS(e[1:], e[:-1]).fit().params[0] for e in errors.T])
    sigma = np.kron(linalg.toeplitz(rho ** np.arange(30)), np.eye(8))
    assert figures(loaded) == approx(of(sm.GLS(D.y, X, sigma).fit()))


def test_rreg_is_near_the_biweight_estimator(loaded):
    loaded.stata("replace y = y + 30 in 1/5\nrreg y x z, genwt(weight) tolerance(1e-8)")
    y, b = loaded["y"], estimated(loaded)[0]
    scale = sm.robust.mad(y - X @ b, c=0.6745)
    assert loaded["weight"] == approx(
        sm.robust.norms.TukeyBiweight().weights((y - X @ b) / scale), abs=1e-6
    )
    fit = sm.RLM(y, X, sm.robust.norms.TukeyBiweight()).fit()
    assert figures(loaded) == approx(of(fit), rel=0.02)


def test_liml_minimizes_the_ratio_of_variances(loaded):
    loaded.stata("ivregress liml y z (x = iv1 iv2)")
    outcomes = D[["y", "x"]].to_numpy()
    within, beyond = (sm.OLS(outcomes, on).fit().resid for on in (X[:, 1:], Z))
    roots, vectors = linalg.eigh(within.T @ within, beyond.T @ beyond)
    assert loaded.e("kappa") == approx(roots[0])
    assert estimated(loaded)[0][0] == approx(-vectors[1, 0] / vectors[0, 0])
    loaded.stata("estat overid")
    assert loaded.r("ar") == approx(240 * (roots[0] - 1))


def test_two_step_gmm_with_clusters_and_partial(loaded):
    first = sm.OLS(D.y, sm.OLS(X, Z).fit().fittedvalues).fit().params
    totals = pd.DataFrame(Z * (D.y - X @ first).to_numpy()[:, None]).groupby(D.id).sum().to_numpy()
    fit = sm.GLS(Z.T @ D.y, Z.T @ X, totals.T @ totals).fit(cov_type="fixed scale")
    loaded.stata("ivreg2 y z (x = iv1 iv2), gmm2s cluster(id)")
    assert figures(loaded) == approx(of(fit))
    assert loaded.e("j") == approx(fit.ssr)
    loaded.stata("ivreg2 y z (x = iv1 iv2), gmm2s cluster(id) partial(z)")
    assert figures(loaded) == approx(of(fit)[:, :1])
    assert loaded.error("predict p").code == 321


@pytest.mark.parametrize(
    ("command", "b", "errors"),
    [
        (
            "xtivreg y2 z (x = iv1 iv2), fe i(p)",
            [0.704046243, -0.19018276],
            [0.0907168816, 0.124395243],
        ),
        (
            "xtivreg y z (x = iv1 iv2), fe i(id) vce(robust)",
            [0.700902957, -0.243316556],
            [0.101150071, 0.129246641],
        ),
        (
            "xtivreg y z (x = iv1 iv2), i(id)",
            [0.708248787, -0.23943172],
            [0.0843718686, 0.11594255],
        ),
        ("sureg (y x z) (pos x t)", [0.701235491, -0.222523877], [0.0767507199, 0.132693785]),
        (
            "sureg (y x z) (pos x t), isure",
            [0.701280204, -0.221923164],
            [0.0767534934, 0.132688524],
        ),
        ("sureg (y x z) (pos = x), dfk", [0.701255853, -0.222250319], [0.0772349175, 0.133526928]),
    ],
)
def test_as_plm_aer_and_systemfit_give_them_in_r(loaded, command, b, errors):
    loaded.stata(command)
    assert figures(loaded)[:, :2] == approx(np.array([b, errors]), rel=1e-6)


def test_the_model_test_of_xtivreg_with_fixed_effects_takes_in_the_constant(loaded):
    loaded.stata("xtivreg y2 z (x = iv1 iv2), fe i(p)")
    columns = D[["y2", "x", "z", "iv1", "iv2"]]
    within = columns - columns.groupby(D.p).transform("mean") + columns.mean()
    x, z = (sm.add_constant(within[names]) for names in (["x", "z"], ["z", "iv1", "iv2"]))
    first = sm.OLS(x, z).fit().fittedvalues.to_numpy()
    b = sm.OLS(within.y2, first).fit().params.to_numpy()
    variance = np.square(within.y2 - x @ b).sum() / (240 - 30 - 2)
    assert loaded.e("chi2") == approx(np.square(first @ b).sum() / variance)


def test_an_overdifferenced_series_ends_at_the_edge(loaded):
    loaded.stata("tsset time\narima y, arima(1,1,1) noconstant\nestat summarize")
    fit = sm.tsa.SARIMAX(np.diff(D.y), order=(1, 0, 1)).fit(disp=0)
    assert loaded.e("ll") == approx(fit.llf, abs=1e-3)
    assert estimated(loaded)[0][:2] == approx(fit.params[:2], abs=5e-3)
