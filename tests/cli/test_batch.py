import json
from pathlib import Path

import pytest

from judge.judging.model import batch_files
from tests.cli.small_runs import work_inline, write_runs
from tests.model_server import ModelServer, prompt_tokens

RUBRICS = ("--rubric", "root_cause", "--rubric", "patch_excess")


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def flags(tmp_path, server, monkeypatch):
    work_inline(monkeypatch)
    return (write_runs(tmp_path), *RUBRICS, "--model", "m", "--base-url", server.url)


def lines(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def answer_export(server):
    Path("answers.jsonl").write_text(server.answer_batch(Path("requests.jsonl").read_text()))


def test_an_exported_request_is_the_live_one_and_names_no_run(cli, server, flags):
    assert cli("batch", "export", *flags).status == 0
    assert "alpha" not in Path("requests.jsonl").read_text()
    cli("score", *flags)
    exported = [request["body"] for request in lines("requests.jsonl")]
    assert len(exported) == 4
    assert sorted(exported, key=str) == sorted(server.completions, key=str)
    assert "0 requests written to requests.jsonl; 4 cached" in cli("batch", "export", *flags).err


def test_imported_answers_leave_nothing_to_send(cli, server, flags):
    server.window = 4096
    cli("batch", "export", *flags)
    answer_export(server)
    server.received.clear()
    assert cli("batch", "import", *flags, "--answers", "answers.jsonl").status == 0
    scored = cli("score", *flags, "--json")
    assert (scored.status, server.received) == (0, [])
    assert scored.out == cli("score", *flags, "--json", "--study", "live/study.db").out


@pytest.mark.parametrize("fault", ["invented_quote", "prose", "length", "truncated", "server_error", "bad_key"])
def test_a_bad_answer_is_reported_and_exported_again(cli, server, flags, fault):
    cli("batch", "export", *flags)
    first = lines("requests.jsonl")[0]
    server.script = [fault]
    answer_export(server)
    imported = cli("batch", "import", *flags, "--answers", "answers.jsonl")
    assert imported.status == 1
    assert "refused alpha/shop-1, root_cause: " in imported.err
    assert "3 answers cached; 1 refused" in imported.err
    cli("batch", "export", *flags)
    assert lines("requests.jsonl") == [first]


def test_answers_to_other_requests_are_not_taken(cli, server, flags):
    cli("batch", "export", *flags)
    answer_export(server)
    imported = cli("batch", "import", *flags, "--temperature", 1, "--answers", "answers.jsonl")
    assert imported.status == 1
    assert "0 answers cached; 4 unanswered\nno request matches 4 answers" in imported.err


def test_the_input_file_is_not_taken_for_the_output(cli, flags):
    cli("batch", "export", *flags)
    refused = cli("batch", "import", *flags, "--answers", "requests.jsonl")
    assert refused.status == 2
    assert "requests.jsonl, line 1: not Batch output" in refused.err


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 3), ("MOST_BYTES", 9000)])
def test_files_stay_within_the_api_s_limits(cli, flags, monkeypatch, limit, value):
    monkeypatch.setattr(batch_files, limit, value)
    cli("batch", "export", *flags)
    written = list(Path().glob("requests*.jsonl"))
    assert len(written) > 1
    assert len({request["custom_id"] for file in written for request in lines(file)}) == 4
    assert all(
        len(lines(file)) <= batch_files.MOST_REQUESTS and file.stat().st_size <= batch_files.MOST_BYTES
        for file in written
    )


def test_the_cost_cap_bounds_a_batch(cli, flags):
    priced = ("--input-price", 0, "--output-price", 1000, "--max-output-tokens", 1000)
    exported = cli("batch", "export", *flags, *priced, "--max-cost", 2.5)
    assert (exported.status, len(lines("requests.jsonl"))) == (1, 2)
    assert "2 over --max-cost" in exported.err


def test_a_submitted_batch_is_paid_for_once_and_collected_when_it_ends(cli, server, flags):
    server.batch_status = "in_progress"
    assert cli("batch", "submit", *flags).status == 0
    assert "4 submitted earlier" in cli("batch", "submit", *flags).err
    waiting = cli("batch", "collect", *flags)
    assert (waiting.status, len(server.batches)) == (1, 1)
    assert "batch_0 is in_progress" in waiting.err
    early = cli("score", *flags)
    assert (early.status, server.completions, "judge batch collect" in early.err) == (1, [], True)
    server.batch_status = "completed"
    assert "no request matches 2 answers" in cli("batch", "collect", *flags, "--limit", 1).err
    assert cli("batch", "collect", *flags).status == 0
    assert "batch_0" not in cli("cache", "stats").err
    assert (cli("score", *flags).status, server.completions) == (0, [])


def test_a_failed_or_forgotten_batch_can_be_submitted_again(cli, server, flags):
    server.batch_status = "failed"
    cli("batch", "submit", *flags)
    assert cli("batch", "collect", *flags).status == 1
    assert "submitted batch_1, with 4 requests" in cli("batch", "submit", *flags).err
    assert cli("cache", "prune", "--batch", "batch_1").status == 0
    assert "submitted batch_2, with 4 requests" in cli("batch", "submit", *flags).err


@pytest.mark.parametrize("collects_first", [True, False])
def test_a_batch_that_the_queue_cannot_hold_is_submitted_in_waves(cli, server, flags, collects_first):
    cli("batch", "export", *flags)
    server.batch_limit = sum(prompt_tokens(request["body"]) for request in lines("requests.jsonl")) * 9 // 10
    cli("batch", "submit", *flags)
    if collects_first:
        assert "waves of about" in cli("batch", "collect", *flags).err
    server.batch_status = "in_progress"
    for _ in range(2):
        submitted = cli("batch", "submit", *flags)
        assert (submitted.status, len(server.batches)) == (1, 2)
        assert "no room for" in submitted.err
    server.batch_status = "completed"
    assert cli("batch", "submit", *flags).status == 0
    assert cli("batch", "collect", *flags).status == 0
    assert [output is None for output in server.batches.values()] == [True, False, False]
    assert (cli("score", *flags).status, server.completions) == (0, [])


def test_a_dry_run_gives_the_price_of_each_rubric(cli, flags):
    priced = (*flags, "--input-price", 1000, "--output-price", 0, "--dry-run")
    [total] = cli("score", *priced, "--json").records
    assert {name: spend["requests"] for name, spend in total["by_rubric"].items()} == {
        "root_cause": 2,
        "patch_excess": 2,
    }
    assert sum(spend["cost_usd"] for spend in total["by_rubric"].values()) == pytest.approx(total["cost_usd"])
    rows = {line.split()[0]: line.split()[-1] for line in cli("score", *priced).out.splitlines() if line.strip()}
    assert rows["root_cause"] == f"${total['by_rubric']['root_cause']['input_tokens'] / 1000:.2f}"
