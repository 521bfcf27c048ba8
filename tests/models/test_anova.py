import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from interp.models.design import Covariate, Factor
from interp.models.regression.anova import LinearModel
from interp.models.sample import Sample


def model_of(script, frame, *terms):
    sample = Sample.whole(script.load(frame).data)
    parts = {name: Factor.observed(name, sample) for name in "abc" if name in frame}
    parts |= {"x": Covariate("x")}
    return LinearModel.of([tuple(map(parts.get, term)) for term in terms], sample, ["y"])


def unbalanced(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.integers(0, 3, 120), "b": rng.integers(0, 4, 120)})
    return frame.assign(x=rng.normal(50, 3, 120), y=rng.normal(100 + frame.a))


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_sums_of_squares_match_statsmodels(script, kind):
    frame = unbalanced(kind)
    model = model_of(script, frame, "a", "b", "ab", "x")
    expected = anova_lm(smf.ols("y ~ C(a, Sum) * C(b, Sum) + x", frame).fit(), typ=kind)
    found = [*(model.sum_of_squares(t, kind) for t in model.terms[kind < 3 :]), model.error]
    assert [source.ss for source in found] == pytest.approx(list(expected.sum_sq))
    assert [source.df for source in found] == list(expected.df)


def test_type_three_with_separate_slopes(script):
    frame = unbalanced(0)
    model = model_of(script, frame, "a", "x", "ax")
    expected = anova_lm(smf.ols("y ~ C(a, Sum) * x", frame).fit(), typ=3).sum_sq[:-1]
    assert [model.sum_of_squares(t).ss for t in model.terms] == pytest.approx(list(expected))


def test_type_three_with_empty_cells(script):
    frame = unbalanced(0).query("not (a == 0 and b == 1) and not (a == 2 and b == 3)")
    model = model_of(script, frame, "a", "b", "ab")
    assert [model.sum_of_squares(term).df for term in model.terms] == [1, 2, 3, 4]
    # The hypotheses do not depend on the order of the levels.
    turned = model_of(script, frame.assign(a=-frame.a, b=(frame.b + 1) % 4), "b", "a", "ab")
    assert turned.sum_of_squares(turned.terms[2]).ss == pytest.approx(
        model.sum_of_squares(model.terms[1]).ss
    )


def test_type_three_where_a_slope_is_redundant_with_sparse_cells(script):
    levels = {"a": "111111112222222", "b": "111222221112222", "c": "333223341231124"}
    frame = pd.DataFrame({name: list(map(int, text)) for name, text in levels.items()})
    steps = np.array([-40, -55, 40, 49, 30, 39, 19, -34, 8, -17, 39, -20, 43, -47, 13])
    y = np.array([24, 3, 17, 5, 31, 3, 20, 18, 13, 10, 10, 34, 17, 11, 34]) / 10
    terms = "a", "b", "x", "ax", "ab", "bc", "abx"
    model = model_of(script, frame.assign(x=2000 + steps / 64, y=y), *terms)
    found = [model.sum_of_squares(term) for term in model.terms]
    # From the definition, in FLINT's exact fractions.
    expected = [
        0.01661092,
        0.17056961,
        0.00447568,
        0.01010897,
        0.2726009,
        0,
        1.18658883,
        0.00448757,
    ]
    assert [source.df for source in found] == [1, 1, 1, 1, 1, 0, 4, 1]
    assert [source.ss for source in found] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_separate_slopes_on_a_covariate_far_from_zero(script, kind):
    frame = unbalanced(0)
    expected = anova_lm(smf.ols("y ~ C(a) * x", frame).fit()).sum_sq["C(a):x"]
    model = model_of(script, frame.assign(x=1.4e10 + 1e5 * frame.x), "a", "x", "ax")
    found = model.sum_of_squares(model.terms[-1], kind)
    assert (found.ss, found.df) == pytest.approx((expected, 2))
