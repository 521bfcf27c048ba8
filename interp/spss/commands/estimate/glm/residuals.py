"""What UNIANOVA and GLM do with their residuals: /SAVE, /ROBUST and tests of heteroskedasticity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from interp.arrays import Floats, ratio
from interp.data.columns import NumberColumn
from interp.data.dataset import Variable
from interp.models.design import Covariate, DesignColumn, Factor, Term
from interp.models.engine.matrices import Matrix
from interp.models.engine.origins import far_origins, moved
from interp.models.regression.anova import LinearModel
from interp.models.regression.basis import Basis
from interp.models.regression.influence import Influence, over_rows
from interp.models.regression.specification import set_apart
from interp.models.sample import Block, Sample
from interp.output.table import Table
from interp.spss import design, names
from interp.spss.args import Args, Keywords
from interp.spss.commands.estimate.glm.analysis import Analysis
from interp.spss.tables.estimates import f_columns, test_cells, test_columns
from interp.stats.moments import Moments
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Name

HETEROSKEDASTICITY = {
    "WHITE": "White Test",
    "MBP": "Modified Breusch-Pagan Test",
    "BP": "Breusch-Pagan Test",
    "F": "F Test",
}
ROBUST = ("HC0", "HC1", "HC2", "HC3", "HC4")
_CONSTANT_VARIANCE = (
    "Tests the null hypothesis that the variance of the errors does not depend on the values of "
    "the independent variables."
)


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of one of the dependent variables, for the rows of a sample."""

    analysis: Analysis
    sample: Sample
    number: int

    @cached_property
    def predicted(self) -> Floats:
        model = self.analysis.near.model
        b = model.b[model.design.active, self.number]
        return over_rows(model.design, moved(self.sample, model.origins), lambda x: b @ x)

    @cached_property
    def residual(self) -> Floats:
        """Missing for the cases that were not fitted."""
        observed = self.sample.floats(self.analysis.request.dependents[self.number].name)
        fitted = self.analysis.sample.mask[self.sample.rows]
        return np.where(fitted, observed - self.predicted, np.nan)

    @cached_property
    def precision(self) -> Floats | float:
        weight = self.analysis.request.regression_weight
        return self.sample.floats(weight.name) if weight else 1.0

    @property
    def weighted(self) -> Floats:
        return np.asarray(self.residual * np.sqrt(self.precision))

    @cached_property
    def influence(self) -> Influence:
        model = self.analysis.near.model
        root, sample = model.root[model.design.active].T, moved(self.sample, model.origins)
        reach = over_rows(model.design, sample, lambda x: np.square(root @ x).sum(axis=0))
        ss = model.error.products[self.number, self.number]
        return Influence(self.residual, reach, ss, model.error.df, len(root), self.precision)

    @property
    def standardized(self) -> Floats:
        error = self.analysis.model.error
        return np.asarray(
            ratio(self.weighted, np.sqrt(ratio(error.products[self.number, self.number], error.df)))
        )


SAVED: dict[str, tuple[str, str, Callable[[Residuals], Floats]]] = {
    "PRED": ("PRE", "Predicted Value", lambda r: r.predicted),
    "WPRED": ("WPR", "Weighted Predicted Value", lambda r: r.predicted * np.sqrt(r.precision)),
    "SEPRED": ("SEP", "Standard Error of Predicted Value", lambda r: r.influence.prediction_error),
    "RESID": ("RES", "Residual", lambda r: r.residual),
    "WRESID": ("WRE", "Weighted Residual", lambda r: r.weighted),
    "ZRESID": ("ZRE", "Standardized Residual", lambda r: r.standardized),
    "SRESID": ("SRE", "Studentized Residual", lambda r: r.influence.studentized),
    "DRESID": ("DRE", "Deleted Residual", lambda r: r.influence.deleted),
    "COOK": ("COO", "Cook's Distance", lambda r: r.influence.cooks),
    "LEVER": ("LEV", "Uncentered Leverage Value", lambda r: r.influence.leverage + 0 * r.residual),
}


def _predictable(analysis: Analysis) -> Sample:
    """The fitted cases, and those that lack only an outcome and whose mean can be estimated."""
    request, model = analysis.request, analysis.model
    known = analysis.cases.listwise(
        [*request.factors, *request.covariates], include=request.include
    )
    others = analysis.predictors.covered(known.where(~analysis.sample.mask[known.rows]))
    every = model.design.marked(range(len(model.design.columns)), "active")
    others = others.where(over_rows(every, others, lambda x: model.estimable(x.T)))
    return known.where((analysis.sample.mask | others.mask)[known.rows])


def save(analysis: Analysis, given: Keywords) -> None:
    sample = _predictable(analysis)
    for number, variable in enumerate(analysis.request.dependents):
        residuals = Residuals(analysis, sample, number)
        for keyword, (stem, label, values) in SAVED.items():
            if keyword in given:
                typed = names.new_names(Name(item.text, item.span) for item in given.items(keyword))
                name = (
                    typed[number] if number < len(typed) else analysis.cases.free_name(stem, number)
                )
                analysis.cases.save(
                    name, sample, values(residuals), f"{label} for {variable.name}", "F8.2"
                )


def robust_errors(analysis: Analysis, method: str) -> Floats:
    model, sample, request = analysis.model, analysis.sample, analysis.request
    n, rank, weight = sample.total, len(model.outcomes), request.regression_weight
    near = analysis.near.model
    columns = Basis(near, moved(analysis.weighted, near.origins))

    def shares(block: Block, x: Matrix) -> Floats:
        precision = sample.data[weight.name].floats(block.rows) if weight else 1.0
        observed = sample.data[request.dependents[0].name].floats(block.rows)
        found: Floats = np.square((observed - columns.fitted(x)) * precision)
        if method not in ("HC0", "HC1"):
            leverage = columns.reach(x) * precision
            power = {"HC2": 1, "HC3": 2}.get(method) or np.minimum(4, n * leverage / rank)
            found *= np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan) ** -power
        return found if sample.weights is None else found * sample.weights[block.span]

    meat = columns.products(shares) * (ratio(n, n - rank) if method == "HC1" else 1)
    return np.asarray(np.sqrt(((model.root @ meat) * model.root).sum(axis=1)))


def _second_order(terms: Sequence[Term], sample: Sample) -> list[Term]:
    """The terms and all their products, in which a factor counts once."""
    crossed = {part.name for term in terms if len(term) > 1 for part in term}
    plain = [t for t in terms if t and not isinstance(t[0], Factor) and t[0].name not in crossed]
    # Products of nearly collinear covariates, such as years and their squares, would be lost.
    apart = set_apart([DesignColumn(term, (0,)) for term in plain], sample)
    terms = [*(term for term in terms if term not in plain), *(column.term for column in apart)]
    found: dict[tuple[str, ...], Term] = {}
    for first, second in combinations_with_replacement([(), *terms], 2):
        term = first + tuple(p for p in second if not (isinstance(p, Factor) and p in first))
        found.setdefault(tuple(sorted(part.name for part in term)), term)
    return list(design.design_of(filter(None, found.values())).terms)


def heteroskedasticity(analysis: Analysis, args: Args) -> Iterator[Table]:
    """Regressions of the squared residuals: on the predictions, unless a design is given."""
    request, sample = analysis.request, analysis.sample
    wanted = [key for key in HETEROSKEDASTICITY if analysis.prints(key) or f"{key}DESIGN" in args]
    if not wanted:
        return
    if len(request.dependents) > 1:
        raise CommandError("tests of heteroskedasticity need a single dependent variable")
    found = Residuals(analysis, sample, 0)
    squares = np.square(found.weighted)
    columns = {" squares": squares, " predicted": found.predicted}
    added = (Variable(name, NumberColumn.of(sample.spread(each))) for name, each in columns.items())
    extended = replace(sample, data=sample.data.with_variables(*added))
    for keyword in wanted:
        terms: Sequence[Term] = [(Covariate(" predicted"),)]
        note = f"Predicted values from design: {' + '.join(analysis.terms)}"
        if keyword == "WHITE":
            terms, note = (
                _second_order(analysis.model.design.terms, sample),
                "Design: the effects and their products",
            )
        elif given := args.get(f"{keyword}DESIGN"):
            effects = design.effects_in(
                given.span, sample.data, [*request.factors, *request.covariates]
            )
            terms = list(map(analysis.predictors.term, effects))
            note = f"Design: {' + '.join(['Intercept', *(effect.name() for effect in effects)])}"
        # What the terms explain does not depend on the covariates' origins.
        origins, _ = far_origins(design.design_of(filter(None, terms)), extended)
        model = LinearModel.of(terms, moved(extended, origins), [" squares"])
        table = Table(f"{HETEROSKEDASTICITY[keyword]} for Heteroskedasticity", test_columns())
        table.notes = (*analysis.subtitle, _CONSTANT_VARIANCE, note)
        explained, test = model.explained, model.explained.against(model.error)
        if keyword == "F":
            table.columns = f_columns()
            table.add((), [*test, test.p])
        else:
            moments = Moments(squares, sample.weights)
            scale = 2 * moments.mean**2 if keyword == "BP" else moments.squares / moments.n
            table.add((), test_cells(ratio(explained.ss, scale), explained.df))
        yield table
