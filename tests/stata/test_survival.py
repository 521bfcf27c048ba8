"""Survival times, against statsmodels."""

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

RANDOM = np.random.default_rng(5)
X, GROUP, LAYER = RANDOM.normal(size=90), RANDOM.integers(0, 3, 90), RANDOM.integers(0, 2, 90)
TIME = np.ceil(RANDOM.exponential(8, 90) * np.exp(-0.5 * X))
DIED = RANDOM.random(90) < 0.7
ENTRY = np.where(RANDOM.random(90) < 0.4, TIME // 2 + 0.25, 0)


@pytest.fixture
def loaded(script):
    script.load(x=X, g=GROUP, s=LAYER, t=TIME, d=DIED, t0=ENTRY, id=range(90))
    script.stata("stset t, failure(d)")
    return script


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox_with_ties_strata_and_late_entry(loaded, ties):
    loaded.stata(f"stset t, failure(d==1) enter(time t0)\nstcox x g, strata(s) {ties}")
    fit = PHReg(TIME, np.c_[X, GROUP], DIED, ENTRY, LAYER, ties=ties).fit()
    assert loaded.e("b").values[0] == pytest.approx(fit.params, rel=1e-6)
    assert loaded.e("V").values == pytest.approx(fit.cov_params(), rel=1e-6)
    assert loaded.e("ll") == pytest.approx(fit.llf)


@pytest.mark.parametrize("options", ["vce(robust)", "vce(robust) efron"])
def test_splitting_a_record_changes_nothing(loaded, options):
    loaded.stata(f"stcox x i.g, {options}")
    whole = loaded.e("V").values
    loaded.stata(
        "expand 2, generate(early)\nreplace t = t / 2 if early\nreplace d = 0 if early\n"
        f"stset t, failure(d) id(id)\nstcox x i.g, {options}"
    )
    assert loaded.e("N_sub") == 90
    assert loaded.e("V").values == pytest.approx(whole)


@pytest.mark.parametrize("gap", [30, 100, 3000])
def test_strata_that_lie_far_apart_on_a_covariate(loaded, gap):
    fit = PHReg(TIME, X, DIED, strata=GROUP).fit()
    loaded.stata(f"generate double far = x + {gap} * g\nstcox far, strata(g)")
    found = loaded.e("b").values[0, 0], loaded.e("V").values[0, 0] ** 0.5
    assert found == pytest.approx((*fit.params, *fit.bse), rel=1e-6)
    loaded.spss("COXREG t WITH far /STATUS=d(1) /STRATA=g.")
    assert loaded.row("Variables in the Equation", "far")[:2] == pytest.approx(found, rel=1e-5)
    assert not loaded.warnings
    errors = []
    for name in ("x", "far"):
        loaded.stata(f"stcox {name}, strata(g) vce(robust)")
        errors.append(loaded.e("V").values)
    assert errors[1] == pytest.approx(errors[0], rel=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e4, 1e12])
def test_coxreg_reaches_the_maximum_in_any_units(loaded, unit):
    fit = PHReg(TIME, X, DIED).fit()
    loaded.spss(f"COMPUTE income = x * {unit}.\nCOXREG t WITH income /STATUS=d(1).")
    found = np.array(loaded.row("Variables in the Equation", "income")[:2]) * unit
    assert found == pytest.approx([*fit.params, *fit.bse], rel=1e-6)
    assert not loaded.warnings


def test_coxreg_settles_on_a_coefficient_of_zero(script):
    script.load(t=np.tile(TIME, 2), d=np.tile(DIED, 2), x=np.append(X, -X))
    script.spss("COXREG t WITH x /STATUS=d(1).")
    assert script.row("Variables in the Equation", "x")[0] == pytest.approx(0, abs=1e-12)
    assert not script.warnings


@pytest.mark.parametrize("seed", range(12))
def test_failures_in_the_order_of_a_covariate_give_no_silent_result(script, seed):
    script.load(t=range(1, 11), d=[1] * 10, x=np.sort(np.random.default_rng(seed).normal(size=10)))
    ran = script.runner.run("COXREG t WITH x /STATUS=d(1).", "spss")
    assert not ran or "did not converge" in script.warnings
    text = script.stata("stset t, failure(d)\ncapture noisily stcox x")
    assert any(words in text for words in ("no finite estimate", "not achieved", "diverge"))


def test_frequencies_are_copies(loaded):
    loaded.stata("generate w = 1 + s\nstset t [fw=w], failure(d)\nstcox x, vce(robust)")
    weighted = loaded.e("V").values
    loaded.stata("expand w\nstset t, failure(d)\nstcox x, vce(robust)")
    assert loaded.e("V").values == pytest.approx(weighted)


def test_kaplan_meier(loaded):
    loaded.stata("sts list, by(g)\nsts generate km = s error = se(s)\nstsum")
    curve = SurvfuncRight(TIME, DIED)
    places = np.searchsorted(curve.surv_times, TIME[DIED])
    assert loaded["km"][DIED] == pytest.approx(curve.surv_prob[places])
    assert loaded["error"][DIED] == pytest.approx(curve.surv_prob_se[places], nan_ok=True)
    assert loaded.r("p50") == curve.quantile(0.5)


@pytest.mark.parametrize(("option", "kind"), [("", None), ("wilcoxon", "gb"), ("tware", "tw")])
def test_rank_tests(loaded, option, kind):
    loaded.stata(f"sts test g, {option} strata(s)")
    assert loaded.r("chi2") == pytest.approx(survdiff(TIME, DIED, GROUP, kind, LAYER)[0])


def test_records_of_a_subject(script):
    script.load(id=[1, 1, 1, 2, 2, 3], t=[9, 4, 12, 3, 3, 20], d=[1, 0, 0, 0, 1, 1])
    script.stata("stset t, failure(d) id(id)")
    assert script["_st"].tolist() == [1, 1, 0, 0, 0, 1]
    assert script["_t0"][:2].tolist() == [4, 0]
    script.stata("stset t, failure(d) id(id) exit(time 10) origin(time 2) scale(2)")
    assert (script["_t"][5], script["_d"][5], script["_st"][2]) == (4, 0, 1)


def test_what_follows_a_cox_model(loaded):
    loaded.stata("stcox x\npredict hr\nestimates store m\nestimates replay m\nestat phtest")
    assert loaded["hr"] == pytest.approx(np.exp(X * loaded.e("b").values[0, 0]), rel=1e-6)
    assert "not supported" in loaded.error("predict m, mgale").message
    assert "not supported" in loaded.error("fitstat").message
    assert loaded.error("stset, clear\nsts list").code == 119
