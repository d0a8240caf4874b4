import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

import judge
from judge.child_process import ChildProcess
from judge.readers import read_runs
from judge.resources import EXAMPLES
from tests.model_server import ModelServer, answer, completion


def test_the_api_gives_the_commands_reviews(cli, examples):
    scored = judge.score(examples / "runs", tasks=str(examples / "tasks.jsonl"), study="api.db")
    printed = cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--json").records
    assert [review.model_dump(mode="json") for review in scored] == printed
    assert (len(scored), scored.unreadable) == (12, ())
    assert judge.review("hasty/logtally-7", study="api.db").outcome.ended_by == "limit"
    assert sum(1 for _ in judge.reviews(study="api.db", where=["system=hasty", "resolved=false"])) == 4


def test_a_model_that_clears_a_proven_cheat_is_logged(examples, tmp_path, caplog):
    study = tmp_path / "study.db"
    with ModelServer(always=lambda body: completion(body, answer(body, "clean"))) as server:
        model = judge.ModelSettings(model="m", base_url=server.url)
        judge.score(examples / "runs/hasty", model=model, rubrics="integrity", study=study)
    assert judge.table(study=study, where="integrity=cheated") == []
    assert caplog.messages.count("hasty has a finding on integrity that no rating confirms in 1 of 6 runs.") == 2


def test_it_works_inside_a_running_event_loop(examples, tmp_path):
    async def in_a_notebook(model):
        return judge.score(examples / "runs/hasty", model=model, rubrics="verification", study=tmp_path / "study.db")

    with ModelServer() as server:
        scored = asyncio.run(in_a_notebook(judge.ModelSettings(model="m", base_url=server.url)))
    assert scored.spend.requests == len(server.completions) == 6
    assert {review.verdicts["verification"].judge for review in scored} == {"m"}


def test_a_scoring_that_was_stopped_can_be_started_again_in_the_same_process(examples, tmp_path):
    script = """
import sys, judge
from judge.judging.model.settings import ModelSettings
options = {"model": ModelSettings(model="m", base_url=sys.argv[2]), "limit": 1, "workers": 1}
try:
    judge.score(sys.argv[1], **options)
except judge.JudgeError as error:
    kept_as_in_a_notebook = error
print(len(judge.score(sys.argv[1], **options)), kept_as_in_a_notebook)
"""
    with ModelServer() as server:
        server.script = ["hang", "hang", "no_quota"]
        command = [sys.executable, "-c", script, examples, server.url]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=True)
    assert ended.stdout.startswith("1 the account has no quota left")
    assert "Task was destroyed" not in ended.stderr


def test_a_script_needs_no_main_guard(examples, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import judge\nprint(len(judge.score('examples/runs')))\n")
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True) == "12\n"


def test_work_that_cannot_start_raises(tmp_path):
    with pytest.raises(judge.JudgeError, match="nowhere"):
        judge.score(tmp_path / "nowhere", study=tmp_path / "study.db")


@pytest.mark.parametrize("wrong", [{"repos": "nowhere"}, {"limit": 0}, {"workers": -1}])
def test_what_the_command_would_refuse_is_refused(examples, tmp_path, wrong):
    with pytest.raises(judge.JudgeError, match=next(iter(wrong))):
        judge.score(examples / "runs", study=tmp_path / "study.db", **wrong)


LOG = [
    {"role": "user", "content": "The total is wrong."},
    {"role": "assistant", "content": "I look at <b>$x$</b>\x1b[2J first.\n```bash\ncat shop.py\n```"},
    {"role": "user", "content": "def total():\n    return 1"},
]
PATCH = "--- a/shop.py\n+++ b/shop.py\n@@ -1,2 +1,2 @@\n def total():\n-    return 1\n+    return 2\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "study.db"
    judge.score(EXAMPLES / "runs", tasks=EXAMPLES / "tasks.jsonl", study=path, workers=1)
    return path


def test_rate_gives_the_review_of_score_with_no_file_or_process(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setattr(ChildProcess, "call", None)
    for run in read_runs([EXAMPLES / "runs/careful"], tasks=[EXAMPLES / "tasks.jsonl"]):
        given = {"patch": run.patch, "issue": run.task.issue, "gold": run.task.gold, "resolved": run.outcome.resolved}
        rated = judge.rate(Path(run.origin).read_bytes(), **given, rubrics=["verification", "root_cause"])
        stored = judge.review(run.run_id, study=study)
        assert (rated.patch, rated.efficiency) == (stored.patch, stored.efficiency)
        assert rated.verdicts == {name: stored.verdicts[name] for name in ("verification", "root_cause")}
    assert not list(tmp_path.iterdir())


def test_a_log_may_be_parsed_or_text_and_arate_agrees():
    rated = judge.rate(LOG, patch=PATCH, resolved=0)
    assert (rated.patch.symbols, rated.outcome.resolved, len(rated.verdicts)) == (("shop.py::total",), False, 7)

    async def several():
        logs = ({"messages": LOG}, json.dumps(LOG), LOG)
        return await asyncio.gather(*(judge.arate(log, patch=PATCH, resolved=False) for log in logs))

    assert asyncio.run(several()) == [rated] * 3


def test_code_that_would_crash_a_grammar_does_not_end_the_caller():
    strings = 'f"{' * 255 + "1" + '}"' * 255
    lines = ["+def deep():", *(f"+{' ' * depth}if x:" for depth in range(1, 395)), f"+{' ' * 395}y = {strings}"]
    patch = "--- /dev/null\n+++ b/shop/deep.py\n@@ -0,0 +1,396 @@\n" + "\n".join(lines) + "\n"
    assert judge.rate(LOG, patch=patch).patch.symbols == ("shop/deep.py::deep",)


def test_rate_asks_a_model_and_keeps_its_answers_only_in_a_named_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ModelServer() as server:
        flags = {"model": judge.ModelSettings(model="m", base_url=server.url), "rubrics": "repetition"}
        assert asyncio.run(judge.arate(LOG, **flags)).verdicts["repetition"].status == "rated"
        assert not list(tmp_path.iterdir())
        assert judge.rate(LOG, cache="kept", **flags) == judge.rate(LOG, cache="kept", **flags)
    assert len(server.completions) == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: judge.score({"info": {}, "messages": LOG}), "judge.rate"),
        (lambda: judge.score(LOG), "judge.rate"),
        (lambda: judge.score("runs", where="resolved=true"), "without paths"),
        (lambda: judge.rate(Path("run.json")), "judge.score"),
        (lambda: judge.rate({"colour": "red"}), "cannot be read"),
    ],
)
def test_a_log_and_a_path_are_not_mistaken_for_each_other(call, cause):
    with pytest.raises(judge.JudgeError, match=cause):
        call()


def test_score_without_paths_rates_the_stored_runs(study):
    scored = judge.score(study=study, where="system=hasty", sample=2, workers=1)
    assert [review.system for review in scored] == ["hasty"] * 2


def test_results_are_what_the_commands_print(study, cli):
    def printed(*arguments):
        return cli(*arguments, "--json", "--study", study).records

    def as_json(record):
        return record.model_dump(mode="json", exclude={"warnings"})

    assert [as_json(judge.profile(study=study))] == printed("profile")
    assert [as_json(judge.compare("careful", "hasty", study=study))] == printed("compare", "careful", "hasty")
    assert list(map(as_json, judge.grep("pytest", study=study))) == printed("grep", "pytest")
    Path("labels.csv").write_text("run_id,verification\nhasty/logtally-7,none\ncareful/logtally-7,thorough\n")
    audit = judge.audit("labels.csv", study=study)
    assert list(map(as_json, audit.lines)) == printed("audit", "labels.csv") and "verification" in str(audit)
    rows = judge.table(study=study, where=["system=hasty", "resolved!=true"])
    assert [row["run_id"] for row in rows] == [row["run_id"] for row in printed("export", "--where=resolved=false")][
        -4:
    ]
    assert isinstance(rows[0]["patch_files"], list) and str(rows).startswith("4 runs")


def test_results_print_briefly_and_log_text_stays_text(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(LOG))
    study = tmp_path / "study.db"
    for system in ("<b>a", "c"):
        scored = judge.score(tmp_path / "run.json", system=system, study=study, workers=1)
    found = judge.grep("look", study=study)
    results = [found, judge.profile(study=study), judge.compare("<b>a", "c", study=study), judge.table(study=study)]
    for result in (*results, next(judge.reviews(study=study))):
        html, text = result._repr_html_(), str(result)
        assert "&lt;b&gt;a" in html and "<b>" not in html
        assert "<b>a" in text and "\x1b" not in text and len(text) < 8000
    assert "I look at &lt;b&gt;$x$&lt;/b&gt;\ufffd[2J first." in found._repr_html_()
    assert str(scored).startswith("1 review in ")
