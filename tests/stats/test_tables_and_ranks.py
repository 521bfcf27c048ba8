from itertools import product

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.diagnostic import lilliefors
from statsmodels.stats.inter_rater import cohens_kappa

from interp.stats.comparisons import effect_sizes, normality, two_samples
from interp.stats.comparisons.rank_tests import RankSums, SignedRanks, untied_u_cdf
from interp.stats.counts import association, exact, listing, network
from interp.stats.counts.contingency import Crosstab, Strata
from interp.stats.counts.fillings import TooLargeError
from interp.stats.moments import Moments
from interp.stats.probability import studentized
from interp.stats.quantiles import Ordered


def table_of(seed, shape, most=4):
    return Crosstab(np.random.default_rng(seed).integers(1, most, shape).astype(float))


def every_table(table):
    """Each table with these margins, and its probability."""
    rows, columns = table.rows[:, 0].astype(int), table.columns[0].astype(int)
    law = stats.random_table(rows, columns)
    ways = [
        [row for row in product(range(total + 1), repeat=len(columns)) if sum(row) == total]
        for total in rows[:-1]
    ]
    tables = np.array([[*top, columns - np.sum(top, axis=0)] for top in product(*ways)])
    tables = tables[(tables >= 0).all(axis=(1, 2))]
    return [Crosstab(each.astype(float)) for each in tables], law.pmf(tables)


@pytest.mark.parametrize(("seed", "shape"), list(enumerate([(2, 5), (3, 3), (4, 2), (3, 4)])))
def test_exact_tests_agree_with_listing_every_table(seed, shape):
    table = table_of(seed, shape, 3 if min(shape) > 2 else 4)
    tables, chances = every_table(table)
    scores = [np.arange(size) ** 2.0 for size in shape]
    cases = [
        (exact.squares(1 / table.expected), lambda t: t.pearson.statistic),
        (exact.likelihood_ratio(), lambda t: t.likelihood_ratio.statistic),
        (exact.probability(), exact.fisher_statistic),
        (exact.trend(table, *scores), lambda t: abs(association.correlation(t, *scores).value)),
        (exact.concordance(table), lambda t: abs(association.tau_c(t).value)),
    ]
    for statistic, of in cases:
        expected = chances[np.array(list(map(of, tables))) >= of(table) - 1e-9].sum()
        assert exact.exact(table, statistic).p == pytest.approx(expected)
        assert exact.monte_carlo(table, statistic, 4000, 1).p == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("most", [3, 30, 30_000])
def test_fisher_2x2(most):
    counts = table_of(most, (2, 2), most).counts + 40 * most * (most > 100)
    assert exact.fisher(counts) == pytest.approx(stats.fisher_exact(counts).pvalue, rel=1e-6)


@pytest.mark.parametrize(("seed", "shape"), list(enumerate([(3, 3), (4, 2), (3, 4), (2, 3)])))
def test_halves_without_unlikely_tables_agree_with_the_whole_network(seed, shape, monkeypatch):
    table = table_of(seed, shape, 15 if min(shape) > 2 else 90)
    statistics = [exact.probability(), exact.squares(1 / table.expected), exact.concordance(table)]
    monkeypatch.setattr(listing, "_SMALL_NETWORK", 0)
    halved = [exact.exact(table, each, points=True) for each in statistics]
    monkeypatch.setattr(listing, "_SMALL_NETWORK", np.inf)
    monkeypatch.setattr(exact._Reference, "_excess", lambda _: None)
    monkeypatch.setattr(exact, "_NEGLIGIBLE", np.inf)
    for each, found in zip(statistics, halved, strict=True):
        whole = exact.exact(table, each, points=True)
        assert found == pytest.approx(whole, rel=1e-9, abs=1e-9 * whole.p)


def test_fisher_on_800_cases():
    counts = np.array([[72, 72, 63, 57], [75, 80, 59, 50], [98, 64, 52, 58]], float)
    # From R's fisher.test, which takes tables of nearly the same chance for ties.
    assert exact.fisher(counts) == pytest.approx(0.2240847201, abs=1e-7)


@pytest.mark.parametrize(
    ("counts", "p"),
    [
        (
            [[1, 2, 4, 1, 5, 5], [0, 3, 5, 8, 1, 6], [1, 10, 4, 6, 4, 4], [2, 0, 2, 0, 4, 2]],
            0.023507666,
        ),
        (
            [
                [3, 3, 8, 2, 7, 5, 9, 8, 7, 3],
                [1, 0, 0, 1, 2, 8, 2, 1, 4, 0],
                [1, 2, 2, 1, 5, 5, 1, 6, 0, 3],
            ],
            0.069259732,
        ),
    ],
)
def test_fisher_on_tables_whose_paths_meet_in_the_middle(counts, p):
    # From R's fisher.test.
    assert exact.fisher(np.array(counts, float)) == pytest.approx(p, abs=1e-8)


@pytest.mark.parametrize("top", [(90, 50, 4), (70, 40, 25), (100, 0, 0)])
def test_tiny_p_values_keep_their_digits(top):
    totals = np.array([100, 90, 80])
    table, drawn = Crosstab(np.array([top, totals - top], float)), sum(top)
    ways = np.array([(a, b, drawn - a - b) for a in range(101) for b in range(91)])
    ways = ways[(ways[:, 2] >= 0) & (ways[:, 2] <= 80)]
    chances = stats.multivariate_hypergeom.pmf(ways, totals, drawn)
    seen = (ways == top).all(axis=1)
    gaps = ways - totals * drawn / totals.sum()
    cases = [
        (exact.probability(), -np.log(chances)),
        (exact.squares(1 / table.expected), (gaps**2 / totals).sum(axis=1)),
        (exact.trend(table, np.arange(2.0), np.arange(3.0)), np.abs(gaps @ np.arange(3))),
    ]
    for statistic, values in cases:
        expected = chances[values >= values[seen] - 1e-9].sum()
        assert exact.exact(table, statistic).p == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("shape", [(2, 200), (3, 60), (3, 3), (4, 4)])
@pytest.mark.parametrize("rows", [[3, 3, 3, 3], [1, 2, 3, 4]])
def test_the_likeliest_table_has_a_p_of_1(shape, rows):
    table = Crosstab(np.outer(rows[: shape[0]], np.ones(shape[1])))
    for each in (exact.probability(), exact.likelihood_ratio(), exact.squares(1 / table.expected)):
        assert exact.exact(table, each).p == pytest.approx(1)


@pytest.mark.parametrize("seed", range(6))
def test_paths_made_a_few_at_a_time_give_the_same_p(seed, monkeypatch):
    table = table_of(seed, [(2, 7), (3, 5), (4, 4)][seed % 3])
    statistics = [exact.probability(), exact.squares(1 / table.expected), exact.concordance(table)]
    whole = [exact.exact(table, each, points=True) for each in statistics]
    for module, name, value in [
        (network, "_PART", 300),
        (listing, "_PART", 300),
        (listing, "_SAMPLE", 2),
    ]:
        monkeypatch.setattr(module, name, value)
    for each, expected in zip(statistics, whole, strict=True):
        assert exact.exact(table, each, points=True) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("shape", [(8, 8), (4, 4)])
def test_a_huge_exact_test_is_refused(shape):
    with pytest.raises(TooLargeError):
        exact.fisher(table_of(0, shape, 200).counts)


@pytest.mark.parametrize("seed", range(3))
def test_kappa_and_strata_agree_with_statsmodels(seed):
    table = table_of(seed, (3, 3), 30)
    found = association.kappa(table, np.eye(len(table.counts)))
    other = cohens_kappa(table.counts)
    assert found[:3] == pytest.approx((other.kappa, other.std_kappa, other.z_value))
    counts = table_of(seed, (4, 2, 2), 30).counts
    strata, other = Strata(counts), StratifiedTable(list(counts))
    assert strata.log_odds_ratio[:2] == pytest.approx(
        (other.logodds_pooled, other.logodds_pooled_se)
    )
    expected = [other.test_equal_odds(adjust).statistic for adjust in (False, True)]
    assert [test.statistic for test in strata.homogeneity()] == pytest.approx(expected)
    assert strata.mantel_haenszel(continuity=False).p == pytest.approx(
        other.test_null_odds().pvalue
    )


@pytest.mark.parametrize(("means", "df"), [(2, 1), (3, 12), (20, 2.5), (8, 4000)])
def test_studentized_range(means, df):
    q = np.sqrt(2) * studentized.critical_value(studentized.all_pairs(means), 0.05, df)
    assert stats.studentized_range.sf(q, means, df) == pytest.approx(0.05, abs=1e-9)


@pytest.mark.parametrize(
    ("means", "df", "alpha"), [(100, 5000, 0.05), (376, 40, 0.05), (20, 9, 0.9)]
)
def test_a_critical_range_far_from_that_of_one_pair(means, df, alpha):
    q = np.sqrt(2) * studentized.critical_value(studentized.all_pairs(means), alpha, df)
    assert stats.studentized_range.sf(q, means, df) == pytest.approx(alpha, abs=1e-6)


@pytest.mark.parametrize("t", [-1.5, 0, 2.5])
def test_one_side_against_a_control_with_one_other_group_is_students(t):
    tail = studentized.against_control(np.array([5.0]), 8, two_sided=False)
    assert studentized.p_value(tail, t, 11) == pytest.approx(stats.t.sf(t, 11))


@pytest.mark.parametrize("n", [3, 4, 6, 11, 12, 300])
def test_shapiro_wilk(n):
    x = np.sort(np.random.default_rng(n).gamma(4, size=n))
    found = normality.shapiro_wilk(x)
    assert (found.w, found.p) == pytest.approx(tuple(stats.shapiro(x)), rel=1e-5)


@pytest.mark.parametrize("n", [40, 400])
def test_lilliefors(n):
    x = np.random.default_rng(1).exponential(size=n) ** 0.8
    found = normality.normal_distances(Ordered.of(x), x.mean(), x.std(ddof=1))
    assert (found.absolute, found.lilliefors) == pytest.approx(lilliefors(x, pvalmethod="approx"))


@pytest.mark.parametrize(("t", "df"), [(2.5, 9), (-1500, 12), (1200, 5e5), (3, 2e6)])
def test_limits_of_a_standardized_difference(t, df):
    _, _, *limits = effect_sizes.standardized(t, 1, 1, df, 95)
    assert stats.nct.cdf(t, df, limits) == pytest.approx([0.975, 0.025], abs=1e-4)


def test_a_difference_of_rounding_error_alone_has_limits_at_once():
    assert effect_sizes.standardized(0.1, 1e-17, 20, 19, 95).lower > 1e15


def test_exact_rank_tests_without_ties():
    x = np.random.default_rng(2).normal(0.4, size=17)
    u = RankSums(Moments(x, None, 1 * (np.arange(17) >= 7), 2)).u.min()
    expected = stats.mannwhitneyu(x[:7], x[7:], method="exact").pvalue
    assert 2 * untied_u_cdf(u, 7, 10) == pytest.approx(expected)
    assert SignedRanks(x).exact().p == pytest.approx(stats.wilcoxon(x, method="exact").pvalue)


def test_signed_ranks_with_and_without_zeros():
    gaps = np.random.default_rng(3).integers(-3, 5, 60).astype(float)
    for ranks_zeros, rule in ((False, "wilcox"), (True, "pratt")):
        expected = stats.wilcoxon(gaps, zero_method=rule, correction=False, method="approx").pvalue
        assert SignedRanks(gaps, None, ranks_zeros).test.p == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(24))
def test_median_differences_agree_with_listing_every_pair(seed):
    random = np.random.default_rng(seed)
    x, y = (random.normal(size=random.integers(1, 40)).round(seed % 4 * 2) for _ in range(2))
    x[0] *= 10.0 ** (seed % 3 * 4)
    if seed % 5 == 0:
        x, y = np.append(x, [1e20, -1e20]), np.append(y, [1e20, -1e20])
    times = random.integers(1, 2 + seed % 2 * 3, len(x))
    first, x = Ordered.of(x, times * 1.0), x.repeat(times)
    m, n = len(x), len(y)
    found = (
        two_samples.shift_between(first, Ordered.of(y), 95),
        two_samples.shift_within(first, 95),
    )
    listed = np.subtract.outer(x, y).ravel(), np.add.outer(x, x)[np.triu_indices(m)] / 2
    variances = m * n * (m + n + 1) / 12, m * (m + 1) * (2 * m + 1) / 24
    for shift, pairs, variance in zip(found, map(np.sort, listed), variances, strict=True):
        depth = int(np.floor(len(pairs) / 2 - stats.norm.isf(0.025) * variance**0.5))
        limits = pairs[[depth, -1 - depth]] if depth >= 0 else [np.nan] * 2
        assert shift == pytest.approx((np.median(pairs), *limits), 1e-12, 1e-14, nan_ok=True)
