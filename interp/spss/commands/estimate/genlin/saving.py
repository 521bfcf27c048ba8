"""The predictions, residuals and influence measures that GENLIN saves."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.models.categorical.subpopulations import probabilities
from interp.models.engine import products
from interp.models.families.binary import Binary
from interp.models.family import HasResiduals
from interp.models.postestimation.prediction import Points, each_row
from interp.models.sample import Block, Sample
from interp.spss.commands.estimate.genlin.analysis import Analysis
from interp.spss.design import ORDERS, places_among
from interp.spss.tables.estimates import interval
from interp.stats.algebra import inverse

# Each keyword's default name and label.
SAVED = {
    "XBPRED": ("XBPredicted", "Predicted Value of Linear Predictor"),
    "XBSTDERROR": (
        "XBStandardError",
        "Estimated Standard Error of Predicted Value of Linear Predictor",
    ),
    "MEANPRED": ("MeanPredicted", "Predicted Value of Mean of Response"),
    "CIMEANPREDL": ("CIMeanPredictedLower", "Lower Bound of CI for Mean of Response"),
    "CIMEANPREDU": ("CIMeanPredictedUpper", "Upper Bound of CI for Mean of Response"),
    "PREDVAL": ("PredictedValue", "Predicted Category Value"),
    "LEVERAGE": ("Leverage", "Leverage Value"),
    "RESID": ("Residual", "Raw Residual"),
    "PEARSONRESID": ("PearsonResidual", "Pearson Residual"),
    "DEVIANCERESID": ("DevianceResidual", "Deviance Residual"),
    "STDPEARSONRESID": ("StdPearsonResidual", "Standardized Pearson Residual"),
    "STDDEVIANCERESID": ("StdDevianceResidual", "Standardized Deviance Residual"),
    "LIKELIHOODRESID": ("LikelihoodResidual", "Likelihood Residual"),
    "COOK": ("CooksDistance", "Cook's Distance"),
}
_PREDICTIONS, _RESIDUALS = list(SAVED)[:5], list(SAVED)[6:]

Measures: TypeAlias = dict[str, Floats]


def save(analysis: Analysis) -> None:
    """An ordinal model has a prediction for each threshold, and no residuals."""
    cases, wanted = analysis.cases, analysis.args.keywords("SAVE")
    if not wanted:
        return

    def name(keyword: str, suffix: str = "") -> str:
        if wanted.items(keyword):
            return cases.new_name(wanted, keyword, "") + suffix
        default = SAVED[keyword][0] + suffix
        return cases.free_name(default) if cases.data.find(default) else default

    sample, left = analysis.predictors.covered(analysis.predictable), set(wanted)
    for suffix, rows, found in _measures(analysis, sample, set(wanted)):
        for keyword, values in found.items():
            cases.save(name(keyword, suffix), rows, values, SAVED[keyword][1], "F8.3")
            left.discard(keyword)
    if "PREDVAL" in wanted and analysis.request.is_categorical:
        keys = analysis.keys[probabilities(analysis.glm.fitted[0], sample).argmax(axis=1)]
        outcome = analysis.request.outcome
        cases.save_category(name("PREDVAL"), sample, keys, SAVED["PREDVAL"][1], outcome)
        left.discard("PREDVAL")
    if left:
        analysis.warnings.append(f"This model has no {', '.join(sorted(left))} to save.")


def _measures(
    analysis: Analysis, sample: Sample, wanted: set[str]
) -> Iterator[tuple[str, Sample, Measures]]:
    """The wanted ones, with the suffix of their names and their rows."""

    def found(
        rows: Sample, work: Callable[[Points, Block], Measures], names: list[str]
    ) -> Measures:
        def of_block(points: Points, block: Block) -> Floats:
            every = work(points, block)
            return np.array([every[name] for name in names])

        return dict(zip(names, each_row(analysis.glm.model, rows, of_block), strict=True))

    predictions, residuals = ([k for k in own if k in wanted] for own in (_PREDICTIONS, _RESIDUALS))
    thresholds = range(1, len(analysis.glm.model.equations)) if analysis.is_ordinal else [0]
    suffixes = _suffixes(analysis) if analysis.is_ordinal else [""]
    for number, suffix in zip(thresholds, suffixes, strict=True) if predictions else ():
        yield suffix, sample, found(sample, _predictions(analysis, number), predictions)
    if residuals and not analysis.is_ordinal:
        yield "", analysis.sample, found(analysis.sample, _residuals(analysis), residuals)


def _suffixes(analysis: Analysis) -> list[str]:
    """For each threshold, the number of the category that it closes."""
    request, include = analysis.request, analysis.args.includes_missing
    keys = analysis.cases.shared_keys(request.outcome, analysis.keys, include=include)
    if request.details.word("ORDER", ORDERS, "ASCENDING") == "DESCENDING":
        keys = np.sort(keys)[::-1]
    return [f"_{place + 1}" for place in places_among(keys, analysis.keys[:-1])]


def _predictions(analysis: Analysis, threshold: int) -> Callable[[Points, Block], Measures]:
    """The thresholds of an ordinal model count from 1."""
    glm, link, trials = analysis.glm, analysis.request.kind.link, analysis.request.trials
    root, level = glm.root[np.flatnonzero(glm.model.equations[0].design.active)], analysis.level
    less = glm.root[glm.model.slices[threshold].start] if threshold else 0

    def of_block(points: Points, _: Block) -> Measures:
        eta = points.with_offsets(points.predictors(glm.b))
        xb = eta[threshold] - eta[0] if threshold else eta[0]
        error = np.linalg.norm(points.matrices[0].whole().T @ root - less, axis=1)
        size = points.data[trials.name].floats(points.rows) if trials else 1.0
        lower, upper = np.sort(link.mean(np.array(interval(xb, error, level))), axis=0)
        values = xb, error, size * link.mean(xb), size * lower, size * upper
        return dict(zip(_PREDICTIONS, values, strict=True))

    return of_block


def _residuals(analysis: Analysis) -> Callable[[Points, Block], Measures]:
    glm, design = analysis.glm, analysis.glm.model.equations[0].design
    family, fitted, scale = glm.judged, glm.eta(glm.b)[:1], glm.scale
    assert isinstance(family, HasResiduals)
    precisions = np.broadcast_to(glm.scale_weights, glm.cases.size)
    curvature = family.expected().derivatives(glm.y, fitted).curvature[0, 0] * precisions
    weighted = replace(glm.cases, weights=curvature * glm.cases.each_weight)
    shift = products.centres(design, weighted) * (design.constant is not None)
    unscaled = inverse(products.cross_products(design, weighted, shift))

    def of_block(points: Points, block: Block) -> Measures:
        y, eta, weights = glm.y[..., block.span], fitted[:, block.span], precisions[block.span]
        x = points.matrices[0].whole() - shift[:, None]
        h = curvature[block.span] * (unscaled @ x * x).sum(axis=0)
        counted = isinstance(family, Binary) and y.ndim == 2
        raw = y[0] - y[1] * family.mean(eta)[0] if counted else y - family.mean(eta)[0]
        pearson = family.pearson(y, eta) * np.sqrt(weights)
        deviance = np.sign(raw) * np.sqrt(np.maximum(family.deviance(y, eta), 0) * weights)
        spread = np.sqrt(scale * (1 - h))
        mixed = np.sqrt(h * pearson**2 + (1 - h) * deviance**2)
        return {
            "LEVERAGE": h,
            "RESID": raw,
            "PEARSONRESID": pearson,
            "DEVIANCERESID": deviance,
            "STDPEARSONRESID": pearson / spread,
            "STDDEVIANCERESID": deviance / spread,
            "LIKELIHOODRESID": np.sign(raw) * mixed / spread,
            "COOK": (pearson / spread) ** 2 * h / ((1 - h) * len(shift)),
        }

    return of_block
