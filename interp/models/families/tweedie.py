"""Tweedie's compound Poisson distribution."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from interp import parallel
from interp.arrays import Floats
from interp.models.families.glm import Distribution
from interp.stats.probability.distributions import special

# The values that one thread takes at a time.
_SHARE = 2048


@dataclass(frozen=True)
class Tweedie(Distribution):
    """The variance is the mean to a power between 1 and 2."""

    power: float

    def variance(self, mean: Floats) -> tuple[Floats, Floats]:
        return mean**self.power, self.power * mean ** (self.power - 1)

    def _kernel(self, y: Floats, mean: Floats) -> Floats:
        p = self.power
        return np.asarray(
            np.where(y > 0, y * mean ** (1 - p), 0) / (1 - p) - mean ** (2 - p) / (2 - p)
        )

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return np.asarray(2 * (self._kernel(y, y) - self._kernel(y, mean)))

    def loglik(self, y: Floats, mean: Floats, scale: float) -> Floats:
        """The series of Dunn and Smyth (2005) is Wright's Bessel function."""
        p, found = self.power, self._kernel(y, mean) / scale
        shape = (2 - p) / (p - 1)
        x = (y / ((p - 1) * scale)) ** shape / ((2 - p) * scale)
        # It takes microseconds a value, and outcomes often repeat.
        values, places = np.unique(x[y > 0], return_inverse=True)
        series = partial(special().log_wright_bessel, shape, 0)
        parts = parallel.each(series, np.array_split(values, len(values) // _SHARE + 1))
        found[y > 0] += np.concatenate(list(parts))[places] - np.log(y[y > 0])
        return np.asarray(found)
