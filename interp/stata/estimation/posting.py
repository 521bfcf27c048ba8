"""Leaves a fitted model in e(), and prints it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from interp.arrays import Bools, Floats, Ints
from interp.data.columns import NumberColumn
from interp.models.families.multinomial import Multinomial
from interp.models.fit import Estimates, among_zeros
from interp.models.model import Equation, Model
from interp.output.items import Item
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import doubts, survey
from interp.stata.estimation.fitted import Fitted
from interp.stata.estimation.names import design_names, model_names
from interp.stata.estimation.problem import Problem
from interp.stata.estimation.report import EFORMS, Eform, Report, show
from interp.stata.estimation.variance import cluster_note
from interp.stata.results import SAMPLE, Estimated, Matrix, Stored
from interp.stata.tables.coefficients import Coefficient, Layout
from interp.stata.tables.headers import number
from interp.stata.tables.survey import survey_header, survey_notes
from interp.stats.algebra import wald
from interp.stats.probability import distributions
from interp.syntax.errors import CommandError
from interp.syntax.source import Span

Values = dict[str, Stored]


def mark_sample(ctx: StataContext, mask: Bools) -> None:
    """Make these rows e(sample)."""
    hidden = {**ctx.data.hidden, SAMPLE: NumberColumn(mask.view(np.int8))}
    ctx.data = replace(ctx.data, hidden=hidden)


def tidy(values: Mapping[str, Stored]) -> Values:
    """With every number a float, missing if it is infinite, and without the empty strings."""
    return {
        name: value
        if isinstance(value, str | Matrix)
        else float(value)
        if np.isfinite(value)
        else np.nan
        for name, value in values.items()
        if value != ""
    }


def matrices(names: tuple[str, ...], b: Floats, variance: Floats | Matrix) -> Values:
    return {
        "b": Matrix(b[None, :], ("y1",), names),
        "V": variance if isinstance(variance, Matrix) else Matrix(variance, names, names),
        "properties": "b V",
    }


def command_values(args: Args) -> Values:
    """e(cmd), e(cmdline) and the weight."""
    command, first = args.command, (args.items or args.command.options)[0].span
    clauses = {"if": command.condition, "in": command.rows}
    before = [f"{word} {span.text}" for word, span in clauses.items() if span] + [","]
    words = [command.name, *before * (not args.items), first.source[first.start :].strip()]
    values: Values = {"cmd": command.name, "cmdline": " ".join(words)}
    if weight := args.command.weight:
        kind = args.matched.signature.weights[0] if weight.kind == "weight" else weight.kind
        values |= {"wtype": kind, "wexp": f"= {weight.expression.text}"}
    return values


def slopes(model: Model, equations: Iterable[int] | None = None) -> Bools:
    """Which coefficients are estimated and no constants, in these equations or in all."""
    chosen = range(len(model.equations)) if equations is None else set(equations)
    return model.active & [
        bool(column.term) and number in chosen
        for number, equation in enumerate(model.equations)
        for column in equation.design.columns
    ]


def wald_test(estimates: Estimates, tested: Bools) -> Values:
    """That these are all 0. It is missing if their variance is singular, as with few clusters."""
    statistic, rank = wald(estimates.b[tested], estimates.variance[np.ix_(tested, tested)])
    complete = rank == tested.sum() or estimates.constraints is not None
    statistic = statistic if rank and complete else np.nan
    if estimates.residual_df is None:
        p = distributions.chi2_tail(statistic, rank)
        return {"chi2": statistic, "chi2type": "Wald", "df_m": rank, "p": p}
    ratio = statistic / max(rank, 1)
    return {"F": ratio, "df_m": rank, "p": distributions.f_tail(ratio, rank, estimates.residual_df)}


def results(problem: Problem, estimates: Estimates, title: str) -> Values:
    """What every model stores."""
    values = command_values(problem.args) | problem.vce.stored(problem.sandwich)
    values |= {"title": title, "depvar": problem.outcome.name, "N": estimates.n}
    values |= {"rank": int(np.count_nonzero(np.diag(estimates.variance)))}
    if estimates.constraints is not None:
        values["rank"] = estimates.rank
    if estimates.residual_df is not None:
        values["df_r"] = estimates.residual_df
    if problem.offset:
        values["offset"] = _offset_name(problem.equation)
    return values


def _offset_name(equation: Equation) -> str:
    assert equation.offset
    return f"ln({equation.offset.name})" if equation.offset.log else equation.offset.name


def _shown_equations(problem: Problem, model: Model) -> list[Equation]:
    """The model's, and the base outcome of a multinomial one with all its columns omitted."""
    equations = list(model.equations)
    if isinstance(model.family, Multinomial):
        design, base = equations[0].design, model.family.base
        omitted = design.marked(np.flatnonzero(design.active).tolist(), "omitted")
        equations.insert(base, Equation(problem.outcome.equations[base], omitted))
    return equations


def shown_names(problem: Problem, model: Model) -> tuple[tuple[str, ...], Ints]:
    """The names of e(b), and where the model's own coefficients are among them."""
    equations = _shown_equations(problem, model)
    names = tuple(name for e in equations for name in design_names(e.design, e.name))
    own = [e in model.equations for e in equations for _ in e.design.columns]
    return names, np.flatnonzero(own)


def _rows(
    equations: Sequence[Equation], model: Model, b: Floats, variance: Floats
) -> list[Coefficient]:
    figures = zip(b.tolist(), np.sqrt(np.diag(variance)).tolist(), strict=True)
    rows = []
    for equation in equations:
        free = equation.name.startswith("/")
        plain = equation is not model.equations[0] and not isinstance(model.family, Multinomial)
        names = design_names(equation.design, equation.name)
        for name, column in zip(names, equation.design.columns, strict=True):
            remark: str = "" if column.status == "active" else column.status
            remark = remark if equation in model.equations else "base outcome"
            rows.append(Coefficient(name, *next(figures), remark, not free, "never" * plain))
        if equation.offset:
            name = f"{equation.name}:{_offset_name(equation)}"
            remark = "exposure" if equation.offset.log else "offset"
            rows.append(Coefficient(name, 1.0, None, remark, exponentiate="never"))
    return rows


def _constrained(row: Coefficient) -> Coefficient:
    return replace(row, remark="constrained" if row.value else "omitted")


def post(
    problem: Problem,
    estimates: Estimates,
    values: Values,
    header: Sequence[Item],
    *,
    footer: Sequence[Item] = (),
    revise: Callable[[list[Coefficient]], list[Coefficient]] = list,
    instead: Sequence[Item] = (),
    eform: Eform = EFORMS["eform"],
) -> None:
    """Store and print the estimates. If they did not converge, then fail.

    `revise` may change or add to the rows of the table.
    """
    args, ctx, model = problem.args, problem.args.ctx, estimates.model
    weight = args.command.weight and args.command.weight.expression
    mask = problem.sample.mask
    if name := problem.declared_weight:
        weight = Span.of(name)
        values = values | {"wtype": str(problem.sample.kind), "wexp": f"= {name}"}
    if drawn := problem.vce.survey:
        values = survey.model_values(values, drawn.values(problem.sample), drawn.adjusted)
        estimates = replace(estimates, residual_df=number(values, "df_r"), n=number(values, "N"))
        header, footer = survey_header(values), (*footer, *survey_notes(values))
        weight, mask = Span.of(drawn.setting.weight or "1"), drawn.rows(problem.sample)
    equations = _shown_equations(problem, model)
    names, places = shown_names(problem, model)
    b, variance = among_zeros(len(names), places, estimates.b, estimates.variance)
    values = tidy(values | matrices(names, b, variance))
    if estimates.model_based is not None:
        model_based = among_zeros(len(names), places, estimates.b, estimates.model_based)[1]
        values["V_modelbased"] = Matrix(model_based, names, names)
    rows = _rows(equations, model, b, variance)
    if estimates.constraints is not None:
        fixed = {names[place] for place in places[estimates.fixed]}
        rows = [_constrained(row) if row.name in fixed else row for row in rows]
    rows = revise(rows)
    clustered = problem.vce.cluster
    layout = Layout(
        problem.outcome.name,
        vcetype=str(values.get("vcetype", "")),
        df=estimates.residual_df,
        above=cluster_note(number(values, "N_clust"), clustered) if clustered else "",
    )
    footer = (*footer, *doubts.variance_notes(problem, estimates))
    report = Report(tuple(header), tuple(rows), layout, footer, eform, tuple(instead))
    kind = problem.sample.kind
    fitted = Fitted(
        problem.outcome,
        model_names(model),
        tuple(places.tolist()),
        problem.variables,
        (kind, weight) if weight and kind else None,
        clustered,
        problem.group,
        problem.perfect,
        problem.instruments,
    )
    ctx.put(Estimated(values, estimates, fitted, report))
    mark_sample(ctx, mask)
    show(ctx, args)
    if not estimates.converged:
        ctx.commit()
        raise CommandError("convergence not achieved", 430)
