"""A fit says when an estimate does not exist. The data are made so that it is known which."""

import numpy as np
import pandas as pd
import pytest

SETTINGS = "xtset id\nstset t, failure(y)"
MODELS = [
    "nbreg k x z",
    "mepoisson k x z || id:",
    "xtpoisson k x z",
    "clogit y x z, group(id)",
    "stcox x z",
    "streg x z, distribution(weibull)",
    "streg x z, distribution(lognormal)",
    "tobit k x z, ll(0)",
    "tobit huge x z, ll(0)",
    "tobit tiny x z, ll(0)",
    "intreg low k x z",
    "heckman t x, select(y = x z) twostep",
]


def sample(seed, *, settled):
    """If it is `settled`, nothing happens where z is not 0."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=90), 2.0 * (rng.random(90) < 0.4)
    # Counts that vary less than Poisson's send the fit on until its dispersion has vanished too.
    k = rng.binomial(3, 1 / (1 + np.exp(0.8 - 0.4 * x))) * (z == 0 if settled else 1)
    data = pd.DataFrame({"x": x, "z": z, "k": k, "y": 1 * (k > 0), "id": np.arange(90) // 9})
    return data.assign(t=rng.exponential(size=90), huge=k * 1e9, tiny=k * 1e-6, low=data.k[k > 0])


@pytest.mark.parametrize("line", MODELS)
@pytest.mark.parametrize("seed", range(3))
def test_a_category_in_which_nothing_happens(script, line, seed):
    script.load(sample(seed, settled=True)).stata(SETTINGS)
    assert "no finite estimate exists for z." in script.stata(line)
    script.load(sample(seed, settled=False)).stata(SETTINGS)
    assert "no finite estimate" not in script.stata(line)


@pytest.mark.parametrize(
    "line",
    [
        "clogit y x z, group(id)",
        "melogit y x z || id:",
        "xtprobit y x z, i(id)",
        "hetprob y x z, het(t)",
        "ivprobit y z (x = near), twostep",
    ],
)
@pytest.mark.parametrize("seed", range(6))
def test_complete_separation_is_never_passed_over(script, line, seed):
    data = sample(seed, settled=False)
    script.load(data.assign(y=1 * (data.x + data.z / 4 > 0), near=data.x + data.t))
    text = script.stata(f"capture noisily {line}\ndisplay `\"code `=_rc'\"'")
    assert "no finite estimate" in text or "code 0" not in text


def test_a_correlation_that_runs_to_one_is_named(script):
    x, w, error, other = np.random.default_rng(0).normal(size=(4, 200))
    script.load(x=x, w=w, y=x + error, same=1 * (w + error > 0), apart=1 * (w + other > 0))
    assert "the correlation has run to 1" in script.stata("heckman y x, select(same = w)")
    assert "Warning" not in script.stata("heckman y x, select(apart = w)")


def test_one_row_that_outweighs_all_the_others_is_not_passed_over(script):
    data = sample(0, settled=False)
    data.loc[0, ["x", "t"]] = 40, 1e10
    text = script.load(data).stata("capture noisily glm t x z, family(gamma)")
    assert "highly singular" in text or "not achieved" in text
