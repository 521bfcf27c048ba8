"""Blocks as an Excel workbook: numbers at full precision, shown with the table's decimals."""

import math
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.drawing.image import Image
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from interp.output.charts import Chart
from interp.output.items import Heading, Item
from interp.output.layout import Slot, lay_out
from interp.output.render.blocks import Lines, blocks
from interp.output.render.cells import harmless
from interp.output.table import Table
from interp.syntax.errors import CommandError

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_CHART_ROWS, _CHART_PIXELS = 25, 640
_LONGEST_MARK = 80
_FIGURE = re.compile(r"[<-]?[\d,]*(?:\.(\d+))?(%?)")
_BOLD, _CODE = Font(bold=True), Font(name="Consolas", size=10)
_HEAD = Alignment(horizontal="center", vertical="bottom", wrap_text=True)
_UNDERLINED = Border(bottom=Side("thin"))


class _Sheet:
    def __init__(self, book: Workbook) -> None:
        self.sheet: Any = book.create_sheet("Output")
        self.rows = 0
        self.merged: list[CellRange] = []
        for number in range(1, 30):
            self.sheet.column_dimensions[get_column_letter(number)].width = 22 if number < 3 else 13

    def append(self, cells: list[Any]) -> None:
        self.rows += 1
        if self.rows > _MOST_ROWS or len(cells) > _MOST_COLUMNS:
            raise CommandError("the output is too large for an Excel sheet", 198)
        self.sheet.append(cells)

    def text(self, text: str, font: Font | None = None) -> Any:
        cell = WriteOnlyCell(self.sheet, harmless(text))
        # Text that starts with = would otherwise be written as a formula.
        cell.data_type = "s"
        if font:
            cell.font = font
        return cell

    def lines(self, lines: Iterable[str], font: Font | None = None) -> None:
        for line in lines:
            self.append([self.text(line, font)])

    def cell(self, slot: Slot | None, in_head: bool) -> Any:
        if slot is None or not (slot.text or in_head):
            return None
        if slot.value is None or not math.isfinite(slot.value):
            cell = self.text(slot.marked, _BOLD if in_head else None)
            if in_head:
                cell.alignment, cell.border = _HEAD, _UNDERLINED
            return cell
        cell = WriteOnlyCell(self.sheet, repr(slot.value))
        # As digits, because openpyxl would round the float to 16 of them.
        cell.data_type = "n"
        if shown := _FIGURE.fullmatch(slot.text):
            decimals = "." + "0" * len(shown[1]) if shown[1] else ""
            marks = harmless(slot.marks).replace('"', "'")[:_LONGEST_MARK]
            after = shown[2] + (f" {marks}" if marks else "")
            cell.number_format = f"0{decimals}" + (f'"{after}"' if after else "")
        return cell

    def table(self, table: Table) -> None:
        grid = lay_out(table)
        self.lines([grid.title.marked] * bool(table.title), _BOLD)
        self.lines(table.subtitle)
        for number, slots in enumerate([*grid.head, *grid.body]):
            in_head = number < len(grid.head)
            self.append([self.cell(slot, in_head) for slot in slots])
            for column, slot in enumerate(slots if in_head else (), 1):
                if slot and slot.across * slot.down > 1:
                    last = (column + slot.across - 1, self.rows + slot.down - 1)
                    self.merged.append(CellRange(None, column, self.rows, *last))
        self.lines([*grid.notes, ""])

    def chart(self, chart: Chart) -> None:
        from interp.output.render.figure import picture

        image = Image(BytesIO(picture(chart, "png")))
        image.width, image.height = _CHART_PIXELS, _CHART_PIXELS * image.height // image.width
        self.sheet.add_image(image, f"A{self.rows + 1}")
        self.lines([""] * max(_CHART_ROWS, image.height // 20 + 1))


def write(items: Iterable[Item], path: Path) -> None:
    book = Workbook(write_only=True)
    sheet = _Sheet(book)
    for block in blocks(items):
        match block:
            case Lines(_, text):
                sheet.lines(text.split("\n"), _CODE)
            case Heading(text):
                sheet.lines([text], Font(bold=True, size=13))
            case Table():
                sheet.table(block)
            case Chart():
                sheet.chart(block)
    sheet.sheet.merged_cells.ranges = set(sheet.merged)
    book.save(path)
