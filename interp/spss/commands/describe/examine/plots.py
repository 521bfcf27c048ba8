"""EXAMINE's charts, and its stem-and-leaf plot."""

from collections.abc import Sequence

import numpy as np

from interp.output.charts import Axis, Box, Boxes, Chart, Panel, Series
from interp.output.items import Item, Text
from interp.runtime import plotting
from interp.spss import style
from interp.spss.commands.describe import charts
from interp.spss.commands.describe.examine.cells import Batch, Breakdown
from interp.stats import exploratory
from interp.stats.probability.distributions import normal_quantile
from interp.stats.quantiles import Ordered
from interp.stats.ranks import rank_scores

_LONGEST_LINE = 100
_TWO = style.Figure(2)


def stem_and_leaf(batch: Batch, name: str) -> Text:
    values, weights = batch.ordered.distinct
    lower, _, upper = batch.ordered.hinges
    inside = exploratory.within_fences(values, lower, upper)
    stems, unit = exploratory.stems(values[inside], weights[inside])
    each = int(np.ceil(max(stem.counts.sum() for stem in stems) / _LONGEST_LINE))
    lines = []
    for stem in stems:
        repeats = np.floor(stem.counts / each + 0.5).astype(int)
        leaves = "".join(str(digit) * n for digit, n in zip(stem.digits, repeats, strict=True))
        leaves += "&" * bool(stem.counts[repeats == 0].any())
        lines.append(f"{_TWO(stem.counts.sum()):>9} {stem.text:>8} .  {leaves}".rstrip())
    shown = style.in_units(batch.described.variable)
    low, high = ~inside & (values < lower), ~inside & (values > upper)
    if low.any():
        lines.insert(0, f"{_TWO(weights[low].sum()):>9} Extremes    (=<{shown(values[low][-1])})")
    if high.any():
        lines.append(f"{_TWO(weights[high].sum()):>9} Extremes    (>={shown(values[high][0])})")
    title = f"{batch.described.title} Stem-and-Leaf Plot" + f" for {name}" * bool(name)
    lines = ["", title, "", " Frequency    Stem &  Leaf", "", *lines, ""]
    lines += [f" Stem width: {unit:>9g}", f" Each leaf:  {each:>9} case(s)"]
    if any("&" in line for line in lines[4:]):
        lines += ["", " & denotes fractional leaves."]
    return Text("\n".join(lines))


def normal_plot(batch: Batch, name: str, *, detrended: bool) -> Chart:
    """Each distinct value against the normal score of its mean rank."""
    values, weights = batch.ordered.distinct
    moments = batch.moments
    scores = normal_quantile(rank_scores(weights) / (moments.n + 1))
    z, x = (values - moments.mean) / moments.sd, Axis("Observed Value")
    if detrended:
        panel = Panel([Series("points", values, z - scores)], x, Axis("Dev from Normal", lines=[0]))
    else:
        layers = [Series("points", values, scores), Series("line", values[[0, -1]], z[[0, -1]])]
        panel = Panel(layers, x, Axis("Expected Normal"))
    return Chart(
        [panel], f"{'Detrended ' * detrended}Normal Q-Q Plot of {batch.described.title}", name
    )


def box(position: float, ordered: Ordered) -> Box:
    return plotting.box(position, ordered.distinct[0], ordered.hinges)


def boxplot(breakdown: Breakdown, batches: Sequence[Batch]) -> Chart:
    """A cluster for each cell. Without factors, the variables stand side by side."""
    titles = {batch.described.variable.name: batch.described.title for batch in batches}
    y = Axis(batches[0].described.title if len(titles) == 1 else "")
    if not breakdown.factors:
        boxes = Boxes([box(place, batch.ordered) for place, batch in enumerate(batches)])
        x = charts.category_axis("", [batch.described.title for batch in batches])
        return Chart([Panel([boxes], x, y)], "Boxplot")
    cells = {batch.place: ", ".join(batch.cell) for batch in batches}
    positions = {place: position for position, place in enumerate(cells)}
    width, layers = 0.8 / len(titles), []
    for number, (name, title) in enumerate(titles.items()):
        own = (batch for batch in batches if batch.described.variable.name == name)
        shift = width * (number + 0.5) - 0.4
        layers.append(
            Boxes([box(positions[b.place] + shift, b.ordered) for b in own], title, 0.75 * width)
        )
    x = charts.category_axis(", ".join(breakdown.stub[1:]), list(cells.values()))
    return Chart([Panel(layers, x, y)], "Boxplot")


def spread_and_level(batches: Sequence[Batch], power: float | None) -> list[Item]:
    """Without a power, logarithms of both, whose slope suggests one."""
    quartiles = np.array([batch.ordered.interpolated(np.arange(1, 4) / 4) for batch in batches])
    if len(batches) < 2:
        return []
    lower, level, upper = exploratory.powered(quartiles, 1 if power is None else power).T
    points = np.array([level, np.abs(upper - lower)])
    points = exploratory.powered(points, 0) if power is None else points
    x, y = points[:, ~np.isnan(points).any(axis=0)]
    slope = np.polyfit(x, y, 1)[0] if len(set(x)) > 1 else np.nan
    note = f"Slope = {slope:.3f}" + f", Power for transformation = {1 - slope:.3f}" * (
        power is None
    )
    panel = Panel([Series("points", x, y)], Axis("Level"), Axis("Spread"))
    return [Chart([panel], f"Spread vs. Level Plot of {batches[0].described.title}", note=note)]
