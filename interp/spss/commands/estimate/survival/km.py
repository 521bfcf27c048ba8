"""KM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from interp.arrays import Bools, Ints
from interp.models.sample import Sample
from interp.numbering import distinct
from interp.output.table import Column, Path, Table, Value
from interp.spss import style
from interp.spss.args import Args
from interp.spss.categories import Categories
from interp.spss.commands.estimate.survival import status
from interp.spss.context import SpssContext
from interp.spss.procedure import Cases, NoStatisticsError, procedure
from interp.spss.tables.estimates import bounds, figures, test_cells, test_columns
from interp.stats.survival import Curve, RankTest, RiskSets, Spells
from interp.syntax.errors import CommandError

# Each test's title, and the power of the number at risk that weights it.
_TESTS = {
    "LOGRANK": ("Log Rank (Mantel-Cox)", 0.0),
    "BRESLOW": ("Breslow (Generalized Wilcoxon)", 1.0),
    "TARONE": ("Tarone-Ware", 0.5),
}
_MOST_CURVES = 500
# SPSS's limits use the rounded multiple.
_Z = 1.96


@dataclass(frozen=True, eq=False)
class _Part:
    """The cases of one stratum and level, or of a total."""

    labels: Path
    rows: Bools
    spells: Spells
    is_total: bool

    @cached_property
    def own(self) -> Spells:
        return self.spells.take(self.rows)

    @cached_property
    def curve(self) -> Curve:
        return Curve.of(self.own)


def _parts(spells: Spells, sides: Sequence[Categories], has_factor: bool) -> Iterator[_Part]:
    return _within(spells, (), np.ones(len(spells.exit), bool), sides, has_factor)


def _within(
    spells: Spells, labels: Path, rows: Bools, left: Sequence[Categories], has_factor: bool
) -> Iterator[_Part]:
    for code, label in enumerate(left[0].labels if left else ()):
        if (own := rows & (left[0].codes == code)).any():
            yield from _within(spells, (*labels, label), own, left[1:], has_factor)
    if not left or not labels or has_factor:
        yield _Part((*labels, *["Overall"] * len(left)), rows, spells, bool(left))


@procedure(
    f"""/VARIABLES=any /STATUS=any /STRATA=any /ID=any /PRINT=(TABLE MEAN NONE) /PERCENTILES=any
    /PLOT=(SURVIVAL OMS HAZARD LOGSURV) /TEST=({" ".join(_TESTS)})
    /COMPARE=(OVERALL PAIRWISE POOLED STRATA)""",
    default="VARIABLES",
    heading="Kaplan-Meier",
    lacks="/TREND /SAVE",
)
def km(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Estimate survival curves by Kaplan and Meier's method, and compare them."""
    roles = args.roles_in(args.required("VARIABLES").span)
    if len(roles) > 2 or any(role.variables[1:] or role.link == "WITH" for role in roles):
        raise CommandError("KM takes a time, and one factor after BY")
    time, *factor = (role.variables[0] for role in roles)
    strata = [args.variable("STRATA")] if "STRATA" in args else []
    sample = cases.listwise([time, status.status_of(args)[0], *factor, *strata])
    sample = sample.where(sample.floats(time.name) >= 0)
    if not sample.size:
        raise NoStatisticsError("There are no valid cases. No statistics are computed.")
    sides = [Categories(sample, variable) for variable in (*strata, *factor)]
    if np.prod([len(side) for side in sides]) > _MOST_CURVES:
        raise CommandError(f"KM compares at most {_MOST_CURVES} curves", 134)
    spells, printed = status.spells_of(args, time, sample), args.keywords("PRINT")
    parts, stub = list(_parts(spells, sides, bool(factor))), [side.title for side in sides]
    own = [part for part in parts if not part.is_total]
    ctx.emit(_summary(parts, stub))
    if "TABLE" in printed or not printed:
        ctx.emit(_survival_table(args, cases, sample, own, stub))
    if "MEAN" in printed or not printed:
        ctx.emit(_means(parts, stub))
    if "PERCENTILES" in args:
        ctx.emit(_percentiles(args.numbers("PERCENTILES") or [25, 50, 75], parts, stub))
    if factor and args.all("TEST", "COMPARE"):
        ctx.emit(_comparisons(args, spells, sides))
    curves = [(", ".join(part.labels), part.curve.times, part.curve.survivor) for part in own]
    ctx.emit(*status.plots(args.keywords("PLOT"), time, curves, ""))


def _summary(parts: Sequence[_Part], stub: Sequence[str]) -> Table:
    columns = figures("Total N", "N of Events", ("Censored", "N"), format=style.COUNT)
    columns.append(Column(("Censored", "Percent"), style.PERCENT))
    table = Table("Case Processing Summary", columns, stub)
    for part in parts:
        n, events = part.own.weights.sum(), part.own.failures
        table.add(part.labels, [n, events, n - events, 100 * (n - events) / n])
    return table


def _survival_table(
    args: Args, cases: Cases, sample: Sample, parts: Sequence[_Part], stub: Sequence[str]
) -> Table:
    ids = [cases.labels(variable, sample.rows) for variable in args.variables("ID")]
    states = cases.labels(status.status_of(args)[0], sample.rows)
    columns = [*[Column("ID", align="left")] * len(ids), *figures("Time"), Column("Status")]
    columns += figures("Estimate", "Std. Error", under=("Cumulative Proportion Surviving",))
    columns += figures("N of Cumulative Events", "N of Remaining Cases", format=style.COUNT)
    table = Table("Survival Table", columns, [*stub, ""])
    for part in parts:
        rows, curve = np.flatnonzero(part.rows), part.curve
        rows = rows[np.lexsort((~part.spells.failed[rows], part.spells.exit[rows]))]
        own = part.spells.take(rows)
        places = np.searchsorted(curve.times, own.exit)
        is_last = own.failed & np.append((np.diff(own.exit) > 0) | ~own.failed[1:], True)
        shown = np.where(is_last, [curve.survivor[places], curve.errors[places]], np.nan)
        left = own.weights.sum() - own.weights.cumsum()
        numbers = np.vstack([shown, (own.weights * own.failed).cumsum(), left]).tolist()
        *names, state = ([each[row] for row in rows.tolist()] for each in (*ids, states))
        cells = zip(*names, own.exit.tolist(), state, *numbers, strict=True)
        table.add_rows(((*part.labels, str(n + 1)) for n in range(len(rows))), map(list, cells))
    return table


def _means(parts: Sequence[_Part], stub: Sequence[str]) -> Table:
    heads = [*figures("Estimate", "Std. Error"), *bounds(95)]
    columns = [
        c for top in ("Mean", "Median") for c in figures(*(h.path for h in heads), under=(top,))
    ]
    table = Table("Means and Medians for Survival Time", columns, stub)
    table.notes = ("The mean is limited to the largest survival time if that is censored.",)
    for part in parts:
        curve = part.curve
        pairs = curve.mean(), (curve.quantile(0.5), curve.quantile_error(0.5))
        table.add(
            part.labels, [f for b, se in pairs for f in (b, se, max(b - _Z * se, 0), b + _Z * se)]
        )
    return table


def _percentiles(percents: Sequence[float], parts: Sequence[_Part], stub: Sequence[str]) -> Table:
    if not all(0 < percent < 100 for percent in percents):
        raise CommandError("percentiles must lie between 0 and 100")
    columns = [c for p in percents for c in figures("Estimate", "Std. Error", under=(f"{p:.1f}%",))]
    table, shares = Table("Percentiles", columns, stub), [1 - percent / 100 for percent in percents]
    for part in parts:
        finders = part.curve.quantile, part.curve.quantile_error
        table.add(part.labels, [find(share) for share in shares for find in finders])
    return table


def _comparisons(args: Args, spells: Spells, sides: Sequence[Categories]) -> Table:
    *strata, factor = sides
    asked, way = args.keywords("TEST"), args.keywords("COMPARE")
    tests = [_TESTS[name] for name in _TESTS if name in (asked or ["LOGRANK"])]
    layers = strata[0].codes if strata else np.zeros(len(factor.codes), np.intp)
    pools: list[tuple[Path, Bools]] = [((), layers >= 0)]
    stub = [""]
    if strata and "STRATA" in way:
        pools = [((label,), layers == code) for code, label in enumerate(strata[0].labels)]
        stub = [strata[0].title, ""]
    sets: list[tuple[Path, Sequence[int]]] = [((), range(len(factor)))]
    if "PAIRWISE" in way:
        pairs = combinations(range(len(factor)), 2)
        sets = [(tuple(factor.labels[code] for code in pair), pair) for pair in pairs]
        stub += [factor.title] * 2
    title = "Pairwise Comparisons" if "PAIRWISE" in way else "Overall Comparisons"
    table = Table(title, test_columns(), stub)
    table.notes = tuple(f"Adjusted for {each.title}." for each in strata if "STRATA" not in way)
    for pool, rows in pools:
        for name, power in tests:
            for labels, codes in sets:
                is_compared = np.bincount(codes, minlength=len(factor)) > 0
                own = np.flatnonzero(rows & is_compared.take(factor.codes))
                cells = _tested(spells.take(own), layers[own], factor.codes[own], power)
                table.add((*pool, name, *labels), cells)
    return table


def _tested(spells: Spells, strata: Ints, codes: Ints, power: float) -> list[Value]:
    levels, groups = distinct(codes)
    if len(levels) < 2 or not spells.failed.any():
        return [np.nan, 0, np.nan]
    test = RankTest.of(RiskSets.of(spells, strata.astype(np.intp)), groups, len(levels), power)
    return test_cells(test.chi2, test.df)
