"""The short cuts of quantile regression find the plane of the whole linear program."""

import numpy as np
import pytest
import statsmodels.api as sm

from interp.models.engine import stream
from interp.models.regression import quantile


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_quantile_plane_from_few_rows_is_that_of_all(monkeypatch, share):
    random = np.random.default_rng(1)
    x = np.vstack([random.normal(size=(3, 8000)), np.ones(8000)])
    y = x.sum(axis=0) + random.standard_t(3, 8000) * np.exp(x[0] / 2)
    whole, sizes = quantile._solved(x, y, (1 - share) * x.sum(axis=1)), []
    monkeypatch.setattr(stream, "_BLOCK_CELLS", 0)
    solved = quantile._solved
    monkeypatch.setattr(quantile, "_solved", lambda *a: sizes.append(len(a[1])) or solved(*a))
    assert quantile.plane(stream.Stream.over(x), y, share).b == pytest.approx(whole.b)
    assert max(sizes) < 1000


@pytest.mark.parametrize("origin", [0, 2000])
@pytest.mark.parametrize("b", [(0, 0, 0, 3), (0, 2, 0, -1)])
def test_a_quantile_plane_through_many_rows_needs_no_large_program(monkeypatch, b, origin):
    random = np.random.default_rng(2)
    x = np.vstack([origin + random.normal(size=8000), random.integers(0, 4, (2, 8000)), [1] * 8000])
    y = b @ x + random.poisson(1, 8000) - 1
    solved, sizes = quantile._solved, []
    monkeypatch.setattr(quantile, "_solved", lambda *a: sizes.append(len(a[1])) or solved(*a))
    found = quantile.plane(stream.Stream.over(x), y, 0.5)
    assert found.b == pytest.approx(b, rel=1e-12, abs=0)
    assert found.unique and max(sizes) < 2001


@pytest.mark.parametrize("outlier", [1e9, 1e13])
def test_an_outliers_size_moves_no_quantile_plane(outlier):
    random = np.random.default_rng(0)
    x = np.vstack([random.normal(size=(2, 300)), np.ones(300)])
    y = x.sum(axis=0) + random.normal(size=300)
    theirs = sm.QuantReg(np.append([50] * 3, y[3:]), x.T).fit(p_tol=1e-10, max_iter=5000).params
    found = quantile.plane(stream.Stream.over(x), np.append([outlier] * 3, y[3:]), 0.5)
    assert found.b == pytest.approx(theirs, rel=1e-4)


@pytest.mark.parametrize("rows", [301, 3001])
@pytest.mark.parametrize("seed", range(4))
def test_a_quantile_plane_on_a_year_and_its_square(seed, rows):
    random = np.random.default_rng(seed)
    since, x = random.integers(0, 5, rows), random.normal(size=rows)
    y, ones = x + since / 9 + random.normal(size=rows), np.ones(rows)
    near, far = (np.array([x, year, year**2, ones]) for year in (since, since + 2000))
    theirs = sm.QuantReg(y, near.T).fit(p_tol=1e-10, max_iter=5000).params @ near
    found = quantile.plane(stream.Stream.over(far), y, 0.5).b @ far
    assert np.abs(y - found).sum() == pytest.approx(np.abs(y - theirs).sum(), rel=1e-7)
