"""DISCRIMINANT's classification of cases: its tables, and the variables that it saves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from interp import deferred
from interp.arrays import Bools, Floats, Ints, ratio
from interp.deferred import Readable
from interp.models.sample import Sample
from interp.output.numbers import in_full
from interp.output.table import Cell, Column, Path, Table, Value
from interp.spss import names, style
from interp.spss.args import Keywords
from interp.spss.commands.estimate.discriminant.analysis import Analysis
from interp.spss.commands.estimate.discriminant.tables import NO_GROUP, NO_VARIABLE
from interp.spss.procedure import NoStatisticsError
from interp.spss.tables.estimates import figures
from interp.stats.algebra import squared_distances
from interp.stats.probability.distributions import chi2_tail
from interp.stats.structure.discriminant import posteriors
from interp.stats.structure.multivariate import log_determinant
from interp.syntax.nodes import Name

_CROSS_VALIDATION = (
    "Cross validation is done only for those cases in the analysis. In cross validation, each case "
    "is classified by the functions derived from all cases other than that case."
)


class Judged(NamedTuple):
    """A row of each for each group."""

    distances: Floats
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Verdicts:
    """For some `rows` of the classified cases. `judge` takes a block of the `columns`."""

    rows: Ints
    columns: Sequence[Readable]
    judge: Callable[[Floats], Judged]
    df: int

    def first(self, count: int) -> Judged:
        columns = deferred.within(self.columns, slice(count))
        return Judged(*deferred.joined(lambda x: np.array(self.judge(x)), columns))

    @property
    def probabilities(self) -> Floats:
        return deferred.joined(lambda x: self.judge(x).probabilities, self.columns)

    @cached_property
    def predicted(self) -> Ints:
        return deferred.joined(lambda x: self.judge(x).probabilities.argmax(axis=0), self.columns)


@dataclass(frozen=True, eq=False)
class Classification:
    analysis: Analysis

    @property
    def options(self) -> Keywords:
        return self.analysis.args.keywords("CLASSIFY")

    @property
    def separate(self) -> bool:
        return self.options.last(("POOLED", "SEPARATE"), "") == "SEPARATE"

    @cached_property
    def _columns(self) -> list[Readable]:
        analysis = self.analysis
        include = analysis.args.includes_missing
        columns = [
            analysis.cases.deferred(analysis.variables[j], include=include) for j in analysis.chosen
        ]
        if "MEANSUB" not in self.options:
            return columns
        return list(map(deferred.filled, columns, analysis.functions.scatter.mean))

    @cached_property
    def scorable(self) -> Bools:
        """A case needs only the variables that were chosen."""
        found = np.zeros(self.analysis.cases.sample.size, bool)
        found[deferred.complete(self._columns)] = True
        return found

    @cached_property
    def mask(self) -> Bools:
        analysis = self.analysis
        mask = self.scorable & ~analysis.selected if "UNSELECTED" in self.options else self.scorable
        return mask & ~analysis.in_range if "UNCLASSIFIED" in self.options else mask

    @cached_property
    def sample(self) -> Sample:
        return self.analysis.cases.sample.where(self.mask)

    @cached_property
    def _classified(self) -> list[Readable]:
        return self._columns if self.mask.all() else deferred.within(self._columns, self.mask)

    @cached_property
    def codes(self) -> Ints:
        return self.analysis.codes[self.mask]

    @cached_property
    def scores(self) -> Floats:
        return deferred.joined(self.analysis.functions.scores, self._classified)

    @cached_property
    def judge(self) -> Callable[[Floats], Judged]:
        """Of scores. With SEPARATE, each group has its own covariance matrix of the functions."""
        groups, priors = self.analysis.functions.of_scores, self.analysis.priors
        if not self.separate:
            return lambda scores: _judged(squared_distances(groups.means.T, scores), priors)
        covariances = ratio(groups.products, groups.n[:, None, None] - 1)
        priors = priors * np.exp([-log_determinant(each) / 2 for each in covariances])
        if np.isnan(priors).any():
            raise NoStatisticsError("A group's covariance matrix is singular: use POOLED.")
        pairs = list(zip(np.linalg.inv(np.linalg.cholesky(covariances)), groups.means, strict=True))
        return lambda scores: _judged(
            np.vstack([squared_distances(r @ m[:, None], r @ scores) for r, m in pairs]), priors
        )

    @cached_property
    def verdicts(self) -> dict[str, Verdicts]:
        """Under frequency weights, cross-validation leaves out one of a row's cases."""
        analysis, functions, judge = self.analysis, self.analysis.functions, self.judge

        def left_out(x: Floats) -> Judged:
            distances = functions.scatter.left_out_distances(x[2:], x[0].astype(np.intp), x[1])
            return _judged(distances, analysis.priors)

        every, df = np.arange(self.sample.size), len(functions.eigenvalues)
        found = {
            "Original": Verdicts(every, self._classified, lambda x: judge(functions.scores(x)), df)
        }
        rows = np.flatnonzero(analysis.used[self.mask])
        if analysis.asks("CROSSVALID") and not self.separate and len(rows):
            weights = np.minimum(self.sample.each_weight, 1)
            columns = deferred.within([self.codes, weights, *self._classified], rows)
            found["Cross-validated"] = Verdicts(rows, columns, left_out, len(analysis.chosen))
        return found


def _judged(distances: Floats, priors: Floats) -> Judged:
    return Judged(distances, posteriors(distances, priors))


def processing_summary(found: Classification) -> Table:
    table = Table("Classification Processing Summary", [Column("", style.COUNT)])
    table.add("Processed", [len(found.mask)])
    table.add(("Excluded", NO_GROUP), [0])
    table.add(("Excluded", NO_VARIABLE), [int((~found.scorable).sum())])
    table.add("Used in Output", [found.sample.size])
    return table


def _confusions(found: Classification) -> Iterator[tuple[Path, str, Floats]]:
    """Labels, a word for the footnote, and counts with a last row for ungrouped cases."""
    analysis, groups = found.analysis, len(found.analysis.labels)
    selected, weights = analysis.selected[found.mask], found.sample.each_weight
    sides: list[tuple[Path, str, Bools]] = [((), "", selected)]
    if analysis.holdout:
        sides = [
            (("Cases Selected",), "selected ", selected),
            (("Cases Not Selected",), "unselected ", ~selected),
        ]
    for path, word, side in sides:
        for kind, verdicts in found.verdicts.items():
            cells = found.codes[verdicts.rows] % (groups + 1) * groups + verdicts.predicted
            counts = np.bincount(cells, (weights * side)[verdicts.rows], (groups + 1) * groups)
            if counts.any():
                yield (*path, kind), word + kind.lower(), counts.reshape(-1, groups)


def results(found: Classification) -> Table:
    labels = found.analysis.labels
    heads = [*(("Predicted Group Membership", label) for label in labels), ("Total",)]
    stub = [""] * (2 + bool(found.analysis.holdout)) + [found.analysis.group_title]
    table = Table("Classification Results", [Column(head, style.COUNT) for head in heads], stub)
    for path, word, counts in _confusions(found):
        if counts[:-1].any():
            right = style.PERCENT(100 * np.trace(counts) / counts[:-1].sum())
            table.notes += (_CROSS_VALIDATION,) * (path[-1] != "Original")
            table.notes += (f"{right} of {word} grouped cases correctly classified.",)
        totals = counts.sum(axis=1, keepdims=True)
        counts = np.hstack([counts, totals])[: len(labels) + bool(totals[-1, 0])]
        percents = np.nan_to_num(100 * ratio(counts, counts[:, -1:]))
        for name, rows, format in (("Count", counts, None), ("%", percents, style.ONE_DECIMAL)):
            for label, row in zip([*labels, "Ungrouped cases"], rows, strict=False):
                table.add((*path, name, label), [Cell(value, format) for value in row])
    return table


def casewise(found: Classification, most: float) -> Table:
    analysis, highest, second = found.analysis, "Highest Group", "Second Highest Group"
    closeness = ("P(G=g | D=d)", "Squared Mahalanobis Distance to Centroid")
    columns = [
        *(Column("Actual Group", style.COUNT), Column((highest, "Predicted Group"), style.COUNT)),
        Column((highest, "P(D>d | G=g)", "p"), style.SIG),
        Column((highest, "P(D>d | G=g)", "df"), style.COUNT),
        *figures(*closeness, under=(highest,)),
        Column((second, "Group"), style.COUNT),
        *figures(*closeness, under=(second,)),
        *figures(
            *(f"Function {n + 1}" for n in range(len(found.scores))), under=("Discriminant Scores",)
        ),
    ]
    table = Table(
        "Casewise Statistics", columns, ["", "Case Number"], captions=["**. Misclassified case"]
    )
    numbers = np.flatnonzero(found.sample.mask) + analysis.cases.offset + 1
    selected = analysis.selected[found.mask]
    for kind, verdicts in found.verdicts.items():
        rows = verdicts.rows[verdicts.rows < most]
        distances, chances = verdicts.first(len(rows))
        ranked = np.argsort(-chances, axis=0, kind="stable")
        tails = chi2_tail(distances[ranked[0], np.arange(len(rows))], verdicts.df)
        for at, row in enumerate(rows):
            actual, (best, next_best) = int(found.codes[row]), ranked[:2, at].tolist()
            cells: list[Value] = [
                analysis.values[actual] if actual >= 0 else "ungrouped",
                Cell(analysis.values[best], mark="**" * (actual not in (-1, best))),
                *(
                    tails[at],
                    verdicts.df,
                    chances[best, at],
                    distances[best, at],
                ),
                analysis.values[next_best],
                *(chances[next_best, at], distances[next_best, at]),
                *(found.scores[:, row] if kind == "Original" else ()),
            ]
            table.add(
                (kind, str(numbers[row])),
                cells,
                notes=() if selected[row] else ("Unselected case",),
            )
    return table


def save(found: Classification, given: Keywords) -> None:
    """By default Dis_1, then Dis1_1, Dis2_1, ... for the scores, and Dis1_2, ... after them."""
    analysis, verdicts = found.analysis, found.verdicts["Original"]
    cases, every = analysis.cases, analysis.all_values
    numbers = range(1, len(every) + 1)
    free = (n for n in count(1) if not any(cases.data.find(f"Dis{k}_{n}") for k in numbers))

    def typed(keyword: str, suffix: str = "") -> list[str]:
        return names.new_names(Name(item.text + suffix, item.span) for item in given.items(keyword))

    if "CLASS" in given:
        name, label = (
            (typed("CLASS") or [cases.free_name("Dis")])[0],
            "Predicted Group for Analysis 1",
        )
        cases.save_category(
            name, found.sample, analysis.values[verdicts.predicted], label, analysis.grouping
        )
    sets: tuple[tuple[str, Callable[[], Floats], str, Iterable[float]], ...] = (
        ("SCORES", lambda: found.scores, "Discriminant Scores from Function", numbers),
        (
            "PROBS",
            lambda: verdicts.probabilities,
            "Probabilities of Membership in Group",
            analysis.values,
        ),
    )
    for keyword, rows, label, subjects in (each for each in sets if each[0] in given):
        suffix = 0 if given.items(keyword) else next(free)
        for row, subject in zip(rows(), subjects, strict=False):
            number = int(np.searchsorted(every, subject) + 1 if keyword == "PROBS" else subject)
            name = (typed(keyword, str(number)) or [f"Dis{number}_{suffix}"])[0]
            cases.save(name, found.sample, row, f"{label} {in_full(subject)} for Analysis 1")
