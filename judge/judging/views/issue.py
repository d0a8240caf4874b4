"""The issue without its template: what was reported, not the form that it was reported on."""

import re
from collections.abc import Iterator
from itertools import groupby

from judge.judging.views.fitting import GAP, Passage, clip
from judge.records import Case

_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--).){0,3000}?-->", re.S | re.M)
_HEADING = re.compile(r"#{2,6} .{1,80}|\*\*[^*]{1,80}\*\*:?")
_FILLER = re.compile(
    r"_No response_|Description|\(last modified by .*\)|</?details>|[-*] \[[ xX]\] I(?:'ve| have| searched| am| agree).*"
)
_SET_UP = re.compile(r"version|environment|system|platform|\bos\b|browser|screenshot|search before|checklist", re.I)
_PIN = re.compile(r"[-*]? ?[\w.@/ -]{1,40}?(?:==|: |\s)\s*(?:v?\d+\.\d+\S*|None)(?:\s+\S+){0,2}")
_LEAST_PINS = 4
_BLOCK_CHARS = 1200


def issue(case: Case) -> list[Passage]:
    passages = []
    for index, (block, is_set_up) in enumerate(_blocks(case.run.task.issue or "")):
        if is_set_up:
            passages.append(Passage.of((1, clip(block, 200))))
        else:
            # Reports open with the problem, and a traceback or an example ends with its point.
            worth = 4 + 6 / (1 + index / 3)
            passages.append(Passage.of((worth, clip(block, 300, tail=0.4)), (worth - 3, clip(block, 3000, tail=0.4))))
    return passages


def _blocks(text: str) -> Iterator[tuple[str, bool]]:
    """Paragraphs and code blocks, each with whether it only describes the reporter's machine."""
    for heading, lines in _sections(text):
        is_set_up = bool(_SET_UP.search(heading)) and len(heading.split()) <= 5
        block, size, fenced = [heading] if heading else [], 0, False
        for line in [*_without_pins(lines), None]:
            ends = line is None or (not is_set_up and not fenced and (not line or size > _BLOCK_CHARS))
            if ends and size:
                yield "\n".join(block), is_set_up
                block, size = [], 0
            if line:
                block.append(line)
                size += len(line)
                fenced ^= line.count("```") == 1


def _sections(text: str) -> list[tuple[str, list[str]]]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    fenced = False
    for line in map(str.rstrip, _COMMENT.sub("", text).split("\n")):
        fenced ^= line.count("```") == 1
        if not fenced and _HEADING.fullmatch(line):
            sections.append((line, []))
        elif fenced or not _FILLER.fullmatch(line.strip()):
            sections[-1][1].append(line)
    return sections


def _without_pins(lines: list[str]) -> Iterator[str]:
    for are_pins, group in groupby(lines, key=lambda line: len(line) < 100 and bool(_PIN.fullmatch(line.strip()))):
        same = list(group)
        yield from [same[0], GAP] if are_pins and len(same) >= _LEAST_PINS else same
