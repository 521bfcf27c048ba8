"""Running Stata and SPSS commands from Python."""

import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from interp import memory, parallel
from interp.output.charts import Chart
from interp.output.items import Collector, Item, Problem
from interp.output.render.blocks import blocks
from interp.output.render.text import plain
from interp.output.table import Table
from interp.runtime.aside import written_aside
from interp.session import DIALECT_OF_SUFFIX, Dialect, Runner
from interp.syntax.errors import CommandError

if TYPE_CHECKING:
    import pandas as pd


class Output:
    """What some commands printed. `print` shows it as text, and a notebook as HTML."""

    def __init__(self, items: Sequence[Item], *, ok: bool = True) -> None:
        self._items = tuple(items)
        self.ok = ok

    @property
    def text(self) -> str:
        with memory.seldom_collected():
            return "".join(map(plain, self._items))

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        from interp.output.render.html import standalone

        with memory.seldom_collected():
            return standalone(blocks(self._items))

    def _tables(self) -> Iterator[Table]:
        return (block for block in blocks(self._items) if isinstance(block, Table))

    @property
    def tables(self) -> "list[pd.DataFrame]":
        """Each table at full precision. Its title and id are in the frame's `attrs`."""
        with memory.seldom_collected():
            return [_frame(table) for table in self._tables()]

    def table(self, name: str) -> "pd.DataFrame":
        """The last table with this title or id, in any letter case."""
        found = [t for t in self._tables() if name.lower() in (t.title.lower(), t.id.lower())]
        if not found:
            raise KeyError(f"no table {name!r} among {[t.id or t.title for t in self._tables()]}")
        return _frame(found[-1])

    def charts(self, kind: str = "png") -> list[bytes]:
        """Each chart as the content of a file: png, svg or pdf."""
        from interp.output.render.figure import picture

        return [picture(item, kind) for item in self._items if isinstance(item, Chart)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report: .html, .docx, .xlsx, .json or .txt."""
        from interp.output.render.report import KINDS, write_report

        if Path(path).suffix.lower() not in KINDS:
            raise ValueError(f"a report's name must end in one of {', '.join(KINDS)}")
        with written_aside(Path(path)) as aside, memory.seldom_collected():
            write_report(self._items, aside, Path(path).stem)


class ScriptError(Exception):
    """A command failed. `code` is Stata's return code, and `output` all that was printed."""

    def __init__(self, problem: Problem, output: Output) -> None:
        super().__init__(plain(problem).rstrip())
        self.code = problem.error.code
        self.output = output


class Session:
    """Data and results that commands of both dialects share.

    `echo` puts each command in its output. `allow_shell` lets scripts run other programs.
    """

    def __init__(self, *, echo: bool = False, allow_shell: bool = False) -> None:
        self._collected = Collector()
        self._runner = Runner([self._collected])
        self._runner.workspace.echo, self._runner.workspace.allow_shell = echo, allow_shell
        weakref.finalize(self, _end, self._runner)

    def run(self, text: str, dialect: Dialect, *, check: bool = True) -> Output:
        """Run commands. If one fails, raise ScriptError, or without `check` set `Output.ok`."""
        if dialect not in ("stata", "spss"):
            raise ValueError('dialect must be "stata" or "spss"')
        self._collected.items.clear()
        with parallel.one_blas_thread():
            return self._output(self._runner.run(text, dialect), check)

    def stata(self, text: str, *, check: bool = True) -> Output:
        return self.run(text, "stata", check=check)

    def spss(self, text: str, *, check: bool = True) -> Output:
        return self.run(text, "spss", check=check)

    def run_file(self, path: str | os.PathLike[str], *, check: bool = True) -> Output:
        """Run a .do or .sps file."""
        dialect = DIALECT_OF_SUFFIX.get(Path(path).suffix.lower())
        if dialect is None:
            raise ValueError(f"{path} is neither a .do nor a .sps file")
        self._collected.items.clear()
        with parallel.one_blas_thread():
            return self._output(self._runner.run_file(Path(path), dialect), check)

    def _output(self, ok: bool, check: bool) -> Output:
        items = self._collected.items
        output = Output(items, ok=ok)
        if check and not ok:
            problems = [item for item in items if isinstance(item, Problem)]
            raise ScriptError(
                next((p for p in problems if p.closing or p.prefix), problems[-1]), output
            )
        return output

    def load(
        self,
        data: "pd.DataFrame | str | os.PathLike[str]",
        *,
        variable_labels: Mapping[str, str] | None = None,
        value_labels: Mapping[str, Mapping[Any, str]] | None = None,
        dates: Dialect = "stata",
    ) -> None:
        """Make a data frame, or a .dta or .sav file, the active data.

        Categoricals become labelled codes from 1. `dates` says whose numbers dates become.
        """
        try:
            if isinstance(data, str | os.PathLike):
                self._runner.open(Path(data))
                return
            from interp.data.frames import from_frame

            frame = data.copy(deep=False)
            for key, given in (
                ("variable_labels", variable_labels),
                ("value_labels", value_labels),
            ):
                frame.attrs[key] = {**frame.attrs.get(key, {}), **(given or {})}
            self._runner.load(from_frame(frame, dates))
        except CommandError as error:
            raise ValueError(error.message) from None

    def to_frame(self, *, categoricals: bool = False) -> "pd.DataFrame":
        """The active data, with labels in `attrs`. `categoricals` shows labels for codes."""
        from interp.data.frames import to_frame

        try:
            return to_frame(self._runner.data, categoricals=categoricals)
        except CommandError as error:
            raise ScriptError(Problem(error), Output([], ok=False)) from None

    @property
    def r(self) -> dict[str, Any]:
        """Stata's r(): numbers, strings, and matrices as data frames."""
        from interp.stata.results import Returned

        return _results(self._runner.workspace.state.part(Returned).values)

    @property
    def e(self) -> dict[str, Any]:
        """Stata's e(), in the same form."""
        from interp.stata.results import Estimated

        return _results(self._runner.workspace.state.part(Estimated).values)

    def close(self) -> None:
        """Close logs and remove temporary files."""
        self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()


def _end(runner: Runner) -> None:
    runner.close()
    runner.release()


def _results(values: Mapping[str, Any]) -> dict[str, Any]:
    import pandas as pd

    from interp.stata.results import Matrix

    return {
        name: pd.DataFrame(v.values, list(v.row_names), list(v.column_names), copy=True)
        if isinstance(v, Matrix)
        else v
        if isinstance(v, str)
        else float(v)
        for name, v in values.items()
    }


def _frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    from interp.output.render.records import columns_of

    rows = _index([row.labels for row in table.rows])
    heads, columns = _index([column.path for column in table.columns]), columns_of(table)
    if not (table.rows and columns):
        frame = pd.DataFrame(None, rows, heads)
    elif any(isinstance(column, list) for column in columns):
        frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
        frame.index, frame.columns = rows, heads
    else:
        frame = pd.DataFrame(np.array(columns).T, rows, heads, copy=False)
    frame.attrs = {"title": table.title, "id": table.id or table.title}
    return frame


def _index(paths: list[tuple[str, ...]]) -> "pd.Index[Any]":
    """Short ones come again and again, and take longer to make than a frame does."""
    return _known_index(*paths).copy() if len(paths) < 50 else _new_index(*paths)


def _new_index(*paths: tuple[str, ...]) -> "pd.Index[Any]":
    import pandas as pd

    depth = max(map(len, paths), default=0)
    if depth < 2:
        return pd.Index(list(map("".join, paths)))
    return pd.MultiIndex.from_tuples([path + ("",) * (depth - len(path)) for path in paths])


_known_index = lru_cache(maxsize=64)(_new_index)
