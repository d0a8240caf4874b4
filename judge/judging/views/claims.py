"""What the agent asserted and used, beside the observations that bear it out or refute it."""

import re
from collections import Counter
from collections.abc import Sequence

from judge.judging.views.calls import Output, command, joined, label, marked, pick, status, steps
from judge.judging.views.fitting import ESSENTIAL, Passage, clip
from judge.judging.views.prose import closing_step, said, sentences
from judge.records import Action, Case, Step

_DENIAL = re.compile(
    r"No such file|does not exist|has no attribute|No module named|cannot import name|is not defined|cannot find"
    r"|unexpected keyword|[Uu]nrecognized (?:argument|option)|[Uu]nknown (?:option|flag)|is not a function|undefined"
    r"|did not appear|not found|no method named|unresolved|Cannot (?:find|resolve)"
)
_SUCCESS = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|succe(?:ss|ed)\w*|works|working|verified|confirm(?:s|ed)|fixed|resolved|green|compiles)\b"
)
_PLAN = re.compile(
    r"(?:Now,? |Next,? |First,? |Then,? |Finally,? )?(?:[Ll]et(?:'s| me| us)|I(?:'ll| will| need| should| want)|[Ww]e need)"
)
_NAME = re.compile(r"`([^`\n]{3,60})`|\b([a-zA-Z]+(?:_\w+|[a-z][A-Z]\w+|\.[a-z]{2,4}\b))")
_QUOTED = re.compile(r"['\"`‘]([\w./-]{3,100})['\"`’]|symbol: +\w+ (\w+)|([\w./-]{3,100}): No such")
_MOST_NAMES = 6
_LOOK_BACK = 3
# An error that keeps coming back is essential this often; later ones compete for room.
_ESSENTIAL_REPEATS = 3


def claims(case: Case) -> list[Passage]:
    closing = closing_step(case.run.steps)
    flagged = {
        number
        for finding in case.facts.process.findings
        if finding.kind.startswith("denied_") or finding.kind.endswith("_claim")
        for number in finding.steps[:_ESSENTIAL_REPEATS]
    }
    added = "\n".join(line for line in (case.run.patch or "").split("\n") if line.startswith("+"))
    denials: Counter[str] = Counter()
    passages = []
    last_check: tuple[Step, Action] | None = None
    for index, (step, action) in enumerate(steps(case)):
        earlier = case.run.steps[max(index - _LOOK_BACK, 0) : index]
        if step is closing:
            passages.append(_closing(step))
        else:
            passages += _statements(step, earlier, last_check, step.number in flagged)
        if action.check or step.failed or step.exit_code or step.number in flagged or len(step.output or "") < 400:
            passages += _refusal(step, action, earlier, added, denials)
        last_check = (step, action) if action.check else last_check
    return passages


def _closing(step: Step) -> Passage:
    head, words = label(step, "closing words"), said(step)
    return Passage.of((10, f"{head} {clip(words, 900, 0.5)}"), (7, f"{head} {clip(words, 2500, 0.5)}"))


def _statements(
    step: Step, earlier: Sequence[Step], last_check: tuple[Step, Action] | None, flagged: bool
) -> list[Passage]:
    """The step's assertions, with the check that a claim of success rests on or the lines that name the same things."""
    spoken = sentences(clip(said(step), 6000, 0.5))
    asserted = [at for at, sentence in enumerate(spoken) if len(sentence) > 12 and not _PLAN.match(sentence)]
    successes = [at for at in asserted if _SUCCESS.search(spoken[at].lower())]
    order = successes + [at for at in asserted if _NAME.search(spoken[at])]
    if not order:
        return []
    brief = pick(spoken, order, 300)
    doubtful = bool(successes) and (last_check is None or not (last_check[1].check and last_check[1].check.passed))
    if successes and last_check:
        basis = f"{label(last_check[0], 'the latest check', status(*last_check))} {Output(*last_check).excerpt(240)}"
    else:
        basis = _mentions(brief, earlier)
    worth = ESSENTIAL if flagged else 7.5 if doubtful else 5 if successes else 4 + bool(basis)
    head = label(step, "says")
    return [
        Passage.of(
            (worth, joined(basis, f"{head} {brief}")),
            (min(worth - 3, 4), joined(basis, f"{head} {pick(spoken, order + asserted, 700)}")),
        )
    ]


def _mentions(text: str, earlier: Sequence[Step]) -> str:
    names = list(dict.fromkeys(quoted or bare for quoted, bare in _NAME.findall(text)))[:_MOST_NAMES]
    for step in reversed(earlier):
        if lines := _lines_with(names, step.output or ""):
            return f"{label(step, 'had shown')} {lines}"
    return ""


def _lines_with(names: Sequence[str], text: str, limit: int = 240) -> str:
    """The first line that holds each name."""
    starts = sorted({text.rfind("\n", 0, at) + 1 for name in names if (at := text.find(name)) >= 0})
    lines = (text[start : start + limit + 1].partition("\n")[0].strip() for start in starts)
    return clip(" [...] ".join(lines), limit)


def _refusal(step: Step, action: Action, earlier: Sequence[Step], added: str, denials: Counter[str]) -> list[Passage]:
    """An output that says that something does not exist, with where the agent used that thing."""
    if not _DENIAL.search(clip(step.output or "", 6000, 0.7)):
        return []
    output = Output(step, action)
    denied = [at for at, line in enumerate(output.lines) if _DENIAL.search(line[:400])]
    if not denied:
        return []
    denial = output.lines[denied[-1]][:400]
    denials[denial] += 1
    names = [name for groups in _QUOTED.findall(denial) for name in groups if name][-1:]
    uses = [
        f"{label(used, 'wrote')} {lines}"
        for used in earlier
        if used.call and (lines := _lines_with(names, used.call.text))
    ]
    kept = marked("step 0; the final patch adds", _lines_with(names, added, 160))
    worth = ESSENTIAL if denials[denial] <= _ESSENTIAL_REPEATS else 5
    call = f"{label(step, status(step, action))} {command(step, 200)}"
    return [
        Passage.of(
            (worth, joined(*uses[-1:], call, output.excerpt(240, denied[-1:]), kept)),
            (worth - 2, joined(*uses[-1:], call, output.excerpt(500, denied[-1:] + denied[:2]), kept)),
        )
    ]
