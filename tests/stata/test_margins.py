"""margins, contrast and SPost's predictions, against statsmodels and plain arithmetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from interp.stata.commands.postestimate.margins.posting import LastMargins


def frame(seed, n=400):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(2, 1, n), "z": rng.uniform(1, 3, n)})
    d["b"], d["g"], d["w"] = rng.integers(0, 2, n), rng.integers(1, 4, n), rng.integers(1, 4, n)
    eta = 0.5 * d.x - 0.7 * d.z + 0.4 * d.b + 0.2 * d.g
    d["y"] = eta + rng.normal(size=n)
    d["yes"] = (eta + rng.logistic(size=n) > 0).astype(int)
    d["rank"] = np.digitize(eta + rng.logistic(size=n), [-1, 1])
    d["count"] = rng.poisson(np.exp(eta))
    return d


def estimates(script):
    return script.r("b").values[0], np.sqrt(np.diag(script.r("V").values))


SLOPES = [
    (*fit, method)
    for fit in (
        ("logit", "yes", sm.Logit),
        ("probit", "yes", sm.Probit),
        ("poisson", "count", sm.Poisson),
        ("mlogit", "rank", sm.MNLogit),
    )
    for method in ("dydx", "eydx", "eyex", "dyex")
    # For MNLogit, statsmodels multiplies by x along the axis of the outcomes.
    if not (fit[0] == "mlogit" and method.endswith("ex"))
]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("at", ["overall", "mean"])
@pytest.mark.parametrize(("command", "outcome", "model", "method"), SLOPES)
def test_slopes_agree_with_statsmodels(script, seed, method, at, command, outcome, model):
    d = frame(seed)
    fit = model(d[outcome], sm.add_constant(d[["x", "z"]])).fit(disp=0, tol=1e-12)
    expected = fit.get_margeff(at=at, method=method)
    script.load(d).stata(
        f"{command} {outcome} x z, nrtolerance(1e-14)\n"
        f"margins, {method}(x z) {'atmeans' * (at == 'mean')}"
    )
    b, errors = estimates(script)
    assert b == approx(expected.margeff.ravel(), rel=1e-6)
    assert errors == approx(expected.margeff_se.ravel(), rel=1e-5)


@pytest.mark.parametrize("method", ["dydx", "eydx"])
@pytest.mark.parametrize("unit", [1, 1e3])
def test_slopes_of_many_outcomes_agree_with_statsmodels(script, method, unit):
    d = frame(5, 900)
    d["rank"], d["x"] = pd.qcut(d.y, 8, labels=False), d.x * unit
    fit = sm.MNLogit(d["rank"], sm.add_constant(d[["x", "z"]])).fit(disp=0, tol=1e-12)
    expected = fit.get_margeff(method=method)
    script.load(d).stata(f"mlogit rank x z, nrtolerance(1e-14)\nmargins, {method}(x z)")
    b, errors = estimates(script)
    assert b == approx(expected.margeff.ravel(), rel=1e-5)
    assert errors == approx(expected.margeff_se.ravel(), rel=1e-5)


def test_a_factor_changes_from_its_base(script):
    d = frame(3)
    fit = sm.Logit(d.yes, sm.add_constant(d[["b", "x"]])).fit(disp=0)
    expected = fit.get_margeff(dummy=True)
    script.load(d).stata("logit yes i.b x\nmargins, dydx(*)")
    b, errors = estimates(script)
    assert script.r("b").column_names == ("0b.b", "1.b", "x")
    assert b[1:] == approx(expected.margeff, rel=1e-5)
    assert errors[1:] == approx(expected.margeff_se, rel=1e-5)


def test_interactions_follow_the_variable(script):
    d = frame(4)
    fit = smf.ols("y ~ x + I(x**2) + x:z", d).fit()
    expected = fit.t_test([0, 1, 2 * 3, d.z.mean()])
    script.load(d).stata("regress y c.x##c.x c.x#c.z\nmargins, dydx(x) at(x=3)")
    figures = script.r("table").values[:, 0]
    assert figures[:2] == approx([expected.effect[0], expected.sd[0, 0]], rel=1e-9)
    assert figures[4:6] == approx(expected.conf_int()[0], rel=1e-9)


@pytest.mark.parametrize("scale", [1e-6, 1e9])
@pytest.mark.parametrize("model", ["regress y x z", "glm y x z, family(gamma)"])
def test_the_outcome_s_units_do_not_matter(script, scale, model):
    d = frame(5).assign(y=lambda d: np.exp(d.y / 4))
    script.load(d).stata(f"{model}\nmargins, dydx(x)")
    plain = estimates(script)
    script.load(d.assign(y=d.y * scale)).stata(f"{model}\nmargins, dydx(x)")
    assert np.array(estimates(script)) / scale == approx(np.array(plain), rel=1e-5)


@pytest.mark.parametrize(
    "asked", ["g", ", dydx(*) atmeans", ", over(b) at((median) x (p25) z)", "r.g if z > 2"]
)
def test_frequency_weights_equal_repeated_rows(script, asked):
    d = frame(6)
    script.load(d.loc[d.index.repeat(d.w)]).stata(f"ologit rank x z i.g\nmargins {asked}")
    expected = estimates(script)
    script.load(d).stata(f"ologit rank x z i.g [fw=w]\nmargins {asked}")
    assert np.array(estimates(script)) == approx(np.array(expected), rel=1e-6)


def test_many_blocks_give_the_plain_average(script):
    d = frame(7, 70_000)
    script.load(d).stata("logit yes x i.g if z > 1.2\nmargins g, over(b)")
    b = dict(zip(script.e("b").column_names, script.e("b").values[0], strict=True))
    rows = d[(d.z > 1.2) & (d.b == 1)]
    p = 1 / (1 + np.exp(-b["yes:_cons"] - b["yes:3.g"] - b["yes:x"] * rows.x))
    assert script.r("b").column_names[-1] == "1.b#3.g"
    assert estimates(script)[0][-1] == approx(p.mean(), rel=1e-12)


def test_a_margin_that_leans_on_an_empty_cell_is_not_estimable(script):
    d = frame(8).query("not (b == 1 and g == 3)")
    for model in ("regress y", "ologit rank"):
        text = script.load(d).stata(f"{model} b##g x\nmargins g b, predict(xb)")
        assert text.count("(not estimable)") == 2
        assert np.isnan(script.r("table").values[0]).tolist() == [False, False, True, False, True]
    assert "(not testable)" in script.stata("contrast b#g")


def test_an_error_that_rounding_would_ruin_is_missing(script):
    d = frame(21)
    script.load(d.assign(x=d.x * 10 + 1e14)).stata("regress y x\npredict e, stdp\nmargins")
    assert np.isnan(script.r("table").values[1, 0])
    assert np.isnan(script["e"]).all()
    script.stata("margins, dydx(x)")
    assert script.r("table").values[0, 0] == approx(script.e("b").values[0, 0])


def test_margins_on_other_data(script):
    d, other = frame(19), frame(20)[["x"]]
    script.load(d).stata("logit yes x")
    script.load(other).stata("margins, noesample")
    expected = smf.logit("yes ~ x", d).fit(disp=0).predict(other).mean()
    assert estimates(script)[0] == approx([expected], rel=1e-6)


def test_posted_margins_can_be_tested(script):
    script.load(frame(9)).stata("logit yes x i.g\nestimates store fit\nmargins r.g")
    joint = script.r("chi2").values[0, -1]
    script.stata("margins g, post\ntest 1.g = 2.g = 3.g")
    assert script.r("chi2") == approx(joint)
    assert "not valid after margins" in script.error("predict p").message
    script.stata("estimates restore fit\npredict p")


def test_an_expression_of_predictions(script):
    script.load(frame(10)).stata("logit yes x z\nmargins, dydx(x)")
    expected = estimates(script)
    script.stata("margins, dydx(x) expression(100 * invlogit(predict(xb)))")
    assert np.array(estimates(script)) == approx(100 * np.array(expected), rel=1e-6)


def test_margins_leaves_its_points_for_a_plot(script):
    script.load(frame(11)).stata("logit yes x z i.b\nmargins b, at(x=(1(1)3) z=2)")
    last = script.runner.stata.part(LastMargins)
    assert (last.varied, last.predictions) == (["x"], ["Pr(yes)"])
    assert last.points[3].coordinates == {"_at": 2, "x": 2, "z": 2, "b": 1}
    assert script.r("at").values[:, 0].tolist() == [1, 2, 3]


def test_contrasts_are_the_partial_tests_of_anova(script):
    d = frame(12)
    table = sm.stats.anova_lm(smf.ols("y ~ C(b, Sum) * C(g, Sum) + x", d).fit(), typ=3)
    script.load(d).stata("regress y b##g x\ncontrast b##g")
    assert script.r("F").values[0] == approx(table.F.to_numpy()[1:4])
    script.stata("anova y b##g c.x\ntest g")
    assert script.r("F") == approx(table.F.iloc[2])


def test_contrast_operators_on_group_means(script):
    d = frame(13)
    m = d.groupby("g").y.mean().to_numpy()
    script.load(d).stata("regress y i.g")
    for term, expected in {
        "rb3.g": m[:2] - m[2],
        "a.g": -np.diff(m),
        "ar(3).g": [m[2] - m[1]],
        "g.g": m - m.mean(),
        "h.g": [m[0] - m[1:].mean(), m[1] - m[2]],
        "j.g": [m[1] - m[0], m[2] - m[:2].mean()],
    }.items():
        script.stata(f"contrast {term}")
        assert estimates(script)[0] == approx(expected)


def test_pairwise_comparisons_are_adjusted(script):
    d = frame(14)
    fit = smf.ols("y ~ C(g) + x", d).fit()
    expected = fit.t_test_pairwise("C(g)", method=["bonferroni", "sidak"]).result_frame
    script.load(d).stata("regress y i.g x")
    for method in ("bonferroni", "sidak"):
        script.stata(f"pwcompare g, effects mcompare({method})")
        assert script.r("table").values[3] == approx(expected[f"pvalue-{method}"].to_numpy())


def test_tukey_s_comparisons(script):
    d = frame(14)
    expected = stats.tukey_hsd(*(group.y for _, group in d.groupby("g")))
    script.load(d).stata("anova y g\npwcompare g, effects mcompare(tukey) sort")
    figures = script.r("table").values[:, 0]
    assert figures[3] == approx(expected.pvalue[1, 0], rel=1e-4)
    assert figures[4] == approx(expected.confidence_interval().low[1, 0], rel=1e-4)


def test_count_probabilities(script):
    d = frame(15)
    d["count"] *= d.w
    script.load(d).stata("nbreg count x\npredict double mu\npredict double p, pr(2,4)")
    size = 1 / script.e("alpha")
    law = stats.nbinom(size, size / (size + script["mu"]))
    assert script["p"] == approx(law.cdf(4) - law.cdf(1))
    script.stata("predict double tail, pr(3,.)")
    assert script["tail"] == approx(law.sf(2))


def test_parts_of_a_censored_outcome(script):
    script.load(frame(16)).stata(
        "tobit y x, ll(0)\npredict double xb\npredict double p, pr(0,.)\n"
        "predict double e, e(0,2)\npredict double held, ystar(0,.)"
    )
    mean, sigma = script["xb"][0], np.sqrt(script.e("b").values[0, -1])
    law = stats.norm(mean, sigma)
    assert script["p"][0] == approx(law.sf(0))
    assert script["e"][0] == approx(law.expect(lambda y: y, lb=0, ub=2, conditional=True))
    assert script["held"][0] == approx(law.expect(lambda y: y, lb=0))


def test_spost_holds_the_rest_at_their_means(script):
    d = frame(17)
    fit = smf.logit("yes ~ x + z", d).fit(disp=0)

    def chance(x):
        return fit.predict(pd.DataFrame({"x": np.atleast_1d(x), "z": d.z.mean()})).to_numpy()

    script.load(d).stata("logit yes x z\nprgen x, from(0) to(3) gap(1) generate(at)\nprchange x")
    assert script["atp1"][:4] == approx(chance([0, 1, 2, 3]), rel=1e-5)
    centre, half = d.x.mean(), d.x.std() / 2
    ends = [(d.x.min(), d.x.max()), (0, 1), (centre - 0.5, centre + 0.5)]
    changes = [np.diff(chance(pair))[0] for pair in [*ends, (centre - half, centre + half)]]
    assert script.row("prchange", "x")[:4] == approx(changes, rel=1e-5)
    script.stata("prvalue, x(x=0) save\nprvalue, x(x=1) diff")
    assert script.row("prvalue", "Pr(y=1|x):")[2] == approx(changes[1], rel=1e-5)


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ("margins x", 322),
        ("margins, dydx(w)", 322),
        ("margins, at(g=7)", 198),
        ("margins, at(x=.)", 127),
        ("margins, eyex(g)", 198),
        ("margins, predict(residuals)", 498),
        ("margins if x > 99", 2000),
        ("margins, over(x)", 452),
        ("margins, vce(unconditional)", 199),
        ("margins, at(x=(1/200) z=(1/200))", 915),
        ("prgen x, generate(a) from(2) to(1)", 198),
        ("prvalue, x(x)", 198),
    ],
)
def test_bad_requests(script, asked, code):
    script.load(frame(18)).stata("logit yes x z i.g")
    assert script.error(asked).code == code


def _ordered(link):
    return lambda b, x: np.diff(link.cdf(b[3:, None] - b[:3] @ x), axis=0, prepend=0, append=1)


def _unparallel(b, x):
    above = stats.logistic.cdf(b.reshape(-1, 4) @ np.vstack([x, x[0] ** 0]))
    return np.diff(1 - above, axis=0, prepend=0, append=1)


def _unordered(b, x):
    odds = np.exp(b.reshape(-1, 4) @ np.vstack([x, x[0] ** 0]))
    return odds / odds.sum(axis=0)


@pytest.mark.parametrize(
    ("command", "chances"),
    [
        ("ologit", _ordered(stats.logistic)),
        ("oprobit", _ordered(stats.norm)),
        ("gologit2", _unparallel),
        ("mlogit", _unordered),
    ],
)
def test_slopes_of_many_categories_agree_with_differences(script, command, chances):
    d = frame(3, 1500)
    d["many"] = np.digitize(d.y, np.quantile(d.y, [0.15, 0.3, 0.5, 0.7, 0.85]))
    script.load(d).stata(f"{command} many c.x##c.z [fweight=w]")
    b, variance = script.e("b").values[0], script.e("V").values

    def slopes(b):
        up, down = (chances(b, np.array([x, d.z, x * d.z])) for x in (d.x + 1e-4, d.x - 1e-4))
        return np.average(up - down, axis=1, weights=d.w) / 2e-4

    gradient = sm.tools.numdiff.approx_fprime(b, slopes, 1e-4, centered=True)
    expected = np.array([slopes(b), np.sqrt(np.diag(gradient @ variance @ gradient.T))])
    script.stata("margins, dydx(x)")
    assert np.array(estimates(script)) == approx(expected, rel=1e-5)
    script.stata("margins, dydx(x) predict(outcome(4)) predict(outcome(0))")
    assert np.array(estimates(script)) == approx(expected[:, [4, 0]], rel=1e-5)
