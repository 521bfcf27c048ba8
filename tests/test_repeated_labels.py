"""Labels only name things. No figure depends on whether two of them are alike."""

import re

import numpy as np
import pytest
from scripting import Script

from interp.output.charts import Chart

RANDOM = np.random.default_rng(3)
N = 90
DATA = {name: RANDOM.normal(size=N) for name in "xyz"}
DATA |= {name: RANDOM.integers(0, 2, N) for name in "de"}
DATA |= {name: RANDOM.integers(0, 3, N) for name in "gh"}
DATA["t"] = RANDOM.exponential(size=N)
BOOTSTRAP = "SET SEED=1.\nBOOTSTRAP /CRITERIA NSAMPLES=12.\n"
SPSS = [
    "CROSSTABS d BY e /STATISTICS=RISK.",
    "CTABLES /TABLE (g [C] + h [C]) [ROWPCT.COUNT] /CLABELS ROWLABELS=OPPOSITE.",
    "EXAMINE x y BY g /COMPARE=VARIABLES /PLOT=BOXPLOT.",
    "ROC ANALYSIS x BY d (1) /DESIGN GROUP=e SELECT=LEVEL(0 1).",
    "LOGISTIC REGRESSION d WITH x y /SAVE=DFBETA /CASEWISE=DFBETA.",
    "COXREG t WITH g /STATUS=d(1) /CATEGORICAL=g /PATTERN BY g /PLOT=SURVIVAL.",
    BOOTSTRAP + "CORRELATIONS x y z.",
    BOOTSTRAP + "REGRESSION /DEPENDENT y /METHOD=ENTER x z.",
    "IF ($CASENUM = 1) g = 3.\n" + BOOTSTRAP + "MEANS x BY g.",
]
STATA = [
    "quietly regress y g##d\ncontrast r.g\nmargins r.g@d",
    "quietly mlogit g x\nmlogtest, combine lrcomb",
]


def figures(dialect, text, words):
    script = Script().load(DATA)
    script.spss(
        "".join(f"VARIABLE LABELS {n} '{w}'.\n" for n, w in zip(DATA, words, strict=True))
        + f"VALUE LABELS d e g h {' '.join(f'{v} {w!r}' for v, w in enumerate(words[:4]))}."
    )
    printed = getattr(script, dialect)(text)
    charts = [repr(item) for item in script.output.items if isinstance(item, Chart)]
    return re.findall(r"-?\d*\.\d+", "".join([printed, *charts]))


@pytest.mark.parametrize("word", ["alike", "Missing"])
@pytest.mark.parametrize(
    ("dialect", "text"), [*(("spss", t) for t in SPSS), *(("stata", t) for t in STATA)]
)
def test_labels_that_are_alike_change_no_figure(dialect, text, word):
    distinct = figures(dialect, text, [letter * len(word) for letter in "abcdefgh"])
    assert len(distinct) > 5
    assert figures(dialect, text, [word] * len(DATA)) == distinct


def test_a_variable_named_intercept_hides_no_test(script):
    script.load(DATA, Intercept=DATA["x"])
    tests = "Tests of Between-Subjects Effects"
    script.spss("UNIANOVA y WITH x.")
    expected = [script.row(tests, name) for name in ("Intercept", "x")]
    script.spss("UNIANOVA y WITH Intercept.")
    assert [script.row(tests, name) for name in ("(Intercept)", "Intercept")] == expected
