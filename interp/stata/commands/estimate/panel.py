"""Linear models with an effect for each group: xtreg and areg."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from interp.arrays import ALL, Array, Floats
from interp.models.design import Design, DesignColumn
from interp.models.fit import Estimates
from interp.models.regression import panel
from interp.models.regression.panel import Columns, Split, correlation
from interp.output.items import Entry, Item, Summary
from interp.output.numbers import Fixed
from interp.stata import style, timeseries
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import posting
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.fitted import Outcome
from interp.stata.estimation.names import column_name
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.estimation.regression import (
    Regression,
    linear_model,
    note_weights,
    regression,
)
from interp.stata.estimation.variance import Vce
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.stata.tables.headers import entry, number
from interp.stats.probability.distributions import f_tail
from interp.syntax.errors import CommandError, UnsupportedError

_WEIGHTS = "aweight fweight pweight"
_PLAIN = Vce("conventional")


@dataclass(frozen=True, eq=False)
class Panel:
    """The model's slopes, then its outcome, split by group."""

    problem: Problem

    @cached_property
    def slopes(self) -> tuple[DesignColumn, ...]:
        return self.problem.design.estimated[:-1]

    @cached_property
    def split(self) -> Split:
        problem = self.problem
        columns = [*self.slopes, panel.covariate(problem.outcome.name)]
        return Split.of(columns, problem.sample, problem.sample.groups(problem.group))

    def regressed(
        self,
        columns: Columns,
        vce: Vce,
        constant: Floats | None = None,
        *,
        absorbed: int = 0,
        nested: bool = False,
    ) -> Regression:
        """The fit to columns that stand in for the slopes and the outcome, about their grand
        means, given back in terms of the model's own. `constant` stands in for the constant.
        """
        problem, design = self.problem, self.problem.design
        names = [*(column_name(column, marks=False) for column in self.slopes), "(y)"]
        y = columns(len(self.slopes), ALL)
        sample = panel.as_sample(
            "(y)", y, problem.sample if len(y) == problem.sample.size else None
        )
        last = DesignColumn()
        if constant is not None:
            sample, last = panel.with_outcome(sample, "_cons", constant), panel.covariate("_cons")
        if vce.cluster:
            clusters = replace(
                problem.sample.data[vce.cluster],
                name="(cluster)",
                column=problem.sample.column(vce.cluster),
            )
            sample = replace(sample, data=sample.data.with_variables(clusters))
            vce = replace(vce, cluster=clusters.name)
        stand_in = Design((*panel.derived(names[:-1], columns), last))
        own = replace(problem, sample=sample, design=stand_in, outcome=Outcome("(y)"), vce=vce)
        fit = regression(own, absorbed=absorbed, nested=nested)
        uncentring = np.eye(len(design.columns))[:, design.active]
        uncentring[-1, :-1] = -self.split.grand[:-1]
        b = uncentring @ fit.estimates.b
        b[-1] += self.split.grand[-1]
        kept = panel.omitting_like(design, fit.problem.design)
        model = linear_model(kept, number(fit.values, "rmse") ** 2)
        estimates = fit.estimates.mapped(model, b, uncentring)
        return replace(fit, problem=replace(problem, design=kept), estimates=estimates)

    def within(self, vce: Vce, *, nested: bool = False) -> Regression:
        return self.regressed(
            self.split.deviations, vce, absorbed=self.split.groups.count - 1, nested=nested
        )

    def between(self) -> Regression:
        return self.regressed(lambda j, rows: self.split.between[j, rows], _PLAIN)

    def effects_test(self, fit: Regression) -> tuple[float, float]:
        """The F that the groups' effects are all equal, and the number of them that it tests."""
        with self.problem.args.ctx.muting():
            pooled = regression(fit.problem)
        df, rss = np.float64(self.split.groups.count - 1), number(fit.values, "rss")
        return (number(pooled.values, "rss") - rss) / df / number(fit.values, "rmse") ** 2, df

    def fits(self, estimates: Estimates) -> tuple[Values, Floats]:
        """The three R-squareds, and each group's mean residual."""
        split, weights = self.split, self.problem.sample.weights
        b, codes = estimates.b[self.problem.design.active][:-1], split.groups.codes
        within, between = split.combined(b), b @ split.between[:-1]
        deviations = split.deviations(-1)
        xb, y = within + between[codes], deviations + split.between[-1][codes]
        # Frequencies repeat rows within a group, which is still one group.
        repeats = weights is None or self.problem.sample.kind == "fweight"
        each = None if repeats else self.problem.sample.each_weight[split.groups.first]
        effects = split.between[-1] - between
        values: Values = {
            "r2_w": np.nan_to_num(correlation(within, deviations, weights) ** 2),
            "r2_b": correlation(between, split.between[-1], each) ** 2,
            "r2_o": correlation(xb, y, weights) ** 2,
            "corr": correlation(effects[codes], xb, weights),
        }
        return values, effects


@estimator("Absorb(varname)", weights=_WEIGHTS)
def areg(args: Args, ctx: StataContext) -> None:
    """Fit a linear regression with an effect for each category of a variable."""
    group = args.option_variables("absorb")
    if not group:
        raise CommandError("option absorb() required", 198)
    problem = prepare(args, group=group, vces=("ols",))
    note_weights(problem)
    data = Panel(problem)
    fit, count = data.within(problem.vce), data.split.groups.count
    values = posting.results(fit.problem, fit.estimates, "Linear regression, absorbing indicators")
    n, rss = fit.estimates.n, number(fit.values, "rss")
    centred = data.split.deviations(-1) + data.split.between[-1].take(data.split.groups.codes)
    total = n * np.average(centred**2, weights=problem.sample.weights)
    values |= fit.values | {"r2": 1 - rss / total, "tss": total, "mss": total - rss}
    values |= {"r2_a": 1 - number(fit.values, "rmse") ** 2 / (total / (n - 1))}
    values |= {"absvar": group[0], "df_a": count - 1, "k_absorb": count}
    footer = []
    if not problem.vce.robust:
        values["F_absorb"], df = data.effects_test(fit)
        footer.append(
            effects_line("F test of absorbed indicators:", values, "F_absorb", df, Fixed(3))
        )
    right = [headers.observations(values), headers.count("No. of categories", values, "k_absorb")]
    right += [*headers.model_test(values), entry("R-squared", values, "r2")]
    right += [entry("Adj R-squared", values, "r2_a"), entry("Root MSE", values, "rmse")]
    above = headers.header(
        [Entry(str(values["title"])), Entry(f"Absorbed variable: {group[0]}")], right
    )
    posting.post(fit.problem, fit.estimates, values, [above], footer=footer)


@estimator(
    "fe re be MLe i(varname) THeta nonest dfadj noLOg",
    weights=_WEIGHTS,
    lacks="pa sa Wls cre Absorb(string) iweight",
)
def xtreg(args: Args, ctx: StataContext) -> None:
    """Fit a fixed-, between- or random-effects linear model to panel data."""
    kind, *others = [name for name in ("fe", "be", "re", "mle") if args[name]] or ["re"]
    if others:
        raise CommandError("choose only one of fe, be, re and mle", 198)
    name = panel_of(args)
    problem = prepare(args, group=[name], vces=("oim" if kind == "mle" else "conventional",))
    if kind == "mle":
        if problem.sample.kind:
            raise UnsupportedError("xtreg, mle with weights")
        from interp.stata.commands.estimate.xtreg_ml import by_likelihood

        by_likelihood(problem)
        return
    if kind != "fe" and problem.sample.kind:
        raise CommandError(f"{problem.sample.kind} not allowed with xtreg, {kind}", 101)
    if kind == "be" and problem.vce.robust:
        raise CommandError("vcetype 'robust' not allowed with xtreg, be", 198)
    if problem.vce.kind == "robust":
        problem = replace(problem, vce=Vce("cluster", name))
    data = Panel(problem)
    groups, weights = data.split.groups, problem.sample.weights
    if weights is not None and (weights != weights[groups.first][groups.codes]).any():
        raise CommandError(f"weight must be constant within {name}", 199)
    if not (args["nonest"] or problem.nests(groups)):
        raise CommandError("panels are not nested within clusters", 498)
    fit, own, left = {"fe": _fixed, "be": _between, "re": _random}[kind](data)
    values = posting.results(fit.problem, fit.estimates, "") | own
    sizes = groups.sums(weights if problem.sample.kind == "fweight" else None)
    values |= {"N": problem.sample.n, "model": kind, "ivar": name, **group_sizes(sizes)}
    values |= {"Tbar": 1 / np.mean(1 / sizes), "Tcon": sizes.min() == sizes.max()}
    footer = []
    if "F_f" in values:
        footer.append(
            effects_line("F test that all u_i=0:", values, "F_f", groups.count - 1, headers.TWO)
        )
    above = header(values, left)
    if kind == "fe" and not problem.vce.robust:
        values["df_m"] = number(values, "df_m") + groups.count - 1
    posting.post(
        fit.problem,
        fit.estimates,
        values,
        [above],
        footer=footer,
        revise=lambda rows: [*rows, *components(values)],
    )


def _fixed(data: Panel) -> tuple[Regression, Values, list[Entry]]:
    problem = data.problem
    fit = data.within(
        problem.vce, nested=not problem.args["dfadj"] and problem.nests(data.split.groups)
    )
    values, effects = data.fits(fit.estimates)
    values |= fit.values | {"title": "Fixed-effects (within) regression"}
    values |= variances(
        float(np.var(effects, ddof=1)) if len(effects) > 1 else np.nan, number(values, "rmse") ** 2
    )
    values |= {"df_a": len(effects) - 1, "df_b": values["df_m"]}
    if problem.vce.robust:
        n, df = fit.estimates.n, np.float64(fit.estimates.n - fit.estimates.rank)
        values["r2_a"] = 1 - (1 - number(values, "r2")) * (n - 1) / df
        values["rmse"] = np.sqrt(number(values, "rss") / df)
    else:
        values["F_f"] = data.effects_test(fit)[0]
    return fit, values, [Entry(""), entry("corr(u_i, Xb)", values, "corr")]


def _between(data: Panel) -> tuple[Regression, Values, list[Entry]]:
    fit = data.between()
    values = data.fits(fit.estimates)[0] | fit.values
    values["title"] = "Between regression (regression on group means)"
    del values["corr"]
    return fit, values, [Entry(""), entry("sd(u_i + avg(e_i.))", values, "rmse", style.COEFFICIENT)]


def _random(data: Panel) -> tuple[Regression, Values, list[Entry]]:
    problem, groups = data.problem, data.split.groups
    with problem.args.ctx.muting():
        parts = data.within(_PLAIN), data.between()
    if not all((part.estimates.residual_df or 0) > 0 for part in parts):
        raise CommandError("insufficient observations", 2001)
    error, between = (number(part.values, "rmse") ** 2 for part in parts)
    effect, theta = panel.error_components(groups.sizes, np.float64(error), between)
    if not error:
        raise CommandError("the outcome has no residual variance within the panels", 459)
    fit = data.regressed(data.split.demeaned(theta), problem.vce, (1 - theta)[groups.codes])
    fit = replace(fit, estimates=replace(fit.estimates, residual_df=None, loglik=np.nan))
    values = data.fits(fit.estimates)[0] | variances(effect, error)
    values |= posting.wald_test(fit.estimates, posting.slopes(fit.estimates.model))
    values |= {"title": "Random-effects GLS regression", "rmse": fit.values["rmse"]}
    del values["corr"]
    left, shares = [Entry(""), Entry("corr(u_i, X) = 0 (assumed)")], thetas(values, theta)
    return fit, values, left + shares * problem.args["theta"]


def thetas(values: Values, theta: Floats) -> list[Entry]:
    """The shares of the groups' means that GLS takes away, which it also stores."""
    values |= {"thta_min": theta.min(), "thta_50": np.median(theta), "thta_max": theta.max()}
    names = {"theta (min)": "thta_min", "theta (median)": "thta_50", "theta (max)": "thta_max"}
    if theta.min() == theta.max():
        values["theta"], names = theta[0], {"theta       ": "theta"}
    return [entry(label, values, name, style.LONG) for label, name in names.items()]


def variances(effect: float, error: float) -> Values:
    total = np.float64(effect + error)
    return {
        "sigma_u": np.sqrt(effect),
        "sigma_e": np.sqrt(error),
        "sigma": np.sqrt(total),
        "rho": effect / total,
    }


def components(values: Values) -> list[Coefficient]:
    remarks = {"sigma_u": "", "sigma_e": "", "rho": "fraction of variance due to u_i"}
    return [
        Coefficient(name, number(values, name), None, remark, rule=name == "sigma_u")
        for name, remark in remarks.items()
        if name in values
    ]


def effects_line(label: str, values: Values, name: str, df: float, format: Fixed) -> Item:
    df_r = number(values, "df_r")
    p = {"p": f_tail(number(values, name), df, df_r)}
    left = entry(f"{label} F({df:.0f}, {df_r:.0f})", values, name, format)
    return Summary([entry("Prob > F", p, "p")], [left], 78, blank_before=False, id="effects")


def header(values: Values, below: list[Entry]) -> Item:
    blank, parts = Entry(""), {"Within ": "r2_w", "Between": "r2_b", "Overall": "r2_o"}
    left = [Entry(str(values["title"])), Entry(f"Group variable: {values['ivar']}"), blank]
    left += [Entry("R-squared:"), *(entry(f"     {k}", values, name) for k, name in parts.items())]
    right = [headers.observations(values), headers.count("Number of groups", values, "N_g"), blank]
    right += [
        Entry("Obs per group:"),
        headers.count("min".rjust(17), values, "g_min"),
        entry("avg".rjust(17), values, "g_avg", Fixed(1, commas=True)),
        headers.count("max".rjust(17), values, "g_max"),
    ]
    right += [blank, *headers.model_test(values)]
    return Summary(right, [*left, blank, *below], 78, value_width=10, id="header")


def group_sizes(sizes: Array) -> Values:
    return {"N_g": len(sizes), "g_min": sizes.min(), "g_avg": sizes.mean(), "g_max": sizes.max()}


def panel_of(args: Args) -> str:
    """The variable in i(), or else that of xtset."""
    return "".join(args.option_variables("i")) or panel_variable(args.ctx)


def panel_variable(ctx: StataContext) -> str:
    name = timeseries.setting(ctx.data).panel
    if name not in ctx.data:
        raise CommandError("must specify panelvar; use xtset", 459)
    return name
