"""The graph in CONTRIBUTING.md."""

import re

import pytest
from refresh_graph import BLOCK, PAGE, ROOT, rule_graph

(SHOWN,) = BLOCK.findall(PAGE.read_text())


def test_it_has_every_rule():
    rules = "".join(file.read_text() for file in ROOT.glob("workflow/rules/*.smk"))
    names = set(re.findall(r"^(?:use rule \w+ as|rule) (\w+)", rules, re.M))
    assert "optimize" in names
    assert names <= set(SHOWN.split())


@pytest.mark.slow
def test_it_is_the_one_that_snakemake_finds():
    assert rule_graph() == SHOWN, "Run tools/refresh_graph.py"
