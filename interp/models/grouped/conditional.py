"""The conditional logit: the likelihood of which rows of a group are cases, given how many are."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from interp import parallel
from interp.arrays import Array, Floats, Ints
from interp.data.groups import Groups
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.matrices import weighted_products
from interp.models.engine.optimize import Derivatives
from interp.models.engine.sandwich import RowScores
from interp.models.engine.stream import batches
from interp.models.families.binary import Logit
from interp.models.families.links import LOGIT
from interp.models.model import Model
from interp.models.sample import Sample

# A chance below exp(-_LOST) is lost in the rounding.
_LOST = 37
# In a group this small, any number of cases is likely enough.
_FEW = 12
_TILTS = 60


class ConditionalLogit(Logit):
    """Its `mean` is the probability of a case in a group whose own effect is 0."""


def _tilted(eta: Floats, cases: Ints) -> Floats:
    """Plus a constant for each group, which cancels, but makes its number of cases a likely one."""
    ranked, groups = -np.sort(-eta, axis=0), np.arange(len(cases))
    shift = -(ranked[cases - 1, groups] + ranked[cases, groups]) / 2
    is_high = np.arange(len(eta))[:, None] < cases
    sign = np.where(is_high, -1.0, 1.0)
    for _ in range(_TILTS * (len(eta) > _FEW)):
        surprises = LOGIT.mean(sign * (ranked + shift))
        lacking, surplus = (surprises * is_high).sum(axis=0), (surprises * ~is_high).sum(axis=0)
        is_off = (surplus - lacking) ** 2 > (1 + surplus + lacking) / 4
        if not is_off.any():
            break
        # The slope of this logarithm is always between 0.5 and 2.
        shift[is_off] -= np.log(surplus[is_off] / lacking[is_off]) / 1.25
    return np.asarray(eta + shift)


class _Moments(NamedTuple):
    """Each group's log likelihood, and each row's chance of being a case. `variance` is that of
    the sums of some columns over the cases, added up over the groups.
    """

    loglik: Floats
    chances: Floats
    variance: Floats


def _sums(x: Floats, factors: Floats) -> Floats:
    """In each group, of a (columns, size, groups) array."""
    return np.asarray(np.einsum("csg,sg->cg", x, factors))


def _squares(x: Floats, weights: Floats) -> Floats:
    return weighted_products(x.reshape(len(x), weights.size), weights.ravel())


class _Choices:
    """Groups of one size, with one case each. Arrays have a column for each group."""

    def __init__(self, eta: Floats, y: Array) -> None:
        eta = eta - eta.max(axis=0)
        self._odds = np.exp(eta)
        self._total = self._odds.sum(axis=0)
        self._own = (eta * y).sum(axis=0)

    def loglik(self) -> Floats:
        return np.asarray(self._own - np.log(self._total))

    def moments(self, x: Floats, weights: Floats) -> _Moments:
        chances = self._odds / self._total
        variance = _squares(x - _sums(x, chances)[:, None], chances * weights)
        return _Moments(self.loglik(), chances, variance)


class _Draws:
    """Like `_Choices`, as independent draws that are then held to any number of cases.

    The chance of that number is a Fourier coefficient of the product of the draws' characteristic
    functions. However large a group is, some twenty frequencies give it to the last digit.
    """

    def __init__(self, eta: Floats, y: Array) -> None:
        cases = y.sum(axis=0, dtype=np.intp)
        eta, self._controls = _tilted(eta, cases), len(y) - cases
        self._p, self._q = LOGIT.mean(eta), LOGIT.complement(eta)
        self._unconditional = Logit().loglik(y, eta[None]).sum(axis=0)
        variance = (self._p * self._q).sum(axis=0) + 1e-9
        # By Bernstein's inequality, no number of cases this far off is likely enough to matter.
        far = _LOST / 3 + np.sqrt(_LOST**2 / 9 + 2 * _LOST * variance) + np.sqrt(variance) + 1
        # An odd period keeps the functions from 0.
        self._period = np.fmin(far, np.maximum(cases, self._controls) + 1) // 2 * 2 + 1
        self._highest = np.arccos(np.fmax(1 - _LOST / variance, -1)) * self._period / (2 * np.pi)

    def _waves(self) -> Iterator[tuple[Array, Array]]:
        """At each frequency above 0: its part of each group's chance, and the draws' functions."""
        step = 2j * np.pi / self._period
        for number in range(1, int(self._highest.max()) + 1):
            functions = self._q * np.exp(-number * step)
            functions += self._p
            part = functions.prod(axis=0) * np.exp(number * step * self._controls)
            yield part * (2 / self._period * (number <= self._highest)), functions

    def _loglik(self, parts: Iterable[Array]) -> tuple[Floats, Floats]:
        """With the chance of each group's number."""
        total = sum((part.real for part in parts), 1 / self._period)
        return self._unconditional - np.log(total), total

    def loglik(self) -> Floats:
        return self._loglik(part for part, _ in self._waves())[0]

    def moments(self, x: Floats, weights: Floats) -> _Moments:
        parts, sums = [], []
        chances = self._p / self._period
        both = chances * self._p
        for part, functions in self._waves():
            # At one frequency the draws are still independent, though their chances are complex.
            own = np.divide(self._p, functions, out=functions)
            parts.append(part)
            sums.append(_sums(x, own.real.copy()) + 1j * _sums(x, own.imag.copy()))
            chances += (weighted := part * own).real
            both += (weighted * own).real
        loglik, total = self._loglik(parts)
        chances /= total
        mean, shares = _sums(x, chances), weights / total
        variance = _squares(x, chances * weights - both * shares)
        variance += _squares(_sums(x, self._p) - mean, shares / self._period)
        for part, own in zip(parts, sums, strict=True):
            roots = (own - mean) * np.sqrt(part * shares)
            variance += roots.view(float) @ roots.conj().view(float).T
        return _Moments(loglik, chances, variance)


def _given_cases(eta: Floats, y: Array) -> _Choices | _Draws:
    return (_Choices if np.count_nonzero(y) == y.shape[1] else _Draws)(eta, y)


class ConditionalLikelihood(Likelihood):
    """Every group must have a case and a control, and one weight for all its rows."""

    def __init__(self, model: Model, sample: Sample, y: Array, groups: Groups) -> None:
        super().__init__(model, sample, y)
        self._rows = np.flatnonzero(sample.mask)
        self._residuals = np.empty(sample.size)
        alike = batches(groups, len(self.transform), pairs=False)
        self._batches = [rows.T.copy() for rows in alike]

    def _columns(self, places: Ints) -> tuple[Floats, Floats | float, Floats]:
        """The columns less their group means, the offset, and each group's weight."""
        equation, rows, data = self.model.equations[0], self._rows[places.ravel()], self.sample.data
        x = equation.design.matrix(data, rows).reshape(-1, *places.shape)
        x -= x.mean(axis=1, keepdims=True)
        offset = equation.offset.values(data, rows).reshape(places.shape) if equation.offset else 0
        weights = self.sample.weights
        return x, offset, np.ones(places.shape[1]) if weights is None else weights[places[0]]

    def derivatives(self, theta: Floats) -> Derivatives:
        def of_batch(places: Ints) -> tuple[float, Floats, Floats]:
            x, offset, weights = self._columns(places)
            y = self.y[places]
            draws = _given_cases(np.tensordot(theta, x, 1) + offset, y)
            loglik, chances, information = draws.moments(x, weights)
            self._residuals[places] = y - chances
            gradient = x.reshape(len(x), y.size) @ ((y - chances) * weights).ravel()
            return float(loglik @ weights), gradient, information

        value, gradient, information = zip(*parallel.each(of_batch, self._batches), strict=True)
        return Derivatives(sum(value), np.sum(gradient, axis=0), np.sum(information, axis=0))

    def along(self, theta: Floats, direction: Floats, steps: Sequence[float]) -> Floats:
        def of_batch(places: Ints) -> list[float]:
            x, offset, weights = self._columns(places)
            etas = (np.tensordot(theta + step * direction, x, 1) + offset for step in steps)
            return [float(_given_cases(eta, self.y[places]).loglik() @ weights) for eta in etas]

        return np.asarray(np.sum(list(parallel.each(of_batch, self._batches)), axis=0))

    def scores(self, theta: Floats) -> RowScores:
        """At the last `derivatives`. Only their totals over whole groups mean anything."""
        return RowScores(self.layouts, lambda b: (self.matrices(b), [self._residuals[b.span]]))

    def reach(self, step: Floats) -> tuple[Floats, float]:
        """How far each column strays from its group's mean, and how far this mix of them does."""

        def of_batch(places: Ints) -> Floats:
            x = self._columns(places)[0]
            return np.append(np.abs(x).max(axis=(1, 2)), np.abs(np.tensordot(step, x, 1)).max())

        found = np.max(list(parallel.each(of_batch, self._batches)), axis=0)
        return found[:-1], float(found[-1])
