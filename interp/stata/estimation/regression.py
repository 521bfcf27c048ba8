"""Least squares as Stata reports it. regress, anova, areg and xtreg share it."""

from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Floats
from interp.models.centred import Centred
from interp.models.design import Design
from interp.models.families.glm import Glm
from interp.models.fit import Estimates, among_zeros
from interp.models.model import Equation, Model
from interp.models.regression.linear import LeastSquares
from interp.models.sample import Sample
from interp.output.items import Text
from interp.output.numbers import General
from interp.stata.estimation import posting
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem
from interp.stata.tables.coefficients import Coefficient
from interp.stats.probability.distributions import f_tail
from interp.syntax.errors import CommandError

LINEAR_WEIGHTS = "aweight fweight pweight iweight"
_LEVERAGE_POWERS = {"hc2": 0.5, "hc3": 1.0}


@dataclass(frozen=True, eq=False)
class Regression:
    """`problem` has the collinear columns omitted."""

    problem: Problem
    estimates: Estimates
    # mss, rss, r2, r2_a, rmse, ll, ll_0 and the F test.
    values: Values
    betas: Floats

    def with_betas(self, rows: list[Coefficient]) -> list[Coefficient]:
        return [replace(row, beta=beta) for row, beta in zip(rows, self.betas, strict=True)]


def note_weights(problem: Problem) -> None:
    if problem.sample.kind in ("aweight", "pweight") and not problem.vce.survey:
        total = General(21, 16, commas=True)(problem.weight_total)
        problem.args.ctx.emit(Text(f"(sum of wgt is {total})"))


def normal_loglik(residual_ss: float, n: float) -> float:
    return float(-n / 2 * (np.log(2 * np.pi * np.float64(residual_ss) / n) + 1))


def linear_model(design: Design, variance: float) -> Model:
    return Model(Glm(scale=variance), (Equation("", design),))


def expanded(design: Design, b: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """With zeros for the columns that are not active."""
    return among_zeros(len(design.columns), design.active, b, variance)


def regression(
    problem: Problem, *, absorbed: int = 0, nested: bool = False, centred: bool | None = None
) -> Regression:
    """`absorbed` degrees of freedom were swept out of the data beforehand. They do not count in
    the factor of a clustered variance if they are `nested` in the clusters. `centred` says whether
    the total sum of squares is about the mean; by default it is if there is a constant.
    """
    (sample, n), design = _counted(problem), problem.design
    squares = LeastSquares.of(design, sample, problem.y)
    count = len(design.estimated)
    chosen = sorted(squares.independent(sorted(range(count), key=lambda j: j != design.constant)))
    kept = design.marked(np.delete(np.flatnonzero(design.active), chosen).tolist(), "omitted")
    problem.note_omitted(design, kept)
    solution = squares.refined(chosen, sample, problem.y)
    centred = design.constant is not None if centred is None else centred
    spreads = squares.sums_of_squares()
    total = spreads[-1]
    if design.constant is None and centred:
        mean = np.average(problem.y.astype(np.float64), weights=sample.weights)
        total = np.sum(sample.each_weight * (problem.y - mean) ** 2)
    fit = _Variation(total, solution.residual_ss, n, len(chosen), absorbed, centred)
    b, variance = expanded(kept, solution.b, solution.unscaled * fit.scale)
    model, values = linear_model(kept, fit.scale), fit.values()
    turn, loglik = solution.uncentring, normal_loglik(fit.rss, n)
    plain = Centred(turn, solution.centred_unscaled * fit.scale)
    estimates = Estimates(model, b, variance, n, loglik, residual_df=fit.df_r, centred=plain)
    if sandwich := problem.sandwich:
        power = _LEVERAGE_POWERS.get(problem.vce.kind, 0)
        robust = squares.robust_variance(chosen, sample, problem.y, sandwich, power) * bool(fit.rss)
        if not problem.vce.survey:
            robust *= (n - 1) / (n if power else fit.df_r + absorbed * nested)
        estimates = replace(
            estimates.with_variance(Centred(turn, robust)),
            model_based=variance,
            residual_df=sandwich.clusters.count - 1 if sandwich.clusters else fit.df_r,
        )
        values |= posting.wald_test(estimates, posting.slopes(model))
    betas = np.full(len(b), np.nan)
    betas[design.active] = b[design.active] * np.sqrt(spreads[:-1] / spreads[-1])
    betas[~posting.slopes(model)] = np.nan
    # A copy of the problem would find its clusters again.
    problem = problem if kept is design else replace(problem, design=kept)
    return Regression(problem, estimates, values, betas)


def _counted(problem: Problem) -> tuple[Sample, float]:
    """The sample with its weights on their proper scale, and the number of observations."""
    sample, robust = problem.sample, problem.vce.robust
    if sample.weights is not None and sample.weights.min() < 0:
        raise CommandError("negative weights encountered", 402)
    if robust and sample.kind != "fweight" and sample.weights is not None:
        sample = replace(sample, weights=sample.weights * (sample.size / sample.total))
    n = sample.n if sample.kind != "iweight" or robust else np.floor(sample.total)
    if n < 2:
        raise CommandError("insufficient observations", 2001)
    return sample, n


@dataclass(frozen=True)
class _Variation:
    """The total and the unexplained sum of squares, and what follows from them."""

    total: np.float64
    unexplained: float
    n: float
    rank: int
    absorbed: int
    centred: bool

    @property
    def df_m(self) -> int:
        return self.rank - self.centred

    @property
    def df_r(self) -> np.float64:
        return np.float64(self.n - self.rank - self.absorbed)

    @property
    def rss(self) -> np.float64:
        """Without the rounding that an exact fit, or one of the mean alone, would show."""
        if self.centred and not self.df_m:
            return self.total
        real = self.total and self.df_r and self.unexplained > 1e-30 * self.total
        return np.float64(self.unexplained if real else 0)

    @property
    def scale(self) -> np.float64:
        return self.rss / self.df_r if self.df_r > 0 else np.float64(0)

    def values(self) -> Values:
        total, rss, n = self.total, self.rss, self.n
        ratio = (total - rss) / self.df_m / self.scale if self.df_m else 0.0
        values: Values = {"F": ratio, "df_m": self.df_m, "p": f_tail(ratio, self.df_m, self.df_r)}
        values |= {"mss": total - rss, "rss": rss, "rmse": np.sqrt(self.scale)}
        values |= {
            "r2": 1 - rss / total,
            "r2_a": 1 - rss / self.df_r / (total / (n - self.centred)),
        }
        null = normal_loglik(total, n) if self.centred else np.nan
        return values | {"ll": normal_loglik(rss, n), "ll_0": null}
