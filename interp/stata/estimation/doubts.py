"""Notes on a fit whose figures cannot be taken as they stand."""

from interp.arrays import Bools
from interp.models.engine.existence import divergence
from interp.models.fit import Estimates
from interp.output.items import Text
from interp.stata import style
from interp.stata.estimation.names import model_names
from interp.stata.estimation.problem import Problem
from interp.stata.results import Stored, plain_name

# The inverse hyperbolic tangent of a correlation of .9999.
_PERFECT = 5


def existence_notes(problem: Problem, estimates: Estimates, unit: float = 1) -> list[Text]:
    """Where some estimates do not exist, which Stata leaves to the reader to notice, dosps says so.

    `unit` is as for `divergence`.
    """
    runaway = divergence(estimates, problem.sample, problem.y, unit).runaway
    return runaway_notes(runaway, problem, estimates)


def check_existence(problem: Problem, estimates: Estimates) -> tuple[dict[str, Stored], list[Text]]:
    """Those notes, after Stata's count and note of completely determined rows."""
    found = divergence(estimates, problem.sample, problem.y)
    notes = runaway_notes(found.runaway, problem, estimates)
    total = found.zeros + found.others
    if problem.outcome.kind == "binary":
        values: dict[str, Stored] = {"N_cdf": found.zeros, "N_cds": found.others}
        successes = f"{found.others} success{'es' * (found.others != 1)}"
        note = f"{style.counted(found.zeros, 'failure')} and {successes} completely determined."
    elif problem.outcome.categories:
        values = {"N_cd": total}
        rows = style.counted(total, "observation")
        note = f"{rows} completely determined. Standard errors questionable."
    else:
        return {}, notes
    return values, [Text(f"Note: {note}")] * bool(total) + notes


def runaway_notes(runaway: Bools, problem: Problem, estimates: Estimates) -> list[Text]:
    """The note on the estimates that do not exist."""
    several = sum(not e.name.startswith("/") for e in estimates.model.equations) > 1
    names = [
        plain_name(name if several else name.rpartition(":")[2])
        for name, runs in zip(model_names(estimates.model), runaway, strict=True)
        if runs and not name.startswith("/")
    ]
    if not (names and estimates.converged):
        return []
    return _warning(
        problem,
        f"no finite estimate exists for {', '.join(names[:8])}{', ...' * (len(names) > 8)}.\n"
        "         The predictors settle the outcome of some rows (separation), so the\n"
        "         values and standard errors of these coefficients mean nothing.",
    )


def variance_notes(problem: Problem, estimates: Estimates) -> list[Text]:
    """Where a fit has converged, and yet its standard errors do not hold."""
    model, notes = estimates.model, list[Text]()
    if not estimates.converged:
        return notes
    if estimates.singular:
        text = "variance matrix is highly singular, so the standard errors mean nothing."
        notes += _warning(problem, text)
    for equation, place in zip(model.equations, model.slices, strict=True):
        if equation.name.startswith("/athrho") and abs(estimates.b[place.start]) > _PERFECT:
            text = "the correlation has run to 1 or -1, where errors and tests do not hold."
            notes += _warning(problem, text)
    return notes


def _warning(problem: Problem, text: str) -> list[Text]:
    """Even `quietly` lets it be said once."""
    if problem.args.ctx.muted or problem.args["notable"]:
        problem.args.ctx.notice(text, once=True)
    return [Text(f"Warning: {text}")]
