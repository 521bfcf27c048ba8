"""The cases, design and fit of one GENLIN command."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from interp.arrays import Floats, frozen, texts
from interp.data.columns import NumberColumn, TextColumn
from interp.data.dataset import Dataset, Variable
from interp.models.design import MAX_OUTCOMES, Design
from interp.models.engine.optimize import Iterate, SpssRule
from interp.models.families.count import NegativeBinomial
from interp.models.families.ordinal import Ordinal, ordinal_model
from interp.models.generalized import Generalized, Scale, is_continuous
from interp.models.model import Equation, Model, Offset
from interp.models.regression.anova import LinearModel
from interp.models.regression.linear import LeastSquares
from interp.models.sample import Sample
from interp.spss import criteria, parser, style
from interp.spss.args import Args, Keywords, choice
from interp.spss.commands.estimate.genlin import repeated
from interp.spss.commands.estimate.genlin.family import Kind
from interp.spss.design import (
    ORDERS,
    Effect,
    Predictors,
    codes_of,
    design_of,
    effects_in,
    ordered_keys,
)
from interp.spss.procedure import Cases, NoStatisticsError
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Group, Item, span_of

_MODEL = ("INTERCEPT", "OFFSET", "SCALEWEIGHT", "DISTRIBUTION", "LINK")
_SCALES: dict[str, Scale] = {"MLE": "mle", "DEVIANCE": "deviance", "PEARSON": "pearson"}


@dataclass(frozen=True, eq=False)
class Request:
    """`y (details) OF trials BY a b (ORDER=...) WITH x`, and /MODEL."""

    outcome: Variable
    details: Keywords
    trials: Variable | None
    factors: Sequence[Variable]
    order: str
    covariates: Sequence[Variable]
    effects: Sequence[Effect]
    intercept: bool
    offset: Variable | None
    scale_weight: Variable | None
    kind: Kind

    @classmethod
    def read(cls, args: Args, data: Dataset) -> "Request":
        items = list(args.required("VARIABLES").items)
        outcome, trials, details = _one(args, items.pop(0), data, constant=False), None, None
        if items[1:] and items[0].text.upper() == "OF":
            trials, items = _one(args, items[1], data), items[2:]
        if items and isinstance(items[0], Group):
            details, items = items[0], items[1:]
        if items and items[0].text.upper() not in ("BY", "WITH"):
            raise CommandError("BY or WITH is expected", span=items[0].span)
        lists: dict[str, list[Item]] = {"BY": [], "WITH": []}
        order, link = "ASCENDING", ""
        for item in items:
            if isinstance(item, Group):
                order = criteria.keywords_of(item, ["ORDER"], "BY").word("ORDER", ORDERS, order)
            elif item.text.upper() in lists:
                link = item.text.upper()
            else:
                lists[link].append(item)
        factors, covariates = (args.variables_in(span_of(each)) for each in lists.values())
        written = args.get("MODEL")
        terms, given = criteria.assignments(written.items if written else (), _MODEL)
        offset, scale_weight = (
            _one(args, given.items(name)[0], data) if given.items(name) else None
            for name in ("OFFSET", "SCALEWEIGHT")
        )
        return cls(
            outcome,
            criteria.keywords_of(details, ["REFERENCE", "ORDER"], "the dependent variable"),
            trials,
            factors,
            order,
            covariates,
            effects_in(span_of(terms), data, [*factors, *covariates]),
            given.word("INTERCEPT", ["YES", "NO"], "YES") == "YES",
            offset,
            scale_weight,
            Kind.read(given, has_trials=trials is not None),
        )

    @property
    def is_categorical(self) -> bool:
        return self.kind.distribution in ("BINOMIAL", "MULTINOMIAL") and not self.trials

    @property
    def extras(self) -> list[Variable]:
        return [each for each in (self.trials, self.offset, self.scale_weight) if each]


def _one(args: Args, item: Item, data: Dataset, *, constant: bool = True) -> Variable:
    """A variable. A number stands for a variable that has it in every case."""
    if constant and parser.is_number(item):
        values = np.broadcast_to(np.float64(parser.number(item)), data.rows)
        return Variable(item.text, NumberColumn(values))
    found = args.variables_in(item.span)
    if len(found) != 1:
        raise CommandError("one variable is expected", span=item.span)
    return found[0]


@dataclass(frozen=True)
class _Rule(SpssRule):
    """Adds the relative change of the estimates, and the Hessian criterion."""

    relative: float = 0.0
    hessian: float = 0.0
    hessian_share: float = 0.0

    def converged(self, before: Iterate, now: Iterate, decrement: float) -> bool:
        # Rounding alone moves very large estimates by more than an absolute criterion.
        moves, sizes = np.abs(now.b - before.b), np.abs(before.b) + 1e-6
        still = (moves < self.relative * sizes).all() or moves.max() < 1e-14 * sizes.max()
        flat = decrement < max(self.hessian, self.hessian_share * (abs(now.value) + 1e-6))
        return bool(still) or flat or super().converged(before, now, decrement)


def _rule(given: Keywords) -> _Rule:
    def pair(name: str, default: float) -> tuple[float, float]:
        """The absolute and the relative criterion of `PCONVERGE=1E-6(ABSOLUTE)`."""
        value, *kind = given.items(name) or [None]
        number = parser.number(value) if value else default
        return (
            (0, number)
            if criteria.qualifier(kind, ["ABSOLUTE", "RELATIVE"]) == "RELATIVE"
            else (number, 0)
        )

    criteria.fixed(given, SINGULAR=1e-12)
    criteria.at_least(given, MAXSTEPHALVING=5)
    others = "LCONVERGE" in given or "HCONVERGE" in given
    change, relative = pair("PCONVERGE", 0 if others else 1e-6)
    gain, share = pair("LCONVERGE", 0)
    iterations = criteria.whole(given, "MAXITERATIONS", 100)
    return _Rule(iterations, change, gain, share, False, relative, *pair("HCONVERGE", 0))


@dataclass(frozen=True, eq=False)
class Analysis:
    args: Args
    request: Request
    cases: Cases
    # The cases that are fitted, and all that can be predicted. Factors are in the order asked for.
    sample: Sample
    predictable: Sample
    # A categorical outcome's keys. A binary one has its reference category first.
    keys: Floats
    warnings: list[str]

    @classmethod
    def of(cls, args: Args, cases: Cases) -> "Analysis":
        request, warnings = Request.read(args, cases.data), list[str]()
        constants = [each for each in request.extras if each.name not in cases.data]
        whole = replace(cases.sample, data=cases.data.with_variables(*constants))
        cases = replace(cases, sample=whole)
        include = args.includes_missing
        known = replace(cases, sample=cases.listwise([*request.covariates, *request.extras]))
        known = replace(cases, sample=known.listwise(request.factors, include=include))
        sample = known.listwise([request.outcome], include=include and request.is_categorical)
        if units := repeated.variables(args, "SUBJECT", "WITHINSUBJECT"):
            sample = replace(cases, sample=sample).listwise(units, include=include)
        if request.scale_weight:
            sample = sample.where(sample.floats(request.scale_weight.name) > 0)
        if not request.is_categorical:
            allowed = request.kind.allows(_counts(request, sample))
            sample = sample.where(allowed)
            if not allowed.all():
                warnings.append(
                    f"{(~allowed).sum()} case(s) have a value of the dependent variable that the "
                    f"{request.kind.name} distribution does not allow, and are excluded."
                )
        if not sample.size:
            raise NoStatisticsError(" ".join([*warnings, "There are no valid cases."]))
        data = sample.data
        if request.order != "ASCENDING":
            data = data.with_variables(
                *(_reordered(sample, f, request.order) for f in request.factors)
            )
        keys = _categories(request, cases, sample) if request.is_categorical else np.empty(0)
        predictable = replace(known.sample, data=data)
        return cls(args, request, cases, replace(sample, data=data), predictable, keys, warnings)

    @property
    def criteria(self) -> Keywords:
        return self.args.keywords("CRITERIA")

    @property
    def level(self) -> float:
        return criteria.level(self.criteria, "CILEVEL")

    @cached_property
    def predictors(self) -> Predictors:
        return Predictors.of(self.sample, self.request.factors, self.request.covariates)

    @property
    def is_ordinal(self) -> bool:
        return self.request.kind.distribution == "MULTINOMIAL"

    @cached_property
    def y(self) -> Floats:
        if not self.request.is_categorical:
            return frozen(_counts(self.request, self.sample))
        return frozen(codes_of(self.sample, self.request.outcome.name, self.keys) * 1.0)

    @cached_property
    def scale_weights(self) -> Floats | float:
        given = self.request.scale_weight
        return self.sample.floats(given.name) if given else 1.0

    @cached_property
    def weighted(self) -> Sample:
        """With the frequencies times the scale weights."""
        if not self.request.scale_weight:
            return self.sample
        weights = self.sample.each_weight * self.scale_weights
        return replace(self.sample, weights=weights, kind="fweight")

    @cached_property
    def linear(self) -> LinearModel:
        """The linear model of the same design, which knows its estimable functions."""
        request = self.request
        constant = request.intercept or self.is_ordinal
        if not (constant or request.effects):
            raise CommandError("a model without an intercept needs effects")
        design = design_of(map(self.predictors.term, request.effects), constant)
        # With the real outcome, this pass also finds the sums that the fit starts from.
        squares = LeastSquares.of(design, self.weighted, self.y[0] if request.trials else self.y)
        return LinearModel.from_squares(design, squares, self.weighted.n)

    @cached_property
    def glm(self) -> Generalized:
        given, request, design = self.criteria, self.request, self.linear.design
        family = request.kind.family(len(self.keys))
        offset = Offset(request.offset.name) if request.offset else None
        if isinstance(family, Ordinal):
            model = ordinal_model(family, "", Design(design.columns[1:]), offset)
        else:
            ancillary = [Equation("k", Design.of([]))] * isinstance(family, NegativeBinomial)
            model = Model(family, (Equation("", design, offset), *ancillary))
        method = given.items("METHOD")
        plain = Generalized(
            model,
            self.sample,
            self.weighted,
            self.y,
            self.scale_weights,
            _scale(given.items("SCALE"), is_continuous(family)),
            _rule(given),
            criteria.whole(given, "CHECKSEP", 20)
            if request.is_categorical or request.trials
            else 0,
            given.word("COVB", ["MODEL", "ROBUST"], "MODEL") == "ROBUST",
            # FISHER(n) ends with Newton's method, and so with the observed information.
            len(method) == 1 and choice(method[0], ["FISHER", "NEWTON"]) == "FISHER",
        )
        if "REPEATED" not in self.args:
            return plain
        return repeated.estimating(self.args, plain, self.cases)

    def on_coefficients(self, functions: Floats) -> Floats:
        """Functions of the linear model's columns, as functions of the fit's coefficients."""
        functions = functions[:, int(self.is_ordinal) :]
        return np.pad(functions, ((0, 0), (0, len(self.glm.b) - functions.shape[1])))

    @property
    def category_labels(self) -> list[str]:
        return [self.cases.label(self.request.outcome, key) for key in self.keys]


def _counts(request: Request, sample: Sample) -> Floats:
    y = sample.floats(request.outcome.name)
    return np.array([y, sample.floats(request.trials.name)]) if request.trials else y


def _scale(items: Sequence[Item], continuous: bool) -> Scale:
    if not items:
        return "mle" if continuous else 1.0
    if not parser.is_number(items[0]):
        scale = _SCALES[choice(items[0], list(_SCALES))]
        return 1.0 if scale == "mle" and not continuous else scale
    if not 0 < parser.number(items[0]) < np.inf:
        raise CommandError("SCALE must be positive", span=items[0].span)
    return parser.number(items[0])


def _reordered(sample: Sample, factor: Variable, order: str) -> Variable:
    """As a string variable whose codes run in that order."""
    data, keys = sample.data, ordered_keys(sample, factor.name, order)
    values = factor.strings.levels[keys.astype(np.intp)] if factor.is_text else keys
    shown = [style.value_text(factor, value) for value in values.tolist()]
    labels = [style.value_label(data, factor, value) for value in values.tolist()]
    codes = codes_of(Sample.whole(data), factor.name, keys).astype(np.int32)
    column = TextColumn(codes, texts([*shown, ""]))
    return Variable(
        factor.name, column, factor.label, value_labels=dict(zip(shown, labels, strict=True))
    )


def _categories(request: Request, cases: Cases, sample: Sample) -> Floats:
    outcome, binary = request.outcome, request.kind.distribution == "BINOMIAL"
    order = "ASCENDING" if binary else request.details.word("ORDER", ORDERS, "ASCENDING")
    keys = ordered_keys(sample, outcome.name, order)
    if not 2 <= len(keys) <= (2 if binary else MAX_OUTCOMES):
        needed = "exactly two" if binary else f"from 2 to {MAX_OUTCOMES}"
        raise NoStatisticsError(f"The dependent variable must have {needed} distinct valid values.")
    if not binary:
        return keys
    values = [cases.value(outcome, key) for key in keys]
    reference = criteria.reference(request.details.items("REFERENCE"), outcome, values)
    return keys[[reference, 1 - reference]]
