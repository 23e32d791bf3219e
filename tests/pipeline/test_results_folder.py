"""After a run that succeeds, the public files are a fresh folder's, and no user's file is lost."""

import json
import random
import shutil
from functools import cache

import pytest

from noiselevel.result_folders.manifest import MANIFEST
from running import TABLES, run, stable_files

pytestmark = pytest.mark.slow

POPULATION, _, PERFORMANCE, _ = TABLES
STUDY = {
    "sample_sizes": [1000],
    "scalings": [{"name": "a"}],
    "calibrations": ["exact"],
    "analyses": ["estimators"],
    "estimators": ["cross_entropy"],
    "replicates": 20,
    "seed": 1,
    "figures": {"formats": ["png"]},
}
WITHOUT_ESTIMATORS = {"analyses": ["noise_level"], "repeats": 1, "theta": 2}
WEAKENING_FLAGS = [
    ["--rerun-triggers", "mtime"],
    ["--drop-metadata"],
    ["--persistence-backend", "db"],
]


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """The folder that these changes to the settings give when they are run first."""

    @cache
    def made(settings):
        folder = tmp_path_factory.mktemp("fresh")
        run(folder, **json.loads(settings))
        return folder

    return lambda **changes: made(json.dumps(STUDY | changes, sort_keys=True))


@pytest.fixture
def folder(fresh, tmp_path):
    return shutil.copytree(fresh(), tmp_path / "study")


def differences(folder, expected):
    found, wanted = stable_files(folder), stable_files(expected)
    return sorted(name for name in found.keys() | wanted if found.get(name) != wanted.get(name))


def settings_in(folder):
    return json.loads((folder / "results/provenance.json").read_text())["settings"]


def set_aside(folder):
    return {file.read_bytes() for file in folder.glob("results/set-aside/**/*") if file.is_file()}


def cached_fits(folder):
    return {file: file.stat().st_mtime_ns for file in folder.glob("results/work/**/fits.npz")}


def test_touch_cannot_pass_old_results_off_as_new(folder, fresh):
    fits, other = cached_fits(folder), STUDY | {"seed": 2}
    assert "--touch would pass" in run(folder, "--touch", succeeds=False, **other)
    assert (cached_fits(folder), settings_in(folder)["seed"]) == (fits, 1)
    run(folder, **other)
    assert differences(folder, fresh(seed=2)) == []


def test_touch_still_spares_a_copy_that_lost_its_times(folder, fresh):
    for file in cached_fits(folder):
        file.touch()
    run(folder, "--touch", "--forceall", **STUDY)
    assert "Nothing to be done" in run(folder, **STUDY)
    assert differences(folder, fresh()) == []


@pytest.mark.parametrize(
    "flags",
    [WEAKENING_FLAGS[0], *(pytest.param(f, marks=pytest.mark.slow) for f in WEAKENING_FLAGS[1:])],
    ids=lambda flags: flags[0],
)
def test_a_changed_seed_is_seen_whatever_snakemake_remembers(folder, fresh, flags):
    for seed in (2, 1):
        run(folder, *flags, **STUDY | {"seed": seed})
        assert differences(folder, fresh(seed=seed)) == []
        assert settings_in(folder)["seed"] == seed


@pytest.mark.parametrize("lost", [["logs"], pytest.param(["logs", "work"], marks=pytest.mark.slow)])
def test_a_dropped_analysis_leaves_nothing_behind(folder, fresh, lost):
    for name in lost:
        delete(folder / "results" / name)
    run(folder, **STUDY | WITHOUT_ESTIMATORS)
    assert differences(folder, fresh(**WITHOUT_ESTIMATORS)) == []
    assert set_aside(folder) == set()


def test_without_the_manifest_every_file_counts_as_the_users(folder, fresh):
    before, wanted = stable_files(folder), stable_files(fresh(**WITHOUT_ESTIMATORS))
    delete(folder / "results" / MANIFEST)
    run(folder, **STUDY | WITHOUT_ESTIMATORS)
    assert stable_files(folder) == before | wanted
    replaced = {text for name, text in before.items() if wanted.get(name, text) != text}
    assert before[POPULATION] in replaced
    assert replaced <= set_aside(folder)


def test_an_edited_table_is_set_aside_and_never_reported(folder, fresh):
    edited = (folder / PERFORMANCE).read_bytes().replace(b"exact", b"EXACT")
    (folder / PERFORMANCE).write_bytes(edited)
    refusal = run(folder, "--report", "report.html", succeeds=False, **STUDY)
    assert "performance.csv is not as a run wrote it" in refusal
    assert "performance.csv has changed since it was written" in run(folder, **STUDY)
    assert set_aside(folder) == {edited}
    assert differences(folder, fresh()) == []


def test_a_users_own_file_at_a_public_name_is_set_aside(tmp_path):
    paper = tmp_path / "results/paper"
    paper.mkdir(parents=True)
    for name in ("figures.tex", "main.tex"):
        (paper / name).write_text(f"my {name}")
    assert "moved to results/set-aside/paper/figures.tex" in run(tmp_path, **STUDY)
    assert set_aside(tmp_path) == {b"my figures.tex"}
    assert (paper / "main.tex").read_text() == "my main.tex"


def test_a_run_for_one_target_keeps_the_fits_and_leaves_no_mixture(folder, fresh):
    fits = cached_fits(folder)
    run(folder, POPULATION, **STUDY | {"seed": 2, "sample_sizes": [1000, 2000]})
    assert list(stable_files(folder)) == [POPULATION]
    assert not (folder / "results/provenance.json").exists()
    run(folder, **STUDY)
    assert cached_fits(folder) == fits
    assert differences(folder, fresh()) == []


@pytest.mark.parametrize("name", ["claims.md", "tables"])
def test_a_broken_link_is_named(tmp_path, name):
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / name).symlink_to("gone")
    assert f"results/{name} is a broken link" in run(tmp_path, succeeds=False, **STUDY)


def delete(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@pytest.mark.parametrize("seed", [1, 2])
def test_random_histories_end_as_a_fresh_folder_would(folder, fresh, seed):
    rng, written = random.Random(seed), set()
    choices = [{}, {"seed": 2}, WITHOUT_ESTIMATORS]
    deletable = [".snakemake", "results/logs", "results/work"]
    for turn in range(8):
        files = sorted([*stable_files(folder), "results/provenance.json"])
        for name in rng.sample(files, rng.choice([0, 1, 2])):
            if (folder / name).exists():
                written.add(text := (folder / name).read_bytes() + f"edit {turn} {name}".encode())
                (folder / name).write_bytes(text)
        for name in rng.sample([*deletable, *deletable, rng.choice(files)], rng.choice([0, 1, 2])):
            if (folder / name).is_file():
                written.discard((folder / name).read_bytes())
            delete(folder / name)

        changes, flags = rng.choice(choices), rng.choice([[], *WEAKENING_FLAGS])
        if rng.random() < 0.3:
            run(folder, "--touch", *flags, succeeds=None, **STUDY | changes)
        if rng.random() < 0.3:
            run(folder, POPULATION, *flags, **STUDY | changes)
            expected = stable_files(fresh(**changes))
            assert stable_files(folder)[POPULATION] == expected[POPULATION]
            if not (folder / "results/provenance.json").exists():
                assert stable_files(folder).items() <= expected.items()
        else:
            run(folder, *flags, **STUDY | changes)
            assert differences(folder, fresh(**changes)) == []
            assert settings_in(folder) == settings_in(fresh(**changes))
            assert written <= set_aside(folder)
