"""ROC, and ROC ANALYSIS, which can also compare areas."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.models.sample import Sample
from interp.output.charts import Axis, Chart, Panel, Series
from interp.output.items import Item
from interp.output.numbers import in_full
from interp.output.table import Cell, Column, Path, Table
from interp.spss import criteria, parser, style
from interp.spss.args import Args, Keywords, choice
from interp.spss.commands.estimate.roc import curves
from interp.spss.commands.estimate.roc.curves import CRITERIA, Question, Result
from interp.spss.context import SpssContext
from interp.spss.procedure import Cases, NoStatisticsError, procedure, with_whole_weights
from interp.spss.tables.estimates import figures, interval
from interp.stats.probability.distributions import two_sided
from interp.stats.roc import delong
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Group, Word

_RATES = ["Sensitivity", "1 - Specificity"]
# With their labels.
_Groups: TypeAlias = list[tuple[Path, Sample]]


@procedure(
    f"""/VARIABLES=any /MISSING=(EXCLUDE INCLUDE) {CRITERIA} /PLOT=(CURVE NONE)
    /PRINT=(SE COORDINATES)""",
    default="VARIABLES",
    heading="ROC Curve",
)
def roc(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Draw ROC curves, and find the areas under them."""
    question, printed, plotted = Question.read(args), args.keywords("PRINT"), args.keywords("PLOT")
    sample = cases.listwise([*question.tests, question.state], include=args.includes_missing)
    results = [Result(question, variable, sample) for variable in question.tests]
    errors = [(each.error, np.sqrt(each.curve.null_variance)) for each in results]
    ctx.emit(_case_summary(question, cases, [((), sample)], totals=False))
    if "NONE" not in plotted:
        ctx.emit(curves.roc_chart(results, reference=bool(plotted.items("CURVE"))))
    ctx.emit(
        curves.area_table("Area Under the Curve", results, errors if "SE" in printed else None)
    )
    if "COORDINATES" in printed:
        ctx.emit(curves.coordinates("Coordinates of the Curve", results, _RATES))


@procedure(
    f"/VARIABLES=any /MISSING=(USERMISSING) {CRITERIA} /DESIGN=any /PLOT=any /PRINT=any",
    default="VARIABLES",
    heading="ROC Analysis",
)
def roc_analysis(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Draw ROC and precision-recall curves, and compare their areas."""
    question, cases = Question.read(args), with_whole_weights(cases, ctx)
    design = _settings(args, "DESIGN", "PAIR", "GROUP", "SELECT")
    printed = _settings(args, "PRINT", "SE", "COORDINATES", "CLASSIFIER")
    grouping = [v for item in design.items("GROUP")[:1] for v in args.variables_in(item.span)]
    sample = cases.listwise(
        [*question.tests, question.state, *grouping], include=args.includes_missing
    )
    groups: _Groups = [((), sample)]
    if grouping:
        groups = _groups(sample, grouping[0], design)
    results = [Result(question, v, part, label) for v in question.tests for label, part in groups]
    variance = np.diag([result.error**2 for result in results])
    pairs = [(place, place + 1) for place in range(0, len(results), 2)] if grouping else []
    if not grouping and _is_on(design, "PAIR"):
        variance = delong(
            [each.scores for each in results], question.positive(sample), sample.weights
        )
        pairs = list(combinations(range(len(results)), 2))
    errors = np.sqrt(np.diag(variance))
    ctx.emit(_case_summary(question, cases, groups, totals=True))
    ctx.emit(*_charts(args, results, errors))
    shown = [(error, error) for error in errors] if _is_on(printed, "SE") else None
    ctx.emit(curves.area_table("Area Under the ROC Curve", results, shown))
    if _is_on(printed, "CLASSIFIER"):
        ctx.emit(_classifiers(results))
    if pairs:
        ctx.emit(_differences(results, variance, pairs))
    listed = _kinds(printed, "COORDINATES")
    if "ROC" in listed:
        heads = _RATES + ["Youden's Index"] * listed["ROC"]
        ctx.emit(curves.coordinates("Coordinates of the ROC Curve", results, heads))
    if "PR" in listed:
        title = "Coordinates of the Precision-Recall Curve"
        ctx.emit(curves.coordinates(title, results, ["Precision", "Recall"]))


def _settings(args: Args, subcommand: str, *names: str) -> Keywords:
    leading, given = criteria.assignments([i for s in args.all(subcommand) for i in s.items], names)
    if leading and [item.text.upper() for item in leading] != ["NONE"]:
        raise CommandError(f"one of {', '.join(names)} is expected, then =", span=leading[0].span)
    return given


def _is_on(given: Keywords, name: str) -> bool:
    return given.word(name, ["TRUE", "FALSE"], "FALSE") == "TRUE"


def _kinds(given: Keywords, name: str) -> dict[str, bool]:
    """Reads `ROC(REFERENCE) PR`: the curves, and whether each has parentheses."""
    items = given.items(name)
    return {
        choice(item, ["ROC", "PR", "NONE"]): isinstance(after, Group)
        for item, after in zip(items, [*items[1:], None], strict=False)
        if isinstance(item, Word)
    }


def _groups(sample: Sample, variable: Variable, design: Keywords) -> _Groups:
    """The two independent groups of LEVEL(a b), CUTPOINT(c) or MIDPOINT."""
    kind = design.word("SELECT", ["LEVEL", "MIDPOINT", "CUTPOINT"], "MIDPOINT")
    written = criteria.inside(design.items("SELECT"))
    if len(written) != {"LEVEL": 2, "CUTPOINT": 1}.get(kind, 0):
        raise CommandError("SELECT takes LEVEL(value value), CUTPOINT(value) or MIDPOINT")
    if not sample.size:
        raise NoStatisticsError("There are no valid cases. No statistics are computed.")
    if kind == "LEVEL":
        values, levels = (
            sample.column(variable.name).values(),
            [criteria.category(i, variable) for i in written],
        )
        if levels[0] == levels[1]:
            raise CommandError("the two levels must differ", span=written[1].span)
        return [
            ((style.value_label(sample.data, variable, v),), sample.where(values == v))
            for v in levels
        ]
    values = sample.floats(variable.name)
    point = parser.number(written[0]) if written else (values.min() + values.max()) / 2
    return [
        ((f">= {in_full(point)}",), sample.where(values >= point)),
        ((f"< {in_full(point)}",), sample.where(values < point)),
    ]


def _case_summary(question: Question, cases: Cases, groups: _Groups, *, totals: bool) -> Table:
    head, weighted = "Valid N (listwise)", cases.sample.weights is not None
    heads = [(head, "Unweighted"), (head, "Weighted")] if weighted else [(head,)]
    stub = [""] * (len(groups) > 1) + [style.title_of(question.state)]
    table = Table("Case Processing Summary", [Column(each, style.COUNT) for each in heads], stub)
    table.captions = question.captions(cases.sample)
    for group, sample in groups:
        positive = question.positive(sample)
        for label, part in (
            ("Positive", sample.where(positive)),
            ("Negative", sample.where(~positive)),
        ):
            table.add((*group, label), [part.size, part.total][: len(heads)])
    missing = cases.sample.size - sum(sample.size for _, sample in groups)
    if totals or missing:
        table.add("Missing", [missing])
    if totals:
        table.add("Total", [cases.sample.size])
    return table


def _classifiers(results: Sequence[Result]) -> Table:
    note = "The maximum Kolmogorov-Smirnov (K-S) metric. Also the maximum value of Youden's index."
    tie = "In case of multiple cutoff values associated with Max K-S, the largest one is reported."
    columns = [
        *figures("Gini Index"),
        Column(("K-S Statistics", "Max K-S"), style.STATISTIC, notes=(note,)),
        Column(("K-S Statistics", "Cutoff"), notes=(tie,)),
    ]
    table = Table("Classifier Evaluation Metrics", columns, ("Test Result Variable(s)",))
    for result in results:
        gaps = result.curve.sensitivity - result.curve.false_positive_rate
        cutoff = result.cutoffs[gaps > gaps.max() - 1e-12].max()
        cells = [2 * result.curve.area - 1, gaps.max()]
        table.add(result.labels, [*cells, Cell(cutoff, style.in_units(result.variable, 2))])
    return table


def _differences(
    results: Sequence[Result], variance: Floats, pairs: Sequence[tuple[int, int]]
) -> Table:
    level, grouped = results[0].question.level, bool(results[0].group)
    sig = Column(
        ("Asymptotic", "Sig. (2-tail)"),
        style.SIG,
        notes=("Null hypothesis: true area difference = 0",),
    )
    columns = [
        *figures("z", under=("Asymptotic",)),
        sig,
        *figures("AUC Difference", "Std. Error Difference"),
    ]
    columns += figures(
        "Lower Bound", "Upper Bound", under=(f"Asymptotic {level:g}% Confidence Interval",)
    )
    kind = "Independent-Group" if grouped else "Paired-Sample"
    title = f"{kind} Area Difference Under the ROC Curves"
    table = Table(
        title, columns, ("Test Result Variable(s)" if grouped else "Test Result Pair(s)",)
    )
    for i, j in pairs:
        gap = results[i].curve.area - results[j].curve.area
        error = np.sqrt(variance[i, i] + variance[j, j] - 2 * variance[i, j])
        label = results[i].labels[0] + f" - {results[j].labels[0]}" * (not grouped)
        table.add(
            label, [gap / error, two_sided(gap / error), gap, error, *interval(gap, error, level)]
        )
    return table


def _charts(args: Args, results: Sequence[Result], errors: Floats) -> Iterator[Item]:
    given = _settings(args, "PLOT", "CURVE", "PR_INTERPOLATE", "MODELQUALITY")
    kinds = _kinds(given, "CURVE") if "PLOT" in args else {"ROC": False}
    names = [": ".join(result.labels) for result in results]
    if "ROC" in kinds:
        yield curves.roc_chart(results, reference=kinds["ROC"])
    if "PR" in kinds:
        layers = [
            Series("line", each.curve.sensitivity[:-1], each.curve.precision[:-1], name)
            for each, name in zip(results, names, strict=True)
        ]
        shares = [each.curve.precision[0] for each in results] * kinds["PR"]
        panel = Panel(
            layers, Axis("Recall", covers=[0, 1]), Axis("Precision", covers=[0, 1], lines=shares)
        )
        yield Chart([panel], "Precision-Recall Curve")
    if _is_on(given, "MODELQUALITY"):
        level = results[0].question.level
        lows = [
            interval(each.curve.area, e, level)[0] for each, e in zip(results, errors, strict=True)
        ]
        bars = Series("bars", np.arange(len(names), dtype=float), np.array(lows))
        panel = Panel(
            [bars],
            Axis(ticks=dict(enumerate(names))),
            Axis(covers=[0, 1], lines=[0.5]),
            flipped=True,
        )
        yield Chart([panel], "Overall Model Quality", note="A good model has a value above 0.5.")
