"""A loglinear model of any design, fitted to the cells of a table as a Poisson regression.

Multinomial sampling gives the same fit, provided that the design has a constant for each total
that is fixed.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from interp.arrays import ALL, Floats, Ints
from interp.data.columns import NumberColumn
from interp.data.dataset import Variable
from interp.models.design import Design
from interp.models.engine.divergence import Trouble, trouble
from interp.models.engine.matrices import weighted_products
from interp.models.engine.optimize import Rule
from interp.models.families.count import Poisson
from interp.models.fit import Estimates, fit
from interp.models.model import Equation, Model, Offset
from interp.models.sample import Sample
from interp.stats.algebra import inverse
from interp.stats.probability.distributions import special
from interp.syntax.errors import CommandError

_STRUCTURE = "(structure)"
_LARGEST_DESIGN = 50_000_000


def check_size(parameters: int, cells: int) -> None:
    if parameters * cells > _LARGEST_DESIGN:
        raise CommandError(f"cells times parameters may be at most {_LARGEST_DESIGN:,}")


@dataclass(frozen=True, eq=False)
class CellFit:
    """Its arrays cover every cell. A structural zero has the counts 0, and NaN for a residual."""

    design: Design
    # Of the active columns alone. A saturated model has many times more that are redundant.
    estimates: Estimates
    trouble: Trouble
    # The active columns, as rows.
    x: Floats
    observed: Floats
    expected: Floats
    df: int
    # What was added to each count.
    delta: float
    # The fixed total that each cell is part of. None under Poisson sampling.
    strata: Ints | None

    @classmethod
    def of(
        cls,
        design: Design,
        cells: Sample,
        counts: Floats,
        weights: Floats,
        strata: Ints | None,
        rule: Rule,
        delta: float,
    ) -> "CellFit":
        """`cells` leaves out the structural zeros. `weights` multiply the expected counts.

        `delta` helps to start the iterations, and stays in the counts of a saturated model.
        """
        check_size(len(design.estimated), len(counts))
        data = cells.data.with_variables(Variable(_STRUCTURE, NumberColumn.of(weights)))
        sample, kept, x = replace(cells, data=data), cells.mask, design.matrix(data, ALL)
        df = cells.size - len(x)
        added = 0.0 if df else delta
        y = counts[kept] + added
        rough = np.maximum(counts[kept] + delta, 0.1 if df or not y.all() else 0)
        start = inverse(weighted_products(x[:, kept], rough)) @ (
            x[:, kept] @ (rough * np.log(rough / weights[kept]))
        )
        equation = Equation("", Design(design.estimated), Offset(_STRUCTURE, log=True))
        model = Model(Poisson(), (equation,))
        estimates = fit(model, sample, y, rule, start=start)
        found = trouble(estimates, sample, y, categorical=False)
        observed = np.where(kept, counts + added, 0)
        expected = np.where(kept, weights * np.exp(estimates.b @ x), 0)
        expected = expected if df else observed
        return cls(design, estimates, found, x, observed, expected, df, added, strata)

    @property
    def coefficients(self) -> Floats:
        """For each of the design's columns, its estimate and its standard error."""
        found = np.zeros((len(self.design.columns), 2))
        found[self.design.active] = np.column_stack([self.estimates.b, self.estimates.errors])
        return found

    def _variance(self, columns: Floats) -> Floats:
        """Of each of these combinations of the estimates."""
        return np.asarray(np.square(self.estimates.root.T @ columns).sum(axis=0))

    @cached_property
    def totals(self) -> Floats:
        """Of each cell's stratum, or of the table."""
        if self.strata is None:
            return np.full(len(self.observed), self.observed.sum())
        return np.bincount(self.strata, self.observed)[self.strata]

    @property
    def residuals(self) -> Floats:
        return np.where(self.expected > 0, self.observed - self.expected, np.nan)

    def _over(self, share: Floats | float) -> Floats:
        """The residuals, each over the root of a share of its expected count."""
        spread = self.expected * np.where(np.greater(share, 1e-9), share, np.inf)
        return np.asarray(self.residuals / np.sqrt(spread))

    @property
    def pearson(self) -> Floats:
        return self._over(1.0)

    @property
    def standardized(self) -> Floats:
        return self._over(1.0 if self.strata is None else 1 - self.expected / self.totals)

    @property
    def adjusted(self) -> Floats:
        # In a saturated model every cell has a leverage of 1.
        return self._over(1 - self.expected * self._variance(self.x) if self.df else 0.0)

    @property
    def deviance(self) -> Floats:
        half = special().xlogy(self.observed, self.observed / self.expected)
        half = half - self.residuals if self.strata is None else half
        return np.asarray(np.sign(self.residuals) * np.sqrt(2 * np.abs(half)))

    def combined(self, coefficients: Floats) -> tuple[float, float, float, float]:
        """A combination of the observed counts and of the expected, and the standard errors that
        make their difference a standardized and an adjusted residual.
        """
        weighted = coefficients * self.expected
        plain = whole = float(coefficients @ weighted)
        if self.strata is not None:
            means = np.bincount(self.strata, weighted)[self.strata] / self.totals
            plain -= float(np.nansum(weighted * means))
        left = whole - float(self._variance(self.x @ weighted))
        errors = [np.sqrt(each) if each > 1e-9 * whole else np.nan for each in (plain, left)]
        return float(coefficients @ self.observed), float(weighted.sum()), errors[0], errors[1]

    def log_odds(self, coefficients: Floats) -> tuple[float, float]:
        """A combination of the logarithms of the expected counts, and its standard error."""
        kept = self.expected > 0
        gradient = self.x[:, kept] @ coefficients[kept]
        value = coefficients[kept] @ np.log(self.expected[kept])
        return float(value), float(np.sqrt(self._variance(gradient)))

    def dispersion(self) -> tuple[Floats, Floats]:
        """Haberman's entropy and concentration of the response: in all, and left by the model.

        The response must run faster than the strata.
        """
        assert self.strata is not None
        fitted = self.expected.reshape(self.strata[-1] + 1, -1)

        def spread(counts: Floats) -> Floats:
            shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
            return np.array([-special().xlogy(counts, shares).sum(), (counts * (1 - shares)).sum()])

        return spread(fitted.sum(axis=0)), spread(fitted)
