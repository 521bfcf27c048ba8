"""What prvalue, prgen, prchange and prtab share: predictions for one made-up observation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats
from interp.data.columns import NumberColumn
from interp.data.dataset import Dataset, Variable
from interp.models.design import Held, Part
from interp.models.families.count import ZeroInflated
from interp.models.postestimation import margins, responses
from interp.models.postestimation.margins import Averager, Slope
from interp.models.postestimation.prediction import of_predictors
from interp.models.sample import Sample
from interp.output.numbers import General, in_full
from interp.output.table import Column, Ruled, Table
from interp.stata import parser
from interp.stata.args import Args
from interp.stata.commands.postestimate import settings
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.semantics import scalar_number
from interp.stats.inference import Estimate
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import span_of, without_commas

OPTIONS = "x(string) Rest(string) all noBAse Brief noLAbel"
BARE = Ruled(2, stub_bar=False, top=False, under_head=False, bottom=False)
_STATISTICS = ("mean", "median", "min", "max", "zero")
_PER_LINE = 7
_MOST_COUNT = 1000


@dataclass(frozen=True)
class Quantity:
    """Something predicted. `suffix` ends the name of its variable in prgen."""

    suffix: str
    label: str
    # The outcome whose probability it is, if it is one.
    outcome: str = ""


@dataclass(frozen=True, eq=False)
class Profile:
    analysis: Analysis
    args: Args
    # The highest count whose probability is wanted.
    counts: int = 9

    @classmethod
    def of(cls, args: Args) -> "Profile":
        analysis = Analysis.of(args)
        analysis.require(analysis.is_linear or not analysis.fitted.group)
        counts = args.integer("maxcnt", 9) if "maxcnt" in args.matched.options else 9
        if not 0 <= counts <= _MOST_COUNT:
            raise CommandError(f"maxcnt() must be between 0 and {_MOST_COUNT}", 198)
        return cls(analysis, args, counts)

    @cached_property
    def parts(self) -> dict[str, Part]:
        return margins.parts_of(self.analysis.model)

    @cached_property
    def sample(self) -> Sample:
        """Where means and other statistics come from."""
        analysis, args = self.analysis, self.args
        sample = (
            analysis.fitted.sample(analysis.ctx, args.mask()) if args["all"] else analysis.sample
        )
        sample = sample.where(args.mask()[sample.rows])
        if not sample.size:
            raise CommandError("no observations", 2000)
        return sample

    def _statistic(self, part: Part, word: str, sample: Sample) -> float | Floats:
        if word not in _STATISTICS:
            raise UnsupportedError(f"{word} in x() or rest()", hint=f"use {', '.join(_STATISTICS)}")
        return settings.at_statistic(part, word, sample)

    @cached_property
    def held(self) -> dict[str, float | Floats]:
        """The values of x(), and the rest at their means or as rest() says."""
        items = without_commas(self.args.option_items("x"))
        given: dict[str, float | Floats] = {}
        group = self.sample
        for typed, value in settings.assignments(items):
            part = settings.part_named(self.analysis, typed.text, typed.span)
            if value[0].text.isalpha() and len(value) == 1:
                given[part.name] = self._statistic(part, value[0].text, self.sample)
            else:
                number = scalar_number(parser.expression(span_of(value)), self.analysis.ctx)
                given[part.name] = settings.at_value(part, number)
                group = group.where(group.floats(part.name) == number)
        rest = self.args.text("rest", "mean")
        if rest.startswith("gr") and not group.size:
            raise CommandError(f"no observations have the values of x(), so {rest} has none", 2000)
        source = group if rest.startswith("gr") else self.sample
        return {
            name: given[name]
            if name in given
            else self._statistic(p, rest.removeprefix("gr"), source)
            for name, p in self.parts.items()
        }

    @cached_property
    def _one_row(self) -> Sample:
        return one_row(self.analysis, self.sample)

    @cached_property
    def quantities(self) -> list[Quantity]:
        outcome = self.analysis.outcome
        if outcome.categories:
            values = [in_full(value) for value in outcome.categories]
            labels = values if self.args["nolabel"] else outcome.labels
            return [
                Quantity(f"p{value}".replace("-", "_").replace(".", "_"), f"Pr(y={label}|x)", label)
                for value, label in zip(values, labels, strict=True)
            ]
        if outcome.kind != "count":
            return [Quantity("xb", "Predicted y")]
        inflated = isinstance(self.analysis.family, ZeroInflated)
        return [
            Quantity("mu", "Expected y" if inflated else "Rate"),
            *(Quantity(f"p{k}", f"Pr(y={k}|x)", str(k)) for k in range(self.counts + 1)),
            *[Quantity("all0", "Pr(Always0|z)")] * inflated,
        ]

    def _response(self, eta: Floats) -> Floats:
        family, kind = self.analysis.family, self.analysis.outcome.kind
        rows = [family.mean(eta)]
        if kind == "binary":
            rows.insert(0, 1 - rows[0])
        elif kind == "count":
            rows.append(responses.count_probabilities(family, eta, range(self.counts + 1)))
            if isinstance(family, ZeroInflated):
                rows.append(family.link.mean(eta[1:2]))
        return np.concatenate(rows)

    @cached_property
    def _averager(self) -> Averager:
        return Averager(self.analysis.model, self.analysis.b)

    def at(self, changes: Held, slope: Slope | None = None) -> Floats:
        """For each quantity, its value and gradient with some of the variables changed."""
        response, held = of_predictors(self._response), {**self.held, **changes}
        results: Floats = self._averager.average(response, self._one_row, held, [slope])[0]
        if not self._averager.estimable(results, lambda: self.analysis.sample).all():
            text = "a prediction that rests on an empty or omitted cell is not estimable"
            self.analysis.ctx.notice(text, once=True)
            results = np.full(results.shape, np.nan)
        return results

    def limits(self, results: Floats) -> tuple[Floats, Floats]:
        """By the delta method."""
        errors = margins.standard_errors(results, self.analysis.spread)
        df = self.analysis.posted.residual_df if self.analysis.is_linear else None
        return Estimate(results[..., 0], errors, df).interval(self.args.level)

    @property
    def values(self) -> dict[str, float]:
        shown = (settings.described(self.parts[name], held) for name, held in self.held.items())
        return {name: value for each in shown for name, value in each.items()}

    def heading(self, words: str) -> str:
        return f"\n{self.analysis.command}: {words}"

    def show_values(self, rows: Mapping[str, Mapping[str, float]] | None = None) -> None:
        """The lines `x=` under a table, unless the user wants none."""
        rows = rows or {"x=": self.values}
        names = list(dict.fromkeys(name for row in rows.values() for name in row))
        if not (self.args["nobase"] or self.args["brief"]):
            for start in range(0, len(names), _PER_LINE):
                self.analysis.ctx.emit(_values_table(names[start : start + _PER_LINE], rows))


def one_row(analysis: Analysis, sample: Sample) -> Sample:
    """A row on which to hold all the predictors, with each offset or exposure at its mean."""
    offsets = {equation.offset.name for equation in analysis.model.equations if equation.offset}
    means = {name: np.average(sample.floats(name), weights=sample.weights) for name in offsets}
    variables = [Variable(name, NumberColumn.of([mean])) for name, mean in means.items()]
    return Sample.whole(Dataset(rows=1).with_variables(*variables))


def _values_table(names: Sequence[str], rows: Mapping[str, Mapping[str, float]]) -> Table:
    columns = [Column(name, General(10), 11) for name in names]
    table = Table("", columns, [""], look=BARE, id="x values")
    for label, row in rows.items():
        table.add(label, [row.get(name) for name in names])
    return table
