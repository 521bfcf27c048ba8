"""Each case's prediction, residuals and influence: listed, or saved as variables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats
from interp.models.categorical.binary_fit import Influence, Trials
from interp.models.fit import Estimates
from interp.models.regression.influence import over_rows
from interp.output.items import Item, Text
from interp.output.table import Cell, Column, Table, Value
from interp.spss import criteria, style
from interp.spss.args import Args, Keywords
from interp.spss.commands.estimate.logistic.analysis import Analysis
from interp.spss.tables.estimates import figures

# For each keyword: the stem and label of the saved variable, and its head in the list.
MEASURES = {
    "PRED": ("PRE", "Predicted probability", "Predicted"),
    "PGROUP": ("PGR", "Predicted group", "Predicted Group"),
    "COOK": ("COO", "Analog of Cook's influence statistics", "Cook"),
    "LEVER": ("LEV", "Leverage value", "Lever"),
    "RESID": ("RES", "Difference between observed and predicted probabilities", "Resid"),
    "LRESID": ("LRE", "Logit residual", "LResid"),
    "ZRESID": ("ZRE", "Normalized residual", "ZResid"),
    "SRESID": ("SRE", "Standard residual", "SResid"),
    "DEV": ("DEV", "Deviance value", "Dev"),
}
KEYWORDS = " ".join([*MEASURES, "DFBETA"])
_LISTED = ("PRED", "PGROUP", "RESID", "ZRESID", "SRESID")


@dataclass(frozen=True, eq=False)
class Casewise:
    """For every case that can be predicted. Without an outcome, it has only its prediction."""

    analysis: Analysis
    estimates: Estimates

    @cached_property
    def y(self) -> Floats:
        return self.analysis.y(self.analysis.predictable)

    def _from_reach(self, work: Callable[[Floats], Floats]) -> Floats:
        """What it makes of R'x for each case's columns x, where R R' is the estimates' variance."""
        design, root = self.estimates.model.equations[0].design, self.estimates.root
        return over_rows(design, self.analysis.predictable, lambda x: work(root.T @ x))

    @cached_property
    def p(self) -> Floats:
        return self.analysis.probabilities(self.estimates, self.analysis.predictable)

    @cached_property
    def trials(self) -> Trials:
        return Trials(self.y, np.ones(len(self.y)), self.p)

    @cached_property
    def leverage(self) -> Floats:
        """An unselected case has the leverage that it would have if it were added."""
        spread = self._from_reach(lambda reach: np.einsum("ij,ij->j", reach, reach))
        h = Influence(self.trials, spread).leverage
        return np.where(self.analysis.sample.mask[self.analysis.predictable.rows], h, h / (1 + h))

    def measure(self, keyword: str) -> Floats:
        p, trials, levels = self.p, self.trials, self.analysis.outcome.levels
        formulas: dict[str, Callable[[], Floats]] = {
            "PRED": lambda: p,
            "PGROUP": lambda: np.where(p >= self.analysis.cut, levels[1], levels[0]),
            "RESID": lambda: self.y - p,
            "LRESID": lambda: (self.y - p) / trials.variance,
            "ZRESID": lambda: trials.pearson,
            "DEV": lambda: trials.deviance,
            "SRESID": lambda: trials.deviance / np.sqrt(1 - self.leverage),
            "LEVER": lambda: self.leverage,
            "COOK": lambda: trials.pearson**2 * self.leverage / (1 - self.leverage),
        }
        return formulas[keyword]()

    def dfbetas(self) -> list[tuple[str, Floats]]:
        changes = self._from_reach(self.estimates.root.dot)
        changes *= (self.y - self.p) / (1 - self.leverage)
        columns = self.estimates.model.equations[0].design.estimated
        return list(zip(map(self.analysis.column_name, columns), changes, strict=True))

    def save(self, wanted: Keywords) -> None:
        if not wanted:
            return
        cases, sample = self.analysis.cases, self.analysis.predictable
        for keyword, (stem, label, _) in MEASURES.items():
            if keyword not in wanted:
                continue
            name, values = cases.new_name(wanted, keyword, stem), self.measure(keyword)
            if keyword == "PGROUP":
                cases.save_category(name, sample, values, label, self.analysis.request.outcome)
            else:
                cases.save(name, sample, values, label)
        if "DFBETA" in wanted:
            root = "".join(item.text for item in wanted.items("DFBETA"))
            # Split groups share the variables, and may each have another model.
            active = self.estimates.model.active
            places = np.flatnonzero(active if cases.data.split_by else active[active])
            numbers = places + (not self.analysis.request.constant)
            for number, (column, values) in zip(numbers, self.dfbetas(), strict=True):
                name = f"{root}{number}" if root else cases.free_name(f"DFB{number}")
                cases.save(name, sample, values, f"DFBETA for {column}")

    def listing(self, args: Args) -> Item:
        analysis, given = self.analysis, args.keywords("CASEWISE")
        sample, outcome = analysis.predictable, analysis.request.outcome
        listed = ~np.isnan(self.y)
        notes: tuple[str, ...] = ()
        if "OUTLIER" in given:
            limit = criteria.bounded(given, "OUTLIER", 2)
            listed &= np.abs(self.measure("SRESID")) > limit
            notes = (f"Cases with studentized residuals greater than {limit:.3f} are listed.",)
        if not listed.any():
            return Text("\nThe casewise plot is not produced because no outliers were found.")
        legend = "S = Selected, U = Unselected cases, and ** = Misclassified cases."
        columns = [Column("Selected Status", align="left", notes=(legend,))]
        columns.append(Column(("Observed", style.title_of(outcome)), align="left"))
        rows = np.flatnonzero(sample.mask)[listed]
        observed = self.y[listed].astype(np.intp)
        predicted = (self.p[listed] >= analysis.cut).astype(np.intp)
        labels = np.array(analysis.outcome_labels, object)
        marks = np.where(observed == predicted, "", "**").tolist()
        values: list[list[Value]] = [
            np.where(analysis.sample.mask[rows], "S", "U").tolist(),
            [Cell(text, mark=mark) for text, mark in zip(labels[observed], marks, strict=True)],
        ]
        wanted = [keyword for keyword in given if keyword != "OUTLIER"] or _LISTED
        for keyword in filter(wanted.__contains__, ("PRED", "PGROUP")):
            columns += figures(MEASURES[keyword][2])
            values.append((self.p[listed] if keyword == "PRED" else labels[predicted]).tolist())
        others = [(MEASURES[k][2], self.measure(k)) for k in list(MEASURES)[2:] if k in wanted]
        if "DFBETA" in wanted:
            others += [(f"DFBETA {name}", each) for name, each in self.dfbetas()]
        columns += figures(*(head for head, _ in others), under=("Temporary Variable",))
        values += [each[listed].tolist() for _, each in others]
        names = [[str(row + 1 + analysis.cases.offset) for row in rows]]
        identifiers = args.variables("ID")
        for each in identifiers:
            names.append(analysis.cases.labels(each, rows))
        stub = ["Case", *map(style.title_of, identifiers)]
        table = Table("Casewise List", columns, stub, notes=notes)
        for label, cells in zip(zip(*names, strict=True), zip(*values, strict=True), strict=True):
            table.add(label, cells)
        return table
