"""melogit, meprobit and mepoisson, with one random intercept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from interp.arrays import Floats
from interp.models.engine.stream import Stream
from interp.models.families.binary import Binary
from interp.models.families.count import Poisson
from interp.models.families.links import LOGIT, PROBIT
from interp.models.family import Family
from interp.models.grouped.by_groups import Grouped
from interp.models.grouped.random_intercept import RandomIntercept, averaged
from interp.models.model import Model
from interp.models.sample import Sample
from interp.stata.args import Args
from interp.stata.commands.estimate import group_effects
from interp.stata.commands.estimate.random_levels import Random, run_with_levels
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, posting
from interp.stata.estimation.estimator import ML_WEIGHTS, ml_estimator
from interp.stata.estimation.fitted import OutcomeKind
from interp.stata.estimation.index import Index
from interp.stata.estimation.perfect import without_perfect_predictors
from interp.stata.estimation.problem import prepare
from interp.stata.signature import command
from interp.stata.tables.coefficients import Coefficient
from interp.syntax.errors import UnsupportedError

_OPTIONS = "noCONStant OFFset(varname numeric) INTPoints(integer) noGRoup"
_LACKS = "BINomial(string) INTMethod(string) PWeight(string) FWeight(string) STARTValues(string)"


@command(None, by="each")
def melogit(args: Args, ctx: StataContext) -> None:
    """Fit a logit model with a random intercept, as in melogit y x || school:."""
    _run(args, "or", Binary(LOGIT), "logistic")


@command(None, by="each")
def meprobit(args: Args, ctx: StataContext) -> None:
    """Fit a probit model with a random intercept."""
    _run(args, "", Binary(PROBIT), "probit")


@command(None, by="each")
def mepoisson(args: Args, ctx: StataContext) -> None:
    """Fit a Poisson model with a normal random intercept."""
    _run(args, "IRr Exposure(varname numeric)", Poisson(), "Poisson")


def _run(args: Args, options: str, family: Family, word: str) -> None:
    define = ml_estimator(f"{options} {_OPTIONS}", weights="", lacks=f"{_LACKS} {ML_WEIGHTS}")
    run_with_levels(args, lambda levels: define(partial(_fit, family, word, levels)))


def _fit(family: Family, word: str, levels: list[Random], args: Args, ctx: StataContext) -> None:
    if len(levels) != 1 or levels[0].slopes != ("_cons",):
        raise UnsupportedError(f"{args.command.name} with anything but one random intercept")
    kind: OutcomeKind = "count" if isinstance(family, Poisson) else "binary"
    (group,), points = levels[0].groups, args.integer("intpoints", 7)
    problem = prepare(args, kind, group=[group], vces=("oim",))
    problem = group_effects.grouped(
        without_perfect_predictors(problem) if kind == "binary" else problem
    )
    fit = group_effects.random_intercept(problem, family, _predictions(family, points), points)
    estimates = fit.estimates
    # The fit has the logarithm of the variance, and e(b) the variance.
    slopes, b = np.ones(len(estimates.b)), estimates.b.copy()
    slopes[-1] = b[-1] = np.exp(b[-1])
    equations = (problem.equation, *ancillary.free(f"var(_cons[{group}])"))
    model = Model(estimates.model.family, equations)
    estimates = estimates.mapped(model, b, np.diag(slopes))
    values = group_effects.results(problem, fit, f"Mixed-effects {word} regression")
    values |= {"ivars": group, "n_quad": points}
    if family.error_variance:
        values["var_e"] = family.error_variance

    def revise(rows: list[Coefficient]) -> list[Coefficient]:
        return [*rows[:-1], replace(rows[-1], scale="log")]

    header = group_effects.header(values)
    footer = group_effects.footer(problem, fit, values, f"LR test vs. {word} model")
    posting.post(problem, estimates, values, [header], footer=footer, revise=revise)


def _predictions(family: Family, points: int) -> Index:
    def effects(analysis: Analysis, rows: Sample) -> Floats:
        """Each group's posterior mean, from its rows in the estimation sample."""
        sample, (name,) = analysis.intact_sample, analysis.fitted.group
        groups, eta = sample.groups([name]), analysis.eta(sample)
        own = Grouped(Stream.over(eta[0]), analysis.y(sample), groups)
        likelihood = RandomIntercept(family, own, points)
        means = likelihood.effects(np.array([1, np.log(analysis.b[-1])]))
        everyone = Sample.whole(sample.data).groups([name])
        known = np.full(everyone.count, np.nan)
        known[everyone.codes[sample.rows]] = means[groups.codes]
        return np.asarray(known[everyone.codes[rows.rows]])

    def given(
        function: Callable[[Floats], Floats], analysis: Analysis, rows: Sample
    ) -> list[Floats]:
        return [rows.spread(function(analysis.eta(rows)[:1] + effects(analysis, rows))[0])]

    means = ("mu",) if isinstance(family, Poisson) else ("mu", "pr")
    return Index(
        statistics={
            **dict.fromkeys(means, partial(given, family.mean)),
            "eta": partial(given, np.asarray),
            "REFfects": lambda analysis, rows: [rows.spread(effects(analysis, rows))],
        },
        responses={
            "marginal": ("Marginal predicted mean", lambda e: averaged(family, e[0], e[1], points)),
            "FIXEDonly": ("Predicted mean, fixed portion only", lambda eta: family.mean(eta[:1])),
        },
        default="mu",
        means=means,
    )
