"""What the estimation commands do when a fit goes wrong."""

import numpy as np
import pytest
from estimating import cases, estimated
from numpy.testing import assert_allclose
from statsmodels.api import OLS

MODELS = [
    "regress y {}",
    "logit d {}",
    "probit d {}",
    "mlogit o {}",
    "ologit o {}",
    "poisson c {}",
    "nbreg c {}",
    "zip zc {}, inflate(_cons)",
    "glm pos {}, family(gamma) link(log)",
    "tobit y {}, ll(1)",
    "clogit d {}, group(id)",
    "xtreg y {}, fe i(id)",
    "xtreg y {}, re i(id)",
    "ivregress 2sls y {} (z = t pw)",
]


@pytest.mark.parametrize("line", MODELS)
def test_a_huge_predictor_and_a_collinear_one(script, line):
    data = cases()
    script.load(data.assign(big=1e14 + 1e10 * data.x, twice=2 * data.x + 1))
    script.stata(line.format("x") + "\nscalar slope = _b[x] / _se[x]")
    expected = estimated(script)
    script.stata(line.format("x twice"))
    assert "twice omitted because of collinearity" in script.text
    assert_allclose(estimated(script), expected, rtol=1e-6)
    script.stata(
        line.format("big") + "\nassert reldif(_b[big] / _se[big], slope) < 1e-5 | slope == ."
    )


@pytest.mark.parametrize("line", [*MODELS, "qreg y {}"])
def test_a_small_difference_of_large_columns_is_collinear(script, line):
    data = cases()
    for seed in range(4):
        year = np.random.default_rng(seed).integers(2000, 2006, len(data)).astype(float)
        script.load(data.assign(year=year, square=year**2, since=(year - 2000) ** 2))
        script.stata(line.format("x year since") + "\nscalar slope = _b[x]")
        script.stata(line.format("x year square since") + "\nassert _b[since] == 0")
        script.stata("assert reldif(_b[x], slope) < 1e-5")


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{line} {'' if ',' in line else ','} vce(robust)"
            for line in MODELS
            if "mlogit" not in line
        ),
        "ivregress gmm y {} (z = t pw)",
        "ivprobit d {} (z = t pw), twostep",
        "heckman y {}, select(d = z x) twostep",
        "qreg y {}",
    ],
)
def test_a_joint_test_is_the_same_wherever_the_years_start(script, line):
    data, found = cases(), []
    for first in (0, 2018):
        script.load(data.assign(year=first + np.arange(len(data)) % 4))
        script.stata(line.format("c.year##c.year x") + "\ntest year c.year#c.year")
        found.append(script.r("p"))
    assert found[1] == pytest.approx(found[0], rel=1e-4)


@pytest.mark.parametrize(
    "line",
    [
        "regress y {}",
        "logit d {}, robust",
        "logit d {}, vce(opg)",
        "logit d {}, vce(bootstrap, reps(20) seed(1))",
        "ologit o {}",
        "mlogit o {}",
        "areg y {}, absorb(id)",
        "xtreg y {}, i(id) robust",
        "ivregress 2sls y {} (z = t pw), robust",
        "qreg y {}",
        "mixed y {} || id:",
        "melogit d {} || id:",
        "heckman y {}, select(d = z x) twostep",
    ],
)
def test_a_margin_is_the_same_wherever_the_years_start(script, line):
    data, found = cases(), []
    for first in (0, 2018):
        script.load(data.assign(year=first + np.arange(len(data)) % 4))
        script.stata(line.format("c.year##c.year x") + "\nmargins, post")
        found.append(estimated(script))
    assert_allclose(*found, rtol=1e-5)


@pytest.mark.parametrize("line", ["regress y {}", "logit d {}, robust", "areg y {}, absorb(id)"])
def test_a_prediction_by_lincom_is_the_same_wherever_the_years_start(script, line):
    data, found = cases(), []
    for first in (0, 2018):
        script.load(data.assign(year=first + np.arange(len(data)) % 4))
        script.stata(line.format("c.year##c.year x"))
        script.stata(f"lincom _cons + {first + 1} * year + {(first + 1) ** 2} * c.year#c.year")
        found.append(script.r("se"))
    assert found[1] == pytest.approx(found[0], rel=1e-6)


@pytest.mark.parametrize("rows", [240, 20_000])
@pytest.mark.parametrize("test", ["hausman", "suest"])
def test_the_tests_of_iia_are_the_same_wherever_the_years_start(script, test, rows):
    data, found = cases(rows=rows), []
    for first in (0, 2018):
        script.load(data.assign(year=first + np.arange(rows) % 4))
        script.stata(f"mlogit o c.year##c.year x\nmlogtest, {test}")
        found.append(script.r(test).values[:, :2])
    assert (found[1][:, 1] == 8).all()
    assert_allclose(found[1], found[0], rtol=1e-3)


def test_varlmar_is_the_same_wherever_the_years_start(script):
    data, found = cases(), []
    for first in (0, 2018):
        year = first + np.arange(len(data)) % 4
        script.load(data.assign(year=year, square=year**2, time=np.arange(len(data))))
        script.stata("tsset time\nvar y x, exog(year square)\nvarlmar")
        found.append(script.r("lm").values[:, 0])
    assert_allclose(*found, rtol=1e-5)


@pytest.mark.parametrize("line", ["xtpoisson c {}, fe i(id)", "clogit d {}, group(id)", "stcox {}"])
def test_a_few_years_and_their_squares_have_finite_estimates(script, line):
    data = cases()
    script.load(data.assign(year=2018 + np.arange(len(data)) % 4))
    script.stata("stset pos, failure(d)\n" + line.format("c.year##c.year x"))
    assert "finite" not in script.text


def test_whites_test_keeps_the_cube_of_a_few_years(script):
    data = cases()
    since, x = np.arange(len(data)) % 4, data.x.to_numpy()
    columns = np.column_stack([since**0, since, since**2, x])
    script.load(data.assign(year=2018 + since))
    script.stata("regress y c.year##c.year x\nestat imtest, white")
    squares = OLS(data.y, columns).fit().resid ** 2
    wider = np.column_stack([columns, since**3, x * since, x * since**2, x**2])
    assert script.r("df_h") == 7
    assert script.r("chi2_h") == pytest.approx(len(x) * OLS(squares, wider).fit().rsquared)


@pytest.mark.parametrize("line", ["cnsreg y", "logit d", "poisson c"])
def test_what_a_constraint_fixes_is_not_tested(script, line):
    rng, data = np.random.default_rng(1), cases()
    for _ in range(5):
        scales, levels = 10.0 ** rng.integers(-2, 3, 4), rng.choice([0, 50, 2000], 4)
        values = rng.normal(size=(len(data), 4)) * scales + levels
        script.load(data.assign(**dict(zip(["v1", "v2", "v3", "v4"], values.T, strict=True))))
        script.stata("constraint 1 v1 = 3 * v2 + .001\nconstraint 2 v1 + v3 + v4 = 0")
        script.stata(f"{line} v1 v2 v3 v4, constraints(1 2)\ntest v1 = 3 * v2")
        assert script.r("df") == 0
        script.stata("test v1 v2 v3 v4")
        assert script.r("df") == 2


@pytest.mark.parametrize("line", ["regress y {}", "glm y {}"])
def test_leverage_with_a_few_years_and_their_squares(script, line):
    data = cases()
    since = np.arange(len(data)) % 4
    basis = np.linalg.qr(np.column_stack([since**0, since, since**2, data.x]))[0]
    script.load(data.assign(year=2018 + since, expected=(basis**2).sum(axis=1)))
    script.stata(line.format("c.year##c.year x") + "\npredict double h, hat")
    script.stata("assert abs(h / expected - 1) < 1e-6")


@pytest.mark.parametrize("line", MODELS)
def test_empty_samples_and_strings_are_errors(script, line):
    script.load(cases().assign(gap=np.nan, text="a"))
    assert script.error(line.format("gap")).code == 2000
    assert script.error(line.format("text")).code == 2000


def test_a_perfect_predictor_goes_with_its_rows(script):
    data = cases()
    data.loc[data.g == 1, "d"] = 1
    script.load(data).stata("logit d x i.g if g > 1")
    loglik, rows = script.e("ll"), script.e("N")
    script.stata("logit d x i.g\nassert e(sample) == (g > 1)")
    assert "1.g != 0 predicts success perfectly" in script.text
    assert "3.g omitted because of collinearity" in script.text
    assert_allclose([script.e("ll"), script.e("N")], [loglik, rows])


def test_outcomes_that_need_no_model(script):
    data = cases()
    script.load(data.assign(sign=data.x > 0))
    assert "predicts data perfectly" in script.error("logit sign z x").message
    assert script.error("logit g x").message.startswith("outcome does not vary")
    assert script.error("mlogit g x if g == 1").code == 148
    assert script.error("poisson x z").code == 459
    assert script.error("regress y x in 1").code == 2001


@pytest.mark.parametrize(
    "line",
    [
        "logit sign x z",
        "probit sign x z",
        "logit none x i.g, asis",
        "mlogit some x i.g",
        "ologit lowest x i.g",
        "poisson zeros x i.g",
        "nbreg zeros x i.g",
        "glm none x i.g, family(binomial)",
        "clogit none x i.g, group(id)",
    ],
)
def test_estimates_that_do_not_exist_are_named(script, line):
    data = cases()
    other = data.g != 3
    script.load(
        data.assign(
            sign=data.x + data.z > 1,
            none=data.d * other,
            some=np.where(other, data.o, data.o.clip(2)),
            lowest=np.where(other, data.o, 1),
            zeros=data.c * other,
        )
    )
    script.stata(f"capture noisily {line}")
    notice = next(text for text in script.text.splitlines() if "no finite estimate" in text)
    assert ("3.g" in notice and "2.g" not in notice) if "i.g" in line else "x, z" in notice


@pytest.mark.parametrize("line", MODELS)
def test_ordinary_fits_get_no_such_notice(script, line):
    assert "no finite" not in script.load(cases(7)).stata(line.format("x i.g"))


def test_no_convergence_shows_and_keeps_the_estimates_then_fails(script):
    assert script.load(cases()).error("logit d x z, iterate(1)").code == 430
    assert script.e("converged") == 0
    assert script.tables("coefficients")


def test_an_ill_conditioned_polynomial_keeps_its_digits(script):
    """The noise is orthogonal to every polynomial of degree 5, so each coefficient is exactly 1."""
    x = np.arange(21.0)
    noise = np.convolve(np.cos(np.pi * x[:15]) * 1e5, [1, -6, 15, -20, 15, -6, 1]).round()
    powers = {f"x{k}": x**k for k in range(1, 6)}
    script.load(y=1 + sum(powers.values()) + noise, **powers).stata("regress y x1-x5")
    assert_allclose(estimated(script)[0], 1, rtol=1e-11)


@pytest.mark.parametrize("family", ["gaussian", "gamma", "igaussian"])
def test_glm_does_not_depend_on_the_units_of_the_outcome(script, family):
    data, statistics = cases(), []
    for unit in (1e-8, 1, 1e8):
        script.load(data.assign(pos=data.pos * unit)).stata(f"glm pos x, f({family}) link(log)")
        statistics.append([figures[0] for figures in estimated(script)])
    assert_allclose(statistics, [statistics[1]] * 3, rtol=1e-5)
