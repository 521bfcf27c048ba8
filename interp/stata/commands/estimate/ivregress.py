"""Instrumental-variables regression."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from interp.arrays import Bools
from interp.models.design import Design, DesignColumn, build
from interp.models.fit import Estimates
from interp.models.regression.instrumental import LimitedInformation, TwoStage, TwoStep
from interp.models.regression.panel import with_outcome
from interp.output.items import Text
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import posting, terms
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.fitted import Outcome
from interp.stata.estimation.names import column_name, model_names
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.estimation.regression import (
    LINEAR_WEIGHTS,
    linear_model,
    note_weights,
    regression,
)
from interp.stata.estimation.terms import Written
from interp.stata.estimation.variance import Vce, kind_of
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Layout, coefficient_table, coefficients
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Group, Item, is_symbol, span_of, split_at


@estimator(
    "noConstant first small EForm(string) WMATrix(string)",
    weights=LINEAR_WEIGHTS,
    head="anything",
    lacks="Hascons perfect Center Igmm",
)
def ivregress(args: Args, ctx: StataContext) -> None:
    """Fit a linear model by two-stage least squares, LIML or GMM: ivregress 2sls y x (w = z)."""
    method, *items = args.items
    if method.text != "gmm" and args["wmatrix"]:
        raise CommandError("wmatrix() is allowed only with gmm", 198, args.inside("wmatrix"))
    if method.text not in ("2sls", "liml", "gmm"):
        raise CommandError(f"{method.text} not a valid estimator", 198, method.span)
    _two_stage(args, items, small=args["small"], method=method.text)


@estimator("noConstant first", weights=LINEAR_WEIGHTS, head="anything")
def ivreg(args: Args, ctx: StataContext) -> None:
    """The older name of ivregress 2sls with the option small."""
    _two_stage(args, list(args.items), small=True)


def instrumented_regress(args: Args) -> None:
    """The oldest form, `regress y x w (z w)`, whose parentheses hold all the instruments."""
    for name in ("hascons", "tsscons", "beta", "hc2", "hc3"):
        if args[name]:
            raise UnsupportedError(f"option {name} of regress with instruments")
    args.ctx.notice("The variables in parentheses are instruments, as in ivregress 2sls.")
    _two_stage(args, list(args.items), small=True)


def _lists(items: list[Item], ctx: StataContext, *, oldest: bool) -> list[list[Written]]:
    """The outcome with the exogenous terms, the endogenous terms, and the excluded instruments."""
    if oldest:
        outcome, *own = terms.written_in(span_of(items[:-1]), ctx)
        given = terms.written_in(items[-1].span, ctx)
        inner, outer = [t for t in own if t not in given], [t for t in given if t not in own]
        return [[outcome, *(t for t in own if t in given)], inner, outer]
    places = [
        place
        for place, item in enumerate(items)
        if isinstance(item, Group) and any(is_symbol(inner, "=") for inner in item.items)
    ]
    equation = items[places[0]] if len(places) == 1 and places[0] else None
    sides = split_at(equation.items, "=") if isinstance(equation, Group) else []
    if len(sides) != 2 or not all(sides):
        hint = "the syntax is: depvar [exogenous] (endogenous = instruments)"
        raise CommandError("invalid syntax", 198, hint=hint)
    before, after, *rest = (
        terms.written_in(span_of(part) if part else None, ctx)
        for part in (items[: places[0]], items[places[0] + 1 :], *sides)
    )
    return [before + after, *rest]


def instrumented(
    args: Args,
    items: list[Item],
    vces: tuple[str, ...] = ("unadjusted",),
    group: Sequence[str] = (),
) -> Problem:
    oldest = args.command.name == "regress"
    (outcome, *exogenous), endogenous, excluded = _lists(items, args.ctx, oldest=oldest)
    if set(endogenous) & {*exogenous, *excluded}:
        raise CommandError("a variable may not be both endogenous and exogenous", 498)
    written = [outcome, *endogenous, *exogenous, *excluded]
    problem = prepare(args, written=written, vces=vces, group=group)
    note_weights(problem)

    def columns(chosen: list[Written]) -> list[DesignColumn]:
        keys = set(map(terms.written_key, chosen))
        return [c for c in problem.design.columns if terms.term_key(c.term) in keys]

    constant = [column for column in problem.design.columns if not column.term]
    inner = columns([term for term in endogenous if term not in exogenous])
    # Of collinear columns, an endogenous one or an excluded instrument is the one to go.
    own = problem.full_rank(Design((*columns(exogenous), *inner, *constant))).columns
    shared = [column for column in own if column.term not in {c.term for c in inner}]
    design = Design((*(column for column in own if column not in shared), *shared))
    outer = columns([term for term in excluded if term not in exogenous])
    instruments = Design((*(column for column in shared if column.term), *outer, *constant))
    return replace(problem, design=design, instruments=problem.full_rank(instruments))


def _two_stage(args: Args, items: list[Item], *, small: bool, method: str = "2sls") -> None:
    problem, _, estimates, values = two_stage(args, items, small=small, method=method)
    footer = Text(f"Endogenous: {values['instd']}\nExogenous:  {values['insts']}")
    header = headers.regression_header(values, anova=small and not problem.sandwich)
    posting.post(problem, estimates, values, [header], footer=[footer])


def two_stage(
    args: Args, items: list[Item], *, small: bool, method: str = "2sls"
) -> tuple[Problem, TwoStage, Estimates, posting.Values]:
    """Any first stages that the options ask for are printed. ivreg2's method "gmm2s" takes its
    variance from the weights, where "gmm" works it out anew.
    """
    problem = instrumented(args, items)
    problem = _for_gmm(problem) if method == "gmm" else problem
    design, instruments, sandwich = problem.design, problem.instruments, problem.sandwich
    assert instruments
    fit = TwoStage(design, instruments, problem.sample, problem.y)
    check_identified(fit)
    if "first" in args.matched.options:
        first_stages(problem, fit)
    if method == "liml":
        fit = LimitedInformation(design, instruments, problem.sample, problem.y)
    elif method != "2sls" and sandwich:
        if sandwich.units(problem.sample) < len(instruments.estimated):
            raise CommandError("too few clusters for the weights of GMM", 506)
        fit = TwoStep(design, instruments, problem.sample, problem.y, sandwich)
    n, centred = np.float64(problem.sample.n), design.constant is not None
    df = n - len(design.estimated)
    b, variance = fit.estimates(None if method == "gmm2s" else sandwich)
    units = sandwich.units(problem.sample) if sandwich else n
    if small:
        variance = variance.scaled((n - 1) / df * units / (units - 1))
    if not sandwich:
        variance = variance.scaled(problem.sample.total / n)
    rss, total = (fit.squares(v) * n / problem.sample.total for v in (fit.residuals, fit.y))
    scale = rss / (df if small else n)
    residual_df = (units - 1 if problem.vce.cluster else df) if small else None
    model = linear_model(design, scale)
    estimates = replace(Estimates.of(model, b, variance, n), residual_df=residual_df)
    values = posting.results(
        problem, estimates, f"Instrumental variables {method.upper()} regression"
    )
    if isinstance(fit, TwoStep):
        values |= {"J": fit.hansen, "wmatrix": "robust"}
    if isinstance(fit, LimitedInformation):
        values["kappa"] = fit.kappa
    values |= posting.wald_test(estimates, posting.slopes(model))
    values |= {"mss": total - rss, "rss": rss, "rmse": np.sqrt(scale), "estimator": method}
    if total >= rss:
        values |= {"r2": 1 - rss / total, "r2_a": 1 - rss / df / (total / (n - centred))}
    names = {
        "instd": _names(design, fit.endogenous),
        "insts": _names(instruments, np.ones_like(fit.excluded)),
        "exogr": _names(design, ~fit.endogenous),
    }
    values |= names | {"endog": names["instd"], "exog": names["insts"], "small": "small" * small}
    values["exexog"] = _names(instruments, fit.excluded)
    return problem, fit, estimates, values


def check_identified(fit: TwoStage) -> None:
    if fit.sample.least_weight < 0:
        raise CommandError("negative weights encountered", 402)
    if fit.excluded.sum() < fit.endogenous.sum() or not fit.identified:
        raise CommandError(
            "equation not identified; must have at least as many instruments not in\n"
            "the regression as there are instrumented variables",
            481,
        )


def _for_gmm(problem: Problem) -> Problem:
    args = problem.args
    typed = (args.text(name, "robust") for name in ("wmatrix", "vce"))
    if problem.vce.cluster or any(kind_of(each) != "robust" for each in typed):
        raise UnsupportedError("ivregress gmm with wmatrix() or vce() other than robust")
    if problem.sample.kind:
        raise UnsupportedError("ivregress gmm with weights")
    return replace(problem, vce=Vce("robust"))


def _names(design: Design, marks: Bools) -> str:
    return " ".join(column_name(c) for c in compress(design.estimated, marks) if c.term)


def first_stages(problem: Problem, fit: TwoStage) -> None:
    ctx, sample = problem.args.ctx, problem.sample
    ctx.emit(Text("\nFirst-stage regressions\n-----------------------"))
    for column in compress(fit.design.estimated, fit.endogenous):
        name, y = column_name(column), build([column], sample.data, sample.rows, None, {})[0]
        own = with_outcome(sample, "(y)", y)
        stage = regression(
            replace(problem, sample=own, design=fit.instruments, outcome=Outcome("(y)"))
        )
        estimates = stage.estimates
        values = stage.values | {"title": "", "N": estimates.n, "df_r": estimates.residual_df or 0}
        rows = coefficients(model_names(estimates.model), estimates.b, estimates.variance)
        layout = Layout(
            name, vcetype=problem.vce.title, level=problem.args.level, df=estimates.residual_df
        )
        ctx.emit(headers.regression_header(values, anova=False))
        ctx.emit(coefficient_table(rows, ctx.data, layout))
