"""/EMMEANS."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from interp.arrays import Floats
from interp.output.items import Heading, Item
from interp.output.table import Cell, Column, Path, Table, Value
from interp.spss import style
from interp.spss.args import Args, Keywords
from interp.spss.commands.estimate.glm import marginal, repeated
from interp.spss.commands.estimate.glm.analysis import Analysis
from interp.spss.commands.estimate.glm.marginal import Means
from interp.spss.criteria import held_at
from interp.spss.tables.estimates import bounds, figures
from interp.stats.comparisons.posthoc import adjusted
from interp.syntax.errors import CommandError

_MODIFIED = "Based on modified population marginal mean."
_UNOBSERVED = (
    "This level combination of factors is not observed, thus the corresponding population "
    "marginal mean is not estimable."
)
_ADJUSTMENTS = {
    "LSD": "Least Significant Difference (equivalent to no adjustments)",
    "BONFERRONI": "Bonferroni",
    "SIDAK": "Sidak",
}
_MOST_PAIRS = 100_000


def marginal_means(analysis: Analysis, args: Args) -> Iterator[Item]:
    requests = [Keywords(each.keywords) for each in args.all("EMMEANS")]
    if requests:
        yield Heading("Estimated Marginal Means", 2)
    for number, given in enumerate(requests, 1):
        items = [item for item in given.items("TABLES") if item.text.upper() != "OVERALL"]
        names = marginal.factor_names(analysis, items)
        covariates = held_at(args, given, marginal.covariate_means(analysis))
        means = Means(analysis.near, names, covariates)
        title = " * ".join(map(analysis.title, names)) or "Grand Mean"
        title = f"{number}. {title}" if len(requests) > 1 else title
        if "COMPARE" not in given:
            yield _means_table(means, title)
            continue
        compared = marginal.factor_names(analysis, given.items("COMPARE")) or names
        if len(compared) != 1 or compared[0] not in names:
            raise CommandError("COMPARE needs one of the factors of its TABLES, as in COMPARE(a)")
        yield from (Heading(title, 3), _means_table(means, "Estimates"))
        yield _pairwise(means, compared[0], given.word("ADJ", list(_ADJUSTMENTS), "LSD"))
        yield from _simple_effects(means, compared[0])


def _table(analysis: Analysis, title: str, columns: Sequence[Column], stub: Sequence[str]) -> Table:
    stub = [*analysis.measure_stub, *stub]
    return Table(title, columns, stub, subtitle=analysis.subtitle, notes=analysis.notes)


def _means_table(means: Means, title: str) -> Table:
    analysis, level = means.analysis, means.analysis.request.level
    columns = [*figures("Mean", "Std. Error"), *bounds(level)]
    table = _table(analysis, title, columns, list(map(analysis.title, means.names)))
    common = tuple(filter(None, [means.covariates_note]))
    for measure, path in analysis.measures():
        found = means.estimates(measure)
        for place, (mean, *rest) in enumerate(
            zip(found.value, found.se, *found.interval(level), strict=True)
        ):
            notes = (_UNOBSERVED,) if np.isnan(mean) else (_MODIFIED,) * bool(means.modified[place])
            table.add((*path, *means.path(place)), [Cell(mean, notes=common + notes), *rest])
    return table


def _pairwise(means: Means, name: str, method: str) -> Table:
    analysis, alpha = means.analysis, means.analysis.request.alpha
    labels, title = analysis.labels(name), analysis.title(name)
    if len(means.levels) * len(labels) > _MOST_PAIRS:
        raise CommandError(f"a table may have at most {_MOST_PAIRS:,} comparisons", 134)
    note = (f"Adjustment for multiple comparisons: {_ADJUSTMENTS[method]}.",)
    columns = [
        *figures("Mean Difference (I-J)", "Std. Error"),
        Column("Sig.", style.SIG, notes=note),
    ]
    columns += bounds(analysis.request.level, "Confidence Interval for Difference")
    others = [analysis.title(each) for each in means.names if each != name]
    table = _table(
        analysis, "Pairwise Comparisons", columns, [*others, f"(I) {title}", f"(J) {title}"]
    )
    first, second = np.array(list(permutations(range(len(labels)), 2)), int).reshape(-1, 2).T
    starred = False
    for measure, outer in analysis.measures():
        for path, places in means.slices(name):
            functions, weights = means.functions[places], means.combinations(measure)[places]
            if analysis.within.find(name):
                found = marginal.estimates(
                    analysis, functions[first], weights[first] - weights[second]
                )
            else:
                found = marginal.estimates(
                    analysis, functions[first] - functions[second], weights[first]
                )
            known = max(int(analysis.model.estimable(functions).sum()), 2)
            p, critical = adjusted(method.lower(), found.t, found.df, known, alpha)
            lower, upper = found.value - critical * found.se, found.value + critical * found.se
            for at, (i, j) in enumerate(zip(first, second, strict=True)):
                notes = (_MODIFIED,) * bool(means.modified[places[[i, j]]].any())
                difference = Cell(found.value[at], notes=notes, mark="*" * bool(p[at] < alpha))
                cells: list[Value] = [difference, found.se[at], p[at], lower[at], upper[at]]
                table.add((*outer, *path, labels[i], labels[j]), cells)
            starred |= bool((p < alpha).any())
    star = f"*. The mean difference is significant at the {f'{alpha:g}'.lstrip('0')} level."
    table.captions = ["Based on estimated marginal means", *[star] * starred]
    return table


def _simple_effects(means: Means, name: str) -> Iterator[Table]:
    """The test of a factor at each combination of the others."""
    analysis, model, within = means.analysis, means.analysis.model, means.analysis.within
    hypotheses = []
    for path, places in means.slices(name):
        places = places[model.estimable(means.functions[places])]
        functions, weights = means.functions[places], means.cell_weights[places]
        if within.find(name):
            functions, weights = functions[:1], weights[1:] - weights[:1]
        else:
            functions, weights = functions[1:] - functions[:1], weights[:1]
        if len(places) > 1:
            hypotheses.append((path, functions, weights))
    stub = tuple(analysis.title(each) for each in means.names if each != name)
    titles = ("Multivariate Tests", "Univariate Tests")
    for table in joint_tests(analysis, hypotheses, stub, titles, univariate=not within.find(name)):
        table.captions = [
            f"Each F tests the {'simple ' * bool(stub)}effect of {analysis.title(name)}. It is "
            "based on the independent pairwise comparisons among the estimated marginal means."
        ]
        yield table


def joint_tests(
    analysis: Analysis,
    hypotheses: Sequence[tuple[Path, Floats, Floats]],
    stub: Path,
    titles: tuple[str, str],
    *,
    univariate: bool = True,
) -> list[Table]:
    """A hypothesis has labels, functions, and weights on the within-subjects cells."""
    model, within = analysis.model, analysis.within
    sources = [model.source(model.basis(functions)) for _, functions, _ in hypotheses]
    joint = repeated.multivariate_table(analysis, titles[0], stub)
    for (path, _, weights), source in zip(hypotheses, sources, strict=True):
        if analysis.measure_stub or not univariate:
            rows = within.of_all(weights)
            repeated.add_criteria(joint, analysis, path, source.on(rows), model.error.on(rows))
    single = _table(analysis, titles[1], analysis.test_columns(), stub)
    for measure, outer in analysis.measures() if univariate else ():
        for (path, _, weights), source in zip(hypotheses, sources, strict=True):
            row = within.of_measure(weights, measure)
            error = model.error.on(row)
            single.add((*outer, *path, "Contrast"), analysis.test_cells(source.on(row), error))
            single.add((*outer, *path, "Error"), analysis.test_cells(error))
    return [table for table in (joint, single) if table.rows]
