"""How the cases load on one list of random effects, and the covariances that follow from that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interp.arrays import ALL, Floats, Ints, Rows
from interp.data.groups import factorize


class Part(NamedTuple):
    """Each case has one level of an effect, and a value there: 1, or its covariates' product."""

    levels: Ints
    values: Floats


@dataclass(frozen=True, eq=False)
class Loadings:
    """The `size` levels are numbered on from one part to the next. Each subject has them all.

    A kernel takes rows as (blocks, size), and gives (blocks, size, size).
    """

    subjects: Ints
    parts: Sequence[Part]
    size: int

    def codes(self, part: Part, rows: Rows = ALL) -> Ints:
        """Of a subject's level."""
        return np.asarray(self.subjects[rows] * self.size + part.levels[rows])

    def within(self, place: int, rows: Ints) -> Floats:
        """The kernel of one effect whose levels are independent."""
        part = self.parts[place]
        codes, values = self.codes(part, rows), part.values[rows]
        return np.asarray(
            (codes[:, :, None] == codes[:, None]) * values[:, :, None] * values[:, None]
        )

    def identity(self, rows: Ints) -> Floats:
        return np.asarray(sum(self.within(place, rows) for place in range(len(self.parts))))

    def patterned(self, pattern: Floats, rows: Ints) -> Floats:
        """The kernel of a covariance matrix of the levels."""
        z = np.zeros((*rows.shape, self.size))
        for levels, values in self.parts:
            np.put_along_axis(z, levels[rows][..., None], values[rows][..., None], axis=2)
        subjects = self.subjects[rows]
        return np.asarray(
            np.tensordot(z, pattern, 1)
            @ z.swapaxes(1, 2)
            * (subjects[:, :, None] == subjects[:, None])
        )


class Effects(NamedTuple):
    """The random effects that some case has, numbered through all the lists."""

    # The cases' parts, with these numbers for levels.
    parts: Sequence[Part]
    # A case that has each effect.
    cases: Ints
    # Each list again, with a row for each effect that loads on that effect alone.
    loadings: Sequence[Loadings]

    @classmethod
    def of(cls, lists: Sequence[Loadings]) -> "Effects":
        parts, firsts = list[Part](), list[Ints]()
        for each in lists:
            for part in each.parts:
                groups = factorize(each.codes(part))
                parts.append(Part(groups.codes + np.intp(sum(map(len, firsts))), part.values))
                firsts.append(groups.first)
        cases = np.concatenate(firsts)
        owners = np.repeat(np.arange(len(firsts)), list(map(len, firsts)))
        marks = (1.0 * (owners == place) for place in range(len(parts)))
        alone = [
            Loadings(
                each.subjects[cases],
                [Part(part.levels[cases], next(marks)) for part in each.parts],
                each.size,
            )
            for each in lists
        ]
        return cls(parts, cases, alone)
