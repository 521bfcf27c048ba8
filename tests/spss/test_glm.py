"""Figures marked R are from R 4.2 with car, emmeans and survival."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from linear_data import study
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.diagnostic import het_breuschpagan, het_white

DATA = study()
EFFECTS = "Tests of Between-Subjects Effects"
REPEATED = "GLM y1 TO y6 BY a /WSFACTOR=c 2 Polynomial t 3"


def test_empty_cells(script):
    data = DATA.query("not (a == 1 and b == 2) and not (a == 3 and b == 4)")
    script.load(data).spss("UNIANOVA y BY a b /EMMEANS=TABLES(a) /EMMEANS=TABLES(a*b).")
    # R: survival's yates(method = "sgtt").
    assert script.row(EFFECTS, "a")[:2] == approx([45.989812, 2])
    assert script.row(EFFECTS, "b")[:2] == approx([20.560534, 3])
    assert script.row("1. a", "1.00")[0] == approx(data[data.a == 1].groupby("b").y.mean().mean())
    assert np.isnan(script.tables("2. a * b")[0].rows[1].cells[0].value)
    assert "SSTYPE(4)" in script.error("UNIANOVA y BY a b /METHOD=SSTYPE(4).", "spss").message


def test_marginal_means_under_regression_weights(script):
    script.load(DATA).spss("UNIANOVA y BY a b WITH x /REGWGT=w /EMMEANS=TABLES(a) WITH(x=MEAN).")
    assert script.row("a", "2.00")[:2] == approx([16.357730, 0.42764551])  # R


def test_frequency_weights_equal_repeated_rows(script):
    command = f"{REPEATED} /PRINT=DESCRIPTIVE HOMOGENEITY LOF /POSTHOC=a(LSD) /EMMEANS=TABLES(t)."
    repeated = script.load(DATA.loc[DATA.index.repeat(DATA.w)]).spss(command)
    assert script.load(DATA).spss(f"WEIGHT BY w.\n{command}") == repeated


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_saved_variables_and_robust_errors(script):
    script.load(DATA).spss(
        "UNIANOVA y BY a WITH x /SAVE=PRED SRESID COOK LEVER /PRINT BP MBP WHITE OPOWER /ROBUST."
    )
    fit = smf.ols("y ~ C(a, Treatment(3)) + x", DATA).fit()
    influence = fit.get_influence()
    assert script["PRE_1"] == approx(fit.fittedvalues.to_numpy())
    assert script["SRE_1"] == approx(influence.resid_studentized_internal)
    assert script["COO_1"] == approx(influence.cooks_distance[0])
    assert script["LEV_1"] == approx(influence.hat_matrix_diag)
    robust = script.row("Parameter Estimates with Robust Standard Errors", "[a=1.00]")
    assert robust[:2] == approx([fit.params.iloc[1], fit.HC3_se.iloc[1]])
    predicted = np.column_stack([np.ones(60), fit.fittedvalues])
    for title, expected in {
        "Breusch-Pagan": het_breuschpagan(fit.resid, predicted, robust=False),
        "Modified Breusch-Pagan": het_breuschpagan(fit.resid, predicted),
        "White": het_white(fit.resid, fit.model.exog),
    }.items():
        assert script.row(f"{title} Test for Heteroskedasticity")[::2] == approx(expected[:2])
    _, df, _, f, _, _, power = script.row(EFFECTS, "a")
    assert power == approx(stats.ncf.sf(stats.f.isf(0.05, df, 56), df, 56, f * df))


@pytest.mark.parametrize("squares", ["year square x", "year x /DESIGN=a year year*year x"])
def test_whites_test_with_a_few_years_and_their_squares(script, squares):
    since = DATA.index.to_numpy() % 7
    data = DATA.assign(since=since, year=2018 + since, square=(2018 + since) ** 2)
    script.load(data).spss(f"UNIANOVA y BY a WITH {squares} /PRINT WHITE.")
    fit = smf.ols("y ~ C(a) + since + I(since**2) + x", data).fit()
    found = script.row("White Test for Heteroskedasticity")
    assert found[::2] == approx(het_white(fit.resid, fit.model.exog)[:2])


def test_a_random_factor_is_tested_against_the_interaction(script):
    data = DATA.assign(a=DATA.index % 3, b=DATA.index % 4)
    script.load(data).spss("UNIANOVA y BY a b /RANDOM=b.")
    squares = anova_lm(smf.ols("y ~ C(a) * C(b)", data).fit()).mean_sq.to_numpy()
    assert script.row(EFFECTS, "a", "Hypothesis")[3] == approx(squares[0] / squares[2])
    assert script.row(EFFECTS, "a * b", "Hypothesis")[3] == approx(squares[2] / squares[3])
    assert script.row("Expected Mean Squares", "b")[:3] == approx([15, 5, 1])


def test_lack_of_fit_and_contrasts(script):
    script.load(DATA).spss("UNIANOVA y BY a b /CONTRAST(b)=Helmert /PRINT=LOF /DESIGN=a b.")
    small, large = (smf.ols(f"y ~ C(a) {joint} C(b)", DATA).fit() for joint in "+*")
    assert script.row("Lack of Fit Tests", "Lack of Fit")[3:5] == approx(
        large.compare_f_test(small)[:2]
    )
    expected = small.t_test([0, 0, 0, 1, -0.5, -0.5])
    rows = (("Level 2 vs. Later", label) for label in ("Contrast Estimate", "Std. Error"))
    found = [script.row("Contrast Results (K Matrix)", *row)[0] for row in rows]
    assert found == approx([expected.effect.item(), expected.sd.item()])


def test_written_hypotheses(script):
    script.load(DATA).spss(
        "UNIANOVA y BY a b /LMATRIX 'mine' a 1/2 1/2 -1; ALL 0 1 -1 0 0 0 0 0 /DESIGN=a b."
    )
    fit = smf.ols("y ~ C(a) + C(b)", DATA).fit()
    assert script.row("Contrast Results (K Matrix)", "L1") == approx(
        [fit.params.iloc[1] / 2 - fit.params.iloc[2]]
    )
    assert script.row("Test Results", "Contrast")[3] == approx(anova_lm(fit, typ=2).F.iloc[0])
    script.spss("UNIANOVA y BY a b /METHOD=SSTYPE(1) /TEST=a VS b(a) /DESIGN=a b(a).")
    squares = anova_lm(smf.ols("y ~ C(a) / C(b)", DATA).fit()).mean_sq.to_numpy()
    assert script.row("Test Results", "Contrast")[3] == approx(squares[0] / squares[1])


def test_an_interaction_is_named_in_the_order_of_by_and_with(script):
    assert "[a=1.00] * x" in script.load(DATA).spss(
        "UNIANOVA y BY a WITH x /PRINT PAR /DESIGN x*a."
    )


def test_multivariate_tests(script):
    script.load(DATA).spss("GLM y1 TO y4 BY a b WITH x /DESIGN=x a b.")
    for name, expected in {  # R
        "Pillai's Trace": [0.13866249, 0.6299894, 12, 156],
        "Wilks' Lambda": [0.86364716, 0.6294174, 12, 132.57907],
        "Hotelling's Trace": [0.15521370, 0.6294778, 12, 146],
        "Roy's Largest Root": [0.13609444, 1.7692277, 4, 52],
    }.items():
        assert script.row("Multivariate Tests", "b", name)[:4] == approx(expected)


def test_a_mixed_design(script):
    script.load(DATA).spss(f"{REPEATED} /EMMEANS=TABLES(a*t) COMPARE(t) ADJ(SIDAK).")
    within = "Tests of Within-Subjects Effects"
    # All from R.
    assert script.row(EFFECTS, "a")[:4:3] == approx([65.71, 1.02471], rel=1e-4)
    assert script.row(within, "c * t * a")[3:] == approx([0.60634, 0.6588662], rel=1e-5)
    assert script.row(within, "t * a", "Greenhouse-Geisser")[4] == approx(0.66719317)
    w, _, _, p, epsilon, _, _ = script.row("Mauchly's Test of Sphericity", "t")
    assert [w, p, epsilon] == approx([0.77016125, 0.00066724702, 0.81311473])
    assert script.row("Pairwise Comparisons") == approx(
        [-1.3241111, 1.0749593, 0.5311, -3.9684312, 1.320209], rel=1e-4
    )


def test_repeated_measures_as_spss_printed_them(script):
    # The first example of UCLA's SPSS code fragment on repeated measures.
    script.load(
        c1=[100, 90, 110, 100, 100], c2=[90, 100, 110, 90, 100], c3=[130, 100, 109, 109, 130]
    )
    script.spss("GLM c1 c2 c3 /WSFACTOR = cond 3.")
    found = script.row("Tests of Within-Subjects Effects", "cond", "Huynh-Feldt")
    assert found == approx([928.533, 1.590, 583.935, 4.725, 0.060], abs=1e-3)
    assert script.row("Multivariate Tests", "cond") == approx([0.615, 2.401, 2, 3, 0.238], abs=1e-3)


def test_within_subjects_contrasts_are_paired_tests(script):
    script.load(DATA).spss("GLM y1 y2 y3 /WSFACTOR=t 3 Simple(1).")
    ss, _, _, f, p = script.row("Tests of Within-Subjects Contrasts", "Level 3 vs. Level 1")
    paired = stats.ttest_rel(DATA.y3, DATA.y1)
    assert [ss, f, p] == approx(
        [60 * (DATA.y3 - DATA.y1).mean() ** 2, paired.statistic**2, paired.pvalue]
    )


def test_each_of_two_measures_is_tested_as_if_alone(script):
    script.load(DATA).spss("GLM y4 y5 y6 BY a /WSFACTOR=t 3.")
    alone = script.row("Tests of Within-Subjects Effects", "t * a", "Huynh-Feldt")
    script.spss("GLM y1 TO y6 BY a /WSFACTOR=t 3 /MEASURE=p q.")
    assert script.row("Univariate Tests", "t * a", "q", "Huynh-Feldt") == approx(alone)


@pytest.mark.parametrize(
    "command",
    [
        "GLM y1 y2 y3 /WSFACTOR=t 2",
        "UNIANOVA y BY a /EMMEANS=TABLES(b)",
        "UNIANOVA y BY a b /EMMEANS=TABLES(a*b) COMPARE",
        "UNIANOVA y BY a /POSTHOC=a",
        "UNIANOVA y BY a /LMATRIX a 1 0 0",
        "UNIANOVA y BY a /LMATRIX a 1/0 -1",
    ],
)
def test_refusals(script, command):
    assert script.load(DATA).error(f"{command}.", "spss").message
    assert not script.tables("Pairwise Comparisons")


def test_a_post_hoc_test_that_we_lack_leaves_the_others(script):
    script.load(y=[1, 2, 4, 6, 7, 9], g=[1, 1, 2, 2, 3, 3])
    assert "WALLER is not computed" in script.spss("UNIANOVA y BY g /POSTHOC=g(LSD WALLER(100)).")
    assert script.row("Multiple Comparisons")[0] == pytest.approx(-3.5)
