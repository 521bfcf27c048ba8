"""The descriptive procedures, against scipy, statsmodels, R, PSPP and published figures."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.cluster.vq import kmeans2
from scipy.optimize import least_squares
from statsmodels.multivariate.factor import Factor
from statsmodels.stats.oneway import anova_oneway

from interp.output.table import Cell, Table

ORDINAL = {"a": np.repeat([1, 2, 4], 3), "b": [1, 2, 4] * 3, "n": [12, 5, 2, 4, 9, 6, 1, 3, 8]}
# Shrout and Fleiss (1979), table 2.
JUDGES = {
    "j1": [9, 6, 8, 7, 10, 6],
    "j2": [2, 1, 4, 1, 5, 2],
    "j3": [5, 3, 6, 2, 6, 4],
    "j4": [8, 2, 8, 6, 9, 7],
}
COMMANDS = [
    "FREQUENCIES x g /STATISTICS=ALL /NTILES=4 /HISTOGRAM NORMAL /BARCHART /PIECHART",
    "DESCRIPTIVES x y /STATISTICS=ALL /SORT=MEAN (D)",
    "CROSSTABS g BY d BY e /CELLS=ALL BPROP /STATISTICS=ALL /BARCHART",
    "CROSSTABS d BY e /STATISTICS=ALL /METHOD=EXACT",
    "MEANS x y BY g BY d /CELLS=ALL /STATISTICS=ANOVA LINEARITY",
    "SUMMARIZE x BY g /CELLS=MEAN MEDIAN",
    "EXAMINE x y BY g /PLOT=ALL /PERCENTILES /MESTIMATORS",
    "T-TEST GROUPS=d(0 1) /VARIABLES=x y",
    "T-TEST PAIRS=x WITH y (PAIRED)",
    "T-TEST /TESTVAL=1 /VARIABLES=x",
    "ONEWAY x y BY g /STATISTICS=ALL /POLYNOMIAL=2 /CONTRAST=1 0 -1 /ES=OVERALL /PLOT=MEANS"
    " /POSTHOC=TUKEY GH C T3 DUNNETT DUNCAN BTUKEY FREGW QREGW GABRIEL",
    "NPAR TESTS /M-W=x BY d(0 1) /K-W=x BY g(1 3) /J-T=x BY g(1 3) /MEDIAN=x BY g(1 3)"
    " /K-S=x BY d(0 1) /K-S(NORMAL)=x /K-S(POISSON)=g /K-S(UNIFORM)=x /STATISTICS=ALL",
    "NPAR TESTS /WILCOXON=x y /SIGN=x y /MCNEMAR=d e /FRIEDMAN=x y g /KENDALL=x y /COCHRAN=d e"
    " /CHISQUARE=g /BINOMIAL=d /MH=g d",
    "NPAR TESTS /M-W=g BY d(0 1) /WILCOXON=x y /CHISQUARE=g /COCHRAN=d e /METHOD=EXACT",
    "NPAR TESTS /K-W=d BY g(1 3) /FRIEDMAN=x y z /MEDIAN=x BY g(1 3) /METHOD=MC SAMPLES(50)",
    "RELIABILITY x y z g /STATISTICS=ALL /SUMMARY=ALL /ICC=MODEL(RANDOM) TYPE(ABSOLUTE)",
    "RELIABILITY x y z /MODEL=GUTTMAN",
    "FACTOR x y z g /PRINT=ALL /CRITERIA=FACTORS(2) /ROTATION=OBLIMIN /PLOT=EIGEN ROTATION",
    "FACTOR x y z g /PRINT=ALL /EXTRACTION=PAF /ROTATION=PROMAX",
    "NPTESTS /INDEPENDENT TEST(x) GROUP(g) /RELATED TEST(x y z) KENDALL(COMPARE=PAIRWISE)"
    " /ONESAMPLE TEST(x) WILCOXON(TESTVALUE=1) KOLMOGOROV_SMIRNOV(NORMAL=SAMPLE)",
    "CODEBOOK x [s] g [n] /OPTIONS VARORDER=VARLIST SORT=ASCENDING MAXCATS=200",
    "PARTIAL CORR x y BY z g (1 2) /STATISTICS=ALL /MISSING=ANALYSIS",
    "MULT RESPONSE GROUPS=$m (d e (1)) /VARIABLES=g(1,3) /FREQ=$m /TABLES=$m BY g /CELLS=ALL",
]


def survey(rows=45, seed=0):
    rng = np.random.default_rng(seed)
    common, g = rng.normal(size=rows), rng.permutation(rows) % 3 + 1
    columns = {name: np.round(common + g / 2 + rng.normal(size=rows) * g, 1) for name in "xyz"}
    d, e, w = rng.integers(0, 2, rows), rng.integers(0, 2, rows), rng.integers(1, 4, rows)
    return columns | {"g": g, "d": d, "e": e, "w": w}


def numbers(script):
    tables = [item for item in script.output.items if isinstance(item, Table)]
    cells = [c for table in tables for row in table.rows for c in row.cells]
    values = [cell.value if isinstance(cell, Cell) else cell for cell in cells]
    return [float(value) for value in values if value is not None and not isinstance(value, str)]


@pytest.mark.parametrize("command", COMMANDS)
def test_weights_and_a_filter_act_as_repeated_and_dropped_cases(script, command):
    data = survey()
    data["x"][3] = np.nan
    data["keep"] = np.arange(45) % 7 != 0
    script.load(data).spss(f"WEIGHT BY w.\nFILTER BY keep.\n{command}.")
    weighted = numbers(script)
    script.load({k: np.repeat(v, data["w"] * data["keep"]) for k, v in data.items()})
    script.spss(f"{command}.")
    assert len(weighted) > 5
    assert weighted == approx(numbers(script), nan_ok=True, abs=1e-7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", COMMANDS)
def test_degenerate_data_give_tables_or_warnings(script, command):
    data = survey(12)
    odd = [{k: v[:rows] for k, v in data.items()} for rows in (1, 2, 3)]
    odd += [data | {name: np.full(12, fill)} for name in "xgd" for fill in (1, np.nan)]
    odd += [data | {"y": data["x"]}, data | {"x": data["g"]}, data | {"w": data["w"] / 20}]
    for each in odd:
        assert script.load(each).spss(f"WEIGHT BY w.\n{command}.").strip()


def test_z_scores_are_saved_within_split_groups(script):
    data = survey() | {"g": np.repeat([1, 2, 3], 15)}
    script.load(data).spss("SPLIT FILE BY g.\nDESCRIPTIVES x y (sy) /SAVE.\nDESCRIPTIVES x /SAVE.")
    assert script["Zx"] == approx(stats.zscore(data["x"].reshape(3, 15), axis=1, ddof=1).ravel())
    assert script.data.names[-3:] == ("Zx", "sy", "ZSco01")


def test_short_keywords_name_the_right_statistics(script):
    x = survey()["x"]
    script.load(x=x).spss("MEANS x /CELLS=SKEW KURT MIN VAR.")
    expected = [stats.skew(x, bias=False), stats.kurtosis(x, bias=False), x.min(), x.var(ddof=1)]
    assert script.row("Report") == approx(expected)


def test_the_mean_of_dates_is_a_date_and_their_range_is_not(script):
    data = "DATA LIST FREE /d (ADATE10).\nBEGIN DATA\n1/2/2020 1/6/2020\nEND DATA.\n"
    text = script.spss(data + "DESCRIPTIVES d /STATISTICS=MEAN RANGE.")
    assert "01/04/2020" in text
    assert "4 00:00:00" in text


def test_small_counts_can_be_hidden(script):
    script.load(ORDINAL).spss("WEIGHT BY n.\nCROSSTABS a BY b /HIDESMALLCOUNTS COUNT=5.")
    assert script.row("Crosstabulation", "1.00") == [12, 5, "<5", 19]


def test_frequencies_keep_missing_values_apart(script):
    script.load(x=[1, 2, 2, 9, np.nan]).spss("MISSING VALUES x (9).\nFREQ x /FORMAT=DFREQ.")
    rows = script.tables("Frequencies")[0].rows
    assert [row.labels[-1] for row in rows] == [
        "2.00",
        "1.00",
        "Total",
        "9.00",
        "System",
        "Total",
        "Total",
    ]
    assert rows[0].cells == approx([2, 40, 200 / 3, 200 / 3])


def test_crosstabs_measures(script):
    script.load(ORDINAL).spss("WEIGHT BY n.\nCROSSTABS a BY b /STATISTICS=ALL /METHOD=EXACT.")
    pspp = {
        ("Directional Measures", "Lambda", "Symmetric"): [0.34, 0.12, 2.62],
        ("Directional Measures", "Lambda", "a Dependent"): [0.32, 0.13, 2.13],
        ("Directional Measures", "Uncertainty Coefficient", "b Dependent"): [0.15, 0.07, 2.22],
        ("Directional Measures", "Somers' d", "b Dependent"): [0.50, 0.10, 4.70],
        ("Symmetric Measures", "Kendall's tau-b"): [0.49, 0.10, 4.70],
        ("Symmetric Measures", "Gamma"): [0.69, 0.12, 4.70],
        ("Symmetric Measures", "Spearman Correlation"): [0.54, 0.11, 4.42],
        ("Symmetric Measures", "Pearson's R"): [0.51, 0.12, 4.13],
    }
    for labels, expected in pspp.items():
        assert script.row(*labels)[:3] == approx(expected, abs=0.0051)
    # R's fisher.test and mcnemar.test.
    fisher = script.row("Chi-Square Tests", "Fisher-Freeman-Halton Exact Test")
    assert fisher[3] == approx(0.00283713377728)
    assert script.row("Chi-Square Tests", "McNemar-Bowker Test") == approx(
        [1.4444, 3, 0.6952], abs=1e-4
    )


def test_goodman_and_kruskal_tau_has_the_errors_that_spss_prints(script):
    script.load(a=[0, 0, 1, 1], b=[0, 1, 0, 1], n=[10, 28, 114, 48])
    script.spss("WEIGHT BY n.\nCROSSTABS a BY b /STATISTICS=LAMBDA.")
    rows = [
        script.row("Directional Measures", "Goodman and Kruskal tau", f"{v} Dependent")
        for v in "ab"
    ]
    assert [row[1] for row in rows] == approx([0.048, 0.046], abs=5e-4)


def test_t_tests(script):
    data = survey()
    script.load(data).spss("T-TEST GROUPS=g(2) /VARIABLES=x /CRITERIA=CI(.9) /PAIRS=x y.")
    groups = data["x"][data["g"] >= 2], data["x"][data["g"] < 2]
    for label, equal in (("assumed", True), ("not assumed", False)):
        row = script.row("Independent Samples Test", f"Equal variances {label}")
        test = stats.ttest_ind(*groups, equal_var=equal)
        expected = [test.statistic, test.df, test.pvalue, *test.confidence_interval(0.9)]
        assert [*row[2:4], row[5], *row[8:]] == approx(expected)
    test = stats.ttest_rel(data["x"], data["y"])
    assert script.row("Paired Samples Test", "x - y")[5::3] == approx([test.statistic, test.pvalue])
    _, _, lower, upper = script.row("Paired Samples Effect Sizes", "Cohen's d")
    shifts = np.array([lower, upper]) * np.sqrt(45)
    assert stats.nct.cdf(test.statistic, 44, shifts) == approx([0.95, 0.05], abs=1e-5)


def test_oneway(script):
    data = survey(44)
    groups = [data["x"][data["g"] == code] for code in (1, 2, 3)]
    script.load(data).spss("ONEWAY x BY g /STATISTICS=ALL /POSTHOC=TUKEY GH DUNNETTR(1).")
    welch = anova_oneway(groups, use_var="unequal")
    expected = [welch.statistic, *welch.df, welch.pvalue]
    assert script.row("Robust Tests of Equality of Means", "Welch") == approx(expected)
    levene = script.row("Tests of Homogeneity of Variances", "Based on Median")
    assert levene[::3] == approx(list(stats.levene(*groups)))
    for method, equal in (("Tukey HSD", True), ("Games-Howell", False)):
        test = stats.tukey_hsd(*groups, equal_var=equal)
        expected = [test.pvalue[0, 2], *(limit[0, 2] for limit in test.confidence_interval())]
        assert script.row("Multiple Comparisons", method, "1.00", "3.00")[2:] == approx(expected)
    test = stats.dunnett(*groups[1:], control=groups[0], alternative="greater", random_state=1)
    row = script.row("Multiple Comparisons", "Dunnett t (>control)", "3.00")
    assert row[2:4] == approx([test.pvalue[1], test.confidence_interval().low[1]], abs=0.005)


def test_oneway_contrasts_trends_and_subsets(script):
    # Field, Discovering Statistics Using IBM SPSS Statistics, prints these figures.
    script.load(y=[3, 2, 1, 1, 4, 5, 2, 4, 2, 3, 7, 4, 5, 3, 6], dose=np.repeat([1, 2, 3], 5))
    script.spss("ONEWAY y BY dose /POLYNOMIAL=2 /CONTRAST=-2 1 1 /ES=OVERALL /POSTHOC=TUKEY.")
    assert script.row("ANOVA", "Linear Term", "Contrast") == approx(
        [19.6, 1, 19.6, 9.966, 0.008], abs=5e-4
    )
    row = script.row("Contrast Tests", "Does not assume equal variances")
    assert row[:5] == approx([3.8, 1.483, 2.562, 8.740, 0.031], abs=5e-4)
    f, (_, *limits) = (
        script.row("ANOVA", "(Combined)")[3],
        script.row("ANOVA Effect Sizes", "Eta-squared"),
    )
    shifts = [15 * limit / (1 - limit) for limit in limits]
    assert stats.ncf.cdf(f, 2, 12, shifts) == approx([0.975, 0.025])
    assert script.row("Homogeneous Subsets", "Sig.")[1:] == approx([0.516, 0.147], abs=5e-4)


@pytest.mark.parametrize("seed", range(8))
def test_exact_mann_whitney_agrees_with_listing_every_subset(script, seed):
    random = np.random.default_rng(seed)
    y, size = random.integers(0, [4, 12, 12, 10**6][seed % 4], 14), 2 + seed
    script.load(y=y, g=1 * (np.arange(14) >= size))
    merging = "AGGREGATE OUTFILE=* /BREAK=g y /n=N.\nWEIGHT BY n.\n" * (seed % 2)
    script.spss(f"{merging}NPAR TESTS /M-W=y BY g(0 1) /METHOD=EXACT.")
    ranks = stats.rankdata(y) - 7.5
    sums, seen = np.array(list(combinations(ranks, size))).sum(axis=1), ranks[:size].sum()
    expected = {
        "Exact Sig. (2-tailed)": abs(sums) >= abs(seen),
        "Exact Sig. (1-tailed)": sums * np.sign(seen or 1) >= abs(seen),
        "Point Probability": sums == seen,
    }
    for label, chosen in expected.items():
        assert script.row("Test Statistics", label) == approx([chosen.mean()])


def test_rank_tests(script):
    data = survey()
    x, y, z, g = (data[name] for name in "xyzg")
    script.load(data)
    expected = {
        "M-W=x BY g(3 1)": stats.mannwhitneyu(x[g == 1], x[g == 3], False, method="asymptotic"),
        "K-W=x BY g(1 3)": stats.kruskal(x[g == 1], x[g == 2], x[g == 3]),
        "J-T=x BY g(1 3)": stats.kendalltau(x, g),
        "WILCOXON=x WITH y (PAIRED)": stats.wilcoxon(x, y, correction=False, method="approx"),
        "FRIEDMAN=x y z": stats.friedmanchisquare(x, y, z),
        "CHISQUARE=g /EXPECTED=2*1 3": stats.chisquare([15, 15, 15], [9, 9, 27]),
        "MEDIAN=x BY g(1 3)": stats.median_test(x[g == 1], x[g == 2], x[g == 3]),
    }
    for test, other in expected.items():
        script.spss(f"NPAR TESTS /{test}.")
        rows = script.output.items[-1].rows
        p = next(row.cells[0].value for row in rows if row.labels[0].startswith("Asymp"))
        assert p == approx(other.pvalue), test


@pytest.mark.parametrize(("method", "within"), [("EXACT", 1e-9), ("MC SAMPLES(20000)", 0.012)])
def test_exact_rank_tests_agree_with_all_permutations(script, method, within):
    x, y, z, g = np.array([[1, 3, 3, 7], [2, 3, 5, 9], [4, 1, 8, 9], [1, 1, 2, 3]])
    pooled = {"v": [*x, *y[1:], 9], "k": [1, 1, 1, 2, 2, 3, 3, 3]}
    groups = np.split(np.array(pooled["v"]), [3, 5])

    def listed(samples, test, kind):
        def statistic(*each):
            return test(*each).statistic

        options = {"permutation_type": kind, "alternative": "greater", "vectorized": False}
        return stats.permutation_test(samples, statistic, **options).pvalue

    cases = [
        (pooled, "K-W=v BY k(1 3)", listed(groups, stats.kruskal, "independent")),
        (
            {"x": x, "y": y, "z": z},
            "FRIEDMAN=x y z",
            listed([x, y, z], stats.friedmanchisquare, "samples"),
        ),
        ({"g": [*g[:3], 1, 1, 1]}, "CHISQUARE=g", stats.binomtest(1, 6).pvalue),
    ]
    for data, test, expected in cases:
        script.load(data).spss(f"NPAR TESTS /{test} /METHOD={method}.")
        label = "Exact Sig." if method == "EXACT" else "Sig."
        assert script.row("Test Statistics", label) == approx([expected], abs=within)


def test_examine(script):
    x = survey()["x"]
    script.load(x=x).spss("EXAMINE x /PLOT=NPPLOT STEMLEAF /PERCENTILES(10) /STATISTICS=EXTREME.")
    assert script.row("Tests of Normality", "x")[3::2] == approx(list(stats.shapiro(x)), rel=1e-5)
    assert script.row("Percentiles", "x") == approx([np.quantile(x, 0.1, method="weibull")])
    assert script.row("Extreme Values", "Lowest", "1") == [x.argmin() + 1, x.min()]


def test_stem_and_leaf_keeps_signs_and_extremes_apart(script):
    text = script.load(x=[-13, -11, -4, 0, 2, 7, 12, 15, 21, 90]).spss("EXAMINE x.")
    lines = ["".join(line.split()) for line in text.splitlines()]
    assert {"2.00-1.13", "1.00-0.4", "3.000.027", "1.00Extremes(>=90.00)"} <= set(lines)


@pytest.mark.parametrize(
    ("model", "single", "average"),
    [
        ("MODEL(ONEWAY)", [0.166, -0.133, 0.723], [0.443, -0.884, 0.912]),
        ("MODEL(RANDOM) TYPE(ABSOLUTE)", [0.290, 0.019, 0.761], [0.620, 0.039, 0.929]),
        ("MODEL(MIXED) TYPE(CONSISTENCY)", [0.715, 0.342, 0.946], [0.909, 0.676, 0.986]),
    ],
)
def test_intraclass_correlations(script, model, single, average):
    # The coefficients are Shrout and Fleiss's, and the limits follow McGraw and Wong (1996).
    script.load(JUDGES).spss(f"RELIABILITY /VARIABLES=j1 TO j4 /ICC={model} CIN=95 TESTVAL=0.")
    for label, expected in (("Single Measures", single), ("Average Measures", average)):
        assert script.row("Intraclass Correlation Coefficient", label)[:3] == approx(
            expected, abs=6e-4
        )
    assert script.row("Reliability Statistics") == approx([0.909, 4], abs=5e-4)


@pytest.mark.parametrize("seed", range(6))
def test_shares_of_a_whole_have_no_alpha(script, seed):
    shares = np.random.default_rng(seed).dirichlet([1, 2, 3], 20)
    script.load(dict(zip("abc", shares.T, strict=True))).spss("RELIABILITY a b c.")
    assert np.isnan(script.row("Reliability Statistics")[0])


def test_principal_axes(script):
    script.load(JUDGES).spss("FACTOR j1 TO j4 /CRITERIA=FACTORS(1) /EXTRACTION=PAF.")
    found = [row.cells[0] for row in script.tables("Factor Matrix")[0].rows]
    assert found == approx([0.83, 0.93, 0.91, 0.82], abs=0.005)  # PSPP


@pytest.mark.parametrize("extraction", ["PC", "PAF", "ML"])
@pytest.mark.parametrize("rotation", ["VARIMAX", "EQUAMAX", "OBLIMIN", "PROMAX"])
def test_factors_recover_a_known_structure(script, extraction, rotation):
    rng = np.random.default_rng(4)
    true = rng.normal(size=(2, 2000))
    script.load({f"v{i}": true[i % 2] + rng.normal(size=2000) / 2 for i in range(7)})
    script.spss(f"FACTOR v0 TO v6 /EXTRACTION={extraction} /ROTATION={rotation} /SAVE=AR(ALL).")
    r = np.corrcoef([script["FAC1_1"], script["FAC2_1"], *true])
    assert np.abs(r[[0, 1], [2, 3]]).min() > 0.95
    assert np.cov([script["FAC1_1"], script["FAC2_1"]]) == approx(np.eye(2), abs=1e-9)


def test_maximum_likelihood_agrees_with_statsmodels(script):
    data = survey(300)
    script.load(data).spss("FACTOR x y z g /CRITERIA=FACTORS(1) /EXTRACTION=ML.")
    other = Factor(np.column_stack([data[name] for name in "xyzg"]), 1, method="ml").fit()
    found = [row.cells[1] for row in script.tables("Communalities")[0].rows]
    assert found == approx(other.communality, abs=1e-4)


@pytest.mark.parametrize("method", ["ULS", "GLS"])
def test_least_squares_factors_agree_with_a_direct_search(script, method):
    data = survey(300)
    script.load(data).spss(f"FACTOR x y z g /CRITERIA=FACTORS(1) /EXTRACTION={method}.")
    r = np.corrcoef([data[name] for name in "xyzg"])
    root = np.linalg.inv(np.linalg.cholesky(r)) if method == "GLS" else np.eye(4)

    def misfit(b):
        return (root @ (r - np.outer(b[:4], b[:4]) - np.diag(b[4:])) @ root.T).ravel()

    found = [row.cells[0] for row in script.tables("Factor Matrix")[0].rows]
    assert found == approx(least_squares(misfit, np.full(8, 0.5)).x[:4], abs=1e-4)


def test_partial_correlation_is_that_of_residuals(script):
    data = survey()
    controls = np.column_stack([np.ones(45), data["z"], data["g"]])
    left = [data[v] - controls @ np.linalg.lstsq(controls, data[v], rcond=None)[0] for v in "xy"]
    script.load(data).spss("PARTIAL CORR x WITH y BY z g.")
    assert script.row("Correlations", "Correlation") == approx([np.corrcoef(left)[0, 1]])
    assert script.row("Correlations", "df") == [41]


def test_k_means_ends_where_scipy_does_from_the_same_start(script):
    data = survey(200)
    script.load(data).spss("QUICK CLUSTER x y /CRITERIA=CLUSTER(3) MXITER(99) /SAVE CLUSTER.")
    start = np.transpose([script.row("Initial Cluster Centers", name) for name in "xy"])
    centres, codes = kmeans2(np.column_stack([data["x"], data["y"]]), start, 99, minit="matrix")
    assert script.row("Final Cluster Centers", "x") == approx(centres[:, 0])
    assert script["QCL_1"] == approx(codes + 1)


def test_nptests_compares_mean_ranks(script):
    data = survey()
    script.load(data).spss(
        "NPTESTS /INDEPENDENT TEST (x) GROUP (g) /CRITERIA ALPHA=0.05 CILEVEL=95."
    )
    ranks = stats.rankdata(data["x"])
    gap = ranks[data["g"] == 1].mean() - ranks[data["g"] == 3].mean()
    se = np.sqrt(45 * 46 / 12 * stats.tiecorrect(ranks) * 2 / 15)
    assert script.row("Pairwise Comparisons", "1.00-3.00")[:2] == approx([gap, se])


def test_multiple_responses(script):
    script.load(a=[1, 1, 3, 0], b=[2, 0, 1, 0], sex=[1, 2, 2, 1])
    script.spss("MULT RESPONSE GROUPS=$g 'G' (a b (1,3)) /VAR=sex(1 2) /FREQ=$g /TABLES=$g BY sex.")
    assert script.row("$g Frequencies", "1.00") == approx([3, 60, 100])
    assert script.row("$g*sex Crosstabulation", "Total") == [1, 2, 3]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("T-TEST /VARIABLES=x", "needs GROUPS"),
        ("ONEWAY s BY g", "string variable"),
        ("FREQUENCIES x /PERCENTILES=120", "from 0 to 100"),
        ("CROSSTABS x", "a BY b"),
        ("FACTOR x y /DIAGONAL=1 1", "not supported"),
    ],
)
def test_refusals(script, command, message):
    script.load(survey(), s=["a"] * 45)
    assert message in script.error(f"{command}.", "spss").message
