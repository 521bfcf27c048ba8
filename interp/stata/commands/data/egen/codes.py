"""The egen functions that number groups and classes, or continue a pattern."""

from dataclasses import replace

import numpy as np

from interp.arrays import Array, Bools, ratio
from interp.data.columns import NumberColumn
from interp.data.dataset import Variable
from interp.data.groups import Groups, group_by
from interp.data.join import placed
from interp.data.storage import narrowest
from interp.numbering import reached
from interp.radix import gathered
from interp.stata import parser, style, varlists
from interp.stata.commands.data.egen.call import Call, Function
from interp.stats.quantiles import Ordered
from interp.syntax.errors import CommandError
from interp.syntax.nodes import span_of

# Above this a float no longer holds every whole number.
_FLOAT_INTEGERS = 2**24


def _combinations(call: Call) -> tuple[Bools, Groups]:
    """The rows that count, and their groups."""
    columns = [variable.column for variable in call.variables]
    used = np.ones(call.frame.size, bool)
    for column in () if call.args["missing"] else columns:
        if column.has_missing:
            used &= ~column.is_missing()
    return used, group_by(columns, slice(None) if used.all() else used)


def _labelled(
    call: Call, variable: Variable, name: str, labels: dict[float | str, str]
) -> Variable:
    ctx = call.args.ctx
    ctx.data = replace(
        ctx.data, label_sets={**ctx.data.label_sets, varlists.check_name(name): labels}
    )
    return replace(variable, label_set=name)


def _group(call: Call) -> Variable:
    args, data = call.args, call.args.ctx.data
    used, groups = _combinations(call)
    whole = args["autotype"] or groups.count > _FLOAT_INTEGERS
    storage = narrowest(np.array([float(groups.count)])) if whole else ""
    label = f"group({' '.join(variable.name for variable in call.variables)})"

    def by_row(numbers: Array) -> Array:
        column = placed(NumberColumn(groups.spread(numbers)), used)
        return Variable("", column).numbers.stored

    variable = replace(
        call.looked_up(np.arange(groups.count) + 1, by_row, storage), label=label[:80]
    )
    if not args["label"] and not args["lname"]:
        return variable
    rows, longest = np.flatnonzero(used)[groups.first], args.integer("truncate", None)
    parts = [
        [text[:longest] for text in style.value_texts(data, each, each.column.take(rows))]
        for each in call.variables
    ]
    texts = enumerate(map(" ".join, zip(*parts, strict=True)), 1)
    name = args.text("lname") or args.text("label") or call.name
    return _labelled(call, variable, name, {float(code): text for code, text in texts})


def _tag(call: Call) -> Variable:
    used, groups = _combinations(call)
    tags = np.zeros(len(used), bool)
    tags[groups.first if used.all() else np.flatnonzero(used)[groups.first]] = True
    return replace(call.flags(tags), label=f"tag({call.text})"[:80])


def _cut(call: Call) -> Variable:
    args, values = call.args, call.values
    if args["at"] == args["group"]:
        raise CommandError("specify either at() or group()", 198)
    if args["at"]:
        cuts = np.array(args.numbers("at"))
        cuts[np.isnan(cuts)] = np.inf
        if len(cuts) < 2 or not (cuts[1:] > cuts[:-1]).all():
            raise CommandError(
                "at() needs two or more numbers in ascending order", 124, args.inside("at")
            )
    else:
        count, present = args.integer("group", 0), values[~np.isnan(values)]
        if not 1 <= count <= len(present):
            raise CommandError("group() must be between 1 and the number of values", 198)
        inner = Ordered.of(present).averaged(np.arange(1, count) / count)
        cuts = np.array([present.min(), *np.asarray(inner), np.inf])
    coded = args["icodes"] or args["label"] or args["group"]
    # Before the first cut and from the last one on, there is no class.
    results = np.array([np.nan, *(range(len(cuts) - 1) if coded else cuts[:-1]), np.nan])
    variable = call.looked_up(results, lambda table: gathered(table, reached(cuts, values)))
    if not args["label"]:
        return variable
    lows = enumerate(cuts[:-1].tolist())
    return _labelled(
        call, variable, call.name, {float(n): f"{style.COEFFICIENT(c)}-" for n, c in lows}
    )


def _fill(call: Call) -> Variable:
    """The shortest pattern that repeats, rising by a fixed amount each time round."""
    given = np.array(parser.numlist(span_of(call.args.items)))
    if not isinstance(call.rows, slice):
        raise CommandError("if and in not allowed with fill()", 101)
    for period in range(1, len(given)):
        rises = given[period:] - given[:-period]
        if np.allclose(rises, rises[0], rtol=1e-9, atol=0) and (len(rises) > 1 or period == 1):
            rounds, places = np.divmod(np.arange(call.frame.size), period)
            return call.numbers(given.take(places) + rounds * rises[0])
    hint = "give the pattern twice, as in fill(1 1 2 2)"
    raise CommandError("fill() found no pattern in the numbers", 198, hint=hint)


def _ma(call: Call) -> Variable:
    span = call.args.integer("t", 3)
    if span < 1 or span % 2 == 0 or span > len(call.values):
        raise CommandError("t() must be odd, and at most the number of observations", 198)
    padded = np.pad(call.values, span // 2, constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, span)
    if not call.args["nomiss"]:
        return call.numbers(windows.mean(axis=1))
    return call.numbers(ratio(np.nansum(windows, axis=1), (~np.isnan(windows)).sum(axis=1)))


FUNCTIONS = {
    "cut": Function(_cut, "at(numlist) Group(integer) ICodes LABel"),
    "fill": Function(_fill),
    "group": Function(_group, "Missing Label Label(name) LName(name) Truncate(integer) AUTOtype"),
    "ma": Function(_ma, "t(integer) NOMiss"),
    "tag": Function(_tag, "Missing"),
}
