"""Reads a table from a spreadsheet: .xlsx, .xls, .xlsb or .ods."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile, is_zipfile

import numpy as np

from interp.data.columns import NumberColumn, TextColumn
from interp.data.formats.cells import (
    Field,
    Sheet,
    day_counts,
    doubts,
    empty_rows,
    listed,
    name_of,
    title_rows,
)
from interp.syntax.errors import CommandError, suggestion

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

EPOCH = datetime(1960, 1, 1)
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_CORNER = re.compile(r"\$?([A-Z]{1,3})\$?([1-9][0-9]{0,6})?")
_DATE = re.compile(r"\d{1,4}[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ]\d{2,4}(?: [\d:]+)?")
_HIDDEN = re.compile(rb' hidden="(?:1|true)"')
# A formula of no stated type with no value. One whose result is empty text has the type "str".
_UNCALCULATED = re.compile(rb'<c r="\w+"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
_NUMBERS = {float, int, bool}
_MOMENTS = {date, datetime}
_DURATIONS = {time, timedelta}


@dataclass(frozen=True)
class CellRange:
    """Rows and columns from 0, the ends not included. None leaves an end to the sheet."""

    top: int | None = None
    left: int | None = None
    bottom: int | None = None
    right: int | None = None

    @classmethod
    def of(cls, text: str) -> "CellRange":
        """From `A2:G40`, `A2`, `:G40` or `A:G`."""
        first, _, last = text.upper().replace(" ", "").partition(":")
        start, end = _CORNER.fullmatch(first), _CORNER.fullmatch(last)
        found = cls(
            int(start[2]) - 1 if start and start[2] else None,
            column_number(start[1]) if start else None,
            int(end[2]) if end and end[2] else None,
            column_number(end[1]) + 1 if end else None,
        )
        down = (found.top or 0) < (found.bottom or MAX_ROWS) <= MAX_ROWS
        across = (found.left or 0) < (found.right or MAX_COLUMNS) <= MAX_COLUMNS
        if (first and not start) or (last and not end) or not down or not across:
            raise CommandError(f"{text}: invalid cell range", 198, hint="an example is A2:G40")
        return found


def column_number(letters: str) -> int:
    """From 0."""
    return sum((ord(c) - ord("A") + 1) * 26**n for n, c in enumerate(reversed(letters))) - 1


def column_letters(number: int) -> str:
    higher, last = divmod(number, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)


@contextmanager
def _workbook(path: Path) -> "Iterator[CalamineWorkbook]":
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        # A stream is judged by its content, and many .xls files are really .xlsx.
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            yield book
    except CalamineError:
        hint = "it is cut short, has a password or a cell far outside its table, or is no workbook"
        raise CommandError(f"file {path.name} could not be loaded", 603, hint=hint) from None


def sheet_ranges(path: Path) -> dict[str, str]:
    """Each sheet's name, with the cells that it uses."""
    ranges = {}
    with _workbook(path) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            corners = [corner for corner in (sheet.start, sheet.end) if corner]
            ranges[name] = ":".join(f"{column_letters(c)}{row + 1}" for row, c in corners)
    return ranges


def read_excel(
    path: Path,
    sheet: str | int = 0,
    cells: CellRange | None = None,
    *,
    header: bool = False,
    as_text: bool = False,
    skip_titles: bool = False,
    skip_hidden: bool = False,
    enough: float = 1.0,
) -> Sheet:
    """`sheet` is a name, or a number from 0. With `header`, the first row holds the names.

    A title in the place of the names gets a remark, and is passed over with `skip_titles`.
    A column is numbers or dates if that share of its cells is `enough`, and the rest is missing.
    """
    with _workbook(path) as book:
        title, *others = _from_sheet(book.sheet_names, sheet)
        rows, top, left = _rows(book, title, cells or CellRange())
    remarks = []
    if skip_hidden and (hidden := _hidden(path, title)):
        rows = [
            [cell for place, cell in enumerate(row, left) if place not in hidden[1]]
            for number, row in enumerate(rows, top)
            if number not in hidden[0]
        ]
    if sheet == 0 and others and (len(rows) < 2 or len(rows[0]) < 2):
        remarks.append(f"the first sheet holds little; the file also has {listed(others)}")
    if header and (titles := title_rows(rows)):
        start = f"{column_letters(left)}{top + titles + 1}"
        if skip_titles and not cells:
            rows = rows[titles:]
            remarks.append(f"the title above the names at {start} was skipped")
        else:
            remarks.append(f"row {top + 1} looks like a title; the cell range may start at {start}")
    names = [_text(cell).strip() for cell in rows[0]] if header and rows else []
    body = np.array(rows[header:], object).reshape(len(rows[header:]), len(rows[0]) if rows else 0)
    columns = []
    for n, column in enumerate(map(np.ndarray.tolist, body.T)):
        name = names[n] if names and names[n] else column_letters(left + n)
        kept = _readable(column, enough)
        if kept is not column:
            lost = [
                cell for cell, left_over in zip(column, kept, strict=True) if cell is not left_over
            ]
            remarks.append(
                f'cells of {name} such as "{_text(lost[0])}" were read as missing: {len(lost)}'
            )
        columns.append(kept)
    fields = [
        _field(left + n, names[n] if names else "", column, as_text)
        for n, column in enumerate(columns)
    ]
    if not cells or cells.bottom is None:
        count, emptied = empty_rows([each.column for each in fields])
        fields = [replace(each, column=each.column.take(slice(count))) for each in fields]
        remarks += emptied * header
    if header and not as_text:
        remarks += doubts(fields) + _text_dates(fields) + day_counts(fields)
    blank = [each for each in fields if len(each.column) and each.column.is_missing().all()]
    if blank and _has_markup(path, _UNCALCULATED):
        remarks.append(
            "the workbook has formulas with no results stored, which are read as missing; to store"
            f" them, save it in a spreadsheet. Empty here: {listed(list(map(name_of, blank)))}"
        )
    return Sheet(fields, remarks)


def _from_sheet(names: list[str], sheet: str | int) -> list[str]:
    """Its name, and those of the later sheets. A number is a place, even if a sheet is named so."""
    if isinstance(sheet, int):
        found, wanted = names[sheet:], str(sheet + 1)
    else:
        found, wanted = list(dropwhile(lambda name: name.lower() != sheet.lower(), names)), sheet
    if not found:
        hint = suggestion(wanted, names) or f"the file has {listed(names)}"
        raise CommandError(f"worksheet {wanted} not found", 601, hint=hint)
    return found


def _rows(
    book: "CalamineWorkbook", sheet: str, cells: CellRange
) -> tuple[list[list[Any]], int, int]:
    """The cells, and the row and column of the first."""
    found = book.get_sheet_by_name(sheet, load_merged_cells=False)
    first_row, first_column = found.start or (0, 0)
    rows: list[list[Any]] = found.to_python(skip_empty_area=True, preserve_errors=True)
    top = first_row if cells.top is None else cells.top
    left = first_column if cells.left is None else cells.left
    width = len(rows[0]) if rows else 0
    before: list[Any] = [""] * (first_column - left)
    part = slice(
        max(left - first_column, 0), max((cells.right or MAX_COLUMNS) - min(first_column, left), 0)
    )
    rows = [[""] * width] * max(first_row - top, 0) + rows[max(top - first_row, 0) :]
    rows = rows[: max((cells.bottom or MAX_ROWS) - top, 0)]
    is_whole = not before and not part.start and part.stop >= width
    return rows if is_whole else [(before + row)[part] for row in rows], top, left


def _has_markup(path: Path, pattern: re.Pattern[bytes]) -> bool:
    """In any sheet of an .xlsx file."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(pattern.search(archive.read(name)) for name in sheets)


def _hidden(path: Path, sheet: str) -> tuple[set[int], set[int]] | None:
    """The hidden rows and columns of an .xlsx sheet, from 0. Most files have none to look for."""
    if not _has_markup(path, _HIDDEN):
        return None
    from openpyxl import load_workbook

    with path.open("rb") as stream:
        found = next((s for s in load_workbook(stream).worksheets if s.title == sheet), None)
    if found is None:
        return None
    spans = (
        range((d.min or 1) - 1, d.max or 0) for d in found.column_dimensions.values() if d.hidden
    )
    rows = {number - 1 for number, row in found.row_dimensions.items() if row.hidden}
    return rows, {place for span in spans for place in span}


def _readable(cells: list[Any], enough: float) -> list[Any]:
    """Without errors such as #N/A, or the few cells among `enough` numbers or dates.

    The same list if nothing is lost.
    """
    from python_calamine import CellError

    present = set(map(type, cells))
    lost = present & {CellError}
    if enough < 1 and len(present) > 1:
        filled = Counter(map(type, cells))
        filled[str] -= sum(not cell.strip() for cell in cells if type(cell) is str)
        del filled[CellError]
        for kinds in (_NUMBERS, _MOMENTS):
            if enough * filled.total() <= sum(filled[kind] for kind in kinds) < filled.total():
                lost |= set(+filled) - kinds
                break
    return ["" if type(c) in lost and _text(c).strip() else c for c in cells] if lost else cells


def _text(cell: object) -> str:
    if isinstance(cell, bool | float):
        return f"{cell:.16g}"
    # An error has its spelling as its value.
    return str(getattr(cell, "value", cell))


def _field(place: int, header: str, cells: list[Any], as_text: bool) -> Field:
    kinds = set(map(type, cells))
    if kinds == {str} and (as_text or any(map(str.strip, cells))):
        return Field(place, header, TextColumn.of(cells))
    has_blanks = str in kinds and not any(cell.strip() for cell in cells if type(cell) is str)
    if has_blanks:
        kinds.remove(str)
    if not as_text and kinds <= _NUMBERS:
        values = [np.nan if type(cell) is str else cell for cell in cells] if has_blanks else cells
        return Field(place, header, NumberColumn.of(np.fromiter(values, float, len(cells))))
    if not as_text and (kinds <= _MOMENTS or kinds <= _DURATIONS):
        column = NumberColumn.of(np.fromiter(map(cache(_seconds), cells), float, len(cells)))
        if kinds <= _DURATIONS:
            return Field(place, header, column, "time")
        return Field(place, header, column, "date" if kinds == {date} else "datetime")
    return Field(place, header, TextColumn.of(list(map(_text, cells))))


def _seconds(cell: date | time | timedelta | str) -> float:
    if isinstance(cell, str):
        return np.nan
    if isinstance(cell, time):
        cell = datetime.combine(EPOCH, cell)
    elif isinstance(cell, date) and not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    return round((cell if isinstance(cell, timedelta) else cell - EPOCH).total_seconds(), 3)


def _text_dates(fields: Sequence[Field]) -> list[str]:
    names = [
        name_of(each)
        for each in fields
        if isinstance(each.column, TextColumn)
        and any(map(_DATE.fullmatch, each.column.values(slice(20))))
    ]
    return [f"read as text, since not every cell is stored as a date: {listed(names)}"] * bool(
        names
    )
