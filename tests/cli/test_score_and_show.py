import json
import os
import subprocess
import sys

import pytest

from judge.cli.main import COMMANDS
from tests.model_server import ModelServer

CONTRACT = {
    "": "schema run_id system task_id attempt benchmark format outcome efficiency patch process verdicts warnings",
    "outcome": "resolved ended_by tests_fixed tests_still_failing tests_broken",
    "efficiency": "steps model_calls tool_calls input_tokens cached_tokens output_tokens cost_usd seconds",
    "patch": "status files added removed symbols complexity_delta source gold",
    "patch.gold": "file_recall symbol_recall extra_files missed_files",
    "process": "phases phase_switches first_gold_read first_edit first_check checked_after_last_edit repeated_reads"
    " repeated_commands failure_loops",
    "verdicts.root_cause": "status level judge rubric_version reason evidence",
}


@pytest.fixture
def scored(cli, examples):
    return cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--workers", 1)


def test_the_table_has_a_row_for_each_system(scored):
    rows = [line.split()[:4] for line in scored.out.splitlines()]
    assert ["careful", "6", "5/6", "83%"] in rows
    assert ["hasty", "6", "2/6", "33%"] in rows
    assert "only approximate root_cause, hallucination and failure_mode" in scored.err


def test_a_review_has_the_documented_keys(cli, scored):
    (review,) = cli("show", "hasty/tinyshop-11", "--json").records
    for path, keys in CONTRACT.items():
        part = review
        for key in filter(None, path.split(".")):
            part = part[key]
        assert set(keys.split()) <= set(part), path


def test_show_gives_the_timeline_the_patch_against_gold_and_quotes(cli, scored):
    shown = cli("show", "hasty/confstack-3", "--steps").out
    for part in ("not resolved", "Timeline", "against gold", "Verdicts by rules", "false success claim", "“", "Steps"):
        assert part in shown


def test_a_blind_view_has_the_run_and_no_answer(cli, scored):
    shown = cli("show", "hasty/confstack-3", "--blind").out
    assert all(part in shown for part in ("Issue", "Step 5", "1 failed", "Gold patch"))
    assert not any(part in shown for part in ("resolved", "rules", "hasty", "severe"))


def test_an_unknown_run_suggests_those_of_its_task(cli, scored):
    result = cli("show", "logtally-7")
    assert (result.status, "careful/logtally-7, hasty/logtally-7" in result.err) == (2, True)


def test_text_from_logs_cannot_drive_the_terminal(cli, tmp_path):
    hostile = "\x1b]0;title\x07\x1b[2J[bold]:smile:\x9b31m\u202e"
    call = {"id": "1", "function": {"name": "bash", "arguments": json.dumps({"command": f"python {hostile}"})}}
    log = [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": hostile, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": hostile},
    ]
    (tmp_path / "log.json").write_text(json.dumps(log))
    results = [cli("score", "log.json", "--system", f"s{hostile}", "--json")]
    results += [cli("show", results[0].records[0]["run_id"], "--steps"), cli("study"), cli("show", hostile)]
    assert "[bold]:smile:" in results[1].out
    for result in results:
        assert not set("\x1b\x07\x9b\u202e") & set(result.out + result.err)


def test_study_renames_and_removes_in_the_file_that_is_named(cli, examples, scored):
    cli("score", examples / "runs", "--study", "other.db")
    assert cli("study", "--study", "other.db", "remove", "hasty").status == 0
    assert cli("study", "rename", "careful", "steady", "--study", "other.db").status == 0
    assert [listed["system"] for listed in cli("study", "list", "--study", "other.db", "--json").records] == ["steady"]
    assert [listed["system"] for listed in cli("study", "--json").records] == ["careful", "hasty"]


def test_the_demo_leaves_the_real_study_alone(cli, tmp_path):
    result = cli("demo")
    assert (result.status, "Change first" in result.out) == (0, True)
    assert [path.name for path in tmp_path.iterdir()] == ["demo.db"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(cli, command):
    result = cli(command, "--help")
    assert (result.status, f"judge {command}" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("judge.cli.main", {"pydantic", "typer", "rich"}),
        ("judge.cli.commands.score", {"openai", "numpy", "genai_prices"}),
    ],
)
def test_heavy_packages_are_not_imported_at_start(module, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not unwanted & set(loaded.split())


@pytest.mark.corpus
def test_the_gemini_set_is_rated_once_on_every_applicable_rubric(cli, corpus):
    verified = corpus / "study/verified"
    with ModelServer() as server:
        score = ["score", verified / "mini-swe-agent_gemini-3-pro", "--tasks", verified / "tasks.jsonl", "--json"]
        score += ["--model", "m", "--base-url", server.url]
        first = cli(*score)
        sent = len(server.received)
        assert cli(*score).out == first.out
        assert cli(*score, "--study", "second.db").out == first.out
        assert len(server.received) == sent
    reviews = first.records
    assert (first.status, len(reviews), sum(review["outcome"]["resolved"] for review in reviews)) == (0, 100, 54)
    assert round(sum(review["efficiency"]["cost_usd"] for review in reviews), 2) == 55.58
    assert "54 of 100 logs resolved; 371 of 500 reported" in first.err
    for review in reviews:
        not_rated = {name for name, verdict in review["verdicts"].items() if verdict["status"] != "rated"}
        assert len(review["verdicts"]) == 7
        assert ("failure_mode" in not_rated) == review["outcome"]["resolved"]
        assert not_rated <= {"failure_mode"} or review["patch"]["status"] != "ok"


@pytest.mark.corpus
def test_the_labelled_manifest_gives_every_review(cli, corpus):
    result = cli("score", corpus / "labelled/runs.jsonl", "--json")
    assert (result.status, len(result.records)) == (0, 121)


def test_the_demo_fits_a_small_screen_and_is_how_the_profile_opens(tmp_path):
    environment = {**os.environ, "COLUMNS": "80", "PYTHONPATH": os.pathsep.join(sys.path)}
    demo, profile = (
        subprocess.run(
            [sys.executable, "-m", "judge", *command],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        for command in (["demo"], ["profile", "--study", "demo.db"])
    )
    screen = (demo.stderr + demo.stdout).splitlines()
    # The shell's prompt takes the last of the 24 lines.
    assert len(screen) <= 23 and max(map(len, screen)) <= 80
    assert profile.stdout.startswith(demo.stdout) and demo.stdout.count("Change first") == 2


def test_piped_output_wraps_at_columns(tmp_path):
    environment = {**os.environ, "COLUMNS": "60", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-m", "judge", "demo"], cwd=tmp_path, env=environment, text=True)
    assert 50 < max(map(len, printed.splitlines())) <= 60
