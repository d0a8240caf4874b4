"""The version of the code and templates that turn a run into a prompt. It is part of every rubric's version."""

import re
from functools import cache
from pathlib import Path

from judge.records import digest
from judge.resources import PROMPTS

# Raise this when a change outside this package, such as a new finding, changes what the prompts say.
# tests/judging/test_versions.py fails when that is due.
REVISION = 1
# These read a model's reply, and have no part in what it is asked.
_NOT_IN_A_PROMPT = ("evidence.py",)
# Source is compared as text, because its tokens and syntax trees differ between releases of Python.
_COMMENT_OR_DOCSTRING = re.compile(r'^ *""".*?"""$|(?:^ *|  )#[^\n]*', re.MULTILINE | re.DOTALL)
_TEMPLATE_COMMENT = re.compile(r"\{#.*?#\}\n?", re.DOTALL)


@cache
def prompt_version(code: Path = Path(__file__).parent, templates: Path = PROMPTS) -> str:
    """Hash the views, the rest of this package and the templates, without their comments and docstrings."""
    sources = {
        path.relative_to(code).as_posix(): _without_comments(path.read_text("utf-8"))
        for path in code.rglob("*.py")
        if path.name not in _NOT_IN_A_PROMPT
    }
    wording = {path.name: _TEMPLATE_COMMENT.sub("", path.read_text("utf-8")) for path in templates.glob("*.jinja")}
    return digest([REVISION, sources, wording])[:12]


def _without_comments(source: str) -> list[str]:
    return [line for line in _COMMENT_OR_DOCSTRING.sub("", source).splitlines() if line.strip()]
