"""The modelling procedures where features cross: far covariates, redundancy and separation."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

DATE = 13_000_000_000


@pytest.fixture
def cases():
    random, n = np.random.default_rng(5), 150
    a, b, x = random.integers(1, 4, n), random.integers(0, 2, n), random.integers(0, 7200, n)
    v = 0.4 * a + x * a / 5000 + random.normal(size=n)
    o, k = np.digitize(v, np.quantile(v, [0.3, 0.6])), random.poisson(2, n)
    return pd.DataFrame(
        {"a": a, "b": b, "x": x, "t": x + DATE, "v": v, "o": o, "y": 1 * (o > 0), "k": k}
    )


@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("design", ["a t a*t", "t a b a*b a*t b*t a*b*t", "a t t*t a*t a*t*t"])
def test_a_time_of_day_keeps_its_interactions(script, cases, design, kind):
    def formula(terms):
        powers = " + ".join(terms).replace("t*t", "I(x**2/1e4)").replace("t", "x")
        return "v ~ " + powers.replace("a*", "a:").replace("b*", "b:").replace("a", "C(a)")

    terms, title = design.split(), "Tests of Between-Subjects Effects"
    whole, less = (smf.ols(formula(each), cases).fit() for each in (terms, terms[:-1]))
    script.load(cases).spss(
        f"UNIANOVA v BY a b WITH t /METHOD=SSTYPE({kind}) /DESIGN={design} /SAVE=PRED."
    )
    assert script.row(title, "Error")[:2] == approx([whole.ssr, whole.df_resid])
    last = script.row(title, terms[-1].replace("*", " * "))
    assert last[:2] == approx([less.ssr - whole.ssr, 2], rel=1e-5)
    assert script["PRE_1"] == approx(whole.fittedvalues, abs=1e-7)


def test_a_cell_without_a_slope_gets_a_warning(script, cases):
    cases.loc[0, "a"] = 0
    script.load(cases).spss("UNIANOVA v BY a WITH t /DESIGN=a t a*t.")
    assert "Left out: [a=.00] * t" in script.warnings


@pytest.mark.parametrize(("term", "written"), [("", ""), ("t*t", "+ I(x**2)")])
def test_its_slopes_means_and_robust_errors(script, cases, term, written):
    script.load(cases).spss(
        f"UNIANOVA v BY a WITH t /DESIGN=a t a*t {term} /EMMEANS=TABLES(a) /ROBUST=HC3 /SAVE=LEVER."
    )
    fit = smf.ols(f"v ~ C(a, Treatment(3)) * x {written}", cases).fit(cov_type="HC3")
    found = script.row("Parameter Estimates with Robust Standard Errors", "[a=1.00] * t")
    assert found[:2] == approx([fit.params.iloc[4], fit.bse.iloc[4]], rel=1e-6)
    mean = fit.predict(pd.DataFrame({"a": [1], "x": [cases.x.mean()]}))[0]
    assert script.row("a", "1.00")[0] == approx(mean)
    assert script["LEV_1"] == approx(fit.get_influence().hat_matrix_diag, rel=1e-6)


@pytest.mark.parametrize("model", ["/INTERCEPT=EXCLUDE /DESIGN=a", "/DESIGN=a*x"])
def test_a_category_that_was_not_fitted_has_no_prediction(script, cases, model):
    cases.loc[0, ["a", "v"]] = 9, np.nan
    script.load(cases).spss(f"UNIANOVA v BY a WITH x {model} /SAVE=PRED.")
    assert np.flatnonzero(np.isnan(script["PRE_1"])).tolist() == [0]


@pytest.mark.parametrize(
    "command",
    [
        "LOGISTIC REGRESSION y WITH a b {} /CATEGORICAL=a.",
        "NOMREG o BY a WITH b {0} /MODEL=a b a*b {0}.",
        "PLUM o BY a WITH b {}.",
        "UNIANOVA v BY a WITH b {}.",
        "GENLIN k BY a WITH b {0} /MODEL a*b a b {0} DISTRIBUTION=POISSON.",
        "GENLOG a b WITH {0} /DESIGN=a b {0}.",
        "PROBIT y OF one BY a(1 3) WITH b {} /LOG=NONE.",
    ],
)
def test_a_predictor_that_repeats_others_gets_a_warning(script, cases, command):
    script.load(cases.assign(twin=2 * cases.b + 1, one=1)).spss(command.format("twin"))
    assert "Left out: twin." in script.warnings
    script.spss(command.format("x"))
    assert "redundancies" not in script.warnings


@pytest.mark.parametrize(
    "command",
    [
        "NOMREG o BY a /CRITERIA=LCONVERGE(.05).",
        "PLUM o BY a b /SCALE=a.",
        "LOGISTIC REGRESSION y WITH a /CATEGORICAL=a /CRITERIA=LCON(.5).",
        "GENLIN y BY a /MODEL a DISTRIBUTION=BINOMIAL /CRITERIA LCONVERGE=.05.",
    ],
)
def test_separation_is_named_however_the_iterations_end(script, cases, command):
    cases.loc[cases.a == 3, ["o", "y"]] = 2, 1
    script.load(cases).spss(command)
    assert "quasi-complete separation" in script.warnings


@pytest.mark.parametrize(("empty", "exists"), [((0, 7), False), ((0, 3), True), ((0,), True)])
def test_hiloglinear_says_when_no_estimates_exist(script, empty, exists):
    """Haberman's table: opposite corners are empty, though no margin is."""
    cells = pd.DataFrame(product((1, 2), repeat=3), columns=[*"abc"])
    script.load(cells.assign(n=[0 if j in empty else 5 + j for j in range(8)]))
    script.spss("WEIGHT BY n.\nHILOGLINEAR a b c(1 2) /DESIGN a*b a*c b*c.")
    assert ("do not exist" not in script.warnings) == exists


def test_leverage_keeps_its_digits_far_from_zero(script, cases):
    script.load(cases).spss("LOGISTIC REGRESSION y WITH t b /SAVE=LEVER.")
    fit = smf.glm("y ~ x + b", cases, family=sm.families.Binomial()).fit(tol=1e-12)
    assert script["LEV_1"] == approx(fit.get_hat_matrix_diag(), rel=1e-6)
    script.spss(
        "GENLIN k BY a WITH t /MODEL a t DISTRIBUTION=POISSON /EMMEANS TABLES=a "
        "/SAVE LEVERAGE(h) XBSTDERROR(se)."
    )
    fit = smf.glm("k ~ C(a) + x", cases, family=sm.families.Poisson()).fit(tol=1e-12)
    assert script["h"] == approx(fit.get_hat_matrix_diag(), rel=1e-6)
    assert script["se"] == approx(fit.get_prediction(which="linear").se, rel=1e-6)
    at = fit.get_prediction(pd.DataFrame({"a": [1], "x": [cases.x.mean()]}))
    assert script.row("Estimates", "1.00")[1] == approx(at.se_mean[0], rel=1e-6)


def test_so_do_adjusted_residuals(script, cases):
    cells = cases.groupby(["a", "o"]).agg(n=("x", "size"), x=("x", "first")).reset_index()
    script.load(cells.assign(t=cells.x + DATE))
    script.spss("WEIGHT BY n.\nGENLOG a o WITH t /DESIGN=a o t /SAVE=ADJRESID.")
    fit = smf.glm("n ~ C(a) + C(o) + x", cells, family=sm.families.Poisson()).fit(tol=1e-12)
    assert script["ADJ_1"] == approx(fit.get_influence().resid_studentized, rel=1e-5)


def test_default_undoes_earlier_criteria(script, cases):
    script.load(cases).spss(
        "REGRESSION /CRITERIA=PIN(.99) POUT(1) /DEPENDENT=v /FORWARD=x "
        "/CRITERIA=DEFAULTS /FORWARD=b."
    )
    assert 0.05 < smf.ols("v ~ x + b", cases).fit().pvalues["b"] < 0.99
    assert len(script.tables("Model Summary")[0].rows) == 1
    script.spss("LOGLINEAR a(1 3) o(0 2) /CRITERIA=ITERATE(1) /CRITERIA=DEFAULT /DESIGN=a o.")
    assert not script.warnings


def test_genlog_drops_no_design(script, cases):
    assert "only one" in str(script.load(cases).error("GENLOG a b /DESIGN=a /DESIGN=a b.", "spss"))


@pytest.mark.parametrize(
    ("command", "keywords"),
    [
        (
            "LOGISTIC REGRESSION y WITH x a",
            "PRED PGROUP COOK LEVER RESID LRESID ZRESID SRESID DEV DFBETA",
        ),
        ("NOMREG o WITH x", "ESTPROB PREDCAT PCPROB ACPROB"),
        ("GENLOG a b /PLOT=NONE /DESIGN a b", "RESID ZRESID ADJRESID DEV PRED"),
        ("REGRESSION /DEPENDENT v /ENTER x a", "PRED SDRESID MAHAL DFFIT DFBETA SDBETA MCIN ICIN"),
        ("UNIANOVA v BY a", "PRED SEPRED SRESID COOK LEVER"),
    ],
)
def test_each_saved_variable_is_the_same_alone_as_among_the_others(
    script, cases, command, keywords
):
    def saved(asked):
        script.load(cases).spss(f"{command} /SAVE={asked}.")
        return {name: script[name].tolist() for name in script.data.names if name not in cases}

    alone = {name: values for each in keywords.split() for name, values in saved(each).items()}
    assert len(alone) >= len(keywords.split())
    assert alone == saved(keywords)


@pytest.fixture
def lacking(script):
    """The first split group has no outcome of 1, and only the second has the code for missing."""
    random = np.random.default_rng(2)
    o = np.append(random.integers(2, 4, 60), random.integers(0, 4, 60))
    script.load(half=np.arange(120) // 60, o=o, x=random.normal(size=120), d=np.arange(120) % 2)
    script.spss("MISSING VALUES o (0).\nSPLIT FILE BY half.")
    return script


@pytest.mark.parametrize(
    ("command", "name", "categories"),
    [
        ("NOMREG o /SAVE=ESTPROB", "EST2_1", [2]),
        ("PLUM o /SAVE=ESTPROB", "EST3_1", [3]),
        ("GENLIN o /MODEL DISTRIBUTION=MULTINOMIAL /SAVE MEANPRED(p)", "p_2", [1, 2]),
        (
            "GENLIN o (ORDER=DESCENDING) /MODEL DISTRIBUTION=MULTINOMIAL /SAVE MEANPRED(p)",
            "p_1",
            [3],
        ),
    ],
)
def test_split_groups_save_a_category_under_one_name(lacking, command, name, categories):
    lacking.spss(command + ".")
    for half in (0, 1):
        rows = (lacking["half"] == half) & (lacking["o"] > 0)
        share = np.isin(lacking["o"][rows], categories).mean()
        assert lacking[name][rows] == pytest.approx(np.full(rows.sum(), share), rel=1e-5)


def test_a_split_group_has_no_probability_of_a_group_that_it_lacks(lacking):
    lacking.spss("DISCRIMINANT GROUPS=o(1,3) /VARIABLES=x /SAVE PROBS=p.")
    assert np.isnan(lacking["p1"][:60]).all()
    assert (lacking["p2"] + lacking["p3"])[:60] == pytest.approx(np.ones(60))
    assert "Group 2" in lacking.data["p2"].label


def test_one_saved_variable_does_not_hold_two_things(lacking):
    command = "LOGISTIC REGRESSION d WITH o x /CATEGORICAL=o /SAVE=DFBETA."
    assert "in one split group" in lacking.error(command, "spss").message
    assert "DFB0_1" not in lacking.data


@pytest.mark.parametrize(
    ("command", "smaller"),
    [
        ("LOGISTIC REGRESSION d WITH income /ORIGIN", "BCON(1E-13)"),
        ("NOMREG d WITH income /INTERCEPT=EXCLUDE", "PCONVERGE(1E-13)"),
        ("GENLIN cost WITH x /MODEL x DISTRIBUTION=GAMMA", "PCONVERGE=1E-13(ABSOLUTE)"),
    ],
)
def test_estimates_below_the_criterion_are_named_as_the_cause(script, command, smaller):
    random = np.random.default_rng(1)
    x = random.normal(size=300)
    cost = random.gamma(2, 1e7 / (4 + x))
    script.load(x=x, income=x * 1e7, d=2 * x + random.logistic(size=300) > 0, cost=cost)
    script.spss(command + ".")
    assert "use a smaller criterion" in script.warnings
    script.spss(f"{command} /CRITERIA={smaller}.")
    assert "converge" not in script.warnings
