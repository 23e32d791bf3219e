import re
from pathlib import Path

import pytest
import yaml

from noiselevel.numerics.calibration import CALIBRATIONS
from noiselevel.plan.fingerprint import step_libraries
from noiselevel.plan.settings import Settings, SettingsError, check_yaml, load

ROOT = Path(__file__).parents[1]


def parse(text):
    return load(yaml.safe_load(text))


def test_the_commented_file_holds_every_default():
    text = (ROOT / "config.yaml").read_text()
    assert parse(text) == Settings()
    assert set(yaml.safe_load(text)) == set(Settings().model_dump(by_alias=True))
    assert set(Settings().calibrations) == set(CALIBRATIONS)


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
        ("theta: yes", "theta[0] is True: it must be a number"),
        ("theta: 1,5", "'1,5': it must be a number"),
        ("theta: .nan", "finite"),
        ("theta: -11", "= 11000 at n = 1e+12; the limit is 10000"),
        ("sample_sizes: [1e16]", "less than or equal to 1000000000000000"),
        ("sample_sizes: [316.2]", "316.2: it should be a valid integer"),
        ("sample_sizes: [1e3, 1000]", "1000 is a duplicate"),
        ("sample_sizes: []", "at least 1 item"),
        ("scalings: [{name: a}, {name: A}]", "'a' is a duplicate"),
        ("scalings: [{name: ../a}]", "'../a': a name starts with a letter"),
        ("scalings: [{name: losses}]", "taken by other figures"),
        ("calibrations: [exakt]", "'lognormal' or 'exact'"),
        ("repeats: 1e6", "less than or equal to 1000"),
        ("replicates: 1e6", "batches; the limit is 20000"),
        ("datasets: [{name: a, file: a.csv}]", "datasets[0].outcome is missing"),
    ],
)
def test_bad_settings_are_explained(text, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        parse(text)


def test_broken_yaml_is_located(tmp_path):
    (tmp_path / "study.yaml").write_text("seed: 1\ntheta: [1\n")
    with pytest.raises(SettingsError, match=r'study.yaml", line 2'):
        check_yaml(tmp_path / "study.yaml")


def test_more_replicates_only_add_batches():
    few, many = (load({"replicates": count}).batches() for count in (300, 3001))
    assert many[: len(few)] == few
    assert [start for start, _ in many] == [0, 250, 500, 1000, 2000, 3000]


def test_the_cluster_example_has_ten_million_fits():
    assert parse((ROOT / "examples/cluster.yaml").read_text()).fits >= 10**7


@pytest.mark.parametrize("file", sorted(ROOT.glob("envs/*.yaml")), ids=lambda file: file.stem)
def test_an_environment_holds_what_its_step_imports_at_the_locked_versions(file):
    listed = dict(spec.split("==") for spec in yaml.safe_load(file.read_text())["dependencies"])
    pins = file.with_suffix(".linux-64.pin.txt").read_text()
    assert all(f"conda-forge::{name}=={version}=" in pins for name, version in listed.items())
    libraries = {n.split("-")[0]: v for n, v in listed.items() if n not in ("python", "libparquet")}
    assert set(libraries) == step_libraries(file.stem)
    lock = (ROOT / "requirements.txt").read_text()
    assert all(f"\n{name}=={version} " in lock for name, version in libraries.items())
