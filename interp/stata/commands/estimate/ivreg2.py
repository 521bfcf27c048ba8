"""The add-on ivreg2: two-stage least squares, with tests of its instruments."""

from dataclasses import replace

import numpy as np

from interp.arrays import Bools
from interp.models.design import Design
from interp.models.fit import Estimates
from interp.models.regression.identification import Identification
from interp.models.regression.instrumental import TwoStage
from interp.output.items import Entry, Item, Summary, Text
from interp.output.numbers import Fixed, General
from interp.stata.args import Args
from interp.stata.commands.estimate.ivregress import two_stage
from interp.stata.context import StataContext
from interp.stata.estimation import posting, terms
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.names import column_name
from interp.stata.estimation.posting import Values
from interp.stata.results import Estimated
from interp.stata.tables import headers
from interp.stata.tables.headers import entry, number
from interp.stats.moments import Moments
from interp.stats.probability.distributions import chi2_tail, f_tail
from interp.syntax.errors import CommandError

_THREE, _SQUARES = Fixed(3), General(12)
# Stock and Yogo (2005), table 5.2: one endogenous variable, by the number of instruments.
_SIZES = (10, 15, 20, 25)
_STOCK_YOGO = {
    1: (16.38, 8.96, 6.66, 5.53),
    2: (19.93, 11.59, 8.75, 7.25),
    3: (22.30, 12.83, 9.54, 7.80),
}


@estimator(
    "noConstant first ffirst SMall endog(varlist) EForm(string) noid gmm2s partial(string)",
    weights="aweight fweight pweight",
    head="anything",
    lacks="gmm liml cue fuller(string) kclass(string) bw(string) kernel(string)"
    " orthog(string) REDundant(string) savefirst SAVEFPrefix(string) rf saverf"
    " dkraay(string) iweight",
)
def ivreg2(args: Args, ctx: StataContext) -> None:
    """Fit a linear model by two-stage least squares or GMM, and test its instruments."""
    method = "gmm2s" if args["gmm2s"] else "2sls"
    problem, fit, estimates, values = two_stage(
        args, list(args.items), small=args["small"], method=method
    )
    n, size, sandwich = estimates.n, len(fit.x), problem.sandwich
    y = Moments(fit.outcome.astype(np.float64), fit.sample.weights)
    totals = {"c": y.squares, "": y.squares + y.n * y.mean**2}
    if args["partial"]:
        hidden = _partialled(args, fit)
        left = fit.left(fit.y, fit.x[hidden[fit.design.active]])
        totals = dict.fromkeys(totals, fit.squares(left))
        estimates = _without(hidden, estimates)
        values |= posting.wald_test(estimates, posting.slopes(estimates.model))
    units = sandwich.units(problem.sample) if sandwich else n
    if not args["small"]:
        ratio = number(values, "chi2") / np.float64(number(values, "df_m"))
        values["F"] = ratio * (n - size) / (n - 1) * (units - 1) / units
    values["Fdf2"] = units - 1 if problem.vce.cluster else n - size
    values["Fp"] = f_tail(number(values, "F"), values["df_m"], values["Fdf2"])
    rss = number(values, "rss")
    for suffix, squares in totals.items():
        total = values[f"yy{suffix}"] = squares * n / problem.sample.total
        values[f"r2{suffix or 'u'}"] = 1 - rss / total
    centred = problem.design.constant is not None
    values["r2"] = values["r2c" if centred else "r2u"]
    values["r2_a"] = 1 - (1 - number(values, "r2")) * (n - centred) / (n - size)
    if args["gmm2s"]:
        fit = TwoStage(fit.design, fit.instruments, fit.sample, fit.outcome)
    tests = Identification(fit, sandwich)
    if args["first"] or args["ffirst"]:
        _excluded_tests(tests, ctx)
    footer = [] if args["noid"] or not fit.endogenous.any() else _strength(tests, values)
    footer += _validity(tests, values, args)
    lists = {
        "Instrumented": "instd",
        "Included instruments": "exogr",
        "Excluded instruments": "exexog",
    }
    footer.append(Text("\n".join(["", *(f"{k + ':':<22}{values[v]}" for k, v in lists.items())])))
    posting.post(problem, estimates, values, [_header(values)], footer=footer)
    if args["partial"]:
        # Without the other coefficients, nothing can be predicted.
        ctx.put(replace(ctx.part(Estimated), estimates=None))


def _partialled(args: Args, fit: TwoStage) -> Bools:
    """Which of the model's columns partial() names. The constant goes with them."""
    span = None if args.text("partial") == "_cons" else args.inside("partial")
    keys = set(map(terms.written_key, terms.written_in(span, args.ctx)))
    own = [terms.term_key(column.term) for column in fit.design.columns]
    hidden = np.array([not key or key in keys for key in own])
    if not keys <= set(own) or (hidden[fit.design.active] & fit.endogenous).any() or hidden.all():
        raise CommandError("partial() takes only exogenous regressors", 198, span)
    return hidden


def _without(hidden: Bools, estimates: Estimates) -> Estimates:
    (equation,), kept = estimates.model.equations, np.flatnonzero(~hidden)
    design = Design(tuple(equation.design.columns[j] for j in kept))
    model = replace(estimates.model, equations=(replace(equation, design=design),))
    return estimates.mapped(model, estimates.b[kept], np.eye(len(hidden))[kept])


def _header(values: Values) -> Item:
    clusters = Entry("")
    if "N_clust" in values:
        clusters = headers.count(f"Number of clusters ({values['clustvar']})", values, "N_clust")
    left = [
        Entry(f"{'2-Step GMM' if values['estimator'] == 'gmm2s' else 'IV (2SLS)'} estimation"),
        clusters,
        Entry(""),
    ]
    sums = {"Total (centered) SS": "yyc", "Total (uncentered) SS": "yy", "Residual SS": "rss"}
    left += [entry(f"{label:<23}", values, name, _SQUARES) for label, name in sums.items()]
    test = f"F({number(values, 'df_m'):.0f}, {number(values, 'Fdf2'):.0f})"
    right = [headers.observations(values), entry(test, values, "F", headers.TWO)]
    right += [entry("Prob > F", values, "Fp"), entry("Centered R2", values, "r2c")]
    right += [
        entry("Uncentered R2", values, "r2u"),
        entry("Root MSE", values, "rmse", General(8, 4)),
    ]
    return headers.header(left, right)


def _block(entries: list[Entry]) -> Item:
    return Summary(entries, width=78, labels_right=True, value_width=9, id="tests")


def _test(label: str, values: Values, names: tuple[str, str, str], chi2: float, df: int) -> Item:
    """It is stored under the names: the statistic, its degrees of freedom and its p."""
    values |= dict(zip(names, (chi2, df, chi2_tail(chi2, df)), strict=True))
    p = entry(f"Chi-sq({df}) P-val", values, names[2]) if df else Entry("(exactly identified)")
    return _block([entry(label, values, names[0], _THREE), p])


def _excluded_tests(tests: Identification, ctx: StataContext) -> None:
    fit = tests.fit
    for place in np.flatnonzero(fit.endogenous):
        found = fit.added(fit.x[place], fit.z[~fit.excluded], fit.z[fit.excluded], tests.sandwich)
        name, values = (
            column_name(fit.design.estimated[place]),
            {"F": found[0], "p": f_tail(*found)},
        )
        label = f"F test of excluded instruments for {name}: F({found[1]:.0f}, {found[2]:.0f})"
        ctx.emit(_block([entry(label, values, "F", headers.TWO), entry("Prob > F", values, "p")]))


def _strength(tests: Identification, values: Values) -> list[Item]:
    fit, sandwich, n = tests.fit, tests.sandwich, tests.fit.sample.n
    inner, outer = int(fit.endogenous.sum()), int(fit.excluded.sum())
    name = "Kleibergen-Paap rk" if sandwich else "Anderson canon. corr."
    label, lm = f"Underidentification test ({name} LM statistic)", tests.rank_test(wald=False)
    rank = _test(label, values, ("idstat", "iddf", "idp"), lm, outer - inner + 1)
    values["cdf"] = values["widstat"] = fit.minimum_eigenvalue()
    weak = [
        entry("Weak identification test (Cragg-Donald Wald F statistic)", values, "cdf", _THREE)
    ]
    if sandwich:
        units = sandwich.units(fit.sample)
        factor = (n - len(fit.z)) / (n - 1) * (units - 1) / units / outer
        values["rkf"] = values["widstat"] = tests.rank_test(wald=True) * factor
        weak.append(entry("(Kleibergen-Paap rk Wald F statistic)", values, "rkf", _THREE))
    for size, limit in zip(_SIZES, _STOCK_YOGO.get(outer, ()) if inner == 1 else (), strict=False):
        label = f"Stock-Yogo critical value, {size}% maximal IV size"
        weak.append(entry(label, {"": limit}, "", headers.TWO))
    return [rank, _block(weak)]


def _validity(tests: Identification, values: Values, args: Args) -> list[Item]:
    fit = tests.fit
    name, df = "Hansen J" if tests.sandwich else "Sargan", len(fit.z) - len(fit.x)
    label = f"{name} statistic (overidentification test of all instruments)"
    items = [_test(label, values, ("j", "jdf", "jp"), tests.overidentification(), df)]
    if not tests.sandwich:
        values |= {f"sargan{part}": values[f"j{part}"] for part in ("", "df", "p")}
    if names := args.option_variables("endog"):
        tested = np.isin(list(map(column_name, fit.design.estimated)), names) & fit.endogenous
        if tested.sum() != len(names):
            raise CommandError(
                "endog() takes only endogenous regressors", 198, args.inside("endog")
            )
        label, stored = "Endogeneity test of endogenous regressors", ("estat", "estatdf", "estatp")
        items.append(_test(label, values, stored, tests.endogeneity(tested), len(names)))
    return items
