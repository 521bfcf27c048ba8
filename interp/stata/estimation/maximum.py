"""Maximum likelihood as Stata reports it: the log, the null model, the model's test."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.models.design import Design
from interp.models.engine.optimize import Iterate, StataRule
from interp.models.fit import Estimates, Start, fit, null_start, outer_product_variance
from interp.models.model import Model
from interp.output.items import Text
from interp.output.numbers import shown
from interp.stata import parser, style
from interp.stata.args import Args
from interp.stata.estimation import posting
from interp.stata.estimation.names import model_names
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, has_option
from interp.stata.results import coefficient_place
from interp.stata.semantics import Binder
from interp.stata.settings import Settings
from interp.stata.tables import headers
from interp.stats.probability.distributions import chi2_tail
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import span_of, split_at

_STARTS_AS_STATA = (
    "glm",
    "logit",
    "logistic",
    "probit",
    "blogit",
    "bprobit",
    "mlogit",
    "ologit",
    "oprobit",
    "poisson",
    "nbreg",
    "zip",
)


def rule_of(args: Args, *, thorough: bool = True) -> StataRule:
    usual = StataRule()
    rule = StataRule(
        args.integer("iterate", args.ctx.part(Settings).maxiter),
        args.real("tolerance", usual.tolerance),
        args.real("ltolerance", usual.ltolerance),
        np.inf if args["nonrtolerance"] else args.real("nrtolerance", usual.nrtolerance),
        thorough=thorough and not any(args[f"{name}tolerance"] for name in ("", "l", "nr")),
    )
    if not 0 <= rule.iterations <= 16_000:
        raise CommandError("iterate() must be between 0 and 16,000", 198, args.inside("iterate"))
    return rule


def show_log(problem: Problem, log: Sequence[Iterate], heading: str = "") -> None:
    args = problem.args
    silent = args.command.name == "logistic" or problem.vce.survey is not None
    if args["nolog"] or (silent and not args["log"]):
        return
    name = headers.likelihood_name(problem.vce.robust)
    lines = ["", heading, ""] if heading else [""]
    for number, step in enumerate(log):
        remark = "  (backed up)" * step.backed_up if step.concave else "  (not concave)"
        lines.append(
            f"{f'Iteration {number}:':<13} {name} = {shown(step.value, style.LONG):>10}{remark}"
        )
    problem.args.ctx.emit(Text("\n".join(lines)))


def without_slopes(model: Model, equations: Iterable[int] | None = None) -> Model:
    """The null model: these equations, or all, keep only their constants and offsets."""
    chosen = set(range(len(model.equations)) if equations is None else equations)

    def emptied(design: Design) -> Design:
        return design.marked((j for j, c in enumerate(design.columns) if c.term), "omitted")

    return Model(
        model.family,
        tuple(
            replace(equation, design=emptied(equation.design)) if number in chosen else equation
            for number, equation in enumerate(model.equations)
        ),
    )


def auxiliary(
    problem: Problem, model: Model, start: Floats | Start | None = None, heading: str = ""
) -> Estimates:
    """A fit for comparison or for starting values. Its log is shown if it has a heading."""
    start = offset_start(problem, model) if start is None else start
    estimates = fit(model, problem.sample, problem.y, StataRule(), start=start)
    if heading:
        show_log(problem, estimates.log, heading)
    return estimates


def offset_start(problem: Problem, model: Model) -> Floats:
    """The constant-only start, with the first constant making up for a typical offset."""
    sample, first = problem.sample, model.equations[0]
    start = null_start(model, problem.y, sample.weights)
    if first.offset and first.design.constant is not None:
        offsets = first.offset.values(sample.data, sample.rows)
        typical = offsets.mean()
        if problem.outcome.kind == "count":
            top = offsets.max()
            typical = top + np.log(np.average(np.exp(offsets - top), weights=sample.weights))
        start[model.slices[0].stop - 1] -= typical
    return start


def starting_values(args: Args, model: Model, start: Floats) -> Floats:
    """`start`, changed by any from(matrix [, skip copy])."""
    if not args["from"]:
        return start
    head, *rest = split_at(args.option_items("from"), ",")
    options = {item.text for part in rest for item in part}
    matrix = Binder(args.ctx).matrix(parser.expression(span_of(head))) if len(head) == 1 else None
    if matrix is None:
        raise UnsupportedError("from() with anything but a matrix", args.inside("from"))
    values, names, start = matrix.values.ravel(), model_names(model), start.copy()
    if "copy" in options:
        if len(values) != len(start):
            raise CommandError(f"initial vector: matrix must be dimension {len(start)}", 503)
        return values
    for name, value in zip(matrix.column_names, values, strict=False):
        place = coefficient_place(names, name)
        if place is not None:
            start[place] = value
        elif value and "skip" not in options:
            raise CommandError(f"initial vector: extra parameter {name} found", 111)
    return start


def maximized(
    problem: Problem, model: Model, start: Floats | Start | None = None, heading: str | None = ""
) -> Estimates:
    """The fit under the command's options. Its log is shown, unless the heading is None."""
    args, sample, y = problem.args, problem.sample, problem.y
    start = offset_start(problem, model) if start is None else start
    if args["from"]:
        start = starting_values(args, model, start.b if isinstance(start, Start) else start)
    constraints, listing = None, None
    if args["constraints"]:
        from interp.stata.estimation.constraints import constraints_of

        if problem.vce.kind == "opg":
            raise UnsupportedError("constraints() with vce(opg)")
        constraints, listing = constraints_of(problem, model)
    estimates = fit(
        model,
        sample,
        y,
        rule_of(args, thorough=args.command.name not in _STARTS_AS_STATA),
        start=start,
        sandwich=problem.sandwich,
        expected=problem.vce.kind == "eim" or has_option(args, "irls"),
        constraints=constraints,
    )
    if problem.vce.kind == "opg":
        estimates = replace(estimates, model_based=estimates.variance)
        estimates = estimates.with_variance(outer_product_variance(estimates, sample, y))
    if heading is not None:
        show_log(problem, estimates.log, heading)
    if listing and not args["nocnsreport"]:
        args.ctx.emit(listing)
    return estimates


def null_loglik(problem: Problem, estimates: Estimates, *, refit: bool = False) -> float | None:
    """`refit` says that even without offsets the model did not start at the constant-only fit."""
    first = estimates.model.equations[0]
    if first.design.constant is None and not first.anchors:
        return None
    if refit or first.offset or problem.args["from"]:
        return auxiliary(problem, without_slopes(estimates.model)).loglik
    return estimates.log[0].value


def results(
    problem: Problem,
    estimates: Estimates,
    title: str,
    null: float | None,
    *,
    tested: Iterable[int] | None = None,
    pseudo_r2: bool = True,
) -> Values:
    """With the test of the slopes in the `tested` equations: LR against `null`, or else Wald."""
    model = estimates.model
    values = posting.results(problem, estimates, title)
    values |= {"ll": estimates.loglik, "converged": estimates.converged, "opt": "moptimize"}
    values |= {"ic": len(estimates.log) - 1, "k": len(estimates.b), "k_eq": len(model.equations)}
    values["k_aux"] = sum(equation.name.startswith("/") for equation in model.equations)
    slopes = posting.slopes(model, tested)
    null = null if estimates.constraints is None else None
    if null is None or problem.vce.robust:
        values |= posting.wald_test(estimates, slopes)
    else:
        chi2, df = 2 * (estimates.loglik - null), int(slopes.sum())
        chi2 = chi2 if abs(chi2) > 1e-13 * abs(null) else 0.0
        values |= {"chi2": chi2, "chi2type": "LR", "df_m": df, "p": chi2_tail(chi2, df)}
    if null is not None:
        values["ll_0"] = null
        if pseudo_r2:
            values["r2_p"] = 1 - np.round(estimates.loglik / np.float64(null), 14)
    return values
