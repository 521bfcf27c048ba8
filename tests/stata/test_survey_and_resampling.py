"""svy against figures from R's survey package 4.1, and the prefixes that repeat a command."""

import numpy as np
import pytest
from estimating import cases, estimated
from numpy.testing import assert_allclose

DESIGN = "svyset id [pw=pw], strata(stratum)"
RECORDED = {
    "svy: mean y": ([1.7908541], [0.17252204]),
    "svy: total y": ([757.3078], [84.899761]),
    "svy: ratio y/t": ([0.87108487], [0.082112278]),
    "svy: mean y, over(g)": (
        [1.9166254, 1.8894844, 1.5784336],
        [0.21104736, 0.19414376, 0.22904444],
    ),
    "svy: proportion g": (
        [0.28813371, 0.36963727, 0.34222901],
        [0.02795004, 0.034183284, 0.037924224],
    ),
    "svy: regress y x z": (
        [0.73615578, -0.22146608, 1.9696802],
        [0.083359354, 0.17121659, 0.2008048],
    ),
    "svy, subpop(if g == 1 & x > 0): logit d x z": (
        [0.63814165, -0.85378012, 0.15686525],
        [0.53613141, 0.68477549, 0.63345225],
    ),
}


@pytest.mark.parametrize("line", RECORDED)
def test_survey_estimates(script, line):
    script.load(cases()).stata(f"{DESIGN}\n{line}")
    assert_allclose(estimated(script), RECORDED[line], rtol=1e-6)
    assert (script.e("N"), script.e("df_r")) == (240, 26)


@pytest.mark.parametrize(
    ("design", "error"),
    [
        ("strata(stratum) fpc(first) || _n, fpc(second)", 0.14439247),
        ("strata(lone) singleunit(certainty)", 0.15944207),
        ("strata(lone) singleunit(scaled)", 0.17826165),
        ("strata(lone) singleunit(centered)", 0.16749903),
        ("strata(lone)", np.nan),
    ],
)
def test_stages_and_single_units(script, design, error):
    data = cases()
    script.load(data.assign(first=20, second=40, lone=np.where(data.id == 1, 9, data.stratum)))
    script.stata(f"svyset id [pw=pw], {design}\nsvy: mean y")
    assert_allclose(np.sqrt(script.e("V").values[0, 0]), error, rtol=1e-7)


def test_survey_tables(script):
    script.load(cases()).stata(f"{DESIGN}\nsvydescribe\nsvy: tab g o")
    test = [script.e(f"{name}_Pear") for name in ("F", "df1", "df2", "p")]
    assert_allclose(test, [2.726169, 4.742473, 123.304302, 0.0247528], rtol=2e-6)
    script.stata("svy: tabulate g d, row se")
    assert_allclose(script.row("svy table", "1", "Row proportion"), [0.601847319, 0.398152681, 1])
    assert_allclose(script.row("svy table", "2", "Linearized standard error")[0], 0.0684569075)


def test_the_design_holds_only_under_the_prefix(script):
    script.load(cases())
    assert script.error("svy: mean y").code == 119
    script.stata(DESIGN)
    assert "not supported" in script.error("svy: summarize y").message
    assert script.error("svy: logit d x, iterate(0)").code == 430
    script.stata("mean y")
    assert_allclose(estimated(script), [[cases().y.mean()], [cases().y.sem()]])


def test_the_jackknife_of_a_mean_is_its_usual_error(script):
    data = cases()
    script.load(data).stata("jackknife r(mean): summarize y if g == 1, meanonly")
    chosen = data.y[data.g == 1]
    assert_allclose(estimated(script), [[chosen.mean()], [chosen.sem()]])
    assert script.data.rows == 240


def test_the_bootstrap_is_near_the_clustered_variance_and_follows_the_seed(script):
    script.load(cases()).stata("regress y x, cluster(id)")
    b, errors = estimated(script)
    script.stata("bootstrap, reps(150) seed(1) cluster(id): regress y x\nestat bootstrap, all")
    first = estimated(script)
    assert_allclose(first[0], b)
    assert_allclose(first[1], errors, rtol=0.25)
    script.stata("regress y x, vce(bootstrap, reps(150) seed(1) cluster(id))")
    assert_allclose(estimated(script), first)


@pytest.mark.parametrize("first", [1, 6])
def test_resampled_rows_keep_their_lags(script, first):
    data = cases(rows=30).assign(time=range(1, 31))
    script.load(data).stata(f"tsset time\nregress y L.x if time >= {first}, vce(jackknife)")
    rows = data.assign(lag=data.x.shift())[data.time >= first].dropna()
    each = np.array([np.polyfit(rows.lag.drop(i), rows.y.drop(i), 1) for i in rows.index])
    errors = each.std(axis=0) * np.sqrt(len(rows) - 1)
    assert_allclose(estimated(script), [np.polyfit(rows.lag, rows.y, 1), errors])


def test_statsby_takes_lags_from_before_the_group(script):
    data = cases(rows=30).assign(time=range(30), late=np.arange(30) // 15)
    script.load(data).stata("tsset time\nstatsby b=_b[L.x], by(late) clear: regress y L.x")
    assert_allclose(script["b"][1], np.polyfit(data.x[14:-1], data.y[15:], 1)[0], rtol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "regress y x [fw=w], vce(jackknife)",
        "stset pos [fw=w], failure(d)\nstcox x, vce(jackknife)",
        "stset pos [pw=pw], failure(d)\nbootstrap: streg x, d(e)",
        "svyset id\njackknife: svy: mean y",
    ],
)
def test_weighted_rows_are_not_resampled(script, text):
    assert script.load(cases()).error(text).code == 101


def test_simulate_collects_each_run(script):
    script.stata(
        """
        program define once, rclass
            global runs = $runs + 1
            assert $runs != 3
            return scalar square = $runs^2
        end
        global runs 0
        simulate square=r(square) (half: r(square) / 2), reps(4): once
        """
    )
    assert_allclose([script["square"], script["half"]], [[1, 4, np.nan, 16], [0.5, 2, np.nan, 8]])


def test_ten_stages_are_all_kept(script):
    script.load(cases()).stata("svyset id" + " || _n" * 9)
    assert "unit 10" in script.text
