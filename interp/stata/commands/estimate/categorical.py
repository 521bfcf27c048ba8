"""Models for an outcome with several categories, ordered or not."""

from dataclasses import replace

import numpy as np

from interp.models.design import Design
from interp.models.families.links import LOGIT, PROBIT, Link
from interp.models.families.multinomial import Multinomial
from interp.models.families.ordinal import Ordinal, ordinal_model
from interp.models.model import Equation, Model
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import doubts, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Imposed, Problem, prepare
from interp.stata.results import Matrix
from interp.stata.tables import headers
from interp.syntax.errors import CommandError

_FEW_OUTCOMES = 50


@ml_estimator("noConstant Baseoutcome(string) BASECategory(string) RRr")
def mlogit(args: Args, ctx: StataContext) -> None:
    """Fit a multinomial logit model."""
    problem = prepare(args, "unordered").screened()
    outcome, base = problem.outcome, _base_outcome(problem)
    count = len(outcome.categories)
    if count > _FEW_OUTCOMES and count * len(problem.design.estimated) > problem.sample.n:
        hint = f"{outcome.name} has {count:,} values, which leaves more coefficients than rows"
        raise CommandError("too many categories", 149, hint=hint)
    family, names = Multinomial(count, base), outcome.equations
    model = Model(family, tuple(Equation(names[j], problem.design) for j in family.others))
    values: Values = {"k_out": len(names), "out": _categories(problem), "k_eq": len(names)}
    values |= {"baseout": outcome.categories[base], "ibaseout": base + 1, "k_eq_base": base + 1}
    values |= {"baselab": names[base], "eqnames": " ".join(names)}
    _fit(problem, model, "Multinomial logistic regression", values)


@ml_estimator("or OFFset(varname numeric)")
def ologit(args: Args, ctx: StataContext) -> None:
    """Fit an ordered logit model."""
    _ordered(args, LOGIT, "Ordered logistic regression")


@ml_estimator("OFFset(varname numeric)")
def oprobit(args: Args, ctx: StataContext) -> None:
    """Fit an ordered probit model."""
    _ordered(args, PROBIT, "Ordered probit regression")


def _base_outcome(problem: Problem) -> int:
    """The one asked for, by value or label, or else the most frequent."""
    args, outcome = problem.args, problem.outcome
    option = "basecategory" if args["basecategory"] else "baseoutcome"
    imposed = args.ctx.part(Imposed).base
    if not args[option] and isinstance(imposed, float) and imposed in outcome.categories:
        return outcome.categories.index(imposed)
    if not args[option]:
        return int(np.bincount(problem.y, problem.sample.weights).argmax())
    for names in (outcome.labels, outcome.equations):
        if args.text(option) in names:
            return names.index(args.text(option))
    value = args.real(option, np.nan)
    if value not in outcome.categories:
        message = f"baseoutcome({args.text(option)}) is not an outcome of {outcome.name}"
        raise CommandError(message, 198, args.inside(option))
    return outcome.categories.index(value)


def _categories(problem: Problem) -> Matrix:
    values = problem.outcome.categories
    return Matrix(np.array([values]), ("r1",), tuple(f"c{j + 1}" for j in range(len(values))))


def _ordered(args: Args, link: Link, title: str) -> None:
    problem = prepare(args, "ordered").screened()
    # The cut points take the place of the constant.
    problem = replace(problem, design=Design(problem.design.columns[:-1]))
    family = Ordinal(len(problem.outcome.categories), link)
    model = ordinal_model(family, problem.outcome.name, problem.design, problem.offset)
    _fit(problem, model, title, {"k_cat": family.outcomes, "cat": _categories(problem)})


def _fit(problem: Problem, model: Model, title: str, own: Values) -> None:
    estimates = maximum.maximized(problem, model)
    values = maximum.results(problem, estimates, title, maximum.null_loglik(problem, estimates))
    determined, notes = doubts.check_existence(problem, estimates)
    header = headers.likelihood_header(values)
    posting.post(problem, estimates, values | own | determined, [header], footer=notes)
