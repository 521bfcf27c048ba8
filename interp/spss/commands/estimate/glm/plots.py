"""The charts of UNIANOVA and GLM."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from interp.arrays import ratio
from interp.output.charts import Axis, Chart, Layer, Panel, Pen, Series
from interp.output.items import Heading, Item
from interp.spss import parser, style
from interp.spss.args import Keywords, choice
from interp.spss.commands.estimate.glm import marginal
from interp.spss.commands.estimate.glm.analysis import Analysis
from interp.spss.commands.estimate.glm.marginal import Means
from interp.spss.commands.estimate.glm.residuals import Residuals
from interp.stats.probability.distributions import critical
from interp.syntax import nodes
from interp.syntax.errors import CommandError


def plots(analysis: Analysis, given: Keywords) -> Iterator[Item]:
    if "SPREADLEVEL" in given and analysis.request.factors:
        yield Heading("Spread-versus-Level Plots", 2)
        yield from _spread_and_level(analysis)
    if "RESIDUALS" in given:
        yield Heading("Observed * Predicted * Std. Residual Plots", 2)
        yield from _residual_plots(analysis)
    profiles = [each.items for each in given.given if each.name == "PROFILE"]
    crossings = [
        marginal.factor_names(analysis, each) for items in profiles for each in _crossings(items)
    ]
    if crossings:
        yield Heading("Profile Plots", 2)
    for names in crossings:
        if len(names) > 3:
            raise CommandError("a profile plot has at most three factors")
        means = Means(analysis.near, names, marginal.covariate_means(analysis))
        yield from (_profile(means, measure, given) for measure, _ in analysis.measures())


def _crossings(items: Sequence[nodes.Item]) -> list[list[nodes.Item]]:
    """Parts `a a*b` into `a` and `a*b`."""
    found: list[list[nodes.Item]] = []
    joined = False
    for item in items:
        is_link = item.text.upper() in ("*", "BY")
        if not found or not (joined or is_link):
            found.append([])
        found[-1].append(item)
        joined = is_link
    return found


def _error_multiple(analysis: Analysis, given: Keywords) -> tuple[float, str]:
    kind, *rest = given.items("ERRORBAR") or [None]
    word = choice(kind, ("NO", "CI", "SE")) if kind else "NO"
    if word == "CI":
        level = analysis.request.level
        return critical(level, analysis.model.error.df), f"Error bars: {level:g}% CI"
    inside = rest[0].items if rest and isinstance(rest[0], nodes.Group) else ()
    multiple = parser.number(inside[0]) if inside else 2
    return (multiple, f"Error bars: +/- {multiple:g} SE") if word == "SE" else (0, "")


def _profile(means: Means, measure: int, given: Keywords) -> Chart:
    """The first factor runs across, the second gives the lines, and the third the panels."""
    analysis, found = means.analysis, means.estimates(measure)
    labels = [*means.labels, [""], [""]][:3]
    titles = [*map(analysis.title, means.names), "", ""]
    multiple, note = _error_multiple(analysis, given)
    values, reach = (
        each.reshape(list(map(len, labels))) for each in (found.value, found.se * multiple)
    )
    bars = given.word("TYPE", ("LINE", "BAR"), "LINE") == "BAR"
    width, lines = 0.8 / len(labels[1]), []
    if given.word("MEANREFERENCE", ("YES", "NO"), "NO") == "YES":
        cells = analysis.within.of_measure(analysis.within.mean_at({}), measure)
        overall = [analysis.cell_moments(v).overall.mean for v in analysis.request.dependents]
        lines = [float(cells @ overall)]
    from_zero = any(item.text.upper() != "AUTO" for item in given.items("YAXIS"))
    across = Axis(titles[0], dict(enumerate(labels[0])))
    up = Axis("Estimated Marginal Means", covers=[0.0] * from_zero, lines=lines)
    panels = []
    for panel, heading in enumerate(labels[2]):
        layers: list[Layer] = []
        for line, label in enumerate(labels[1]):
            x = np.arange(len(labels[0])) + bars * width * (line - (len(labels[1]) - 1) / 2)
            y, half, pen = values[:, line, panel], reach[:, line, panel], Pen(series=line)
            layers.append(
                Series("bars" if bars else "connected", x, y, label, width=width, pen=pen)
            )
            if note:
                layers.append(
                    Series("caps", x, y - half, upper=y + half, pen=Pen("black") if bars else pen)
                )
        title = f"at {titles[2]} = {heading}" * bool(titles[2])
        panels.append(Panel(layers, across, up, title, legend_title=titles[1]))
    title = f"Estimated Marginal Means of {analysis.within.measures[measure]}"
    return Chart(
        panels, title, note=" ".join(filter(None, [means.covariates_note, note])), shared_axes=True
    )


def _spread_and_level(analysis: Analysis) -> Iterator[Chart]:
    note = f"Groups: {' * '.join(analysis.cell_levels)}"
    for variable in analysis.request.dependents:
        moments = analysis.cell_moments(variable)
        variance = ratio(moments.squares, analysis.cell_counts - 1)
        panels = [
            Panel(
                [Series("points", moments.mean, spread)],
                Axis("Level (Mean)"),
                Axis(f"Spread ({name})"),
            )
            for name, spread in (("Standard Deviation", np.sqrt(variance)), ("Variance", variance))
        ]
        yield Chart(panels, f"Spread vs. Level Plot of {style.title_of(variable)}", note=note)


def _residual_plots(analysis: Analysis) -> Iterator[Chart]:
    for number, variable in enumerate(analysis.request.dependents):
        found = Residuals(analysis, analysis.sample, number)
        columns = {
            "Observed": analysis.sample.floats(variable.name),
            "Predicted": found.predicted,
            "Std. Residual": found.standardized,
        }
        panels = [
            Panel([Series("points", columns[x], columns[y])], Axis(x), Axis(y))
            for x, y in combinations(columns, 2)
        ]
        title = f"Dependent Variable: {style.title_of(variable)}"
        yield Chart(panels, title, note=f"Model: {' + '.join(analysis.terms)}", columns=3)
