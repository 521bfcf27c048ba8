"""Moves the origin of covariates that lie far from zero, such as times of day on one date.

Centring a design's columns does not help their interactions: `a * x` stays all but a multiple
of `a`. Centring the covariates themselves does, and changes only the model's parameters.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.data.columns import NumberColumn
from interp.models.design import Covariate, Design, DesignColumn, Factor, Term
from interp.models.sample import Sample

# A covariate is far from zero if its middle is this many times its range.
_FAR = 100
# Past this, raised to the covariate's power, the original parameters give no usable predictions.
_TOO_FAR = 1e13


def covariate_names(term: Term) -> tuple[str, ...]:
    return tuple(sorted(part.name for part in term if isinstance(part, Covariate)))


def _levels(column: DesignColumn) -> set[tuple[Factor, int]]:
    pairs = zip(column.term, column.picks, strict=True)
    return {(part, pick) for part, pick in pairs if isinstance(part, Factor)}


def _derivative(design: Design, name: str) -> Floats | None:
    """Each column's slope in a covariate, as a combination of the columns. None if one is not."""
    slopes = np.zeros((len(design.columns),) * 2)
    terms = dict.fromkeys(column.term for column in design.columns)
    for term in terms:
        rest = list(covariate_names(term))
        if not (power := rest.count(name)):
            continue
        rest.remove(name)
        factors = {part for part in term if isinstance(part, Factor)}
        hosts = [t for t in terms if covariate_names(t) == tuple(rest) and factors <= set(t)]
        if not hosts:
            return None
        levels = {j: _levels(design.columns[j]) for j in design.places(min(hosts, key=len))}
        for j in design.places(term):
            own = _levels(design.columns[j])
            slopes[[i for i, each in levels.items() if own <= each], j] = power
    return slopes


def is_origin_free(design: Design) -> bool:
    """Whether its columns span the same space wherever the covariates' origins lie."""
    names = {name for term in design.terms for name in covariate_names(term)}
    return all(_derivative(design, name) is not None for name in names)


def moved(sample: Sample, origins: Mapping[str, float]) -> Sample:
    """With these covariates measured from these origins."""
    variables = [
        replace(sample.data[name], column=NumberColumn.of(sample.spread(sample.floats(name) - at)))
        for name, at in origins.items()
    ]
    return replace(sample, data=sample.data.with_variables(*variables)) if origins else sample


def far_origins(design: Design, sample: Sample) -> tuple[dict[str, float], Floats | None]:
    """The middles of such covariates, and the combinations of the moved design's columns that are
    the original columns, if there is any to move. The factors must have no coding.
    """
    origins, back = {}, None
    stored = (part for term in design.terms for part in term if type(part) is Covariate)
    for name in dict.fromkeys(part.name for part in stored):
        values = sample.floats(name)
        low, high = values.min(), values.max()
        middle = (low + high) / 2
        if not 0 < _FAR * (high - low) < abs(middle):
            continue
        power = max(covariate_names(term).count(name) for term in design.terms)
        slopes = _derivative(design, name)
        if slopes is None or abs(middle) > (high - low) * _TOO_FAR ** (1 / power):
            continue
        origins[name] = float(middle)
        # Taylor's series, which ends at the covariate's highest power.
        back = part = np.eye(len(slopes)) if back is None else back
        for order in range(1, power + 1):
            part = slopes @ part * middle / order
            back = back + part
    return origins, back
