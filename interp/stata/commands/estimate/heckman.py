"""Heckman's selection model, by maximum likelihood or in two steps."""

from dataclasses import replace

import numpy as np

from interp.arrays import Floats, Ints
from interp.data.columns import NumberColumn
from interp.models.centred import Centred
from interp.models.design import Design
from interp.models.engine.existence import divergence
from interp.models.engine.optimize import StataRule
from interp.models.engine.stream import is_small
from interp.models.families.binary import Binary
from interp.models.families.links import PROBIT
from interp.models.families.selected import Selected, mills
from interp.models.fit import Estimates, fit
from interp.models.model import Equation, Model
from interp.models.postestimation.prediction import linear_predictors
from interp.models.regression.linear import LeastSquares
from interp.models.regression.selection_bias import two_step
from interp.models.sample import Sample
from interp.output.items import Entry, Item
from interp.stata import store, varlists
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting, terms
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.fitted import Outcome
from interp.stata.estimation.index import Index
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, estimation_sample, split_outcome, variance_of
from interp.stata.estimation.regression import normal_loglik
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.stats.probability.distributions import normal_cdf
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import span_of, split_at


def _given_selection(analysis: Analysis, rows: Sample) -> Floats:
    eta = analysis.eta(rows)
    return np.asarray(eta[0] + analysis.posted.number("lambda") * mills(eta[1]))


_FAMILY = Index(
    statistics={
        "XBSel": lambda a, rows: [rows.spread(a.eta(rows)[1])],
        "PSel": lambda a, rows: [rows.spread(normal_cdf(a.eta(rows)[1]))],
        "Mills": lambda a, rows: [rows.spread(mills(a.eta(rows)[1]))],
        "YCond": lambda a, rows: [rows.spread(_given_selection(a, rows))],
        "YExpected": lambda a, rows: [
            rows.spread(_given_selection(a, rows) * normal_cdf(a.eta(rows)[1]))
        ],
    }
)


def _is_like(column: NumberColumn, rows: Ints) -> bool:
    """Whether all its values are known, and near enough to those in some rows to be centred."""
    reach = float(column.stored.max()) - float(column.stored.min())
    return not column.has_missing and reach <= 100 * np.ptp(column.floats(rows))


def _problem(args: Args) -> tuple[Problem, Equation, Floats]:
    """With the selection equation, and the family's y."""
    ctx, option = args.ctx, args.option("select")
    if option is None:
        raise CommandError("option select() required", 198)
    *named, typed = split_at(
        args.nested(option, "anything", "noCONStant OFFset(string)").items, "="
    )
    chooser = varlists.resolve(span_of(named[0]).text, ctx, span_of(named[0])) if named else ""
    selecting = terms.written_in(span_of(typed) if typed else None, ctx)
    name, written = split_outcome(terms.written(args.varlist, ctx))
    vce, own = variance_of(args, ("oim",)), [name, *terms.variables_of(written)]
    if vce.survey or args["constraints"] or args["from"]:
        raise UnsupportedError("heckman with svy, constraints() or from()")
    always = [*terms.variables_of(selecting), *[chooser] * bool(chooser)]
    if any(each not in ctx.data for each in own):
        raise UnsupportedError("time-series operators in heckman")
    sample = estimation_sample(args, own + always, always + [vce.cluster] * bool(vce.cluster))
    seen = sample.floats(chooser) != 0 if chooser else ~sample.column(name).is_missing()
    usable = ~seen | sample.complete(own).mask[sample.rows]
    sample, seen = sample.where(usable), seen[usable]
    if seen.all() or not seen.any():
        raise CommandError(
            f"dependent variable {'never' if seen.any() else 'always'} censored", 498
        )
    # Where the outcome is not seen its equation plays no part, so any known values will do.
    first, glance = sample.where(seen).mask.argmax(), sample.where(seen).spaced(1000)
    rows = np.where(sample.spread(seen) == 1, np.arange(sample.data.rows), first)
    filled = (
        replace(variable, column=variable.column.take(rows))
        for variable in sample.data.listed([n for n in own if n not in always])
        if is_small(len(rows) * len(own)) or not _is_like(variable.numbers, glance)
    )
    sample = replace(sample, data=sample.data.with_variables(*filled))
    # Without the outcome: the rows that lack it are part of e(sample).
    variables = tuple(dict.fromkeys(own[1:] + always))
    problem = Problem(args, Outcome(name), sample, Design(()), variables, vce)
    inner = replace(problem, sample=sample.where(seen))
    design = inner.full_rank(inner.design_of(written, constant=not args["noconstant"]))
    equation = Equation(chooser or "select", problem.full_rank(problem.design_of(selecting)))
    return replace(problem, design=design), equation, np.array([sample.floats(name), seen])


@ml_estimator(
    "SELect(string) TWOstep noCONStant Mills(name) NShazard(name)",
    weights="fweight pweight",
    lacks="FIRst OFFset(string) RHOTrunc RHOLimited RHOForce LRMODEL aweight iweight",
)
def heckman(args: Args, ctx: StataContext) -> None:
    """Fit a linear model to an outcome that is seen only in selected rows."""
    problem, selection, y = _problem(args)
    sample, seen = problem.sample, y[1] == 1
    if args["twostep"] and (sample.kind or problem.vce.robust):
        raise CommandError("weights and robust variances not allowed with twostep", 198)
    probit = fit(Model(Binary(PROBIT), (selection,)), sample, y[1], StataRule())
    first = two_step(problem.design, sample.where(seen), y[0, seen], probit)
    finish = _in_two_steps if args["twostep"] else _by_likelihood
    estimates, values, derived, footer = finish(problem, selection, probit, y, first)
    footer += doubts.runaway_notes(divergence(probit, sample, y[1]).runaway, problem, probit)
    values["N_selected"] = sample.where(seen).n
    values["N_nonselected"] = sample.n - sample.where(seen).n
    estimates = replace(estimates, model=replace(estimates.model, family=_FAMILY))
    if args["mills"] or args["nshazard"]:
        name = store.new_name(args, "mills" if args["mills"] else "nshazard")
        gamma = estimates.b[estimates.model.slices[1]]
        ratio = mills(linear_predictors(probit.model, gamma, sample)[0])
        ctx.data = ctx.data.with_variables(store.number_variable(name, sample.spread(ratio), ctx))
    posting.post(
        problem,
        estimates,
        values,
        [_header(values)],
        footer=footer,
        revise=lambda rows: rows + derived,
    )


_Finished = tuple[Estimates, Values, list[Coefficient], list[Item]]
_First = tuple[Floats, Centred, float, float]


def _in_two_steps(
    problem: Problem, selection: Equation, probit: Estimates, _: Floats, first: _First
) -> _Finished:
    own_b, own_variance, rho, sigma = first
    model = Model(_FAMILY, (problem.equation, selection, *ancillary.free("lambda")))
    assert probit.centred
    b = np.append(own_b, probit.b[probit.model.active])
    # Mills' ratio goes last.
    order = np.argsort(np.arange(len(b)) == len(own_b) - 1, kind="stable")
    b, variance = b[order], own_variance.beside(probit.centred).turned(np.eye(len(b))[order])
    estimates = Estimates.of(model, b, variance, problem.sample.n)
    estimates = replace(estimates, converged=probit.converged)
    values = posting.results(problem, estimates, "Heckman selection model, two-step estimates")
    values |= posting.wald_test(estimates, posting.slopes(model, [0]))
    values |= {"rho": rho, "sigma": sigma, "lambda": b[-1], "selambda": estimates.errors[-1]}
    derived = [Coefficient("rho", rho, None, rule=True), Coefficient("sigma", sigma, None)]
    return estimates, values, derived, []


def _by_likelihood(
    problem: Problem, selection: Equation, probit: Estimates, y: Floats, first: _First
) -> _Finished:
    args, sample, design = problem.args, problem.sample, problem.design
    model = Model(Selected(), (problem.equation, selection, *ancillary.free("athrho", "lnsigma")))
    slopes = np.zeros(len(design.columns))
    slopes[design.active] = first[0][:-1]
    start = np.concatenate(
        [slopes, probit.b, [np.arctanh(np.clip(first[2], -0.85, 0.85)), np.log(first[3])]]
    )
    estimates = fit(model, sample, y, maximum.rule_of(args), start=start, sandwich=problem.sandwich)
    maximum.show_log(problem, estimates.log)
    values = maximum.results(problem, estimates, "Heckman selection model", None, tested=[0])
    (t, s), (t_error, s_error) = estimates.b[-2:], estimates.errors[-2:]
    rho, sigma = np.tanh(t), np.exp(s)
    slope = sigma * np.array([1 - rho**2, rho])
    error = np.sqrt(slope @ estimates.variance[-2:, -2:] @ slope)
    values |= {"rho": rho, "sigma": sigma, "lambda": rho * sigma, "selambda": error}
    derived = [
        Coefficient(
            "rho",
            rho,
            (1 - rho**2) * t_error,
            tested=False,
            scale="atanh",
            rule=True,
            source="/:athrho",
        ),
        Coefficient("sigma", sigma, sigma * s_error, tested=False, scale="log", source="/:lnsigma"),
        Coefficient("lambda", rho * sigma, error, tested=False),
    ]
    kind, chi2 = "Wald", (t / t_error) ** 2
    if not problem.vce.robust:
        seen = sample.where(y[1] == 1)
        rss = LeastSquares.of(design, seen, y[0, y[1] == 1]).solve().residual_ss
        kind, chi2 = "LR", 2 * (estimates.loglik - probit.loglik - normal_loglik(rss, seen.n))
    test = ancillary.comparison(f"{kind} test of indep. eqns. (rho = 0)", values, chi2, 1)
    return estimates, values, derived, [test]


def _header(values: Values) -> Item:
    right = [
        headers.count(name.title(), values, f"N_{name}") for name in ("selected", "nonselected")
    ]
    if "ll" in values:
        return headers.likelihood_header(values, right=right)
    return headers.header(
        [Entry(str(values["title"]))],
        [headers.observations(values), *right, *headers.model_test(values)],
    )
