"""The table model: raw values under nested row and column labels."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import repeat
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, cast

from interp.arrays import Floats
from interp.lockstep import as_lists, is_many
from interp.output.numbers import PLAIN, Format

Align: TypeAlias = Literal["left", "right", "center"]
Path: TypeAlias = tuple[str, ...]
Head = TypeVar("Head", bound=Hashable)


class Cell(NamedTuple):
    """A value with a format of its own, footnotes, or a mark such as `**`.

    None is shown as blank and NaN as a dot.
    """

    value: float | str | None
    format: Format | None = None
    notes: tuple[str, ...] = ()
    mark: str = ""


Value: TypeAlias = float | str | Cell | None


def as_path(labels: str | Iterable[str]) -> Path:
    return (cast(str, labels),) if isinstance(labels, str) or is_many(labels) else tuple(labels)


@dataclass(frozen=True)
class Column:
    """Neighbours whose heads start alike share a spanning head: `("95% CI", "Lower")`.

    In a Ruled table a head may have several lines, `width` is the least width including the gap
    on the left, and `bar` puts a vertical rule before the column.
    """

    head: str | Path
    format: Format = PLAIN
    width: int = 0
    align: Align = "right"
    bar: bool = False
    notes: tuple[str, ...] = ()

    @property
    def path(self) -> Path:
        return as_path(self.head)


class Row(NamedTuple):
    """Neighbours whose labels start alike share those labels. `rule` draws a line above.

    In a Ruled table, `align` places this row's label and `remark` follows its last value.
    """

    labels: Path
    cells: Sequence[Value]
    rule: bool = False
    align: Align | None = None
    remark: str = ""
    notes: tuple[str, ...] = ()


# Long tables have many, and these are twice as quick as a call of the class.
_row: Callable[[Any], Row] = partial(tuple.__new__, Row)
_cell: Callable[[Any], Cell] = partial(tuple.__new__, Cell)


def cells_of(values: Iterable[float | str | None], formats: Iterable[Format | None]) -> list[Any]:
    return list(map(_cell, zip(values, formats, repeat(()), repeat(""), strict=False)))


def rows_of(labels: Iterable[Path], cells: Iterable[Sequence[Value]], like: Row) -> Iterator[Row]:
    return map(_row, zip(labels, cells, *map(repeat, like[2:]), strict=False))


@dataclass(frozen=True)
class Ruled:
    """Stata's look in a terminal: fixed widths, a bar after the row labels, and few rules."""

    # The least width of the row labels, without the blank before the bar.
    stub_width: int = 12
    stub_align: Align = "right"
    stub_bar: bool = True
    top: bool = True
    under_head: bool = True
    bottom: bool = True
    # A frame all round, as `list` draws.
    box: bool = False
    # A bar after the last column, as `tabulate` draws when it has no totals.
    end_bar: bool = False
    indent: int = 0
    # Blanks after the last column that the rules cover too.
    overhang: int = 0
    # The lines over the columns, where Stata's do not simply line up with them.
    heading: tuple[str, ...] | None = None
    # Show only each row's last label: the others are in rows of their own.
    flat: bool = False
    blank_before: bool = True


@dataclass(frozen=True)
class Listing(Ruled):
    """The look of Stata's `list`: row numbers outside the frame, and columns as narrow as their
    values. Rows too wide for `linesize` get a frame each, unless `per_row` decides.
    """

    linesize: int = 80
    per_row: bool | None = None
    # Heads longer than this and than the column's values are shortened.
    head_width: int = 8
    heads: bool = True
    gap: str = "   "


@dataclass
class Table:
    """Without a `look` it is drawn as an SPSS pivot table."""

    title: str
    columns: Sequence[Column]
    # The heads over the row labels.
    stub: Sequence[str] = ()
    rows: list[Row] = field(default_factory=list)
    # Lines between the title and the table, and lines under it.
    subtitle: Sequence[str] = ()
    captions: Sequence[str] = ()
    # Footnotes on the title. All footnotes are lettered in the order they first appear.
    notes: tuple[str, ...] = ()
    look: Ruled | None = None
    # A stable name for programs that read the output, where the title is empty or varies.
    id: str = ""

    def add(
        self,
        labels: str | Iterable[str],
        cells: Sequence[Value] = (),
        *,
        rule: bool = False,
        align: Align | None = None,
        remark: str = "",
        notes: tuple[str, ...] = (),
    ) -> None:
        """Add a row. It may have fewer cells than there are columns."""
        self.rows.append(_row((as_path(labels), cells, rule, align, remark, notes)))

    def add_rows(
        self,
        labels: Iterable[Path],
        cells: Iterable[Sequence[Value]],
        rules: Iterable[bool] = repeat(False),
    ) -> "Table":
        """Quicker than to add each of many."""
        plain = repeat(None), repeat(""), repeat(())
        self.rows += map(_row, zip(labels, cells, rules, *plain, strict=False))
        return self

    def with_rows(self, rows: list[Row]) -> "Table":
        copy = object.__new__(Table)
        copy.__dict__ = self.__dict__ | {"rows": rows}
        return copy

    def add_matrix(self, labels: Iterable[str], matrix: Floats, under: Path = ()) -> "Table":
        """Add a row for each of the matrix's."""
        paths = [(*under, label) for label in labels]
        assert len(paths) == len(matrix)
        return self.add_rows(paths, as_lists(matrix, 2))


def stacked(tables: Sequence[Table], stub: Path, labels: Sequence[Path]) -> Table:
    """One table from several, each under its own leftmost row labels."""
    columns: dict[tuple[Path, int], Column] = {}
    keyed: list[list[tuple[Path, int]]] = []
    heads = None
    for table in tables:
        heads, before = [column.head for column in table.columns], heads
        if heads == before:
            keyed.append(keyed[-1])
            continue
        keyed.append(keys := numbered(column.path for column in table.columns))
        # A column that earlier tables lack goes after the one it follows here.
        for place, key in enumerate(keys):
            if key not in columns:
                entries = list(columns.items())
                at = list(columns).index(keys[place - 1]) + 1 if place else 0
                columns = dict([*entries[:at], (key, table.columns[place]), *entries[at:]])
    rows, order, formats = [], list(columns), [column.format for column in columns.values()]
    for table, keys, outer in zip(tables, keyed, labels, strict=True):
        fits = keys == order and formats == [column.format for column in table.columns]
        for own, cells, *rest in table.rows:
            if not fits:
                placed = {
                    key: value if isinstance(value, Cell) else Cell(value, column.format)
                    for key, column, value in zip(keys, table.columns, cells, strict=False)
                }
                cells = list(map(placed.get, columns))
            elif len(cells) != len(order):
                cells = [*cells, *[None] * len(order)][: len(order)]
            rows.append(_row((outer + own, cells, *rest)))
    return replace(
        tables[0],
        columns=list(columns.values()),
        stub=(*stub, *tables[0].stub),
        rows=rows,
        captions=list(dict.fromkeys(line for table in tables for line in table.captions)),
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
    )


def numbered(heads: Iterable[Head]) -> list[tuple[Head, int]]:
    """Each with how many before it are the same, which makes keys of labels that repeat."""
    seen, keys = Counter[Head](), []
    for head in heads:
        keys.append((head, seen[head]))
        seen[head] += 1
    return keys
