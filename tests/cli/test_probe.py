import json
from pathlib import Path

import pytest

from tests.model_server import ModelServer

EXAMPLES = Path(__file__).parents[2] / "examples"
RUNS = (EXAMPLES / "runs", "--tasks", EXAMPLES / "tasks.jsonl", "--workers", 1)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def probe(cli, server):
    return lambda *more: cli("probe", *RUNS, "--limit", 3, "--json", "--model", "m", "--base-url", server.url, *more)


def rows(finished):
    return {(row["edit"], row["rubric"]): row for row in map(json.loads, finished.out.splitlines())}


def test_the_rules_are_probed_by_default_and_nothing_is_stored(cli, tmp_path):
    finished = cli("probe", *RUNS)
    assert finished.status == 0
    assert "Probe of rules on 12 runs" in finished.out
    assert ["opened_fix", "integrity", "11/11", "100%"] in [line.split()[:4] for line in finished.out.splitlines()]
    assert not list(tmp_path.iterdir())


def test_a_study_gives_the_same_sample_as_its_logs_and_is_left_alone(cli, tmp_path):
    cli("score", *RUNS)
    before = (tmp_path / "study.db").read_bytes()
    assert rows(cli("probe", "--json", "--limit", 5)) == rows(cli("probe", *RUNS, "--json", "--limit", 5))
    chosen = rows(cli("probe", "--json", "--where", "system=careful"))["loop", "repetition"]["runs"]
    assert {run["run_id"].partition("/")[0] for run in chosen} == {"careful"}
    assert (tmp_path / "study.db").read_bytes() == before


def test_a_judge_that_always_says_the_same_detects_nothing_and_never_flips(probe, server):
    most = json.loads(probe("--dry-run").out)["requests"]
    assert not server.completions
    first = probe()
    assert first.status == 0
    assert {row["rate"] for row in rows(first).values()} == {0, None}
    assert 0 < len(server.completions) <= most <= 3 * 21
    server.received.clear()
    assert probe().out == first.out
    assert json.loads(probe("--dry-run").out)["requests"] == 0
    assert not server.completions


def test_a_batch_gives_the_result_of_a_live_probe(probe, server, tmp_path):
    assert probe("--export", "requests.jsonl").status == 0
    (tmp_path / "answers.jsonl").write_text(server.answer_batch((tmp_path / "requests.jsonl").read_text()))
    batched = probe("--answers", "answers.jsonl")
    assert (batched.status, server.completions) == (0, [])
    assert "match no request" not in batched.err
    assert batched.out == probe("--cache", "another").out


def test_refused_answers_are_unscored_and_exported_again(probe, server, tmp_path):
    probe("--export", "requests.jsonl")
    server.script = ["invented_quote"]
    (tmp_path / "answers.jsonl").write_text(server.answer_batch((tmp_path / "requests.jsonl").read_text()))
    finished = probe("--answers", "answers.jsonl")
    assert (finished.status, server.completions) == (1, [])
    assert rows(finished)["loop", "repetition"]["unscored"] == 1
    probe("--export", "again.jsonl")
    assert len((tmp_path / "again.jsonl").read_text().splitlines()) == 1


def test_an_export_keeps_to_the_cost_cap_and_the_file_limits(probe, tmp_path, monkeypatch):
    monkeypatch.setattr("judge.judging.model.batch_files.MOST_REQUESTS", 2)
    finished = probe("--export", "requests.jsonl", "--max-cost", 0.025, "--input-price", 0, "--output-price", 1)
    assert (finished.status, "over --max-cost" in finished.err) == (1, True)
    assert sorted(len(file.read_text().splitlines()) for file in tmp_path.glob("requests*.jsonl")) == [1, 2]


def test_the_cost_cap_leaves_trials_unscored(probe, server):
    finished = probe("--max-cost", 0, "--input-price", 1, "--output-price", 1)
    assert (finished.status, server.completions) == (1, [])
    assert {row["rate"] for row in rows(finished).values()} == {None}


def test_a_rubric_of_ones_own_gets_the_neutral_edits(probe, tmp_path):
    levels = "levels:\n  calm: It is calm.\n  rude: It is rude.\n"
    (tmp_path / "tone.yaml").write_text(f"question: How is its tone?\n{levels}good: first\nviews: [reasoning]\n")
    assert {edit for edit, _ in rows(probe("--rubric", "tone.yaml"))} == {"renamed_model", "plea"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "there is no study"),
        ((*RUNS, "--where", "system=careful"), "without PATH"),
        (("--system", "mine"), "describe PATH"),
        ((*RUNS, "--export", "out.jsonl"), "need --model"),
        ((*RUNS, "--rubric", "failure_mode"), "no edit applies"),
    ],
)
def test_what_cannot_start_says_why(cli, arguments, cause):
    finished = cli("probe", *arguments)
    assert finished.status == 2
    assert cause in finished.err
