"""Lay out one run for the terminal: its profile, its steps, or its whole text for a person who labels it."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from judge.cli.render.terminal import Cell, grid, section, styled
from judge.judging.prompts.blinding import blind
from judge.present import run as words
from judge.present.marks import ESTIMATED_NOTE, Phrase, judge_names
from judge.records import Action, Case, Finding, PatchFacts, Phase, Review, Rubric, Run, Verdict
from judge.records.figures import figures_of, is_estimated
from judge.wording import listed, shortened

_PHASE_STYLES: dict[Phase | None, str] = {"explore": "blue", "implement": "magenta", "verify": "green", None: "dim"}
_LETTERS: dict[Phase | None, str] = {"explore": "e", "implement": "I", "verify": "v", None: "·"}
_RESULTS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
_STEPS_A_GROUP, _NUMBER_WIDTH = 10, 6
_MOST_FILES, _MOST_FINDINGS, _MOST_REQUESTS, _QUOTE_CHARS = 15, 12, 12, 300


def run_profile(review: Review, case: Case, rubrics: Mapping[str, Rubric], width: int) -> Group:
    """Lay out a run's behavioural profile."""
    about = (review.format, review.harness_version, review.model, review.benchmark, review.language, review.project)
    outcome = styled(words.outcome_phrase(review.outcome.resolved), f"; {words.outcome_details(review)}")
    tests = [Phrase(line, "faint") for line in words.failing_tests(review.outcome)]
    by_rubric = {name: verdict.judge for name, verdict in review.verdicts.items()}
    return Group(
        Text(review.run_id, "bold"),
        Text(" · ".join(filter(None, (*about, review.started_at))), "dim"),
        section("Outcome", outcome, *words.headline(review), *tests),
        section(f"Verdicts by {judge_names(by_rubric)}", _verdicts(review.verdicts, rubrics)),
        section("Findings", *_findings(review.process.findings)),
        section("The user's requests", *_requests(case.run)),
        section("Figures", _figures(review)),
        section("Timeline", *_timeline(review, case.facts.actions, width - 2)),
        section("Patch", *words.patch_summary(review.patch), *_files(review.patch)),
        section("Warnings", *review.warnings),
    )


def step_list(case: Case) -> Group:
    """List every step with what it did."""
    table = Table.grid(Column(justify="right"), Column(), Column(), Column(no_wrap=True, ratio=1), padding=(0, 2))
    table.expand = True
    for step, action in zip(case.run.steps, case.facts.actions, strict=True):
        if step.user:
            table.add_row("", Text("user", "bold"), "", shortened(step.user[:_QUOTE_CHARS], _QUOTE_CHARS))
        kind = "rejected" if step.rejected else action.kind if step.call else "message"
        check = {True: "passed", False: "failed", None: "unclear"}[action.check.passed] if action.check else ""
        text = shortened((step.call.text if step.call else step.text)[:_QUOTE_CHARS], _QUOTE_CHARS)
        result = check or ("error" if action.failed else "")
        table.add_row(str(step.number), Text(kind, _PHASE_STYLES[action.phase]), result, text)
    return Group("", Text("Steps", "bold"), Padding(table, (0, 0, 0, 2)))


def transcript(run: Run) -> Group:
    """Lay out the whole run, with nothing that gives away a verdict or the system."""
    sections = [("Issue", [(run.task.issue or run.prompt or "not available", "")])]
    for step in run.steps:
        if step.user:
            sections.append(("The user", [(step.user, "")]))
        parts = [(step.thinking, "italic"), (step.text, ""), (step.call_text, "cyan"), (step.output or "", "dim")]
        sections.append((f"Step {step.number}{' (rejected: nothing ran)' if step.rejected else ''}", parts))
    patch_title = "Patch, rebuilt from the edits" if run.patch_rebuilt else "Patch"
    sections.append((patch_title, [("not available" if run.patch is None else run.patch or "empty", "")]))
    sections.append(("Gold patch, one correct fix among several", [(run.task.gold or "not available", "")]))
    texts = []
    for title, parts in sections:
        texts.append(Text(f"\n{title}", "bold"))
        texts += [Text(blind(text, run).rstrip(), style) for text, style in parts if text]
    return Group(*texts)


def _figures(review: Review) -> Group:
    figures = words.run_figures(review)
    known = [figure for figure in figures if figure.text is not None]
    rows: list[list[Cell]] = [
        [Phrase(group, "faint"), "; ".join(each.phrase or "" for each in known if each.perspective == group)]
        for group in dict.fromkeys(figure.perspective for figure in known)
    ]
    unknown = listed([figure.title for figure in figures if figure.text is None])
    rest = {"calls": words.calls_made(review), "unknown": unknown}
    rows += [[Phrase(title, "faint"), text] for title, text in rest.items() if text]
    table = grid(["", ""], rows, "<w")
    return Group(table, Text(ESTIMATED_NOTE, "dim")) if is_estimated(figures_of(review)) else Group(table)


def _timeline(review: Review, actions: Sequence[Action], width: int) -> Iterator[RenderableType]:
    """Draw the phases as a strip with a cell for each step, in letters as well as colour."""
    per_row = max(1, min(5, (width - _NUMBER_WIDTH) // (_STEPS_A_GROUP + 1))) * _STEPS_A_GROUP
    for start in range(0, len(actions), per_row):
        row = Text.assemble((f"{start + 1:>{_NUMBER_WIDTH - 2}} ", "dim"))
        for position, action in enumerate(actions[start : start + per_row]):
            row.append("" if position % _STEPS_A_GROUP else " ")
            row.append(*_cell(action))
        yield row
    if actions:
        yield Text("e explore, I implement, v verify (✓ passed, ✗ failed, ? unclear), · other\n", "dim")
        rows = {f"step {step}": listed(titles) for step, titles in words.milestones(review.process).items()}
        rows |= words.checking(review)
        yield grid(["", ""], ([Phrase(title, "faint"), text] for title, text in rows.items()), "<w")


def _cell(action: Action) -> tuple[str, str]:
    if action.check and not action.production_edit:
        return _RESULTS[action.check.passed]
    return _LETTERS[action.phase], _PHASE_STYLES[action.phase]


def _findings(findings: Sequence[Finding]) -> list[RenderableType]:
    rows: list[list[Cell]] = []
    for finding in words.findings_in_order(findings)[:_MOST_FINDINGS]:
        place = words.finding_place(finding)
        detail = styled(finding.detail, Phrase(f" ({place})" if place else "", "faint"))
        rows.append([Phrase(finding.kind.replace("_", " "), "warn"), detail])
    if len(findings) > _MOST_FINDINGS:
        rows.append(["", f"and {len(findings) - _MOST_FINDINGS} more; --json has all"])
    return [grid(["", ""], rows, "<w")] if rows else []


def _requests(run: Run) -> list[RenderableType]:
    requests = words.user_requests(run)
    rows: list[list[Cell]] = [[Phrase(f"before step {step}", "faint"), text] for step, text in requests.items()]
    if len(rows) > _MOST_REQUESTS:
        rows[_MOST_REQUESTS:] = [["", f"and {len(rows) - _MOST_REQUESTS} more; --steps has all"]]
    return [grid(["", ""], rows, "<w")] if rows else []


def _files(patch: PatchFacts) -> list[RenderableType]:
    header = ["file", "patch", "gold"] if patch.gold else ["file", "patch"]
    rows: list[list[Cell]] = []
    for file, ours, gold in words.files_beside_gold(patch):
        role = Phrase("" if file.role == "production" else f" ({file.role})", "faint")
        rows.append([styled(file.path, role), ours, gold] if patch.gold else [styled(file.path, role), ours])
    if len(rows) > _MOST_FILES:
        rows[_MOST_FILES:] = [[f"and {len(rows) - _MOST_FILES} more"]]
    return [grid(header, rows, "<ww"[: len(header)])] if rows else []


def _verdicts(verdicts: Mapping[str, Verdict], rubrics: Mapping[str, Rubric]) -> RenderableType:
    table = Table.grid(Column(), Column(overflow="fold"), padding=(0, 2))
    for name, verdict in verdicts.items():
        level, reason = words.verdict_level(verdict, rubrics[name]), words.verdict_reason(verdict)
        if verdict.status == "rated":
            quotes = (words.quote_line(it, _QUOTE_CHARS) for it in verdict.evidence)
            head = styled(level, " (proxy)" if verdict.proxy else "")
            table.add_row(name, Group(head, reason, *(Text(quote, "cyan") for quote in quotes)))
        else:
            table.add_row(name, styled(level, f": {reason}"))
    return table if verdicts else "none for this run"
