"""Mata's values and operators. Every value is a matrix: of floats, or of strings as objects."""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from interp.arrays import Array, Floats, Ints
from interp.data import missing
from interp.syntax.errors import CommandError, UnsupportedCaseError

_ELEMENTWISE: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": lambda a, b: a**b + 0 * a * b,
    "&": lambda a, b: (a != 0) & (b != 0),
    "|": lambda a, b: (a != 0) | (b != 0),
}
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_COMPARISONS |= {"<=": operator.le, ">=": operator.ge}
_OF_TWO_NUMBERS = {sign: _ELEMENTWISE[sign] for sign in "+-*/"} | _COMPARISONS
# The manual lists the operators in an order without saying which of them tie. These are the ways to
# read it: all tie, the colon operators bind less, and none tie.
_RANKS: tuple[Mapping[str, int], ...] = (
    {},
    {"+": 1, "-": 1, "*": 1, "/": 1, "#": 1, "'": 1},
    {"+": 1, ":-": 2, "-": 3, "*": 1, "#": 2, ":/": 3, "/": 4, "'": 5},
)


class Nonconformable(CommandError):
    def __init__(self) -> None:
        super().__init__("conformability error", 3200)


def matrix(value: Any) -> Array:
    """Of a calculation, whose every missing value is a plain one."""
    if type(value) in (float, bool) and abs(value) < missing.LARGEST:
        return np.array(value, float, ndmin=2)
    array = copied(value)
    is_plain = array.dtype == object or (array.size == 1 and abs(array.item()) < missing.LARGEST)
    return array if is_plain else missing.finite(array)


def copied(value: Any) -> Array:
    """Of values that were only moved, so that `.a` to `.z` stay what they are."""
    array = np.array(value, ndmin=2)
    return array.astype(object if array.dtype.kind in "OU" else float, copy=False)


def plain_number(value: Array) -> float | None:
    """What a matrix holds, if that is one number and is not missing. Loops are mostly of those."""
    number = value.item() if value.size == 1 else None
    return number if type(number) is float and number == number else None


def numbers(value: Array) -> Floats:
    if value.dtype == object:
        raise CommandError("type mismatch: string found where real required", 3250)
    return value


def single(value: Array) -> Any:
    if value.shape != (1, 1):
        raise Nonconformable
    return value.item()


def text(value: Array) -> str:
    if value.dtype != object:
        raise CommandError("type mismatch: real found where string required", 3254)
    return str(single(value))


def count(value: Array) -> int:
    number = single(numbers(value))
    if not 0 <= number < 2**31:
        raise CommandError("argument out of range", 3300)
    return int(number)


def is_true(value: Array) -> bool:
    return bool(single(numbers(value)) != 0)


def places(index: Array | None, size: int) -> Ints:
    """From 0. No index, or a missing one, means all."""
    if index is None or (index.size == 1 and np.isnan(numbers(index)).all()):
        return np.arange(size)
    if min(index.shape) > 1 or not ((numbers(index) >= 1) & (index < size + 1)).all():
        raise CommandError("subscript invalid", 3301)
    return index.ravel().astype(np.intp) - 1


def one_cell(indices: Sequence[Array | None], shape: tuple[int, ...]) -> tuple[Ints, ...] | None:
    """A quick index for subscripts that are single numbers within the shape."""
    at = [None if index is None else plain_number(index) for index in indices]
    if len(at) == 1 and 1 in shape:
        at.insert(shape[0] != 1, 1)
    if len(at) != 2 or not all(x and 1 <= x <= size for x, size in zip(at, shape, strict=True)):
        return None
    return tuple(np.array(x, np.intp, ndmin=2) - 1 for x in at)


def joined(parts: Sequence[Array], axis: int) -> Array:
    if len({part.dtype for part in parts}) > 1:
        raise CommandError("type mismatch", 3250)
    if len({part.shape[1 - axis] for part in parts}) > 1:
        raise Nonconformable
    return np.concatenate(parts, axis)


def check_colon(*parts: Array) -> None:
    """One of them must have the shape of the result."""
    if len({part.shape for part in parts}) == 1:
        return
    shape = tuple(
        next((n for n in side if n != 1), 1) for side in zip(*(p.shape for p in parts), strict=True)
    )
    fits = all(n in (1, m) for part in parts for n, m in zip(part.shape, shape, strict=True))
    if not fits or shape not in (part.shape for part in parts):
        raise Nonconformable


def operated(sign: str, a: Array, b: Array) -> Array:
    plain = sign.removeprefix(":")
    if (quick := _OF_TWO_NUMBERS.get(plain)) and (x := plain_number(a)) is not None:
        y = plain_number(b)
        if y is not None and (y or plain != "/"):
            return matrix(quick(x, y))
    if sign in ("..", "::"):
        first, last = single(numbers(a)), single(numbers(b))
        steps = np.arange(count(matrix(abs(last - first))) + 1)
        values = matrix(first + steps * np.sign(last - first))
        return values if sign == ".." else values.T
    if sign in ("==", "!=") and (a.shape, a.dtype) != (b.shape, b.dtype):
        return matrix(sign == "!=")
    if plain == "*" and a.dtype != b.dtype and (sign != plain or (1, 1) in (a.shape, b.shape)):
        check_colon(a, b)
        times, texts = (b, a) if a.dtype == object else (a, b)
        return copied(texts * np.fmax(times, 0).astype(int).astype(object))
    if sign == "#":
        return matrix(np.kron(numbers(a), numbers(b)))
    if sign in ("*", "'") and (1, 1) not in (a.shape, b.shape):
        if a.shape[1] != b.shape[0]:
            raise Nonconformable
        return matrix(numbers(a) @ numbers(b))
    if sign == "/":
        single(b)
    elif sign == "^":
        single(a), single(b)
    elif sign == plain and sign not in "*'" and a.shape != b.shape:
        raise Nonconformable
    check_colon(a, b)
    if not (a.dtype == b.dtype == object and plain in ("+", *_COMPARISONS)):
        a, b = numbers(a), numbers(b)
    if plain not in _COMPARISONS:
        return matrix(_ELEMENTWISE[plain.replace("'", "*")](a, b))
    found = _COMPARISONS[plain](*(x if x.dtype == object else missing.ordered(x) for x in (a, b)))
    return matrix(found if sign != plain else found.any() if sign == "!=" else found.all())


def _reduced(signs: list[str], parts: list[Array], ranks: Mapping[str, int]) -> Array:
    while signs:
        at = max(range(len(signs)), key=lambda i: ranks.get(signs[i], 0))
        parts[at : at + 2] = [operated(signs.pop(at), parts[at], parts[at + 1])]
    return parts[0]


def chained(signs: Sequence[str], parts: Sequence[Array]) -> Array:
    """A run of sums, or of products. It is refused if the ranks of its operators matter."""
    if len(signs) == 1:
        return operated(signs[0], *parts)
    kinds = set(signs)
    if len(kinds) == 1 or kinds <= {"+", "-", "*", "/"} or kinds == {"*", "'"}:
        return _reduced([*signs], [*parts], {})
    results = []
    for ranks in _RANKS:
        with suppress(Nonconformable):
            results.append(_reduced([*signs], [*parts], ranks))
    if not results:
        raise Nonconformable
    first = results[0]
    size = 0 if first.dtype == object else np.nan_to_num(np.abs(first)).max(initial=0)
    for other in results[1:]:
        if other.shape != first.shape or (
            first.dtype != object and not np.allclose(first, other, 0, 1e-8 * size, equal_nan=True)
        ):
            what = f"a Mata expression that mixes {' and '.join(sorted(kinds))} without parentheses"
            raise UnsupportedCaseError(what, hint="its result depends on which comes first")
    return first
