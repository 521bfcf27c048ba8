"""Wald tests and combinations of coefficients: test, testparm, testnl, lincom and nlcom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from interp.arrays import Floats
from interp.models.postestimation.hypotheses import Adjustment, WaldTest, adjusted, wald_test
from interp.models.postestimation.margins import covariance
from interp.output.items import Entry, Summary, Text
from interp.output.numbers import WHOLE, Fixed
from interp.output.table import Cell, Column, Ruled, Table
from interp.stata import parser, varlists
from interp.stata.args import Args
from interp.stata.commands.postestimate import constraints
from interp.stata.commands.postestimate.constraints import Linear, specifications
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.context import StataContext
from interp.stata.estimation import posting, report, terms
from interp.stata.results import Estimated, Matrix, Returned, plain_name
from interp.stata.signature import command
from interp.stata.tables import coefficients as tables
from interp.syntax.errors import CommandError
from interp.syntax.nodes import Expr, Item, Operation, Word, is_symbol, span_of

EFORMS = {option: eform.title for option, eform in report.EFORMS.items()} | {"hr": "Haz. ratio"}


@dataclass(frozen=True, eq=False)
class LastTest:
    """The constraints that `accumulate` adds to, and the e(b) that they are about."""

    rows: Sequence[Floats] = ()
    b: Matrix | None = None


def residual_df(posted: Posted, args: Args) -> float | None:
    df = args.real("df", posted.residual_df)
    if df is not None and not df > 0 and args["df"]:
        raise CommandError("df() must be positive", 198, args.inside("df"))
    return df


def _tested(results: Floats, posted: Posted, args: Args) -> WaldTest:
    """`results` has a row for each hypothesis: a value that should be 0, and its gradient."""
    test = wald_test(results[:, 0], covariance(results, posted.spread), residual_df(posted, args))
    return test.for_survey() if posted.is_survey and not args["nosvyadjust"] else test


def _report(results: Floats, posted: Posted, args: Args) -> None:
    ctx, test = args.ctx, _tested(results, posted, args)
    for place in np.flatnonzero(~test.kept):
        ctx.emit(Text(f"       Constraint {place + 1} dropped"))
    if "mtest" in args.matched.options:
        ctx.emit(_one_by_one(results, test, posted, args))
    else:
        ctx.emit(test_summary(test))
    kind = "chi2" if test.residual_df is None else "F"
    more = {} if test.residual_df is None else {"df_r": test.residual_df}
    ctx.returns(**{kind: test.statistic}, **more, df=test.df, p=test.p, drop=not test.kept.all())


def test_summary(test: WaldTest) -> Summary:
    label, kind = f"chi2({test.df:3})", "chi2"
    if test.residual_df is not None:
        label, kind = f"F({test.df:3},{WHOLE(test.residual_df):>6})", "F"
    entries = [
        Entry(label, Cell(test.statistic, Fixed(2, suffix="  "))),
        Entry(f"Prob > {kind}", Cell(test.p, Fixed(4))),
    ]
    return Summary(entries, labels_right=True, label_width=20, value_width=9, id="test")


def _one_by_one(results: Floats, joint: WaldTest, posted: Posted, args: Args) -> Table:
    typed = args.text("mtest") or "noadjust"
    methods: tuple[Adjustment, ...] = get_args(Adjustment)
    method = parser.completed(typed, methods)
    if method is None:
        raise CommandError(f"mtest({typed}) not allowed", 198, args.inside("mtest"))
    tests = [_tested(row[None], posted, args) for row in results]
    p = np.full(len(tests), np.nan)
    made = [test.df > 0 for test in tests]
    p[made] = adjusted(np.array([test.p for test in tests])[made], method)
    head = "chi2" if joint.residual_df is None else f"F(df,{WHOLE(joint.residual_df)})"
    columns = [Column(head, Fixed(2), 12), Column("df", WHOLE, 7), Column("p", Fixed(4), 11)]
    words = "Unadjusted" if method == "noadjust" else f"{method.capitalize()}-adjusted"
    table = Table("", columns, [""], captions=[f"* {words} p-values"], look=Ruled(6), id="test")
    for number, (test, each) in enumerate(zip(tests, p, strict=True), 1):
        table.add(f"({number})", [test.statistic, test.df, Cell(each, mark="*")])
    table.add("All", [joint.statistic, joint.df, Cell(joint.p, mark=" ")], rule=True)
    return table


def _at_estimates(rows: Sequence[Floats], posted: Posted) -> Floats:
    """The value and the gradient of each linear combination."""
    matrix = np.array(rows)
    return np.column_stack([matrix @ np.append(posted.b, 1), matrix[:, :-1]])


def _test_linear(rows: Sequence[Floats], linear: Linear, args: Args, *, run: bool = True) -> None:
    posted = linear.posted
    if not rows:
        raise CommandError("no coefficients to test", 111)
    adjusts = posted.is_survey and not args["nosvyadjust"]
    args.ctx.emit(Text("\nAdjusted Wald test\n" * adjusts + linear.listing(rows)))
    args.ctx.put(LastTest(rows, posted.matrix("b")))
    if run:
        _report(_at_estimates(rows, posted), posted, args)


@command(
    "[anything] [, Accumulate NOTest COMmon CONStant Mtest Mtest(string) df(real) NOSVYadjust]",
    lacks="Coef MINimum matvlc(name) Symbolic SHOWorder test(name)",
)
def test(args: Args, ctx: StataContext) -> None:
    """Test linear hypotheses about the coefficients."""
    linear, last = Linear(Posted.current(ctx), ctx), ctx.part(LastTest)
    earlier = last.rows if last.b is linear.posted.matrix("b") else ()
    if not args.items and not earlier:
        raise CommandError("last test not found", 302)
    rows = list(earlier) if args["accumulate"] or not args.items else []
    for items in specifications(args.items) if args.items else ():
        rows += _whole_terms(items, linear) or linear.constraints(
            items, common=args["common"], constant=args["constant"]
        )
    _test_linear(rows, linear, args, run=not args["notest"])


def _whole_terms(items: Sequence[Item], linear: Linear) -> list[Floats]:
    """For `test i.race`, every level of the factor. After anova, a term's partial test."""
    posted = linear.posted
    if not all(isinstance(item, Word) for item in items):
        return []
    if posted.text("sstype") and all(set(item.text).isdisjoint(".+-*/") for item in items):
        from interp.stata.commands.postestimate.margins.contrast import term_gradients

        return [np.append(row, 0) for row in term_gradients(span_of(items), linear.ctx)]
    if not any(item.text.startswith("i.") for item in items):
        return []
    places = _places(terms.written(parser.varlist(span_of(items)), linear.ctx), posted)
    return [linear.unit(place) for place in places]


def _places(written: Sequence[terms.Written], posted: Posted) -> list[int]:
    """Those of the estimated coefficients that belong to the terms."""

    def belongs(name: str, term: terms.Written) -> bool:
        parts = plain_name(name).rpartition(":")[2].split("#")
        split = (part.partition(".") for part in parts)
        levels = {variable: float(level) for level, _, variable in split if level.isdigit()}
        found = [(variable, True) for variable in levels]
        found = sorted(found + [(part, False) for part in parts if not part[0].isdigit()])
        return found == sorted((use.name, bool(use.factor)) for use in term) and all(
            not use.levels or levels[use.name] in use.levels for use in term
        )

    estimated = np.flatnonzero(posted.errors > 0).tolist()
    return [j for j in estimated if any(belongs(posted.names[j], term) for term in written)]


@command("varlist(fv ts) [, Equal EQuation(string) df(real) NOSVYadjust]")
def testparm(args: Args, ctx: StataContext) -> None:
    """Test that the coefficients of some terms are all zero, or all equal."""
    linear = Linear(Posted.current(ctx), ctx)
    posted = linear.posted
    places = _places(terms.written(args.varlist, ctx), posted)
    if args["equation"] or args["equal"]:
        equation = posted.equation(args.text("equation", "#1"), args.inside("equation"))
        places = [j for j in places if posted.names[j].rpartition(":")[0] == equation]
    if not places:
        message = "no such variables;\nthe specified varlist does not identify any testable"
        raise CommandError(f"{message} coefficients", 111)
    rows = [linear.unit(place) for place in places]
    _test_linear([row - rows[0] for row in rows[1:]] if args["equal"] else rows, linear, args)


@command("anything [, Mtest Mtest(string) df(real) NOSVYadjust ITERate(integer)]")
def testnl(args: Args, ctx: StataContext) -> None:
    """Test nonlinear hypotheses about the coefficients."""
    posted = Posted.current(ctx)
    differences: list[Expr] = []
    lines = [""]
    for items in specifications(args.items):
        (first, *others), equal = constraints.stated(span_of(items))
        if not equal:
            raise CommandError("testnl takes equations, as in _b[x]/_b[z] = 1", 198, span_of(items))
        for other in others:
            differences.append(Operation("-", (first, other), span_of(items)))
            lines.append(f"  ({len(differences)})  {span_of(items).text}")
    results = constraints.linearized(differences, ctx)
    ctx.emit(Text("\n".join(lines)))
    given = args if args["df"] or posted.is_survey else None
    _report(results, posted if given else _without_df(posted), args)


def _without_df(posted: Posted) -> Posted:
    """Nonlinear tests are large-sample ones, even after least squares."""
    values = {name: value for name, value in posted.results.values.items() if name != "df_r"}
    return Posted(replace(posted.results, values=values))


@command(f"anything [, or IRr RRr hr EForm df(real) {report.DISPLAY_OPTIONS}]")
def lincom(args: Args, ctx: StataContext) -> None:
    """Estimate a linear combination of the coefficients."""
    linear = Linear(Posted.current(ctx), ctx)
    posted, stated = linear.posted, constraints.stated(span_of(args.items))
    if stated.equal or len(stated.expressions) > 1:
        raise CommandError("lincom takes one expression, without an equals sign", 198)
    row = linear.combination(stated.expressions[0])
    ctx.emit(Text(linear.listing([row])))
    result = _at_estimates([row], posted)
    title = next((title for name, title in EFORMS.items() if name in args.matched.options), "")
    title = title or "Odds ratio" * (posted.text("cmd") == "logistic")
    layout = tables.Layout(
        posted.text("depvar"), title or "Coefficient", df=residual_df(posted, args)
    )
    layout = replace(report.layout_with_options(layout, args), exponentiated=bool(title))
    rows = tables.coefficients(["(1)"], result[:, 0], covariance(result, posted.spread))
    ctx.emit(tables.coefficient_table(rows, ctx.data, layout))
    value, error, statistic, p, lower, upper = tables.inference(rows[0], layout)
    more = {"z": statistic} if layout.df is None else {"t": statistic, "df": layout.df}
    ctx.returns(estimate=value, se=error, p=p, lb=lower, ub=upper, level=layout.level, **more)


@command(f"anything [, post df(real) ITERate(integer) EForm {report.DISPLAY_OPTIONS}]")
def nlcom(args: Args, ctx: StataContext) -> None:
    """Estimate nonlinear combinations of the coefficients, by the delta method."""
    posted, named = Posted.current(ctx), {}
    for number, items in enumerate(specifications(args.items), 1):
        name = f"_nl_{number}"
        if len(items) > 2 and is_symbol(items[1], ":"):
            name, items = varlists.check_name(items[0].text, items[0].span), items[2:]
        if name in named:
            raise CommandError(f"the name {name} is used twice", 198)
        named[name] = span_of(items)
    results = constraints.linearized([parser.expression(span) for span in named.values()], ctx)
    values = posting.matrices(tuple(named), results[:, 0], covariance(results, posted.spread))
    values |= {"cmd": "nlcom", "N": posted.number("N"), "depvar": posted.text("depvar")}
    if args["df"]:
        values["df_r"] = residual_df(posted, args) or np.nan
    if not args["noheader"]:
        ctx.emit(Text("".join(f"\n{name:>12}: {span.text}" for name, span in named.items())))
    estimated = Estimated(posting.tidy(values))
    estimated = replace(estimated, report=report.report_of(estimated))
    report.show(ctx, args, estimated)
    kept = {name: values[name] for name in ("b", "V", "N")}
    ctx.returns(**ctx.part(Returned).values, **kept)
    if args["post"]:
        ctx.put(estimated)
