"""A command replaces its own earlier results in --out, and loses no other file."""

import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from noiselevel import sample_size
from noiselevel.measurement.outputs import result_files
from noiselevel.result_folders.hashes import file_hash
from noiselevel.result_folders.manifest import MANIFEST
from small_table import CLEAN, FRAME, command, written

FILES = result_files(None)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def measure_into(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text(CLEAN)
    options = [tmp_path / "t.csv", "--outcome", "sick", "--predictors", "dose", "--out"]
    return lambda out: command(monkeypatch, *options, out)


@pytest.fixture
def earlier(tmp_path, monkeypatch, measure_into):
    """Results for other predictors, beside a user's notes."""
    command(monkeypatch, tmp_path / "t.csv", "--outcome", "sick", "--out", tmp_path / "out")
    (tmp_path / "out/notes.txt").write_text("mine")
    return tmp_path / "out"


@pytest.mark.parametrize("name", FILES)
def test_a_users_own_file_is_never_replaced(name, tmp_path, measure_into):
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match=f"would overwrite '{name}'"):
        measure_into(tmp_path)
    assert contents(tmp_path) == before


def test_earlier_results_are_replaced_and_other_files_stay(earlier, measure_into):
    before = contents(earlier)
    measure_into(earlier)
    after = contents(earlier)
    assert after.keys() == before.keys()
    same = {name for name in before if after[name] == before[name]}
    assert same - {"thresholds.csv"} == {"notes.txt"}  # this table has too few rows to hold out


@pytest.mark.slow
def test_an_edited_result_is_set_aside_each_time(earlier, measure_into, capsys):
    for place in ("summary.txt", "summary.2.txt"):
        edited = (earlier / "summary.txt").read_text() + f"My remark, for {place}"
        (earlier / "summary.txt").write_text(edited)
        measure_into(earlier)
        assert (earlier / "set-aside" / place).read_text() == edited
        assert f"so it was moved to {earlier / 'set-aside' / place}" in capsys.readouterr().err
        assert "My remark" not in (earlier / "summary.txt").read_text()


def test_results_without_a_manifest_count_as_the_users(earlier, measure_into):
    (earlier / MANIFEST).unlink()
    before = contents(earlier)
    with pytest.raises(SystemExit, match=r"would overwrite 'summary\.txt', 'losses\.csv'"):
        measure_into(earlier)
    assert contents(earlier) == before


def test_another_commands_results_are_not_replaced(earlier):
    before = contents(earlier)
    with pytest.raises(ValueError, match=r"would overwrite 'summary\.txt'"):
        sample_size(prevalence=0.1, odds_ratio=2, se=0.1, out=earlier)
    assert contents(earlier) == before


@pytest.mark.parametrize("name", ["../kept.csv", "ABSOLUTE"])
def test_a_manifest_cannot_claim_a_file_outside_its_folder(name, earlier, measure_into):
    outside = earlier.parent / "kept.csv"
    outside.write_text("mine")
    name = name.replace("ABSOLUTE", str(outside))
    entry = {"name": name, "command": "measure", "source": "", "sha256": file_hash(outside)}
    with (earlier / MANIFEST).open("a") as stream:
        stream.write(f'\n{json.dumps(entry)}\n{{"name": "cut sho')
    measure_into(earlier)
    assert outside.read_text() == "mine"
    assert not (earlier / "set-aside").exists()


@pytest.mark.parametrize(
    "module, function, failing_call",
    [(shutil, "copyfile", 6), (os, "replace", 3), (os, "replace", 2 * len(FILES) + 2)],
)
def test_a_failed_write_leaves_the_earlier_results_whole(
    module, function, failing_call, earlier, measure_into, monkeypatch
):
    real, calls = getattr(module, function), itertools.count(1)

    def on_a_full_disk(origin, target):
        if earlier in Path(target).parents and next(calls) == failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(origin, target)

    monkeypatch.setattr(module, function, on_a_full_disk)
    before = contents(earlier)
    with pytest.raises(SystemExit, match="No space left"):
        measure_into(earlier)
    assert contents(earlier) == before


@pytest.mark.slow
def test_results_of_other_options_do_not_stay_beside_the_new_ones(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text(written(FRAME.assign(**{"=p": 0.1, "q": FRAME["dose"] / 20})))
    options = [tmp_path / "t.csv", "--outcome", "sick", "--out", tmp_path / "out"]
    command(monkeypatch, *options, "--predictors", "dose")
    command(monkeypatch, *options, "--predictions", "=p", "q")
    assert set(contents(tmp_path / "out")) == {*result_files(["=p", "q"]), MANIFEST}
    assert pd.read_csv(tmp_path / "out/comparisons.csv")["column"][0] == "'=p"
    command(monkeypatch, *options, "--predictors", "dose")
    assert set(contents(tmp_path / "out")) == {*FILES, MANIFEST}


def test_a_users_own_predictions_file_is_not_in_the_way_of_a_fit(tmp_path, measure_into):
    (tmp_path / "predictions.csv").write_text("mine")
    measure_into(tmp_path)
    assert (tmp_path / "predictions.csv").read_text() == "mine"


def test_a_folder_below_a_file_is_refused_before_the_work(tmp_path, measure_into, capsys):
    with pytest.raises(SystemExit, match=r"t\.csv is not a folder"):
        measure_into(tmp_path / "t.csv/out")
    assert not capsys.readouterr().err
