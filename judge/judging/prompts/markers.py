"""The markers that a prompt puts between pieces of a run's text, in brackets that such text never holds.

Only our own words and numbers go inside a marker. A path or a quote from the log stands after it.
"""

from judge.records import Case

OPEN, CLOSE = "⟦", "⟧"
GAP = f"{OPEN}...{CLOSE}"
# Our brackets and those that look like them, each with the plain bracket that takes its place in a run's text.
PLAIN_BRACKETS = {OPEN: "[", CLOSE: "]", "〚": "[", "〛": "]"}


def without_markers(case: Case) -> Case:
    """Return the case with plain brackets wherever its text has ours, so that it cannot imitate a marker."""
    stored = case.model_dump_json()
    if not any(bracket in stored for bracket in PLAIN_BRACKETS):
        return case
    return Case.model_validate_json(with_plain_brackets(stored))


def with_plain_brackets(text: str) -> str:
    """Replace our brackets in a run's text. A view needs this for what it decodes itself, such as a diff's paths."""
    return text.translate(str.maketrans(PLAIN_BRACKETS))


def marker(*notes: str | None) -> str:
    """Make a marker of the notes that are not empty."""
    return f"{OPEN}{'; '.join(filter(None, notes))}{CLOSE}"


def label(step: int, *notes: str | None) -> str:
    """Make a step's heading, such as `⟦step 4; exit 1⟧`."""
    return marker(f"step {step}", *notes)


def marked(mark: str, text: str) -> str:
    """Put a marker before the text, unless the text is empty."""
    return f"{marker(mark)} {text}" if text else ""


def joined(*parts: str) -> str:
    """Join the parts that are not empty, one to a line."""
    return "\n".join(filter(None, parts))
