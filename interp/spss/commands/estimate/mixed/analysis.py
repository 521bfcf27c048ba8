"""The cases, design and fit of one MIXED command."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interp.arrays import Floats, Ints
from interp.data.groups import Groups, factorize
from interp.models.engine.stream import Stream
from interp.models.grouped.covariance_blocks import are_condensable, independent_blocks
from interp.models.grouped.covariance_model import CovarianceModel, Fit, Parameter
from interp.models.grouped.loadings import Effects
from interp.models.regression.anova import LinearModel
from interp.models.sample import Sample
from interp.spss import criteria
from interp.spss.args import Args, Keywords
from interp.spss.commands.estimate.categorical.response import Variables
from interp.spss.commands.estimate.mixed.structures import INTERCEPT, Listed, Structure
from interp.spss.design import Effect, Predictors, distinct
from interp.spss.procedure import Cases, NoStatisticsError
from interp.stats.inference import Estimate, FTest
from interp.syntax.errors import CommandError, UnsupportedError

_MOST_CASES = 5_000_000
_UNCERTAIN = "Validity of subsequent results cannot be ascertained."


def _identity(rows: Ints) -> Floats:
    return np.broadcast_to(np.eye(rows.shape[1]), (*rows.shape, rows.shape[1]))


@dataclass(frozen=True, eq=False)
class Analysis:
    args: Args
    variables: Variables
    # The cases as they are in the file. Those of `predictors` are repeated by their weights.
    sample: Sample
    predictors: Predictors
    effects: Sequence[Effect]
    sum_type: int
    linear: LinearModel
    labels: Sequence[tuple[str, ...]]
    fit: Fit
    warnings: Sequence[str]

    @classmethod
    def of(cls, args: Args, cases: Cases) -> "Analysis":
        variables = Variables.read(args)
        lists = [
            Listed.read(args, each, cases.data if each.name == "REPEATED" else variables.predictors)
            for each in args.all("FIXED", "RANDOM", "REPEATED")
        ]
        # A variable that only tells the repeated measures apart need not be listed after BY.
        named = {name for each in lists for effect in each.effects for name in effect.variables}
        occasions = [v for v in cases.data if v.name in named and v not in variables.predictors]
        needed = [variables.outcome, *variables.predictors, *occasions]
        needed += [variable for each in lists for variable in each.subjects]
        sample = cases.listwise(needed, include=args.includes_missing)
        if not sample.size:
            raise NoStatisticsError("There are no valid cases. No statistics are computed.")
        factors = [*variables.factors, *occasions]
        predictors = Predictors.of(_expanded(sample), factors, variables.covariates)
        fixed = [each for each in lists if each.name == "FIXED"]
        options = Keywords(keyword for each in fixed for keyword in each.options.given)
        effects = distinct(
            [INTERCEPT] * ("NOINT" not in options) + [e for f in fixed for e in f.effects]
        )
        if not effects or options.number("SSTYPE", 3) not in (1, 3):
            raise CommandError("/FIXED needs an effect, and SSTYPE is 1 or 3")
        cases_used, name = predictors.sample, variables.outcome.name
        terms = [predictors.term(effect) for effect in effects if effect != INTERCEPT]
        linear = LinearModel.of(terms, cases_used, [name], constant=INTERCEPT in effects)
        structures = _structures([each for each in lists if each.name != "FIXED"], predictors)
        labelled: list[list[tuple[tuple[str, ...], Parameter]]] = [
            list(s.parameters(s.loadings)) for s in structures
        ]
        plain = [(("Residual",), Parameter("variance", [_identity], True))] * (
            "REPEATED" not in args
        )
        labels, parameters = zip(*plain, *(pair for each in labelled for pair in each), strict=True)
        blocks = independent_blocks([c for s in structures for c in s.links], cases_used.size)
        x = Stream.of(linear.design, cases_used)
        restricted = "ML" not in args.keywords("METHOD")
        condensing = _condensing(structures, blocks) if plain else None
        y = cases_used.floats(name)
        model = CovarianceModel(x, y, parameters, blocks, restricted, condensing)
        found = model.fit() if linear.error.ms > 0 else None
        if found is None:
            raise NoStatisticsError("The model fits perfectly, or leaves no degrees of freedom.")
        parts = np.split(found[0].theta[len(plain) :], np.cumsum(list(map(len, labelled))))
        is_proper = all(map(Structure.is_proper, structures, parts))
        kind, warnings = int(options.number("SSTYPE", 3)), _warnings(*found, is_proper)
        return cls(
            args, variables, sample, predictors, effects, kind, linear, labels, found[0], warnings
        )

    @property
    def level(self) -> float:
        return criteria.level(self.args.keywords("CRITERIA"), "CIN")

    @property
    def _residual_df(self) -> float | None:
        given = self.args.keywords("CRITERIA")
        method = given.word("DFMETHOD", ("SATTERTHWAITE", "RESIDUAL", "KENWARDROGER"), "")
        if method == "KENWARDROGER":
            raise UnsupportedError(f"DFMETHOD({method})", given.items("DFMETHOD")[0].span)
        return self.linear.error.df if method == "RESIDUAL" else None

    def estimates(self, functions: Floats) -> Floats:
        """For rows of weights on all the design's columns: estimate, error, df and its p."""
        found = self.fit.estimates(functions[:, self.linear.design.active])
        found = Estimate(
            found.value,
            found.se,
            found.df * 0 + self._residual_df if self._residual_df else found.df,
        )
        return np.column_stack([*found, found.p])

    def test(self, functions: Floats) -> FTest:
        found = self.fit.test(functions[:, self.linear.design.active])
        return found._replace(df2=self._residual_df or found.df2)


def _expanded(sample: Sample) -> Sample:
    if sample.weights is None:
        return sample
    if sample.total > _MOST_CASES:
        raise CommandError(f"the weights of a mixed model may add up to {_MOST_CASES:,}", 909)
    rows = np.repeat(np.flatnonzero(sample.mask), sample.weights.astype(int))
    return Sample.whole(sample.data.take(rows))


def _structures(lists: Sequence[Listed], predictors: Predictors) -> list[Structure]:
    """That of /REPEATED comes first."""
    found = [
        Structure(each, predictors) for each in sorted(lists, key=lambda e: e.name, reverse=True)
    ]
    for place, each in enumerate(found):
        effects = each.listed.effects
        if not effects or (each.is_repeated and (place or effects[1:] or effects[0] == INTERCEPT)):
            raise CommandError("/RANDOM needs effects, and the one /REPEATED one effect")
        if each.is_repeated and not set(effects[0].variables) <= set(predictors.factors):
            raise CommandError("the repeated effect may have only factors")
        codes = each.subjects * each.size + each.parts[0][0]
        if each.is_repeated and not factorize(codes).unique:
            raise NoStatisticsError(
                "The levels of the repeated effect are not different for each observation "
                "within a repeated subject."
            )
    return found


def _condensing(
    structures: Sequence[Structure], blocks: Groups
) -> tuple[Effects, list[Parameter]] | None:
    effects = Effects.of([each.loadings for each in structures]) if structures else None
    if not effects or not are_condensable(blocks, effects):
        return None
    pairs = zip(structures, effects.loadings, strict=True)
    return effects, [parameter for each, on in pairs for _, parameter in each.parameters(on)]


def _warnings(fit: Fit, converged: bool, is_proper: bool) -> list[str]:
    troubles = {
        "Iteration was terminated but convergence has not been achieved.": not converged,
        "The final Hessian matrix is not positive definite.": not np.diag(fit.theta_variance).all(),
        "The estimated covariance matrix of the random effects is not positive semidefinite. SPSS "
        "would stop at its edge, with other figures.": not is_proper,
    }
    return [f"{text} {_UNCERTAIN}" for text, holds in troubles.items() if holds]
