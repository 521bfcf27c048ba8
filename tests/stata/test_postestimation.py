"""Tests of coefficients, residuals, fit and stored estimates, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scripting import TEXTBOOK
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.stats import diagnostic
from statsmodels.stats.outliers_influence import variance_inflation_factor


@pytest.fixture
def d(script):
    rng = np.random.default_rng(1)
    n = 300
    d = pd.DataFrame({"x": rng.normal(size=n), "zed": rng.uniform(1, 3, n)})
    d["b"], d["g"], d["w"] = rng.integers(0, 2, n), rng.integers(1, 5, n), rng.integers(1, 4, n)
    eta = 0.5 * d.x - 0.7 * d.zed + 0.4 * d.b + 0.3 * d.g
    d["y"] = eta + rng.normal(size=n) * d.zed
    d["yes"] = (eta + rng.logistic(size=n) > 0).astype(int)
    d["kind"] = np.digitize(eta + rng.logistic(size=n), [-1, 1]) + 1
    d["count"] = rng.poisson(np.exp(eta + 1))
    script.load(d)
    return d


@pytest.mark.parametrize(
    ("typed", "hypothesis"),
    [
        ("test x zed", "x = 0, zed = 0"),
        ("test x z x", "x = 0, zed = 0"),
        ("test x = zed = b", "x = zed, x = b"),
        ("test x == -zed", "x + zed = 0"),
        ("test (x = 1) (2*_b[zed] - b/4 = .5)", "x = 1, 2*zed - .25*b = .5"),
        ("test 2*(x + zed) = ln(1)", "x + zed = 0"),
        ("test x, notest\ntest b, accumulate", "x = 0, b = 0"),
        ("test 2.g = 3.g", "C(g)[T.2] = C(g)[T.3]"),
        ("testparm i.g", "C(g)[T.2] = 0, C(g)[T.3] = 0, C(g)[T.4] = 0"),
        ("testparm i(2 4).g, equal", "C(g)[T.2] = C(g)[T.4]"),
        ("testparm x-b", "x = 0, zed = 0, b = 0"),
    ],
)
def test_linear_hypotheses(script, d, typed, hypothesis):
    expected = smf.ols("y ~ x + zed + b + C(g)", d).fit().f_test(hypothesis)
    script.stata(f"regress y x zed b i.g\n{typed}")
    found = [script.r(name) for name in ("F", "df", "df_r", "p")]
    assert found == approx([expected.fvalue, expected.df_num, expected.df_denom, expected.pvalue])


@pytest.mark.parametrize(
    ("typed", "rows"),
    [
        ("test x", [[0, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 0]]),
        ("test [3]", [[0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 0, 1]]),
        ("test [2=3]", [[0, 1, 0, 0, -1, 0], [0, 0, 1, 0, 0, -1]]),
        ("test [#2=#3]: b", [[0, 0, 1, 0, 0, -1]]),
        ("test [2]x = _b[3:b]", [[0, 1, 0, 0, 0, -1]]),
    ],
)
def test_hypotheses_across_equations(script, d, typed, rows):
    fit, rows = smf.mnlogit("kind ~ x + b", d).fit(disp=0), np.array(rows)
    gap = rows @ fit.params.to_numpy().T.ravel()
    chi2 = gap @ np.linalg.solve(rows @ fit.cov_params().to_numpy() @ rows.T, gap)
    script.stata(f"mlogit kind x b, baseoutcome(1)\n{typed}")
    assert (script.r("chi2"), script.r("df")) == (approx(chi2, rel=1e-5), len(rows))


def test_combinations(script, d):
    fit = smf.logit("yes ~ x + zed", d).fit(disp=0)
    expected = fit.t_test("x + 2*zed")
    script.stata("logistic yes x zed\nlincom x + 2*zed")
    assert [script.r("lb"), script.r("ub")] == approx(np.exp(expected.conf_int()[0]), rel=1e-5)
    _, x, zed = fit.params
    gradient = np.array([0, 1 / zed, -x / zed**2])
    variance = gradient @ fit.cov_params() @ gradient
    script.stata("testnl _b[x]/_b[zed] = 1")
    assert script.r("chi2") == approx((x / zed - 1) ** 2 / variance, rel=1e-5)
    script.stata("nlcom (ratio: _b[x]/_b[zed]) (exp(_b[x])), post")
    assert script.e("b").column_names == ("ratio", "_nl_2")
    assert script.e("V").values[0, 0] == approx(variance, rel=1e-5)


def test_influence_after_regress(script, d):
    fit = smf.ols("y ~ x + zed", d).fit()
    influence, hat = fit.get_influence(), fit.get_influence().hat_matrix_diag
    script.stata("regress y x zed")
    for option, expected in {
        "residuals": fit.resid,
        "hat": hat,
        "rstandard": influence.resid_studentized_internal,
        "rstudent": influence.resid_studentized_external,
        "cooksd": influence.cooks_distance[0],
        "dfits": influence.dffits[0],
        "covratio": influence.cov_ratio,
        "dfbeta(zed)": influence.dfbetas[:, 2],
        "stdp": fit.get_prediction().se_mean,
        "stdf": fit.get_prediction().se_obs,
    }.items():
        script.stata(f"capture drop it\npredict double it, {option}")
        assert script["it"] == approx(np.asarray(expected)), option


def test_influence_after_logit_is_by_covariate_pattern(script, d):
    cells = d.groupby(["b", "g"]).yes.agg(["sum", "size"]).reset_index()
    counts = np.column_stack([cells["sum"], cells["size"] - cells["sum"]])
    fit = sm.GLM(counts, sm.add_constant(cells[["b", "g"]]), sm.families.Binomial()).fit()
    hat, pearson = fit.get_influence().hat_matrix_diag, fit.resid_pearson.to_numpy()
    pattern = d.groupby(["b", "g"]).ngroup()
    script.stata("logit yes b g, nrtolerance(1e-14)\nestat gof")
    assert (script.r("chi2"), script.r("df")) == (approx(fit.pearson_chi2), fit.df_resid)
    for option, expected in {
        "number": np.arange(len(cells)) + 1,
        "residuals": pearson,
        "deviance": fit.resid_deviance.to_numpy(),
        "hat": hat,
        "dx2": pearson**2 / (1 - hat),
        "dbeta": pearson**2 * hat / (1 - hat) ** 2,
    }.items():
        script.stata(f"capture drop it\npredict double it, {option}")
        assert script["it"] == approx(expected[pattern], rel=1e-5), option


def test_residuals_after_glm(script, d):
    family = sm.families.Gamma(sm.families.links.Log())
    fit = smf.glm("w ~ x + zed", d, family=family).fit(tol=1e-12)
    influence = fit.get_influence(observed=False)
    script.stata("glm w x zed, family(gamma) link(log) nrtolerance(1e-14)")
    for option, expected in {
        "mu": fit.mu,
        "pearson": fit.resid_pearson,
        "deviance": fit.resid_deviance,
        "working": fit.resid_working,
        "hat": influence.hat_matrix_diag,
        "pearson standardized studentized": influence.resid_studentized,
        "cooksd": influence.cooks_distance[0],
    }.items():
        script.stata(f"capture drop it\npredict double it, {option}")
        assert script["it"] == approx(np.asarray(expected), rel=1e-4, abs=1e-7), option


def test_predictions_follow_the_current_data(script, d):
    script.stata("regress y x in 1/100\nreplace x = . in 200\npredict p if _n > 150")
    assert np.flatnonzero(~np.isnan(script["p"])).tolist() == [*range(150, 199), *range(200, 300)]
    assert script.error("drop x\npredict q").code == 111


def test_perfectly_predicted_rows(script, d):
    script.stata("replace yes = 1 if g == 4\nlogit yes x i.g\npredict p\npredict q, rules")
    assert np.isnan(script["p"][d.g == 4]).all()
    assert (script["q"][d.g == 4] == 1).all()


def test_conditional_chances_add_up_in_each_group(script, d):
    script.stata("generate set = ceil(_n / 5)\nclogit yes x, group(set)\npredict double p")
    odds = np.exp(script.e("b").values[0, 0] * d.x)
    assert script["p"] == approx(odds / odds.groupby(d.index // 5).transform("sum"))


@pytest.mark.filterwarnings("ignore:Dropped")
def test_a_conditional_logit_with_more_columns_than_a_group_has_rows(script, d):
    script.stata("generate set = ceil(_n / 4)\ngenerate k = mod(_n, 11)")
    script.stata("clogit yes x i.k, group(set) nrtolerance(1e-12)")
    x = np.column_stack([d.x, np.eye(11)[(d.index + 1) % 11, 1:]])
    fit = ConditionalLogit(d.yes.to_numpy(), x, groups=d.index // 4).fit(method="newton", disp=0)
    assert np.delete(script.e("b").values[0], 1) == approx(fit.params, rel=1e-5)
    assert np.delete(np.diag(script.e("V").values), 1) == approx(fit.bse**2, rel=1e-4)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_checks_after_regress(script, d):
    fit = smf.ols("y ~ x + zed + b", d).fit()
    x = fit.model.exog
    script.stata("regress y x zed b\nestat hettest, rhs")
    assert script.r("chi2") == approx(diagnostic.het_breuschpagan(fit.resid, x, robust=False)[0])
    script.stata("estat hettest x zed b, fstat")
    assert script.r("F") == approx(diagnostic.het_breuschpagan(fit.resid, x)[2])
    script.stata("whitetst")
    assert script.r("white") == approx(diagnostic.het_white(fit.resid, x)[0])
    script.stata("whitetst, fitted")
    fitted = np.column_stack([x[:, 0], fit.fittedvalues])
    assert script.r("white") == approx(diagnostic.het_white(fit.resid, fitted)[0])
    script.stata("estat imtest, white")
    assert script.r("chi2_h") == approx(diagnostic.het_white(fit.resid, x)[0])
    script.stata("estat ovtest")
    assert script.r("F") == approx(diagnostic.linear_reset(fit, 4, use_f=True).fvalue)
    script.stata("vif")
    assert script.row("vif", "zed")[0] == approx(variance_inflation_factor(x, 2))
    script.stata("linktest")
    link = smf.ols("y ~ hat + I(hat**2)", d.assign(hat=fit.fittedvalues)).fit()
    assert script.r("t") == approx(link.tvalues.iloc[2])
    assert script.e("df_m") == 3
    assert "_hat" not in script.data


def test_mlogtest(script, d):
    full = smf.mnlogit("kind ~ x + b", d).fit(disp=0)
    script.stata("mlogit kind x b, baseoutcome(1)\nmlogtest, lr hausman")
    without = smf.mnlogit("kind ~ b", d).fit(disp=0)
    assert script.r("lrtest").values[0, :2] == approx([2 * (full.llf - without.llf), 2], rel=1e-6)
    partial = smf.logit("I(kind - 1) ~ x + b", d[d.kind != 3]).fit(disp=0)
    gap = partial.params.to_numpy() - full.params.to_numpy()[:, 0]
    variance = partial.cov_params().to_numpy() - full.cov_params().to_numpy()[:3, :3]
    assert script.r("hausman").values[2, 0] == approx(
        gap @ np.linalg.solve(variance, gap), rel=1e-3
    )


def test_a_zero_inflated_model_is_measured_against_constants_alone(script, d):
    counts = d["count"] * d.b
    null = sm.ZeroInflatedPoisson(counts, np.ones(len(d))).fit(disp=0)
    script.stata("replace count = count * b\nzip count x, inflate(zed)\nfitstat")
    assert (script.r("ll_0"), script.r("lrx2_df")) == (approx(null.llf), 2)


def test_stored_estimates_keep_their_sample(script, d):
    script.stata(
        "poisson count x if b\nestimates store small\npoisson count x zed if b\n"
        "estimates store large\nregress y x\nsort zed\nlrtest small large"
    )
    small, large = (smf.poisson(f, d[d.b == 1]).fit(disp=0) for f in ("count~x", "count~x+zed"))
    assert script.r("chi2") == approx(2 * (large.llf - small.llf))
    script.stata("estimates stats _all")
    assert script.r("S").values[1, 4:] == approx([large.aic, large.bic])
    script.stata("estimates replay s*\ncount if e(sample)")
    assert script.r("N") == len(d)
    script.stata("estimates restore small\ncount if e(sample) != b")
    assert script.r("N") == 0
    assert script.error("estimates drop small\nestimates table small").code == 111


def test_hausman(script, d):
    script.stata("xtreg y x zed, fe i(g)\nestimates store fe")
    b, variance = script.e("b").values[0, :2], script.e("V").values[:2, :2]
    script.stata("regress y x zed\nhausman fe")
    gap = b - script.e("b").values[0, :2]
    expected = gap @ np.linalg.solve(variance - script.e("V").values[:2, :2], gap)
    assert script.r("chi2") == approx(expected)


def test_the_lecture_s_measures_of_fit(script):
    """As Stata printed them in the lecture."""
    script.stata(f'use "{TEXTBOOK / "data/emigrant"}"\nlogit emigrant gender edu\nestat gof')
    assert [script.r(name) for name in ("m", "df", "chi2")] == approx([38, 35, 61.39], abs=0.005)
    script.stata("fitstat")
    printed = {"r2_mf": 0.035, "r2_ml": 0.039, "r2_cu": 0.058, "r2_mz": 0.067, "r2_ef": 0.035}
    printed |= {"r2_ct": 0.742, "r2_ctadj": -0.006, "bic": -25582.639, "bic_p": -128.403}
    assert {name: script.r(name) for name in printed} == approx(printed, abs=0.001)


@pytest.mark.parametrize(
    "asked",
    ["estat gof", "estat gof, group(7)", "estat classification", "lroc", "fitstat", "listcoef"],
)
def test_frequency_weights_equal_repeated_rows(script, d, asked):
    weighted = script.stata(f"quietly logit yes x i.g [fw=w]\n{asked}")
    assert script.stata(f"quietly expand w\nquietly logit yes x i.g\n{asked}") == weighted


def test_the_roc_area_is_the_share_of_pairs_in_order(script, d):
    script.stata("logit yes b g\npredict double p\nlroc")
    gaps = script["p"][d.yes == 1][:, None] - script["p"][d.yes == 0]
    assert script.r("area") == approx(((gaps > 1e-12) + (gaps > -1e-12) * 1.0).mean() / 2)


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("test x", 301),
        ("predict p", 301),
        ("regress y x\ntest w", 111),
        ("regress y x zed\ntest x*zed = 1", 131),
        ("regress y x\nlincom x/0", 504),
        ("regress y x\nnlcom ln(-_b[x]^2)", 498),
        ("regress y x\nestat classification", 321),
        ("regress y x, robust\npredict c, cooksd", 198),
        ("regress y x\npredict x", 110),
        ("mlogit kind x\npredict a c", 102),
        ("mlogit kind x\npredict a, outcome(9)", 303),
        ("logit yes x\nestat gof, group(1)", 198),
        ("logit yes x [pw=w]\nestat gof", 101),
        ("logit yes x\ndrop in 1\nfitstat", 459),
        ("logit yes x\nest store a\nlogit yes x b in 1/200\nlrtest a", 498),
        ("logit yes x\nest store a\nprobit yes x b\nlrtest a", 498),
        ("logit yes x, robust\nest store a\nlogit yes x b, robust\nlrtest a", 498),
    ],
)
def test_what_is_refused(script, d, typed, code):
    assert script.error(typed).code == code
