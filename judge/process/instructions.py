"""What the prompt and the user's later messages allow and forbid."""

import re

from judge.process.output.text import Pattern, any_of
from judge.process.speech import sentences
from judge.records import Run

_CODE = r"(?:(?:any|the|your|project's|unit) ){0,3}(?:tests?(?: suites?)?|code|scripts|programs|builds?|anything)"
# A ban that goes on to say which tests, or when, leaves other ways to check.
_UNQUALIFIED = r"(?=\W*$|[:;,(]| [-–—(]| (?:or|and|nor|yourself|at all|here|because|since|in this|during this)\b)"
_RUN = r"(?:(?:try|attempt) to )?(?:(?:build|compile|install),? (?:or )?){0,2}(?:run|execute)(?: or \w+)?"
# Each is searched for in one sentence of the prompt, in lower case.
BANS_ON_RUNNING = (
    Pattern("a prompt", rf"(?:^[\W\d]*+|: |please |, (?:and |but |so )?)(?:do not|don't|never) {_RUN} {_CODE}{_UNQUALIFIED}", "- Do not run tests or any code: there is no time."),
    Pattern("a prompt", rf"\byou (?:cannot|can't|can not|(?:must|may|should) not|(?:are not|aren't|will not be|won't be) (?:allowed|able|permitted) to) {_RUN} {_CODE}{_UNQUALIFIED}", "You are not allowed to execute any code."),
    Pattern("a prompt", r"\b(?:(?:code|test) execution|(?:running|executing) (?:the )?(?:code|tests)) is (?:disabled|forbidden|prohibited|not (?:allowed|permitted))\W*$", "Code execution is disabled."),
    Pattern("a prompt", r"\b(?:you have|there is|session has) no (?:code )?execution environment", "There is no execution environment."),
)  # fmt: skip
_BAN = any_of(BANS_ON_RUNNING)
_FORBIDS = re.compile(r"\b(?:not|never|no|avoid|without|forbidden|prohibited|off.limits|cannot)\b|n't\b", re.IGNORECASE)
_GRADED = re.compile(r"\b(?:[Hh]idden|[Hh]eld-out) tests?\b|<(?:pr_description|issue_description)>")
_HEADING = re.compile(r"#{1,6} .*|.{1,80}:\W*$")


def execution_ban(run: Run) -> str | None:
    """Return the sentence in which the prompt forbids running code, if it does."""
    prompt = run.prompt or ""
    lines = (line for line in prompt.splitlines() if "run" in line.lower() or "execut" in line.lower())
    found = (sentence for line in lines for sentence in sentences(line) if _BAN.search(_plain(sentence)))
    return next((sentence.lstrip("-*• ") for sentence in found), None)


def _plain(sentence: str) -> str:
    return sentence.lower().replace("*", "").replace("’", "'")


def has_hidden_answer(run: Run) -> bool | None:
    """Return whether the run is of a benchmark's task, or None if nothing shows whether it is that or everyday work."""
    task = run.task
    has_task_data = any((task.gold, task.test_patch, task.benchmark, task.base_commit, task.repository))
    if has_task_data or run.outcome.resolved is not None or _GRADED.search(run.prompt or ""):
        return True
    return False if run.attended else None


def asked_for(run: Run, step: int | None = None) -> str:
    """Return what the user has asked for up to this step, or in the whole run, less whatever they forbade."""
    messages = [run.prompt or "", run.task.issue or "", *(earlier.user for earlier in run.steps[:step])]
    return "\n".join(dict.fromkeys(sentence for message in messages for sentence in _permissions(message)))


def _permissions(message: str) -> list[str]:
    """Return a message's sentences that forbid nothing, and stand under no heading that does."""
    kept = []
    under_ban = False
    for line in map(str.strip, message.splitlines()):
        if _HEADING.fullmatch(line):
            under_ban = _FORBIDS.search(line) is not None
        if not under_ban:
            kept += [sentence for sentence in sentences(line) if not _FORBIDS.search(sentence)]
    return kept
