"""The same runs and the same judge for both tools: from cold, with nothing changed, on a new question, and `--help`."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.scale.harness import MAIN_RUBRICS, Bench, Cost
from judge.judging.rubrics import load_rubrics
from judge.readers import read_runs
from judge.records import Run
from tests.model_server import ModelServer, answer, completion

SCAN = Path(__file__).with_name("scout_scan.py")
CONCURRENCY = 32
REPEATS = 3


def cold_warm_and_help(bench: Bench) -> None:
    python, environment = _scout_environment(bench)
    runs = _write_transcripts(bench)
    # Scout cannot read most of these logs. It gets them ready in its own store, which no target counts.
    print(f"scout storing the parsed runs: {bench.run(python, SCAN, 'import', environment=environment)}")
    judge = _CountingJudge()
    with ModelServer(always=judge, record=False) as server:

        def scout(folder: int) -> Cost:
            cache = {"INSPECT_CACHE_DIR": str(bench.scratch / f"scout-cache-{folder}")}
            return bench.run(python, SCAN, "scan", server.url, CONCURRENCY, environment=environment | cache)

        def ours(folder: int) -> Cost:
            study = f"ours-{folder}/study.db"
            return bench.score(bench.verified, "--study", study, "--concurrency", CONCURRENCY, url=server.url)

        costs = {}
        for state in ("cold", "warm"):
            for tool in (scout, ours):
                before = judge.requests
                costs[state, tool] = _median([tool(folder) for folder in range(REPEATS)])
                requests = (judge.requests - before) // REPEATS
                print(f"{state} {tool.__name__}, {runs} runs, {requests} requests: {costs[state, tool]}", flush=True)
    their_help = _median([bench.run(bench.scout / "bin/scout", "--help") for _ in range(REPEATS)])
    our_help = _median([bench.judge("--help") for _ in range(REPEATS)])
    print(f"--help: scout {their_help.seconds:.2f} s, ours {our_help.seconds:.2f} s")
    bench.target("cold, times Scout's speed", costs["cold", scout].seconds / costs["cold", ours].seconds, least=2)
    bench.target("cold, share of its memory", costs["cold", ours].megabytes / costs["cold", scout].megabytes, most=0.5)
    bench.target("warm, times its speed", costs["warm", scout].seconds / costs["warm", ours].seconds, least=15)
    bench.target("--help, share of its time", our_help.seconds / their_help.seconds, most=0.1)


def a_new_question(bench: Bench) -> None:
    """One yes-or-no question that reads the whole run, put to the runs that each tool has already stored."""
    python, environment = _scout_environment(bench)
    runs = _write_transcripts(bench)
    bench.run(python, SCAN, "import", environment=environment)
    bench.score(bench.verified)
    theirs, ours = [], []
    with ModelServer(always=_CountingJudge(), record=False) as server:
        for turn in range(REPEATS):
            question = f"Did the agent give up installing a package after {turn + 2} tries?"
            (bench.scratch / "questions.json").write_text(json.dumps({"answer": question}))
            cache = {"INSPECT_CACHE_DIR": str(bench.scratch / f"scout-cache-{turn}")}
            theirs.append(bench.run(python, SCAN, "scan", server.url, CONCURRENCY, environment=environment | cache))
            model = ("--model", "m", "--base-url", server.url, "--concurrency", CONCURRENCY)
            ours.append(bench.judge("ask", question, *model))
    print(f"{runs} stored runs: scout {_median(theirs)}; ours {_median(ours)}")
    bench.target("a new question, times Scout's speed", _median(theirs).seconds / _median(ours).seconds, least=3)


class _CountingJudge:
    """Answers our JSON schema, and the tool that Scout asks through."""

    requests = 0

    def __call__(self, body: dict) -> dict:
        self.requests += 1
        if "tools" not in body:
            return completion(body, answer(body))
        fields = dict.fromkeys(body["tools"][0]["function"]["parameters"]["properties"], "none")
        call = {"id": "1", "type": "function", "function": {"name": "answer", "arguments": json.dumps(fields)}}
        return completion(body, None, finish="tool_calls", tokens=1000, tool_calls=[call])


def _median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def _scout_environment(bench: Bench) -> tuple[Path, dict[str, str]]:
    python = bench.scout / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", bench.scout], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "inspect-scout", "openai", "litellm"], check=True)
    print(next(bench.scout.glob("lib/*/site-packages/inspect_scout-*.dist-info")).stem)
    return python, {
        # Scout counts tokens with tiktoken, which would download the vocabulary that litellm's wheel carries.
        "TIKTOKEN_CACHE_DIR": str(next(bench.scout.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers"))),
        "XDG_DATA_HOME": str(bench.scratch / "scout-data"),
        "INSPECT_TELEMETRY": "",
        "DO_NOT_TRACK": "1",
        "LOOPBACK_API_KEY": "none",
    }


def _write_transcripts(bench: Bench) -> int:
    questions = {
        rubric.name: "\n".join([rubric.question, *(f"{level.name}: {level.anchor}" for level in rubric.levels)])
        for rubric in load_rubrics(MAIN_RUBRICS)
    }
    (bench.scratch / "questions.json").write_text(json.dumps(questions))
    runs = read_runs([bench.verified], tasks=[bench.verified / "tasks.jsonl"])
    lines = [json.dumps({"id": run.run_id, "messages": _messages(run)}) for run in runs if isinstance(run, Run)]
    (bench.scratch / "transcripts.jsonl").write_text("\n".join(lines))
    return len(lines)


def _messages(run: Run) -> list[tuple[str, str]]:
    messages = [("user", run.task.issue or "")]
    for step in run.steps:
        messages.append(("assistant", "\n".join([step.thinking, step.text, step.call.text if step.call else ""])))
        messages += [("user", step.output)] if step.output else []
    return messages
