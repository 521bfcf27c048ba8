"""The cases, criteria, warnings and saved variables that NOMREG and PLUM have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interp.arrays import Floats
from interp.data.dataset import Variable
from interp.models.categorical.subpopulations import Subpopulations, probabilities
from interp.models.design import MAX_OUTCOMES
from interp.models.engine.divergence import Trouble
from interp.models.engine.optimize import SpssRule
from interp.models.fit import Estimates
from interp.models.sample import Sample
from interp.spss import criteria, parser, style
from interp.spss.args import Args, Keywords
from interp.spss.design import (
    Effect,
    Predictors,
    codes_of,
    main_effects,
    ordered_keys,
    places_among,
)
from interp.spss.procedure import Cases, NoStatisticsError
from interp.spss.tables.estimates import CONTINUES, SEPARATIONS
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Group, split_at

CRITERIA = "CIN DELTA MXITER MXSTEP LCONVERGE PCONVERGE SINGULAR"
SAVE = "/SAVE=(ESTPROB PREDCAT PCPROB ACPROB)"
# How many probabilities ESTPROB saves unless it is told.
_MAX_SAVED = 25


@dataclass(frozen=True)
class Variables:
    """`y (details) BY a b WITH x`."""

    outcome: Variable
    details: Group | None
    factors: Sequence[Variable]
    covariates: Sequence[Variable]

    @classmethod
    def read(cls, args: Args) -> "Variables":
        span = args.required("VARIABLES").span
        first, *others = args.roles_in(span, [""] * (args.command.name == "NOMREG"))
        outcome = first.variables[0]
        if first.variables[1:]:
            raise CommandError("one dependent variable is expected", span=span)
        factors, covariates = (
            list(dict.fromkeys(v for role in others if role.link == link for v in role.variables))
            for link in ("BY", "WITH")
        )
        if len({outcome, *factors, *covariates}) <= len(factors) + len(covariates):
            raise CommandError("a variable may have only one role", span=span)
        return cls(outcome, first.details.get(outcome.name), factors, covariates)

    @property
    def predictors(self) -> list[Variable]:
        return [*self.factors, *self.covariates]

    @property
    def main_effects(self) -> list[Effect]:
        return main_effects([*self.covariates, *self.factors])


@dataclass(frozen=True, eq=False)
class Response:
    args: Args
    cases: Cases
    variables: Variables
    sample: Sample
    predictors: Predictors
    # The outcome's keys, in the order of its categories.
    keys: Floats
    observed: Subpopulations
    # With DELTA and BIAS added.
    fitted: Subpopulations

    @classmethod
    def of(
        cls,
        args: Args,
        cases: Cases,
        variables: Variables,
        grouping: Sequence[Variable],
        order: str = "ASCENDING",
    ) -> "Response":
        """`grouping` defines the subpopulations, the first running slowest."""
        include, outcome = args.includes_missing, variables.outcome
        sample = cases.listwise([outcome, *variables.predictors, *grouping], include=include)
        if not sample.size:
            raise NoStatisticsError("There are no valid cases. No statistics are computed.")
        keys = ordered_keys(sample, outcome.name, order)
        if len(keys) < 2:
            raise NoStatisticsError(
                "The dependent variable has only one valid value. No statistics are computed."
            )
        if len(keys) > MAX_OUTCOMES:
            raise CommandError(f"{outcome.name} has more than {MAX_OUTCOMES} categories", 134)
        predictors = Predictors.of(sample, variables.factors, variables.covariates)
        y = codes_of(sample, outcome.name, keys)
        listed = not {"CELLPROB", "CELLINFO"}.isdisjoint(args.keywords("PRINT"))
        names = [variable.name for variable in grouping]
        observed = Subpopulations.of(sample, names, y, len(keys), listed=listed)
        given = args.keywords("CRITERIA")
        added = (criteria.bounded(given, name, 0, 0, 1) for name in ("DELTA", "BIAS"))
        fitted = observed.padded(*added)
        return cls(args, cases, variables, sample, predictors, keys, observed, fitted)

    @property
    def rule(self) -> SpssRule:
        given = self.args.keywords("CRITERIA")
        criteria.fixed(given, SINGULAR=1e-8)
        criteria.at_least(given, MXSTEP=5)
        return SpssRule(
            criteria.whole(given, "MXITER", 100),
            criteria.bounded(given, "PCONVERGE", 1e-6),
            criteria.bounded(given, "LCONVERGE", 0),
        )

    @property
    def level(self) -> float:
        return criteria.level(self.args.keywords("CRITERIA"), "CIN")

    @property
    def labels(self) -> list[str]:
        return [self.cases.label(self.variables.outcome, key) for key in self.keys]

    def deviance(self, loglik: float) -> float:
        """-2 log likelihood as it is printed: with the multinomial constant, unless KERNEL."""
        return -2 * (loglik + self.fitted.constant * ("KERNEL" not in self.args.keywords("PRINT")))

    def warnings(self, trouble: Trouble) -> Iterator[str]:
        counts = self.observed.counts
        empty = counts.size - self.observed.filled
        if empty:
            yield (
                f"There are {empty} ({100 * empty / counts.size:.1f}%) cells (i.e., dependent "
                "variable levels by subpopulations) with zero frequencies."
            )
        if trouble:
            yield SEPARATIONS[trouble]
            yield CONTINUES.format(self.args.command.name)

    def save(self, estimates: Estimates) -> None:
        """Cases without an outcome are predicted too."""
        cases, outcome, wanted = self.cases, self.variables.outcome, self.args.keywords("SAVE")
        if not wanted:
            return
        include = self.args.includes_missing
        sample = self.predictors.covered(cases.listwise(self.variables.predictors, include=include))
        p = probabilities(estimates, sample)
        root, most = _root_and_count(wanted) if "ESTPROB" in wanted else ("", 0)
        every = cases.shared_keys(outcome, self.keys, include=include)
        numbers = places_among(every, self.keys) + 1
        for number, key, values in zip(numbers[:most], self.keys, p.T, strict=False):
            name = f"{root}_{number}" if root else cases.free_name(f"EST{number}")
            text = style.value_text(outcome, cases.value(outcome, key))
            label = f"Estimated Cell Probability for Response Category: {text}"
            cases.save(name, sample, values, label, "F8.2")
        if "PREDCAT" in wanted:
            name, keys = cases.new_name(wanted, "PREDCAT", "PRE"), self.keys[p.argmax(axis=1)]
            cases.save_category(name, sample, keys, "Predicted Response Category", outcome)
        actual = (p * (sample.column(outcome.name).keys()[:, None] == self.keys)).sum(axis=1)
        actual[~np.isin(sample.column(outcome.name).keys(), self.keys)] = np.nan
        for keyword, kind, values in (
            ("PCPROB", "Predicted", p.max(axis=1)),
            ("ACPROB", "Actual", actual),
        ):
            if keyword in wanted:
                label = f"Estimated Classification Probability for the {kind} Category"
                cases.save(
                    cases.new_name(wanted, keyword, keyword[:3]), sample, values, label, "F8.2"
                )


def _root_and_count(wanted: Keywords) -> tuple[str, int]:
    """Reads ESTPROB(root:n)."""
    root, *count = split_at(wanted.items("ESTPROB"), ":")
    most = parser.number(count[0][0]) if count and count[0] else _MAX_SAVED
    return "".join(item.text for item in root), int(np.clip(most, 0, MAX_OUTCOMES))
