"""The design that svyset declares, and its hold on an estimation command under `svy`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from interp.arrays import Bools, Floats
from interp.data.dataset import Dataset
from interp.data.groups import Groups, crossed
from interp.models.sample import Sample
from interp.models.survey import Stage, SurveySandwich
from interp.stata import parser
from interp.stata.args import Args
from interp.stata.context import StataContext
from interp.stata.results import Stored
from interp.stata.signature import compiled, match
from interp.stata.tables.headers import number
from interp.stats.probability.distributions import f_tail
from interp.syntax.errors import CommandError, UnsupportedCaseError
from interp.syntax.source import Span

_PREFIX = "_svy_"
# What a model stores that has no meaning for a survey.
_DROPPED = ("ll", "ll_0", "r2_p", "chi2", "chi2type", "mss", "rss", "r2_a", "rmse")


@dataclass(frozen=True)
class StageSetting:
    """Variables' names. Without `unit`, each row is one."""

    unit: str = ""
    strata: str = ""
    fpc: str = ""


@dataclass(frozen=True)
class Setting:
    """It is kept in the data's characteristics, under Stata's names, so that it is saved."""

    stages: tuple[StageSetting, ...] = (StageSetting(),)
    weight: str = ""
    kind: str = "pweight"
    single: str = "missing"
    dof: float | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Setting":
        def read(name: str) -> str:
            return data.attributes.get(_PREFIX + name, "").removeprefix(
                "_n" * name.startswith("su")
            )

        if not read("version"):
            raise CommandError("data not set up for svy, use svyset", 119)
        if read("vce") not in ("", "linearized") or read("poststrata") or read("calmethod"):
            raise UnsupportedCaseError("a survey design with replicate weights or calibration")
        count = int(typed) if (typed := read("stages")).isdecimal() else 1
        stages = (
            StageSetting(*(read(f"{k}{n + 1}") for k in ("su", "strata", "fpc")))
            for n in range(max(count, 1))
        )
        dof = float(read("dof")) if read("dof").isdigit() else None
        setting = cls(
            tuple(stages),
            read("wvar"),
            read("wtype") or "pweight",
            read("singleunit") or "missing",
            dof,
        )
        for name in setting.variables:
            if name not in data:
                raise CommandError(f"variable {name} not found", 111, hint="use svyset again")
        return setting

    def declared(self, data: Dataset) -> Dataset:
        values = {"version": "2", "vce": "linearized", "stages": str(len(self.stages))}
        values |= {"singleunit": self.single, "dof": f"{self.dof:.0f}" if self.dof else ""}
        if self.weight:
            values |= {"wvar": self.weight, "wtype": self.kind, "wexp": f"= {self.weight}"}
        for n, stage in enumerate(self.stages, 1):
            values |= {f"su{n}": stage.unit, f"strata{n}": stage.strata, f"fpc{n}": stage.fpc}
        own = {_PREFIX + key: value for key, value in values.items() if value}
        return replace(data, attributes={**cleared(data).attributes, **own}, changed=True)

    @property
    def variables(self) -> list[str]:
        names = (name for stage in self.stages for name in (stage.unit, stage.strata, stage.fpc))
        return [name for name in (self.weight, *names) if name]

    def staged(self, sample: Sample) -> tuple[Stage, ...]:
        """The stages that add to the variance: those up to the first without an fpc."""
        stages: list[Stage] = []
        for setting in self.stages:
            strata = sample.groups([setting.strata] * bool(setting.strata))
            strata = crossed([stages[-1].units, strata]) if stages else strata
            each = Groups(np.arange(sample.size), sample.size)
            units = crossed([strata, sample.groups([setting.unit])]) if setting.unit else each
            stage = Stage(strata, units, np.zeros(strata.count))
            if not setting.fpc:
                return (*stages, stage)
            stages.append(replace(stage, fractions=_fractions(sample.floats(setting.fpc), stage)))
        return tuple(stages)


def cleared(data: Dataset) -> Dataset:
    kept = {key: value for key, value in data.attributes.items() if not key.startswith(_PREFIX)}
    return replace(data, attributes=kept, changed=True)


def _fractions(fpc: Floats, stage: Stage) -> Floats:
    """An fpc is a sampling rate if it is at most 1, and else the size of the population."""
    values = fpc[stage.strata.first]
    if (fpc != values[stage.strata.codes]).any():
        raise CommandError("fpc for all observations within a stratum must be the same", 461)
    if ((values < 0) | ((values > 1) & (values < stage.sizes))).any():
        raise CommandError("fpc must be <= 1 if a rate, or >= no. sampled units per stratum", 462)
    return np.where(values > 1, stage.sizes / values, values)


@dataclass(frozen=True, eq=False)
class Drawn:
    """The survey's rows. Those `outside` the subpopulation, or of weight 0, are part of the design
    and add nothing to the estimates. Both masks cover the whole data.
    """

    setting: Setting
    inside: Bools
    outside: Bools
    subpop: str = ""
    # Whether the model's Wald test is adjusted for the design's degrees of freedom.
    adjusted: bool = True

    @classmethod
    def of(cls, setting: Setting, data: Dataset, members: Floats | None, subpop: str) -> "Drawn":
        """`members` is 0 outside the subpopulation, and missing for rows to leave out."""
        known = Sample.whole(data).complete(setting.variables).mask
        inside = known.copy()
        if members is not None:
            known = known & ~np.isnan(members)
            inside = known & (members != 0)
        if setting.weight:
            weights = data[setting.weight].floats()
            if setting.kind == "pweight" and (weights[known] < 0).any():
                raise CommandError("negative weights encountered", 402)
            inside &= weights != 0
        return cls(setting, inside, known & ~inside, subpop)

    def within(self, mask: Bools) -> "Drawn":
        return replace(self, inside=self.inside & mask, outside=self.outside & mask)

    def weighted(self, sample: Sample) -> Sample:
        """The rows that add to the estimates, with their weights."""
        sample = sample.where(self.inside[sample.rows])
        weights = sample.floats(self.setting.weight) if self.setting.weight else sample.each_weight
        return replace(sample, weights=weights, kind="pweight")

    def rows(self, sample: Sample) -> Bools:
        """Those of the design, without the strata that have no part in the sample."""
        name = self.setting.stages[0].strata
        design = Sample(sample.data, sample.mask | self.outside)
        if not (name and self.outside.any()):
            return design.mask
        strata = design.groups([name])
        return design.where((strata.sums(sample.mask[design.rows]) > 0)[strata.codes]).mask

    def sandwich(self, sample: Sample) -> SurveySandwich:
        design = Sample(sample.data, self.rows(sample))
        stages = self.setting.staged(design)
        finest = stages[-1].units
        clusters = Groups(finest.codes[sample.mask[design.rows]], finest.count)
        return SurveySandwich(clusters, stages, self.setting.single)

    def values(self, sample: Sample) -> dict[str, Stored]:
        """What e() says of the design."""
        setting, design = self.setting, Sample(sample.data, self.rows(sample))
        first, names = setting.staged(design)[0], setting.stages[0]
        population = design.floats(setting.weight).sum() if setting.weight else design.size
        values: dict[str, Stored] = {"prefix": "svy", "vce": "linearized", "vcetype": "Linearized"}
        values |= {"N": design.size, "N_pop": population, "stages": len(setting.stages)}
        values |= {"N_strata": first.strata.count, "N_psu": first.units.count}
        values |= {"df_r": setting.dof or first.units.count - first.strata.count}
        values |= {"singleton": bool(((first.sizes == 1) & (first.fractions < 1)).any())}
        values |= {"singleunit": setting.single, "su1": names.unit, "strata1": names.strata}
        if setting.weight:
            values |= {"wtype": setting.kind, "wvar": setting.weight, "wexp": f"= {setting.weight}"}
        if self.subpop:
            values |= {"subpop": self.subpop, "N_sub": sample.size, "N_subpop": sample.total}
        if names.strata:
            every = Sample(sample.data, sample.mask | self.outside).groups([names.strata])
            values["N_strata_omit"] = every.count - first.strata.count
        return values


def model_values(
    own: Mapping[str, Stored], design: Mapping[str, Stored], adjusted: bool
) -> dict[str, Stored]:
    """A model's e() under `svy`, with its Wald test as an F."""
    k, df = number(own, "df_m"), np.float64(number(design, "df_r"))
    wald = number(own, "chi2") if "chi2" in own else number(own, "F") * k
    below = df - (k - 1) * adjusted if k else df
    ratio = wald * below / (df * k) if below > 0 else np.nan
    values = {name: value for name, value in own.items() if name not in _DROPPED} | dict(design)
    values |= {"F": ratio, "df_F": below, "p": f_tail(ratio, k, below)}
    return values | {"title": f"Survey: {own['title']}", "cmdline": f"svy: {own['cmdline']}"}


def members(text: str, ctx: StataContext) -> Floats:
    """For subpop([varname] [if] [in]): 0 outside it, and missing for the rows to leave out."""
    command = parser.command("subpop", parser.shape(Span.of(text)))
    given = Args(match(compiled("[varname(numeric)] [if] [in]"), command), ctx)
    marks = ctx.data[given.variables[0]].floats() if given.items else 1.0
    return np.where(given.mask(), marks, 0.0)
