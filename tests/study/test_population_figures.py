"""The figures and the LaTeX table of a study of `populations`, against its tables."""

import re

import numpy as np
import pandas as pd
import pytest

import noiselevel
from legibility import layout_faults
from noiselevel.report.plots.style import Style
from noiselevel.report.tables import select
from noiselevel.study.figures.pages import figure_pages
from noiselevel.study.latex_tables import population_performance
from noiselevel.study.outputs import POPULATION_FIGURES
from noiselevel.study.population_names import population_name
from noiselevel.study.tables import only, read_tables

pytestmark = pytest.mark.slow

PLAIN = {"population": "plain", "auc_at_truth": 0.7}


@pytest.fixture(scope="module")
def tables(results_of):
    return read_tables(results_of("crossed").glob("tables/*.csv"))


def draw(tables, name, width=7, page=0):
    style = Style(width)
    with style.applied():
        return figure_pages(POPULATION_FIGURES[name], tables, [], style)[page]()


def shown(ax, label):
    return dict(np.vstack([line.get_xydata() for line in ax.lines if line.get_label() == label]))


@pytest.mark.parametrize(
    "name, columns",
    [
        ("calibration", ["median_calibration_slope", "median_calibration_intercept"]),
        ("auc", ["auc"]),
        ("risk_error", ["risk_error"]),
    ],
)
def test_each_prevalence_has_a_panel_against_n_on_a_shared_axis(tables, name, columns):
    figure = draw(tables, name).figure
    assert figure.get_suptitle() == "plain, true AUC 0.7"
    # At a prevalence of 2% over 5% of the smallest samples have no event, so their share is drawn.
    for column, row in zip(
        [*columns, "model_share"], np.reshape(figure.axes, (-1, 2)), strict=True
    ):
        assert row[0].get_ylim() == row[1].get_ylim()
        for ax, prevalence in zip(row, (0.02, 0.3), strict=True):
            fits = select(
                tables["performance"], **PLAIN, prevalence=prevalence, estimator="balanced"
            )
            assert shown(ax, "balanced weights") == pytest.approx(dict(fits[["n", column]].values))
    titles = [ax.get_title("left") for ax in figure.axes[:2]]
    assert titles == ["(a) prevalence 2%", "(b) prevalence 30%"]


def test_the_curves_are_those_of_the_table(tables):
    curves = select(tables["decision_curves"], **PLAIN, prevalence=0.3, n=600, estimator="balanced")
    curves = curves.set_index("threshold")
    ax = draw(tables, "decision_curves").figure.axes[3]
    for label, column in [
        ("balanced weights", "net_benefit"),
        ("treat all", "net_benefit_treat_all"),
        ("true risks", "net_benefit_at_truth"),
    ]:
        assert shown(ax, label) == pytest.approx((curves[column] / 0.3).to_dict())
    axes = draw(tables, "thresholds", page=1).figure.axes[1::2]
    for ax, rate in zip(axes, ("sensitivity", "specificity"), strict=True):
        assert shown(ax, "balanced weights") == pytest.approx(curves[rate].to_dict())


def test_pages_hold_crossed_aucs_apart_and_lone_populations_together(tables):
    assert draw(tables, "auc", page=1).figure.get_suptitle() == "plain, true AUC 0.9"
    titles = " ".join(ax.get_title("left") for ax in draw(tables, "auc", page=2).figure.axes)
    assert "NA, prevalence 90%" in titles and "a_long_name_of_a_cohort, prevalence 1e-7" in titles
    figure = draw(only(tables, population="plain", prevalence=0.3), "auc").figure
    assert [ax.get_title("left") for ax in figure.axes[:2]] == [
        "(a) true AUC 0.7",
        "(b) true AUC 0.9",
    ]


@pytest.mark.parametrize("name", POPULATION_FIGURES)
def test_eight_estimators_are_legible_in_a_narrow_column(tables, name):
    def eightfold(table):
        if "estimator" not in table:
            return table
        fits = select(table, estimator="cross_entropy")
        return pd.concat([table, *(fits.assign(estimator=f"own_method_{i}") for i in range(5))])

    figure, caption = draw({key: eightfold(t) for key, t in tables.items()}, name, 3.4, -1)
    assert layout_faults(figure) == []
    assert not re.search(r"[$\\\nθσ]|\b(nan|inf|None|unknown)\b", caption), caption


@pytest.mark.parametrize("name", ["calibration", "risk_error", "decision_curves"])
def test_a_page_without_any_estimate_says_so(tables, name):
    figure, caption = draw(only(tables, population="a_long_name_of_a_cohort", n=200), name)
    assert layout_faults(figure) == []
    assert "balanced weights: no models" in [text.get_text() for text in figure.legends[0].texts]
    assert "everywhere for maximum likelihood, balanced weights and k" in caption


def test_the_latex_table_has_calibration_and_auc_at_every_n(tables):
    text = population_performance(tables)
    for fits in select(tables["performance"], **PLAIN, estimator="balanced").to_dict("records"):
        heading = (
            rf"plain, prevalence {100 * fits['prevalence']:g}\%, true AUC 0.7, $n$ = {fits['n']}"
        )
        row = re.search(r"balanced weights & (.*)", text.split(heading)[1])[1].split(" & ")
        values = [float(cell.split()[0].strip("$")) for cell in row[1:]]
        columns = ["median_calibration_intercept", "median_calibration_slope", "auc", "risk_error"]
        assert values == pytest.approx([fits[column] for column in columns], abs=5e-4)
    assert r"k & 0\% & none & none & none & none" in text


def test_a_name_keeps_typed_digits_and_never_rounds_to_certainty():
    def name(prevalence, auc):
        return population_name({"population": "a", "prevalence": prevalence, "auc_at_truth": auc})

    assert name(0.01234, 0.7825) == "a, prevalence 1.234%, true AUC 0.7825"
    assert name(0.0149579, 0.790812) == "a, prevalence 1.5%, true AUC 0.791"
    assert name(0.999999, 0.99996) == "a, prevalence 99.9999%, true AUC 0.99996"


def test_a_notebook_can_draw_them(results_of):
    figure = noiselevel.plot("risk_error", results_of("crossed"), page=2)
    assert figure.get_suptitle() == "plain, true AUC 0.9"
