"""/SIGTEST and /COMPARETEST, for each subtable: the categories of the innermost variables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, permutations, product
from string import ascii_uppercase

import numpy as np

from interp.arrays import Floats
from interp.output.table import Column, Table
from interp.spss import criteria, side_files
from interp.spss.args import Args
from interp.spss.commands.describe import layouts
from interp.spss.commands.describe.ctables import summaries
from interp.spss.commands.describe.ctables.cells import Leaf, Step
from interp.spss.commands.describe.ctables.layout import Layout, labels_of
from interp.spss.context import SpssContext
from interp.spss.tables.estimates import test_cells, test_columns
from interp.stats.counts.contingency import Crosstab, whole
from interp.stats.counts.proportions import pooled_difference

_SHARED = "TYPE ALPHA INCLUDEMRSETS CATEGORIES"
SIGNATURE = f"/SIGTEST=({_SHARED}) /COMPARETEST=({_SHARED} ADJUST ORIGIN MERGE STYLE SHOWSIG)"
Subtable = tuple[list[Leaf], list[Leaf], Floats]


def _runs(leaves: Sequence[Leaf]) -> list[list[Leaf]]:
    """Without totals and scale variables."""
    kept = (e for e in leaves if e and all(s.category for s in e) and not _is_total(e[-1]))
    return [list(run) for _, run in groupby(kept, lambda leaf: (leaf[:-1], leaf[-1].field))]


def _is_total(step: Step) -> bool:
    return bool(step.category and step.category.is_total)


def _overlaps(step: Step) -> bool:
    """Whether a case may be in two categories, other than the total."""
    is_subtotal = step.category and _is_total(step) and not step.category.is_whole
    return bool(step.field.response_set or is_subtotal)


def _subtables(layout: Layout, axes: Sequence[Sequence[Leaf]], layer: Leaf) -> Iterator[Subtable]:
    for rows, columns in product(*map(_runs, axes[:2])):
        counts = [
            [layout.place(r, c, layer).cell(summaries.COUNT).value for c in columns] for r in rows
        ]
        yield rows, columns, whole(np.array(counts, float))


def _name(run: Sequence[Leaf]) -> str:
    field = run[0][-1].field
    return " ".join([*labels_of(run[0][:-1]), field.title or field.names[0]])


def _chi_squares(subtables: Sequence[Subtable]) -> Table:
    table = Table("Pearson Chi-Square Tests", test_columns("Chi-square"))
    for rows, columns, counts in subtables:
        found = Crosstab(counts).trimmed
        if min(found.counts.shape) > 1:
            is_sparse = (found.expected < 5).mean() > 0.2 or found.expected.min() < 1
            cells = test_cells(float(np.square(found.standardized).sum()), found.df)
            notes = (layouts.small_cells(found.expected),) * bool(is_sparse)
            table.add((_name(rows), _name(columns)), cells, notes=notes)
    return table


def _proportions(subtable: Subtable, alpha: float, *, adjusted: bool) -> Table:
    """As in SPSS, a proportion of 0 or 1, or of fewer than two cases, is not compared."""
    rows, columns, counts = subtable
    heads = [
        (*labels_of(leaf), f"({key})") for leaf, key in zip(columns, ascii_uppercase, strict=False)
    ]
    table = Table("Comparisons of Column Proportions", [Column(head) for head in heads])
    correction = ", with Bonferroni's correction within a row" * adjusted
    table.captions = [
        f"A cell names the columns whose proportion is smaller at the level {alpha:g}{correction}."
    ]
    sizes = counts.sum(axis=0)
    for leaf, own in zip(rows, counts, strict=True):
        usable = np.flatnonzero((own > 0) & (own < sizes) & (sizes >= 2)).tolist()
        pairs, keys = (
            list(permutations(usable, 2)),
            [[] if j in usable else ["."] for j in range(len(own))],
        )
        for pair in map(list, pairs):
            test = pooled_difference(own[pair], sizes[pair])
            if test.value > 0 and test.p * (len(pairs) / 2 if adjusted else 1) < alpha:
                keys[pair[0]].append(ascii_uppercase[pair[1]])
        table.add(labels_of(leaf), list(map(" ".join, keys)))
    return table


def tests(
    args: Args, layout: Layout, axes: Sequence[Sequence[Leaf]], ctx: SpssContext
) -> Iterator[Table]:
    asked = [each.name for each in args.all("SIGTEST", "COMPARETEST")]
    if not asked:
        return
    given, leaves = args.keywords("COMPARETEST"), [leaf for axis in axes for leaf in axis]
    of_subtotals = any(
        args.keywords(n).word("CATEGORIES", ("ALLVISIBLE", "SUBTOTALS"), "") == "SUBTOTALS"
        for n in asked
    )
    is_listed = any(_overlaps(step) for leaf in leaves for step in leaf)
    if layout.moved or is_listed or of_subtotals:
        ctx.skip("CTABLES does not test response sets, subtotals or moved labels.")
        return
    adjustment = given.word("ADJUST", ("BONFERRONI", "NONE", "BH"), "BONFERRONI")
    too_wide = any(len(run) > len(ascii_uppercase) for run in _runs(axes[1]))
    if given.word("TYPE", ("PROP", "MEAN"), "PROP") == "MEAN" or adjustment == "BH" or too_wide:
        side_files.not_computed("this CTABLES /", args, ["COMPARETEST"], ctx)
        asked = [name for name in asked if name != "COMPARETEST"]
    alpha = criteria.bounded(given, "ALPHA", 0.05, 0, 1)
    for layer in axes[2]:
        subtables, found = list(_subtables(layout, axes, layer)), []
        if asked and not subtables:
            ctx.skip("CTABLES tests only tables with categories innermost in rows and columns.")
        if "SIGTEST" in asked:
            found.append(_chi_squares(subtables))
        if "COMPARETEST" in asked:
            found += [
                _proportions(each, alpha, adjusted=adjustment != "NONE") for each in subtables
            ]
        subtitle = [" ".join(labels_of(layer))] * bool(layer)
        yield from (replace(table, subtitle=subtitle) for table in found if table.rows)
