"""Leaves margins and contrasts in r(), in e() if they are posted, and for marginsplot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from interp.arrays import Bools, Floats
from interp.models.postestimation.margins import covariance
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.estimation import posting
from interp.stata.estimation.report import Report
from interp.stata.results import Estimated, Postponed, Stored
from interp.stata.tables.coefficients import Inference


class Point(NamedTuple):
    """One margin. `effect` is what a slope or change is with respect to, if anything.

    `coordinates` has its `_predict` and `_at` numbers where there are several, the values that
    its at() names, and its levels of the over() variables and of its term's factors.
    """

    effect: str
    term: tuple[str, ...]
    coordinates: Mapping[str, float]
    figures: Inference


@dataclass(frozen=True)
class LastMargins:
    """A part of the State. Value labels and variable labels are in the data."""

    title: str = ""
    # What is predicted, for each value of `_predict`: `Pr(low)`.
    predictions: Sequence[str] = ()
    # Margin, dy/dx, ey/ex and so on.
    statistic: str = ""
    level: float = 95
    points: Sequence[Point] = ()
    # The variables that at() varies, in the order written, and those of over().
    varied: Sequence[str] = ()
    over: Sequence[str] = ()
    # Of the t statistics. None gives z.
    df: float | None = None
    # Whether they were contrasts, of which no points are kept.
    compared: bool = False


def leave(
    args: Args,
    analysis: Analysis,
    results: Floats,
    report: Report,
    more: Mapping[str, Stored],
    mask: Bools,
) -> None:
    """`results` has a value and its gradient for each row of the report. `mask` is the rows of
    the data that they were averaged over.
    """
    ctx, names = args.ctx, tuple(row.name for row in report.rows)
    variance = Postponed.waiting_for(partial(covariance, results, analysis.spread), names, names)
    values = posting.matrices(names, results[:, 0], variance)
    values |= {**more, "cmd": args.command.name, "est_cmd": analysis.posted.text("cmd")}
    if report.layout.df is not None:
        values["df_r"] = report.layout.df
    ctx.returns(**posting.tidy(values), level=report.layout.level)
    if args["post"]:
        del values["table"]
        ctx.put(Estimated(posting.tidy(values), report=report))
        posting.mark_sample(ctx, mask)
