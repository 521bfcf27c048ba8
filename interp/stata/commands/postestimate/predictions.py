"""The predictions that depend only on the predictors, as `predict` and `margins` name them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from interp.arrays import Floats
from interp.models.families.count import ZeroInflated
from interp.models.postestimation import responses
from interp.models.postestimation.chances import Chances
from interp.models.postestimation.prediction import Points, Response, of_predictors
from interp.output.numbers import in_full
from interp.stata import parser, style, varlists
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.estimation.fitted import OutcomeKind
from interp.stata.estimation.index import Index
from interp.stata.estimation.problem import has_option
from interp.stata.semantics import scalar_number
from interp.syntax.errors import CommandError, UnsupportedCaseError
from interp.syntax.nodes import Item, Name, span_of, split_at

_MOST_COUNT = 10_000
_ANY = "xb INDex stdp SCores noOFFset EQuation(string)"
_PARTS = "Pr(string) E(string) YStar(string) stdf"
_CATEGORIES = "Pr Outcome(string) stddp"
Style: TypeAlias = (
    OutcomeKind | Literal["censored", "conditional", "generalized", "grouped", "index"]
)
# Each style of model's statistics. The first is the default.
_OPTIONS: dict[Style, str] = {
    "binary": "Pr n Residuals RStandard Hat DBeta DX2 DDeviance DEviance Number RULEs asif",
    "ordered": _CATEGORIES,
    "unordered": _CATEGORIES,
    "count": "n ir Pr Pr(string) Residuals PEarson Deviance",
    "censored": f"xb {_PARTS}",
    "conditional": "pc1 pu0",
    "generalized": "Mu Eta Response Pearson Deviance Working Hat Cooksd Likelihood STAndardized"
    " STUdentized",
    "continuous": f"xb Residuals RSTAndard RSTUdent Cooksd Leverage Hat stdr COVratio DFIts Welsch"
    f" DFBeta(string) {_PARTS}",
    "grouped": "xb ue xbu u e d xbd DResiduals Residuals",
}
_LACKS = (
    "Anscombe ADJusted MODified BASESurv BASEChazard basehc MGale CSNell DEViance SCHoenfeld"
    " SCAledsch Pr RESEs(string) RELEVel(string) RSTAndard"
)
# Of models that stand in for their family, and so have fewer statistics than in Stata.
_INDEX_LACKS = (
    "HAzard hr Surv CSUrv LNTime MEAN ue xbu u e iru0 n stdf stdp1 stdp2 stddp Residuals SCores"
    " Hat PEarson Pr(string) E(string) YStar(string) CONDitional(string)"
)
_MODIFIERS = {"nooffset", "equation", "outcome", "rules", "asif", "standardized", "studentized"}


def style_of(analysis: Analysis) -> Style:
    if isinstance(analysis.family, Index):
        return "index"
    if analysis.is_generalized:
        return "generalized"
    if analysis.outcome.limits is not None:
        return "censored"
    if analysis.fitted.group:
        return "conditional" if analysis.outcome.kind == "binary" else "grouped"
    return analysis.outcome.kind


def lacks_of(analysis: Analysis) -> str:
    return f"{_LACKS} {_INDEX_LACKS * isinstance(analysis.family, Index)}"


def options_of(analysis: Analysis) -> str:
    family = analysis.family
    if isinstance(family, Index):
        own = " ".join([family.default or "xb", *family.statistics, *family.responses])
        return f"{own} xb stdp noOFFset EQuation(string)"
    return f"{_OPTIONS[style_of(analysis)]} {_ANY}"


def statistic_of(analysis: Analysis, args: Args) -> tuple[str, bool]:
    """The statistic that the options ask for, and whether it was only assumed."""
    asked = [name for name in args.matched.options if name not in _MODIFIERS]
    if isinstance(family := analysis.family, Index):
        qualifiers = [name.lower() for name in family.responses if name not in family.means]
        if set(asked) & set(qualifiers):
            asked = [name for name in asked if name not in family.means]
        if asked == ["eta"]:
            return "eta", False
    if len(asked) > 1:
        raise CommandError("only one statistic may be specified", 198)
    if asked:
        return {"index": "xb", "eta": "xb"}.get(asked[0], asked[0]), False
    counts = style_of(analysis) == "binary" and analysis.outcome.trials is not None
    return "n" if counts else options_of(analysis).split()[0].lower(), True


@dataclass(frozen=True)
class Prediction:
    """`labels` has one for each row of the response, and `options` the words that ask for it."""

    labels: Sequence[str]
    response: Response
    options: Sequence[str] = ()
    # Whether it reads variables that are no predictors.
    by_row: bool = False
    is_linear: bool = False


def category(analysis: Analysis, typed: str) -> int:
    """The place of an outcome given by its value, its label or `#2`."""
    outcome = analysis.outcome
    for names in (
        [in_full(value) for value in outcome.categories],
        [f"#{place + 1}" for place in range(len(outcome.categories))],
        outcome.labels,
        outcome.equations,
    ):
        if typed in names:
            return names.index(typed)
    raise CommandError(f"outcome {typed} not found", 303)


def signs_of(analysis: Analysis, typed: str) -> Floats:
    """Picks out one linear predictor. That of a base outcome is 0."""
    names = [equation.name for equation in analysis.model.equations]
    if analysis.outcome.kind == "unordered":
        typed = analysis.outcome.equations[category(analysis, typed or "#1")]
    else:
        typed = analysis.posted.equation(typed) if typed else names[0]
        if typed not in names:
            raise UnsupportedCaseError("a prediction from the equation of a free parameter")
    return np.array([name == typed for name in names], np.float64)


def chosen_equation(args: Args) -> str:
    return args.text("equation") or (args.text("outcome") if has_option(args, "outcome") else "")


def probabilities(analysis: Analysis, places: Sequence[int], *, offsets: bool = True) -> Prediction:
    outcome, rows = analysis.outcome, list(places)
    return Prediction(
        [f"Pr({outcome.name}=={outcome.labels[place]})" for place in rows],
        Chances(analysis.family, rows, offsets),
        [f"pr outcome({style.COEFFICIENT(outcome.categories[place])})" for place in rows],
    )


def prediction(analysis: Analysis, args: Args) -> Prediction | None:
    """None if the statistic needs more than the predictors, as a residual does."""
    statistic, family, name = (
        statistic_of(analysis, args)[0],
        analysis.family,
        analysis.outcome.name,
    )
    offsets = not args["nooffset"]

    def single(label: str, function: Callable[[Floats], Floats]) -> Prediction:
        return Prediction([label], of_predictors(function, offsets=offsets))

    for option, (label, function) in family.responses.items() if isinstance(family, Index) else ():
        if option.lower() == statistic:
            return single(label, function)
    match style_of(analysis), statistic:
        case _, "xb":
            signs = signs_of(analysis, chosen_equation(args))
            used = np.flatnonzero(signs)
            linear = single("Linear prediction", lambda eta: eta[used].sum(axis=0))
            return replace(linear, is_linear=True)
        case "index", "hr":
            return single("Relative hazard", family.mean)
        case "conditional", "pu0":
            return single(f"Pr({name}|fixed effect is 0)", family.mean)
        case "ordered" | "unordered", "pr":
            typed, every = chosen_equation(args), range(len(analysis.outcome.categories))
            places = [category(analysis, typed)] if typed else every
            return probabilities(analysis, places, offsets=offsets)
        case "binary", "pr":
            return single(f"Pr({name})", family.mean)
        case "binary" | "generalized", "n" | "mu":
            return _mean(analysis, single(f"Predicted mean {name}", family.mean))
        case "count", "n":
            return single("Predicted number of events", family.mean)
        case "count", "ir":
            offsets = False
            return single("Predicted incidence rate", family.mean)
        case "count", "pr" if args.inside("pr"):
            low, high = _count_limits(args)
            shown = f"{name}={low}" if low == high else f"{low}<={name}" + f"<={high}" * bool(high)
            return single(f"Pr({shown})", lambda e: responses.count_between(family, e, low, high))
        case "count", "pr":
            if not isinstance(family, ZeroInflated):
                raise CommandError("option pr requires a count, as in pr(0)", 198)
            return single("Pr(always zero)", lambda eta: family.link.mean(eta[1]))
        case "continuous" | "censored", "pr" | "e" | "ystar":
            return _normal_part(analysis, args, statistic)
    return None


def _mean(analysis: Analysis, single: Prediction) -> Prediction:
    """For all of a row's trials, where it has several."""
    trials = analysis.outcome.trials
    if trials is None:
        return single
    if isinstance(trials, str):
        varlists.resolve(trials, analysis.ctx)

    def response(xb: Floats, points: Points) -> Floats:
        count = points.data[trials].floats(points.rows) if isinstance(trials, str) else trials
        return single.response(xb, points) * count

    return Prediction(single.labels, response, by_row=isinstance(trials, str))


def _count_limits(args: Args) -> tuple[int, int | None]:
    parts = split_at(args.option_items("pr"), ",")
    limits = [scalar_number(parser.expression(span_of(part)), args.ctx) for part in parts]
    low, high = limits[0], limits[-1]
    whole = all(limit % 1 == 0 or limit != limit for limit in limits)
    if len(limits) > 2 or not whole or not 0 <= low <= _MOST_COUNT or high < low:
        raise CommandError(f"pr() takes counts from 0 to {_MOST_COUNT:,}", 198, args.inside("pr"))
    return int(low), None if high != high else int(min(high, _MOST_COUNT))


def _normal_part(analysis: Analysis, args: Args, statistic: str) -> Prediction:
    parts = split_at(args.option_items(statistic), ",")
    if len(parts) != 2:
        raise CommandError(f"{statistic}() takes two limits, as in {statistic}(0,.)", 198)
    low, high = (_limit(part, args) for part in parts)
    rmse, offsets = analysis.posted.number("rmse"), not args["nooffset"]

    def response(xb: Floats, points: Points) -> Floats:
        eta = points.with_offsets(xb) if offsets else xb
        limits = (
            np.nan_to_num(points.data[v].floats(points.rows) if isinstance(v, str) else v, nan=far)
            for v, far in ((low, -np.inf), (high, np.inf))
        )
        sigma = np.sqrt(eta[1]) if len(eta) > 1 else rmse
        return responses.normal_parts(eta[0], sigma, *limits)[statistic][None]

    name, (left, right) = analysis.outcome.name, (span_of(part).text for part in parts)
    between = f"{left}<" * (left != ".") + name + f"<{right}" * (right != ".")
    label = {"pr": "Pr({1})", "e": "E({0}|{1})", "ystar": "E({0}*|{1})"}[statistic]
    by_row = isinstance(low, str) or isinstance(high, str)
    return Prediction([label.format(name, between)], response, by_row=by_row)


def _limit(items: Sequence[Item], args: Args) -> float | str:
    """A number, or the name of a variable."""
    node = parser.expression(span_of(items))
    found = varlists.find(node.name, args.ctx) if isinstance(node, Name) else None
    return found or scalar_number(node, args.ctx)
