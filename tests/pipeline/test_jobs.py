"""Which jobs the settings ask for, and which of them a change makes new."""

import re
from collections import Counter

import pytest

from in_process import jobs_of, workflow_in
from noiselevel.errors import SettingsError
from noiselevel.pipeline.jobs.hashing import Wildcards
from running import OWN_FILE, SMALL, copy_project

STUDY = {
    "sample_sizes": [100, 10**4, 10**5, 10**7, 10**15],
    "scalings": [{"name": "constant"}],
    "estimators": ["firth"],
}


@pytest.fixture
def fits(tmp_path):
    def by_hash(**changes):
        """What each job of replicates fits."""
        jobs = jobs_of(tmp_path, STUDY | changes).values()
        return {job.hash: job.arguments for job in jobs if job.step.startswith("replicate")}

    return by_hash


def refitted(before, after):
    new = (job for name, job in after.items() if name not in before)
    return [(job["estimator"]["name"], job["sample_sizes"], job["start"]) for job in new]


@pytest.mark.parametrize("batch_size", [250, 750, 1000, 5000])
def test_every_replicate_is_in_one_job(fits, batch_size):
    jobs = fits(replicates=1900, batch_size=batch_size).values()
    made = Counter(
        (n, i)
        for job in jobs
        for n in job["sample_sizes"]
        for i in range(job["start"], job["stop"])
    )
    assert made == Counter((n, i) for n in STUDY["sample_sizes"] for i in range(1900))


def test_another_n_refits_only_its_neighbours(fits):
    before = {"replicates": 2000}
    after = before | {"sample_sizes": [*STUDY["sample_sizes"], 10**6]}
    assert refitted(fits(**before), fits(**after)) == [
        ("firth", [10**5, 10**6, 10**7], 0),
        ("firth", [10**5, 10**6, 10**7], 1000),
    ]


def test_more_replicates_refit_no_full_batch(fits):
    assert {start for *_, start in refitted(fits(), fits(replicates=3000))} == {1000, 2000}


def test_another_estimator_refits_no_other(fits):
    new = refitted(fits(), fits(estimators=["firth", "flic"]))
    assert {name for name, *_ in new} == {"flic"}


@pytest.mark.parametrize(
    "slow", [{"null_predictors": 3}, {"estimators": [{"name": "mine", "file": str(OWN_FILE)}]}]
)
def test_slow_fits_have_a_job_for_each_n(fits, slow):
    sizes = [job["sample_sizes"] for job in fits(**slow).values()]
    assert sizes == [[n] for n in STUDY["sample_sizes"]]


def test_a_change_of_draws_reruns_the_rules_that_name_it_and_those_after_them(tmp_path):
    before, after = (jobs_of(tmp_path, SMALL | {"draws": draws}) for draws in (1000, 2000))
    new = [job for name, job in after.items() if name not in before]
    assert Counter(job.step for job in new) == {
        **dict.fromkeys(["simulate", "estimate", "optimize"], 4),
        **{"integrate": 2, "tabulate": 5, "plot": 3, "judge": 1, "typeset": 1},
    }


def test_another_scenario_makes_new_jobs_only_of_its_own_and_of_the_report(tmp_path):
    before, after = (jobs_of(tmp_path, SMALL | {"theta": theta}) for theta in ([1], [1, 2]))
    shared = {
        job.step for name, job in after.items() if name not in before and "theta2" not in job.place
    }
    assert shared == {"tabulate", "plot", "judge", "typeset"}


def test_scalings_that_differ_in_a_late_digit_have_their_own_best_slopes(tmp_path):
    scalings = [{"name": f"s{i}", "lambda_power": 0.1 + i * 1e-9} for i in range(2)]
    jobs = jobs_of(tmp_path, SMALL | {"scalings": scalings}).values()
    assert sum(job.step == "best_slope" for job in jobs) == 2


@pytest.mark.parametrize("change", [{"seed": 1}, {"theta": 2}])
def test_a_job_whose_settings_changed_while_it_waited_is_refused(tmp_path, change):
    """On a cluster, a job reads the settings again when it starts."""
    cell = Wildcards(scenario="rapid/normal_logit_theta1.0_lambda10.0", n="1000")
    given = SMALL | {"theta": 1, "lambda": 10}
    with workflow_in(tmp_path, given) as workflow:
        cell["hash"] = workflow.JOBS.find("simulate", **cell).hash
        assert '"n": 1000' in workflow.rules.simulate.params.call(cell)
    with (
        workflow_in(tmp_path, given | change) as workflow,
        pytest.raises(SettingsError, match="have changed since the run began"),
    ):
        workflow.rules.simulate.params.call(cell)


@pytest.mark.parametrize(
    "right, wrong, message",
    [
        (
            'made_by("simulate", "samples.npz")',
            '"data/x.npz"',
            "data/x.npz must come from `made_by`",
        ),
        ('made_by("simulate"', 'made_by("simulated"', "no rule called simulated"),
        ("/{hash}/", "/{hash}_", "The rule simulate must write to results/work/simulate/"),
        (", **CELLS", ", scenario=STUDY.scenarios", "has the wildcard 'n', so give its values"),
    ],
)
def test_a_rule_whose_hash_cannot_be_found_is_refused(tmp_path, right, wrong, message):
    home = copy_project(tmp_path / "code")
    rules = home / "workflow/rules/noise_level.smk"
    rules.write_text(rules.read_text().replace(right, wrong))
    with pytest.raises(SettingsError, match=re.escape(message)):
        jobs_of(tmp_path, SMALL, home)
