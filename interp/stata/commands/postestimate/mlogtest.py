"""SPost's mlogtest: tests after a multinomial logit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeAlias

import numpy as np

from interp.models.categorical.categorical_tests import Nominal
from interp.models.families.multinomial import Multinomial
from interp.models.postestimation.hypotheses import wald_test
from interp.output.items import Text
from interp.output.numbers import WHOLE, Fixed
from interp.output.table import Column, Ruled, Table
from interp.stata import draws, parser
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.context import StataContext
from interp.stata.estimation import terms
from interp.stata.estimation.names import column_name
from interp.stata.signature import command
from interp.stata.tables.matrix import as_matrix
from interp.stats.probability.distributions import chi2_tail
from interp.syntax.errors import CommandError
from interp.syntax.grammar import Builder, Grammar
from interp.syntax.nodes import span_of
from interp.syntax.source import Span

_GRAMMAR = Grammar(["stata_mlogtest"], ["sets"], Builder())

# A test's label and chi-squared, its degrees of freedom, and any log likelihoods behind it.
Line: TypeAlias = tuple[str, float, int, *tuple[float, ...]]

_NONE = "All coefficients associated with given variable(s) are 0"
_SAME = "No coefficient but the intercept tells the pair apart (they can be combined)"
_IIA = "Odds(Outcome-J vs Outcome-K) are independent of other alternatives"
_IIA_TESTS = ("hausman", "suest", "smhsiao")


@dataclass(frozen=True, eq=False)
class _Tester:
    args: Args
    analysis: Analysis
    model: Nominal

    @cached_property
    def _sets(self) -> dict[str, list[int]]:
        return _sets(self.args, self.analysis)

    @property
    def _labels(self) -> tuple[str, ...]:
        return self.analysis.outcome.labels

    @property
    def _pairs(self) -> list[tuple[str, int, int]]:
        pairs = combinations(enumerate(self._labels), 2)
        return [(f"{first} & {second}", i, j) for (i, first), (j, second) in pairs]

    def _loss(self, loglik: float) -> float:
        return 2 * (self.analysis.posted.number("ll") - loglik)

    def lr(self) -> Iterator[Line]:
        for name, columns in self._sets.items():
            df = len(columns) * len(self.model.family.others)
            yield name, self._loss(self.model.loglik_without(columns)), df

    def wald(self) -> Iterator[Line]:
        family = self.model.family
        for name, columns in self._sets.items():
            test = wald_test(*self.model.against(family.others, family.base, columns))
            yield name, test.chi2, test.df

    def hausman(self) -> Iterator[Line]:
        for outcome, label in enumerate(self._labels):
            test = self.model.hausman_mcfadden(outcome)
            yield label, test.chi2, test.df

    def suest(self) -> Iterator[Line]:
        for outcome, label in enumerate(self._labels):
            test = self.model.robust_hausman(outcome)
            yield label, test.chi2, test.df

    def smhsiao(self) -> Iterator[Line]:
        first = draws.uniforms(self.args.ctx, self.model.sample.size) < 0.5
        for label, test in zip(self._labels, self.model.small_hsiao(first), strict=True):
            yield label, 2 * (test.omitted - test.full), test.df, test.full, test.omitted

    def combine(self) -> Iterator[Line]:
        for name, first, second in self._pairs:
            test = wald_test(*self.model.against([first], second, self.model.slopes))
            yield name, test.chi2, test.df

    def lrcomb(self) -> Iterator[Line]:
        for name, *pair in self._pairs:
            yield name, self._loss(self.model.loglik_combining(*pair)), len(self.model.slopes)


# By its option: each test's title, its null hypothesis and its lines.
_TESTS: dict[str, tuple[str, str, Callable[[_Tester], Iterator[Line]]]] = {
    "lr": ("LR tests for independent variables", _NONE, _Tester.lr),
    "wald": ("Wald tests for independent variables", _NONE, _Tester.wald),
    "hausman": ("Hausman tests of IIA assumption", _IIA, _Tester.hausman),
    "suest": ("suest-based Hausman tests of IIA assumption", _IIA, _Tester.suest),
    "smhsiao": ("Small-Hsiao tests of IIA assumption", _IIA, _Tester.smhsiao),
    "combine": ("Wald tests for combining alternatives", _SAME, _Tester.combine),
    "lrcomb": ("LR tests for combining alternatives", _SAME, _Tester.lrcomb),
}


@command(
    "[varlist(fv)] [, Wald Lr Combine LRComb LRCOMBine Hausman SMhsiao SUest Iia All Set(string)"
    " Base]",
    lacks="Detail",
)
def mlogtest(args: Args, ctx: StataContext) -> None:
    """Test predictors, the merging of outcomes, and independence of irrelevant alternatives."""
    analysis, asked = Analysis.of(args, "unordered"), _asked(args)
    family, refits = analysis.family, bool(set(asked) - {"wald", "combine"})
    assert isinstance(family, Multinomial)
    if refits and (
        analysis.posted.is_robust or ("hausman" in asked and not analysis.has_model_variance)
    ):
        raise CommandError("only the Wald tests are valid with a robust variance", 498)
    if set(asked) & set(_IIA_TESTS) and family.outcomes < 3:
        raise CommandError("the tests of IIA need three or more outcomes", 148)
    sample = analysis.sample_to_refit() if refits else analysis.intact_sample
    y, results = analysis.outcome.read(sample), {}
    model = Nominal(family, analysis.design, analysis.b, analysis.variance, sample, y)
    for name in asked:
        title, null, lines = _TESTS[name]
        table = _table(title, sample.n, null, list(lines(_Tester(args, analysis, model))))
        ctx.emit(table)
        heads = [str(column.head).replace("P>chi2", "p") for column in table.columns]
        results["lrtest" if name == "lr" else name] = as_matrix(table, heads)
        if name == "hausman" and (results[name].values[:, 0] < 0).any():
            note = "Note: If chi2<0, the model does not meet the test's asymptotic assumptions."
            ctx.emit(Text(note))
    ctx.returns(**results)


def _asked(args: Args) -> list[str]:
    implied = [*_IIA_TESTS * args["iia"], *["lrcomb"] * args["lrcombine"]]
    return [name for name in _TESTS if args[name] or args["all"] or name in implied] or ["wald"]


def _sets(args: Args, analysis: Analysis) -> dict[str, list[int]]:
    """The design's columns that are tested together, by a name."""
    columns = {
        j: c for j, c in enumerate(analysis.design.columns) if c.term and c.status == "active"
    }

    def of_variables(span: Span) -> list[int]:
        names = set(terms.variables_of(terms.written(parser.varlist(span), args.ctx)))
        found = [j for j, c in columns.items() if {part.name for part in c.term} <= names]
        if not found:
            raise CommandError(f"{span.text.strip()} is not in the model", 111, span)
        return found

    chosen = of_variables(span_of(args.items)) if args.items else columns
    sets = {column_name(columns[j]): [j] for j in chosen}
    for number, given in enumerate(_GRAMMAR.parse("sets", args.inside("set") or Span.of("")), 1):
        sets[f"set_{number}: {given.text}"] = of_variables(given.span)
    return sets


def _table(title: str, n: float, null: str, lines: list[Line]) -> Table:
    likelihoods = ("lnL(full)", "lnL(omit)") * any(len(line) > 3 for line in lines)
    columns = [Column(head, Fixed(3), 11) for head in (*likelihoods, "chi2")]
    columns += [Column("df", WHOLE, 6), Column("P>chi2", Fixed(3), 9)]
    look, subtitle = Ruled(top=False, bottom=False), ["", f"  Ho: {null}", ""]
    table = Table(f"{title} (N={WHOLE(n)})", columns, [""], subtitle=subtitle, look=look, id=title)
    for name, chi2, df, *before in lines:
        table.add(name, [*before, chi2, df, chi2_tail(chi2, df) if chi2 >= 0 else np.nan])
    return table
