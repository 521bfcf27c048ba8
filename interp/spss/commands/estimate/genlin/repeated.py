"""/REPEATED, which turns GENLIN's fit into generalized estimating equations."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from interp.data.dataset import Variable
from interp.models.families import glm
from interp.models.families.binary import Binary
from interp.models.generalized import Generalized
from interp.models.grouped.gee import Gee, Working
from interp.output.table import Column, Table
from interp.spss import criteria, style
from interp.spss.args import Args, Keywords
from interp.spss.commands.describe import layouts
from interp.spss.procedure import Cases, NoStatisticsError
from interp.syntax.errors import CommandError, UnsupportedCaseError, UnsupportedError
from interp.syntax.nodes import is_symbol

_OPTIONS = ["SUBJECT", "WITHINSUBJECT", "SORT", "CORRTYPE", "ADJUSTCORR", "COVB", "MAXITERATIONS"]
_OPTIONS += ["PCONVERGE", "HCONVERGE", "UPDATECORR"]
_KINDS = {"INDEPENDENT": "independent", "EXCHANGEABLE": "exchangeable", "AR": "ar1"}
_KINDS |= {"UNSTRUCTURED": "unstructured"}
_SAVABLE = {
    "XBPRED",
    "XBSTDERROR",
    "MEANPRED",
    "CIMEANPREDL",
    "CIMEANPREDU",
    "RESID",
    "PEARSONRESID",
}
_MOST_SHOWN = 100


def _options(args: Args) -> Keywords:
    items = [item for each in args.all("REPEATED") for item in each.items]
    return criteria.assignments(items, _OPTIONS)[1]


def variables(args: Args, *names: str) -> list[Variable]:
    """Of SUBJECT, WITHINSUBJECT or both."""
    items = (item for name in names for item in _options(args).items(name))
    return [v for item in items if not is_symbol(item, "*") for v in args.variables_in(item.span)]


def _kind(args: Args) -> str:
    given, wanted = _options(args), args.keywords("CRITERIA")
    kind = given.word("CORRTYPE", [*_KINDS, "MDEPENDENT", "FIXED"], "INDEPENDENT")
    order = [item.text for item in criteria.inside(given.items("CORRTYPE"))]
    if kind in _KINDS and order not in ([], ["1"]):
        raise CommandError("CORRTYPE takes no number but the 1 of AR(1)")
    written = [*wanted.items("ANALYSISTYPE")[1:], *wanted.items("CITYPE")]
    tests = {item.text.upper().strip("() ") for item in written} - {"WALD"}
    lacking = [*[kind] * (kind not in _KINDS), *tests, *set(args.keywords("SAVE")) - _SAVABLE]
    if lacking or not given.items("SUBJECT"):
        raise UnsupportedError(f"GENLIN /REPEATED with {[*lacking, 'no SUBJECT'][0]}")
    criteria.at_least(given, MAXITERATIONS=100)
    criteria.fixed(given, UPDATECORR=1)
    return _KINDS[kind]


def estimating(args: Args, plain: Generalized, cases: Cases) -> Gee:
    """Without WITHINSUBJECT, a subject's rows among all the `cases` are its occasions in turn."""
    kind, given, sample = _kind(args), _options(args), plain.cases
    if not isinstance(plain.model.family, glm.Glm | Binary):
        raise UnsupportedError("GENLIN /REPEATED with MULTINOMIAL or NEGBIN(MLE)")
    if sample.weights is not None:
        raise UnsupportedCaseError("GENLIN /REPEATED under WEIGHT")
    subject, within = ([v.name for v in variables(args, name)] for name in _OPTIONS[:2])
    subjects = sample.groups(subject)
    occasions = cases.sample.groups(subject).places[sample.mask[cases.sample.rows]]
    if kind == "exchangeable":
        occasions = subjects.places
    elif within:
        timed = cases.listwise(variables(args, "WITHINSUBJECT"), include=args.includes_missing)
        occasions = timed.groups(within).codes[sample.mask[timed.rows]]
    if within and not sample.groups([*subject, *within]).unique:
        raise NoStatisticsError("A subject has two cases with the same within-subject values.")
    if given.word("SORT", ("YES", "NO"), "YES") == "NO" and (np.diff(subjects.codes) < 0).any():
        raise UnsupportedCaseError("SORT=NO for cases that are not sorted by subject")
    adjusted = given.word("ADJUSTCORR", ("YES", "NO"), "YES") == "YES"
    own = {field.name: getattr(plain, field.name) for field in fields(plain)}
    own["robust"] = given.word("COVB", ("ROBUST", "MODEL"), "ROBUST") == "ROBUST"
    # Only a scale by MLE is estimated again. Any other stays as the independent fit has it.
    own["scaling"] = "pearson" if plain.scaling == "mle" else plain.scale
    return Gee(**own, working=Working(kind, subjects, occasions, adjusted))


def tables(args: Args, fit: Gee) -> Iterator[Table]:
    sizes = fit.working.subjects.sizes
    summary = Table("Correlated Data Summary", [Column("", style.COUNT)])
    summary.add("Number of Subjects", [len(sizes)])
    for label, size in (("Minimum", sizes.min()), ("Maximum", sizes.max())):
        summary.add(("Number of Measurements per Subject", label), [int(size)])
    summary.captions = [f"Working correlation matrix: {fit.working.kind}."]
    yield summary
    is_asked = "WORKINGCORR" in args.keywords("PRINT") and fit.working.kind != "independent"
    if is_asked and 1 < fit.occasions <= _MOST_SHOWN:
        heads = [str(number + 1) for number in range(fit.occasions)]
        yield layouts.matrix("Working Correlation Matrix", heads, {"": fit.correlations})
