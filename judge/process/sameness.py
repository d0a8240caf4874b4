"""Which earlier steps had the same call, output or error as a step. Every repeat that is a finding is among them."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from judge.process.output.error_lines import is_error_line
from judge.process.output.text import normalise_output, output_lines, without_line_numbers
from judge.records import Action, Finding, Run, Step

# The last errors say how a command ended. Earlier ones are often noise that varies.
_ERRORS_COMPARED = 3


class Same(NamedTuple):
    """The latest earlier step that was the same in some way, and how many steps have been so, this one included."""

    step: int
    times: int


class Sameness(NamedTuple):
    """What a step shares with earlier ones. Timings, addresses, seeds and temporary names make no difference."""

    call: Same | None = None
    output: Same | None = None
    # The same last error lines, whatever their line numbers. Reads and searches print code, so they have none.
    error: Same | None = None
    # A finding counts it as a repeat, which a read of lines within an earlier read also is.
    repeat: Same | None = None


def sameness(run: Run, actions: Sequence[Action], findings: Sequence[Finding]) -> dict[int, Sameness]:
    """Return what each step shares with earlier ones, by its number."""
    repeats = {
        step: Same(finding.steps[index - 1], index + 1)
        for finding in findings
        if finding.kind.startswith("repeated_")
        for index, step in enumerate(finding.steps)
        if index
    }
    # Normalising is slow, and needless for an output whose number of lines no other has.
    lengths = [(step.output or "").strip().count("\n") for step in run.steps]
    peers = Counter(lengths)
    latest: dict[tuple[str, str], Same] = {}
    found = {}
    for step, action, length in zip(run.steps, actions, lengths, strict=True):
        shared = {}
        for part, text in _compared(step, action, has_peers=peers[length] > 1).items():
            if earlier := latest.get((part, text)):
                shared[part] = Same(earlier.step, earlier.times + 1)
            if text:
                latest[part, text] = Same(step.number, earlier.times + 1 if earlier else 1)
        found[step.number] = Sameness(**shared, repeat=repeats.get(step.number))
    return found


def _compared(step: Step, action: Action, *, has_peers: bool) -> dict[str, str]:
    if step.call is None:
        return {}
    call, output = " ".join(step.call.text.split()), step.output or ""
    if action.kind in ("read", "search") and not action.failed:
        return {"call": call, "output": output.strip()}
    errors = islice(filter(is_error_line, reversed(output_lines(output))), _ERRORS_COMPARED)
    return {
        "call": call,
        "output": normalise_output(output) if has_peers else "",
        "error": without_line_numbers(normalise_output("\n".join(errors))),
    }
