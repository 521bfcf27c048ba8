"""The add-on reghdfe: a linear model with several sets of fixed effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.data.groups import Groups, crossed
from interp.models.engine.products import means_and_variances
from interp.models.engine.sandwich import Sandwich, Scores, score_products
from interp.models.regression import absorb
from interp.models.regression.absorb import Effect
from interp.models.regression.panel import combined
from interp.models.sample import Block, Sample
from interp.output.items import Entry, Item, Text
from interp.output.table import Column, Ruled, Table
from interp.stata import store, style, varlists
from interp.stata.args import Args
from interp.stata.commands.estimate.panel import Panel
from interp.stata.context import StataContext
from interp.stata.estimation import posting, terms
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.estimation.regression import Regression, note_weights
from interp.stata.estimation.terms import Written
from interp.stata.estimation.variance import Vce, kind_of
from interp.stata.tables import headers
from interp.stata.tables.headers import entry, number
from interp.stats.algebra import without_negative_roots
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Item as Typed
from interp.syntax.nodes import is_symbol, span_of

# reghdfe standardizes no column by less than this.
_LEAST_UNIT = 1e-3


@dataclass(frozen=True, eq=False)
class _Multiway(Sandwich):
    """Cameron, Gelbach and Miller's. `clusters` is the way with the fewest."""

    ways: tuple[Groups, ...] = ()

    def middle(self, scores: Scores, sample: Sample, blocks: list[Block]) -> Floats:
        parts = (
            -((-1) ** size) * score_products(scores, sample, blocks, crossed(chosen))
            for size in range(1, len(self.ways) + 1)
            for chosen in combinations(self.ways, size)
        )
        units = np.float64(self.units(sample))
        return np.asarray(sum(parts) * (units / (units - 1)))


@dataclass(frozen=True)
class _Clustered(Vce):
    ways: tuple[Groups, ...] = ()

    def sandwich(self, sample: Sample) -> Sandwich:
        return _Multiway(min(self.ways, key=lambda way: way.count), self.ways)


class _Absorbed(NamedTuple):
    label: str
    effect: Effect
    redundant: int
    # Whether each of its groups lies within a cluster.
    nested: bool

    @property
    def df(self) -> int:
        return self.effect.groups.count - self.redundant


def _factor_terms(items: Sequence[Typed], ctx: StataContext) -> list[Written]:
    if any(is_symbol(item, "=") or is_symbol(item, ",") for item in items):
        raise UnsupportedError("saving the absorbed effects", span_of(items))
    written = terms.written_in(span_of(items) if items else None, ctx)
    return list(dict.fromkeys(map(terms.as_factors, written)))


def _factors(term: Written) -> list[str]:
    return [use.name for use in term if use.factor]


def _label(term: Written) -> str:
    return "#".join("c." * (not use.factor) + use.name for use in term)


def _problem(args: Args, absorbed: list[Written]) -> tuple[Problem, list[Written], float]:
    """With the terms that it is clustered by, and the number of singletons that were dropped."""
    vce = args.option_items("vce")
    by_vce = bool(vce) and kind_of(vce[0].text) == "cluster"
    ways = _factor_terms(vce[1:] if by_vce else args.option_items("cluster"), args.ctx)
    if by_vce and not ways:
        raise CommandError("invalid vce(cluster) option", 198, args.inside("vce"))
    options = {k: v for k, v in args.matched.options.items() if k not in ("cluster", "noconstant")}
    if by_vce:
        del options["vce"]
    problem = prepare(
        Args(args.matched._replace(options=options), args.ctx, args.by),
        also=[use.name for term in absorbed for use in term if not use.factor],
        group=[name for term in (*absorbed, *ways) for name in _factors(term)],
        vces=("unadjusted", "ols"),
    )
    sample = whole = problem.sample
    if not args["keepsingletons"]:
        counts = sample.each_weight if sample.kind == "fweight" else np.ones(sample.size)
        factors = [sample.groups(_factors(term)) for term in absorbed]
        sample = sample.where(absorb.without_singletons(factors, counts)).normalized()
    if not sample.size:
        raise CommandError("insufficient observations", 2001)
    problem = replace(problem, sample=sample, group=())
    if ways:
        groups = tuple(sample.groups(_factors(way)) for way in ways)
        problem = replace(problem, vce=_Clustered("cluster", ways=groups))
    return problem, ways, whole.size - sample.size


def _absorbed(written: list[Written], problem: Problem) -> list[_Absorbed]:
    sample, ways = problem.sample, getattr(problem.vce, "ways", ())
    intercepts = [_factors(term) for term in written if all(use.factor for use in term)]
    counted: list[Groups] = []
    factors = [sample.groups(_factors(term)) for term in written]
    nested = [
        all(use.factor for use in term) and any(crossed([f, w]).count == f.count for w in ways)
        for term, f in zip(written, factors, strict=True)
    ]
    found = []
    for term, groups, inside in zip(written, factors, nested, strict=True):
        slopes = [use.name for use in term if not use.factor]
        if not slopes:
            lost = groups.count if inside else max(absorb.redundant(groups, counted), any(nested))
            counted += [groups] * (not inside)
            found.append(_Absorbed(_label(term), Effect(groups), int(lost), inside))
            continue
        slope = np.prod([sample.floats(name) for name in slopes], axis=0)
        if _factors(term) in intercepts:
            # The same model, which converges sooner, and in which a constant slope is 0.
            slope = slope - slope[groups.first].take(groups.codes)
        effect = Effect(groups, slope)
        lost = int(np.count_nonzero(effect.squares(sample.weights) == 0))
        found.append(_Absorbed(_label(term), effect, lost, nested=False))
    return found


def _without_common_slopes(written: list[Written]) -> list[Written]:
    """`id##c.t` expands to id, c.t and id#c.t, of which the last holds the second."""
    kept = [term for term in written if _factors(term)]
    for term in written:
        if not any(set(term) <= set(other) for other in kept):
            raise CommandError(f"{_label(term)} has no categories to absorb", 198)
    if kept and not any(all(use.factor for use in term) for term in kept):
        raise UnsupportedError("absorb() with slopes and no intercepts")
    return kept


def _positive(fit: Regression, ctx: StataContext) -> Regression:
    """Clustering in several ways can give negative variances. The constant's spares the slopes.

    What is cut off depends on the units. Those of reghdfe are unweighted standard deviations.
    """
    design, units = fit.problem.design, np.ones(len(fit.estimates.b))
    rows = replace(fit.problem.sample, weights=None)
    spreads = np.sqrt(means_and_variances(design.estimated[:-1], rows)[1])
    units[np.flatnonzero(design.active)[:-1]] = np.maximum(spreads, _LEAST_UNIT)
    before = fit.estimates.variance * np.outer(units, units)
    variance = without_negative_roots(before)
    if variance is before:
        return fit
    variance[:-1, :-1] = without_negative_roots(before[:-1, :-1])
    ctx.emit(Text("Warning: the variance matrix was not positive semidefinite, and was adjusted."))
    estimates = replace(fit.estimates, variance=variance / np.outer(units, units))
    test = posting.wald_test(estimates, posting.slopes(estimates.model))
    return replace(fit, estimates=estimates, values=fit.values | test)


@estimator(
    "Absorb(string) NOAbsorb noCONStant CONStant KEEPSINgletons RESiduals RESiduals(name) compact"
    " POOLsize(integer) TOLerance(real) MAXITerations(integer) Verbose(integer) NOFOOTnote"
    " NOSAMPle noWARN compile",
    weights="aweight fweight pweight",
    lacks="DOFadjustments(string) GROUPVar(string) group(string) INDividual(string) old"
    " VERSION(string) SUmmarize(string) cache(string) vce(with BOOTstrap JACKknife)",
)
def reghdfe(args: Args, ctx: StataContext) -> None:
    """Fit a linear regression with several sets of fixed effects."""
    written = _without_common_slopes(_factor_terms(args.option_items("absorb"), ctx))
    problem, ways, singletons = _problem(args, written)
    if singletons:
        ctx.emit(Text(f"(dropped {singletons} singleton observations)"))
    note_weights(problem)
    absorbed, data, sample = _absorbed(written, problem), Panel(problem), problem.sample
    last, effects = len(data.slopes), [each.effect for each in absorbed]
    columns, steps = absorb.swept(data.split.deviations, last + 1, effects, sample.weights)
    ctx.emit(Text(f"(MWFE estimator converged in {steps} iterations)"))
    counted = sum(each.df for each in absorbed)
    nested = sum(each.redundant for each in absorbed if each.nested)
    # The constant is among the counted effects, unless a nested set holds it.
    beside_constant = counted if nested else max(counted - 1, 0)
    fit = data.regressed(columns, problem.vce, absorbed=beside_constant)
    fit = _positive(fit, ctx) if len(ways) > 1 else fit
    estimates, n = fit.estimates, fit.estimates.n
    df = np.float64(n - estimates.rank + 1 - max(counted + nested, 1))
    total = n * np.average(data.split.deviations(last) ** 2, weights=sample.weights)
    rss, within = number(fit.values, "rss"), number(fit.values, "r2")
    values = posting.results(fit.problem, estimates, "HDFE Linear regression") | fit.values
    values |= {"r2": 1 - rss / total, "r2_a": 1 - rss / df / (total / (n - 1)), "r2_within": within}
    values["r2_a_within"] = 1 - (1 - within) * (df + estimates.rank - 1) / df
    values |= {"tss": total, "mss": total - rss, "rmse": np.sqrt(rss / df), "df_a": counted}
    values |= {"num_singletons": singletons, "N_full": n + singletons, "N_hdfe": len(absorbed) or 1}
    values["absvars"] = " ".join(each.label for each in absorbed) or "_cons"
    left = [Entry(str(values["title"]))]
    left.append(Entry(f"Absorbing {style.counted(len(absorbed) or 1, 'HDFE group')}"))
    left += _clusters(ways, problem, values)
    if args["residuals"]:
        b = estimates.b[problem.design.active][:-1]
        residuals = combined(columns, np.append(-b, 1), sample.size)
        values["resid"] = _save_residuals(sample.spread(residuals), args)
    right = [headers.observations(values), *headers.model_test(values)]
    names = {"R-squared": "r2", "Adj R-squared": "r2_a", "Within R-sq.": "r2_within"}
    right += [entry(label, values, name) for label, name in (names | {"Root MSE": "rmse"}).items()]
    posting.post(
        replace(fit.problem, group=tuple(terms.variables_of(written))),
        estimates,
        values,
        [headers.header(left, right)],
        footer=[_degrees(absorbed)] * (bool(absorbed) and not args["nofootnote"]),
        revise=lambda rows: rows[: len(rows) - args["noconstant"]],
    )


def _clusters(ways: list[Written], problem: Problem, values: Values) -> list[Entry]:
    """The header's lines on them. Their counts are added to the values."""
    lines = [Entry("Statistics robust to heteroskedasticity")] * problem.vce.robust
    for place, groups in enumerate(getattr(problem.vce, "ways", ()), 1):
        name, label = f"N_clust{place}", _label(ways[place - 1])
        values |= {name: groups.count, "clustvar": " ".join(map(_label, ways))}
        values["N_clust"] = min(groups.count, number(values, "N_clust"))
        lines.append(headers.count(f"Number of clusters ({label})", values, name))
    return lines


def _save_residuals(values: Floats, args: Args) -> str:
    ctx, named = args.ctx, args.inside("residuals")
    name = varlists.check_new(named.text.strip(), ctx) if named else "_reghdfe_resid"
    variable = store.number_variable(name, values, ctx, "double", "Residuals")
    ctx.data = ctx.data.with_variables(variable)
    return name


def _degrees(absorbed: list[_Absorbed]) -> Item:
    heads = ("Categories", "- Redundant", "= Num. Coefs")
    columns = [Column(head, style.COUNT, 13) for head in heads]
    table = Table("Absorbed degrees of freedom:", columns, ["Absorbed FE"], look=Ruled())
    for each in absorbed:
        cells = [each.effect.groups.count, each.redundant, each.df]
        table.add(each.label, cells, remark="*" * each.nested)
    if any(each.nested for each in absorbed):
        table.captions = ["* = FE nested within cluster; treated as redundant for DoF computation"]
    return table
