"""Linear models of an outcome that is truncated, or known only to lie in an interval."""

from dataclasses import replace

import numpy as np

from interp.models.design import Design
from interp.models.families.latent import Interval, Truncated
from interp.models.model import Model
from interp.output.items import Entry, Text
from interp.stata import style
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting, terms
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.problem import (
    Problem,
    estimation_sample,
    prepare,
    split_outcome,
    variance_of,
)
from interp.stata.tables import headers
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError

_WEIGHTS = "aweight fweight pweight iweight"
_LACKS = "OFFset(string) LRMODEL"


def _refuse_aweights(args: Args) -> None:
    if (weight := args.command.weight) and weight.kind in ("aweight", "weight"):
        raise UnsupportedError(f"{args.command.name} with aweights", weight.span)


@ml_estimator("ll(string) ul(string) noCONStant", weights=_WEIGHTS, lacks=_LACKS)
def truncreg(args: Args, ctx: StataContext) -> None:
    """Fit a linear model to a sample that lacks the rows whose outcome is past a limit."""
    _refuse_aweights(args)
    if any(args.text(name).isidentifier() for name in ("ll", "ul")):
        raise UnsupportedError("a variable in ll() or ul() of truncreg")
    problem, limits = prepare(args), (args.real("ll", -np.inf), args.real("ul", np.inf))
    y = problem.sample.floats(problem.outcome.name)
    inside = problem.sample.where((y > limits[0]) & (y < limits[1]))
    if not inside.size:
        raise CommandError("no observations", 2000)
    lost = problem.sample.n - inside.n
    ctx.emit(Text(f"({style.COUNT(lost)} obs truncated)"))
    problem = replace(problem, sample=inside)
    written = split_outcome(terms.written(args.varlist, ctx))[1]
    problem = replace(problem, design=problem.design_of(written, constant=not args["noconstant"]))
    problem = problem.screened()
    model = Model(Truncated(limits), (problem.equation, *ancillary.free("sigma")))
    start = ancillary.joined(ancillary.least_squares(problem.design, inside, problem.y))
    estimates = maximum.maximized(problem, model, start, "Fitting full model:")
    values = maximum.results(problem, estimates, "Truncated regression", None)
    values |= {"N_bf": lost, "sigma": estimates.b[-1]}
    left = ancillary.limit_lines("Limit:", limits)
    header = headers.likelihood_header(values, left=left, right=[Entry("")])
    estimates = ancillary.standing_in(Index(), estimates)
    posting.post(problem, estimates, values, [header], revise=ancillary.with_tests)


def _intervals(args: Args) -> Problem:
    low, rest = split_outcome(terms.written(args.varlist, args.ctx))
    (high, written), vce = split_outcome(rest), variance_of(args, ("oim", "opg"))
    numeric = terms.variables_of(written)
    names = tuple(dict.fromkeys([*numeric, *[vce.cluster] * bool(vce.cluster)]))
    if low not in args.ctx.data or high not in args.ctx.data:
        raise UnsupportedCaseError("time-series operators on the limits of intreg")
    sample, outcome = estimation_sample(args, [low, high, *numeric], names), (low, high)
    ends = np.array([sample.floats(name) for name in outcome])
    if (ends[0] > ends[1]).any():
        raise CommandError(f"observations with {low} > {high} not allowed", 498)
    sample = sample.where(~np.isnan(ends).all(axis=0))
    if not sample.size:
        raise CommandError("no observations", 2000)
    problem = Problem(args, ancillary.Several(low, rows=outcome), sample, Design(()), names, vce)
    return replace(problem, design=problem.design_of(written, constant=not args["noconstant"]))


@ml_estimator("noCONStant", weights=_WEIGHTS, lacks=f"{_LACKS} het(string)")
def intreg(args: Args, ctx: StataContext) -> None:
    """Fit a linear model to an outcome between two variables, where missing is no limit."""
    _refuse_aweights(args)
    problem = _intervals(args).screened()
    model, (low, high) = (
        Model(Interval(), (problem.equation, *ancillary.free("lnsigma"))),
        problem.y,
    )
    null = None
    if problem.design.constant is not None:
        heading = "Fitting constant-only model:"
        null = maximum.auxiliary(problem, maximum.without_slopes(model), None, heading).loglik
    b, spread = ancillary.least_squares(
        problem.design, problem.sample, np.nanmean(problem.y, axis=0)
    )
    start = np.append(b, np.log(spread))
    estimates = maximum.maximized(problem, model, start, "Fitting full model:")
    values = maximum.results(problem, estimates, "Interval regression", null, pseudo_r2=False)
    values |= {"sigma": np.exp(estimates.b[-1]), "depvar": " ".join(problem.outcome.variables)}
    kinds = {
        ("Uncensored", "N_unc"): low == high,
        ("Left-censored", "N_lc"): np.isnan(low),
        ("Right-censored", "N_rc"): np.isnan(high),
        ("Interval-cens.", "N_int"): low < high,
    }
    values |= {name: problem.sample.where(rows).n for (_, name), rows in kinds.items()}
    right = [headers.count(label.rjust(17), values, name) for label, name in kinds]
    posting.post(
        problem,
        ancillary.standing_in(Index(), estimates),
        values,
        [headers.likelihood_header(values, right=right)],
        footer=doubts.existence_notes(problem, estimates, np.exp(estimates.b[-1])),
        revise=ancillary.appending("sigma", "exp"),
    )
