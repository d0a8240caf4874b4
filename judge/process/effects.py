"""What one tool call does, gathered command by command."""

import re
from dataclasses import dataclass, field

from judge.process.arguments import unwrap
from judge.process.editing import file_edits, printed_text
from judge.process.results import CheckKind
from judge.process.runners import execution
from judge.process.scripts import asks_about_machine, file_use, only_imports, prints_source
from judge.process.shell import Command, Pipeline, parse_script
from judge.process.viewing import search_key, shown_regions
from judge.process.workspace import Workspace
from judge.records import FileEdit, Region, Step, ToolCall

MAX_NESTING = 2
_HISTORY = {"log", "show", "blame"}
_COMPLAINT = re.compile(
    r"^(?:\S*sh: (?:line \d+: )?)?(cd|sed|cat|nl|head|tail|awk|cp|mv|rm|patch|error|fatal): (.*)", re.MULTILINE
)
_SHELL_SYNTAX = re.compile(
    r"\s*\S*sh: .*(?:syntax error|unexpected EOF)|Your (?:bash )?command contained syntax errors"
)
_EDIT_FAILED = re.compile(
    r"^Traceback \(most|^\w*Error\b|\bnot found\b|\b(?:could not|couldn't|did not|didn't|failed to) (?:find|locate|match|apply|patch)"
    r"|hunks? FAILED|malformed patch|patch does not apply|corrupt patch|Only garbage|can't find file to patch|verification failed",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass
class Effects:
    reads: list[Region] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    # Every change that was asked for, and those of them that took effect. Paths are resolved.
    attempted: list[FileEdit] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)
    checks: list[CheckKind] = field(default_factory=list)
    stale: bool = False
    exit_code: int | None = None
    looks: bool = False
    sets_up: bool = False
    # It wrote a script whose job is to rewrite production code.
    prepares_edit: bool = False
    complained: bool = False


class Tracer:
    """Follows one step, and keeps the workspace up to date as it goes."""

    def __init__(self, step: Step, workspace: Workspace) -> None:
        self.step, self.workspace = step, workspace
        self.effects = Effects()
        self.output = (step.output or "")[:20_000]
        self.complaints: list[tuple[str, str]] = []
        self.unparsed = False

    def trace(self, call: ToolCall) -> Effects:
        workspace = self.workspace
        workspace.cwd = workspace.absolute(call.cwd) if call.cwd else workspace.cwd
        if call.kind == "shell":
            self.complaints = _COMPLAINT.findall(self.output)[:20]
            self.unparsed = _SHELL_SYNTAX.match(self.output) is not None
            self.effects.complained = self.unparsed or _COMPLAINT.match(self.output.lstrip()) is not None
            self._script(call.text, 0)
        elif call.kind == "edit":
            self._edit(list(call.edits), worked=not self.step.failed)
        elif call.kind == "search":
            self.effects.searches.append(f"{call.tool} {call.query or call.text} {workspace.resolve(call.path or '.')}")
        elif call.kind == "read":
            self.effects.looks = True
            first, last = call.lines or (None, None)
            self._read([Region(path=call.path, first=first, last=last)] if call.path and not self.step.failed else [])
        return self.effects

    def _script(self, script: str, nesting: int) -> None:
        pipelines = parse_script(script)
        folders = {(): self.workspace.cwd}
        stopped = False
        for index, pipeline in enumerate(pipelines):
            scope = pipeline.subshells
            self.workspace.cwd = next(
                folders[scope[:size]] for size in range(len(scope), -1, -1) if scope[:size] in folders
            )
            if index and pipelines[index - 1].then == "&&" and stopped:
                continue
            stopped = any(self._complained_of(command) for command in pipeline.commands[-1:])
            checks = len(self.effects.checks)
            self._pipeline(pipeline, nesting)
            folders[scope] = self.workspace.cwd
            if len(self.effects.checks) > checks:
                self.effects.exit_code = self._exit_code(pipelines, index)
        self.workspace.cwd = folders[()]

    def _exit_code(self, pipelines: list[Pipeline], index: int) -> int | None:
        code, pipeline = self.step.exit_code, pipelines[index]
        if execution(unwrap(pipeline.commands[-1])) is None or pipeline.then == "&" or (code or 0) < 0:
            return None
        if index == len(pipelines) - 1:
            return code
        chained = all(pipelines[at].then == "&&" for at in range(index, min(len(pipelines) - 1, index + 50)))
        return 0 if chained and code == 0 else None

    def _pipeline(self, pipeline: Pipeline, nesting: int) -> None:
        commands = [unwrap(command) for command in pipeline.commands]
        if regions := shown_regions(commands):
            self.effects.looks = True
            self._read([region for region in regions if not self._denied(region.path)])
        elif not commands[-1].stdout_path and (key := search_key(commands, self.workspace.resolve)):
            self.effects.searches.append(key)
        printed = None
        for command in commands:
            command.stdin = printed if command.stdin is None else command.stdin
            printed = printed_text(command, self.workspace)
            self._command(command, printed, nesting)

    def _command(self, command: Command, printed: str | None, nesting: int) -> None:
        if command.program in ("cd", "pushd"):
            target = command.arguments[-1] if command.arguments else "~"
            if not self._denied(target):
                self.workspace.cwd = self.workspace.absolute(target)
        elif command.program == "mkdir":
            for path in command.arguments:
                self.workspace.note_folder(path)
        elif command.program == "git":
            self._git(command.arguments)
        edits = file_edits(command, printed, self.workspace)
        if command.program != "perl" or not edits:
            self._run(command, nesting)
        if edits:
            complained = any(program == command.program for program, _ in self.complaints)
            patching = "patch" in command.program or command.arguments[:1] == ["apply"]
            self._edit(edits, worked=not (complained or (patching and _EDIT_FAILED.search(self.output))))

    def _git(self, words: list[str]) -> None:
        if words[:1] == ["stash"] and words[1:2] not in (["list"], ["show"], ["drop"]):
            self.workspace.stashed = words[1:2] not in (["pop"], ["apply"])
        elif not _HISTORY.isdisjoint(words[:1]):
            self.effects.looks = True

    def _run(self, command: Command, nesting: int) -> None:
        run = execution(command)
        if run is None:
            return
        code = run.code or (self.workspace.content(run.script) if run.script else None)
        if run.purpose == "setup":
            self.effects.sets_up = True
        elif code and (command.program == "bash" or (run.script or "").endswith(".sh")):
            if nesting < MAX_NESTING:
                folder = self.workspace.cwd
                self._script(code, nesting + 1)
                self.workspace.cwd = folder
        elif not code or not self._does_other_work(code, command):
            self.effects.checks.append("build" if code and only_imports(code) else run.purpose)
            self.effects.stale = self.workspace.stashed

    def _does_other_work(self, code: str, command: Command) -> bool:
        """Not every script is a check: agents also use them to edit and to read."""
        use = file_use(code, command.arguments, self.workspace)
        if use.rewrites:
            edits = [FileEdit(path=path, kind="change", new=use.payload or None) for path in use.rewrites]
            self._edit(edits, worked=not _EDIT_FAILED.search(self.output))
        elif use.shows or prints_source(code):
            self.effects.looks = True
            self._read([Region(path=path, exact=False) for path in use.shows])
        else:
            filters_a_file = bool(command.stdout_path) and "sys.stdin" in code
            return filters_a_file or asks_about_machine(code)
        return True

    def _is_editing_script(self, edit: FileEdit) -> bool:
        workspace = self.workspace
        if edit.kind != "write" or not edit.new or workspace.role(edit.path) != "scratch":
            return False
        rewrites = file_use(edit.new, [], workspace).rewrites
        return any(workspace.role(workspace.resolve(path)) == "production" for path in rewrites)

    def _complained_of(self, command: Command) -> bool:
        """The output says that this command failed, so what follows `&&` did not run."""
        return any(
            program == command.program and self._denied(word)
            for program, _ in self.complaints
            for word in command.arguments[-1:]
        )

    def _denied(self, path: str) -> bool:
        return any(
            path in message and ("No such" in message or "directory" in message) for _, message in self.complaints
        )

    def _read(self, regions: list[Region]) -> None:
        for region in regions:
            path = self.workspace.resolve(region.path)
            self.workspace.note_read(path)
            self.effects.reads.append(region.model_copy(update={"path": path}))

    def _edit(self, edits: list[FileEdit], *, worked: bool) -> None:
        for asked in edits:
            if asked.path.startswith("/dev/") or not asked.path:
                continue
            edit = asked.model_copy(update={"path": self.workspace.resolve(asked.path)})
            self.workspace.note_attempt(edit)
            self.effects.attempted.append(edit)
            if worked and not self.unparsed:
                self.workspace.apply(edit)
                self.effects.edits.append(edit)
                self.effects.prepares_edit |= self._is_editing_script(edit)
                self.effects.stale |= bool(self.effects.checks) and self.workspace.role(edit.path) == "production"
