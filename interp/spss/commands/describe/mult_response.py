"""MULT RESPONSE."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from interp.arrays import Bools, Floats, Ints, ratio
from interp.data.dataset import Variable
from interp.output.table import Cell, Column, Table
from interp.spss import style
from interp.spss.args import Args
from interp.spss.commands.describe import layouts, lists, statistics
from interp.spss.context import SpssContext
from interp.spss.nodes import Subcommand
from interp.spss.procedure import Cases, procedure
from interp.stats.counts.contingency import tabulated
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Group, Quoted, Word, span_of

_MOST_VALUES = 32_767
_MOST_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class _Responses:
    """A group, or a plain variable. Each of `answers` has a code for each case: 0 for no
    response, and else 1 more than the place of its label.
    """

    name: str
    title: str
    labels: list[str]
    answers: list[Ints]
    note: str = ""
    # Whether two of its variables can give one answer, as dichotomies cannot.
    repeats: bool = True

    @cached_property
    def answered(self) -> Bools:
        return np.asarray(np.logical_or.reduce([codes > 0 for codes in self.answers]))

    def totals(self, weights: Floats, *, once: bool = False) -> Floats:
        """For each label. `once` counts a case only once if it gave an answer twice."""
        found = np.zeros(len(self.labels) + 1)
        for place, codes in enumerate(self.answers):
            for earlier in self.answers[: place * (once and self.repeats)]:
                codes = codes * (codes != earlier)
            found += np.bincount(codes, weights, len(found))
        return found[1:]


@procedure(
    """/GROUPS=any /VARIABLES=any /FREQUENCIES=any /TABLES=any /CELLS=(COUNT ROW COLUMN TOTAL ALL)
    /BASE=(CASES RESPONSES) /MISSING=(TABLE MDGROUP MRGROUP INCLUDE)
    /FORMAT=(LABELS NOLABELS TABLE CONDENSE ONEPAGE)""",
    heading="Multiple Response",
)
def mult_response(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Count and cross-tabulate questions that allow several answers."""
    if not args.all("FREQUENCIES", "TABLES"):
        raise CommandError("MULT RESPONSE needs FREQUENCIES or TABLES")
    known = {each.name.lower(): each for each in _defined(args, cases)}
    weights, total = cases.sample.each_weight, cases.sample.total
    listed = [e for given in args.all("FREQUENCIES") for part in _lists(given, known) for e in part]
    summary = [(each.name, float(weights @ each.answered), total) for each in listed]
    tables = [_frequencies(each, weights) for each in listed]
    for given in args.all("TABLES"):
        for sides in product(*_lists(given, known)):
            if not 2 <= len(sides) <= 5:
                raise CommandError("a table such as $group BY sex is expected", span=given.span)
            complete = weights * np.logical_and.reduce([side.answered for side in sides])
            summary.append(("*".join(side.name for side in sides), complete.sum(), total))
            tables.append(_crosstabulation(args, sides, complete))
    cases_table = layouts.case_summary(summary)
    cases_table.title = "Case Summary"
    ctx.emit(cases_table, *tables)


def _defined(args: Args, cases: Cases) -> Iterator[_Responses]:
    """Reads `$g 'Label' (a b c (1)) $h (x y (1,5))`, and `sex(1,2)` after VARIABLES."""
    for given in args.all("GROUPS"):
        name = label = ""
        for item in given.items:
            if isinstance(item, Group):
                *listed, values = item.items or [item]
                if not (name and listed and isinstance(values, Group)):
                    raise CommandError("a group such as $g (a b (1)) is expected", span=item.span)
                variables = args.variables_in(span_of(listed))
                yield _responses(args, cases, (name, label or name), variables, values)
                name = label = ""
            elif isinstance(item, Quoted):
                label = item.text
            elif isinstance(item, Word):
                name = item.text
    for given in args.all("VARIABLES"):
        role = lists.roles(args, given, [], "sex(1,2)")[0]
        for variable in role.variables:
            if variable.name not in role.details:
                raise CommandError(f"{variable.name} needs a range, such as (1,2)", span=given.span)
            lists.numbers_in(role.details[variable.name], 2)
            names = variable.name, style.title_of(variable)
            yield _responses(args, cases, names, [variable], role.details[variable.name])


def _responses(
    args: Args, cases: Cases, names: tuple[str, str], variables: list[Variable], values: Group
) -> _Responses:
    """One value makes a group of dichotomies, and two a range."""
    counted = [int(number) for number in lists.numbers_in(values, 1, 2)]
    low, high, include = min(counted), max(counted), args.includes_missing
    if high - low > _MOST_VALUES:
        raise CommandError(f"a range has at most {_MOST_VALUES:,} values", 134, span=values.span)
    columns = [np.trunc(cases.floats(variable, include=include)) for variable in variables]
    usable: Bools | bool = True
    if ("MDGROUP", "MRGROUP")[len(counted) - 1] in args.keywords("MISSING"):
        usable = ~np.isnan(sum(columns))
    inside = [usable & (column >= low) & (column <= high) for column in columns]
    if len(counted) == 1:
        answers = [each * number for number, each in enumerate(inside, 1)]
        note = f"Dichotomy group tabulated at value {low}."
        return _Responses(*names, list(map(style.title_of, variables)), answers, note, False)
    answers = [
        np.where(k, c - low + 1, 0).astype(np.intp) for k, c in zip(inside, columns, strict=True)
    ]
    labels = [cases.label(variables[0], value) for value in range(low, high + 1)]
    return _Responses(*names, labels, answers, "Group" * (len(variables) > 1))


def _lists(given: Subcommand, known: dict[str, _Responses]) -> list[list[_Responses]]:
    """Reads `$a $b BY sex`. TO goes by the order of definition."""
    found: list[list[_Responses]] = [[]]
    order, through = list(known.values()), False
    for item in given.items:
        word = item.text.lower()
        if isinstance(item, Group):
            raise UnsupportedError(f"{item.text} in MULT RESPONSE", item.span)
        if word == "by":
            found.append([])
        elif word in known:
            start = order.index(found[-1][-1]) + 1 if through else order.index(known[word])
            found[-1] += order[start : order.index(known[word]) + 1]
        elif word not in (",", "to") or not found[-1]:
            raise CommandError(f"{item.text} is not named on GROUPS or VARIABLES", span=item.span)
        through = word == "to"
    return found


def _frequencies(responses: _Responses, weights: Floats) -> Table:
    columns = [
        Column(("Responses", "N"), style.COUNT),
        Column(("Responses", "Percent"), style.PERCENT),
    ]
    table = Table(
        f"{responses.name} Frequencies", [*columns, Column("Percent of Cases", style.PERCENT)]
    )
    table.captions = [responses.note] * bool(responses.note)
    counts, cases = responses.totals(weights), weights @ responses.answered
    rows = [
        ((responses.title, label), n)
        for label, n in zip(responses.labels, counts, strict=True)
        if n
    ]
    for labels, n in [*rows, (("Total",), counts.sum())]:
        table.add(labels, [n, ratio(100 * n, counts.sum()), ratio(100 * n, cases)])
    return table


def _crosstabulation(args: Args, sides: Sequence[_Responses], weights: Floats) -> Table:
    rows, columns, *controls = sides
    if np.prod([len(side.labels) for side in sides], dtype=float) > _MOST_CELLS:
        raise CommandError(f"the table has more than {_MOST_CELLS:,} cells", 134)
    by_cases = "RESPONSES" not in args.keywords("BASE")
    used = [*np.flatnonzero(columns.totals(weights)).tolist(), len(columns.labels)]
    heads = [
        *(Column((columns.title, columns.labels[place])) for place in used[:-1]),
        Column("Total"),
    ]
    title = "*".join(side.name for side in sides) + " Crosstabulation"
    table = Table(title, heads, [control.title for control in reversed(controls)])
    table.captions = [
        f"Percentages and totals are based on {'respondents' if by_cases else 'responses'}."
    ]
    asked = statistics.asked(args, "CELLS", ("ROW", "COLUMN", "TOTAL"), ())
    for places in product(
        *(np.flatnonzero(control.totals(weights)) for control in reversed(controls))
    ):
        own, outer = weights, []
        for control, place in zip(reversed(controls), places, strict=True):
            own = own * sum(codes == place + 1 for codes in control.answers)
            outer.append(control.labels[place])
        counts = _counts(rows, columns, own, by_cases=by_cases)[:, used]
        contents = [("Count", counts, style.COUNT)]
        bases = {
            "ROW": (f"% within {rows.name}", counts[:, -1:]),
            "COLUMN": (f"% within {columns.name}", counts[-1]),
            "TOTAL": ("% of Total", counts[-1, -1]),
        }
        for name, (head, base) in bases.items():
            contents += [(head, ratio(100 * counts, base), style.PERCENT)] * (name in asked)
        for place in np.flatnonzero(counts[:, -1]):
            is_total = place == len(rows.labels)
            labels = ("Total", "") if is_total else (rows.title, rows.labels[place])
            for head, values, format in contents:
                cells = [Cell(value, format) for value in values[place].tolist()]
                if head == "Count" or head == "% of Total":
                    table.add((*outer, *labels, head), cells)
                elif not is_total:
                    table.add((*outer, *labels, head), cells[:-1])
    return table


def _counts(rows: _Responses, columns: _Responses, weights: Floats, *, by_cases: bool) -> Floats:
    """With the totals in the last row and the last column."""
    shape = (len(rows.labels) + 1, len(columns.labels) + 1)
    pairs = product(rows.answers, columns.answers)
    cells = sum((tabulated(list(pair), shape, weights) for pair in pairs), np.zeros(shape))[1:, 1:]
    right, below, total = cells.sum(axis=1), cells.sum(axis=0), cells.sum()
    if by_cases:
        right, below = (side.totals(weights, once=True) for side in (rows, columns))
        total = weights.sum()
    return np.vstack([np.column_stack([cells, right]), np.append(below, total)])
