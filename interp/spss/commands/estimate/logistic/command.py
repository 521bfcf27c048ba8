"""The signature of LOGISTIC REGRESSION, and the order of its output."""

from collections.abc import Iterator

import numpy as np

from interp.arrays import Bools
from interp.output.items import Heading, Item, Text
from interp.output.table import Table
from interp.spss.args import Args
from interp.spss.commands.estimate.logistic import tables
from interp.spss.commands.estimate.logistic.analysis import Analysis, Stage
from interp.spss.commands.estimate.logistic.casewise import KEYWORDS, Casewise
from interp.spss.commands.estimate.logistic.classplot import classplot
from interp.spss.commands.estimate.logistic.request import Request
from interp.spss.context import SpssContext
from interp.spss.holdout import Holdout
from interp.spss.procedure import Cases, procedure
from interp.spss.tables.estimates import SEPARATIONS, redundancies, warned

_TROUBLES = {
    "complete": "A perfect fit is detected: the predictors separate the two groups completely. The "
    "parameter covariance matrix cannot be computed. Remaining statistics will be omitted.",
    "quasi": "There is a quasi-complete separation in the data: some cases are predicted "
    "perfectly, and some parameter estimates are infinite. Final solution cannot be found.",
    "unconverged": "Estimation terminated because maximum iterations has been reached. Final "
    "solution cannot be found. The results are those of the last iteration.",
    "early": SEPARATIONS["early"],
}


@procedure(
    f"""/VARIABLES=any /METHOD=any /ENTER=any /FSTEP=any /BSTEP=any /CATEGORICAL=any /CONTRAST=any
    /SELECT=any /ORIGIN|NOCONST /NOORIGIN|CONST /ID=any /CLASSPLOT /EXTERNAL
    /PRINT=(DEFAULT SUMMARY CORR ITER GOODFIT CI ALL R)
    /CRITERIA=(BCON ITERATE|ITERATION LCON PIN POUT EPS CUT)
    /CASEWISE=({KEYWORDS} OUTLIER) /SAVE=({KEYWORDS}) /MISSING=(EXCLUDE|LISTWISE INCLUDE)""",
    default="VARIABLES",
    heading="Logistic Regression",
    skips=["OUTFILE"],
)
def logistic_regression(args: Args, cases: Cases, ctx: SpssContext) -> None:
    """Fit a logistic regression of an outcome that has two values."""
    analysis = Analysis.of(Request.read(args, cases.data), cases, _selected(args, cases))
    stages = list(analysis.stages())
    ctx.emit(*warned(list(_warnings(analysis, stages))))
    ctx.emit(tables.case_summary(analysis), tables.encoding(analysis))
    if analysis.predictors.factors:
        ctx.emit(tables.codings(analysis))
    ctx.emit(Heading("Block 0: Beginning Block", 2), *_beginning(analysis, stages[0]))
    for number, stage in enumerate(stages, 1):
        ctx.emit(Heading(f"Block {number}: Method = {stage.block.title}", 2))
        items = _block(analysis, stage, plotted="CLASSPLOT" in args)
        ctx.emit(*(item for item in items if not isinstance(item, Table) or item.rows))
    estimates, trouble = analysis.models.fitted(stages[-1].after)
    if trouble != "complete":
        casewise = Casewise(analysis, estimates)
        if "CASEWISE" in args:
            ctx.emit(casewise.listing(args))
        casewise.save(args.keywords("SAVE"))


def _selected(args: Args, cases: Cases) -> Bools | None:
    given, include = args.get("SELECT"), args.includes_missing
    if given and len(given.items) == 1:
        # A variable alone selects the cases where it is not 0.
        return np.asarray(np.abs(cases.floats(args.variables("SELECT")[0], include=include)) > 0)
    holdout = Holdout.read(args, cases)
    return holdout.selected(cases, include=include) if holdout else None


def _warnings(analysis: Analysis, stages: list[Stage]) -> Iterator[str]:
    models = analysis.models
    for name, factor in analysis.predictors.factors.items():
        if not factor.width:
            yield f"The variable {name} is constant for the selected cases, and is left out."
    for terms in (step.terms for stage in stages for step in stage.steps):
        estimates, trouble = models.fitted(terms)
        if trouble:
            yield _TROUBLES[trouble]
        lost = np.flatnonzero(models.columns(terms) & ~estimates.model.active)
        yield from redundancies([analysis.column_name(models.design.columns[j]) for j in lost])


def _beginning(analysis: Analysis, first: Stage) -> list[Table]:
    report = tables.Report(analysis, first, {0: analysis.empty})
    if not analysis.request.constant:
        return [report.classification(), report.scores()]
    history = [report.history()] if analysis.request.prints("ITER") else []
    return [*history, report.classification(), report.coefficients(), report.scores()]


def _block(analysis: Analysis, stage: Stage, *, plotted: bool) -> Iterator[Item]:
    if not stage.steps:
        yield Text("\nNo variable met the criterion for entry.")
        return
    request, models, removal = analysis.request, analysis.models, stage.block.search.removal
    shown = {number: step.terms for number, step in enumerate(stage.steps, 1)}
    if request.prints("SUMMARY"):
        ends = (1 if stage.block.method == "BSTEP" else len(shown), len(shown))
        shown = {number: shown[number] for number in ends}
    report = tables.Report(analysis, stage, shown)
    if request.prints("ITER"):
        yield report.history()
    yield from (report.omnibus(), report.summary())
    solved = {n: terms for n, terms in shown.items() if models.fitted(terms)[1] != "complete"}
    estimated = tables.Report(analysis, stage, solved)
    if request.prints("GOODFIT"):
        yield from estimated.hosmer_lemeshow()
    yield from (report.classification(), estimated.coefficients())
    if request.prints("CORR"):
        yield from estimated.correlations()
    if removal and removal != "wald":
        yield estimated.if_removed(removal)
    yield estimated.scores()
    if removal and request.prints("SUMMARY"):
        yield report.step_summary()
    for number, terms in solved.items() if plotted else ():
        p = analysis.probabilities(models.fit(terms), analysis.sample)
        weights = analysis.sample.each_weight
        yield classplot(number, p, models.y, weights, analysis.outcome_labels, request.cut)
