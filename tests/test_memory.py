"""Data that are done with are freed at once, and not at some later garbage collection."""

import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import interp

ROWS = 20_000


def held():
    """The bytes in numpy's arrays."""
    traces = tracemalloc.take_snapshot().traces
    return sum(trace.size for trace in traces if trace.domain == np.lib.tracemalloc_domain)


def run(text, dialect):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, ROWS))
    session = interp.Session()
    session.load(pd.DataFrame({"x": x, "y": y, "b": 1 * (y > 0), "id": np.arange(ROWS) // 10}))
    session.run(text, dialect)


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("stata", "summarize x"),
        ("stata", "reghdfe y x, absorb(id)"),
        ("stata", "clogit b x, group(id)"),
        ("stata", "regress y x\nestat ovtest"),
        ("stata", "replace x = sin(x[_n-1]) + y if _n > 1"),
        ("spss", "SELECT IF x > 0.\nEXECUTE."),
        ("spss", "IF ($CASENUM > 1) x = SIN(LAG(x)) + y.\nSELECT IF x > LAG(y) OR b.\nEXECUTE."),
        ("spss", "CTABLES /TABLE b /CATEGORIES VARIABLES=b TOTAL=YES."),
    ],
)
def test_a_dropped_session_holds_no_data(dialect, text):
    # What is loaded on first use is not counted.
    run(text, dialect)
    gc.disable()
    tracemalloc.start()
    try:
        run(text, dialect)
        assert held() < ROWS
    finally:
        tracemalloc.stop()
        gc.enable()
