"""Calls that a model wrote in the text of its reply."""

import re

from judge.fileio import Object
from judge.fileio.values import as_object, first
from judge.readers.tools.names import family_of

_TAGS = {"execute_bash": ("execute_bash", "command"), "execute_ipython": ("execute_ipython_cell", "code")}


def tagged_calls(text: str) -> tuple[str, list[tuple[str, Object]]]:
    """Return the words before the first call written as a tag, and each call's tool and arguments."""
    parts = re.split(r"<(function=[\w.-]+|tool_call|execute_bash|execute_ipython)>", text)
    calls = []
    for tag, body in zip(parts[1::2], parts[2::2], strict=True):
        body = body.partition(f"</{tag.partition('=')[0]}>")[0]
        if tag in _TAGS:
            calls.append((_TAGS[tag][0], {_TAGS[tag][1]: body.strip()}))
        elif tag != "tool_call":
            calls.append((tag.partition("=")[2], _parameters(body)))
        elif "name" in (packed := as_object(body)):
            calls.append((str(packed["name"]), as_object(first(packed, "arguments", "parameters"))))
    return (parts[0] if calls else text), calls


def fenced_command(text: str) -> tuple[str, str | None]:
    """Return the words around the last fenced block of shell commands, and that block. Blocks may be nested."""
    lines = text.split("\n")
    block, opened, depth = None, 0, 0
    for index, line in enumerate(lines):
        if depth and line.rstrip() == "```":
            depth -= 1
            if not depth and lines[opened].rpartition("```")[2].strip() in ("", "bash", "sh"):
                block = opened, index
        elif line.startswith("```") or (not depth and line.rstrip().endswith("```bash")):
            opened, depth = opened if depth else index, depth + 1
    if block is None:
        return text, None
    start, end = block
    words = [*lines[:start], lines[start].rpartition("```")[0], *lines[end + 1 :]]
    return "\n".join(words), "\n".join(lines[start + 1 : end]).strip() or None


def _parameters(body: str) -> Object:
    parts = re.split(r"<parameter=([\w-]+)>", body)
    values = (value.partition("</parameter>")[0].removeprefix("\n").removesuffix("\n") for value in parts[2::2])
    return dict(zip(parts[1::2], values, strict=True))


def xml_calls(text: str) -> tuple[str, list[tuple[str, Object]]]:
    """Return the words before the first call that Cline or Roo Code writes as an element, and each such call."""
    calls: list[tuple[str, Object]] = []
    words, position = text, 0
    for opening in re.finditer(r"<([a-z]+(?:_[a-z]+)+)>", text):
        tool = opening[1]
        if opening.start() < position or (family_of(tool) == "unknown" and tool != "use_mcp_tool"):
            continue
        if (position := text.find(f"</{tool}>", opening.end())) < 0:
            break
        words = words if calls else text[: opening.start()]
        calls.append((tool, _elements(text[opening.end() : position])))
    return words, calls


def _elements(body: str) -> Object:
    """Return the text of each element by its name. Roo Code lists several files under `args`."""
    arguments: Object = {}
    position = 0
    for opening in re.finditer(r"<([a-z_]+)>", body):
        key = opening[1]
        if opening.start() < position or key in arguments:
            continue
        # A file's content may hold any tag, so it lasts until the last closing.
        end = body.rfind(f"</{key}>") if key in ("content", "diff", "args") else body.find(f"</{key}>", opening.end())
        position = len(body) if end < opening.end() else end
        arguments[key] = body[opening.end() : position].removeprefix("\n")
    if files := re.split(r"<file>", arguments.pop("args", ""))[1:]:
        arguments["files"] = [_elements(re.sub(r"</?content>", "", file)) for file in files]
    return {key: value if key in ("content", "diff", "files") else value.strip() for key, value in arguments.items()}
