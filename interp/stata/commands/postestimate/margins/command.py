"""margins."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np

from interp.arrays import Floats
from interp.models.design import Factor
from interp.models.postestimation.margins import parts_of, standard_errors
from interp.models.sample import Sample
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.commands.postestimate.margins import (
    at,
    comparisons,
    posting,
    response,
    saving,
    terms,
)
from interp.stata.commands.postestimate.margins.comparisons import Compared
from interp.stata.commands.postestimate.margins.grids import Axis, Grid, Margins
from interp.stata.commands.postestimate.margins.header import header
from interp.stata.commands.postestimate.margins.terms import Term, Use
from interp.stata.commands.postestimate.options import parsed
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.commands.postestimate.wald import residual_df
from interp.stata.context import StataContext
from interp.stata.estimation import report
from interp.stata.results import Estimated, Matrix, Stored
from interp.stata.signature import command, compiled
from interp.stata.tables import coefficients as tables
from interp.stata.tables.coefficients import Coefficient, Layout
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.nodes import span_of

_ELASTICITIES = ("dydx", "eyex", "eydx", "dyex")
_DISCRETE = "Note: {} for factor levels is the discrete change from the base level."


@command(
    "[anything] [if] [in] [fweight aweight pweight iweight] [, dydx(string) eyex(string)"
    " eydx(string) dyex(string) at(string) ATMEANs ASBALanced ASOBServed over(varlist numeric)"
    " PRedict(string) EXPression(string) post GRAND noATLegend subpop(string) vce(string)"
    " noWEIGHTs noESAMPLE noESTIMCHECK nose FORCE CHAINrule noCHAINrule df(real) CONTrast"
    f" CONTrast(string) PWCOMPare PWCOMPare(string) MCOMPare(string) plot plot(string)"
    f" within(varlist numeric) SAVing(string) {report.DISPLAY_OPTIONS}]",
    lacks="CONTINuous EMPTYCells(string) GENerate(string)",
)
def margins(args: Args, ctx: StataContext) -> None:
    """Estimate average predictions and marginal effects, with delta-method errors."""
    if args.text("vce", "delta") != "delta":
        raise UnsupportedError(f"vce({args.text('vce')}) of margins", args.inside("vce"))
    if Posted.current(ctx).text("cmd") == "margins" and _only_display(args):
        report.show(ctx, args)
        return
    analysis = Analysis.of(args)
    wanted = terms.read(span_of(args.items), analysis)
    for name in chain(*(term.covariates for term in wanted)):
        hint = f"write i.{name} in the model, or use dydx({name}) or at({name}=...)"
        raise CommandError(f"factor {name} not found in list of covariates", 322, hint=hint)
    wanted += [Term()] * (not wanted or args["grand"])
    elasticity, changed = _changed(args, analysis)
    slopes = [use.part.name for use in changed if not isinstance(use.part, Factor)]
    nesting = args.option_variables("within")
    over = (*args.option_variables("over"), *nesting)
    request = Margins(
        analysis,
        response.read(args, analysis, slopes),
        _sample(args, analysis, over),
        at.read(args, analysis),
        over,
        changed,
        elasticity,
    )
    for term in wanted if nesting else ():
        # Where every level occurs in every group, within() is over().
        names, count = [use.part.name for use in term.factors], request.sample.groups
        if count([*over, *names]).count < count(over).count * count(names).count:
            raise UnsupportedCaseError("within() where a group lacks some levels")
    by_effect = zip(*map(request.grids, wanted), strict=True)
    grids = [grid for each in by_effect for grid in each]
    statistic = f"{elasticity[:2]}/{elasticity[2:]}" if changed else "Margin"
    # After xtreg, Stata's default prediction has z statistics even where the model has t.
    linear = request.prediction.is_linear and (analysis.command != "xtreg" or args["predict"])
    has_t = linear or analysis.posted.is_survey or args["df"]
    df = residual_df(analysis.posted, args) if has_t else None
    layout = Layout(title=statistic, vcetype="Delta-method", df=df)
    layout = report.layout_with_options(layout, args)
    if any(isinstance(use.part, Factor) for use in changed):
        layout = replace(layout, notes=(_DISCRETE.format(statistic),))
    title = _title(request, wanted)
    if args["pwcompare"] or args["contrast"] or any(term.has_operators for term in wanted):
        if args["saving"]:
            raise UnsupportedError("saving() of contrasts", args.inside("saving"))
        _compare(request, grids, title, layout, args)
    elif args["mcompare"]:
        raise UnsupportedError("mcompare() without contrasts or pwcompare", args.inside("mcompare"))
    else:
        _tabulate(request, grids, title, layout, args)
    if option := args.option("saving"):
        saving.save(request, args.nested(option, "anything [, replace]"))
    if args["plot"]:
        inside = args.inside("plot")
        ctx.run(f"marginsplot, {inside.text if inside else ''}")


def _only_display(args: Args) -> bool:
    shown = {element.name for element in compiled(f", {report.DISPLAY_OPTIONS}").options}
    return not args.items and shown >= args.matched.options.keys()


def _changed(args: Args, analysis: Analysis) -> tuple[str, list[Use]]:
    """The kind of effect, and the variables that it is with respect to."""
    kinds = [kind for kind in _ELASTICITIES if args[kind]]
    if len(kinds) > 1:
        raise CommandError("only one of dydx(), eyex(), eydx() and dyex() is allowed", 198)
    span = args.inside(kinds[0]) if kinds else None
    if span is None:
        return "dydx", []
    parts, word = parts_of(analysis.model).values(), span.text.strip()
    if word in ("*", "_all", "_continuous", "_factor"):
        unwanted = {"_continuous": True, "_factor": False}.get(word)
        uses = [Use(part) for part in parts if isinstance(part, Factor) != unwanted]
    else:
        found = terms.read(span, analysis)
        if any(len(term.uses) > 1 or term.has_operators for term in found):
            raise CommandError(
                f"invalid {kinds[0]}() option: levels of interactions not allowed", 198, span
            )
        uses = [term.uses[0] for term in found]
    if not uses:
        raise CommandError(
            f"invalid {kinds[0]}() option: the model has no such variables", 322, span
        )
    if kinds[0].endswith("ex") and any(isinstance(use.part, Factor) for use in uses):
        raise CommandError(f"factor variables not allowed in option {kinds[0]}()", 198, span)
    return kinds[0], uses


def _sample(args: Args, analysis: Analysis, over: Sequence[str]) -> Sample:
    if args["noesample"]:
        offsets = [e.offset.name for e in analysis.model.equations if e.offset]
        fitted = replace(analysis.fitted, variables=(*parts_of(analysis.model), *offsets))
        sample = fitted.sample(args.ctx, args.mask())
    else:
        sample = analysis.marked.where(args.mask()[analysis.marked.rows])
    if args["noweights"]:
        sample = replace(sample, weights=None, kind=None)
    sample = analysis.reweighted(sample, args).complete(over)
    if analysis.posted.text("subpop") and not args["subpop"]:
        args.ctx.notice("these margins are for all of e(sample): subpop() limits them, as in svy")
    if span := args.inside("subpop"):
        sample = analysis.within(sample, span.text)
    if not sample.size:
        raise CommandError("no observations", 2000)
    return sample


def _title(request: Margins, wanted: Sequence[Term]) -> str:
    if request.is_conditional(wanted):
        return "Conditional marginal effects" if request.changed else "Adjusted predictions"
    return "Average marginal effects" if request.changed else "Predictive margins"


def _rows(request: Margins, grids: Sequence[Grid], args: Args) -> tuple[list[Coefficient], Floats]:
    plain = len(grids) == len({grid.effect for grid in grids}) and not grids[0].axes
    results = np.concatenate([grid.rows for grid in grids])
    sound = np.ones(len(results), bool) if args["noestimcheck"] else request.estimable(results)
    results[~sound] = 0
    figures = zip(
        results[:, 0], standard_errors(results, request.analysis.spread), sound, strict=True
    )
    rows = []
    for grid in grids:
        for cell in grid.names:
            value, error, is_sound = next(figures)
            name = f"{grid.effect}:{cell or '_cons'}" if grid.effect else cell or "_cons"
            remark = "omitted" * bool(grid.effect and value == error == 0)
            if grid.effect and plain:
                name = grid.effect.replace(".", "b.", grid.is_base)
            if grid.is_base:
                remark = "base" if plain else "base outcome"
            if not is_sound:
                value, remark = np.nan, "not estimable"
            rows.append(Coefficient(name, value, np.nan if args["nose"] else error, remark))
    return rows, results


def _tabulate(
    request: Margins, grids: Sequence[Grid], title: str, layout: Layout, args: Args
) -> None:
    ctx, (rows, results) = args.ctx, _rows(request, grids, args)
    layout = replace(layout, show_equation=any(row.equation for row in rows))
    shown = report.Report(tuple(header(request, grids, title, args)), tuple(rows), layout)
    report.show(ctx, args, Estimated(report=shown))
    more: dict[str, Stored] = {"N": request.sample.n, "title": title, "vcetype": "Delta-method"}
    more |= {"table": tables.table_matrix(rows, layout), "expression": request.prediction.labels[0]}
    if any(held for _, held in request.scenes):
        more["at"] = _at_matrix(request)
    posting.leave(args, request.analysis, results, shown, more, request.sample.mask)
    numbers = [_numbers(setting) for setting in request.settings]
    varied = [
        name for name in dict.fromkeys(chain(*numbers)) if len({n.get(name) for n in numbers}) > 1
    ]
    points = list(_points(grids, rows, numbers, layout))
    predicted = [label.rpartition(", predict(")[0] or label for label in request.prediction.labels]
    ctx.put(
        posting.LastMargins(
            title, predicted, layout.title, layout.level, points, varied, request.over, layout.df
        )
    )


def _numbers(setting: at.Setting) -> dict[str, float]:
    return {name: rule for name, rule in setting.rules.items() if isinstance(rule, float)}


def _points(
    grids: Sequence[Grid],
    rows: Sequence[Coefficient],
    numbers: list[dict[str, float]],
    layout: Layout,
) -> Iterator[posting.Point]:
    remaining = iter(rows)
    for grid in grids:
        names = list(chain(*(axis.variables for axis in grid.axes)))
        term = tuple(use.part.name for use in grid.term.factors)
        for cells in product(*(axis.cells for axis in grid.axes)):
            place, row = dict(zip(names, map(float, chain(*cells)), strict=True)), next(remaining)
            if not grid.is_base:
                place = numbers[int(place.get("_at", 1)) - 1] | place
                yield posting.Point(grid.effect, term, place, tables.inference(row, layout))


def _at_matrix(request: Margins) -> Matrix:
    """r(at): a row for each setting and group, and a column for each covariate and level."""
    names: list[str] = []
    columns = []
    for name, part in parts_of(request.analysis.model).items():
        own = [f"{v:.0f}.{name}" for v in part.levels] if isinstance(part, Factor) else [name]
        names += own
        columns.append(
            [np.broadcast_to(held.get(name, np.nan), len(own)) for _, held in request.scenes]
        )
    cells = product(
        range(1, len(request.settings) + 1), Axis(request.over, list(request.groups)).names
    )
    rows = tuple(f"{number}._at#{group}".rstrip("#") for number, group in cells)
    return Matrix(np.hstack(columns), rows, tuple(names))


def _compare(
    request: Margins, grids: Sequence[Grid], title: str, layout: Layout, args: Args
) -> None:
    name, data = "pwcompare" if args["pwcompare"] else "contrast", args.ctx.data
    option = args.option(name)
    # mcompare() belongs with these options, though it stands outside their parentheses.
    texts = [option.argument.inside.text] if option and option.argument else []
    texts += [each.span.text for each in args.all("mcompare")]
    allowed = f"{comparisons.OPTIONS} ATContrast(string) OVERContrast(string)"
    lacks = "overall lincom ATJoint OVERJoint GROUPs CIMargins"
    options = parsed(name, " ".join(texts), allowed, args.ctx, lacks)
    grids = [grid for grid in grids if not grid.is_base]
    if args["pwcompare"]:
        families, title = (
            [comparisons.paired(g, data) for g in grids],
            f"Pairwise comparisons of {title.lower()}",
        )
    else:
        asked = {"_at": "atcontrast", **dict.fromkeys(request.over[:1], "overcontrast")}
        operators = {v: options.text(o).partition(".")[0] for v, o in asked.items() if options[o]}
        if not set(operators.values()) <= {"r", "a", "ar", "g", "h", "j", "p", "q"}:
            raise UnsupportedError("that operator in atcontrast() or overcontrast()")
        families = [comparisons.contrasted(grid, operators, data) for grid in grids]
        title = f"Contrasts of {title.lower()}"
    args.ctx.emit(*header(request, grids, title, args))
    compared = Compared(families, request, replace(layout, title="Contrast"), options, args)
    compared.finish(wald=not args["pwcompare"])
    args.ctx.put(posting.LastMargins(compared=True))
