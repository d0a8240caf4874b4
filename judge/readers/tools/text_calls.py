"""Calls that a model wrote in the text of its reply."""

import re

from judge.fileio import Object
from judge.fileio.values import as_object, first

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
