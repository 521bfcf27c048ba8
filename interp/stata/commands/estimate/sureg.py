"""Seemingly unrelated regressions, and how any system of linear equations is reported."""

from collections.abc import Sequence

import numpy as np

from interp.arrays import Floats
from interp.models.design import Design
from interp.models.engine.stream import Stream
from interp.models.fit import Estimates
from interp.models.model import Equation, Model
from interp.models.regression.systems import System
from interp.models.sample import Sample
from interp.output.items import Item
from interp.output.table import Column, Ruled, Table
from interp.stata import style
from interp.stata.args import Args
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, posting
from interp.stata.estimation.estimator import estimator
from interp.stata.estimation.index import Index
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Problem
from interp.stata.results import Matrix
from interp.stata.tables import headers
from interp.stats.algebra import as_correlations
from interp.syntax.errors import CommandError, UnsupportedError


@estimator(
    "Isure corr dfk noLOg",
    weights="aweight fweight",
    head="anything",
    lacks="SMall dfk2 CONSTraints(string)",
)
def sureg(args: Args, ctx: StataContext) -> None:
    """Fit linear equations with correlated errors: sureg (y1 x) (y2 x z)."""
    equations = ancillary.equations_in(args.items, ctx)
    names = [equation.name.replace(".", "_") for equation in equations]
    if len(set(names)) < len(names):
        raise CommandError("two equations have one name", 110, hint="name one, as in (other: y x)")
    parts = ancillary.each_prepared(args, equations, "continuous", ("conventional",))
    problem = ancillary.with_outcomes(parts[0], *(part.outcome.name for part in parts))
    designs = [part.design for part in parts]
    system, n = system_of(problem, designs), problem.sample.n
    covariance = system.iterated() if args["isure"] else system.covariance
    if args["dfk"] and args["isure"]:
        raise UnsupportedError("sureg with both dfk and isure")
    left = np.sqrt(1 - np.bincount(system.owners) / n * args["dfk"])
    estimates, values, errors = solution(problem, system, names, covariance / np.outer(left, left))
    title = "Seemingly unrelated regression" + ", iterated" * args["isure"]
    table = equations_table(title, estimates, values, system, errors, n * left**2)
    footer: list[Item] = []
    if args["corr"]:
        r, pairs = as_correlations(covariance), len(names) * (len(names) - 1) // 2
        columns = [Column(name, headers.FOUR, 10) for name in names]
        shown = Table("Correlation matrix of residuals:", columns, look=Ruled(top=False), id="corr")
        chi2 = n * np.square(np.triu(r, 1)).sum()
        test = ancillary.comparison("Breusch–Pagan test of independence", values, chi2, pairs, "bp")
        footer += [shown.add_matrix(names, r), test]
    posting.post(problem, estimates, values | {"title": title}, [table], footer=footer)


def system_of(problem: Problem, designs: Sequence[Design]) -> System:
    return System(designs, problem.sample, Stream.named(problem.outcome.variables, problem.sample))


def _residuals(analysis: Analysis, rows: Sample) -> list[Floats]:
    return list(map(rows.spread, analysis.y(rows) - analysis.eta(rows)))


def solution(
    problem: Problem, system: System, names: Sequence[str], covariance: Floats
) -> tuple[Estimates, Values, Floats]:
    """With what is stored of it, and the residuals' covariance."""
    if problem.vce.robust:
        raise UnsupportedError(f"{problem.args.command.name} with a robust variance")
    b, variance, errors = system.solved(covariance)
    family = Index(statistics={"Residuals": _residuals}, has_margins=False)
    model = Model(family, tuple(map(Equation, names, system.designs)))
    estimates = Estimates.of(model, b, variance, problem.sample.n, system.loglik(errors))
    values = posting.results(problem, estimates, "") | {"ll": estimates.loglik, "k_eq": len(names)}
    values |= {"depvar": " ".join(problem.outcome.variables), "eqnames": " ".join(names)}
    values["Sigma"] = Matrix(covariance, tuple(names), tuple(names))
    return estimates, values, errors


def equations_table(
    title: str, estimates: Estimates, values: Values, system: System, errors: Floats, df: Floats
) -> Table:
    """The fit of each equation, which it also stores. `df` are the divisors of the mean squares."""
    columns = [Column("Obs", style.COUNT, 8), Column("Params", style.COUNT, 8)]
    columns += [Column("RMSE", style.COEFFICIENT, 11), Column("R-squared", headers.FOUR, 11)]
    columns += [Column("chi2", headers.TWO, 11), Column("P>chi2", headers.FOUR, 9)]
    look, sample = Ruled(18, "left", stub_bar=False), system.sample
    centred = [design.constant is not None for design in system.designs]
    means = system.y.sums(sample.weights) / sample.total * centred
    totals = system.y.mapped(lambda y, _: (y - means[:, None]) ** 2).sums(sample.weights)
    table = Table(title, columns, ["Equation"], look=look, id="equations")
    for j, equation in enumerate(estimates.model.equations):
        design, rss, total = equation.design, errors[j, j] * sample.total, totals[j]
        test = posting.wald_test(estimates, posting.slopes(estimates.model, [j]))
        own = {"rmse": np.sqrt(rss / df[j]), "r2": 1 - rss / total}
        own |= {name: headers.number(test, name) for name in ("chi2", "p")}
        count = headers.number(test, "df_m") if title else len(design.estimated)
        table.add(equation.name, [estimates.n, count, *own.values()])
        values |= {f"{name}_{j + 1}": value for name, value in (own | {"rss": rss}).items()}
    return table
