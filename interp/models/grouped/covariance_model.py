"""Linear models whose errors have a patterned covariance, by ML or REML.

The covariance is a weighted sum of fixed kernels, and the weights are functions of the parameters.
That covers crossed and nested random effects and repeated measures alike. Rows fall into
independent blocks, and a batch of blocks of one size is handled as one array.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from interp.arrays import Bools, Floats, ratio
from interp.data.groups import Groups
from interp.models.engine.products import summed
from interp.models.engine.stream import Stream
from interp.models.grouped.covariance_blocks import Batch, CaseBlocks, CondensedBlocks, Kernel
from interp.models.grouped.loadings import Effects
from interp.parallel import cached_property
from interp.stats.algebra import inverse
from interp.stats.inference import Estimate, FTest

_ROUNDING = 1e-12
_MOST_STEPS, _HALVINGS, _SCORING_STEPS = 200, 30, 3


class Parameter(NamedTuple):
    """A "variance" or a "covariance" weights its one kernel.

    The weight of each kernel of a "correlation" is a product of powers of parameters. `powers` has
    them for each kernel, by how many places before this parameter they stand.
    """

    kind: Literal["variance", "covariance", "correlation"]
    kernels: Sequence[Kernel]
    is_residual: bool = False
    powers: Sequence[Mapping[int, float]] = ({0: 1},)


def _kernels(parameters: Sequence[Parameter]) -> list[Kernel]:
    return [kernel for each in parameters for kernel in each.kernels]


def _weights(parameters: Sequence[Parameter], theta: Floats) -> tuple[Floats, Floats, Floats]:
    """Each kernel's weight, with its first and second derivatives."""
    size = len(_kernels(parameters))
    values, slopes = np.zeros(size), np.zeros((size, len(theta)))
    bends = np.zeros((size, len(theta), len(theta)))

    def derivative(powers: dict[int, float], *by: int) -> float:
        factor, left = 1.0, dict(powers)
        for j in by:
            factor, left[j] = factor * left[j], left[j] - 1
        return factor and factor * float(np.prod([theta[j] ** power for j, power in left.items()]))

    terms = (
        {j - back: power for back, power in powers.items()}
        for j, each in enumerate(parameters)
        for powers in each.powers
    )
    for place, powers in enumerate(terms):
        # A root has no slope at 0, so a step to there is refused.
        is_stuck = any(power % 1 and theta[j] <= 0 for j, power in powers.items())
        values[place] = np.nan if is_stuck else derivative(powers)
        for j in powers:
            slopes[place, j] = derivative(powers, j)
            bends[place, j, list(powers)] = [derivative(powers, j, k) for k in powers]
    return values, slopes, bends


class _Basis(NamedTuple):
    """The ordinary fit on Q, where x = QR. To take it out of y first keeps the sums' digits."""

    # Q, and beside it the residuals.
    columns: Stream
    upper: Floats
    b: Floats
    squares: float


@dataclass(frozen=True, eq=False)
class CovarianceModel:
    """`x` has full rank."""

    x: Stream
    y: Floats
    parameters: Sequence[Parameter]
    blocks: Groups
    restricted: bool
    # To condense the blocks: the random effects, and their parameters with kernels between them.
    condensing: tuple[Effects, Sequence[Parameter]] | None = None

    @cached_property
    def basis(self) -> _Basis:
        q, upper = self.x.orthonormal()
        b = q.sums(self.y)
        residuals = self.y - q.times(b)
        return _Basis(q.beside(residuals).held(), upper, b, float(residuals @ residuals))

    @cached_property
    def batches(self) -> CaseBlocks | CondensedBlocks:
        if self.condensing is None:
            return CaseBlocks(self.basis.columns, _kernels(self.parameters), self.blocks)
        effects, parameters = self.condensing
        return CondensedBlocks(self.basis.columns, _kernels(parameters), self.blocks, effects)

    def total(self, work: Callable[[int], tuple[Any, ...]]) -> list[Any]:
        """Of what `work` gives for the number of each batch."""
        return summed(work, range(self.batches.count))

    def _start(self) -> Floats:
        """The variance of the ordinary residuals, shared among the variances that cases have."""

        def of_cases(span: slice) -> tuple[Floats, Floats]:
            alone = np.arange(span.start, span.stop)[:, None]
            own = np.zeros((len(self.parameters), len(alone)))
            for place in np.flatnonzero(self.is_variance).tolist():
                own[place] = self.parameters[place].kernels[0](alone).ravel()
            return np.count_nonzero(own, axis=1), own.sum(axis=1)

        used, sums = summed(of_cases, self.x.spans)
        return np.asarray(np.nan_to_num(ratio(self.basis.squares / used.sum() * used, sums)))

    @cached_property
    def is_variance(self) -> Bools:
        return np.array([each.kind == "variance" for each in self.parameters])

    def _at(self, theta: Floats) -> "Fit | None":
        """None outside the parameters' range."""
        try:
            found = Fit(self, theta)
            return found if np.isfinite(found.deviance) else None
        except np.linalg.LinAlgError:
            return None

    def fit(self) -> "tuple[Fit, bool] | None":
        """The fit, with no variance below 0, and whether it converged. Newton follows scoring."""
        now = self._at(self._start())
        if now is None:
            return None
        for step in range(_MOST_STEPS):
            gradient, expected, observed = now.derivatives
            free = ~(now.at_zero & (gradient > 0))
            hessian = observed * np.outer(free, free)
            if (
                step < _SCORING_STEPS
                or np.count_nonzero(np.diag(inverse(hessian, 1e-10))) < free.sum()
            ):
                hessian = expected * np.outer(free, free)
            move = -inverse(hessian, 1e-10) @ gradient
            if -gradient @ move < 1e-11:
                return now, True
            for halving in range(_HALVINGS):
                theta = now.theta + move / 2**halving
                new = self._at(np.where(self.is_variance, np.maximum(theta, 0), theta))
                if new and new.deviance < now.deviance:
                    break
            else:
                return now, bool(-gradient @ move < 1e-6)
            now = new
        return now, False


@dataclass(frozen=True, eq=False)
class Fit:
    """At some values of the covariance parameters. Private figures are on the basis of `x`."""

    model: CovarianceModel
    theta: Floats
    _kept: dict[int, tuple[Floats, float]] = field(default_factory=dict)

    @property
    def at_zero(self) -> Bools:
        return np.asarray(self.model.is_variance & (self.theta == 0))

    @cached_property
    def _kernel_weights(self) -> Floats:
        return _weights(self.model.parameters, self.theta)[0]

    def _read(self, batch: int) -> tuple[Batch, Floats, float]:
        """A batch of the basis and residuals, its inverse covariances, and the log of their
        determinant.
        """
        own, found = self.model.batches.read(batch), self._kept.get(batch)
        if not found:
            blocks = np.tensordot(self._kernel_weights, own.kernels, 1)
            roots = np.einsum("bii->bi", np.linalg.cholesky(blocks))
            found = np.linalg.inv(blocks), 2 * np.log(roots).sum() * own.blocks / len(blocks)
            if self.model.batches.is_small:
                self._kept[batch] = found
        return own, *found

    @cached_property
    def _sums(self) -> tuple[Floats, float]:
        """The basis's and the ordinary residuals' weighted products, and the log determinant."""

        def of_batch(batch: int) -> tuple[Floats, float]:
            (_, z, _), w, determinant = self._read(batch)
            return np.tensordot(z, w @ z, ([0, 1], [0, 1])), determinant

        sums, determinant = self.model.total(of_batch)
        return sums, determinant

    @cached_property
    def _gls(self) -> tuple[Floats, Floats, Floats]:
        """The coefficients, their variance, and the weights that give the residuals."""
        sums = self._sums[0]
        variance = np.linalg.inv(sums[:-1, :-1])
        step = variance @ sums[:-1, -1]
        return self.model.basis.b + step, variance, np.append(-step, 1)

    @cached_property
    def deviance(self) -> float:
        """-2 times the log likelihood."""
        r, (_, variance, left), (sums, value) = self.model.basis.upper, self._gls, self._sums
        squares = sums[-1] @ left
        # With a covariance that is all but singular, rounding is all that is left of them.
        value += squares if squares > _ROUNDING * sums[-1, -1] else np.nan
        if self.model.restricted:
            value += 2 * np.log(np.abs(np.diag(r))).sum() - np.linalg.slogdet(variance)[1]
        return float(
            value + (len(self.model.y) - len(r) * self.model.restricted) * np.log(2 * np.pi)
        )

    @cached_property
    def _products(self) -> list[Floats]:
        """With W the inverse, K the kernels and A = W [x, residuals]: tr WK, tr WKWK, A'KA, and
        the trace of A'KWKA over the columns of `x` and its entry for the residuals.
        """
        _, variance, left = self._gls

        def of_batch(batch: int) -> tuple[Floats, ...]:
            (k, z, blocks), w, _ = self._read(batch)
            wk, a, size, times = w @ k, w @ z, len(k), blocks / len(w)
            a[..., -1] = a @ left
            ka, flat = k @ a, a.reshape(-1, len(left))
            wka, bordered = wk @ a, np.pad(variance, (0, 1))
            return (
                np.einsum("jbii->j", wk) * times,
                wk.reshape(size, -1) @ wk.swapaxes(2, 3).reshape(size, -1).T * times,
                flat.T @ ka.reshape(size, *flat.shape),
                (ka.reshape(-1, len(left)) @ bordered).reshape(size, -1) @ wka.reshape(size, -1).T,
                ka[..., -1].reshape(size, -1) @ wka[..., -1].reshape(size, -1).T,
            )

        return self.model.total(of_batch)

    @cached_property
    def derivatives(self) -> tuple[Floats, Floats, Floats]:
        """Of the deviance: the gradient, and the expected and the observed Hessian."""
        traces, expected, squares, of_x, of_residuals = self._products
        variance, mixed = self._gls[1], squares[:, :-1, -1]
        gradient = traces - squares[:, -1, -1]
        if self.model.restricted:
            shares = variance @ squares[:, :-1, :-1]
            gradient = gradient - np.einsum("jii->j", shares)
            expected = expected - 2 * of_x + np.einsum("jab,kba->jk", shares, shares)
        observed = 2 * (of_residuals - mixed @ variance @ mixed.T) - expected
        _, slopes, bends = _weights(self.model.parameters, self.theta)
        observed = slopes.T @ observed @ slopes + np.tensordot(gradient, bends, 1)
        return gradient @ slopes, slopes.T @ expected @ slopes, observed

    @cached_property
    def theta_variance(self) -> Floats:
        """Zero for a parameter that is at its bound, or that others determine."""
        return 2 * inverse(self.derivatives[2] * np.outer(~self.at_zero, ~self.at_zero), 1e-10)

    def _on_basis(self, functions: Floats) -> Floats:
        return np.linalg.solve(self.model.basis.upper.T, functions.T).T

    def estimates(self, functions: Floats) -> Estimate:
        """Of rows of weights on the columns of `x`, with Satterthwaite's df."""
        (b, variance, _), rows = self._gls, self._on_basis(functions)
        leaning = rows @ variance
        own = (leaning * rows).sum(axis=1)
        slopes = (leaning @ self._products[2][:, :-1, :-1] * leaning).sum(axis=2).T
        slopes = slopes @ _weights(self.model.parameters, self.theta)[1]
        df = ratio(2 * own**2, (slopes @ self.theta_variance * slopes).sum(axis=1))
        return Estimate(rows @ b, np.sqrt(own), df)

    def test(self, functions: Floats) -> FTest:
        """That independent functions are all 0, with Fai and Cornelius's df."""
        rows, size = self._on_basis(functions), len(functions)
        if not size:
            return FTest(np.nan, 0, np.nan)
        parts = self.estimates(np.linalg.eigh(rows @ self._gls[1] @ rows.T)[1].T @ functions)
        total = (parts.df / (parts.df - 2))[parts.df > 2].sum()
        df = 2 * total / (total - size) if total > size > 1 else parts.df.mean()
        return FTest(float(np.mean(parts.t**2)), size, float(df))

    @property
    def fixed_part(self) -> Floats:
        return self.model.basis.columns.times(np.append(self._gls[0], 0))

    @property
    def residuals(self) -> Floats:
        """What the fixed and the predicted random effects leave."""
        model, left = self.model, self._gls[2]
        random = [not each.is_residual for each in model.parameters for _ in each.kernels]

        def predicted(batch: int) -> Floats:
            (kernels, z, _), w, _ = self._read(batch)
            covariance = np.tensordot(self._kernel_weights * random, kernels, 1)
            return np.asarray((covariance @ (w @ (z @ left)[..., None]))[..., 0])

        parts = list(map(predicted, range(model.batches.count)))
        return model.basis.columns.times(left) - model.batches.at_cases(parts)
