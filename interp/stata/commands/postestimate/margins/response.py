"""What margins averages: the predictions of predict(), or an expression() of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.data.columns import NumberColumn
from interp.data.dataset import Dataset
from interp.data.evaluate import Frame, evaluate
from interp.data.expression import NUMBER, Node, Read, walk
from interp.models.design import Factor
from interp.models.postestimation.chances import Chances
from interp.models.postestimation.margins import parts_of
from interp.models.postestimation.prediction import Points, Response
from interp.stata import parser
from interp.stata.args import Args
from interp.stata.commands.postestimate import predictions
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.commands.postestimate.options import parsed
from interp.stata.commands.postestimate.predictions import Prediction
from interp.stata.estimation.index import Index
from interp.stata.semantics import Binder
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Call, Expr, Reference
from interp.syntax.source import Span


def predicted(text: str, analysis: Analysis) -> Prediction:
    """From the options of `predict`. Its labels say how it was asked for."""
    args = parsed(
        "predict",
        text,
        predictions.options_of(analysis),
        analysis.ctx,
        predictions.lacks_of(analysis),
    )
    found = predictions.prediction(analysis, args)
    if found is None and predictions.statistic_of(analysis, args) == ("pc1", True):
        # The chance within a group depends on the other rows, so margins has another default.
        return predicted(f"pu0 {text}".strip(), analysis)
    family = analysis.family
    statistic = predictions.statistic_of(analysis, args)[0]
    if found is None and isinstance(family, Index) and statistic in family.means:
        return predicted(f"{text} {next(iter(family.responses))}".strip(), analysis)
    if found is None:
        message = "prediction is a function of possibly stochastic quantities other than e(b)"
        raise CommandError(message, 498)
    options = found.options if len(found.labels) > 1 else [text]
    labels = [f"{label}, predict({o})" for label, o in zip(found.labels, options, strict=True)]
    return replace(found, labels=labels)


def joined(parts: Sequence[Prediction]) -> Prediction:
    if len(parts) == 1:
        return parts[0]
    return Prediction(
        [label for part in parts for label in part.labels],
        _together([part.response for part in parts]),
        by_row=any(part.by_row for part in parts),
        is_linear=all(part.is_linear for part in parts),
    )


def _together(responses: list[Response]) -> Response:
    chances = [each for each in responses if isinstance(each, Chances)]
    if len(chances) == len(responses) and len({each.offsets for each in chances}) == 1:
        return replace(chances[0], places=[place for each in chances for place in each.places])
    return lambda xb, points: np.concatenate([each(xb, points) for each in responses])


def read(args: Args, analysis: Analysis, slopes: Sequence[str]) -> Prediction:
    """`slopes` are the covariates that derivatives will be taken with respect to."""
    texts = [option.argument.inside.text for option in args.all("predict") if option.argument]
    span = args.inside("expression")
    if span is None:
        return joined([predicted(text, analysis) for text in texts or [""]])
    if texts:
        raise CommandError("predict() and expression() may not be combined", 198, span)
    return expression(span, analysis, slopes)


class _Predicting(Binder):
    """Reads each predict() or xb() from a column named by its options, after a comma."""

    def bind(self, node: Expr) -> Node:
        if isinstance(node, Reference) and node.store == "_b":
            raise UnsupportedError("_b[] in expression()", node.span)
        if not (isinstance(node, Call) and node.name in ("predict", "xb")):
            return super().bind(node)
        inside = node.span.text.partition("(")[2][:-1]
        options = inside if node.name == "predict" else f"xb equation({inside})"
        return Read(f",{options}", NUMBER)


def expression(span: Span, analysis: Analysis, slopes: Sequence[str]) -> Prediction:
    node = _Predicting(analysis.ctx).number(parser.expression(span))
    columns = {part.name for part in walk(node) if isinstance(part, Read)}
    calls = {name: predicted(name[1:], analysis) for name in columns if name.startswith(",")}
    names = columns - calls.keys()
    if not names <= set(analysis.data.names):
        raise UnsupportedError("e(sample) or an operator in expression()", span)
    if names & set(slopes):
        raise UnsupportedError("a derivative of a variable that expression() names", span)
    parts = parts_of(analysis.model)

    def column(name: str, points: Points, size: int) -> Floats:
        if name not in points.held:
            return points.data[name].floats(points.rows)
        part, held = parts[name], points.held[name]
        return np.full(size, np.dot(held, part.levels) if isinstance(part, Factor) else held)

    def response(xb: Floats, points: Points) -> Floats:
        values = {name: call.response(xb, points)[0] for name, call in calls.items()}
        if isinstance(node, Read) and node.name in values:
            return np.asarray(values[node.name][None])
        values |= {name: column(name, points, xb.shape[1]) for name in names}
        hidden = {name: NumberColumn(each) for name, each in values.items()}
        return evaluate(node, Frame(Dataset(rows=xb.shape[1], hidden=hidden)))[None]

    by_row = bool(names) or any(call.by_row for call in calls.values())
    return Prediction([span.text], response, by_row=by_row)
