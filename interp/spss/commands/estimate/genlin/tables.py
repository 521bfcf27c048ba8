"""The tables of GENLIN."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp import parallel
from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.models.design import Term
from interp.models.engine import products
from interp.models.families.count import NegativeBinomial
from interp.models.postestimation.fit_indices import information_criteria
from interp.models.regression.panel import covariate
from interp.models.sample import Sample
from interp.output.numbers import PLAIN
from interp.output.table import Cell, Column, Path, Table, Value
from interp.spss import criteria, style
from interp.spss.args import choice
from interp.spss.categories import Categories
from interp.spss.commands.estimate.genlin.analysis import Analysis
from interp.spss.tables import estimates
from interp.spss.tables.estimates import DF, figures, test_cells, test_columns
from interp.stats.algebra import echelon, wald

_DEFAULT = {"MODELINFO", "CPS", "DESCRIPTIVES", "FIT", "SUMMARY", "SOLUTION"}
_COUNTS = Column("N", style.COUNT), Column("Percent", style.PERCENT)
_ZERO = Cell(0, style.COUNT, ("Set to zero because this parameter is redundant.",))
_SCALE_NOTES: dict[object, str] = {
    "mle": "Maximum likelihood estimate.",
    "deviance": "Computed based on the deviance.",
    "pearson": "Computed based on the Pearson chi-square.",
}
_FIXED = "Fixed at the displayed value."


def _described(variables: Sequence[Variable], sample: Sample) -> Floats:
    """A row for each: its minimum, maximum, mean and standard deviation."""
    names = [variable.name for variable in variables]
    means, variances = products.means_and_variances(list(map(covariate, names)), sample)
    extremes = parallel.each(lambda name: ((v := sample.stored(name)).min(), v.max()), names)
    ends = np.array(list(extremes), np.float64).reshape(-1, 2)
    return np.column_stack([ends, means, np.sqrt(variances) * (ends[:, 0] < ends[:, 1])])


@dataclass(frozen=True, eq=False)
class Report:
    analysis: Analysis

    def tables(self) -> Iterator[Table]:
        analysis = self.analysis
        printed = set(analysis.args.keywords("PRINT")) or _DEFAULT
        if "MODELINFO" in printed:
            yield self._information()
        if "CPS" in printed:
            yield self._case_summary()
        if "DESCRIPTIVES" in printed:
            yield from (table for table in (self._categorical(), self._continuous()) if table.rows)
        request = analysis.request
        terms = ["(Threshold)"] if analysis.is_ordinal else ["(Intercept)"] * request.intercept
        terms += [effect.name() for effect in request.effects]
        terms += [f"offset = {request.offset.name}"] if request.offset else []
        role = "Events" if request.trials else "Dependent Variable"
        for table in self._results(printed):
            table.captions = [
                f"{role}: {style.title_of(request.outcome)}",
                f"Model: {', '.join(terms)}",
            ]
            yield table

    def _results(self, printed: set[str]) -> Iterator[Table]:
        # Estimating equations have no likelihood.
        is_likely = "REPEATED" not in self.analysis.args
        if "HISTORY" in printed and is_likely:
            yield self._history()
        if "FIT" in printed and is_likely:
            yield self._goodness()
        if "SUMMARY" in printed:
            yield from [self._omnibus()] if is_likely else []
            yield self._effects()
        if "SOLUTION" in printed:
            yield self._estimates()
        shown, heads = np.ix_(list(self._labels), list(self._labels)), list(self._labels.values())
        for keyword, word in ("COVB", "Covariances"), ("CORB", "Correlations"):
            if keyword in printed:
                title, variance = (
                    f"{word} of Parameter Estimates",
                    self.analysis.glm.variance[shown],
                )
                yield estimates.matrix_table(title, heads, variance, correlations=keyword == "CORB")
        if "GEF" in printed:
            yield self._functions("General Estimable Function", self.analysis.linear.columns)
        for term, name in self._terms.items() if "LMATRIX" in printed else ():
            for kind in self._kinds:
                title = f"Type {'I' * kind} Estimable Functions: {name}"
                yield self._functions(title, self._hypothesis(term, kind))

    def _information(self) -> Table:
        request = self.analysis.request
        table = Table("Model Information", [Column("", align="left")])
        labels = self.analysis.category_labels
        if self.analysis.is_ordinal:
            note = f"The procedure applies the cumulative link function to: {', '.join(labels)}."
        elif labels:
            note = (
                f"The procedure models {labels[1]} as the response, treating {labels[0]} as the "
                "reference category."
            )
        notes: tuple[str, ...] = (note,) if labels else ()
        role = "Events Variable" if request.trials else "Dependent Variable"
        table.add(role, [style.title_of(request.outcome)], notes=notes)
        if request.trials:
            table.add("Trials Variable", [style.title_of(request.trials)])
        table.add("Probability Distribution", [request.kind.name])
        table.add("Link Function", [request.kind.link_name])
        for role, variable in ("Offset", request.offset), ("Scale Weight", request.scale_weight):
            if variable:
                table.add(f"{role} Variable", [style.title_of(variable)])
        return table

    def _case_summary(self) -> Table:
        used, whole = self.analysis.sample, self.analysis.cases.sample
        weighted = whole.weights is not None
        columns = [*_COUNTS, *[Column("Unweighted N", style.COUNT)] * weighted]
        table, total = Table("Case Processing Summary", columns), whole.total
        rows = {"Included": (used.total, used.size), "Total": (total, whole.size)}
        rows["Excluded"] = total - used.total, whole.size - used.size
        for label in "Included", "Excluded", "Total":
            count, size = rows[label]
            table.add(label, [count, 100 * count / total, *[size] * weighted])
        return table

    def _categorical(self) -> Table:
        analysis, request, sample = self.analysis, self.analysis.request, self.analysis.sample
        margins: list[tuple[str, Variable, list[str], Floats]] = []
        if request.is_categorical:
            counts = np.bincount(analysis.glm.y.astype(np.intp), sample.weights)
            order = np.argsort(analysis.keys) if not analysis.is_ordinal else np.arange(len(counts))
            labels = [analysis.category_labels[place] for place in order]
            margins.append(("Dependent Variable", request.outcome, labels, counts[order]))
        elif request.trials:
            events, trials = analysis.glm.y @ sample.each_weight
            counts = np.array([events, trials - events])
            margins.append(
                ("Dependent Variable", request.outcome, ["Events", "Non-Events"], counts)
            )
        for factor in (Categories(sample, sample.data[each.name]) for each in request.factors):
            margins.append(("Factor", factor.variable, factor.labels, factor.counts))
        table = Table("Categorical Variable Information", _COUNTS)
        for role, variable, labels, counts in margins:
            for label, count in zip([*labels, "Total"], [*counts, counts.sum()], strict=True):
                table.add(
                    (role, style.title_of(variable), label), [count, 100 * count / counts.sum()]
                )
        return table

    def _continuous(self) -> Table:
        request, sample = self.analysis.request, self.analysis.sample
        heads = "Minimum", "Maximum", "Mean", "Std. Deviation"
        table = Table("Continuous Variable Information", [_COUNTS[0], *figures(*heads)])
        outcome = None if request.is_categorical or request.trials else request.outcome
        last = {"Offset": request.offset, "Scale Weight": request.scale_weight}
        for role, variables in (
            ("Dependent Variable", [outcome] if outcome else []),
            ("Covariate", request.covariates),
            *((role, [variable]) for role, variable in last.items() if variable),
        ):
            for variable, values in zip(variables, _described(variables, sample), strict=True):
                formats = (style.in_units(variable, more) for more in (0, 0, 2, 3))
                cells = map(Cell, values.tolist(), formats)
                table.add((role, style.title_of(variable)), [sample.total, *cells])
        return table

    @cached_property
    def _column_names(self) -> list[str]:
        design, effects = self.analysis.linear.design, self.analysis.request.effects
        return self.analysis.predictors.parameter_names(design, effects, "(Intercept)")

    @cached_property
    def _labels(self) -> dict[int, Path]:
        """Of the coefficients, by their places. Thresholds are shown first."""
        analysis, labels = self.analysis, dict[int, Path]()
        names, outcome = self._column_names[int(analysis.is_ordinal) :], analysis.request.outcome
        for place, key in enumerate(analysis.keys[:-1] if analysis.is_ordinal else (), len(names)):
            value = style.value_text(outcome, analysis.cases.value(outcome, key))
            labels[place] = "Threshold", f"[{outcome.name}={value}]"
        return labels | {place: (name,) for place, name in enumerate(names)}

    def _loglik(self, b: Floats, scale: float) -> float:
        kernel = self.analysis.criteria.word("LIKELIHOOD", ["FULL", "KERNEL"], "") == "KERNEL"
        return self.analysis.glm.loglik(b, scale, kernel=kernel)

    @property
    def _is_adjusted(self) -> bool:
        return self.analysis.glm.scaling in ("deviance", "pearson")

    def _history(self) -> Table:
        glm = self.analysis.glm
        every = criteria.whole(self.analysis.args.keywords("PRINT"), "HISTORY", 1, low=1)
        shown = [place for place in self._labels if glm.model.active[place]]
        columns = [Column(("Parameter", *self._labels[j]), style.Figure(6)) for j in shown]
        table = Table("Iteration History", figures("Log Likelihood") + columns, ("Iteration",))
        log = glm.fitted[0].log
        for number, iterate in enumerate(log):
            if not number % every or iterate is log[-1]:
                loglik = self._loglik(iterate.b, 1 if self._is_adjusted else glm.scale)
                table.add(str(number), [loglik, *iterate.b[shown]])
        return table

    def _goodness(self) -> Table:
        glm = self.analysis.glm
        pearson, deviance, df = glm.goodness
        notes = ("Information criteria are in smaller-is-better form.",)
        table = Table("Goodness of Fit", [*figures("Value"), DF, *figures("Value/df")], notes=notes)
        if glm.is_categorical:
            table.notes += ("Cases with the same values of the predictors are pooled.",)
        for label, value in ("Deviance", deviance), ("Pearson Chi-Square", pearson):
            table.add(label, [value, df, value / df if df > 0 else np.nan])
            table.add(f"Scaled {label}", [np.divide(value, glm.scale), df])
        loglik = self._loglik(glm.b, 1 if self._is_adjusted else glm.scale)
        which = self.analysis.criteria.word("LIKELIHOOD", ["FULL", "KERNEL"], "FULL").lower()
        note = (
            f"The {which} log likelihood function is displayed and used in computing information "
            "criteria."
        )
        table.add("Log Likelihood", [loglik], notes=(note,))
        if self._is_adjusted:
            note = (
                "The adjusted log likelihood is based on an estimated scale parameter and is used "
                "in the model fitting omnibus test."
            )
            table.add("Adjusted Log Likelihood", [self._loglik(glm.b, glm.scale)], notes=(note,))
        k, n = glm.fitted[0].rank + (glm.scaling == "mle"), glm.cases.total
        found = information_criteria(-2 * loglik, k, n)
        for label, value in {
            "Akaike's Information Criterion (AIC)": found.aic,
            "Finite Sample Corrected AIC (AICC)": found.aicc,
            "Bayesian Information Criterion (BIC)": found.bic,
            "Consistent AIC (CAIC)": found.caic,
        }.items():
            table.add(label, [value])
        return table

    def _zeroed(self, terms: list[Term]) -> Floats:
        """The functions that set these terms' coefficients to zero."""
        columns = self.analysis.linear.design.columns
        wanted = [column.term in terms and column.status == "active" for column in columns]
        return self.analysis.on_coefficients(np.eye(len(columns))[wanted])

    def _omnibus(self) -> Table:
        analysis = self.analysis
        base = "thresholds-only" if analysis.is_ordinal else "intercept-only"
        base = base if analysis.linear.has_constant else "null"
        table = Table("Omnibus Test", test_columns("Likelihood Ratio Chi-Square"))
        table.notes = (f"Compares the fitted model against the {base} model.",)
        functions = self._zeroed(list(analysis.linear.design.terms))
        table.add((), test_cells(analysis.glm.ratio(functions), len(functions)))
        return table

    @cached_property
    def _terms(self) -> dict[Term, str]:
        analysis = self.analysis
        names = {analysis.predictors.term(e): e.name() for e in analysis.request.effects}
        return (
            {(): "(Intercept)", **names}
            if analysis.request.intercept and not analysis.is_ordinal
            else names
        )

    @property
    def _kinds(self) -> list[int]:
        kind = self.analysis.criteria.word("ANALYSISTYPE", ["3", "1", "ALL"], "3")
        return [1, 3] if kind == "ALL" else [int(kind)]

    def _hypothesis(self, term: Term, kind: int) -> Floats:
        linear = self.analysis.linear
        return np.asarray(linear.hypothesis(term, kind).T @ linear.columns)

    def _test(self, term: Term, kind: int, by_ratio: bool) -> list[Value]:
        glm, terms = self.analysis.glm, list(self._terms)
        functions = self.analysis.on_coefficients(self._hypothesis(term, kind))
        if not by_ratio:
            return test_cells(*wald(functions @ glm.b, functions @ glm.variance @ functions.T))
        if kind == 3:
            return test_cells(glm.ratio(functions), len(functions))
        without, later = (self._zeroed(terms[terms.index(term) + skip :]) for skip in (0, 1))
        return test_cells(glm.ratio(without) - glm.ratio(later), len(without) - len(later))

    def _effects(self) -> Table:
        qualifiers = self.analysis.criteria.items("ANALYSISTYPE")[1:]
        by_ratio = criteria.qualifier(qualifiers, ["WALD", "LR"]) == "LR"
        head = "Likelihood Ratio Chi-Square" if by_ratio else "Wald Chi-Square"
        columns = [c for kind in self._kinds for c in test_columns(head, (f"Type {'I' * kind}",))]
        table = Table("Tests of Model Effects", columns, ("Source",))
        for term, name in self._terms.items():
            table.add(
                name, [cell for kind in self._kinds for cell in self._test(term, kind, by_ratio)]
            )
        return table

    def _functions(self, title: str, functions: Floats) -> Table:
        rows, leading = echelon(functions)
        columns = figures(*(f"L{place + 1}" for place in leading), under=("Contrast",))
        table = Table(title, columns, ("Parameter",))
        for name, row in zip(self._column_names, rows.T.tolist(), strict=True):
            table.add(name, row)
        return table

    @property
    def _is_profiled(self) -> bool:
        return self.analysis.criteria.word("CITYPE", ["WALD", "PROFILE"], "WALD") == "PROFILE"

    def _interval(self, place: int) -> list[float]:
        glm, level = self.analysis.glm, self.analysis.level
        if self._is_profiled:
            return glm.profile_interval(place, level)
        return estimates.interval(glm.b[place], np.sqrt(glm.variance[place, place]), level)

    def _estimates(self) -> Table:
        glm, level = self.analysis.glm, self.analysis.level
        written = self.analysis.args.keywords("PRINT").items("SOLUTION")
        exponentiated = bool(written and choice(written[0], ["EXPONENTIATED"]))
        method = "Profile Likelihood" if self._is_profiled else "Wald"
        head = f"{level:g}% {method} Confidence Interval"
        columns = [*figures("B"), Column("Std. Error", style.Figure(4))]
        columns += figures("Lower", "Upper", under=(head,))
        columns += test_columns("Wald Chi-Square", ("Hypothesis Test",))
        if exponentiated:
            columns += figures("Exp(B)") + figures("Lower", "Upper", under=(f"{head} for Exp(B)",))
        table, errors = (
            Table("Parameter Estimates", columns, ("Parameter",)),
            np.sqrt(np.diag(glm.variance)),
        )
        for place, label in self._labels.items():
            cells: list[Value] = [_ZERO, *[np.nan] * 6, Cell(1, style.COUNT), np.nan, np.nan]
            if glm.model.active[place]:
                b, error, reach = glm.b[place], errors[place], self._interval(place)
                cells = [b, error, *reach, *estimates.wald_cells(b, error), *np.exp([b, *reach])]
            table.add(label, cells[: len(columns)])
        table.add("(Scale)", self._scale())
        kind = self.analysis.request.kind
        if isinstance(glm.model.family, NegativeBinomial):
            k = np.exp(glm.b[-1])
            table.add("(Negative binomial)", [k, k * errors[-1], *np.exp(self._interval(-1))])
        elif kind.distribution == "NEGBIN":
            table.add("(Negative binomial)", [Cell(kind.parameter, PLAIN, (_FIXED,))])
        return table

    def _scale(self) -> list[Value]:
        glm, level = self.analysis.glm, self.analysis.level
        note = _SCALE_NOTES.get(glm.scaling, _FIXED)
        cells: list[Value] = [Cell(glm.scale, PLAIN if note == _FIXED else None, (note,))]
        if glm.scaling != "mle":
            return cells
        error = glm.likeliest_scale[1]
        wald_limits = list(np.exp(estimates.interval(np.log(glm.scale), error, level)))
        reach = glm.scale_interval(level) if self._is_profiled else wald_limits
        return [*cells, glm.scale * error, *reach]
