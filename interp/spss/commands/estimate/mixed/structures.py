"""Turns /RANDOM and /REPEATED into covariance parameters."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations_with_replacement

import numpy as np

from interp.arrays import Floats, Ints
from interp.data.dataset import Dataset, Variable
from interp.models.design import Factor
from interp.models.grouped.covariance_blocks import Kernel
from interp.models.grouped.covariance_model import Parameter
from interp.models.grouped.loadings import Loadings, Part
from interp.spss import style
from interp.spss.args import Args, Keywords
from interp.spss.design import Effect, Predictors, effects_in
from interp.spss.nodes import Subcommand
from interp.spss.signature import keywords_in
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import is_symbol, span_of, split_at

_TYPES = ("VC", "ID", "DIAG", "UN", "CS", "AR1", "TP", "CSH", "ARH1", "TPH", "UNR")
_OPTIONS = {"FIXED": ("NOINT", "SSTYPE"), "RANDOM": ("SUBJECT", "COVTYPE", "SOLUTION")}
_MOST_LEVELS = 40
INTERCEPT = Effect(())


def name_of(effect: Effect) -> str:
    return effect.name() or "Intercept"


def _unit(size: int, i: int, j: int) -> Floats:
    pattern = np.zeros((size, size))
    pattern[i, j] = pattern[j, i] = 1
    return pattern


def options_of(given: Subcommand) -> Keywords:
    """What follows the bar."""
    known = {name: name for name in _OPTIONS.get(given.name, _OPTIONS["RANDOM"])}
    written = [item for part in split_at(given.items, "|")[1:] for item in part]
    options = Keywords(keywords_in(written, known, f"MIXED /{given.name}"))
    for item in options.items("COVTYPE"):
        if item.text.upper() not in _TYPES:
            raise UnsupportedError(f"COVTYPE({item.text})", item.span)
    return options


@dataclass(frozen=True)
class Listed:
    """`INTERCEPT a b | SUBJECT(c) COVTYPE(UN)`."""

    name: str
    effects: Sequence[Effect]
    options: Keywords
    subjects: Sequence[Variable]

    @classmethod
    def read(cls, args: Args, given: Subcommand, predictors: Iterable[Variable]) -> "Listed":
        items, options = [*split_at(given.items, "|"), ()][0], options_of(given)
        effects = []
        if items and items[0].text.upper() in ("INTERCEPT", "INT"):
            effects, items = [INTERCEPT], items[1:]
        effects += effects_in(span_of(items), Dataset.of(predictors))
        named = (item for item in options.items("SUBJECT") if not is_symbol(item, "*"))
        subjects = [
            v for item in named if item.text.upper() != "BY" for v in args.variables_in(item.span)
        ]
        return cls(given.name, effects, options, subjects)


@dataclass(frozen=True, eq=False)
class Structure:
    listed: Listed
    predictors: Predictors

    @property
    def is_repeated(self) -> bool:
        return self.listed.name == "REPEATED"

    @cached_property
    def kind(self) -> str:
        typed = self.listed.options.items("COVTYPE")
        kind = typed[0].text.upper() if typed else "DIAG" if self.is_repeated else "VC"
        return "ID" if kind == "VC" and self.is_repeated else kind

    @cached_property
    def subjects(self) -> Ints:
        sample, names = self.predictors.sample, [v.name for v in self.listed.subjects]
        return (
            np.arange(sample.size) if self.is_repeated and not names else sample.groups(names).codes
        )

    @cached_property
    def parts(self) -> list[Part]:
        sample, found, start = self.predictors.sample, [], 0
        for effect in self.listed.effects:
            term = self.predictors.term(effect)
            groups = sample.groups([part.name for part in term if isinstance(part, Factor)])
            values = np.ones(sample.size)
            for part in term:
                values = values if isinstance(part, Factor) else values * sample.floats(part.name)
            found.append(Part(groups.codes + start, values))
            start += groups.count
        return found

    @property
    def links(self) -> list[Ints]:
        """Cases that share one of these codes are correlated."""
        if self.kind in ("VC", "ID", "DIAG"):
            return list(map(self.loadings.codes, self.parts))
        return [self.subjects]

    @cached_property
    def size(self) -> int:
        return int(self.parts[-1][0].max()) + 1

    @cached_property
    def loadings(self) -> Loadings:
        return Loadings(self.subjects, self.parts, self.size)

    @property
    def label(self) -> str:
        return "Repeated Measures" if self.is_repeated else self._labelled(self.listed.effects)

    def _labelled(self, effects: Sequence[Effect]) -> str:
        subject = " * ".join(variable.name for variable in self.listed.subjects)
        return " + ".join(map(name_of, effects)) + f" [subject = {subject}]" * bool(subject)

    def _level_name(self, level: int) -> str:
        place = next(i for i, (levels, _) in enumerate(self.parts) if level in levels)
        sample, effect = self.predictors.sample, self.listed.effects[place]
        row = np.flatnonzero(self.parts[place][0] == level)[:1]

        def text(name: str) -> str:
            value = style.value_text(sample.data[name], sample.column(name).values(row).tolist()[0])
            return f"[{name}={value}]" if name in self.predictors.factors else name

        return effect.name("*", list(map(text, effect.variables))) or "Intercept"

    def parameters(self, on: Loadings) -> Iterator[tuple[tuple[str, str], Parameter]]:
        """Each with its labels. The kernels are between the rows of `on`."""
        if self.kind == "VC":
            for place, effect in enumerate(self.listed.effects):
                kernels = [partial(on.within, place)]
                yield (self._labelled([effect]), "Variance"), Parameter("variance", kernels)
            return
        if self.kind != "ID" and self.size > _MOST_LEVELS:
            raise CommandError(f"COVTYPE({self.kind}) may have at most {_MOST_LEVELS} levels", 134)
        for name, parameter in self._patterns(on):
            yield (self.label, name), parameter._replace(is_residual=self.is_repeated)

    def _patterns(self, on: Loadings) -> Iterator[tuple[str, Parameter]]:
        def kernels(*patterns: Floats) -> list[Kernel]:
            return [partial(on.patterned, pattern) for pattern in patterns]

        size, whole = self.size, Parameter("variance", [on.identity])
        if self.kind == "ID" or size == 1:
            yield "Variance", whole
        elif self.kind == "CS":
            yield "CS diagonal offset", whole
            yield "CS covariance", Parameter("covariance", kernels(np.ones((size, size))))
        elif self.kind in ("AR1", "TP"):
            lags = kernels(*(np.eye(size, k=lag) + np.eye(size, k=-lag) for lag in range(1, size)))
            yield f"{self.kind} diagonal", whole
            if self.kind == "AR1":
                powers = [{1: 1.0, 0: lag} for lag in range(1, size)]
                yield "AR1 rho", Parameter("correlation", lags, powers=powers)
            for lag, kernel in enumerate(lags if self.kind == "TP" else (), 1):
                yield f"TP rho {lag}", Parameter("correlation", [kernel], powers=[{lag: 1, 0: 1}])
        elif self.kind not in ("UN", "DIAG"):
            for i in range(size):
                name = f"Var({i + 1})" if self.kind == "UNR" else f"Var: {self._level_name(i)}"
                yield name, Parameter("variance", kernels(_unit(size, i, i)))
            for place, (name, pairs) in enumerate(self._correlations.items(), size):
                powers = [{place - i: 0.5, place - j: 0.5, 0: power} for i, j, power in pairs]
                own = kernels(*(_unit(size, i, j) for i, j, _ in pairs))
                yield name, Parameter("correlation", own, powers=powers)
        else:
            for j, i in sorted(
                combinations_with_replacement(range(size), 2), key=lambda p: p[::-1]
            ):
                pattern = kernels(_unit(size, i, j))
                parameter = Parameter("variance" if i == j else "covariance", pattern)
                if self.kind == "UN":
                    yield f"UN ({i + 1},{j + 1})", parameter
                elif i == j:
                    yield f"Var: {self._level_name(i)}", parameter

    @cached_property
    def _correlations(self) -> dict[str, list[tuple[int, int, int]]]:
        """Of levels with unequal variances: each parameter's pairs, and its power in each."""
        found: dict[str, list[tuple[int, int, int]]] = {}
        for i, j in np.transpose(np.tril_indices(self.size, -1)).tolist():
            names = {"UNR": f"Corr({i + 1},{j + 1})", "TPH": f"TPH rho {i - j}"}
            power = i - j if self.kind == "ARH1" else 1
            found.setdefault(names.get(self.kind, f"{self.kind} rho"), []).append((i, j, power))
        return found

    def is_proper(self, theta: Floats) -> bool:
        """Whether its parameters make a covariance matrix."""
        if self.kind == "UN":
            matrix = np.zeros((self.size, self.size))
            matrix[np.tril_indices(self.size)] = theta
            return bool(np.linalg.eigvalsh(matrix)[0] >= 0)
        if self.kind == "CS" and self.size > 1:
            return bool(theta[0] + self.size * theta[1] >= 0)
        if self.kind in ("CSH", "ARH1", "TPH", "UNR"):
            matrix = np.eye(self.size)
            for rho, pairs in zip(theta[self.size :], self._correlations.values(), strict=True):
                matrix += sum(rho**power * _unit(self.size, i, j) for i, j, power in pairs)
            return bool(np.linalg.eigvalsh(matrix)[0] >= 0)
        return self.kind not in ("AR1", "TP") or bool((np.abs(theta[1:]) <= 1).all())
