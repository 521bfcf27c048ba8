"""Weights that Stata allows and dosps lacks are named as unsupported, even under capture."""

import pytest

SETUP = "set obs 20\ngen id = int(_n / 4)\ngen w = 1\ngen x = _n\ngen y = mod(_n, 2)\nxtset id\n"


@pytest.mark.parametrize(
    "text",
    [
        "xtpoisson y x [iweight=w]",
        "xtlogit y x [iweight=w]",
        "xtreg y x [iweight=w], mle",
        "teffects ra (x) (y) [pweight=w]",
        "mixed y x [fweight=w] || id:",
        "melogit y x [pweight=w] || id:",
        "qreg y x [weight=w]",
    ],
)
def test_weights_that_stata_allows_are_unsupported(script, text):
    assert "weights is not supported" in script.stata(f"{SETUP}capture {text}")


def test_weights_that_stata_refuses_keep_its_error(script):
    assert script.error(f"{SETUP}xtpoisson y x [aweight=w]").message == "aweights not allowed"


def test_a_second_weight_does_not_replace_the_first(script):
    script.load(y=[1, 2, 4], a=[1, 1, 2], b=[3, 1, 1])
    assert "more than once" in script.error("summarize y [aweight=a] [fweight=b]").message
