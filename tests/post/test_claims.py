"""The claims, on small studies with a spread of settings, and on tables that have been doctored."""

import re
from functools import cache
from itertools import combinations
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from docutils.core import publish_doctree

from in_process import run_jobs, workflow_in
from noiselevel.numerics.losses import LOSSES
from noiselevel.pipeline.settings.schema import load
from noiselevel.post.claims.claim import OWN_FIGURE
from noiselevel.post.claims.documents import markdown, restructured
from noiselevel.post.claims.evidence import counterpart, regime
from noiselevel.post.claims.setups import summarise
from noiselevel.post.claims.verdicts import CLAIMS, judge
from noiselevel.report.wording import change, from_log10, measured, number, size
from noiselevel.study.outputs import ANALYSES, STUDY_FIGURES, study_tables
from noiselevel.study.scenario import Scaling
from noiselevel.study.tables import only, read_tables

CONSTANT, SLOW, RAPID = load({}).model_dump()["scalings"]
EXPOSURE = {"name": "exposure", "family": "bernoulli", "parameters": {"p": 0.1}}
TINY = {
    "sample_sizes": [1e3, 1e9],
    "calibrations": ["exact"],
    "analyses": ["noise_level"],
    "max_evaluations": 20,
    "repeats": 1,
}
STUDIES = {
    "usual": {
        "calibrations": ["exact", "lognormal"],
        "analyses": list(ANALYSES),
        "max_evaluations": 400,
        "repeats": 3,
        "replicates": 100,
    },
    "awkward": {
        "sample_sizes": [20],
        "theta": -30,
        "lambda": [0.001, 19.5],
        "scalings": [{"name": "NA"}, SLOW | {"name": "error"}],
        "analyses": ["noise_level", "estimators"],
        "draws": 10,
        "replicates": 1,
    },
    "common": {"lambda": 90, "sample_sizes": [100, 1e4], "scalings": [CONSTANT]},
    "steep": {"theta": 10, "scalings": [CONSTANT, SLOW]},
    "links": {"links": ["logit", "probit"], "theta": [0, -1], "scalings": [CONSTANT, SLOW]},
    "tails": {
        "distributions": ["normal", "uniform", "laplace", "exponential", "t5"],
        "sample_sizes": [1e9, 1e12],
    },
    "discrete": {"distributions": [EXPOSURE], "links": ["probit"], "scalings": [CONSTANT]},
    "growing": {
        "lambda": 0.05,
        "scalings": [
            {"name": "root", "lambda_power": 0.5},
            {"name": "prevalence", "lambda_power": 1},
            SLOW,
        ],
    },
}
# Jobs that take time and that no test of these studies needs.
SKIPPED = {name: ["best_slope"] for name in STUDIES if name != "usual"} | {
    "tails": ["simulate", "estimate", "optimize", "best_slope"]
}


def compute(name, folder):
    """Run the study's jobs in this process, without the slow map that no claim reads."""
    with (
        patch("noiselevel.pipeline.steps.best_slope.map_rows", return_value=[]),
        workflow_in(folder, TINY | STUDIES[name]) as workflow,
    ):
        run_jobs(workflow, ["tabulate", "plot", "judge", "typeset", *SKIPPED.get(name, [])])
    return {
        table: pd.concat([read_tables([part])[table] for part in parts], ignore_index=True)
        for table in study_tables(workflow.SETTINGS.analyses)
        if table != "se_map" and (parts := sorted(folder.rglob(f"{table}.csv")))
    }


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return cache(lambda name: compute(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="module")
def judged(tables):
    """The verdicts by number, on a study's own tables or on others given for it."""

    def anew(name, given, figures=()):
        scalings = load(TINY | STUDIES[name]).model_dump()["scalings"]
        return {v.claim.number: v for v in judge(given, scalings, figures)}

    own = cache(lambda name: anew(name, tables(name)))
    return lambda name, *given: anew(name, *given) if given else own(name)


def text(verdict, case=""):
    (found,) = {finding.text for name, finding in verdict.findings if case in name}
    return found


def doctored(tables, table, rows, column, value):
    changed = tables[table].copy()
    changed.loc[changed.eval(rows), column] = value
    return tables | {table: changed}


def test_the_usual_verdicts(judged):
    assert {number: verdict.summary for number, verdict in judged("usual").items()} == {
        1: "Holds",
        2: "Only under Monte Carlo",
        3: "Only under Monte Carlo",
        4: "Holds",
        5: "Holds in part (exact κ); Holds (the post's κ)",
        6: "Holds (constant; slow); Does not hold (rapid)",
        7: "They are equal",
        8: "Holds in part",
        9: "Does not hold",
        10: "Holds",
        11: "Holds",
    }


LEVEL = "log10_noise_level_squared_error"
SLOW_ROWS, ENTROPY_ROWS = "scaling == 'slow'", "loss == 'cross_entropy'"


@pytest.mark.parametrize(
    "claim, table, rows, column, value, verdict",
    [
        (1, "population", "scaling == 'constant'", LEVEL, -1, "Does not hold"),
        (1, "population", "scaling == 'constant'", LEVEL, -9, "Not testable"),
        (2, "optima", "method == 'exact'", "log10_lambda_opt", -5, "Holds"),
        (3, "population", SLOW_ROWS, LEVEL, 0, "Holds"),
        (3, "population", f"{SLOW_ROWS} and n > 1000", LEVEL, 0, "Holds in part"),
        (3, "noise_at_truth", SLOW_ROWS, "log10_noise_at_truth", -20, "Does not hold"),
        (3, "noise_at_truth", SLOW_ROWS, "positives", 1, "At most under Monte Carlo"),
        (4, "population", SLOW_ROWS, "log10_se_theta", 0, "Does not hold"),
        (4, "population", SLOW_ROWS, "log10_se_theta", -1, "Holds in part"),
        (5, "population", SLOW_ROWS, LEVEL, -1, "Holds"),
        (5, "population", "scaling == 'rapid'", LEVEL, -1, "Does not hold"),
        (6, "population", "n > 0", "log10_expected_positives", 1, "Holds"),
        (7, "optima", "method == 'exact'", "log10_noise_level", 0, "The noise level is larger"),
        (7, "optima", ENTROPY_ROWS, "log10_noise_level", -999, "The noise at truth is larger"),
        (8, "optima", "loss == 'squared_error'", "theta_opt", 2, "Does not hold"),
        (9, "optima", ENTROPY_ROWS, "theta_opt", 50, "Holds"),
        (9, "optima", ENTROPY_ROWS, "status", "on_bound", "Holds in part"),
        (9, "optima", ENTROPY_ROWS, "evaluations", 900, "Holds in part"),
        (10, "loss_curves", "logit > 0", "value", 0, "Does not hold"),
        (11, "loss_curves", "second < 0", "second", 1, "Does not hold"),
    ],
)
def test_a_verdict_follows_the_tables(
    tables, judged, claim, table, rows, column, value, verdict, monkeypatch
):
    monkeypatch.setattr("noiselevel.post.claims.verdicts.CLAIMS", [CLAIMS[claim - 1]])  # for speed
    changed = doctored(tables("usual"), table, rows, column, value)
    assert judged("usual", changed)[claim].summary == verdict


def test_only_a_grid_that_reaches_the_collapse_can_refute_it(tables, judged):
    calm = doctored(tables("usual"), "collapse", "n > 0", "share_collapsed", 0)
    calm = doctored(calm, "optima", "n > 0", "log10_lambda_opt", 1)
    assert judged("usual", calm)[2].summary == "Does not hold"
    assert judged("usual", only(calm, n=1000))[2].summary == "At most under Monte Carlo"


def test_slow_scaling_is_not_said_to_rescue_the_posts_method(tables, judged):
    assert "its λ_opt still collapses from n = 1e9" in text(judged("usual")[4])
    calm = doctored(tables("usual"), "optima", SLOW_ROWS, "log10_lambda_opt", 1)
    assert "not collapsed at the largest n. Unscaled, λ_opt collapses" in text(
        judged("usual", calm)[4]
    )
    assert "too few evaluations" in text(judged("steep")[4])


def test_a_gain_that_samples_do_not_show_is_flagged(tables, judged):
    worse = doctored(tables("usual"), "performance", SLOW_ROWS, "rmse", 5)
    assert "do not show the gain" in text(judged("usual", worse)[4])
    assert "do not show the gain" not in text(judged("usual")[4])


def test_the_claims_ignore_fits_with_null_predictors(tables, judged):
    usual = tables("usual")
    other = usual["performance"].assign(null_predictors=4, rmse=99.0, share_ok=0.6)
    both = usual | {"performance": pd.concat([other, usual["performance"], other])}
    assert judged("usual", both) == judged("usual")
    found = judged("usual", usual | {"performance": other})
    for claim in (4, 5, 8):
        assert "needs 0 among the values of null_predictors." in found[claim].findings[0][1].text


@pytest.mark.parametrize("absent, claims", [("cross_entropy", {4, 5, 8}), ("squared_error", {8})])
def test_a_claim_names_the_estimator_that_it_lacks(tables, judged, absent, claims):
    rest = tables("usual")["performance"].query("estimator != @absent")
    found = judged("usual", tables("usual") | {"performance": rest})
    needs = f"needs {absent} among the estimators."
    assert {k for k, verdict in found.items() if needs in verdict.findings[0][1].text} == claims


def test_equal_budgets_are_not_compared(judged):
    assert "evaluations" not in text(judged("usual")[9])


def test_the_posts_kappa_alone_shows_a_plunge_and_empty_samples(tables, judged):
    found = judged("usual", only(tables("usual"), calibration="lognormal"))
    assert found[5].summary == "Holds"
    assert "100 have only one class" in text(found[5])
    assert "separated" not in text(found[5])
    assert found[6].summary == "Holds (constant; slow); Does not hold (rapid)"


def test_a_grid_that_starts_with_common_positives_still_shows_the_fall(judged):
    found = judged("common")[1]
    assert found.summary == "Holds"
    assert "0.989 times sqrt(λ/n)" in text(found)


def test_a_steep_slope_is_not_rescued(judged):
    found = judged("steep")
    assert (found[3].summary, found[4].summary) == ("Does not hold", "Does not hold")
    assert "is lower" in text(found[3])
    assert "the gain" not in text(found[4])


def test_the_rescue_depends_on_the_tails(judged):
    assert judged("tails")[4].summary == (
        "Does not hold (exponential X; laplace X; t5 X); Holds (normal X); "
        "Holds in part (uniform X)"
    )


@pytest.mark.slow
def test_a_wrong_link_parts_the_level_from_the_truth_and_the_losses_from_each_other(judged):
    found = judged("links")
    wrong, right = "(probit link, θ = -1)", "(logit link; θ = 0)"
    assert found[7].summary == f"They are equal {right}; The noise level is larger {wrong}"
    assert f"Does not hold {wrong}" in found[8].summary
    assert f"Holds in part {wrong}" in found[4].summary
    assert "Counting this bias" in text(found[4], "probit link, θ = -1")
    assert "Not testable (θ = 0)" in found[3].summary


def test_with_two_values_of_x_no_link_is_wrong(judged):
    found = judged("discrete")
    assert (found[7].summary, found[8].summary) == ("They are equal", "Holds")


def test_growing_positives(judged):
    found = judged("growing")
    assert set(found[1].summary.split("; ")) == {"Holds (root)", "Does not hold (prevalence)"}
    assert "Does not hold (prevalence)" in found[2].summary
    assert "a constant scaling with the same lambda_power" in text(found[4])


def test_sample_sizes_that_are_close_together_show_no_trend(tables, judged):
    close = doctored(tables("steep"), "population", "n == 1000", "n", 9 * 10**8)
    found = judged("steep", {"population": close["population"]})
    assert (found[1].summary, found[4].summary) == ("Not testable", "Not testable")


def test_settings_that_cannot_test_a_claim_say_so(judged):
    found = judged("awkward")
    assert {found[claim].summary for claim in (1, 4, 5, 6, 9, 10, 11)} == {"Not testable"}


@pytest.mark.parametrize("analyses", [c for k in range(3) for c in combinations(ANALYSES, k)])
def test_a_claim_uses_the_tables_there_are_or_names_the_analysis(tables, judged, analyses):
    kept = {name: t for name, t in tables("usual").items() if name in study_tables(analyses)}
    found, whole = judged("usual", kept), judged("usual")
    needs = {
        2: "noise_level",
        3: "noise_level",
        9: "noise_level",
        10: "loss_shape",
        11: "loss_shape",
    }
    for claim, verdict in found.items():
        if claim in needs and needs[claim] not in analyses:
            assert f"needs the {needs[claim]} analysis" in verdict.findings[0][1].text
        else:
            assert verdict.summary == whole[claim].summary


def test_a_missing_best_line_is_left_out(tables, judged):
    changed = tables("usual")
    for column in (LEVEL, "log10_se_theta", "theta_opt_squared_error"):
        changed = doctored(changed, "population", "n > 1000", column, np.nan)
    changed = doctored(changed, "optima", "method == 'exact'", "status", "not_converged")
    found = judged("usual", changed)
    assert {found[claim].summary for claim in (1, 2, 4, 5, 7, 8)} == {"Not testable"}


def test_an_improper_loss_is_reported_and_changes_no_verdict(tables, judged, monkeypatch):
    monkeypatch.setitem(LOSSES, "focal", SimpleNamespace(label="focal loss"))
    more = dict(tables("usual"))
    for name in ("optima", "noise_at_truth", "loss_curves", "performance"):
        column = "estimator" if name == "performance" else "loss"
        copy = more[name].query(f"{column} == 'squared_error'").assign(**{column: "focal"})
        more[name] = pd.concat([more[name], copy], ignore_index=True)
    more = doctored(more, "optima", "loss == 'focal'", ["theta_opt", "log10_noise_level"], -20)
    found = judged("usual", more)
    assert [v.summary for v in found.values()] == [v.summary for v in judged("usual").values()]
    assert "Under focal loss, the noise level is smaller" in text(found[7], "constant")


@pytest.mark.parametrize("study", STUDIES)
def test_the_documents_are_well_formed_and_free_of_rounding_noise(tables, judged, study):
    verdicts = list(judged(study).values())
    document = markdown(verdicts)
    assert not re.search(r"\b(nan|inf|None|undefined)\b|np\.|  ", document)
    assert all(finding.text in document for v in verdicts for _, finding in v.findings)
    publish_doctree(restructured(verdicts), settings_overrides={"halt_level": 2})

    rng, shaken = np.random.default_rng(1), {}
    for name, table in tables(study).items():
        computed = table.filter(regex="^log10_|^theta_opt|^value$|^rmse|^bias")
        shaken[name] = table.assign(**computed + rng.normal(0, 1e-12, computed.shape))
    assert markdown(list(judged(study, shaken).values())) == document


def test_many_findings_are_folded_behind_one_of_each_verdict(judged):
    verdict = judged("tails")[8]
    shown, folded = markdown([verdict]).split("## 8.")[1].split("<details>")
    assert shown.count("\n- ") == len({finding.verdict for _, finding in verdict.findings})
    assert folded.count("\n- ") > 5


def test_only_figures_that_were_made_are_linked(tables, judged):
    assert judged("steep", tables("steep"), ["slow", "error", "rapid"])[4].figures == [
        "error",
        "slow",
    ]
    # Here a scaling is called error.
    found = judged("awkward", tables("awkward"), ["error", "error.study"])
    assert found[8].figures == ["error.study"]


def test_the_claims_name_real_figures_and_link_to_the_chosen_format(tables, judged):
    assert {name for claim in CLAIMS for name in claim.figures} <= {OWN_FIGURE, *STUDY_FIGURES}
    verdict = judged("common", tables("common"), ["constant"])[1]
    assert "[constant](figures/constant.svg)" in markdown([verdict], "svg")


def test_a_summary_counts_cases_that_are_too_many_to_name():
    cases = [{"theta": theta} for theta in range(12)]
    assert summarise(cases[:3], ["A", "B", "A"]) == "A (θ = 0; θ = 2); B (θ = 1)"
    assert summarise(cases, ["A", "B", "A"] * 4) == "A (8 of 12 cases); B (4 of 12 cases)"


def test_regimes_and_counterparts():
    growths = [(0, 0), (0, 0.49), (0, 0.5), (0, 1), (0.1, -3), (-0.1, 1)]
    found = [regime(Scaling("a", power=p, log_power=q)) for p, q in growths]
    assert found == ["constant", "slow", "other", "rapid", "rapid", "other"]
    others = [Scaling("growing", 2, lambda_power=1), Scaling("unit"), Scaling("double", 2)]
    assert counterpart(Scaling("slow", 2, log_power=0.25), "constant", others).name == "double"


def test_numbers_as_they_are_written():
    logs = (-27147.7567, np.log10(0.0316), 5.99999, 2.99999)
    assert list(map(from_log10, logs)) == ["1.75e-27148", "0.0316", "1e6", "1e3"]
    assert list(map(size, (316, 2_500_000, 10**12, 1_000_001))) == [
        "316",
        "2.5e6",
        "1e12",
        "1000001",
    ]
    assert list(map(number, (-0.0, 1234.5, 2.5e-7))) == ["0", "1230", "2.5e-7"]
    assert list(map(change, (np.log10(0.9), -20))) == ["10%", "a factor of 1e20"]
    assert (
        measured(pd.Series({"rmse": 3.14e-4, "rmse_mcse": 6.9e-6}), "rmse") == "(3.140 ± 0.069)e-4"
    )
    assert measured(pd.Series({"bias": -0.00108, "bias_mcse": 0.046}), "bias") == "-0.001 ± 0.046"
