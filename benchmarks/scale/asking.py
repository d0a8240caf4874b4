"""`judge grep` beside zgrep on 10,000 runs, and `judge.rate` beside `judge score`."""

import gzip
import json
import subprocess
import sys
import time
from pathlib import Path

import judge
from benchmarks.scale.growth import multiply_runs
from benchmarks.scale.harness import Bench, Cost, children_cpu
from judge.readers import read_runs
from judge.records import Run
from judge.study import Study

RUNS = 10_000
ONLY_IN_THE_LAST_RUN = "the flux capacitor is missing"
# Each means the same to RE2 and to `grep -E`.
PATTERNS = (ONLY_IN_THE_LAST_RUN, "No module named", "(Type|Attribute)Error: .* object", "[0-9]+\\.[0-9]{2}s")
# zgrep takes a minute for each pattern, so it is stopped once it has taken this many times as long as we did.
_ZGREP_PATIENCE = 2
_TIMED_OUT = 124


def grep_against_zgrep(bench: Bench) -> None:
    """The Verified runs copied under new ids, and the same logs gzipped. Both tools print every matching line."""
    study, last = bench.scratch / "study.db", bench.scratch / "last.json"
    bench.score(bench.verified)
    logs = sorted({Path(str(row["log_path"])) for row in judge.table(study=study)})
    copies = multiply_runs(study, RUNS, with_steps=True)
    messages = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": ONLY_IN_THE_LAST_RUN}]
    last.write_text(json.dumps({"messages": messages}))
    bench.judge("score", last, "--system", "zzz")
    zipped = [*_gzipped(logs, copies, bench.scratch / "logs"), *_gzipped([last], 1, bench.scratch / "last")]
    for pattern in PATTERNS:
        first, lines, ours = _timed(bench, Path(sys.executable).with_name("judge"), "grep", pattern)
        limit = ours.seconds * _ZGREP_PATIENCE
        _, _, theirs = _timed(bench, "timeout", f"{limit:.2f}", "zgrep", "-E", pattern, *zipped)
        ending = "was stopped unfinished after" if theirs.seconds >= limit - 0.01 else "took"
        print(f"{pattern!r} in {len(zipped):,} runs, {lines:,} lines: {_times(ours)}")
        print(f"zgrep {ending} {theirs.seconds:.1f} s")
        bench.target("seconds to the first match", first, most=1)
        bench.target("upper bound on the share of zgrep's time", ours.seconds / theirs.seconds, most=1)
    with Study(study) as opened:
        with_index = _used_pages(opened)
        opened.db.execute("DROP TABLE search_index")
        bench.target("the study's growth by its index", with_index / _used_pages(opened) - 1, most=0.5)


def rate_against_score(bench: Bench) -> None:
    """The CPU time for a run of the Gemini set, by the rules, from the text of its log."""
    runs = [run for run in read_runs([bench.gemini], tasks=[bench.verified / "tasks.jsonl"]) if isinstance(run, Run)]
    # Starting the command and its worker is no part of what a run takes.
    start = bench.score(bench.gemini, "--workers", 1, "--limit", 1, "--study", "one.db")
    whole = bench.score(bench.gemini, "--workers", 1)
    in_score = (whole.cpu_seconds - start.cpu_seconds) / (len(runs) - 1)
    seconds = []
    for run in runs:
        text, started = Path(run.origin).read_text(), time.process_time()
        given = {"patch": run.patch, "issue": run.task.issue, "gold": run.task.gold, "resolved": run.outcome.resolved}
        judge.rate(text, **given)
        seconds.append(time.process_time() - started)
    in_rate = sum(seconds[1:]) / (len(runs) - 1)
    print(f"CPU a run: score {in_score * 1000:.1f} ms, rate {in_rate * 1000:.1f} ms; first call {seconds[0]:.2f} s")
    bench.target("times the CPU time", in_rate / in_score, most=2)


def _gzipped(logs: list[Path], copies: int, folder: Path) -> list[Path]:
    """Return the paths of so many gzipped copies of each log, relative to the folder's parent."""
    folder.mkdir()
    for number, log in enumerate(logs):
        first = folder / f"{number}-0.gz"
        first.write_bytes(gzip.compress(log.read_bytes(), compresslevel=6))
        for copy in range(1, copies):
            (folder / f"{number}-{copy}.gz").hardlink_to(first)
    return sorted(path.relative_to(folder.parent) for path in folder.iterdir())


def _timed(bench: Bench, *command: object) -> tuple[float, int, Cost]:
    """Run a search. Returns the seconds to its first output, its number of lines and its cost."""
    cpu_before, started = children_cpu(), time.perf_counter()
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, cwd=bench.scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as search:
        search.stdout.peek(1)
        first = time.perf_counter() - started
        lines = sum(chunk.count(b"\n") for chunk in iter(lambda: search.stdout.read(2**20), b""))
    if search.returncode not in (0, _TIMED_OUT):
        raise SystemExit(f"{arguments[:3]} ended with {search.returncode}")
    return first, lines, Cost(time.perf_counter() - started, children_cpu() - cpu_before, 0)


def _times(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s"


def _used_pages(study: Study) -> int:
    return study.db.execute(
        "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count"
    ).fetchone()[0]
