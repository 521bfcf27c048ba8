"""Models for a binary outcome, and for counts of successes in groups."""

from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Array, Bools
from interp.data.storage import has_fractions
from interp.models.families.binary import Binary, Logit
from interp.models.families.links import CLOGLOG, LOGIT, PROBIT, Link
from interp.models.fit import Estimates
from interp.models.model import Model
from interp.models.postestimation.prediction import linear_predictors
from interp.models.regression.panel import with_outcome
from interp.models.sample import Repeated, Sample
from interp.output.items import Text
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import doubts, maximum, posting, terms
from interp.stata.estimation.estimator import estimator, ml_estimator
from interp.stata.estimation.fitted import Outcome
from interp.stata.estimation.perfect import without_perfect_predictors
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare, split_outcome, with_trials
from interp.stata.estimation.regression import regression
from interp.stata.tables import headers
from interp.syntax.errors import CommandError

BINARY_OPTIONS = "noConstant OFFset(varname numeric) asis noCOEF"


@ml_estimator(f"or {BINARY_OPTIONS}", replays=("logistic", "blogit"))
def logit(args: Args, ctx: StataContext) -> None:
    """Fit a logit model."""
    _binary(args, Logit(), "Logistic regression")


@ml_estimator(f"or coef {BINARY_OPTIONS}", replays=("logit",))
def logistic(args: Args, ctx: StataContext) -> None:
    """Fit a logit model, and report odds ratios."""
    _binary(args, Logit(), "Logistic regression")


@ml_estimator(BINARY_OPTIONS, replays=("bprobit",))
def probit(args: Args, ctx: StataContext) -> None:
    """Fit a probit model."""
    _binary(args, Binary(PROBIT), "Probit regression")


@ml_estimator(f"EForm {BINARY_OPTIONS}")
def cloglog(args: Args, ctx: StataContext) -> None:
    """Fit a complementary log-log model."""
    _binary(args, Binary(CLOGLOG), "Complementary log-log regression")


@ml_estimator(f"or {BINARY_OPTIONS}", weights="")
def blogit(args: Args, ctx: StataContext) -> None:
    """Fit a logit model to counts of successes and trials."""
    _grouped(args, Binary(LOGIT), "Logistic regression for grouped data")


@ml_estimator(BINARY_OPTIONS, weights="")
def bprobit(args: Args, ctx: StataContext) -> None:
    """Fit a probit model to counts of successes and trials."""
    _grouped(args, Binary(PROBIT), "Probit regression for grouped data")


@estimator("or", weights="")
def glogit(args: Args, ctx: StataContext) -> None:
    """Fit a logit model to observed proportions by weighted least squares."""
    _least_squares(args, LOGIT, "Weighted LS logistic regression for grouped data")


@estimator(weights="")
def gprobit(args: Args, ctx: StataContext) -> None:
    """Fit a probit model to observed proportions by weighted least squares."""
    _least_squares(args, PROBIT, "Weighted LS probit regression for grouped data")


def _fit(problem: Problem, family: Binary, title: str) -> tuple[Estimates, Values, list[Text]]:
    """The estimates, what is stored of them, and the notes under the table."""
    estimates = maximum.maximized(problem, Model(family, (problem.equation,)))
    # With an offset, Stata's logit and probit fit no null model, and report a Wald test.
    has_null = problem.offset is None or family.link is CLOGLOG
    null = maximum.null_loglik(problem, estimates) if has_null else None
    values = maximum.results(problem, estimates, title, null, pseudo_r2=family.link is not CLOGLOG)
    determined, notes = doubts.check_existence(problem, estimates)
    return estimates, values | determined, notes


def _binary(args: Args, family: Binary, title: str) -> None:
    problem = without_perfect_predictors(prepare(args, "binary")).screened()
    estimates, values, notes = _fit(problem, family, title)
    right = []
    if family.link is CLOGLOG:
        values["N_f"], values["N_s"] = problem.zeros, estimates.n - problem.zeros
        right.append(headers.count("Zero outcomes", values, "N_f"))
        right.append(headers.count("Nonzero outcomes", values, "N_s"))
    header = headers.likelihood_header(values, right=right)
    posting.post(problem, estimates, values, [header], footer=notes)


def _counts(args: Args) -> Problem:
    """The varlist starts with the successes and the trials."""
    successes, *rest = terms.written(args.varlist, args.ctx)
    trials, predictors = split_outcome(rest)
    return with_trials(
        prepare(args, "binary", written=[successes, *predictors], also=[trials]), trials
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Trials(Outcome):
    y: Bools

    def read(self, sample: Sample) -> Array:
        return self.y.view(np.int8)


def _grouped(args: Args, family: Binary, title: str) -> None:
    """Each trial is an observation, so the fit is to a row of successes and one of failures."""
    grouped = _counts(args)
    if has_fractions(grouped.y):
        raise CommandError("may not use noninteger counts", 401)
    grouped = without_perfect_predictors(grouped).screened()
    sample, counts = grouped.sample, np.concatenate(family.counts(grouped.y))
    rows, y = np.tile(np.flatnonzero(sample.mask), 2), np.repeat([True, False], sample.size)
    trials = Repeated(sample.data, sample.mask, counts, "fweight", numbers=rows).where(counts > 0)
    single = _Trials(grouped.outcome.name, "binary", grouped.outcome.categories, y=y[counts > 0])
    del rows, counts
    estimates, values, notes = _fit(replace(grouped, sample=trials, outcome=single), family, title)
    posting.post(grouped, estimates, values, [headers.likelihood_header(values)], footer=notes)


def _least_squares(args: Args, link: Link, title: str) -> None:
    """A first, unweighted fit gives the variances whose inverses weight the second."""
    grouped = _counts(args)
    successes, trials = grouped.y
    inside = (successes > 0) & (successes < trials)
    grouped = replace(grouped, sample=grouped.sample.where(inside))
    observed = link.predictor(successes[inside] / trials[inside])
    sample = with_outcome(grouped.sample, "(link)", observed)
    first = regression(replace(grouped, sample=sample, outcome=Outcome("(link)")))
    eta = linear_predictors(first.estimates.model, first.estimates.b, sample)[0]
    weights = trials[inside] * np.prod(link.hazards(eta, link.log_tails(eta)), axis=0)
    weighted = replace(sample, weights=weights, kind="aweight").normalized()
    fit = regression(replace(first.problem, sample=weighted))
    estimates = replace(fit.estimates, model=replace(fit.estimates.model, family=Binary(link)))
    values = posting.results(grouped, estimates, title) | fit.values
    del values["ll"], values["ll_0"]
    header = headers.regression_header(values, anova=not grouped.vce.robust)
    heading = [Text(f"\n{title}")] * (not grouped.vce.robust)
    posting.post(grouped, estimates, values, [*heading, header])
