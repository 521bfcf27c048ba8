"""Probits with more to them: a variance equation, a second outcome, an endogenous predictor."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from interp.arrays import Floats
from interp.models.design import Design
from interp.models.families.binary import Binary
from interp.models.families.latent import Bivariate, Heteroskedastic, Instrumented
from interp.models.families.links import PROBIT
from interp.models.fit import Estimates
from interp.models.model import Equation, Model
from interp.models.regression.control_function import newey
from interp.models.regression.instrumental import TwoStage
from interp.output.items import Entry, Item, Text
from interp.stata.args import Args
from interp.stata.commands.estimate import ivregress
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting, terms
from interp.stata.estimation.estimator import ML_LACKS, ML_OPTIONS, estimator, ml_estimator
from interp.stata.estimation.fitted import Outcome
from interp.stata.estimation.index import Index
from interp.stata.estimation.names import column_name
from interp.stata.estimation.perfect import check_varies, without_perfect_predictors
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.stats.algebra import wald
from interp.stats.probability.laws import bivariate_normal_cdf
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.nodes import Group, span_of


def _probit(problem: Problem, heading: str = "") -> Estimates:
    return maximum.auxiliary(problem, Model(Binary(PROBIT), (problem.equation,)), None, heading)


def _against(
    problem: Problem, estimates: Estimates, values: Values, simpler: float, what: str
) -> list[Item]:
    """The test that the last equation is 0: LR against the `simpler` log likelihood, or Wald."""
    model = estimates.model
    places = np.arange(len(model.active))[model.slices[-1]][model.active[model.slices[-1]]]
    kind, chi2 = "LR", 2 * (estimates.loglik - simpler)
    if problem.vce.robust or estimates.constraints is not None:
        chi2, rank = wald(estimates.b[places], estimates.variance[np.ix_(places, places)])
        # What a constraint fixes cannot be tested.
        kind, chi2 = "Wald", chi2 if rank == len(places) else np.nan
    values["ll_c"] = simpler
    test = ancillary.comparison(f"{kind} test of {what}=0", values, chi2, len(places))
    return [] if problem.vce.survey else [test]


@ml_estimator(
    "het(string) noCONStant OFFset(varname numeric) asis",
    lacks="LRMODEL WALDHET noLRtest",
    replays=("hetprobit", "hetprob"),
)
def hetprobit(args: Args, ctx: StataContext) -> None:
    """Fit a probit model in which the error's spread depends on the variables in het()."""
    option = args.option("het")
    if option is None:
        raise CommandError("option het() required", 198)
    typed = terms.written_in(span_of(args.nested(option, "anything", "OFFset(string)").items), ctx)
    problem = prepare(args, "binary", also=terms.variables_of(typed))
    problem = without_perfect_predictors(problem).screened()
    spread = Design(problem.full_rank(problem.design_of(typed)).columns[:-1])
    if not spread.estimated:
        raise CommandError("the variables in het() do not vary", 498)
    family, plain = Heteroskedastic(), _probit(problem, "Fitting probit model:")
    model = Model(family, (problem.equation, Equation("lnsigma", spread)))
    start = np.append(plain.b, np.zeros(len(spread.columns)))
    estimates = maximum.maximized(problem, model, start, "Fitting full model:")
    values = maximum.results(problem, estimates, "Heteroskedastic probit model", None, tested=[0])
    values["N_f"], values["N_s"] = problem.zeros, estimates.n - problem.zeros
    right = [headers.count("Zero outcomes", values, "N_f")]
    right.append(headers.count("Nonzero outcomes", values, "N_s"))
    responses = {"Pr": (f"Pr({problem.outcome.name})", family.mean)}
    responses["sigma"] = "Sigma", lambda eta: np.exp(eta[1])
    footer = _against(problem, estimates, values, plain.loglik, "lnsigma")
    footer += doubts.existence_notes(problem, estimates)
    estimates = ancillary.standing_in(Index(responses=responses, default="pr"), estimates)
    header = headers.likelihood_header(values, right=right)
    posting.post(problem, estimates, values, [header], footer=footer)


def _joint(first: int, second: int) -> Callable[[Floats], Floats]:
    a, b = 2 * first - 1, 2 * second - 1
    return lambda eta: bivariate_normal_cdf(a * eta[0], b * eta[1], a * b * np.tanh(eta[2]))


def _bivariate_predictions(one: str, two: str) -> Index:
    both = _joint(1, 1)
    responses = {
        f"p{a}{b}": (f"Pr({one}={a},{two}={b})", _joint(a, b)) for a in (1, 0) for b in (1, 0)
    }
    responses["pmarg1"] = f"Pr({one}=1)", lambda eta: PROBIT.mean(eta[0])
    responses["pmarg2"] = f"Pr({two}=1)", lambda eta: PROBIT.mean(eta[1])
    responses["pcond1"] = f"Pr({one}=1|{two}=1)", lambda eta: both(eta) / PROBIT.mean(eta[1])
    responses["pcond2"] = f"Pr({two}=1|{one}=1)", lambda eta: both(eta) / PROBIT.mean(eta[0])
    responses["xb1"] = "Linear prediction", lambda eta: eta[0]
    responses["xb2"] = "Linear prediction", lambda eta: eta[1]
    return Index(responses=responses, default="p11")


@estimator(
    f"noCONStant {ML_OPTIONS}",
    head="anything",
    lacks=f"PARtial offset1(string) offset2(string) LRMODEL noSKIP {ML_LACKS}",
)
def biprobit(args: Args, ctx: StataContext) -> None:
    """Fit two probit models with correlated errors: biprobit y1 y2 x, or (y1 = x) (y2 = z)."""
    apart = isinstance(args.items[0], Group)
    if apart:
        equations = ancillary.equations_in(args.items, ctx)
    else:
        listed = terms.written(args.varlist, ctx)
        equations = [ancillary.Typed(y[0].name, [y, *listed[2:]]) for y in listed[:2]]
    if len(equations) != 2 or equations[0].name == equations[1].name:
        raise CommandError("biprobit takes two different outcomes", 198)
    parts = ancillary.each_prepared(args, equations, "binary", ("oim", "opg"))
    for part in parts:
        check_varies(part)
    plain = [_probit(p, f"Fitting comparison equation {j}:") for j, p in enumerate(parts, 1)]
    names = [part.outcome.name for part in parts]
    problem = ancillary.with_outcomes(parts[0], *names)
    sides = (Equation(e.name, p.design) for e, p in zip(equations, parts, strict=True))
    model = Model(Bivariate(), (*sides, *ancillary.free("athrho")))
    start = ancillary.joined([plain[0].b, plain[1].b, 0])
    estimates = maximum.maximized(problem, model, start, "Fitting full model:")
    title = "Seemingly unrelated bivariate probit" if apart else "Bivariate probit regression"
    values = maximum.results(problem, estimates, title, None)
    values |= {"rho": np.tanh(estimates.b[-1]), "depvar": " ".join(names)}
    footer = _against(problem, estimates, values, plain[0].loglik + plain[1].loglik, "rho")
    for part, fit in zip(parts, plain, strict=True):
        footer += doubts.check_existence(part, fit)[1]
    posting.post(
        problem,
        ancillary.standing_in(_bivariate_predictions(*names), estimates),
        values,
        [headers.likelihood_header(values)],
        footer=footer,
        revise=ancillary.appending("rho", "tanh"),
    )


@estimator(f"Mle TWOstep first {ML_OPTIONS}", head="anything", lacks=f"asis noCONStant {ML_LACKS}")
def ivprobit(args: Args, ctx: StataContext) -> None:
    """Fit a probit model with endogenous predictors: ivprobit y x (w = z)."""
    problem = ivregress.instrumented(args, list(args.items), ("oim", "opg"))
    problem = replace(problem, outcome=Outcome(problem.outcome.name, "binary", (0, 1), ("0", "1")))
    if without_perfect_predictors(problem).perfect:
        raise UnsupportedCaseError("ivprobit with a variable that predicts the outcome perfectly")
    assert problem.instruments
    stages = TwoStage(problem.design, problem.instruments, problem.sample, problem.y)
    ivregress.check_identified(stages)
    inner = [column_name(c) for c in compress(problem.design.estimated, stages.endogenous)]
    outer = [column_name(c) for c in problem.instruments.estimated if c.term]
    names: Values = {"instd": " ".join(inner), "endog": " ".join(inner), "insts": " ".join(outer)}
    lists = Text(f"Endogenous: {names['instd']}\nExogenous:  {names['insts']}")
    if args["twostep"]:
        _in_two_steps(problem, stages, names, lists)
    elif len(inner) != 1 or inner[0] not in problem.sample.data:
        raise UnsupportedCaseError("ivprobit without twostep, except for one endogenous variable")
    else:
        _jointly(problem, inner[0], names, lists)


def _in_two_steps(problem: Problem, stages: TwoStage, names: Values, lists: Item) -> None:
    args, design = problem.args, problem.design
    if problem.sample.kind or problem.vce.kind != "oim" or args["constraints"]:
        raise UnsupportedError("ivprobit, twostep with weights, vce() or constraints()")
    if args["first"]:
        ivregress.first_stages(problem, stages)
    found = newey(Binary(PROBIT), stages)
    model = Model(Index(), (Equation("", design),))
    estimates = Estimates.of(model, found.b, found.variance, problem.sample.n)
    estimates = replace(estimates, converged=found.converged)
    values = posting.results(problem, estimates, "Two-step probit with endogenous regressors")
    values |= names | posting.wald_test(estimates, posting.slopes(model)) | {"method": "twostep"}
    test = ancillary.comparison("Wald test of exogeneity", values, *found.exogeneity, "exog")
    right = [headers.observations(values), *headers.model_test(values)]
    header = headers.header([Entry(str(values["title"]))], right)
    posting.post(problem, estimates, values, [header], footer=[test, lists])


def _jointly(problem: Problem, inner: str, names: Values, lists: Item) -> None:
    sample, instruments, outcome = problem.sample, problem.instruments, problem.outcome.name
    assert instruments
    plain = _probit(problem, "Fitting exogenous probit model:")
    notes = doubts.existence_notes(problem, plain)
    slopes, spread = ancillary.least_squares(instruments, sample, sample.floats(inner))
    start = ancillary.joined([plain.b, slopes, 0, np.log(spread)])
    free = ancillary.free("athrho2_1", "lnsigma2")
    model = Model(Instrumented(), (problem.equation, Equation(inner, instruments), *free))
    problem = ancillary.with_outcomes(problem, outcome, inner)
    estimates = maximum.maximized(problem, model, start, "Fitting full model:")
    title = "Probit model with endogenous regressors"
    values = maximum.results(problem, estimates, title, None, tested=[0]) | names | {"method": "ml"}
    chi2 = (estimates.b[-2] / estimates.errors[-2]) ** 2
    test = ancillary.comparison("Wald test of exogeneity (corr = 0)", values, chi2, 1, "exog")

    def revise(rows: list[Coefficient]) -> list[Coefficient]:
        return [
            *ancillary.with_tests(rows),
            ancillary.transformed(f"corr(e.{inner},e.{outcome})", "tanh", rows[-2]),
            ancillary.transformed(f"sd(e.{inner})", "exp", rows[-1], rule=False),
        ]

    header, estimates = headers.likelihood_header(values), ancillary.standing_in(Index(), estimates)
    posting.post(problem, estimates, values, [header], footer=[test, lists, *notes], revise=revise)
