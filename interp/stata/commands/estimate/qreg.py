"""Quantile regression."""

from dataclasses import replace

import numpy as np

from interp.models.centred import Centred
from interp.models.engine.products import centring, cross_products
from interp.models.engine.stream import Stream
from interp.models.fit import Estimates
from interp.models.model import Model
from interp.models.regression import quantile
from interp.output.items import Entry
from interp.stata import style
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import posting
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.index import LINEAR
from interp.stata.estimation.problem import prepare
from interp.stata.tables import headers
from interp.stats.algebra import inverse
from interp.syntax.errors import CommandError, UnsupportedError


@estimator(
    "Quantile(real) noLOg WLSiter(integer)", weights="", lacks="aweight fweight pweight iweight"
)
def qreg(args: Args, ctx: StataContext) -> None:
    """Fit a linear model for the median or another quantile."""
    share = args.real("quantile", 0.5)
    share /= 100 if share > 1 else 1
    if not 0 < share < 1:
        raise CommandError("quantile() out of range", 198, args.inside("quantile"))
    problem = prepare(args, vces=("ols",)).screened()
    if problem.vce.robust:
        raise UnsupportedError("qreg with a robust variance")
    design, sample, y = problem.design, problem.sample, problem.y.astype(np.float64)
    x = Stream.of(design, sample)
    found, (slope, settled) = quantile.plane(x, y, share), quantile.sparsity(x, y, share, 95)
    if not (found.unique and settled):
        what = "standard errors" if found.unique else "coefficients"
        ctx.notice(f"alternate solutions may exist, so Stata may report other {what}")
    shift, turn = centring(design, sample)
    variance = inverse(cross_products(design, sample, shift)) * share * (1 - share) * slope**2
    model = Model(LINEAR, (replace(problem.equation, name=""),))
    estimates = Estimates.of(model, found.b, Centred(turn, variance), sample.n)
    estimates = replace(estimates, residual_df=sample.n - x.count)
    title = "Median regression" if share == 0.5 else f"{style.LONG(share)} Quantile regression"
    values = posting.results(problem, estimates, title) | {"q": share, "df_m": x.count - 1}
    centre = float(np.quantile(y, share, method="inverted_cdf"))
    raw, least = (quantile.deviations(y - fitted, share) for fitted in (centre, x.times(found.b)))
    values |= {"q_v": centre, "sum_rdev": raw, "sum_adev": least, "sparsity": slope, "vce": "iid"}
    left = [
        Entry(title),
        headers.entry("  Raw sum of deviations", values, "sum_rdev", style.COEFFICIENT),
    ]
    left.append(headers.entry("  Min sum of deviations", values, "sum_adev", style.COEFFICIENT))
    pseudo = headers.entry("Pseudo R2", {"": 1 - least / np.float64(raw)}, "")
    posting.post(
        problem,
        estimates,
        values,
        [headers.header(left, [headers.observations(values), Entry(""), pseudo])],
    )
