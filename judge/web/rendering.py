"""Render templates as HTML. Whatever a log holds comes out as visible text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from judge import __version__, wording
from judge.present import answer, audit, changes, compare, labels, marks, overview, profile, run, trust
from judge.present.plain_text import CONTROL
from judge.records.findings import FINDING_TYPES
from judge.web import charts
from judge.web.links import Links

STATIC = Path(__file__).parent / "static"
STYLES = ("frame.css", "figures.css", "run.css", "audit.css")

# A run of returns counts as one, with the newline that it may end in.
_HIDDEN = re.compile(f"\r+\n?|{CONTROL.pattern}")
_CONTROL_PICTURES = 0x2400
_FOLDERS = re.compile(r"""(?<![^\s'"(])(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+(?: [^\s/\\]+){0,2}[/\\])+""")


@dataclass(frozen=True)
class Page:
    """A page to render: its template, its title and the template's variables."""

    template: str
    title: str
    context: dict[str, Any] = field(default_factory=dict)
    # The tab of the navigation bar that it belongs under, if not its own.
    tab: str | None = None
    # The systems that the page chooses for the other tabs, if not those in its address.
    systems: Sequence[str] | None = None
    status: int = 200


def render(page: Page, links: Links, frame: str = "frame", **context: Any) -> str:
    """Render a page inside a frame: a whole document, or one section of a report."""
    template = templates().get_template(f"{page.template}.html")
    return template.render(page=page, links=links, frame=f"{frame}.html", **context, **page.context)


def without_paths(message: str) -> str:
    """Cut each absolute path in one of the tool's own messages down to its file's name."""
    return _FOLDERS.sub("", message)


def in_page_words(error: Exception, study: Path) -> str:
    """Return an error's message for a page or an API client, without the server's paths or the flags of commands."""
    message = str(error).replace(str(study), "the study").replace("match --where", "match the filter")
    return without_paths(message).replace("--where ", "").replace(" (-F)", "")


@cache
def templates() -> Environment:
    """Return the Jinja environment, with the filters and globals that the templates use."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    wordings = (answer, audit, changes, compare, labels, overview, profile, run, trust)
    present = {module.__name__.rpartition(".")[2]: module for module in wordings}
    environment.globals.update(version=__version__, charts=charts, styles=STYLES, present=present, marks=marks)
    environment.globals.update(finding_types=FINDING_TYPES)
    environment.filters.update(
        count_text=wording.count_text,
        counted=wording.counted,
        listed=wording.listed,
        p_text=wording.p_text,
        quantity=wording.quantity,
        share=wording.share,
        span=wording.span,
        number="{:,}".format,
        clause=lambda value, field: f"{field}={value}",
        words=lambda name: name.replace("_", " "),
        sentence=lambda text: text[:1].upper() + text[1:],
        without_paths=without_paths,
    )
    return environment


def _visible(value: object) -> object:
    """Replace control characters in a template's output with visible ones."""
    return _HIDDEN.sub(_picture, value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _picture(hidden: re.Match[str]) -> str:
    # A return that ends a line is only how Windows writes it.
    if hidden[0].startswith("\r") and (hidden[0].endswith("\n") or hidden.end() == len(hidden.string)):
        return hidden[0].lstrip("\r")
    return chr(_CONTROL_PICTURES + ord(hidden[0][0])) if hidden[0] < " " else "\ufffd"
