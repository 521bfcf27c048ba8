"""Generalized linear models."""

from dataclasses import dataclass, replace

import numpy as np

from interp.data.storage import has_fractions
from interp.models.engine.likelihood import Likelihood
from interp.models.engine.starts import reweighted_start
from interp.models.families import glm as distributions
from interp.models.families import links
from interp.models.families.binary import Binomial
from interp.models.families.count import NegativeBinomial
from interp.models.families.glm import Glm, KnownNegativeBinomial
from interp.models.fit import Estimates
from interp.models.model import Model
from interp.models.postestimation.fit_indices import information_criteria
from interp.output.items import Entry, Summary, Text
from interp.output.numbers import General, in_full
from interp.stata import parser, style, varlists
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.fitted import OutcomeKind
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem, prepare, with_trials
from interp.stata.estimation.regression import normal_loglik
from interp.stata.estimation.report import EFORMS, ODDS_RATIO, RATE_RATIO, Eform
from interp.stata.tables import headers
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Item, span_of


@dataclass(frozen=True)
class _Family:
    shortest: int
    title: str
    variance: str
    kind: OutcomeKind
    # The default link, and its exponent if it is a power.
    link: tuple[str, float]
    distribution: distributions.Distribution | None = None


_FAMILIES = {
    "gaussian": _Family(3, "Gaussian", "1", "continuous", ("power", 1), distributions.GAUSSIAN),
    "normal": _Family(3, "Gaussian", "1", "continuous", ("power", 1), distributions.GAUSSIAN),
    "igaussian": _Family(
        2, "Inverse Gaussian", "u^3", "continuous", ("power", -2), distributions.INVERSE_GAUSSIAN
    ),
    "binomial": _Family(1, "Binomial", "u*(1-u/{m})", "binary", ("logit", 0)),
    "bernoulli": _Family(2, "Binomial", "u*(1-u/{m})", "binary", ("logit", 0)),
    "poisson": _Family(1, "Poisson", "u", "count", ("power", 0), distributions.POISSON),
    "nbinomial": _Family(2, "Neg. Binomial", "u+({k})u^2", "count", ("power", 0)),
    "gamma": _Family(3, "Gamma", "u^2", "continuous", ("power", -1), distributions.GAMMA),
}
# The shortest abbreviation of each link. Of two that fit, the earlier is meant.
_LINK_NAMES = {
    "identity": 1, "log": 3, "logit": 1, "probit": 1, "cloglog": 1, "power": 3, "opower": 3,
    "nbinomial": 2, "loglog": 4, "logc": 4, "reciprocal": 1,
}  # fmt: skip
_POWERS = {"identity": 1.0, "log": 0.0, "reciprocal": -1.0}
_POWER_NAMES = {1.0: ("Identity", "{u}"), 0.0: ("Log", "ln({u})"), -1.0: ("Reciprocal", "1/{u}")}
_LINKS = {
    "logit": (links.LOGIT, "Logit", "ln(u/({m}-u))"),
    "probit": (links.PROBIT, "Probit", "invnorm({u})"),
    "cloglog": (links.CLOGLOG, "Complementary log–log", "ln(-ln(1-{u}))"),
    "loglog": (links.LOGLOG, "Log–log", "-ln(-ln({u}))"),
    "logc": (links.LOG_COMPLEMENT, "Log complement", "ln(1-{u})"),
}


@ml_estimator(
    "Family(string) Link(string) noConstant OFFset(varname numeric) Exposure(varname numeric) "
    "LNOFFset(varname numeric) SCAle(string) irls ml EForm FISHer(integer) search asis",
    weights="fweight aweight iweight pweight",
    lacks="disp(real) VFactor(real) mu(varname) INIt(varname) Link(with OPOwer)",
)
def glm(args: Args, ctx: StataContext) -> None:
    """Fit a generalized linear model."""
    word, argument = _choice(args, "family", {n: f.shortest for n, f in _FAMILIES.items()})
    family = _FAMILIES[word or "gaussian"]
    problem, k = _problem(args, family, argument)
    link, link_title, formula = _link(args, family, k)
    likelihood = _likelihood(problem, family, link, k)
    model = Model(likelihood, (problem.equation,))
    start = reweighted_start(model, problem.sample, problem.y)
    estimates = maximum.maximized(problem, model, start, heading=None)
    estimates, values = _scaled(problem, estimates, likelihood, family)
    maximum.show_log(problem, estimates.log)
    values = maximum.results(problem, estimates, "Generalized linear models", None) | values
    trials = problem.outcome.trials or 1.0
    m = trials if isinstance(trials, str) else in_full(trials)
    parts = {"m": m, "u": "u" if m == "1" else f"u/{m}", "k": General(6)(k)}
    title = "Bernoulli" if family.kind == "binary" and m == "1" else family.title
    values |= {"varfunct": title, "varfuncf": family.variance.format(**parts).replace("/1)", ")")}
    values |= {"linkt": link_title, "linkf": formula.format(**parts), "m": m, "a": k}
    if not problem.vce.robust:
        values["vcetype"] = problem.vce.kind.upper()
    notes = _scale_note(args)
    if family.kind != "continuous":
        notes += doubts.check_existence(problem, estimates)[1]
    eform = _eform(family, link)
    posting.post(problem, estimates, values, _header(values), footer=notes, eform=eform)


def _choice(args: Args, option: str, shortest: dict[str, int]) -> tuple[str, tuple[Item, ...]]:
    """The full name of the option's first word, and what follows it."""
    if not args.option_items(option):
        return "", ()
    word, *rest = args.option_items(option)
    for name, least in shortest.items():
        if name.startswith(word.text.lower()) and len(word.text) >= least:
            return name, tuple(rest)
    raise CommandError(f"unrecognized {option} {word.text}", 198, word.span)


def _number(items: tuple[Item, ...]) -> float:
    values = parser.numlist(span_of(items)) if items else []
    if len(values) != 1 or not np.isfinite(values[0]):
        raise CommandError("a number is needed here", 198, span_of(items) if items else None)
    return values[0]


def _problem(args: Args, family: _Family, argument: tuple[Item, ...]) -> tuple[Problem, float]:
    """With the k of a negative binomial."""
    trials: str | float = 1.0
    named = bool(argument) and argument[0].text.isidentifier()
    if argument and family.distribution:
        raise CommandError(f"family {family.title} takes no argument", 198, span_of(argument))
    if argument and family.kind == "binary":
        trials = varlists.resolve(argument[0].text, args.ctx) if named else _number(argument)
    # irls reaches the same estimates. What it changes is the variance, to the expected information.
    vces = ("eim",) if args["irls"] else ("oim", "eim", "opg")
    also = [trials] if isinstance(trials, str) else []
    problem = prepare(args, family.kind, also=also, vces=vces)
    values = problem.sample.stored(problem.outcome.name)
    if family.kind == "binary" and (trials != 1 or not ((values == 0) | (values == 1)).all()):
        problem = with_trials(problem, trials)
    if family.kind != "continuous" and has_fractions(values):
        problem.note(f"{problem.outcome.name} has noninteger values")
    if family.distribution is distributions.GAMMA and (values < 0).any():
        raise CommandError(f"dependent variable {problem.outcome.name} has negative values", 499)
    if family.distribution is distributions.INVERSE_GAUSSIAN and (values <= 0).any():
        raise CommandError(f"{problem.outcome.name} must be greater than zero", 499)
    problem = problem.screened()
    if family.kind != "count" or not argument:
        return problem, 1.0
    if argument[0].text == "ml":
        equations = (problem.equation, *ancillary.free("lnalpha"))
        return problem, np.exp(
            maximum.auxiliary(problem, Model(NegativeBinomial(), equations)).b[-1]
        )
    if _number(argument) <= 0:
        raise CommandError("the k of family(nbinomial) must be positive", 198, span_of(argument))
    return problem, _number(argument)


def _link(args: Args, family: _Family, k: float) -> tuple[links.Link, str, str]:
    """With its title and its formula."""
    name, argument = _choice(args, "link", _LINK_NAMES)
    exponent = _number(argument) if name == "power" else _POWERS.get(name, 0.0)
    name, exponent = (name, exponent) if name else family.link
    if name == "nbinomial":
        return links.NegativeBinomialLink(k), "Neg. Binomial", "ln(u/(u+1/{k}))"
    if name in _LINKS:
        return _LINKS[name]
    title, formula = _POWER_NAMES.get(exponent, ("Power", f"{{u}}^({exponent:g})"))
    return links.power(exponent), title, formula


def _likelihood(problem: Problem, family: _Family, link: links.Link, k: float) -> Glm | Binomial:
    if family.kind == "binary":
        return Binomial(link)
    distribution, spread = family.distribution or KnownNegativeBinomial(k), 1.0
    if distribution in (distributions.GAUSSIAN, distributions.INVERSE_GAUSSIAN):
        # Any scale gives the same estimates. This one frees the stopping rule from y's units.
        y = problem.y.astype(np.float64)
        spread = float(y.var() / distribution.variance(y.mean(keepdims=True))[0][0]) or 1.0
    return Glm(distribution, link, spread)


def _reported_log(estimates: Estimates, glm: Glm, deviance: float, total: float) -> Estimates:
    """With the log likelihoods that Stata gives: at scale 1, or for a Gaussian at its best."""

    def reported(value: float) -> float:
        own = deviance + 2 * glm.scale * (estimates.loglik - value)
        if glm.distribution is distributions.GAUSSIAN:
            return normal_loglik(own, total)
        return value + (own / glm.scale - own + total * float(np.log(glm.scale))) / 2

    log = tuple(step._replace(value=reported(step.value)) for step in estimates.log)
    return replace(estimates, log=log, loglik=log[-1].value)


def _scaled(
    problem: Problem, estimates: Estimates, likelihood: Glm | Binomial, family: _Family
) -> tuple[Estimates, Values]:
    """With the variance at the scale that was asked for, and the measures of fit."""
    sample, n, df = problem.sample, estimates.n, estimates.n - estimates.rank
    fitted = Likelihood(estimates.model, sample, problem.y)
    pearson, deviance = fitted.residual_sums(estimates.b, likelihood)
    dispersions = {"x2": pearson / df if df else np.nan, "dev": deviance / df if df else np.nan}
    continuous = family.kind == "continuous"
    asked = problem.args.text("scale", "x2" if continuous else "1").lower()
    scale = dispersions[asked] if asked in dispersions else problem.args.real("scale", 1.0)
    if asked not in dispersions and not scale > 0:
        raise CommandError("scale(#) must be positive", 198, problem.args.inside("scale"))
    used = likelihood.scale if isinstance(likelihood, Glm) else 1.0
    factor = np.nan_to_num(scale / used)
    if estimates.model_based is not None:
        estimates = replace(estimates, model_based=estimates.model_based * factor)
    if not problem.vce.robust:
        factor *= factor if problem.vce.kind == "opg" and continuous else 1
        estimates = replace(estimates, variance=estimates.variance * factor)
    if isinstance(likelihood, Glm):
        estimates = _reported_log(estimates, likelihood, deviance, sample.total)
    values: Values = {"df": df, "phi": scale if continuous else 1.0}
    values |= {"deviance": deviance, "dispers": dispersions["dev"], "deviance_s": deviance / scale}
    values |= {
        "deviance_p": pearson,
        "dispers_p": dispersions["x2"],
        "deviance_ps": pearson / scale,
    }
    aic = information_criteria(-2 * estimates.loglik, estimates.rank, n).aic
    values |= {"aic": aic / n, "bic": deviance - df * np.log(n)}
    return estimates, values


def _scale_note(args: Args) -> list[Text]:
    if not args["scale"]:
        return []
    asked = args.text("scale").lower()
    bases = {"x2": "Pearson X2-based dispersion", "dev": "deviance-based dispersion"}
    basis = f"square root of {bases[asked]}" if asked in bases else f"dispersion {asked}"
    return [Text(f"(Standard errors scaled using {basis}.)")]


def _eform(family: _Family, link: links.Link) -> Eform:
    if family.kind == "binary" and link in (links.LOGIT, links.LOG):
        return ODDS_RATIO if link is links.LOGIT else Eform("Risk ratio", "baseline risk")
    return RATE_RATIO if family.kind == "count" and link is links.LOG else EFORMS["eform"]


def _header(values: Values) -> list[Summary | Text]:
    def block(left: list[Entry], right: dict[str, str]) -> Summary:
        entries = [
            headers.entry(label, values, name, style.COUNT if name in ("N", "df") else General(9))
            for label, name in right.items()
        ]
        return Summary(entries, left, 78, label_width=15, value_width=10, id="header")

    def figure(label: str, name: str) -> Entry:
        return headers.entry(label.ljust(16), values, name, headers.Padded(General(12), 12))

    top = block(
        [
            Entry(str(values["title"])),
            Entry("Optimization     : ML"),
            Entry(""),
            figure("Deviance", "deviance"),
            figure("Pearson", "deviance_p"),
        ],
        {
            "Number of obs": "N",
            "Residual df": "df",
            "Scale parameter": "phi",
            "(1/df) Deviance": "dispers",
            "(1/df) Pearson": "dispers_p",
        },
    )
    functions = Text(
        f"\nVariance function: V(u) = {values['varfuncf']:<23} [{values['varfunct']}]"
        f"\nLink function    : g(u) = {values['linkf']:<23} [{values['linkt']}]"
    )
    loglik = figure(headers.likelihood_name(values["vcetype"] == "Robust"), "ll")
    return [top, functions, block([Entry(""), loglik], {"AIC": "aic", "BIC": "bic"})]
