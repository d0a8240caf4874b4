"""One action for each step of a run."""

import re
from itertools import zip_longest

from judge.patch.from_edits import AppliedEdit
from judge.patch.languages import language_of
from judge.process.actions.edit_history import EditHistory, changes_only_comments
from judge.process.actions.effects import Effects, trace_call
from judge.process.actions.paths import may_be_any_code
from judge.process.actions.round_trips import RoundTrips
from judge.process.actions.script_checks import ScriptHistory
from judge.process.actions.scripts import file_use
from judge.process.actions.workspace import Workspace
from judge.process.output.check_results import CheckKind, closing_words, read_check
from judge.process.output.text import may_be_cut
from judge.records import Action, ActionKind, Check, FileEdit, Phase, Run, Step

_STRONGEST_FIRST: tuple[CheckKind, ...] = ("tests", "script", "build")
_NOTE_OR_COPY = re.compile(r"\.(?:md|txt|log|out|patch|diff|\w+\.\w+)$")


def classify_steps(run: Run) -> tuple[Action, ...]:
    """Return one action for each step, following the working folder and the files through the run."""
    return trace_steps(run)[0]


def trace_steps(run: Run) -> tuple[tuple[Action, ...], list[AppliedEdit]]:
    """Return one action for each step, and every edit that took effect."""
    trips = RoundTrips()
    traced = _trace(run, trips)
    return _trace(run, RoundTrips(trips.found)) if trips.found else traced


def _trace(run: Run, trips: RoundTrips) -> tuple[tuple[Action, ...], list[AppliedEdit]]:
    workspace, history, scripts = Workspace(run.as_given()), EditHistory(), ScriptHistory()
    start = workspace.cwd
    actions, edits = [], []
    for step, following in zip_longest(run.steps, run.steps[1:]):
        # An edit that the user has asked for anew is no second try at an earlier one.
        if step.user:
            history = EditHistory()
        if run.fresh_shell:
            workspace.cwd = start
        if step.call is None or step.rejected:
            actions.append(Action(step=step.number, kind="other", failed=step.rejected))
            continue
        effects = trace_call(step, step.call, following, workspace, trips)
        actions.append(_action(step, effects, workspace, history, scripts, run.task.issue or ""))
        edits += [
            AppliedEdit(step.number, edit, workspace.is_own(edit.path), workspace.role(edit.path) == "production")
            for edit in effects.edits
        ]
    return tuple(actions), edits


def _action(
    step: Step, effects: Effects, workspace: Workspace, history: EditHistory, scripts: ScriptHistory, issue: str
) -> Action:
    kind, phase = _kind_and_phase(effects, workspace)
    production = [edit for edit in effects.edits if workspace.role(edit.path) == "production"]
    undoes, reworks = history.add(step.number, production)
    check = _check(step, effects, issue)
    was_edited = scripts.has_edits
    scripts.note_edits(production)
    if check and check.kind == "script":
        on_unfixed = (workspace.stashed or not was_edited) if check.stale else not scripts.has_edits
        check = scripts.describe(check, step.number, effects.scripts, step.output, on_unfixed=on_unfixed)
    removed = {edit.path for edit in effects.edits if edit.kind == "delete"}
    tidied = {path for path in removed if workspace.is_own(path) and workspace.role(path) != "production"}
    edited = [edit.path for edit in effects.edits if edit.kind != "delete" or edit.path not in tidied]
    in_vain = (effects.checks and not check) or (effects.attempted and not effects.edits)
    return Action(
        step=step.number,
        kind="edit" if step.call and step.call.kind == "edit" else kind,
        phase=phase,
        reads=tuple(effects.reads),
        glimpsed=tuple(effects.glimpsed) if (step.output or "").strip() else (),
        edited=tuple(dict.fromkeys(edited)),
        touched=tuple(dict.fromkeys([*effects.touched, *sorted(tidied)])),
        production_edit=bool(production),
        only_comments=bool(production) and all(map(changes_only_comments, production)),
        check=check,
        failed=effects.refused or bool(in_vain) or (kind == "setup" and bool(step.exit_code)),
        search="; ".join(effects.searches) or None,
        undoes=undoes,
        reworks=reworks,
        unseen=effects.unseen,
    )


def _kind_and_phase(effects: Effects, workspace: Workspace) -> tuple[ActionKind, Phase | None]:
    if any(workspace.role(edit.path) == "production" for edit in effects.attempted):
        return "edit", "implement"
    if effects.checks:
        return "check", "verify"
    written = [edit for edit in effects.attempted if edit.kind != "delete"]
    if phase := next(filter(None, (_phase_of_writing(edit, workspace) for edit in written)), None):
        return "edit", phase
    if effects.looks or effects.searches:
        return "read" if effects.looks else "search", "explore"
    return "edit" if written else "setup" if effects.sets_up else "other", None


def _phase_of_writing(edit: FileEdit, workspace: Workspace) -> Phase | None:
    """Return the phase of an edit outside production code.

    A scratch file is a script that will edit (implement), a reproduction or its input (verify), or a note (no phase).
    """
    if may_be_any_code(edit.path):
        return None
    role = workspace.role(edit.path)
    if role != "scratch":
        return "verify" if role == "test" else None
    rewrites = file_use(edit.new, [], workspace).rewrites if edit.new and edit.kind == "write" else ()
    if any(workspace.role(workspace.resolve(path)) == "production" for path in rewrites):
        return "implement"
    is_code = language_of(edit.path) is not None or edit.path.endswith(".sh")
    is_input = not edit.path.startswith("/") and not _NOTE_OR_COPY.search(edit.path)
    return "verify" if is_code or is_input else None


def _check(step: Step, effects: Effects, issue: str) -> Check | None:
    if not effects.checks or (step.failed and not step.output):
        return None
    kind, output, exit_code = min(effects.checks, key=_STRONGEST_FIRST.index), step.output or "", effects.exit_code
    # Several harnesses log no exit codes, and the same script must get the same result in each.
    has_reply = step.output is not None and not step.failed
    if step.exit_code is None and effects.fails_aloud and has_reply and not may_be_cut(output[-300:]):
        exit_code = 0
    check = read_check(kind, output, exit_code, issue)
    if check and check.passed is False and effects.compares:
        check = read_check(kind, closing_words(output), exit_code, issue)
    return check.model_copy(update={"stale": True}) if check and effects.stale else check
