"""The variables and multiple-response sets of a table, with their categories."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from interp.arrays import Bools
from interp.data.dataset import Dataset, Variable, VariableSet
from interp.models.sample import Sample
from interp.output.table import numbered
from interp.spss import slots, style
from interp.spss.args import Keywords, choice
from interp.spss.commands.describe.ctables.summaries import Summary
from interp.spss.commands.describe.ctables.syntax import Special
from interp.spss.settings import Settings
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.nodes import Word

# Which rows of some data belong.
Test: TypeAlias = Callable[[Dataset], Bools]
Value: TypeAlias = float | str
_MOST_CATEGORIES = 10_000
_SPECIALS = ("OTHERNM", "MISSING", "SUBTOTAL", "HSUBTOTAL")


@dataclass(frozen=True, eq=False)
class Category:
    label: str
    test: Test
    is_total: bool = False
    # A total of all the field's categories, and so no subtotal.
    is_whole: bool = False


@dataclass(frozen=True)
class Choice:
    """A /CATEGORIES subcommand."""

    options: Keywords = field(default_factory=lambda: Keywords(()))
    listed: Sequence[Any] = ()

    def says(self, name: str, word: str, *others: str) -> bool:
        return self.options.word(name, (word, *others), "") == word


def _among(names: Sequence[str], values: Sequence[Value], data: Dataset) -> Bools:
    return np.asarray(np.any([np.isin(data[n].column.values(), values) for n in names], axis=0))


def _any_of(categories: Sequence[Category], data: Dataset) -> Bools:
    found = np.zeros(data.rows, bool)
    for category in categories:
        found |= category.test(data)
    return found


@dataclass(frozen=True, eq=False)
class Field:
    """`variables` has more than one only for a multiple-response set."""

    sample: Sample
    variables: Sequence[Variable]
    response_set: VariableSet | None
    # Empty if it is not shown.
    title: str
    is_scale: bool
    summaries: Sequence[Summary]
    of_totals: Sequence[Summary]
    choice: Choice
    settings: Settings

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    def is_valid(self, data: Dataset) -> Bools:
        variables = (data[name] for name in self.names)
        gaps = [v.is_user_missing() | (v.column.is_missing() & (not v.is_text)) for v in variables]
        return np.asarray(~np.all(gaps, axis=0))

    @cached_property
    def valid_cases(self) -> Bools:
        return self.is_valid(self.sample.data)[self.sample.rows]

    def is_included(self, data: Dataset) -> Bools:
        return _any_of(self._chosen, data)

    @cached_property
    def label_keys(self) -> dict[Category, tuple[str, int]]:
        keys = numbered(each.label for each in self.categories)
        return dict(zip(self.categories, keys, strict=True))

    @cached_property
    def categories(self) -> list[Category]:
        if not self.choice.says("TOTAL", "YES", "NO"):
            return self._chosen
        label = "".join(item.text for item in self.choice.options.items("LABEL")) or "Total"
        total = Category(label, partial(_any_of, self._chosen), is_total=True, is_whole=True)
        is_first = self.choice.says("POSITION", "BEFORE", "AFTER")
        return [total, *self._chosen] if is_first else [*self._chosen, total]

    @cached_property
    def _values(self) -> list[Value]:
        """Those that occur or have labels."""
        found = set(self.sample.data.labels_of(self.variables[0]))
        for name in self.names:
            found.update(self.sample.column(name).values(self.sample.groups([name]).first).tolist())
        kind = str if self.variables[0].is_text else float
        values = sorted(kind(v) for v in found if v == v and isinstance(v, str) == (kind is str))
        if len(values) > _MOST_CATEGORIES:
            raise CommandError(
                f"{self.names[0]} has more than {_MOST_CATEGORIES:,} categories", 134
            )
        return list(values)

    def _is_missing(self, value: Value) -> bool:
        rule = self.variables[0].user_missing
        return rule is not None and bool(rule.covers(np.array([value]))[0])

    def _category(self, value: Value) -> Category:
        label = style.value_label(self.sample.data, self.variables[0], value)
        return Category(label, partial(_among, self.names, [value]))

    @cached_property
    def _chosen(self) -> list[Category]:
        if self.response_set and self.response_set.counted is not None:
            return self._sorted(self._dichotomies(self.response_set))
        if self.choice.listed:
            return self._listed()
        include = self.choice.says("MISSING", "INCLUDE", "EXCLUDE")
        return self._sorted(
            [self._category(v) for v in self._values if include or not self._is_missing(v)]
        )

    def _dichotomies(self, given: VariableSet) -> list[Category]:
        if self.choice.listed:
            raise UnsupportedCaseError("a list of categories for a set of dichotomies")
        counted = str(given.counted) if self.variables[0].is_text else float(given.counted or 0)

        def label(variable: Variable) -> str:
            by_value = given.labelled_by_value and self.sample.data.value_label(variable, counted)
            return by_value or style.title_of(variable)

        return [Category(label(v), partial(_among, [v.name], [counted])) for v in self.variables]

    def _sorted(self, categories: list[Category]) -> list[Category]:
        key = "".join(item.text.upper() for item in self.choice.options.items("KEY")) or "VALUE"
        sample = self.sample
        keys: dict[str, Callable[[Category], Any]] = {
            "VALUE": categories.index,
            "LABEL": lambda each: each.label.lower(),
            "COUNT": lambda each: sample.each_weight @ each.test(sample.data)[sample.rows],
        }
        if key not in keys:
            raise UnsupportedError(f"KEY={key} on CTABLES /CATEGORIES")
        return sorted(categories, key=keys[key], reverse=self.choice.says("ORDER", "D", "A"))

    def _covered(self, entry: Any) -> list[Value]:
        if isinstance(entry, Special):
            wanted = entry.name.name.upper()
            return [
                v
                for v in self._values
                if wanted == ("MISSING" if self._is_missing(v) else "OTHERNM")
            ]
        if isinstance(entry, tuple):
            low, high = slots.range_for(self.variables[0], entry, self.settings)
            return [v for v in self._values if low <= float(v) <= high and not self._is_missing(v)]
        return [slots.value_for(self.variables[0], entry, self.settings)]

    def _listed(self) -> list[Category]:
        """A value stands where it is named last, and OTHERNM takes what is not named."""
        entries = self.choice.listed
        is_first = self.choice.says("POSITION", "BEFORE", "AFTER")
        order = sorted(range(len(entries)), key=lambda i: not isinstance(entries[i], Special))
        places = {value: i for i in order for value in self._covered(entries[i])}
        found: list[Category] = []
        part: list[Category] = []
        for i in range(len(entries))[:: -1 if is_first else 1]:
            entry = entries[i]
            own = [self._category(value) for value in sorted(places) if places[value] == i]
            part += own[::-1] if is_first else own
            word = choice(Word(entry.name.span), _SPECIALS) if isinstance(entry, Special) else ""
            if word.endswith("SUBTOTAL"):
                label = entry.label.text if entry.label else "Subtotal"
                found += [
                    *part * (word == "SUBTOTAL"),
                    Category(label, partial(_any_of, part), True),
                ]
                part = []
        return [*found, *part][:: -1 if is_first else 1]
