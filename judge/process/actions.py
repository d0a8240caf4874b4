"""One action for each step of a run."""

from judge.patch import language_of
from judge.process.effects import Effects, Tracer
from judge.process.history import EditHistory
from judge.process.results import read_check
from judge.process.workspace import Workspace
from judge.records import Action, ActionKind, Check, Phase, Run, Step

# These harnesses start every command in a new shell, so a `cd` is forgotten.
_NEW_SHELL_EACH_STEP = ("mini-swe-agent", "codex", "gemini-cli", "inspect")


def classify_steps(run: Run) -> tuple[Action, ...]:
    workspace = Workspace(run)
    history = EditHistory()
    start = workspace.cwd
    actions = []
    for step in run.steps:
        if run.format.startswith(_NEW_SHELL_EACH_STEP):
            workspace.cwd = start
        actions.append(_action(step, workspace, history))
    return tuple(actions)


def _action(step: Step, workspace: Workspace, history: EditHistory) -> Action:
    if step.call is None or step.rejected:
        return Action(step=step.number, kind="other", failed=step.rejected)
    effects = Tracer(step, workspace).trace(step.call)
    kind, phase = _kind_and_phase(effects, workspace)
    production = [edit for edit in effects.edits if workspace.role(edit.path) == "production"]
    undoes, reworks = history.add(step.number, production)
    check = _check(step, effects)
    in_vain = (effects.checks and not check) or (effects.attempted and not effects.edits) or effects.complained
    return Action(
        step=step.number,
        kind=kind,
        phase=phase,
        reads=tuple(effects.reads),
        edited=tuple(dict.fromkeys(edit.path for edit in effects.edits)),
        production_edit=bool(production),
        check=check,
        failed=step.failed or bool(in_vain),
        undoes=undoes,
        reworks=reworks,
        search="; ".join(effects.searches) or None,
    )


def _kind_and_phase(effects: Effects, workspace: Workspace) -> tuple[ActionKind, Phase | None]:
    roles = {workspace.role(edit.path) for edit in effects.attempted}
    if "production" in roles or (effects.prepares_edit and not effects.checks):
        return "edit", "implement"
    if effects.checks:
        return "check", "verify"
    written = {edit.path: workspace.role(edit.path) for edit in effects.attempted if edit.kind != "delete"}
    if any(role == "test" or (role == "scratch" and _is_code(path)) for path, role in written.items()):
        return "edit", "verify"
    if effects.looks or effects.searches:
        return "read" if effects.looks else "search", "explore"
    if written:
        return "edit", None
    return "setup" if effects.sets_up else "other", None


def _is_code(path: str) -> bool:
    return language_of(path) is not None or path.endswith(".sh")


def _check(step: Step, effects: Effects) -> Check | None:
    if not effects.checks:
        return None
    kind = next(kind for kind in ("tests", "script", "build") if kind in effects.checks)
    check = read_check(kind, step.output or "", effects.exit_code)
    return check and check.model_copy(update={"stale": effects.stale})
