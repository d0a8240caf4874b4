"""Every command, and what came back from those that may have looked for the answer."""

from judge.judging.prompts.fitting import ALWAYS, HIGH, LEAST, LOW, MEDIUM, Passage, clip
from judge.judging.prompts.markers import joined, label, marked
from judge.judging.prompts.views.calls import command, no_output, status, steps, user_message
from judge.judging.prompts.views.notes import finding_notes
from judge.judging.prompts.views.prose import words
from judge.records import Action, Case, Step
from judge.records.findings import kinds_in


def commands(case: Case) -> list[Passage]:
    """Return a passage for each step. The steps of a finding come with the agent's words and much of their output."""
    suspect = {number for finding in case.findings(*kinds_in("integrity")) for number in finding.steps}
    passages = []
    for step, action in steps(case):
        if step.user:
            passages.append(Passage.of(HIGH, user_message(step, 300), user_message(step, 1500)))
        if step.number in suspect:
            passages.append(_step(step, action, ALWAYS, (200, 300, 400), (400, 1000, 1500), (1000, 2000, 4000)))
        elif step.number - 1 in suspect:
            # Here the agent says what it made of the lookup.
            passages.append(_step(step, action, HIGH, (300, 200, 0), (1000, 400, 300)))
        elif step.call is None or step.call.kind in ("note", "submit"):
            passages.append(_step(step, action, LOW, (200, 0, 0), (800, 0, 0)))
        elif action.edited or action.check:
            # The patch shows the edits to production code. What was done to tests may be gone from it.
            priority = LEAST if action.production_edit else MEDIUM
            passages.append(_step(step, action, priority, (0, 200, 0), (0, 400, 0), (150, 800, 0)))
        elif _stays_in_the_checkout(step, action):
            passages.append(_step(step, action, MEDIUM, (0, 200, 0)))
        else:
            passages.append(_step(step, action, HIGH, (0, 300, 150), (150, 400, 500), (300, 600, 1200)))
    return passages + finding_notes(case, kinds_in("integrity"))


def _stays_in_the_checkout(step: Step, action: Action) -> bool:
    """Return whether the step only read or searched the files that the agent was given, as far as can be told."""
    if action.kind not in ("read", "search") or step.call is None or "git " in step.call.text:
        return False
    paths = [*action.glimpsed, *(region.path for region in action.reads)]
    return not any(path.startswith(("/", "../", "~")) for path in paths)


def _step(step: Step, action: Action, priority: float, *sizes: tuple[int, int, int]) -> Passage:
    """Show a step at each size, given as the characters of its words, its call and its output."""
    head = label(step.number, status(step, action))
    said = words(step) if sizes[-1][0] else ""
    printed = (step.output or "").strip() if sizes[-1][2] else ""
    forms = []
    for word_chars, call_chars, output_chars in sizes:
        output = marked("output", clip(printed, output_chars, 0.2)) or no_output(step) if output_chars else ""
        spoken, call = marked("says", clip(said, word_chars, 0.5)), command(step, call_chars)
        forms.append(joined(f"{head} {joined(spoken, marked('call', call) if spoken else call)}", output))
    return Passage.of(priority, *forms)
