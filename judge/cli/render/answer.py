"""Lay out the answer that opens a profile or a comparison, for the terminal and as Markdown."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import get_args

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from judge.cli.render.terminal import Cell, grid, indented, print_json, say, section, styled
from judge.insight.answer import Answer
from judge.insight.gate import Checked, Result
from judge.present import changes as words
from judge.present.answer import opening_lines
from judge.present.marks import Phrase
from judge.present.pieces import Line, Piece, line, quoted
from judge.present.plain_text import plain
from judge.wording import first_few, shortened

_MOST_TASKS, _MOST_NAMES, _NAME_CHARS, _REASON_CHARS = 15, 3, 40, 240
# A word that holds any of these could be read as markup, a link, a mention or a reference to an issue.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&|~@#!/]|www\.|:\w|\$(?!\d)|GH-\d", re.IGNORECASE)


def opening_text(answer: Answer, warnings: Sequence[str] = ()) -> Group:
    """Lay out the opening lines beside their labels, and then the warnings."""
    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2, 0, 0))
    for each in opening_lines(answer):
        table.add_row(each.label, _text(each))
    return Group("", table, section("Warnings", *(Phrase(warning, "warn") for warning in warnings)))


def answer_details(answer: Answer, headers: Mapping[str, str]) -> Group:
    """Lay out the lists behind the opening. `headers` has the title of each system's column."""
    return Group(_changes(answer), _errors(answer), _suspect_tasks(answer, headers))


def opening_markdown(
    title: str, scope: str, answer: Answer, warnings: Sequence[str], gate: Sequence[Checked] = ()
) -> str:
    """Write the opening as Markdown for a pull request, below the gate's conditions, the failed ones first."""
    conditions = [
        f"**{each.result.capitalize()}:** {_code(each.condition)}: {_inert(each.reason.replace('`', ''))}."
        for each in sorted(gate, key=lambda each: get_args(Result).index(each.result))
    ]
    lines = [f"- **{each.label}:** {_markdown(each.pieces)}" for each in opening_lines(answer)]
    notes = [f"> {_inert(warning)}" for warning in warnings]
    ending = f"{scope} {words.CHANGES_NOTE}" if answer.changes else scope
    return "\n\n".join([f"### {_inert(title)}", *conditions, "\n".join(lines), *notes, _inert(ending)]) + "\n"


def print_answer_json(answer: Answer, warnings: Sequence[str]) -> None:
    """Print a profile or a comparison as JSON, and its warnings on stderr."""
    print_json([answer])
    for warning in warnings:
        say(warning)


def _text(sentence: Line) -> Text:
    text = Text()
    for piece in sentence.pieces:
        if piece.is_quote:
            text.append(f"“{piece.text}”", "cyan")
        else:
            text.append(piece.text, "dim" if piece.run_id else "bold" if piece.where or piece.compared else "")
    return text


def _changes(answer: Answer) -> RenderableType:
    parts: list[RenderableType] = []
    for system, changes in words.first_by_system(answer.changes).items():
        rows: list[list[Cell]] = []
        for rank, change in enumerate(changes, 1):
            flags = " ".join(f"--where {shlex.quote(clause)}" for clause in change.where)
            sentence = _text(words.change_line(change))
            reason = change.example.reason and f"\nIn that run: {shortened(change.example.reason, _REASON_CHARS)}"
            rows.append([str(rank), styled(sentence, reason or "", Phrase(f"\n{flags}", "faint"))])
        table = grid(["", ""], rows, "<w")
        parts += [Text(system, "bold"), indented(table)] if system else [table]
    note = f"{words.CHANGES_NOTE} `judge export` with a filter lists its runs, those of unshared tasks included."
    return section("What to change", *parts, Phrase(note, "faint")) if parts else Group()


def _errors(answer: Answer) -> RenderableType:
    parts: list[RenderableType] = []
    for system, errors in words.first_by_system(answer.recurring_errors).items():
        rows: list[list[Cell]] = [
            [
                words.error_share(each),
                styled(_text(line("", [quoted(each.text)])), Phrase(f" {each.example.run_id}", "faint")),
            ]
            for each in errors
        ]
        parts += [Text(system or "", "bold"), indented(grid(["", ""], rows, ">w"))]
    return section("Errors that recur", *parts)


def _suspect_tasks(answer: Answer, headers: Mapping[str, str]) -> RenderableType:
    rows: list[list[Cell]] = []
    for task in answer.suspect_tasks[:_MOST_TASKS]:
        names = first_few([shortened(name, _NAME_CHARS) for name in task.requires], _MOST_NAMES)
        outcomes = [words.attempts_phrase(task.outcomes.get(system)) for system in headers]
        rows.append([task.task_id, *outcomes, ", ".join(names) or Phrase("rated unfair", "faint")])
    if len(answer.suspect_tasks) > _MOST_TASKS:
        rows.append([f"and {len(answer.suspect_tasks) - _MOST_TASKS:,} more; --json has all"])
    table = grid(["task", *headers.values(), "its tests need"], rows, "<" * (len(headers) + 1) + "w")
    return section("Tasks that may be unfair", table) if rows else Group()


def _markdown(pieces: Sequence[Piece]) -> str:
    # Neighbouring pieces are escaped as one text, so that two code spans never touch and merge.
    groups = groupby(pieces, key=lambda piece: piece.is_quote)
    texts = ((is_quote, "".join(piece.text for piece in group)) for is_quote, group in groups)
    return "".join(_code(text) if is_quote else _inert(text) for is_quote, text in texts)


def _inert(text: str) -> str:
    """Put each word that Markdown or a code host could act on in a code span, on one line."""
    words_and_spaces = re.split(r"(\s+)", plain(text))
    return "".join(" " if word.isspace() else _inert_word(word) for word in words_and_spaces)


def _inert_word(word: str) -> str:
    core = word.lstrip("(").rstrip(".,:;)")
    return word.replace(core, _code(core), 1) if _ACTIVE.search(core) else word


def _code(text: str) -> str:
    """Return a code span, fenced by more backticks than the text holds in a row."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, padding = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{padding}{plain(text)}{padding}{fence}"
