"""The estimation commands against statsmodels, and against figures recorded from R."""

import numpy as np
import pytest
import statsmodels.api as sm
from estimating import cases, columns, estimated
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

F, L = sm.families, sm.families.links
pytestmark = pytest.mark.filterwarnings("ignore")


def newton(model, **options):
    start = model.fit(disp=0).params
    return model.fit(start, method="newton", disp=0, **options)


def clustered(data):
    return {"cov_type": "cluster", "cov_kwds": {"groups": data.id}}


ORACLES = {
    "regress y $x": lambda d, x: sm.OLS(d.y, x).fit(),
    "regress y $x, robust": lambda d, x: sm.OLS(d.y, x).fit(cov_type="HC1"),
    "regress y $x, vce(hc2)": lambda d, x: sm.OLS(d.y, x).fit(cov_type="HC2"),
    "regress y $x, hc3": lambda d, x: sm.OLS(d.y, x).fit(cov_type="HC3"),
    "regress y $x, cluster(id)": lambda d, x: sm.OLS(d.y, x).fit(**clustered(d)),
    "regress y $x, noconstant": lambda d, x: sm.OLS(d.y, x[:, :-1]).fit(),
    "regress y $x [aw=pw]": lambda d, x: sm.WLS(d.y, x, d.pw).fit(),
    "regress y $x [pw=pw]": lambda d, x: sm.WLS(d.y, x, d.pw).fit(cov_type="HC1"),
    "logit d $x": lambda d, x: newton(sm.Logit(d.d, x)),
    "logit d $x, offset(t)": lambda d, x: sm.GLM(d.d, x, F.Binomial(), offset=d.t).fit(),
    "probit d $x": lambda d, x: newton(sm.Probit(d.d, x)),
    "cloglog d $x": lambda d, x: newton(sm.GLM(d.d, x, F.Binomial(L.CLogLog()))),
    "mlogit o $x, base(1)": lambda d, x: sm.MNLogit(d.o, x).fit(disp=0),
    "poisson c $x, exposure(t)": lambda d, x: newton(sm.Poisson(d.c, x, exposure=d.t)),
    "blogit s n $x": lambda d, x: sm.GLM(np.c_[d.s, d.n - d.s], x, F.Binomial()).fit(),
    "glm y $x": lambda d, x: sm.GLM(d.y, x).fit(),
    "glm pos $x, f(gamma) l(log)": lambda d, x: newton(sm.GLM(d.pos, x, F.Gamma(L.Log()))),
    "glm pos $x, f(ig) l(log) irls": lambda d, x: sm.GLM(d.pos, x, F.InverseGaussian(L.Log())).fit(
        tol=1e-13
    ),
    "glm c $x, f(nb 2) vce(eim)": lambda d, x: sm.GLM(d.c, x, F.NegativeBinomial(alpha=2)).fit(
        tol=1e-13
    ),
    "glm s $x, f(b n) l(loglog)": lambda d, x: newton(
        sm.GLM(np.c_[d.s, d.n - d.s], x, F.Binomial(L.LogLog()))
    ),
}


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("line", ORACLES)
def test_agrees_with_statsmodels(script, line, seed):
    data = cases(seed)
    script.load(data).stata(line.replace("$x", "x z i.g"))
    theirs = ORACLES[line](data, columns(data))
    b, errors = estimated(script)
    assert_allclose(b, np.asarray(theirs.params).T.ravel(), rtol=1e-5, atol=1e-6)
    assert_allclose(errors, np.asarray(theirs.bse).T.ravel(), rtol=1e-5)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_ordered_models_agree_with_statsmodels(script, link):
    data = cases(3)
    script.load(data).stata(f"o{link} o x z i.g")
    model = OrderedModel(data.o, columns(data)[:, :-1], distr=link)
    theirs = newton(model)
    b, errors = estimated(script)
    cuts = model.transform_threshold_params(theirs.params)[1:-1]
    assert_allclose(b, [*theirs.params[:4], *cuts], atol=1e-5)
    assert_allclose(errors[:4], theirs.bse[:4], rtol=1e-4)
    assert_allclose([script.e("ll"), script.e("chi2")], [theirs.llf, theirs.llr], rtol=1e-7)


@pytest.mark.parametrize(("dispersion", "theirs"), [("mean", "nb2"), ("constant", "nb1")])
def test_nbreg_agrees_with_statsmodels(script, dispersion, theirs):
    data = cases(4)
    script.load(data).stata(f"nbreg c x z i.g, dispersion({dispersion})")
    fit = newton(sm.NegativeBinomial(data.c, columns(data), loglike_method=theirs))
    b, errors = estimated(script)
    assert_allclose([*b[:-1], np.exp(b[-1])], fit.params, rtol=1e-5)
    assert_allclose(errors[:-1], fit.bse[:-1], rtol=1e-5)
    assert_allclose(script.e("ll"), fit.llf)


# From R 4.2: survival::clogit, pscl::zeroinfl, AER::tobit, AER::ivreg and plm.
RECORDED = {
    "clogit d x z, group(id)": ([0.97661829, -0.6594985], [0.18580271, 0.27728024]),
    "zinb zc x z, exposure(t) inflate(z)": (
        [0.56311098, -0.34257611, 0.87901912, 0.50992408, -1.4513619, -0.46601495],
        [0.075783834, 0.15039555, 0.16179595, 0.35578226, 0.45102221],
    ),
    "zip zc x z, inflate(z) probit": (
        [0.518061, -0.34702116, 1.7777761, 0.25661518, -0.54155416],
        [0.037495472, 0.067049352, 0.069718283, 0.15245662, 0.17027445],
    ),
    "tobit y x z, ll(1) ul(3)": (
        [0.69585169, -0.19292835, 1.9516601, 1.43667373],
        [0.093588208, 0.14581792, 0.16446077],
    ),
    "xtreg y x z, fe i(id)": ([0.66295437, -0.24964309], [0.068309689, 0.11724879]),
    "areg y x z, absorb(id)": ([0.66295437, -0.24964309], [0.068309689, 0.11724879]),
    "ivregress 2sls y z (x = iv1 iv2), small": (
        [0.74374975, -0.22996048, 1.9684004],
        [0.097397602, 0.13441776, 0.15293118],
    ),
    "ivregress 2sls y (x=iv1 iv2) z, robust": (
        [0.74374975, -0.22996048, 1.9684004],
        [0.090553351, 0.1395646, 0.14553274],
    ),
}


@pytest.mark.parametrize("line", RECORDED)
def test_agrees_with_r(script, line):
    script.load(cases()).stata(line)
    for ours, theirs in zip(estimated(script), RECORDED[line], strict=True):
        assert_allclose(ours[: len(theirs)], theirs, rtol=2e-6)


def test_instrument_tests_agree_with_r(script):
    script.load(cases()).stata("ivregress 2sls y z (x = iv1 iv2), first\nestat firststage")
    assert_allclose(script.r("mineig"), 200.66301013)
    script.stata("estat overid")
    assert_allclose(script.r("sargan"), 0.446795106)
    script.stata("estat endogenous")
    assert_allclose(script.r("wu"), 0.545693715)
    script.stata("ivregress 2sls y z (x = iv1 iv2), robust\nestat endogenous")
    assert_allclose(script.r("regF"), 0.584816794)
    assert script.error("ivregress 2sls y (x z = iv1)").code == 481


def test_partial_sums_of_squares_agree_with_r(script):
    script.load(cases()).stata("anova y g##d c.x")
    ours = [script.row("anova", term)[0] for term in ("g", "d", "g#d", "x", "Residual")]
    assert_allclose(ours, [9.0134, 0.3937, 2.3948, 112.5046, 324.2946], atol=1e-4)
    assert "_cons" in script.stata("regress")


def test_random_effects_are_generalized_least_squares(script):
    data = cases()
    script.load(data).stata("xtset id\nxtreg y x z i.g")
    same = data.id.to_numpy() == data.id.to_numpy()[:, None]
    errors = script.e("sigma_u") ** 2 * same + script.e("sigma_e") ** 2 * np.eye(len(data))
    theirs = sm.GLS(data.y, columns(data), errors).fit()
    assert_allclose(estimated(script), [theirs.params, theirs.bse])
    means = data.groupby("id")[["y", "x"]].mean()
    between = sm.OLS(means.y, np.c_[means.x, np.ones(len(means))]).fit()
    script.stata("xtreg y x, be")
    assert_allclose(estimated(script), [between.params, between.bse])


def test_absorbing_equals_indicators(script):
    script.load(cases())
    for rest in ("", "[aw=pw]", "[pw=pw]", "[fw=w]"):
        script.stata(f"regress y x z i.id {rest}")
        (b, errors), r2 = estimated(script), script.e("r2")
        script.stata(f"areg y x z stratum {rest}, absorb(id)")
        assert "stratum omitted" in script.text
        assert_allclose(np.array(estimated(script))[:, :2], [b[:2], errors[:2]])
        assert_allclose(script.e("r2"), r2)


WEIGHTED = [
    "regress y x i.g %s",
    "logit d x i.g %s",
    "probit d x %s",
    "cloglog d x %s",
    "mlogit o x %s",
    "ologit o x i.g %s",
    "poisson c x %s exposure(t)",
    "nbreg c x %s",
    "zip zc x %s inflate(z)",
    "zinb zc x %s inflate(_cons)",
    "glm pos x %s family(gamma) link(log)",
    "glm y x %s",
    "tobit y x %s ll(1)",
    "areg y x %s absorb(g)",
    "ivregress 2sls y (x = iv1 iv2) %s",
]


@pytest.mark.parametrize(
    "line",
    [
        *(line + vce for line in WEIGHTED for vce in ("", " robust", " cluster(id)")),
        *(f"{name} %s over(d)" for name in ("mean y x", "total y", "proportion g", "ratio y/t")),
        "total y %s cluster(id)",
        "logit d x %s vce(opg)",
        "regress y x %s vce(hc3)",
    ],
)
def test_frequency_weights_equal_expanded_rows(script, line):
    data, results = cases(5), []
    for rows, weight in ((data, "[fw=w],"), (data.loc[data.index.repeat(data.w)], ",")):
        script.load(rows).stata(line % weight)
        scalars = [script.e(name) or 0 for name in ("N", "ll", "ll_0", "chi2", "F", "df_r", "r2")]
        results.append(np.concatenate([*estimated(script), scalars]))
    assert_allclose(*results, rtol=1e-6)


def test_factor_variables_name_and_place_their_bases(script):
    def names(terms):
        script.stata(f"regress y {terms}")
        return " ".join(script.e("b").column_names[:-1])

    script.load(cases())
    assert names("i.g") == "1b.g 2.g 3.g"
    assert names("ib(last).g") == names("b3.g") == "1.g 2.g 3b.g"
    assert names("2.g 1.d x x") == "2.g 1.d x"
    assert names("i.d#c.x") == "0b.d#c.x 1.d#c.x"
    assert names("c.x##d") == "x 0b.d 1.d 0b.d#co.x 1.d#c.x"
    assert names("ibn.d") == "0.d 1o.d"
    script.stata("fvset base 2 g")
    assert names("i.g") == "1.g 2b.g 3.g"
    assert script.error("regress y g#x").code == 452


def test_a_saturated_model_has_the_same_fit_however_it_is_written(script):
    script.load(cases())
    fits = []
    for terms in ("g##d", "g#d", "i.g g#d", "ibn.g#ibn.d, noconstant", "i.d d#g"):
        script.stata(f"poisson c {terms}")
        assert "omitted" not in script.text
        fits.append(script.e("ll"))
    assert_allclose(fits, fits[0])


def test_xi_and_lags_give_the_fits_that_they_stand_for(script):
    script.load(cases()).stata("regress y g##c.x")
    expected = np.sort(estimated(script)[0])
    script.stata("xi: regress y i.g*x\nxi: regress y i.g*x")
    assert script.e("b").column_names[:3] == ("_Ig_2", "_Ig_3", "x")
    assert_allclose(np.sort(estimated(script)[0]), expected)
    script.stata("gen time = _n\ntsset time\ngen double lag = x[_n-1]\nlogit d lag")
    expected = estimated(script)
    script.stata("logit d L.x")
    assert_allclose(estimated(script), expected)


def test_stepwise_keeps_the_sample_and_the_terms_that_matter(script):
    data = cases()
    data.loc[:9, "t"] = np.nan
    script.load(data)
    for options in ("pr(.01)", "pe(.01)", "pe(.01) lr", "pr(.02) pe(.01) forward"):
        script.stata(f"stepwise, {options}: regress y t pw x (w iv1)")
        assert (script.e("b").column_names, script.e("N")) == (("x", "_cons"), 230)
    script.stata("sw logit d x t if g > 0, pr(.01) or")
    assert (script.e("df_m"), script.e("N")) == (1, 230)
    script.stata("regress y x")
    assert script.e("N") == 240


@pytest.mark.parametrize("seed", range(4))
def test_stepwise_by_likelihood_removes_what_refitting_every_model_would(script, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(150, 9)) + rng.normal(size=(150, 1))
    y = 1 * (x @ rng.normal(0, 0.3, 9) + rng.logistic(size=150) > 0)
    script.load({f"x{j}": x[:, j] for j in range(9)}, y=y)
    text = script.stata("stepwise, pr(.05) lr: logit y x*")

    def loglik(kept):
        return sm.Logit(y, np.c_[x[:, kept], np.ones(150)]).fit(disp=0).llf

    kept, expected = list(range(9)), []
    while kept:
        rest, j = max((loglik([k for k in kept if k != j]), j) for j in kept)
        if (p := stats.chi2.sf(2 * (loglik(kept) - rest), 1)) < 0.05:
            break
        expected.append(f"p = {p:.4f} >= 0.0500, removing x{j}")
        kept.remove(j)
    assert [line for line in text.splitlines() if "removing" in line] == expected


def test_nestreg_tests_each_block(script):
    data = cases()
    small, large = (sm.OLS(data.y, columns(data)[:, kept]).fit() for kept in ([0, 4], slice(5)))
    script.load(data).stata("nestreg: regress y x (z i.g)")
    ratio, p, df = large.compare_f_test(small)
    expected = [ratio, df, large.df_resid, p, large.rsquared, large.rsquared - small.rsquared]
    assert_allclose(script.row("nestreg", "2"), expected)
    script.stata("nestreg, lr quietly: regress y x (z i.g)")
    assert_allclose(script.row("nestreg", "2")[1], large.compare_lr_test(small)[0])


def test_replay_and_exponentiated_forms(script):
    data = cases()
    theirs = newton(sm.Logit(data.d, np.c_[data.x, np.ones(240)]))
    script.load(data).stata("quietly logistic d x\nlogit, or level(90)")
    odds, limits = np.exp(theirs.params.iloc[0]), np.exp(theirs.conf_int(0.1).iloc[0])
    expected = [odds, odds * theirs.bse.iloc[0], theirs.tvalues.iloc[0], theirs.pvalues.iloc[0]]
    assert_allclose(script.row("coefficients", "x"), [*expected, *limits], rtol=1e-4)
    assert script.error("probit").code == 301


def test_constraints_equal_the_model_that_they_imply(script):
    data = cases()
    script.load(data.assign(both=data.x + data.z, half=data.t / 2))
    script.stata("poisson c both, offset(half) robust")
    (b, errors), loglik = estimated(script), script.e("ll")
    script.stata("constraint define 1 x = z\nconstraint 2 t = .5")
    script.stata("poisson c x z t, constraints(1-2) robust")
    assert "(constrained)" in script.text
    assert "Warning" not in script.text
    assert_allclose(estimated(script), [b[[0, 0, 1]], errors[[0, 0, 1]]], rtol=1e-6)
    assert_allclose([script.e("ll"), script.e("rank"), script.e("df_m")], [loglik, 2, 1])
    script.stata("constraint 3 [2]\nmlogit o x z if o < 3, base(1) constraint(3)")
    counts = data.o[data.o < 3].value_counts()
    assert_allclose(script.e("ll"), (counts * np.log(counts / counts.sum())).sum())
    script.stata("constraint 4 t = 1")
    assert script.error("poisson c t, constraints(2 4)").code == 412


def test_an_error_term_is_the_denominator_of_those_before_it(script):
    script.load(cases()).stata("anova y g / d|g /")
    machine, nested = script.row("anova", "g"), script.row("anova", "d#g")
    assert_allclose(machine[3], machine[2] / nested[2])
    assert_allclose(nested[3], nested[2] / script.row("anova", "Residual")[2])


def test_a_labelled_outcome_is_also_known_by_its_value(script):
    script.load(cases()).stata('label define o 2 "part time"\nlabel values o o\nmlogit o x, b(1)')
    assert script.row("coefficients", "part_time", "x")[0] == script.e("b").values[0, 2]
    script.stata("assert _b[2:x] == _b[part_time:x] & [2]_se[x] == _se[part_time:x]")


def test_glm_reports_the_likelihood_at_statas_scale(script):
    data = cases()
    script.load(data).stata("glm y x z i.g")
    assert_allclose(script.e("ll"), sm.OLS(data.y, columns(data)).fit().llf)
    script.stata("glm pos x z i.g, family(igaussian) link(log)")
    theirs = sm.GLM(data.pos, columns(data), F.InverseGaussian(L.Log())).fit(scale=1.0)
    assert_allclose([script.e("ll"), script.e("deviance")], [theirs.llf, theirs.deviance])


def test_glogit_weights_by_the_variances_of_a_first_fit(script):
    data = cases().query("0 < s < n")
    script.load(cases()).stata("glogit s n x z i.g")
    logits, x = np.log(data.s / (data.n - data.s)), columns(data)
    p = 1 / (1 + np.exp(-sm.OLS(logits, x).fit().fittedvalues))
    theirs = sm.WLS(logits, x, data.n * p * (1 - p)).fit()
    assert_allclose(estimated(script), [theirs.params, theirs.bse])


def test_variation_between_panels(script):
    data = cases().assign(id=np.arange(240) // 8)
    data["y"] += data.id % 3
    script.load(data).stata("xtset id\nxtsum y")
    means = data.groupby("id").y
    spreads = [means.mean().std(), (data.y - means.transform("mean")).std()]
    assert_allclose([script.r("sd_b"), script.r("sd_w")], spreads)
    script.stata("xtreg y x z i.g, re\nxttest0")
    residuals = sm.OLS(data.y, columns(data)).fit().resid
    ratio = (residuals.groupby(data.id).sum() ** 2).sum() / (residuals**2).sum()
    assert_allclose(script.r("lm"), 240 / (2 * 7) * (ratio - 1) ** 2)


def test_vuong_compares_with_the_plain_model(script):
    data = cases()
    script.load(data).stata("zip zc x z i.g, inflate(_cons) vuong")
    models = sm.ZeroInflatedPoisson(data.zc, columns(data)), sm.Poisson(data.zc, columns(data))
    gains = np.subtract(*(model.loglikeobs(newton(model).params.to_numpy()) for model in models))
    assert_allclose(script.e("vuong"), gains.mean() / gains.std(ddof=1) * np.sqrt(240), rtol=1e-5)
