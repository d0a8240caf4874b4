"""What one tool call does, gathered command by command."""

import posixpath
from dataclasses import dataclass, field, replace

from judge.process.actions import scripts
from judge.process.actions.edits import file_edits, formatted_places, printed_text
from judge.process.actions.idle_edits import matched_nothing
from judge.process.actions.paths import may_be_any_code, posix_path
from judge.process.actions.reads import Span, shown_regions
from judge.process.actions.round_trips import RoundTrips
from judge.process.actions.runners import execution, may_run_tests, shell_of
from judge.process.actions.script_checks import Script
from judge.process.actions.searches import hand_over, search_key, searched_files
from judge.process.actions.workspace import Workspace
from judge.process.output.check_results import CheckKind, reports_tests
from judge.process.output.command_errors import CommandErrors
from judge.process.shell import UNREAD, Command, Pipeline
from judge.process.shell_arguments import unwrap
from judge.process.windows_shell import parse_in
from judge.records import FileEdit, Region, Shell, Step, ToolCall

# Scripts can call scripts, and themselves.
MAX_SCRIPTS_A_STEP = 20


@dataclass
class Effects:
    """What one tool call read, searched for, edited and checked."""

    reads: list[Region] = field(default_factory=list)
    glimpsed: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)
    # Every change that was asked for, and those of them that took effect. Paths are resolved.
    attempted: list[FileEdit] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)
    touched: list[str] = field(default_factory=list)
    checks: list[CheckKind] = field(default_factory=list)
    scripts: list[Script] = field(default_factory=list)
    # Of the last check: whether it ran without the latest edit, and its own exit code.
    stale: bool = False
    exit_code: int | None = None
    # Whether it would have shown a traceback had it failed, and whether an earlier check ran on other code.
    fails_aloud: bool = False
    compares: bool = False
    looks: bool = False
    sets_up: bool = False
    runs_unknown_program: bool = False
    refused: bool = False
    # Why these may not be all of its effects.
    unseen: str | None = None


def trace_call(step: Step, call: ToolCall, following: Step | None, workspace: Workspace, trips: RoundTrips) -> Effects:
    """Return the effects of a tool call, and bring the workspace up to date with them."""
    workspace.cwd = workspace.absolute(call.cwd) if call.cwd else workspace.cwd
    errors = CommandErrors((step.output or "") if call.kind == "shell" else "")
    tracer = _Tracer(step, following, workspace, trips, errors)
    effects = tracer.effects
    effects.refused = step.failed or tracer.errors.nothing_else
    if call.kind == "shell":
        tracer.script(call.text, call.shell)
        is_unexplained = effects.runs_unknown_program and not (effects.checks or effects.looks or effects.searches)
        if is_unexplained and reports_tests(step.output or ""):
            tracer.note_check("tests")
    elif call.kind == "edit":
        tracer.rewrite(list(call.edits), worked=not step.failed)
    elif call.kind == "search":
        effects.searches.append(f"{call.tool} {call.query or call.text} {workspace.resolve(call.path or '.')}")
    elif call.kind == "read":
        effects.looks = True
        if call.path and not step.failed:
            first, last = call.lines or (None, None)
            tracer.read([Span(call.path, first, last)])
    return effects


@dataclass
class _Tracer:
    """Follows a call command by command, collecting its effects."""

    step: Step
    following: Step | None
    workspace: Workspace
    trips: RoundTrips
    errors: CommandErrors
    effects: Effects = field(default_factory=Effects)
    scripts_opened: int = 0
    at_start: bool = True

    def script(self, text: str, shell: Shell = "posix") -> None:
        pipelines = parse_in(shell, text)
        folders: dict[tuple[int, ...], str] = {(): self.workspace.cwd}
        skipping = False
        for index, pipeline in enumerate(pipelines):
            if skipping:
                skipping = pipeline.then == "&&"
                continue
            scope = pipeline.subshells
            enclosing = scope
            while enclosing not in folders:
                enclosing = enclosing[:-1]
            self.workspace.cwd = folders[enclosing]
            checks = len(self.effects.checks)
            commands = list(map(unwrap, hand_over(pipeline.commands)))
            self._pipeline(commands)
            folders[scope] = self.workspace.cwd
            if len(self.effects.checks) > checks:
                own = execution(commands[-1]) is not None or "pipefail" in text
                self.effects.exit_code = _exit_code(self.step.exit_code, pipelines, index) if own else None
                hidden = pipeline.then == "&" or "/dev/null" in text or commands[-1].stdout_path
                self.effects.fails_aloud &= own and not hidden
            skipping = pipeline.then == "&&" and self.errors.failed(commands[-1])
        self.workspace.cwd = folders[()]

    def _pipeline(self, commands: list[Command]) -> None:
        if regions := shown_regions(commands):
            self.effects.looks = True
            self.read(regions)
        elif not commands[-1].stdout_path and (key := search_key(commands, self.workspace.resolve)):
            self.effects.searches.append(key)
            found = [path for path in searched_files(commands) if not self.errors.missing(path)]
            self.effects.glimpsed += map(self.workspace.resolve, found)
        printed = None
        for index, command in enumerate(commands):
            if printed is not None and command.stdin is None:
                # The parsed command is shared with other steps, so it gets its input as a copy.
                command = commands[index] = replace(command, stdin=printed)
            printed = printed_text(command, self.workspace)
            self._change_state(command)
            self.at_start = False
            edits = file_edits(command, printed, self.workspace)
            self._run(command)
            if edits:
                self._edit_by_command(command, edits)

    def _edit_by_command(self, command: Command, edits: list[FileEdit]) -> None:
        workspace, before = self.workspace, len(self.effects.edits)
        worked = not self.errors.failed(command)
        for edit in edits:
            path = workspace.resolve(edit.path)
            if (is_away := self.trips.takes_away(self.step.number, command, path)) is not None:
                self.effects.touched.append(path)
                workspace.stashed = is_away
                continue
            is_idle = matched_nothing(command, edit, self.step, self.following, workspace)
            self._edit(edit, worked=worked and not is_idle)
            # What a test or a build prints is no source code, wherever it goes.
            if worked and edit.kind != "delete" and may_be_any_code(path) and execution(command) is None:
                self.effects.unseen = "writes to a path that the log does not give"
        if made := self.effects.edits[before:]:
            self.trips.note_command(self.step.number, command, made, workspace)

    def _change_state(self, command: Command) -> None:
        workspace = self.workspace
        match command.words:
            case ["cd" | "pushd", *_, folder] if not self.errors.missing(folder):
                # Entering the folder that it is in shows that the harness began the step in a new shell.
                again = self.at_start and workspace.resolve(".") == posixpath.normpath(folder)
                workspace.cwd = workspace.cwd if again else workspace.absolute(folder)
            case ["mkdir", *folders]:
                workspace.note_folders(folders)
            case ["git", "stash", *rest] if rest[:1] not in (["list"], ["show"], ["drop"], ["clear"]):
                workspace.stashed = rest[:1] not in (["pop"], ["apply"])
                self.effects.touched += map(workspace.resolve, workspace.changed_under("."))
            case ["git", "log" | "show" | "blame", *_]:
                self.effects.looks = True
            case [word] if word == UNREAD:
                self.effects.unseen = "has a command that is too long to be read whole"
            case ["eval", *words] if self.scripts_opened < MAX_SCRIPTS_A_STEP:
                self.scripts_opened += 1
                self.script(" ".join(words))
        for place in formatted_places(command):
            self.effects.touched += map(workspace.resolve, [place, *workspace.changed_under(place)])

    def _run(self, command: Command) -> None:
        run = execution(command)
        if run is None:
            self.effects.runs_unknown_program |= may_run_tests(command)
            return
        if run.purpose == "setup":
            self.effects.sets_up = True
            return
        code = run.code or (self.workspace.content(run.script) if run.script else None)
        self.scripts_opened += bool(code)
        code = code if self.scripts_opened <= MAX_SCRIPTS_A_STEP else None
        if code and (shell := shell_of(command, run)):
            folder, checks = self.workspace.cwd, len(self.effects.checks)
            self.script(code, shell)
            self.workspace.cwd = folder
            # A script that is named for running tests does so, even through a program that is not known here.
            if run.purpose == "tests" and checks == len(self.effects.checks):
                self.note_check("tests")
        elif not code or not self._does_other_work(code, run.script, command):
            self.effects.scripts.append(Script(f"{command.words}\n{code}", code, command.program))
            self.effects.compares |= self.effects.stale and not self.workspace.stashed
            self.note_check("build" if code and scripts.only_imports(code) else run.purpose)
            self.effects.fails_aloud = command.program == "python" and bool(
                code and scripts.fails_only_by_crashing(code)
            )

    def _does_other_work(self, code: str, script: str | None, command: Command) -> bool:
        """Record a script's edits or reads, and return whether it is something other than a check."""
        use = scripts.file_use(code, command.arguments, self.workspace)
        if use.rewrites:
            edits = [FileEdit(path=path, kind="change", new=use.payload or None) for path in use.rewrites]
            self.rewrite(edits, worked=not self.errors.script_failed(script))
        elif use.shows or scripts.prints_source(code):
            self.effects.looks = True
            self.read([Span(path, exact=False) for path in use.shows])
        else:
            filters_a_file = bool(command.stdout_path) and "sys.stdin" in code
            return filters_a_file or scripts.asks_about_machine(code)
        return True

    def note_check(self, kind: CheckKind) -> None:
        self.effects.checks.append(kind)
        self.effects.stale = self.workspace.stashed

    def read(self, spans: list[Span]) -> None:
        for span in spans:
            if not self.errors.missing(span.path):
                path = self.workspace.resolve(span.path)
                self.workspace.note_read(path)
                self.effects.reads.append(Region(path=path, first=span.first, last=span.last, exact=span.exact))

    def rewrite(self, edits: list[FileEdit], *, worked: bool) -> None:
        """Record the edits of an editing tool or of a script."""
        for edit in edits:
            self._edit(edit, worked=worked)
            if worked:
                self.trips.note_edit(self.workspace.resolve(edit.path))

    def _edit(self, asked: FileEdit, *, worked: bool) -> None:
        if posix_path(asked.path).startswith("/dev/") or not asked.path:
            return
        path = self.workspace.resolve(asked.path)
        edit = asked if path == asked.path else asked.model_copy(update={"path": path})
        self.workspace.note_attempt(edit)
        self.effects.attempted.append(edit)
        if worked and not self.errors.unparsed:
            self.workspace.apply(edit)
            self.effects.edits.append(edit)
            self.effects.stale |= bool(self.effects.checks) and self.workspace.role(edit.path) == "production"


def _exit_code(code: int | None, pipelines: list[Pipeline], index: int) -> int | None:
    """Return one pipeline's exit code, if the script's own code shows it.

    A script's code is its last command's. Success also holds for the `&&` chain that led to that command.
    """
    if pipelines[index].then == "&" or code is None or code < 0:
        return None
    chained = all(pipelines[at].then == "&&" for at in range(len(pipelines) - 2, index - 1, -1))
    return code if index == len(pipelines) - 1 or (chained and code == 0) else None
