"""What a script of the agent's own does, told from its text. Nothing is run."""

import re
from dataclasses import dataclass
from functools import lru_cache

from judge.process.actions.workspace import Workspace

_ARGUMENT = r"((?>(?:[^(),\n]|\([^()\n]{0,200}\)){1,200}))"
_RECEIVER = r"(\w{1,80}+(?:\([^()\n]{0,200}\))?)"
_WRITES = re.compile(
    rf"""\b(?:open\({_ARGUMENT},\s*(?:mode\s*=\s*)?['"](?:[wax]|r\+)"""
    rf"|(?:writeFileSync|writeFile|File\.write|file_put_contents)\({_ARGUMENT}"
    rf"|fileinput\.(?:input|FileInput)(?=[^\n]{{0,200}}inplace)\({_ARGUMENT}"
    rf"|(?:shutil\.(?:copy\w*|move)|os\.(?:rename|replace))\([^,\n]{{1,200}},{_ARGUMENT}"
    rf"""|{_RECEIVER}\.(?:write_text\(|write_bytes\(|open\(['"][wa]))"""
)
_READS = re.compile(rf"\b(?:(?:open|readFileSync|File\.read)\({_ARGUMENT}|{_RECEIVER}\.read_text\()")
# Every write or read holds one of these, and looking for them is far quicker than matching.
_HINTS = {
    _WRITES: ("open(", "writeFile", "File.write", ".write_", "file_put", "fileinput.", "shutil.", "os.re"),
    _READS: ("open(", "readFile", "File.read", ".read_text"),
}
_PATH = re.compile(r"""['"]([\w./@+-]{1,300}\.\w{1,10})['"]""")
_ASSIGNMENT = re.compile(r"(?:^|;)[ \t]*+(?:const |let |var )?\$?(\w++) *+=([^\n;]{1,400})", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z_]\w*")
_IMPORT = re.compile(
    r"""(?:^|[;:])[ \t]*+(?:from ([\w.]++)|import ([\w., ]++))|\b(?:require\(|from )['"](?:node:)?([^'"\n]++)""",
    re.MULTILINE,
)
# Short strings, which are its group, are matched so that a quote or a hash inside one opens nothing.
_LITERAL = re.compile(
    r"""(?=['"#])(?:\'\'\'.*?(?:\'\'\'|\Z)|\"\"\".*?(?:\"\"\"|\Z)|#[^\n]*"""
    r"""|('(?>(?:[^'\\\n]++|\\.)*)'?|"(?>(?:[^"\\\n]++|\\.)*)"?))""",
    re.DOTALL,
)
_SHORT_STRING = r"""('(?>(?:[^'\\\n]|\\.)*)'|"(?>(?:[^"\\\n]|\\.)*)")"""
_REPLACE = re.compile(rf"\.replace\(\s*{_SHORT_STRING},\s*{_SHORT_STRING}")
_TEXT_TOOLS = {"re", "os", "sys", "pathlib", "json", "io", "glob", "itertools", "textwrap", "shutil", "fs", "path"}
_RUNS_CODE = re.compile(r"\b(?:exec|eval|assert)\b|(?<!re\.)\bcompile\(")
_SETS_EXIT_CODE = ("exit", "Exit", ".main(", "execute_from_command_line")
_ASKS_MACHINE = re.compile(
    r"(?>(?:import [\w., ]++|print\((?:f?['\"][\w :]*+['\"], *)?[\w.]*(?:__version__|__file__|get_version\(\)|VERSION"
    r"|sys\.(?:version\w*|path|executable))\)|[\s;])+)"
)
_ONLY_IMPORTS = re.compile(r"(?>(?:(?:from|import) [\w.,* ]++|print\(['\"][^'\"{}]*+['\"]\)|[\s;])+)")
_PRINTS_SOURCE = re.compile(r"(?>(?:(?:from|import) [\w., ]++|print\(inspect\.getsource\([\w.]++\)\)|[\s;])+)")


@dataclass(frozen=True)
class FileUse:
    """The files that a script rewrites, or those that it does no more than print."""

    rewrites: tuple[str, ...] = ()
    shows: tuple[str, ...] = ()
    # Its block strings and what it swaps: the code that it takes out of files and puts in.
    payload: str = ""


def asks_about_machine(code: str) -> bool:
    """Return whether the script only prints a version or where something is installed."""
    return "print" in code and _ASKS_MACHINE.fullmatch(code) is not None


def prints_source(code: str) -> bool:
    """Return whether the script only prints source code with `inspect.getsource`."""
    return "getsource" in code and _PRINTS_SOURCE.fullmatch(code) is not None


def only_imports(code: str) -> bool:
    """Return whether the script only imports modules. Like a build, that shows no more than that they load."""
    return _ONLY_IMPORTS.fullmatch(code) is not None


def fails_only_by_crashing(code: str) -> bool:
    """Return whether Python code never sets its own exit code, so that no traceback means success."""
    return not any(word in code for word in _SETS_EXIT_CODE)


# A script is looked at when it is written, and each time that it is run.
@lru_cache(maxsize=16)
def imported_modules(script: str) -> frozenset[str]:
    """Return the top-level modules that a Python or Node script imports. A relative import gives an empty name."""
    lines = [it for it in _without_comments(script).split("\n") if "import " in it or "from " in it or "require(" in it]
    names = (name for found in _IMPORT.findall("\n".join(lines)) for name in "".join(found).split(","))
    return frozenset(name.split()[0].partition(".")[0] for name in names if name.strip())


@lru_cache(maxsize=16)
def _without_comments(script: str) -> str:
    """Return the script without its comments and block strings."""
    return "".join(filter(None, _LITERAL.split(script)))


def file_use(script: str, arguments: list[str], workspace: Workspace) -> FileUse:
    """Find the files that a script rewrites or only prints, from its text and its arguments."""
    if not any(hint in script for hints in _HINTS.values() for hint in hints):
        return FileUse()
    code = _without_comments(script)
    only_text = imported_modules(script) <= _TEXT_TOOLS and "os.system(" not in code
    written = _targets(_WRITES, code, arguments, workspace)
    read = _targets(_READS, code, arguments, workspace)
    # A script that only handles text, and is given files that the agent made, rewrites those.
    if not written and only_text and _WRITES.search(code) and not _RUNS_CODE.search(code):
        written = dict.fromkeys(
            path for path in arguments if workspace.exists(path) and workspace.content(path) != script
        )
    if not written:
        return FileUse(shows=tuple(read) if only_text and not _RUNS_CODE.search(code) else ())
    # A script that also runs the project's code writes its own inputs, unless the file is known to be the project's.
    rewrites = [
        path
        for path in written
        if workspace.is_original(path) or (only_text and (path in read or workspace.exists(path)))
    ]
    if not rewrites:
        return FileUse()
    payload = "\n".join(it[0][3:-3] for it in _LITERAL.finditer(script) if it[0].startswith(("'''", '"""')))
    swapped = (text[1:-1] for pair in _REPLACE.findall(code) for text in pair)
    return FileUse(rewrites=tuple(rewrites), payload="\n".join([payload, *swapped]).strip("\n"))


def _targets(use: re.Pattern[str], code: str, arguments: list[str], workspace: Workspace) -> dict[str, None]:
    if not any(hint in code for hint in _HINTS[use]):
        return {}
    expressions = {match[match.lastindex or 0] for match in use.finditer(code)}
    names = {name for text in expressions if not _PATH.search(text) for name in _NAME.findall(text)[-1:]}
    assigned: dict[str, list[str]] = {}
    for name, value in _ASSIGNMENT.findall(code) if names else ():
        assigned.setdefault(name, []).append(value)
    texts = sorted({*expressions, *(value for name in names for value in assigned.get(name, ()))})
    paths = [path for text in texts if "tmp" not in text.lower().partition("/")[0] for path in _PATH.findall(text)]
    # A parameter, a loop variable or an argument: the script names its files somewhere else.
    if names - assigned.keys() or any("argv" in text for text in texts):
        paths += [path for path in [*_PATH.findall(code), *arguments] if workspace.is_original(path)]
    return dict.fromkeys(paths)
