"""Keep the judge from learning whose run it is rating."""

import re

from judge.process.words import Words
from judge.readers.formats import MAKERS_AND_HARNESSES
from judge.records import Run

# No longer than any name that it hides, so that masking never breaks a budget.
MASK = "[AI]"
_VERSION = r"(?:[-. ]?(?:opus|sonnet|haiku|pro|flash|mini|chat|coder?)\b|[-.]?v?\d+[a-z]?\b| \d\.\d\b)*"
_LONGEST_PLAIN_FOLDER = 30
_WELL_KNOWN = Words(MAKERS_AND_HARNESSES)


def blind(text: str, run: Run) -> str:
    """Mask the names of the system, its model and well-known makers in the text."""
    # A workspace with a long path is named after the experiment.
    workspace = (run.root or "").rstrip("/").rpartition("/")[0]
    if len(workspace) > _LONGEST_PLAIN_FOLDER:
        text = text.replace(workspace, "[...]")
    names = _names_in(text.lower(), run)
    if not names:
        return text
    return re.sub(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, names))}){_VERSION}(?![a-z])", MASK, text, flags=re.I)


def _names_in(text: str, run: Run) -> list[str]:
    """Return the names to hide that occur in the text, longest first."""
    model = run.model or ""
    # A system called `baseline` or `new` shares its name with an ordinary word, and that tells the judge nothing.
    own = [name.lower() for name in (run.system, model, model.rpartition("/")[2]) if not name.isalpha()]
    known = [MAKERS_AND_HARNESSES[index] for index in _WELL_KNOWN.found_in(text)]
    found = {name for name in (*own, *known) if len(name) >= len(MASK) and name in text}
    # A name that the issue uses is the task's subject, not the agent's identity.
    issue = (run.task.issue or "").lower() if found else ""
    return sorted((name for name in found if name not in issue), key=lambda name: (-len(name), name))
