"""SPSS's effects, contrasts and parameter names, on top of the designs that both dialects share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from interp import memory
from interp.arrays import Floats, Ints
from interp.data.columns import TextColumn
from interp.data.dataset import Dataset, Variable
from interp.models.design import (
    MAX_COLUMNS,
    Covariate,
    Design,
    DesignColumn,
    Factor,
    Part,
    Term,
    columns_of,
)
from interp.models.engine import products
from interp.models.engine.origins import covariate_names
from interp.models.references import is_indicated, references
from interp.models.sample import Sample
from interp.spss import names, nodes, parser, style
from interp.spss.args import Args, choice
from interp.spss.nodes import Subcommand
from interp.stats.comparisons import contrasts
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Group, Item, NameRange, is_symbol, without_commas
from interp.syntax.source import Span

REDUNDANT = "This parameter is set to zero because it is redundant."
ORDERS = ("ASCENDING", "DESCENDING", "DATA")
CONTRASTS = (
    *("INDICATOR", "DEVIATION", "SIMPLE", "DIFFERENCE"),
    *("HELMERT", "REPEATED", "POLYNOMIAL", "SPECIAL"),
)
# The information matrix of a wider model would not fit in memory.
MAX_PARAMETERS = MAX_COLUMNS
_MAX_CROSSED = 12


@dataclass(frozen=True)
class Effect:
    """`a*b(c)` crosses a with b, within c."""

    crossed: tuple[str, ...]
    within: tuple[str, ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        """Slowest first."""
        return self.within + self.crossed

    @property
    def key(self) -> tuple[str, ...]:
        """The same for `a*b` and `b*a`."""
        return tuple(sorted(self.variables))

    def contains(self, other: "Effect") -> bool:
        """Whether it has all the other's variables, and more."""
        return self.key != other.key and all(
            self.key.count(name) >= other.key.count(name) for name in other.key
        )

    def name(self, joint: str = " * ", texts: Sequence[str] | None = None) -> str:
        """`texts` stand in for its `variables`."""
        texts, outer = texts or self.variables, len(self.within)
        return joint.join(texts[outer:]) + (f"({joint.join(texts[:outer])})" if outer else "")


def distinct(effects: Iterable[Effect]) -> list[Effect]:
    found: dict[tuple[str, ...], Effect] = {}
    for effect in effects:
        found.setdefault(effect.key, effect)
    return list(found.values())


def refuse_within(written: nodes.Effect, data: Dataset) -> None:
    for name, _ in written.factors:
        if name.span.text.upper() == "WITHIN" and not data.find("WITHIN"):
            raise UnsupportedError("the keyword WITHIN", name.span, "write a(b) for a within b")


def effects_in(
    span: Span, data: Dataset, allowed: Iterable[Variable] | None = None
) -> list[Effect]:
    """Reads `a b a*b a BY c d(a)`, whose variables must be among those `allowed`."""
    found = []
    for written in parser.GRAMMAR.parse("effects", span):
        refuse_within(written, data)
        crossed = [v.name for v in names.variables((name for name, _ in written.factors), data)]
        within = [
            name
            for _, details in written.factors
            if details
            for outer in effects_in(details.inside, data)
            for name in outer.variables
        ]
        if not within and (isinstance(written.factors[0][0], NameRange) or not written.factors[1:]):
            found += [Effect((name,)) for name in crossed]
        else:
            found.append(Effect(tuple(crossed), tuple(within)))
    known = data.variables if allowed is None else {variable.name for variable in allowed}
    for name in (name for effect in found for name in effect.variables if name not in known):
        raise CommandError(f"{name} is not among the command's factors or covariates", span=span)
    return distinct(found)


def main_effects(variables: Iterable[Variable]) -> list[Effect]:
    return [Effect((variable.name,)) for variable in variables]


def factorial(factors: Sequence[Variable]) -> list[Effect]:
    """Every main effect, then every interaction of two, and so on."""
    if len(factors) > _MAX_CROSSED:
        raise CommandError(f"a full factorial model may have at most {_MAX_CROSSED} factors")
    crossed = [factor.name for factor in factors]
    return [Effect(each) for k in range(len(crossed)) for each in combinations(crossed, k + 1)]


@dataclass(frozen=True)
class Contrast:
    """`values` are what its parentheses hold: a reference category, a metric or a matrix."""

    kind: str = "INDICATOR"
    values: tuple[float, ...] = ()

    @classmethod
    def read(cls, items: Sequence[Item], default: str = "INDICATOR") -> "Contrast":
        """Reads `Simple(1)`."""
        if not items:
            return cls(default)
        kind, *rest = items
        if rest[1:] or (rest and not isinstance(rest[0], Group)):
            raise CommandError("one contrast is expected", span=rest[-1].span)
        inside = rest[0].items if rest and isinstance(rest[0], Group) else ()
        values = tuple(parser.number(item) for item in without_commas(inside))
        return cls(choice(kind, CONTRASTS), values)

    def reference(self, levels: int) -> int:
        """The place of the reference category, which scripts count from 1."""
        if not self.values:
            return levels - 1
        if self.values[1:] or self.values[0] not in range(1, levels + 1):
            message = f"the reference category of a contrast must be a number from 1 to {levels}"
            raise CommandError(message)
        return int(self.values[0]) - 1

    def comparisons(self, levels: int) -> Floats:
        """A row for each contrast. SPECIAL gives its rows as they were written."""
        if self.kind == "SPECIAL":
            if not self.values or len(self.values) % levels:
                raise CommandError(f"each row of a special contrast needs {levels} numbers")
            return np.reshape(self.values, (-1, levels))
        if self.kind == "POLYNOMIAL":
            metric = self.values or tuple(range(levels))
            if not len(metric) == len(set(metric)) == levels:
                raise CommandError(f"the polynomial's metric needs {levels} different numbers")
            return contrasts.polynomial(np.array(metric, float))
        if self.kind == "DEVIATION":
            return contrasts.deviation(levels, self.reference(levels))
        if self.kind in ("SIMPLE", "INDICATOR"):
            return contrasts.simple(levels, self.reference(levels))
        ordered = {"HELMERT": contrasts.helmert, "DIFFERENCE": contrasts.difference}
        return ordered.get(self.kind, contrasts.repeated)(levels)

    def coding(self, levels: int) -> Floats:
        """A row for each level, and a column for each parameter."""
        if self.kind == "INDICATOR":
            return contrasts.indicator_coding(levels, self.reference(levels))
        rows = self.comparisons(levels)
        if self.kind == "SPECIAL":
            # A square matrix starts with the row of the mean.
            rows = rows[1:] if len(rows) == levels else rows
            if len(rows) != levels - 1 or np.linalg.matrix_rank(rows) != levels - 1:
                raise CommandError(f"the special contrast needs {levels - 1} independent rows")
        return np.round(contrasts.coding(rows), 15) + 0.0


def contrast_in(
    args: Args, given: Subcommand, default: str = "INDICATOR"
) -> tuple[list[Variable], Contrast]:
    """Reads what follows CONTRAST in `/CONTRAST (sex)=Indicator(1)`."""
    if not given.items or not isinstance(given.items[0], Group):
        raise CommandError("CONTRAST needs a variable in parentheses", span=given.span)
    rest = [item for item in given.items[1:] if not is_symbol(item, "=")]
    return args.variables_in(given.items[0].inside), Contrast.read(rest, default)


@dataclass(frozen=True, eq=False)
class Predictors:
    """A procedure's factors, with the levels that its cases have, and its covariates."""

    sample: Sample
    parts: Mapping[str, Part]

    @classmethod
    def of(
        cls,
        sample: Sample,
        factors: Iterable[Variable],
        covariates: Iterable[Variable] = (),
        coded: Mapping[str, Contrast] | None = None,
    ) -> "Predictors":
        """A factor that `coded` does not name gets an indicator for every level."""
        parts: dict[str, Part] = {}
        for variable in covariates:
            if variable.is_text:
                raise CommandError(f"the covariate {variable.name} is a string variable", 109)
            parts[variable.name] = Covariate(variable.name)
        for variable in factors:
            factor = Factor.observed(variable.name, sample)
            if len(factor.levels) > MAX_PARAMETERS:
                raise CommandError(f"{factor.name} has more than {MAX_PARAMETERS:,} categories")
            memory.check_model(len(factor.levels))
            if coded and factor.name in coded:
                factor = replace(factor, coding=coded[factor.name].coding(len(factor.levels)))
            parts[factor.name] = factor
        return cls(sample, parts)

    @property
    def factors(self) -> dict[str, Factor]:
        return {name: part for name, part in self.parts.items() if isinstance(part, Factor)}

    def term(self, effect: Effect) -> Term:
        repeated = [name for name in self.factors if effect.variables.count(name) > 1]
        if repeated:
            raise CommandError(f"the factor {repeated[0]} appears twice in one effect")
        return tuple(self.parts[name] for name in effect.variables)

    def design(self, effects: Iterable[Effect], *, constant: bool = True) -> Design:
        return full_rank(design_of(map(self.term, effects), constant), self.sample)

    def slopes(self, effects: Iterable[Effect]) -> Design:
        """Like `design`, for a model whose thresholds stand in for the constant."""
        return Design(self.design(effects).columns[1:])

    def covered(self, sample: Sample) -> Sample:
        """Without the cases that have a level which the fit never saw."""
        known = np.ones(sample.size, bool)
        for factor in self.factors.values():
            known &= factor.codes_of(sample) < len(factor.levels)
        return sample.where(known)

    def value(self, name: str, level: int) -> float | str:
        column, key = self.sample.data[name].column, self.factors[name].levels[level]
        return str(column.levels[int(key)]) if isinstance(column, TextColumn) else float(key)

    def level_text(self, name: str, level: int) -> str:
        return style.value_text(self.sample.data[name], self.value(name, level))

    def level_labels(self, name: str) -> list[str]:
        data = self.sample.data
        levels = range(len(self.factors[name].levels))
        return [style.value_label(data, data[name], self.value(name, level)) for level in levels]

    def parameter_names(
        self,
        design: Design,
        effects: Iterable[Effect],
        constant: str = "Intercept",
        equals: str = "=",
    ) -> list[str]:
        """`[a=1] * x` for each column of a design of indicators."""
        written = {effect.variables: effect for effect in effects}

        @cache
        def text(part: Part, pick: int) -> str:
            if isinstance(part, Covariate):
                return part.name
            level = pick if part.coding is None else int(part.coding[:, pick].argmax())
            return f"[{part.name}{equals}{self.level_text(part.name, level)}]"

        return [
            written[tuple(part.name for part in column.term)].name(
                texts=list(map(text, column.term, column.picks))
            )
            if column.term
            else constant
            for column in design.columns
        ]


def full_rank(design: Design, sample: Sample) -> Design:
    """With each column that depends on earlier ones omitted.

    So with an indicator for every level, the last level is the reference.
    """
    return products.without_collinear(design.marked(references(design), "omitted"), sample)


def surplus(design: Design) -> list[int]:
    """The places of the columns that the data make redundant, and not the way of coding alone."""
    coded: set[Term] = set()
    for number, term in enumerate(design.terms):
        covariates = covariate_names(term)
        earlier = (t for t in design.terms[:number] if covariate_names(t) == covariates)
        coded |= {term for other in earlier if set(term) <= set(other)}

    def is_reference(part: Part, pick: int) -> bool:
        return is_indicated(part) and pick == part.width - 1

    return [
        j
        for j, column in enumerate(design.columns)
        if column.status == "omitted"
        and column.term not in coded
        and not any(map(is_reference, column.term, column.picks))
    ]


def ordered_keys(sample: Sample, name: str, order: str) -> Floats:
    """The keys of a variable's categories, in one of the ORDERS."""
    factor = Factor.observed(name, sample)
    if order == "DATA":
        return np.asarray(factor.levels[np.argsort(sample.groups([name]).first)])
    return factor.levels[:: -1 if order == "DESCENDING" else 1]


def places_among(keys: Floats, some: Floats) -> Ints:
    """Where some of the keys stand, whatever their order."""
    order = np.argsort(keys)
    return order[np.searchsorted(keys, some, sorter=order)]


def codes_of(sample: Sample, name: str, keys: Floats) -> Ints:
    """Each case's place among the keys, or one past the last."""
    order = np.argsort(keys)
    return Factor(name, keys[order]).codes_of(sample, np.append(order, len(keys)))


def design_of(terms: Iterable[Term], constant: bool = True) -> Design:
    """With the constant first, as SPSS has it."""
    columns = [DesignColumn()] * constant
    for term in terms:
        columns += columns_of(term)
        if len(columns) > MAX_PARAMETERS:
            raise CommandError(f"a model may have at most {MAX_PARAMETERS:,} parameters", 103)
    return Design(tuple(columns))
