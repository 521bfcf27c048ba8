"""SPLIT FILE: runs a procedure on each group, and arranges what they show."""

from collections.abc import Callable, Sequence

import numpy as np

from interp.arrays import ALL, Ints, Texts, texts
from interp.data.groups import Apart, Runs
from interp.models.sample import Sample
from interp.models.samples import Samples
from interp.output.batches import batched, piled
from interp.output.items import Alike, Heading, Item, Text
from interp.output.table import Table, numbered
from interp.runtime.groupwise import Together, in_lockstep
from interp.spss import style


def outputs(
    sample: Sample, run: Callable[[Sample, slice | Ints], list[Item]], *, together: bool
) -> list[Item]:
    """`run` is given a group, or with `together` perhaps many, and their rows in the file.

    SPLIT FILE does not sort: each run of equal values among the selected cases is a group.
    """
    data, weights = sample.data, sample.weights
    bounds = Runs.of([sample.column(name) for name in data.split_by], sample.size).bounds

    def many(places: slice | Ints, parts: Apart) -> list[Item]:
        rows = sample.rows_at(places)
        own = Sample.whole(data if rows is ALL else data.part(rows))
        used = None if weights is None else weights[places]
        return run(Samples(own.data, own.mask, used, sample.kind, parts=parts), rows)

    found = in_lockstep(bounds, many) if together else Together([], list(range(len(bounds) - 1)))
    parts = [Alike(*each) for each in found.sets]
    firsts, lasts = sample.rows_at(bounds[:-1]), sample.rows_at(bounds[1:] - 1)
    assert not isinstance(firsts, slice) and not isinstance(lasts, slice)
    for group in found.others:
        rows = slice(int(firsts[group]), int(lasts[group]) + 1)
        used = None if weights is None else weights[bounds[group] : bounds[group + 1]]
        own = Sample(data.part(rows), sample.mask[rows], used, sample.kind)
        parts.append(Alike(np.array([group]), run(own, rows)))
    parts.sort(key=lambda part: part.members[0])
    variables = data.listed(data.split_by)
    labels = [texts(style.value_labels(data, v, v.column.values(firsts))) for v in variables]
    stub = tuple(map(style.title_of, variables))
    if data.split_layered:
        return _layered(parts, stub, labels)
    return batched(parts, lambda names: Heading(names, 2), _names(stub, labels))


def _names(stub: Sequence[str], labels: Sequence[Texts]) -> Texts:
    """Such as `sex = 1, age = 2`, for each group."""
    each = (f"{name} = " + own for name, own in zip(stub, labels, strict=True))
    return texts(list(map(", ".join, zip(*each, strict=True))))


def _layered(parts: Sequence[Alike], stub: tuple[str, ...], labels: Sequence[Texts]) -> list[Item]:
    """The nth table of a title is stacked with the nth of that title from each other group."""
    order: list[tuple[object, int]] = []
    piles: dict[tuple[object, int], list[Alike]] = {}
    for members, items in parts:
        place = 0
        for item, key in zip(items, numbered(map(_kind, items)), strict=True):
            if key not in piles:
                order.insert(place, key)
            place = order.index(key) + 1
            piles.setdefault(key, []).append(Alike(members, [item]))
    arranged: list[Item] = []
    for kind, number in order:
        pile = piles[kind, number]
        if isinstance(kind, tuple):
            arranged.append(piled(pile, stub, labels))
        elif isinstance(kind, Heading):
            arranged.append(kind)
        else:
            arranged += batched(pile, Text, "\n" + _names(stub, labels))
    return arranged


def _kind(item: Item) -> object:
    if isinstance(item, Table):
        return (item.title, *item.subtitle)
    return item if isinstance(item, Heading) else type(item)
