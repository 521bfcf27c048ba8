"""Runs Mata's statements."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, cast

import numpy as np
from lark import Token, Tree

from interp.arrays import Array, frozen
from interp.data import missing
from interp.output.items import Text
from interp.output.numbers import General
from interp.output.table import Column, Ruled, Table
from interp.stata import style
from interp.stata.commands.mata import library, values
from interp.stata.commands.mata.bridge import Bridge, View
from interp.stata.commands.mata.reading import Node
from interp.stata.commands.mata.values import (
    Nonconformable,
    copied,
    is_true,
    matrix,
    numbers,
    places,
)
from interp.stata.context import StataContext
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.source import Statement

_FORMAT = General(12)
_MOST_SHOWN = 100_000
_OTHER_NAMES = {
    "assert": "assert_",
    "uniform": "runiform",
    "st_sstore": "st_store",
    "st_sview": "st_view",
}
# They need no more than the shape, and loops call them at every round.
_OF_SHAPES: dict[str, Callable[[int, int], int]] = {
    "rows": lambda rows, _: rows,
    "cols": lambda _, columns: columns,
    "length": lambda rows, columns: rows * columns,
}


def built_in(name: str, ctx: StataContext) -> Callable[..., Any] | None:
    known = _OTHER_NAMES.get(name, name)
    if name[0] != "_" and hasattr(Bridge, known):
        return cast("Callable[..., Any]", getattr(Bridge(ctx), known))
    return _OF_SHAPES.get(name) or library.find(known)


@lru_cache(1024)
def _numeral(text: str) -> Array:
    return frozen(copied(missing.named(text)) if text in missing.NAMES else matrix(float(text)))


@dataclass(frozen=True)
class Memory:
    """As in Stata, a statement that fails does not undo what it changed here."""

    goes_with_clear_all = is_mata = True
    variables: dict[str, Array | View] = field(default_factory=dict)
    functions: dict[str, Node] = field(default_factory=dict)


@dataclass(frozen=True)
class _Jump:
    kind: str
    value: Array | None = None


class Machine:
    """Has a method for each rule of the grammar, which is given the rule's children."""

    def __init__(self, ctx: StataContext, variables: dict[str, Array | View]) -> None:
        self.ctx, self.variables = ctx, variables
        # Matrices that nothing else refers to, whose elements may be set in place.
        self._own: set[str] = set()

    def run(self, node: Node) -> Any:
        return getattr(self, f"_{node.data}")(*node.children)

    def value(self, node: Node) -> Array:
        found: Array | None = self.run(node)
        if found is None:
            raise CommandError("a function that returns nothing is used as a value", 3000)
        return found

    def _located(self, line: Statement, node: Node) -> Any:
        try:
            return self.run(node)
        except CommandError as error:
            error.statement = error.statement or line
            raise

    def _block(self, *statements: Node) -> _Jump | None:
        return next(filter(None, map(self.run, statements)), None)

    def _choice(self, condition: Node, *branches: Node) -> Any:
        return self._block(*branches[not is_true(self.value(condition)) :][:1])

    def _counted(self, first: Node | None, test: Node | None, step: Node | None, body: Node) -> Any:
        if first:
            self.run(first)
        while test is None or is_true(self.value(test)):
            if (jump := self.run(body)) and jump.kind != "continue":
                return jump if jump.kind == "return" else None
            if step:
                self.run(step)
        return None

    def _loop(self, test: Node, body: Node) -> Any:
        return self._counted(None, test, None, body)

    def _repeated(self, body: Node, test: Node) -> Any:
        if (jump := self.run(body)) and jump.kind != "continue":
            return jump if jump.kind == "return" else None
        return self._loop(test, body)

    def _leave(self, result: Node | None) -> _Jump:
        return _Jump("return", self.value(result) if result else None)

    def _jump(self, kind: Token) -> _Jump:
        return _Jump(kind.value)

    def _note(self, *_: Token) -> None:
        """For Mata's compiler alone."""

    def _definition(self, *parts: Any) -> None:
        self.ctx.part(Memory).functions[parts[-3].value] = Tree("", list(parts[-2:]))

    def _declaration(self, *words: Token) -> None:
        blank = "" if "string" in words else np.nan
        empty = matrix(blank) if "scalar" in words else matrix(blank)[:0, :0]
        for name in (word.value for word in words if word.type == "NAME"):
            self.variables.setdefault(name, empty)

    def _effect(self, node: Node) -> None:
        found = self.run(node)
        if found is None or node.data in ("assign", "step") or not found.size or self.ctx.muted:
            return
        if found.shape == (1, 1):
            self.ctx.emit(Text(f"  {style.DisplayFormat(12, _FORMAT).text(found.item())}"))
            return
        if found.size > _MOST_SHOWN:
            self.ctx.skip(f"a Mata matrix of over {_MOST_SHOWN:,} elements is not shown")
            return
        columns = [Column(str(j + 1), _FORMAT, 14) for j in range(found.shape[1])]
        table = Table("", columns, [""], look=Ruled(4, top=False), id="mata")
        for number, row in enumerate(found.tolist(), 1):
            table.add(str(number), [x if x == x else missing.name_of(x) for x in row])
        self.ctx.emit(table)

    def _number(self, token: Token) -> Array:
        return _numeral(token.value)

    def _string(self, token: Token) -> Array:
        return matrix(token[2:-2] if token[0] == "`" else token[1:-1])

    def _variable(self, name: Token) -> Array:
        self._own.discard(name.value)
        return self._read(self._held(name.value))

    def _held(self, name: str) -> Array | View:
        if name not in self.variables:
            raise CommandError(f"{name} not found", 3499)
        return self.variables[name]

    def _read(self, found: Array | View) -> Array:
        return found.read(self.ctx) if isinstance(found, View) else found

    def _glance(self, node: Node) -> Array | View:
        """For a use that keeps no reference to the matrix, and reads no more than it must."""
        return self._held(node.children[0].value) if node.data == "variable" else self.value(node)

    def _inner(self, node: Node) -> Array:
        return self.value(node)

    def _either(self, condition: Node, *choices: Node) -> Array:
        return self.value(choices[not is_true(self.value(condition))])

    def _stacked(self, *parts: Node) -> Array:
        return values.joined([self.value(part) for part in parts], 0)

    def _joined(self, *parts: Node) -> Array:
        return values.joined([self.value(part) for part in parts], 1)

    def _pair(self, left: Node, sign: Token, right: Node) -> Array:
        first = self.value(left)
        if sign[0] in "&|":
            settled = is_true(first) == (sign[0] == "|")
            return matrix(is_true(first if settled else self.value(right)))
        return values.operated(sign.value, first, self.value(right))

    def _chain(self, *parts: Any) -> Array:
        signs, terms = [sign.value for sign in parts[1::2]], map(self.value, parts[::2])
        turned = [a.T if s == "'" else a for a, s in zip(terms, [*signs, ""], strict=True)]
        return values.chained(signs, turned)

    def _negated(self, _: Token, node: Node) -> Array:
        return matrix(0 - numbers(self.value(node)))

    def _denied(self, node: Node) -> Array:
        return matrix(numbers(self.value(node)) == 0)

    def _turned(self, node: Node) -> Array:
        return self.value(node).T

    def _step(self, *parts: Any) -> Array:
        before = isinstance(parts[0], Token)
        sign, node = parts if before else parts[::-1]
        old = numbers(self.value(node))
        new = self._set(node, values.operated(":" + sign[0], old, _numeral("1")))
        return new if before else old

    def _cells(self, node: Node, whole: Array | View) -> Any:
        """The index of what the subscripts pick."""
        given: list[Any] = [index and self.value(index) for index in node.children[1:]]
        shape = whole.shape
        is_plain = node.data == "picked" and not isinstance(whole, View)
        if is_plain and (cell := values.one_cell(given, shape)):
            return cell
        sides = [*shape] if node.data == "picked" and len(given) == 2 else [max(shape)]
        if node.data == "corners":
            ends = numbers(given[0])
            sides = [*shape] if ends.shape[1] == 2 else sides
            if max(ends.shape) > 2 or not ends.size:
                raise CommandError("subscript invalid", 3301)
            lows, highs = (
                np.nan_to_num(ends[0], nan=1),
                np.where(np.isnan(ends[-1]), sides, ends[-1]),
            )
            if (lows < 1).any() or (highs > sides).any() or (lows > highs + 1).any():
                raise CommandError("subscript invalid", 3301)
            given = [matrix(np.arange(a, b + 1)) for a, b in zip(lows, highs, strict=True)]
        at = [places(index, size) for index, size in zip(given, sides, strict=True)]
        if len(at) == 2:
            return np.ix_(*at)
        if 1 not in shape:
            raise CommandError("subscript invalid", 3301)
        # A scalar is a row or a column, as its subscript is.
        is_row = shape[0] == 1 and (shape[1] != 1 or given[0] is None or len(given[0]) == 1)
        return np.ix_(*(at[0], np.zeros(1, int))[:: -1 if is_row else 1])

    def _picked(self, node: Node, *indices: Node | None, kind: str = "picked") -> Array:
        whole = self._glance(node)
        return self._read(whole[self._cells(Tree(kind, [node, *indices]), whole)])

    def _corners(self, node: Node, ends: Node) -> Array:
        return self._picked(node, ends, kind="corners")

    def _assign(self, target: Node, source: Node) -> Array:
        return self._set(target, self.value(source))

    def _set(self, target: Node, new: Array) -> Array:
        if target.data == "variable":
            self._own.discard(name := target.children[0].value)
            self.variables[name] = new
            return new
        if target.data not in ("picked", "corners") or target.children[0].data != "variable":
            raise CommandError("invalid lval: this cannot be assigned to", 3000)
        name = target.children[0].children[0].value
        cells = self._cells(target, self._held(name))
        # Read again, since a subscript may have assigned to it.
        whole = self._held(name)
        if isinstance(whole, View):
            whole[cells].write(new, self.ctx)
            return new
        if whole.dtype != new.dtype:
            raise CommandError("type mismatch", 3250)
        if whole[cells].shape != new.shape:
            raise Nonconformable
        self.variables[name] = whole = whole if name in self._own else whole.copy()
        whole[cells] = new
        self._own.add(name)
        return new

    def _called(self, token: Token, *arguments: Node) -> Array | None:
        name = token.value
        if own := self.ctx.part(Memory).functions.get(name):
            return self._call(own.children[0], own.children[1], arguments)
        function = built_in(name, self.ctx)
        if function is None:
            raise UnsupportedError(f"Mata's function {name}()")
        given: list[Any]
        if name in _OF_SHAPES:
            given = [side for argument in arguments for side in self._glance(argument).shape]
        else:
            given = [*map(self.value, arguments[name in ("st_view", "st_sview") :])]
        try:
            found = function(*given)
        except (TypeError, ValueError, IndexError, AttributeError):
            hint = "their number, type or shape is wrong, or dosps lacks this form of it"
            raise CommandError(f"{name}() cannot take these arguments", 3001, hint=hint) from None
        if not isinstance(found, View):
            return None if found is None else copied(found)
        if not (target := _name_in(arguments[0])):
            raise CommandError(f"the first argument of {name}() must be a name", 3000)
        self.variables[target] = found
        return None

    def _passed(self, argument: Node) -> Array | View:
        """A view stays a view."""
        if argument.data != "variable":
            return self.value(argument)
        self._own.discard(argument.children[0])
        return self._held(argument.children[0])

    def _call(self, parameters: Node, body: Node, arguments: tuple[Node, ...]) -> Array | None:
        """A function may change the variables that it is given."""
        listed = [parameter.children for parameter in parameters.children]
        required = next((place for place, words in enumerate(listed) if "|" in words), len(listed))
        if not required <= len(arguments) <= len(listed):
            raise CommandError(f"expected {required} arguments but received {len(arguments)}", 3001)
        names, given = [words[-1].value for words in listed], [*map(self._passed, arguments)]
        inner = Machine(self.ctx, dict(zip(names, given, strict=False)))
        jump = inner.run(body)
        targets = [*map(_name_in, arguments)]
        for name, old, target in zip(names, given, targets, strict=False):
            if target and inner.variables[name] is not old:
                if targets.count(target) > 1:
                    raise UnsupportedCaseError(f"changing {target} where it is passed twice")
                self.variables[target] = inner.variables[name]
        return jump.value if jump else None


def _name_in(argument: Node) -> str:
    """Of `x` or `x = .`, which a function may change. Empty for any other argument."""
    target = argument.children[0] if argument.data == "assign" else argument
    return str(target.children[0]) if target.data == "variable" else ""
