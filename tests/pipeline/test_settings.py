import re
import tempfile
from pathlib import Path

import pytest
import yaml
from refresh_pins import SETTINGS_READERS, needed_libraries

from noiselevel.errors import SettingsError
from noiselevel.parsing.yaml_files import read_file
from noiselevel.pipeline.settings.reading import read_layers
from noiselevel.pipeline.settings.schema import Settings, load
from noiselevel.pipeline.settings.style_file import read_style

ROOT = Path(__file__).parents[2]


def parse(text):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "study.yaml")
        file.write_text(text)
        return load(read_file(file))


def test_the_commented_file_holds_every_default():
    text = (ROOT / "config.yaml").read_text()
    assert parse(text) == Settings()
    assert set(yaml.safe_load(text)) == set(Settings().model_dump(by_alias=True))


def test_values_are_read_as_typed():
    found = parse(
        "seed: 010\n"
        "datasets: [{name: no, file: 1.50, outcome: 2024-13-31, predictors: [no, 1_2, 1.50, 0x1],"
        " positive: ~}]"
    )
    assert found.seed == 10
    assert found.datasets[0].model_dump(exclude_defaults=True) == {
        "name": "no",
        "file": "1.50",
        "outcome": "2024-13-31",
        "predictors": ["no", "1_2", "1.50", "0x1"],
    }


def test_a_no_break_space_in_a_style_file_is_a_space(tmp_path):
    file = tmp_path / "pasted.mplstyle"
    file.write_text("font.family:\u00a0DejaVu\u00a0Sans\n", encoding="utf-8")
    assert read_style(file) == {"font.family": "DejaVu Sans"}


def test_an_estimator_of_ones_own_may_have_the_name_of_a_method():
    (entry,) = parse("estimators: [{name: smote, file: mine.py}]").estimators
    assert (entry.name, entry.method, entry.file) == ("smote", None, "mine.py")


def test_anchors_and_merges_work():
    found = parse("scalings: [&a {name: a, power: 0.1}, &b {<<: *a, name: b}, {<<: *b, name: c}]")
    assert [(s.name, s.power) for s in found.scalings] == [("a", 0.1), ("b", 0.1), ("c", 0.1)]


def test_later_layers_override_earlier_ones(tmp_path):
    for name, text in {"a": "seed: 1\ntheta: 2\nrepeats: 3", "b": "theta: 4\nrepeats: 5"}.items():
        (tmp_path / name).write_text(text)
    found = load(read_layers([tmp_path / "a", tmp_path / "b"], ["repeats=06", "lambda=[1,2]"]))
    assert (found.seed, found.theta, found.repeats, found.lam) == (1, [4], 6, [1, 2])
    with pytest.raises(SettingsError, match="gives 'seed' twice"):
        read_layers([], ["seed=1", "seed=2"])


def test_only_the_normal_under_logit_has_two_calibrations():
    found = parse("{distributions: [t5, normal], links: [probit, logit], scalings: [{name: a}]}")
    assert [
        [(s.distribution.name, s.link, s.calibration) for s in g] for g in found.scenarios()
    ] == [
        [("normal", "logit", "exact"), ("normal", "logit", "lognormal")],
        [("normal", "probit", "exact")],
        [("t5", "logit", "exact")],
        [("t5", "probit", "exact")],
    ]
    assert found.models == 5 * len(found.sample_sizes)


def test_an_estimators_parameters_are_read_as_typed():
    found = parse(
        "estimators: [{name: a, method: undersampled, ratio: 5, correct_intercept: false}]"
    )
    assert found.estimators[0].model_extra == {"ratio": 5.0, "correct_intercept": False}


def test_lambda_may_be_a_prevalence():
    (group,) = parse("{lambda: 0.01, scalings: [{name: a, lambda_power: 1}]}").scenarios()
    assert [group[0].columns(1000)[name] for name in ("lambda", "lambda_n")] == [0.01, 10]


@pytest.mark.parametrize("million", ["1e6", "1.0e+6", "1000000", "'1000000'", "1_000_000"])
def test_spellings_of_a_number(million):
    found = parse(f"{{draws: {million}, seed: {million}, sample_sizes: [{million}]}}")
    assert (found.draws, found.seed, found.sample_sizes) == (10**6, 10**6, [10**6])


def test_order_does_not_matter():
    grid = "{{theta: [{}, {}], scalings: [{}, {}]}}"
    assert parse(grid.format(0, -1, "{name: a}", "{name: b}")) == parse(
        grid.format(-1, 0, "{name: b}", "{name: a}")
    )


@pytest.mark.parametrize(
    "text, message",
    [
        ("lamda: 3", "lamda is 3: no such key; choose from seed, theta, lambda"),
        ("scalings: [{name: a, pwer: 1}]", "scalings[0].pwer is 1: no such key; choose from name"),
        ("scalings: [slow]", "scalings[0] is 'slow': it should be a mapping"),
        ("lambda: 100", "lambda is 100: it must lie strictly between 0 and n"),
        ("lambda: [1, 0]", "lambda[1] is 0: it should be greater than 0"),
        ("theta: yes", "theta[0] is 'yes': it must be a number"),
        ("theta: 1,5", "'1,5': it must be a number"),
        ("theta: nan", "finite"),
        ("theta: -11", "= 11000 at n = 1e+12; the limit is 10000"),
        ("sample_sizes: [1e16]", "less than or equal to 1000000000000000"),
        ("sample_sizes: [316.2]", "316.2: it should be a valid integer"),
        ("sample_sizes: [1e3, 1000]", "1000 is a duplicate"),
        ("sample_sizes: []", "at least 1 item"),
        ("scalings: [{name: a}, {name: A}]", "'a' is a duplicate"),
        ("scalings: [{name: ../a}]", "'../a': a name starts with a letter"),
        ("calibrations: [exakt]", "choose from exact, lognormal"),
        ("repeats: 1e6", "less than or equal to 1000"),
        ("{replicates: 1e6, batch_size: 250}", "jobs, and the limit is 70,000; raise batch_size"),
        ("{replicates: 1e6, batch_size: 1e5, theta: [1, 2, 3, 4]}", "1,008,000,000 fits"),
        ("{repeats: 1000, max_evaluations: 1e5}", "16,800,000,000 evaluations"),
        ("replicates: 1.000", "replicates is 1.000: the point could mark decimals or thousands"),
        ("seed: 2024-13-31", "seed is 2024-13-31: it must be a number"),
        ("theta: 1:30", "theta[0] is '1:30': it must be a number"),
        ("seed: 1\nseed: 2", "study.yaml, line 2: 'seed' is given twice"),
        ("scalings:\n  - name: a\n    name: b", "line 3: 'name' is given twice"),
        ("scalings: [&a {name: a}, {<<: *a, name: b, name: c}]", "'name' is given twice"),
        ("seed: 1\ntheta: [1\n", 'study.yaml", line 2'),
        ("[1, 2]", "must hold lines of the form"),
        ("scalings: [{name: a, lambda_power: 1}]", "expects 1000 positives at n = 100"),
        ("estimators: [adasyn]", "choose from cross_entropy, squared_error, firth, flic"),
        ("estimators: [{name: a, method: ridge, C: 1}]", "no parameter 'C'; it takes penalty"),
        ("estimators: [{name: a, method: ridge, penalty: x}]", "penalty: it must be a number"),
        ("estimators: [{name: a, method: focal, gamma: -1}]", "it must be from 0 to 10"),
        ("estimators: [{name: firth, method: ridge}]", "firth is a built-in method"),
        ("estimators: [balanced, oversampled, {name: over-sampled, method: ridge}]", "that label"),
        ("estimators: [{name: a, function: fit}]", "has a name, a file and a function"),
        ("null_predictors: 51", "less than or equal to 50"),
        ("replicates:", "replicates has no value; give one, or leave the key out"),
        ("links: [probt]", "choose from logit, probit, cloglog"),
        ("analyses: [all]", "choose from noise_level, estimators, loss_shape"),
        ("distributions: [gamma]", "choose from normal, uniform, laplace, exponential, t5, or"),
        ("distributions: [{name: t5, family: t}]", "t5 is built in"),
        ("distributions: [{name: a, family: gama}]", "no distribution of one variable called"),
        ("distributions: [{name: a, family: gamma}]", "gamma needs a and may have loc and scale"),
        ("distributions: [{name: a, family: norm, parameters: {sd: 2}}]", "but was given sd"),
        ("distributions: [{name: a, family: bernoulli, parameters: {p: 2}}]", "outside the range"),
        ("distributions: [{name: a, family: bernoulli, parameters: {p: 1}}]", "one value only"),
        ("distributions: [{name: a, family: cauchy}]", "risk of a line can be infinite"),
        ("datasets: [{name: a, file: a.csv}]", "datasets[0].outcome is missing"),
    ],
)
def test_bad_settings_are_explained(text, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        parse(text)


def test_more_replicates_change_only_the_last_batch():
    def ranges(replicates):
        settings = load({"replicates": replicates, "sample_sizes": 1000})
        found = settings.batches(settings.estimators[0], 0, settings.sample_sizes)
        return [(b.start, b.stop) for b in found]

    few, many = ranges(2300), ranges(3001)
    assert few == [(0, 1000), (1000, 2000), (2000, 2300)]
    assert many == [*few[:2], (2000, 3000), (3000, 3001)]


def test_the_cluster_example_has_ten_million_fits():
    assert parse((ROOT / "examples/cluster.yaml").read_text()).fits >= 10**7


@pytest.mark.parametrize("file", sorted(ROOT.glob("envs/*.yaml")), ids=lambda file: file.stem)
def test_an_environment_holds_what_its_steps_import_at_the_locked_versions(file):
    listed = dict(spec.split("==") for spec in yaml.safe_load(file.read_text())["dependencies"])
    pins = file.with_suffix(".linux-64.pin.txt").read_text()
    assert all(f"conda-forge::{name}=={version}=" in pins for name, version in listed.items())
    libraries = {
        re.sub("-base|-core", "", n): v
        for n, v in listed.items()
        if n not in ("python", "libparquet")
    }
    assert set(libraries) == needed_libraries()[file.stem]
    lock = (ROOT / "requirements-dev.txt").read_text()
    assert all(
        f"\n{name}=={version} " in lock
        for name, version in libraries.items()
        if name not in SETTINGS_READERS
    )


def test_every_rule_has_an_environment_and_no_two_environments_are_equal():
    files = {file.stem: file.read_text() for file in ROOT.glob("envs/*.yaml")}
    assert files.keys() == needed_libraries().keys()
    assert len(set(files.values())) == len(files)
