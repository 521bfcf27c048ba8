"""Evaluation one row at a time, for results that read their own earlier rows.

The expression becomes Python source. No text of the script enters that source: every value and
function is passed in under a made-up name.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from interp.arrays import Array
from interp.data.expression import INLINE_NAMES, Apply, Constant, Node, call_once
from interp.syntax.errors import CommandError


class Program:
    """Python source under construction, with the objects that it refers to.

    Each value gets a statement of its own, so no expression is too deep for Python's parser.
    """

    def __init__(self, leaf: Callable[[Node], str | None]) -> None:
        """`leaf` gives the source for a node that the caller reads itself, else None."""
        self._leaf = leaf
        self._objects: dict[str, Any] = dict(INLINE_NAMES)
        self._lines = ["def program():"]
        self._depth = 1

    def refer(self, thing: Any) -> str:
        name = f"_{len(self._objects)}"
        self._objects[name] = thing
        return name

    def line(self, text: str) -> None:
        self._lines.append(" " * self._depth + text)

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.line(opening)
        self._depth += 1
        yield
        self._depth -= 1

    def hold(self, source: str) -> str:
        """The name of a new local that is given this value."""
        name = f"v{len(self._lines)}"
        self.line(f"{name} = {source}")
        return name

    def value(self, node: Node) -> str:
        """Adds the lines that work out the node in the current row, and gives the result's name."""
        if isinstance(node, Constant):
            return self.refer(node.value)
        if own := self._leaf(node):
            return self.hold(own)
        assert isinstance(node, Apply)
        function, arguments = node.function, [self.value(each) for each in node.arguments]
        call = self.refer(function.single or partial(call_once, function))
        if function.inline:
            return self.hold(function.inline.format(*arguments, call=call))
        return self.hold(f"{call}({', '.join(arguments)})")

    def run(self) -> Any:
        """Once only. It leaves no cycle, which would keep the data until a garbage collection."""
        del self._leaf
        defined: dict[str, Any] = {}
        try:
            exec("\n".join(self._lines), self._objects, defined)
        except SyntaxError:
            raise CommandError("too many levels of nesting", 1000) from None
        return defined["program"]()


def cells(values: Array) -> Any:
    """The fastest way to index an array from Python. Writes go through to the array."""
    return values if values.dtype == object else values.data
