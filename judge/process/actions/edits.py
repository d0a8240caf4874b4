"""Shell commands that change files."""

import posixpath
import re
from collections.abc import Callable
from itertools import takewhile

from judge.process.actions.reads import sed_edits_in_place, sed_parts
from judge.process.actions.workspace import Workspace
from judge.process.shell import Command
from judge.process.shell_arguments import split_arguments
from judge.records import FileEdit

# Stands for files of the project that the log does not name.
SOME_FILE = "*"
_FORMATTERS = {"black", "isort", "autopep8", "yapf", "gofmt", "goimports", "prettier", "clang-format", "rustfmt"}
_ENVELOPE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_ENVELOPE_KINDS = {"Add": "write", "Update": "change", "Delete": "delete"}
# Only the header is read: `patch` takes hand-written diffs that no parser would.
_DIFF_TARGET = re.compile(r"^\+\+\+ (?:b/)?(\S+)", re.MULTILINE)
_SED_LINES = re.compile(r"\s*(\d{1,9})(?:,(\d{1,9}))?")
_SUBSTITUTION = re.compile(r"[\d,]*s([/|#@])((?>(?:(?!\1)[^\\]|\\.)*))\1((?>(?:(?!\1)[^\\]|\\.)*))\1g?")


def file_edits(command: Command, printed: str | None, workspace: Workspace) -> list[FileEdit]:
    """Return the edits that the command asks for. `printed` is its own output, where the script shows that."""
    edits = _EDITORS[command.program](command, workspace) if command.program in _EDITORS else []
    if command.stdout_path:
        edits.append(FileEdit(path=command.stdout_path, kind="insert" if command.appends else "write", new=printed))
    return edits


def formatted_places(command: Command) -> list[str]:
    """Return the files and folders that the command rewrites, if it is a code formatter."""
    if command.program in _FORMATTERS:
        return split_arguments(command.arguments).operands
    return ["."] if command.arguments[:1] in (["fmt"], ["format"]) else []


def printed_text(command: Command, workspace: Workspace) -> str | None:
    """Return what the command prints, or None if that cannot be told from the script."""
    if command.program in ("echo", "printf"):
        return " ".join(word for word in command.arguments if word not in ("-e", "-n")).replace("\\n", "\n")
    if command.program == "cat" and len(command.arguments) == 1:
        return workspace.content(command.arguments[0])
    return command.stdin if command.program in ("cat", "tee") else None


def _sed(command: Command, workspace: Workspace) -> list[FileEdit]:
    if not sed_edits_in_place(command.arguments):
        return []
    script, files, _ = sed_parts(command.arguments)
    address, swap = _SED_LINES.match(script), _SUBSTITUTION.fullmatch(script)
    lines = (int(address[1]), int(address[2] or address[1])) if address else None
    old, new = (swap[2].replace("\\", ""), swap[3].replace("\\", "")) if swap else (None, script)
    return [FileEdit(path=path, kind="replace", old=old, new=new, lines=lines) for path in files]


def _perl(command: Command, workspace: Workspace) -> list[FileEdit]:
    options = takewhile(lambda word: word.startswith("-"), command.arguments)
    if not any(re.match(r"-[0-9pnlaw]*i", option) for option in options):
        return []
    words = [word for word in command.arguments if not word.startswith("-")]
    return [FileEdit(path=path, kind="change") for path in words[1:]]


def _awk(command: Command, workspace: Workspace) -> list[FileEdit]:
    found = split_arguments(command.arguments, ("-F", "-v", "-i"))
    return [FileEdit(path=path, kind="change") for path in found.operands[1:] if found.values("-i") == ["inplace"]]


def _line_editor(command: Command, workspace: Workspace) -> list[FileEdit]:
    operands = split_arguments(command.arguments, ("-c", "-u")).operands
    return [FileEdit(path=path, kind="change") for path in operands if not path.startswith("+")][:1]


def _tee(command: Command, workspace: Workspace) -> list[FileEdit]:
    found = split_arguments(command.arguments)
    appends = found.has("-a", "--append")
    return [FileEdit(path=path, kind="insert" if appends else "write", new=command.stdin) for path in found.operands]


def _touch(command: Command, workspace: Workspace) -> list[FileEdit]:
    paths = split_arguments(command.arguments).operands
    return [FileEdit(path=path, kind="write", new="") for path in paths if not workspace.exists(path)]


def _remove(command: Command, workspace: Workspace) -> list[FileEdit]:
    return [FileEdit(path=path, kind="delete") for path in split_arguments(command.arguments).operands]


def _copy(command: Command, workspace: Workspace) -> list[FileEdit]:
    *sources, target = split_arguments(command.arguments).operands or [""]
    edits = []
    for source in sources:
        into_folder = len(sources) > 1 or target.endswith(("/", ".")) or ("." in source[1:] and "." not in target)
        path = posixpath.join(target, posixpath.basename(source)) if into_folder else target
        if workspace.is_backup(source, of=path):
            edits.append(FileEdit(path=path, kind="undo"))
            if workspace.holds_edits(source):
                edits.append(FileEdit(path=path, kind="change"))
        else:
            workspace.note_copy(source, path)
            edits.append(FileEdit(path=path, kind="write", new=workspace.content(source)))
        if command.program == "mv":
            edits.append(FileEdit(path=source, kind="delete"))
    return edits


def _patch(command: Command, workspace: Workspace) -> list[FileEdit]:
    found = split_arguments(command.arguments, ("-p", "-i", "-d", "--input"))
    if found.has("--dry-run", "--check", "--stat", "--numstat", "--cached"):
        return []
    kind = "undo" if found.has("-R", "--reverse") else "change"
    if command.program == "patch" and found.operands:
        return [FileEdit(path=found.operands[0], kind=kind)]
    source = next(iter([*found.values("-i", "--input"), *found.operands]), command.stdin_path)
    text = workspace.content(source) if source else command.stdin
    # A diff that a command saved is not in the log; the final patch is the best guide to what it holds.
    paths = _DIFF_TARGET.findall(text) if text else workspace.patched_files() or [SOME_FILE]
    return [FileEdit(path=path, kind=kind) for path in paths]


def _apply_patch(command: Command, workspace: Workspace) -> list[FileEdit]:
    text = command.stdin or " ".join(command.arguments)
    return [FileEdit(path=path.strip(), kind=_ENVELOPE_KINDS[verb]) for verb, path in _ENVELOPE.findall(text)]


def _git(command: Command, workspace: Workspace) -> list[FileEdit]:
    inner = Command(command.arguments, command.stdin, command.stdin_path)
    found = split_arguments(inner.arguments, ("-b", "-B", "-s", "--source"))
    if inner.program in ("rm", "mv", "apply") and not found.has("--cached"):
        return _patch(inner, workspace) if inner.program == "apply" else _EDITORS[inner.program](inner, workspace)
    drops_stash = workspace.stashed and inner.words[:2] in (["stash", "drop"], ["stash", "clear"])
    if drops_stash or (inner.program == "reset" and found.has("--hard")):
        places = ["."]
    elif inner.program in ("checkout", "restore") and not found.has("--staged"):
        places = found.operands
    else:
        return []
    return [FileEdit(path=path, kind="undo") for place in places for path in workspace.changed_under(place)]


_EDITORS: dict[str, Callable[[Command, Workspace], list[FileEdit]]] = {
    "sed": _sed,
    "perl": _perl,
    "ruby": _perl,
    "awk": _awk,
    **dict.fromkeys(("ed", "ex", "vi", "vim"), _line_editor),
    "tee": _tee,
    "touch": _touch,
    "rm": _remove,
    "cp": _copy,
    "mv": _copy,
    "patch": _patch,
    "apply_patch": _apply_patch,
    "applypatch": _apply_patch,
    "git": _git,
}
