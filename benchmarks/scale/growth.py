"""How time and memory grow with the number of runs, with a run's length and with the size of a study."""

import json
import math
import shutil
import time
from pathlib import Path

from benchmarks.scale.harness import MAIN_RUBRICS, Bench
from judge.judging.model.planning import QuestionPlanner
from judge.judging.rubrics import load_rubrics
from judge.judging.rules import RulesJudge
from judge.prepare import Prepared, Work, prepare_source
from judge.readers import discover
from judge.study import Study
from tests.model_server import ModelServer

REVIEWS = 100_000


def ten_times_the_runs(bench: Bench) -> None:
    """One system's folder of 1,000 and of 10,000 runs: the Gemini set, copied under new task ids."""
    logs = sorted(bench.gemini.rglob("*.traj.json"))
    tasks = {task["instance_id"]: task for task in map(json.loads, (bench.verified / "tasks.jsonl").open())}
    costs = []
    for copies in (10, 100):
        folder = bench.scratch / f"system-{copies}"
        folder.mkdir()
        with (bench.scratch / "tasks.jsonl").open("w") as table:
            for log in logs:
                for copy in range(copies):
                    task = _copy_run(bench, log, tasks, folder, copy)
                    table.write(json.dumps(task) + "\n")
        with ModelServer(record=False) as server:
            study = f"study-{copies}/study.db"
            costs.append(bench.score(folder, "--tasks", "tasks.jsonl", "--study", study, url=server.url))
            again = bench.score(folder, "--tasks", "tasks.jsonl", "--study", study, url=server.url)
        size = (bench.scratch / study).stat().st_size / 1e6
        print(f"{copies * len(logs):,} runs: {costs[-1]}; study {size:.0f} MB; unchanged {again}", flush=True)
        shutil.rmtree(folder)
    bench.target("times the time", costs[1].seconds / costs[0].seconds, most=11)
    bench.target("times the memory", costs[1].megabytes / costs[0].megabytes, most=1.5)


def _copy_run(bench: Bench, log: Path, tasks: dict[str, dict], folder: Path, copy: int) -> dict:
    old = log.parent.name
    new = f"{old}{copy:03}"
    (folder / new).mkdir()
    # The issue and the agent's words differ too, or the copies would be answered from the cache.
    text = log.read_text().replace(old, new).replace("THOUGHT:", f"THOUGHT: ({copy})")
    (folder / new / f"{new}.traj.json").write_text(text)
    (folder / new / "report.json").write_text(
        (bench.gemini / "logs" / old / "report.json").read_text().replace(old, new)
    )
    return tasks[old] | {"instance_id": new, "problem_statement": f"Report {copy}. {tasks[old]['problem_statement']}"}


def a_hundred_times_the_runs(bench: Bench) -> None:
    """The memory that 1,000 and 100,000 runs take. The logs are short, since only their number is in question."""
    for title, with_tables in (("a report for each run", False), ("tables of tasks, patches and results", True)):
        costs = []
        for runs in (1_000, 100_000):
            folder = bench.scratch / f"memory-{runs}"
            tasks = ["--tasks", write_tables(folder / "system", runs)] if with_tables else []
            write_short_runs(folder / "system", runs, with_reports=not with_tables)
            flags = ["--rubric", "repetition", "--study", folder / "study.db", *tasks]
            costs.append(bench.judge("score", folder / "system", *flags))
            print(f"{runs:,} runs, {title}: {costs[-1]}", flush=True)
            shutil.rmtree(folder)
        bench.target(f"{title}, times the memory", costs[1].megabytes / costs[0].megabytes, most=1.5)


def write_short_runs(folder: Path, runs: int, *, with_reports: bool = True) -> None:
    """Write a folder for each run, with a log of one message and perhaps a report."""
    for number in range(runs):
        task = f"shop__cart-{number}"
        messages = [{"role": "user", "content": f"Total {number} is off."}, {"role": "assistant", "content": "No."}]
        log = {"trajectory_format": "mini-swe-agent-1", "instance_id": task, "info": {}, "messages": messages}
        (folder / task).mkdir(parents=True)
        (folder / task / f"{task}.traj.json").write_text(json.dumps(log))
        if with_reports:
            (folder / task / "report.json").write_text(json.dumps({task: {"resolved": number % 2 == 0}}))


def write_tables(folder: Path, runs: int) -> Path:
    """Write the short runs' predictions and results, in the shapes that SWE-bench uses. Returns their tasks file."""
    tasks = [f"shop__cart-{number}" for number in range(runs)]
    patch = "--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1 @@\n-{0}\n+{0} is mended\n"
    folder.mkdir(parents=True)
    predictions = {task: {"instance_id": task, "model_patch": patch.format(task)} for task in tasks}
    (folder / "preds.json").write_text(json.dumps(predictions))
    results = {
        "submitted_ids": tasks,
        "completed_ids": tasks,
        "resolved_ids": tasks[::2],
        "unresolved_ids": tasks[1::2],
    }
    (folder / "results.json").write_text(json.dumps(results))
    rows = ({"instance_id": task, "problem_statement": f"Mend {task}.", "patch": patch.format(task)} for task in tasks)
    (path := folder.with_name("tasks.jsonl")).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def ten_times_the_length(bench: Bench) -> None:
    """Each ten runs of the Gemini set joined into one, against the mean of those ten."""
    logs = sorted(bench.gemini.rglob("*.traj.json"))
    plans = [Work(RulesJudge(), load_rubrics(), None), Work(QuestionPlanner("m"), load_rubrics(MAIN_RUBRICS), None)]

    def seconds(log: Path) -> float:
        (source,) = discover([log], tasks=[bench.verified / "tasks.jsonl"])
        started = time.perf_counter()
        for plan in plans:
            assert isinstance(prepare_source(source, plan)[0], Prepared)
        return time.perf_counter() - started

    seconds(logs[0])
    usual = long = 0.0
    for start in range(0, len(logs), 10):
        ten = logs[start : start + 10]
        joined, *others = (json.loads(log.read_text()) for log in ten)
        joined["messages"][-2:-2] = [message for other in others for message in other["messages"][2:-2]]
        path = bench.scratch / ten[0].name
        path.write_text(json.dumps(joined))
        usual += sum(map(seconds, ten)) / len(logs)
        long += seconds(path) * len(ten) / len(logs)
    print(f"rules and questions: usual run {usual * 1000:.0f} ms, long run {long * 1000:.0f} ms")
    bench.target("times the time", long / usual, most=12)


def a_large_study(bench: Bench) -> None:
    """Two systems with 50,000 shared tasks, copied from the Gemini and Codex reviews."""
    systems = [bench.gemini.name, "codex_gpt-5.5"]
    for system in systems:
        bench.score(bench.verified / system)
    multiply_runs(bench.scratch / "study.db", REVIEWS, with_steps=False)
    for command in (["profile"], ["compare", *systems]):
        cost = bench.judge(*command)
        print(f"{command[0]} on {REVIEWS:,} reviews: {cost}")
        bench.target(f"{command[0]}, seconds", cost.seconds, most=5)


def multiply_runs(path: Path, least: int, *, with_steps: bool) -> int:
    """Copy a study's runs under new task ids until it has at least so many. Returns how often it then has each."""
    with Study(path) as study, study.transaction() as db:
        copies = math.ceil(least / db.execute("SELECT count(*) FROM runs").fetchone()[0])
        renamed = {"run_id": "run_id || :copy", "task_id": "task_id || :copy", "task_key": "task_key || :copy"}
        if not with_steps:
            renamed |= {"case_data": "x''", "bits": "x''"}
        for table in ("runs", "run_details", "verdicts", "search_index"):
            columns = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
            db.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
            values = ", ".join(renamed.get(name, name) for name in columns)
            db.executemany(
                f"INSERT INTO {table} SELECT {values} FROM first_{table}",
                [{"copy": f"-{copy}"} for copy in range(1, copies)],
            )
    return copies
