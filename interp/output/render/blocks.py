"""Output items as the blocks of a document, in which everything tabular is a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, TypeAlias

from interp.output.batches import unbatched
from interp.output.charts import Chart
from interp.output.items import Beside, Echo, Heading, Item, Notice, Problem, Summary, Text
from interp.output.render.text import plain
from interp.output.table import Cell, Column, Row, Table, Value


@dataclass(frozen=True)
class Lines:
    kind: Literal["command", "text", "notice", "error"]
    text: str


Block: TypeAlias = Lines | Heading | Table | Chart


def blocks(items: Iterable[Item]) -> Iterator[Block]:
    for is_text, run in groupby(unbatched(items), lambda item: isinstance(item, Text)):
        if not is_text:
            yield from (block for item in run for block in _blocks_of(item))
        elif text := "".join(map(plain, run)).strip("\n"):
            yield Lines("text", text)


def _blocks_of(item: Item) -> Iterator[Block]:
    match item:
        case Echo():
            yield Lines("command", plain(item).strip("\n"))
        case Notice() | Problem():
            yield Lines("error" if isinstance(item, Problem) else "notice", plain(item).strip("\n"))
        case Beside(left, right):
            yield from blocks([left, right])
        case Summary():
            yield from _summary(item)
        case Table():
            yield _tidied(item) if item.look else item
        case Heading() | Chart():
            yield item


def _summary(summary: Summary) -> Iterator[Block]:
    entries = [*summary.left, *summary.entries]
    title, *others = [e.label.strip() for e in entries if e.label.strip() and not e.cell] or [""]
    rows = [Row((entry.label.strip(),), [entry.cell]) for entry in entries if entry.cell]
    if rows:
        yield Table(title, [Column("")], rows=rows, subtitle=others, id=summary.id)
    elif title:
        yield Lines("text", "\n".join([title, *others]))


def _with_remark(row: Row, columns: int) -> list[Value]:
    """In the next cell. In a full row a star, or a word in brackets, marks the last."""
    if len(row.cells) != columns or not row.cells or not row.remark.startswith(("*", "(")):
        return [*row.cells, row.remark]
    *others, last = row.cells
    return [*others, (last if isinstance(last, Cell) else Cell(last))._replace(mark=row.remark)]


def _tidied(table: Table) -> Table:
    """Without the blanks and empty rows that only shape a table in a terminal."""

    def trimmed(labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(" ".join, map(str.split, labels)))

    def tidied(column: Column) -> Column:
        head = trimmed(column.path)
        return column if head == column.path else replace(column, head=head)

    rows: list[Row] = []
    count = len(table.columns)
    for row in table.rows:
        labels, cells = trimmed(row.labels), _with_remark(row, count) if row.remark else row.cells
        if (labels and labels[-1]) or any(cell not in (None, "") for cell in cells):
            # A row that only heads the next ones gives way to their nested labels.
            headed = (
                rows
                and not len(rows[-1].cells)
                and labels[: len(rows[-1].labels)] == rows[-1].labels
            )
            if headed or labels != row.labels or row.remark or len(cells) > count:
                rule = (rows.pop().rule if headed else False) or row.rule
                row = row._replace(labels=labels, cells=cells[:count], rule=rule)
            rows.append(row)
    return replace(
        table,
        title=table.title.strip(),
        columns=list(map(tidied, table.columns)),
        stub=trimmed(table.stub),
        rows=rows,
        look=None,
        subtitle=[line.strip() for line in table.subtitle if line.strip()],
        captions=[line.strip() for line in table.captions if line.strip()],
    )
