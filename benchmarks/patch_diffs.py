"""Files and line counts against the awkward diffs' answers, and against `git apply --numstat` on every corpus patch.

JUDGE_CORPUS=... python benchmarks/patch_diffs.py
"""

import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from patch_corpus import CORPUS, all_runs

from judge.patch.diff import parse_diff


def counts(diff):
    added, removed = sum(file.added for file in diff.files), sum(file.removed for file in diff.files)
    return {"added": added, "files": [file.path for file in diff.files], "removed": removed}


def awkward_diffs():
    results = Counter()
    for name, answer in json.loads((CORPUS / "patches/expected.json").read_text()).items():
        diff = parse_diff((CORPUS / "patches" / name).read_bytes().decode(errors="replace"))
        # Where git refuses for want of a final newline, unidiff's counts are the right ones.
        right = answer["unidiff_1_0_1"] if "newline" in answer.get("note", "") else answer["expected"]
        if diff.status == "malformed":
            result = "malformed, as for git" if answer["expected"] == "malformed" else "WRONG"
        else:
            result = "right counts" if counts(diff) == answer.get("recount", right) else "WRONG"
        results[result] += 1
    print(f"awkward diffs: {dict(results)}")


def numstat(patch, folder, *flags):
    command = ["git", "apply", "--numstat", "-z", *flags]
    environment = os.environ | {"GIT_CEILING_DIRECTORIES": str(Path(folder).parent)}
    done = subprocess.run(command, input=patch.encode(), capture_output=True, cwd=folder, env=environment)
    files = {}
    for row in done.stdout.decode(errors="replace").split("\0")[:-1]:
        added, removed, path = row.split("\t", 2)
        so_far = files.get(path, (0, 0))
        files[path] = so_far[0] + int(added.strip("-") or 0), so_far[1] + int(removed.strip("-") or 0)
    return None if done.returncode else files


def corpus_patches():
    patches = {text for run in all_runs() for text in (run.patch, run.task.gold) if text and text.strip()}
    results = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for patch in sorted(patches):
            diff = parse_diff(patch)
            ours = {file.path: (file.added, file.removed) for file in diff.files}
            theirs = numstat(patch, folder)
            if theirs is None:
                results[f"refused by git, {diff.status} here"] += 1
            elif ours == theirs:
                results["agree"] += 1
            else:
                results["agree with --recount" if ours == numstat(patch, folder, "--recount") else "DIFFER"] += 1
    print(f"{len(patches)} distinct patches: {dict(results)}")


if __name__ == "__main__":
    awkward_diffs()
    corpus_patches()
