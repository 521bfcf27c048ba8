"""suest: several stored models as one set of estimates, for tests across them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from interp.models.fit import among_zeros
from interp.models.postestimation.joint import Fit, joint_variance
from interp.output.items import Entry
from interp.stata.args import Args
from interp.stata.commands.postestimate import stored
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.context import StataContext
from interp.stata.estimation import posting
from interp.stata.estimation.report import DISPLAY_OPTIONS, report_of, show
from interp.stata.estimation.variance import VCE_OPTIONS, Vce, cluster_note, read_vce
from interp.stata.results import Estimated
from interp.stata.signature import command
from interp.stata.tables import headers
from interp.syntax.errors import CommandError, UnsupportedCaseError

_COMMANDS = {
    "anova", "cloglog", "glm", "logistic", "logit", "mlogit", "nbreg", "ologit", "oprobit",
    "poisson", "probit", "regress", "tobit", "zinb", "zip",
}  # fmt: skip


class _Member(NamedTuple):
    name: str
    analysis: Analysis
    fit: Fit

    @property
    def names(self) -> list[str]:
        """`m1_low:age`, `m1_mean:age` after regress, and `/m1:cut1`."""
        split = (name.rpartition(":") for name in self.analysis.posted.names)
        return [
            f"/{self.name}:{term}"
            if equation == "/"
            else f"{self.name}_{equation or 'mean'}:{term}"
            for equation, _, term in split
        ]


def _member(name: str, ctx: StataContext) -> _Member:
    with stored.activated(name, ctx):
        analysis = Analysis.named("suest", ctx)
        posted = analysis.posted
        if analysis.command not in _COMMANDS or posted.text("wtype") == "aweight":
            raise UnsupportedCaseError(
                f"suest after {analysis.command} {posted.text('wtype')}".strip()
            )
        if not analysis.has_model_variance or posted.text("vce") == "eim":
            message = f"{name} was estimated with a nonstandard vce ({posted.text('vce')})"
            raise CommandError(message, 322, hint="fit it plainly, and give vce() to suest")
        analysis.require_unconstrained()
        sample = analysis.intact_sample
        fit = Fit(analysis.model, analysis.b, sample, analysis.outcome.read(sample))
    return _Member("_LAST" if name == stored.ACTIVE else name, analysis, fit)


@command(
    f"[anything] [, {VCE_OPTIONS} EForm EForm(string) {DISPLAY_OPTIONS}]", lacks="svy minus(real)"
)
def suest(args: Args, ctx: StataContext) -> None:
    """Join stored models, with a robust variance across them. regress gives no lnvar equation."""
    if args.items:
        _join([_member(name, ctx) for name in dict.fromkeys(stored.expand(args.items, ctx))], args)
    elif ctx.part(Estimated).values.get("cmd") != "suest":
        raise CommandError("last estimates not found", 301)
    show(ctx, args)


def _join(members: list[_Member], args: Args) -> None:
    ctx, vce = args.ctx, read_vce(args, ("robust",))
    if not members:
        raise CommandError("last estimates not found", 301)
    if len({tuple(map(m.analysis.posted.text, ("wtype", "wexp"))) for m in members}) > 1:
        raise CommandError("inconsistent weighting types", 322)
    mask = np.any([member.fit.sample.mask for member in members], axis=0)
    union = replace(members[0].analysis.fitted, variables=()).sample(ctx, mask)
    if union.complete([vce.cluster] * bool(vce.cluster)).size < union.size:
        raise CommandError(f"{vce.cluster} is missing in the estimation sample", 416)
    sandwich = vce.sandwich(union)
    assert sandwich
    names: list[str] = []
    places: list[int] = []
    for member in members:
        places += [len(names) + place for place in member.analysis.fitted.places]
        names += member.names
    b = np.concatenate([member.fit.b for member in members])
    variance = joint_variance([member.fit for member in members], union, sandwich)
    values = posting.matrices(tuple(names), *among_zeros(len(names), np.array(places), b, variance))
    values |= posting.command_values(args) | vce.stored(sandwich)
    values |= {"N": union.n, "names": " ".join(member.name for member in members)}
    ctx.put(_with_report(Estimated(posting.tidy(values)), vce))
    posting.mark_sample(ctx, mask)


def _with_report(results: Estimated, vce: Vce) -> Estimated:
    values, report = results.values, report_of(results)
    title = Entry(f"Simultaneous results for {str(values['names']).replace(' ', ', ')}")
    above = cluster_note(headers.number(values, "N_clust"), vce.cluster) if vce.cluster else ""
    header = headers.header([title], [headers.observations(values)])
    layout = replace(report.layout, above=above, show_equation=True)
    return replace(results, report=replace(report, header=(header,), layout=layout))
