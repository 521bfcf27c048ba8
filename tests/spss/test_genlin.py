"""GENLIN, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import optimize, stats
from statsmodels.genmod.families import links
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.multitest import multipletests

ESTIMATES, FIT, EFFECTS = "Parameter Estimates", "Goodness of Fit", "Tests of Model Effects"
pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.DomainWarning")


@pytest.fixture
def data():
    random = np.random.default_rng(11)
    found = pd.DataFrame({"x": random.uniform(size=200), "g": random.integers(1, 4, 200)})
    found = found.assign(h=random.integers(1, 3, 200), w=random.uniform(0.5, 2, 200), n=8)
    mean = np.exp(0.5 + found.x + 0.3 * found.g)
    return found.assign(
        amount=random.gamma(4, mean / 4),
        count=random.poisson(random.gamma(2, mean / 2)),
        events=random.binomial(8, 0.2 + 0.4 * found.x),
        b=1.0 * (random.uniform(size=200) < 0.2 + 0.5 * found.x),
    )


def glm(formula, data, family, scale=None, **options):
    return smf.glm(formula, data, family=family, **options).fit(tol=1e-13, scale=scale)


@pytest.mark.parametrize(
    ("outcome", "model", "family"),
    [
        ("amount", "NORMAL LINK=LOG", sm.families.Gaussian(links.Log())),
        ("amount", "GAMMA", sm.families.Gamma()),
        ("amount", "IGAUSS LINK=LOG", sm.families.InverseGaussian(links.Log())),
        ("count", "POISSON LINK=POWER(0.5)", sm.families.Poisson(links.Sqrt())),
        ("count", "NEGBIN(0.5) LINK=LOG", sm.families.NegativeBinomial(alpha=0.5)),
        ("count", "TWEEDIE(1.5) LINK=LOG", sm.families.Tweedie(var_power=1.5)),
    ],
)
def test_distributions_with_scale_weights(script, data, outcome, model, family):
    script.load(data).spss(
        f"GENLIN {outcome} BY g WITH x /MODEL g x SCALEWEIGHT=w DISTRIBUTION={model}"
        " /CRITERIA METHOD=FISHER SCALE=PEARSON /SAVE MEANPRED LEVERAGE COOK STDPEARSONRESID."
    )
    fit = glm(f"{outcome} ~ C(g) + x", data, family, "X2", var_weights=data.w)
    assert script.row(ESTIMATES, "x")[:2] == approx([fit.params.x, fit.bse.x], rel=1e-5)
    assert script.row(FIT, "Deviance")[:2] == approx([fit.deviance, fit.df_resid])
    influence = fit.get_influence(observed=False)
    assert script["MeanPredicted"] == approx(fit.mu, rel=1e-5)
    assert script["Leverage"] == approx(influence.hat_matrix_diag, rel=1e-4)
    assert script["CooksDistance"] == approx(np.asarray(influence.cooks_distance[0]), rel=1e-3)


@pytest.mark.parametrize(
    ("outcome", "model", "family"),
    [
        ("amount", "NORMAL", sm.families.Gaussian(links.Log())),
        ("amount", "GAMMA", sm.families.Gamma(links.Log())),
        ("count", "TWEEDIE(1.5)", sm.families.Tweedie(var_power=1.5)),
    ],
)
def test_the_scale_by_maximum_likelihood(script, data, outcome, model, family):
    script.load(data).spss(f"GENLIN {outcome} WITH x /MODEL x DISTRIBUTION={model} LINK=LOG.")

    def best(formula):
        mean = glm(formula, data, family).mu
        height = lambda scale: -family.loglike(data[outcome].to_numpy(float), mean, scale=scale)  # noqa: E731
        return optimize.minimize_scalar(height, bounds=(0.1, 50), options={"xatol": 1e-9})

    full, null = best(f"{outcome} ~ x"), best(f"{outcome} ~ 1")
    assert script.row(ESTIMATES, "(Scale)")[0] == approx(full.x, rel=1e-5)
    assert script.row(FIT, "Akaike's Information Criterion (AIC)") == approx([2 * full.fun + 6])
    assert script.row("Omnibus Test")[0] == approx(2 * (null.fun - full.fun))


def test_the_negative_binomial_with_its_parameter_estimated(script, data):
    script.load(data).spss("GENLIN count WITH x /MODEL x OFFSET=w DISTRIBUTION=NEGBIN(MLE).")
    fit = smf.negativebinomial("count ~ x", data, offset=data.w).fit(gtol=1e-9, disp=0)
    assert script.row(ESTIMATES, "x")[:2] == approx([fit.params.x, fit.bse.x], rel=1e-5)
    assert script.row(ESTIMATES, "(Negative binomial)")[:2] == approx(
        [fit.params.alpha, fit.bse.alpha], rel=1e-5
    )
    assert script.row(FIT, "Log Likelihood") == approx([fit.llf])


def test_binary_outcomes_model_the_first_value_by_default(script, data):
    fit = smf.probit("b ~ x", data).fit(disp=0)
    for reference, sign in ("", -1), ("(REFERENCE=FIRST)", 1), ("(REFERENCE=0)", 1):
        script.load(data).spss(f"GENLIN b {reference} WITH x /MODEL x DIST=BINOMIAL LINK=PROBIT.")
        assert script.row(ESTIMATES, "x")[:2] == approx([sign * fit.params.x, fit.bse.x])


@pytest.mark.parametrize("trials", ["n", "8"])
def test_events_of_trials(script, data, trials):
    script.load(data).spss(f"GENLIN events OF {trials} WITH x /MODEL x /SAVE MEANPRED(m).")
    fit = glm("events + I(8 - events) ~ x", data, sm.families.Binomial())
    assert script.row(FIT, "Log Likelihood") == approx([fit.llf])
    assert script.row(FIT, "Pearson Chi-Square")[0] == approx(fit.pearson_chi2)
    assert script["m"] == approx(8 * fit.mu)


def test_an_ordinal_model(script, data):
    data = data.assign(y=np.digitize(data.events, [2, 4]))
    script.load(data).spss("GENLIN y WITH x /MODEL x DISTRIBUTION=MULTINOMIAL /SAVE MEANPRED.")
    fit = OrderedModel(data.y, data[["x"]], distr="logit").fit(method="newton", disp=0)
    assert script.row(ESTIMATES, "x")[:2] == approx([fit.params.x, fit.bse.x], rel=1e-4)
    assert script.row("Omnibus Test")[0] == approx(fit.llr)
    assert script["MeanPredicted_1"] == approx(fit.predict()[:, 0], abs=1e-5)


def test_tests_of_effects(script, data):
    start = (
        "GENLIN count BY g h /MODEL g h g*h DISTRIBUTION=POISSON /PRINT SUMMARY LMATRIX /CRITERIA"
    )
    poisson = sm.families.Poisson()
    fit = glm("count ~ C(g, Sum) * C(h, Sum)", data, poisson)
    script.load(data).spss(f"{start} ANALYSISTYPE=3(WALD).")
    assert script.row(EFFECTS, "g")[0] == approx(
        float(fit.wald_test(np.eye(6)[1:3], scalar=True).statistic)
    )
    script.spss(f"{start} ANALYSISTYPE=ALL(LR).")
    without = sm.GLM(data["count"], np.delete(fit.model.exog, [1, 2], 1), poisson).fit()
    alone = glm("count ~ C(g)", data, poisson)
    expected = [alone.null_deviance - alone.deviance, without.deviance - fit.deviance]
    assert script.row(EFFECTS, "g")[::3] == approx(expected)


def test_robust_errors_and_descending_factors(script, data):
    script.load(data).spss(
        "GENLIN count BY g (ORDER=DESCENDING) /MODEL g DISTRIBUTION=POISSON /CRITERIA COVB=ROBUST."
    )
    fit = smf.poisson("count ~ C(g)", data).fit(disp=0, cov_type="HC0")
    assert script.row(ESTIMATES, "[g=3.00]")[:2] == approx([fit.params.iloc[2], fit.bse.iloc[2]])


def test_profile_limits_are_where_the_deviance_has_risen_enough(script, data):
    script.load(data).spss(
        "GENLIN count WITH x /MODEL x DISTRIBUTION=POISSON /CRITERIA CITYPE=PROFILE(.0001)."
    )
    poisson = sm.families.Poisson()
    for limit in script.row(ESTIMATES, "x")[2:4]:
        rise = glm("count ~ 1", data, poisson, offset=limit * data.x).deviance
        assert rise - glm("count ~ x", data, poisson).deviance == approx(stats.chi2.ppf(0.95, 1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_a_separated_category_has_one_profile_limit(script, seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"x": random.normal(size=30), "g": np.arange(30) % 2})
    data["b"] = 1.0 * ((data.g == 0) | (data.x + 2 * random.logistic(size=30) > 0))
    script.load(data).spss(
        "GENLIN b (REFERENCE=FIRST) BY g WITH x /MODEL g x DISTRIBUTION=BINOMIAL"
        " /CRITERIA CITYPE=PROFILE."
    )
    lower, upper = script.row(ESTIMATES, "[g=.00]")[2:4]
    best = glm("b ~ x", data[data.g == 1], sm.families.Binomial()).deviance
    held = glm("b ~ x", data, sm.families.Binomial(), offset=lower * (data.g == 0)).deviance
    assert held - best == approx(stats.chi2.ppf(0.95, 1), abs=1e-4)
    assert np.isnan(upper)
    rest = data[data.g == 1]
    for limit in script.row(ESTIMATES, "(Intercept)")[2:4]:
        held = glm("b ~ x - 1", rest, sm.families.Binomial(), offset=limit + 0 * rest.x).deviance
        assert held - best == approx(stats.chi2.ppf(0.95, 1), abs=1e-4)


@pytest.mark.parametrize("empty", [0, 1])
def test_a_category_of_zero_counts_has_one_profile_limit(script, empty):
    g = np.arange(300) % 2
    c = np.random.default_rng(empty).poisson(2, 300) * (g != empty)
    script.load(g=g, c=c).spss(
        "GENLIN c BY g /MODEL g DISTRIBUTION=POISSON /CRITERIA CITYPE=PROFILE."
    )
    limits = script.row(ESTIMATES, "[g=.00]")[2:4]
    # Given the total, the empty group's count is binomial.
    odds = np.expm1(stats.chi2.ppf(0.95, 1) / 2 / c.sum())
    assert np.isnan(limits[empty])
    assert limits[1 - empty] == approx(np.log(odds) * (1 - 2 * empty), abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_ratios_where_the_dispersion_may_be_zero(script, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=200)
    data = pd.DataFrame({"x": x, "c": random.binomial(20, 0.05 * np.exp(x / 1.2))})
    script.load(data).spss("GENLIN c WITH x /MODEL x DISTRIBUTION=NEGBIN(MLE).")
    fit = smf.negativebinomial("c ~ x", data).fit(disp=0, method="nm", maxiter=5000)
    null = smf.negativebinomial("c ~ 1", data).fit(disp=0)
    best = max(fit.llf, smf.poisson("c ~ x", data).fit(disp=0).llf)
    assert script.tables("Omnibus Test")[-1].rows[0].cells[0] == approx(
        2 * (best - null.llf), abs=1e-3
    )


@pytest.mark.parametrize(
    ("method", "theirs"),
    [("SEQBONFERRONI", "holm"), ("SIDAK", "sidak"), ("SEQSIDAK", "holm-sidak")],
)
def test_marginal_means_and_their_comparisons(script, data, method, theirs):
    script.load(data).spss(
        "GENLIN events BY g h WITH x /MODEL g h x DISTRIBUTION=POISSON"
        " /EMMEANS TABLES=g*h CONTROL=x(0.25) SCALE=ORIGINAL COMPARE=h CONTRAST=SIMPLE(1)"
        f" /EMMEANS TABLES=g SCALE=TRANSFORMED COMPARE=g CONTRAST=PAIRWISE PADJUST={method}."
    )
    fit = glm("events ~ C(g) + C(h) + x", data, sm.families.Poisson())
    first = fit.get_prediction(pd.DataFrame({"g": [1], "h": [1], "x": [0.25]})).summary_frame()
    assert script.tables("Estimates")[0].rows[0].cells == approx(first.iloc[0].tolist())
    tests = fit.t_test([[0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 1, -1, 0, 0]])
    rows = script.tables("Pairwise Comparisons")[0].rows
    assert [rows[j].cells[3] for j in (0, 1, 3)] == approx(
        multipletests(tests.pvalue, method=theirs)[1]
    )
    assert script.row("Overall Test Results")[:2] == approx(script.row(EFFECTS, "g")[:2])


def test_values_that_the_distribution_forbids_are_left_out_with_a_warning(script, data):
    data.loc[:2, "count"] = -1
    script.load(data).spss("GENLIN count WITH x /MODEL x DISTRIBUTION=POISSON.")
    assert "3 case(s)" in script.text
    assert script.row("Case Processing Summary", "Excluded")[0] == 3


def test_a_fit_held_at_the_edge_of_its_link_is_not_called_converged(script):
    script.load(x=np.arange(12), b=[1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0])
    script.spss("GENLIN b WITH x /MODEL x DISTRIBUTION=BINOMIAL LINK=LOG.")
    assert "Validity of the model fit is uncertain" in script.warnings


def test_a_perfect_fit_has_no_scale(script):
    script.load(x=[1, 2, 3, 4], y=[0.3, 0.6, 0.9, 1.2]).spss("GENLIN y WITH x /MODEL x.")
    assert "fits perfectly" in script.warnings


def test_initial_values_are_passed_over_only_if_the_fit_may_converge(script):
    syntax = "GENLIN y /MODEL DISTRIBUTION=POISSON LINK=LOG /CRITERIA INITIAL='start.sav' {}."
    assert "its own values" in script.load(y=[1, 2, 6]).spss(syntax.format(""))
    assert script.row("Parameter Estimates", "(Intercept)")[0] == pytest.approx(np.log(3))
    assert "not supported" in script.error(syntax.format("MAXITERATIONS=0"), "spss").message
