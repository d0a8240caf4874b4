"""A run as a rater may see it: the log's own text, without the system's name.

It is built from the `Run` alone. It holds no facts and no verdict, so no template can show one by mistake.
"""

import re
from dataclasses import dataclass

from judge.judging.prompts.blinding import MASK, blind
from judge.patch.diff import Diff, parse_diff
from judge.process.output.main_error import main_error_line
from judge.records import Rubric, Run

# To mask a shorter word would garble the code, and so point at the word.
_SHORTEST_MASKED = 4


@dataclass(frozen=True)
class BlindStep:
    """One step's texts, with what the harness itself recorded of how it went."""

    number: int
    user: str
    thinking: str
    text: str
    call: str
    output: str
    # The exception that ends a traceback in the output, to show where the output is folded.
    exception: str | None
    exit_code: int | None
    rejected: bool


@dataclass(frozen=True)
class BlindPatch:
    """A patch under its title. `text` is shown where it cannot be parsed."""

    title: str
    text: str
    diff: Diff


@dataclass(frozen=True)
class BlindRun:
    """What a rater needs for one rubric. Gold, the tests and the prompt are there only if the rubric reads them."""

    issue: str
    prompt: str
    # The names of the tests that still fail, and of those that broke.
    tests: dict[str, str]
    patches: list[BlindPatch]
    steps: list[BlindStep]
    incomplete: bool
    # Whether the rubric reads the patch, which then comes before the steps.
    patch_first: bool


def blind_run(run: Run, rubric: Rubric) -> BlindRun:
    """Return the run as a rater of this rubric may see it."""
    names = _own_names(run)

    def masked(text: str | None) -> str:
        return names.sub(MASK, blind(text or "", run))

    patches = {"The agent's patch, rebuilt from its edits" if run.patch_rebuilt else "The agent's patch": run.patch}
    if "gold" in rubric.views:
        patches["Gold, one correct fix among several"] = run.task.gold
    if "hidden_tests" in rubric.views and run.task.test_patch:
        patches["The hidden tests"] = run.task.test_patch
    tests = {"Still failing": run.outcome.still_failing, "Broken": run.outcome.broken}
    return BlindRun(
        issue=masked(run.task.issue or run.prompt),
        prompt=masked(run.prompt) if "prompt" in rubric.views and run.task.issue else "",
        tests={title: masked("\n".join(each)) for title, each in tests.items() if each and "outcome" in rubric.views},
        patches=[BlindPatch(title, masked(text), parse_diff(text and masked(text))) for title, text in patches.items()],
        steps=[
            BlindStep(
                number=step.number,
                user=masked(step.user),
                thinking=masked(step.thinking),
                text=masked(step.text),
                call=masked(step.call.text if step.call else None),
                output=(output := masked(step.output)),
                exception=main_error_line(output, failed=False),
                exit_code=step.exit_code,
                rejected=step.rejected,
            )
            for step in run.steps
        ],
        incomplete=run.incomplete,
        patch_first=any("patch" in view for view in rubric.views),
    )


def _own_names(run: Run) -> re.Pattern[str]:
    """Return a pattern for the names of the run's system and model.

    `blind` leaves a name that is a plain word, which tells a model nothing. But a rater knows the systems by name.
    """
    task = f"{run.task.issue}\n{run.task.gold}".lower()
    names = [name for name in (run.system, run.model) if name and len(name) >= _SHORTEST_MASKED]
    # A plain word that the task itself uses is its subject.
    words = [re.escape(name) for name in names if not (name.isalpha() and name.lower() in task)]
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words) or '(?!)'})(?![a-z])", re.I)
