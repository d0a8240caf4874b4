"""Without a clone: symbols from hunks alone, how many hunks the trajectory places, whether rightly, and at what cost.

JUDGE_CORPUS=... python benchmarks/patch_placement.py [--releases FOLDER_OF_WHEELS] [--system NAME]
"""

import argparse
import json
import resource
import time
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

from patch_corpus import CORPUS, runs_of
from patch_oracle import changed_symbols

from judge.patch.diff import parse_diff
from judge.patch.facts import measure_patch
from judge.patch.outline.client import stop_parser
from judge.patch.roles import file_role
from judge.patch.symbol_sources import ChangedFile, place_files
from judge.process import classify_steps
from judge.records import Run, Task


def hunks_alone():
    """The reference folds `__init__` into its class, so that name stands for the class's where it is known."""
    right = found = wanted = 0
    for line in (CORPUS / "expected/gold-symbols.jsonl").read_text().splitlines():
        row = json.loads(line)
        lists = (
            change["changes"].get(key) for change in row["changes"] for key in ("edited_entities", "added_entities")
        )
        entities = (entity.split(":") for entities in lists for entity in entities or ())
        expected = {(path, name.split(".")[-1]) for path, name in entities}
        run = Run(system="", task=Task(task_id=""), format="", origin="", log_hash="", steps=(), patch=row["patch"])
        symbols = (symbol.split("::") for symbol in measure_patch(run, (), None)[0].symbols)
        ours = {(path, name.removesuffix(".__init__").split(".")[-1]) for path, name in symbols}
        right, found, wanted = right + len(ours & expected), found + len(ours), wanted + len(expected)
    print(
        f"hunks alone: precision {right / found:.3f} ({right}/{found}), recall {right / wanted:.3f} ({right}/{wanted})"
    )


def placed_hunks(run, actions):
    """Each production Python hunk: whose it is, its file, and what it was placed in."""
    patch, gold = (
        [ChangedFile(file, file_role(file.path, new=file.change == "added")) for file in parse_diff(text).files]
        for text in (run.patch, run.task.gold)
    )
    place_files(patch, gold, run, actions, None)
    for side, files in (("patch", patch), ("gold", gold)):
        for file in files:
            if file.role == "production" and file.diff.path.endswith(".py"):
                for index, hunk in enumerate(file.diff.hunks):
                    yield side, file, hunk, [part for part in file.parts if index in part.hunks]


def groups(side, file, hunk, actions):
    """What the agent viewed is taken from its commands, not from the rebuilt source that is being measured."""
    if side == "patch":
        return ["patch hunks"]
    reads = [region for action in actions for region in action.reads if region.path == file.diff.path]
    changed = hunk.old_start + next(index for index, line in enumerate(hunk.lines) if line.sign != " ")
    saw_hunk = any(it.exact and (it.first or 1) <= changed <= (it.last or changed) for it in reads)
    return ["gold hunks"] + ["gold hunks in viewed files"] * bool(reads) + ["gold hunks in viewed lines"] * saw_hunk


def released_versions(folder):
    versions = defaultdict(list)
    for wheel in sorted(folder.glob("*.whl")) if folder else ():
        archive = zipfile.ZipFile(wheel)
        for name in archive.namelist():
            versions[name].append(zipfile.Path(archive, name))
    return versions


def released_symbols(versions, path, hunk):
    """What the hunk changes in the release that has its lines nearest to where it says."""
    candidates = []
    for version in versions.get(path.removeprefix("src/").removeprefix("lib/"), ()):
        lines, size = version.read_text(encoding="utf-8").split("\n"), len(hunk.before)
        starts = [
            at for at, line in enumerate(lines) if [line] == hunk.before[:1] and lines[at : at + size] == hunk.before
        ]
        if len(starts) == 1:
            candidates.append((abs(starts[0] + 1 - hunk.old_start), starts[0], lines))
    if not candidates:
        return None
    _, start, lines = min(candidates)
    try:
        return set(changed_symbols(lines, lines[:start] + hunk.after + lines[start + len(hunk.before) :]))
    except SyntaxError:
        return None


def agrees(parts, expected):
    def is_named(part, name):
        return name == part.name or (not part.place.qualified and name.endswith(f".{part.name}"))

    all_true = all(any(is_named(part, name) for name in expected) for part in parts)
    return all_true and all(any(is_named(part, name) for part in parts) for name in expected)


def with_trajectory(cases, versions):
    total, placed, checked, right = Counter(), Counter(), Counter(), Counter()
    for run, actions in cases:
        for side, file, hunk, parts in placed_hunks(run, actions):
            is_placed = file.placement is not None and all(part.place.known for part in parts)
            expected = released_symbols(versions, file.diff.path, hunk) if is_placed else None
            is_right = expected is not None and agrees(parts, expected)
            if expected is not None and not is_right:
                print(f"  {run.task.task_id} {side} {hunk.header}: {[it.name for it in parts]}, not {sorted(expected)}")
            for group in groups(side, file, hunk, actions):
                total[group] += 1
                placed[group] += is_placed
                checked[group] += expected is not None
                right[group] += is_right
    for group, count in total.items():
        check = f"; {right[group]} of {checked[group]} found in a release agree with it" if versions else ""
        print(f"{group}: {placed[group]} of {count} placed ({placed[group] / count:.1%}){check}")


def cost(cases):
    def parser_seconds():
        stop_parser()
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, start = parser_seconds(), time.process_time()
    for run, actions in cases:
        measure_patch(run, actions, None)
    own, parser = (seconds * 1000 / len(cases) for seconds in (time.process_time() - start, parser_seconds() - before))
    print(f"mean CPU a run: {own + parser:.1f} ms, of which {parser:.1f} ms in the parser process")


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--releases", type=Path)
    options.add_argument("--system", default="mini-swe-agent_gemini-3-pro")
    arguments = options.parse_args()
    hunks_alone()
    runs = runs_of(CORPUS / "study/verified" / arguments.system, CORPUS / "study/verified/tasks.jsonl")
    cases = [(run, classify_steps(run)) for run in runs]
    with_trajectory(cases, released_versions(arguments.releases))
    cost(cases)


if __name__ == "__main__":
    main()
