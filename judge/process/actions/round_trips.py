"""Source files that the agent sets aside and brings back from a saved copy, as with `git stash`. That is no edit."""

from judge.patch.languages import language_of
from judge.process.actions.workspace import Workspace
from judge.process.shell import Command
from judge.process.shell_arguments import split_arguments
from judge.records import FileEdit

# A step, the words of one of its commands, and a file that the command changes.
_Move = tuple[int, tuple[str, ...], str]


class RoundTrips:
    """Follows a run's saved copies. Only its end shows a round trip, so a run that has one is then traced again."""

    def __init__(self, known: dict[_Move, bool] | None = None) -> None:
        self._known = known or {}
        # For each move of a round trip, whether it takes the file away.
        self.found: dict[_Move, bool] = {}
        # For each copy or saved diff, the files whose latest edit it holds.
        self._saved: dict[str, set[str]] = {}
        self._away: dict[str, list[_Move]] = {}

    def takes_away(self, step: int, command: Command, resolved: str) -> bool | None:
        """Return True if the command sets this file aside, False if it brings it back, and None if it edits it."""
        return self._known.get((step, tuple(command.words), resolved))

    def note_command(self, step: int, command: Command, edits: list[FileEdit], workspace: Workspace) -> None:
        """Record a command and its edits, whose paths are resolved."""
        copies, diffs = command.program in ("cp", "mv"), command.words[:2] == ["git", "diff"]
        if not (copies or diffs or self._saved):
            return
        operands = split_arguments(command.arguments).operands
        sources = [workspace.resolve(it) for it in (operands[:-1] if copies else [*operands, command.stdin_path]) if it]
        applies = command.program == "patch" or command.words[:2] == ["git", "apply"]
        for edit in (it for it in edits if language_of(it.path) and workspace.role(it.path) == "production"):
            move = step, tuple(command.words), edit.path
            can_restore = copies or (applies and edit.kind != "undo")
            if can_restore and any(edit.path in self._saved.get(source, ()) for source in sources):
                self.found |= dict.fromkeys(self._away.pop(edit.path, ()), True) | {move: False}
            elif edit.kind in ("undo", "delete") or command.words[:2] == ["git", "show"]:
                self._away.setdefault(edit.path, []).append(move)
            else:
                self.note_edit(edit.path)
        if copies and len(sources) == 1:
            is_latest = len(self._away.get(sources[0], ())) == (1 if command.program == "mv" else 0)
            self._saved[edits[0].path] = {sources[0]} if is_latest else set()
        elif diffs and command.stdout_path:
            places = [place for place in operands[1:] if place != "HEAD"] or ["."]
            changed = {workspace.resolve(path) for place in places for path in workspace.changed_under(place)}
            self._saved[edits[0].path] = changed

    def note_edit(self, resolved: str) -> None:
        """Record a real edit, which no copy made so far holds."""
        self._away.pop(resolved, None)
        self._saved.pop(resolved, None)
        for files in self._saved.values():
            files.discard(resolved)
