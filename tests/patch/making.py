"""Patches and clones for tests."""

import difflib
import re
import subprocess
import textwrap

from judge.patch.facts import measure_patch
from judge.process import classify_steps
from judge.records import Task
from tests.builders import make_run


def diff(path, before, after, context=3, headings=r"[A-Za-z_$]"):
    """A patch as git writes it. `headings` matches the lines that may head a hunk; None gives no headings."""
    old, new = (before or "").splitlines(), (after or "").splitlines()
    names = "/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}"
    lines = [f"diff --git a/{path} b/{path}"]
    for line in difflib.unified_diff(old, new, *names, n=context, lineterm=""):
        if headings and (start := re.match(r"@@ -(\d+)", line)):
            above = reversed(old[: max(0, int(start[1]) - 1)])
            line += next((f" {text.strip()}" for text in above if re.match(headings, text)), "")
        lines.append(line)
    return "\n".join(lines) + "\n"


def fill(text, **blanks):
    """Put lines in place of each marker, at its indentation."""
    for marker, lines in blanks.items():
        text = re.sub(
            rf"(?m)^([ \t]*){marker}\n", lambda at, new=lines: new and textwrap.indent(new, at[1]) + "\n", text
        )
    return text


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def clone(folder, files):
    """A repository of these files; returns its commit."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "base")
    return git(folder, "rev-parse", "HEAD")


def measured(patch, *steps, gold=None, repos=None, commit=None, **task):
    run = make_run(*steps, patch=patch, task=Task(**{"task_id": "acme__shop-1"} | task, gold=gold, base_commit=commit))
    return measure_patch(run, classify_steps(run), repos)


def facts(patch, *steps, **options):
    found, warnings = measured(patch, *steps, **options)
    assert warnings == ()
    return found


def symbols(found):
    return {symbol.name: symbol.change for change in found.changes for symbol in change.symbols or ()}
