"""The hash of the code, which decides whether a stored review is still current."""

import shutil

import pytest

from judge import fingerprint


@pytest.mark.parametrize("module", ["screening.py", "measure.py", "readers/spool.py"])
def test_a_change_to_code_that_makes_a_review_changes_the_fingerprint(module, tmp_path, monkeypatch):
    package = shutil.copytree(fingerprint._PACKAGE, tmp_path / "judge", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "_PACKAGE", package)
    uncached = fingerprint.code_fingerprint.__wrapped__
    before = uncached()
    assert uncached() == before
    with (package / module).open("a") as source:
        source.write("CHANGED = True\n")
    assert uncached() != before
