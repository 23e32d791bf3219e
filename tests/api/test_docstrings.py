"""Every public name has a docstring that lists its parameters, with an example that runs."""

import doctest
import inspect
import re

import pytest

import noiselevel
from noiselevel.data.options import DECLARED, OF_POPULATIONS

PUBLIC = [*noiselevel.__all__, "LogisticClassifier"]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch, results_of):
    monkeypatch.chdir(tmp_path)
    if name == "plot":
        (tmp_path / "results").symlink_to(results_of("awkward"))
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(getattr(noiselevel, name), globs={}):
        runner.run(example)
    assert runner.tries
    assert not runner.failures


@pytest.mark.parametrize("name", sorted({*PUBLIC} - {"Fit", "Measurement", "SampleSize"}))
def test_every_parameter_is_described(name):
    public = getattr(noiselevel, name)
    section = re.search(r"Parameters\n-+\n(.*?)\n\n\w+\n-+\n", inspect.getdoc(public), re.S)[1]
    described = ", ".join(re.findall(r"^(\w[\w, ]*) : ", section, re.M)).split(", ")
    options = {"measure": DECLARED, "sample_size": OF_POPULATIONS}.get(name, ())
    taken = {*inspect.signature(public).parameters, *options} - {"options"}
    assert sorted(described) == sorted(taken)
