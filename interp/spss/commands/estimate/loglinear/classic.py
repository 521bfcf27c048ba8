"""LOGLINEAR, the multinomial procedure that came before GENLOG. It codes factors by contrasts."""

from collections.abc import Iterator, Sequence

import numpy as np

from interp.models.categorical.cell_fit import CellFit
from interp.models.design import Part, Term
from interp.models.fit import among_zeros
from interp.output.items import Heading, Item
from interp.output.table import Column, Path, Table
from interp.spss import names, parser, style
from interp.spss.args import Args
from interp.spss.commands.estimate.loglinear import charts, general_tables
from interp.spss.commands.estimate.loglinear.cells import (
    Cells,
    each_design,
    ranges_in,
    weight_variables,
)
from interp.spss.commands.estimate.loglinear.model import CellModel, Roles
from interp.spss.context import SpssContext
from interp.spss.design import Contrast, contrast_in, refuse_within
from interp.spss.procedure import Cases, procedure
from interp.spss.tables import estimates
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Group, NameRange

_PRINTS = {"FREQ", "RESID", "DESIGN", "ESTIM", "COR"}
_KEYWORDS = "(FREQ RESID DESIGN ESTIM COR|CORR|COV ALL DEFAULT NONE)"
_FIVE = style.Figure(5)


@procedure(
    f"""/VARIABLES=any /CWEIGHT=any /GRESID=any /PRINT={_KEYWORDS} /NOPRINT={_KEYWORDS}
    /PLOT=(DEFAULT RESID NORMPROB NONE) /CONTRAST=any /WIDTH=any /DESIGN=any
    /CRITERIA=(CONVERGE ITERATE|ITERATION DELTA DEFAULT)
    /MISSING=(EXCLUDE|DEFAULT|LISTWISE INCLUDE)""",
    default="VARIABLES",
    heading="Loglinear Analysis",
    zero_weights=True,
)
def loglinear(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Fit loglinear and logit models whose parameters are contrasts."""
    written = args.roles_in(args.required("VARIABLES").span, ["", "BY"])
    roles, ranges = Roles.of(written), ranges_in([r for r in written if r.link != "WITH"])
    for given in args.all("GRESID"):
        if given.items and isinstance(given.items[0], Group):
            raise UnsupportedError("a matrix on /GRESID", given.span, "name a variable")
    others = [*roles.covariates, *weight_variables(args), *args.variables("GRESID")]
    cells = Cells.of(cases, roles.factors, others, include=args.includes_missing, ranges=ranges)
    warnings: list[str] = []
    items: list[Item] = [cells.information(ranged=True)]
    for number, design in enumerate(each_design(args, ctx, ("GRESID",)), 1):
        model = CellModel.of(roles, cells, cells.cell_weights(design, warnings), True, warnings)
        terms = _terms(design, model)
        fit = model.fit(list(terms), design, warnings)
        items += [Heading(f"Design {number}", 2), *_output(design, model, terms, fit)]
    ctx.emit(*estimates.warned(warnings), *items)


def _terms(args: Args, model: CellModel) -> dict[Term, str]:
    """With their names. `a(2)` is the second contrast of a, alone."""
    factors, data = model.predictors.factors, model.cells.cases.data
    contrasts = dict.fromkeys(factors, Contrast("DEVIATION"))
    for given in args.all("CONTRAST"):
        if any(item.text.upper() == "BASIS" for item in given.items):
            raise UnsupportedError("BASIS on /CONTRAST", given.span)
        variables, contrast = contrast_in(args, given, "DEVIATION")
        contrasts |= {variable.name: contrast for variable in variables}

    def part(name: str, which: Group | None) -> Part:
        if name not in model.predictors.parts:
            raise CommandError(f"{name} is not among the command's factors or covariates")
        if name not in factors:
            return model.predictors.parts[name]
        coding = contrasts[name].coding(len(factors[name].levels))
        if which is None:
            return model.coded(name, coding)
        numbers = [parser.number(item) for item in which.items]
        if len(numbers) != 1 or numbers[0] not in range(1, coding.shape[1] + 1):
            raise CommandError(f"{name} has {coding.shape[1]} contrast(s)", span=which.span)
        return model.coded(name, coding[:, [int(numbers[0]) - 1]])

    written = args.get("DESIGN")
    effects: list[list[tuple[str, Group | None]]] = []
    for effect in parser.GRAMMAR.parse("effects", written.span) if written else ():
        refuse_within(effect, data)
        crossed = [(v.name, g) for name, g in effect.factors for v in names.variables([name], data)]
        effects += (
            [[c] for c in crossed] if isinstance(effect.factors[0][0], NameRange) else [crossed]
        )
    effects = effects or [[(name, None) for name in e.variables] for e in model.roles.saturated]
    return {
        tuple(part(*each) for each in effect): " BY ".join(
            name + (which.text if which else "") for name, which in effect
        )
        for effect in effects
    }


def _printed(args: Args) -> set[str]:
    written = args.get("DESIGN")
    default = {"FREQ", "RESID"} | (set() if written and written.items else {"ESTIM"})
    printed = set(default)
    for given in args.all("PRINT", "NOPRINT"):
        words = {keyword.name for keyword in given.keywords}
        words |= _PRINTS if "ALL" in words else default if "DEFAULT" in words else set()
        printed = printed | words if given.name == "PRINT" else printed - words
        printed = set() if "NONE" in words and given.name == "PRINT" else printed
    return printed


def _output(args: Args, model: CellModel, terms: dict[Term, str], fit: CellFit) -> Iterator[Item]:
    printed, columns = _printed(args), fit.design.columns
    own = [place for place, column in enumerate(columns) if column.term in terms]
    labels: list[Path] = [("Constant",)] * (len(columns) - len(own))
    labels += [(terms[columns[place].term], str(n)) for n, place in enumerate(own, 1)]
    if "DESIGN" in printed:
        yield general_tables.design_matrix(model, fit, labels)
    if printed & {"FREQ", "RESID"}:
        named = {"Residual": fit.residuals, "Std. Resid.": fit.pearson, "Adj. Resid.": fit.adjusted}
        residuals = {Column(k, style.Figure(4)): v for k, v in named.items() if "RESID" in printed}
        counts = [style.Figure(2)] * 2 * ("FREQ" in printed)
        title = "Observed, Expected Frequencies and Residuals"
        yield general_tables.cell_table(title, model, fit, counts, residuals)
    if args.variables("GRESID"):
        yield general_tables.generalized_residuals(model, fit, args.variables("GRESID"))
    yield general_tables.goodness("Goodness-of-Fit test statistics", fit, _FIVE)
    yield from general_tables.dispersion(model, fit)
    if "ESTIM" in printed:
        yield _estimates(fit, own, labels)
    if "COR" in printed:
        whole = among_zeros(
            len(columns), fit.design.active, fit.estimates.b, fit.estimates.variance
        )
        variance, heads = whole[1][np.ix_(own, own)], [labels[j] for j in own]
        for word in "Covariance", "Correlation":
            title = f"{word} Matrix of Parameter Estimates"
            yield estimates.matrix_table(title, heads, variance, correlations=word != "Covariance")
    plotted = set(args.keywords("PLOT")) if fit.df else set()
    if plotted & {"RESID", "DEFAULT"}:
        adjusted = {"Adjusted Residuals": fit.adjusted}
        yield charts.scatter_matrix("Loglinear Model", fit.observed, fit.expected, adjusted)
    if plotted & {"NORMPROB", "DEFAULT"}:
        yield from charts.normal_plots("Adjusted Residuals", fit.adjusted)


def _estimates(fit: CellFit, own: Sequence[int], labels: Sequence[Path]) -> Table:
    heads = "Std. Err.", "Z-Value", "Lower 95 CI", "Upper 95 CI"
    columns = [Column("Coeff.", style.Figure(10)), *(Column(head, _FIVE) for head in heads)]
    table = Table("Estimates for Parameters", columns, ("Effect", "Parameter"))
    for place, (b, error) in zip(own, fit.coefficients[list(own)], strict=True):
        # This procedure rounds the normal quantile.
        cells = [b, error, b / error, b - 1.96 * error, b + 1.96 * error]
        table.add(labels[place], cells if error else [estimates.ZERO, *[np.nan] * 4])
    return table
