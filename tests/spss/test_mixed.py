"""MIXED, against R 4.2's lmerTest, emmeans and nlme."""

import numpy as np
import pytest
from pytest import approx

from interp.spss.commands.estimate.mixed import analysis


def sample():
    random = np.random.RandomState(8)
    person, time = np.divmod(np.arange(160), 4)
    item, x = random.randint(0, 8, 160), random.normal(size=160)
    own = random.normal(size=(2, 40))[:, person]
    y = own[0] + 0.8 * own[1] * x + random.normal(size=8)[item] * 0.7 + 0.3 * time + x
    data = {"id": person, "t": time, "g": person % 3, "item": item, "x": x}
    data["y"] = y + random.normal(size=160)
    kept = random.random(160) > 0.12
    return {name: values[kept] for name, values in data.items()}


FIXED = "MIXED y BY g t item WITH x /FIXED=g t x | SSTYPE(3) /PRINT=SOLUTION TESTCOV "
MODELS = {
    "intercept": "/RANDOM=INTERCEPT | SUBJECT(id) COVTYPE(VC)",
    "slope": "/RANDOM=INTERCEPT x | SUBJECT(id) COVTYPE(UN)",
    "crossed": "/RANDOM=INTERCEPT x | SUBJECT(id) /RANDOM=item /METHOD=ML",
    "cs": "/REPEATED=t | SUBJECT(id) COVTYPE(CS)",
    "ar": "/REPEATED=t | SUBJECT(id) COVTYPE(AR1)",
    "diag": "/REPEATED=t | SUBJECT(id)",
    "un": "/REPEATED=t | SUBJECT(id) COVTYPE(UN)",
}
# -2 log likelihood, x's estimate and error, the F of t, and from lmerTest the df of x and of t.
R = {
    "intercept": [517.7487, 1.182942, 0.1114776, 2.792472, 133.5788, 105.6019],
    "slope": [505.1162, 1.263977, 0.1548799, 4.709366, 30.93543, 100.9399],
    "crossed": [480.3793, 1.20697, 0.1430369, 5.997289, 34.15821, 94.01299],
    "cs": [517.7487, 1.182942, 0.1114776, 2.792472],
    "ar": [521.3313, 1.220859, 0.1133832, 2.100688],
    "diag": [518.4366, 1.284998, 0.1092157, 2.107893],
    "un": [503.607, 1.244633, 0.1015737, 2.478877],
    "means": [
        0.1505687,
        0.2607167,
        36.94663,
        1.273394,
        0.3761069,
        37.08503,
        0.005073244,
        -1.594443,
    ],
}


@pytest.mark.parametrize("name", MODELS)
def test_fits(script, name):
    script.load(sample()).spss(f"{FIXED}{MODELS[name]}.")
    slope, test = (
        script.row("Estimates of Fixed Effects", "x"),
        script.row("Type III Tests of Fixed Effects", "t"),
    )
    found = [script.row("Information Criteria")[0], *slope[:2], test[2], slope[2], test[1]]
    assert found[: len(R[name])] == approx(R[name], rel=5e-4)
    assert not script.warnings


def test_many_cases_under_crossed_effects(script):
    rng = np.random.default_rng(7)
    person, item = np.divmod(rng.permutation(12000)[:11000], 100)
    x = rng.normal(size=11000).round(2)
    y = rng.normal(size=120)[person] + rng.normal(0, 0.5, 100)[item] + rng.normal(size=11000)
    y += x * rng.normal(0.3, 0.2, 120)[person]
    script.load(person=person, item=item, x=x, y=y.round(3)).spss(
        "MIXED y WITH x /FIXED=x /RANDOM=INTERCEPT x | SUBJECT(person) COVTYPE(UN)"
        " /RANDOM=INTERCEPT | SUBJECT(item) /PRINT=SOLUTION /SAVE=PRED."
    )
    found = [script.row("Information Criteria")[0], *script["PRED_1"][:2]]
    found += script.row("Estimates of Fixed Effects", "x")[:2]
    assert found == approx([32336.8445, 0.68463575, 0.77571675, 0.26372717, 0.01947044], rel=1e-5)


@pytest.mark.parametrize(
    "random",
    [
        *(MODELS[name] for name in ("intercept", "slope", "crossed")),
        "/RANDOM=INTERCEPT | SUBJECT(item) /RANDOM=INTERCEPT x | SUBJECT(item*g)",
        "/RANDOM=g | SUBJECT(item) COVTYPE(CS)",
        "/RANDOM=t | SUBJECT(item) COVTYPE(AR1)",
    ],
)
def test_condensed_blocks_give_the_figures_of_their_cases(script, monkeypatch, random):
    found = []
    for choice in (False, True):
        monkeypatch.setattr(analysis, "are_condensable", lambda *_, choice=choice: choice)
        script.load(sample()).spss(f"{FIXED}{random} /SAVE=RESID.")
        slope = script.row("Estimates of Fixed Effects", "x")
        found.append([script.row("Information Criteria")[0], *slope[:3], *script["RESID_1"]])
    assert found[1] == approx(found[0], rel=1e-6, abs=1e-7)


def test_marginal_means_and_residuals(script):
    asked = "/EMMEANS=TABLES(g) COMPARE ADJ(BONFERRONI) /SAVE=RESID"
    script.load(sample()).spss(f"{FIXED}{MODELS['intercept']} {asked}.")
    found = script.row("Estimates")[:3] + script.row("Pairwise Comparisons")[:4]
    assert [*found, script["RESID_1"][0]] == approx(R["means"], rel=5e-4)


def test_a_variance_at_zero_leaves_the_ordinary_regression(script):
    script.load(y=[1, 3, 2, 2, 0, 4.1], id=[1, 1, 2, 2, 3, 3])
    script.spss("MIXED y /RANDOM=INTERCEPT | SUBJECT(id) /PRINT=SOLUTION.")
    error = np.std(script["y"], ddof=1) / np.sqrt(6)
    assert script.row("Estimates of Fixed Effects")[:3] == approx([script["y"].mean(), error, 5])
    assert "not positive definite" in script.warnings
