"""The figures: their marks against the tables, their layout, captions, files and settings."""

import json
import re
import shutil
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import noiselevel
from in_process import jobs_of
from legibility import layout_faults
from noiselevel.errors import SettingsError
from noiselevel.estimators.registry import estimator_label
from noiselevel.post.figures.exact_values import change
from noiselevel.report.plots.files import save_pages
from noiselevel.report.plots.style import Style
from noiselevel.report.tables import select
from noiselevel.report.wording import from_log10, percent
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import figure_pages
from noiselevel.study.outputs import study_figures
from noiselevel.study.tables import read_tables
from running import run

SCALINGS = ["constant", "slow", "rapid"]


class Run:
    def __init__(self, results, **replaced):
        self.results = results
        self.tables = read_tables(results.glob("tables/*.csv")) | replaced
        self.settings = json.loads((results / "provenance.json").read_text())["settings"]
        scenarios = self.tables["population"].to_dict("records")
        self.figures = study_figures(self.tables, scenarios, self.settings["null_predictors"])
        self.drawn = cache(self._draw)

    def rows(self, table, **values):
        return select(self.tables[table], **values)

    def pages(self, name, style):
        return figure_pages(self.figures[name], self.tables, self.settings["scalings"], style)

    def _draw(self, name, width=3.4, page=0):
        style = Style(width)
        with style.applied():
            return self.pages(name, style)[page]()

    def axes(self, name, page=0):
        return self.drawn(name, 3.4, page).figure.axes

    def caption(self, name):
        return self.drawn(name, 3.4, 0).caption


@pytest.fixture(scope="module")
def runs(results_of):
    return cache(lambda name: Run(results_of(name)))


@pytest.fixture
def usual(runs):
    return runs("usual")


def assert_shows(ax, label, n, values):
    """Each value is drawn at its n: where it lies, or else as a triangle at the edge it passed."""
    low, high = ax.get_ylim()
    found = {}
    for suffix in ("", ", off the scale"):
        for line in (line for line in ax.lines if line.get_label() == label + suffix):
            found |= dict(line.get_xydata())
            if suffix:
                assert line.get_marker() == ("v" if line.get_ydata()[0] <= low else "^")
    expected = pd.Series(np.clip(np.asarray(values, float), low, high), np.asarray(n, float))
    assert expected.notna().any()
    assert pd.Series(found).dropna().to_dict() == pytest.approx(
        expected.dropna().to_dict(), rel=1e-6, abs=0
    )


def plain(logs):
    return 10 ** np.asarray(logs, float).clip(-300, 300)


@pytest.mark.parametrize(
    "name, method, stride",
    [
        ("overview", "fresh_draws", 3),
        ("fixed_samples", "fixed_sample", 3),
        (None, "fresh_draws", 1),
    ],
)
def test_the_experiment_shows_the_tables(usual, name, method, stride):
    for column, scaling in enumerate(SCALINGS):
        axes = usual.axes(name)[column::stride] if name else usual.axes(scaling)
        cell = {"scaling": scaling, "calibration": "lognormal"}
        exact = usual.rows("population", **cell)
        found = usual.rows("optima", **cell, loss="squared_error", method=method).groupby("n")
        sampled = usual.rows("noise_at_truth", **cell, loss="squared_error").groupby("n")
        truths = [plain(exact["log10_noise_at_truth"]), exact["lambda"], exact["theta"]]
        columns = ["log10_noise_level", "log10_lambda_opt", "theta_opt"]
        for ax, truth, measure in zip(axes, truths, columns, strict=False):
            assert_shows(ax, "exact value", exact["n"], truth)
            medians = found[measure].median()
            medians = medians if measure == "theta_opt" else plain(medians)
            assert_shows(ax, "Monte Carlo optimum", exact["n"], medians)
        at_truth = plain(sampled["log10_noise_at_truth"].median())
        assert_shows(axes[0], "Monte Carlo noise at truth", exact["n"], at_truth)

        bar = axes[2].collections[0].get_segments()[0][:, 1]
        ends = found["theta_opt"].agg(["min", "max"]).iloc[0]
        assert bar == pytest.approx(ends.clip(*axes[2].get_ylim()).to_numpy())
        solved = usual.rows("horizon", **cell)["n_one_positive"].item()
        assert [patch.get_x() for patch in axes[0].patches] == [solved]


def test_a_scaling_has_three_lettered_panels_and_states_its_sigma(usual):
    figure = usual.drawn("slow", 3.4, 0).figure
    assert [ax.get_title("left") for ax in figure.axes] == ["(a)", "(b)", "(c)"]
    assert len(figure.legends[0].texts) <= 5
    assert r"\sigma_n = (\ln\,n)^{1/4}" in figure.get_suptitle()


def test_exact_figures_show_the_population(usual):
    for column, scaling in enumerate(SCALINGS):
        exact, posted = (
            usual.rows("population", scaling=scaling, calibration=c) for c in ("exact", "lognormal")
        )
        title = usual.drawn("scalings", 3.4, 0).figure.legends[0].texts[column].get_text()
        assert title.startswith(scaling)
        for name, index, label, rows, measure in [
            ("overview", 9 + column, "exact value", posted, "se_theta"),
            ("scalings", 0, title, exact, "noise_at_truth"),
            ("scalings", 1, title, exact, "se_theta"),
            ("losses", 3 + column, "exact value", exact, "squared_error_efficiency"),
            ("calibrations", column, r"lognormal $\kappa$", posted, "expected_positives"),
            ("calibrations", 3 + column, r"exact $\kappa$", exact, "noise_at_truth"),
        ]:
            assert_shows(usual.axes(name)[index], label, rows["n"], plain(rows[f"log10_{measure}"]))
        assert_shows(usual.axes("rescaling")[0], title, exact["n"], exact["sigma"])
    best = usual.rows("se_map", calibration="exact").drop_duplicates("n")
    assert_shows(usual.axes("rescaling")[0], "best $s$", best["n"], best["best_s"])


def test_simulated_figures_show_their_tables(usual):
    for column, scaling in enumerate(SCALINGS):
        cell = {"scaling": scaling, "calibration": "exact"}
        rows = usual.rows("performance", **cell, estimator="squared_error")
        assert_shows(usual.axes("error")[column], "squared error", rows["n"], rows["rmse"])
        assert_shows(usual.axes("coverage")[column], "squared error", rows["n"], rows["coverage"])
        (found,) = (
            bars
            for bars in usual.axes("statuses")[3 + column].collections
            if bars.get_label() == "finite fit"
        )
        heights = [np.ptp(path.vertices[:, 1]) for path in found.get_paths()]
        assert heights == pytest.approx(rows["share_ok"].tolist())

        rows = usual.rows("optima", **cell, loss="cross_entropy", method="fresh_draws")
        misses = (rows["theta_opt"] - 1).abs().groupby(rows["n"]).median()
        assert_shows(usual.axes("losses")[column], "cross-entropy", misses.index, misses)
        rows = usual.rows("collapse", scaling=scaling, calibration="lognormal", draws=1000)
        shares = rows["share_collapsed"]
        assert_shows(usual.axes("collapse")[column], "$10^{3}$ draws", rows["n"], shares)


def test_the_shapes_of_the_losses(usual):
    rows = usual.rows("loss_curves", loss="squared_error")
    assert_shows(usual.axes("convexity")[2], "squared error", rows["logit"], rows["second"])
    best = usual.rows("loss_surfaces", loss="squared_error", kind="minimum").nsmallest(1, "value")
    assert_shows(usual.axes("minima")[1], "global minimum", best["slope"], best["logit"])


@pytest.mark.slow
def test_other_models(runs):
    models = runs("models")
    rows = models.rows("population", distribution="uniform", link="probit")
    ax = models.axes("distributions", page=1)[1]
    assert_shows(ax, ax.lines[0].get_label(), rows["n"], rows["se_theta"])
    excess, best = models.axes("links", page=1)
    ratio = plain(rows["log10_noise_level_squared_error"]) / rows["noise_at_truth"]
    assert_shows(excess, "squared error, probit", rows["n"], ratio - 1)
    ratio = plain(rows["log10_noise_level_cross_entropy"]) / rows["cross_entropy_at_truth"]
    assert_shows(excess, "cross-entropy, probit", rows["n"], ratio - 1)
    assert_shows(best, "cross-entropy, probit", rows["n"], rows["theta_opt_cross_entropy"])

    rows = models.rows("performance", distribution="normal", link="logit", estimator="firth")
    scaled = rows["lambda_n"] * rows["rmse"] ** 2
    assert_shows(models.axes("error")[1], "Firth", rows["n"], scaled)
    assert f"Firth, {scaled.iloc[-1]:.3g}." in models.caption("error")


def test_new_estimators_appear_each_with_its_own_look(usual):
    firth = usual.rows("performance", estimator="firth")
    names = [f"new_{number}" for number in range(11)]
    many = Run(usual.results, performance=pd.concat(firth.assign(estimator=n) for n in names))
    looks = {
        line.get_label(): (line.get_color(), line.get_marker())
        for page in range(len(many.pages("coverage", Style())))
        for line in many.axes("coverage", page)[0].lines
    }
    assert len({looks[name] for name in names}) == len(names)


COMPARED = ["rmse", "auc", "median_calibration_intercept", "median_calibration_slope"]


def shown_in_rows(ax, label, names):
    """The values of a series, by the name of the row that each is drawn in."""
    lines = (line for line in ax.lines if line.get_label().startswith(label))
    return {names[round(y)]: x for line in lines for x, y in line.get_xydata()}


@pytest.mark.slow
@pytest.mark.parametrize("page, count", [(0, 0), (1, 9)])
def test_the_comparisons_show_each_estimators_measures_in_its_row(runs, page, count):
    study = runs("corrections")
    rows = study.rows("performance", n=1000, null_predictors=count)
    rows = rows.set_index(rows["estimator"].map(estimator_label))
    alone, together = study.axes("estimators", page), study.axes("predictors")
    for column, one, other in zip(COMPARED, alone, together, strict=True):
        expected = pytest.approx(rows[column].to_dict())
        assert shown_in_rows(one, "estimators", list(rows.index)) == expected
        assert shown_in_rows(other, f"{count} null", list(rows.index)) == expected
    for figure_axes in (alone, together):
        assert [text.get_text() for text in figure_axes[0].get_yticklabels()] == list(rows.index)
    ideals = [ax.lines[0].get_xdata()[0] for ax in alone[1:]]
    assert ideals == [rows["auc_at_truth"].iloc[0], 0, 1]
    slope = rows.iloc[0][["median_calibration_slope", "median_calibration_slope_mcse"]]
    bar = alone[3].collections[0].get_segments()[0][:, 0]
    assert bar.mean() == pytest.approx(slope.iloc[0])
    assert np.ptp(bar) == pytest.approx(2 * 1.96 * slope.iloc[1], rel=1e-3)


def test_the_comparisons_captions_follow_the_tables(runs):
    study = runs("corrections")
    table = study.tables["performance"]
    lowest = study.rows("performance", n=1000, null_predictors=0, estimator="balanced").iloc[0]
    value = words.number(lowest["median_calibration_intercept"])
    assert f"intercept runs from {value} for {estimator_label('balanced')} to" in study.caption(
        "estimators"
    )
    assert "mean AUC falls for 4 of 4 estimators" in study.caption("predictors")

    better = table.assign(auc=0.5 + table["null_predictors"] / 30 * (table["estimator"] == "l2"))
    caption = Run(study.results, performance=better).caption("predictors")
    assert "AUC rises for 1 of 4 estimators, and moves furthest for l2, from 0.5 to 0.8" in caption
    noisy = Run(study.results, performance=better.assign(auc_mcse=1))
    assert "AUC shows no clear change" in noisy.caption("predictors")
    assert "AUC is 0.5 for every estimator" in noisy.caption("estimators")


def test_each_number_of_null_predictors_has_its_own_page(runs, usual):
    study = runs("corrections")
    assert "predictors" not in usual.figures
    rows = study.rows("performance", estimator="cross_entropy", null_predictors=9)
    for name, column in [("error", "rmse"), ("coverage", "coverage"), ("statuses", None)]:
        assert len(study.pages(name, Style())) == 2
        figure, caption = study.drawn(name, 3.4, 1)
        assert figure.get_suptitle() == "9 null predictors"
        assert "each fit has 9 null predictors" in caption
        if column:
            assert_shows(figure.axes[0], "maximum likelihood", rows["n"], rows[column])


@pytest.fixture(scope="module")
def gaps(runs):
    """Twelve estimators of the user's own, with no intervals. Four have more the matter."""
    study = runs("corrections")
    rows = study.rows("performance", estimator="cross_entropy")
    rows = rows.assign(coverage=np.nan, model_se=np.nan, asymptotic_se=np.nan)
    failed = dict.fromkeys(COMPARED, np.nan) | {"replicates_ok": 0, "share_ok": 0, "share_error": 1}
    failed |= {"estimate_share": 0, "model_share": 0}
    changes = {
        "failing": failed,
        "no_target": {"target": np.nan, "rmse": np.nan},
        "extreme": {"rmse": 1e6},
        "seldom": {"replicates": 50, "estimate_share": 0.1, "model_share": 0.1, "auc": 0.51},
        "a_long_name_for_an_estimator_of_my_own": {},
    } | {f"own_{number}": {} for number in range(7)}
    parts = (rows.assign(estimator=name, **change) for name, change in changes.items())
    return Run(study.results, performance=pd.concat(parts, ignore_index=True))


@pytest.mark.slow
def test_missing_and_doubtful_values_are_marked(gaps):
    error, auc, *_ = gaps.axes("estimators")
    notes = {text.get_position()[1]: text.get_text() for text in error.texts}
    assert notes == {0: "no estimates", 1: "no target"}
    (edge,) = (line for line in error.lines if line.get_marker() == ">")
    assert edge.get_xydata().tolist() == [[pytest.approx(error.get_xlim()[1]), 2]]
    (hollow,) = (line for line in auc.lines if line.get_markerfacecolor() == "white")
    assert hollow.get_xydata().tolist() == [[0.51, 3]]
    assert "0.51 for seldom (only 5 samples)" in gaps.caption("estimators")
    assert "no intervals, for no_target, extreme" in gaps.caption("coverage")
    assert "Lines are" not in gaps.caption("error")
    assert [
        bars.get_label() for bars in gaps.axes("statuses")[0].collections if bars.get_paths()
    ] == ["raised an error"]


@pytest.mark.parametrize("width", [3.4, 7])
@pytest.mark.parametrize("name", ["estimators", "predictors"])
def test_twelve_estimators_fit_one_page(gaps, name, width):
    figure, caption = gaps.drawn(name, width, 0)
    assert len(figure.axes[0].get_yticklabels()) == 12
    assert layout_faults(figure) == []
    assert not re.search(r"[$\\\n]|\b(nan|inf|None|unknown)\b", caption), caption


@pytest.mark.slow
@pytest.mark.parametrize("study, width", [("usual", 3.4), ("models", 3.4), ("awkward", 7)])
def test_every_figure_is_legible_on_plain_axes_and_has_a_plain_caption(runs, study, width):
    for name in runs(study).figures:
        figure, caption = runs(study).drawn(name, width, 0)
        assert figure.get_figwidth() == width
        assert layout_faults(figure) == [], name
        assert {ax.get_yscale() for ax in figure.axes if ax.lines} <= {"linear", "log"}
        assert not re.search(r"[$\\\n]|\b(nan|inf|None)\b", caption), caption


def test_a_long_name_fits_a_narrow_page(runs):
    assert layout_faults(runs("awkward").drawn("overview", 3.4, 1).figure) == []


def test_a_caption_follows_the_tables(usual):
    assert "in 1 of 1 shaded and 0 of 1 unshaded" in usual.caption("constant")
    findings = ["is the truth at every n", "only under", "level falls as", "slow scaling estimates"]
    assert all(finding in usual.caption("overview") for finding in findings)
    optima = usual.tables["optima"].assign(theta_opt=2.0, log10_lambda_opt=1.0)
    level = usual.tables["population"].assign(log10_noise_level_squared_error=-1, log10_se_theta=0)
    doctored = Run(usual.results, optima=optima, population=level).caption("overview")
    assert not any(finding in doctored for finding in findings)
    assert "λ/100, at no n." in doctored
    error = usual.rows("population", scaling="slow", calibration="exact")["se_theta"]
    assert "falls from {:.3g} to {:.3g} (slow)".format(*error) in usual.caption("scalings")


def test_numbers_in_words():
    logs = [-27147.7567, -1.5, 5.99999, -np.inf]
    assert [from_log10(log) for log in logs] == ["1.75e-27148", "0.0316", "1e6", "0"]
    assert [percent(share) for share in (0, 0.0004, 0.9996)] == ["0%", "0.04%", "99.96%"]
    assert [percent(share) for share in (1e-12, 1 - 1e-12)] == ["almost 0%", "almost 100%"]
    assert percent(1e-13, digits=3) == "1e-11%"  # 100 times this share is just above 1e-11
    assert [change(logs) for logs in ([0, 1], [0, 1, 0], [0], [1, 0])] == [
        "rises from 1 to 10",
        "starts and ends at 1",
        "is 1",
        "falls from 10 to 1",
    ]


@pytest.mark.slow
def test_every_format_holds_every_page_and_the_same_bytes_each_time(runs, tmp_path):
    pages = runs("awkward").pages("coverage", Style())

    def save(label, count):
        files = {s: tmp_path / f"{label}.{s}" for s in ("pdf", "png", "svg", "eps")}
        assert len(save_pages(pages[:count], Style(), files)) == count
        return {suffix: file.read_bytes() for suffix, file in files.items()}

    one, two = save("one", 1), save("two", 2)
    assert save("again", 1) == one
    assert b"/Count 2" in two["pdf"]
    assert not any(b"Date" in content or b"dc:date" in content for content in one.values())
    sizes = [Image.open(tmp_path / f"{label}.png").size for label in ("one", "two")]
    assert sizes[1] == pytest.approx((1400, 2 * sizes[0][1]), abs=8)
    assert len(ElementTree.fromstring(two["svg"])) == 2
    assert two["eps"].count(b"%%BeginDocument") == 2


def test_plot_uses_the_settings_of_the_run(runs, tmp_path):
    results = shutil.copytree(runs("awkward").results, tmp_path / "results")
    record = json.loads((results / "provenance.json").read_text())
    record["settings"]["figures"] |= {"width": 4, "font_size": 7}
    record["style"] = {"axes.prop_cycle": "cycler(color=['red'])", "font.size": "30"}
    (results / "provenance.json").write_text(json.dumps(record))
    figure = noiselevel.plot("scalings", results, page=2)
    assert (figure.get_figwidth(), figure.axes[0].xaxis.label.get_fontsize()) == (4, 7)
    assert figure.axes[0].lines[0].get_color() == "red"
    assert figure.get_suptitle() == r"$\theta = 0$"
    with pytest.raises(ValueError, match=r"'convexity'; this run's figures are NA_.*, overview"):
        noiselevel.plot("convexity", results)
    with pytest.raises(ValueError, match="page is 0; scalings has pages 1 to 2"):
        noiselevel.plot("scalings", results, page=0)
    with pytest.raises(FileNotFoundError, match="finished run"):
        noiselevel.plot("scalings", tmp_path)


def plan(folder, style="", **figures):
    (folder / "my.mplstyle").write_text(style)
    return jobs_of(folder, {"sample_sizes": 1000, "figures": {"style": "my.mplstyle"} | figures})


@pytest.mark.parametrize(
    "change",
    [{"width": 3.4}, {"font_size": 8}, {"formats": ["png", "eps"]}, {"style": "axes.grid: True"}],
)
def test_a_figure_setting_redraws_and_recomputes_nothing(tmp_path, change):
    before, after = plan(tmp_path), plan(tmp_path, **change)
    new = {job.hash for job in after.values() if job.hash not in before}
    assert new == {job.hash for job in after.values() if job.step in ("plot", "typeset")}


@pytest.mark.parametrize(
    "change, message",
    [
        ({"widht": 3}, "figures.widht is 3: no such key; choose from width, font_size"),
        ({"width": "7in"}, "figures.width is 7in: it must be a number"),
        ({"width": 3, "font_size": 12}, "needs a width of at least 3.34 inches"),
        ({"formats": ["jpg"]}, "choose from png, svg, pdf, eps"),
        ({"style": "\nfont.famly: serif"}, "line 2: matplotlib has no parameter 'font.famly'"),
        ({"style": "lines.linewidth: thick"}, "lines.linewidth cannot be 'thick'"),
        ({"style": "axes.grid True"}, "write it as `key: value`"),
        ({"style": "text.usetex: True"}, "text.usetex is not supported"),
    ],
)
def test_bad_figure_settings_are_explained(tmp_path, change, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        plan(tmp_path, **change)


@pytest.mark.slow
def test_the_report_has_figures_and_captions_without_png(tmp_path):
    (tmp_path / "my.mplstyle").write_text('axes.facecolor: "#abcdef"  # a remark')
    settings = {
        "sample_sizes": 1000,
        "scalings": [{"name": "a_"}],
        "calibrations": "exact",
        "analyses": "estimators",
        "replicates": 5,
        "figures": {"formats": "svg", "style": "my.mplstyle"},
    }
    run(tmp_path, "--report", "report.html", "--report-after-run", **settings)
    results = tmp_path / "results"
    assert {file.suffix for file in results.glob("figures/*")} == {".svg", ".txt"}
    assert "#abcdef" in (results / "figures/error.svg").read_text()
    links = re.findall(r"\]\((figures/.*?)\)", (results / "claims.md").read_text())
    assert links
    assert all((results / link).exists() for link in links)
    report = (tmp_path / "report.html").read_text()
    assert "error.png" in report
    assert json.dumps((results / "figures/error.txt").read_text().strip())[1:-1] in report


@pytest.mark.slow
def test_a_style_file_among_the_results_is_not_overwritten(tmp_path):
    style = tmp_path / "results/figures/overview.txt"
    style.parent.mkdir(parents=True)
    style.write_text("axes.grid: True")
    assert "is an input" in run(tmp_path, succeeds=False, figures={"style": str(style)})
