"""One State, on which text in either dialect can be run. Every front end holds a Runner."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from interp import memory
from interp.data.dataset import Dataset
from interp.data.formats import open_data
from interp.output.items import Problem, Sink
from interp.runtime.context import Workspace
from interp.runtime.state import State
from interp.spss.reader import decoded
from interp.syntax.encoding import decode
from interp.syntax.errors import CommandError, internal_error

if TYPE_CHECKING:
    from interp.spss.context import SpssContext
    from interp.stata.context import StataContext

Dialect: TypeAlias = Literal["stata", "spss"]
DIALECT_OF_SUFFIX: dict[str, Dialect] = {".do": "stata", ".ado": "stata", ".sps": "spss"}


class Runner:
    def __init__(self, sinks: Iterable[Sink] = ()) -> None:
        self.workspace = Workspace(list(sinks))
        self._last: Dialect | None = None

    @cached_property
    def stata(self) -> "StataContext":
        from interp.stata.context import StataContext

        return StataContext(self.workspace)

    @cached_property
    def spss(self) -> "SpssContext":
        from interp.spss.context import SpssContext

        self.workspace.sinks.append(self.workspace.viewer)
        return SpssContext(self.workspace)

    @property
    def data(self) -> Dataset:
        """The active data, with SPSS's waiting transformations applied."""
        if self._last == "spss":
            with np.errstate(all="ignore"):
                self.spss.hand_over()
        return self.workspace.state.data

    def load(self, data: Dataset) -> None:
        if self._last == "spss":
            self.spss.make_room()
        self._put(data)
        self._last = None

    def open(self, path: Path) -> None:
        self.load(open_data(path))

    def _put(self, data: Dataset) -> None:
        workspace = self.workspace
        workspace.state = workspace.committed = State(data, workspace.state.parts)

    def _switch(self, dialect: Dialect) -> None:
        if self._last is None and not self.data.variables:
            self._last = dialect
            return
        from interp.data.handover import for_spss, for_stata

        data, remarks = (for_stata if dialect == "stata" else for_spss)(self.data)
        self._put(data)
        self._last = dialect
        for remark in remarks:
            self.workspace.notice(remark)

    def run(self, text: str, dialect: Dialect, file: str = "", *, echo: bool = True) -> bool:
        """Whether every command succeeded."""
        workspace = self.workspace
        ctx = self.stata if dialect == "stata" else self.spss
        echoing, workspace.echo = workspace.echo, workspace.echo and echo
        try:
            # Missing values come of 0/0 and the like, and are no cause for numpy's warnings.
            with np.errstate(all="ignore"), memory.seldom_collected():
                if dialect != self._last:
                    self._switch(dialect)
                return ctx.run_script(text, file)
        except CommandError as error:
            workspace.show(Problem(error))
        except Exception as bug:
            if isinstance(bug, BrokenPipeError) or os.environ.get("DOSPS_DEBUG"):
                raise
            workspace.show(Problem(internal_error(bug, workspace.last_started)))
        finally:
            workspace.echo = workspace.echo if echo else echoing
        return False

    def run_file(self, path: Path, dialect: Dialect, encoding: str | None = None) -> bool:
        scripts = self.workspace.files.scripts
        scripts.append(path.resolve())
        try:
            text = (decoded if dialect == "spss" else decode)(path.read_bytes(), encoding)
            return self.run(text, dialect, str(path))
        finally:
            scripts.pop()

    def close(self) -> None:
        self.workspace.at_exit.close()

    def release(self) -> None:
        """Let go of the data and results now. The runner itself waits for a garbage collection."""
        self.workspace.state = self.workspace.committed = State()
        self.workspace.viewer.items.clear()
