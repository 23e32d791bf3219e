"""How the figures, the LaTeX tables and the methods follow the design of a study of populations."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from designed_tables import designed, median
from legibility import layout_faults
from noiselevel.errors import SettingsError
from noiselevel.pipeline.settings.schema import load
from noiselevel.report.plots.style import Style
from noiselevel.study.design import design, factors
from noiselevel.study.figures.pages import Source, figure_pages
from noiselevel.study.figures.populations.grid import grids
from noiselevel.study.latex_tables import population_performance
from noiselevel.study.methods_paragraph import methods
from noiselevel.study.outputs import PLACES, POPULATION_FIGURES

GOORBERGH = designed(16, [2500, 5000], prevalence=[0.01, 0.1, 0.3], predictors=[3, 6, 12, 24])
OWN_SIZES = designed(
    5, lambda v: [int(k / v["prevalence"]) for k in (9, 18, 36)], prevalence=[0.02, 0.2]
)


def draw(tables, name, width=7, page=0, **places):
    style = Style(width)
    with style.applied():
        return figure_pages(POPULATION_FIGURES[name], tables, [], style, **places)[page]()


def divided(tables, width=7, **places):
    return list(grids(Source(tables, tables, {}, Style(width), places)))


def points(ax, label):
    lines = [line for line in ax.lines if line.get_label() == label]
    return np.vstack([line.get_xydata() for line in lines])


def titles(figure):
    return [ax.get_title("left").replace("\n", " ").strip() for ax in figure.axes]


@pytest.mark.parametrize(
    "tables, x, shape, pages",
    [
        (designed(), "n", (1, 1), 1),
        (designed(3, [100]), "estimator", (1, 1), 1),
        (designed(1, [100]), "estimator", (1, 1), 1),
        (designed(1, [100, 200]), "n", (1, 1), 1),
        (designed(2, [100, 200], predictors=[3, 6, 12]), "predictors", (1, 2), 1),
        (designed(16), "n", (1, 1), 2),
        (
            designed(2, [3, 5, 10], "events_per_term", prevalence=[0.1, 0.2]),
            "events_per_term",
            (1, 2),
            1,
        ),
        (designed(predictors=range(1, 7)), "n", (2, 3), 1),
        (OWN_SIZES, "n", (1, 2), 1),
        (GOORBERGH, "estimator", (2, 4), 3),
    ],
)
def test_the_default_layout(tables, x, shape, pages):
    found = divided(tables)
    assert (found[0].x, len(found[0].rows), len(found[0].rows[0]), len(found)) == (x, *shape, pages)


@pytest.mark.parametrize("seed", range(20))
def test_every_fit_has_one_place_in_any_layout(seed):
    rng = np.random.default_rng(seed)
    estimators, sizes, shares, populations = rng.integers(1, [12, 4, 7, 3])
    chosen = rng.permutation(["estimator", "n", "share", "population", "", ""]).tolist()
    width = rng.choice([3.4, 7])
    tables = designed(
        estimators, range(9, 9 + sizes), share=range(shares), population=["a", "b"][:populations]
    )
    places = {place: name for place, name in zip(PLACES, chosen, strict=False) if name}
    seen = []
    for grid in divided(tables, width, **places):
        panels = [cells for row in grid.rows for cells in row]
        assert len(panels) <= 26
        for cells in panels:
            assert not cells.duplicated(list({grid.x, "estimator"})).any()
            assert (cells.drop(columns=[grid.x, "estimator"]).nunique() <= 1).all()
            seen += list(cells.index)
    assert sorted(seen) == list(tables["performance"].index)


def test_a_column_that_follows_from_another_is_no_factor():
    cells = design(designed(share=[0.1, 0.2]))
    cells = cells.assign(prevalence=cells["share"] / 2, auc_at_truth=1 - cells["share"])
    assert factors(cells) == ["share", "n"]
    assert factors(cells, ["prevalence"]) == ["prevalence", "n"]


def test_a_chosen_factor_is_on_the_axis_with_the_median_and_both_bars():
    tables = designed(2, [100, 200], **{"share": [0.3, 0.1, 0.2]})
    figure = draw(tables, "auc", x="share", rows="estimator").figure
    assert titles(figure) == ["(a) $n = 100$", "(b) $n = 200$", "(c)", "(d)"]
    ax, rows = figure.axes[3], np.array([7, 11, 3])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.1", "0.2", "0.3"]
    middle = median("auc", rows)
    assert points(ax, "a_rather_long_name_01") == pytest.approx(np.c_[range(3), middle])
    thin, thick = (np.array(bars.get_segments())[:, :, 1] for bars in ax.collections)
    assert thin == pytest.approx(np.outer(middle, [0.8, 1.2]))
    assert thick == pytest.approx(np.outer(middle, [0.9, 1.1]))
    assert len({ax.get_ylim() for ax in figure.axes}) == 1


@pytest.mark.parametrize("prevalence", [1e-9, 0.5, 0.999])
def test_the_noise_level_reads_alike_at_any_rarity(prevalence):
    figure, caption = draw(designed(1, prevalence=[prevalence]), "noise_level")
    for ax, fitted, linear in zip(figure.axes, (0.5, 0.6), (0.3, 0.2), strict=True):
        heights = {"a_rather_long_name_00": fitted, "noise level of a linear logit": linear}
        for label, height in (heights | {"base rate": 1, "noise at truth": 0}).items():
            assert points(ax, label)[:, 1] == pytest.approx(height, abs=1e-6)
        ticks = dict(zip(ax.get_yticks(), ax.get_yticklabels(), strict=True))
        assert (ticks[0.2].get_text(), ticks[1].get_text()) == ("4%", "100%")
    assert "excess cross-entropy is 25%" in caption


def test_a_learner_is_left_out_of_the_coefficient_and_no_other_figure():
    tables = designed()
    fits = tables["performance"]
    fits.loc[1::2, ["bias", "coverage", "estimate_share"]] = np.nan, np.nan, 0
    figure, caption = draw(tables, "coefficient")
    assert len(figure.axes) == 2 and "no estimates from a_rather_long_name_01" in caption
    assert points(figure.axes[0], "a_rather_long_name_00")[:, 1] == pytest.approx([0, 0.02, 0.04])
    assert len(points(draw(tables, "auc").figure.axes[0], "a_rather_long_name_01")) == 3
    fits[["bias", "coverage", "estimate_share"]] = np.nan, np.nan, 0
    assert draw(tables, "coefficient").figure.axes[0].texts[0].get_text() == "no values"


def test_a_caption_quotes_a_slope_that_its_axis_cannot_hold():
    tables = designed(1, [100])
    tables["percentiles"].loc[0, ["p5", "p25", "p50", "p95"]] = np.nan, -1, -0.5, np.inf
    assert "median calibration slope is −0.5" in draw(tables, "calibration").caption


def test_a_calibration_curve_covers_the_risks_that_most_models_predict():
    ax = draw(designed(1, [100]), "calibration_curves").figure.axes[0]
    expected = np.array([[0.01, 0.005], [0.1, 0.05], [0.5, np.nan]])
    assert points(ax, "a_rather_long_name_00") == pytest.approx(expected, nan_ok=True)
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((0.004, 0.06))


@pytest.mark.slow
def test_populations_with_their_own_sizes_stand_side_by_side():
    figure = draw(OWN_SIZES, "auc").figure
    ticks = [[label.get_text() for label in ax.get_xticklabels()] for ax in figure.axes]
    assert ticks == [["450", "900", "1,800"], ["45", "90", "180"]]
    assert titles(draw(OWN_SIZES, "statuses").figure)[:2] == ["(a) $n = 450$", "(b) $n = 900$"]


@pytest.mark.slow
@pytest.mark.parametrize("name, width", [(name, 3.4) for name in POPULATION_FIGURES] + [("auc", 7)])
def test_sixteen_estimators_are_legible_on_a_journal_page(name, width):
    figure, caption = draw(GOORBERGH, name, width)
    assert layout_faults(figure) == [] and figure.get_figheight() <= 9.001
    assert not re.search(r"[$\\\n{]|\b(nan|inf|None|unknown)\b", caption), caption


def test_a_factor_that_one_population_lacks_can_go_on_the_axis():
    tables = designed(1, [100], population=["a", "b"], share=[0.1, np.nan])
    ax = draw(tables, "auc", x="share", rows="population").figure.axes[1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0.1", "none"]
    expected = np.c_[median("auc", np.array([2, 3])), [0, 1]]
    assert points(ax, "a_rather_long_name_00") == pytest.approx(expected)


def test_a_level_that_looks_like_mathematics_stays_text():
    figure = draw(designed(cost=["$5^", r"\x $6"]), "auc").figure
    figure.draw_without_rendering()
    assert titles(figure) == [r"(a) cost \$5^", r"(b) cost \x \$6"]


def test_the_latex_tables_have_a_heading_for_each_variant_and_a_stub_for_each_size():
    tables = designed(2, [5, 10], "events_per_term", predictors=[3, 6])
    typical, spread = population_performance(tables).split(r"\label{tab:spread}")
    assert r"Throughout: plain, prevalence 10\%, true AUC 0.75." in typical
    assert re.findall(r"itshape (.*)\}", typical) == ["3 predictors", "6 predictors"]
    rows = [row.split(" & ") for row in re.findall(r" {4}(.*name.*) \\\\", spread)]
    assert [row[:2] for row in rows[:3]] == [["5", "500"], ["", ""], ["10", "1,000"]]
    assert rows[7][3:] == [
        "0.80 (0.72, 0.88)",
        "0.6004 (0.5404, 0.6605)",
        "0.0500 (0.0450, 0.0550)",
    ]


STATED = {
    "name": "plain",
    "correlation": 0.2,
    "effects": {"I(age**2)": 1.25},
    "predictors": [
        {"name": "age", "odds_ratio": 1.8},
        {"name": "a&b", "shares": [["no", 0.7], ["yes", 0.3]], "odds_ratio": {"yes": 2.0}},
    ],
}
ESTIMATORS = [
    {"name": "firth", "method": "firth"},
    {"name": "s", "method": "ridge_cv", "resample": "smote", "neighbours": 3, "recalibrate": True},
    {"name": "forest", "model": "sklearn.Forest", "parameters": {"max_depth": 2}},
]


def test_the_methods_state_the_design_and_each_estimators_chain():
    text = methods(designed(3, prevalence=[0.02, 0.1]), [STATED], ESTIMATORS, seed=7)
    for expected in (
        "6 scenarios with noiselevel, and drew 100 samples in each from the seed 7",
        r"age (normal; odds ratio 1.8) and a\&b (shares no 0.7, yes 0.3; odds ratio yes 2)",
        "further odds ratios I(age**2) 1.25",
        r"prevalence 2\% or 10\%; true AUC 0.75; 10 terms; correlation 0.2",
        "$n$ = 500, 1,000 or 2,000",
        "(tuned ridge, neighbours 3, after resampling (smote), with the intercept then refitted",
        r"forest (sklearn.Forest, max\_depth 2)",
    ):
        assert expected in text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles_and_stays_on_its_pages(tmp_path):
    body = methods(designed(3), [STATED], ESTIMATORS, 7) + population_performance(GOORBERGH)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\sloppy "
        + body
        + r"\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and not re.search("Overfull|too large", done.stdout), done.stdout


@pytest.mark.parametrize(
    "populations, figures, message",
    [
        (True, {"x": "size"}, "x is 'size'; choose from .* predictors, n, events, estimator"),
        (True, {"x": "correlation"}, "x is 'correlation'; choose from"),
        (True, {"x": "n", "rows": "n"}, "n in two places"),
        (False, {"rows": "n"}, "rows applies only to a study of `populations`"),
    ],
)
def test_a_place_for_no_factor_is_refused(populations, figures, message):
    entry = {"name": "plain", "predictors": [2, 3], "prevalence": 0.1, "auc": 0.7, "events": 9}
    with pytest.raises(SettingsError, match=message):
        load({"populations": [entry] * populations, "figures": figures})
