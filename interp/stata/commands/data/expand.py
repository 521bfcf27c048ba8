"""Commands that add rows: expand, expandcl, fillin, insobs and range."""

import math
from dataclasses import replace

import numpy as np

from interp import memory
from interp.arrays import ALL, Bools, Floats, repeats, starts_of
from interp.data.blocks import Frame
from interp.data.dataset import MAX_ROWS, Dataset
from interp.data.evaluate import evaluate
from interp.data.expression import Apply, Constant, Function
from interp.data.groups import group_by
from interp.output.items import Text
from interp.radix import order_of
from interp.stata import parser, store, style, varlists
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.semantics import Binder, scalar_number
from interp.stata.signature import command
from interp.syntax.errors import CommandError
from interp.syntax.nodes import is_symbol, span_of


def check_rows(rows: float) -> int:
    # Each new row needs at least the 8 bytes that say where it comes from.
    most = min(MAX_ROWS, memory.installed() // 8)
    if not rows <= most:
        hint = f"the result would have {rows:,.0f}, and this machine can hold {most:,}"
        raise CommandError("no room to add more observations", 901, hint=hint)
    return int(rows)


@command("anything [if] [in] [, GENerate(name)]")
def expand(args: Args, ctx: StataContext) -> None:
    """Add copies of rows, at the end."""
    items = args.items[is_symbol(args.items[0], "=") :]
    data, frame = ctx.data, args.frame()
    node = Binder(ctx).number(parser.expression(span_of(items)))
    # A constant stands once for all the rows.
    times, each = (
        (np.array([node.value]), frame.size)
        if isinstance(node, Constant)
        else (evaluate(node, frame), 1)
    )
    for odd, what in ((np.isnan(times), "missing"), (times < 0, "negative"), (times == 0, "zero")):
        if count := each * int(np.count_nonzero(odd)):
            counts = style.counted(count, f"{what} count")
            ctx.emit(Text(f"({counts} ignored; observation{'s' * (count > 1)} not deleted)"))
    extra = times + 0.5
    np.fmax(np.floor(extra, out=extra), 1, out=extra)
    extra -= 1
    if added := check_rows(data.rows + each * extra.sum()) - data.rows:
        copies = (
            frame.rows if (extra == 1).all() else frame.row_numbers().repeat(extra.astype(np.intp))
        )
        ctx.data = data.spliced([ALL, copies])
    if args["generate"]:
        is_copy = np.arange(ctx.data.rows) >= data.rows
        ctx.data = ctx.data.with_variables(
            store.whole_variable(store.new_name(args, "generate"), is_copy)
        )
    ctx.emit(Text(f"({style.counted(added, 'observation')} created)"))


@command("anything [if] [in], CLuster(varlist) GENerate(name)")
def expandcl(args: Args, ctx: StataContext) -> None:
    """Add copies of clusters of rows, and number the clusters anew."""
    name, data, frame = store.new_name(args, "generate"), ctx.data, args.frame()
    items = args.items[is_symbol(args.items[0], "=") :]
    times = np.ones(data.rows)
    times[frame.rows] = evaluate(Binder(ctx).number(parser.expression(span_of(items))), frame)
    times = np.fmax(np.floor(times + 0.5), 1)
    clusters = group_by([data[each].column for each in args.option_variables("cluster")])
    if (times != times[clusters.first][clusters.codes]).any():
        raise CommandError("expression is not constant within clusters", 198)
    check_rows(times.sum())
    copies, places = repeats(times.astype(np.intp) - 1)
    numbers = clusters.spread(starts_of(times[clusters.first]) + 1)
    numbers = np.append(numbers, numbers.take(copies) + places + 1)
    ctx.data = data.spliced([ALL, copies]).with_variables(store.whole_variable(name, numbers))
    ctx.emit(Text(f"({style.counted(len(copies), 'observation')} created)"))


def with_all_combinations(data: Dataset, names: list[str]) -> tuple[Dataset, Bools]:
    """Sorted, with a row for each combination of the variables' values; and which rows are new."""
    factors = [group_by([data[name].column]) for name in names]
    shape = [factor.count for factor in factors]
    cells = np.zeros(data.rows, np.intp)
    size = check_rows(math.prod(map(float, shape)))
    for factor in factors:
        cells = cells * factor.count + factor.codes
    absent = np.flatnonzero(np.bincount(cells, minlength=size) == 0)
    cells = np.concatenate([cells, absent])
    order = order_of([cells])
    cells, is_new = cells.take(order), order >= data.rows
    filled = data.without(names).extended(data.rows + 1).take(np.minimum(order, data.rows))
    for name, factor in zip(reversed(names), reversed(factors), strict=True):
        cells, codes = np.divmod(cells, max(factor.count, 1))
        column = data[name].column.take(factor.first).take(codes)
        filled = filled.with_variables(replace(data[name], column=column))
    return replace(filled.select(data.names), sorted_by=tuple(names)), is_new


@command("varlist(min=2)")
def fillin(args: Args, ctx: StataContext) -> None:
    """Add rows so that every combination of some variables occurs."""
    name = varlists.check_new("_fillin", ctx)
    data, is_new = with_all_combinations(ctx.data, list(dict.fromkeys(args.variables)))
    ctx.data = data.with_variables(store.whole_variable(name, is_new))


@command("anything [, Before(integer) After(integer)]")
def insobs(args: Args, ctx: StataContext) -> None:
    """Insert rows of missing values."""
    data, count = ctx.data, scalar_number(parser.expression(span_of(args.items)), ctx)
    at = args.integer("before", 0) - 1 if args["before"] else args.integer("after", data.rows)
    if not count >= 1 or not 0 <= at <= data.rows:
        raise CommandError("observation numbers out of range", 198)
    added = check_rows(data.rows + count) - data.rows
    ctx.data = data.spliced([slice(at), added, slice(at, None)])
    ctx.emit(Text(f"({style.counted(added, 'observation')} added)"))


@command("anything")
def range_(args: Args, ctx: StataContext) -> None:
    """Create a variable of evenly spaced numbers."""
    first, *others = parser.words(args.items)
    if len(others) not in (2, 3):
        raise CommandError("invalid syntax", 198, hint="the form is: range newvar first last [obs]")
    name = varlists.check_new(first[0].text, ctx, first[0].span)
    start, end, *count = (scalar_number(parser.expression(span_of(w)), ctx) for w in others)
    if not (count[0] if count else ctx.data.rows) >= 2:
        raise CommandError("range needs at least 2 observations", 198)
    rows = check_rows(count[0]) if count else ctx.data.rows
    if rows > ctx.data.rows:
        ctx.emit(Text(f"Number of observations (_N) was {ctx.data.rows:,}, now {rows:,}."))
        ctx.data = ctx.data.extended(rows)
    step = (end - start) / (rows - 1)

    def spaced(frame: Frame) -> Floats:
        places = frame.row_numbers()
        values = places * step + start
        values[places.searchsorted(rows - 1) :] = end + 0 * step
        return values

    node = Apply(Function(spaced, "", framed=True), ())
    store.add(store.computed(name, node, Frame(ctx.data, slice(0, rows)), ctx), ctx)
