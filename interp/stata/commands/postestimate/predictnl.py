"""predictnl: a function of the model's predictions for each row, with its standard error."""

import numpy as np

from interp.arrays import Floats
from interp.models.postestimation import prediction
from interp.models.sample import Sample
from interp.output.items import Text
from interp.output.numbers import in_full
from interp.stata import store, varlists
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.commands.postestimate.margins import response
from interp.stata.commands.postestimate.wald import residual_df
from interp.stata.context import StataContext
from interp.stata.signature import command
from interp.stats.probability.distributions import critical, two_sided
from interp.syntax.errors import CommandError


@command(
    "newvarlist(max=1) =exp [if] [in] [, se(name) VARiance(name) Wald(name) p(name) ci(namelist)"
    " Level(cilevel) df(real) ITERate(integer) force]",
    lacks="g(name)",
)
def predictnl(args: Args, ctx: StataContext) -> None:
    """Make a variable from an expression of predict() and xb(), with delta-method errors."""
    analysis, span = Analysis.of(args), args.matched.assigned
    assert span
    rows = Sample(analysis.data, args.mask())
    rows = rows.where(~analysis.fitted.excluded(rows.data, rows.rows))
    wanted = response.expression(span, analysis, ()).response
    values, variances = prediction.with_variances(
        analysis.model, analysis.b, analysis.spread, rows, wanted
    )
    errors, df = np.sqrt(variances), residual_df(analysis.posted, args)
    ((name, storage),) = args.new_variables.items()
    made: list[tuple[str, Floats]] = [(name, values)]
    figures = {"se": errors, "variance": variances}
    if args["wald"]:
        figures["wald"] = values**2 / variances
    if args["p"]:
        figures["p"] = two_sided(values / errors, df)
    made += [(args.text(option), each) for option, each in figures.items() if args[option]]
    if args["ci"]:
        names, reach = [item.text for item in args.option_items("ci")], critical(args.level, df)
        if len(names) != 2:
            raise CommandError("ci() takes two new variables", 198, args.inside("ci"))
        made += zip(names, (values - reach * errors, values + reach * errors), strict=True)
        kind = "Z" if df is None else f"t({in_full(df)})"
        ctx.emit(Text(f"note: confidence intervals calculated using {kind} critical values."))
    for name, each in made:
        variable = store.number_variable(
            varlists.check_new(name, ctx), rows.spread(each), ctx, storage
        )
        ctx.data = ctx.data.with_variables(variable)
