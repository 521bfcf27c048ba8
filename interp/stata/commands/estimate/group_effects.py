"""What the likelihoods with an effect for each group share: xtlogit, melogit and their kin."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Floats
from interp.models.centred import Centred
from interp.models.engine.drift import drift_at
from interp.models.engine.existence import runs_off_in
from interp.models.engine.optimize import StataRule, maximize
from interp.models.engine.stream import Stream
from interp.models.family import Family
from interp.models.fit import Estimates
from interp.models.grouped.by_groups import ByGroups, Grouped
from interp.models.grouped.random_intercept import RandomIntercept
from interp.models.model import Model
from interp.output.items import Entry, Item, Text
from interp.output.numbers import Fixed
from interp.stata.commands.estimate.panel import group_sizes
from interp.stata.estimation import ancillary, doubts, maximum
from interp.stata.estimation.index import Index
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, has_option
from interp.stata.estimation.variance import Vce
from interp.stata.tables import headers
from interp.stats.algebra import inverse
from interp.syntax.errors import CommandError, UnsupportedError


@dataclass(frozen=True, eq=False)
class Fit:
    estimates: Estimates
    # On the estimates that do not exist.
    notes: list[Text]
    # The log likelihood of the model without the effects.
    pooled: float = np.nan


def grouped(problem: Problem) -> Problem:
    """Screened, and with the groups for clusters if the variance is robust."""
    args, (name,), problem = problem.args, problem.group, problem.screened()
    if has_option(args, "constraints") or has_option(args, "from") or problem.vce.survey:
        raise UnsupportedError(f"{args.command.name} with constraints(), from() or svy")
    if problem.vce.kind == "robust":
        problem = replace(problem, vce=Vce("cluster", name))
    if not problem.nests(problem.sample.groups([name])):
        raise CommandError("panels are not nested within clusters", 498)
    return problem


def maximized(
    problem: Problem,
    model: Model,
    likelihood_of: Callable[[Grouped], ByGroups],
    start: Floats,
    *,
    rule: StataRule | None = None,
    corrected: bool = True,
    leash: Floats | float = np.inf,
) -> Fit:
    """The model's later equations are free parameters. The rule is by default that of the
    command's options. `corrected` scales a sandwich of G clusters by G / (G - 1).
    """
    design, sample = model.equations[0].design, problem.sample
    groups, turn = sample.groups(problem.group), np.eye(int(model.active.sum()))
    x, uncentring = Stream.centred(design, sample)
    turn[: x.count, : x.count] = uncentring
    offset = problem.offset.values(sample.data, sample.rows) if problem.offset else None
    likelihood = likelihood_of(Grouped(x, problem.y.astype(np.float64), groups, offset))
    rule = replace(rule or maximum.rule_of(problem.args), lengthens=False)
    optimum = maximize(likelihood, np.linalg.solve(turn, start[model.active]), rule, leash=leash)
    variance = bread = inverse(optimum.at.information)
    if problem.sandwich and (clusters := problem.sandwich.clusters):
        pulls = bread @ likelihood.cluster_scores(optimum.theta, clusters)
        variance = pulls @ pulls.T * clusters.count / np.float64(clusters.count - corrected)
    estimates = Estimates.of(
        model, turn @ optimum.theta, Centred(turn, variance), sample.n, optimum.at.value
    )
    estimates = replace(estimates, log=optimum.log, converged=optimum.converged)
    runaway, drift = np.zeros(len(model.active), bool), drift_at(optimum, bread, turn)
    runaway[np.flatnonzero(design.active)] = runs_off_in(x, drift[: x.count])
    return Fit(estimates, doubts.runaway_notes(runaway, problem, estimates))


def over_pooled(
    problem: Problem, family: Family, index: Index, name: str, of: Callable[[Grouped], ByGroups]
) -> Fit:
    """With one free parameter, which starts at 0, and the others at the pooled fit."""
    pooled = maximum.auxiliary(problem, Model(family, (problem.equation,)))
    model = Model(index, (problem.equation, *ancillary.free(name)))
    leash = np.append(np.full(model.active.sum() - 1, np.inf), 4)
    fit = maximized(problem, model, of, np.append(pooled.b, 0), leash=leash)
    maximum.show_log(problem, fit.estimates.log)
    return replace(fit, pooled=pooled.loglik)


def random_intercept(problem: Problem, family: Family, index: Index, points: int) -> Fit:
    """The last coefficient is ln of the variance."""
    if not 3 <= points <= 200:
        span = problem.args.inside("intpoints")
        raise CommandError("intpoints() must be between 3 and 200", 198, span)
    return over_pooled(
        problem, family, index, "lnsig2u", lambda rows: RandomIntercept(family, rows, points)
    )


def results(problem: Problem, fit: Fit, title: str, null: float | None = None) -> Values:
    values = maximum.results(problem, fit.estimates, title, null, pseudo_r2=False)
    values |= group_sizes(problem.sample.groups(problem.group).sums(None))
    values["ivar"] = problem.group[0]
    return values if np.isnan(fit.pooled) else values | {"ll_c": fit.pooled}


def header(values: Values) -> Item:
    right = [headers.count("Number of groups", values, "N_g"), Entry("Obs per group:")]
    for name in ("min", "avg", "max"):
        right.append(headers.entry(name.rjust(16), values, f"g_{name}", Fixed(int(name == "avg"))))
    left = [Entry(f"Group variable: {values['ivar']}")]
    if "n_quad" in values:
        left.append(headers.count("Integration pts.", values, "n_quad"))
    return headers.likelihood_header(values, left=left, right=right)


def footer(problem: Problem, fit: Fit, values: Values, label: str) -> list[Item]:
    """The test against the pooled model, which it also stores, and any notes."""
    gain = fit.estimates.loglik - fit.pooled
    # With a variance at zero, only rounding tells the two models apart.
    chi2 = 2 * gain if gain > 1e-12 * abs(fit.pooled) else 0.0
    test = ancillary.at_boundary(label, values, chi2)
    return [*[test] * (not problem.vce.robust), *fit.notes]
