import asyncio
import subprocess
import sys

import pytest

import judge
from tests.model_server import ModelServer


def test_the_api_gives_the_commands_reviews(cli, examples):
    scored = judge.score(examples / "runs", tasks=str(examples / "tasks.jsonl"), study="api.db")
    printed = cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl", "--json").records
    assert [review.model_dump(mode="json") for review in scored] == printed
    assert (len(scored), scored.unreadable) == (12, ())
    assert judge.review("hasty/logtally-7", study="api.db").outcome.ended_by == "limit"
    assert sum(1 for _ in judge.reviews(study="api.db", where=["system=hasty", "resolved=false"])) == 4


def test_it_works_inside_a_running_event_loop(examples, tmp_path):
    async def in_a_notebook(model):
        return judge.score(examples / "runs/hasty", model=model, rubrics="verification", study=tmp_path / "study.db")

    with ModelServer() as server:
        scored = asyncio.run(in_a_notebook(judge.ModelSettings(model="m", base_url=server.url)))
    assert scored.spend.requests == len(server.completions) == 6
    assert {review.verdicts["verification"].judge for review in scored} == {"m"}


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
