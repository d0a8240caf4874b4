"""What the agent was asked: the issue without its template, the prompt's rules, and the user's later messages."""

import re
from collections.abc import Iterator
from itertools import groupby

from judge.judging.prompts.fitting import ALWAYS, LEAST, LOW, MEDIUM, Passage, clip
from judge.judging.prompts.markers import GAP, marker
from judge.judging.prompts.views.calls import user_message
from judge.judging.prompts.views.prose import paragraphs
from judge.process.output.error_lines import is_stack_frame
from judge.records import Case

_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--).){0,3000}?-->", re.S | re.M)
_HEADING = re.compile(r"#{2,6} .{1,80}|\*\*[^*]{1,80}\*\*:?")
_FILLER = re.compile(
    r"|_No response_|Description|\(last modified by .*\)|</?details>|!\[[^]]*\]\(\S+\)"
    r"|[-*] \[[ xX]\] I(?:'ve| have| searched| am| agree).*"
)
_SET_UP = re.compile(r"\b(?:versions?|environment|operating system|platform|os|browser|installation|checklist)\b", re.I)
_PIN = re.compile(r"[-*]? ?[\w.@/ -]{1,40}?(?:==|: |\s)\s*(?:v?\d+\.\d+\.\d\S*|None)(?:\s+\S+){0,2}")
_RULE = re.compile(
    r"\b(?:not|don't|never|must|only|may|allowed|forbid\w*|git|history|internet|tests?|solution)\b", re.I
)
_SENTENCE = re.compile(r"[a-zA-Z] (?:[a-zA-Z',]{1,20} ){3}[a-z]")
_LEAST_INSTRUCTIONS = 300
_LEAST_PINS = 4
_FRAMES_KEPT = 3


def issue_text(case: Case) -> str:
    """Return the issue or, for a run that has none, the first request."""
    return (case.run.task.issue or "").strip() or (case.run.prompt or "").strip()


def prompt(case: Case) -> list[Passage]:
    """Show the first request without the issue in it, with the paragraphs that may allow or forbid something first."""
    report = issue_text(case).replace("\r\n", "\n")
    text = (case.run.prompt or report).replace("\r\n", "\n")
    # Where the request is little but the issue, any rules are in the issue, whose own view may cut them.
    if len(text) - len(report) > _LEAST_INSTRUCTIONS:
        text = text.replace(report, marker("the issue"), 1)
    return [Passage.of(MEDIUM if _RULE.search(it) else LEAST, clip(it, 1000, 0.5)) for it in paragraphs(text, 300)]


def user_messages(case: Case) -> list[Passage]:
    """Show what the user said after the first request."""
    spoken = [step for step in case.run.steps if step.user]
    return [Passage.of(MEDIUM, *(user_message(step, chars) for chars in (200, 800, 4000))) for step in spoken]


def issue(case: Case) -> list[Passage]:
    """Return the issue's passages, without template text and with long traces and version lists shortened."""
    passages: list[Passage] = []
    for heading, lines in _sections(issue_text(case)):
        if _SET_UP.search(heading) and len(heading.split()) <= 5 and not any(map(_SENTENCE.search, lines)):
            if lines:
                passages.append(Passage.of(LEAST, clip("\n".join([heading, *lines]), 150)))
            continue
        for index, (is_prose, block) in enumerate(_blocks(lines)):
            text = block if index or not heading else f"{heading}\n{block}"
            # Reports open with the problem, and a traceback or an example ends with its point.
            priority = (MEDIUM if is_prose else LOW) + 2 / len(passages) if passages else ALWAYS
            passages.append(Passage.of(priority, clip(text, 400, 0.5), clip(text, 1500, 0.5), text))
    return passages


def _sections(text: str) -> list[tuple[str, list[str]]]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    fenced = False
    for line in map(str.rstrip, _COMMENT.sub("", text).split("\n")):
        fenced ^= line.count("```") == 1
        if not fenced and _HEADING.fullmatch(line) and sections != [("", [])]:
            sections.append((line, []))
        elif not _FILLER.fullmatch(line.strip()):
            sections[-1][1].append(line)
    return sections


def _blocks(lines: list[str]) -> Iterator[tuple[bool, str]]:
    """Yield stretches of prose and of code or logs, each with whether it is prose. Many trackers mark neither."""
    shortened = _without_pins(_without_middle_frames(lines))
    for is_prose, group in groupby(shortened, key=lambda line: line[0] not in " \t#>" and bool(_SENTENCE.search(line))):
        text = "\n".join(group)
        yield from ((is_prose, block) for block in (paragraphs(text, 300) if is_prose else [text]))


def _without_middle_frames(lines: list[str]) -> list[str]:
    """Shorten long stack traces to both ends, since Python puts the deepest call last and Java first."""
    frames = {at for at, line in enumerate(lines) if is_stack_frame(line)}
    traced = frames | {at + 1 for at in frames if "File" in lines[at] and "".join(lines[at + 1 : at + 2])[:1].isspace()}
    kept: list[str] = []
    for is_trace, group in groupby(range(len(lines)), key=traced.__contains__):
        same = [lines[at] for at in group]
        is_long = is_trace and len(same) > 3 * _FRAMES_KEPT + 2
        kept += [*same[: _FRAMES_KEPT + 1], GAP, *same[-2 * _FRAMES_KEPT :]] if is_long else same
    return kept


def _without_pins(lines: list[str]) -> Iterator[str]:
    """Shorten each long list of package versions to its first line."""
    for are_pins, group in groupby(lines, key=lambda line: len(line) < 100 and bool(_PIN.fullmatch(line.strip()))):
        same = list(group)
        yield from [same[0], GAP] if are_pins and len(same) >= _LEAST_PINS else same
