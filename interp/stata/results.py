"""What commands leave behind: r(), e(), scalars and matrices. Each is a part of the State."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

from interp.arrays import Floats
from interp.output.numbers import in_full

if TYPE_CHECKING:
    from interp.models.fit import Estimates
    from interp.stata.estimation.fitted import Fitted
    from interp.stata.estimation.report import Report

# The hidden column behind e(sample): 1 in the estimation sample.
SAMPLE = "e(sample)"
# Before the name of stored estimates: the hidden column of their sample, as Stata calls it.
STORED_SAMPLE = "_est_"
_LAG = re.compile(r"(?<![\w.])c?o?([LFDSlfds])(\d*)(?=\.)")


@dataclass(frozen=True, eq=False)
class Matrix:
    """A name may have an equation before a colon: `low:age`."""

    values: Floats
    row_names: tuple[str, ...]
    column_names: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._parts[0].shape

    @property
    def _parts(self) -> tuple[Floats, Mapping[tuple[int, int], float]]:
        return self.values, {}

    def at(self, row: int, column: int) -> float:
        values, changes = self._parts
        return changes.get((row, column), float(values[row, column]))

    def with_element(self, row: int, column: int, value: float) -> "Matrix":
        values, changes = self._parts
        # This makes the copies of the changes and of the values cost about the same.
        if 20 * len(changes) ** 2 > values.size:
            values, changes = self.values, {}
        waiting = values, {**changes, (row, column): value}
        return _Changed.waiting_for(waiting, self.row_names, self.column_names)

    @classmethod
    def waiting_for(cls, waiting: object, rows: tuple[str, ...], columns: tuple[str, ...]) -> Self:
        """For a kind that works out its values from `waiting`."""
        matrix = object.__new__(cls)
        vars(matrix).update(waiting=waiting, row_names=rows, column_names=columns)
        return matrix


class _Changed(Matrix):
    """Its latest elements are waiting to be written, so that a loop need not copy it for each."""

    @property
    def _parts(self) -> tuple[Floats, Mapping[tuple[int, int], float]]:
        return (self.values, {}) if "values" in vars(self) else vars(self)["waiting"]

    @cached_property
    def values(self) -> Floats:
        earlier, changes = vars(self)["waiting"]
        values: Floats = earlier.copy()
        for place, value in changes.items():
            values[place] = value
        return values


class Postponed(Matrix):
    """Waits for a function that gives its values. They may be many, and are seldom read."""

    @cached_property
    def values(self) -> Floats:
        values: Floats = vars(self)["waiting"]()
        return values


Stored: TypeAlias = float | str | Matrix


@dataclass(frozen=True)
class Returned:
    """r()."""

    values: Mapping[str, Stored] = field(default_factory=dict)


@dataclass(frozen=True)
class Estimated:
    """e(), and the fitted model behind it if a built-in command left one."""

    values: Mapping[str, Stored] = field(default_factory=dict)
    estimates: "Estimates | None" = None
    fitted: "Fitted | None" = None
    # What the command printed, for replay.
    report: "Report | None" = None


@dataclass(frozen=True)
class Parsed:
    """s()."""

    values: Mapping[str, Stored] = field(default_factory=dict)


@dataclass(frozen=True)
class Named:
    """Scalars and matrices, which share their names."""

    values: Mapping[str, Stored] = field(default_factory=dict)


def plain_name(name: str) -> str:
    """A coefficient's name without the marks of base, omitted and continuous terms."""
    name = _LAG.sub(lambda m: m[1].upper() + m[2] * (m[2] != "1"), name)
    return re.sub(r"(?<![\w.])(?:c?o|c)\.|(?<=\d)(?:bn?|o)(?=\.)|(?<![\w.])i(?=\d+\.)", "", name)


def coefficient_place(names: tuple[str, ...], wanted: str) -> int | None:
    """Where `age`, `low:age`, `#2:age` or `/cut1` is. Without an equation, the first is meant."""
    split = [plain_name(name).rpartition(":")[::2] for name in names]
    equations = list(dict.fromkeys(equation for equation, _ in split))
    equation, _, name = plain_name(wanted).rpartition(":")
    if not equation and name.startswith("/"):
        equation, name = "/", name[1:]
    if name == "_cons" and ("/", equation) in split:
        # The spelling of Stata 14 and earlier: cut1:_cons.
        equation, name = "/", equation
    if equation[:1] == "#" and equation[1:].isdigit():
        equation = "".join(equations[int(equation[1:]) - 1 : int(equation[1:])]) or equation
    parts = sorted(name.split("#"))
    spellings = (equation, "") if len(equations) == 1 and equation == "#1" else (equation,)
    for place, (its_equation, its_name) in enumerate(split):
        if sorted(its_name.split("#")) == parts and (not equation or its_equation in spellings):
            return place
    return None


def with_equation_name(wanted: str, results: Mapping[str, Stored]) -> str:
    """`2:age` under the name of the equation for the outcome 2, where that has a value label."""
    equation, _, term = wanted.rpartition(":")
    outcomes, names = results.get("out"), str(results.get("eqnames", "")).split()
    values = outcomes.values.ravel() if isinstance(outcomes, Matrix) else ()
    named = {in_full(value): name for value, name in zip(values, names, strict=False)}
    return f"{named[equation]}:{term}" if equation in named and equation not in names else wanted
