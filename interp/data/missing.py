"""Missing numbers. Each is a NaN, and `.a` to `.z` carry a tag from 1 to 26.

The tag sits in the top bits of the NaN, where it survives a cast to float32 and back. It would
survive arithmetic too, so only code that asks for tags gets them (`NumberColumn.tagged`), and
the evaluator clears them after every function that must not pass them on.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from interp.arrays import Array, Bools, Floats, Ints

_QUIET_NAN = 0x7FF8 << 48
_SHIFT = 46
# BY_TAG[0] is `.`, BY_TAG[1] is `.a`, and so on.
BY_TAG: Floats = (_QUIET_NAN | np.arange(27, dtype=np.int64) << _SHIFT).view(np.float64)
NAMES = (".", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"))
# Numbers from here up are Stata's codes for missing doubles.
LARGEST = 2.0**1023


def tags(values: Any) -> Ints:
    """The tag of each missing value. Meaningless where a value is not missing."""
    return np.asarray(np.minimum(np.asarray(values, float).view(np.int64) >> _SHIFT & 31, 26))


def any_tagged(values: Floats) -> bool:
    """Whether floats or doubles hold any of `.a` to `.z`. As integers, those are the highest."""
    signed, unsigned = (f"{kind}{values.itemsize}" for kind in "iu")
    first = int(BY_TAG[1:2].astype(values.dtype).view(signed)[0])
    negated = first | 1 << 8 * values.itemsize - 1
    return bool(
        values.view(signed).max(initial=0) >= first
        or values.view(unsigned).max(initial=0) >= negated
    )


def untagged(values: Any) -> Floats:
    return np.where(np.isnan(values), np.nan, values)


def blanked(values: Any, gaps: Any) -> Any:
    """Missing where `gaps` is true. Without any, the values keep their type."""
    return np.where(gaps, np.nan, values) if gaps.any() else values


def finite(values: Any) -> Floats:
    """Overflow and division by zero give missing. Tags are cleared."""
    return untagged(bounded(values))


def bounded(values: Any) -> Floats:
    """Like `finite`, for values that hold no tags."""
    if np.fmin.reduce(values, None, np.float64, initial=0) > -LARGEST and (
        np.fmax.reduce(values, None, np.float64, initial=0) < LARGEST
    ):
        return np.asarray(values, np.float64)
    return np.where(np.abs(values) >= LARGEST, np.nan, values)


def ordered(values: Any) -> Floats:
    """Values to compare or sort by: numbers, then `.`, then `.a` to `.z`."""
    values = np.asarray(values, np.float64)
    gaps = np.isnan(values)
    if not gaps.any():
        return np.asarray(values)
    if not any_tagged(values):
        return np.asarray(np.fmin(values, LARGEST))
    return np.where(gaps, LARGEST * (1 + tags(values) / 4096), values)


def name_of(value: float) -> str:
    """How a missing value is written."""
    return NAMES[int(tags(value))]


def named(name: str) -> float:
    return float(BY_TAG[NAMES.index(name)])


@dataclass(frozen=True)
class UserMissing:
    """SPSS's user-missing rule: values that stay in the data and count as missing."""

    values: tuple[float | str, ...] = ()
    range: tuple[float, float] | None = None

    def holds(self, value: Any) -> bool:
        return value in self.values or bool(self.range and self.range[0] <= value <= self.range[1])

    def covers(self, values: Array) -> Bools:
        found = np.zeros(np.shape(values), bool)
        for value in self.values:
            # Against a float, narrow integers would each be widened.
            is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**31
            found |= values == (int(value) if is_whole else value)
        if self.range:
            found |= (values >= self.range[0]) & (values <= self.range[1])
        return found
