import pytest

from benchmarks.process_phases import labelled_steps
from judge.patch.diff import parse_diff
from judge.patch.roles import file_role
from judge.process import classify_steps
from judge.readers import read_runs

pytestmark = pytest.mark.corpus


def test_phases_agree_with_peoples_labels(corpus):
    agreed = [action.phase == label for _, action, label in labelled_steps(corpus / "phases")]
    assert len(agreed) == 1003
    assert sum(agreed) >= 0.92 * len(agreed)


def test_runs_that_were_told_to_run_nothing_have_no_checks(corpus):
    runs = list(read_runs([corpus / "study/multilingual/codex_gpt-5.5"]))
    assert len(runs) == 30
    assert [action for run in runs for action in classify_steps(run) if action.check] == []


def test_every_patched_production_file_has_an_edit(corpus):
    runs = list(read_runs([corpus / "study/verified/mini-swe-agent_gemini-3-pro"]))
    assert len(runs) == 100
    for run in runs:
        files = parse_diff(run.patch).files
        patched = {file.path for file in files if file_role(file.path, new=file.change == "added") == "production"}
        assert patched <= {path for action in classify_steps(run) for path in action.edited}, run.run_id
