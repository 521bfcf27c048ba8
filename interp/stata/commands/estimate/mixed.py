"""mixed and xtmixed: linear models with nested random intercepts and slopes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from interp.arrays import Floats
from interp.models.centred import Centred
from interp.models.design import Design
from interp.models.engine.optimize import maximize
from interp.models.fit import Estimates
from interp.models.grouped.mixed import Profile
from interp.models.model import Equation, Model
from interp.models.postestimation.hypotheses import jacobian
from interp.models.sample import Sample
from interp.output.items import Item, Text
from interp.stata.args import Args
from interp.stata.commands.estimate import mixed_tables
from interp.stata.commands.estimate.random_levels import Random, run_with_levels
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.signature import command
from interp.stata.tables import headers
from interp.stats.algebra import inverse
from interp.syntax.errors import CommandError, UnsupportedError

_OPTIONS = (
    "noCONStant MLe REML VARiance STDDEViations noLRtest noRETable noGRoup EMITERate(integer)"
)
_LACKS = (
    "RESiduals(string) DFMethod(string) pwscale(string) PWeight(string) FWeight(string)"
    " vce(with BOOTstrap JACKknife)"
)

_SINGULAR = (
    "the random effects' covariance is singular at these estimates. Its standard errors mean"
    " little, and the likelihood may have a higher maximum: fit fewer effects"
)


@command(None, by="each")
def mixed(args: Args, ctx: StataContext) -> None:
    """Fit a linear mixed model, as in mixed y x || school: x."""
    define = ml_estimator(_OPTIONS, weights="", lacks=f"{_LACKS} fweight pweight")
    run_with_levels(args, lambda levels: define(partial(_fit, levels)))


def _profile(
    design: Design, sample: Sample, y: str, levels: list[Random], *, reml: bool
) -> Profile:
    bound = [each.level(sample) for each in levels]
    return Profile(design, sample, sample.floats(y), bound, reml=reml)


def _fit(levels: list[Random], args: Args, ctx: StataContext) -> None:
    if not levels:
        raise UnsupportedError("mixed without random effects", hint="use regress")
    slopes = [name for level in levels for name in level.slopes if name != "_cons"]
    problem = prepare(args, also=slopes, group=levels[-1].groups, vces=("oim",)).screened()
    if args["constraints"] or args["from"]:
        raise UnsupportedError("mixed with constraints() or from()")
    if problem.vce.robust:
        problem = _clustered(problem, levels[0].groups[0])
    design, sample = problem.design, problem.sample
    if sample.size <= len(design.estimated) + 1:
        raise CommandError("insufficient observations", 2001)
    profile = _profile(design, sample, problem.outcome.name, levels, reml=args["reml"])
    rule = replace(maximum.rule_of(args), lengthens=False)
    optimum = maximize(profile, profile.start(), rule, leash=2)
    maximum.show_log(problem, optimum.log)
    solved, spread = profile.solve(optimum.theta), inverse(optimum.at.information)
    if profile.is_singular(optimum.theta):
        ctx.notice(_SINGULAR)
    theta = profile.reported(optimum.theta)
    reported = partial(np.apply_along_axis, profile.reported, 0)
    turn = jacobian(reported, optimum.theta, np.ones(len(theta)))
    variance = Centred(profile.turn, solved.variance).beside(Centred(turn, spread))
    if problem.vce.robust:
        variance = Centred(variance.turn, _robust(spread, problem, profile, optimum.theta))
    predict = partial(_predictions, levels, args["reml"])
    family = Index(statistics={k: partial(predict, k) for k in ("FITted", "Residuals", "REFfects")})
    others = (Equation(name, Design.of([])) for name in _parameter_names(profile))
    model = Model(family, (problem.equation, *others))
    b = np.append(profile.turn @ solved.b, theta)
    estimates = Estimates.of(model, b, variance, sample.n, solved.loglik)
    estimates = replace(estimates, log=optimum.log, converged=optimum.converged)
    spread = estimates.variance[-len(theta) :, -len(theta) :]
    method = "REML" if args["reml"] else "ML"
    values = maximum.results(problem, estimates, f"Mixed-effects {method} regression", None)
    values |= {"method": method, "ivars": " ".join(levels[-1].groups), "k_r": len(spread)}
    values["revars"] = " ".join(name for level in levels for name in level.slopes)
    footer = [mixed_tables.variances(levels, profile, theta, spread, args)] * (
        not args["noretable"]
    )
    if not problem.vce.robust:
        footer += _against_regression(values, profile.solve(profile.null).loglik, len(spread) - 1)
    header = mixed_tables.header(values, levels, profile)
    posting.post(
        problem, estimates, values, header, footer=footer, revise=lambda rows: rows[: -len(spread)]
    )


def _clustered(problem: Problem, highest: str) -> Problem:
    """A robust variance takes the groups of the highest level for clusters, unless told others."""
    if problem.args["reml"]:
        raise CommandError("robust variance estimation not allowed with reml", 198)
    cluster, sample = problem.vce.cluster or highest, problem.sample
    if sample.groups([highest, cluster]).count > sample.groups([highest]).count:
        raise CommandError(f"highest-level groups are not nested within {cluster}", 459)
    if sample.groups([cluster]).count < 2:
        raise CommandError("a robust variance needs at least two clusters", 2001)
    return replace(problem, vce=replace(problem.vce, cluster=cluster))


def _robust(spread: Floats, problem: Problem, profile: Profile, theta: Floats) -> Floats:
    clusters = problem.sample.groups([problem.vce.cluster])
    pulls = profile.pulls(theta, spread, clusters)
    return np.asarray(pulls @ pulls.T * clusters.count / (clusters.count - 1))


def _parameter_names(profile: Profile) -> Iterator[str]:
    for number, level in enumerate(profile.levels, 1):
        yield from (f"lns{number}_1_{place + 1}" for place in range(len(level.z)))
        yield from (f"atr{number}_1_{i + 1}_{j + 1}" for i, j in level.pairs)
    yield "lnsig_e"


def _against_regression(values: Values, loglik: float, df: int) -> list[Item]:
    chi2 = max(2 * (headers.number(values, "ll") - loglik), 0)
    values |= {"ll_c": loglik, "df_c": df}
    label = "LR test vs. linear model"
    if df == 1:
        return [ancillary.at_boundary(label, values, chi2, decimals=4)]
    note = Text("\nNote: LR test is conservative and provided only for reference.")
    return [ancillary.comparison(label, values, chi2, df), note]


def _predictions(
    levels: list[Random], reml: bool, statistic: str, analysis: Analysis, _: Sample
) -> list[Floats]:
    """For the estimation sample, whose groups have predicted effects."""
    sample = analysis.intact_sample
    profile = _profile(analysis.design, sample, analysis.outcome.name, levels, reml=reml)
    effects = profile.effects(profile.internal(analysis.b[len(analysis.design.columns) :]))
    if statistic == "REFfects":
        return [sample.spread(row) for level in effects for row in level]
    random = sum((u * v.z).sum(axis=0) for u, v in zip(effects, profile.levels, strict=True))
    fitted = analysis.eta(sample)[0] + random
    return [sample.spread(fitted if statistic == "FITted" else analysis.y(sample) - fitted)]
