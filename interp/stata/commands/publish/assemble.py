"""Lays out estimates as a Sheet, as the options that estout and esttab share ask."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

from interp.output.numbers import Format
from interp.stata.args import Args
from interp.stata.commands.postestimate import stored
from interp.stata.commands.publish import words
from interp.stata.commands.publish.cells import Element, Filler, Layout
from interp.stata.commands.publish.figures import Figures, Key, in_order, part_labels, stars_for
from interp.stata.commands.publish.markup import Markup
from interp.stata.commands.publish.sheet import Field, Line, Raw, Row, Sheet, Typed
from interp.syntax.errors import CommandError
from interp.syntax.source import Span

_ENDS = ("prefix", "suffix")
_LABEL_OPTIONS = (
    "none Prefix(string) Suffix(string) Begin(string) End(string) span ERepeat(string)"
    " lhs(string) NOFirst NOLast Replace"
)


class Statistic(NamedTuple):
    """A row of the foot. `around` has an @ for each of the names."""

    names: Sequence[str]
    label: str
    formats: Sequence[Format]
    around: Sequence[str] = ("@",)
    star: bool = False


@dataclass(frozen=True)
class Plan:
    """What estout and esttab decide differently."""

    cells: Layout
    statistics: Sequence[Statistic]
    levels: Sequence[tuple[str, str]]
    # What heads each model: "names", "depvars", or "" for nothing.
    model_heads: str = "names"
    model_titles: Sequence[str] = ()
    numbers: bool = False
    column_labels: bool = True
    gaps: bool = False
    constant: bool = True
    labels: Mapping[str, str] = field(default_factory=dict)


class Place(NamedTuple):
    """A model, or with `unstack` one of its equations."""

    number: int
    model: Figures
    equation: str | None = None

    def key(self, key: Key) -> Key:
        return key if self.equation is None else Key(self.equation, key.name)


@dataclass(frozen=True)
class Assembler:
    models: Sequence[Figures]
    plan: Plan
    markup: Markup
    args: Args

    def _words(self, name: str) -> list[str]:
        return words.words(self.args.option_items(name))

    def _labelling(self, name: str, more: str = "") -> Args | None:
        return words.suboptions(self.args, name, f"{_LABEL_OPTIONS} {more}")

    @cached_property
    def _filler(self) -> Filler:
        return Filler(self.plan.levels, self.args.text("incelldelimiter", " "))

    @cached_property
    def _elements(self) -> list[Element]:
        return [element for row in self.plan.cells for cell in row for element in cell]

    def _keys_of(self, model: Figures) -> list[Key]:
        return [k for e in self._elements for k in self._filler.values(model, e.statistic, e.row)]

    @cached_property
    def _indicated(self) -> list[tuple[str, list[str]]]:
        """The label and the patterns of each row of indicate()."""
        given = words.suboptions(self.args, "indicate", "Labels(string)")
        groups = words.words(given.items if given else ())
        return [words.GRAMMAR.parse("indicated", Span.of(str(group))) for group in groups]

    @cached_property
    def keys(self) -> list[Key]:
        """The coefficients that are shown."""
        every = in_order([key for model in self.models for key in self._keys_of(model)])
        lists = {name: self._listed(name, every) for name in ("keep", "drop", "order")}
        dropped = [*lists["drop"], *(p for _, patterns in self._indicated for p in patterns)]
        dropped += ["_cons"] * (not self.plan.constant)
        hidden = {"base": self.args["nobaselevels"]}
        hidden["omitted"] = self.args["noomitted"] or words.OMITTED in dropped
        keys = [
            key
            for key in every
            if (not lists["keep"] or words.matches(lists["keep"], *key))
            and not words.matches(dropped, *key)
            and not all(hidden.get(m.idle.get(key, "")) for m in self._having[key])
        ]
        equations = list(dict.fromkeys(key.equation for key in keys))

        def rank(key: Key) -> tuple[int, int]:
            firsts = (i for i, p in enumerate(lists["order"]) if words.matches([p], *key))
            return equations.index(key.equation), next(firsts, len(lists["order"]))

        return sorted(keys, key=rank)

    @cached_property
    def _having(self) -> dict[Key, list[Figures]]:
        having: dict[Key, list[Figures]] = {}
        for model in self.models:
            for key in self._keys_of(model):
                having.setdefault(key, []).append(model)
        return having

    def _listed(self, name: str, keys: list[Key]) -> list[str]:
        given = words.suboptions(self.args, name, "relax")
        patterns = words.words(given.items) if given else []
        for pattern in patterns if given and name != "order" and not given["relax"] else ():
            if pattern != words.OMITTED and not any(words.matches([pattern], *k) for k in keys):
                raise CommandError(f"coefficient {pattern} not found", 111, self.args.inside(name))
        return patterns

    @cached_property
    def places(self) -> list[Place]:
        if not self.args["unstack"]:
            return [Place(number, model) for number, model in enumerate(self.models)]
        return [
            Place(number, model, equation)
            for number, model in enumerate(self.models)
            for equation in dict.fromkeys(k.equation for k in self.keys if model in self._having[k])
            or [""]
        ]

    def _cells(self, row: list[list[Element]], place: Place) -> list[list[Element]]:
        return [cell for cell in row if cell[0].shows(place.number)]

    def _width(self, place: Place) -> int:
        return max([1, *(len(self._cells(row, place)) for row in self.plan.cells)])

    def _line(self, label: str, fields: Sequence[Sequence[Field]]) -> Line:
        """From some fields for each place, which blanks fill out."""
        line = [Field(label)]
        for place, given in zip(self.places, fields, strict=True):
            rows = [self._cells(row, place) for row in self.plan.cells]
            for j, cell in enumerate(
                [*given, *[Field()] * self._width(place)][: self._width(place)]
            ):
                starred = any(e.star for row in rows for each in row[j : j + 1] for e in each)
                line.append(replace(cell, stars=cell.stars or "") if starred else cell)
        return Line(line)

    # The head.

    def _heading(self, labels: Sequence[str], groups: Sequence[object], given: Args | None) -> Line:
        """A label over each run of places that are in one group."""
        blank = self._line("", [()] * len(self.places)).fields
        fields, rules = [Field(given.text("lhs") if given else "")], ""
        start = 1
        runs = (
            list(run) for _, run in groupby(zip(groups, self.places, strict=True), lambda p: p[0])
        )
        for label, run in zip([*labels, *[""] * len(groups)], runs, strict=False):
            span = sum(self._width(place) for _, place in run)
            ends = [given.text(end).replace("@span", str(span)) if given else "" for end in _ENDS]
            fields.append(Field(label, None, blank[start].stars, span, *ends))
            if given:
                rules += given.text("erepeat").replace("@span", f"{start + 1}-{start + span}")
            start += span
        before, after = (given.text(end) if given else "" for end in ("begin", "end"))
        return Line(fields, before, rules + after)

    def _model_head(self, model: Figures, kind: str) -> str:
        depvar, data = model.posted.text("depvar"), self.args.ctx.data
        if kind == "depvars" and depvar:
            return (self.args["label"] and depvar in data and data[depvar].label) or depvar
        title = stored.title_of(model.posted) if kind != "names" or self.args["label"] else ""
        return title or model.name * (kind != "depvars")

    def head(self) -> Iterator[Line]:
        plan, by_model = self.plan, [place.number for place in self.places]
        groups = self._labelling("mgroups", "PATtern(numlist)")
        if groups and not _is_none(groups):
            starts = groups.numbers("pattern")
            codes = [sum(starts[1 : number + 1]) for number in by_model]
            yield self._heading(words.words(groups.items), codes, groups)
        if plan.numbers:
            left, right = [*self._words("numbers"), ""][:2] if self._words("numbers") else "()"
            numbers = [f"{left}{number + 1}{right}" for number in range(len(self.models))]
            yield self._heading(numbers, by_model, None)
        given = self._labelling("mlabels", "DEPvars NODEPvars TItles NUMbers NONUMbers")
        kind = plan.model_heads
        if given:
            kind = (
                "depvars" if given["depvars"] else "titles" if given["titles"] else kind or "names"
            )
        if kind and not _is_none(given):
            heads = [self._model_head(model, kind) for model in self.models]
            typed = (given and words.words(given.items)) or plan.model_titles
            heads[: len(typed)] = typed
            if given and given["numbers"]:
                heads = [f"({number}) {head}" for number, head in enumerate(heads, 1)]
            yield self._heading(heads, by_model, given)
        if any(place.equation for place in self.places) and not _is_none(self._equation_options):
            names = [self._equation_labels[place.equation or ""] for place in self.places]
            yield self._heading(names, range(len(names)), self._equation_options)
        given = self._labelling("collabels")
        if (plan.column_labels or given) and plan.cells and not _is_none(given):
            yield self._column_heads(given)

    def _column_heads(self, given: Args | None) -> Line:
        typed = words.words(given.items) if given else []
        ends = [given.text(end).replace("@span", "1") if given else "" for end in _ENDS]
        fields = []
        for place in self.places:
            rows = [self._cells(row, place) for row in self.plan.cells]
            heads = []
            for j in range(self._width(place)):
                names = [e.label or e.name for row in rows for cell in row[j : j + 1] for e in cell]
                names = [name for name in names if name != "."]
                heads.append(names[0] if len(names) == 1 else "/".join(names))
            heads[: len(typed)] = typed
            fields.append([Field(head, None, None, 1, *ends) for head in heads])
        return self._line(given.text("lhs") if given else "", fields)

    # The body.

    @cached_property
    def _equation_options(self) -> Args | None:
        return self._labelling("eqlabels", "Merge")

    @cached_property
    def _equation_labels(self) -> dict[str, str]:
        names = list(dict.fromkeys(key.equation for key in self.keys))
        typed = words.words(self._equation_options.items) if self._equation_options else []
        return {"": ""} | dict(zip(names, [*typed, *names[len(typed) :]], strict=False))

    def _label(self, key: Key) -> str:
        labels = self.plan.labels
        for name in (f"{key.equation}:{key.name}", key.name):
            if name in labels:
                return labels[name]
        if not self.args["label"]:
            return key.name
        texts = [
            value_label or f"{label}={level}" if level else label
            for label, level, value_label in part_labels(key.name, self.args.ctx.data)
        ]
        joint = self.args.text("interaction", self.markup.times)
        return Raw(joint.join(map(self.markup.text, texts))) if len(texts) > 1 else texts[0]

    def _block(self, key: Key, number: int, label: str) -> list[Line]:
        lines: list[Line] = []
        for row in self.plan.cells:
            fields = [
                [self._filler.field(c, p.model, p.key(key), number) for c in self._cells(row, p)]
                for p in self.places
            ]
            if not lines or any(element.covers(key) for cell in row for element in cell):
                lines.append(self._line("" if lines else label, fields))
        return lines

    def _blocks(self, keys: Sequence[Key], start: int) -> Iterator[list[Line]]:
        references = words.suboptions(self.args, "refcat", "Label(string) NOLabel Below")
        headings = dict(words.pairs(references.items)) if references else {}
        merged = self._equation_options and self._equation_options["merge"]
        labelling = words.suboptions(self.args, "varlabels", "BList(string) EList(string) *")
        before, after = (
            dict(words.pairs(labelling.option_items(name))) if labelling else {}
            for name in ("blist", "elist")
        )
        for number, key in enumerate(keys, start):
            label = self._label(key)
            block = self._block(key, number, f"{key.equation}:{label}" if merged else label)
            block[0] = replace(block[0], before=before.get(key.name, ""))
            block[-1] = replace(block[-1], after=after.get(key.name, ""))
            if references and key.name in headings:
                mark = "" if references["nolabel"] else references.text("label", "ref.")
                has = (p.model in self._having.get(p.key(key), ()) for p in self.places)
                extra = [self._line(headings[key.name], [[Field(mark * each)] for each in has])]
                yield from (block, extra) if references["below"] else (extra, block)
            else:
                yield block

    def body(self) -> Iterator[Row]:
        keys, options = self.keys, self._equation_options
        if self.args["unstack"]:
            keys = [Key("", key.name) for key in keys]
            keys = list(dict.fromkeys(keys)) if self.args["order"] else in_order(keys)
        gap: list[Row] = ["gap"] if self.plan.gaps else []
        rule: list[Row] = ["rule"]
        titled = not _is_none(options) and not (options and options["merge"])
        for equation, run in groupby(enumerate(keys), lambda pair: pair[1].equation):
            numbers, members = zip(*run, strict=True)
            if numbers[0]:
                yield from rule if titled and not self.args["noeqlines"] else gap
            if equation and titled:
                yield self._line(self._equation_labels[equation], [()] * len(self.places))
            for place, block in enumerate(self._blocks(members, numbers[0])):
                yield from gap * bool(place)
                yield from block
        given = words.suboptions(self.args, "indicate", "Labels(string)")
        typed = words.words(given.option_items("labels") if given else ())
        yes, no, *_ = [*typed, ""] if typed else ["Yes", "No"]
        for label, patterns in self._indicated:
            found = {
                m for key, ms in self._having.items() if words.matches(patterns, *key) for m in ms
            }
            if not found:
                raise CommandError(f"coefficient {' '.join(patterns)} not found", 111)
            marks = [[Field(yes if place.model in found else no)] for place in self.places]
            yield from (*gap, self._line(label, marks))

    # The foot.

    def foot(self) -> Iterator[Line]:
        firsts = {place.number: place for place in reversed(self.places)}.values()
        for statistic in self.plan.statistics:
            fields = [
                self._statistic(statistic, p.model) if p in firsts else [] for p in self.places
            ]
            yield self._line(statistic.label, fields)

    def _statistic(self, statistic: Statistic, model: Figures) -> list[Field]:
        posted, fields = model.posted, []
        # Text in e() was typed, as in estadd local fe "\checkmark".
        found = (
            Typed(v) if isinstance(v, str) else v for v in map(posted.statistic, statistic.names)
        )
        values = iter(zip(found, statistic.formats, strict=True))
        stars = stars_for(model.overall_p, self.plan.levels) if statistic.star else None
        for template in statistic.around:
            taken = islice(values, template.count("@"))
            parts = [Field(value if value == value else None, f, stars) for value, f in taken]
            if template != "@":
                pieces = zip(template.split("@"), [*parts, Field()], strict=False)
                text = "".join(piece + part.text for piece, part in pieces)
                parts = [Field(text * any(part.text for part in parts))]
            fields += parts
        return fields

    def sheet(self) -> Sheet:
        return Sheet(list(self.head()), list(self.body()), list(self.foot()))


def _is_none(given: Args | None) -> bool:
    return given is not None and (given["none"] or given.head_text == "none")
