"""The groups of cases that EXAMINE describes one by one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import ALL, Floats, Ints
from interp.data.dataset import Variable
from interp.data.groups import Groups, crossed
from interp.models.sample import Sample
from interp.output.table import Path
from interp.spss import style
from interp.spss.categories import Categories
from interp.spss.commands.describe.statistics import Described, Valid
from interp.stats.moments import Moments
from interp.stats.quantiles import Ordered
from interp.syntax.errors import CommandError

MOST_CELLS = 10_000


@dataclass(frozen=True, eq=False)
class Batch:
    """One dependent variable in one cell of the factors."""

    described: Described
    cell: Path
    # Labels may repeat, so this tells the cells apart.
    place: int
    # The valid and the missing cases together.
    total: float
    # Of the valid cases, in the split group's data.
    rows: Ints

    @property
    def labels(self) -> Path:
        return (self.described.title, *self.cell)

    @property
    def moments(self) -> Moments:
        return self.described.moments

    @property
    def ordered(self) -> Ordered:
        return self.described.ordered

    @property
    def varies(self) -> bool:
        return bool(self.moments.range > 0)


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The dependent variables by some crossed factors, or by none."""

    valid: Valid
    dependents: Sequence[Variable]
    factors: Sequence[Variable]
    # Whether the missing values of a factor are groups too.
    reports_missing: bool

    @property
    def stub(self) -> list[str]:
        return ["", *map(style.title_of, self.factors)]

    @cached_property
    def _sample(self) -> Sample:
        factors = () if self.reports_missing else self.factors
        return self.valid.cases.listwise(factors, include=self.valid.include)

    @cached_property
    def _cells(self) -> tuple[Groups, list[Path]]:
        sides = [Categories(self._sample, factor) for factor in self.factors]
        if not sides:
            return self._sample.groups([]), [()] * bool(self._sample.size)
        groups = crossed([side.groups for side in sides])
        if groups.count > MOST_CELLS:
            raise CommandError(
                f"the factors make {groups.count:,} cells, and the limit is {MOST_CELLS:,}", 134
            )
        labels = [[side.labels[code] for code in side.codes[groups.first]] for side in sides]
        return groups, list(zip(*labels, strict=True))

    @cached_property
    def batches(self) -> list[Batch]:
        groups, cells = self._cells
        rows, weights = np.flatnonzero(self._sample.mask), self._sample.weights
        members = groups.members() if self.factors else [np.arange(len(rows))] * len(cells)
        found, size = [], self._sample.data.rows
        for variable in self.dependents:
            usable = self.valid.sample(variable).mask.take(rows)
            each = zip(cells, groups.sums(weights), members, strict=True)
            for place, (cell, total, places) in enumerate(each):
                kept = places if usable.all() else places[usable.take(places)]
                own: Floats | None = None if weights is None else weights.take(kept)
                cases = rows if len(kept) == len(rows) else rows.take(kept)
                moments = Moments(variable.floats(ALL if len(cases) == size else cases), own)
                found.append(Batch(Described(variable, moments), cell, place, total, cases))
        return found

    @property
    def filled(self) -> list[Batch]:
        return [batch for batch in self.batches if len(batch.rows)]

    def of(self, variable: Variable) -> list[Batch]:
        return [batch for batch in self.filled if batch.described.variable is variable]

    def name(self, batch: Batch) -> str:
        return ", ".join(
            f"{f.name} = {label}" for f, label in zip(self.factors, batch.cell, strict=True)
        )
