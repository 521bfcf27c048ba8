"""CLUSTER, KM, COXREG and the smaller procedures, against scipy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import optimize, stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from statsmodels.stats import inter_rater, proportion

from interp.stats.structure import linkage


@pytest.fixture
def d(script):
    random, n = np.random.default_rng(3), 90
    x = random.normal(10, 2, n)
    frame = pd.DataFrame(
        {
            "x": x,
            "y": np.exp(0.1 * x + random.normal(0, 0.2, n)),
            "z": random.normal(size=n),
            "g": random.integers(1, 4, n),
            "h": random.integers(1, 3, n),
            "b": random.integers(0, 2, n),
            "c": random.integers(0, 2, n),
            "t": np.ceil(random.exponential(np.exp(4 - 0.2 * x))),
        }
    ).astype(float)
    script.load(frame)
    return frame


def column(script, title, place):
    return [row.cells[place] for row in script.tables(title)[-1].rows]


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("BAVERAGE", "average"),
        ("SINGLE", "single"),
        ("COMPLETE", "complete"),
        ("WARD", "ward"),
        ("CENTROID", "centroid"),
        ("MEDIAN", "median"),
    ],
)
def test_cluster(script, d, name, method):
    script.spss(f"CLUSTER x z /METHOD={name} /SAVE=CLUSTER(4) /PLOT=DENDROGRAM.")
    on_squares = method in ("average", "single", "complete")
    tree = hierarchy.linkage(pdist(d[["x", "z"]]) ** (1 + on_squares), method)
    heights = tree[:, 2] ** (2 - on_squares)
    expected = heights.cumsum() / 2 if method == "ward" else heights
    assert column(script, "Agglomeration Schedule", 2) == approx(expected)
    if method not in ("centroid", "median"):
        theirs = pd.factorize(hierarchy.fcluster(tree, 4, "maxclust"))[0] + 1
        assert script["CLU4_1"].tolist() == theirs.tolist()


@pytest.mark.parametrize("method", ["single", "complete", "between", "ward"])
@pytest.mark.parametrize("digits", [0, 2, 3, 12])
def test_merging_in_rounds_keeps_the_schedule(monkeypatch, method, digits):
    distances = squareform(pdist(np.random.default_rng(digits).normal(size=(150, 3)).round(digits)))
    found = linkage.agglomerate(distances, method)
    assert not distances.diagonal().any()
    monkeypatch.setattr(linkage, "_REDUCIBLE", ())
    assert np.array(found) == approx(np.array(linkage.agglomerate(distances, method)))
    if digits == 12 and method != "ward":
        theirs = hierarchy.linkage(squareform(distances), method.replace("between", "average"))
        assert [merge.coefficient for merge in found] == approx(theirs[:, 2])


def test_cluster_within_groups_and_on_ties(script):
    script.load(x=[0, 1, 10, 11, 13]).spss("CLUSTER x /METHOD=WAVERAGE /MEASURE=BLOCK.")
    rows = [row.cells[:3] for row in script.tables("Agglomeration Schedule")[0].rows]
    assert rows == [[3, 4, 1], [1, 2, 1], [3, 5, (1 + 2 + 3) / 3], [1, 3, approx(7.2)]]


def test_cluster_reads_what_proximities_wrote(script, d):
    script.spss(
        """DATASET DECLARE D0.5.
        PROXIMITIES x z /MATRIX OUT(D0.5) /MEASURE=SEUCLID /PRINT NONE /STANDARDIZE=VARIABLE Z.
        CLUSTER /MATRIX IN(D0.5) /METHOD WARD /SAVE CLUSTER(3)."""
    )
    tree = hierarchy.linkage(stats.zscore(d[["x", "z"]], ddof=1), "ward")
    theirs = pd.factorize(hierarchy.fcluster(tree, 3, "maxclust"))[0] + 1
    assert script["CLU3_1"].tolist() == theirs.tolist()


def test_km(script, d):
    script.spss("KM t BY g /STATUS=b(1) /STRATA=h /TEST=LOGRANK BRESLOW TARONE /PLOT=SURVIVAL.")
    for label, kind in [("Log Rank (Mantel-Cox)", None), ("Tarone-Ware", "tw")]:
        chi2, _ = sm.duration.survdiff(d.t, d.b, d.g, kind, strata=d.h)
        assert script.row("Overall Comparisons", label)[0] == approx(chi2)
    script.spss("KM t /STATUS=b(1).")
    curve = sm.SurvfuncRight(d.t, d.b)
    shown = np.array([column(script, "Survival Table", place) for place in (2, 3)])
    shown = shown[:, np.isfinite(shown[0])]
    assert shown[0] == approx(curve.surv_prob)
    assert shown[1][:-1] == approx(curve.surv_prob_se[:-1])


def test_km_without_censoring_gives_the_plain_mean_and_its_error(script, d):
    script.spss("KM t /STATUS=b(0 THRU HI) /PRINT=MEAN.")
    assert script.row("Means and Medians for Survival Time")[:2] == approx([d.t.mean(), d.t.sem()])


def test_coxreg(script, d):
    script.spss(
        """COXREG t /STATUS=b(1) /STRATA=h /CONTRAST (g)=Indicator(1) /METHOD=ENTER g
        /METHOD=FSTEP(LR) x /CRITERIA=PIN(.99) POUT(1) /PATTERN BY g /PLOT=SURVIVAL LML."""
    )
    fit = smf.phreg("t ~ C(g) + x", d, status=d.b, strata=d.h, ties="breslow").fit()
    found = [script.row("Variables in the Equation", name)[:2] for name in ("g(1)", "g(2)", "x")]
    assert approx(np.array([fit.params, fit.bse]), rel=1e-5) == np.array(found).T
    assert script.row("Omnibus Tests of Model Coefficients")[0] == approx(-2 * fit.llf)


def test_kappa_of_a_table_with_many_more_rows_than_columns(script):
    first, second = np.append(np.arange(1500), [0, 1, 2] * 99), np.arange(1797) % 3
    script.load(a=first, b=second).spss("CROSSTABS a BY b /STATISTICS=KAPPA /FORMAT=NOTABLES.")
    square = pd.crosstab(first, second).reindex(columns=range(1500), fill_value=0)
    found = inter_rater.cohens_kappa(square.to_numpy())
    expected = [found.kappa, found.std_kappa, found.z_value]
    assert script.row("Symmetric Measures", "Kappa")[:3] == approx(expected)


def test_curvefit(script, d):
    script.spss("CURVEFIT y WITH x /MODEL=CUBIC POWER /SAVE=PRED CIN.")
    title, power = (
        "Model Summary and Parameter Estimates",
        smf.ols("np.log(y) ~ np.log(x)", d).fit(),
    )
    assert script.row(title, "Cubic")[5:] == approx(np.polyfit(d.x, d.y, 3)[::-1])
    expected = [power.rsquared, power.fvalue, 1, 88, power.f_pvalue, np.exp(power.params.iloc[0])]
    assert script.row(title, "Power")[:6] == approx(expected)
    assert script["LCL_2"] == approx(np.exp(power.get_prediction().conf_int(obs=True)[:, 0]))
    script.spss("CURVEFIT z WITH x /MODEL=GROWTH.")
    assert "do not allow these models: Growth" in script.warnings


@pytest.mark.parametrize(
    ("method", "kind"), [("HIERARCHICAL", 1), ("EXPERIMENTAL", 2), ("UNIQUE", 3)]
)
def test_anova(script, d, method, kind):
    script.spss(f"ANOVA y BY g(1,3) h(1,2) /METHOD={method}.")
    table = sm.stats.anova_lm(smf.ols("y ~ C(g, Sum) * C(h, Sum)", d).fit(), typ=kind)
    found = [script.row("ANOVA", name)[0] for name in ("g", "h", "g * h", "Residual")]
    assert found == approx(table.sum_sq.tolist()[-4:])


def test_em_finds_the_maximum(script, d):
    values = d[["x", "y"]].to_numpy(copy=True)
    values[d.x < 9, 1], values[:5, 0] = np.nan, np.nan
    script.load(x=values[:, 0], y=values[:, 1]).spss("MVA x y /EM.")
    both = np.isfinite(values).all(axis=1)

    def loss(p):
        sds, r = np.exp(p[2:4]), np.tanh(p[4])
        joint = stats.multivariate_normal(p[:2], np.outer(sds, sds) * [[1, r], [r, 1]])
        alone = stats.norm(p[:2], sds).logpdf(values[~both])
        return -joint.logpdf(values[both]).sum() - np.nansum(alone)

    best = optimize.minimize(loss, [10, 3, 0.7, 0, 0]).x
    assert script.row("EM Means") == approx(best[:2], rel=1e-4)
    assert script.row("Univariate Statistics", "x")[3] == 5


@pytest.mark.parametrize(("rule", "successes"), [("LAST", 2), ("FIRST", 1), ("LEVEL('a' 'c')", 3)])
def test_proportions_of_a_string(script, rule, successes):
    script.load(s=list("bcabbcb")).spss(f"PROPORTIONS /ONESAMPLE s /SUCCESS VALUE={rule}.")
    assert script.row("One-Sample Proportions Statistics")[:2] == [successes, 7]


def test_proportions(script, d):
    script.spss("PROPORTIONS /ONESAMPLE b TESTVAL=.4 TESTTYPES=SCORE /INDEPENDENTSAMPLES b BY h.")
    z, _ = proportion.proportions_ztest(d.b.sum(), 90, 0.4, prop_var=0.4)
    assert script.row("One-Sample Proportions Tests", "Score")[2] == approx(z)
    (k, m), (l, n) = d.groupby("h").b.agg(["sum", "count"]).to_numpy()  # noqa: E741
    for label, method in [("Newcombe", "newcomb"), ("Agresti-Caffo", "agresti-caffo")]:
        found = script.row("Independent-Samples Proportions Confidence Intervals", label)[2:]
        assert found == approx(proportion.confint_proportions_2indep(k, m, l, n, method=method))
    script.spss("PROPORTIONS /PAIREDSAMPLES b WITH c (PAIRED) TESTTYPES=EXACT MCNEMAR.")
    for label, exact in [("Exact Binomial", True), ("McNemar", False)]:
        p = sm.stats.mcnemar(pd.crosstab(d.b, d.c), exact, correction=False).pvalue
        assert script.row("Paired-Samples Proportions Tests", label)[-1] == approx(p)


def test_kappas(script, d):
    script.spss("COMPUTE k = h + b.\nWEIGHTED KAPPA g k /CRITERIA WEIGHTING=QUADRATIC.")
    found = inter_rater.cohens_kappa(pd.crosstab(d.g, d.h + d.b).to_numpy(), wt="quadratic")
    expected = [found.kappa, found.std_kappa, found.z_value]
    assert script.row("Cohen's Weighted Kappa")[:3] == approx(expected)
    script.spss("FLEISS MULTIRATER KAPPA g h k /PRINT CATEGORY.")
    votes, _ = inter_rater.aggregate_raters(np.array([d.g, d.h, d.h + d.b]).T)
    assert script.row("Overall Agreement")[0] == approx(inter_rater.fleiss_kappa(votes))


def test_acf(script, d):
    script.spss("ACF y /LN /DIFF=1 /MXAUTO=5 /PACF.")
    series = np.diff(np.log(d.y))
    assert column(script, "Autocorrelations", 0) == approx(sm.tsa.acf(series, nlags=5)[1:])
    assert column(script, "Partial Autocorrelations", 0) == approx(
        sm.tsa.pacf(series, 5, "ldb")[1:]
    )


def test_image_and_alpha_factors_meet_their_definitions(script):
    random = np.random.default_rng(1)
    values = random.normal(size=(200, 1)) + random.normal(size=(200, 4))
    script.load(dict(zip("abcd", values.T, strict=True)))
    r = np.corrcoef(values.T)
    script.spss(
        "FACTOR a TO d /CRITERIA=FACTORS(1) ECONVERGE(1e-9) ITERATE(999) /EXTRACTION=ALPHA."
    )
    sizes = np.array([script.row("Factor Matrix", name)[0] for name in "abcd"])
    assert np.linalg.eigh((r - np.eye(4)) / np.outer(sizes, sizes))[1][:, -1] ** 2 == approx(0.25)
    script.spss("FACTOR a TO d /CRITERIA=FACTORS(1) /EXTRACTION=IMAGE.")
    unique = np.diag(1 / np.diag(np.linalg.inv(r)))
    images, scale = r + unique @ np.linalg.inv(r) @ unique - 2 * unique, np.diag(unique) ** 0.5
    roots, vectors = np.linalg.eigh(images / np.outer(scale, scale))
    expected = np.abs(vectors[:, -1]) * scale * roots[-1] ** 0.5
    assert [script.row("Factor Matrix", name)[0] for name in "abcd"] == approx(expected)


def test_mixed_with_unequal_variances_is_the_unstructured_model_in_other_terms(script, d):
    script.load(d, s=np.arange(90) // 3, o=np.arange(90) % 3)
    deviances = {}
    for kind in ("UN", "UNR", "TPH", "ARH1", "CSH", "CS", "TP", "AR1"):
        script.spss(f"MIXED y WITH x /FIXED=x /REPEATED=o | SUBJECT(s) COVTYPE({kind}).")
        deviances[kind] = script.row("Information Criteria")[0]
    assert deviances["UNR"] == approx(deviances["UN"])
    for nested in ("UN TPH ARH1 AR1", "TPH CSH CS", "TPH TP AR1"):
        assert np.diff([deviances[kind] for kind in nested.split()]).min() > 0


def test_bootstrap(script, d):
    script.spss("BOOTSTRAP /CRITERIA CITYPE=BCA NSAMPLES=1500.\nDESCRIPTIVES t /STATISTICS=MEAN.")
    theirs = stats.bootstrap([d.t], np.mean, rng=1)
    _, _, error, *limits = script.row("Bootstrap for Descriptive Statistics", "Mean")
    assert error == approx(theirs.standard_error, rel=0.06)
    assert limits == approx(theirs.confidence_interval, abs=0.3 * error)
    script.spss("BOOTSTRAP /CRITERIA NSAMPLES=400.\nT-TEST GROUPS=h(1 2) /VARIABLES=x.")
    p = stats.ttest_ind(d.x[d.h == 1], d.x[d.h == 2]).pvalue
    assert script.row("Bootstrap for Independent Samples Test")[3] == approx(p, abs=0.08)
    assert "Bootstrap" not in script.spss("DESCRIPTIVES x.")


def test_a_stratified_bootstrap_keeps_the_size_of_each_stratum(script, d):
    script.spss("BOOTSTRAP /SAMPLING METHOD=STRATIFIED(STRATA=h) /CRITERIA NSAMPLES=9.\nFREQ h.")
    assert script.row("Bootstrap for h")[1:3] == approx([0, 0])


def test_crosstabs_reports_missing_values_apart(script):
    script.load(a=[1, 2, 9, 9], b=[1, 2, 1, 2])
    script.spss("MISSING VALUES a (9).\nCROSSTABS a BY b /MISSING=REPORT.")
    assert script.row("a * b Crosstabulation", "Total") == [1, 1, 2]
    assert script.row("a * b Crosstabulation, with Missing Values", "Total") == [2, 2, 4]


@pytest.mark.parametrize(
    ("outcome", "distribution", "family"),
    [("y", "NORMAL", "Gaussian"), ("t", "POISSON", "Poisson"), ("b", "BINOMIAL", "Binomial")],
)
@pytest.mark.parametrize("kind", ["INDEPENDENT", "EXCHANGEABLE", "AR(1)"])
def test_gee(script, d, outcome, distribution, family, kind):
    d = d.assign(s=np.arange(90) // 4, o=np.arange(90) % 4)
    script.load(d.sample(frac=1, random_state=1)).spss(
        f"""GENLIN {outcome} (REFERENCE=FIRST) WITH x /MODEL x DISTRIBUTION={distribution}
        /REPEATED SUBJECT=s WITHINSUBJECT=o CORRTYPE={kind} /PRINT SOLUTION WORKINGCORR."""
    )
    structure = sm.cov_struct.Exchangeable() if kind[0] == "E" else sm.cov_struct.Independence()
    if kind == "AR(1)":
        structure = sm.cov_struct.Autoregressive(grid=True)
        structure.dep_params = script.row("Working Correlation Matrix", "1")[1]
    model = smf.gee(
        f"{outcome} ~ x",
        "s",
        d,
        family=getattr(sm.families, family)(),
        cov_struct=structure,
        update_dep=kind != "AR(1)",
    )
    fit = model.fit(ctol=1e-10, maxiter=200)
    assert script.row("Parameter Estimates", "x")[:2] == approx([fit.params.x, fit.bse.x], rel=1e-5)
    if kind == "AR(1)":
        e = fit.resid_pearson
        products = (e[1:] * e[:-1])[np.diff(d.s) == 0]
        assert structure.dep_params == approx(products.sum() / (len(products) - 2) / (e @ e / 88))


@pytest.mark.parametrize("kind", ["AR(1)", "UNSTRUCTURED"])
def test_a_user_missing_code_is_no_occasion(script, d, kind):
    command = f"""GENLIN y WITH x /MODEL x /REPEATED SUBJECT=s WITHINSUBJECT=o CORRTYPE={kind}
        /PRINT SOLUTION WORKINGCORR."""
    script.load(d, s=np.arange(90) // 3, o=np.append(9, np.arange(1, 90) % 3 * 6))
    declared = script.spss("MISSING VALUES o (9).\n" + command)
    assert declared == script.spss("RECODE o (9 = SYSMIS).\n" + command)
    assert len(script.row("Working Correlation Matrix", "1")) == 3


def test_mixed_compares_with_a_reference_category(script, d):
    script.spss("MIXED y BY g /FIXED=g /EMMEANS=TABLES(g) COMPARE REFCAT(FIRST) ADJ(BONFERRONI).")
    p = smf.ols("y ~ C(g)", d).fit().pvalues.to_numpy()[1:]
    assert column(script, "Pairwise Comparisons", 3) == approx(np.minimum(2 * p, 1))


def test_mixed_tests_a_contrast(script, d):
    script.spss('MIXED y BY g /FIXED=g /TEST="half" g -1 1 0 DIVISOR=2.')
    fit = smf.ols("y ~ C(g)", d).fit()
    expected = [fit.params.iloc[1] / 2, fit.bse.iloc[1] / 2, 87]
    assert script.row("Contrast Estimates")[:3] == approx(expected, rel=1e-5)


def test_ctables_tests(script, d):
    script.spss(
        """CTABLES /TABLE (b [C] + c [C]) BY g [C] /CATEGORIES VARIABLES=b g TOTAL=YES
        /SIGTEST TYPE=CHISQUARE /COMPARETEST TYPE=PROP ALPHA=.9 ADJUST=BONFERRONI."""
    )
    counts = pd.crosstab(d.c, d.g).to_numpy()
    found = stats.chi2_contingency(counts)
    assert script.row("Pearson Chi-Square Tests", "c") == approx([found[0], found[2], found[1]])
    for i, keys in enumerate(script.tables("Comparisons of Column Proportions")[-1].rows[0].cells):
        for j in {0, 1, 2} - {i}:
            z, p = proportion.proportions_ztest(counts[0, [i, j]], counts.sum(axis=0)[[i, j]])
            assert ("ABC"[j] in keys) == (z > 0 and 3 * p < 0.9)


def test_rmv_with_all_the_cases_may_replace_a_variable(script):
    script.load(x=[np.nan, 1, 2, 9]).spss("RMV /a=MEAN(x ALL) /x=MEDIAN(x ALL).")
    assert (script["a"][0], script["x"].tolist()) == (4, [2, 1, 2, 9])


def test_custom_tables_give_confidence_limits_of_a_mean(script, d):
    script.spss("CTABLES /TABLE x [S][MEAN.LCL MEAN.UCL] /CRITERIA CILEVEL=90 /TITLES TITLE='T'.")
    expected = stats.t.interval(0.9, len(d) - 1, d.x.mean(), d.x.sem())
    assert script.row("T", "x") == approx(expected)


def test_patterns_of_missing_values(script, d):
    script.spss(
        """IF g = 1 x = $SYSMIS.
        MISSING VALUES b (0).
        MULTIPLE IMPUTATION x b z /IMPUTE METHOD=NONE
          /MISSINGSUMMARIES OVERALL VARIABLES (MAXVARS=25 MINPCTMISSING=10) PATTERNS."""
    )
    no_x, no_b, kept = d.g == 1, d.b == 0, d.x[d.g != 1]
    lacking = [2, (no_x | no_b).sum(), no_x.sum() + no_b.sum()]
    assert column(script, "Overall Summary of Missing Values", 2) == lacking
    assert script.row("Variable Summary", "x") == approx(
        [no_x.sum(), 100 * no_x.mean(), len(kept), kept.mean(), kept.std()]
    )
    assert script.row("Missing Value Patterns", "x b")[0] == (no_x & no_b).sum()


@pytest.mark.parametrize("way", ["PEARSON", "DEVIANCE"])
def test_gee_keeps_the_scale_of_the_independent_fit(script, d, way):
    script.load(d, s=np.arange(90) // 3).spss(
        f"""GENLIN t WITH x /MODEL x DISTRIBUTION=POISSON /CRITERIA SCALE={way}
        /REPEATED SUBJECT=s CORRTYPE=EXCHANGEABLE COVB=MODEL."""
    )
    fit = smf.glm("t ~ x", d, family=sm.families.Poisson()).fit()
    total = fit.pearson_chi2 if way == "PEARSON" else fit.deviance
    assert script.row("Parameter Estimates", "(Scale)")[0] == approx(total / 88)


def test_gee_takes_subjects_of_thousands_of_cases(script):
    random = np.random.default_rng(4)
    s = np.repeat(np.arange(12), random.integers(1_500, 3_000, 12))
    d = pd.DataFrame({"s": s, "x": random.normal(size=len(s))})
    d["y"] = random.poisson(np.exp(d.x / 5 + random.normal(0, 0.3, 12)[s]))
    script.load(d).spss(
        "GENLIN y WITH x /MODEL x DISTRIBUTION=POISSON /REPEATED SUBJECT=s CORRTYPE=EXCHANGEABLE."
    )
    alike = sm.cov_struct.Exchangeable()
    fit = smf.gee("y ~ x", "s", d, family=sm.families.Poisson(), cov_struct=alike).fit(ctol=1e-10)
    assert script.row("Parameter Estimates", "x")[:2] == approx([fit.params.x, fit.bse.x], rel=1e-5)


def test_a_bare_standardize_gives_z_scores(script, d):
    script.spss("PROXIMITIES x z /STANDARDIZE.")
    expected = pdist(stats.zscore(d[["x", "z"]], ddof=1))[:89]
    assert script.row("Proximity Matrix", "1")[1:] == approx(expected)


def test_with_one_binary_code_every_other_is_an_absence(script, d):
    script.spss("PROXIMITIES g h /VIEW=VARIABLE /MEASURE=JACCARD(2).")
    both, either = (d.g == 2) & (d.h == 2), (d.g == 2) | (d.h == 2)
    assert script.row("Proximity Matrix", "g")[1] == approx(both.sum() / either.sum())


@pytest.mark.parametrize("status", ["g(1) LOST(2)", "g LOST(2) EVENT(1)"])
def test_lost_cases_are_censored(script, d, status):
    script.spss(f"KM t /STATUS={status} /PRINT=NONE.")
    assert script.row("Case Processing Summary")[1] == (d.g == 1).sum()


def test_the_last_of_ln_and_nolog_counts(script, d):
    script.spss("ACF z /LN /NOLOG /MXAUTO=3.")
    assert column(script, "Autocorrelations", 0) == approx(sm.tsa.acf(d.z, nlags=3)[1:])
    script.load(x=[0, 1, 4, 2, 8, 5]).spss("ACF x /LN.")
    assert "no logarithm" in script.warnings


def test_bootstrap_ends_with_its_selection_of_cases(script, d):
    assert "Bootstrap" not in script.spss("BOOTSTRAP /VARIABLES INPUT=x.\nEXECUTE.\nDESC x.")


def test_a_rare_group_does_not_cost_the_others_their_bootstrap_samples(script, d):
    script.spss("IF $CASENUM = 1 g = 4.\nBOOTSTRAP /CRITERIA NSAMPLES=30.\nMEANS x BY g.")
    rows = script.tables("Bootstrap for Report")[0].rows
    assert {row.labels[-2] for row in rows if row.notes} == {"4.00"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GENLIN y /REPEATED SUBJECT=g CORRTYPE=AR(2).", "AR(1)"),
        ("PROXIMITIES b c /MEASURE=SM /STANDARDIZE=Z.", "binary"),
        ("PROPORTIONS /PAIREDSAMPLES b c WITH h (PAIRED).", "one length"),
        ("PROPORTIONS /ONESAMPLE b /SUCCESS VALUE=LEVEL.", "parentheses"),
        ("KM t /STATUS=b LOST(1).", "mark an event"),
        ("RECODE g (1=0) (HIGH=1).", "HIGH is no value"),
        ("COMPUTE k = LAGS(g).", "LAGS"),
        ("-----\nSELECT IF g = 1.", "swallows"),
    ],
)
def test_what_has_no_meaning_is_refused(script, d, text, message):
    assert message in script.error(text, "spss").message


def test_clusters_of_a_temporary_selection_are_not_saved_for_other_cases(script, d):
    script.spss(
        """DATASET DECLARE m.
        TEMPORARY.
        SELECT IF g = 1.
        PROXIMITIES x z /MATRIX OUT(m) /PRINT NONE."""
    )
    assert "measured" in script.error("CLUSTER /MATRIX IN(m) /SAVE CLUSTER(2).", "spss").message


def test_curves_keep_their_saved_names_in_every_split_group(script, d):
    script.spss(
        """SORT CASES h.
        SPLIT FILE BY h.
        IF h = 1 x = -x.
        CURVEFIT y WITH x /MODEL=LOGARITHMIC INVERSE /SAVE=PRED."""
    )
    assert (np.isnan(script["FIT_1"]) == (script["h"] == 1)).all()
    assert np.isfinite(script["FIT_2"]).all()


@pytest.mark.parametrize(
    "failing",
    [
        """GGRAPH /GRAPHDATASET NAME="d" VARIABLES=x /GRAPHSPEC SOURCE=INLINE.
        BEGIN GPL
        COORD: parallel()
        END GPL.""",
        "KM t BY x /STATUS=b(1) /STRATA=z.",
    ],
)
def test_a_chart_that_is_not_drawn_or_a_limit_still_ends_temporary(script, d, failing):
    script.runner.run(f"TEMPORARY.\nSELECT IF g = 1.\n{failing}", "spss")
    script.spss("DESCRIPTIVES x.")
    assert script.row("Descriptive Statistics", "x")[0] == len(d)


def test_nptests_says_that_it_leaves_out_very_many_comparisons(script):
    script.load({"y": list(range(202)), "g": list(range(101)) * 2})
    text = script.spss("NPTESTS /INDEPENDENT TEST(y) GROUP(g) KRUSKAL_WALLIS.")
    assert "Pairwise comparisons are not computed" in text and "Sample 1" not in text


@pytest.mark.parametrize("seed", [*range(40, 50), 76])
def test_estimating_equations_that_diverge_are_not_taken_for_solved(script, seed):
    rng, rows = np.random.default_rng(seed), np.arange(30)
    x = rng.lognormal(size=30)
    k = rng.poisson(np.exp(rng.normal(size=10)[rows // 3] + x / 4))
    script.load(k=k, x=x, z=rng.random(30) < 0.4, id=rows // 3, j=rows % 3).spss(
        """GENLIN k WITH x z /MODEL x z DISTRIBUTION=POISSON
        /REPEATED SUBJECT=id WITHINSUBJECT=j CORRTYPE=UNSTRUCTURED."""
    )
    b, error = script.row("Parameter Estimates", "z")[:2]
    assert script.warnings or (abs(b) < 20 and error > 1e-3)
