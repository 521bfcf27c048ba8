"""Runs steps over whole columns. A block works on the rows that reach it."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from interp import parallel
from interp.arrays import ALL, Array, Bools, Rows, places_of, texts
from interp.data.blocks import in_block
from interp.data.columns import BLOCK_ROWS, TextColumn
from interp.data.evaluate import evaluate, evaluate_text, stretches
from interp.data.expression import TEXT, Constant, Node, has_text, is_sequential
from interp.spss.formats import held
from interp.spss.functions.operators import has_value
from interp.spss.transform.steps import (
    Assign,
    AssignElement,
    Branch,
    Break,
    Loop,
    Record,
    Select,
    Step,
    Steps,
    inner,
    nodes_in,
    picked,
    targets_in,
)
from interp.spss.transform.store import Store


def run(steps: Steps, store: Store) -> None:
    runner = _Runner(store)
    for step in steps:
        if store.size > BLOCK_ROWS and _may_run_in_blocks(step):
            _run_in_blocks(step, runner)
        else:
            runner.step(step, ALL)
        if runner.stops:
            if runner.dropped.any():
                store.keep(np.flatnonzero(~runner.dropped))
            runner = _Runner(store)


def run_on(steps: Steps, store: Store, sets: Iterable[Rows]) -> None:
    """Steps that drop no case, on one set of rows after another."""
    runner = _Runner(store)
    for rows in sets:
        runner.block(steps, rows)


def _may_run_in_blocks(step: Step) -> bool:
    """Whether it is a block of steps that only calculate with numbers."""
    return (
        isinstance(step, Branch | Loop)
        and not any(isinstance(each, Record | Select) for each in inner(step))
        and not any(has_text(node) or is_sequential(node) for node in nodes_in((step,)))
    )


def _run_in_blocks(step: Step, runner: "_Runner") -> None:
    """In threads, and with each block's values still in the processor's cache for the next step."""
    for name in targets_in((step,)):
        runner.store.buffer(name)
    blocks = stretches(runner.store.size, *nodes_in((step,)))
    parallel.run(lambda rows: copy(runner).step(step, rows), blocks)


def _some(rows: Rows, chosen: Rows) -> Rows:
    if isinstance(chosen, slice):
        return rows
    if chosen.dtype == bool:
        if chosen.all():
            return rows
        chosen = places_of(chosen.reshape(-1))
    if isinstance(rows, slice):
        return chosen + rows.start if rows.start else chosen
    return rows.take(chosen)


class _Runner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.dropped = np.zeros(store.size, bool)
        # Dropped, or waiting for the end of the loop that they broke out of.
        self.stopped = np.zeros(store.size, bool)
        self.stops = 0

    def value(self, node: Node, rows: Rows) -> Array:
        """Numbers may be of any type."""
        frame = self.store.frame(rows)
        if frame.size <= BLOCK_ROWS and (frame.size <= parallel.BLOCK_ROWS or not has_text(node)):
            return in_block(node, frame)
        return evaluate(node, frame)

    def holds(self, node: Node, rows: Rows, value: int) -> Bools:
        """Where a condition has this value. One answer may stand for all the rows."""
        if isinstance(node, Constant):
            return np.array(node.value == value)
        return evaluate(node, self.store.frame(rows), lambda truth: has_value(truth, value))

    def block(self, steps: Steps, rows: Rows) -> None:
        for step in steps:
            if not isinstance(rows, slice) and not len(rows):
                return
            stops = self.stops
            self.step(step, rows)
            if self.stops > stops:
                rows = _some(rows, ~self.stopped[rows])

    def step(self, step: Step, rows: Rows) -> None:
        match step:
            case Assign(target, value) if value.kind == TEXT:
                self.store.write(target, rows, evaluate_text(value, self.store.frame(rows)))
            case Assign(target, value):
                self.store.write(target, rows, self.value(value, rows))
            case AssignElement():
                self._assign_element(step, rows)
            case Branch(arms):
                for arm in arms[:-1]:
                    truth = self.value(arm.condition, rows)
                    # Both now, since the arm may write the variable that `truth` shows.
                    chosen, rows = (_some(rows, has_value(truth, each)) for each in (1, 0))
                    self.block(arm.steps, chosen)
                self.block(arms[-1].steps, _some(rows, self.holds(arms[-1].condition, rows, 1)))
            case Loop():
                self._loop(step, rows)
            case Select(condition):
                self.dropped[rows] = self.stopped[rows] = ~self.holds(condition, rows, 1)
                self.stops += 1
            case Break():
                self.stopped[rows] = True
                self.stops += 1
            case Record(channel, nodes):
                values = [np.array(evaluate(node, self.store.frame(rows))) for node in nodes]
                self.store.record(channel, self.store.cases(rows), values)

    def _copy(self, node: Node, rows: Rows) -> Array:
        return self.value(node, rows).astype(np.float64)

    def _assign_element(self, step: AssignElement, rows: Rows) -> None:
        is_text, frame = step.value.kind == TEXT, self.store.frame(rows)
        values = evaluate_text(step.value, frame) if is_text else self._copy(step.value, rows)
        for place, where in picked(self._copy(step.index, rows), len(step.targets)):
            part = values.take(where) if isinstance(values, TextColumn) else values[where]
            if step.widths and isinstance(part, TextColumn):
                part = texts([held(text, step.widths[place]) for text in part.values()])
            self.store.write(step.targets[place], _some(rows, where), part)

    def _loop(self, loop: Loop, entering: Rows) -> None:
        rows, stops = entering, self.stops
        # Most loops count alike for all cases.
        count, last, by = (
            np.array(node.value) if isinstance(node, Constant) else self._copy(node, rows)
            for node in (loop.first, loop.last, loop.by)
        )

        def narrow(going: Bools) -> None:
            nonlocal rows, count, last, by
            if not going.all():
                places = places_of(going.reshape(-1))
                rows = _some(rows, places)
                count, last, by = (a.take(places) if a.ndim else a for a in (count, last, by))

        while self.store.frame(rows).size:
            if loop.index:
                self.store.buffer(loop.index)[rows] = count
            narrow(((by > 0) & (count <= last)) | ((by < 0) & (count >= last)))
            if loop.before:
                narrow(self.holds(loop.before, rows, 1))
            self.block(loop.steps, rows)
            if self.stops > stops:
                narrow(~self.stopped[rows])
            if loop.after:
                narrow(self.holds(loop.after, rows, 0))
            count = count + by
        self.stopped[entering] = self.dropped[entering]
