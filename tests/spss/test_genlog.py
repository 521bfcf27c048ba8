"""GENLOG and LOGLINEAR, against statsmodels."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scripting import Script


@pytest.fixture
def cells():
    random = np.random.default_rng(3)
    found = pd.DataFrame(product([1, 2], [1, 2, 3], [1, 2]), columns=[*"abc"])
    return found.assign(
        n=random.integers(3, 60, 12), t=random.uniform(1, 9, 12), x=random.normal(size=12)
    )


def poisson(formula, cells, **options):
    return smf.glm(formula, cells, family=sm.families.Poisson(), **options).fit(tol=1e-12)


def column(script: Script, title, place):
    return [
        getattr(row.cells[place], "value", row.cells[place])
        for row in script.tables(title)[-1].rows
    ]


def test_a_cell_of_weight_zero_keeps_its_exposure_and_covariate(script, cells):
    cells.loc[[0, 11], "n"] = 0
    script.load(cells).spss(
        "WEIGHT BY n.\nGENLOG a b c WITH x /CSTRUCTURE=t /PRINT=ALL /SAVE=PRED ADJRESID(adj) DEV"
        " /DESIGN a b x."
    )
    fit = poisson("n ~ C(a) + C(b) + x", cells, exposure=cells.t)
    assert script.row("Parameter Estimates", "x")[:2] == approx([fit.params.x, fit.bse.x], rel=1e-4)
    assert script["PRE_1"] == approx(fit.mu, rel=1e-5)
    assert script["DEV_1"] == approx(fit.resid_deviance.to_numpy(), abs=1e-4)
    leverage = fit.get_influence().hat_matrix_diag
    assert script["adj"] == approx(fit.resid_pearson.to_numpy() / np.sqrt(1 - leverage), abs=1e-4)


def test_structural_zeros_leave_the_fit(script, cells):
    cells.loc[[2, 5], "t"] = 0
    script.load(cells).spss("WEIGHT BY n.\nGENLOG a b c /CSTRUCTURE=t /DESIGN a b c.")
    kept = cells[cells.t > 0]
    fit = poisson("n ~ C(a) + C(b) + C(c)", kept, exposure=kept.t)
    assert script.row("Goodness-of-Fit Tests", "Likelihood Ratio")[:2] == approx([fit.deviance, 5])


def test_a_logit_model_is_a_logistic_regression(script, cells):
    cells = cells.assign(s=np.array(["no", "yes"])[cells.c - 1])
    script.load(cells).spss("WEIGHT BY n.\nGENLOG s BY a b /PRINT=ESTIM /DESIGN s s*a.")
    fit = smf.glm(
        "I(2 - c) ~ I(2 - a)", cells, family=sm.families.Binomial(), freq_weights=cells.n
    ).fit()
    found = script.row("Parameter Estimates", "[s = no] * [a = 1.00]")[:2]
    assert found == approx([fit.params.iloc[1], fit.bse.iloc[1]], rel=1e-5)
    # The response's own effect explains none of its dispersion.
    total = cells.n.sum() - 1
    assert column(script, "Analysis of Dispersion", 2) == [1, total - 1, total]


def test_contrast_variables_give_an_odds_ratio_and_a_residual(script):
    script.load(
        a=[1, 1, 2, 2], b=[1, 2, 1, 2], n=[10, 20, 30, 15], g=[1, -1, -1, 1], one=[1, 0, 0, 0]
    )
    script.spss("WEIGHT BY n.\nGENLOG a b /GLOR=g /CRITERIA=DELTA(0).")
    woolf = [np.log(10 * 15 / (20 * 30)), np.sqrt(1 / 10 + 1 / 20 + 1 / 30 + 1 / 15)]
    assert script.row("Generalized Log-Odds Ratio", "g")[:2] == approx(woolf)
    script.spss("GENLOG a b /GRESID=one /DESIGN a b.")
    haberman = (10 - 16) / np.sqrt(16 * (1 - 30 / 75) * (1 - 40 / 75))
    assert script.row("Generalized Residuals", "one") == approx(
        [10, 16, -6, -1.5, haberman], rel=1e-4
    )


def test_estimates_that_do_not_exist_are_announced(script, cells):
    cells.loc[(cells.a == 1) & (cells.b == 1), "n"] = 0
    script.load(cells).spss("WEIGHT BY n.\nGENLOG a b c /DESIGN a*b c.")
    assert "do not exist" in script.tables("Warnings")[0].rows[0].cells[0]


def test_loglinear_codes_by_contrasts_and_can_take_one_alone(script, cells):
    script.load(cells).spss(
        "WEIGHT BY n.\nLOGLINEAR a(1,2) b(1,3) c(1,2) /PRINT=ESTIM /CONTRAST(b)=POLYNOMIAL"
        " /DESIGN=a b c a BY b(1)."
    )
    fit = poisson(
        "n ~ C(a, Sum) + C(c, Sum) + C(b, Poly) + I((3 - 2 * a) * (b - 2) / 2**0.5)", cells
    )
    order = [1, 3, 4, 2, 5]
    assert column(script, "Estimates for Parameters", 0) == approx(
        fit.params.iloc[order].tolist(), abs=1e-6
    )
    assert column(script, "Estimates for Parameters", 1) == approx(
        fit.bse.iloc[order].tolist(), rel=1e-4
    )


@pytest.mark.parametrize("command", ["GENLOG a b.", "LOGLINEAR a (0, 99) b (0, 79)."])
def test_too_large_a_design_is_refused(script, command):
    script.stata("set obs 8000\ngenerate a = mod(_n, 100)\ngenerate b = int((_n - 1) / 100)")
    assert "cells times parameters" in script.error(command, "spss").message
