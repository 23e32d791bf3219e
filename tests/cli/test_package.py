import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

from noiselevel import __version__
from running import ROOT, TABLES, bare_environment, call, copy_project

TINY = (
    "sample_sizes: [1e4]\nscalings: [{name: a}]\nrepeats: 1\nmax_evaluations: 20\nreplicates: 9\n"
)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_package_runs_outside_the_checkout(source, tmp_path):
    project = copy_project(tmp_path / "project")
    pip = [sys.executable, "-m", "pip"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        call([*pip, "wheel", *offline, project, "-w", tmp_path])
        (address,) = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            call(["git", *step], cwd=project)
        address = f"git+{project.as_uri()}"
    # A new environment that borrows this one's libraries, so that nothing is downloaded. They lie
    # beside the package, as after any other installation.
    home = tmp_path / "an environment"
    venv.create(home, symlinks=True)
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "noiselevel" not in library.name:
            (next(home.glob("lib/*/site-packages")) / library.name).symlink_to(library)
    call([home / "bin/python", "-m", "pip", "install", "--ignore-installed", *offline, address])
    project.rename(tmp_path / "gone")

    def noiselevel(*arguments, cwd=tmp_path, **options):
        return call(
            [home / "bin/noiselevel", *arguments], cwd=cwd, env=bare_environment(), **options
        )

    study = tmp_path / "my study"
    assert __version__ in noiselevel("--version")
    assert "noiselevel init" in noiselevel("run", succeeds=False)
    noiselevel("init", study)
    assert (study / "config.yaml").read_text() == (ROOT / "config.yaml").read_text()
    noiselevel("init", tmp_path / "tails", "--example", "tails")
    assert (tmp_path / "tails/config.yaml").read_text() == (
        ROOT / "examples/tails.yaml"
    ).read_text()
    noiselevel("init", tmp_path / "pilot", "--example", "pilot")
    table = "rand_health.csv"
    assert (tmp_path / "pilot" / table).read_bytes() == (ROOT / "examples" / table).read_bytes()
    (study / "config.yaml").write_text(TINY)
    assert "already exists" in noiselevel("init", study, succeeds=False)
    assert (study / "config.yaml").read_text() == TINY

    if source == "wheel":
        noiselevel("run", "results/figures/a.pdf", TABLES[0], cwd=study)
        assert (study / "results/figures/a.pdf").exists()
        assert "slurm" in noiselevel("run", "--profile", "slurm", "--dry-run", cwd=study)
    else:
        noiselevel("run", "-d", "my study", TABLES[0], "--config", "theta=2")
    table = pd.read_csv(study / TABLES[0])
    assert table[["n", "theta"]].iloc[0].tolist() == [10**4, 1 if source == "wheel" else 2]
