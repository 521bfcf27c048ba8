"""Tells a fit whose estimates do not exist from one that merely needs more iterations."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from interp.arrays import Array
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.optimize import SpssRule
from interp.models.fit import Estimates
from interp.models.sample import Sample
from interp.stats.algebra import inverse

# Under "complete" separation every case is predicted perfectly, and under "quasi" some are.
# A fit is "early" if it met its criterion while it was still on its way to the maximum.
Trouble: TypeAlias = Literal["", "complete", "quasi", "unconverged", "early"]

# On the way to infinity each iteration costs a coefficient about a factor e of its information.
_SOONEST = 10
_LOST = 1e4
_PATIENT = SpssRule(25, 1e-6)


def _last_stride(estimates: Estimates) -> float:
    return float(np.abs(estimates.log[-1].b - estimates.log[-2].b).max(initial=0))


def _next_stride(estimates: Estimates) -> float:
    return 0.0 if estimates.drift is None else float(np.abs(estimates.drift).max(initial=0))


def trouble(estimates: Estimates, sample: Sample, y: Array, *, categorical: bool = True) -> Trouble:
    """`categorical` says that each row's likelihood is the probability of one category."""
    log = estimates.log
    if categorical and -estimates.loglik < np.log(2) * sample.least_weight * (1 - 1e-9):
        # Each case then has more than half its probability on the right side.
        return "complete"
    if len(log) > _SOONEST:
        likelihood = Likelihood(estimates.model, sample, y)
        first, last = (
            np.diag(inverse(likelihood.derivatives(likelihood.internal(each.b)).information))
            for each in (log[0], log[-1])
        )
        # A maximum is closed in on with ever shorter steps. Divergence keeps its stride.
        strides = np.abs(np.diff([each.b for each in log], axis=0)).max(axis=1)
        keeps_going = max(strides[-1], _next_stride(estimates)) > strides[-4] / 10
        keeps_going |= strides[-1] == 0
        if ((last == 0) & (first > 0)).any() or (keeps_going and (last > _LOST * first).any()):
            return "quasi"
    # At the edge of a link's range the steps shrink to nothing, short of any maximum.
    slack = 0.05 * estimates.errors + 1e-9 * np.abs(estimates.b)
    stalled = estimates.drift is not None and (np.abs(estimates.drift) > slack).any()
    if estimates.converged and stalled and _last_stride(estimates) > _next_stride(estimates) / 10:
        return "early"
    return "" if estimates.converged and not stalled else "unconverged"


def watched(
    fitting: Callable[[SpssRule], Estimates],
    rule: SpssRule,
    check_at: int,
    diagnose: Callable[[Estimates], Trouble],
) -> tuple[Estimates, Trouble]:
    """Stops at iteration `check_at` if the estimates are running away by then. 0 never stops."""
    if 0 < check_at < rule.iterations:
        estimates = fitting(replace(rule, iterations=check_at))
        if (found := diagnose(estimates)) not in ("unconverged", "early"):
            return estimates, found
    estimates = fitting(rule)
    found, log = diagnose(estimates), estimates.log
    if found in ("", "unconverged", "early") and 1 < len(log) <= _PATIENT.iterations:
        # A loose criterion or a low limit can stop a fit before its divergence shows.
        stride = max(_last_stride(estimates), _PATIENT.change)
        if _next_stride(estimates) > stride / 2:
            found = "quasi" if diagnose(fitting(_PATIENT)) in ("quasi", "complete") else found
    return estimates, found
