"""mtable, mgen, mchange and mlincom: the add-ons of Long and Freese that work through margins."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from interp.arrays import Floats
from interp.data.columns import NumberColumn
from interp.models.design import Factor
from interp.models.postestimation.margins import parts_of
from interp.output.numbers import Fixed, in_full
from interp.output.table import Column, Ruled, Table
from interp.stata import parser, store, varlists
from interp.stata.args import Args
from interp.stata.commands.describe.layouts import level_names
from interp.stata.commands.postestimate.analysis import Analysis, moments_of
from interp.stata.commands.postestimate.margins.posting import LastMargins
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.context import StataContext
from interp.stata.programming import words
from interp.stata.results import Estimated, Matrix, Returned
from interp.stata.signature import command
from interp.stats.inference import Estimate
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Expr, Number, Operation, span_of

_LAYOUT = (
    "DECimals(integer) STATistics(string) STATS(string) ci NOCI title(string) BRIEF width(integer)"
    " ROWName(string) ROWEQnm(string) ESTName(string) COLEQnm(string) NOROWnumbers ATVars(string)"
    " ATRight below right clear add long wide DETails COMMANDs TWIDth(integer) PREDLabel(string)"
)
_STATISTICS = {"change": "Change", "pvalue": "p-value", "se": "Std. err.", "zvalue": "z"}
_STATISTICS |= {"ll": "LL", "ul": "UL", "from": "From", "to": "To"}
_AMOUNTS = ("one", "sd", "marginal", "binary", "range")
_RISE = np.array([-1.0, 1.0])


def _margins(args: Args, more: str = "", head: str = "") -> None:
    """With the options that are not the add-on's own."""
    outcomes = [f"predict(outcome({each}))" for each in words.split(args.text("outcome"))]
    options = " ".join([*(option.span.text for option in args.others), *outcomes, more])
    args.ctx.run(f"margins {head} {args.qualifiers}, {options}")


@command(f"[anything] [if] [in] [, OUTcome(string) {_LAYOUT} *]", lacks="pr(string)")
def mtable(args: Args, ctx: StataContext) -> None:
    """Predictions at given values, in the table of margins."""
    _margins(args, head=span_of(args.items).text)


@command(
    f"[if] [in] [, stub(name) replace OUTcome(string) {_LAYOUT} *]",
    lacks="pr(string) MEANPred PREDName(string)",
)
def mgen(args: Args, ctx: StataContext) -> None:
    """Put predictions, their limits and the values of at() in new variables, for a graph."""
    analysis = Analysis.of(args)
    with ctx.muting():
        _margins(args)
    last, stub = ctx.part(LastMargins), args.text("stub", "_")
    levels = analysis.outcome.categories * (analysis.outcome.kind in ("ordered", "unordered"))
    suffixes = words.split(args.text("outcome")) or [in_full(level) for level in levels]
    if analysis.outcome.kind == "binary":
        suffixes = ["1"]
    if any(option.name.startswith("pr") for option in args.others) or last.compared:
        raise UnsupportedError("mgen with predict() or contrasts")
    kind = "pr" if suffixes else "xb" if analysis.is_linear else "mu"
    made: dict[str, Sequence[float] | Floats] = {}
    cumulative: float | Floats = 0.0
    for number, suffix in enumerate(suffixes or [""], 1):
        points = [p for p in last.points if p.coordinates.get("_predict", 1) == number]
        values, *_, lower, upper = np.array([point.figures for point in points]).T
        changes = "d_" * any(point.effect for point in points)
        made |= {f"{changes}{kind}{suffix}": values, f"ll{suffix}": lower, f"ul{suffix}": upper}
        made |= {name: [point.coordinates[name] for point in points] for name in last.varied}
        if len(levels) and not args["outcome"] and not changes:
            made[f"Cpr{suffix}"] = cumulative = cumulative + values
    for name, figures in made.items():
        new = stub + name
        if not (args["replace"] and new in ctx.data):
            varlists.check_new(new, ctx)
        ctx.data = ctx.data.extended(max(ctx.data.rows, len(figures)))
        column = np.append(figures, np.full(ctx.data.rows - len(figures), np.nan))
        label = ctx.data[name].label if name in last.varied else args.text("predlabel")
        ctx.data = ctx.data.with_variables(store.number_variable(new, column, ctx, label=label))
    ctx.run(f"summarize {' '.join(stub + name for name in made)}")


def _left(ctx: StataContext) -> Posted:
    return Posted(Estimated(ctx.part(Returned).values))


def _asked(args: Args) -> list[str]:
    typed = words.split(args.text("statistics", args.text("stats"))) or ["change", "pvalue"]
    longer = {"ci": ["change", "ll", "ul"], "all": list(_STATISTICS), "est": ["change"]}
    names = [name for word in typed for name in longer.get(word, [word])]
    found = [parser.completed(name, _STATISTICS) for name in names]
    if None in found:
        raise UnsupportedError(f"the statistic {names[found.index(None)]}")
    return list(dict.fromkeys(filter(None, found)))


def _figures(posted: Posted, weights: Floats, level: float) -> dict[str, Floats]:
    """Of some combinations of the margins, one to a row of the weights."""
    used = np.flatnonzero(weights.any(axis=0))
    weights, b, variance = weights[:, used], posted.b[used], posted.variance[np.ix_(used, used)]
    errors = np.sqrt(np.maximum(np.sum(weights @ variance * weights, axis=1), 0))
    found = Estimate(weights @ b, np.where(errors > 0, errors, np.nan), posted.residual_df)
    ends = [np.maximum(sign * weights, 0) @ b for sign in (-1, 1)]
    ends = ends if (weights < 0).any() else [errors * np.nan] * 2
    values = (found.value, found.p, errors, found.t, *found.interval(level), *ends)
    return dict(zip(_STATISTICS, map(np.asarray, values), strict=True))


def _changes(name: str, analysis: Analysis, args: Args) -> Iterator[tuple[str, str, Floats]]:
    """Each change of a variable, with options of margins and the weights of those margins."""
    part, fixed = parts_of(analysis.model)[name], args.text("at")
    held = "(mean) _all " * args["atmeans"] + fixed

    def at(*values: object) -> str:
        return " ".join(f"at({held} {name}={value})" for value in values)

    if isinstance(part, Factor):
        labels = level_names(analysis.data, name, NumberColumn.of(part.levels))
        every, unit = at(*map(int, part.levels.tolist())), np.eye(len(labels))
        for i, j in combinations(range(len(labels)), 2):
            yield f"{labels[j]} vs {labels[i]}", every, unit[j] - unit[i]
        return
    sample = analysis.sample.where(args.mask()[analysis.sample.rows])
    moments, delta = moments_of(sample.floats(name), sample), args.real("delta", None)
    if delta == 0:
        raise CommandError("delta() may not be 0", 198)
    steps = {"one": ("+1", 1.0), "sd": ("+delta", delta) if delta else ("+SD", float(moments.sd))}
    start = repr(float(moments.mean)) if args["atmeans"] else name
    for typed in words.split(
        args.text("amount", "one sd marginal").replace("all", " ".join(_AMOUNTS))
    ):
        amount = parser.completed(typed, _AMOUNTS)
        if amount in steps:
            label, step = steps[amount]
            low = -step / 2 * args["centered"]
            moved = (f"generate({start} + {shift!r})" for shift in (low, low + step))
            yield label + " centered" * args["centered"], at(*moved), _RISE
        elif amount == "marginal":
            yield "Marginal", f"dydx({name})" + f" at({held})" * bool(held), np.ones(1)
        elif amount:
            limits = (0, 1) if amount == "binary" else (moments.minimum, moments.maximum)
            yield "0 to 1" if amount == "binary" else "Range", at(*map(float, limits)), _RISE
        else:
            raise UnsupportedError(f"amount({typed}) of mchange")


@command(
    "[anything] [if] [in] [, at(string) ATMEANS AMount(string) delta(real) CENTERed UNCENTERed"
    f" OUTcome(string) Level(cilevel) {_LAYOUT}]",
    lacks="trim(integer) pr(string) PREDict(string)",
)
def mchange(args: Args, ctx: StataContext) -> None:
    """The average change in the predictions as each variable changes."""
    analysis = Analysis.of(args)
    parts = parts_of(analysis.model)
    names = varlists.names_in(span_of(args.items), ctx) if args.items else list(parts)
    asked, rows = _asked(args), []

    @lru_cache(maxsize=1)
    def margins(options: str) -> tuple[Posted, Sequence[str]]:
        with ctx.scratch(), ctx.muting():
            _margins(args, options)
            return _left(ctx), ctx.part(LastMargins).predictions

    for name in names:
        if name not in parts:
            raise CommandError(f"{name} is not in the model", 111)
        if any(item.text == name for item in args.option_items("at")):
            raise UnsupportedError("mchange of a variable that at() fixes", args.inside("at"))
        for label, options, each_outcome in _changes(name, analysis, args):
            posted, heads = margins(options)
            weights = np.kron(np.eye(len(heads)), each_outcome)
            if weights.shape[1] != len(posted.b):
                raise CommandError("at() takes one value for each variable", 198, args.inside("at"))
            rows.append((name, label, _figures(posted, weights, args.level)))
    if not rows:
        raise CommandError("the model has no variable to change", 111)
    format, wide = Fixed(min(max(args.integer("decimals", 3), 0), 12)), len(heads) > 1
    titles = heads if wide else [_STATISTICS[each] for each in asked]
    columns = [Column(title, format, max(11, len(title) + 2)) for title in titles]
    title = f"{analysis.command}: Changes in {'Pr(y)' if wide else heads[0]}"
    table = Table(title, columns, [""], look=Ruled(12, "left"), id="mchange")
    for name, label, figures in rows:
        if not wide:
            table.add((name, label), [float(figures[each][0]) for each in asked])
        for each in asked * wide:
            table.add(
                (name, label if each == "change" else f"  {_STATISTICS[each]}"),
                figures[each].tolist(),
            )
    ctx.emit(table)
    changes = np.array([figures["change"] for *_, figures in rows])
    labels = tuple(f"{name}:{label.replace(':', ' ')}" for name, label, _ in rows)
    ctx.returns(changes=Matrix(changes, labels, tuple(f"c{j + 1}" for j in range(len(heads)))))


def _weights(node: Expr, count: int) -> Floats:
    if isinstance(node, Number) and node.value in range(1, count + 1):
        return np.asarray(np.eye(1, count, int(node.value) - 1))
    if isinstance(node, Operation) and node.operator in "+-":
        *first, last = (_weights(operand, count) for operand in node.operands)
        return np.asarray(sum(first) + last * (-1 if node.operator == "-" else 1))
    raise CommandError(f"add and subtract the numbers of the margins, 1 to {count}", 198, node.span)


@command(f"[anything] [, Level(cilevel) NOTABle {_LAYOUT}]")
def mlincom(args: Args, ctx: StataContext) -> None:
    """Add and subtract posted margins by their numbers: mlincom (4 - 3) - (2 - 1)."""
    if not args.items:
        return
    posted = Posted.current(ctx)
    if not posted.text("est_cmd"):
        raise CommandError(
            "last margins not found", 301, hint="give margins or mtable the option post"
        )
    weights = _weights(parser.expression(span_of(args.items)), len(posted.b))
    figures, shown = _figures(posted, weights, args.level), ("change", "pvalue", "se", "ll", "ul")
    format = Fixed(min(max(args.integer("decimals", 3), 0), 12))
    columns = [Column(_STATISTICS[each].replace("Change", "lincom"), format, 11) for each in shown]
    table = Table("", columns, [""], look=Ruled(), id="mlincom")
    table.add(args.text("rowname", "1"), [float(figures[each][0]) for each in shown])
    ctx.emit(table)
    ctx.returns(est=figures["change"][0], se=figures["se"][0], p=figures["pvalue"][0])
