"""Tests on ranks and signs: ranksum, kwallis, median, signrank and signtest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from interp.arrays import Floats
from interp.data.groups import Groups
from interp.models.categorical.tally import check_size
from interp.models.sample import Sample
from interp.output.items import Entry, Summary, Text
from interp.output.names import abbreviated
from interp.output.numbers import Fixed
from interp.output.table import Cell, Column, Ruled, Table
from interp.stata import parser, style
from interp.stata.args import Args
from interp.stata.commands.describe import crosstab, layouts, samples
from interp.stata.commands.describe.hypotheses import tails
from interp.stata.commands.describe.layouts import FOUR, THREE, TWO, Axis
from interp.stata.commands.describe.statistics import Described
from interp.stata.commands.describe.tabulate import LIMITS
from interp.stata.context import StataContext
from interp.stata.settings import Settings
from interp.stata.signature import command
from interp.stats.comparisons.rank_tests import RankSums, SignedRanks
from interp.stats.counts import contingency
from interp.stats.counts.contingency import with_totals
from interp.stats.counts.fillings import TooLargeError
from interp.stats.inference import Estimate
from interp.stats.moments import Moments
from interp.syntax.errors import CommandError

Found = TypeVar("Found")
_DASH = "\N{EN DASH}"
# Up to this many rows get an exact p without asking.
_EXACT_UNASKED = 200


def _rank_sums(sample: Sample, name: str, groups: Groups) -> RankSums:
    return RankSums(Moments(sample.stored(name), None, groups.codes, groups.count))


def _sums_table(title: str, heads: Sequence[str], labels: Sequence[str], figures: Floats) -> Table:
    """The last label is for the total."""
    widths = (9, 12, 12) if len(heads) > 3 else (12, 12)
    columns = [
        Column(head, style.LONG, width) for head, width in zip(heads[1:], widths, strict=True)
    ]
    table = Table(title, columns, heads[:1], subtitle=[""], look=layouts.OPEN, id="ranks")
    for label, row in zip(labels, figures.tolist(), strict=False):
        table.add(label[:12], row)
    table.add(labels[-1], figures.sum(axis=0).tolist(), rule=True)
    return table


def _variances(adjusted: float, **parts: float) -> Summary:
    lines = [Entry(label.replace("_", " "), Cell(value, TWO)) for label, value in parts.items()]
    lines += [Entry(" " * 21 + "-" * 10), Entry("Adjusted variance", Cell(adjusted, TWO))]
    return Summary(lines, label_width=20, value_width=10, separator=" ")


def _exact(args: Args, n: float, most: int, work: Callable[[], Found]) -> Found | None:
    if not (args["exact"] or n <= _EXACT_UNASKED):
        return None
    try:
        if n <= most:
            return work()
    except TooLargeError:
        pass
    raise CommandError("the sample is too large for an exact p-value", 498, hint="leave out exact")


def _conclude(
    args: Args, null: str, test: Estimate, exact: tuple[float, float] | None
) -> dict[str, float]:
    """`exact` is the lower and the upper tail."""
    lower, both, upper = tails(test)
    results = {"z": test.t, "Var_a": test.se**2, "p": both, "p_l": lower, "p_u": upper}
    lines = [("z", test.t, THREE), ("Prob > |z|", both, FOUR)]
    if exact:
        results |= {"p_exact": min(2 * min(exact), 1), "p_l_exact": exact[0], "p_u_exact": exact[1]}
        lines.append(("Exact prob", results["p_exact"], FOUR))
    args.ctx.emit(Text(f"\nH0: {null}"), layouts.tight(layouts.entries(*lines)))
    return results


@command("varname(numeric) [if] [in], by(varname) [exact PORDer]", by="each")
def ranksum(args: Args, ctx: StataContext) -> None:
    """The rank-sum test of Wilcoxon, Mann and Whitney."""
    (name,), (by,) = args.variables, args.option_variables("by")
    sample = args.sample([name, by])
    groups = samples.two_groups(sample, by)
    found, labels = _rank_sums(sample, name, groups), layouts.axis_of(sample, by, groups).names
    sizes, test = found.groups.n, found.rank_sum
    title = f"Two-sample Wilcoxon rank-sum (Mann{_DASH}Whitney) test"
    heads = (abbreviated(by), "Obs", "Rank sum", "Expected")
    figures = np.column_stack([sizes, found.sums, found.expected])
    plain, ties = sizes.prod() * (found.n + 1) / 12, found.ranks.tie_term / (found.n**3 - found.n)
    ctx.emit(
        _sums_table(title, heads, [*labels, "Combined"], figures),
        _variances(test.se**2, Unadjusted_variance=plain, Adjustment_for_ties=-plain * ties),
    )
    sides = [f"{name}({by}=={label})" for label in labels]
    results = _conclude(args, " = ".join(sides), test, _exact(args, found.n, 1000, found.exact))
    if args["porder"]:
        results["porder"] = found.u[0] / sizes.prod()
        ctx.emit(layouts.entries((f"P{{{' > '.join(sides)}}}", results["porder"], THREE)))
    if not ctx.data[by].is_text:
        results["group1"] = sample.column(by).values(groups.first)[0]
    sums = {"sum_obs": found.sums[0], "sum_exp": found.expected[0]}
    ctx.returns(N=found.n, N_1=sizes[0], N_2=sizes[1], **sums, **results)


@command("varname(numeric) [if] [in], by(varname)", by="each")
def kwallis(args: Args, ctx: StataContext) -> None:
    """The rank test of Kruskal and Wallis."""
    sample, by, groups = samples.grouped(args, args.variables)
    found = _rank_sums(sample, args.variables[0], groups)
    columns = [Column("Obs", style.COUNT, bar=True), Column("Rank sum", TWO, bar=True)]
    table = Table("", columns, [by], look=Ruled(0, box=True, indent=2), id="kwallis")
    labels = layouts.axis_of(sample, by, groups).names
    for label, *row in zip(labels, found.groups.n, found.sums, strict=True):
        table.add(label, row)
    ctx.emit(Text(f"\nKruskal{_DASH}Wallis equality-of-populations rank test"), table)
    plain, tied = found.kruskal_wallis(ties=False), found.kruskal_wallis()
    for test, words in ((plain, ""), (tied, " with ties")):
        lines = (f"chi2({test.df}){words}", test.statistic, THREE), ("Prob", test.p, FOUR)
        ctx.emit(replace(layouts.entries(*lines), indent=2))
    ctx.returns(df=plain.df, chi2=plain.statistic, chi2_adj=tied.statistic)


@command("varname(numeric) [if] [in] [fweight], by(varname) [Exact MEDianties(string)]", by="each")
def median(args: Args, ctx: StataContext) -> None:
    """The test that groups have the same median."""
    rule = parser.keyword(args.text("medianties", "below"), ("drop", "above", "below", "split"))
    if rule is None:
        hint = "it takes drop, above, below or split"
        raise CommandError("option medianties() incorrectly specified", 198, hint=hint)
    (name,), (sample, by, groups) = args.variables, samples.grouped(args, args.variables)
    check_size([groups.count], LIMITS[2][1:])
    sides = np.sign(sample.floats(name) - Described(sample, name).one("p50")).astype(np.intp) + 1
    below, at, above = contingency.tabulated(
        [sides, groups.codes], (3, groups.count), sample.weights
    )
    raised = {"above": at, "split": np.floor(at / 2)}.get(rule, 0)
    counts = np.array([below + (at - raised) * (rule != "drop"), above + raised])
    rows, columns = (
        Axis("Greater than the median", ["no", "yes"]),
        layouts.axis_of(sample, by, groups),
    )
    layers = [(with_totals(counts), style.COUNT)]
    ctx.emit(Text("\nMedian test"))
    ctx.emit(*layouts.cross_tables(rows, columns, layers, ctx.part(Settings).linesize))
    table = contingency.Crosstab(counts).trimmed
    wanted = {"chi2", *["exact"] * args["exact"]}
    results = crosstab.report_tests(table.counts, wanted, ctx) if table.n else {}
    if table.counts.shape == (2, 2):
        results |= {"chi2_cc": table.yates.statistic, "p_cc": table.yates.p}
        ctx.emit(Text("\n   Continuity corrected:"))
        line = ("Pearson chi2(1)", table.yates.statistic, "Pr = ", table.yates.p)
        ctx.emit(crosstab.test_lines([line], blank_before=False))
    ctx.returns(N=table.n, groups=groups.count, **results)


def _differences(args: Args) -> tuple[str, str, SignedRanks]:
    name, expression = samples.equated(args)
    sample = args.sample([name])
    gaps = sample.floats(name) - samples.values_of(expression, sample, args)
    known = ~np.isnan(gaps)
    samples.nonempty(sample.where(known))
    return name, expression.text, SignedRanks(gaps[known], ranks_zeros=True)


_SIGNS = ("Positive", "Negative", "Zero", "All")


def _counts(found: SignedRanks) -> dict[str, float]:
    return {
        "N": found.counts.sum(),
        **dict(zip(("N_neg", "N_pos", "N_tie"), found.counts, strict=True)),
    }


@command("anything [if] [in] [, exact]", by="each")
def signrank(args: Args, ctx: StataContext) -> None:
    """Wilcoxon's signed-rank test: signrank x = y."""
    name, other, found = _differences(args)
    counts, sums, test = found.counts[[1, 0, 2]], found.sums[[1, 0, 2]], found.test
    figures = np.column_stack([counts, sums, [*[sums[:2].mean()] * 2, sums[2]]])
    plain, zeros = (n * (n + 1) * (2 * n + 1) / 24 for n in (counts.sum(), counts[2]))
    parts = {"Adjustment_for_ties": test.se**2 - plain + zeros, "Adjustment_for_zeros": 0 - zeros}
    ctx.emit(
        _sums_table(
            "Wilcoxon signed-rank test", ("Sign", "Obs", "Sum ranks", "Expected"), _SIGNS, figures
        ),
        _variances(test.se**2, Unadjusted_variance=plain, **parts),
    )
    exact = None
    if chances := _exact(args, counts.sum(), 2000, found.exact):
        near, far = chances.one_sided, 1 - chances.one_sided + chances.point
        exact = (near, far) if test.value < 0 else (far, near)
    results = _conclude(args, f"{name} = {other}", test, exact)
    ctx.returns(**_counts(found), sum_pos=sums[0], sum_neg=sums[1], **results)


@command("anything [if] [in]", by="each")
def signtest(args: Args, ctx: StataContext) -> None:
    """The sign test: signtest x = y."""
    name, other, found = _differences(args)
    down, up, zeros = map(int, found.counts)
    n, most, subject = up + down, max(up, down), f"median of {name} - {other}"
    figures = np.array([[up, n / 2], [down, n / 2], [zeros, zeros]])
    ctx.emit(_sums_table("Sign test", ("Sign", "Observed", "Expected"), _SIGNS, figures))
    upper, lower = (contingency.binomial_cdf(count, n, 0.5) for count in (down, up))
    both, law = contingency.sign_test(up, down), f"Binomial(n = {n}, x >= {{}}, p = 0.5)"
    either = f"#positive >= {most} or #negative >= {most}"
    for title, sign, event, formula, p in (
        ("One-sided tests:\n", ">", f"#positive >= {up}", law.format(up), upper),
        ("", "<", f"#negative >= {down}", law.format(down), lower),
        ("Two-sided test:\n", "!=", either, f"min(1, 2*{law.format(most)})", both),
    ):
        ctx.emit(
            Text(
                f"\n{title}  H0: {subject} = 0 vs.\n  Ha: {subject} {sign} 0\n      Pr({event}) ="
            ),
            Summary([Entry(formula, Cell(p, Fixed(4)))], indent=9, blank_before=False),
        )
    ctx.returns(**_counts(found), p_l=lower, p_u=upper, p=both, p_neg=lower, p_pos=upper, p_2=both)
