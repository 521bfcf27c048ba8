"""The one mechanism by which procedures obey TEMPORARY, FILTER, WEIGHT and SPLIT FILE."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import TypeAlias, cast

import numpy as np

from interp.arrays import ALL, Array, Bools, Floats, Ints, Rows
from interp.data.columns import NumberColumn, TextColumn
from interp.data.dataset import Dataset, Variable
from interp.deferred import Readable, changed
from interp.models.sample import Sample
from interp.output.items import Heading, Item, Notice
from interp.spss import (
    bootstrapping,
    datasets,
    matrix_files,
    names,
    parser,
    queue,
    side_files,
    splitting,
    style,
)
from interp.spss.args import Args, Keywords
from interp.spss.context import SpssContext
from interp.spss.signature import Definition
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Item as Token

_NO_CASES = "No cases were input to this procedure: there are none, or all are filtered out."


class NoStatisticsError(CommandError):
    """The cases allow no analysis. SPSS gives a warning and goes on to the next split group."""


@dataclass
class _Saved:
    """New variables, filled in one split group after another."""

    # Of all the groups.
    sample: Sample
    variables: dict[str, tuple[Variable, Floats]] = field(default_factory=dict)
    categories: dict[str, Floats] = field(default_factory=dict)

    @property
    def data(self) -> Dataset:
        return self.sample.data


@dataclass(frozen=True, eq=False)
class Cases:
    """One split group, or the whole file, or many groups in lockstep.

    `sample` is what FILTER and WEIGHT leave of it.
    `include` counts user-missing values as valid, as /MISSING=INCLUDE does.
    """

    sample: Sample
    # Where `data` lies in the file.
    _rows: slice | Ints
    _saved: _Saved

    @property
    def offset(self) -> int:
        """The row of the file at which this group starts."""
        assert isinstance(self._rows, slice)
        return self._rows.start or 0

    @property
    def data(self) -> Dataset:
        return self.sample.data

    @property
    def file(self) -> Dataset:
        """All the split groups."""
        return self._saved.data

    def valid(self, variable: Variable, *, include: bool = False) -> Bools:
        """For each row of the sample. A blank string is valid."""
        rows, variable = self.sample.rows, self.data[variable.name]
        gaps = np.zeros(self.sample.size, bool)
        if not variable.is_text and variable.column.has_missing:
            gaps = variable.column.is_missing(rows)
        if variable.user_missing and not include:
            gaps = gaps | variable.is_user_missing(rows)
        return ~gaps

    def listwise(self, variables: Iterable[Variable], *, include: bool = False) -> Sample:
        """The cases that are valid on all of these."""
        keep, listed = np.ones(self.sample.size, bool), [self.data[v.name] for v in variables]
        incomplete = set(self.sample.incomplete(v.name for v in listed if not v.is_text))
        for variable in listed:
            if variable.name in incomplete or variable.user_missing:
                keep &= self.valid(variable, include=include)
        return self.sample.where(keep)

    def floats(self, variable: Variable, *, include: bool = False) -> Floats:
        """For each row of the sample, NaN where it is not valid."""
        values = self.sample.floats(variable.name)
        if variable.user_missing and not include:
            return np.where(variable.user_missing.covers(values), np.nan, values)
        return values

    def deferred(self, variable: Variable, *, include: bool = False) -> Readable:
        """Like `floats`, for a calculation that reads many variables a block at a time."""
        values, missing = self.sample.deferred(variable.name), variable.user_missing
        if missing and not include:
            return changed(values, lambda x: np.where(missing.covers(x), np.nan, x))
        return values

    def label(self, variable: Variable, key: float) -> str:
        """The label of a category, given one of its column's `keys`."""
        return style.value_label(self.data, variable, self.value(variable, key))

    def labels(self, variable: Variable, rows: Rows) -> list[str]:
        """Of its value in each of some rows of the data."""
        return style.value_labels(self.data, variable, self.data[variable.name].column.values(rows))

    def value(self, variable: Variable, key: float) -> float | str:
        column = self.data[variable.name].column
        return str(column.levels[int(key)]) if isinstance(column, TextColumn) else float(key)

    def shared_keys(self, variable: Variable, keys: Floats, *, include: bool) -> Floats:
        """`keys`, or under SPLIT FILE the valid keys of all the groups, in ascending order.

        The groups share the variables that are saved for each category, and some may lack one.
        """
        saved, name = self._saved, variable.name
        if self.data.split_by and name not in saved.categories:
            valid = Cases(saved.sample, ALL, saved).listwise([variable], include=include)
            saved.categories[name] = np.unique(valid.column(name).keys())
        return saved.categories.get(name, keys)

    def free_name(self, stem: str, skip: int = 0) -> str:
        """PRE_1, or the next number that is free. `skip` leaves some for earlier equations."""
        free = (name for n in count(1) if not self._saved.data.find(name := f"{stem}_{n}"))
        return next(islice(free, skip, None))

    def new_name(self, given: Keywords, keyword: str, stem: str) -> str:
        """The name in `/SAVE=PRED(name)`, or else a free one."""
        if not given.items(keyword):
            return self.free_name(stem)
        first = given.items(keyword)[0]
        return names.new_names(parser.GRAMMAR.parse("variables", first.span))[0]

    def save(
        self,
        name: str,
        sample: Sample,
        values: Array,
        label: str = "",
        format: str = "F11.5",
        *,
        overwrite: bool = False,
    ) -> None:
        """Add a variable to the file, with values for the rows of a sample of this group."""
        saved = self._saved
        if old := saved.data.find(name):
            if not overwrite or old.is_text:
                raise CommandError(f"variable {name} exists already", 110)
            name = old.name
            saved.variables.setdefault(name, (replace(old, label=label), old.floats().copy()))
        if name not in saved.variables:
            variable = Variable(name, NumberColumn.blank(0), label, format)
            saved.variables[name] = variable, np.full(saved.data.rows, np.nan)
        variable, whole = saved.variables[name]
        if variable.label != label:
            raise CommandError(
                f"{name} would be '{variable.label}' in one split group and '{label}' in another",
                hint="save it for one group at a time, with FILTER",
            )
        own = whole[self._rows]
        own[sample.rows] = values
        whole[self._rows] = own

    def save_category(
        self, name: str, sample: Sample, keys: Floats, label: str, like: Variable
    ) -> None:
        """Like `save`, for `keys` of another variable, whose type and value labels it takes."""
        self.save(name, sample, keys, label)
        labels = self.data.labels_of(like)
        variable = Variable(name, like.column, label, like.format, like.width, labels)
        self._saved.variables[name] = variable, self._saved.variables[name][1]


def with_whole_weights(cases: Cases, ctx: SpssContext) -> Cases:
    """For the procedures that round each case weight, and leave out a case below one half."""
    if cases.sample.weights is None:
        return cases
    weights = np.floor(cases.sample.weights + 0.5)
    if (weights != cases.sample.weights).any():
        ctx.emit(Notice("Warning: this procedure rounds each case weight to a whole number."))
    return replace(cases, sample=replace(cases.sample, weights=weights).where(weights > 0))


Analysis: TypeAlias = Callable[[Args, Cases, SpssContext], None]


def procedure(
    signature: str | None,
    *,
    heading: str = "",
    default: str = "",
    lacks: str = "",
    skips: Sequence[str] = (),
    matrices: str = "",
    zero_weights: bool = False,
    together: Callable[[Args], bool] | bool = False,
) -> Callable[[Analysis], Definition]:
    """Like `command`, for one that reads the data. It is called once for each split group.

    `skips` names the subcommands that write side files, which are left out with a notice.
    `matrices` is "IN" if /MATRIX can stand in for the cases, and "OUT" if the analysis writes it.
    `zero_weights` keeps cases of weight 0, which describe the empty cells of a table.
    `together` says whether, or with which arguments, it can run on split groups in lockstep.
    """

    whole = signature and " ".join([signature, *(f"/{name}=any" for name in skips)])

    def define(analysis: Analysis) -> Definition:
        def action(args: Args, ctx: SpssContext) -> None:
            matrix = matrix_files.target(args, matrices) if matrices else None
            if matrix and all(matrix_files.target(args, way) for way in ("IN", "OUT")):
                raise UnsupportedError("/MATRIX with both IN and OUT")
            for given in args.all(*skips):
                if not (matrix and given.name == "MATRIX"):
                    side_files.skip_subcommand(args.command.name, given, ctx)
            source = matrix if matrices == "IN" else None
            _run(analysis, heading, args, ctx, zero_weights, source, together)
            if matrix and (data := ctx.part(matrix_files.Replacement).data):
                ctx.put(matrix_files.Replacement())
                datasets.start(ctx, data)

        def rehearsal(args: Args, ctx: SpssContext) -> None:
            # The blank context serves as blank cases too.
            if not (matrices == "IN" and matrix_files.target(args, "IN")):
                analysis(args, cast(Cases, ctx), ctx)

        action.__doc__ = analysis.__doc__
        return Definition(action, whole, default, lacks, True, rehearsal=rehearsal)

    return define


def selected(data: Dataset, ctx: SpssContext, zero_weights: bool = False) -> Sample:
    """The cases that pass the filter and have a positive weight."""

    def usable(name: str) -> Floats:
        variable = data[name]
        values = variable.floats()
        return (
            np.where(variable.is_user_missing(), np.nan, values)
            if variable.user_missing
            else values
        )

    mask = np.abs(usable(data.filter)) > 0 if data.filter else np.ones(data.rows, bool)
    if not data.weight:
        return Sample(data, mask)
    weights = usable(data.weight)
    counted = weights >= 0 if zero_weights else weights > 0
    if (mask & ~counted).any():
        ctx.emit(Notice("Warning: cases with a zero, negative or missing weight are left out."))
    mask &= counted
    return Sample(data, mask, weights[mask], "fweight")


def _run(
    analysis: Analysis,
    heading: str,
    args: Args,
    ctx: SpssContext,
    zero_weights: bool,
    matrix: Token | None,
    together: Callable[[Args], bool] | bool,
) -> None:
    plan = ctx.part(queue.Pending).bootstrap
    with queue.reading(ctx) as data:
        if matrix:
            args, data = matrix_files.as_cases(matrix, args, data, ctx)
        if not data.variables:
            raise CommandError(
                f"{args.command.name} needs data", hint="use GET, or the option --data"
            )
        sample = selected(data, ctx, zero_weights)
        saved = _Saved(sample)

        def output(cases: Cases) -> list[Item]:
            with ctx.diverted() as items:
                try:
                    if not cases.sample.size:
                        raise NoStatisticsError(_NO_CASES)
                    analysis(args, cases, ctx)
                except NoStatisticsError as warning:
                    items.append(style.warnings(warning.message))
            return items

        def resampled(sample: Sample) -> list[Item]:
            return output(Cases(sample, ALL, _Saved(saved.sample)))

        def of_group(sample: Sample, rows: slice | Ints) -> list[Item]:
            ctx.data = sample.data
            items = output(Cases(sample, rows, saved))
            if plan and bootstrapping.applies(args, sample, ctx):
                items = bootstrapping.pooled(plan, items, sample, resampled, ctx)
            return items

        if data.split_by and sample.size:
            in_lockstep = not plan and (together(args) if callable(together) else together)
            items = splitting.outputs(sample, of_group, together=in_lockstep)
        else:
            items = of_group(sample, ALL)
        ctx.emit(*[Heading(heading)] * bool(heading), *items)
    if saved.variables and plan:
        ctx.skip("no variable is saved under BOOTSTRAP, as in SPSS.")
        return
    if saved.variables and data.rows != ctx.data.rows:
        raise CommandError("variables cannot be saved while a temporary selection is in effect")
    for variable, values in saved.variables.values():
        ctx.data = ctx.data.with_variables(_filled(variable, values))


def _filled(variable: Variable, keys: Floats) -> Variable:
    if not variable.is_text:
        return replace(variable, column=NumberColumn.of(keys))
    strings = [*variable.strings.levels, ""]
    codes = np.nan_to_num(keys, nan=len(strings) - 1).astype(np.intp)
    return replace(variable, column=TextColumn.coded(codes, strings))
