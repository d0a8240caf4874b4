"""What the answers to a yes-or-no question say."""

from judge.insight.question import Answers
from judge.present.marks import AT_LEAST_NOTE, WIDENED_NOTE, lower_bound, widened
from judge.wording import counted, quantity, span

SHARES_HEADER = ("system", "yes", "share", "95% interval", "no answer")


def yes_count(answers: Answers) -> int:
    """Return the number of runs that said yes."""
    return sum(share.count or 0 for share in answers.shares.values())


def headline(answers: Answers) -> str:
    """Say in a sentence how many runs said yes, and how many gave no answer."""
    answered = sum(share.runs for share in answers.shares.values())
    if not answered:
        return f"There is no answer for any of {counted(answers.asked, 'run')}."
    rest = f" There is no answer for {answers.asked - answered:,} more." if answers.asked > answered else ""
    return f"Yes for {yes_count(answers):,} of {counted(answered, 'run')}.{rest}"


def share_rows(answers: Answers) -> list[tuple[str, ...]]:
    """Return a row for each system, under SHARES_HEADER."""
    return [
        (
            system,
            f"{share.count or 0:,}/{share.runs:,}",
            lower_bound(quantity(share.value, "rate"), share.undetermined and share.runs),
            widened(span(share.interval, "rate"), share.interval and share.unknown),
            f"{share.unknown:,}" if share.unknown else "",
        )
        for system, share in answers.shares.items()
    ]


def footnotes(answers: Answers) -> list[str]:
    """Explain the marks in the rows."""
    shares = [share for share in answers.shares.values() if share.runs]
    notes = {AT_LEAST_NOTE: any(it.undetermined for it in shares), WIDENED_NOTE: any(it.unknown for it in shares)}
    return [note for note, is_needed in notes.items() if is_needed]
