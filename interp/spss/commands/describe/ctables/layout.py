"""Lays the cells out as tables."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from interp.models.sample import Sample
from interp.output.table import Cell, Column, Path, Table, numbered
from interp.spss.commands.describe.ctables.cells import Leaf, Place, Pooled, Step
from interp.syntax.errors import CommandError


def labels_of(leaf: Leaf) -> Path:
    pairs = ((step.field.title, step.category and step.category.label) for step in leaf)
    return tuple(label for pair in pairs for label in pair if label)


def _source(*leaves: Leaf) -> Step:
    """The scale variable, or else the innermost variable that asks for summaries."""
    scales = [step for leaf in leaves for step in leaf if step.field.is_scale]
    if len(scales) > 1:
        raise CommandError("scale variables cannot be nested or crossed with each other")
    ends = [leaf[-1] for leaf in leaves if leaf]
    asking = [step for step in ends if step.field.summaries or step.field.of_totals]
    return (scales or asking or ends)[0]


@dataclass(frozen=True, eq=False)
class Layout:
    sample: Sample
    # Where the summaries' labels go, and which axis gives its innermost categories to the other.
    summaries_in_rows: bool
    shows_summaries: bool
    moved: str
    _pools: dict[tuple[str, ...], Pooled] = field(default_factory=dict)

    def tables(
        self, rows: Sequence[Leaf], columns: Sequence[Leaf], layers: Sequence[Leaf]
    ) -> Iterator[Table]:
        for layer in layers:
            places = {(r, c): self.place(r, c, layer) for r, c in product(rows, columns)}
            filled = {leaf for pair, place in places.items() if place.has_cases for leaf in pair}
            kept = {
                pair: place
                for pair, place in places.items()
                if all(leaf in filled or not _drops_empty(leaf) for leaf in pair)
            }
            if filled or not _drops_empty(layer):
                yield self._table(kept, layer)

    def place(self, row: Leaf, column: Leaf, layer: Leaf) -> Place:
        source = _source(row, column, layer)
        names = (n for step in (*row, *column, *layer) if step.category for n in step.field.names)
        key = tuple(dict.fromkeys(names))
        pooled = self._pools.setdefault(key, Pooled(self.sample, key))
        if self.moved == "ROWLABELS":
            row, column = row[:-1], column + row[-1:]
        elif self.moved:
            row, column = row + column[-1:], column[:-1]
        return Place(row, column, layer, source, pooled)

    def _heads(self, row: Leaf, column: Leaf) -> list[tuple[Hashable, Path]]:
        """For the row and for the column: what tells it from the others, and its labels."""
        heads: list[tuple[Hashable, Path]] = [(leaf, labels_of(leaf)) for leaf in (row, column)]
        if self.moved:
            side = int(self.moved == "COLLABELS")
            leaf = (row, column)[side]
            if not (leaf and (category := leaf[-1].category)):
                raise CommandError(f"{self.moved} needs a categorical variable innermost")
            stays, (key, labels) = (*leaf[:-1], Step(leaf[-1].field, None)), heads[1 - side]
            heads[side] = stays, labels_of(stays)
            # Stacked variables share a head by its label. Those of one variable stay apart.
            heads[1 - side] = (key, leaf[-1].field.label_keys[category]), (*labels, category.label)
        return heads

    def _table(self, places: dict[tuple[Leaf, Leaf], Place], layer: Leaf) -> Table:
        # For rows and for columns: each head's labels, under the key of its categories.
        sides: tuple[dict[Hashable, dict[Hashable, Path]], ...] = {}, {}
        cells: dict[tuple[Hashable, ...], Cell] = {}
        for pair, place in places.items():
            heads = self._heads(*pair)
            names = numbered(summary.label for summary in place.summaries)
            for summary, name in zip(place.summaries, names, strict=True):
                keys = []
                for side, (key, labels) in enumerate(heads):
                    is_here = side != self.summaries_in_rows
                    keys.append((key, name if is_here else None))
                    shown = (summary.label,) * (
                        is_here and self.shows_summaries and bool(summary.label)
                    )
                    sides[side].setdefault(key, {})[keys[-1]] = labels + shown
                cells[tuple(keys)] = place.cell(summary)
        rows, columns = (
            {k: v for part in side.values() for k, v in part.items()} for side in sides
        )
        table = Table("", [Column(path or "") for path in columns.values()], id="Custom Table")
        table.subtitle = [" ".join(labels_of(layer))] * bool(layer)
        for row, labels in rows.items():
            table.add(labels, [cells.get((row, column)) for column in columns])
        return table


def _drops_empty(leaf: Leaf) -> bool:
    return any(
        step.category and step.field.choice.says("EMPTY", "EXCLUDE", "INCLUDE") for step in leaf
    )
