"""Regression with a censored outcome."""

from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.models.families.censored import Censored
from interp.models.model import Model
from interp.output.items import Entry
from interp.stata import style
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.syntax.errors import CommandError, UnsupportedError


@ml_estimator(
    "ll ll(string) ul ul(string) noConstant OFFset(varname numeric)",
    weights="aweight fweight pweight iweight",
)
def tobit(args: Args, ctx: StataContext) -> None:
    """Fit a linear model to an outcome that is censored at one end or both."""
    problem = prepare(args).screened()
    limits = _limit(problem, "ll", -np.inf), _limit(problem, "ul", np.inf)
    problem = replace(problem, outcome=replace(problem.outcome, limits=limits))
    left, inside, right = (problem.sample.where(problem.y[1] == side).n for side in (-1, 0, 1))
    if not inside or limits[0] >= limits[1]:
        raise CommandError("no uncensored observations", 2000)
    variance = ancillary.free(f"var(e.{problem.outcome.name})")
    model = Model(Censored(), (problem.equation, *variance))
    estimates = maximum.maximized(problem, model, _least_squares_start(problem), heading=None)
    node = f"Grid node 0:  Log likelihood = {style.LONG(estimates.log[0].value):>10}"
    heading = f"Refining starting values:\n\n{node}\n\nFitting full model:"
    maximum.show_log(problem, estimates.log, heading)
    df_m = int(posting.slopes(model).sum())
    estimates = replace(estimates, residual_df=estimates.n - df_m)
    has_null = problem.design.constant is not None
    null = maximum.auxiliary(problem, maximum.without_slopes(model)).loglik if has_null else None
    values = maximum.results(problem, estimates, "Tobit regression", null)
    values |= {"N_unc": inside, "N_lc": left, "N_rc": right}
    blank = [Entry("")]
    header = headers.likelihood_header(
        values, left=blank + ancillary.limit_lines("Limits:", limits), right=_counts(values) + blank
    )
    notes = doubts.existence_notes(problem, estimates, np.sqrt(estimates.b[-1]))
    posting.post(problem, estimates, values, [header], footer=notes, revise=_with_positive_variance)


def _limit(problem: Problem, name: str, absent: float) -> float:
    """Without a number, the limit is the outcome's least or greatest value."""
    args = problem.args
    if not args.inside(name):
        return float(problem.y.min() if absent < 0 else problem.y.max()) if args[name] else absent
    if args.text(name).isidentifier():
        raise UnsupportedError(f"a variable in {name}() of tobit", args.inside(name))
    # A limit such as .1 must catch the values that a float variable holds for it.
    limit = args.real(name, absent)
    stored = float(np.float32(limit)) if problem.y.dtype == np.float32 else limit
    return max(limit, stored) if absent < 0 else min(limit, stored)


def _least_squares_start(problem: Problem) -> Floats:
    sample, design, y = problem.sample, problem.design, problem.y[0]
    if problem.offset:
        y = y - problem.offset.values(sample.data, sample.rows)
    b, spread = ancillary.least_squares(design, sample, y)
    return np.append(b, spread**2)


def _counts(values: Values) -> list[Entry]:
    names = {"Uncensored": "N_unc", "Left-censored": "N_lc", "Right-censored": "N_rc"}
    return [headers.count(label.rjust(17), values, name) for label, name in names.items()]


def _with_positive_variance(rows: list[Coefficient]) -> list[Coefficient]:
    return [*rows[:-1], replace(rows[-1], scale="log")]
