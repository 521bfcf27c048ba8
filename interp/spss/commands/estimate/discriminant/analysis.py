"""Reads a DISCRIMINANT command, sorts its cases into groups, and chooses its variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from interp.arrays import Bools, Floats, Ints
from interp.data.dataset import Variable
from interp.data.groups import factorize
from interp.spss import parser, style
from interp.spss.args import Args, choice
from interp.spss.criteria import repeated_numbers
from interp.spss.holdout import Holdout
from interp.spss.procedure import Cases, NoStatisticsError
from interp.stats.structure.discriminant import Functions, Scatter, Selection
from interp.stats.sweep import Criteria
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Group, without_commas

# Each stepwise method's measure, its head in tables, and what it does.
METHODS = {
    "WILKS": ("wilks", "Wilks' Lambda", "minimizes the overall Wilks' Lambda"),
    "MAHAL": (
        "mahalanobis",
        "Min. D Squared",
        "maximizes the Mahalanobis distance between the two closest groups",
    ),
    "MAXMINF": ("smallest_f", "Min. F", "maximizes the smallest F ratio between pairs of groups"),
    "MINRESID": (
        "unexplained",
        "Residual Variance",
        "minimizes the sum of the unexplained variation for all pairs of groups",
    ),
    "RAO": ("rao", "Rao's V", "produces the largest increase in Rao's V"),
}
_MOST_GROUPS = 1000


def _grouping(args: Args) -> tuple[Variable, float, float]:
    span = args.required("GROUPS").span
    role, *others = args.roles_in(span, [""])
    details = role.details.get(role.variables[0].name)
    limits = [parser.number(i) for i in without_commas(details.items)] if details else []
    if others or len(role.variables) > 1 or len(limits) != 2 or limits[0] >= limits[1]:
        raise CommandError("GROUPS needs a variable and its range, as in group(1 3)", span=span)
    return role.variables[0], limits[0], limits[1]


def _variables(args: Args) -> tuple[list[Variable], list[Variable]]:
    """Those that a case must have, and those that are analysed."""
    listed = list(dict.fromkeys(args.variables_in(args.required("VARIABLES").span)))
    given = args.all("ANALYSIS")
    if len(given) > 1 or any(isinstance(item, Group) for each in given for item in each.items):
        raise UnsupportedError("an inclusion level, or a second /ANALYSIS,", given[-1].span)
    analysed = list(dict.fromkeys(args.among(listed).variables("ANALYSIS"))) or listed
    if not set(analysed) <= set(listed):
        raise CommandError("ANALYSIS may name only variables of /VARIABLES", span=given[0].span)
    return listed, analysed


def _criteria(args: Args) -> Criteria:
    tolerance = args.number("TOLERANCE", 0.001)
    found = Criteria(args.number("FIN", 3.84), args.number("FOUT", 2.71), True, tolerance)
    if args.all("PIN", "POUT"):
        enter = args.number("PIN", 0.05)
        found = Criteria(enter, args.number("POUT", max(enter, 0.1)), False, tolerance)
    if min(found.enter, found.remove) < 0 or not 1e-12 <= tolerance <= 1:
        raise CommandError("the criteria must be positive, and TOLERANCE at most 1")
    return found


@dataclass(frozen=True, eq=False)
class Analysis:
    """The masks and `codes` cover all the rows of `cases`. -1 is the code of no group."""

    args: Args
    cases: Cases
    grouping: Variable
    variables: Sequence[Variable]
    holdout: Holdout | None
    selected: Bools
    complete: Bools
    in_range: Bools
    values: Floats
    codes: Ints
    scatter: Scatter

    @property
    def all_values(self) -> Floats:
        """The `values` of all the split groups."""
        _, low, high = _grouping(self.args)
        include = self.args.includes_missing
        keys = np.trunc(self.cases.shared_keys(self.grouping, self.values, include=include))
        return np.unique(keys[(keys >= low) & (keys <= high)])

    @classmethod
    def of(cls, args: Args, cases: Cases) -> "Analysis":
        (grouping, low, high), (listed, variables) = _grouping(args), _variables(args)
        include, holdout = args.includes_missing, Holdout.read(args, cases)
        group = np.trunc(cases.floats(grouping, include=include))
        in_range = (group >= low) & (group <= high)
        complete = cases.listwise(listed, include=include).mask[cases.sample.rows]
        selected = (
            holdout.selected(cases, include=include) if holdout else np.ones(len(group), bool)
        )
        used = np.flatnonzero(in_range & complete & selected)
        groups = factorize(group[used])
        if groups.count > _MOST_GROUPS:
            raise CommandError(f"DISCRIMINANT takes at most {_MOST_GROUPS:,} groups", 134)
        if groups.count < 2 or groups.sums(cases.sample.each_weight[used]).sum() <= groups.count:
            raise NoStatisticsError(
                "There are fewer than two non-empty groups, or no more cases than groups. "
                "This command is not executed."
            )
        values = group[used[groups.first]]
        codes = np.minimum(np.searchsorted(values, group), len(values) - 1)
        codes[values[codes] != group] = -1
        columns = [cases.deferred(variable, include=include) for variable in variables]
        scatter = Scatter.of(
            columns, [used[rows] for rows in groups.members()], cases.sample.weights
        )
        masks = selected, complete, in_range
        return cls(args, cases, grouping, variables, holdout, *masks, values, codes, scatter)

    @property
    def used(self) -> Bools:
        return self.selected & self.complete & self.in_range

    def asks(self, keyword: str) -> bool:
        given = self.args.keywords("STATISTICS")
        bare = "STATISTICS" in self.args and not given and keyword in ("MEAN", "STDDEV", "UNIVF")
        return keyword in given or "ALL" in given or bare

    @cached_property
    def titles(self) -> list[str]:
        return list(map(style.title_of, self.variables))

    @cached_property
    def labels(self) -> list[str]:
        return [self.cases.label(self.grouping, value) for value in self.values]

    @property
    def group_title(self) -> str:
        return style.title_of(self.grouping)

    @cached_property
    def method(self) -> str:
        if "METHOD" not in self.args:
            return "DIRECT"
        return choice(self.args.required("METHOD").items[0], ["DIRECT", *METHODS])

    @cached_property
    def criteria(self) -> Criteria:
        return _criteria(self.args)

    @property
    def max_steps(self) -> int:
        return int(min(max(self.args.number("MAXSTEPS", 2 * len(self.variables)), 0), 10_000))

    @cached_property
    def steps(self) -> list[Selection]:
        """From the empty one."""
        empty = Selection.empty(self.scatter)
        if self.method == "DIRECT":
            return [empty, empty.with_all(self.criteria)]
        moves = empty.steps(METHODS[self.method][0], self.criteria, self.args.number("VIN", 0.0))
        return [empty, *islice(moves, self.max_steps)]

    @cached_property
    def chosen(self) -> list[int]:
        return sorted(self.steps[-1].chosen)

    @cached_property
    def functions(self) -> Functions:
        return Functions.of(self.scatter.on(self.chosen))

    @cached_property
    def priors(self) -> Floats:
        """Listed values, such as `2*.25, .5`, go with the groups that have cases."""
        given, groups = self.args.get("PRIORS"), len(self.values)
        items = without_commas(given.items) if given else []
        if not items or not parser.is_number(items[0]):
            by_size = bool(items) and choice(items[0], ("EQUAL", "SIZE")) == "SIZE"
            return self.scatter.n / self.scatter.n.sum() if by_size else np.full(groups, 1 / groups)
        found = repeated_numbers(items)
        if len(found) != groups or found.min() < 0 or not 0 < found.sum() < np.inf:
            raise CommandError(f"PRIORS needs a probability for each of the {groups} groups")
        return np.asarray(found / found.sum())
