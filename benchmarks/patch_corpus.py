"""The corpus's runs, for the patch benchmarks."""

import os
from pathlib import Path

from judge.readers import read_runs
from judge.records import Run

CORPUS = Path(os.environ["JUDGE_CORPUS"])


def runs_of(path, tasks=None):
    return [run for run in read_runs([path], tasks=[tasks] if tasks else []) if isinstance(run, Run)]


def all_runs():
    for tasks in sorted(CORPUS.glob("study/*/tasks.jsonl")):
        for system in sorted(path for path in tasks.parent.iterdir() if path.is_dir()):
            yield from runs_of(system, tasks)
    yield from runs_of(CORPUS / "labelled/runs.jsonl")
    for samples in sorted(path for path in (CORPUS / "formats").iterdir() if path.is_dir()):
        yield from runs_of(samples)
