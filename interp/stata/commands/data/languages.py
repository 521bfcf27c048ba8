"""label language. The labels of the other languages wait in characteristics, as in Stata."""

from collections.abc import Mapping
from dataclasses import replace

from interp.data.dataset import Dataset
from interp.output.items import Text
from interp.stata import varlists
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.signature import command
from interp.syntax.errors import CommandError

_LIST, _CURRENT = "_lang_list", "_lang_c"


def _exchanged(attributes: Mapping[str, str], old: str, new: str, **put: str) -> dict[str, str]:
    """Without the labels of the new language, and with these for the old one if it has a name."""
    kept = {k: v for k, v in attributes.items() if k not in (f"_lang_v_{new}", f"_lang_l_{new}")}
    return kept | {f"_lang_{kind}_{old}": text for kind, text in put.items() if text and old}


def _switched(data: Dataset, old: str, new: str, *, copy: bool = False) -> Dataset:
    """With `copy`, the labels that show stay as they are."""
    variables = [
        replace(
            v,
            label=v.label if copy else v.attributes.get(f"_lang_v_{new}", ""),
            label_set=v.label_set if copy else v.attributes.get(f"_lang_l_{new}", ""),
            attributes=_exchanged(v.attributes, old, new, v=v.label, l=v.label_set),
        )
        for v in data
    ]
    return replace(
        data.with_variables(*variables),
        label=data.label if copy else data.attributes.get(f"_lang_v_{new}", ""),
        attributes=_exchanged(data.attributes, old, new, v=data.label),
    )


@command("[name] [, new copy REName delete]")
def label_language(args: Args, ctx: StataContext) -> None:
    """List, choose, add, rename or delete the languages that the labels are in."""
    data = ctx.data
    current = data.attributes.get(_CURRENT, "default")
    known = data.attributes.get(_LIST, current).split()
    if not args.items:
        ctx.emit(Text(f"\n  Available languages: {' '.join(known)}\n  Currently set is: {current}"))
        ctx.returns(k=len(known), languages=" ".join(known), language=current)
        return
    name = varlists.check_name(args.head_text)
    if args["new"] + args["rename"] + args["delete"] > 1:
        raise CommandError("only one of new, rename and delete is allowed", 198)
    if args["new"] or args["rename"]:
        if name in known and (args["new"] or name != current):
            raise CommandError(f"language {name} already defined", 110)
    elif name not in known:
        raise CommandError(f"language {name} not defined", 111)
    if args["rename"]:
        known, current = [name if each == current else each for each in known], name
    elif args["delete"]:
        known.remove(name)
        if not known:
            raise CommandError("may not delete the only language", 198)
        following = known[0] if name == current else name
        data = _switched(data, "", following, copy=name != current)
        current = known[0] if name == current else current
    elif name != current:
        data = _switched(data, current, name, copy=args["new"] and args["copy"])
        known, current = [*known, *[name] * args["new"]], name
    marks = {_LIST: " ".join(known), _CURRENT: current}
    ctx.data = replace(data, attributes={**data.attributes, **marks}, changed=True)
