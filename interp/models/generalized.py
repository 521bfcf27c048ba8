"""A generalized linear model with its scale parameter, and the inference that needs the scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.models.categorical.subpopulations import Subpopulations
from interp.models.engine.divergence import Trouble, trouble, watched
from interp.models.engine.likelihood import Likelihood, loglik_at
from interp.models.engine.many_cuts import likelihood_of
from interp.models.engine.optimize import SpssRule
from interp.models.engine.profile import profile_limits
from interp.models.engine.restricted import restricted
from interp.models.engine.sandwich import Sandwich, Scores, score_products
from interp.models.families import glm
from interp.models.families.binary import Binary
from interp.models.families.count import NegativeBinomial, log_factorial
from interp.models.families.links import LOG
from interp.models.families.ordinal import Ordinal
from interp.models.family import Family, HasResiduals
from interp.models.fit import Estimates, fit, null_start
from interp.models.model import Model
from interp.models.postestimation.prediction import linear_predictors
from interp.models.regression.linear import LeastSquares
from interp.models.sample import Block, Sample

# A known value, or how to estimate it.
Scale: TypeAlias = float | Literal["mle", "deviance", "pearson"]

_STEP = 1e-4
_ROUNDS = 60
_FLAT = 1e-11


def is_continuous(family: Family) -> bool:
    """Whether the scale is a parameter of the distribution, which can be estimated with it."""
    return isinstance(family, glm.Glm) and not (
        family.distribution is glm.POISSON
        or isinstance(family.distribution, glm.KnownNegativeBinomial)
    )


@dataclass(frozen=True)
class _Quasi(glm.Distribution):
    """Only the part of a log likelihood that depends on the mean, which is quick to find."""

    full: glm.Distribution

    def variance(self, mean: Floats) -> tuple[Floats, Floats]:
        return self.full.variance(mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return self.full.deviance(y, mean)

    def loglik(self, y: Floats, mean: Floats, scale: float) -> Floats:
        return self.deviance(y, mean) / (-2 * scale)


@dataclass(frozen=True, eq=False)
class _Robust(Sandwich):
    """A scale weight multiplies a case's score, and a frequency repeats it."""

    squared: Floats | None = None

    def middle(self, scores: Scores, sample: Sample, blocks: list[Block]) -> Floats:
        return score_products(scores, replace(sample, weights=self.squared), blocks, None)


@dataclass(frozen=True, eq=False)
class Generalized:
    """The weights of `cases` are frequencies. A case's variance is over its `scale_weights`, and
    the weights of `sample` are the products of the two.
    """

    model: Model
    cases: Sample
    sample: Sample
    y: Floats
    scale_weights: Floats | float
    scaling: Scale
    rule: SpssRule
    check_at: int = 0
    robust: bool = False
    # Whether standard errors come from the expected information.
    fisher: bool = False

    @cached_property
    def _likelihood(self) -> Likelihood:
        family = self.model.family
        if isinstance(family, glm.Glm) and is_continuous(family):
            family = replace(family, distribution=_Quasi(family.distribution))
        return likelihood_of(replace(self.model, family=family), self.sample, self.y)

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.model.family, Binary | Ordinal) and self.y.ndim == 1

    @cached_property
    def start(self) -> Floats | None:
        """Slopes of 0, unless a regression of the linked outcome does better. None if both fail."""
        likelihood, family, first = self._likelihood, self.model.family, self.model.equations[0]
        starts = [null_start(self.model, self.y, self.sample.weights)]
        link = LOG if isinstance(family, NegativeBinomial) else getattr(family, "link", None)
        if (
            link
            and not isinstance(family, Ordinal)
            and (first.offset or first.design.constant is None)
        ):
            share = self.y if self.y.ndim == 1 else self.y[0] / self.y[1]
            target = link.predictor((share + share.mean()) / 2) - self._eta(0 * starts[0])[0]
            if np.isfinite(target).all():
                b = starts[0].copy()
                solution = LeastSquares.of(first.design, self.sample, target).solve()
                b[self.model.slices[0]][first.design.active] = solution.b
                starts.append(b)
        heights = [loglik_at(likelihood.model, self.sample, self.y, b) for b in starts]
        return starts[int(np.nanargmax(heights))] if np.isfinite(heights).any() else None

    @cached_property
    def fitted(self) -> tuple[Estimates, Trouble]:
        """With a scale of 1."""
        model, start = self._likelihood.model, self.start
        sandwich = None
        if self.robust:
            sandwich = _Robust(None, self.sample.each_weight * self.scale_weights)
        return watched(
            lambda rule: fit(
                model,
                self.sample,
                self.y,
                rule,
                start=start,
                sandwich=sandwich,
                expected=self.fisher,
            ),
            self.rule,
            self.check_at,
            lambda found: trouble(found, self.sample, self.y, categorical=self.is_categorical),
        )

    @property
    def b(self) -> Floats:
        return self.fitted[0].b

    @cached_property
    def variance(self) -> Floats:
        return self.fitted[0].variance * (1.0 if self.robust else self.scale)

    @cached_property
    def root(self) -> Floats:
        """Of `variance`, with a row for every coefficient."""
        own = self.fitted[0].root
        root = np.zeros((len(self.b), len(own)))
        root[self.model.active] = own * (1.0 if self.robust else np.sqrt(self.scale))
        return root

    def eta(self, b: Floats) -> Floats:
        return self._fitted_eta if b is self.b else self._eta(b)

    def _eta(self, b: Floats) -> Floats:
        return linear_predictors(self.model.without(b == 0), b, self.sample)

    @cached_property
    def _fitted_eta(self) -> Floats:
        return self._eta(self.b)

    @cached_property
    def judged(self) -> Family:
        """The family that gives residuals. An estimated negative binomial k is taken as known."""
        if isinstance(self.model.family, NegativeBinomial):
            return glm.Glm(glm.KnownNegativeBinomial(float(np.exp(self.b[-1]))), LOG)
        return self.model.family

    def _subpopulations(self, sample: Sample) -> Subpopulations:
        family, first = self.model.family, self.model.equations[0]
        names = [*first.design.variables, *([first.offset.name] if first.offset else [])]
        outcomes = family.outcomes if isinstance(family, Ordinal) else 2
        return Subpopulations.of(sample, names, self.y.astype(np.intp), outcomes)

    @cached_property
    def _counted(self) -> Subpopulations:
        return self._subpopulations(self.cases)

    @cached_property
    def goodness(self) -> tuple[float, float, float]:
        """Pearson's statistic, the deviance and their df. Categories go by subpopulation."""
        estimates, family = self.fitted[0], self.judged
        if self.is_categorical:
            plain = self.sample is self.cases
            return (self._counted if plain else self._subpopulations(self.sample)).goodness(
                estimates
            )
        assert isinstance(family, HasResiduals)
        pearson, deviance = self._likelihood.residual_sums(self.b, family)
        return float(pearson), float(deviance), self.cases.total - estimates.rank

    @cached_property
    def scale(self) -> float:
        if self.scaling == "mle":
            return self.likeliest_scale[0]
        if isinstance(self.scaling, str):
            pearson, deviance, df = self.goodness
            return (pearson if self.scaling == "pearson" else deviance) / df if df > 0 else np.nan
        return self.scaling

    @cached_property
    def likeliest_scale(self) -> tuple[float, float]:
        """With the standard error of its logarithm."""
        return self._likeliest_scale(self.eta(self.b))

    def _likeliest_scale(self, eta: Floats) -> tuple[float, float]:
        family, n = self.model.family, self.cases.total
        assert isinstance(family, glm.Glm)
        scale = float(self.sample.each_weight @ family.deviance(self.y, eta) / n)
        # What rounding leaves of a perfect fit is no estimate.
        if np.allclose(family.mean(eta)[0], self.y, 1e-13, 0) or not scale > 0:
            return np.nan, np.nan
        if family.distribution in (glm.GAUSSIAN, glm.INVERSE_GAUSSIAN):
            return scale, float(np.sqrt(2 / n))
        for _ in range(_ROUNDS):
            low, middle, high = np.array(
                [self._at_scale(eta, scale * np.exp(k * _STEP)) for k in (-1, 0, 1)]
            )
            slope, bend = (high - low) / (2 * _STEP), (2 * middle - low - high) / _STEP**2
            move = float(np.clip(slope / abs(bend), -1, 1))
            scale *= np.exp(move)
            if not abs(move) > 1e-7:
                break
        return scale, float(bend**-0.5)

    def _at_scale(self, eta: Floats, scale: float) -> float:
        """The log likelihood of a continuous outcome."""
        family = self.model.family
        assert isinstance(family, glm.Glm)
        each: Any = scale / self.scale_weights
        values = family.distribution.loglik(self.y, family.mean(eta)[0], each)
        return float(self.cases.each_weight @ values)

    def _loglik(self, b: Floats, scale: float) -> float:
        if is_continuous(self.model.family):
            return self._at_scale(self.eta(b), scale)
        if b is self.b:
            return float(np.divide(self.fitted[0].loglik, scale))
        return float(np.divide(loglik_at(self.model, self.sample, self.y, b), scale))

    def loglik(self, b: Floats, scale: float, *, kernel: bool = False) -> float:
        """The `kernel` leaves out the terms that no parameter enters."""
        value, family, y = self._loglik(b, scale), self.judged, self.y
        if self.is_categorical:
            return value if kernel else value + self._counted.constant / scale
        if not kernel:
            return value
        if isinstance(family, Binary):
            # Factorials come from a table, which is several times quicker than `log_choose`.
            ways = log_factorial(y[1]) - log_factorial(y[0]) - log_factorial(y[1] - y[0])
            return value - float(self.sample.each_weight @ ways) / scale
        assert isinstance(family, glm.Glm)
        if not is_continuous(family):
            return value + float(self.sample.each_weight @ log_factorial(y)) / scale
        if family.distribution is glm.GAMMA:
            return value + float(self.cases.each_weight @ np.log(y))
        normal = family.distribution in (glm.GAUSSIAN, glm.INVERSE_GAUSSIAN)
        return value + normal * self.cases.total * float(np.log(2 * np.pi)) / 2

    def _height(self, b: Floats) -> float:
        if self.scaling != "mle":
            return self._loglik(b, self.scale)
        eta = self.eta(b)
        return self._at_scale(eta, self.scale if b is self.b else self._likeliest_scale(eta)[0])

    @cached_property
    def _top(self) -> float:
        return self._height(self.b)

    def _restricted(
        self, functions: Floats, values: Floats, near: Floats | None = None
    ) -> Floats | None:
        # Only the height is wanted, and a coefficient that runs off would never come to rest.
        iterations, share = max(self.rule.iterations, 100), max(self.rule.share, _FLAT)
        rule = replace(self.rule, iterations=iterations, share=share)
        return restricted(self._likelihood, self.fitted[0], functions, values, rule, near)

    def _loss(self, b: Floats | None) -> float:
        return np.nan if b is None else max(2 * (self._top - self._height(b)), 0.0)

    def ratio(self, functions: Floats) -> float:
        """The likelihood-ratio statistic for `functions @ b = 0`."""
        if not len(functions):
            return 0.0
        return self._loss(self._restricted(functions, np.zeros(len(functions))))

    def profile_interval(self, place: int, level: float) -> list[float]:
        unit, estimates = np.eye(len(self.b))[[place]], self.fitted[0]
        plain = estimates.variance if estimates.model_based is None else estimates.model_based
        reached = [self.b]

        def ratio(value: float) -> float:
            near = min(reached, key=lambda b: abs(b[place] - value))
            if (b := self._restricted(unit, np.array([value]), near)) is not None:
                reached.append(b)
            return self._loss(b)

        step = np.sqrt(plain[place, place] * self.scale)
        if not np.diag(plain)[self.model.active].all():
            # Estimates that have run off leave errors too small to lead to their finite limits.
            step = max(step, abs(self.b[place]) / 2)
        return profile_limits(ratio, self.b[place], step, level)

    def scale_interval(self, level: float) -> list[float]:
        """The profile interval of a scale estimated by maximum likelihood."""
        (scale, error), eta = self.likeliest_scale, self.eta(self.b)

        def ratio(logarithm: float) -> float:
            return max(2 * (self._top - self._at_scale(eta, np.exp(logarithm))), 0.0)

        return list(np.exp(profile_limits(ratio, np.log(scale), error, level)))
