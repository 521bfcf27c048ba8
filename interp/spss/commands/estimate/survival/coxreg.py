"""COXREG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from interp.arrays import Ints
from interp.data.dataset import Variable
from interp.models.cox_selection import CoxModels
from interp.models.design import DesignColumn, Factor, Term
from interp.models.sample import Sample
from interp.models.selection import Step, Terms
from interp.output.charts import Chart
from interp.output.items import Heading, Item, Text
from interp.output.table import Column, Table, Value
from interp.spss import criteria, side_files, style
from interp.spss.args import Args
from interp.spss.categories import Categories
from interp.spss.commands.estimate.logistic.request import Block, blocks_in, outcome_and_effects
from interp.spss.commands.estimate.survival import status
from interp.spss.context import SpssContext
from interp.spss.design import Contrast, Predictors, contrast_in, design_of, distinct
from interp.spss.procedure import Cases, NoStatisticsError, procedure
from interp.spss.tables import estimates
from interp.spss.tables.estimates import figures, test_cells, test_columns
from interp.stats.inference import Estimate
from interp.stats.survival import RiskSets
from interp.syntax.errors import CommandError


@dataclass(frozen=True, eq=False)
class _Analysis:
    args: Args
    predictors: Predictors
    models: CoxModels
    # Each row's stratum.
    strata: Ints

    def name(self, column: DesignColumn | Term) -> str:
        if not isinstance(column, DesignColumn):
            return "*".join(style.title_of(self.predictors.sample.data[p.name]) for p in column)
        return "*".join(
            self.name((part,)) + f"({pick + 1})" * (isinstance(part, Factor) and part.width > 1)
            for part, pick in zip(column.term, column.picks, strict=True)
        )

    def prints(self, keyword: str) -> bool:
        return bool({keyword, "ALL"} & set(self.args.keywords("PRINT")))


@procedure(
    """/VARIABLES=any /STATUS=any /STRATA=any /CATEGORICAL=any /CONTRAST=any /METHOD=any /ENTER=any
    /FSTEP=any /BSTEP=any /MISSING=(EXCLUDE INCLUDE) /PATTERN=any /EXTERNAL
    /PRINT=(DEFAULT SUMMARY BASELINE CORR ITER CI ALL) /PLOT=(SURVIVAL HAZARD LML OMS NONE)
    /CRITERIA=(BCON LCON ITERATE PIN POUT) /SAVE=(XBETA)""",
    default="VARIABLES",
    heading="Cox Regression",
    lacks="/SAVE=(SURVIVAL SE HAZARD LML DFBETA PRESID RESID)",
    skips=["OUTFILE"],
)
def coxreg(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Fit Cox's model of proportional hazards, with Breslow's treatment of ties."""
    side_files.not_computed("COXREG /PRINT=", args.keywords("PRINT"), ["BASELINE", "ITER"], ctx)
    time, listed = outcome_and_effects(args, cases.data)
    blocks = blocks_in(args, listed, cases.data)
    effects = distinct([*(effect for block in blocks for effect in block.effects), *listed])
    if not all(block.effects for block in blocks):
        raise CommandError("COXREG needs covariates, after WITH or on /METHOD")
    variables = [cases.data[n] for n in dict.fromkeys(n for e in effects for n in e.variables)]
    strata = [args.variable("STRATA")] if "STRATA" in args else []
    sample = _available(args, cases, time, [*variables, *strata], ctx)
    coded = {v.name: Contrast("DEVIATION") for v in args.variables("CATEGORICAL")}
    coded |= {v.name: Contrast("DEVIATION") for v in variables if v.is_text}
    for each in args.all("CONTRAST"):
        own, contrast = contrast_in(args, each, "DEVIATION")
        coded |= {variable.name: contrast for variable in own}
    factors = [variable for variable in variables if variable.name in coded]
    predictors = Predictors.of(sample, factors, [v for v in variables if v not in factors], coded)
    terms = {effect.key: predictors.term(effect) for effect in effects}
    codes = sample.groups([variable.name for variable in strata]).codes.astype(np.intp)
    given = args.keywords("CRITERIA")
    limits = criteria.whole(given, "ITERATE", 20, 1), criteria.bounded(given, "BCON", 1e-4)
    criteria.fixed(given, LCON=1e-5)
    sets = RiskSets.of(status.spells_of(args, time, sample), codes)
    models = CoxModels(design_of(terms.values(), constant=False), sample, sets, *limits)
    analysis = _Analysis(args, predictors, models, codes)
    ctx.emit(*[_codings(predictors)] if factors else [])
    before: Terms = frozenset()
    start = Table("Omnibus Tests of Model Coefficients", figures("-2 Log Likelihood"))
    start.add((), [-2 * models.fit(before).loglik])
    ctx.emit(Heading("Block 0: Beginning Block", 2), start)
    for number, block in enumerate(blocks, 1):
        candidates, forward = [terms[e.key] for e in block.effects], block.method == "FSTEP"
        first = before if forward else before | set(candidates)
        steps = list(block.search.steps(models, first, candidates))[forward:]
        ctx.emit(Heading(f"Block {number}: Method = {block.title}", 2))
        ctx.emit(*_block(analysis, block, candidates, before, steps))
        before = steps[-1].terms if steps else before
    means = Table("Covariate Means", figures("Mean"))
    ctx.emit(means.add_matrix(map(analysis.name, models.design.columns), models.means[:, None]))
    ctx.emit(*_plots(analysis, time, before, strata, ctx))
    if "XBETA" in (saved := args.keywords("SAVE")):
        values = models.whole.x.times(models.fit(before).b)
        cases.save(cases.new_name(saved, "XBETA", "XBE"), sample, values, "X*Beta")


def _available(
    args: Args, cases: Cases, time: Variable, others: Sequence[Variable], ctx: SpssContext
) -> Sample:
    """The cases of the fit, after a table of those that are dropped."""
    valid = cases.listwise(
        [time, status.status_of(args)[0], *others], include=args.includes_missing
    )
    timed = valid.where(valid.floats(time.name) >= 0)
    spells = status.spells_of(args, time, timed)
    if not spells.failed.any():
        raise NoStatisticsError("There are no events. No statistics are computed.")
    strata = timed.groups([variable.name for variable in args.variables("STRATA")])
    sets = RiskSets.of(spells, strata.codes.astype(np.intp))
    sample, total = timed.where(sets.high > sets.low), cases.sample.total
    kept, dropped = "Cases available in analysis", "Cases dropped"
    counts = {
        (kept, "Event"): spells.failures,
        (kept, "Censored"): sample.total - spells.failures,
        (kept, "Total"): sample.total,
        (dropped, "Cases with missing values"): total - valid.total,
        (dropped, "Cases with negative time"): valid.total - timed.total,
        (dropped, "Censored cases before the earliest event in a stratum"): (
            timed.total - sample.total
        ),
        (dropped, "Total"): total - sample.total,
        ("Total",): total,
    }
    columns = [Column("N", style.COUNT), Column("Percent", style.PERCENT)]
    table = Table("Case Processing Summary", columns)
    table.notes = (f"Dependent Variable: {style.title_of(time)}",)
    for labels, count in counts.items():
        table.add(labels, [count, 100 * count / total])
    ctx.emit(table)
    return sample


def _codings(predictors: Predictors) -> Table:
    widest = max(factor.width for factor in predictors.factors.values())
    columns = [Column("Frequency", style.COUNT), *figures(*(f"({n + 1})" for n in range(widest)))]
    table = Table("Categorical Variable Codings", columns)
    for name, factor in predictors.factors.items():
        levels = Categories(predictors.sample, predictors.sample.data[name])
        coding = np.eye(len(levels)) if factor.coding is None else factor.coding
        table.add_matrix(levels.labels, np.column_stack([levels.counts, coding]), (levels.title,))
    return table


def _block(
    analysis: _Analysis, block: Block, candidates: list[Term], before: Terms, steps: list[Step]
) -> Iterator[Item]:
    models, is_search = analysis.models, block.method != "ENTER"
    tops = ("Overall (score)", "Change From Previous Step", "Change From Previous Block")
    columns = [c for top in tops for c in test_columns("Chi-square", (top,))]
    omnibus = Table("Omnibus Tests of Model Coefficients", figures("-2 Log Likelihood") + columns)
    inside = Table("Variables in the Equation", _coefficient_columns(analysis))
    outside = Table("Variables not in the Equation", test_columns("Score"))
    previous, warnings = before, []
    for number, (terms, *_) in enumerate(steps, 1):
        (fit, trouble), step = models.fitted(terms), (f"Step {number}",) * is_search
        cells = [-2 * fit.loglik, *test_cells(*models.score(frozenset(), terms)[:2])]
        for other in map(models.fit, (previous, before)):
            gain, df = 2 * (fit.loglik - other.loglik), abs(fit.active.sum() - other.active.sum())
            cells += [gain, *test_cells(abs(gain), int(df))[1:]]
        omnibus.add(step, cells)
        for label, row in _coefficients(analysis, terms):
            inside.add((*step, label), row)
        for term in (term for term in candidates if term not in terms):
            test = models.score(terms, terms | {term})
            outside.add((*step, analysis.name(term)), test_cells(test.chi2, test.df))
        lost = np.flatnonzero(models.columns(terms) & ~fit.active)
        warnings += estimates.redundancies([analysis.name(models.design.columns[j]) for j in lost])
        warnings += ["The estimates did not converge: some may be infinite."] * bool(trouble)
        previous = terms
    if not steps:
        yield Text("\nNo variable met the criterion for entry.")
    yield from estimates.warned(warnings)
    yield from (table for table in (omnibus, inside, outside) if table.rows)
    if analysis.prints("CORR") and (fit := models.fit(previous)).active.sum() > 1:
        labels = [(analysis.name(models.design.columns[j]),) for j in np.flatnonzero(fit.active)]
        title, variance = "Correlation Matrix of Regression Coefficients", fit.variance
        kept = np.ix_(fit.active, fit.active)
        yield estimates.matrix_table(title, labels, variance[kept], correlations=True)


def _level(analysis: _Analysis) -> float:
    return criteria.level(analysis.args.keywords("PRINT"), "CI") * analysis.prints("CI")


def _coefficient_columns(analysis: _Analysis) -> list[Column]:
    level = _level(analysis)
    limits = figures("Lower", "Upper", under=(f"{level:.1f}% CI for Exp(B)",)) * bool(level)
    return [
        *figures("B", "SE", format=style.SCALED),
        *test_columns("Wald"),
        *figures("Exp(B)"),
        *limits,
    ]


def _coefficients(analysis: _Analysis, terms: Terms) -> Iterator[tuple[str, list[Value]]]:
    models, level = analysis.models, _level(analysis)
    fit = models.fit(terms)
    for term in (term for term in models.design.terms if term in terms):
        places = models.design.places(term)
        if len(places) > 1:
            test = models.removal(terms, term, "wald")
            yield analysis.name(term), [None, None, *test_cells(test.chi2, test.df)]
        for j in places:
            b, error = fit.b[j], np.sqrt(fit.variance[j, j])
            ratios = Estimate(b, error).exponentiated(level or 95)[: 3 if level else 1]
            row = [b, error, *estimates.wald_cells(b, error), *ratios]
            yield (
                analysis.name(models.design.columns[j]),
                row if fit.active[j] else [None] * 3 + [0],
            )


def _plots(
    analysis: _Analysis, time: Variable, terms: Terms, strata: list[Variable], ctx: SpssContext
) -> Iterator[Chart]:
    args, models, sample = analysis.args, analysis.models, analysis.predictors.sample
    b, sets = models.fit(terms).b, models.sets
    patterns = {"at mean of covariates": [("", 0.0)]}
    for given in args.all("PATTERN") if "PLOT" in args else ():
        by = [item.text.upper() for item in given.items[:1]] == ["BY"] and given.items[1:]
        name = args.variables_in(by[0].span)[0].name if by and len(by) == 1 else ""
        factor = analysis.predictors.factors.get(name)
        if factor is None or factor.coding is None or sum(factor in t for t in terms) > 1:
            ctx.skip("a /PATTERN is drawn only BY a categorical covariate without interactions.")
            continue
        own = models.columns([(factor,)])
        shifts = ((factor.coding - models.means[own]) @ b[own]).tolist()
        patterns[f"by {name}"] = list(
            zip(analysis.predictors.level_labels(name), shifts, strict=True)
        )
    steps, times, layers = models.whole.hazard_steps(b), *np.zeros((2, sets.count))
    times[sets.events] = sets.spells.exit[sets.spells.failed]
    layers[sets.events] = analysis.strata[sets.spells.failed]
    names = Categories(sample, strata[0]).labels if strata else [""]
    for subtitle, shifted in patterns.items():
        curves = [
            (f"{name} {label}".strip(), times[own], np.exp(-steps[own].cumsum() * np.exp(shift)))
            for name, own in ((name, layers == code) for code, name in enumerate(names))
            for label, shift in shifted
        ]
        yield from status.plots(args.keywords("PLOT"), time, curves, subtitle)
