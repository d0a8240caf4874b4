"""A run's phases as a strip with a cell for each step, in letters as well as colour."""

from rich.console import Group
from rich.text import Text

from judge.records import Action, Facts, Phase

PHASE_STYLES: dict[Phase | None, str] = {"explore": "blue", "implement": "magenta", "verify": "green", None: "dim"}
_LETTERS: dict[Phase | None, str] = {"explore": "e", "implement": "I", "verify": "v", None: "·"}
_RESULTS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
_GROUP = 10
_NUMBER_WIDTH = 6


def timeline(facts: Facts, width: int) -> Group:
    per_row = max(1, min(5, (width - _NUMBER_WIDTH) // (_GROUP + 1))) * _GROUP
    rows = []
    for start in range(0, len(facts.actions), per_row):
        row = Text.assemble((f"{start + 1:>{_NUMBER_WIDTH - 2}} ", "dim"))
        for position, action in enumerate(facts.actions[start : start + per_row]):
            row.append(" " * (position % _GROUP == 0))
            row.append(*_cell(action))
        rows.append(row)
    legend = "e explore, I implement, v verify (✓ passed, ✗ failed, ? unclear), · other"
    return Group(*rows, Text(legend, "dim"))


def _cell(action: Action) -> tuple[str, str]:
    if action.check and not action.production_edit:
        return _RESULTS[action.check.passed]
    return _LETTERS[action.phase], PHASE_STYLES[action.phase]
