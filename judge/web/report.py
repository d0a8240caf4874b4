"""The read-only pages, written to disk: one file, or a folder for a large study."""

import base64
import hashlib
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from judge.errors import JudgeError
from judge.insight.audit import audit
from judge.insight.export import replacing
from judge.present.marks import judge_names
from judge.records import digest
from judge.study import Selection, Study, choose_judge, select_ids
from judge.web.links import Cell, Links, RunsQuery
from judge.web.pages.compare import compare_page
from judge.web.pages.filters import presets_of
from judge.web.pages.overview import overview_page
from judge.web.pages.pair import pair_page
from judge.web.pages.run import run_page
from judge.web.pages.run_lists import RunFinder, RunList, describe_scope
from judge.web.pages.runs import Place, run_table
from judge.web.rendering import STATIC, STYLES, Page, render, templates

SMALL_STUDY, MOST_IN_ONE_FILE = 100, 500
_OWN_FILE = re.compile(r"(index|runs|audit|compare|(overview|run|pair|compare)-[0-9a-f]{12})\.html")
_SIGNATURE = b'<meta name="generator" content="judge'
# The folder inside a report's own in which the next report is written, until it is whole.
_DRAFT = ".judge-report-draft"
# A run may be beside many others, so its long texts are shortened further there.
_MOST_CHARS_BESIDE = 3000


class _Site(Links):
    """The pages of a report and their addresses. Asking for a page's address adds that page to the report."""

    live = False

    def __init__(self, study: Study, judge: str | None, where: Sequence[str], labels: Path | None) -> None:
        super().__init__(judge)
        self._study, self._chosen = study, choose_judge(study, judge)
        self._where, self._finder = where, RunFinder(study, self._chosen)
        every_run = RunList(select_ids(study, self._chosen, Selection(where)), {})
        self.rows = {run_id: row for row, run_id in enumerate(every_run.run_ids)}
        self.one_file = True
        self._current = ""
        self._builders: dict[str, Callable[..., Page]] = {
            "overview": lambda system=(): overview_page(study, judge, system, where),
            "compare": lambda a=None, b=None: compare_page(study, judge, a, b, where),
            "pair": partial(pair_page, study, self._chosen, most_chars=_MOST_CHARS_BESIDE),
            "run": lambda run_id: run_page(study, self._chosen, run_id, Place({}, every_run, self.rows[run_id])),
            "audit": lambda: Page("audit", "Audit", {"audit": audit(study, labels, judge=judge, where=where)}),
        }
        self._seen: set[str] = set()
        self._waiting: deque[tuple[str, Callable[[], Page]]] = deque()
        # The title and the rows of each list that a number links to, by its anchor.
        self._lists: dict[str, tuple[str, list[int]]] = {}

    def pages(self) -> Iterator[tuple[str, str]]:
        """Yield each page's name and HTML. The list of runs comes last, once every link to it is known."""
        self.page("overview")
        for run_id in self.rows:
            self.run(run_id)
        while self._waiting:
            name, build = self._waiting.popleft()
            yield name, self._render(name, build())
        presets = {title: self.runs(where=where) for title, where in presets_of(self._chosen).items()}
        context = run_table(self._study, self._chosen, list(self.rows)) | {"lists": self._lists, "presets": presets}
        yield "runs", self._render("runs", Page("report_runs", "Runs", context, tab="runs"))

    def page(self, name: str, **query: Any) -> str:
        return self._address("runs" if name == "runs" else self._include(name, query))

    def tab(self, name: str, slices: Sequence[str] = ()) -> str:
        return self.page(name)

    def runs(self, cell: Cell | None = None, **query: Any) -> str:
        wanted = RunsQuery(**query)
        anchor = f"list-{digest(wanted.model_dump())[:12]}"
        if anchor not in self._lists:
            found = self._finder.find(wanted, cell).run_ids
            title = ", ".join(filter(None, (*wanted.where, describe_scope(wanted))))
            self._lists[anchor] = title, [self.rows[run_id] for run_id in found if run_id in self.rows]
        return self._address("runs", anchor)

    def run(self, run_id: str, anchor: str = "", **query: Any) -> str:
        """Return the address of a run's page, or "" if `--where` left the run out."""
        return self._address(self._include("run", {"run_id": run_id}), anchor) if run_id in self.rows else ""

    def anchor(self, name: str) -> str:
        return f"{self._current}-{name}"

    def _include(self, kind: str, query: dict[str, Any]) -> str:
        query = {key: value for key, value in query.items() if value and key != "where"}
        name = f"{kind}-{digest(query)[:12]}" if query else kind.replace("overview", "index")
        if name not in self._seen:
            self._seen.add(name)
            self._waiting.append((name, partial(self._builders[kind], **query)))
        return name

    def _address(self, name: str, anchor: str = "") -> str:
        if anchor:
            return f"{'' if self.one_file else f'{name}.html'}#{name}-{anchor}"
        return f"#{name}" if self.one_file else f"{name}.html"

    def _render(self, name: str, page: Page) -> str:
        self._current = name
        bar = {"judge_names": judge_names(self._chosen.by_rubric), "report_where": self._where}
        return render(page, self, "section" if self.one_file else "frame", name=name, **bar)


def write_report(
    study: Study, out: Path | None, judge: str | None = None, where: Sequence[str] = (), labels: Path | None = None
) -> tuple[Path, int]:
    """Write the report, and return the file to open and the number of runs.

    An `out` that ends in .html is one file; any other is a folder. An earlier report stays whole if this one fails.
    """
    site = _Site(study, judge, where, labels)
    runs = len(site.rows)
    if not runs:
        raise JudgeError(f"{study.path} holds no runs{' that match --where' if where else ''}")
    out = out or Path("report.html" if runs <= SMALL_STUDY else "report")
    site.one_file = out.suffix.lower() in (".html", ".htm")
    if site.one_file and runs > MOST_IN_ONE_FILE:
        raise JudgeError(f"one file holds at most {MOST_IN_ONE_FILE} runs, not {runs:,}: name a folder, or use --where")
    written = _write_file(site, out) if site.one_file else _write_folder(site, out)
    return written, runs


def _write_file(site: _Site, out: Path) -> Path:
    style, script = _inlined(*STYLES), _inlined("app.js", "report.js")
    policy = f"style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    sections = [Markup(html) for _, html in site.pages()]
    html = templates().get_template("report.html").render(sections=sections, style=style, script=script, policy=policy)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as draft:
        draft.write_text(html, encoding="utf-8")
    return out


def _write_folder(site: _Site, out: Path) -> Path:
    index, draft, is_new = out / "index.html", out / _DRAFT, not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    if set(out.iterdir()) - {draft} and not (index.is_file() and _SIGNATURE in index.read_bytes()):
        raise JudgeError(f"{out} holds other files than a report; name a new folder with --out")
    # A report that was killed leaves its draft.
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        for name, html in site.pages():
            (draft / f"{name}.html").write_text(html, encoding="utf-8")
        for path in STATIC.iterdir():
            shutil.copyfile(path, draft / path.name)
        _publish(draft, out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new and not index.exists():
            out.rmdir()
    return index


def _publish(draft: Path, out: Path) -> None:
    """Move a finished report into its folder, and delete the earlier report's pages, which would be sent on with it."""
    names = {path.name for path in draft.iterdir()}
    # The index marks the folder as a report's, so it goes first.
    for name in sorted(names, key=lambda name: name != "index.html"):
        (draft / name).replace(out / name)
    for path in list(out.iterdir()):
        if _OWN_FILE.fullmatch(path.name) and path.name not in names:
            path.unlink()


def _inlined(*names: str) -> Markup:
    return Markup("".join((STATIC / name).read_text(encoding="utf-8") for name in names))


def _hash(content: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}"
