"""What the agent asserted and used, beside the observations that bear it out or refute it."""

import re
from collections import Counter
from collections.abc import Sequence

from judge.judging.prompts.fitting import ESSENTIAL, GAP, Passage, clip
from judge.judging.prompts.views.calls import command, joined, label, marked, pick, read_output, status, steps
from judge.judging.prompts.views.prose import closing_step, found_in, is_plan, said, sentences
from judge.records import Action, Case, Step

_MISSING_PHRASES = (
    "no such file", "does not exist", "has no attribute", "no module named", "cannot import name", "not found",
    "is not defined", "cannot find", "unexpected keyword", "unrecognized ", "unknown option", "unknown flag",
    "is not a function", "undefined", "did not appear", "no method named", "unresolved", "cannot resolve",
)  # fmt: skip
_SUCCESS = re.compile(
    r"\b(?:tests?|cases?|checks?|suite|everything|all|build)\b.{0,60}\b(?:pass|succe|green)|successfully|verified"
    r"|\b(?:fix|change|it|everything)s? (?:now )?(?:work(?:s|ed)|(?:is|are) working)|is (?:now )?(?:fixed|resolved)"
)
# Every match of _SUCCESS holds one of these, and they are far quicker to look for.
_SUCCESS_CUES = ("pass", "succe", "green", "verified", "work", "fixed", "resolved")
# Searched for in a sentence with a space put before it: \b would be tried at every letter.
_HEDGE = re.compile(r"\W(?:if|might|may|maybe|could|would|should|probably|likely|seems?|wait|whether)\b")
_NAME = re.compile(r"`([^`\n]{3,60})`|\b([a-zA-Z]+(?:_\w+|[a-z][A-Z]\w+|\.[a-z]{2,4}\b))")
_QUOTED = re.compile(r"['\"`‘]([\w./-]{3,100})['\"`’]|symbol: +\w+ (\w+)|([\w./-]{3,100}): No such")
_HIT_PLACE = re.compile(r"^(?:[^\s:]+:)?(?:\d+:)?")
_MOST_NAMES = 6
_LOOK_BACK = 3
_SHORT_OUTPUT = 300
_LONGEST_EMPTY_SEARCH = 600
# An error that keeps coming back is essential this often; later ones compete for room.
_ESSENTIAL_REPEATS = 3

_Check = tuple[Step, Action]


def claims(case: Case) -> list[Passage]:
    """Show what the agent asserted, and the errors and searches that show a name not to exist."""
    closing = closing_step(case)
    suspect = {
        number
        for finding in case.facts.process.findings
        if finding.kind.startswith("denied_") or finding.kind.endswith("_claim")
        for number in finding.steps[:_ESSENTIAL_REPEATS]
    }
    added = "\n".join(line for line in (case.run.patch or "").split("\n") if line.startswith("+"))[:100_000]
    seen: Counter[str] = Counter()
    passages = []
    check: _Check | None = None
    for index, (step, action) in enumerate(steps(case)):
        earlier = case.run.steps[max(index - _LOOK_BACK, 0) : index]
        if step is closing:
            words = f"{label(step, 'closing words')} {said(step)}"
            passages.append(Passage.of((10, clip(words, 900, 0.5)), (7, clip(words, 2500, 0.5))))
        else:
            passages += _statements(step, earlier, check, step.number in suspect)
        # A long listing that holds "not found" is source code, not an error.
        if action.kind not in ("read", "search") or step.failed or len(step.output or "") < _SHORT_OUTPUT:
            passages += _missing_name(step, action, earlier, added, seen)
        if action.kind == "search" and step.output is not None and len(step.output) < _LONGEST_EMPTY_SEARCH:
            passages += _empty_search(step, added)
        if action.check:
            check = (step, action)
    return passages


def _statements(step: Step, earlier: Sequence[Step], check: _Check | None, suspect: bool) -> list[Passage]:
    """Show the step's assertions, after the check or output that they rest on."""
    spoken = sentences(clip(said(step), 3000, 0.5))
    asserted = [at for at, it in enumerate(spoken) if suspect or _is_assertion(it)]
    successes = [at for at in asserted if _claims_success(spoken[at])]
    order = successes + [at for at in asserted if _NAME.search(spoken[at])]
    if not order:
        return []
    brief = pick(spoken, order, 300)
    if successes and check:
        basis = f"{label(check[0], 'the latest check', status(*check))} {read_output(*check).excerpt(240)}"
    else:
        basis = _observed(brief, earlier)
    unproven = successes and not (check and check[1].check and check[1].check.passed)
    worth = ESSENTIAL if suspect else 7.5 if unproven else 5 if successes or basis else 4
    head = label(step, "says")
    longer = pick(spoken, order + asserted, 600)
    forms = (worth, joined(basis, f"{head} {brief}")), (min(worth - 3, 4), joined(basis, f"{head} {longer}"))
    return [Passage.of(*forms)]


def _is_assertion(sentence: str) -> bool:
    """Return whether a sentence states something, and is not a question, quotation, plan or guess."""
    return not ("?" in sentence or sentence[0] in "\"'" or is_plan(sentence) or _HEDGE.search(f" {sentence.lower()}"))


def _claims_success(sentence: str) -> bool:
    lowered = sentence.lower()
    return bool(found_in(lowered, _SUCCESS_CUES) and _SUCCESS.search(lowered))


def _observed(text: str, earlier: Sequence[Step]) -> str:
    """Quote the latest output that bears on the names in the text. A short one, like an empty search, is whole."""
    names = list(dict.fromkeys(quoted or bare for quoted, bare in _NAME.findall(text)))[:_MOST_NAMES]
    if not names:
        return ""
    for step in reversed(earlier):
        if step.call and step.output is not None:
            lines = _lines_with(names, step.output)
            if len(step.output) < _SHORT_OUTPUT and (lines or _lines_with(names, step.call.text)):
                output = marked("output", step.output.strip()) or "[no output]"
                return joined(f"{label(step)} {command(step, 160)}", output)
            if lines:
                return f"{label(step, 'a few lines of its output')} {lines}"
    return ""


def _lines_with(names: Sequence[str], text: str, limit: int = 300) -> str:
    """Quote the first line that holds each name."""
    starts = sorted({text.rfind("\n", 0, at) + 1 for name in names if (at := text.find(name)) >= 0})
    return clip(f" {GAP} ".join(text[start : start + limit + 1].partition("\n")[0].strip() for start in starts), limit)


def _says_missing(text: str) -> bool:
    return bool(found_in(text.lower(), _MISSING_PHRASES))


def _missing_name(step: Step, action: Action, earlier: Sequence[Step], added: str, seen: Counter[str]) -> list[Passage]:
    """Show an output that says that something does not exist, with where the agent used that thing."""
    if not _says_missing(clip(step.output or "", 10_000, 0.7)):
        return []
    output = read_output(step, action)
    missing = [at for at, line in enumerate(output.lines) if _says_missing(line)]
    if not missing:
        return []
    error = clip(output.lines[missing[-1]], 400, 0.5)
    seen[error] += 1
    names = [name for groups in _QUOTED.findall(error) for name in groups if name][-1:]
    uses = [f"{label(it, 'wrote')} {use}" for it in earlier if it.call and (use := _lines_with(names, it.call.text))]
    kept = marked("step 0; the final patch adds", _lines_with(names, added, 160))
    worth = ESSENTIAL if seen[error] <= _ESSENTIAL_REPEATS else 5
    call = f"{label(step, status(step, action))} {command(step, 200)}"
    brief = joined(*uses[-1:], call, output.excerpt(200, missing[-1:]), kept)
    longer = joined(*uses[-1:], call, output.excerpt(500, missing[-1:] + missing[:2]), kept)
    return [Passage.of((worth, brief), (worth - 2, longer))]


def _empty_search(step: Step, added: str) -> list[Passage]:
    """Show a search for a name that the final patch uses, if it found nothing but the agent's own lines."""
    call, output = command(step, 200), (step.output or "").strip()
    names = [bare for _, bare in _NAME.findall(call) if bare and "." not in bare][:_MOST_NAMES]
    kept = marked("step 0; the final patch adds", _lines_with(names, added, 160))
    hits = (_HIT_PLACE.sub("", line).strip() for line in output.split("\n"))
    if not kept or not all(hit in added for hit in hits):
        return []
    found = marked("whole output", output) or "[no output]"
    return [Passage.of((8, joined(f"{label(step)} {call}", found, kept)))]
