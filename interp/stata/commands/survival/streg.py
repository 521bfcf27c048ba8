"""Parametric survival models."""

from dataclasses import replace

import numpy as np

from interp.models.families.lifetimes import Lifetime, LogSymmetric, Weibull
from interp.models.families.links import LOGIT, PROBIT
from interp.models.model import Model
from interp.output.items import Item, Text
from interp.stata import parser
from interp.stata.args import Args
from interp.stata.commands.survival import regression, setting
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.report import EFORMS, HAZARD_RATIO
from interp.stata.tables.coefficients import Coefficient
from interp.syntax.errors import CommandError, UnsupportedError

# For each distribution: e(cmd), its free parameter, and the name of that one's exponential.
_LAWS = {
    "Exponential": ("ereg", "", ""),
    "Weibull": ("weibull", "ln_p", "p"),
    "LOGNormal": ("lnormal", "lnsigma", "sigma"),
    "LOGLogistic": ("llogistic", "lngamma", "gamma"),
}
_OTHER_NAMES = {"LNormal": "LOGNormal", "LLogistic": "LOGLogistic"}


@ml_estimator(
    "Distribution(string) TIme noHR hr TRatio noSHow",
    weights="",
    lacks="FRailty(string) SHared(string) STrata(string) ANCillary(string) OFFset(string)"
    " noCONStant",
    replays=tuple(name for name, _, _ in _LAWS.values()),
)
def streg(args: Args, ctx: StataContext) -> None:
    """Fit an exponential, Weibull, lognormal or loglogistic survival model."""
    if not args["distribution"]:
        raise CommandError("must specify distribution()", 198)
    law = parser.keyword(args.text("distribution").lower(), [*_LAWS, *_OTHER_NAMES])
    if law is None:
        raise UnsupportedError(f"streg with distribution({args.text('distribution')})")
    law = _OTHER_NAMES.get(law, law)
    name, shape, shown = _LAWS[law]
    timed = args["time"] or args["tratio"] or law.startswith("LOG")
    family: Lifetime = Weibull(bool(shape), timed)
    if law.startswith("LOG"):
        family = LogSymmetric(PROBIT if law == "LOGNormal" else LOGIT)
    setting.check_declared(ctx.data)
    problem, survival = regression.survival_problem(args, [])
    setting.show_setting(args)
    problem = ancillary.with_outcomes(replace(problem, sample=survival.sample), "_t", "_d", "_t0")
    model = Model(family, (problem.equation, *ancillary.free(*shape.split())))
    null = maximum.auxiliary(problem, maximum.without_slopes(model))
    estimates = maximum.maximized(problem, model, null.b)
    notes = doubts.existence_notes(problem, estimates)
    title = f"{law.capitalize()} {'AFT' if timed else 'PH'} regression"
    values = maximum.results(problem, estimates, title, null.loglik, pseudo_r2=False)
    values |= regression.counts(survival) | {"cmd": name, "cmd2": "streg"}
    if shape:
        values["aux_p" if shown == "p" else shown] = np.exp(estimates.b[-1])

    def revise(rows: list[Coefficient]) -> list[Coefficient]:
        if not shape:
            return rows
        inverse = ancillary.transformed(
            "1/p", "exp", replace(rows[-1], value=-rows[-1].value), rule=False
        )
        return ancillary.appending(shown, "exp")(rows) + [inverse] * (shown == "p")

    responses = dict.fromkeys(("MEDian", "time"), ("Predicted median _t", family.median))
    header: list[Item] = [Text(f"\n{title}"), regression.header(values, robust=problem.vce.robust)]
    posting.post(
        problem,
        ancillary.standing_in(
            Index(responses=responses, default="median", means=("time",)), estimates
        ),
        values,
        header,
        footer=notes,
        revise=revise,
        eform=EFORMS["eform"] if timed else HAZARD_RATIO,
    )
