"""Bootstrap and jackknife variances, for the prefixes and for vce()."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Bools, Floats
from interp.data.columns import NumberColumn
from interp.data.dataset import Dataset, Variable
from interp.data.groups import Groups, crossed
from interp.models import resampling
from interp.models.centred import Centred
from interp.models.sample import Sample
from interp.output.items import Entry, Item, Text
from interp.stata import draws, style, varlists
from interp.stata.args import Args
from interp.stata.estimation import posting, replication
from interp.stata.estimation.posting import Values
from interp.stata.estimation.problem import Imposed, imposing
from interp.stata.estimation.replication import REPLICATION_OPTIONS, Replicator, Statistic
from interp.stata.estimation.report import Report
from interp.stata.results import SAMPLE, Estimated, Matrix
from interp.stata.tables import headers
from interp.stata.tables.coefficients import Coefficient, Layout, coefficients
from interp.stats.probability.distributions import critical, normal_cdf, normal_quantile
from interp.stats.quantiles import Ordered
from interp.syntax import nodes
from interp.syntax.errors import CommandError, UnsupportedError
from interp.syntax.source import Span

JACKKNIFE_OPTIONS = (
    f"{REPLICATION_OPTIONS} CLuster(varlist) IDcluster(name) mse NODROP NOWARN force"
)
BOOTSTRAP_OPTIONS = f"{JACKKNIFE_OPTIONS} Reps(integer) seed(string) SIze(integer) STRata(varlist)"
RESAMPLING_LACKS = "bca TIEs reject(string) GRoup(varname) JACKknifeopts(string) keep"
_FIT = {"r2": "R-squared", "r2_a": "Adj R-squared", "rmse": "Root MSE", "r2_p": "Pseudo R2"}
_STEMS = {"bootstrap": "bs", "jackknife": "jk"}
_ALL_ROWS = (
    "\nwarning: the command does not set e(sample), so {} resamples all the rows,\n"
    "         even those that the command leaves out for missing values."
)
_SIZE = Statistic("N", Span.of("r(N)"))
_REPLACED = ("F", "chi2", "df_r", "N_clust", "clustvar")


@dataclass(frozen=True)
class Resampling:
    """`kind` is bootstrap or jackknife. `options` has that prefix's options."""

    kind: str
    options: Args
    run: Callable[[], None]
    command: str
    # Whether the model's own groups are the clusters, as with xtreg's vce(bootstrap).
    by_group: bool = False
    # The subjects of a survival model, which are the clusters unless others are named.
    subject: str = ""

    def estimate(self, items: Sequence[nodes.Item], selected: Bools, level: float) -> None:
        """Leave the statistics of an exp_list in e(), with their variance."""
        options, ctx = self.options, self.options.ctx
        count = replication.replications(options, 50, 2) if self.kind == "bootstrap" else None
        replicator, original, earlier = Replicator(options, self.run), ctx.data, ctx.part(Estimated)
        try:
            source, estimated = self._first_run(replicator, selected)
            first = ctx.part(Estimated)
            wanted = replication.statistics(
                items, f"_{_STEMS[self.kind]}_", ctx, estimated=estimated
            )
            observed = replication.evaluated(wanted, ctx)
            _check_observed(wanted, observed)
            size = None if count or estimated else ctx.stored("r", "N")
            counted = isinstance(size, float) and not options["cluster"]
            mask = selected if counted else self._used(selected, estimated)
            group = first.fitted.group if self.by_group and first.fitted else ()
            clusters = options.option_variables("cluster") or list(group) or self.subject.split()
            sample = Sample(source, mask).complete([*clusters, *self._strata])
            units, datasets = self._datasets(sample, clusters, group)
            label = f"{self.kind.title()} replications"
            with imposing(ctx, Imposed(base=first.values.get("baseout"))):
                collected = [*wanted, *[_SIZE] * counted]
                results = replicator.collect(label, collected, datasets, count or units)
            if counted:
                # A row that the command does not count has no part in the jackknife.
                used = results[:, -1] != size
                sample, results = sample.where(used), results[used, :-1]
        finally:
            # The replicates have committed their own data and results.
            ctx.data = original
            ctx.put(earlier)
            ctx.commit()
        replicator.show_dots(label, results)
        replicator.save(wanted, results, f"{self.kind}: {self.command}")
        own = all(each.source.text == "_b" for each in wanted) and first.report is not None
        values: Values = {
            "N": sample.size,
            "title": f"{self.kind.title()} results",
            "cmd": self.kind,
        }
        values = {k: v for k, v in first.values.items() if k not in _REPLACED} if own else values
        if own:
            values.setdefault("V_modelbased", values["V"])
        found, gaps = self._values(wanted, observed, results, level)
        values |= found
        if clusters:
            values |= {"cluster": " ".join(clusters), "N_clust": units}
        ctx.put(self._posted(first if own else Estimated(), values, wanted, gaps))
        posting.mark_sample(ctx, sample.mask)

    def _first_run(self, replicator: Replicator, selected: Bools) -> tuple[Dataset, bool]:
        """The data to draw from, and whether the command leaves estimates."""
        ctx, data = self.options.ctx, self.options.ctx.data
        ctx.data = self._labelled(data if selected.all() else data.take(selected))
        if not replicator.once():
            return data, False
        values = ctx.part(Estimated).values
        by_design = "wtype" in values or values.get("prefix") == "svy"
        if by_design and not (self.options["force"] or replication.is_program(self.command, ctx)):
            raise CommandError(f"weights and svy not allowed with {self.kind}", 101)
        source = replication.with_lags(data, self.command, ctx)
        if source is not data and not selected.all():
            ctx.data = self._labelled(source.take(selected))
            replicator.once()
        return source, True

    @property
    def _strata(self) -> list[str]:
        return self.options.option_variables("strata") if self.kind == "bootstrap" else []

    def _labelled(self, data: Dataset) -> Dataset:
        """With the variable that idcluster() names, for the run on the original rows."""
        name, clusters = self.options.text("idcluster"), self.options.option_variables("cluster")
        if not name:
            return data
        if not clusters:
            raise CommandError("idcluster() can only be specified with the cluster() option", 198)
        return _with_ids(
            data, [varlists.check_name(name)], Sample.whole(data).groups(clusters).codes
        )

    def _used(self, selected: Bools, estimated: bool) -> Bools:
        ctx, mask = self.options.ctx, selected.copy()
        marks = ctx.data.hidden.get(SAMPLE)
        if (
            estimated
            and marks is not None
            and len(marks) == selected.sum()
            and not self.options["nodrop"]
        ):
            mask[selected] = marks.keys() == 1
        elif not (self.options["nowarn"] or self.options["nodrop"]):
            ctx.emit(Text(_ALL_ROWS.format(self.kind)))
        return mask

    def _datasets(
        self, sample: Sample, clusters: list[str], group: Sequence[str]
    ) -> tuple[int, Iterator[Dataset]]:
        """The number of units that are drawn or left out, and each replicate's data."""
        if not sample.size:
            raise CommandError("no observations", 2000)
        data, strata = sample.data.take(sample.mask), sample.groups(self._strata)
        # Most commands read few of the variables. Those of a pack are cut late in any case.
        cut = data.take if data.is_wide else data.part
        each_row = Groups(np.arange(sample.size), sample.size)
        units = crossed([strata, sample.groups(clusters)]) if clusters else each_row
        replicates = resampling.jackknife(units)
        if self.kind == "bootstrap":
            size = self.options.integer("size", None)
            if size is not None and not 0 < size <= np.bincount(strata.codes[units.first]).min():
                raise CommandError("size() must be from 1 to the number of units in a stratum", 498)
            replicates = resampling.bootstrap(
                units, strata, size, draws.generator(self.options.ctx)
            )
        ids = [name for name in (self.options.text("idcluster"), *group) if name]
        if group and list(group) != clusters:
            raise UnsupportedError(f"cluster() in vce({self.kind}) of a model with groups")
        return units.count, (_with_ids(cut(rows), ids, drawn) for rows, drawn in replicates)

    def _values(
        self, wanted: Sequence[Statistic], observed: Floats, results: Floats, level: float
    ) -> tuple[Values, Floats]:
        """With the replicates' gaps, whose products are the variance."""
        complete = results[~np.isnan(results).any(axis=1)]
        count, mse = len(complete), self.options["mse"]
        if count < 2:
            raise CommandError(
                f"insufficient observations to compute {self.kind} standard errors", 2000
            )
        gaps = complete - (observed if mse else complete.mean(axis=0))
        factor = 1 / (count - (not mse)) if self.kind == "bootstrap" else (count - 1) / count
        gaps *= np.sqrt(factor)
        names = tuple(
            f"_se:{s.name.rpartition(':')[2]}" if s.source.text == "_se" else s.name for s in wanted
        )
        values = posting.matrices(names, observed, gaps.T @ gaps)
        values |= {"prefix": self.kind, "vce": self.kind, "vcetype": self.kind.title()}
        values |= {"N_reps": count, "N_misreps": len(results) - count, "command": self.command}
        if self.kind == "jackknife":
            return values | {"df_r": count - 1}, gaps
        means = complete.mean(axis=0)
        values |= {"b_bs": Matrix(means[None], ("y1",), names), "level": level}
        values |= {"bias": Matrix((means - observed)[None], ("y1",), names)}
        values |= {"se": Matrix(np.sqrt((gaps**2).sum(axis=0))[None], ("y1",), names)}
        limits = _limits(complete, observed, level)
        return values | {f"ci_{k}": Matrix(v, ("ll", "ul"), names) for k, v in limits.items()}, gaps

    def _posted(
        self, first: Estimated, values: Values, wanted: Sequence[Statistic], gaps: Floats
    ) -> Estimated:
        """`first` has the command's own results, if the statistics are its coefficients."""
        b, variance, df = (
            values["b"],
            values["V"],
            headers.number(values, "df_r") if "df_r" in values else None,
        )
        assert isinstance(b, Matrix) and isinstance(variance, Matrix)
        rows = coefficients(b.column_names, b.values, variance.values)
        report, estimates, fitted = (
            first.report or Report((), tuple(rows), Layout()),
            first.estimates,
            first.fitted,
        )
        right = [headers.observations(values), headers.count("Replications", values, "N_reps")]
        if estimates and fitted:
            own = variance.values[np.ix_(fitted.places, fitted.places)]
            upper = np.asarray(np.linalg.qr(gaps[:, fitted.places][:, estimates.model.active], "r"))
            centred = Centred(upper.T, np.eye(len(upper)))
            estimates = replace(estimates, variance=own, centred=centred, residual_df=df)
            every = posting.slopes(estimates.model).sum()
            # The same equations as the command's own test.
            tested = (
                None
                if every == first.values.get("df_m", every)
                or (estimates.constraints is not None and fitted.outcome.categories)
                else [0]
            )
            values |= posting.wald_test(estimates, posting.slopes(estimates.model, tested))
            right += headers.model_test(values)
            right += [
                headers.entry(label, values, name) for name, label in _FIT.items() if name in values
            ]
        left = [Entry(str(values["title"]))]
        if "r2_p" in values:
            left += [Entry("")] * (len(right) - 2)
            left.append(headers.entry("Log likelihood", values, "ll", style.LONG))
        header: list[Item] = [headers.header(left, right)]
        if not first.report and not self.options["nolegend"]:
            header.append(replication.legend(self.command, wanted))
        boot, failed = self.kind == "bootstrap", headers.number(values, "N_misreps")
        note = (
            f"Note: One or more parameters could not be estimated in {failed:.0f} {self.kind} "
            "replicates;\n      standard-error estimates include only complete replications."
        )
        layout = replace(
            report.layout,
            vcetype=self.kind.title(),
            df=df,
            over_title="Observed" * boot,
            over_limits="Normal-based" * boot,
            above=_cluster_note(values) if "cluster" in values else "",
        )
        report = Report(
            tuple(header),
            _with_errors(report.rows, rows),
            layout,
            (Text(note),) * bool(failed),
            report.eform,
        )
        return Estimated(posting.tidy(values), estimates, fitted, report)


def _check_observed(wanted: Sequence[Statistic], observed: Floats) -> None:
    if np.isnan(observed).any():
        text = wanted[int(np.isnan(observed).argmax())].source.text
        raise CommandError(f"'{text}' evaluated to missing in full sample", 322)


def _with_ids(data: Dataset, names: Sequence[str], numbers: Floats) -> Dataset:
    ids = [Variable(name, NumberColumn.of(numbers + 1, "long")) for name in names]
    return data.with_variables(*ids) if ids else data


def _with_errors(
    rows: Sequence[Coefficient], new: Sequence[Coefficient]
) -> tuple[Coefficient, ...]:
    """A row that is not in e(b) follows its source, or has no error. One that is always
    exponentiated is the parameter before it.
    """
    old, errors = ({row.name: row.error or np.nan for row in each} for each in (rows, new))
    changed, error = [], np.nan
    for row in rows:
        if row.name in errors or row.exponentiate != "always":
            growth = errors.get(row.source, np.nan) / old.get(row.source, np.nan)
            error = errors.get(row.name, old[row.name] * growth)
        changed.append(row if row.error is None else replace(row, error=error, limits=None))
    return tuple(changed)


def _limits(replicates: Floats, observed: Floats, level: float) -> dict[str, Floats]:
    """Normal, percentile and bias-corrected limits: a (2, statistics) array of each."""
    z = np.array([-1, 1]) * critical(level)
    bias = normal_quantile((replicates <= observed).mean(axis=0))

    def at(shifts: Floats) -> Floats:
        pairs = zip(replicates.T, shifts, strict=True)
        return np.array(
            [
                Ordered.of(v).averaged(normal_cdf(z + shift).round(14))
                if np.isfinite(shift)
                else [np.nan] * 2
                for v, shift in pairs
            ]
        ).T

    normal = observed + z[:, None] * replicates.std(axis=0, ddof=1)
    return {"normal": normal, "percentile": at(np.zeros(len(observed))), "bc": at(2 * bias)}


def _cluster_note(values: Values) -> str:
    clusters = style.counted(headers.number(values, "N_clust"), "cluster")
    return f"(Replications based on {clusters} in {values['cluster']})"
