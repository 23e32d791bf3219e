"""Move the conda environments, their pins and the Python locks to the newest versions.

Each environment lists what the steps of its rules import. The locks take the same versions of the
libraries that compute, so that runs with and without conda agree. Needs conda or micromamba.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "workflow"))

from noiselevel.pipeline.jobs.fingerprint import step_libraries  # noqa: E402

# Libraries that a step does not import, but that its environment holds for the user's code.
OFFERED = {"replicate_own": {"scikit-learn"}}
# These only read and check settings, so their versions under conda need not be the locked ones.
SETTINGS_READERS = {"pydantic", "ruamel.yaml"}
PYTHON = "3.11"
# pandas 3 needs pyreadstat 1.2.8 or later, which was found on conda-forge for 3.13 but not 3.11.
OTHER_PYTHONS = {"measure": "3.13", "populate": "3.13"}
# Conda-forge's smaller builds, without a GUI toolkit or Arrow's server parts.
CONDA_NAMES = {"matplotlib": ["matplotlib-base"], "pyarrow": ["pyarrow-core", "libparquet"]}
# In a rule, `conda` comes before the `params` that name the step.
_ENVIRONMENT_AND_STEP = re.compile(r'envs/(\w+)\.yaml".*?\b(?:step|call)\(\s*"(\w+)"', re.DOTALL)


def needed_libraries() -> dict[str, set[str]]:
    """For each environment that a rule names, the libraries that it must hold."""
    needs: dict[str, set[str]] = {}
    for rules in sorted(ROOT.glob("workflow/rules/*.smk")):
        for name, step in _ENVIRONMENT_AND_STEP.findall(rules.read_text(encoding="utf-8")):
            needs.setdefault(name, set()).update(step_libraries(step), OFFERED.get(step, ()))
    return needs


@cache
def solve(solver: str, specs: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """The version and build of every package in a linux-64 environment."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [solver, "create", "--dry-run", "--json", "--prefix", f"{scratch}/env"]
        command += ["--override-channels", "--channel", "conda-forge", *specs]
        plan = subprocess.check_output(command, env=os.environ | {"CONDA_SUBDIR": "linux-64"})
    linked = json.loads(plan)["actions"]["LINK"]
    return {p["name"]: (p["version"], p["build_string"]) for p in linked}


def conda_names(libraries: set[str]) -> list[str]:
    return [name for library in sorted(libraries) for name in CONDA_NAMES.get(library, [library])]


def write_locks(versions: dict[str, str]) -> None:
    command = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "compile",
        "pyproject.toml",
        "--quiet",
        "--upgrade",
    ]
    command += ["--universal", "--generate-hashes", "--python-version", PYTHON, "--no-annotate"]
    command += ["--custom-compile-command", "python tools/refresh_pins.py"]
    shared = "".join(f"{name}=={version}\n" for name, version in versions.items())
    subprocess.run(
        [*command, "-c", "-", "-o", "requirements.txt"],
        input=shared,
        text=True,
        cwd=ROOT,
        check=True,
    )
    # Each lock is held to the one before it, so that all can share one environment.
    for extra, earlier in (("dev", "requirements.txt"), ("docs", "requirements-dev.txt")):
        options = ["--extra", extra, "-c", earlier, "-o", f"requirements-{extra}.txt"]
        subprocess.run([*command, *options], cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", default="conda", help="conda (default) or micromamba")
    solver = parser.parse_args().solver

    needs = needed_libraries()
    libraries = set().union(*needs.values())
    # A library keeps the version that it has under the lowest Python that needs it.
    versions: dict[str, str] = {}
    pythons: dict[str, str] = {}
    for python in dict.fromkeys([PYTHON, *OTHER_PYTHONS.values()]):
        envs = [env for env in needs if OTHER_PYTHONS.get(env, PYTHON) == python]
        names = conda_names(set().union(*(needs[env] for env in envs)))
        wanted = [f"{name}=={versions[name]}" if name in versions else name for name in names]
        newest = solve(solver, (f"python={python}", *wanted))
        versions |= {name: newest[name][0] for name in names}
        pythons |= dict.fromkeys(envs, newest["python"][0])
    for env, imported in needs.items():
        specs = (
            f"python=={pythons[env]}",
            *(f"{n}=={versions[n]}" for n in conda_names(imported)),
        )
        lines = [
            "channels:",
            "  - conda-forge",
            "dependencies:",
            *(f"  - {spec}" for spec in specs),
        ]
        (ROOT / f"envs/{env}.yaml").write_text("\n".join(lines) + "\n")
        # Names instead of addresses, so that the pins work behind any mirror.
        pins = [
            f"conda-forge::{n}=={v}={b}\n" for n, (v, b) in sorted(solve(solver, specs).items())
        ]
        (ROOT / f"envs/{env}.linux-64.pin.txt").write_text("".join(pins))
    shared = sorted(libraries - SETTINGS_READERS)
    write_locks({library: versions[conda_names({library})[0]] for library in shared})


if __name__ == "__main__":
    main()
