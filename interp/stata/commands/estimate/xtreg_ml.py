"""xtreg, mle: the random-effects linear model by maximum likelihood."""

from dataclasses import replace

import numpy as np

from interp.models.engine.optimize import StataRule
from interp.models.grouped.by_groups import NormalEffects
from interp.models.model import Model
from interp.stata.commands.estimate import group_effects
from interp.stata.commands.estimate.group_effects import Fit
from interp.stata.estimation import ancillary, maximum, posting
from interp.stata.estimation.index import Index
from interp.stata.estimation.problem import Problem
from interp.stata.estimation.regression import normal_loglik
from interp.stata.tables.coefficients import Coefficient
from interp.syntax.errors import CommandError


def by_likelihood(problem: Problem) -> None:
    problem = group_effects.grouped(problem)
    groups = problem.sample.groups(problem.group)
    if not 1 < groups.count < problem.sample.size - len(problem.design.estimated) + 1:
        raise CommandError("insufficient observations", 2001)
    model = Model(Index(), (problem.equation, *ancillary.free("sigma_u", "sigma_e")))
    null = _fit(problem, maximum.without_slopes(model)).estimates.loglik
    fit = _fit(problem, model)
    maximum.show_log(problem, fit.estimates.log)
    (effect, error), variance = fit.estimates.b[-2:], fit.estimates.variance[-2:, -2:]
    total = effect**2 + error**2
    slopes = 2 * effect * error * np.array([error, -effect]) / total**2
    values = group_effects.results(problem, fit, "Random-effects ML regression", null)
    values |= {"sigma_u": effect, "sigma_e": error, "rho": effect**2 / total, "model": "ml"}
    spread = np.sqrt(slopes @ variance @ slopes)
    rho = Coefficient("rho", effect**2 / total, spread, tested=False, scale="probit")

    def revise(rows: list[Coefficient]) -> list[Coefficient]:
        return [*rows[:-2], *(replace(row, scale="log") for row in rows[-2:]), rho]

    footer = group_effects.footer(problem, fit, values, "LR test of sigma_u=0")
    header = group_effects.header(values)
    posting.post(problem, fit.estimates, values, [header], footer=footer, revise=revise)


def _fit(problem: Problem, model: Model) -> Fit:
    b, spread = ancillary.least_squares(model.equations[0].design, problem.sample, problem.y)
    if not spread > 1e-12 * np.abs(problem.y).max():
        raise CommandError("the outcome has no residual variance", 459)
    start, n = ancillary.joined([b, np.full(2, spread / np.sqrt(2))]), problem.sample.n
    rule = StataRule(thorough=True)
    found = group_effects.maximized(problem, model, NormalEffects, start, rule=rule).estimates
    # The likelihood has only the squares of the spreads.
    signs = np.append(np.ones(len(start) - 2), np.where(found.b[-2:] < 0, -1, 1))
    found = found.mapped(model, found.b * signs, np.diag(signs))
    return Fit(found, [], normal_loglik(n * spread**2, n))
