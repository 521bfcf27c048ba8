"""Likelihood-ratio tests that take short cuts agree with fitting each smaller model."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from interp import Session


def cases(seed, rows=400):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(rows, 18))).add_prefix("x")
    index = x @ np.append([1.5, 0.6, 0.3], np.zeros(15))
    latent = index + random.logistic(size=rows)
    times = random.exponential(np.exp(-index))
    return x, x.assign(y=1 * (latent > 0), o=np.digitize(latent, [-1, 1]), t=times, died=1)


def changes(fit, x):
    return [2 * (fit(x).llf - fit(x.drop(columns=name)).llf) for name in x]


def last_table(data, syntax):
    session = Session()
    session.load(data)
    return session.run(syntax, "spss").tables[-1]


@pytest.mark.parametrize("seed", range(2))
def test_the_effects_of_a_multinomial_model(seed):
    x, data = cases(seed)
    table = last_table(data, "NOMREG o WITH x0 TO x17 /PRINT=LRT.")
    expected = changes(lambda x: sm.MNLogit(data.o, sm.add_constant(x)).fit(disp=0), x)
    assert list(table.iloc[1:, 1]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_the_terms_that_a_cox_model_keeps(seed):
    x, data = cases(seed, 150)
    x = x.iloc[:, 1:9]
    while min(losses := changes(lambda x: sm.PHReg(data.t, x).fit(), x)) < stats.chi2.isf(0.1, 1):
        x = x.drop(columns=x.columns[np.argmin(losses)])
    session = Session()
    session.load(data)
    output = session.run("COXREG t /STATUS=died(1) /METHOD=BSTEP(LR) x1 TO x8.", "spss")
    steps = next(table for table in output.tables if "Wald" in table.columns)
    assert list(steps.loc[steps.index[-1][0]].index) == list(x)
