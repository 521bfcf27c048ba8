"""mfx, the forerunner of margins: effects at the means, where a 0/1 variable goes from 0 to 1."""

from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.models.design import Factor, Part
from interp.models.postestimation.margins import Averager, Slope, parts_of, standard_errors
from interp.output.items import Text
from interp.output.numbers import shown
from interp.output.table import Column
from interp.stata import parser, style
from interp.stata.args import Args
from interp.stata.commands.postestimate import settings, stored
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.commands.postestimate.margins import response
from interp.stata.commands.postestimate.profiles import one_row
from interp.stata.context import StataContext
from interp.stata.results import Matrix
from interp.stata.semantics import scalar_number
from interp.stata.signature import command
from interp.stata.tables import coefficients as tables
from interp.syntax.errors import CommandError
from interp.syntax.nodes import span_of, without_commas

_KINDS = ("dydx", "eyex", "eydx", "dyex")


def _values(args: Args, analysis: Analysis, parts: dict[str, Part]) -> dict[str, float | Floats]:
    """From `at(median mpg=20)`."""
    items = without_commas(args.option_items("at"))
    statistic = (
        items.pop(0).text if items and items[0].text in ("mean", "median", "zero") else "mean"
    )
    sample = analysis.sample.where(args.mask()[analysis.sample.rows])
    if not sample.size:
        raise CommandError("no observations", 2000)
    held = {name: settings.at_statistic(part, statistic, sample) for name, part in parts.items()}
    for name, value in settings.assignments(items):
        part = settings.part_named(analysis, name.text, name.span)
        number = scalar_number(parser.expression(span_of(value)), args.ctx)
        held[part.name] = settings.at_value(part, number)
    return held


@command(
    "[name] [if] [in] [, Predict(string) at(string) VARlist(varlist) NODiscrete Level(cilevel)"
    f" {' '.join(_KINDS)}]",
    lacks="EQlist(string) NOEsample NOWght nose",
)
def mfx(args: Args, ctx: StataContext) -> None:
    """Show marginal effects at the means of the predictors."""
    analysis = Analysis.of(args)
    parts, kind = parts_of(analysis.model), next((k for k in _KINDS if args[k]), "dydx")
    if not "compute".startswith(args.head_text) or any(
        isinstance(p, Factor) for p in parts.values()
    ):
        raise CommandError("mfx takes no factor variables or subcommand: use margins", 119)
    prediction, held = (
        response.predicted(args.text("predict"), analysis),
        _values(args, analysis, parts),
    )
    analysis.require(not prediction.by_row)
    averager, row = Averager(analysis.model, analysis.b), one_row(analysis, analysis.sample)

    def at(name: str, value: float | Floats, slope: Slope | None = None) -> Floats:
        log, point = bool(slope) and kind.startswith("ey"), {**held, name: value}
        return np.asarray(averager.average(prediction.response, row, point, [slope], log=log)[0, 0])

    rows, names = [], args.option_variables("varlist") or list(parts)
    for name in names:
        values = analysis.sample.floats(settings.part_named(analysis, name).name)
        is_dummy = kind == "dydx" and not args["nodiscrete"] and not (values * (values - 1)).any()
        slope = Slope(name, kind.endswith("ex"))
        result = at(name, 1.0) - at(name, 0.0) if is_dummy else at(name, held[name], slope)
        error = float(standard_errors(result, analysis.spread))
        rows.append(tables.Coefficient(name + "*" * is_dummy, result[0], error))
    title, y = f"{kind[:2]}/{kind[2:]}", float(at("", 0.0)[0])
    notes = ["(*) dy/dx is for discrete change of dummy variable from 0 to 1"]
    layout = tables.Layout("variable", title, level=args.level)
    table = tables.coefficient_table(rows, ctx.data, layout)
    assert table.look and table.look.heading
    table.look = replace(table.look, heading=(table.look.heading[0] + "X".rjust(10),))
    table.columns = [*table.columns, Column("X", style.COEFFICIENT, 10)]
    table.rows = [
        r._replace(cells=[*r.cells, float(held[n])]) for r, n in zip(table.rows, names, strict=True)
    ]
    table.captions = notes * any(each.name.endswith("*") for each in rows)
    what = "Marginal effects" if kind == "dydx" else "Elasticities"
    heading = f"\n{what} after {analysis.command}\n      y  = {prediction.labels[0]}"
    ctx.emit(Text(f"{heading}\n         = {shown(y, style.LONG)}"), table)
    figures = {kind: [each.value for each in rows], f"se_{kind}": [each.error for each in rows]}
    vectors = {
        f"Xmfx_{k}": Matrix(np.array([v]), ("y1",), tuple(names)) for k, v in figures.items()
    }
    stored.add_results(ctx, {"Xmfx_y": y, **vectors})
