"""Extract the issue and the repository's path from the prompt and steps of a run."""

import re
from pathlib import PureWindowsPath

from judge.records import Step

# What comes before and after the issue, by harness.
_FRAMES = (
    ("<pr_description>", "</pr_description>"),
    ("<issue_description>", "</issue_description>"),
    ("<issue>", "</issue>"),
    ("<problem_statement>", "</problem_statement>"),
    ("--- BEGIN ISSUE ---", "--- END ISSUE ---"),
    ("ISSUE:\n", "\nINSTRUCTIONS:"),
    ("Please solve this issue: ", "\nYou can execute bash commands"),
    ("# Problem Statement\n", "\nIMPORTANT: You should ONLY"),
    ("Task Description:\n", "\nCurrent terminal state:"),
    ("Please solve the following coding issue:", ""),
)
_LEAD_IN = r"\AConsider the following PR description:"
_ISSUE_FILE = r"\b(?:PROBLEM|ISSUE|problem_statement)\.(?:md|txt)"
_UPLOADED = r"(?:<uploaded_files>|code repository in the directory)\s*(/\S*[\w/])"
_USUAL_ROOT = r"(?<![\w/.-])(/testbed|/repo|/app|/workspace/[\w.-]+__[\w.-]+)(?![\w.-])"


def issue_in(prompt: str | None) -> str | None:
    """Return the issue in a prompt, without the harness's instructions around it."""
    # OpenHands may put a worked example before the task.
    issue = (prompt or "").rpartition("- NEW TASK DESCRIPTION ---------------------")[2]
    issue = issue.partition("--------------------- END OF NEW TASK DESCRIPTION")[0]
    if framed := [(at, start, end) for start, end in _FRAMES if (at := issue.find(start)) >= 0 and end in issue[at:]]:
        at, start, end = min(framed)
        issue = issue[at + len(start) :]
        issue = issue.rpartition(end)[0] if end else issue
    return re.sub(_LEAD_IN, "", issue.strip()).strip() or None


def issue_in_file(prompt: str | None, steps: tuple[Step, ...]) -> str | None:
    """Return the issue as the agent read it from a file, where the prompt only names that file."""
    named = prompt and (".md" in prompt or ".txt" in prompt) and re.search(_ISSUE_FILE, prompt)
    if not named:
        return None
    for step in steps[:10]:
        if (call := step.call) and step.output and not (step.failed or step.exit_code):
            if call.kind == "read" and (call.path or "").endswith(named[0]):
                return re.sub(r"^ *\d+[\t→]", "", step.output, flags=re.MULTILINE).strip()
            if re.fullmatch(rf"(?:cat|sed -n \S+) \S*{re.escape(named[0])}", call.text):
                return step.output.strip()
    return None


def find_root(logged: str | None, prompt: str | None, steps: tuple[Step, ...], patches: str) -> str | None:
    """Return the repository's absolute path during the run, or None if nothing shows it.

    The agent may have been started above the repository, so the paths of the patched files count first.
    """
    uploaded = re.search(_UPLOADED, prompt or "")
    start = uploaded[1] if uploaded else logged
    calls = [step.call for step in steps if step.call and not step.failed]
    touched = {
        path if path.startswith("/") else f"{call.cwd or start}/{path.removeprefix('./')}"
        for call in calls
        for path in (call.path, *(edit.path for edit in call.edits))
        if path and (path.startswith("/") or call.cwd or start)
    }
    changed = {path.strip() for path in re.findall(r"\n(?:---|\+\+\+) [ab]/(.+)", f"\n{patches}")}
    roots = [
        path[: slash.start()]
        for path in sorted(touched)
        for slash in re.finditer("/", path[:1000])
        if slash.start() and path[slash.end() :] in changed
    ]
    if roots and start not in roots:
        inside = [root for root in roots if not start or root.startswith(f"{start}/")]
        start = min(inside, key=len, default=start)
    usual = None if start else re.search(_USUAL_ROOT, "\n".join(step.call.text[:500] for step in steps if step.call))
    root = usual[1] if usual else start
    if root and PureWindowsPath(root).is_absolute() and not root.startswith("/"):
        return root
    return root.rstrip("/") or "/" if root and root.startswith("/") else None
