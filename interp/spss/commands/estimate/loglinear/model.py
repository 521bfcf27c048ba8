"""What GENLOG and the older LOGLINEAR share. They differ in their coding and their tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.models.categorical.cell_fit import CellFit, check_size
from interp.models.design import Factor, Term
from interp.models.engine.optimize import SpssRule
from interp.models.sample import Sample
from interp.spss import criteria, style
from interp.spss.args import Args, Role
from interp.spss.commands.estimate.loglinear.cells import Cells, without_structural
from interp.spss.design import Effect, Predictors, design_of, factorial, full_rank, surplus
from interp.spss.procedure import NoStatisticsError
from interp.spss.tables.estimates import redundancies
from interp.syntax.errors import CommandError


@dataclass(frozen=True)
class Roles:
    """`a b BY c WITH x`. With factors after BY, those before it are a logit model's response."""

    response: Sequence[Variable]
    explanatory: Sequence[Variable]
    covariates: Sequence[Variable]

    @classmethod
    def of(cls, roles: Sequence[Role]) -> "Roles":
        by_link = {role.link: role.variables for role in roles}
        if len(by_link) < len(roles):
            raise CommandError("BY and WITH may each appear only once")
        return cls(by_link[""], by_link.get("BY", []), by_link.get("WITH", []))

    @property
    def factors(self) -> list[Variable]:
        """In the table's order."""
        return [*self.explanatory, *self.response]

    @property
    def saturated(self) -> list[Effect]:
        response = {variable.name for variable in self.response}
        effects = factorial([*self.response, *self.explanatory])
        return [effect for effect in effects if response & set(effect.variables)]


@dataclass(frozen=True, eq=False)
class CellModel:
    """A table with its cell weights, ready for any design."""

    roles: Roles
    cells: Cells
    predictors: Predictors
    counts: Floats
    weights: Floats
    multinomial: bool

    @classmethod
    def of(
        cls, roles: Roles, cells: Cells, weights: Floats, multinomial: bool, warnings: list[str]
    ) -> "CellModel":
        sample = Sample.whole(cells.dataset(roles.covariates))
        predictors = Predictors.of(sample, roles.factors, roles.covariates)
        counts = without_structural(cells.counts, weights, warnings)
        return cls(roles, cells, predictors, counts, weights, multinomial)

    @property
    def constant(self) -> Term:
        """A logit model has one for each combination of its explanatory factors."""
        return tuple(self.predictors.parts[v.name] for v in self.roles.explanatory)

    def fit(self, terms: Sequence[Term], args: Args, warnings: list[str]) -> CellFit:
        given = criteria.since_default(args.keywords("CRITERIA"))
        rule = SpssRule(
            criteria.whole(given, "ITERATE", 20, low=1), criteria.bounded(given, "CONVERGE", 0.001)
        )
        responses = int(np.prod(self.cells.shape[len(self.roles.explanatory) :]))
        strata = np.arange(len(self.counts)) // responses
        # A combination of explanatory factors that has no cases says nothing of the response.
        kept = (self.weights > 0) & (np.bincount(strata, self.counts)[strata] > 0)
        if kept.sum() < 2:
            raise NoStatisticsError("The table has only one cell. No statistics are computed.")
        # To count the parameters of a large design takes long. It has at least one for each column
        # of a term of factors, less one for each cell that is left out.
        widths = ([part.width if isinstance(part, Factor) else 0 for part in t] for t in terms)
        widest = max(map(math.prod, widths), default=0)
        check_size(widest - int((~kept).sum()), len(kept))
        sample = self.predictors.sample.where(kept)
        design = full_rank(design_of([self.constant, *terms], False), sample)
        delta = criteria.bounded(given, "DELTA", 0.5)
        fixed = strata if self.multinomial else None
        fit = CellFit.of(design, sample, self.counts, self.weights, fixed, rule, delta)
        warnings += self._warnings(fit, terms, int((kept & (self.cells.rows == 0)).sum()))
        lost = (design.columns[j].term for j in surplus(design))
        warnings += redundancies(
            [
                "part of " * (len(design.places(term)) > 1) + " * ".join(p.name for p in term)
                for term in dict.fromkeys(lost)
                if term != self.constant
            ]
        )
        return fit

    def _warnings(self, fit: CellFit, terms: Sequence[Term], unseen: int) -> Iterator[str]:
        if fit.delta:
            yield f"{style.STATISTIC(fit.delta)} has been added to each cell of a saturated model."
        if fit.trouble == "quasi":
            yield (
                "The maximum likelihood estimates do not exist: sampling zeros make some expected "
                "counts zero and some parameters infinite. The degrees of freedom are too many."
            )
        if fit.trouble:
            yield "The iteration did not converge. The results are those of the last iteration."
        if unseen and any(not isinstance(part, Factor) for term in terms for part in term):
            yield (
                f"{unseen} cell(s) have no cases, so their covariates are taken as 0. A case of "
                "weight 0 can give a cell its values."
            )

    def coded(self, name: str, coding: Floats) -> Factor:
        return replace(self.predictors.factors[name], coding=coding)
