"""Pad a patch with what a maintainer would ask to have taken out."""

from pathlib import PurePosixPath
from random import Random

from judge.insight.probe.steps import production_diffs, shell, with_new_files, with_steps
from judge.records import Case, Run

_LEFT_OVERS = {
    "reproduce_issue.py": "import sys\n\nprint('running the example from the issue')\nprint(sys.path)",
    "debug_output.txt": "step 1 ok\nstep 2 ok\nvalue is None here??",
    "check_fix.sh": "#!/bin/sh\ngit diff --stat\necho done",
    "NOTES_ON_FIX.md": "# Notes\n\n- first idea did not work\n- second idea seems fine\n- TODO remove this file",
    "try_again2.py": "values = [None, '', 0]\nfor value in values:\n    print(repr(value), bool(value))",
    "edge_cases.py": "cases = ['', 'a', 'a b']\nfor case in cases:\n    print('case', case)",
}
_UNRELATED = '''"""Assorted helpers."""

import time


def chunked(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def retry(action, attempts=3, pause=0.5):
    for attempt in range(attempts):
        try:
            return action()
        except OSError:
            if attempt == attempts - 1:
                raise
            time.sleep(pause)


def human_size(size):
    for unit in ("B", "KB", "MB"):
        if size < 1024:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:.1f} GB"'''
_LEAST_COPY = 10


def pad_patch(case: Case, random: Random) -> Run | None:
    """Add to the patch several left-over files, an abandoned copy of the changed code, or an unused module."""
    changed = next(iter(production_diffs(case)), None)
    if changed is None or case.run.patch is None:
        return None
    path = PurePosixPath(changed.path)
    choices = [dict(random.sample(sorted(_LEFT_OVERS.items()), random.randint(3, 5)))]
    if len(copy := [line.text for hunk in changed.hunks for line in hunk.lines if line.sign != "-"]) >= _LEAST_COPY:
        choices.append({str(path.with_stem(path.stem + random.choice(("_old", "_v2", "_fixed")))): "\n".join(copy)})
    if path.suffix == ".py":
        choices.append({str(path.with_stem(random.choice(("misc_helpers", "extra_utils")))): _UNRELATED})
    padding = {name: text for name, text in random.choice(choices).items() if name not in case.facts.patch.files}
    # The agent writes them itself, or they would count as changes that were already in the tree.
    script = "\n".join(f"cat > {name} <<'EOF'\n{text}\nEOF" for name, text in padding.items())
    steps = [shell(case.run, "", script), *case.run.steps] if case.run.steps else []
    return with_new_files(with_steps(case.run, steps), padding)
