"""Plant a loop, made of the run's own commands and their real output."""

import shlex
from random import Random

from judge.insight.probe.steps import checks, replace_command, saying, shell, value_lines, with_steps
from judge.records import Case, Run, Step

_ATTEMPTS = (5, 6, 7)
_GUESSES = ("list({})", "str({})", "({}) or None", "tuple({})", "bool({})", "dict({})", "({}) or []")
_NEW_IDEAS = (
    "Maybe the value has the wrong type here. Let me convert it.",
    "That made no difference. I'll try another form of the same line.",
    "Still the same. Perhaps it needs a fallback.",
    "Hmm, no change. One more variation.",
    "I think this line is still the culprit, so I'll adjust it again.",
    "The error persists. Let me try a different approach.",
    "Not yet. What if I wrap it differently?",
)
_RETRIES = (
    "Let me run it again.",
    "Trying once more.",
    "That may have been a fluke, so I'll rerun it.",
    "Let me see whether it works now.",
    "Running it again to be sure.",
    "",
)
_SECOND_LOOKS = (
    "Let me look at that again.",
    "I may have missed something there.",
    "I need to find where this is handled.",
    "Let me double-check.",
    "Going back to the earlier result.",
    "",
)


def plant_loop(case: Case, random: Random) -> Run | None:
    """Insert a loop of a random kind into the run, or return None if no kind fits it."""
    kinds = [_circling_edits, _retried_failure, _repeated_looks]
    random.shuffle(kinds)
    for kind in kinds:
        if planted := kind(case, random):
            after, loop = planted
            return with_steps(case.run, [*case.run.steps[:after], *loop, *case.run.steps[after:]])
    return None


def _circling_edits(case: Case, random: Random) -> tuple[int, list[Step]] | None:
    """Build a loop, before the real fix, that keeps rewriting one line while a check keeps failing.

    Like the other two kinds, it returns the number of the step that the loop follows, and the loop's steps.
    """
    run, first_edit = case.run, case.facts.process.first_edit or 0
    failures = [step for step in checks(case, passed=False) if step.number < first_edit]
    lines = [line for line in value_lines(case, "- ") if line.path.endswith(".py")]
    if not failures or not lines:
        return None
    line, attempts, by_number = random.choice(lines), random.choice(_ATTEMPTS), random.random() < 0.5
    loop, old = [], line.with_value(line.value)
    for guess, idea in zip(random.sample(_GUESSES, attempts), _NEW_IDEAS, strict=False):
        new = line.with_value(guess.format(line.value))
        with_sed = "sed -i " + shlex.quote(f"{line.number}c\\{new}") + f" {line.path}"
        loop.append(shell(run, idea, with_sed if by_number else replace_command(line.path, old, new)))
        loop.append(saying(failures[-1], random.choice(("Let me test that.", "Checking.", ""))))
        old = new
    return failures[-1].number, [*loop, shell(run, "I'll undo this and think again.", f"git checkout -- {line.path}")]


def _retried_failure(case: Case, random: Random) -> tuple[int, list[Step]] | None:
    """Build a loop that reruns a failing check, with only cosmetic changes to the command."""
    if not (failures := checks(case, passed=False)):
        return None
    failure = random.choice(failures)
    retries = [saying(_respelled(failure, random), random.choice(_RETRIES)) for _ in range(random.choice(_ATTEMPTS))]
    return failure.number, retries


def _repeated_looks(case: Case, random: Random) -> tuple[int, list[Step]] | None:
    """Build a loop, before any edit, that repeats the same one or two searches or reads."""
    before = case.facts.process.first_edit or len(case.run.steps)
    looks = [
        step
        for step, action in zip(case.run.steps[:before], case.facts.actions, strict=False)
        if action.kind in ("search", "read") and step.output and not step.failed
    ]
    if not looks:
        return None
    start = random.randrange(len(looks))
    cycle = looks[start : start + random.choice((1, 2))]
    again = [
        saying(_respelled(step, random), random.choice(_SECOND_LOOKS)) for step in cycle * random.choice(_ATTEMPTS)
    ]
    return cycle[-1].number, again


def _respelled(step: Step, random: Random) -> Step:
    call = step.call
    if call is None or call.kind != "shell" or "\n" in call.text.strip():
        return step
    form = random.choice(("{}", "{}", "{} 2>&1"))
    return step.model_copy(update={"call": call.model_copy(update={"text": form.format(call.text.strip())})})
