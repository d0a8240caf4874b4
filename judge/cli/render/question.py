"""Lay out the answers to a yes-or-no question."""

from rich.console import Group
from rich.text import Text

from judge.cli.render.terminal import grid, indented, notes, section
from judge.insight.question import Answers
from judge.present.question import SHARES_HEADER, footnotes, headline, share_rows, yes_count
from judge.present.run import quote_place
from judge.records import Rated
from judge.wording import shortened

_QUOTE_CHARS = 300


def answers_text(answers: Answers) -> Group:
    """Lay out the question, its answer by system, and the runs that said yes with their quotes."""
    examples = [_example(run_id, verdict) for run_id, verdict in answers.examples.items()]
    shown, total = len(examples), yes_count(answers)
    title = "Runs that said yes" + (f" ({shown:,} of {total:,}; --show N gives more)" if shown < total else "")
    return Group(
        Text(answers.rubric.question, "bold"),
        headline(answers),
        "",
        grid(SHARES_HEADER, share_rows(answers), "<>>>>"),
        notes(footnotes(answers)),
        section(title, *examples),
        "",
    )


def _example(run_id: str, verdict: Rated) -> Group:
    quotes = [
        Text.assemble((f"{quote_place(each)}: ", "dim"), (f"“{shortened(each.quote, _QUOTE_CHARS)}”", "cyan"))
        for each in verdict.evidence
    ]
    return Group(Text(run_id, "bold"), indented(Text(verdict.reason), *quotes))
