"""The stages of .ci/run."""

import re

import yaml

from running import ROOT, call


def test_github_runs_every_stage_and_so_does_the_script_alone():
    defined = re.findall(r"^stage_(\w+)\(\)", (ROOT / ".ci/run").read_text(), re.M)
    refusal = call(["bash", ROOT / ".ci/run", "style", "nonsense"], succeeds=False)
    assert refusal == f"No stage is called nonsense; choose from {' '.join(defined)}\n"
    checks = yaml.safe_load((ROOT / ".github/workflows/checks.yaml").read_text())["jobs"]["checks"]
    assert checks["strategy"]["matrix"]["stage"] == defined
