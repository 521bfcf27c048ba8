"""GENLOG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.models.categorical.cell_fit import CellFit
from interp.output.charts import Chart
from interp.output.table import Cell, Column, Path, Table
from interp.spss import criteria, style
from interp.spss.args import Args, choice
from interp.spss.commands.estimate.loglinear import charts, general_tables
from interp.spss.commands.estimate.loglinear.cells import Cells
from interp.spss.commands.estimate.loglinear.model import CellModel, Roles
from interp.spss.context import SpssContext
from interp.spss.design import Effect, effects_in
from interp.spss.procedure import Cases, procedure
from interp.spss.tables import estimates
from interp.spss.tables.estimates import DF, SIG, ZERO, figures
from interp.syntax.errors import CommandError

# For each keyword: the fit's attribute, the column's head, and the stem of the saved variable.
_RESIDUALS = {
    "RESID": ("residuals", "Residual", "RES"),
    "ZRESID": ("standardized", "Standardized Residual", "ZRE"),
    "ADJRESID": ("adjusted", "Adjusted Residual", "ADJ"),
    "DEV": ("deviance", "Deviance", "DEV"),
}
_PLOTTED = {"ADJRESID": "Adjusted Residuals", "DEV": "Deviance Residuals"}
_CELLS = {"FREQ", *_RESIDUALS}
_PRINTS = {*_CELLS, "DESIGN", "ESTIM", "CORR", "COV", "ITERATION"}
_NO_PARAMETER = (
    "Constants are not parameters under the multinomial assumption. Therefore, their standard "
    "errors are not calculated."
)


@procedure(
    """/VARIABLES=any /CSTRUCTURE=any /GRESID=any /GLOR|GOR=any /MODEL=(POISSON MULTINOMIAL)
    /CRITERIA=(CONVERGE ITERATE|ITERATION DELTA CIN EPS DEFAULT) /DESIGN=any
    /PRINT=(FREQ RESID ADJRESID ZRESID DEV DESIGN ESTIM CORR COV ITERATION|HISTORY ALL DEFAULT NONE)
    /PLOT=(DEFAULT RESID NORMPROB NONE) /SAVE=(RESID ZRESID ADJRESID DEV PRED)
    /MISSING=(EXCLUDE|DEFAULT|LISTWISE INCLUDE)""",
    default="VARIABLES",
    heading="General Loglinear",
    zero_weights=True,
)
def genlog(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Fit a Poisson, multinomial or logit loglinear model."""
    criteria.fixed(criteria.since_default(args.keywords("CRITERIA")), EPS=1e-8)
    if args.all("DESIGN")[1:]:
        raise CommandError("GENLOG takes only one /DESIGN", span=args.all("DESIGN")[1].span)
    roles = Roles.of(args.roles_in(args.required("VARIABLES").span))
    sampling = args.keywords("MODEL").last(["POISSON", "MULTINOMIAL"], "")
    if roles.explanatory and sampling == "POISSON":
        raise CommandError("a logit model needs /MODEL=MULTINOMIAL")
    structure = args.variables("CSTRUCTURE")[-1:]
    others = [*roles.covariates, *structure, *args.variables("GRESID"), *args.variables("GLOR")]
    cells = Cells.of(cases, roles.factors, others, include=args.includes_missing)
    warnings: list[str] = []
    weights = cells.structure(next(iter(structure), None), warnings)
    multinomial = sampling == "MULTINOMIAL" or bool(roles.explanatory)
    model = CellModel.of(roles, cells, weights, multinomial, warnings)
    written, allowed = args.get("DESIGN"), [*roles.factors, *roles.covariates]
    effects = effects_in(written.span, cases.data, allowed) if written else []
    effects = effects or roles.saturated
    fit = model.fit([model.predictors.term(effect) for effect in effects], args, warnings)
    report = _Report(args, model, effects, fit, warnings)
    tables = list(report.tables())
    sampled = f"Model: {'Multinomial' if multinomial else 'Poisson'}" + " Logit" * bool(
        roles.explanatory
    )
    for table in tables:
        design = " + ".join(["Constant", *(effect.name() for effect in effects)])
        table.notes = (sampled, f"Design: {design}", *table.notes)
    zeros = {
        "Defined Cells": len(weights),
        "Structural Zeros": (weights == 0).sum(),
        "Sampling Zeros": ((weights > 0) & (model.counts == 0)).sum(),
    }
    ctx.emit(*estimates.warned(warnings), cells.information(ranged=False, zeros=zeros), *tables)
    ctx.emit(*report.plots(sampled))
    report.save()


@dataclass(frozen=True, eq=False)
class _Report:
    args: Args
    model: CellModel
    effects: Sequence[Effect]
    fit: CellFit
    warnings: list[str]

    @cached_property
    def level(self) -> float:
        return criteria.level(criteria.since_default(self.args.keywords("CRITERIA")), "CIN")

    @cached_property
    def labels(self) -> list[Path]:
        explanatory = Effect(tuple(variable.name for variable in self.model.roles.explanatory))
        names = self.model.predictors.parameter_names(
            self.fit.design, [explanatory, *self.effects], "Constant", " = "
        )
        constants = self._fixed if explanatory.crossed else 0
        return [("Constant", name) if j < constants else (name,) for j, name in enumerate(names)]

    @property
    def _fixed(self) -> int:
        """How many of the first coefficients are constants that the sampling fixes."""
        return 0 if self.fit.strata is None else int(self.fit.strata[-1]) + 1

    def tables(self) -> Iterator[Table]:
        model, fit, printed = self.model, self.fit, set(self.args.keywords("PRINT"))
        if not printed or "DEFAULT" in printed:
            printed |= _CELLS
        printed = set() if "NONE" in printed else _PRINTS if "ALL" in printed else printed
        yield self._convergence()
        if "ITERATION" in printed:
            yield self._history()
        yield general_tables.goodness("Goodness-of-Fit Tests", fit, style.STATISTIC)
        yield from general_tables.dispersion(model, fit)
        if "DESIGN" in printed:
            yield general_tables.design_matrix(model, fit, self.labels)
        if printed & _CELLS:
            yield self._cells(printed)
        if self.args.variables("GRESID"):
            yield general_tables.generalized_residuals(model, fit, self.args.variables("GRESID"))
        if self.args.variables("GLOR"):
            yield self._log_odds(self.args.variables("GLOR"))
        if "ESTIM" in printed:
            yield self._estimates()
        shown = np.flatnonzero(fit.design.active[self._fixed :]) + self._fixed
        first = int(fit.design.active[: self._fixed].sum())
        for keyword, word in ("CORR", "Correlations"), ("COV", "Covariances"):
            if keyword in printed:
                title, labels = f"{word} of Parameter Estimates", [self.labels[j] for j in shown]
                variance = fit.estimates.variance[first:, first:]
                table = estimates.matrix_table(
                    title, labels, variance, correlations=keyword == "CORR"
                )
                table.notes = ("Redundant parameters are not displayed.",)
                yield table

    def _convergence(self) -> Table:
        given, log = criteria.since_default(self.args.keywords("CRITERIA")), self.fit.estimates.log
        moves = np.abs(log[-1].b - log[-2].b)
        relative = moves / np.where(np.abs(log[-2].b) > 1e-12, np.abs(log[-2].b), 1)
        table = Table("Convergence Information", [Column("", style.Figure(5))])
        table.add("Maximum Number of Iterations", [Cell(given.number("ITERATE", 20), style.COUNT)])
        table.add("Converge Tolerance", [given.number("CONVERGE", 0.001)])
        note = (
            "The iteration converged because the maximum absolute changes of parameter estimates "
            "is less than the specified convergence criterion."
            if self.fit.estimates.converged
            else "The iteration did not converge within the maximum number of iterations."
        )
        table.add("Final Maximum Absolute Difference", [Cell(moves.max(), notes=(note,))])
        table.add("Final Maximum Relative Difference", [relative.max()])
        table.add("Number of Iterations", [Cell(len(log) - 1, style.COUNT)])
        return table

    def _history(self) -> Table:
        heads = [("Parameter", *self.labels[j]) for j in np.flatnonzero(self.fit.design.active)]
        columns = [Column(head, style.Figure(4)) for head in heads]
        table = Table("Iteration History", figures("Log Likelihood") + columns, ("Iteration",))
        for number, iterate in enumerate(self.fit.estimates.log):
            table.add(str(number), [iterate.value, *iterate.b])
        return table

    def _residual(self, keyword: str) -> Floats:
        return np.asarray(getattr(self.fit, _RESIDUALS[keyword][0]))

    def _cells(self, printed: set[str]) -> Table:
        whole = bool((self.fit.observed % 1 == 0).all())
        counts = [style.COUNT if whole else style.STATISTIC, style.STATISTIC]
        residuals = {
            Column(head, style.STATISTIC): self._residual(keyword)
            for keyword, (_, head, _) in _RESIDUALS.items()
            if printed & set(_RESIDUALS)
        }
        title = "Cell Counts and Residuals"
        return general_tables.cell_table(title, self.model, self.fit, counts, residuals)

    def _estimates(self) -> Table:
        table = Table("Parameter Estimates", estimates.z_columns(self.level), ("Parameter",))
        rows = zip(self.labels, self.fit.coefficients, self.fit.design.active, strict=True)
        for place, (label, (b, error), active) in enumerate(rows):
            if not active:
                table.add(label, [ZERO, *[np.nan] * 5])
            elif place < self._fixed:
                table.add(label, [Cell(b, notes=(_NO_PARAMETER,))])
            else:
                table.add(label, estimates.z_cells(b, error, self.level))
        return table

    def _log_odds(self, variables: Sequence[Variable]) -> Table:
        ratio = [*figures("Value"), *figures("Lower Bound", "Upper Bound")]
        columns = [*figures("Value", "Std. Error", "Wald"), DF, SIG, *estimates.bounds(self.level)]
        columns += [Column(("Generalized Odds Ratio", *c.path), c.format) for c in ratio]
        table = Table("Generalized Log-Odds Ratio", columns)
        strata = self.fit.strata
        for variable in variables:
            coefficients = self.model.cells.means(variable) * (self.fit.expected > 0)
            if strata is not None and np.abs(np.bincount(strata, coefficients)).max() > 1e-8:
                self.warnings.append(
                    f"The contrast {variable.name} does not sum to zero within each multinomial "
                    "total, so it has no log-odds ratio."
                )
                continue
            value, error = self.fit.log_odds(coefficients)
            reach = estimates.interval(value, error, self.level)
            wald = estimates.wald_cells(value, error)
            table.add(variable.name, [value, error, *wald, *reach, *np.exp([value, *reach])])
        return table

    def plots(self, title: str) -> Iterator[Chart]:
        """A saturated model has no residuals to plot."""
        given, fit = self.args.keywords("PLOT"), self.fit
        for kind in ("RESID", "NORMPROB") if fit.df and "NONE" not in given else ():
            if kind in given or not given or "DEFAULT" in given:
                wanted = [choice(item, list(_PLOTTED)) for item in given.items(kind)]
                named = {_PLOTTED[each]: self._residual(each) for each in wanted or ["ADJRESID"]}
                if kind == "RESID":
                    yield charts.scatter_matrix(title, fit.observed, fit.expected, named)
                else:
                    yield from (c for pair in named.items() for c in charts.normal_plots(*pair))

    def save(self) -> None:
        """Each case gets the values of its cell."""
        cells, wanted = self.model.cells, self.args.keywords("SAVE")
        kinds = {**_RESIDUALS, "PRED": ("expected", "Predicted Value", "PRE")}
        for keyword, (attribute, label, stem) in kinds.items():
            if keyword in wanted:
                name = cells.cases.new_name(wanted, keyword, stem)
                cells.cases.save(
                    name, cells.sample, getattr(self.fit, attribute)[cells.codes], label
                )
