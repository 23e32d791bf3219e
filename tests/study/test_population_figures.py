"""The figures and the LaTeX table of a study of `populations`, against its tables."""

import re
import shutil

import numpy as np
import pytest

import noiselevel
from legibility import layout_faults
from noiselevel.report.plots.style import Style
from noiselevel.report.tables import select
from noiselevel.study.design import cell_name
from noiselevel.study.figures.pages import figure_pages
from noiselevel.study.latex_tables import population_performance
from noiselevel.study.outputs import POPULATION_FIGURES
from noiselevel.study.tables import only, read_tables

pytestmark = pytest.mark.slow

PLAIN = {"population": "plain", "auc_at_truth": 0.7}


@pytest.fixture(scope="module")
def tables(results_of):
    return read_tables(results_of("crossed").glob("tables/*.csv"))


def draw(tables, name, width=7, page=0, **places):
    style = Style(width)
    with style.applied():
        return figure_pages(POPULATION_FIGURES[name], tables, [], style, **places)[page]()


def shown(ax, label):
    return dict(np.vstack([line.get_xydata() for line in ax.lines if line.get_label() == label]))


@pytest.mark.parametrize(
    "name, columns",
    [
        ("auc", ["median_auc", "model_share"]),
        ("risk_error", ["median_risk_error", "model_share"]),
        ("coefficient", ["bias", "coverage", "estimate_share"]),
    ],
)
def test_each_prevalence_has_a_panel_against_n_on_a_shared_axis(tables, name, columns):
    figure = draw(only(tables, **PLAIN), name, x="n").figure
    assert figure.get_suptitle() == "plain, true AUC 0.7"
    # At a prevalence of 2% over 5% of the smallest samples have no event, so their share is drawn.
    for column, row in zip(columns, np.reshape(figure.axes, (-1, 2)), strict=True):
        assert row[0].get_ylim() == row[1].get_ylim()
        for ax, prevalence in zip(row, (0.02, 0.3), strict=True):
            fits = select(
                tables["performance"], **PLAIN, prevalence=prevalence, estimator="cross_entropy"
            )
            expected = dict(fits[["n", column]].values)
            assert shown(ax, "maximum likelihood") == pytest.approx(expected)
    titles = [ax.get_title("left") for ax in figure.axes[:2]]
    assert titles == ["(a) prevalence 2%", "(b) prevalence 30%"]


def test_the_curves_are_those_of_the_table(tables):
    cell = only(tables, **PLAIN, prevalence=0.3, n=600)
    curves = select(cell["decision_curves"], estimator="balanced").set_index("threshold")
    (ax,) = draw(cell, "decision_curves").figure.axes
    for label, column in [
        ("balanced weights", "net_benefit"),
        ("treat all", "net_benefit_treat_all"),
        ("true risks", "net_benefit_at_truth"),
    ]:
        assert shown(ax, label) == pytest.approx((curves[column] / 0.3).to_dict())
    axes = draw(cell, "thresholds").figure.axes
    for ax, rate in zip(axes, ("sensitivity", "specificity"), strict=True):
        assert shown(ax, "balanced weights") == pytest.approx(curves[rate].to_dict())
    # Equal classes raise every predicted odds by 7/3.
    ax = draw(cell, "calibration_curves").figure.axes[1]
    assert shown(ax, "balanced weights")[0.5] == pytest.approx(0.3, abs=0.02)


def test_a_logistic_truth_has_no_room_below_the_noise_level_at_any_rarity(tables):
    for ax in draw(only(tables, n=600), "noise_level", page=-1, x="estimator").figure.axes[:4]:
        assert list(shown(ax, "noise level of a linear logit")) == pytest.approx([0], abs=1e-3)


def test_a_crossed_population_has_its_own_pages_and_lone_ones_share_theirs(tables):
    assert draw(tables, "auc").figure.get_suptitle() == "plain, $n = 200$"
    titles = " ".join(ax.get_title("left") for ax in draw(tables, "auc", page=-1).figure.axes)
    assert "NA, prevalence 90%" in titles and "a_long_name_of_a_cohort, prevalence 1e-7" in titles


@pytest.mark.parametrize("name", POPULATION_FIGURES)
def test_a_page_without_any_model_says_so(tables, name):
    figure, caption = draw(only(tables, population="a_long_name_of_a_cohort", n=200), name, 3.4)
    assert layout_faults(figure) == []
    assert not re.search(r"[$\\\nθσ]|\b(nan|inf|None|unknown)\b", caption), caption
    assert (
        name == "statuses" or "everywhere for maximum likelihood, balanced weights and k" in caption
    )


def test_the_latex_table_has_calibration_and_auc_at_every_n(tables):
    text = population_performance(tables)
    for fits in select(tables["performance"], **PLAIN, estimator="balanced").to_dict("records"):
        heading = rf"plain, prevalence {100 * fits['prevalence']:g}\%, true AUC 0.7"
        own = text.split(heading)[1].split(f"{fits['n']} & ")[1]
        row = re.search(r"balanced weights & (.*)", own)[1].split(" & ")
        values = [float(cell.split()[0].strip("$")) for cell in row[1:]]
        columns = ["median_calibration_intercept", "median_calibration_slope", "auc", "risk_error"]
        assert values == pytest.approx([fits[column] for column in columns], abs=5e-4)
    assert r"k & 0\% & none & none & none & none" in text


def test_a_name_keeps_typed_digits_and_never_rounds_to_certainty():
    def name(prevalence, auc):
        cell = {"population": "a", "prevalence": prevalence, "auc_at_truth": auc}
        return cell_name(cell, cell)

    assert name(0.01234, 0.7825) == "a, prevalence 1.234%, true AUC 0.7825"
    assert name(0.0149579, 0.790812) == "a, prevalence 1.5%, true AUC 0.791"
    assert name(0.999999, 0.99996) == "a, prevalence 99.9999%, true AUC 0.99996"


def test_results_without_percentiles_are_drawn_from_their_replicates(results_of, tmp_path):
    stored = shutil.copytree(results_of("crossed"), tmp_path / "results")
    (stored / "tables/percentiles.csv").unlink()
    found, expected = (
        noiselevel.plot("calibration", own) for own in (stored, results_of("crossed"))
    )
    for ax, wanted in zip(found.axes, expected.axes, strict=True):
        assert ax.lines
        for line, other in zip(ax.lines, wanted.lines, strict=True):
            np.testing.assert_allclose(line.get_xydata(), other.get_xydata())


def test_a_notebook_can_draw_them_in_another_layout(results_of):
    figure = noiselevel.plot("risk_error", results_of("crossed"), x="prevalence", columns="n")
    assert (figure.get_suptitle(), figure.axes[-1].get_xlabel()) == ("plain", "prevalence")
    with pytest.raises(ValueError, match="rows is 'events'; choose from population"):
        noiselevel.plot("auc", results_of("crossed"), rows="events")
