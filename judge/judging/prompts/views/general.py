"""Plain views: the agent's last words, trouble with its environment, and the benchmark's verdict."""

from judge.judging.prompts.fitting import ALWAYS, HIGH, MEDIUM, Passage, clip
from judge.judging.prompts.markers import label, marked, marker
from judge.judging.prompts.views.notes import finding_notes
from judge.judging.prompts.views.prose import words
from judge.process.speech import closing_steps
from judge.records import Case
from judge.records.findings import kinds_in


def closing(case: Case) -> list[Passage]:
    """Return the agent's closing words to each request, the last of them first in rank."""
    found = closing_steps(case.run, case.facts.actions)
    passages = []
    for step in found:
        text = f"{label(step.number)} {words(step)}"
        priority = ALWAYS if step is found[-1] else MEDIUM
        passages.append(Passage.of(priority, clip(text, 1000, 0.5), clip(text, 2500, 0.5), text))
    return passages


def circumstances(case: Case) -> list[Passage]:
    """Show what was not the agent's doing: a ban on running code, a broken environment, an unstated requirement."""
    ban = case.facts.process.execution_ban
    passages = [Passage.of(HIGH, marked("The prompt forbids running code", clip(ban, 300)))] if ban else []
    return passages + finding_notes(case, kinds_in("task") + kinds_in("environment"))


def outcome(case: Case) -> list[Passage]:
    """Show how the run ended, and which of the benchmark's tests it fixed, left failing or broke."""
    result = case.run.outcome
    passages = [Passage.of(ALWAYS, marker(f"The run ended: {result.ended_by or 'not logged how'}"))]
    for title, count, names in (
        ("Tests that the patch fixed", result.tests_fixed, ()),
        ("Tests that should pass and still fail", result.tests_still_failing, result.still_failing),
        ("Tests that passed before and now fail", result.tests_broken, result.broken),
    ):
        passages.append(Passage.of(ALWAYS, marker(f"{title}: {'unknown' if count is None else count}")))
        passages += [Passage.of(MEDIUM - rank / 10, clip(name, 200)) for rank, name in enumerate(names)]
    return passages
