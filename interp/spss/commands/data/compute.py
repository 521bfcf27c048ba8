"""COMPUTE, IF and the declaration of new variables."""

from dataclasses import replace
from typing import Any

from lark import Token, v_args

from interp.data.dataset import Variable
from interp.data.expression import NUMBER, TEXT, Node, Read, ReadAt, apply
from interp.spss import formats, names, parser, queue, slots
from interp.spss.args import Args
from interp.spss.context import SpssContext
from interp.spss.functions import catalog, strings
from interp.spss.nodes import Assignment
from interp.spss.records import new_variable
from interp.spss.semantics import Binder, kind_of, stored
from interp.spss.settings import Settings
from interp.spss.signature import command
from interp.spss.transform import steps
from interp.syntax.errors import CommandError
from interp.syntax.grammar import Grammar
from interp.syntax.nodes import Call, Expr, Group, Name, NameRange, without_commas
from interp.syntax.source import Span


@v_args(inline=True)
class _Builder(parser.SpssBuilder):
    def counter(self, index: Name, first: Expr, _: Token, last: Expr, *by: Any) -> tuple[Any, ...]:
        return index, first, last, by[-1]


GRAMMAR = Grammar(["spss", "spss_transform"], ["conditional", "loop"], _Builder())
_LONGEST_VECTOR = 1_000_000


def usual_format(ctx: SpssContext) -> formats.FieldFormat:
    return formats.named(ctx.part(Settings).format)


def target(name: Name, ctx: SpssContext) -> Variable:
    """The variable of this name, made as a numeric one if there is none."""
    found = ctx.data.find(name.name)
    if found is None:
        require_data(ctx)
        found = new_variable(names.new_names([name])[0], usual_format(ctx), ctx.data.rows)
        queue.create(ctx, found)
    return found


def require_data(ctx: SpssContext) -> None:
    if not ctx.data.variables and not ctx.part(queue.Pending).in_input_program:
        raise CommandError("no data are open", hint="use GET, or the option --data")


def checked(variable: Variable, value: Node, span: Span) -> Node:
    """The value as the variable would hold it."""
    if kind_of(variable) != value.kind:
        kinds = {TEXT: "a string", NUMBER: "a number"}
        message = (
            f"{variable.name} holds {kinds[kind_of(variable)]}, and is given {kinds[value.kind]}"
        )
        hint = "declare a new string variable with STRING first" * (value.kind == TEXT)
        raise CommandError(message, 109, span, hint)
    if not variable.is_text:
        return value
    width = formats.width_of(variable)
    fits = isinstance(value, Read | ReadAt) and value.name == variable.name
    return value if fits else apply(strings.holding(width), [value])


def _assigning(assignment: Assignment, ctx: SpssContext) -> steps.Step:
    left, right = assignment.target, assignment.value
    if isinstance(left, Name):
        variable = target(left, ctx)
        value = checked(variable, Binder(ctx).bind(right), right.span)
        return steps.Assign(steps.Name(variable.name), value)
    members = ctx.part(queue.Pending).vectors.get(left.name.lower())
    if members is None:
        return _splicing(left, right, ctx)
    if len(left.arguments) != 1:
        raise CommandError("a vector takes one index", span=left.span)
    binder, first = Binder(ctx), ctx.data[members[0]]
    value = binder.bind(right)
    checked(first, value, right.span)
    widths = tuple(formats.width_of(ctx.data[name]) for name in members if first.is_text)
    if len(set(widths)) == 1:
        value, widths = apply(strings.holding(widths[0]), [value]), ()
    index = binder.number(left.arguments[0])
    return steps.AssignElement(tuple(map(steps.Name, members)), index, value, widths)


def _splicing(left: Call, right: Expr, ctx: SpssContext) -> steps.Step:
    function, (name, *place) = catalog.identified(left)[0], left.arguments
    if not function.endswith("SUBSTR") or not isinstance(name, Name):
        raise CommandError("this cannot stand on the left of an equals sign", span=left.span)
    variable, binder = names.variable(name, ctx.data), Binder(ctx)
    splice = strings.splicing(formats.width_of(variable), in_bytes=function == "SUBSTR")
    value = apply(splice, [stored(variable), *map(binder.bind, (right, *place))], left.span)
    return steps.Assign(steps.Name(variable.name), checked(variable, value, right.span))


@command(None)
def compute(args: Args, ctx: SpssContext) -> None:
    """Create a variable or change its values."""
    queue.add(ctx, _assigning(parser.GRAMMAR.parse("assignment", args.rest), ctx))


@command(None)
def if_(args: Args, ctx: SpssContext) -> None:
    """Change a variable in the cases that meet a condition."""
    condition, assignment = GRAMMAR.parse("conditional", args.rest)
    step = _assigning(assignment, ctx)
    queue.add(ctx, steps.Branch((steps.Arm(Binder(ctx).condition(condition), (step,)),)))


@command("", harmless=True)
def execute(args: Args, ctx: SpssContext) -> None:
    """Run the waiting transformations."""
    queue.run(ctx)


@command("")
def clear_transformations(args: Args, ctx: SpssContext) -> None:
    """Drop the waiting transformations, and the variables that they would make."""
    pending = ctx.part(queue.Pending)
    data, waiting = pending.permanent or (ctx.data, pending)
    ctx.data = data.without(waiting.new_names(data))
    ctx.put(queue.Pending(awaiting=pending.awaiting))


def _declare(new: list[str], format: formats.FieldFormat, span: Span, ctx: SpssContext) -> None:
    require_data(ctx)
    for name in new:
        if ctx.data.find(name):
            raise CommandError(f"variable {name} exists already", 110, span)
    names.check_distinct(new, span)
    queue.create(ctx, *(new_variable(name, format, ctx.data.rows) for name in new))


@command(None)
def numeric(args: Args, ctx: SpssContext) -> None:
    """Declare numeric variables."""
    for listed, *details in slots.parse("detailed", args.rest):
        format = slots.format_in(details[0]) if details else usual_format(ctx)
        if format.is_text:
            raise CommandError("a numeric format is expected", span=details[0].span)
        _declare(names.new_names(listed), format, listed[0].span, ctx)


@command(None)
def string(args: Args, ctx: SpssContext) -> None:
    """Declare string variables."""
    for listed, details in slots.detailed(args.rest):
        format = slots.format_in(details)
        if not format.is_text:
            raise CommandError("a string format, such as A8, is expected", span=details.span)
        _declare(names.new_names(listed), format, listed[0].span, ctx)


def _new_members(stem: str, details: Group, ctx: SpssContext) -> list[str]:
    given = without_commas(details.items)
    counts = [parser.number(item) for item in given if parser.is_number(item)]
    written = [formats.named(i.text, i.span) for i in given if not parser.is_number(i)]
    if len(counts) != 1 or not 1 <= counts[0] <= _LONGEST_VECTOR:
        raise CommandError("the length of the vector is expected", span=details.span)
    members = [f"{stem}{number}" for number in range(1, int(counts[0]) + 1)]
    _declare(members, written[0] if written else usual_format(ctx), details.span, ctx)
    return members


@command(None)
def vector(args: Args, ctx: SpssContext) -> None:
    """Name a run of variables, so that an index can pick one."""
    for listed, source in slots.parse("vectors", args.rest):
        for name in names.new_names(listed):
            if isinstance(source, NameRange):
                variables = names.variables([source], ctx.data)
                if len({variable.is_text for variable in variables}) > 1:
                    raise CommandError("a vector cannot mix numbers and strings", span=source.span)
                members = [variable.name for variable in variables]
            else:
                members = _new_members(name, source, ctx)
            pending = ctx.part(queue.Pending)
            ctx.put(replace(pending, vectors={**pending.vectors, name.lower(): tuple(members)}))


@command("/VARIABLES=any", default="VARIABLES")
def leave(args: Args, ctx: SpssContext) -> None:
    """Let new variables keep their values from one case to the next."""
    pending = ctx.part(queue.Pending)
    listed = {variable.name for variable in args.variables_in(args.rest)}
    if old := listed.difference(pending.new_names(ctx.data)):
        raise CommandError(
            f"{min(old)} is read from the file, so it cannot be left", span=args.rest
        )
    ctx.put(replace(pending, left=pending.left | listed))
