"""The table that outreg2 builds up a column at a time, and keeps in a tab-delimited text file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TypeAlias

from interp.output.table import numbered
from interp.stata.commands.publish.sheet import Field, Line, Sheet
from interp.syntax.errors import CommandError

CONSTANT = "Constant"
_STUB = "VARIABLES"
# A row's label, and how many earlier rows have the same one.
Label: TypeAlias = tuple[str, int]


@dataclass
class Column:
    """Its cells are text, as in the file. Each coefficient has a cell for each statistic."""

    heads: list[str] = field(default_factory=list)
    body: dict[Label, list[str]] = field(default_factory=dict)
    foot: dict[Label, str] = field(default_factory=dict)


@dataclass
class Accumulated:
    columns: list[Column] = field(default_factory=list)
    title: str = ""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, text: str, name: str) -> "Accumulated":
        """The inverse of `sheet`, drawn with tabs."""
        rows = [[cell.removeprefix("'") for cell in line.split("\t")] for line in text.splitlines()]
        start = next((i for i, row in enumerate(rows) if row[:2] == ["", "(1)"]), len(rows))
        blanks = [i for i, row in enumerate(rows) if i > start and not any(row)]
        if len(blanks) < 2:
            message = f"file {name} already exists, and is no table of outreg2"
            raise CommandError(message, 602, hint="use another name, or the option replace")
        count = len(rows[start]) - 1
        rows = [[*row, *[""] * count][: count + 1] for row in rows]
        body, ending = rows[blanks[0] + 1 : blanks[-1]], rows[blanks[-1] + 1 :]
        firsts = [i for i, row in enumerate(body) if row[0]]
        blocks = [body[i:j] for i, j in zip(firsts, [*firsts[1:], len(body)], strict=False)]
        foot = [row for row in ending if any(row[1:])]
        columns = [
            Column(
                [row[j] for row in rows[start + 1 : blanks[0]]],
                {
                    k: [row[j] for row in b]
                    for k, b in zip(numbered([b[0][0] for b in blocks]), blocks, strict=True)
                },
                {
                    k: row[j]
                    for k, row in zip(numbered([row[0] for row in foot]), foot, strict=True)
                },
            )
            for j in range(1, count + 1)
        ]
        title = " ".join(row[0] for row in rows[:start])
        return cls(columns, title, [row[0] for row in ending if not any(row[1:])])

    def sheet(self, first: Sequence[str] = ()) -> Sheet:
        """`first` are labels to put at the top."""
        columns, blank = self.columns, Line([Field()] * (len(self.columns) + 1))

        def line(label: str, texts: Sequence[str]) -> Line:
            return Line([Field(label), *map(Field, texts)])

        sheet = Sheet(title=self.title, notes=list(self.notes), stub_width=20)
        sheet.head.append(line("", [f"({number + 1})" for number in range(len(columns))]))
        heads = list(zip_longest(*(column.heads[::-1] for column in columns), fillvalue=""))
        sheet.head += [line(_STUB * (not i), texts) for i, texts in enumerate(heads)][::-1]
        labels = list(dict.fromkeys(label for column in columns for label in column.body))
        order = {label: place for place, label in reversed(list(enumerate(first)))}
        labels.sort(key=lambda label: (order.get(label[0], len(first)), label[0] == CONSTANT))
        sheet.body.append(blank)
        for label in labels:
            cells = zip_longest(*(column.body.get(label, []) for column in columns), fillvalue="")
            sheet.body += [line(label[0] * (not i), texts) for i, texts in enumerate(cells)]
        sheet.body.append(blank)
        for label in dict.fromkeys(label for column in columns for label in column.foot):
            sheet.foot.append(line(label[0], [column.foot.get(label, "") for column in columns]))
        return sheet
