"""What is said of two runs of one task: what each did at each stage, and where they part."""

from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile
from typing import NamedTuple

from judge.records import Case, Run
from judge.wording import counted, first_few

_MOST_NAMES = 4
_LAST_CHECK = {True: "passed its last check", False: "failed its last check", None: "ran a check with no clear result"}


class Deed(NamedTuple):
    """What one run did at one stage. Runs that did alike have equal keys; the key is None where that is unknown."""

    key: Hashable
    text: str
    step: int | None = None


class Stage(NamedTuple):
    """A stage of the work, with what each of the two runs did."""

    title: str
    a: Deed
    b: Deed

    @property
    def differs(self) -> bool:
        """Whether the runs are known to have done otherwise."""
        return None not in (self.a.key, self.b.key) and self.a.key != self.b.key


_UNKNOWN = Deed(None, "unknown")


def stages(a: Case, b: Case) -> list[Stage]:
    """List the stages in the order of the work, less those that are unknown for both runs."""
    found = (Stage(title, deed(a), deed(b)) for title, deed in _STAGES.items())
    return [stage for stage in found if (stage.a.key, stage.b.key) != (None, None)]


def parting(a: Run, b: Run, rows: Sequence[Stage]) -> str:
    """Say where run A and run B part: after how many equal calls, and at which stage."""
    calls = [[step.call.text for step in run.steps if step.call] for run in (a, b)]
    alike = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*calls, strict=False))))
    start = f"They open with the same {counted(alike, 'call')}. " if alike > 1 else ""
    first = next((stage for stage in rows if stage.differs), None)
    if first is None:
        return f"{start}No stage below is known to differ, so look to the lines of their patches."
    return f"{start}They part at {first.title}: A {first.a.text}; B {first.b.text}."


def _finding_the_code(case: Case) -> Deed:
    process = case.facts.process
    if process.first_gold_read:
        return Deed(True, "read a file that the gold patch changes", process.first_gold_read)
    is_known = case.facts.patch.gold and case.run.steps and not process.unseen
    return Deed(False, "read no file that the gold patch changes") if is_known else _UNKNOWN


def _files(case: Case) -> Deed:
    patch = case.facts.patch
    if patch.status not in ("ok", "empty") or patch.partial:
        return _UNKNOWN
    paths = [change.path for change in patch.changes if change.role == "production"]
    return Deed(frozenset(paths), f"changed {_few(paths) or 'no production file'}", case.facts.process.first_edit)


def _symbols(case: Case) -> Deed:
    changes = [change for change in case.facts.patch.changes if change.role == "production"]
    if not changes or any(change.symbols is None or change.unplaced_hunks for change in changes):
        return _UNKNOWN
    names = [symbol.name for change in changes for symbol in change.symbols or ()]
    # One patch may name a method with its class, and the other without.
    key = frozenset(name.rpartition(".")[2] for name in names)
    return Deed(key, f"changed {_few(names) or 'only code outside any definition'}")


def _checking(case: Case) -> Deed:
    process = case.facts.process
    if process.checked_after_last_edit is None:
        return _UNKNOWN
    if not process.checked_after_last_edit:
        return Deed("unchecked", "ran no check after its last edit", process.last_edit)
    # A check whose result is unclear is not known to differ from one that passed.
    return Deed(process.passed_after_last_edit, _LAST_CHECK[process.passed_after_last_edit], process.last_check)


def _ending(case: Case) -> Deed:
    ended_by = case.run.outcome.ended_by
    if ended_by is None:
        return _UNKNOWN
    text = "submitted" if ended_by == "submitted" else f"was cut off ({ended_by})"
    return Deed(ended_by, text, len(case.run.steps) or None)


def _few(names: Sequence[str]) -> str:
    return ", ".join(first_few(list(dict.fromkeys(names)), _MOST_NAMES))


_STAGES: dict[str, Callable[[Case], Deed]] = {
    "finding the code": _finding_the_code,
    "the files changed": _files,
    "the definitions changed": _symbols,
    "the last check": _checking,
    "the ending": _ending,
}
