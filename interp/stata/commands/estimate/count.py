"""Models for counts."""

from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.data.storage import has_fractions
from interp.models.engine.starts import poisson_start
from interp.models.families.count import NegativeBinomial, Poisson, ZeroInflated
from interp.models.families.links import LOGIT, PROBIT
from interp.models.fit import Estimates, Start
from interp.models.model import Equation, Model
from interp.models.postestimation.nonnested import vuong
from interp.models.postestimation.prediction import linear_predictors
from interp.output.items import Entry, Item, Summary
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting, terms
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, has_option, prepare, read_offset
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.stats.probability.distributions import normal_cdf
from interp.syntax.errors import CommandError, UnsupportedError

_OPTIONS = "noConstant OFFset(varname numeric) Exposure(varname numeric) IRr"
_INFLATED = f"{_OPTIONS} INFlate(string) probit vuong forcevuong"
_FULL = "Fitting full model:"


def _counts(args: Args, also: list[str] | None = None) -> Problem:
    problem = prepare(args, "count", also=also or ())
    if not problem.y.any():
        raise CommandError(f"{problem.outcome.name} is zero for all observations", 498)
    if has_fractions(problem.y):
        problem.note("you are responsible for interpretation of noncount dep. variable.")
    return problem.screened()


def _poisson(problem: Problem) -> tuple[Model, Start | None]:
    """With its starting values."""
    model = Model(Poisson(), (problem.equation,))
    if problem.design.constant is None:
        return model, None
    return model, poisson_start(model, problem.sample, problem.y)


@ml_estimator(_OPTIONS)
def poisson(args: Args, ctx: StataContext) -> None:
    """Fit a Poisson regression."""
    problem = _counts(args)
    model, start = _poisson(problem)
    estimates = maximum.maximized(problem, model, start)
    null = maximum.null_loglik(problem, estimates, refit=True)
    values = maximum.results(problem, estimates, "Poisson regression", null)
    notes = doubts.existence_notes(problem, estimates)
    posting.post(problem, estimates, values, [headers.likelihood_header(values)], footer=notes)


@ml_estimator(f"{_OPTIONS} Dispersion(string) noLRtest")
def nbreg(args: Args, ctx: StataContext) -> None:
    """Fit a negative binomial regression."""
    asked = args.text("dispersion", "mean")
    dispersion = next((w for w in ("mean", "constant") if asked and w.startswith(asked)), None)
    if dispersion is None:
        raise CommandError("must choose either mean or constant for dispersion()", 198)
    name = "alpha" if dispersion == "mean" else "delta"
    problem = _counts(args)
    comparison = maximum.auxiliary(problem, *_poisson(problem), heading="Fitting Poisson model:")
    equations = (problem.equation, *ancillary.free(f"ln{name}"))
    model = Model(NegativeBinomial(constant=dispersion == "constant"), equations)
    null = _constant_only(problem, model)
    estimates = maximum.maximized(problem, model, _nbreg_start(problem, comparison, null), _FULL)
    title = "Negative binomial regression"
    values = maximum.results(problem, estimates, title, null.loglik if null else None)
    values |= {"dispers": dispersion, name: np.exp(estimates.b[-1])}
    tested = not (problem.vce.robust or args["nolrtest"] or args["constraints"])
    footer = [_boundary_test(values, name, estimates, comparison)] if tested else []
    footer += doubts.existence_notes(problem, estimates)
    header = headers.likelihood_header(values, left=[Entry(""), Entry(f"Dispersion: {dispersion}")])
    posting.post(problem, estimates, values, [header], footer=footer, revise=_with_exponential)


@ml_estimator(_INFLATED)
def zip_(args: Args, ctx: StataContext) -> None:
    """Fit a zero-inflated Poisson regression."""
    _inflated(args, overdispersed=False)


@ml_estimator(f"{_INFLATED} zip")
def zinb(args: Args, ctx: StataContext) -> None:
    """Fit a zero-inflated negative binomial regression."""
    _inflated(args, overdispersed=True)


def _constant_only(problem: Problem, model: Model) -> Estimates | None:
    if problem.design.constant is None:
        return None
    null = maximum.without_slopes(model, [0])
    return maximum.auxiliary(problem, null, heading="Fitting constant-only model:")


def _nbreg_start(problem: Problem, poisson: Estimates, null: Estimates | None) -> Floats:
    """Poisson's slopes, with the null model's dispersion and mean linear predictor."""
    if null is None:
        return np.append(poisson.b, 0)
    sample, start = problem.sample, np.append(poisson.b, np.clip(null.b[-1], -3, 3))
    wanted, found = (linear_predictors(fit.model, fit.b, sample)[0] for fit in (null, poisson))
    shift = np.average(wanted - found, weights=sample.weights)
    # A coefficient that is running off to infinity would drag the mean along.
    start[-2] += shift if abs(shift) < 1 else 0
    return start


def _with_exponential(rows: list[Coefficient]) -> list[Coefficient]:
    """With a row for the last parameter, which was estimated as its logarithm."""
    name = rows[-1].term.removeprefix("ln")
    return [*rows, replace(rows[-1], name=name, tested=False, exponentiate="always")]


def _with_tested_alpha(rows: list[Coefficient]) -> list[Coefficient]:
    return _with_exponential([*rows[:-1], replace(rows[-1], tested=True)])


def _boundary_test(values: Values, name: str, estimates: Estimates, simpler: Estimates) -> Item:
    """The test of no overdispersion, which is also stored."""
    values |= {"ll_c": simpler.loglik, "chi2_ct": "LR"}
    chi2 = max(2 * (estimates.loglik - simpler.loglik), 0.0)
    return replace(ancillary.at_boundary(f"LR test of {name}=0", values, chi2), id="overdispersion")


def _inflation(args: Args) -> tuple[Problem, Equation]:
    option = args.option("inflate")
    if option is None:
        raise CommandError("option inflate() required", 198)
    inner = args.nested(option, "[varlist(fv ts)] [, OFFset(varname numeric) noConstant]")
    only_constant = inner.head_text == "_cons" if inner.items else True
    written = [] if only_constant else terms.written(inner.varlist, args.ctx)
    offset = read_offset(inner)
    problem = _counts(args, [*terms.variables_of(written), *([offset.name] if offset else [])])
    if not problem.zeros:
        raise CommandError(f"{problem.outcome.name} has no zero values: use poisson or nbreg", 459)
    design = problem.full_rank(problem.design_of(written, constant=not inner["noconstant"]))
    return problem, Equation("inflate", design, offset)


def _inflated(args: Args, *, overdispersed: bool) -> None:
    if args["constraints"] and any(has_option(args, o) for o in ("vuong", "forcevuong", "zip")):
        raise UnsupportedError("vuong or zip with constraints()")
    problem, inflate = _inflation(args)
    link, link_name = (PROBIT, "probit") if args["probit"] else (LOGIT, "logit")
    plain = Model(ZeroInflated(Poisson(), link), (problem.equation, inflate))
    model, kind = plain, "Poisson"
    if overdispersed:
        equations = (*plain.equations, *ancillary.free("lnalpha"))
        model = Model(ZeroInflated(NegativeBinomial(), link), equations)
        kind = "negative binomial"
    null = _constant_only(problem, model)
    estimates = maximum.maximized(problem, model, null.b if null else None, _FULL)
    title, ll0 = f"Zero-inflated {kind} regression", null.loglik if null else None
    values = maximum.results(problem, estimates, title, ll0, tested=[0], pseudo_r2=False)
    values |= {"N_zero": problem.zeros, "inflate": link_name}
    values["df_c"] = replace(estimates, model=maximum.without_slopes(model, [0])).rank
    footer: list[Item] = []
    if args["vuong"] or args["forcevuong"]:
        footer.append(_vuong_test(values, problem, estimates, kind))
    if overdispersed and args["zip"] and not problem.vce.robust:
        footer.append(_boundary_test(values, "alpha", estimates, maximum.auxiliary(problem, plain)))
    footer += doubts.existence_notes(problem, estimates)
    counts = {"Nonzero obs": estimates.n - problem.zeros, "Zero obs": problem.zeros}
    header = headers.likelihood_header(
        values,
        left=[Entry(f"Inflation model: {link_name}")],
        right=[headers.count(label, counts, label) for label in counts],
    )
    revise = _with_tested_alpha if overdispersed else list
    posting.post(problem, estimates, values, [header], footer=footer, revise=revise)


def _vuong_test(values: Values, problem: Problem, estimates: Estimates, kind: str) -> Item:
    """Against the same model without inflation. It is also stored."""
    model, sample = estimates.model, problem.sample
    if problem.vce.robust or sample.kind == "iweight":
        raise CommandError("vuong may not be combined with a robust variance or iweights", 198)
    assert isinstance(model.family, ZeroInflated)
    plain = maximum.auxiliary(
        problem, Model(model.family.count, (model.equations[0], *model.equations[2:]))
    )
    values["vuong"] = z = vuong(estimates, plain, sample, problem.y)
    label = f"Vuong test of {problem.args.command.name} vs. standard {kind}: z"
    right = headers.entry("Pr>z", {"p": normal_cdf(-z)}, "p")
    return Summary(
        [right],
        [headers.entry(label, values, "vuong", headers.TWO)],
        78,
        blank_before=False,
        id="vuong",
    )
