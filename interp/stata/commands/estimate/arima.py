"""Regression with ARIMA errors."""

from dataclasses import replace

import numpy as np

from interp.models.centred import Centred
from interp.models.design import Covariate, Design
from interp.models.engine.optimize import maximize
from interp.models.engine.stream import Stream
from interp.models.fit import Estimates
from interp.models.model import Equation, Model
from interp.models.regression.arma import Arma
from interp.models.sample import Sample
from interp.output.items import Text
from interp.stata import store, timeseries
from interp.stata.args import Args
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, maximum, posting, terms
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.signature import command
from interp.stata.tables import headers
from interp.stats.algebra import inverse, sandwiched
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.source import Span

_LONGEST_LAG = 100


def _orders(args: Args) -> tuple[list[int], int, list[int]]:
    """The AR lags, the order of differences and the MA lags."""
    orders, ar, ma = args.numbers("arima"), args.numbers("ar"), args.numbers("ma")
    fit = all(0 <= v <= _LONGEST_LAG and v % 1 == 0 for v in orders + ar + ma) and all(ar + ma)
    if not fit or (orders and (len(orders) != 3 or ar or ma)):
        hint = f"give arima(p,d,q), or ar() and ma(), with whole numbers up to {_LONGEST_LAG}"
        raise CommandError("invalid orders", 198, hint=hint)
    p, d, q = map(int, orders or (0, 0, 0))
    lags = (sorted(set(map(int, own))) or list(range(1, n + 1)) for own, n in ((ar, p), (ma, q)))
    return next(lags), d, next(lags)


def _check_unbroken(sample: Sample, what: str) -> None:
    if not timeseries.timeline(sample.data).follows(sample.mask)[1:].all():
        raise UnsupportedCaseError(f"{what} on a series with gaps, or on several panels")


def _problem(args: Args, differences: int) -> Problem:
    written = terms.written(args.varlist, args.ctx)
    if any(len(term) > 1 or term[0].factor for term in written):
        raise CommandError("factor variables not allowed", 101)
    if differences:
        typed = " ".join(f"D{differences}.{term[0].name}" for term in written)
        written = terms.written_in(Span.of(typed), args.ctx)
    bare = args["noconstant"] and len(written) == 1
    problem = prepare(args, written=written, vces=("opg", "oim"), constant=bare)
    return replace(problem, design=Design(())) if bare else problem.screened()


@ml_estimator(
    "ARIMA(numlist) AR(numlist) MA(numlist) noCONStant",
    weights="",
    lacks="SARIMA(string) MAR(string) MMA(string) CONDition DIFFUSE SAVEspace STate0(string)"
    " p0(string) iweight",
)
def arima(args: Args, ctx: StataContext) -> None:
    """Fit a series, or a regression's errors, as an ARIMA process."""
    ar, differences, ma = _orders(args)
    if args["constraints"] or args["from"] or args["cluster"] or args.text("vce").startswith("cl"):
        raise UnsupportedError("arima with constraints(), from() or clusters")
    problem = _problem(args, differences)
    design, sample = problem.design, problem.sample
    _check_unbroken(sample, "arima")
    if sample.size <= len(design.estimated) + len(ar + ma) + max(ar + ma, default=0) + 1:
        raise CommandError("insufficient observations", 2001)
    # Orthonormal columns, in units of the residuals, give the differences one scale.
    (basis, factor), y = Stream.of(design, sample).orthonormal(), problem.y.astype(np.float64)
    slopes = basis.regressed(y)[0][0]
    spread = np.sqrt(np.mean((y - basis.times(slopes)) ** 2))
    if not spread > 1e-12 * np.abs(y).max():
        raise CommandError("the outcome has no residual variance", 459)
    units = ancillary.joined(
        [np.full(len(slopes), spread * sample.size**0.5), np.ones(len(ar + ma)), spread]
    )
    likelihood = Arma(basis.beside(y).held(), ar, ma, units)
    start = ancillary.joined([slopes, np.zeros(len(ar + ma)), spread]) / units
    rule = replace(maximum.rule_of(args), lengthens=False)
    optimum = maximize(likelihood, likelihood.start(start), rule)
    if (mirrored := likelihood.invertible(optimum.theta)) is not None:
        optimum = maximize(likelihood, mirrored, rule)
    maximum.show_log(problem, optimum.log)
    if likelihood.at_edge(optimum.theta):
        ctx.notice(
            "a root of the MA terms lies on the unit circle, as when a series is differenced too"
            " often: their standard errors and that of sigma mean nothing"
        )
    middle, bread = likelihood.score_products(optimum.theta), inverse(optimum.at.information)
    variance = inverse(middle) if problem.vce.kind == "opg" else bread
    if problem.vce.robust:
        variance = sandwiched(bread, middle) * sample.n / (sample.n - 1)
    turn = np.diag(units)
    turn[: len(slopes)] = np.linalg.solve(factor, turn[: len(slopes)])
    names = [
        f"L{str(lag) * (lag > 1)}.{kind}" for kind, own in (("ar", ar), ("ma", ma)) for lag in own
    ]
    process = Design.of([(Covariate(name),) for name in names], constant=False)
    own = Equation(problem.outcome.name.rpartition(".")[2], design)
    model = Model(
        Index(has_margins=False), (own, Equation("ARMA", process), *ancillary.free("sigma"))
    )
    b = turn @ optimum.theta
    estimates = Estimates.of(model, b, Centred(turn, variance), sample.n, optimum.at.value)
    estimates = replace(estimates, log=optimum.log, converged=optimum.converged)
    values = maximum.results(problem, estimates, "ARIMA regression", None)
    values |= {"sigma": b[-1], "ar": " ".join(map(str, ar)), "ma": " ".join(map(str, ma))}
    posting.post(
        problem, estimates, values | {"predict": "arima_p"}, [headers.likelihood_header(values)]
    )


@command(
    "newvarname [if] [in] [, xb y Residuals YResiduals]",
    lacks="mse stdp DYNamic(string) t0(string) STRuctural",
)
def arima_p(args: Args, ctx: StataContext) -> None:
    """Make a variable of one-step predictions after arima. `predict` calls it."""
    posted = Posted.current(ctx)
    estimates, fitted = posted.results.estimates, posted.results.fitted
    if not (estimates and fitted and posted.text("cmd") == "arima"):
        raise CommandError("last estimates not found", 301)
    if len(args.matched.options) > 1:
        raise CommandError("only one statistic may be specified", 198)
    sample, name = fitted.sample(ctx, np.ones(ctx.data.rows, bool)), fitted.outcome.name
    if not sample.size:
        raise CommandError("no observations", 2000)
    _check_unbroken(sample, "predict")
    design, level = estimates.model.equations[0].design, name.rpartition(".")[2]
    columns = Stream.of(design, sample).beside(sample.floats(name))
    ar, ma = (list(map(int, posted.text(kind).split())) for kind in ("ar", "ma"))
    found = Arma(columns, ar, ma, np.ones(1)).innovations(estimates.b[estimates.model.active])
    if found is None:
        raise CommandError("the process is not stationary", 498)
    if args["y"] and not name.startswith(("D", level)):
        raise UnsupportedCaseError("predict, y after a lag or a seasonal difference")
    errors = args["residuals"] or args["yresiduals"]
    values = found if errors else sample.floats(level if args["y"] else name) - found
    if not args.matched.options:
        ctx.emit(Text("(option xb assumed; predicted values)"))
    if not errors and args.mask()[np.flatnonzero(sample.mask)[-1] + 1 :].any():
        ctx.notice("dosps does not forecast past the end of the series: those rows are missing")
    ((new, storage),) = args.new_variables.items()
    values = np.where(args.mask(), sample.spread(values), np.nan)
    store.add(store.number_variable(new, values, ctx, storage, "one-step"), ctx)
