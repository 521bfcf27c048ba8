"""The columns that an indicator for every level makes redundant, whatever the data.

They are most of a factorial model's, and need no arithmetic to be found.
"""

from collections.abc import Iterator
from typing import TypeGuard

from interp.models.design import Design, Factor, Part, Term
from interp.models.engine.origins import covariate_names


def is_indicated(part: Part) -> TypeGuard[Factor]:
    return isinstance(part, Factor) and part.coding is None


def _split(term: Term) -> tuple[object, frozenset[Part]]:
    """Its other parts, and its factors with an indicator for every level."""
    own = frozenset(filter(is_indicated, term))
    return (covariate_names(term), frozenset(term) - own), own


def references(design: Design) -> Iterator[int]:
    """The places of last levels that add up, with the other levels, to earlier columns.

    Each term must be active as a whole or not at all, and each row must have one of the levels.
    """
    earlier = [_split(())] * (design.constant is not None)
    for term in design.terms:
        places, (rest, own) = design.places(term), _split(term)
        if not design.active[places[0]]:
            continue
        # Summed over a factor, the term's columns are those of the term without it.
        lacking = {own - other for others, other in earlier if others == rest}
        lasts = [
            (at, part.width - 1)
            for at, part in enumerate(term)
            if is_indicated(part) and any(each <= {part} for each in lacking)
        ]
        yield from (j for j in places if any(design.columns[j].picks[at] == k for at, k in lasts))
        earlier.append((rest, own))
