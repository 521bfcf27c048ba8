import json

import docx
import numpy as np
import openpyxl
import pytest

from interp.output.charts import Axis, Box, Boxes, Chart, Panel, Pie, Series
from interp.output.items import Echo, Entry, Heading, Summary, Text
from interp.output.numbers import Fixed
from interp.output.render.figure import picture
from interp.output.render.report import write_report
from interp.output.table import Cell, Column, Ruled, Table

HOSTILE = ["=1+1", "<script>alert(1)</script>", "a\x00b & c"]
PRECISE = 0.1 + 0.2


def items():
    heads = ["B", (HOSTILE[0], "Lower"), (HOSTILE[0], "Upper")]
    table = Table(HOSTILE[1], [Column(head, Fixed(3)) for head in heads], stub=["", ""])
    for label in HOSTILE:
        table.add(("收入", label), [PRECISE, Cell(2, notes=(label,)), float("nan")])
    line = Series("line", np.arange(3.0), np.arange(3.0))
    summary = Summary([Entry("N", Cell(74))], [Entry("A model")])
    chart = Chart([Panel([line], Axis("$5 to $^10"))], HOSTILE[1])
    return [Echo(HOSTILE[1]), Heading(HOSTILE[0]), Text(HOSTILE[0]), summary, table, chart]


@pytest.fixture
def report(tmp_path):
    def write(kind):
        path = tmp_path / f"report.{kind}"
        write_report(items(), path, HOSTILE[1])
        return path

    return write


def test_html_is_one_file_in_which_labels_stay_text(report):
    page = report("html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert f'data-value="{PRECISE!r}">0.300<' in page
    assert 'colspan="2"' in page
    assert 'src="data:image/png;base64,' in page
    assert '<a href="#at1"' in page
    assert 'id="at1"' in page


def test_excel_has_full_precision_and_no_formulas(report):
    cells = [cell for row in openpyxl.load_workbook(report("xlsx")).active for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert sum(cell.value == "=1+1" for cell in cells) == 4
    assert [cell.number_format for cell in cells if cell.value == PRECISE] == ["0.000"] * 3


def test_a_remark_after_a_full_row_reaches_a_report(tmp_path):
    table = Table("", [Column("Upper", Fixed(1))], look=Ruled())
    for remark in "*", '(a "b")':
        table.add("x", [0.5], remark=remark)
    for kind in "html", "xlsx":
        write_report([table], tmp_path / f"a.{kind}", "")
    assert "0.5<sup>*</sup>" in (tmp_path / "a.html").read_text(encoding="utf-8")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [sheet[at].number_format for at in ("B2", "B3")] == ['0.0" *"', """0.0" (a 'b')\""""]


def test_word_has_real_tables_and_pictures(report):
    document = docx.Document(report("docx"))
    rows = [[cell.text for cell in row.cells] for row in document.tables[1].rows]
    assert rows[0][3:] == ["=1+1", "=1+1"]
    assert rows[3] == ["收入", HOSTILE[1], "0.300", "2.000b", "."]
    assert len(document.inline_shapes) == 1


def test_json_has_full_precision(report):
    output = json.loads(report("json").read_text(encoding="utf-8"))["output"]
    assert output[4]["rows"][0] == {"labels": ["收入", "=1+1"], "values": [PRECISE, 2, None]}


@pytest.mark.parametrize("flipped", [False, True])
def test_every_kind_of_layer_is_drawn_with_its_label(flipped):
    x = np.arange(3.0)
    kinds = ["points", "line", "connected", "steps", "bars", "band", "caps", "spikes"]
    layers = [Series(kind, x, x, f"my {kind}", upper=x + 1) for kind in kinds]
    layers.append(Boxes([Box(1, (0, 1, 2, 3, 4), [9])], "my boxes"))
    chart = Chart([Panel(layers, flipped=flipped), Panel([Pie(["my slice"], [1])])])
    drawing = picture(chart, "svg").decode()
    assert all(f"my {kind}" in drawing for kind in [*kinds, "boxes", "slice"])
