"""PRINT and WRITE, which put out lines while the transformations run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from interp import parallel
from interp.arrays import Array, texts
from interp.data.columns import NumberColumn
from interp.data.expression import TEXT, Constant, Function, Node, apply, per_value
from interp.data.groups import group_by
from interp.output.items import Text
from interp.runtime.context import Context
from interp.spss import formats, handles, names, parser, queue
from interp.spss.args import Args, Keywords
from interp.spss.commands.data.compute import require_data
from interp.spss.context import SpssContext
from interp.spss.layout import Field, Placer
from interp.spss.semantics import Binder, stored
from interp.spss.settings import Settings
from interp.spss.signature import command, keywords_in
from interp.spss.slots import Names
from interp.spss.transform.steps import Record
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Name, split_at

_OPTIONS = {name: name for name in ("OUTFILE", "ENCODING", "RECORDS", "TABLE", "NOTABLE")}
# numpy maps a function over only so many arrays at once.
_FIELDS_AT_ONCE = 24
_MOST_BLANK_LINES = 1000


@dataclass(frozen=True)
class _Lines:
    """Commands that name one file share it. No name stands for the output."""

    file: str = ""

    def deliver(self, columns: Sequence[Array], ctx: Context) -> None:
        text = "".join(f"{line}\n" for line in columns[0])
        if not self.file:
            ctx.emit(Text(text, newline=False))
            return
        with handles.writing(ctx, self.file) as path:
            path.write_text(text, encoding="utf-8", errors="replace")


def _gaps(fields: Sequence[Field]) -> list[int]:
    """The blanks before each. There are none if one overwrites an earlier one."""
    ends = [0, *(field.start + field.format.width for field in fields)]
    gaps = [field.start - end for field, end in zip(fields, ends, strict=False)]
    return gaps if min(gaps, default=0) >= 0 else []


def _line(
    fields: Sequence[Field], values: Sequence[Node], start: Node, gaps: list[int], decimal: str
) -> Node:
    """With these fields put on the line so far."""

    def placed(line: str, *given: str) -> str:
        letters = bytearray(line.encode(errors="replace"))
        for field, text in zip(fields, given, strict=True):
            own = text.encode(errors="replace")
            letters = letters.ljust(field.start)
            letters[field.start : field.start + len(own)] = own
        return letters.decode(errors="ignore")

    def one(line: str, *given: float | str) -> str:
        pairs = zip(fields, given, strict=True)
        return placed(line, *[field.format.fitted(value, decimal) for field, value in pairs])

    def fitted(field: Field, given: Any) -> Any:
        if not np.ndim(given):
            return np.frompyfunc(partial(field.format.fitted, decimal=decimal), 1, 1)(given)
        if field.format.is_text or field.format.decimals:
            return texts(field.format.all_fitted(given, decimal))
        # Whole numbers are mostly a few codes.
        groups = group_by([NumberColumn.of(given)])
        return texts(field.format.all_fitted(given.take(groups.first), decimal)).take(groups.codes)

    def many(lines: Any, *given: Any) -> Any:
        cells = list(map(fitted, fields, given))
        if not gaps:
            return np.frompyfunc(placed, len(given) + 1, 1)(lines, *cells)
        spaced = [" " * gap + cell if gap else cell for gap, cell in zip(gaps, cells, strict=True)]
        parts = np.broadcast_arrays(*(np.asarray(part, object) for part in (lines, *spaced)))
        joined = map("".join, zip(*(part.ravel().tolist() for part in parts), strict=True))
        return texts(list(joined)).reshape(parts[0].shape)

    return apply(Function(many, ".+", TEXT, single=one), [start, *values])


def _put_out(args: Args, ctx: SpssContext, *, writing: bool) -> None:
    require_data(ctx)
    head, *rest = split_at(parser.shape(args.rest), "/")
    if head and not rest and (ctx.data.find(head[0].text) or head[0].text.upper() == "ALL"):
        head = ()
    options = Keywords(keywords_in(head, _OPTIONS, args.command.name))
    nodes: dict[str, Node] = {}

    def resolve(items: Names) -> list[str]:
        item = items[0]
        if isinstance(item, Name) and item.name[0] == "$":
            found = {item.name: Binder(ctx).bind(item)}
        else:
            found = {v.name: stored(v) for v in names.variables(items, ctx.data)}
        nodes.update(found)
        return list(found)

    def usual(name: str) -> formats.FieldFormat:
        if name not in ctx.data:
            return formats.named("A11" if nodes[name].kind == TEXT else "F8.0")
        own = ctx.data[name].write_format if writing and not ctx.data[name].is_text else ""
        return formats.named(own) if own else formats.format_of(ctx.data[name])

    placed = Placer(resolve, usual, gap=not writing)
    placed.place(args.rest.after(head[-1].span) if head else args.rest)
    for field in placed.fields:
        if field.name and field.format.is_text != (nodes[field.name].kind == TEXT):
            raise CommandError(f"{field.format} is no format for {field.name}", 109, args.rest)
    channel = _Lines("".join(item.text for item in options.items("OUTFILE")))
    count = max(min(options.number("RECORDS", 1), _MOST_BLANK_LINES), placed.record + 1)
    for record in range(int(count)):
        line: Node = Constant("")
        fields = [field for field in placed.fields if field.record == record]
        gaps = _gaps(fields)
        for part in parallel.stretches(len(fields), _FIELDS_AT_ONCE):
            some = fields[part]
            values = [nodes[field.name] if field.name else Constant(field.text) for field in some]
            line = _line(some, values, line, gaps[part], ctx.part(Settings).decimal)
        queue.add(ctx, Record(channel, (line,)))


@command(None, harmless=True)
def print_(args: Args, ctx: SpssContext) -> None:
    """Put out values of each case as lines of text."""
    _put_out(args, ctx, writing=False)


@command(None, harmless=True)
def write(args: Args, ctx: SpssContext) -> None:
    """Like PRINT, with no blanks between the values."""
    _put_out(args, ctx, writing=True)


@command(None, harmless=True)
def print_space(args: Args, ctx: SpssContext) -> None:
    """Put out empty lines."""
    items = parser.shape(args.rest)
    has_file = len(items) > 2 and items[0].text.upper() == "OUTFILE"
    rest = args.rest.after(items[2].span) if has_file else args.rest
    count = (
        Binder(ctx).number(parser.GRAMMAR.parse("expr", rest))
        if rest.text.strip()
        else Constant(1.0)
    )
    lines = per_value(
        lambda n: "\n" * (int(n) - 1 if 1 <= n <= _MOST_BLANK_LINES else 0), "n", TEXT
    )
    queue.add(ctx, Record(_Lines(items[2].text if has_file else ""), (apply(lines, [count]),)))
