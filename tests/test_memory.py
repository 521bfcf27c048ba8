"""Commands hold no more than they need, and free it without waiting for a garbage collection."""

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


def peak(work, text):
    tracemalloc.start()
    try:
        work(text)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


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


@pytest.mark.parametrize(
    "command",
    [
        "ONEWAY {} BY g /STATISTICS=ALL /POSTHOC=LSD.",
        "NPAR TESTS /K-W={} BY g(0, 2).",
        "NPAR TESTS /M-W={} BY g(0, 1).",
        "NPAR TESTS /MEDIAN={} BY g(0, 2).",
    ],
)
def test_variables_are_tested_one_at_a_time(command):
    rng, session = np.random.default_rng(0), interp.Session()
    codes = pd.DataFrame(rng.integers(1, 6, (ROWS, 30))).add_prefix("v")
    session.load(codes.where(codes < 5).assign(g=np.arange(ROWS) % 3))
    session.spss(command.format("v0"))
    few, many = (peak(session.spss, command.format(f"v0 TO v{last}")) for last in (2, 29))
    assert many < 1.5 * few


def test_comparisons_do_not_wait_for_the_covariances_of_all_their_pairs():
    rng, session = np.random.default_rng(0), interp.Session()
    session.load(pd.DataFrame({"y": rng.normal(size=700), "g": np.arange(700) % 70}))
    session.stata("regress y i.g\npwcompare g")
    assert peak(session.stata, "pwcompare g") < 8 * (70 * 69 // 2) ** 2 / 2
