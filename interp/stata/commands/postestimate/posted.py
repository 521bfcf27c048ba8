"""Estimation results as e() holds them, whichever command or program put them there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interp.arrays import Floats
from interp.models.postestimation.fit_indices import information_criteria
from interp.models.postestimation.variance import Variance
from interp.output.numbers import in_full
from interp.stata.context import StataContext
from interp.stata.results import Estimated, Matrix, coefficient_place
from interp.syntax.errors import CommandError
from interp.syntax.source import Span


@dataclass(frozen=True)
class Posted:
    results: Estimated

    @classmethod
    def current(cls, ctx: StataContext) -> "Posted":
        results = ctx.part(Estimated)
        if not results.values:
            raise CommandError("last estimates not found", 301)
        return cls(results)

    def number(self, name: str) -> float:
        value = self.results.values.get(name)
        return np.nan if value is None or isinstance(value, str | Matrix) else value

    def text(self, name: str) -> str:
        value = self.results.values.get(name)
        return value if isinstance(value, str) else ""

    def matrix(self, name: str) -> Matrix:
        value = self.results.values.get(name)
        if not isinstance(value, Matrix):
            raise CommandError(f"matrix e({name}) not found", 111)
        return value

    @property
    def names(self) -> tuple[str, ...]:
        return self.matrix("b").column_names

    @property
    def b(self) -> Floats:
        return np.asarray(self.matrix("b").values[0])

    @property
    def variance(self) -> Floats:
        return self.matrix("V").values

    @cached_property
    def spread(self) -> Variance:
        """The variance, for combinations of the coefficients."""
        estimates, fitted = self.results.estimates, self.results.fitted
        if not (estimates and fitted):
            return Variance(self.variance)
        active = np.zeros(len(self.variance), bool)
        active[list(fitted.places)] = estimates.model.active
        return Variance.of(self.variance, active, estimates.centred)

    @property
    def errors(self) -> Floats:
        return np.asarray(np.sqrt(np.diag(self.variance)))

    @property
    def residual_df(self) -> float | None:
        """Of t and F statistics. None where they are z and chi-squared."""
        df = self.number("df_r")
        return df if df == df else None

    @property
    def rank(self) -> float:
        rank = self.number("rank")
        return rank if rank == rank else float(np.count_nonzero(np.diag(self.variance)))

    @property
    def is_survey(self) -> bool:
        return self.text("prefix") == "svy"

    @property
    def is_robust(self) -> bool:
        """Whether the likelihood is only a pseudolikelihood."""
        return self.is_survey or self.text("vcetype").startswith("Robust")

    @cached_property
    def equations(self) -> list[str]:
        return list(dict.fromkeys(name.rpartition(":")[0] for name in self.names))

    def equation(self, typed: str, span: Span | None = None) -> str:
        """The equation meant by a name, by `#2`, or by the value of its outcome."""
        outcomes = self.results.values.get("out")
        spellings = {f"#{number + 1}": name for number, name in enumerate(self.equations)}
        if isinstance(outcomes, Matrix):
            values = (in_full(value) for value in outcomes.values.ravel())
            spellings |= dict(zip(values, self.equations, strict=False))
        found = typed if typed in self.equations else spellings.get(typed)
        if found is None:
            raise CommandError(f"equation [{typed}] not found", 303, span)
        return found

    def place(self, name: str, ctx: StataContext) -> int | None:
        """Where a coefficient is. Variables' names may be abbreviated."""
        equation, _, term = name.rpartition(":")
        if equation and self.text("cmd") in ("mean", "total"):
            return self._old_group_place(equation, term, ctx)
        if term == "_cons" and (old := coefficient_place(self.names, name)) is not None:
            return old
        prefix = f"{self.equation(equation)}:" if equation else ""
        place = coefficient_place(self.names, prefix + term)
        if place is None:
            parts = (part.rpartition(".") for part in term.split("#"))
            term = "#".join(level + dot + self._whole(name, ctx) for level, dot, name in parts)
            place = coefficient_place(self.names, prefix + term)
        return place

    def _old_group_place(self, variable: str, group: str, ctx: StataContext) -> int | None:
        """Before release 16, a group's mean was [y]Male, [y]2 or [y]_subpop_2."""
        stem, over = f"c.{self._whole(variable, ctx)}@", self.text("over")
        own = [(place, name) for place, name in enumerate(self.names) if name.startswith(stem)]
        for number, (place, name) in enumerate(own, 1):
            spellings = [f"_subpop_{number}"]
            if over in ctx.data:
                level = name.removeprefix(stem).partition(".")[0].rstrip("bno")
                spellings += [level, ctx.data.value_label(ctx.data[over], float(level)) or level]
            if group in spellings:
                return place
        return None

    @staticmethod
    def _whole(name: str, ctx: StataContext) -> str:
        longer = [candidate for candidate in ctx.data.names if candidate.startswith(name)]
        return longer[0] if len(longer) == 1 else name

    def criteria(self, n: float | None = None) -> tuple[float, float]:
        """AIC and BIC."""
        n = self.number("N") if n is None else n
        return information_criteria(-2 * self.number("ll"), self.rank, float(n))[:2]

    def statistic(self, name: str) -> float | str:
        """A scalar or macro of e(), or one of those that tables of models work out."""
        values = self.results.values
        # The e(aic) and e(bic) of glm are on another scale than any other model's.
        rescaled = name in ("aic", "bic") and "deviance" in values
        if (name not in values or rescaled) and "V" in values:
            aic, bic = self.criteria()
            return {"aic": aic, "bic": bic, "rank": self.rank}.get(name.lower(), np.nan)
        return self.text(name) or self.number(name)
