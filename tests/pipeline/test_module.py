"""As a module of another workflow, the study keeps its guards. The example is the docs' own."""

import json
import shutil
import sys

import pytest

from running import ROOT, bare_environment, call, stable_files

EXAMPLE = (ROOT / "docs/reproducing.md").read_text().split("```snakemake\n")[1].split("```")[0]
SMALL = '"analyses": ["estimators"], "estimators": ["firth"], "figures": {"formats": ["png"]}, '
# Handlers that come after the module would replace any that it had set while it was read.
OWN_PARTS = """
rule mine:
    input: "study/results/tables/population.csv"
    output: touch("mine.txt")

rule unrelated:
    output: touch("unrelated.txt")

onstart: print("My start")
onsuccess: print("My end")
"""
POPULATION = "results/tables/population.csv"


def snakemake(folder, *options, settings=SMALL, edit=("", ""), more="", succeeds=True):
    text = EXAMPLE.replace("../noiselevel", str(ROOT)).replace(*edit)
    text = text.replace('{"sample_sizes"', "{" + settings + '"sample_sizes"')
    (folder / "Snakefile").write_text(text + OWN_PARTS + more)
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *options]
    return call(command, succeeds, cwd=folder, env=bare_environment())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("module")
    snakemake(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.mark.slow
def test_the_example_runs_as_it_stands(tmp_path):
    snakemake(tmp_path, "study/results/claims.md", settings="")
    assert "Only under Monte Carlo" in (tmp_path / "study/results/claims.md").read_text()
    assert "study/results/provenance.json" in snakemake(tmp_path, "--dry-run", settings="")


@pytest.mark.slow
def test_touch_is_refused_under_other_settings(folder):
    before = stable_files(folder / "study")
    output = snakemake(folder, "--touch", settings=SMALL + '"seed": 2, ', succeeds=False)
    assert "--touch would pass study/results/" in output
    assert stable_files(folder / "study") == before


@pytest.mark.slow
def test_a_run_for_one_file_leaves_no_stale_table_and_keeps_the_other_workflows_handlers(folder):
    output = snakemake(folder, "mine", settings=SMALL + '"theta": 2, ')
    assert list(stable_files(folder / "study")) == [POPULATION]
    assert not (folder / "study/results/provenance.json").exists()
    assert "My start" in output and "My end" in output


@pytest.mark.slow
def test_the_other_workflows_own_jobs_leave_the_results_as_they_are(folder):
    before = stable_files(folder / "study")
    snakemake(folder, "mine")
    snakemake(folder, "unrelated", settings=SMALL + '"theta": 2, ')
    assert stable_files(folder / "study") == before
    record = json.loads((folder / "study/results/provenance.json").read_text())
    assert record["settings"]["theta"] == [1]


@pytest.mark.slow
def test_cached_rows_are_deleted_even_if_a_rule_is_given_other_resources(tmp_path):
    rows = tmp_path / "study/results/work/populate/p/as_given/0123456789abcdef/population.npz"
    rows.parent.mkdir(parents=True)
    rows.write_text("a row")
    more = "use rule tabulate from noiselevel as noiselevel_tabulate with:\n  resources: mem_mb=7\n"
    output = snakemake(tmp_path, "mine", more=more)
    assert (tmp_path / "study" / POPULATION).exists()
    assert not rows.exists()
    assert "localrules directive" not in output


def test_replace_prefix_is_refused_even_in_a_dry_run(tmp_path):
    edit = ('prefix:\n        "study"', 'replace_prefix:\n        {"results/": "elsewhere/"}')
    output = snakemake(tmp_path, "--dry-run", edit=edit, succeeds=False)
    assert "cannot be used with `replace_prefix`" in output
    assert "Traceback" not in output
