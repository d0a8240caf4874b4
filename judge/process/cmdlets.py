"""PowerShell's cmdlets and cmd's built-in commands, as the POSIX commands that read and write the same files."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from judge.process.shell import Command
from judge.process.shell_arguments import Arguments
from judge.records import Shell

# Stands for a value that only running the script would give.
COMPUTED = "$computed"
_PATH = re.compile(r"[\w.:~$%/\\*@+-]++|[A-Za-z]:\\[^\n\"]*+")
_CMD_VARIABLE = re.compile(r"%(\w++)%")
_CMD_SWITCH = re.compile(r"/[A-Za-z?](?::.*)?", re.DOTALL)
_FILE_METHOD = re.compile(r"\[(?:system\.)?io\.file\]::(read|write|append)all(?:text|lines)")
# Any other parameter is taken for a switch. PowerShell accepts the start of a name for the whole.
_VALUED = (
    *("-path", "-literalpath", "-filepath", "-value", "-inputobject", "-destination", "-name", "-newname"),
    *("-itemtype", "-type", "-pattern", "-context", "-filter", "-include", "-exclude", "-depth", "-encoding"),
    *("-erroraction", "-ea", "-totalcount", "-head", "-tail", "-first", "-last", "-skip", "-index", "-property"),
    *("-expandproperty", "-delimiter", "-readcount", "-width", "-variable"),
)
_SWITCHES = ("-r", "-f", "-fo", "-file")


def as_posix(command: Command, shell: Shell) -> Command:
    """Return the equivalent POSIX command. Any other program keeps its words, with `/` in its paths."""
    words = command.words[1:] if command.words[0].lower() in ("call", ".") and command.arguments else command.words
    name = words[0].lower().lstrip("@")
    if method := _FILE_METHOD.fullmatch(name):
        name = {"read": "get-content", "write": "set-content", "append": "add-content"}[method[1]]
        words = words[:3]
    if shell == "cmd":
        words = [_CMD_VARIABLE.sub(r"$\1", word) for word in words]
    if name in _CMDLETS and command.stdin is None:
        command = _CMDLETS[name](replace(command, words=[name, *words[1:]]), _parameters(words[1:]))
    else:
        command = replace(command, words=[_slashed(words[0]), *map(_slashed_if_path, words[1:])])
    if command.stdout_path:
        is_discarded = command.stdout_path.lower() in ("nul", "$null")
        command.stdout_path = "/dev/null" if is_discarded else _CMD_VARIABLE.sub(r"$\1", _slashed(command.stdout_path))
    return command


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _slashed_if_path(word: str) -> str:
    return _slashed(word) if _PATH.fullmatch(word) else word


def _parameters(words: list[str]) -> Arguments:
    """Read words as PowerShell does, in either case. The switches of cmd, such as `/s`, are options too."""
    found = Arguments()
    rest = iter(words)
    for word in rest:
        name, colon, value = word.lower().partition(":")
        if _CMD_SWITCH.fullmatch(word):
            found.options.setdefault(name, []).append(word[3:])
        elif name.startswith("-") and name[1:].isalpha():
            full = None if name in _SWITCHES else next((known for known in _VALUED if known.startswith(name)), None)
            found.options.setdefault(full or name, []).append(next(rest, "") if full and not colon else value)
        else:
            found.operands.append(word)
    return found


def _paths(found: Arguments) -> list[str]:
    return [_slashed(path) for path in (*found.values("-path", "-literalpath", "-filepath"), *found.operands)]


def _count(found: Arguments, *names: str) -> int | None:
    given = found.values(*names)
    return int(given[0]) if given and given[0].isdecimal() and len(given[0]) < 10 else None


def _same_as(*words: str) -> Callable[[Command, Arguments], Command]:
    return lambda command, found: replace(command, words=[*words, *_paths(found)])


def _filter(*words: str) -> Callable[[Command, Arguments], Command]:
    return lambda command, _: replace(command, words=list(words))


def _get_content(command: Command, found: Arguments) -> Command:
    first, last = _count(found, "-totalcount", "-head", "-first"), _count(found, "-tail", "-last")
    viewer = ["head", f"-{first}"] if first else ["tail", f"-{last}"] if last else ["cat"]
    return replace(command, words=[*viewer, *_paths(found)])


def _select_object(command: Command, found: Arguments) -> Command:
    skip, first, last = _count(found, "-skip") or 0, _count(found, "-first"), _count(found, "-last")
    if last:
        return replace(command, words=["tail", f"-{last}"])
    lines = f"{skip + 1},{skip + first if first else '$'}p" if skip or first else COMPUTED
    return replace(command, words=["sed", "-n", lines])


def _select_string(command: Command, found: Arguments) -> Command:
    patterns = found.values("-pattern", "/c") or found.operands[:1]
    del found.operands[: 0 if found.has("-pattern", "/c") else 1]
    context = ["-C", *found.values("-context")[:1]] if found.has("-context") else []
    places = [path for path in _paths(found) if not path.isdecimal()]
    return replace(command, words=["grep", *context, "-e", "|".join(patterns), *places])


def _list(command: Command, found: Arguments) -> Command:
    """Translate a listing into `find`, whose options tell one search from another."""
    options = [f"{name}={','.join(values)}".replace("/", "-", 1) for name, values in found.options.items()]
    kept = [option for option in options if not option.startswith(("-path=", "-literalpath="))]
    return replace(command, words=["find", *_paths(found), *kept])


def _write(command: Command, found: Arguments) -> Command:
    path, *_ = _paths(found) or [COMPUTED]
    given = found.operands if found.has("-path", "-literalpath", "-filepath") else found.operands[1:]
    values = [*found.values("-value", "-inputobject"), *given]
    appends = command.program in ("add-content", "ac") or found.has("-append")
    if len(values) > 1 or any(value.startswith("$") for value in values):
        return Command([COMPUTED], stdout_path=path, appends=appends)
    return Command(["cat"], stdin=values[0] if values else None, stdout_path=path, appends=appends)


def _new_item(command: Command, found: Arguments) -> Command:
    path = posixpath.join(*_paths(found)[:1], *found.values("-name")[:1], "").rstrip("/")
    if any(kind.lower().startswith("d") for kind in found.values("-itemtype", "-type")):
        return Command(["mkdir", path])
    if found.has("-value"):
        return Command(["cat"], stdin=found.values("-value")[0], stdout_path=path)
    return Command(["touch", path])


def _copy(program: str) -> Callable[[Command, Arguments], Command]:
    return lambda _, found: Command([program, *_paths(found), *map(_slashed, found.values("-destination"))])


def _rename(command: Command, found: Arguments) -> Command:
    source, *names = [*_paths(found), *found.values("-newname")] or [COMPUTED]
    return Command(["mv", source, *(posixpath.join(posixpath.dirname(source), name) for name in names[:1])])


def _echo(command: Command, found: Arguments) -> Command:
    return replace(command, words=["cat"], stdin=" ".join(command.arguments))


_CMDLETS: dict[str, Callable[[Command, Arguments], Command]] = {
    **dict.fromkeys(("get-content", "gc", "cat", "type", "more"), _get_content),
    **dict.fromkeys(("select-object", "select"), _select_object),
    **dict.fromkeys(("select-string", "sls", "findstr"), _select_string),
    **dict.fromkeys(("get-childitem", "gci", "ls", "dir", "get-item", "test-path"), _list),
    **dict.fromkeys(("set-content", "sc", "add-content", "ac", "out-file"), _write),
    **dict.fromkeys(("tee-object", "tee"), _same_as("tee")),
    **dict.fromkeys(("new-item", "ni"), _new_item),
    **dict.fromkeys(("mkdir", "md"), _same_as("mkdir")),
    **dict.fromkeys(("remove-item", "ri", "rm", "del", "erase", "rmdir", "rd"), _same_as("rm")),
    **dict.fromkeys(("copy-item", "cpi", "cp", "copy", "xcopy"), _copy("cp")),
    **dict.fromkeys(("move-item", "mi", "mv", "move"), _copy("mv")),
    **dict.fromkeys(("rename-item", "rni", "ren", "rename"), _rename),
    **dict.fromkeys(("set-location", "sl", "cd", "chdir", "push-location", "pushd"), _same_as("cd")),
    **dict.fromkeys(("write-output", "write-host", "write", "echo"), _echo),
    **dict.fromkeys(("out-string", "out-host"), _filter("cat")),
    # These pass on some of their input, or all of it in another form.
    **dict.fromkeys(("foreach-object", "%", "where-object", "where", "?"), _filter("sed", COMPUTED)),
    **dict.fromkeys(("measure-object", "measure"), _filter("wc")),
    "out-null": lambda command, _: Command(["cat"], stdout_path="/dev/null"),
}
