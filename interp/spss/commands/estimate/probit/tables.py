"""The tables of PROBIT."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from interp.arrays import Bools, Floats, Ints
from interp.models.categorical.dose_response import dose_response, fieller, fitted_trials
from interp.models.design import Covariate, Design, Factor
from interp.models.engine.divergence import trouble
from interp.models.engine.optimize import SpssRule
from interp.models.families import links
from interp.models.fit import Estimates
from interp.models.sample import Sample
from interp.output.charts import Axis, Chart, Panel, Series
from interp.output.items import Item
from interp.output.numbers import PLAIN
from interp.output.table import Cell, Column, Path, Table
from interp.spss import style
from interp.spss.design import Predictors, design_of, full_rank, surplus
from interp.spss.tables import estimates
from interp.spss.tables.estimates import figures, test_cells, test_columns
from interp.stats.probability.distributions import chi2_tail, critical

_RATES = np.array([*range(1, 10), *range(10, 95, 5), *range(91, 100)]) / 100
_MAX_COMPARED = 20


@dataclass(frozen=True, eq=False)
class Assay:
    """Its covariates are already logarithms to `base`, if there is one."""

    predictors: Predictors
    # Responses and subjects: of each case, and of the control group.
    y: Floats
    base: float | None
    control: Floats

    @property
    def sample(self) -> Sample:
        return self.predictors.sample

    @property
    def covariates(self) -> list[Covariate]:
        return [part for part in self.predictors.parts.values() if isinstance(part, Covariate)]

    @property
    def factor(self) -> Factor | None:
        return next(iter(self.predictors.factors.values()), None)

    @cached_property
    def groups(self) -> Ints:
        return self.sample.groups(self.predictors.factors).codes

    @cached_property
    def group_labels(self) -> list[Path]:
        return (
            [(each,) for each in self.predictors.level_labels(self.factor.name)]
            if self.factor
            else [()]
        )

    def title(self, part: Covariate | Factor) -> str:
        return style.title_of(self.sample.data[part.name])

    def design(self, sample: Sample, *, grouped: bool) -> Design:
        """The intercepts, then the slopes."""
        intercepts = (self.factor,) if self.factor and grouped else ()
        terms = [intercepts, *((covariate,) for covariate in self.covariates)]
        return full_rank(design_of(terms, constant=False), sample)


@dataclass(frozen=True, eq=False)
class Report:
    assay: Assay
    model: str
    # The natural response rate. None if it is to be estimated.
    rate: float | None
    iterations: int
    # Below this significance of the fit, limits allow for heterogeneity.
    level: float
    warnings: list[str]

    @property
    def link(self) -> links.Link:
        return links.PROBIT if self.model == "PROBIT" else links.LOGIT

    def _fit(self, kept: Bools, *, grouped: bool) -> tuple[Estimates, float]:
        """With Pearson's statistic."""
        sample, y = self.assay.sample.where(kept), self.assay.y[:, kept]
        design, rule = self.assay.design(sample, grouped=grouped), SpssRule(self.iterations, 1e-6)
        found = dose_response(self.link, self.rate, design, sample, y, rule)
        if problem := trouble(found, sample, y, categorical=False):
            self.warnings.append(estimates.SEPARATIONS[problem])
        lost = (design.columns[j].term[0] for j in surplus(design))
        self.warnings.extend(estimates.redundancies(list(map(self.assay.title, lost))))
        return found, float(sample.each_weight @ fitted_trials(found, sample, y).pearson ** 2)

    @cached_property
    def _fitted(self) -> tuple[Estimates, float]:
        return self._fit(np.ones(self.assay.sample.size, bool), grouped=True)

    @property
    def final(self) -> Estimates:
        return self._fitted[0]

    @property
    def _df(self) -> float:
        return self.assay.sample.total - self.final.rank

    @property
    def _is_heterogeneous(self) -> bool:
        return bool(chi2_tail(self._fitted[1], self._df) < self.level)

    @property
    def _slopes(self) -> range:
        first = len(self.assay.group_labels)
        return range(first, first + len(self.assay.covariates))

    @property
    def _stub(self) -> list[str]:
        return [self.assay.title(self.assay.factor)] if self.assay.factor else []

    def items(self, printed: set[str]) -> Iterator[Item]:
        assay, single = self.assay, len(self.assay.covariates) == 1
        columns = [Column("Number of Iterations", style.COUNT), Column("Optimal Solution Found")]
        table = Table("Convergence Information", columns)
        table.add(self.model, [len(self.final.log) - 1, "Yes" if self.final.converged else "No"])
        yield from (table, self._estimates())
        if len(self.final.b) > self._slopes.start + 1:
            yield self._covariances()
        if self.rate is None:
            yield self._natural_rate()
        yield self._tests(parallel="PARALL" in printed)
        if "FREQ" in printed:
            yield self._cells()
        if "CI" in printed and single:
            yield self._limits()
        if "RMP" in printed and single and 1 < len(assay.group_labels) <= _MAX_COMPARED:
            yield self._potencies()
        if single and "NONE" not in printed:
            yield self._chart()

    def _estimates(self) -> Table:
        assay, final = self.assay, self.final
        left = "PROBIT(p)" if self.model == "PROBIT" else "LOG(p/(1-p))"
        note = f"{self.model} model: {left} = Intercept + BX"
        if assay.base:
            note += f" (Covariates X are transformed using the base {assay.base:.3f} logarithm.)"
        table = Table(
            "Parameter Estimates", estimates.z_columns(95), ("", "Parameter"), notes=(note,)
        )
        labels: dict[int, Path] = {
            place: (assay.title(part),)
            for place, part in zip(self._slopes, assay.covariates, strict=True)
        }
        labels |= {place: ("Intercept", *label) for place, label in enumerate(assay.group_labels)}
        for place, label in labels.items():
            cells = estimates.z_cells(final.b[place], final.errors[place], 95)
            table.add(
                (self.model, *label), cells if final.model.active[place] else [estimates.ZERO]
            )
        return table

    def _covariances(self) -> Table:
        first = self._slopes.start
        variance, errors = self.final.variance[first:, first:], self.final.errors[first:]
        names = [*map(self.assay.title, self.assay.covariates), "Natural Response"][: len(errors)]
        table = Table("Covariances and Correlations of Parameter Estimates", figures(*names))
        table.captions = ["Covariances (below) and Correlations (above)."]
        mixed = np.tril(variance) + np.triu(variance / np.outer(errors, errors), 1)
        table.add_matrix(names, mixed, (self.model,))
        return table

    def _natural_rate(self) -> Table:
        heads = "Number of Subjects", "Number of Responses"
        control = [Column(("Control Group", head), PLAIN) for head in heads] * bool(
            self.assay.control[1]
        )
        table = Table("Natural Response Rate Estimate", control + figures("Estimate", "Std. Error"))
        found = [self.final.b[-1], self.final.errors[-1]]
        if len(self.final.b) == self._slopes.stop:
            found = [0.0, np.nan]
            self.warnings.append("The natural response rate is estimated as 0, and taken as known.")
        table.add(self.model, [*self.assay.control[::-1][: len(control)], *found])
        return table

    def _tests(self, *, parallel: bool) -> Table:
        assay, pearson = self.assay, self._fitted[1]
        relation, use = ("less", "a") if self._is_heterogeneous else ("greater", "no")
        note = (
            f"Since the significance level is {relation} than {style.STATISTIC(self.level)}, {use} "
            "heterogeneity factor is used in the calculation of confidence limits."
        )
        table = Table("Chi-Square Tests", test_columns())
        table.captions = [
            "Statistics based on individual cases differ from statistics based on aggregated cases."
        ]
        sig = Cell(chi2_tail(pearson, self._df), notes=(note,))
        table.add((self.model, "Pearson Goodness-of-Fit Test"), [pearson, self._df, sig])
        count = len(assay.group_labels)
        if parallel and count > 1:
            apart = sum(
                self._fit(assay.groups == group, grouped=False)[1] for group in range(count)
            )
            df = (count - 1) * len(assay.covariates)
            table.add((self.model, "Parallelism Test"), test_cells(max(pearson - apart, 0), df))
        return table

    def _cells(self) -> Table:
        assay = self.assay
        trials = fitted_trials(self.final, assay.sample, assay.y)
        columns = figures(*map(assay.title, assay.covariates))
        columns += [Column("Number of Subjects", PLAIN), Column("Observed Responses", PLAIN)]
        columns += figures("Expected Responses", "Residual", "Probability")
        table = Table("Cell Counts and Residuals", columns, ["", "Number", *self._stub])
        values = [assay.sample.floats(part.name) for part in assay.covariates]
        values += [trials.trials, trials.successes, trials.expected]
        rows = np.column_stack([*values, trials.successes - trials.expected, trials.p]).tolist()
        for number, (group, row) in enumerate(zip(assay.groups, rows, strict=True), 1):
            table.add((self.model, str(number), *assay.group_labels[group]), row)
        return table

    def _ratios(self, constants: Floats, intercepts: Floats) -> list[list[float]]:
        """(constant + a combination of the intercepts) / slope, with its limits: as a dose, then
        as its logarithm if the model has that.
        """
        final, both = self.final, np.zeros((2, len(self.final.b)))
        both[0, : len(intercepts)], both[1, self._slopes.start] = intercepts, 1
        (top, slope), variance, reach = both @ final.b, both @ final.variance @ both.T, critical(95)
        if self._is_heterogeneous:
            variance, reach = variance * self._fitted[1] / self._df, critical(95, self._df)
        found = fieller(constants + top, slope, variance, reach).T
        rows: list[list[float]] = (
            np.hstack([self.assay.base**found, found]) if self.assay.base else found
        ).tolist()
        return rows

    def _limits_table(self, title: str, subject: str, logged: str, stub: list[str]) -> Table:
        heads = "Estimate", "Lower Bound", "Upper Bound"
        table = Table(
            title, figures(*heads, under=(f"95% Confidence Limits{subject}",)), ["", *stub]
        )
        table.notes = ("A heterogeneity factor is used.",) * self._is_heterogeneous
        if self.assay.base:
            table.columns = [
                *table.columns,
                *figures(*heads, under=(f"95% Confidence Limits {logged}",)),
            ]
            table.notes += (f"Logarithm base = {self.assay.base:.4g}.",)
        return table

    def _limits(self) -> Table:
        name, labels = self.assay.title(self.assay.covariates[0]), self.assay.group_labels
        stub = [*self._stub, "Probability"]
        table = self._limits_table("Confidence Limits", f" for {name}", f"for log({name})", stub)
        for label, unit in zip(labels, np.eye(len(labels)), strict=True):
            rows = self._ratios(self.link.predictor(_RATES), -unit)
            for rate, row in zip(_RATES, rows, strict=True):
                table.add((self.model, *label, style.STATISTIC(rate)), row)
        return table

    def _potencies(self) -> Table:
        labels, stub = self.assay.group_labels, [f"({side}) {self._stub[0]}" for side in "IJ"]
        table = self._limits_table(
            "Relative Median Potency Estimates", "", "with LOG Transform", stub
        )
        table.captions = ["These are Fieller's limits. SPSS prints somewhat different ones."]
        unit = np.eye(len(labels))
        for i, j in permutations(range(len(labels)), 2):
            table.add(
                (self.model, *labels[i], *labels[j]),
                self._ratios(np.zeros(1), unit[j] - unit[i])[0],
            )
        return table

    def _chart(self) -> Chart:
        assay = self.assay
        rate = self.rate or self.final.b[self._slopes.stop :].sum()
        linked = self.link.predictor((assay.y[0] / assay.y[1] - rate) / (1 - rate))
        x, name = assay.sample.floats(assay.covariates[0].name), assay.title(assay.covariates[0])
        layers = []
        for group, label in enumerate(assay.group_labels):
            shown = (assay.groups == group) & np.isfinite(linked)
            layers.append(Series("points", x[shown], linked[shown], "".join(label)))
        panel = Panel(
            layers, Axis(f"Log of {name}" if assay.base else name), Axis(self.model.title())
        )
        return Chart([panel], f"{self.model.title()} Transformed Responses")
