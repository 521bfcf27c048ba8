"""Cox's proportional-hazards model."""

from dataclasses import replace

import numpy as np

from interp.models import cox
from interp.models.design import Design
from interp.models.engine import products
from interp.models.engine.drift import drift_at
from interp.models.engine.existence import runs_off_in
from interp.models.engine.optimize import Derivatives, maximize
from interp.models.engine.stream import Stream
from interp.models.families.glm import POISSON
from interp.models.families.links import LOG
from interp.models.fit import Estimates
from interp.models.model import Equation, Model
from interp.models.sample import Sample
from interp.output.items import Item, Text
from interp.stata.args import Args
from interp.stata.commands.survival import setting
from interp.stata.commands.survival.regression import counts, header, survival_problem
from interp.stata.commands.survival.setting import Survival
from interp.stata.context import StataContext
from interp.stata.estimation import doubts, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.regression import expanded
from interp.stata.estimation.report import HAZARD_RATIO
from interp.stats.algebra import independent, inverse, sandwiched
from interp.stats.survival import RiskSets


def _centred(design: Design, sample: Sample) -> Stream:
    return Stream.of(design, sample, products.centres(design, sample))


def partial_likelihood(
    design: Design, survival: Survival, strata: list[str], *, efron: bool
) -> cox.PartialLikelihood:
    sample = survival.sample
    # The timeline is left with a copy of the spells, so that it is not held during the fit.
    sets = RiskSets.of(replace(survival.spells), sample.groups(strata).codes if strata else None)
    sets = replace(sets, spells=survival.spells)
    return cox.PartialLikelihood(_centred(design, sample), sets, efron)


@ml_estimator(
    "noHR hr BREslow EFRon STrata(varlist) noSHow ESTImate",
    weights="",
    lacks="exactm exactp SHared(string) tvc(string) texp(string) OFFset(string) noADJust"
    " BASESurv(string) BASEChazard(string) BASEHC(string) MGale(string) SCHoenfeld(string)"
    " SCAledsch(string)",
    replays=("cox",),
)
def stcox(args: Args, ctx: StataContext) -> None:
    """Fit a Cox proportional-hazards model."""
    setting.check_declared(ctx.data)
    strata, efron = args.option_variables("strata"), args["efron"]
    problem, survival = survival_problem(args, strata)
    problem = replace(problem, design=Design(problem.design.columns[:-1]))
    setting.show_setting(args)
    design, sample, scaled = problem.design, problem.sample, survival
    if sample is not survival.sample:
        scaled = Survival(sample)
    likelihood = partial_likelihood(design, scaled, strata, efron=efron)
    # What does not vary within the risk sets, such as a stratum's own variable, has no estimate.
    at = likelihood.derivatives(np.zeros(likelihood.x.count))
    information, squares = at.information, likelihood.x.total(lambda x, _: (x * x).sum(axis=1))
    varies = np.diag(information) > 1e-10 * squares / sample.size * likelihood.sets.spells.failures
    lost = ~independent(information * np.outer(varies, varies))
    design = design.marked(np.flatnonzero(design.active)[lost].tolist(), "omitted")
    problem.note_omitted(problem.design, design)
    problem = replace(problem, design=design)
    if lost.any():
        likelihood = replace(likelihood, x=_centred(design, sample))
        at = Derivatives(at.value, at.gradient[~lost], information[np.ix_(~lost, ~lost)])
    rule = replace(maximum.rule_of(args), lengthens=False)
    optimum = maximize(likelihood, np.zeros(likelihood.x.count), rule, at)
    maximum.show_log(problem, optimum.log)
    variance = bread = inverse(optimum.at.information)
    if sandwich := problem.sandwich:
        middle = likelihood.score_products(optimum.theta, sample, sandwich.clusters)
        units = np.float64(sandwich.units(sample))
        variance = sandwiched(bread, middle) * (units / (units - 1))
    # The hazard ratio is the mean of this family.
    model = Model(Index(POISSON, LOG, default="hr"), (Equation("", design),))
    b, variance = expanded(design, optimum.theta, variance)
    runaway, drift = np.zeros(len(b), bool), drift_at(optimum, bread, np.eye(len(bread)))
    runaway[design.active] = runs_off_in(likelihood.x, drift)
    converged = optimum.converged and (any(runaway) or likelihood.keeps_digits(optimum.theta))
    estimates = Estimates(model, b, variance, sample.n, optimum.at.value, optimum.log, converged)
    method = "efron" if efron else "breslow"
    title = f"{'Stratified ' * bool(strata)}Cox regression with {method.title()} method for ties"
    values = maximum.results(problem, estimates, title, optimum.log[0].value)
    values |= {"cmd": "cox", "cmd2": "stcox", "method": method, "strata": " ".join(strata)}
    values |= counts(survival)
    footer = [Text(f"Stratified by {' '.join(strata)}".rjust(78))] * bool(strata)
    footer += doubts.runaway_notes(runaway, problem, estimates)
    above: list[Item] = [Text(f"\n{title}"), header(values, robust=problem.vce.robust)]
    posting.post(problem, estimates, values, above, footer=footer, eform=HAZARD_RATIO)
