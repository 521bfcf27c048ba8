"""outreg2 and outreg: they add the last estimates to a table in a file."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from interp.output.items import Text
from interp.output.numbers import Exponent, Fixed, Format, shown
from interp.output.table import numbered
from interp.stata import parser, style
from interp.stata.args import Args
from interp.stata.commands.describe.statistics import Described, summary_names
from interp.stata.commands.postestimate import stored
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.commands.publish import files, markup, unwritten, words
from interp.stata.commands.publish.estadd import with_beta
from interp.stata.commands.publish.estout import suffix_of
from interp.stata.commands.publish.figures import Figures, Key, part_labels, stars_for, with_effects
from interp.stata.commands.publish.outreg_table import CONSTANT, Accumulated, Column
from interp.stata.commands.publish.sheet import Sheet, Typed, as_table
from interp.stata.context import StataContext
from interp.stata.semantics import scalar_value
from interp.stata.signature import command
from interp.syntax.encoding import decode
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Group, span_of, split_at

_LAYOUT = (
    "SIDEway fmt(string) BFmt(string) AFmt(string) GROUPvar(string) Label(string) NODEPvar comma"
    " QUOte DECMark(string) less(integer) ASTERisk(string) dta dta(string)"
)
_MOST_DECIMALS = 11
_USUAL_SUMMARY = ["N", "mean", "sd", "min", "max"]
_SECONDS = {"tstat": "tstat", "pvalue": "pval", "ci": "ci", "beta": "beta"}
# Each statistic's name for Figures, the option for its decimals, and its words in the note.
_STATISTICS = {
    "coef": ("b", "bdec", "coefficients"),
    "se": ("se", "sdec", "standard errors"),
    "tstat": ("t", "tdec", "t-statistics"),
    "pval": ("p", "pdec", "pval"),
    "ci": ("ci_l", "cdec", "ci"),
    "ci_low": ("ci_l", "cdec", "ci_low"),
    "ci_high": ("ci_u", "cdec", "ci_high"),
    "beta": ("beta", "bdec", "normalized beta coefficients"),
}


@dataclass(frozen=True)
class _Significant:
    """outreg2's own format: so many digits, and one more from 1 to 1,000."""

    digits: int = 3

    def __call__(self, value: float) -> str:
        power = math.floor(math.log10(abs(value))) if value else 0
        if not value.is_integer() and not -5 < power < 6:
            return Exponent(self.digits - (power < 0))(value)
        decimals = self.digits - 1 - power if power < 0 else max(self.digits - power, 0)
        return Fixed(0 if value.is_integer() else decimals, commas=True)(value)


def _format(args: Args, option: str, place: int = 0) -> Format:
    """The last number of an option such as bdec(2 3) serves all later rows."""
    decimals = args.numbers(option) or (args.numbers("bdec") if option in ("sdec", "cdec") else [])
    decimals = decimals or args.numbers("dec") or [3] * (option == "rdec")
    digits = args.integer("auto", 3)
    if any(not 0 <= number <= _MOST_DECIMALS for number in (*decimals, digits)):
        raise CommandError(f"decimals must be between 0 and {_MOST_DECIMALS}", 198)
    if not decimals:
        return _Significant(max(digits, 1))
    return Fixed(int(decimals[min(place, len(decimals) - 1)]), commas=True)


def _listed(args: Args, name: str) -> list[str]:
    """An option's texts between commas."""
    parts = split_at(args.option_items(name), ",") if args[name] else []
    return [Typed(parser.text_of(part)) for part in parts]


def _levels(args: Args) -> list[tuple[str, str]]:
    usual = [0.01, 0.05] if args["2aster"] else [0.01, 0.05, 0.1]
    cuts = [f"{cut:g}" for cut in sorted(args.numbers("alpha")) or usual]
    symbols = _listed(args, "symbol") or ["**", "*", "+"] * args["10pct"]
    symbols = symbols or ["*" * count for count in range(len(cuts), 0, -1)]
    if len(symbols) != len(cuts):
        raise CommandError("alpha() and symbol() must have the same number of elements", 198)
    return [] if args["noaster"] else list(zip(symbols, cuts, strict=True))


def _statistics(args: Args) -> list[str]:
    usual = next((s for option, s in _SECONDS.items() if args[option]), "se")
    typed = words.words(args.option_items("stats")) or ["coef", *[usual] * (not args["nose"])]
    for name in typed:
        if name not in _STATISTICS:
            raise UnsupportedError(f"the statistic {name} of outreg2", args.inside("stats"))
    return typed


def _label(name: str, args: Args) -> str:
    if name == "_cons":
        return CONSTANT
    if not args["label"]:
        return name
    parts = part_labels(name, args.ctx.data)
    return "#".join(
        label + f" = {level}" * bool(level) + f", {meaning}" * bool(meaning)
        for label, level, meaning in parts
    )


def _wanted(key: Key, args: Args, more: Sequence[str] = ()) -> bool:
    kept = [*words.words(args.option_items("keep")), *more]
    dropped = words.words(args.option_items("drop")) + ["_cons"] * args["noconstant"]
    is_kept = not kept or key.name == "_cons" or words.matches(kept, *key)
    return is_kept and not words.matches(dropped, *key)


def _ends(statistic: str, args: Args) -> str:
    """What encloses a statistic under a coefficient."""
    square, round = (words.words(args.option_items(name)) for name in ("bracket", "paren"))
    if statistic in square or (args["bracket"] and not square and statistic not in round):
        return "" if args["noparen"] else "[]"
    return "" if args["noparen"] or (round and statistic not in round) else "()"


def _cells(model: Figures, keys: Sequence[Key], args: Args) -> Iterator[list[str]]:
    statistics, levels = _statistics(args), _levels(args)
    values = {
        name: model.values(name) for name in ("p", "ci_u", *(_STATISTICS[s][0] for s in statistics))
    }
    for place, key in enumerate(keys):
        texts: list[str] = []
        for statistic in statistics if key not in model.idle else ():
            name, option, _ = _STATISTICS[statistic]
            format = _format(args, option, place)
            text = shown(values[name].get(key, math.nan), format)
            text += f" - {shown(values['ci_u'][key], format)}" * (statistic == "ci")
            stars = stars_for(values["p"].get(key, math.nan), levels) * (statistic == "coef")
            ends = _ends(statistic, args)
            texts.append(ends[:1] + text + ends[1:] if texts else text + stars)
        yield texts or ["-", *[""] * (len(statistics) - 1)]


def _foot(posted: Posted, args: Args) -> dict[str, str]:
    def figure(value: float | str, option: str, place: int = 0) -> str:
        is_whole = not isinstance(value, str) and value % 1 == 0 and not args[option]
        return shown(value, style.COUNT if is_whole else _format(args, option, place))

    foot = {} if args["noobs"] else {"Observations": figure(posted.number("N"), "auto")}
    label, name = ("Adjusted R-squared", "r2_a") if args["adjr2"] else ("R-squared", "r2")
    if not args["nor2"] and name in posted.results.values:
        foot[label] = shown(posted.number(name), _format(args, "rdec"))
    if "N_g" in posted.results.values and not args["noni"]:
        foot[f"Number of {posted.text('ivar')}"] = figure(posted.number("N_g"), "auto")
    texts, added = _listed(args, "addtext"), split_at(args.option_items("addstat"), ",")
    if len(texts) % 2 or (args["addstat"] and len(added) % 2):
        raise CommandError("addtext() and addstat() take pairs: a label, a comma and a value", 198)
    foot |= dict(zip(texts[::2], texts[1::2], strict=True))
    for place, (title, items) in enumerate(zip(added[::2], added[1::2], strict=False)):
        value = scalar_value(parser.expression(span_of(items)), args.ctx)
        foot[Typed(parser.text_of(title))] = figure(value, "adec", place)
    scalars = words.words(args.option_items("e"))
    if scalars == ["all"]:
        scalars = [k for k, v in posted.results.values.items() if isinstance(v, float)]
    return foot | {name: figure(posted.statistic(name), "adec") for name in scalars}


def _model_columns(name: str, args: Args, more: Sequence[str]) -> Iterator[Column]:
    """A column for each equation. Free parameters, such as cut points, go under the first."""
    ctx, data = args.ctx, args.ctx.data
    with stored.activated(name, ctx):
        posted = (
            Posted(with_beta(stored.ACTIVE, ctx))
            if "beta" in _statistics(args)
            else Posted.current(ctx)
        )
        foot = _foot(posted, args)
    if args["mfx"] or "dfdx" in posted.results.values:
        if (effects := with_effects(posted)) is None:
            raise CommandError("no marginal effects found", 301, hint="run mfx first")
        posted = effects
    model = Figures(name, posted, args.level, args["eform"])
    hidden = ("base", "omitted") if args["noomitted"] else ("base",)
    every = [
        k for k in model.values("b") if model.idle.get(k) not in hidden and _wanted(k, args, more)
    ]
    estimated = [key.equation for key in every if key not in model.idle and key.equation != "/"]
    equations = list(dict.fromkeys(estimated)) or [key.equation for key in every[:1]] or [""]
    depvar = posted.text("depvar")
    title = (args["label"] and depvar in data and data[depvar].label) or depvar or "y1"
    stacked = args["onecol"] or args["long"]
    for number, group in enumerate([equations] if stacked else [[each] for each in equations]):
        keys = [
            key for key in every if key.equation in group or (key.equation == "/" and not number)
        ]
        prefixes = (
            f"{k.equation}: " * (len(group) > 1) if k.equation != "/" else "/" for k in keys
        )
        labels = [
            prefix + _label(key.name, args) for prefix, key in zip(prefixes, keys, strict=True)
        ]
        heads = _listed(args, "ctitle") or [title if len(group) == len(equations) else group[0]]
        yield Column(
            [*[name] * (name != stored.ACTIVE), *_listed(args, "cttop"), *heads],
            dict(zip(numbered(labels), _cells(model, keys, args), strict=True)),
            dict(zip(numbered(list(foot)), foot.values(), strict=True)),
        )


def _summary_columns(args: Args, more: Sequence[str]) -> Iterator[Column]:
    """For sum(log) and sum(detail): a column for each statistic of the variables."""
    kind, sample = args.text("sum"), args.sample()
    if kind not in ("log", "detail"):
        raise UnsupportedError(f"sum({kind}) of outreg2", args.inside("sum"), "use sum(log)")
    names = [v.name for v in sample.data if not v.is_text and _wanted(Key("", v.name), args, more)]
    described = [Described(sample, name, sample.groups([])) for name in names]
    known = ["N", *summary_names(detail=True)[1:]]
    heads = words.words(args.option_items("eqkeep")) or (
        known if kind == "detail" else _USUAL_SUMMARY
    )
    labels = numbered([_label(name, args) for name in names])
    for head in (head for head in heads if head not in words.words(args.option_items("eqdrop"))):
        if head not in known or not sample.size:
            raise CommandError(f"there is no statistic {head} of these observations", 198)
        format = style.COUNT if head == "N" else _format(args, "bdec")
        texts = ([shown(float(each[head.replace("N", "count")][0]), format)] for each in described)
        yield Column([*_listed(args, "cttop"), head], dict(zip(labels, texts, strict=True)))


def _notes(args: Args, names: Sequence[str]) -> list[str]:
    notes = []
    if not args["nonotes"] and not args["sum"]:
        posted, later = stored.fetch(names[-1], args.ctx), _statistics(args)[1:]
        said = " and ".join(_STATISTICS[name][2] for name in later)
        said = said.replace("t-", "z-") if posted.residual_df is None else said
        said = said.replace("standard errors", "seEform") if args["eform"] else said
        said = (
            f"Robust {said}"
            if posted.text("vcetype") == "Robust"
            else said.replace("st", "St", said.startswith("st"))
        )
        kinds = {"()": "parentheses", "[]": "brackets"}
        used = dict.fromkeys(kinds[ends] for name in later if (ends := _ends(name, args)))
        notes += [f"{said} in {' and '.join(used)}"] * bool(used)
        notes += [", ".join(f"{stars} p<{cut}" for stars, cut in _levels(args))] * bool(
            _levels(args)
        )
    return notes + _listed(args, "addnote")


def _write(sheet: Sheet, stem: str, args: Args) -> None:
    """The file that was named, and those that options ask for, beside the text file."""
    suffix = suffix_of(args)
    wanted = {suffix: None} if suffix not in ("", ".txt") else {}
    usual = {
        "word": (".rtf", ".doc", ".docx"),
        "excel": (".xml", ".xls", ".xlsx"),
        "tex": (".tex",),
    }
    wanted |= {
        kinds[0]: None for name, kinds in usual.items() if args[name] and suffix not in kinds
    }
    whole = not any(word.startswith("frag") for word in words.words(args.option_items("tex")))
    kinds = {".rtf": markup.Rtf(), ".doc": markup.Rtf(), ".csv": markup.Csv()}
    kinds |= {".tex": markup.Latex(page="" if whole else None), ".html": markup.Html(page="")}
    for ending in (*wanted, ".txt"):
        chosen = None if ending in files.OFFICE else kinds.get(ending, markup.Tabs())
        files.write(sheet, chosen, stem + ending, args.ctx, replace=True)
        args.ctx.emit(Text(stem + ending))


@command(
    "[anything] [if] [in] [using] [aweight fweight] [, REPLACE APpend Word EXCEL tex tex(string)"
    " SEE SEEOUT Label TItle(string) CTitle(string) CTTOP(string) KEEP(string) DROP(string)"
    " SORTvar(string) NOCONstant NOOBs NOR2 NONI ADJr2 NONOTes NOASter NOPAren BRacket NOSE"
    " NOOMITted se Tstat Pvalue ci BEta STats(string) EFORM LEVel(cilevel) DEC(numlist)"
    " BDec(numlist) SDec(numlist) TDec(numlist) PDec(numlist) CDec(numlist) RDec(numlist)"
    " ADec(numlist) AUTO(integer) ALPHA(numlist) SYMbol(string) ADDStat(string) ADDText(string)"
    " ADDNote(string) e(string) ONECOL LONG sum(string) EQKEEP(string) EQDROP(string)"
    " COEFastr 2aster 3aster 10pct text mfx NOLabel NOBAse PARen(string) BRacket(string)"
    f" {_LAYOUT}]",
    lacks="cross MARGin stnum(string) EQuationsA(string) sum",
    by="groups",
    instead=unwritten.instead,
)
def outreg2(args: Args, ctx: StataContext) -> None:
    """Add estimates to a table for Word, Excel or LaTeX, a column at a time."""
    args = words.with_repeats(args, addtext=",", addstat=",", addnote=",", keep=" ", drop=" ")
    args.skip_layout(_LAYOUT)
    if args.using is None:
        raise UnsupportedError("outreg2 without using")
    if not args["sum"] and (args.command.condition or args.command.rows or args.command.weight):
        raise CommandError("if, in and weights are allowed only with sum()", 101)
    if args.by and not args["sum"]:
        raise UnsupportedError("by with outreg2, other than with sum()")
    groups = [item for item in args.items if isinstance(item, Group) and item.bracket == "["]
    names = [name for group in groups for name in stored.expand(group.items, ctx)] or [
        stored.ACTIVE
    ]
    more = words.words([item for item in args.items if item not in groups])
    added = []
    if args["sum"] and args.by:
        for rows in args.by.runs.slices():
            group = Args(args.matched, ctx, replace(args.by, rows=rows))
            heading = style.by_heading(ctx.data, args.by.names, rows.start).text.partition("-> ")[2]
            columns = _summary_columns(group, more) if group.sample().size else ()
            added += [replace(c, heads=[heading, *c.heads]) for c in columns]
    elif args["sum"]:
        added += _summary_columns(args, more)
    else:
        added += [column for name in names for column in _model_columns(name, args, more)]
    stem = args.using[: len(args.using) - len(suffix_of(args))]
    earlier, table = ctx.files.target(f"{stem}.txt"), Accumulated()
    if not args["replace"] and earlier.is_file():
        table = Accumulated.read(decode(earlier.read_bytes()), f"{stem}.txt")
    elif not args["replace"] and ctx.files.target(args.using).is_file():
        hint = f"there is no {stem}.txt to add to: use the option replace"
        raise CommandError(f"file {args.using} already exists", 602, hint=hint)
    table.columns += added
    table = replace(
        table, title=" ".join(_listed(args, "title")) or table.title, notes=_notes(args, names)
    )
    sheet = table.sheet([_label(name, args) for name in words.words(args.option_items("sortvar"))])
    _write(sheet, stem, args)
    if args["see"] or args["seeout"]:
        ctx.emit(as_table(sheet))


@command(
    "[anything] [using] [, replace APpend merge merge(string) se Pvalue ci BEta eform or irr hr"
    " BDec(numlist) STARLEVels(numlist) 3aster 10pct NOASter NOSTARs NOCONStant VArlabels NOLabel"
    " CTitles(string) TItle(string) keep(string) drop(string) *]",
    lacks="MARGin MARGin(string) MARGinal STats(string) REPlay REPlay(string)",
    instead=unwritten.instead,
)
def outreg(args: Args, ctx: StataContext) -> None:
    """The forerunner of outreg2, whose table it gets here."""
    args = words.with_repeats(args)
    levels = [level / 100 for level in args.numbers("starlevels")]
    levels = levels or [0.01, 0.05] + [0.1] * (args["3aster"] or args["10pct"])
    given = [name for name in ("se", "pvalue", "ci", "beta") if args[name]][:1] or ["tstat"]
    given += [name for name in ("replace", "noconstant", "10pct") if args[name]]
    given += ["eform"] * any(args[name] for name in ("eform", "or", "irr", "hr"))
    given += ["noaster"] * (args["noaster"] or args["nostars"]) + ["label"] * args["varlabels"]
    given += [o.span.text for name in ("bdec", "title", "keep", "drop") for o in args.all(name)]
    given += [f"alpha({' '.join(map(str, levels))})"]
    if span := args.inside("ctitles"):
        given += [f"ctitle({span.text})"]
    unwritten.skip_others(args)
    if args.command.using is None:
        raise UnsupportedError("outreg without using")
    names, file = span_of(args.items).text, span_of(args.command.using).text
    ctx.run(f"outreg2 {names} using {file}, {' '.join(given)} {'word' * (not suffix_of(args))}")
