"""Whether the log shows that `sed -i` or its like matched nothing. Such a command says nothing of that itself."""

import posixpath
import re
from math import inf

from judge.process.actions.edits import file_edits
from judge.process.actions.reads import Span, sed_edits_in_place, sed_parts, shown_regions
from judge.process.actions.searches import grep_terms
from judge.process.actions.workspace import Workspace
from judge.process.output.text import may_be_cut
from judge.process.shell import Command
from judge.process.shell_arguments import split_arguments, unwrap
from judge.process.windows_shell import parse_in
from judge.readers.redact.literals import MASK
from judge.records import FileEdit, Step

_EDITS_BY_PATTERN = ("sed", "perl")
# With one of these, the replacement may be no plain text, so the script does not say what the file will hold.
_NOT_PLAIN = re.compile(r"[&`]|\$[{(]?\w|\\[\\\dA-Za-z]|[^ -~]")
# Any other path may be a pattern or a variable, or be spelt otherwise by git.
_PLAIN_PATH = re.compile(r"[\w./:@+ -]++", re.ASCII)
# These print a file's lines whole and as they are now, which `awk` and `git show` do not.
_SHOWS_AS_IS = {"cat", "nl", "head", "tail", "sed"}
_PLAIN_DIFF_OPTIONS = {"--stat", "--name-only", "--no-color", "--color", "-p"}


def matched_nothing(command: Command, edit: FileEdit, step: Step, following: Step | None, workspace: Workspace) -> bool:
    """Return whether the agent's look straight after an edit, in the same step or the next, shows it to be missing."""
    if command.program not in _EDITS_BY_PATTERN or edit.kind not in ("replace", "change"):
        return False
    looks, editing = _other_pipelines(step, workspace), step
    if not looks and following and not following.user:
        step, looks = following, _other_pipelines(following, workspace, after_edits=False)
    if len(looks) != 1 or step.output is None or step.failed or step.rejected or workspace.stashed:
        return False
    if looks[0][0].words[:2] == ["git", "diff"]:
        return _is_not_in_diff(edit.path, looks[0], step, workspace)
    is_plain = command.program == "sed" and not _NOT_PLAIN.search(sed_parts(command.arguments)[0])
    # Another edit may have moved or rewritten the new text, and redaction may have hidden it.
    if not is_plain or _in_place_edits(editing) > 1 or MASK in step.output:
        return False
    return _lacks_new_text(edit, looks[0], step, workspace)


def _in_place_edits(step: Step) -> int:
    commands = (it for line in parse_in(step.call.shell, step.call.text) for it in line.commands) if step.call else ()
    return sum(sed_edits_in_place(it.arguments) for it in commands if it.program in _EDITS_BY_PATTERN)


def _other_pipelines(step: Step, workspace: Workspace, *, after_edits: bool = True) -> list[list[Command]]:
    """Return a step's pipelines, less the silent ones that open it. With one left, all of the output is that one's."""
    call = step.call
    if call and call.kind == "read" and call.path:
        # A viewer may show only a part of the file without being asked to.
        return [[Command(["tail", call.path])]]
    if not call or call.kind != "shell":
        return []
    parsed = parse_in(call.shell, call.text)
    # The look may not have run or ended, or it was at another repository.
    if any(it.then in ("||", "&") or it.commands[0].words[:2] == ["git", "-C"] for it in parsed):
        return []
    pipelines = [list(map(unwrap, pipeline.commands)) for pipeline in parsed]
    for index, (first, *_) in enumerate(pipelines):
        is_edit = after_edits and first.program in _EDITS_BY_PATTERN and file_edits(first, None, workspace)
        stays = first.program == "cd" and workspace.absolute(first.words[-1]) == workspace.cwd
        if not (is_edit or stays):
            return pipelines[index:]
    return []


def _is_not_in_diff(path: str, commands: list[Command], step: Step, workspace: Workspace) -> bool:
    found, output = split_arguments(commands[0].arguments[1:]), (step.output or "").strip()
    resolved = workspace.resolve(path)
    if len(commands) > 1 or commands[0].stdout_path or step.exit_code or found.options.keys() - _PLAIN_DIFF_OPTIONS:
        return False
    if not {workspace.resolve(place) for place in found.operands if place != "HEAD"} <= {resolved}:
        return False
    # Git lists no file that it does not track, nor one whose earlier change this edit took back.
    if resolved.startswith(("/", "../", "$", "~")) or workspace.is_own(resolved) or workspace.changed_under(path):
        return False
    if not output:
        return True
    # Of a change inside a submodule, a diff shows only that the submodule has changed.
    shows_all = output.startswith("diff --git") and "Subproject commit" not in output and not may_be_cut(output)
    return shows_all and bool(_PLAIN_PATH.fullmatch(path)) and posixpath.basename(path) not in output


def _lacks_new_text(edit: FileEdit, commands: list[Command], step: Step, workspace: Workspace) -> bool:
    """Return whether the file was shown without the new text, in a way that would have shown it."""
    old, new, output = edit.old, " ".join((edit.new or "").split()), step.output or ""
    if not old or not new or new in " ".join(output.split()):
        return False
    shows_as_is = not step.exit_code and all(command.program in _SHOWS_AS_IS for command in commands)
    regions, (terms, searched) = shown_regions(commands) if shows_as_is else [], grep_terms(commands)
    if {workspace.resolve(path) for path in searched or [it.path for it in regions]} != {workspace.resolve(edit.path)}:
        return False
    is_covered = any(_covers(region, edit.lines) for region in regions) and bool(output) and not may_be_cut(output)
    found_none = not output.strip() and any(term in new and re.fullmatch(r"[\w =,.]+", term) for term in terms)
    # Without line numbers, the edit would have changed every line that holds the old text.
    return is_covered or found_none or (edit.lines is None and old in output and bool(old.strip()))


def _covers(shown: Span, lines: tuple[int, int] | None) -> bool:
    first, last = lines or (1, inf)
    return shown.exact and (shown.first or 1) <= first and last <= (shown.last or inf)
