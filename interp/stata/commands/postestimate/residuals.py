"""The statistics of `predict` that need the outcome or the variance: residuals and influence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from interp.arrays import Floats
from interp.data.groups import Groups
from interp.models.categorical import binary_fit
from interp.models.categorical.binary_fit import Trials
from interp.models.centred import Centred
from interp.models.engine.products import centring, cross_products
from interp.models.families.binary import Binary
from interp.models.families.glm import Glm
from interp.models.family import HasResiduals
from interp.models.postestimation import prediction
from interp.models.postestimation.variance import Variance
from interp.models.regression import influence
from interp.models.sample import Sample
from interp.stata import varlists
from interp.stata.args import Args
from interp.stata.commands.postestimate import predictions
from interp.stata.commands.postestimate.analysis import Analysis
from interp.stata.estimation.index import Index
from interp.stats.algebra import inverse
from interp.stats.moments import Moments
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.nodes import span_of, split_at


class Computed(NamedTuple):
    """`values` has a place for each row of the data."""

    label: str
    values: Floats


def by_row(analysis: Analysis, sample: Sample) -> Trials:
    successes, failures = (n * sample.each_weight for n in Binary.counts(analysis.y(sample)))
    return Trials(successes, successes + failures, analysis.means(sample)[0])


def by_pattern(analysis: Analysis, sample: Sample) -> tuple[Groups, Trials]:
    """The covariate patterns, with their successes and trials."""
    patterns, rows = binary_fit.covariate_patterns(analysis.model, sample), by_row(analysis, sample)
    p = rows.p[patterns.first]
    return patterns, Trials(patterns.sums(rows.successes), patterns.sums(rows.trials), p)


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """`rows` are those that `if` and `in` select."""

    analysis: Analysis
    args: Args
    rows: Sample

    def compute(self, statistic: str) -> list[Computed]:
        if statistic in ("stdp", "stddp"):
            return [self._errors(statistic)]
        if self.args["nooffset"] and any(e.offset for e in self.analysis.model.equations):
            raise CommandError(f"option nooffset not allowed with option {statistic}", 198)
        if statistic == "scores":
            return self._scores()
        if isinstance(family := self.analysis.family, Index):
            compute = next(f for name, f in family.statistics.items() if name.lower() == statistic)
            found = [Computed(statistic, values) for values in compute(self.analysis, self.rows)]
            if statistic == "residuals" and len(found) > 1:
                chosen = predictions.signs_of(self.analysis, self.args.text("equation"))
                return [found[int(chosen.argmax())]]
            return found
        style = predictions.style_of(self.analysis)
        if style == "binary":
            return [self._patterned(statistic)]
        if style == "conditional":
            return [self._one_in_group()]
        if style == "grouped":
            return [self._grouped(statistic)]
        if style in ("continuous", "censored"):
            return [self._linear(statistic)]
        return [self._generalized(statistic)]

    @cached_property
    def _observed(self) -> Sample:
        """The rows that have an outcome."""
        for name in self.analysis.outcome.variables:
            if name not in self.rows.data:
                raise CommandError(f"variable {name} not found", 111)
        return self.rows.complete(self.analysis.outcome.variables)

    def _spread(self, sample: Sample, variance: Variance) -> Floats:
        """The variance of the first linear predictor."""
        signs = np.eye(len(self.analysis.model.equations))[0]
        return prediction.predictor_variances(self.analysis.model, variance, sample, signs)

    def _errors(self, statistic: str) -> Computed:
        analysis, typed = self.analysis, predictions.chosen_equation(self.args)
        if statistic == "stddp":
            option = "equation" if self.args["equation"] else "outcome"
            parts = split_at(self.args.option_items(option), ",")
            if len(parts) != 2:
                raise CommandError("stddp needs two outcomes, as in outcome(1,2)", 198)
            first, second = (predictions.signs_of(analysis, span_of(part).text) for part in parts)
            signs = first - second
        else:
            signs = predictions.signs_of(analysis, typed)
        variances = np.zeros(self.rows.size)
        if signs.any():
            variances = prediction.predictor_variances(
                analysis.model, analysis.spread, self.rows, signs
            )
        return Computed("S.E. of the prediction", self.rows.spread(np.sqrt(variances)))

    def _scores(self) -> list[Computed]:
        analysis, sample = self.analysis, self._observed
        if analysis.is_linear:
            return [self._linear("residuals")]
        analysis.require(not analysis.fitted.group, "option scores")
        y = analysis.y(sample)
        family = analysis.family
        # Stata's scores are those at a scale of 1.
        family = replace(family, scale=1.0) if isinstance(family, Glm) else family
        scores = family.derivatives(y, analysis.eta(sample)).scores
        known = y >= 0 if analysis.outcome.categories and y.ndim == 1 else True
        return [
            Computed(
                f"equation-level score for [{e.name}]", sample.spread(np.where(known, s, np.nan))
            )
            for e, s in zip(analysis.model.equations, scores, strict=True)
        ]

    def _patterned(self, statistic: str) -> Computed:
        """Measures for the estimation sample, which the rows of a covariate pattern share."""
        analysis = self.analysis
        if analysis.sample.kind not in (None, "fweight"):
            raise CommandError(f"option {statistic} not allowed after weighted estimation", 198)
        patterns, cases = by_pattern(analysis, analysis.sample)
        if statistic in ("residuals", "deviance", "number"):
            label, values = {
                "residuals": ("Pearson residual", cases.pearson),
                "deviance": ("deviance residual", cases.deviance),
                "number": ("covariate pattern", np.arange(patterns.count) + 1.0),
            }[statistic]
        else:
            analysis.require(analysis.has_odds, f"option {statistic}")
            spread = self._spread(analysis.sample, analysis.rooted(analysis.model_variance))[
                patterns.first
            ]
            measures = binary_fit.Influence(cases, spread)
            label, values = {
                "hat": ("leverage", measures.leverage),
                "rstandard": ("standardized Pearson residual", measures.standardized),
                "dx2": ("H-L dX^2", measures.delta_chi2),
                "ddeviance": ("H-L dD", measures.delta_deviance),
                "dbeta": ("Pregibon's dbeta", measures.delta_beta),
            }[statistic]
        return Computed(label, analysis.sample.spread(values[patterns.codes]))

    def _one_in_group(self) -> Computed:
        """Each row's chance of being the case, if its group has just one."""
        group = [varlists.resolve(name, self.analysis.ctx) for name in self.analysis.fitted.group]
        sample = self.rows.complete(group)
        sample = sample.where(~np.isnan(self.analysis.eta(sample)[0]))
        groups, eta = sample.groups(group), self.analysis.eta(sample)[0]
        odds = np.exp(eta - Moments(eta, None, groups.codes, groups.count).maximum[groups.codes])
        label = f"Pr({self.analysis.outcome.name}|single outcome w/i {' '.join(group)})"
        return Computed(label, sample.spread(odds / groups.sums(odds)[groups.codes]))

    def _generalized(self, statistic: str) -> Computed:
        analysis, sample, family = self.analysis, self._observed, self.analysis.family
        y, eta = analysis.y(sample), analysis.eta(sample)
        trials = y[1] if y.ndim > 1 else 1
        gap = (y[0] if y.ndim > 1 else y) - trials * family.mean(eta)[0]
        if analysis.is_generalized:
            self._check_generalized(statistic)
        if statistic in ("response", "residuals"):
            return Computed("response residual", sample.spread(gap))
        analysis.require(isinstance(family, HasResiduals), f"option {statistic}")
        assert isinstance(family, HasResiduals)
        if statistic == "working":
            assert isinstance(family, Glm | Binary)
            values = gap / (trials * family.link.slope(eta[0]))
            return Computed("working residual", sample.spread(values))
        pearson = family.pearson(y, eta)
        deviance = np.sign(gap) * np.sqrt(np.maximum(family.deviance(y, eta), 0))
        results = {"pearson": pearson, "deviance": deviance}
        if analysis.is_generalized:
            hat = self._generalized_leverage(sample, y, eta)
            results["likelihood"] = np.sign(gap) * np.sqrt(
                (hat * pearson**2 + (1 - hat) * deviance**2) / (1 - hat)
            )
            if self.args["standardized"]:
                results = {name: value / np.sqrt(1 - hat) for name, value in results.items()}
            scale = analysis.posted.number("phi")
            if self.args["studentized"]:
                results = {name: value / np.sqrt(scale) for name, value in results.items()}
            results["hat"] = hat
            results["cooksd"] = hat * (pearson / (1 - hat)) ** 2 / (scale * analysis.posted.rank)
        labels = {"hat": "hat diagonal", "cooksd": "Cook's distance", "pearson": "Pearson residual"}
        label = labels.get(statistic, f"{statistic} residual")
        return Computed(label, sample.spread(results[statistic]))

    def _check_generalized(self, statistic: str) -> None:
        analysis = self.analysis
        scaled = [name for name in ("standardized", "studentized") if self.args[name]]
        if scaled and statistic not in ("pearson", "deviance", "likelihood"):
            raise UnsupportedError(f"option {scaled[0]} with option {statistic}")
        measures = [*scaled, *[statistic] * (statistic in ("cooksd", "likelihood"))]
        if measures and analysis.fitted.weight and analysis.fitted.weight[0] != "fweight":
            raise UnsupportedCaseError(f"option {measures[0]} after {analysis.fitted.weight[0]}s")
        if measures or statistic == "hat":
            analysis.require_unconstrained(f"option {[*measures, statistic][0]}")

    def _generalized_leverage(self, sample: Sample, y: Floats, eta: Floats) -> Floats:
        """From the weights of the last step of iteratively reweighted least squares."""
        analysis, fit, family = self.analysis, self.analysis.sample, self.analysis.family.expected()
        working = family.derivatives(analysis.y(fit), analysis.eta(fit)).curvature[0, 0]
        weighted, active = replace(fit, weights=working * fit.each_weight), analysis.design.active
        shift, turn = centring(analysis.design, weighted)
        centred = Centred(turn, inverse(cross_products(analysis.design, weighted, shift)))
        unscaled = np.zeros((len(active), len(active)))
        unscaled[np.ix_(active, active)] = centred.variance
        own = family.derivatives(y, eta).curvature[0, 0]
        if fit.kind not in (None, "fweight"):
            own = own * fit.spread(fit.each_weight)[sample.rows]
        return np.asarray(own * self._spread(sample, Variance.of(unscaled, active, centred)))

    def _grouped(self, statistic: str) -> Computed:
        """With an effect for each panel or category, which only the estimation sample has."""
        analysis, posted = self.analysis, self.analysis.posted
        if statistic in ("ue", "dresiduals"):
            return self._linear("residuals")
        sample = analysis.sample
        xb = analysis.eta(sample)[0]
        if posted.text("absvars"):
            return self._absorbed(statistic, xb)
        gaps, groups = analysis.y(sample) - xb, sample.groups(analysis.fitted.group)
        means = Moments(gaps, sample.weights, groups.codes, groups.count)
        effects = means.mean
        if posted.text("model") == "re":
            between = groups.sizes * posted.number("sigma_u") ** 2
            effects = effects * between / (between + posted.number("sigma_e") ** 2)
        effect, unit = effects[groups.codes], " ".join(analysis.fitted.group)
        if statistic in ("u", "d"):
            return Computed(f"{statistic}[{unit}]", sample.spread(effect))
        if statistic in ("xbu", "xbd"):
            return Computed(f"Xb + {statistic[-1]}[{unit}]", sample.spread(xb + effect))
        return Computed("Residuals", sample.spread(gaps - effect))

    def _absorbed(self, statistic: str, xb: Floats) -> Computed:
        """With several sets of effects, whose sum follows from the residuals that the fit saved."""
        analysis, name = self.analysis, self.analysis.posted.text("resid")
        if name not in analysis.ctx.data:
            raise CommandError("add the option residuals to the model first", 9)
        sample = analysis.sample
        residuals = sample.floats(name)
        if statistic in ("residuals", "e"):
            return Computed("Residuals", sample.spread(residuals))
        values = analysis.y(sample) - residuals - (0 if statistic.startswith("xb") else xb)
        return Computed(statistic, sample.spread(values))

    def _linear(self, statistic: str) -> Computed:
        analysis = self.analysis
        if statistic == "residuals":
            sample = self._observed
            gaps = analysis.y(sample) - analysis.eta(sample)[0]
            return Computed("Residuals", sample.spread(gaps))
        if statistic == "stdf" and analysis.outcome.limits:
            variances = self._spread(self.rows, analysis.spread) + analysis.b[-1]
            return Computed("S.E. of the forecast", self.rows.spread(np.sqrt(variances)))
        analysis.require(analysis.is_least_squares, f"option {statistic}")
        if not analysis.has_model_variance:
            raise CommandError(f"option {statistic} not allowed after robust estimation", 198)
        if analysis.fitted.weight and analysis.fitted.weight[0] != "fweight":
            raise CommandError("not possible after weighted regression", 398)
        needs_outcome = statistic not in ("hat", "leverage", "stdf", "stdr")
        sample = self._observed if needs_outcome else self.rows
        if statistic in ("covratio", "dfits", "welsch", "dfbeta"):
            sample = analysis.sample
        label, measure = self._measures(sample)[statistic]
        return Computed(label, sample.spread(measure(self._influence(sample, needs_outcome))))

    def _influence(self, sample: Sample, needs_outcome: bool) -> influence.Influence:
        analysis, number = self.analysis, self.analysis.posted.number
        reach = self._spread(sample, analysis.spread) / number("rmse") ** 2
        gaps = analysis.y(sample) - analysis.eta(sample)[0] if needs_outcome else reach
        return influence.Influence(gaps, reach, number("rss"), number("df_r"), int(number("rank")))

    def _measures(
        self, sample: Sample
    ) -> dict[str, tuple[str, Callable[[influence.Influence], Floats]]]:
        n = self.analysis.posted.number("N")
        return {
            "hat": ("Leverage", lambda i: i.leverage),
            "leverage": ("Leverage", lambda i: i.leverage),
            "stdf": ("S.E. of the forecast", lambda i: i.forecast_error),
            "stdr": ("S.E. of the residual", lambda i: np.sqrt(i.variance * (1 - i.leverage))),
            "rstandard": ("Standardized residuals", lambda i: i.studentized),
            "rstudent": ("Studentized residuals", lambda i: i.studentized_deleted),
            "cooksd": ("Cook's D", lambda i: i.cooks),
            "covratio": ("Covratio", lambda i: i.covratio),
            "dfits": ("Dfits", lambda i: i.dffits),
            "welsch": ("Welsch distance", lambda i: i.dffits * np.sqrt((n - 1) / (1 - i.leverage))),
            "dfbeta": ("Dfbeta", lambda i: i.standardized_pull * self._lever(sample)),
        }

    def _lever(self, sample: Sample) -> Floats:
        """Each row's pull on one coefficient, in that coefficient's standard errors."""
        analysis, name = self.analysis, self.args.text("dfbeta")
        place = analysis.posted.place(name, analysis.ctx)
        if place is None or not analysis.design.active[place]:
            raise CommandError(f"{name} is not a regressor of the model", 111)
        scale = analysis.posted.errors[place] * analysis.posted.number("rmse")
        return np.asarray(
            prediction.linear_predictors(analysis.model, analysis.variance[place] / scale, sample)[
                0
            ]
        )
