"""Tests of a model's terms, and stepwise selection among them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from interp.arrays import ALL, Array, Bools, Floats, Rows, frozen
from interp.models.design import Design, Term
from interp.models.engine import products
from interp.models.engine.divergence import Trouble, trouble, watched
from interp.models.engine.likelihood import Likelihood, loglik_at
from interp.models.engine.optimize import Objective, SpssRule, maximize
from interp.models.family import Family
from interp.models.fit import Estimates, fit, null_start
from interp.models.model import Equation, Model
from interp.models.references import references
from interp.models.sample import Sample
from interp.stats.algebra import COLLINEAR, independent, inverse, wald
from interp.stats.probability.distributions import chi2_tail

# The constant is the term without parts.
Terms: TypeAlias = frozenset[Term]
Criterion: TypeAlias = Literal["score", "wald", "lr", "conditional"]
Method = TypeVar("Method", bound=Callable[..., Any])

# A refit is wanted only for its log likelihood, which settles before the estimates do.
_REFIT = SpssRule(iterations=100, change=0, gain=1e-7)
_QUICK_STEPS = 4
# With less than this to gain, the likelihood is quadratic to the digits that are printed.
_NEAR = 2e-4
# A term with a smaller chi-squared for each row leaves the information all but unchanged.
_SLIGHT = 1e-3
# With more parameters than this, the information takes several times as long as the gradient.
_MANY = 16
# An error in a chi-squared that no printed digit shows.
_UNSEEN = 1e-6


def memoized(method: Method) -> Method:
    """A search asks for the same fits and tests as the tables that describe it.

    Unlike those of `functools.cache`, the results are freed as soon as their owner is.
    """

    @wraps(method)
    def recalled(self: Any, *given: Any) -> Any:
        known = vars(self).setdefault("_results", {})
        if (method, given) not in known:
            known[method, given] = method(self, *given)
        return known[method, given]

    return cast(Method, recalled)


class Test(NamedTuple):
    chi2: float
    df: int
    # Of the model with the term added or removed, where the test finds it.
    loglik: float = np.nan

    @property
    def p(self) -> float:
        return float(chi2_tail(self.chi2, self.df))


@dataclass(frozen=True, eq=False)
class Scores:
    """The scores of columns that a fit lacks, and their variance given the columns that it has."""

    values: Floats
    variance: Floats

    def test(self, columns: Bools | list[int]) -> Test:
        return Test(*wald(self.values[columns], self.variance[columns][:, columns]))


class Submodels:
    """The models that keep some terms of one design, which all their equations share.

    Each has a coefficient for every column of the design, with 0 for those that it lacks.
    """

    def __init__(
        self,
        family: Family,
        equations: Sequence[str],
        design: Design,
        sample: Sample,
        y: Array,
        rule: SpssRule,
        *,
        check_at: int = 0,
        from_zero: bool = False,
    ) -> None:
        self.family, self.equations, self.design = family, equations, design
        self.sample, self.y, self.rule = sample, frozen(y), rule
        self.check_at, self.from_zero = check_at, from_zero
        self._latest: Likelihood | None = None

    def columns(self, terms: Iterable[Term]) -> Bools:
        """Which coefficients belong to these terms."""
        wanted = set(terms)
        inside = [column.term in wanted for column in self.design.columns]
        return np.tile(np.array(inside, bool), len(self.equations))

    def _keeping(self, kept: Bools) -> Model:
        design = self.design.marked(np.flatnonzero(~kept[: len(self.design.columns)]), "omitted")
        return Model(self.family, tuple(Equation(name, design) for name in self.equations))

    @memoized
    def _products(self, centred: bool) -> Floats:
        if centred:
            single = len(self.equations) == 1
            return products.centred_products(self.design, self.sample, self.y if single else None)
        return products.cross_products(self.design, self.sample, None)

    @memoized
    def model(self, terms: Terms) -> Model:
        kept = self.columns(terms)[: len(self.design.columns)]
        kept[list(references(self._keeping(kept).equations[0].design))] = False
        kept[np.flatnonzero(kept)] = independent(self._products(() in terms)[np.ix_(kept, kept)])
        return self._keeping(kept)

    @memoized
    def fitted(self, terms: Terms) -> tuple[Estimates, Trouble]:
        model = self.model(terms)
        start = np.zeros(len(model.active)) if self.from_zero else None
        return watched(
            lambda rule: fit(model, self.sample, self.y, rule, start=start),
            self.rule,
            self.check_at,
            lambda estimates: trouble(estimates, self.sample, self.y),
        )

    def fit(self, terms: Terms) -> Estimates:
        return self.fitted(terms)[0]

    @memoized
    def scores(self, terms: Terms, candidates: Terms) -> Scores:
        estimates = self.fit(terms)
        wider = self._keeping(estimates.model.active | self.columns(candidates - terms))
        likelihood = Likelihood(wider, self.sample, self.y)
        at = likelihood.derivatives(likelihood.internal(estimates.b))
        old = estimates.model.active[wider.active]
        between = at.information[np.ix_(~old, old)]
        slopes = between @ inverse(at.information[np.ix_(old, old)])
        whole = at.information[np.ix_(~old, ~old)]
        left = whole - slopes @ between.T
        # What the fit's columns leave of a redundant one is rounding.
        useful = np.diag(left) > COLLINEAR * np.diag(whole)
        new = np.flatnonzero(wider.active)[~old]
        values, variance = np.zeros(len(estimates.b)), np.zeros(estimates.variance.shape)
        values[new] = at.gradient[~old] - slopes @ at.gradient[old]
        variance[np.ix_(new, new)] = left * np.outer(useful, useful)
        return Scores(values, variance)

    def entry(self, terms: Terms, term: Term, candidates: Terms, by: Criterion) -> Test:
        if by == "score":
            return self.scores(terms, candidates).test(self.columns([term]))
        estimates, model = self.fit(terms), self.model(terms | {term})
        loglik = self._maximum(model, terms, estimates.b)
        df = int(model.active.sum()) - estimates.rank
        return Test(max(2 * (loglik - estimates.loglik), 0.0), df, loglik)

    @memoized
    def removal(self, terms: Terms, term: Term, by: Criterion) -> Test:
        estimates, own = self.fit(terms), self.columns([term])
        block = estimates.variance[np.ix_(own, own)]
        if by == "wald":
            return Test(*wald(estimates.b[own], block))
        model = self.model(terms - {term})
        df = estimates.rank - int(model.active.sum())
        if not df:
            return Test(0.0, 0, estimates.loglik)
        b = zeroing(estimates.variance, own)(estimates.b)
        if by == "conditional" and not (model.active & ~estimates.model.active).any():
            loglik = loglik_at(model, self.sample, self.y, b)
        else:
            near = self._near(model, terms, b, wald(estimates.b[own], block)[0]) if term else None
            loglik = self._maximum(model, terms, b) if near is None else near
        return Test(max(2 * (estimates.loglik - loglik), 0.0), df, loglik)

    def _likelihood(self, model: Model) -> Likelihood:
        """Only the latest is kept, since it may hold its columns."""
        if not self._latest or self._latest.model is not model:
            self._latest = Likelihood(model, self.sample, self.y)
        return self._latest

    def _near(self, model: Model, wider: Terms, b: Floats, chi2: float) -> float | None:
        """Like `_maximum`, where the wider fit's information can stand in. That pays if the
        information takes long to find. `chi2` is Wald's, for the step to `b`.
        """
        (estimates, trouble), active = self.fitted(wider), self.model(wider).active
        is_slight = chi2 < _SLIGHT * estimates.n and products.is_large(self.design, self.sample)
        is_nested = not (model.active & ~active).any()
        if trouble or not is_nested or not (is_slight or estimates.rank > _MANY):
            return None
        assert estimates.centred
        likelihood, lost = self._likelihood(estimates.model), ~model.active[active]
        theta, variance = likelihood.internal(b), estimates.centred.inner
        restricted, gain = zeroing(variance, lost), chi2
        while True:
            value, gradient = likelihood.slope(theta)
            step = restricted(variance @ np.where(lost, 0, gradient))
            earlier, gain = gain, float(gradient @ step)
            # The gains fall by the square of the share by which the information is off.
            if gain < _NEAR and gain**3 <= _UNSEEN**2 * max(earlier, gain):
                return value + gain / 2
            if not gain < earlier / 4:
                return None
            theta = theta + step

    def _maximum(self, model: Model, neighbour: Terms, b: Floats) -> float:
        """The highest log likelihood of a model, given a start `b` from a neighbour's fit."""
        likelihood = Likelihood(model, self.sample, self.y)
        is_near = not self.fitted(neighbour)[1] and not b[~model.active].any()
        if is_near and (top := summit(likelihood, likelihood.internal(b), ALL)) is not None:
            return top
        start = null_start(model, self.y, self.sample.weights)
        return maximize(likelihood, likelihood.internal(start), _REFIT).at.value


def zeroing(variance: Floats, own: Bools) -> Callable[[Floats], Floats]:
    """Gives where estimates would be with some held at 0, were the likelihood quadratic."""
    pulls = variance[:, own] @ inverse(variance[np.ix_(own, own)])
    return lambda b: np.where(own, 0, b - pulls @ b[own])


def summit(objective: Objective, start: Floats, free: Rows) -> float | None:
    """The highest value over some parameters, if plain Newton steps arrive in a few passes."""
    theta = start.copy()
    for _ in range(_QUICK_STEPS):
        value, gradient, information, _ = objective.derivatives(theta)
        gradient, information = gradient[free], information[free][:, free]
        step = inverse(information) @ gradient
        if gradient @ step < _NEAR and independent(information).all():
            return value + float(gradient @ step) / 2
        theta[free] += step
    return None


class Searched(Protocol):
    """What a search asks of its models. A fit comes with its trouble."""

    def fitted(self, terms: Terms) -> tuple[object, str | None]: ...

    def removal(self, terms: Terms, term: Term, by: Criterion) -> Test: ...

    def entry(self, terms: Terms, term: Term, candidates: Terms, by: Criterion) -> Test: ...


class Step(NamedTuple):
    """`moved` is the term that was entered or removed to give this model."""

    terms: Terms
    moved: Term | None = None
    test: Test | None = None


@dataclass(frozen=True)
class Search:
    """Without a criterion for `entry` or `removal`, nothing enters or leaves."""

    entry: Criterion | None
    removal: Criterion | None
    enter_below: float = 0.05
    remove_above: float = 0.1
    # Limits on the number of terms, the constant aside.
    fewest: int = 0
    most: float = np.inf
    # Whether the first term must be in any model that has the second.
    needed_by: Callable[[Term, Term], bool] = lambda first, second: False

    def steps(self, models: Searched, start: Terms, candidates: Sequence[Term]) -> Iterator[Step]:
        """From the start on. Removals come before entries, and no model is visited twice."""
        step: Step | None = Step(start)
        seen = set()
        while step and step.terms not in seen:
            yield step
            terms = step.terms
            seen.add(terms)
            if models.fitted(terms)[1] == "complete":
                return
            step = self._removed(models, terms, candidates) or self._entered(
                models, terms, candidates
            )

    def _removed(self, models: Searched, terms: Terms, candidates: Sequence[Term]) -> Step | None:
        if not self.removal or len(terms - {()}) <= self.fewest:
            return None
        tests = {
            term: models.removal(terms, term, self.removal)
            for term in candidates
            if term in terms and not any(self.needed_by(term, other) for other in terms)
        }
        weakest = max(tests, key=lambda term: _weakness(tests[term]), default=None)
        if weakest is None or _weakness(tests[weakest])[0] <= self.remove_above:
            return None
        return Step(terms - {weakest}, weakest, tests[weakest])

    def _entered(self, models: Searched, terms: Terms, candidates: Sequence[Term]) -> Step | None:
        if not self.entry or len(terms - {()}) >= self.most:
            return None
        outside = [term for term in candidates if term not in terms]
        tests = {
            term: models.entry(terms, term, frozenset(candidates), self.entry)
            for term in outside
            if not any(self.needed_by(other, term) for other in outside)
        }
        strongest = min(tests, key=lambda term: _weakness(tests[term]), default=None)
        if strongest is None or _weakness(tests[strongest])[0] >= self.enter_below:
            return None
        return Step(terms | {strongest}, strongest, tests[strongest])


def _weakness(test: Test) -> tuple[float, float]:
    """The statistic decides among p values that underflow. A redundant term is the weakest."""
    return (test.p if test.df else 1.0), test.df - test.chi2
