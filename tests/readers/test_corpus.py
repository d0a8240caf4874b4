import json

import pytest

from judge.readers import discover
from tests.readers.logs import counts, only, runs

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("name", ["verified", "java", "multilingual"])
def test_the_study_matches_its_expected_rows(corpus, name):
    rows = [
        row for row in map(json.loads, (corpus / "expected/study.jsonl").read_text().splitlines()) if row["set"] == name
    ]
    found = runs(corpus / "study" / name, tasks=[corpus / "study" / name / "tasks.jsonl"])
    assert {key: (run.outcome.resolved, run.usage.cost_usd) for key, run in found.items()} == {
        f"{row['system']}/{row['task_id']}": (row["resolved"], row["cost_usd"]) for row in rows
    }
    assert all(run.steps and run.root and run.task.issue and run.task.benchmark == name for run in found.values())


def test_reported_outcomes(corpus):
    (reported,) = discover([corpus / "study/verified/mini-swe-agent_gemini-3-pro"]).reported().values()
    assert (reported.resolved, reported.total) == (371, 500)


def test_the_labelled_manifest(corpus):
    assert len(runs(corpus / "labelled/runs.jsonl")) == 121


@pytest.fixture(scope="module")
def samples(corpus):
    return runs(corpus / "formats")


def test_every_sample_is_read_with_no_flag(samples):
    assert len(samples) == 123


# Tool calls, model calls, then input, cached and output tokens: each counted from the raw file with jq.
@pytest.mark.parametrize(
    ("run_id", "expected"),
    [
        ("v1_text_gemini-3-pro/pylint-dev__pylint-7080", (63, 67, 2163593, 1926749, 22820)),
        ("v2_fastxyz/astropy__astropy-12907", (14, 13, 99605, 94336, 5048)),
        ("pydicom__pydicom-1458", (12, 12, 122612, None, 1369)),
        ("session/astropy__astropy-13398~baseline", (27, 21, 1230817, 1129953, 48438)),
        ("stream-json/fix-git", (59, 54, 37979 + 1282080, 1282080, 12354)),
        ("rollout/axios__axios-5085", (93, 38, 4524532, 4307712, 27034)),
        ("2-3_task-list/", (8, 8, 102561, 60720, 936)),
        ("sqlite-db-truncate~", (11, 12, 253196, 250688, 5517)),
        ("v0_output_2026/", (20, 20, 542078, 218496, 14908)),
        ("sdk_conversation/2fede959", (44, 45, 1169672 + 67930, 1169466, 20021)),
        ("trae/vllm-project__vllm-f728ab8", (18, 19, 385776, 355072, 15107)),
        ("junie/real-metrics-session", (0, 5, 46196, 18631, 413)),
        ("docent_sample/15~1", (10, 10, 16291, None, 2080)),
        ("swe-smith/getmoto__moto", (38, 38, None, None, None)),
    ],
)
def test_counts(samples, run_id, expected):
    (run,) = [run for run in samples.values() if run_id in run.run_id]
    assert (sum(step.call is not None for step in run.steps), *counts(run)) == expected


def test_every_everyday_session_is_understood(corpus):
    for path in sorted((corpus / "sessions").glob("*/*")):
        run = only(path)
        calls = [step.call.kind for step in run.steps if step.call]
        assert calls.count("unknown") < 0.02 * len(calls), path.name
        assert all((run.prompt, run.model, run.project, run.started_at, run.usage.active_seconds)), path.name
