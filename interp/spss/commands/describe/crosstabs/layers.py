"""Counts the cases of one request into a two-way table for each layer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from interp.arrays import Floats
from interp.lockstep import shared
from interp.models.samples import counts_of
from interp.output.table import Path
from interp.spss.categories import Categories
from interp.stats.counts.contingency import Crosstab
from interp.syntax.errors import CommandError

MOST_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Layer:
    labels: Path
    # With every category of the request, whether it occurs in this layer or not.
    full: Crosstab
    rows: Categories
    columns: Categories

    @cached_property
    def table(self) -> Crosstab:
        return self.full.trimmed

    @property
    def is_numeric(self) -> bool:
        return not (self.rows.variable.is_text or self.columns.variable.is_text)

    @property
    def scores(self) -> tuple[Floats, Floats]:
        """Of the rows and the columns that `table` has."""
        rows, columns = self.full.present
        return self.rows.scores[rows], self.columns.scores[columns]

    @property
    def constant(self) -> str:
        """Why there are no statistics, if that is so."""
        sides = zip((self.rows, self.columns), self.table.counts.shape[:2], strict=True)
        names = [side.title for side, size in sides if size < 2]
        verb = "is a constant" if len(names) == 1 else "are constants"
        return f"No statistics are computed because {' and '.join(names)} {verb}." if names else ""

    @cached_property
    def diagonal(self) -> Floats | None:
        """1 in the cells of `table` where the two values agree. None if only one is a string."""
        if self.rows.variable.is_text != self.columns.variable.is_text:
            return None
        rows, columns = self.full.present
        return np.equal.outer(self.rows.values[rows], self.columns.values[columns]).astype(float)


@dataclass(frozen=True, eq=False)
class Layered:
    """The last control variable is the outermost. After them `counts` has the rows, the columns,
    and any samples that run in lockstep.
    """

    rows: Categories
    columns: Categories
    controls: Sequence[Categories]
    counts: Floats

    @classmethod
    def of(cls, sides: Sequence[Categories], weights: Floats | None) -> "Layered":
        rows, columns, *controls = sides
        order = [*reversed(controls), rows, columns]
        _check_size(list(map(len, order)))
        return cls(rows, columns, order[:-2], counts_of([e.groups for e in order], weights))

    @property
    def title(self) -> str:
        sides = (self.rows, self.columns, *reversed(self.controls))
        return " * ".join(side.title for side in sides)

    @property
    def stub(self) -> list[str]:
        return [control.title for control in self.controls]

    @cached_property
    def layers(self) -> list[Layer]:
        """Those that have cases. Each control variable ends with a total."""
        counts = self.counts
        if not counts.size:
            return []
        for axis in range(len(self.controls)):
            counts = np.concatenate([counts, counts.sum(axis=axis, keepdims=True)], axis=axis)
        labels = product(*([*control.labels, "Total"] for control in self.controls))
        tables = counts.reshape(-1, *counts.shape[len(self.controls) :])
        return [
            Layer(path, Crosstab(table), self.rows, self.columns)
            for path, table in zip(labels, tables, strict=True)
            if shared(table.any(axis=(0, 1)))
        ]


def _check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > MOST_CELLS:
        size = " x ".join(map(str, shape))
        raise CommandError(f"a table of {size} has more than {MOST_CELLS:,} cells", 134)
