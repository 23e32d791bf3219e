"""`noiselevel init --example` gives a folder that holds all that the study needs."""

import sys

import pytest

from in_process import workflow_in
from noiselevel.cli import main
from noiselevel.pipeline.settings.schema import Settings


@pytest.fixture
def init(tmp_path, monkeypatch):
    def run(name):
        monkeypatch.setattr(sys, "argv", ["noiselevel", "init", str(tmp_path), "--example", name])
        main()

    return run


@pytest.mark.parametrize("name", ["rebalancing", "learners", "pilot", "corrections", "carriero"])
def test_an_examples_jobs_can_be_found_in_its_own_folder(tmp_path, init, name):
    init(name)
    with workflow_in(tmp_path, {}) as workflow:
        assert Settings() != workflow.SETTINGS
        assert {"figures/statuses.png", "paper/performance.tex"} <= set(workflow.PUBLIC)


def test_a_users_file_is_not_replaced_by_an_examples(tmp_path, init):
    (tmp_path / "rand_health.csv").write_text("mine")
    with pytest.raises(SystemExit, match=r"rand_health\.csv, and that name is taken"):
        init("pilot")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
