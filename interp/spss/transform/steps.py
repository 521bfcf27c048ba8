"""The steps of a program of transformations. A condition's value is 1, 0 or missing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Protocol, TypeAlias, cast, get_args

import numpy as np

from interp.arrays import ALL, Array, Floats, Rows
from interp.data.columns import Column, NumberColumn
from interp.data.dataset import Dataset, Variable
from interp.data.evaluate import Frame
from interp.data.expression import NUMBER, TEXT, Apply, Constant, Function, Kind, Node, Read, ReadAt
from interp.data.missing import UserMissing, blanked
from interp.data.stack import slabs
from interp.runtime.context import Context
from interp.stats.across import Slabs


class Name(str):
    """A variable that a step writes. The type lets a renaming find it."""


@dataclass(frozen=True, eq=False)
class Assign:
    target: Name
    value: Node


@dataclass(frozen=True, eq=False)
class AssignEach:
    """Stands for an `Assign` to each of many numeric variables, of a function of its own value.

    It is never in a block, and the function depends on the user-missing values alone.
    """

    targets: tuple[Name, ...]
    function: "Late"


@dataclass(frozen=True, eq=False)
class AssignElement:
    """An index that is missing or out of range assigns nothing. `widths` are those of strings that
    the value has still to be cut to.
    """

    targets: tuple[Name, ...]
    index: Node
    value: Node
    widths: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Arm:
    condition: Node
    steps: "Steps"


@dataclass(frozen=True, eq=False)
class Branch:
    """The first arm whose condition is not 0 ends the search, and runs if that is 1."""

    arms: tuple[Arm, ...]


@dataclass(frozen=True, eq=False)
class Loop:
    """It ends when `before` is not 1, `after` is not 0, or the count passes `last`."""

    index: Name | None
    first: Node
    last: Node
    by: Node
    before: Node | None = None
    after: Node | None = None
    steps: "Steps" = ()


@dataclass(frozen=True, eq=False)
class Select:
    condition: Node


@dataclass(frozen=True, eq=False)
class Break:
    pass


class Channel(Protocol):
    def deliver(self, columns: Sequence[Array], ctx: Context) -> None:
        """Take all that was recorded in a run, in the order of the cases."""


@dataclass(frozen=True, eq=False)
class Record:
    """Notes values for PRINT, WRITE or XSAVE."""

    channel: Channel
    values: tuple[Node, ...]


@dataclass(frozen=True, eq=False)
class Fetch:
    """DATA LIST in an input program. At the end of the data it sets `end`, or ends the file."""

    targets: tuple[Name, ...]
    source: object
    end: Name | None = None


@dataclass(frozen=True, eq=False)
class EndCase:
    pass


@dataclass(frozen=True, eq=False)
class EndFile:
    pass


Step: TypeAlias = (
    Assign
    | AssignEach
    | AssignElement
    | Branch
    | Loop
    | Select
    | Break
    | Record
    | Fetch
    | EndCase
    | EndFile
)
Steps: TypeAlias = tuple[Step, ...]
_LEAVES, _COMPOSED = frozenset(get_args(Node)), frozenset(get_args(Step | Arm))


@dataclass(frozen=True, eq=False)
class Late(Function):
    """Depends on the dictionary entry of its first argument, as that stands when the program runs.

    `make` gives the function, or None if the argument's own value is the result.
    """

    make: Callable[[Variable, Dataset], Function | None] = lambda _variable, _data: None


@dataclass(frozen=True, eq=False)
class Element(Function):
    """Reads the variable of a vector that its argument picks. `rules` hide user-missing values."""

    names: tuple[str, ...] = ()
    rules: tuple[UserMissing | None, ...] | None = None


@dataclass(frozen=True, eq=False)
class Across(Function):
    """Stands for a statistic of many variables until the program runs, to save a node for each."""

    names: Sequence[str] = ()
    spelled_out: Callable[[Sequence[str]], Node] = lambda _names: Constant(0.0)
    # The same, from all their valid values.
    at_once: Callable[[Slabs], Floats] = lambda _slabs: np.empty(0)


def picked(index: Array, count: int) -> Iterator[tuple[int, Rows]]:
    """Each place in a vector that an index points to, and where it does."""
    if len(index) and 1 <= index[0] < count + 1 and (index == index[0]).all():
        yield int(index[0]) - 1, ALL
        return
    places = np.where((index >= 1) & (index < count + 1), index, 0).astype(np.intp)
    for place in np.flatnonzero(np.bincount(places)[1:]).tolist():
        yield place, np.flatnonzero(places == place + 1)


def element(
    names: Sequence[str], kind: Kind, rules: Sequence[UserMissing | None] | None
) -> Element:
    def compute(frame: Frame, index: Array) -> Array:
        result = np.full(frame.size, "", object) if kind == TEXT else np.full(frame.size, np.nan)
        for place, where in picked(np.broadcast_to(index, frame.size), len(names)):
            rows = frame.rows if where is ALL else frame.row_numbers()[where]
            values = frame.column(names[place]).values(rows)
            rule = rules[place] if rules else None
            result[where] = blanked(values, rule.covers(values)) if rule else values
        return result

    kept = None if rules is None else tuple(rules)
    return Element(compute, "n", kind, framed=True, names=tuple(names), rules=kept)


def inner(step: Step) -> Iterator[Step]:
    """The step and all those within it."""
    yield step
    blocks = [arm.steps for arm in step.arms] if isinstance(step, Branch) else []
    for block in [step.steps] if isinstance(step, Loop) else blocks:
        for each in block:
            yield from inner(each)


def own_nodes(step: Step) -> Iterable[Node]:
    match step:
        case Assign():
            return (step.value,)
        case AssignElement():
            return step.index, step.value
        case Branch():
            return (arm.condition for arm in step.arms)
        case Loop():
            return filter(None, (step.first, step.last, step.by, step.before, step.after))
        case Select():
            return (step.condition,)
        case Record():
            return step.values
    return ()


def nodes_in(steps: Steps) -> Iterator[Node]:
    """The expressions of the steps, and of those within them."""
    return (node for top in steps for step in inner(top) for node in own_nodes(step))


def targets_in(steps: Steps) -> set[str]:
    return {name for top in steps for step in inner(top) for name in own_targets(step)}


def own_targets(step: Step) -> Iterable[str]:
    match step:
        case Assign():
            return (step.target,)
        case AssignEach() | AssignElement():
            return step.targets
        case Loop():
            return filter(None, [step.index])
        case Fetch():
            return filter(None, (*step.targets, step.end))
    return ()


def names_read(node: Node) -> Sequence[str]:
    """By this node itself, in the current case or an earlier one."""
    if isinstance(node, (Read, ReadAt)):
        return (node.name,)
    if isinstance(node, Apply) and isinstance(node.function, Element | Across):
        return node.function.names
    return ()


def rewritten(part: Any, on_node: Callable[[Node], Node], on_name: Callable[[str], str]) -> Any:
    """Steps with each node and each target changed. Nodes are changed from the leaves up."""
    kind = type(part)
    if kind is Apply:
        arguments = []
        for argument in part.arguments:
            arguments.append(rewritten(argument, on_node, on_name))
        return on_node(Apply(part.function, tuple(arguments)))
    if kind in _LEAVES:
        return on_node(part)
    if kind is Name:
        return Name(on_name(part))
    if kind is tuple:
        return tuple([rewritten(each, on_node, on_name) for each in part])
    if kind in _COMPOSED:
        return kind(*[rewritten(each, on_node, on_name) for each in vars(part).values()])
    return part


def resolved(steps: Steps, data: Dataset, ready: dict[str, Column] | None = None) -> Steps:
    """With the missing values and labels that the dictionary has now.

    If the data hold the cases, statistics of variables that no step changes are put in `ready`.
    """
    resolve = partial(_resolved, data, ready, cache(lambda: targets_in(steps)))
    return tuple(rewritten(tuple(_spelled_out(steps)), resolve, str))


def _resolved(
    data: Dataset, ready: dict[str, Column] | None, written: Callable[[], set[str]], node: Node
) -> Node:
    """Not a closure, whose call of itself would keep old data until a garbage collection."""
    if type(node) is not Apply:
        return node
    function, arguments = node.function, node.arguments
    if type(function) is Late:
        assert isinstance(arguments[0], Read | ReadAt)
        made = function.make(data[arguments[0].name], data)
        return Apply(made, arguments) if made else arguments[0]
    if type(function) is Across:
        names = function.names
        if ready is None or names[0][0] == "#" or not written().isdisjoint(names):
            resolve = partial(_resolved, data, ready, written)
            return cast("Node", rewritten(function.spelled_out(names), resolve, str))
        name = f"across {len(ready)}"
        ready[name] = NumberColumn(function.at_once(lambda: slabs(data, names, Variable.valid)))
        return Read(name, NUMBER)
    if type(function) is Element and function.rules is not None:
        rules = tuple(data[name].user_missing for name in function.names)
        return Apply(element(function.names, node.kind, rules), arguments)
    return node


def _spelled_out(steps: Steps) -> Iterator[Step]:
    for step in steps:
        if type(step) is AssignEach:
            yield from (Assign(n, Apply(step.function, (Read(n, NUMBER),))) for n in step.targets)
        else:
            yield step


def renamed(part: Any, new: Callable[[str], str]) -> Any:
    def rename(node: Node) -> Node:
        match node:
            case Read() | ReadAt():
                return replace(node, name=new(node.name))
            case Apply(Element(names=names, rules=rules), arguments):
                return Apply(element(list(map(new, names)), node.kind, rules), arguments)
            case Apply(Across() as across):
                return Apply(replace(across, names=list(map(new, across.names))), ())
        return node

    return rewritten(part, rename, new)
