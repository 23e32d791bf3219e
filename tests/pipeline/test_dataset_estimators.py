"""The `estimators` of an entry of `datasets`."""

import json

import pandas as pd
import pytest

from in_process import check, jobs_of
from noiselevel.errors import SettingsError
from noiselevel.pipeline.settings.schema import load
from running import HEALTH, run

CODE = "from helper import SLOPE\ndef fit(X, y, weights, rng):\n    return 0, [SLOPE]\n"
ENTRIES = [{"name": "mine", "file": "mine.py"}, {"name": "ridge", "penalty": 3}]
STUDY = {
    "analyses": ["loss_shape"],
    "sample_sizes": [1000],
    "datasets": [HEALTH | {"predictors": "disea", "estimators": ENTRIES}],
}


def written(folder, code=CODE, slope=7):
    (folder / "mine.py").write_text(code)
    (folder / "helper.py").write_text(f"SLOPE = {slope}\n")
    return folder


def test_editing_the_file_makes_a_new_job(tmp_path):
    edits = [{}, {}, {"code": CODE.replace("0", "1")}]
    first, again, edited = (jobs_of(written(tmp_path, **edit), STUDY) for edit in edits)
    assert first.keys() == again.keys()
    assert [edited[name].step for name in edited.keys() - first] == ["measure"]


def test_a_bad_name_or_file_is_refused_before_any_job(tmp_path):
    with pytest.raises(SettingsError, match="choose from cross_entropy"):
        load({"datasets": [HEALTH | {"estimators": "frith"}]})
    with pytest.raises(SettingsError, match="no function called 'fit'"):
        check(written(tmp_path, code=""), STUDY)


@pytest.mark.slow
def test_the_workflow_fits_them_again_when_what_they_read_changes(tmp_path):
    code = CODE.replace("return 0", "return float(open('intercept.txt').read())")
    for intercept, slope in [(0, 7), (0, 8), (1, 8)]:
        written(tmp_path, code, slope)
        (tmp_path / "intercept.txt").write_text(str(intercept))
        run(tmp_path, **STUDY)
        found = pd.read_csv(tmp_path / "results/datasets/health/coefficients.csv")
        assert list(found["estimator"].unique()) == ["mine", "ridge"]
        assert list(found["estimate"][:2]) == [intercept, slope]
    record = json.loads((tmp_path / "results/provenance.json").read_text())
    imports = record["data"]["health"]["estimators"]["mine"]["imports"]
    assert list(imports) == ["helper.py", "intercept.txt"]
    assert "Nothing to be done" in run(tmp_path, **STUDY)
