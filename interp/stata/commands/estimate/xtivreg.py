"""Instrumental variables in panels, with fixed or random effects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from interp.arrays import Floats, Rows
from interp.models.centred import Centred
from interp.models.engine.stream import Stream
from interp.models.fit import Estimates
from interp.models.model import Equation, Model
from interp.models.regression.panel import Split, covariate
from interp.output.items import Entry, Item, Text
from interp.stata.args import Args
from interp.stata.commands.estimate import ivregress, panel
from interp.stata.context import StataContext
from interp.stata.estimation import posting
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.names import column_name
from interp.stata.estimation.variance import Vce
from interp.stata.tables import headers
from interp.stats.algebra import independent, inverse, sandwiched, wald
from interp.stats.probability.distributions import chi2_tail
from interp.syntax.errors import CommandError


@dataclass(frozen=True, eq=False)
class _Fit:
    """Two-stage least squares on transformed columns. Of collinear ones, the later are left out.

    In place of the columns it has short rows with the same cross-products.
    """

    x: Floats
    z: Floats
    y: Floats

    @cached_property
    def first_stage(self) -> Floats:
        return np.asarray(self.x @ self.z.T @ inverse(self.z @ self.z.T, 1e-11))

    @cached_property
    def projected(self) -> Floats:
        return np.asarray(self.first_stage @ self.z)

    @cached_property
    def bread(self) -> Floats:
        return inverse(self.projected @ self.projected.T, 1e-11)

    @cached_property
    def b(self) -> Floats:
        return np.asarray(self.bread @ (self.projected @ self.y))

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.y - self.b @ self.x)

    @property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(np.diag(self.bread)))


@dataclass(frozen=True, eq=False)
class _Columns:
    """`x` and `z` are places among a constant and the columns of `split`, whose last is y."""

    split: Split
    x: list[int]
    z: list[int]

    @cached_property
    def deviations(self) -> Stream:
        """The constant's are 0."""
        split = self.split

        def read(rows: Rows) -> Floats:
            own = [split.deviations(j, rows) for j in range(len(split.grand))]
            return np.array([0 * own[0], *own])

        return Stream(read, len(split.grand) + 1, split.sample.size).held()

    @cached_property
    def _within(self) -> Floats:
        return self.deviations.triangle().T

    def means(self, share: Floats | float) -> Stream:
        """This share of each group's. With none, the constant stays."""
        split, shares = self.split, np.broadcast_to(share, self.split.groups.count)
        constant = Stream.over(shares if np.any(share) else np.ones(len(shares)))
        return constant.beside(Stream.over(split.between).mapped(lambda x, rows: x * shares[rows]))

    def fit(self, within: float, between: Floats | float) -> _Fit:
        """To these shares of the deviations and of the groups' means, which are orthogonal."""
        roots = np.sqrt(self.split.groups.sizes)
        means = self.means(between).mapped(lambda x, rows: x * roots[rows]).triangle().T
        columns = np.hstack([within * self._within, means])
        return _Fit(columns[self.x], columns[self.z], columns[-1])

    def scores(self, fit: _Fit, between: Floats | float) -> Stream:
        """Of a fit to all of the deviations."""
        means, codes = self.means(between), self.split.groups.codes

        def read(rows: Rows) -> Floats:
            own = self.deviations.read(rows) + means.read(codes[rows])
            return np.asarray(fit.first_stage @ own[self.z] * (own[-1] - fit.b @ own[self.x]))

        return Stream(read, len(self.x), len(codes))


@estimator(
    "fe re i(varname) THeta",
    weights="",
    head="anything",
    lacks="be fd EC2sls nosa REGress first small",
)
def xtivreg(args: Args, ctx: StataContext) -> None:
    """Fit a panel model with endogenous predictors: xtivreg y x (w = z), fe."""
    name = panel.panel_of(args)
    problem = ivregress.instrumented(args, list(args.items), ("conventional",), group=[name])
    if problem.vce.kind == "robust":
        problem = replace(problem, vce=Vce("cluster", name))
    design, sample, instruments = problem.design, problem.sample, problem.instruments
    groups, n = sample.groups([name]), sample.n
    assert instruments
    if (args["fe"] and args["re"]) or not problem.nests(groups):
        raise CommandError("choose fe or re, with panels that are nested within any clusters", 198)
    every = list(dict.fromkeys([*design.estimated[:-1], *instruments.estimated[:-1]]))
    split = Split.of([*every, covariate(problem.outcome.name)], sample, groups)
    x, z = ([0, *(every.index(c) + 1 for c in d.estimated[:-1])] for d in (design, instruments))
    columns = _Columns(split, x, z)
    within = columns.fit(1, 0)
    df = n - groups.count - within.rank + 1
    if df < 1 or groups.count < 2:
        raise CommandError("insufficient observations", 2001)
    share, effect = (0.0, np.nan) if args["fe"] else _random(columns, within.rss / df)
    fit = within if args["fe"] else columns.fit(1, share)
    kept = np.diag(fit.bread) > 0
    if (kept != independent(fit.x @ fit.x.T)).any():
        raise CommandError("equation not identified", 481)
    variance = fit.bread * (fit.rss / (df if args["fe"] else n - fit.rank))
    if sandwich := problem.sandwich:
        middle = columns.scores(fit, share).middle(sandwich, sample)
        variance = sandwiched(fit.bread, middle) * (n - 1) / (n - fit.rank)
    turn = np.roll(np.eye(len(kept)), -1, axis=0)
    turn[-1, 1:] = -split.grand[: len(x) - 1]
    b, active = turn @ fit.b + split.grand[-1] * np.eye(len(kept))[-1], np.append(kept[1:], True)
    shown = design.marked(np.flatnonzero(design.active)[:-1][~kept[1:]].tolist(), "omitted")
    problem.note_omitted(design, shown)
    model = Model(Index(), (Equation("", shown),))
    estimates = Estimates.of(model, b[active], Centred(turn[active], variance), n)
    title = "Fixed-effects (within)" if args["fe"] else "G2SLS random-effects"
    values, effects = panel.Panel(problem).fits(estimates)
    values |= posting.results(problem, estimates, f"{title} IV regression")
    values |= posting.wald_test(estimates, posting.slopes(model)) | panel.group_sizes(
        groups.sizes * 1.0
    )
    values |= panel.variances(float(effects.var(ddof=1)) if args["fe"] else effect, within.rss / df)
    values |= {"ivar": name, "model": "fe" if args["fe"] else "g2sls"}
    left, footer = [Entry(""), Entry("corr(u_i, X) = 0 (assumed)")], list[Item]()
    if args["fe"]:
        left[1], r2 = headers.entry("corr(u_i, Xb)", values, "corr"), 1 - fit.rss / (fit.y @ fit.y)
        values["r2_w"] = r2 if r2 >= 0 else np.nan
    if args["fe"] and not sandwich:
        # Stata's test of this model takes in the constant, though its degrees of freedom do not.
        values["chi2"] = chi2 = wald(np.linalg.solve(turn, b), variance)[0]
        values["p"] = chi2_tail(chi2, values["df_m"])
        # Wooldridge's (1990) test compares the second stages, with and without the effects.
        pooled = columns.fit(1, 1)
        projected = (pooled.x - fit.x + fit.projected)[kept]
        first, second = (
            _Fit(projected, projected, pooled.y).rss,
            np.square(fit.y - fit.b @ fit.projected).sum(),
        )
        values["F_f"] = (first - second) / (groups.count - 1) / (fit.rss / df)
        label, with_df = "F test that all u_i=0:", values | {"df_r": df}
        footer.append(panel.effects_line(label, with_df, "F_f", groups.count - 1, headers.TWO))
    if args["theta"] and not args["fe"]:
        left += panel.thetas(values, 1 - np.asarray(share))
    inner = [column_name(c) for c in design.estimated if c not in instruments.estimated]
    values |= {
        "instd": " ".join(inner),
        "insts": " ".join(map(column_name, instruments.estimated[:-1])),
    }
    footer.append(Text(f"Endogenous: {values['instd']}\nExogenous:  {values['insts']}"))
    posting.post(
        problem,
        estimates,
        values,
        [panel.header(values, left)],
        footer=footer,
        revise=lambda rows: [*rows, *panel.components(values)],
    )


def _random(columns: _Columns, error: float) -> tuple[Floats, float]:
    """The share of each group's means that stays, and the effects' variance, by Baltagi and Chang's
    form of Swamy and Arora's method.
    """
    between, groups = columns.fit(0, 1), columns.split.groups
    if groups.count <= between.rank:
        raise CommandError("insufficient observations", 2001)
    x, sizes = between.x, groups.sizes
    repeated = columns.means(1).products(sizes**2.0)[np.ix_(columns.x, columns.x)]
    trace = np.trace(inverse(x @ x.T, 1e-11) @ repeated)
    effect = max((between.rss - (groups.count - between.rank) * error) / (sizes.sum() - trace), 0)
    return np.sqrt(error / (sizes * effect + error)), effect
