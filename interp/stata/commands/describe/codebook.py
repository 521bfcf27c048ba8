"""codebook."""

import re
from collections.abc import Iterator

import numpy as np

from interp.arrays import Array, Floats
from interp.data import missing
from interp.data.columns import Column, NumberColumn, TextColumn
from interp.data.dataset import Dataset, Variable
from interp.data.groups import Groups, group_by, sort_keys
from interp.output.items import Text
from interp.output.numbers import WHOLE, General, shown
from interp.output.table import Column as Heading
from interp.output.table import Ruled, Table
from interp.radix import blocks, changes
from interp.stata import style
from interp.stata.args import Args
from interp.stata.commands.data.notes import notes_of
from interp.stata.context import StataContext
from interp.stata.signature import command
from interp.stats.moments import Moments
from interp.stats.quantiles import Ordered

_SHORT = General(8)
_PERCENTS = (10, 25, 50, 75, 90)
_MARGIN = 24
_EMBEDDED = re.compile(r"[^\s\0][^\S ]*+ \s*+[^\0]")

_PROBLEMS = {
    "cons": "constant (or all missing) vars",
    "labelnotfound": "vars with nonexisting label",
    "notlabeled": "incompletely labeled vars",
    "str_type": "str# vars that may be compressed",
    "str_leading": "string vars with leading blanks",
    "str_trailing": "string vars with trailing blanks",
    "str_embedded": "string vars with embedded blanks",
    "realdate": "noninteger-valued date vars",
}


@command(
    "[varlist] [if] [in] [, Compact Tabulate(integer) Header Notes All dots Problems Mv Detail]",
    lacks="LANGuages LANGuages(string)",
    by="each",
)
def codebook(args: Args, ctx: StataContext) -> None:
    """Describe the values of each variable."""
    args.skip_layout("Mv Detail")
    data = ctx.data.select(args.variables)
    mask = args.mask()
    data = data if mask.all() else data.take(mask)
    if args["problems"]:
        _report_problems(data, ctx)
        return
    if args["compact"]:
        ctx.emit(_compact(data))
        return
    if args["header"] or args["all"]:
        facts = {"Dataset": data.path, "Last saved": data.timestamp, "Label": data.label}
        facts |= {
            "Number of variables": str(len(ctx.data.names)),
            "Number of observations": f"{ctx.data.rows:,}",
        }
        ctx.emit(Text("\n".join(["", *(_line(name, text) for name, text in facts.items())])))
    for variable in data:
        rule, title = (
            "-" * 79,
            f"{variable.name} {variable.label or '(unlabeled)':>{78 - len(variable.name)}}",
        )
        lines = _page(data, variable, args.integer("tabulate", 9))
        ctx.emit(Text("\n".join(["", rule, title, rule, "", *lines])))
        if args["notes"] or args["all"]:
            ctx.emit(
                *(Text(f"{n:>3}.  {text}") for n, text in notes_of(variable.attributes).items())
            )


def _present(variable: Variable) -> Column:
    column = variable.column
    return column.take(~column.is_missing()) if column.has_missing else column


def _distinct(present: Column) -> tuple[Array, Ordered | None]:
    """The values in order, and all of them if they had to be sorted for that. Strings are given
    as their codes.
    """
    if isinstance(present, TextColumn):
        return np.flatnonzero(np.bincount(present.codes)), None
    if present.stored.dtype.kind == "f":
        ordered = Ordered.of(present.stored)
        return ordered.values.compress(changes([ordered.values])), ordered
    return present.values(group_by([present]).first), None


def _compact(data: Dataset) -> Table:
    columns = [Heading("Obs", WHOLE, 6), Heading("Unique", WHOLE, 7)]
    columns += [
        Heading(name, General(9), 10 if name == "Mean" else 7) for name in ("Mean", "Min", "Max")
    ]
    look = Ruled(9, "left", stub_bar=False, top=False)
    table = Table(
        "", [*columns, Heading(" Label", align="left")], ["Variable"], look=look, id="codebook"
    )
    for variable in data:
        present, figures = _present(variable), [np.nan] * 3
        if isinstance(present, NumberColumn) and len(present):
            values = present.floats()
            figures = [float(values.mean()), float(values.min()), float(values.max())]
        table.add(
            variable.name,
            [len(present), len(_distinct(present)[0]), *figures, f" {variable.label}"],
        )
    return table


def _line(name: str, text: str, second: str = "", value: str = "") -> str:
    start = f"{name:>{_MARGIN - 2}}: {text}"
    return f"{start} {second:>{max(62 - len(start), 0)}}: {value}" if second else start


def _page(data: Dataset, variable: Variable, most_tabulated: int) -> Iterator[str]:
    present, storage = _present(variable), style.storage_of(variable)
    (values, ordered), labels = _distinct(present), data.labels_of(variable)
    gaps = variable.column.take(variable.column.is_missing())
    yield _line("Type", f"{'String' if variable.is_text else 'Numeric'} ({storage})")
    if variable.label_set:
        unlabelled = sum(value not in labels for value in values.tolist())
        verb = "is" if unlabelled == 1 else "are"
        but = f", but {style.counted(unlabelled, 'nonmissing value')} {verb} not labeled"
        yield _line("Label", variable.label_set + but * bool(unlabelled))
    yield ""
    if not variable.is_text:
        ends = map(_plain, values[[0, -1]] if len(values) else [np.nan] * 2)
        yield _line("Range", f"[{','.join(ends)}]", "Units", _units(values, storage))
        if len(values) and style.date_unit(variable.format):
            dates = map(style.format_of(variable).text, values[[0, -1]].tolist())
            yield _line("Or equivalently", f"[{','.join(dates)}]")
    tags = missing.tags(gaps.tagged()) if isinstance(gaps, NumberColumn) else np.zeros(len(gaps))
    kind = 'Missing ""' if variable.is_text else "Missing ."
    yield _line("Unique values", f"{len(values):,}", kind, f"{(tags == 0).sum():,}/{data.rows:,}")
    if tags.any():
        coded = f"{np.count_nonzero(tags):,}/{data.rows:,}"
        yield _line("Unique mv codes", str(len(np.unique(tags))), "Missing .*", coded)
    yield ""
    if len(values) <= most_tabulated or not len(present):
        yield from _tabulation(data, variable, group_by([variable.column]))
    elif variable.is_text or labels:
        yield from _examples(data, variable)
    else:
        yield from _spread(Variable("", present).numbers.stored, ordered)
    if variable.is_text:
        for where in _blanks(variable.strings):
            yield f"\n{_line('Warning', f'Variable has {where} blanks.')}"


def _blanks(column: TextColumn) -> list[str]:
    """Where some value has a blank."""
    used = np.zeros(len(column.pool), bool)
    used[column.places] = True
    text = "\0" + column.pool.joined(used)
    found = {"leading": "\0 " in text, "trailing": " \0" in text}
    found["embedded"] = " " in text and bool(_EMBEDDED.search(text))
    return [where for where, present in found.items() if present]


def _plain(value: float) -> str:
    return style.LONG(value) if value == value else missing.name_of(value)


def _units(values: Floats, storage: str) -> str:
    """The largest power of ten of which each of the rising values is a multiple."""
    if not len(values) or not values.any():
        return "1" if len(values) else "."
    top = int(np.log10(np.abs(values[[0, -1]]).max()))
    share = 1.2e-7 if storage == "float" else 1e-15
    for power in range(top + 1, top - 17, -1):
        unit = 10.0 ** max(power, -300)
        parts = (values[rows] for rows in (slice(100), *blocks(values)))
        if all((abs(np.round(p / unit) * unit - p) <= abs(p) * share).all() for p in parts):
            break
    return General(9)(unit)


def _tabulation(data: Dataset, variable: Variable, groups: Groups) -> Iterator[str]:
    labelled = bool(data.labels_of(variable))
    yield _line("Tabulation", "Freq.   Numeric  Label" if labelled else "Freq.  Value")
    for count, value in zip(
        groups.sizes.tolist(), variable.column.values(groups.first).tolist(), strict=True
    ):
        text = f'"{value}"' if isinstance(value, str) else _plain(value)
        if labelled:
            text = f"{text:>8}  {data.value_label(variable, value) or ''}".rstrip()
        yield f"{count:>{_MARGIN + 5},}  {text}"


def _examples(data: Dataset, variable: Variable) -> Iterator[str]:
    keys = sort_keys(variable.column)
    places = [max(data.rows * fifth // 5 - 1, 0) for fifth in range(1, 5)]
    # numpy's usual sort is slow for bytes.
    rising = np.sort(keys, kind="stable" if keys.itemsize == 1 else None)
    rows = np.array([(keys == key).argmax() for key in rising[places]])
    for place, value in enumerate(variable.column.values(rows).tolist()):
        text = f'"{value}"'
        if not isinstance(value, str):
            text = f"{_plain(value):<6}{data.value_label(variable, value) or ''}".rstrip()
        yield " " * _MARGIN + text if place else _line("Examples", text)


def _spread(values: Array, ordered: Ordered | None) -> Iterator[str]:
    moments = Moments(values)
    yield _line("Mean", f"{shown(moments.mean, _SHORT):>7}")
    yield _line("Std. dev.", f"{shown(moments.sd, _SHORT):>7}")
    yield ""
    cuts = np.asarray((ordered or Ordered.of(values)).averaged(np.array(_PERCENTS) / 100)).tolist()
    yield _line("Percentiles", "".join(f"{percent}%".rjust(10) for percent in _PERCENTS)[3:])
    yield " " * _MARGIN + "".join(_SHORT(cut).rjust(10) for cut in cuts)[3:]


def _problems(data: Dataset, variable: Variable) -> Iterator[str]:
    values, labels = _distinct(_present(variable))[0].tolist(), data.labels_of(variable)
    found = {
        "cons": len(values) < 2,
        "labelnotfound": bool(variable.label_set) and not labels,
        "notlabeled": bool(labels) and any(value not in labels for value in values),
    }
    if variable.is_text:
        found["str_type"] = variable.width > max(variable.strings.longest, 1)
        found |= {f"str_{where}": True for where in _blanks(variable.strings)}
    elif style.date_unit(variable.format) not in ("", "c", "C"):
        found["realdate"] = any(value % 1 for value in values)
    return (name for name, present in found.items() if present)


def _report_problems(data: Dataset, ctx: StataContext) -> None:
    found = {variable.name: set(_problems(data, variable)) for variable in data}
    lists = {kind: " ".join(name for name in found if kind in found[name]) for kind in _PROBLEMS}
    columns = [Heading("Variables", width=30, align="left")]
    table = Table("Potential problems in the dataset", columns, ["Potential problem"], look=Ruled())
    for kind, names in lists.items():
        if names:
            table.add(_PROBLEMS[kind], [names])
    ctx.emit(table if table.rows else Text("\nno potential problems found in dataset"))
    ctx.returns(**{kind: names for kind, names in lists.items() if names})
