"""Reads the model of a UNIANOVA or GLM command, and fits it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from interp.arrays import Floats, Ints, ratio
from interp.data.dataset import Variable
from interp.data.groups import Groups
from interp.models.design import Term
from interp.models.regression.anova import LinearModel, Source
from interp.models.sample import Sample
from interp.output.table import Cell, Column, Path, Value
from interp.spss import criteria, design, style
from interp.spss.args import Args, Keywords
from interp.spss.commands.estimate.glm.within import Within
from interp.spss.design import Effect, Predictors
from interp.spss.procedure import Cases, NoStatisticsError
from interp.spss.tables.estimates import SIG, figures
from interp.stats.inference import FTest
from interp.stats.moments import Moments
from interp.stats.structure.multivariate import observed_power
from interp.syntax.errors import CommandError, UnsupportedCaseError
from interp.syntax.source import Span

_NUMERALS = {1: "I", 2: "II", 3: "III", 4: "IV"}


def _effects(span: Span, cases: Cases, predictors: Sequence[Variable]) -> list[Effect]:
    """However an interaction is written, its variables take the order of BY and WITH."""
    place = [variable.name for variable in predictors].index
    return [
        Effect(tuple(sorted(effect.crossed, key=place)), tuple(sorted(effect.within, key=place)))
        for effect in design.effects_in(span, cases.data, predictors)
    ]


@dataclass(frozen=True, eq=False)
class Request:
    dependents: Sequence[Variable]
    factors: Sequence[Variable]
    covariates: Sequence[Variable]
    random: frozenset[str]
    effects: Sequence[Effect]
    within: Within
    intercept: bool
    ss_type: int
    alpha: float
    printing: Keywords
    include: bool
    regression_weight: Variable | None

    @classmethod
    def of(cls, args: Args, cases: Cases) -> "Request":
        span = args.required("VARIABLES").span
        roles = args.roles_in(span)
        by_link = {role.link: list(dict.fromkeys(role.variables)) for role in roles}
        named = [variable for variables in by_link.values() for variable in variables]
        if len(by_link) < len(roles):
            raise CommandError("the form is: dependent BY factors WITH covariates", span=span)
        if len(set(named)) < len(named):
            raise CommandError("a variable has two roles", span=span)
        dependents, factors, covariates = (by_link.get(link, []) for link in ("", "BY", "WITH"))
        for variable in dependents:
            _ = variable.numbers
        random = args.variables("RANDOM")
        if not set(random) <= set(factors) or (random and len(dependents) > 1):
            raise CommandError("/RANDOM names factors of a model with one dependent variable")
        effects = design.main_effects(covariates) + design.factorial(factors)
        intercept = args.keywords("INTERCEPT").last(("INCLUDE", "EXCLUDE"), "INCLUDE") == "INCLUDE"
        if (given := args.get("DESIGN")) and given.items:
            span = given.span
            if given.items[0].text.upper() == "INTERCEPT" and not cases.data.find("INTERCEPT"):
                span, intercept = span.after(given.items[0].span), True
            effects = _effects(span, cases, [*factors, *covariates])
        ss_type = args.keywords("METHOD").number("SSTYPE", 3)
        if ss_type not in _NUMERALS or not (effects or intercept):
            raise CommandError("a model needs an effect or an intercept, and an SSTYPE from 1 to 4")
        return cls(
            *(dependents, factors, covariates, frozenset(v.name for v in random), effects),
            Within.read(args, dependents),
            intercept,
            int(ss_type),
            criteria.bounded(args.keywords("CRITERIA"), "ALPHA", 0.05, 1e-9, 1 - 1e-9),
            args.keywords("PRINT"),
            args.includes_missing,
            args.variable("REGWGT") if "REGWGT" in args else None,
        )

    @property
    def level(self) -> float:
        return 100 * (1 - self.alpha)


@dataclass(frozen=True, eq=False)
class Analysis:
    """`sample` has the frequencies, and `weighted` their products with the regression weights."""

    request: Request
    cases: Cases
    sample: Sample
    weighted: Sample
    predictors: Predictors
    model: LinearModel

    @classmethod
    def of(cls, request: Request, cases: Cases) -> "Analysis":
        weight = request.regression_weight
        used = [*request.dependents, *request.factors, *request.covariates, *filter(None, [weight])]
        sample = weighted = cases.listwise(used, include=request.include)
        if weight:
            sample = sample.where(sample.floats(weight.name) > 0)
            weighted = replace(sample, weights=sample.each_weight * sample.floats(weight.name))
        if not sample.size:
            raise NoStatisticsError("No valid cases were found. This command is not executed.")
        predictors = Predictors.of(sample, request.factors, request.covariates)
        terms = design.design_of(map(predictors.term, request.effects)).terms
        names = [variable.name for variable in request.dependents]
        model = LinearModel.at_any_origin(terms, weighted, names, request.intercept, sample.total)
        found = cls(request, cases, sample, weighted, predictors, model)
        if request.ss_type == 4 and found.sparse_factors:
            raise UnsupportedCaseError("SSTYPE(4) for a design with empty cells")
        return found

    @cached_property
    def near(self) -> "Analysis":
        """With the model whose predictions keep their digits. Its parameters may be others."""
        return replace(self, model=self.model.near) if self.model.near else self

    @property
    def within(self) -> Within:
        return self.request.within

    def prints(self, keyword: str) -> bool:
        return keyword in self.request.printing

    @cached_property
    def terms(self) -> dict[str, Term]:
        """By name, with the intercept."""
        named = {effect.name(): self.predictors.term(effect) for effect in self.request.effects}
        constant = "(Intercept)" if "Intercept" in named else "Intercept"
        return {constant: ()} | named if self.request.intercept else named

    @cached_property
    def hypotheses(self) -> dict[str, Floats]:
        kind = min(self.request.ss_type, 3)
        return {name: self.model.hypothesis(term, kind) for name, term in self.terms.items()}

    @cached_property
    def sources(self) -> dict[str, Source]:
        return {name: self.model.source(basis) for name, basis in self.hypotheses.items()}

    @cached_property
    def sparse_factors(self) -> list[str]:
        """Those in terms that have empty cells."""
        sparse = set[str]()
        for effect in self.request.effects:
            names = [name for name in self.predictors.factors if name in effect.variables]
            sizes = [len(self.predictors.factors[name].levels) for name in names]
            if len(names) > 1 and len(self.observed(names)) < np.prod(sizes, dtype=float):
                sparse.update(names)
        return sorted(sparse)

    @cached_property
    def cells(self) -> Groups:
        """The combinations of all the factors that occur."""
        return self.sample.groups(self.predictors.factors)

    @cached_property
    def cell_levels(self) -> dict[str, Ints]:
        """Each factor's level in each of the `cells`."""
        rows = np.flatnonzero(self.sample.mask)[self.cells.first]
        factors = self.predictors.factors
        return {n: f.codes(self.sample.data[n].column.keys(rows)) for n, f in factors.items()}

    def observed(self, names: Sequence[str]) -> Ints:
        """A row of levels for each combination of these factors that occurs."""
        return np.unique(np.column_stack([self.cell_levels[name] for name in names]), axis=0)

    def cell_moments(self, variable: Variable) -> Moments:
        values, cells = self.sample.floats(variable.name), self.cells
        return Moments(values, self.weighted.weights, cells.codes, cells.count)

    @cached_property
    def cell_counts(self) -> Floats:
        return self.cells.sums(self.sample.weights)

    def title(self, name: str) -> str:
        """Of a factor of either kind, or a covariate."""
        return name if self.within.find(name) else style.title_of(self.sample.data[name])

    def labels(self, name: str) -> list[str]:
        if factor := self.within.find(name):
            return [str(level + 1) for level in range(factor.levels)]
        return self.predictors.level_labels(name)

    # What follows lays out tables. With several measures, their rows are repeated for each.

    @property
    def measure_stub(self) -> Path:
        head = "Measure" if self.within.factors else "Dependent Variable"
        return (head,) * (len(self.within.measures) > 1)

    def measures(self) -> Iterator[tuple[int, Path]]:
        """Each measure's number, and its row label if it needs one."""
        for number, name in enumerate(self.within.measures):
            yield number, (name,) * len(self.measure_stub)

    @property
    def subtitle(self) -> list[str]:
        head = "Measure" if self.within.factors else "Dependent Variable"
        return [] if self.measure_stub else [f"{head}: {self.within.measures[0]}"]

    @property
    def notes(self) -> tuple[str, ...]:
        weight = self.request.regression_weight
        if not weight:
            return ()
        return (f"Weighted Least Squares Regression - Weighted by {style.title_of(weight)}",)

    @property
    def design_notes(self) -> tuple[str, ...]:
        text = f"Design: {' + '.join(self.terms)}"
        if self.within.factors:
            names = (" * ".join(f.name for f in effect) for effect in self.within.effects)
            text += f". Within Subjects Design: {' + '.join(names)}"
        return text, *self.notes

    @property
    def ss_head(self) -> str:
        return f"Type {_NUMERALS[self.request.ss_type]} Sum of Squares"

    def size_columns(self) -> list[Column]:
        """What ETASQ and OPOWER add to a test."""
        note = f"Computed using alpha = {self.request.alpha:g}".replace("= 0.", "= .")
        power = [
            *figures("Noncent. Parameter"),
            Column("Observed Power", style.STATISTIC, notes=(note,)),
        ]
        return figures("Partial Eta Squared") * self.prints("ETASQ") + power * self.prints("OPOWER")

    def size_cells(self, test: FTest, *, root: bool = False) -> list[Value]:
        """`root` shows the noncentrality of a t."""
        explained = test.statistic * test.df1
        cells: list[Value] = [ratio(explained, explained + test.df2)] * self.prints("ETASQ")
        if self.prints("OPOWER"):
            power = observed_power(test, explained, self.request.alpha)
            cells += [np.sqrt(explained) if root else explained, power]
        return cells

    def test_columns(self, head: str = "Sum of Squares") -> list[Column]:
        squares = [
            Column(head, style.SCALED),
            Column("df", style.COUNT),
            Column("Mean Square", style.SCALED),
        ]
        return [*squares, *figures("F"), SIG, *self.size_columns()]

    def test_cells(
        self, source: Source, error: Source | None = None, notes: Iterable[str] = ()
    ) -> list[Value]:
        """Without an error term there is no test."""
        df = Cell(source.df, style.COUNT if source.df % 1 == 0 else style.STATISTIC)
        cells: list[Value] = [Cell(source.ss, notes=tuple(notes)), df, source.ms]
        if error is None:
            return cells
        test = source.against(error)
        return [*cells, test.statistic, test.p, *self.size_cells(test)]
