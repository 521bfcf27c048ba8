"""The short cuts for factorial models, against a design matrix that is written out."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scripting import Script

from interp.arrays import ALL
from interp.models.design import Covariate, Factor
from interp.models.engine.stand_ins import stand_ins
from interp.models.references import references
from interp.models.sample import Repeated, Sample
from interp.spss.design import design_of

N = 20_000
RANDOM = np.random.default_rng(6)
DATA = pd.DataFrame(
    {name: RANDOM.integers(0, k, N) for name, k in {"a": 3, "b": 4, "c": 3}.items()}
)
DATA["x"], DATA["w"] = RANDOM.normal(5e4, 1e4, N), RANDOM.random(N)
DATA["dose"] = RANDOM.gamma(2, size=N) * (DATA.a > 0)
DATA["y"] = DATA.a * DATA.b / 50 + DATA.x / 1e5 + RANDOM.normal(size=N)


def parts_of(sample):
    return {name: Factor.observed(name, sample) for name in "abc"}


@pytest.mark.parametrize("kind", ["plain", "weighted", "repeated"])
def test_stand_ins_have_the_cross_products_of_the_rows(kind):
    mask, weighted = np.arange(N) % 7 > 0, kind == "weighted"
    weights = DATA.w.to_numpy()[mask] if weighted else None
    sample = Sample(Script().load(DATA).data, mask, weights, "iweight" * weighted)
    if kind == "repeated":
        rows = np.flatnonzero(mask)
        sample = Repeated(sample.data, mask, numbers=np.append(rows[::2], rows))
    factors, y = parts_of(sample), DATA.y.to_numpy()[sample.rows]
    terms = [term for k in (1, 2, 3) for term in combinations(factors.values(), k)]
    design = design_of([*terms, (Covariate("x"),), (factors["a"], Covariate("dose"))])

    def products(rows, outcome):
        columns = np.vstack([design.matrix(rows.data, rows.rows), outcome])
        return columns * rows.each_weight @ columns.T

    few = stand_ins(sample, design, y)
    assert few[0].size < N / 50
    # No dose at all must stay so exactly, or its column would count.
    assert products(*few) == pytest.approx(products(sample, y), rel=1e-10, abs=0)
    assert stand_ins(sample, design, y + 1e9) is None


def test_a_large_analysis_of_covariance(script):
    script.load(DATA).spss("UNIANOVA y BY a b c WITH x.")
    fit = smf.ols("y ~ C(a, Sum) * C(b, Sum) * C(c, Sum) + x", DATA).fit()
    tests = fit.wald_test_terms(scalar=True).table.statistic
    for ours, theirs in {"x": "x", "a": "C(a, Sum)", "a * b": "C(a, Sum):C(b, Sum)"}.items():
        found = script.row("Tests of Between-Subjects Effects", ours)[3]
        assert found == pytest.approx(tests[theirs], rel=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_a_reference_depends_on_the_columns_before_it(seed):
    random, sample = np.random.default_rng(seed), Sample.whole(Script().load(DATA[:400]).data)
    parts = [*parts_of(sample).values(), Covariate("w")]
    terms = [term for k in (1, 2, 3) for term in combinations(parts, k)]
    terms.append((*parts[2:], parts[3]))
    design = design_of([terms[j] for j in random.permutation(len(terms))[:5]], constant=seed % 2)
    x = design.matrix(sample.data, ALL)
    for j in references(design):
        assert np.linalg.matrix_rank(x[: j + 1]) == np.linalg.matrix_rank(x[:j])


def test_the_references_of_a_saturated_model_leave_a_column_for_each_cell():
    factors = parts_of(Sample.whole(Script().load(DATA).data)).values()
    design = design_of(term for k in (1, 2, 3) for term in combinations(factors, k))
    assert len(design.columns) - len(list(references(design))) == 3 * 4 * 3
