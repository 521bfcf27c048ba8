"""Stata text to AST. Lark's trees and tokens go no further than the builders."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from lark import Token, v_args

from interp.data import missing
from interp.stata.nodes import Bracketed, Command, Interaction, Operated, Option, VarItem, Weight
from interp.syntax.errors import CommandError
from interp.syntax.grammar import Builder, Grammar
from interp.syntax.nodes import (
    Call,
    Expr,
    Group,
    Item,
    Name,
    NameRange,
    Number,
    Operation,
    Quoted,
    Reference,
    Subscript,
    Word,
    is_symbol,
    span_of,
    split_at,
)
from interp.syntax.source import Span

Choice = TypeVar("Choice", bound=str)

MAX_NUMLIST = 2500
MAX_OPERATORS = 2000
MAX_DEPTH = 300
_MARKS = re.compile(r'"[^"]*"|[!~<>=]=|[-+*/^&|!~<>()\[\]]')
_WEIGHTS = {"fweight": 2, "aweight": 2, "pweight": 2, "iweight": 2, "weight": 1}
_OLD_WEIGHTS = {"frequency": "fweight", "freq": "fweight", "cellsize": "aweight"}


class _Series(NamedTuple):
    """Numbers of a numlist. After `to`, the step is set by the number before `first`."""

    first: float
    last: float
    step: float = 1
    continues: bool = False


@v_args(inline=True)
class StataBuilder(Builder):
    def string(self, token: Token) -> Quoted:
        quotes = 2 if token.startswith("`") else 1
        return Quoted(token[quotes:-quotes], self.span(token))

    def number(self, token: Token) -> Number:
        try:
            value = float(token.value)
        except ValueError:
            if token.value in missing.NAMES:
                return Number(missing.named(token.value), self.span(token))
            value = float(token.lower().replace("d", "e"))
        return Number(value if abs(value) < missing.LARGEST else math.nan, self.span(token))

    def date(self, token: Token) -> Number:
        from interp.stata.date_parsing import literal

        name, _, text = token[:-1].partition("(")
        value = literal(name[-1], text)
        if value != value:
            raise CommandError(f"{token} is not a valid date", 198, self.span(token))
        return Number(value, self.span(token))

    def period(self, token: Token) -> Call:
        """The dates of tin() stay text, since the time variable's format says how to read them."""
        name, _, dates = token[:-1].partition("(")
        span = self.span(token)
        return Call(name, tuple(Quoted(date.strip(), span) for date in dates.split(",")), span)

    def compared(self, left: Expr, operator: Token, right: Expr) -> Operation:
        return Operation(operator.value.replace(" ", ""), (left, right), self.span(left, right))

    def subscript(self, target: Expr, _: Token, indices: tuple[Expr, ...], end: Token) -> Subscript:
        return Subscript(target, indices, self.span(target, end))

    def labelled(self, text: Quoted, name: Token) -> Reference:
        return Reference(f"label {name}", text.text, self.span(text, name))

    def stored(self, token: Token) -> Reference:
        return Reference(token[0], token[2:-1].strip(), self.span(token))

    def coefficient(self, token: Token) -> Reference:
        text = "".join(token.split())
        equation, _, text = text[1:].partition("]") if text[0] == "[" else ("", "", text)
        store, _, name = text[:-1].partition("[") if text[-1] == "]" else ("_b", "", text)
        name = f"{equation}:{name}" if equation else name
        return Reference("_se" if store == "_se" else "_b", name, self.span(token))

    def name_range(self, first: Name, _: Token, last: Name) -> NameRange:
        return NameRange(first, last, self.span(first, last))

    def operated(self, operator: Token, operand: VarItem) -> Operated:
        return Operated(operator[:-1], operand, self.span(operator, operand))

    def bracketed(self, opening: Token, items: tuple[VarItem, ...], end: Token) -> Bracketed:
        return Bracketed(items, self.span(opening, end))

    def interaction(self, left: VarItem, cross: Token, right: VarItem) -> Interaction:
        return Interaction(left, right, cross == "##", self.span(left, right))

    def numbers(self, first: Number, *others: Any) -> _Series:
        last = others[-1].value if others else first.value
        if len(others) > 2:
            return _Series(first.value, last, others[1].value)
        continues = bool(others) and others[0] != "/"
        return _Series(first.value, last, -1 if last < first.value else 1, continues)


GRAMMAR = Grammar(["stata"], ["shape", "expr", "varlist", "numlist", "rows"], StataBuilder())


def check_size(span: Span, *, operators: bool = True) -> None:
    """Refuse, before parsing it, text that is well past Stata's limits on an expression."""
    if span.end - span.start <= MAX_DEPTH:
        return
    depth = count = 0
    for mark in _MARKS.finditer(*span):
        first = mark[0][0]
        depth += (first in "([") - (first in ")]")
        count += operators and first in "-+*/^&|!~<>="
        if depth > MAX_DEPTH or count > MAX_OPERATORS:
            hint = f"the limits are {MAX_OPERATORS:,} operators and {MAX_DEPTH} nested parentheses"
            raise CommandError("expression too long", 130, Span(span.source, *mark.span()), hint)


def shape(span: Span) -> tuple[Item, ...]:
    check_size(span, operators=False)
    items: tuple[Item, ...] = GRAMMAR.parse("shape", span)
    return items


def expression(span: Span) -> Expr:
    check_size(span)
    node: Expr = GRAMMAR.parse("expr", span)
    return node


def varlist(span: Span) -> tuple[VarItem, ...]:
    items: tuple[VarItem, ...] = GRAMMAR.parse("varlist", span)
    return items


def numlist(span: Span, limit: int = MAX_NUMLIST) -> list[float]:
    try:
        series: tuple[_Series, ...] = GRAMMAR.parse("numlist", span)
    except CommandError as error:
        raise CommandError("invalid numlist", 121, error.span) from None
    values: list[float] = []
    for first, last, step, continues in series:
        step = first - values[-1] if continues and values else step
        if first != first:
            values.append(first)
            continue
        if not step or last != last or step != step:
            raise CommandError("invalid numlist", 121, span)
        steps = (last - first) / step + 1e-9
        if len(values) + steps > limit:
            raise CommandError("invalid numlist has too many elements", 123, span)
        # Fifteen digits make the third of 0(.1)1 the number .3.
        values += [float(f"{first + i * step:.15g}") for i in range(math.floor(max(steps, -1)) + 1)]
    return values


def row_range(span: Span, rows: int) -> slice:
    """The rows that an `in` names."""
    ends = [
        1 if end in "fF" else rows if end in "lL" else int(end) + (rows + 1) * (int(end) < 0)
        for end in ([span.text] if span.text.isdecimal() else GRAMMAR.parse("rows", span))
    ]
    if not 1 <= ends[0] <= ends[-1] <= rows:
        raise CommandError("observation numbers out of range", 198, span)
    return slice(ends[0] - 1, ends[-1])


def command(name: str, items: Sequence[Item], rest: Span | None = None) -> Command:
    """Sorts a command's items into its clauses. Each comma switches to options or back."""
    parts = split_at(items, ",")
    clauses: dict[str, list[Item]] = {"": []}
    current, weight = clauses[""], None
    for item in (item for part in parts[::2] for item in part):
        word = item.text if isinstance(item, Word) else ""
        # A file may be called using.
        is_file = word == "using" and (len(parts[0]) == 1 or current == clauses.get("using"))
        if word in ("if", "in", "using") and not is_file:
            if word in clauses:
                raise CommandError(f"invalid '{word}'", 198, item.span)
            current = clauses[word] = [item]
        elif not isinstance(item, Group):
            current.append(item)
        elif item.bracket == "[" and not item.items and _apart(item):
            # What a program's [`weight'`exp'] comes to when there is no weight.
            current = clauses[""]
        elif found := _weight(item, item is items[0]):
            if weight:
                raise CommandError("weights specified more than once", 198, item.span)
            weight, current = found, clauses[""]
        else:
            current.append(item)
    for keyword, clause in clauses.items():
        if keyword and len(clause) == 1:
            raise CommandError("invalid syntax", 198, clause[0].span, "something is missing here")
    return Command(
        name,
        tuple(clauses[""]),
        span_of(clauses["if"][1:]) if "if" in clauses else None,
        span_of(clauses["in"][1:]) if "in" in clauses else None,
        tuple(clauses["using"][1:]) if "using" in clauses else None,
        weight,
        options([item for part in parts[1::2] for item in part]),
        rest,
    )


def options(items: Sequence[Item]) -> tuple[Option, ...]:
    found: list[Option] = []
    for item in items:
        if isinstance(item, Group) and item.bracket == "(" and found and not found[-1].argument:
            found[-1] = Option(found[-1].name, item, found[-1].span.through(item.span))
        else:
            found.append(Option(item.span.text, None, item.span))
    return tuple(found)


def _apart(item: Item) -> bool:
    return item.span.source[item.span.start - 1 : item.span.start] in ("", " ")


def _weight(group: Group, is_first: bool) -> Weight | None:
    """Brackets that open a command may be something else, as in `test [1=2]`."""
    items = group.items
    if group.bracket != "[" or len(items) < 3 or not is_symbol(items[1], "="):
        return None
    typed = _OLD_WEIGHTS.get(items[0].text, items[0].text.removesuffix("s"))
    for kind, shortest in _WEIGHTS.items():
        if kind.startswith(typed) and len(typed) >= shortest:
            return Weight(kind, span_of(items[2:]), group.span)
    if is_first:
        return None
    raise CommandError("unknown weight type", 198, items[0].span)


def text_of(items: Sequence[Item]) -> str:
    """A file name or other text: as typed, or without its quotes if it is one string."""
    single = len(items) == 1 and isinstance(items[0], Quoted)
    return items[0].text if single else span_of(items).text


@lru_cache(maxsize=4096)
def spellings(word: str) -> tuple[str, ...]:
    """The ways to type a keyword whose capitals mark its shortest abbreviation."""
    shortest = max((i + 1 for i, letter in enumerate(word) if letter.isupper()), default=len(word))
    return tuple(word[:length].lower() for length in range(shortest, len(word) + 1))


def keyword(typed: str, choices: Iterable[str]) -> str | None:
    """The first of the keywords, as given with their capitals, that `typed` spells."""
    return next((choice for choice in choices if typed in spellings(choice)), None)


def completed(typed: str, choices: Iterable[Choice], least: int = 1) -> Choice | None:
    """The first of the words that starts with `typed`, if that has at least so many letters."""
    return next((word for word in choices if len(typed) >= least and word.startswith(typed)), None)


def words(items: Sequence[Item]) -> list[list[Item]]:
    """The runs of items that no blank parts, such as the file name C:/data/a(1).dta."""
    runs: list[list[Item]] = []
    for item in items:
        last = runs[-1][-1] if runs else None
        quoted = isinstance(item, Quoted) or isinstance(last, Quoted)
        if last and last.span.end == item.span.start and not quoted:
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs
