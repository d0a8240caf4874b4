"""What a script of the agent's own does to files, told from its text. Nothing is run."""

import re
from dataclasses import dataclass

from judge.process.workspace import Workspace

_ARGUMENT = r"((?:[^(),\n]|\([^()\n]{0,200}\)){1,200}+)"
_WRITES = re.compile(
    rf"""\bopen\({_ARGUMENT},\s*(?:mode\s*=\s*)?['"](?:[wax]|r\+)"""
    rf"""|\b(?:writeFileSync|writeFile|File\.write|file_put_contents|fileinput\.(?:input|FileInput)(?=[^\n]{{0,200}}inplace))\({_ARGUMENT}"""
    r"""|\b(\w{1,80}+(?:\([^()\n]{0,200}\))?)\.(?:write_text\(|write_bytes\(|open\(['"][wa])"""
)
_READS = re.compile(
    rf"\b(?:open|readFileSync|File\.read)\({_ARGUMENT}|\b(\w{{1,80}}+(?:\([^()\n]{{0,200}}\))?)\.read_text\("
)
_PATH = re.compile(r"""['"]([\w./@+-]{1,300}\.\w{1,10})['"]""")
_ASSIGNMENT = re.compile(r"^[ \t]*(?:const |let |var )?\$?(\w+) *= *([^\n]{1,400})", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z_]\w*")
_IMPORT = re.compile(r"""^[ \t]*(?:from|import)[ ]+([\w.]+)|\brequire\(['"]([^'"]+)""", re.MULTILINE)
_BLOCK_STRING = re.compile(r"'''.*?(?:'''|\Z)|\"\"\".*?(?:\"\"\"|\Z)", re.DOTALL)
_TEXT_TOOLS = {"re", "os", "os.path", "sys", "pathlib", "json", "io", "glob", "itertools", "textwrap", "fs", "path"}


@dataclass(frozen=True)
class FileUse:
    """The repository's files that a script rewrites, and those that it does no more than print."""

    rewrites: tuple[str, ...] = ()
    shows: tuple[str, ...] = ()


def file_use(code: str, arguments: list[str], workspace: Workspace) -> FileUse:
    # Block strings hold the code that is put into files, not code that runs.
    code = _BLOCK_STRING.sub("''", code)
    written = _targets(_WRITES, code, arguments, workspace)
    read = _targets(_READS, code, arguments, workspace)
    rewrites = tuple(path for path in written if workspace.exists(path) or path in read)
    rewrites = tuple(
        path
        for path in rewrites
        if workspace.is_original(path)
        or workspace.content(path) is not None
        or workspace.role(workspace.resolve(path)) == "production"
        and "/" in workspace.resolve(path)
    )
    only_text = all((module or required) in _TEXT_TOOLS for module, required in _IMPORT.findall(code))
    runs_it = "exec(" in code or "compile(" in code.replace("re.compile(", "") or "assert " in code
    return FileUse(rewrites, tuple(read) if only_text and not written and not runs_it else ())


def _targets(use: re.Pattern[str], code: str, arguments: list[str], workspace: Workspace) -> dict[str, None]:
    expressions = {match[match.lastindex or 0] for match in use.finditer(code)}
    values: dict[str, list[str]] = {}
    for name, value in _ASSIGNMENT.findall(code) if expressions else ():
        values.setdefault(name, []).append(value)
    paths: list[str] = []
    unnamed = False
    for expression in sorted(expressions):
        names = _NAME.findall(expression)
        texts = [expression] if _PATH.search(expression) else [text for name in names for text in values.get(name, ())]
        named = [path for text in texts if "tmp" not in text.lower().partition("/")[0] for path in _PATH.findall(text)]
        paths += named
        # A parameter, a loop variable or an argument: the script names its files somewhere else.
        unnamed |= not texts or any("argv" in text for text in texts)
    if unnamed:
        paths += [path for path in [*_PATH.findall(code), *arguments] if workspace.is_original(path)]
    return dict.fromkeys(paths)
