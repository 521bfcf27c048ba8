"""Feasible generalized least squares: prais for one series, and xtgls for panels."""

from dataclasses import replace

import numpy as np

from interp import parallel
from interp.arrays import Bools, Floats
from interp.models.centred import Centred
from interp.models.engine.stream import Stream, block_rows, triangle
from interp.models.fit import Estimates
from interp.models.model import Equation, Model
from interp.models.regression import serial_errors
from interp.models.regression.influence import durbin_watson
from interp.models.regression.serial_errors import least_squares, quasi_differenced, residuals_of
from interp.output.items import Entry, Summary, Text
from interp.output.numbers import Fixed
from interp.stata import parser, style, timeseries
from interp.stata.args import Args
from interp.stata.commands.estimate.panel import panel_variable
from interp.stata.context import StataContext
from interp.stata.estimation import posting
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.index import LINEAR
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.estimation.regression import normal_loglik
from interp.stata.results import Stored
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.stats.algebra import independent, triangular_inverse
from interp.stats.probability.distributions import f_tail
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError


def _choice(args: Args, option: str, kinds: list[str]) -> str:
    """By default the first."""
    kind = parser.keyword(args.text(option, kinds[0].lower()), kinds)
    if kind is None:
        raise UnsupportedError(f"{option}({args.text(option)})", args.inside(option))
    return kind.lower()


def _rho_type(args: Args) -> str:
    return _choice(args, "rhotype", ["REGress", "freg", "TSCorr", "dw"])


def _columns(problem: Problem) -> Stream:
    """With the outcome last."""
    sample = problem.sample
    if sample.size <= len(problem.design.estimated):
        raise CommandError("insufficient observations", 2001)
    return Stream.of(problem.design, sample).beside(problem.y).held()


def _follows(problem: Problem) -> Bools:
    return timeseries.timeline(problem.sample.data).follows(problem.sample.mask)


def _estimates(problem: Problem, found: serial_errors.Solved, inner: Floats) -> Estimates:
    """`inner` is the variance of the coefficients of the columns made orthonormal."""
    model = Model(LINEAR, (Equation("", problem.design),))
    return Estimates.of(model, found.b, Centred(found.root, inner), problem.sample.n)


@estimator(
    "corc TWOstep RHOtype(string) noCONStant nodw noLOg ITERate(integer)",
    weights="",
    lacks="SSEsearch Hascons SAVESPace",
)
def prais(args: Args, ctx: StataContext) -> None:
    """Fit a regression with AR(1) errors, by the Prais-Winsten or Cochrane-Orcutt method."""
    problem, kind = prepare(args, vces=("ols",)).screened(), _rho_type(args)
    columns, follows = _columns(problem), _follows(problem)
    used, one = follows | (not args["corc"]), np.zeros(len(follows), np.intp)
    if follows.sum() <= columns.count - 1:
        raise CommandError("insufficient observations", 2001)
    found, log, most = least_squares(columns.triangle()), [0.0], args.integer("iterate", 100)
    original, changed, converged = residuals_of(columns, found.b), columns, False
    while not converged and len(log) <= most:
        errors = residuals_of(columns, found.b) if log[1:] else original
        log.append(float(serial_errors.autocorrelations(errors, follows, one, kind)[0]))
        changed = quasi_differenced(columns, follows, log[-1])
        if not abs(log[-1]) < (np.inf if args["corc"] else 1):
            raise CommandError("rho is not between -1 and 1: the errors are not stationary", 498)
        changed = changed.mapped(lambda x, rows: x * used[rows]) if args["corc"] else changed
        found = least_squares(changed.triangle())
        converged = args["twostep"] or abs(log[-1] - log[-2]) < 1e-6
    if not args["nolog"]:
        ctx.emit(Text("".join(f"\nIteration {j}:  rho = {rho:.4f}" for j, rho in enumerate(log))))
    problem = replace(problem, sample=problem.sample.where(used))
    (errors, y), n = changed.times(np.array([[*-found.b, 1], [*0 * found.b, 1]])), problem.sample.n
    errors, y = errors[used], y[used]
    df, variance = n - len(found.b), np.eye(len(found.b)) * (errors @ errors) / (n - len(found.b))
    if sandwich := problem.sandwich:
        scores = changed.take(np.flatnonzero(used)).mapped(lambda x, rows: x * errors[rows])
        # Turned before they are multiplied, they keep the digits of a column far from 0.
        pulls = scores.turned(np.pad(found.root.T, ((0, 0), (0, 1))))
        variance = pulls.middle(sandwich, problem.sample) * (n - 1) / df
    residual_df = sandwich.clusters.count - 1 if sandwich and sandwich.clusters else df
    estimates = replace(
        _estimates(problem, found, variance), residual_df=residual_df, converged=converged
    )
    name = "Cochrane–Orcutt" if args["corc"] else "Prais–Winsten"
    title = f"{name} AR(1) regression with {'twostep' if args['twostep'] else 'iterated'} estimates"
    values = posting.results(problem, estimates, title) | _variation(problem, y, errors)
    if sandwich:
        values |= posting.wald_test(estimates, posting.slopes(estimates.model))
    values |= {"rho": log[-1], "dw_0": durbin_watson(original, follows=follows)}
    values["dw"] = durbin_watson(errors, follows=(follows & np.roll(used, 1))[used])
    labels = {
        "Durbin–Watson statistic (original)": "dw_0",
        "Durbin–Watson statistic (transformed)": "dw",
    }
    tests = [headers.entry(label, values, key, Fixed(6)) for label, key in labels.items()]
    header = headers.regression_header(values | {"title": ""}, anova=not sandwich)
    posting.post(
        problem,
        estimates,
        values,
        [Text(f"\n{title}"), header],
        footer=[Summary(tests, blank_before=False)] * (not args["nodw"]),
        revise=lambda rows: [*rows, Coefficient("rho", log[-1], None, rule=True)],
    )


def _variation(problem: Problem, y: Floats, errors: Floats) -> Values:
    """Of the transformed outcome."""
    centred, n = problem.design.constant is not None, len(y)
    total, rss, size = (
        np.square(y - y.mean() * centred).sum(),
        np.float64(errors @ errors),
        len(problem.design.estimated),
    )
    mss, df_m, scale = max(total - rss, 0), np.float64(size - centred), rss / (n - size)
    values: Values = {"mss": mss, "rss": rss, "tss": total, "rmse": np.sqrt(scale)}
    values["ll"] = normal_loglik(rss, n)
    values |= {
        "df_m": df_m,
        "F": mss / df_m / scale,
        "p": f_tail(mss / df_m / scale, df_m, n - size),
    }
    # The transformed columns have no constant, so the fit may be worse than the mean.
    total = total if total >= rss * (1 - 1e-12) else np.nan
    return values | {"r2": mss / total, "r2_a": 1 - scale / (total / (n - centred))}


@estimator(
    "Panels(string) Corr(string) RHOtype(string) noCONStant nmk noLOg",
    weights="",
    lacks="igls force aweight",
)
def xtgls(args: Args, ctx: StataContext) -> None:
    """Fit a linear model to panels whose errors differ in variance or are correlated."""
    across = _choice(args, "panels", ["Iid", "Heteroskedastic", "Correlated"])
    along, name = _choice(args, "corr", ["Independent", "Ar1", "Psar1"]), panel_variable(ctx)
    problem = prepare(args, group=[name], vces=("conventional",)).screened()
    if problem.vce.robust:
        raise CommandError("robust variances not allowed with xtgls", 198)
    columns, groups = _columns(problem), problem.sample.groups([name])
    sizes, values = groups.sums(None), dict[str, Stored]()
    if along != "independent":
        columns, values = _without_autocorrelation(problem, columns, common=along == "ar1")
    errors = residuals_of(columns)
    # A rho past 1 leaves nothing of its panel's first row.
    counted = np.ones(columns.size, bool)
    if along != "independent":
        counted = columns.joined(lambda x: np.asarray(x.any(axis=0)))
    if across != "iid" and not counted.all():
        raise UnsupportedCaseError(f"panels({across}) with an autocorrelation past 1")
    if across == "correlated":
        factor = _decorrelated(problem, columns, errors)
    else:
        variances = (
            groups.sums(errors**2) / sizes
            if across != "iid"
            else np.full(len(sizes), np.mean(errors[counted] ** 2))
        )
        if not variances.min() > 1e-20 * columns.total(lambda x, _: x[-1] @ x[-1]) / columns.size:
            raise CommandError("a panel has no residual variance", 506)
        spreads = np.sqrt(variances)
        factor = columns.mapped(lambda x, rows: x / spreads[groups.codes[rows]]).triangle()
    found, n = least_squares(factor), problem.sample.n
    size = len(found.b)
    estimates = _estimates(problem, found, np.eye(size) * n / (n - size * args["nmk"]))
    values |= posting.results(problem, estimates, "Cross-sectional time-series FGLS regression")
    values |= posting.wald_test(estimates, posting.slopes(estimates.model))
    values |= {"N_g": groups.count, "ivar": name, "g_min": sizes.min(), "g_max": sizes.max()}
    left = [
        Entry(str(values["title"])),
        Entry(f"Panels:      {across.replace('iid', 'homoskedastic')}"),
    ]
    rho = f"common AR(1) coefficient for all panels ({headers.number(values, 'rho'):.4f})"
    words = {"independent": "no autocorrelation", "ar1": rho, "psar1": "panel-specific AR(1)"}
    left.append(Entry(f"Correlation: {words[along]}"))
    if (across, along) == ("iid", "independent"):
        values["ll"] = normal_loglik(float(errors @ errors), n)
        left.append(headers.entry("Log likelihood", values, "ll", style.COEFFICIENT))
    right = [headers.observations(values), headers.count("Number of groups", values, "N_g")]
    posting.post(
        problem, estimates, values, [headers.header(left, right + headers.model_test(values))]
    )


def _without_autocorrelation(
    problem: Problem, columns: Stream, *, common: bool
) -> tuple[Stream, Values]:
    follows, groups = _follows(problem), problem.sample.groups(problem.group)
    if (~follows).sum() > groups.count:
        raise CommandError("the panels have gaps in time", 198)
    if groups.sizes.min() < 2 or (common and np.ptp(groups.sizes)):
        raise UnsupportedCaseError(
            "corr(ar1) with unbalanced panels, or any with panels of one row"
        )
    errors = residuals_of(columns)
    rho = serial_errors.autocorrelations(errors, follows, groups.codes, _rho_type(problem.args))
    rho = np.full(len(rho), rho.mean()) if common else rho
    return quasi_differenced(columns, follows, rho[groups.codes]), {"rho": rho[0]} if common else {}


def _decorrelated(problem: Problem, columns: Stream, errors: Floats) -> Floats:
    """The `triangle` of the columns, once the panels are made independent at each time."""
    sample = problem.sample
    panels = sample.groups(problem.group)
    times = sample.groups([timeseries.time_setting(sample.data).time])
    if panels.count * times.count != sample.size:
        raise CommandError("panels must be balanced", 459)
    order = np.lexsort([times.codes, panels.codes]).reshape(panels.count, -1)
    covariance = errors[order] @ errors[order].T / times.count
    if panels.count > times.count or not independent(covariance).all():
        raise UnsupportedCaseError(
            "panels(correlated) with a singular covariance, as from few periods"
        )
    root = triangular_inverse(np.linalg.cholesky(covariance))

    def whitened(some: slice) -> Floats:
        x = columns.read(order[:, some].ravel()).reshape(columns.count, panels.count, -1)
        return np.asarray((root @ x).reshape(columns.count, -1))

    most = max(block_rows(columns.count) // panels.count, 1)
    return triangle(whitened, parallel.stretches(times.count, most))
