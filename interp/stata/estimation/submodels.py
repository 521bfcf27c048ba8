"""Fits of one estimation command on some of its terms, for stepwise and nestreg."""

from dataclasses import dataclass, field, replace

from interp.arrays import Bools
from interp.models.fit import Estimates
from interp.stata import lookup, parser
from interp.stata.args import Args
from interp.stata.commands.postestimate.posted import Posted
from interp.stata.estimation import posting, terms
from interp.stata.estimation.problem import Imposed, has_option, imposing
from interp.stata.estimation.terms import Written
from interp.stata.nodes import Bracketed
from interp.stata.results import SAMPLE, Estimated
from interp.stata.tables.headers import number
from interp.stats.probability.distributions import chi2_tail
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.nodes import Name, NameRange, span_of
from interp.syntax.source import Span

_COMMANDS = {
    "blogit", "bprobit", "clogit", "cloglog", "glm", "logistic", "logit", "mlogit", "nbreg",
    "ologit", "oprobit", "poisson", "probit", "regress", "tobit",
}  # fmt: skip
# By how much a fit's log likelihood may fall short of its maximum.
_SLACK = 1e-3


@dataclass(frozen=True)
class Candidate:
    """What enters or leaves as one: a variable, a factor, or a list in parentheses."""

    text: str
    written: tuple[Written, ...]

    def columns(self, estimates: Estimates) -> Bools:
        keys = set(map(terms.written_key, self.written))
        return estimates.model.active & [
            terms.term_key(column.term) in keys
            for equation in estimates.model.equations
            for column in equation.design.columns
        ]


@dataclass
class Submodels:
    """`before` and `after` are the command's text on either side of its predictors."""

    args: Args
    before: str
    after: str
    fits: dict[frozenset[Candidate], Estimates] = field(default_factory=dict)
    # The latest model that each term was tested against.
    _lacking: dict[Candidate, frozenset[Candidate]] = field(default_factory=dict)

    def text(self, chosen: list[Candidate]) -> str:
        return " ".join([self.before, *(candidate.text for candidate in chosen), self.after])

    def fit(self, chosen: list[Candidate]) -> Estimates:
        ctx, key = self.args.ctx, frozenset(chosen)
        if key not in self.fits:
            with ctx.muting():
                ctx.run(self.text(chosen))
            estimates = ctx.part(Estimated).estimates
            assert estimates
            self.fits[key] = estimates
        return self.fits[key]

    def show(self, chosen: list[Candidate]) -> None:
        """Fit and print the model, without its log."""
        self.args.ctx.run(self.text(chosen) + " nolog" * (not self.before.startswith("regress")))

    def test(self, candidate: Candidate, chosen: list[Candidate]) -> tuple[float, float]:
        """The p of one of the chosen, then its negated statistic, to order p's that underflow."""
        estimates = self.fit(chosen)
        if self.args["lr"]:
            others = [other for other in chosen if other != candidate]
            smaller, self._lacking[candidate] = self.fit(others), frozenset(others)
            statistic = 2 * (estimates.loglik - smaller.loglik)
            p = chi2_tail(statistic, estimates.rank - smaller.rank)
        else:
            wald = posting.wald_test(estimates, candidate.columns(estimates))
            statistic, p = number(wald, "F" if "F" in wald else "chi2"), wald["p"]
        return (float(p), -statistic) if p == p else (1.0, 0.0)

    def weakest(
        self, candidates: list[Candidate], chosen: list[Candidate], least: float
    ) -> tuple[Candidate, float] | None:
        """The first with the highest p, and that p, if it is `least` or more."""
        limits = {candidate: self._highest_p(candidate, chosen) for candidate in candidates}
        tests = {}
        for candidate in sorted(limits, key=limits.__getitem__, reverse=True):
            if limits[candidate] >= least:
                tests[candidate] = self.test(candidate, chosen)
                least = max(least, tests[candidate][0])
        worst = max(filter(tests.__contains__, candidates), key=tests.__getitem__, default=None)
        return (worst, least) if worst and tests[worst][0] == least else None

    def _highest_p(self, candidate: Candidate, chosen: list[Candidate]) -> float:
        """Spares most refits: a model fits no better than an earlier one that had more terms."""
        earlier = self._lacking.get(candidate)
        # A constraint lapses with one of its terms, and the smaller model may then fit better.
        if earlier is None or self.fits[earlier].constraints is not None:
            return 1.0
        if not earlier >= set(chosen) - {candidate}:
            return 1.0
        estimates = self.fit(chosen)
        statistic = 2 * (estimates.loglik - self.fits[earlier].loglik - _SLACK)
        p = float(chi2_tail(statistic, int(candidate.columns(estimates).sum())))
        return p if p == p and self.fits[earlier].converged else 1.0


def submodels(args: Args, text: Span) -> tuple[Submodels, list[Candidate]]:
    """For the estimation command in `text`, with the terms of its varlist."""
    found = lookup.find(text)
    if found is None:
        raise lookup.unknown(lookup.first_word(text))
    name, definition, rest = found
    if name not in _COMMANDS:
        raise UnsupportedError(f"{args.command.name} with {name}", lookup.first_word(text))
    inner = definition.match(name, rest).command
    if not inner.head:
        raise CommandError("varlist required", 100)
    candidates = []
    for item in parser.varlist(span_of(inner.head)):
        written = terms.written([item], args.ctx)
        if isinstance(item, Name | NameRange):
            candidates += [Candidate(term[0].name, (term,)) for term in written]
        else:
            typed = item.span.text[1:-1] if isinstance(item, Bracketed) else item.span.text
            candidates.append(Candidate(typed, tuple(written)))
    outcomes = 2 if name in ("blogit", "bprobit") else 1
    before = " ".join([name, *(outcome.text for outcome in candidates[:outcomes])])
    weight = inner.weight.span.text if inner.weight else ""
    after = " ".join([weight, ",", *(option.span.text for option in inner.options)])
    return Submodels(args, before, after), list(dict.fromkeys(candidates[outcomes:]))


def fit_whole(args: Args, text: Span) -> tuple[Estimates, Imposed]:
    """The model with all its terms, and the sample that the smaller ones are to keep to."""
    ctx = args.ctx
    with ctx.muting(), imposing(ctx, replace(ctx.part(Imposed), blocks=True)):
        ctx.run(text, args.by)
    whole = ctx.part(Estimated).estimates
    assert whole
    if by_likelihood(args) and Posted.current(ctx).is_robust:
        raise CommandError("lr not allowed with a robust variance or pweights", 198)
    return whole, Imposed(ctx.data.hidden[SAMPLE].keys() == 1)


def by_likelihood(args: Args) -> bool:
    return args["lr"] or has_option(args, "lrtable")
