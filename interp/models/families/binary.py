"""Models for an outcome of 0 or 1, and for the successes in several trials."""

from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Floats
from interp.models.families.links import LOGIT, Link
from interp.models.family import Family, RowDerivatives
from interp.stats.probability.distributions import log_choose, times_log

# Within these log odds, a row's log likelihood keeps ten digits in its plainest form.
_LONG_ODDS = 10


@dataclass(frozen=True)
class Binary(Family):
    """`y` is 0 or 1, or has two rows: successes and trials. `mean` is one row, the probability
    of a success. The log likelihood is that of the single trials.
    """

    link: Link = LOGIT
    fisher: bool = False

    @staticmethod
    def counts(y: Floats) -> tuple[Floats, Floats]:
        """Successes and failures."""
        return (y, 1 - y) if y.ndim == 1 else (y[0], y[1] - y[0])

    def _value(self, y: Floats, tails: tuple[Floats, Floats]) -> Floats:
        successes, failures = self.counts(y)
        return np.asarray(successes * tails[0] + failures * tails[1])

    def loglik(self, y: Floats, eta: Floats) -> Floats:
        return self._value(y, self.link.log_tails(eta[0]))

    def derivatives(self, y: Floats, eta: Floats) -> RowDerivatives:
        successes, failures = self.counts(y)
        tails = self.link.log_tails(eta[0])
        rising, falling = self.link.hazards(eta[0], tails)
        up, down = successes * rising, failures * falling
        if self.fisher:
            curvature = (successes + failures) * rising * falling
        else:
            bend = self.link.bend(eta[0])
            curvature = up * (rising - bend) + down * (falling + bend)
        return RowDerivatives(self._value(y, tails), [up - down], {(0, 0): curvature})

    def start(self, y: Floats, weights: Floats | None) -> Floats:
        successes, failures = (np.average(count, weights=weights) for count in self.counts(y))
        return self.link.predictor(np.array([successes / (successes + failures)]))

    def mean(self, eta: Floats) -> Floats:
        return self.link.mean(eta[:1])

    def expected(self) -> "Binary":
        return replace(self, fisher=True)

    @property
    def error_variance(self) -> float | None:
        return self.link.variance


class Binomial(Binary):
    """The log likelihood of the counts, which includes ln C(trials, successes)."""

    def _value(self, y: Floats, tails: tuple[Floats, Floats]) -> Floats:
        if y.ndim == 1:
            return super()._value(y, tails)
        return np.asarray(super()._value(y, tails) + log_choose(y[1], y[0]))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        """Each row's share."""
        successes, failures = self.counts(y)
        trials = successes + failures
        saturated = sum(times_log(count, count / trials) for count in (successes, failures))
        return np.asarray(2 * (saturated - Binary(self.link).loglik(y, eta)))

    def pearson(self, y: Floats, eta: Floats) -> Floats:
        """Each row's Pearson residual."""
        successes, failures = self.counts(y)
        p, q = self.link.mean(eta[0]), self.link.complement(eta[0])
        gap = successes * q - failures * p
        return np.where(gap == 0, 0, gap / np.sqrt((successes + failures) * p * q))


class Logit(Binary):
    """Binary(LOGIT) for an outcome of 0 or 1, in fewer operations."""

    def loglik(self, y: Floats, eta: Floats) -> Floats:
        return self._parts(y, eta[0])[0]

    def derivatives(self, y: Floats, eta: Floats) -> RowDerivatives:
        value, odds, rest, turned = self._parts(y, eta[0])
        p = np.divide(odds, rest, out=odds)
        if turned is None:
            score = y - p
        else:
            score = y - np.maximum(p, np.divide(turned, rest, out=turned), out=turned)
        return RowDerivatives(value, [score], {(0, 0): np.divide(p, rest, out=rest)})

    @staticmethod
    def _parts(y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats, Floats | None]:
        """The log likelihood, the odds, and those plus 1. If some are long, all are those of the
        less likely outcome, which cannot overflow, and the last part is 1 where that is failure.
        """
        if eta.max(initial=0) < _LONG_ODDS:
            odds, turned, value = np.exp(eta), None, y * eta
        else:
            odds, turned = np.abs(eta), (eta > 0).astype(np.float64)
            np.exp(np.negative(odds, out=odds), out=odds)
            value = y - turned
            value *= eta
        rest = odds + 1
        is_plain = turned is None and eta.min(initial=0) > -_LONG_ODDS
        # `log` takes a third of the time.
        value -= np.log(rest) if is_plain else np.log1p(odds)
        return value, odds, rest, turned
