"""Linear equations whose errors are correlated: seemingly unrelated regressions and VARs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Array, Floats
from interp.models.centred import Centred
from interp.models.design import Design
from interp.models.engine.products import centres
from interp.models.engine.stream import Stream
from interp.models.sample import Sample
from interp.stats.algebra import independent, inverse
from interp.syntax.errors import CommandError

_MOST_ITERATIONS = 16_000


@dataclass(frozen=True, eq=False)
class System:
    """`y` has a column for each design. Coefficients are the active columns' of each in turn."""

    designs: Sequence[Design]
    sample: Sample
    y: Stream

    @cached_property
    def _shifts(self) -> list[Floats]:
        return [
            np.zeros(len(d.estimated)) if d.constant is None else centres(d, self.sample)
            for d in self.designs
        ]

    @cached_property
    def owners(self) -> Array:
        """Each coefficient's equation."""
        return np.repeat(range(len(self.designs)), [len(d.estimated) for d in self.designs])

    @cached_property
    def _columns(self) -> tuple[Stream, Array]:
        """The distinct designs' centred columns, then `y`, and which is each coefficient's."""
        shifts = dict(zip(self.designs, self._shifts, strict=True))
        first, *others = (Stream.of(d, self.sample, shift) for d, shift in shifts.items())
        ends = dict(zip(shifts, np.cumsum([len(shift) for shift in shifts.values()]), strict=True))
        places = [np.arange(ends[d] - len(shifts[d]), ends[d]) for d in self.designs]
        return first.beside(*others, self.y).held(), np.concatenate(places)

    @cached_property
    def _products(self) -> tuple[Floats, Floats]:
        x, places = self._columns
        sums = x.products(self.sample.weights)[places]
        return sums[:, places], sums[:, -self.y.count :]

    def solved(self, covariance: Floats) -> tuple[Floats, Centred, Floats]:
        """By generalized least squares: the coefficients, their variance, and the residuals'
        covariance with the divisor N.
        """
        if not independent(covariance).all():
            raise CommandError("covariance matrix of errors is singular", 506)
        (xx, xy), (x, places), owners = self._products, self._columns, self.owners
        precision = inverse(covariance)[owners]
        variance = inverse(xx * precision[:, owners])
        b, left = variance @ (xy * precision).sum(axis=1), np.eye(x.count)[-self.y.count :]
        left[owners, places] = -b
        errors = x.turned(left).products(self.sample.weights) / self.sample.total
        uncentring = np.eye(len(b))
        for number, design in enumerate(self.designs):
            if design.constant is not None:
                own = np.flatnonzero(owners == number)
                uncentring[own[design.constant], own] -= self._shifts[number]
        return uncentring @ b, Centred(uncentring, variance), errors

    @cached_property
    def covariance(self) -> Floats:
        """Of the residuals of least squares, equation by equation."""
        return self.solved(np.eye(self.y.count))[2]

    def iterated(self) -> Floats:
        """The errors' covariance at which the coefficients no longer move."""
        covariance, before = self.covariance, np.array([np.inf])
        for _ in range(_MOST_ITERATIONS):
            b, _, errors = self.solved(covariance)
            if (np.abs(b - before) / (np.abs(b) + 1)).max() < 1e-6:
                return covariance
            covariance, before = errors, b
        raise CommandError("convergence not achieved", 430)

    def loglik(self, errors: Floats) -> float:
        log_determinant = np.linalg.slogdet(errors)[1]
        return float(
            -self.sample.n / 2 * (log_determinant + self.y.count * np.log(2 * np.pi * np.e))
        )
