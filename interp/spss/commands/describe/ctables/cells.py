"""Computes one cell. Cases with the same categories are pooled first, so a cell costs little."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interp.arrays import ALL, Bools, Floats, Ints, ratio
from interp.data.dataset import Dataset
from interp.data.groups import Groups
from interp.models.sample import Sample
from interp.output.table import Cell
from interp.spss import style
from interp.spss.commands.describe.ctables import summaries
from interp.spss.commands.describe.ctables.fields import Category, Field, Test
from interp.spss.commands.describe.ctables.summaries import Summary
from interp.spss.commands.describe.statistics import STATISTICS, Described
from interp.stats.moments import Moments
from interp.stats.probability.distributions import critical
from interp.syntax.errors import CommandError


class Step(NamedTuple):
    """A field and one of its categories. A scale variable has none."""

    field: Field
    category: Category | None


Leaf = tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Pooled:
    """The cases, by their values of some variables."""

    sample: Sample
    names: Sequence[str]
    _masks: dict[Test, Bools] = field(default_factory=dict)
    _latest: dict[tuple[object, ...], Described] = field(default_factory=dict)

    @cached_property
    def groups(self) -> Groups:
        return self.sample.groups(self.names)

    @cached_property
    def _data(self) -> Dataset:
        return self.sample.data.select(self.names).take(self.rows[self.groups.first])

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.sample.mask)

    @cached_property
    def sizes(self) -> tuple[Floats, Floats]:
        """Weighted and not."""
        return self.groups.sums(self.sample.weights), self.groups.sums(None)

    def passing(self, tests: Sequence[Test]) -> Bools:
        found = np.ones(self.groups.count, bool)
        for test in tests:
            if test not in self._masks:
                self._masks[test] = test(self._data)
            found &= self._masks[test]
        return found

    def described(
        self, source: Field, chosen: Bools, *, missing: bool, weighted: bool
    ) -> Described:
        """Of the valid or the missing cases of some groups. A cell's statistics share them."""
        key = (id(source), chosen.tobytes(), missing, weighted)
        if key not in self._latest:
            inside, sample, variable = self.groups.rows_of(chosen), self.sample, source.variables[0]
            inside = inside[source.valid_cases.take(inside) != missing]
            weights = sample.weights[inside] if weighted and sample.weights is not None else None
            rows = inside if sample.rows is ALL else self.rows.take(inside)
            values = sample.data[variable.name].column.keys(rows)
            self._latest.clear()
            self._latest[key] = Described(variable, Moments(values, weights))
        return self._latest[key]


@dataclass(frozen=True, eq=False)
class Place:
    """Where a row, a column and a layer meet. `source` is the step that is summarized."""

    row: Leaf
    column: Leaf
    layer: Leaf
    source: Step
    pooled: Pooled

    @property
    def summaries(self) -> Sequence[Summary]:
        field, category = self.source
        usual = field.summaries or [summaries.MEAN if field.is_scale else summaries.COUNT]
        return field.of_totals or usual if category and category.is_total else usual

    def cell(self, summary: Summary) -> Cell:
        value = self._value(summary, ())
        if summary.area:
            value = 100 * ratio(value, self._value(summary, self._freed(summary.area)))
        return Cell(
            float(value), summary.format or style.print_format(self.source.field.variables[0])
        )

    @property
    def has_cases(self) -> bool:
        return bool(self._value(summaries.COUNT, ()))

    def _freed(self, area: str) -> Sequence[Step]:
        """The steps whose categories the base of a percentage runs over."""
        rows, columns, layers = (
            [s for s in leaf if s.category] for leaf in (self.row, self.column, self.layer)
        )
        return {
            "ROWPCT": columns[-1:],
            "COLPCT": rows[-1:],
            "SUBTABLEPCT": rows[-1:] + columns[-1:],
            "LAYERROWPCT": columns,
            "LAYERCOLPCT": rows,
            "LAYERPCT": rows + columns,
            "TABLEPCT": rows + columns + layers,
        }[area]

    def _value(self, summary: Summary, freed: Sequence[Step]) -> float:
        source, pooled, tests = self.source.field, self.pooled, list[Test]()
        counts_missing = summary.name in ("TOTALN", "MISSING")
        for step in (*self.row, *self.column, *self.layer):
            is_free = step in freed
            is_whole = step.category and (is_free or step.category.is_whole)
            if step.category and not (is_whole and counts_missing and step.field is source):
                tests.append(step.field.is_included if is_free else step.category.test)
        inside = pooled.passing(tests)
        if summary.name in ("COUNT", "TOTALN"):
            return float(pooled.sizes[summary.unweighted][inside].sum())
        if source.is_scale or summary.name in summaries.OF_VALUES:
            return self._of_values(summary, inside)
        inside &= pooled.passing([source.is_valid]) != (summary.name == "MISSING")
        return float(pooled.sizes[summary.unweighted][inside].sum())

    def _of_values(self, summary: Summary, inside: Bools) -> float:
        source = self.source.field
        if source.variables[1:]:
            raise CommandError(f"a multiple-response set has no {summary.name}")
        described = self.pooled.described(
            source, inside, missing=summary.name == "MISSING", weighted=not summary.unweighted
        )
        values, weights = described.moments.values, described.moments.weights
        count = len(values) if weights is None else weights.sum()
        if summary.name in summaries.COUNTS:
            return float(count)
        if (variable := source.variables[0]).is_text:
            raise CommandError(f"{variable.name} is a string variable, and a number is needed", 109)
        if not len(values):
            return np.nan
        if summary.name in ("PTILE", "MEDIAN"):
            return float(described.ordered.averaged(summary.percentile / 100))
        if side := summaries.LIMITS.get(summary.name):
            reach = critical(summary.percentile, count - 1)
            return float(
                described.moments.mean + side * reach * STATISTICS["SEMEAN"].value(described)
            )
        return float(STATISTICS[summary.name].value(described))
