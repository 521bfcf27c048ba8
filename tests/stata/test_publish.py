"""Tables for papers: what they hold, and that labels stay text in every format."""

import csv
import re
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from interp.stata.commands.publish.sheet import Automatic

LABEL = r"=1 if <b> & 50% {\x}_, 年龄"


@pytest.fixture
def d(script):
    rng = np.random.default_rng(2)
    d = pd.DataFrame({"x": rng.normal(size=80), "z": rng.normal(size=80)})
    d["g"] = rng.integers(0, 2, 80)
    d["y"] = 2 * d.x + d.g + rng.normal(size=80)
    script.load(d).stata(
        f'label variable x "{LABEL}"\neststo: regress y x\neststo full: regress y x z i.g'
    )
    return d


def read(script, name):
    return (script.folder / name).read_text("utf-8")


def test_the_usual_table(script, d):
    fit = smf.ols("y ~ x + z + g", d).fit()
    lines = script.stata("esttab, se r2 b(3)").splitlines()
    assert lines[1] == "-" * 44
    assert lines[2].split() == ["(1)", "(2)"]
    assert lines[5].endswith(f"{fit.params.x:.3f}***")
    assert lines[6].endswith(f"({fit.bse.x:.3f})")
    assert lines[-2:] == ["Standard errors in parentheses", "* p<0.05, ** p<0.01, *** p<0.001"]
    assert script.row("estout", "z") == [None, approx(fit.params.z)]
    assert script.row("estout", "R-sq")[1] == approx(fit.rsquared)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.00123456, "0.00123"),
        (1.23456, "1.235"),
        (12.3456, "12.35"),
        (1234.56, "1234.6"),
        (7.0, "7"),
    ],
)
def test_the_automatic_format_as_its_help_has_it(value, text):
    assert Automatic()(value) == text


def test_exponentiated_limits_and_betas(script, d):
    script.stata("logit g x z\nesttab ., eform ci(4) level(90)")
    low, high = np.exp(smf.logit("g ~ x + z", d).fit(disp=0).conf_int(0.1).loc["x"])
    assert f"[{low:.4f},{high:.4f}]" in script.text
    assert "_cons" not in script.text.partition("Coefficient")[2].partition("(1)")[2]
    script.stata("esttab est1, beta")
    assert script.row("estout", "x") == approx([d.x.corr(d.y)])


def test_choosing_rows(script, d):
    script.stata('esttab, not order(z) drop(_cons) indicate("Group = *.g") coeflabels(z Zed) noobs')
    assert [row.labels[0] for row in script.tables("estout")[0].rows] == ["Zed", "x", "Group"]
    assert script.row("estout", "Group") == ["No", "Yes"]
    assert script.error("esttab, keep(nothing)").code == 111
    for labels, marks in (("X", ["", "X"]), ('"in" "out"', ["out", "in"])):
        script.stata(f'esttab, indicate("Group = *.g", labels({labels}))')
        assert script.row("estout", "Group") == marks


def test_cells_of_one_s_own(script, d):
    fit = smf.ols("y ~ x", d).fit()
    script.stata("generate x2 = x\nregress y x x2")
    lines = script.stata('estout ., cells("b(fmt(2)) se(fmt(2) par([ ]))") drop(o.*)').splitlines()
    assert lines[5].split() == ["x", f"{fit.params.x:.2f}", f"[{fit.bse.x:.2f}]"]
    assert lines[6].startswith("_cons")


def test_additions_reach_the_stored_estimates(script, d):
    script.stata(
        'estadd local fe "Yes"\nestadd scalar two = 1 + 1: est1\nregress y z\n'
        "estout, stats(fe two N)"
    )
    assert (script.row("estout", "fe"), script.row("estout", "two")) == ([None, "Yes"], [2, None])
    assert script.error("estadd scalar N = 1").code == 110


def test_latex_escapes_labels_and_passes_typed_markup(script, d):
    script.stata(r'esttab using t.tex, label booktabs title("A\label{a}") coeflabels(z "$\beta$")')
    text = read(script, "t.tex")
    assert r"=1 if \textless{}b\textgreater{} \& 50\% \{\textbackslash{}x\}\_, 年龄" in text
    assert r"\caption{A\label{a}}" in text
    assert r"$\beta$" in text
    rows = [line for line in text.splitlines() if line.endswith(r"\\") and "footnote" not in line]
    assert {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {2}


def test_latex_in_added_text_and_between_rows(script, d):
    script.stata(r'estadd local fe "\checkmark"')
    text = script.stata(r"esttab, tex not stats(fe) varlabels(, elist(z \hline))")
    assert r"&  \checkmark\\" in text
    assert re.search(r"^z .*\\\\\\hline$", text, re.MULTILINE)


def test_labels_stay_text(script, d):
    for suffix in ("html", "rtf", "csv", "xlsx", "xls", "docx"):
        script.stata(f"esttab using t.{suffix}, label")
    assert "&lt;b&gt; &amp; 50%" in read(script, "t.html")
    assert r"\{\\x\}_, \u24180?\u-24700?" in read(script, "t.rtf")
    assert f'="{LABEL}"' in [
        row[0] for row in csv.reader(read(script, "t.csv").splitlines()) if row
    ]
    cells = [
        cell for row in openpyxl.load_workbook(script.folder / "t.xlsx").active for cell in row
    ]
    assert [cell.data_type for cell in cells if cell.value == LABEL] == ["s"]
    assert LABEL in ElementTree.fromstring(read(script, "t.xls").encode()).itertext()
    assert LABEL in [
        c.text for c in docx.Document(script.folder / "t.docx").tables[0].column_cells(0)
    ]
    script.stata("esttab using plain.csv, label plain\nestout using tabs.txt, label")
    assert f'"\'{LABEL}"' in read(script, "plain.csv")
    assert f"\n'{LABEL}\t" in read(script, "tabs.txt")


@pytest.mark.parametrize("name", ["t.rtf", "t.tex, page", "t.html, page", "t.csv"])
def test_appending_keeps_one_document(script, d, name):
    name, _, options = name.partition(",")
    script.stata(f"esttab using {name}, {options}")
    before = read(script, name)
    assert script.error(f"esttab using {name}, {options}").code == 602
    script.stata(f"esttab using {name}, append {options}")
    after = read(script, name)
    assert after.count("(2)") == 2 * before.count("(2)")
    for once in (r"\rtf1", r"\end{document}", "</body>"):
        assert after.count(once) == before.count(once)
    assert after.count("{") == after.count("}")


def test_posted_descriptions(script, d):
    def posted(name):
        return script.e(name).values[0]

    script.stata("estpost summarize x y, detail")
    assert posted("sd") == approx(d[["x", "y"]].std())
    assert posted("p50") == approx(d[["x", "y"]].median())
    script.stata("estpost tabstat x y, by(g) statistics(mean n) columns(statistics) nototal")
    assert script.e("mean").column_names == ("0:x", "0:y", "1:x", "1:y")
    assert posted("mean") == approx(d.groupby("g")[["x", "y"]].mean().to_numpy().ravel())
    script.stata("estpost ttest y, by(g) unequal\nesttab .")
    test = stats.ttest_ind(d.y[d.g == 0], d.y[d.g == 1], equal_var=False)
    assert [*posted("t"), *posted("p")] == approx([test.statistic, test.pvalue])
    assert f"({test.statistic:.2f})" in script.text
    script.stata("estpost correlate x z y")
    assert [posted("rho")[1], posted("p")[1]] == approx(list(stats.pearsonr(d.x, d.y)))
    script.stata("generate high = x > 0\nestpost tabulate high g, chi2 nototal")
    table = pd.crosstab(d.x > 0, d.g)
    assert posted("colpct") == approx((100 * table / table.sum()).to_numpy().T.ravel())
    assert script.e("chi2") == approx(stats.chi2_contingency(table, correction=False).statistic)


def test_eststo_by_group(script, d):
    script.stata("eststo clear\nbysort g: eststo: regress y x, robust\nesttab")
    assert script.row("estout", "N") == d.groupby("g").size().tolist()


def test_outreg2_adds_a_column_at_a_time(script, d):
    fit = smf.ols("y ~ x + z", d).fit()
    script.stata(
        "regress y x\noutreg2 using t.doc, replace label dec(2) ctitle(One) title(Results)\n"
        'regress y x z\noutreg2 using t.doc, label dec(2) addstat("F test", e(F)) addtext(FE, No)'
    )
    rows = [line.split("\t") for line in read(script, "t.txt").splitlines()]
    assert rows[:3] == [["Results"], ["", "(1)", "(2)"], ["VARIABLES", "One", "y"]]
    assert [row[0] for row in rows[4:10]] == [f"'{LABEL}", "", "z", "", "Constant", ""]
    assert [rows[4][2], rows[5][2]] == [f"{fit.params.x:.2f}***", f"({fit.bse.x:.2f})"]
    assert ["F test", "", f"{fit.fvalue:.2f}"] in rows
    assert read(script, "t.doc").startswith(r"{\rtf1")


def test_outreg2_leaves_another_file_alone(script, d):
    (script.folder / "notes.txt").write_text("mine")
    assert script.error("outreg2 using notes.doc").code == 602
    assert read(script, "notes.txt") == "mine"
