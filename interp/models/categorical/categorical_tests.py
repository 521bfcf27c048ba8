"""Tests of the assumptions of ordered and multinomial logit models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from interp.arrays import Bools, Floats, Ints
from interp.models.design import Design, DesignColumn
from interp.models.engine import products
from interp.models.engine.divergence import trouble
from interp.models.engine.matrices import weighted_products
from interp.models.engine.optimize import StataRule
from interp.models.engine.sandwich import Sandwich
from interp.models.families.binary import Logit
from interp.models.families.links import logistic
from interp.models.families.multinomial import Multinomial
from interp.models.fit import Estimates, fit
from interp.models.model import Equation, Model
from interp.models.postestimation.hypotheses import Hausman, WaldTest, hausman, wald_test
from interp.models.postestimation.joint import Fit, joint_variance
from interp.models.postestimation.prediction import linear_predictors
from interp.models.regression.specification import set_apart, slopes
from interp.models.sample import Block, Sample
from interp.stats.algebra import cholesky, inverse
from interp.syntax.errors import CommandError

# No refit of a model that has estimates needs more. One that does is running off to infinity.
_RULE = StataRule(iterations=50)
# The least share of an estimate's variance that the earlier ones should leave.
_APART = 1e-5


def _refit(model: Model, sample: Sample, y: Ints, *, for_loglik: bool = False) -> Estimates:
    """A likelihood has a limit even where some estimates do not exist."""
    estimates = fit(model, sample, y, _RULE)
    if not estimates.converged or (not for_loglik and trouble(estimates, sample, y)):
        message = (
            "a model that the test needs has no estimates: some outcome is perfectly predicted"
        )
        raise CommandError(message, 430)
    return estimates


@dataclass(frozen=True, eq=False)
class SeparateLogits:
    """The logits of y > j for each j: `b` is (logits, columns), and `variance` is that of its
    entries row by row. The constant is the last column.
    """

    b: Floats
    variance: Floats

    @classmethod
    def of(cls, location: Equation, sample: Sample, y: Ints, outcomes: int) -> "SeparateLogits":
        design = Design((*location.design.estimated, DesignColumn()))
        model = Model(Logit(), (Equation("", design, location.offset),))
        fits = [_refit(model, sample, (y > j).view(np.int8)) for j in range(outcomes - 1)]
        pairs = list(combinations_with_replacement(range(len(fits)), 2))
        shift = products.centres(design, sample)

        def of_block(block: Block) -> tuple[Floats, ...]:
            x = design.matrix(sample.data, block.rows, shift=shift)
            p = [logistic(model.predictors(each.b, sample.data, block.rows)[0]) for each in fits]
            weights = 1 if sample.weights is None else sample.weights[block.span]
            return tuple(weighted_products(x, weights * p[k] * (1 - p[j])) for j, k in pairs)

        blocks = products.blocks_for(sample, len(shift))
        sums = dict(zip(pairs, products.summed(of_block, blocks), strict=True))
        uncentring = np.eye(len(shift)) - np.eye(len(shift))[:, -1:] * shift
        breads = [uncentring @ inverse(sums[j, j]) for j in range(len(fits))]
        rows = [
            [one @ sums[min(j, k), max(j, k)] @ other.T for k, other in enumerate(breads)]
            for j, one in enumerate(breads)
        ]
        return cls(np.array([each.b for each in fits]), np.block(rows))

    def parallel(self, columns: Sequence[int]) -> WaldTest:
        """Brant's test that these columns have one coefficient in all the logits."""
        count, size = self.b.shape
        steps = np.eye(count)[1:] - np.eye(count)[0]
        differences = np.kron(steps, np.eye(size)[list(columns)])
        return wald_test(differences @ self.b.ravel(), differences @ self.variance @ differences.T)


class SmallHsiao(NamedTuple):
    """Log likelihoods of half the rows, less an outcome: at the full model's estimates, and at
    their own.
    """

    full: float
    omitted: float
    df: int


@dataclass(frozen=True, eq=False)
class Nominal:
    """A fitted multinomial logit, whose equations share one design. `b` and `variance` are in
    the model's order.
    """

    family: Multinomial
    design: Design
    b: Floats
    variance: Floats
    sample: Sample
    y: Ints

    @property
    def slopes(self) -> list[int]:
        return [j for j, c in enumerate(self.design.columns) if c.term and c.status == "active"]

    def against(
        self, outcomes: Sequence[int], base: int, columns: Sequence[int]
    ) -> tuple[Floats, Floats]:
        """The coefficients of some outcomes against another, and their variance."""
        picks = self._picks(outcomes, base, columns)
        return picks @ self.b, picks @ self.variance @ picks.T

    def _picks(self, outcomes: Sequence[int], base: int, columns: Sequence[int]) -> Floats:
        own = np.eye(self.family.outcomes)[:, self.family.others]
        return np.kron(
            own[list(outcomes)] - own[base], np.eye(len(self.design.columns))[list(columns)]
        )

    def _model(self, base: int, designs: Sequence[Design]) -> Model:
        equations = tuple(Equation("", design) for design in designs)
        return Model(Multinomial(len(designs) + 1, base), equations)

    def loglik_without(self, columns: Sequence[int]) -> float:
        designs = [self.design.marked(columns, "omitted")] * len(self.family.others)
        return _refit(
            self._model(self.family.base, designs), self.sample, self.y, for_loglik=True
        ).loglik

    def loglik_combining(self, first: int, second: int) -> float:
        """With no predictor telling the two outcomes apart."""
        flat = self.design.marked(self.slopes, "omitted")
        others = (outcome for outcome in range(self.family.outcomes) if outcome != second)
        designs = [flat if outcome == first else self.design for outcome in others]
        return _refit(self._model(second, designs), self.sample, self.y, for_loglik=True).loglik

    def _within(self, rows: Bools) -> "Nominal":
        """Fitted again to some of its rows."""
        sample, y = self.sample.where(rows), self.y[rows]
        design = products.without_collinear(self.design, sample)
        if len(np.unique(y)) < self.family.outcomes or (design.active != self.design.active).any():
            message = "random draw yielded empty cells in one of the half-samples"
            raise CommandError(message, 148, hint="set another seed")
        estimates = _refit(self._whole, sample, y)
        return replace(self, b=estimates.b, variance=estimates.variance, sample=sample, y=y)

    @property
    def _whole(self) -> Model:
        return self._model(self.family.base, [self.design] * len(self.family.others))

    @cached_property
    def _steady(self) -> "Nominal | None":
        """The same fit in other columns, if its own are too nearly collinear for a difference of
        variances to keep its rank. The tests that compare whole fits do not depend on the columns.
        """
        design, active = self.design, self._whole.active
        if (
            design.constant is None
            or cholesky(self.variance[np.ix_(active, active)], _APART)[1].all()
        ):
            return None
        apart = replace(
            self, design=Design((*set_apart(slopes(design), self.sample), DesignColumn()))
        )
        estimates = _refit(apart._whole, self.sample, self.y)
        return replace(apart, b=estimates.b, variance=estimates.variance)

    def _without(self, omitted: int) -> tuple[Estimates, Fit, Floats]:
        """The fit to the rows of the other outcomes, and what takes `b` to its active estimates."""
        kept = [outcome for outcome in range(self.family.outcomes) if outcome != omitted]
        base = kept.index(self.family.base) if self.family.base in kept else 0
        sample, y = self.sample.where(self.y != omitted), self.y[self.y != omitted]
        design, y = products.without_collinear(self.design, sample), y - (y > omitted)
        partial = _refit(self._model(base, [design] * (len(kept) - 1)), sample, y)
        columns = np.flatnonzero(design.active).tolist()
        picks = self._picks([*kept[:base], *kept[base + 1 :]], kept[base], columns)
        return partial, Fit(partial.model, partial.b, sample, y), picks

    def hausman_mcfadden(self, omitted: int) -> Hausman:
        """The test that leaving out an outcome changes no other's odds."""
        whole = self._steady or self
        partial, _, picks = whole._without(omitted)
        active = partial.model.active
        gap = partial.variance[np.ix_(active, active)] - picks @ whole.variance @ picks.T
        return hausman(partial.b[active] - picks @ whole.b, gap)

    def robust_hausman(self, omitted: int) -> WaldTest:
        """The same test, with a joint sandwich for the variance of the differences."""
        whole = self._steady or self
        _, partial, picks = whole._without(omitted)
        fits = [partial, Fit(whole._whole, whole.b, self.sample, self.y)]
        gaps = np.hstack([np.eye(len(partial.b))[partial.model.active], -picks])
        variance = joint_variance(fits, self.sample, Sandwich())
        return wald_test(gaps @ np.append(partial.b, whole.b), gaps @ variance @ gaps.T)

    def small_hsiao(self, first: Bools) -> Iterator[SmallHsiao]:
        """Without each outcome in turn. `first` marks one of two random halves of the rows."""
        one, other = self._within(first), self._within(~first)
        mixed = other.b + (one.b - other.b) / np.sqrt(2)
        for omitted in range(self.family.outcomes):
            partial, (model, _, sample, y), picks = other._without(omitted)
            b = np.zeros(len(model.active))
            b[model.active] = picks @ mixed
            rows = model.family.loglik(y.astype(np.float64), linear_predictors(model, b, sample))
            yield SmallHsiao(float(rows @ sample.each_weight), partial.loglik, len(picks))
