"""Conditional (fixed-effects) logit."""

from dataclasses import replace

import numpy as np

from interp.arrays import Bools
from interp.data.groups import Groups
from interp.models.design import Design
from interp.models.engine.existence import runs_off
from interp.models.engine.optimize import maximize
from interp.models.fit import estimates_at
from interp.models.grouped.conditional import ConditionalLikelihood, ConditionalLogit
from interp.models.model import Model
from interp.models.regression import panel
from interp.models.sample import Sample
from interp.stata import style
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import doubts, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.names import column_name
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.tables import headers
from interp.stats.algebra import independent
from interp.syntax.errors import CommandError, UnsupportedError


@ml_estimator("GRoup(varname) STRata(varname) or OFFset(varname numeric)", lacks="nonest")
def clogit(args: Args, ctx: StataContext) -> None:
    """Fit a conditional logit model to matched or grouped rows."""
    group = args.option_variables("group") or args.option_variables("strata")
    if not group:
        raise CommandError("group(varname) required", 198)
    conditional_logit(args, group)


def conditional_logit(args: Args, group: list[str]) -> None:
    if args["constraints"]:
        raise UnsupportedError("option constraints() of clogit", args.inside("constraints"))
    problem, own = _informative(prepare(args, "binary", group=group, vces=("oim",)))
    groups = problem.sample.groups(group)
    problem = within_rank(problem, groups)
    if problem.vce.kind == "robust":
        problem = replace(problem, vce=replace(problem.vce, kind="cluster", cluster=group[0]))
    if not problem.nests(groups):
        raise CommandError("groups (strata) are not nested within clusters", 459)
    model = Model(ConditionalLogit(), (problem.equation,))
    likelihood = ConditionalLikelihood(model, problem.sample, problem.y, groups)
    zeros = np.zeros(len(model.active))
    null = likelihood.along(zeros[model.active], zeros[model.active], [0.0])[0]
    start = maximum.starting_values(args, model, zeros)[model.active]
    estimates = estimates_at(
        maximize(likelihood, start, maximum.rule_of(args)), likelihood, problem.sandwich
    )
    maximum.show_log(problem, estimates.log)
    assert estimates.drift is not None
    runaway, drift = model.active & (estimates.errors == 0), estimates.drift[model.active]
    runaway[model.active] |= runs_off(drift, *likelihood.reach(drift))
    notes = doubts.runaway_notes(runaway, problem, estimates)
    title = "Conditional (fixed-effects) logistic regression"
    values = maximum.results(problem, estimates, title, null) | own | {"group": group[0]}
    posting.post(problem, estimates, values, [headers.likelihood_header(values)], footer=notes)


def _informative(problem: Problem) -> tuple[Problem, Values]:
    """Without the groups that have only cases or only controls."""
    sample, groups = problem.sample, problem.sample.groups(problem.group)
    weights = sample.weights
    if weights is not None and (weights != weights[groups.first][groups.codes]).any():
        raise CommandError("weights must be the same for all observations in a group", 407)
    cases = groups.sums(problem.y)
    mixed = (cases > 0) & (cases < groups.sizes)
    if not mixed.any():
        raise CommandError("outcome does not vary in any group", 2000)
    values: Values = {}
    if (cases[mixed] > 1).any():
        problem.note("multiple positive outcomes within groups encountered.")
        values["multiple"] = "multiple"
    kept = sample.where(mixed[groups.codes])
    if not mixed.all():
        lost, rows = _group_count(sample, groups, ~mixed), sample.n - kept.n
        problem.note(
            f"{style.counted(lost, 'group')} ({style.COUNT(rows)} obs) omitted because of all "
            "positive or\n      all negative outcomes."
        )
        values |= {"N_drop": rows, "N_group_drop": lost}
    return replace(problem, sample=kept), values


def _group_count(sample: Sample, groups: Groups, chosen: Bools) -> float:
    counts = sample.each_weight[groups.first] if sample.kind == "fweight" else np.ones(groups.count)
    return float(counts[chosen].sum())


def within_rank(problem: Problem, groups: Groups) -> Problem:
    """Without the constant, and the columns that add nothing within the groups."""
    design = Design(problem.full_rank(problem.design).columns[:-1])
    split = panel.Split.of(design.estimated, problem.sample, groups)
    kept = independent(split.products())
    for column, varies, keep in zip(design.estimated, split.varies, kept, strict=True):
        if not keep:
            reason = "collinearity" if varies else "no within-group variance"
            problem.note(f"{column_name(column, marks=False)} omitted because of {reason}.")
    design = design.marked(np.flatnonzero(design.active)[~kept].tolist(), "omitted")
    if not design.columns:
        raise CommandError("too few variables specified", 102)
    return replace(problem, design=design)
