import re

import pytest

from noiselevel.post.latex_tables import headline
from noiselevel.report.latex import figures, table, text
from noiselevel.report.tables import select
from noiselevel.study.latex_tables import performance
from noiselevel.study.tables import read_tables


@pytest.mark.parametrize(
    "plain, latex",
    [
        (
            "λ_opt is 3.2e-6, or 1e12.",
            r"${\lambda}_{\mathrm{opt}}$ is $3.2{\times}10^{-6}$, or $10^{12}$.",
        ),
        ("σ_n = (ln n)^(1/4)", r"${\sigma}_n$ = (ln $n$)${}^{1/4}$"),
        ("θσ_n", r"${\theta}{\sigma}_n$"),
        ("the post's κ, −2 and -0.5", r"the post's ${\kappa}$, $-2$ and $-0.5$"),
        ("a_1e5--x n_2 t5", r"a\_1e5-{}-x n\_2 t5"),
        (r"95% & \bad{$}", r"95\% \& \textbackslash{}bad\{\$\}"),
    ],
)
def test_text_stays_text_and_symbols_become_mathematics(plain, latex):
    assert text(plain) == latex


def test_a_long_table_goes_on_in_further_floats_and_loses_no_row():
    rows = [[f"row{i}", "x"] for i in range(100)]
    latex = table("long", "Caption", "ll", [["a", "b"]], [rows[:10], rows[10:]])
    assert re.findall(r"row\d+", latex) == [row[0] for row in rows]
    assert latex.count(r"\begin{table}") == latex.count("a & b") == 4
    assert latex.count(r"\label") == 1


def test_a_continued_group_repeats_its_heading_and_its_stub():
    rows = [[str(i // 10), f"row{i}"] for i in range(50)]
    latex = table("long", "Caption", "ll", [["a", "b"]], [["Heading", *rows]], stubs=1)
    assert latex.count("Heading") == 2
    stubbed = re.findall(r"\d & row(\d+)", latex)
    assert stubbed == ["0", "10", "20", "30", "36", "40"]


def test_each_page_of_a_figure_is_a_float():
    latex = figures({"a_b": "figures/a_b.pdf"}, {"a_b": "First.\n\nSecond θ.\n"})
    assert re.findall(r"\\noiselevelfigure\{(\d)\}\{(.*)\}", latex) == [
        ("1", "figures/a_b.pdf"),
        ("2", "figures/a_b.pdf"),
    ]
    assert r"\caption{Second ${\theta}$.}" in latex


def test_the_tables_quote_the_results(results_of):
    tables = read_tables(results_of("usual").glob("tables/*.csv"))
    cell = {"n": 10**9, "scaling": "slow", "calibration": "exact"}
    exact = select(tables["population"], **cell).iloc[0]
    row = re.search(r"slow & (.*) \\\\", headline(tables))[1].split(" & ")
    assert list(map(float, [row[0], row[1], row[3]])) == pytest.approx(
        list(exact[["sigma", "expected_positives", "se_theta"]]), rel=5e-3
    )
    fits = select(tables["performance"], **cell, estimator="firth").iloc[0]
    row = re.search(r"slow & Firth & (.*) \\\\", performance(tables))[1].split(" & ")
    assert float(row[2].split()[0]) == pytest.approx(fits["rmse"], abs=1e-3)
    assert row[3] == rf"{100 * fits['coverage']:.0f}\%"


def test_each_number_of_null_predictors_has_its_own_group(results_of):
    tables = read_tables(results_of("corrections").glob("tables/*.csv"))
    latex = performance(tables)
    _, *groups = re.split(r", \d null predictors", latex)
    for count, group in zip((0, 9), groups, strict=True):
        fits = select(tables["performance"], n=1000, null_predictors=count, estimator="l2").iloc[0]
        row = re.search(r"constant & l2 & (.*) \\\\", group)[1].split(" & ")
        assert float(row[2].split()[0]) == pytest.approx(fits["rmse"], abs=1e-3)
        assert row[3] == "none"
    assert "standard errors that the estimator does not give" in latex
    assert "fewer than two" not in latex


def test_missing_estimates_are_marked(results_of):
    latex = performance(read_tables(results_of("awkward").glob("tables/*.csv")))
    assert "none" in latex
    assert "nan" not in latex
    assert latex.isascii()
