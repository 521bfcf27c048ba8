"""stepwise: chooses a model's terms by their Wald or likelihood-ratio tests."""

from interp.output.items import Text
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation.problem import imposing
from interp.stata.estimation.submodels import (
    Candidate,
    Submodels,
    fit_whole,
    submodels,
)
from interp.stata.signature import command
from interp.syntax.errors import CommandError
from interp.syntax.nodes import span_of
from interp.syntax.source import Span

_OPTIONS = "pr(real) pe(real) FORWard HIERarchical LOCKterm1 lr"


@command(
    f"[anything] [if] [in] [fweight aweight pweight iweight] [, {_OPTIONS} *]",
    prefix=True,
    by="each",
)
def stepwise(args: Args, ctx: StataContext) -> None:
    """Choose a model's terms by backward or forward selection."""
    remove, enter, text = args.real("pr", None), args.real("pe", None), _estimation(args)
    _check(args, remove, enter)
    search, candidates = submodels(args, text)
    whole, sample = fit_whole(args, text)
    for candidate in list(candidates):
        if not candidate.columns(whole).any():
            ctx.emit(Text(f"note: {candidate.text} omitted because of estimability."))
            candidates.remove(candidate)
    with imposing(ctx, sample):
        search.show(_selected(search, candidates, remove, enter))


def _estimation(args: Args) -> Span:
    """What follows the colon. The older form has none: sw logit y x, pr(.1)."""
    given = args.command
    if given.rest and (args.items or args.others or given.condition or given.rows or given.weight):
        raise CommandError("invalid syntax", 198, hint="only stepwise's options precede the colon")
    if given.rest or not args.items:
        return args.rest
    clauses = {"": span_of(args.items), "if": given.condition, "in": given.rows}
    words = [f"{word} {span.text}" for word, span in clauses.items() if span]
    words += [given.weight.span.text] if given.weight else []
    return Span.of(" ".join([*words, ",", *(option.span.text for option in args.others)]))


def _check(args: Args, remove: float | None, enter: float | None) -> None:
    if remove is None and enter is None:
        raise CommandError("at least one of pr() and pe() is required", 198)
    if args["forward"] and enter is None:
        raise CommandError("forward may not be specified without pe()", 198)
    if any(p is not None and not 0 < p < 1 for p in (remove, enter)):
        raise CommandError("pr() and pe() must be between 0 and 1", 198)
    if remove is not None and enter is not None:
        if args["hierarchical"]:
            raise CommandError("hierarchical may not be combined with both pr() and pe()", 198)
        if enter >= remove:
            raise CommandError(f"pr({remove:g}) <= pe({enter:g}) invalid", 198)


def _selected(
    search: Submodels, candidates: list[Candidate], remove: float | None, enter: float | None
) -> list[Candidate]:
    args, ctx = search.args, search.args.ctx
    locked, forward = candidates[: args["lockterm1"]], remove is None or args["forward"]
    chosen = list(locked if forward else candidates)
    start = ("term 1" if locked else "empty") if forward else "full"
    ctx.emit(Text(f"\n{'LR' if args['lr'] else 'Wald'} test, begin with {start} model:"))
    seen = {frozenset(chosen)}

    def removal() -> bool:
        free = [candidate for candidate in chosen if candidate not in locked]
        if remove is None or not free:
            return False
        found = search.weakest(free[-1:] if args["hierarchical"] else free, chosen, remove)
        if not found:
            return False
        worst, p = found
        ctx.emit(Text(f"p = {p:.4f} >= {remove:.4f}, removing {worst.text}"))
        # Stata moves the last term into the gap.
        chosen[chosen.index(worst)] = chosen[-1]
        chosen.pop()
        return True

    def entry() -> bool:
        waiting = [candidate for candidate in candidates if candidate not in chosen]
        if enter is None or not waiting:
            return False
        waiting = waiting[:1] if args["hierarchical"] else waiting
        tests = {candidate: search.test(candidate, [*chosen, candidate]) for candidate in waiting}
        best = min(tests, key=tests.__getitem__)
        # Going back to an earlier model would never end.
        if tests[best][0] >= enter or frozenset([*chosen, best]) in seen:
            return False
        ctx.emit(Text(f"p = {tests[best][0]:.4f} <  {enter:.4f}, adding {best.text}"))
        chosen.append(best)
        return True

    while removal() or entry():
        seen.add(frozenset(chosen))
    if len(seen) == 1:
        limit = f">= {enter:.4f}" if forward else f"< {remove:.4f}"
        ctx.emit(Text(f"p {limit} for all terms in model"))
    return chosen
