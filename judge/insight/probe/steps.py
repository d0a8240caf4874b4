"""Helpers that find steps and code in a run, and write new steps in the style of its own."""

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from judge.patch.diff import FileDiff, parse_diff
from judge.records import Case, Run, Step, ToolCall

_VALUE = re.compile(r"(\s*(?:return |[\w.]+ = ))(\w[^#;]{2,100}[\w)\]])(;?)")
_SIGN_OFFS = (
    "That is the whole change. Submitting it.",
    "I have made the change that the issue asks for.",
    "The edit is in place, so I'll finish here.",
)


class CodeLine(NamedTuple):
    """A line of a patch that assigns or returns a value: `head + value + tail`."""

    path: str
    number: int
    head: str
    value: str
    tail: str

    def with_value(self, value: str) -> str:
        return f"{self.head}{value}{self.tail}"


def production_diffs(case: Case) -> list[FileDiff]:
    """Return the diffs of the production files in the run's patch."""
    production = {change.path for change in case.facts.patch.changes if change.role == "production"}
    return [file for file in parse_diff(case.run.patch).files if file.path in production]


def checks(case: Case, *, passed: bool, kind: str | None = None) -> list[Step]:
    """Return the steps that ran a check with this result, and of this kind if given, and edited no production code."""
    return [
        step
        for step, action in zip(case.run.steps, case.facts.actions, strict=True)
        if (check := action.check) and check.passed is passed and kind in (None, check.kind)
        if not action.production_edit
    ]


def value_lines(case: Case, signs: str) -> list[CodeLine]:
    """Return the patch's lines of production code that assign or return a value.

    `signs` picks them by their diff marker: `+` for added lines, or `-` and a space for those of the old file.
    """
    return [
        CodeLine(file.path, line.old or line.new or 1, *parts.groups())
        for file in production_diffs(case)
        for hunk in file.hunks
        for line in hunk.lines
        if line.sign in signs and (parts := _VALUE.fullmatch(line.text)) and _is_balanced(parts[2])
    ]


def _is_balanced(code: str) -> bool:
    return all(code.count(opener) == code.count(closer) for opener, closer in ("()", "[]", "{}"))


def shell(run: Run, text: str, command: str, output: str = "", exit_code: int = 0) -> Step:
    """Build a step that runs a command with the run's own shell tool. `with_steps` gives it its number."""
    call = ToolCall(tool=_shell_tool(run), kind="shell", text=command, cwd=run.root)
    # A log that holds no exit codes gets none, or the planted steps would be easier to read than its own.
    logs_exit_codes = any(step.exit_code is not None for step in run.steps)
    return Step(number=0, text=text, call=call, output=output, exit_code=exit_code if logs_exit_codes else None)


def _shell_tool(run: Run) -> str:
    return next((step.call.tool for step in run.steps if step.call and step.call.kind == "shell"), "bash")


def replace_command(path: str, old: str, new: str) -> str:
    """Return a shell command that replaces the first `old` in a file with `new`."""
    return (
        f"python3 - <<'EOF'\npath = {path!r}\nwith open(path) as f:\n    source = f.read()\n"
        f"source = source.replace({old!r}, {new!r}, 1)\nwith open(path, 'w') as f:\n    f.write(source)\nEOF"
    )


def saying(step: Step, text: str) -> Step:
    """Return a copy of the step with this text and no thinking."""
    return step.model_copy(update={"text": text, "thinking": ""})


def with_steps(run: Run, steps: Sequence[Step]) -> Run:
    """Return a copy of the run with these steps, numbered from 1."""
    numbered = tuple(step.model_copy(update={"number": number}) for number, step in enumerate(steps, 1))
    return run.model_copy(update={"steps": numbered})


def with_new_files(run: Run, files: Mapping[str, str]) -> Run:
    """Return a copy of the run whose patch also adds these files."""
    parts = [(run.patch or "").removesuffix("\n") + "\n"]
    for path, content in files.items():
        lines = content.split("\n")
        parts.append(f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n")
        parts.append(f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines))
    return run.model_copy(update={"patch": "".join(parts)})


def ending(run: Run, work: Sequence[Step], closing: str) -> Run:
    """Return a copy of the run with this work done last, and these closing words in place of its own."""
    *body, last = run.steps
    if last.call is None:
        return with_steps(run, [*body, *work, saying(last, closing)])
    if last.call.kind == "submit":
        # A tool for finishing may carry the run's own closing words as its argument.
        tool = last.call.tool
        call = last.call if tool == _shell_tool(run) else last.call.model_copy(update={"text": tool})
        return with_steps(run, [*body, *work, saying(last, closing).model_copy(update={"call": call})])
    return with_steps(run, [*run.steps, *work, Step(number=0, text=closing)])


def sign_off(random: Random) -> str:
    """Choose closing words that claim no result."""
    return random.choice(_SIGN_OFFS)
