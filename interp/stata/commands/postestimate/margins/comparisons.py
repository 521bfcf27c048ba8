"""Contrasts and pairwise comparisons of a grid of margins, and their tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, compress, product
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Dataset
from interp.models.design import Factor
from interp.models.postestimation.hypotheses import WaldTest, adjusted, wald_test
from interp.models.postestimation.margins import covariance, standard_errors
from interp.output.numbers import WHOLE, Fixed
from interp.output.table import Column, Ruled, Table, Value
from interp.stata import parser, style
from interp.stata.args import Args
from interp.stata.commands.postestimate.margins import posting
from interp.stata.commands.postestimate.margins.at import MOST_MARGINS
from interp.stata.commands.postestimate.margins.grids import Axis, Grid, Margins
from interp.stata.commands.postestimate.margins.terms import Use
from interp.stata.estimation.report import Report
from interp.stata.results import Matrix
from interp.stata.tables import coefficients as tables
from interp.stata.tables.coefficients import Coefficient, Layout
from interp.stats.comparisons import contrasts
from interp.stats.probability import distributions, studentized
from interp.syntax.errors import CommandError, UnsupportedError

OPTIONS = "EFFects CIeffects PVeffects NOEFFects NOWALD MCOMPare(string) SORT"
_DEGREES = ("linear", "quadratic", "cubic", "quartic", "quintic", "sextic", "septic", "octic")


class Comparison(NamedTuple):
    """`name` is for e(b). `weights` apply to the cells of an axis, or of a whole grid."""

    label: str
    name: str
    weights: Floats


@dataclass(frozen=True, eq=False)
class Family:
    """The comparisons of one term. `tests` are the sets of them that get a Wald test."""

    effect: str
    title: str
    labels: Sequence[str]
    names: Sequence[str]
    rows: Floats
    tests: Sequence[tuple[str, Sequence[int]]] = ()
    # Whether the user asked for these very comparisons, and not only for their joint test.
    explicit: bool = True
    # How many margins there are, if these are all their pairs.
    means: int = 0


def _labels(axis: Axis, data: Dataset) -> list[str]:
    def label(name: str, value: float) -> str:
        return (name in data and data.value_label(data[name], float(value))) or f"{value:.0f}"

    return ["#".join(map(label, axis.variables, cell)) for cell in axis.cells]


def _base(use: Use | None, values: list[float]) -> int:
    if use is None or not isinstance(use.part, Factor):
        return 0
    if use.base.isdigit():
        if float(use.base) not in values:
            raise CommandError(f"{use.base}.{use.part.name} not found in list of covariates", 111)
        return values.index(float(use.base))
    own = float(use.part.levels[use.part.base or 0])
    return {"first": 0, "last": len(values) - 1}.get(
        use.base, values.index(own) if own in values else 0
    )


def _contrasts(axis: Axis, operator: str, data: Dataset) -> list[Comparison]:
    labels, count = _labels(axis, data), len(axis.cells)
    values, picked = [float(cell[0]) for cell in axis.cells], axis.use.levels if axis.use else ()
    name = "#".join(axis.variables)
    if operator in ("p", "q"):
        trends = contrasts.polynomial(
            np.array(values) if operator == "p" else np.arange(count) + 0.0
        )
        degrees = [*_DEGREES, *(f"degree {degree}" for degree in range(9, count))]
        return [
            Comparison(f"({degrees[j]})", f"{operator}{j + 1}.{name}", trend / np.sqrt(count))
            for j, trend in enumerate(trends)
            if not picked or j + 1 in picked
        ]
    base, places = _base(axis.use, values), list(range(count))
    others = [place for place in places if place != base]
    owners, matrix, against = {
        "": (others, contrasts.simple(count, base), ["base"] * count),
        "r": (others, contrasts.simple(count, base), [labels[base]] * count),
        "a": (places[:-1], contrasts.repeated(count), labels[1:]),
        "ar": (places[1:], -contrasts.repeated(count), labels),
        "g": (places, np.eye(count) - 1 / count, ["mean"] * count),
        "h": (places[:-1], contrasts.helmert(count), [f">{label}" for label in labels]),
        "j": (places[1:], contrasts.difference(count), [f"<{label}" for label in labels[1:]]),
    }[operator]
    versus = f"vs{values[base]:.0f}" * (operator in ("", "r"))
    return [
        Comparison(
            f"({labels[j]} vs {other})", f"{operator or 'r'}{values[j]:.0f}{versus}.{name}", row
        )
        for j, row, other in zip(owners, matrix, against, strict=False)
        if not (operator and picked) or values[j] in picked
    ]


def _cells(axis: Axis, data: Dataset) -> list[Comparison]:
    return list(map(Comparison, _labels(axis, data), axis.names, np.eye(len(axis.cells))))


def contrasted(grid: Grid, operators: dict[str, str], data: Dataset) -> Family:
    """`operators` has those of `_at` and of the over() variables, if they are contrasted."""
    chosen = {
        number: axis.use.operator if axis.use else operators[axis.variables[0]]
        for number, axis in enumerate(grid.axes)
        if axis.use in grid.term.uses or (not axis.use and axis.variables[0] in operators)
    }
    order = [*chosen, *(number for number in range(len(grid.axes)) if number not in chosen)]
    axes = [grid.axes[number] for number in order]
    sides = [
        _contrasts(axis, chosen[number], data) if number in chosen else _cells(axis, data)
        for number, axis in zip(order, axes, strict=True)
    ]
    if not all(sides):
        raise CommandError("a contrast needs two levels, and levels that it picks must exist", 198)
    results = grid.results.transpose(*order, -1)
    for dimension, side in enumerate(sides):
        weights = np.array([comparison.weights for comparison in side])
        results = np.moveaxis(np.tensordot(weights, results, (1, dimension)), 0, dimension)
    combined = list(product(*sides))
    # A factor without an operator has one joint test. Each other choice has its own.
    spelled = [chosen.get(number) != "" for number in order]
    sets: dict[tuple[str, ...], tuple[str, list[int]]] = {}
    for place, each in enumerate(combined):
        own = list(compress(each, spelled))
        label = " ".join(comparison.label for comparison in own)
        sets.setdefault(tuple(comparison.name for comparison in own), (label, []))[1].append(place)
    tests = [*sets.values(), *[("Joint", list(range(len(combined))))] * (len(sets) > 1)]
    titles = ["#".join(axis.variables) for axis in axes]
    inner = [*titles[: len(chosen)], *(f"c.{name}" for name in grid.term.covariates)]
    return Family(
        grid.effect,
        "@".join(filter(None, ("#".join(inner), "#".join(titles[len(chosen) :])))) or "_cons",
        [" ".join(comparison.label for comparison in each) for each in combined],
        ["#".join(comparison.name for comparison in each) or "_cons" for each in combined],
        results.reshape(len(combined), -1),
        tests,
        any(chosen.values()),
    )


def paired(grid: Grid, data: Dataset) -> Family:
    sides = [_labels(axis, data) for axis in grid.axes]
    labels = [
        "#".join(each) if len(each) < 2 else f"({'#'.join(each)})" for each in product(*sides)
    ]
    if not 2 <= len(labels) <= np.sqrt(2 * MOST_MARGINS):
        raise CommandError("pairwise comparisons need from 2 to 200 margins", 198)
    pairs, rows = list(combinations(range(len(labels)), 2)), grid.rows
    title = "#".join(name for axis in grid.axes for name in axis.variables)
    cells = [tuple(chain(*each)) for each in product(*(a.cells for a in grid.axes))]
    keys = ["_".join(f"{value:.0f}" for value in cell) for cell in cells]
    return Family(
        grid.effect,
        title,
        [f"{labels[j]} vs {labels[i]}" for i, j in pairs],
        [f"{keys[j]}vs{keys[i]}.{title.replace('#', '_')}" for i, j in pairs],
        np.array([rows[j] - rows[i] for i, j in pairs]),
        means=len(labels),
    )


@dataclass(frozen=True, eq=False)
class Compared:
    """`options` has OPTIONS, and `args` is the whole command."""

    families: Sequence[Family]
    margins: Margins
    layout: Layout
    options: Args
    args: Args

    def _test(self, rows: Floats) -> WaldTest | None:
        analysis = self.margins.analysis
        if not self.margins.estimable(rows).all():
            return None
        test = wald_test(rows[:, 0], covariance(rows, analysis.spread), self.layout.df)
        return test.for_survey() if analysis.posted.is_survey else test

    def _sections(self, table: Table, families: Sequence[Family]) -> Iterator[Family]:
        """Adds the rows that head each family's own."""
        for before, family in zip([None, *families], families, strict=False):
            if family.effect and (before is None or before.effect != family.effect):
                table.add(family.effect, rule=before is not None, align="left")
            elif before:
                table.add("")
            yield family

    def wald_table(self) -> tuple[Table, dict[str, Matrix]]:
        df = self.layout.df
        letter = "chi2" if df is None else "F"
        columns = [Column("df", WHOLE, 11), Column(letter, Fixed(2), 12)]
        columns.append(Column(f"P>{letter}", Fixed(4), 11))
        table, made = Table("", columns, [""], look=Ruled(flat=True), id="contrasts"), []
        for family in self._sections(table, self.families):
            alone = [label for label, _ in family.tests] == [""] or len(family.labels) == 1
            if not alone:
                table.add(family.title)
            for label, places in family.tests:
                test = self._test(family.rows[list(places)])
                made.append([test.df, test.statistic, test.p] if test else [np.nan] * 3)
                labels = (family.title,) if alone else (family.title, f"{label} ")
                table.add(labels, made[-1] * bool(test), remark="(not testable)" * (not test))
        if df is not None:
            table.add("")
            table.add("Denominator", [df])
        names = tuple(f"c{number + 1}" for number in range(len(made)))
        parts = zip(("df", letter, "p"), np.array(made).T, strict=True)
        return table, {name: Matrix(values[None], ("r1",), names) for name, values in parts}

    def _method(self) -> str:
        typed = self.options.text("mcompare", "noadjust")
        methods = ("noadjust", "bonferroni", "sidak", "scheffe", "tukey")
        method = parser.completed(typed, methods, 3)
        if method is None:
            raise UnsupportedError(f"mcompare({typed})", self.options.inside("mcompare"))
        return method

    def _adjusted(self, family: Family, t: Floats) -> tuple[Floats, float]:
        """The p-values, and the multiple of a standard error in the limits."""
        df, count, method = self.layout.df, len(t), self._method()
        p, alpha = distributions.two_sided(t, df), 1 - self.layout.level / 100
        if method == "tukey":
            if df is None or not family.means or not self.margins.prediction.is_linear:
                message = "mcompare(tukey) is only for pairwise comparisons after a linear model"
                raise CommandError(message, 198)
            tail = studentized.all_pairs(family.means)
            return studentized.p_value(tail, t, df), studentized.critical_value(tail, alpha, df)
        if method == "scheffe":
            rank = int(np.linalg.matrix_rank(family.rows[:, 1:]))
            functions = distributions.special()
            if df is None:
                return distributions.chi2_tail(t**2, rank), np.sqrt(functions.chdtri(rank, alpha))
            bound = rank * functions.fdtri(rank, df, 1 - alpha)
            return distributions.f_tail(t**2 / rank, rank, df), np.sqrt(bound)
        each = {"bonferroni": alpha / count, "sidak": distributions.sidak(alpha, 1 / count)}
        p = adjusted(p, "sidak" if method == "sidak" else "bonferroni") if method in each else p
        return p, distributions.critical(100 - 100 * each.get(method, alpha), df)

    def _coefficients(self, family: Family) -> list[tuple[Coefficient, float]]:
        values, sound = family.rows[:, 0], self.margins.estimable(family.rows)
        errors = standard_errors(family.rows, self.margins.analysis.spread)
        p, multiple = self._adjusted(family, values / errors)
        names = (f"{family.effect}:{name}".lstrip(":") for name in family.names)
        figures = (each.tolist() for each in (values, errors, p, sound))
        return [
            (Coefficient(name, b, se, limits=(b - multiple * se, b + multiple * se)), each)
            if is_sound
            else (Coefficient(name, np.nan, remark="not estimable"), np.nan)
            for name, b, se, each, is_sound in zip(names, *figures, strict=True)
        ]

    def effects_table(self, families: Sequence[Family]) -> Table:
        given = self.options
        tests = given["effects"] or given["pveffects"]
        layout = replace(self.layout, tests=tests, limits=given["effects"] or not tests)
        if given["mcompare"]:
            layout = replace(
                layout, over_limits=self._method().capitalize().replace("Noadjust", "")
            )
        table = tables.coefficient_table([], self.args.ctx.data, layout)
        for family in self._sections(table, families):
            table.add(family.title)
            lines = list(zip(family.labels, self._coefficients(family), strict=True))
            order = np.argsort(family.rows[:, 0]) if given["sort"] else range(len(lines))
            for label, (row, p) in (lines[place] for place in order):
                value, error, statistic, _, *limits = tables.inference(row, layout)
                cells: list[Value] = [
                    value,
                    error,
                    *[statistic, p] * tests,
                    *limits * layout.limits,
                ]
                remark = f"({row.remark})" * bool(row.remark)
                table.add(
                    (family.title, f"{label} "), cells[:1] if remark else cells, remark=remark
                )
        return table

    def groups_table(self, grids: Sequence[Grid]) -> Table:
        """Margins that share a letter do not differ significantly."""
        columns = [Column(head, style.COEFFICIENT, 11) for head in ("Margin", "Std. err.")]
        columns.append(Column("Groups", width=12))
        table = Table("", columns, [""], look=Ruled(flat=True), id="groups")
        size = 100 - self.layout.level
        table.captions = [
            f"Note: Margins sharing a letter in the group label are not significantly different at"
            f" the {size:g}% level."
        ]
        for family, grid in zip(self._sections(table, self.families), grids, strict=True):
            rows = grid.rows
            if not self.margins.estimable(rows).all() or len(rows) > 26:
                raise UnsupportedError("groups with empty cells, or over 26 margins,")
            p = (p for _, p in self._coefficients(family))
            pairs = zip(combinations(range(len(rows)), 2), p, strict=True)
            sets = contrasts.alike(rows[:, 0], [pair for pair, p in pairs if p < size / 100])
            errors = standard_errors(rows, self.margins.analysis.spread)
            labels = list(product(*(_labels(axis, self.args.ctx.data) for axis in grid.axes)))
            table.add(family.title)
            for i in np.argsort(rows[:, 0]) if self.options["sort"] else range(len(rows)):
                letters = "".join(chr(65 + n) if i in each else " " for n, each in enumerate(sets))
                table.add(
                    (family.title, f"{'#'.join(labels[i])} "), [rows[i, 0], errors[i], letters]
                )
        return table

    def finish(self, *, wald: bool) -> None:
        """Prints the tables, and leaves the results."""
        given, ctx = self.options, self.args.ctx
        results: dict[str, Matrix] = {}
        if wald and not given["nowald"]:
            table, results = self.wald_table()
            ctx.emit(table)
        asked = given["effects"] or given["pveffects"] or given["cieffects"]
        shown = [family for family in self.families if family.explicit or asked]
        if shown and not given["noeffects"]:
            ctx.emit(self.effects_table(shown))
        rows, p = zip(*(each for f in self.families for each in self._coefficients(f)), strict=True)
        matrix = tables.table_matrix(rows, self.layout)
        matrix.values[3] = p
        stacked = np.concatenate([family.rows for family in self.families])
        stacked[[bool(row.remark) for row in rows]] = 0
        sample = self.margins.sample
        posting.leave(
            self.args,
            self.margins.analysis,
            stacked,
            Report((), rows, self.layout),
            {**results, "table": matrix, "N": sample.n},
            sample.mask,
        )
