"""METHOD=EXACT and METHOD=MC: the columns that they add to a table of tests."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from interp.output.table import Cell, Column, Value
from interp.spss import style
from interp.spss.args import Args
from interp.spss.commands.describe import layouts
from interp.stats.counts import exact
from interp.stats.counts.contingency import Crosstab
from interp.stats.counts.fillings import TooLargeError
from interp.stats.inference import Estimate
from interp.syntax.errors import CommandError

SIGNATURE = "/METHOD=(EXACT MC ASYMPTOTIC TIMER CIN SAMPLES)"
SEED = 2_000_000
_MOST_SAMPLES = 1_000_000
_TOO_LARGE = "Cannot be computed because the table is too large."
_SAMPLED = "Based on {} samples. The random numbers are not SPSS's."


@dataclass(frozen=True)
class Method:
    name: str = "ASYMPTOTIC"
    samples: int = 0
    level: float = 99
    # Several measures rest on each statistic.
    _known: dict[Hashable, exact.Tails | None] = field(default_factory=dict)

    @classmethod
    def of(cls, args: Args) -> "Method":
        given = args.keywords("METHOD")
        samples = given.number("SAMPLES", 10_000)
        if not 1 <= samples <= _MOST_SAMPLES:
            raise CommandError(f"SAMPLES lies from 1 to {_MOST_SAMPLES:,}")
        name = given.last(("EXACT", "MC", "ASYMPTOTIC"), "ASYMPTOTIC")
        return cls(name, int(samples), layouts.checked_level(given.number("CIN", 99)))

    def __bool__(self) -> bool:
        return self.name != "ASYMPTOTIC"

    def tails(
        self, table: Crosstab, statistic: exact.Statistic, *, points: bool = False
    ) -> exact.Tails | None:
        """None if the table is too large."""
        weights = None if statistic.weights is None else statistic.weights.tobytes()
        key = table.counts.shape, table.counts.tobytes(), statistic.term, weights, points
        if key not in self._known:
            self._known[key] = self._tails(table, statistic, points)
        return self._known[key]

    def _tails(
        self, table: Crosstab, statistic: exact.Statistic, points: bool
    ) -> exact.Tails | None:
        try:
            if self.name == "MC":
                return exact.monte_carlo(table, statistic, self.samples, SEED)
            return exact.exact(table, statistic, points=points)
        except TooLargeError:
            return None

    def columns(self, sides: str = "") -> list[Column]:
        if self.name != "MC":
            return [Column(f"Exact Sig. {sides}".strip(), style.SIG)]
        span = f"Monte Carlo Sig. {sides}".strip()
        interval = layouts.limits(span, f"{self.level:g}% Confidence Interval")
        return [Column((span, "Sig."), style.SIG), *interval]

    @property
    def blank(self) -> list[Value]:
        return [None] * len(self.columns())

    def cells(self, p: float | None) -> list[Value]:
        """None stands for a test that was too large."""
        if p is None:
            hint = " METHOD=MC estimates it." * (self.name == "EXACT")
            return [Cell(np.nan, notes=(_TOO_LARGE + hint,)), *self.blank[1:]]
        if self.name != "MC":
            return [p]
        lower, upper = Estimate(p, np.sqrt(p * (1 - p) / self.samples)).interval(self.level)
        # Where no sample, or every one, was as extreme, the binomial limit takes over.
        edge = 1 - (1 - self.level / 100) ** (1 / self.samples)
        lower, upper = (0, edge) if p == 0 else (1 - edge, 1) if p == 1 else (lower, upper)
        return [
            Cell(p, style.SIG, notes=(_SAMPLED.format(self.samples),)),
            max(lower, 0),
            min(upper, 1),
        ]

    def test(self, table: Crosstab, statistic: exact.Statistic) -> list[Value]:
        tails = self.tails(table, statistic) if self else None
        return self.cells(tails and tails.p) if self else self.blank
