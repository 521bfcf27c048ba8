"""The last model together with the current data: what most postestimation starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Dataset
from interp.models.design import Design, DesignColumn, build
from interp.models.families.glm import GAUSSIAN, Glm
from interp.models.families.links import IDENTITY, LOGIT
from interp.models.family import Family
from interp.models.model import Model
from interp.models.postestimation import prediction
from interp.models.postestimation.margins import parts_of
from interp.models.postestimation.variance import Variance
from interp.models.sample import Sample
from interp.stata.args import Args
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.context import StataContext
from interp.stata.estimation.fitted import Fitted, Outcome, OutcomeKind
from interp.stata.estimation.index import Index
from interp.stata.estimation.survey import members
from interp.stats.moments import Moments
from interp.syntax.errors import CommandError, UnsupportedCaseError

_NORMAL = (GAUSSIAN, IDENTITY)


@dataclass(frozen=True, eq=False)
class Analysis:
    """`name` is the postestimation command's, for messages."""

    name: str
    ctx: StataContext
    posted: Posted
    model: Model
    fitted: Fitted

    @classmethod
    def of(cls, args: Args, *kinds: OutcomeKind) -> "Analysis":
        """The outcome must be of one of these kinds, if any are given."""
        analysis = cls.named(args.command.name, args.ctx)
        analysis.require(not kinds or analysis.outcome.kind in kinds)
        return analysis

    @classmethod
    def named(cls, name: str, ctx: StataContext) -> "Analysis":
        posted = Posted.current(ctx)
        estimates, fitted = posted.results.estimates, posted.results.fitted
        if estimates is None or fitted is None:
            if "b" in posted.results.values and not posted.results.report:
                source = "that a program posted or an earlier run saved"
                raise UnsupportedCaseError(f"{name} after estimates {source}")
            raise CommandError(f"{name} is not valid after {posted.text('cmd')}", 321)
        analysis = cls(name, ctx, posted, estimates.model, fitted)
        if isinstance(analysis.family, Index) and not analysis.family.allows(name):
            raise UnsupportedCaseError(f"{name} after {analysis.command}")
        return analysis

    def require(self, condition: bool, what: str = "") -> None:
        if not condition:
            raise CommandError(f"{what or self.name} is not valid after {self.command}", 321)

    @property
    def command(self) -> str:
        return "svy: " * self.posted.is_survey + self.posted.text("cmd")

    @property
    def family(self) -> Family:
        return self.model.family

    @property
    def outcome(self) -> Outcome:
        return self.fitted.outcome

    @property
    def design(self) -> Design:
        """The first equation's."""
        return self.model.equations[0].design

    @property
    def is_generalized(self) -> bool:
        """Whether it is judged by its deviance, and predicts the mean `mu`."""
        return "deviance" in self.posted.results.values

    @property
    def is_linear(self) -> bool:
        family = self.family
        normal = isinstance(family, Glm) and (family.distribution, family.link) == _NORMAL
        return normal and not self.is_generalized and not isinstance(family, Index)

    @property
    def is_least_squares(self) -> bool:
        """Whether it is a plain regression, with nothing absorbed and no instruments."""
        plain = not self.fitted.group and self.fitted.instruments is None
        return self.is_linear and plain and "rss" in self.posted.results.values

    @property
    def has_odds(self) -> bool:
        """Whether its coefficients are log odds ratios."""
        return self.outcome.kind == "unordered" or getattr(self.family, "link", None) is LOGIT

    @cached_property
    def b(self) -> Floats:
        """In the model's own order. Read from e(), where a prefix may have replaced it."""
        return np.asarray(self.posted.b[list(self.fitted.places)])

    @cached_property
    def variance(self) -> Floats:
        return self._own("V")

    @cached_property
    def spread(self) -> Variance:
        """The variance, for predictions and margins."""
        return self.rooted(self.variance)

    def rooted(self, variance: Floats) -> Variance:
        estimates = self.posted.results.estimates
        return Variance.of(variance, self.model.active, estimates.centred if estimates else None)

    @property
    def has_model_variance(self) -> bool:
        """Whether e(V) is the variance that the model implies."""
        return "V_modelbased" not in self.posted.results.values

    @property
    def model_variance(self) -> Floats:
        """The one that the model implies, which leverage needs."""
        return self._own("V" if self.has_model_variance else "V_modelbased")

    def _own(self, name: str) -> Floats:
        places = list(self.fitted.places)
        return np.asarray(self.posted.matrix(name).values[np.ix_(places, places)])

    @cached_property
    def data(self) -> Dataset:
        """The current data, which must have the predictors."""
        data = self.fitted.data(self.ctx)
        offsets = [equation.offset.name for equation in self.model.equations if equation.offset]
        for name in (*parts_of(self.model), *offsets):
            if name not in data:
                raise CommandError(f"variable {name} not found", 111)
            if data[name].is_text:
                raise CommandError(f"{name} is now a string variable", 109)
        return data

    @cached_property
    def sample(self) -> Sample:
        """The rows that the model was fitted to."""
        subpop = self.posted.text("subpop")
        sample = self.within(self.marked, subpop) if subpop else self.marked
        if not sample.size:
            raise CommandError("no observations in subpopulation", 461)
        return sample

    def within(self, sample: Sample, subpop: str) -> Sample:
        return sample.where(np.abs(members(subpop, self.ctx)[sample.rows]) > 0)

    @cached_property
    def marked(self) -> Sample:
        """The rows of e(sample), among which are those outside a survey's subpopulation."""
        sample = self.fitted.sample(self.ctx)
        if not sample.size:
            hint = "the data in memory no longer have the rows of the estimation sample"
            raise CommandError("no observations", 2000, hint=hint)
        return sample

    @property
    def intact_sample(self) -> Sample:
        """The estimation sample, for figures that mix what is in e() with what is in the data."""
        n, sample = self.posted.number("N"), self.sample
        counts_rows = self.outcome.trials is None and not self.posted.is_survey
        counted = not counts_rows or n in (sample.n, np.floor(sample.total))
        has_categories = self.outcome.kind in ("ordered", "unordered")
        if not counted or (has_categories and self.outcome.read(sample).min() < 0):
            raise _changed()
        return sample

    def sample_to_refit(self) -> Sample:
        """For a test that sets the likelihood in e() beside those of new fits."""
        self.require_unconstrained()
        sample = self.intact_sample
        loglik = self.family.loglik(self.y(sample), self.eta(sample)) @ sample.each_weight
        if abs(loglik / self.posted.number("ll") - 1) > 1e-7:
            raise _changed()
        return sample

    def require_unconstrained(self, what: str = "") -> None:
        estimates = self.posted.results.estimates
        if estimates and estimates.constraints is not None:
            raise UnsupportedCaseError(f"{what or self.name} after a fit with constraints()")

    def chosen_sample(self, args: Args) -> Sample:
        """The estimation sample, unless `if`, `in` or the option `all` picks other rows."""
        given = args.command
        if not (given.condition or given.rows or given.weight or args["all"]):
            return self.sample
        picks = given.condition or given.rows or args["all"]
        sample = self.fitted.sample(self.ctx, args.mask()) if picks else self.sample
        sample = self.reweighted(sample, args)
        sample = sample.where(~self.fitted.excluded(sample.data, sample.rows))
        if not sample.size:
            raise CommandError("no observations", 2000)
        return sample

    @staticmethod
    def reweighted(sample: Sample, args: Args) -> Sample:
        """With the command's own weights, if it has any."""
        if not args.command.weight:
            return sample
        own = args.sample()
        own = own.where(sample.mask[own.rows])
        return Sample(sample.data, own.mask, own.weights, own.kind).normalized()

    def values_of(self, column: DesignColumn) -> Floats:
        """In the estimation sample."""
        return np.asarray(build([column], self.sample.data, self.sample.rows, None, {})[0])

    def y(self, sample: Sample) -> Floats:
        return self.outcome.read(sample).astype(np.float64)

    def eta(self, sample: Sample) -> Floats:
        return prediction.linear_predictors(self.model, self.b, sample)

    def means(self, sample: Sample) -> Floats:
        """The family's `mean`, for each row."""
        response = prediction.of_predictors(self.family.mean)
        return prediction.predicted(self.model, self.b, sample, response)


def _changed() -> CommandError:
    return CommandError("data have changed since estimation", 459, hint="fit the model again")


def moments_of(values: Floats, sample: Sample) -> Moments:
    """Only frequency weights count as observations."""
    weights = sample.weights
    if weights is not None and sample.kind != "fweight":
        weights = weights * (sample.size / sample.total)
    return Moments(values, weights)
