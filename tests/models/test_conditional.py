"""The conditional logit, in groups of any size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import nchypergeom_fisher
from scipy.stats.contingency import odds_ratio
from statsmodels.discrete.conditional_models import ConditionalLogit


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize("seed", range(4))
def test_groups_of_many_sizes_and_numbers_of_cases(script, seed):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(16), rng.choice([2, 3, 7, 13, 30, 45], 16))
    x = rng.normal(size=(len(group), 2)) * [1, 3]
    y = 1 * (x.sum(axis=1) + 4 * rng.normal(size=16)[group] + rng.logistic(size=len(x)) > 0)
    script.load(y=y, a=x[:, 0], b=x[:, 1], group=group).stata("clogit y a b, group(group)")
    theirs, b = ConditionalLogit(y, x, groups=group), script.e("b").values[0]
    assert_allclose(script.e("ll"), theirs.loglike(b), rtol=1e-11)
    assert_allclose(theirs.score(b), 0, atol=1e-6)
    assert_allclose(script.e("V").values, np.linalg.inv(-theirs.hessian(b)), rtol=1e-5)


@pytest.mark.parametrize(
    "table", [[[9000, 6000], [7000, 8000]], [[3, 200], [2, 30000]], [[20000, 4], [500, 3]]]
)
def test_one_huge_group_gives_the_conditional_odds_ratio(script, table):
    counts = np.ravel(table)
    script.load(x=np.repeat([1, 1, 0, 0], counts), y=np.repeat([1, 0, 1, 0], counts))
    script.stata("generate group = 1\nclogit y x, group(group)")
    ratio = odds_ratio(table).statistic
    law = nchypergeom_fisher(counts.sum(), counts[:2].sum(), counts[::2].sum(), ratio)
    near = np.arange(max(counts[0] - 500, 0), counts[0] + 500)
    assert_allclose(np.exp(script.e("b").values[0, 0]), ratio, rtol=1e-6)
    assert_allclose(1 / script.e("V").values[0, 0], law.pmf(near) @ (near - counts[0]) ** 2, 1e-5)
