"""No fit holds its design whole, and cutting the rows into blocks changes no figure."""

import re
import tracemalloc

import numpy as np
import pytest

from interp import deferred, parallel
from interp.models import means
from interp.models.engine import products, sandwich, stream
from interp.models.grouped import covariance_blocks
from interp.models.regression import linear

COLUMNS = 32
# What comes before ">>" is not measured.
FITS = [
    "regress y V, cluster(id)",
    "svyset _n [pweight=day], strata(t) >> svy, subpop(e): logit b V",
    "stset time, failure(b) >> stcox V, robust; estat phtest, detail",
    "stset day, failure(b) enter(late) >> stcox V, efron strata(e) cluster(id); estat phtest",
    "COXREG time WITH V /STATUS=b(1).",
    "mixed y V || school: || id: z, robust iterate(4); predict new, fitted",
    "MIXED y WITH V /FIXED=V /RANDOM=INTERCEPT | SUBJECT(id) /PRINT=SOLUTION TESTCOV.",
    "GENLIN b WITH V /MODEL V DISTRIBUTION=BINOMIAL /REPEATED SUBJECT=id CORRTYPE=AR(1).",
    "GENLIN y WITH V /MODEL V /REPEATED SUBJECT=id /SAVE MEANPRED XBSTDERROR.",
    "xtset id t >> xtlogit b V, intpoints(3) vce(robust)",
    "xtset id t >> xtlogit b V, fe",
    "xtset id t >> xtpoisson n V",
    "xtset id t >> xtreg y V, mle",
    "xtset id t >> xtivreg y V (w = z), re vce(robust)",
    "xtset id t >> xtgls y V, panels(heteroskedastic) corr(ar1)",
    "xtset t id >> xtgls y V, panels(correlated)",
    "rreg y V",
    "dprobit b V e",
    "teffects ipwra (y V) (e V), aequations",
    "teffects psmatch (y) (e V)",
    "sureg (y V) (w z)",
    "tsset row >> newey y V if day != 3, lag(3) force",
    "tsset row >> prais y V, robust",
    "tsset row >> arima y V, arima(1, 0, 1)",
    "tsset row >> var y w, exog(V); varlmar",
    "tsset row >> regress y L(1/K).w; estat bgodfrey",
    "regress y V; estimates store a; logit b V if e; estimates store c >> suest a c",
    "regress y V >> avplot v0; lvr2plot; collin V; matrix accum a = V",
    "regress y V i.day, cluster(row)",
    "gen psu = int(row / 2); svyset psu [pweight=day], strata(t) >> svy, subpop(e): logit b V",
    "gen k = n + day >> blogit n k V, robust",
    "gen s = y + t + 3 * e > 6 >> heckman y V, select(s = v0 e) nolog",
    "xtset id t >> xtserial y V",
    "gen c = b + e; ologit c V >> oparallel",
    "alpha V if t, item; pca V if t; correlate V if t",
    "DISCRIMINANT GROUPS=t(1 3) /VARIABLES=V /STATISTICS=CROSSVALID /SAVE=CLASS SCORES.",
    "QUICK CLUSTER V /CRITERIA=CLUSTERS(3) /PRINT=ANOVA.",
    "FILTER BY t. >> FACTOR /VARIABLES=V /MISSING=MEANSUB /CRITERIA=FACTORS(1) /SAVE=REG(1).",
    "FILTER BY t. >> RELIABILITY /VARIABLES=V.; CORRELATIONS V.; NPAR TESTS /FRIEDMAN=V.",
    "IF (day = 3) w = $SYSMIS. >> MVA V w /EM.",
    "NPTESTS /RELATED TEST(V) FRIEDMAN(COMPARE=NONE).",
    "GLM V BY b /PRINT=HOMOGENEITY.",
]


def load(script, rows, columns):
    random, row = np.random.default_rng(columns), np.arange(rows)
    group, t = np.divmod(random.permutation(rows), 10)
    z, u, error, *x = random.normal(size=(3 + columns, rows))
    effect = u[group] + u[-1 - group // 3] + z * u[100 + group]
    y, day = x[0] + effect + error + np.roll(error, 1) / 2, random.integers(1, 30, rows)
    script.load(
        {f"v{j}": values + j % 3 for j, values in enumerate(x)},
        y=y,
        b=y > 0,
        n=random.poisson(np.exp(u[group] / 2)),
        z=z,
        w=z + u,
        id=group,
        t=t,
        school=group // 3,
        row=row,
        e=random.random(rows) < 0.5,
        time=np.exp(y + random.normal(size=rows)),
        day=day,
        late=day // 2 * (z > 0),
    )


def prepared(script, text, rows, columns):
    load(script, rows, columns)
    names = " ".join(f"v{j}" for j in range(columns))
    text = text.replace(" V", f" {names}").replace("(V", f"({names}").replace("=V", f"={names}")
    setup, _, work = text.replace("/K", f"/{columns}").replace("; ", "\n").rpartition(" >> ")
    run = script.spss if work.endswith(".") else script.stata
    run(setup)
    return lambda: run(work)


def cut_into_blocks(monkeypatch, rows):
    for module in stream, products:
        monkeypatch.setattr(module, "_BLOCK_CELLS", 0)
        monkeypatch.setattr(module, "_FEWEST_ROWS", rows)
    monkeypatch.setattr(stream, "_HELD_CELLS", rows * COLUMNS * 3 // 2 if rows > 200 else 0)
    monkeypatch.setattr(linear, "_QR_CELLS", rows * COLUMNS)
    monkeypatch.setattr(products, "_CENTRE_ROWS", 400)
    monkeypatch.setattr(parallel, "BLOCK_ROWS", rows)
    monkeypatch.setattr(deferred, "_BLOCK_CELLS", 0)
    monkeypatch.setattr(deferred, "_FEWEST_ROWS", rows)
    monkeypatch.setattr(sandwich, "_STRETCH_CELLS", 0)
    monkeypatch.setattr(sandwich, "_FEWEST_CLUSTERS", rows // 4)
    monkeypatch.setattr(covariance_blocks, "_FEW_ROWS", 0)


def figures(text):
    return [float(number) for number in re.findall(r"-?\d*\.\d+(?:[eE][-+]\d+)?", text)]


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("text", FITS)
def test_blocks_change_no_figure_and_bound_the_memory(script, monkeypatch, text):
    whole = figures(prepared(script, text, 400, 2)())
    cut_into_blocks(monkeypatch, 130)
    assert figures(prepared(script, text, 400, 2)()) == pytest.approx(whole, rel=1e-5)

    cut_into_blocks(monkeypatch, 1280)
    monkeypatch.setattr(parallel, "WORKERS", 1)
    limit = peak(prepared(script, text, 2600, COLUMNS)) + 8 * COLUMNS * 2600
    # Python's own tables may happen to grow during one run.
    assert any(peak(prepared(script, text, 5200, COLUMNS)) < limit for _ in range(2))


@pytest.mark.parametrize("terms", ["i.day", "ib3.day##c.z i.t", "ibn.day#e"])
@pytest.mark.parametrize(
    "text",
    [
        "stset time, failure(b) >> stcox V TERMS, robust; estat phtest",
        "gen s = ceil(time); stset s, failure(b) enter(late) >> stcox TERMS, efron strata(e)",
        "xtset id t >> xtlogit b V TERMS if row > 7, intpoints(3) vce(robust)",
        "xtset id t >> xtpoisson n TERMS, fe vce(robust)",
        "xtset id t >> xtreg y V TERMS, mle",
        "tsset row >> prais y V TERMS, robust",
        "tsset row >> newey y TERMS, lag(2)",
        "qreg y V TERMS",
        "rreg y V TERMS",
    ],
)
def test_a_factor_kept_as_codes_changes_no_figure(script, monkeypatch, text, terms):
    text = text.replace("TERMS", terms)
    written_out = figures(prepared(script, text, 1200, 2)())
    cut_into_blocks(monkeypatch, 210)
    assert figures(prepared(script, text, 1200, 2)()) == pytest.approx(written_out, 1e-5, 1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "mixed y V || id:, robust",
        "teffects aipw (y V) (e V)",
        "teffects psmatch (y) (e V), atet",
        "prais y V, robust",
        "newey y V, lag(2)",
        "arima y V, ar(1)",
    ],
)
def test_the_origin_of_a_predictor_changes_no_standard_error(script, text):
    errors = []
    for origin in 0, 1e7:
        prepared(script, f"replace v1 = v1 + {origin}; tsset row >> {text}", 400, 2)()
        errors.append(np.sqrt(script.e("V").values[0, 0]))
    assert errors[1] == pytest.approx(errors[0], rel=1e-6)


@pytest.mark.parametrize("single", ["centered", "scaled", "certainty"])
@pytest.mark.parametrize("large", [False, True])
def test_stretches_of_sampling_units_give_the_variance_of_all(script, monkeypatch, single, large):
    text = (
        "gen s = cond(mod(id, 17), mod(id, 5), -1 - id); gen f = 0.3;"
        f" svyset id [pweight=day], strata(s) fpc(f) singleunit({single}) || t"
        " >> svy, subpop(if id > 25): mean y z, over(t)"
    )
    prepared(script, text, 1500, 2)()
    whole = script.e("V").values
    cut_into_blocks(monkeypatch, 28)
    monkeypatch.setattr(means, "_MOST_CELLS", 0 if large else np.inf)
    prepared(script, text, 1500, 2)()
    assert script.e("V").values == pytest.approx(whole, abs=1e-12)


def test_a_slight_term_is_tested_as_by_a_full_refit(script, monkeypatch):
    text = "COMPUTE c = b + e. >> NOMREG c WITH V /PRINT=LRT."
    whole = figures(prepared(script, text, 6000, 4)())
    monkeypatch.setattr(products, "_LARGE_CELLS", 0)
    assert figures(prepared(script, text, 6000, 4)()) == whole
