"""Gathers the lines of a Mata block into whole statements, and parses them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, Protocol

from lark import Token, Tree

from interp.stata import lookup, unsupported
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.grammar import Builder, Grammar
from interp.syntax.source import Span, Statement

_GRAMMAR = Grammar(["mata"], ["lines"], Builder())
_MARKS = re.compile(r'"[^"]*"|[][(){}]')
_DECLARED = ("class", "complex", "external", "goto", "pointer", "struct")
_LOCATED = ("effect", "leave", "choice", "loop", "counted")


class Node(Protocol):
    """A tree of Lark's: the name of a rule, and its parts."""

    data: str
    children: list[Any]


def _flattened(body: Sequence[Statement]) -> Iterator[Statement]:
    """With the braces that the reader of do-files took off."""
    for line in body:
        if line.body is None:
            yield line
        else:
            yield replace(line, text=f"{line.text} {{", body=None)
            yield from _flattened(line.body)
            yield replace(line, text="}", body=None)


def lines_of(statement: Statement, rest: Span) -> list[Statement]:
    """The Mata of a command: what follows its name, and its block."""
    colon = lookup.first_word(rest)
    text = (rest.after(colon) if colon.text == ":" else rest).text.strip()
    return list(_flattened([replace(statement, text=text)] if text else statement.body or ()))


def _opened(text: str, brackets: str) -> int:
    marks = _MARKS.findall(text)
    return sum(map(marks.count, brackets[::2])) - sum(map(marks.count, brackets[1::2]))


def _lacking(text: str) -> UnsupportedError | None:
    """For a statement that did not parse, if its first word says why."""
    word = lookup.first_word(Span.of(text))
    if word.text in _DECLARED:
        return UnsupportedError(f"Mata's {word.text}", word)
    described = unsupported.described(f"mata {word.text}")
    return UnsupportedError(described, word) if described else None


def _parsed(
    lines: Sequence[Statement], texts: Sequence[str], *, is_last: bool
) -> Node | CommandError | None:
    """None if more lines may complete it. Each inner statement is wrapped with its line."""
    text, starts = "".join(texts), [0, *accumulate(map(len, texts[:-1]))]
    try:
        tree: Tree[Any] = _GRAMMAR.parse("lines", Span.of(text))
    except CommandError as error:
        at = error.span.start if error.span else 0
        if not is_last and at >= len(text.rstrip()):
            return None
        error.hint = "dosps has no pointers, structures, classes or complex numbers in Mata"
        fault = _lacking(text[text.rfind("\n", 0, at) + 1 :]) or error
        fault.statement = lines[bisect_right(starts, at) - 1]
        return fault
    for node in list(tree.iter_subtrees()):
        # Lark's own strings are slow to compare.
        node.data = str(node.data)
        if node.data not in _LOCATED:
            continue
        if first := next(node.scan_values(lambda part: isinstance(part, Token)), None):
            line = lines[bisect_right(starts, first.start_pos) - 1]
            node.set("located", [line, Tree(node.data, node.children)])
    return tree


def statements(
    lines: Sequence[Statement], expand: Callable[[str], str]
) -> Iterator[tuple[Statement, Node | CommandError | None]]:
    """Each with its first line. A command such as `mata clear` has no tree.

    A line is expanded only when it is needed, since the one before it may set its macros.
    """
    waiting: list[Statement] = []
    texts: list[str] = []
    brackets = braces = 0
    for number, line in enumerate(lines, 1):
        # Within brackets a star multiplies, where the reader of do-files took it for a comment.
        is_product = not line.text and brackets > 0 and line.listing.lstrip().startswith("*")
        own = expand(line.listing if is_product else line.text)
        if not waiting and lookup.first_word(Span.of(own)).text == "mata":
            yield replace(line, text=own), None
            continue
        brackets, braces = brackets + _opened(own, "()[]"), braces + _opened(own, "{}")
        waiting.append(line)
        texts.append(own + (" " if brackets > 0 else "\n"))
        following = next((lines[i].text for i in range(number, len(lines)) if lines[i].text), "")
        goes_on = brackets + braces > 0 or lookup.first_word(Span.of(following)).text == "else"
        if not (goes_on and following) and (
            found := _parsed(waiting, texts, is_last=not following)
        ):
            yield waiting[0], found
            waiting, texts, brackets, braces = [], [], 0, 0


def names(rule: str, tree: Node, line: Statement) -> Iterator[tuple[str, Statement]]:
    """The function of each "called" or of each "definition", with its line."""
    line = tree.children[0] if tree.data == "located" else line
    if tree.data == rule:
        yield tree.children[0 if rule == "called" else -3].value, line
    for child in tree.children:
        if isinstance(child, Tree):
            yield from names(rule, child, line)
