"""The chances of an outcome's categories, with their exact derivatives.

By differences, each of many linear predictors would have all the chances worked out twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from interp.arrays import ALL, Floats
from interp.models.families.latent import Unparallel
from interp.models.families.multinomial import Multinomial
from interp.models.families.ordinal import Ordinal
from interp.models.family import Family
from interp.models.postestimation.prediction import Expanded, Points


@dataclass(frozen=True)
class Chances:
    """A response. `places` are those of the categories that are asked for."""

    family: Family
    places: Sequence[int]
    offsets: bool = True

    def __call__(self, xb: Floats, points: Points) -> Floats:
        return self.family.mean(self._eta(xb, points))[list(self.places)]

    def _eta(self, xb: Floats, points: Points) -> Floats:
        return points.with_offsets(xb) if self.offsets else xb

    @property
    def is_cumulative(self) -> bool:
        return not isinstance(self.family, Multinomial)

    def expanded(self, xb: Floats, points: Points) -> Expanded:
        """Of all the categories."""
        family, eta = self.family, self._eta(xb, points)
        if isinstance(family, Multinomial):
            return _Shares(family, eta)
        assert isinstance(family, Unparallel) or (isinstance(family, Ordinal) and not family.scaled)
        return _Cumulative(family, eta)


class _Shares:
    def __init__(self, family: Multinomial, eta: Floats) -> None:
        self._others, self.value = family.others, family.mean(eta)
        self.spans = [ALL] * len(eta)
        self.first = [self._with_own(self.value * -self.value[j], j) for j in self._others]

    @staticmethod
    def _with_own(changes: Floats, own: int) -> Floats:
        """Given the changes in the other chances. All of them add up to 0."""
        changes[own] = 0
        changes[own] = -changes.sum(axis=0)
        return changes

    def second(self, rates: Mapping[int, Floats]) -> list[Floats]:
        p, moves = self.value, np.zeros(self.value.shape)
        for number, rate in rates.items():
            moves[self._others[number]] = rate
        moves -= (p * moves).sum(axis=0)
        # The derivative of a product of two chances is that product times the sum of their moves.
        pairs = zip(self.first, self._others, strict=True)
        return [self._with_own(first * (moves + moves[j]), j) for first, j in pairs]


class _Cumulative:
    """A cut point moves only the two chances on either side of it."""

    def __init__(self, family: Ordinal | Unparallel, eta: Floats) -> None:
        self._is_parallel = isinstance(family, Ordinal)
        self._link = family.link if isinstance(family, Ordinal) else family.law
        self._cuts = eta[1:] - eta[0] if self._is_parallel else -eta
        self.value, self._density = family.mean(eta), self._link.slope(self._cuts)
        self.spans = [ALL] * self._is_parallel + [slice(j, j + 2) for j in range(len(self._cuts))]
        self.first = self._by_predictor(self._density)

    def _by_predictor(self, by_cut: Floats) -> list[Floats]:
        """From the derivative of each cumulative chance by its own cut point."""
        pairs = np.stack([by_cut, -by_cut], axis=1)
        if not self._is_parallel:
            return list(pairs[:, ::-1])
        return [-np.diff(by_cut, axis=0, prepend=0, append=0), *pairs]

    def second(self, rates: Mapping[int, Floats]) -> list[Floats]:
        moves = np.zeros(self._cuts.shape)
        for number, rate in rates.items():
            moves[ALL if self._is_parallel else number] = -rate
        return self._by_predictor(self._density * self._link.bend(self._cuts) * moves)
