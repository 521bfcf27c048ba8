"""The functions of Mata that only compute."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from interp.arrays import Array, Floats, ratio
from interp.data import missing
from interp.data.expression import Apply, Function, Read, apply, on_numbers
from interp.stata.commands.mata.values import (
    Nonconformable,
    check_colon,
    copied,
    count,
    matrix,
    numbers,
    operated,
    places,
    plain_number,
    single,
    text,
)
from interp.stata.functions.mathematical import relative_difference
from interp.stata.matrices import is_symmetric, plain
from interp.stata.programming import words
from interp.stats.algebra import as_correlations
from interp.stats.inverses import symmetric_inverse
from interp.stats.probability.distributions import special
from interp.syntax.errors import CommandError, UnsupportedCaseError

Library = dict[str, Callable[..., Any]]


def _square(a: Floats) -> Floats:
    if a.shape[0] != a.shape[1]:
        raise Nonconformable
    return a


def _or_missing(compute: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """Mata answers with missing values where a matrix has no inverse or factor."""

    def guarded(a: Floats) -> Floats:
        try:
            return a * np.nan if np.isnan(_square(a)).any() else compute(a)
        except np.linalg.LinAlgError:
            return a * np.nan

    return guarded


def _inverse(a: Floats) -> Floats:
    scale = np.sqrt(np.abs(a).max(axis=0) * np.abs(a).max(axis=1)[:, None])
    singular = np.linalg.matrix_rank(np.nan_to_num(a / scale)) < len(a)
    return a * np.nan if singular else np.linalg.inv(a)


def _symmetric_inverse(a: Floats) -> Floats:
    if (np.abs(a - a.T) > 1e-6 * np.sqrt(np.abs(np.outer(np.diag(a), np.diag(a)))) + 1e-12).any():
        raise UnsupportedCaseError("invsym() of a matrix that is not symmetric", hint="use luinv()")
    return symmetric_inverse((a + a.T) / 2)


def _unique_rows(a: Array) -> Array:
    keys = a.astype(str) if a.dtype == object else missing.ordered(a)
    return a[np.unique(keys, return_index=True, axis=0)[1]]


def _solved(invert: Callable[[Floats], Floats]) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: _or_missing(invert)(a) @ _same_rows(a, b)[1]


def _same_rows(*parts: Floats) -> tuple[Floats, ...]:
    if len({len(part) for part in parts}) > 1:
        raise Nonconformable
    return parts


def _complete(*parts: Floats) -> list[Floats]:
    """Without the rows that have a missing value. A scalar stands for a column."""
    size = next((len(part) for part in parts if part.shape != (1, 1)), 1)
    parts = _same_rows(*(p.repeat(size, 0) if p.shape == (1, 1) else p for p in parts))
    kept = ~np.isnan(np.hstack(parts)).any(axis=1)
    return [part[kept] for part in parts]


def _cross(*given: Floats) -> Floats:
    """The forms (X, Z), (X, w, Z), (X, xc, Z, zc) and (X, xc, w, Z, zc)."""
    one, rest = matrix(1), [*given]
    if not 2 <= len(rest) <= 5:
        raise Nonconformable
    w = rest.pop(len(rest) // 2) if len(rest) % 2 else one
    constants = [bool(single(c)) for c in rest[1::2]] if len(rest) == 4 else [False, False]
    *sides, w = _complete(*rest[:: len(rest) // 2], w.reshape(-1, 1))
    x, z = (np.hstack([s, *[w**0] * c]) for s, c in zip(sides, constants, strict=True))
    return np.asarray(x.T @ (w * z))


def _mean(x: Floats, w: Floats | None = None) -> Floats:
    x, w = _complete(x, matrix(1) if w is None else w)
    return np.asarray(ratio((w * x).sum(axis=0), w.sum()))


def _variance(x: Floats, w: Floats | None = None) -> Floats:
    x, w = _complete(x, matrix(1) if w is None else w)
    x = x - _mean(x, w)
    return np.asarray(ratio(x.T @ (w * x), w.sum() - 1))


def _order(x: Array, by: Array) -> Floats:
    keys = []
    for column in numbers(by).ravel()[::-1]:
        values = x[:, places(matrix(abs(column)), x.shape[1])[0]]
        ranks = np.unique(values if x.dtype == object else missing.ordered(values), False, True)[1]
        keys.append(ranks * np.sign(column))
    return np.lexsort(keys)[:, None] + 1.0


def _select(x: Array, keep: Array) -> Array:
    if keep.shape not in ((len(x), 1), (1, x.shape[1])):
        raise Nonconformable
    return x.compress(numbers(keep).ravel() != 0, axis=int(keep.shape != (len(x), 1)))


def _shaped(x: Array, side: Array, *, rows: bool) -> Array:
    if not count(side) or x.size % count(side):
        raise Nonconformable
    return x.reshape((count(side), -1) if rows else (-1, count(side)))


def _along(a: Array, values: Array) -> Array:
    """As a row or a column, like the vector."""
    if min(a.shape) > 1:
        raise CommandError("vector required", 3201)
    return values[None] if len(a) == 1 else values[:, None]


def _range(*given: Floats) -> Floats:
    first, last, step = map(single, given)
    steps = np.arange(count(matrix(abs((last - first) / step) + 1e-10)) + 1)
    return np.asarray(first + steps[:, None] * abs(step) * np.sign(last - first))


def _power(a: Floats, power: Floats) -> Floats:
    roots, vectors = np.linalg.eigh(_square(a))
    return np.asarray(vectors * roots ** single(power) @ vectors.T)


def _reductions(side: str, axis: int | None) -> Library:
    def reduced(compute: Callable[..., Any], **more: float) -> Callable[[Floats], Any]:
        return lambda a: compute(a, axis=axis, keepdims=True, **more)

    return {
        f"{side}sum": reduced(np.nansum),
        f"quad{side}sum": reduced(np.nansum),
        f"{side}max": reduced(np.fmax.reduce, initial=np.nan),
        f"{side}min": reduced(np.fmin.reduce, initial=np.nan),
        f"{side}missing": lambda a: reduced(np.sum)(np.isnan(a)),
        f"{side}nonmissing": lambda a: reduced(np.sum)(~np.isnan(a)),
    }


_OF_NUMBERS: Library = {
    **_reductions("", None),
    **_reductions("col", 0),
    **_reductions("row", 1),
    **dict.fromkeys(("cross", "quadcross"), _cross),
    **dict.fromkeys(("variance", "quadvariance"), _variance),
    "all": lambda a: (a != 0).all(),
    "any": lambda a: (a != 0).any(),
    # Stata's function of this name takes y first.
    "atan2": lambda x, y: np.arctan2(y, x),
    "blockdiag": lambda a, b: np.block(
        [[a, np.zeros((len(a), b.shape[1]))], [np.zeros((len(b), a.shape[1])), b]]
    ),
    "char": lambda codes: "".join(chr(int(code)) for code in codes.flat),
    "cholesky": _or_missing(np.linalg.cholesky),
    "cholinv": _or_missing(lambda a: _inverse(a) + 0 * np.linalg.cholesky(a)),
    "cholsolve": _solved(lambda a: _inverse(a) + 0 * np.linalg.cholesky(a)),
    "corr": lambda v: as_correlations(_square(v)),
    "correlation": lambda *given: as_correlations(_variance(*given)),
    "det": lambda a: np.linalg.det(_square(a)),
    "diag": lambda a: np.diag(a.ravel() if 1 in a.shape else np.diag(_square(a))),
    "editmissing": lambda a, value: np.where(np.isnan(a), single(value), a),
    "factorial": lambda a: np.where((a >= 0) & (a % 1 == 0), special().gamma(a + 1), np.nan),
    "hasmissing": lambda a: np.isnan(a).any(),
    "I": lambda n: np.eye(count(n)),
    "invsym": _or_missing(_symmetric_inverse),
    "issymmetric": lambda a: is_symmetric(plain(a)),
    "lowertriangle": lambda a: np.tril(_square(a)),
    "luinv": _or_missing(_inverse),
    "lusolve": _solved(_inverse),
    "makesymmetric": lambda a: np.tril(_square(a)) + np.tril(a, -1).T,
    "matpowersym": _power,
    "mean": _mean,
    "mreldif": lambda a, b: relative_difference(*np.stack([a, b])).max(),
    # In Stata this is an old name of normal().
    "norm": lambda a: np.nan if np.isnan(a).any() else np.linalg.norm(a, 2),
    "pi": lambda: np.pi,
    "pinv": lambda a: a.T * np.nan if np.isnan(a).any() else np.linalg.pinv(a),
    "range": _range,
    "rangen": lambda a, b, n: np.linspace(single(a), single(b), count(n))[:, None],
    "rank": lambda a: np.nan if np.isnan(a).any() else np.linalg.matrix_rank(a),
    "runningsum": lambda a: _along(a, np.nancumsum(a)),
    "selectindex": lambda a: _along(a, np.flatnonzero(a) + 1),
    "symeigenvalues": lambda a: np.linalg.eigvalsh(_square(a))[::-1],
    "trace": lambda a: np.trace(_square(a)),
    "uppertriangle": lambda a: np.triu(_square(a)),
}
_OF_ANYTHING: Library = {
    "anyof": lambda a, value: operated(":==", a, copied(single(value))).any(),
    "colshape": lambda a, n: _shaped(a, n, rows=False),
    "diagonal": lambda a: np.diagonal(a)[:, None],
    "invtokens": lambda a, between=None: (" " if between is None else text(between)).join(a.flat),
    "J": lambda rows, columns, a: np.tile(a, (count(rows), count(columns))),
    "order": _order,
    "rowshape": lambda a, n: _shaped(a, n, rows=True),
    "select": _select,
    "sort": lambda a, by: a[places(_order(a, by), len(a))],
    "tokens": lambda s: np.array(words.split(text(s)), object),
    "uniqrows": _unique_rows,
    "vec": lambda a: a.T.reshape(-1, 1),
}
_STATA_NAMES = {"strtoreal": "real"}


@cache
def find(name: str) -> Callable[..., Any] | None:
    if name in _OF_NUMBERS:
        return lambda *given: matrix(_OF_NUMBERS[name](*map(numbers, given)))
    return _OF_ANYTHING.get(name) or _of_stata(_STATA_NAMES.get(name, name))


def _of_stata(name: str) -> Callable[..., Any] | None:
    """A function of Stata's, applied to each element."""
    topics = ("mathematical", "strings", "distributions", "dates")
    tables = (import_module(f"interp.stata.functions.{topic}").FUNCTIONS for topic in topics)
    found = next((table[name] for table in tables if name in table), None)
    if not isinstance(found, Function | tuple):
        return None

    def compute(*given: Array) -> Any:
        singles = list(map(plain_number, given))
        if None not in singles and (quick := on_numbers(found, len(given))):
            return matrix(quick(*singles))
        check_colon(*given)
        node = apply(found, [Read("", "s" if a.dtype == object else "n") for a in given])
        assert isinstance(node, Apply)
        spread = np.broadcast_arrays(*(given if node.function.sees_tags else map(matrix, given)))
        values = node.function.compute(*(a.flatten() for a in spread))
        return matrix(np.reshape(values, spread[0].shape))

    return compute
