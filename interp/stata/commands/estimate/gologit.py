"""The add-on gologit2: an ordered logit whose slopes may differ from cut to cut."""

from dataclasses import replace

import numpy as np

from interp.arrays import Floats
from interp.models.families.latent import Unparallel
from interp.models.families.links import LOGIT, PROBIT
from interp.models.fit import Estimates, fit
from interp.models.model import Equation, Model
from interp.models.postestimation import prediction
from interp.output.items import Text
from interp.stata import parser, style
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.estimation import ancillary, doubts, maximum, posting, terms
from interp.stata.estimation.estimator import ml_estimator
from interp.stata.estimation.names import column_name
from interp.stata.estimation.problem import Problem, prepare
from interp.stata.results import Matrix
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient
from interp.stats.algebra import wald
from interp.stats.probability.distributions import chi2_tail
from interp.syntax.errors import CommandError, UnsupportedError

_MOST_OUTCOMES = 20


@ml_estimator(
    "Pl Pl(string) NPl NPl(string) AUTOfit AUTOfit(real) LINK(string) LRForce or",
    lacks="Gamma Gamma(name) STOre(name) svy v1 force NOLabel CONSTraints(string) from(string)",
)
def gologit2(args: Args, ctx: StataContext) -> None:
    """Fit a generalized ordered logit, in which pl() or autofit keeps some slopes parallel."""
    link = parser.keyword(args.text("link", "logit"), ["Logit", "Probit"])
    if link is None or args["constraints"] or args["from"]:
        raise UnsupportedError("gologit2 with constraints(), from() or a link but logit and probit")
    if args["pl"] + args["npl"] + args["autofit"] > 1:
        raise CommandError("only one of pl, npl and autofit may be specified", 198)
    problem = prepare(args, "ordered", vces=("oim",)).screened()
    count = len(problem.outcome.categories)
    if count > _MOST_OUTCOMES:
        raise CommandError(f"{problem.outcome.name} has more than {_MOST_OUTCOMES} values", 149)
    equations = (Equation(name, problem.design) for name in problem.outcome.equations[:-1])
    model = Model(Unparallel(count, LOGIT if link == "Logit" else PROBIT), tuple(equations))
    parallel = _autofit(problem, model) if args["autofit"] else _parallel(problem)
    estimates = _fit(problem, model, parallel)
    title = f"Generalized Ordered {link} Estimates"
    # A test that knew of the constraints would be Wald's, which lrforce turns down.
    free = replace(estimates, constraints=None)
    values = maximum.results(problem, free, title, estimates.log[0].value)
    values |= {"rank": estimates.rank, "df_m": estimates.rank - count + 1, "k_cat": count}
    if problem.vce.robust or (estimates.constraints is not None and not args["lrforce"]):
        values |= posting.wald_test(estimates, posting.slopes(model))
    if problem.sample.kind == "pweight" and not problem.vce.survey:
        # gologit2 reports these as if the weights averaged 1.
        mean = problem.sample.total / problem.sample.size
        values |= {name: headers.number(values, name) / mean for name in ("ll", "ll_0")}
    values["p"] = chi2_tail(values["chi2"], values["df_m"])
    labels = tuple(f"c{j + 1}" for j in range(count))
    values["cat"] = Matrix(np.array([problem.outcome.categories]), ("r1",), labels)
    footer = doubts.check_existence(problem, estimates)[1] + _negative(problem, estimates)
    header = headers.likelihood_header(values)
    posting.post(problem, estimates, values, [header], footer=footer, revise=_all_odds)


def _all_odds(rows: list[Coefficient]) -> list[Coefficient]:
    return [replace(row, exponentiate="") for row in rows]


def _slopes(problem: Problem) -> list[int]:
    return [j for j, c in enumerate(problem.design.columns) if c.term and c.status == "active"]


def _parallel(problem: Problem) -> list[int]:
    """The places of the columns that pl or npl holds parallel."""
    args, columns = problem.args, problem.design.columns
    option = "pl" if args["pl"] else "npl"
    typed = terms.written_in(args.inside(option), args.ctx)
    named = terms.design_of(typed, problem.sample, constant=False).columns
    names = {column_name(column, marks=False) for column in named}
    own = {j: column_name(columns[j], marks=False) for j in _slopes(problem)}
    if not {terms.written_key(t) for t in typed} <= {terms.term_key(c.term) for c in columns}:
        raise CommandError(f"{option}() names a variable that is not in the model", 198)
    return [j for j, key in own.items() if (key in names or not typed) == (option == "pl")]


def _differences(model: Model, places: list[int]) -> Floats:
    """Each of these slopes in each later equation, less that in the first."""
    count, width = len(model.equations), len(model.equations[0].design.columns)
    return np.kron(np.eye(count)[1:] - np.eye(count)[0], np.eye(width)[places])


def _fit(problem: Problem, model: Model, parallel: list[int]) -> Estimates:
    rows = _differences(model, parallel)
    return fit(
        model,
        problem.sample,
        problem.y,
        maximum.rule_of(problem.args),
        sandwich=problem.sandwich,
        constraints=np.pad(rows, ((0, 0), (0, 1))) if len(rows) else None,
    )


def _test(estimates: Estimates, places: list[int]) -> tuple[float, int]:
    rows = _differences(estimates.model, places)
    return wald(rows @ estimates.b, rows @ estimates.variance @ rows.T)


def _autofit(problem: Problem, model: Model) -> list[int]:
    """Makes parallel, one at a time, the slope that differs least significantly."""
    level, free, parallel = problem.args.real("autofit", 0.05), _slopes(problem), list[int]()
    if not 0 < level < 1 or len(model.equations) < 2 or problem.vce.survey:
        raise CommandError("autofit takes a level between 0 and 1, three outcomes and no svy", 198)
    names = [column_name(column) for column in problem.design.columns]
    lines = [f"Testing parallel lines assumption using the {style.LONG(level)} level", ""]
    estimates = unconstrained = _fit(problem, model, [])
    while free:
        p = {place: chi2_tail(*_test(estimates, [place])) for place in free}
        least = max(p, key=p.__getitem__)
        if not p[least] >= level:
            lines += [f"Constraints are not imposed for {names[j]} (p = {p[j]:.5f})" for j in free]
            break
        free.remove(least)
        parallel.append(least)
        lines.append(f"Step {len(parallel)}: {names[least]} is made parallel (p = {p[least]:.4f})")
        estimates = _fit(problem, model, parallel)
    problem.args.ctx.emit(Text("\n".join(["", *lines, ""])))
    if parallel:
        label = "Wald test of the final model's parallel lines"
        problem.args.ctx.emit(ancillary.comparison(label, {}, *_test(unconstrained, parallel)))
    return parallel


def _negative(problem: Problem, estimates: Estimates) -> list[Text]:
    model = estimates.model
    response = prediction.of_predictors(lambda eta: model.family.mean(eta).min(axis=0))
    least = prediction.predicted(model, estimates.b, problem.sample, response)[0]
    count = problem.sample.where(least < 0).n
    text = f"Warning: {style.counted(count, 'case')} with a predicted probability below 0."
    return [Text(text)] * bool(count)
