"""What the steps share."""

import hashlib

import pytest

from noiselevel.errors import Refusal
from noiselevel.pipeline.steps import require_unchanged


def test_a_file_that_changed_since_the_run_was_planned_is_refused(tmp_path):
    hashes = {}
    for name in ("kept.py", "edited.py"):
        (tmp_path / name).write_bytes(b"x = 1")
        hashes[str(tmp_path / name)] = hashlib.sha256(b"x = 1").hexdigest()
    require_unchanged(hashes)
    (tmp_path / "edited.py").write_bytes(b"x = 2")
    with pytest.raises(Refusal, match=r"edited\.py changed during the run"):
        require_unchanged(hashes)
