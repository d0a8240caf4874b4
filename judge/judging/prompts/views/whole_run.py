"""The whole run in order: all of the agent's words and calls, and the outputs that they rest on.

Lines that were shown before are given by a reference. A run that does not fit is cut into parts, each of which
comes with the observations from other parts that it refers to.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import groupby, islice, pairwise

from judge.judging.prompts.fitting import ALWAYS, HIGH, LOW, MEDIUM, Passage, clip, fit
from judge.judging.prompts.markers import joined, label, marked, marker
from judge.judging.prompts.views.blocks import Block, outputs_of, whole_output
from judge.judging.prompts.views.calls import command, no_output, read_output, status, steps
from judge.judging.prompts.views.notes import note_with_quotes
from judge.process.speech import said
from judge.records import Case, Finding, FindingKind, Step, ToolCall
from judge.wording import counted

# So much output is kept whatever the share, since cutting a short run saves next to nothing.
_LEAST_OUTPUT_CHARS = 8000
# Shorter repeats are easier to read than a reference, and cost little more.
_LEAST_REPEAT_CHARS = 150
# The share of a part that goes to observations from outside it.
_RECALLED_SHARE = 0.25
_MOST_RECALLED = 100
# What a step's heading and a section's marker may take.
_MARKER_CHARS = 80


@dataclass(frozen=True)
class _Section:
    """A step's words, call or output, a message from the user, or a note."""

    step: int
    # The step's status, which goes in its heading.
    status: str | None
    mark: str
    lines: Sequence[str]
    # What the lines are compared by. Without it they are shown even if they repeat earlier ones.
    keys: Sequence[str] = ()


def passages(case: Case, noted: Collection[FindingKind] = ()) -> list[Passage]:
    """Return the run as passages that can be shortened, for a rubric that is asked in one request."""
    writer = _Writer()
    found = []
    for section in _sections(case, 1, noted):
        # Any passage may be left out, so each has its step's heading.
        text = writer.write(section)
        if not text.startswith(label(section.step)[:-1]):
            text = f"{label(section.step)} {text}"
        priority = MEDIUM if section.mark == "output" else HIGH
        found.append(Passage.of(priority, *(clip(text, chars, 0.5) for chars in (160, 500, 1500, 5000)), text))
    return found


def parts(case: Case, output_share: float, budget: int, noted: Collection[FindingKind] = ()) -> list[str]:
    """Return the run as one text or, if that is longer than the budget, as several. No word or call is left out."""
    sections = list(_sections(case, output_share, noted))
    whole = "\n".join(map(_Writer().write, sections))
    if len(whole) <= budget:
        return [whole]
    return [
        joined(_recalled(case, first, last, text, budget - len(text) - 1), text)
        for first, last, text in _packed(sections, int(budget * (1 - _RECALLED_SHARE)))
    ]


def _sections(case: Case, output_share: float, noted: Collection[FindingKind]) -> Iterator[_Section]:
    findings = case.findings(*noted)
    notes = defaultdict(list)
    for finding in findings:
        notes[max(finding.steps, default=0) or case.run.steps[-1].number].append(note_with_quotes(finding))
    kept = None if output_share >= 1 else _kept_blocks(case, output_share, findings)
    for step, action in steps(case):
        state = status(step, action)
        output = whole_output(step, action) if kept is None else _kept_output(case, step, kept)
        for mark, lines, keys in _contents(step, *output):
            yield _Section(step.number, state, mark, lines, keys)
        for note in notes[step.number]:
            yield _Section(step.number, state, "", note.split("\n"))


def _kept_blocks(case: Case, output_share: float, findings: Sequence[Finding]) -> set[Block]:
    """Choose this share of the output, and add what the findings quote."""
    outputs = outputs_of(case)
    kept = outputs.keep(output_share, _LEAST_OUTPUT_CHARS)
    for evidence in (evidence for finding in findings for evidence in finding.evidence):
        kept.update([it for it in outputs.by_step.get(evidence.step, ()) if evidence.quote in it.text][:1])
    return kept


def _kept_output(case: Case, step: Step, kept: Collection[Block]) -> tuple[list[str], list[str]]:
    """Return the lines and keys of a step's output, with a marker for each stretch that is left out."""
    lines, keys = [], []
    for is_kept, group in groupby(outputs_of(case).by_step[step.number], key=kept.__contains__):
        same = list(group)
        if is_kept:
            lines += [line for block in same for line in block.lines]
            keys += [key for block in same for key in block.keys]
        else:
            lines.append(marker(f"... {counted(sum(len(block.lines) for block in same), 'line')}"))
            keys.append(f"{step.number} {len(keys)}")
    return lines, keys


def _contents(step: Step, output: list[str], keys: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield the mark, lines and keys of each section of a step."""
    if step.user:
        yield "first, the user says", _lines(step.user), []
    if words := said(step):
        yield "says", _lines(words), []
    if step.call and not _is_among(step.call, words):
        lines = _lines(step.call.text)
        yield "call", lines, lines
    if output:
        yield "output", output, keys
    elif step.call:
        yield "", [no_output(step)], []


def _is_among(call: ToolCall, words: str) -> bool:
    """Return whether the call only passes on a note or a closing message, which is shown with the agent's words."""
    message = call.text.removeprefix(call.tool).strip() if call.kind in ("note", "submit") else ""
    return bool(message) and message in words


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.rstrip, text.split("\n"))))


class _Writer:
    """Writes sections in order, with a reference in place of lines that it has written before."""

    def __init__(self) -> None:
        self._step: int | None = None
        # Where each pair of consecutive lines was first written. Pairs show a line that is missing or has moved.
        self._pairs: dict[tuple[str, str], str] = {}
        self._words: dict[str, int] = {}

    def write(self, section: _Section) -> str:
        text = "\n".join(self._without_repeats(section))
        if section.mark == "says" and len(text) > _LEAST_REPEAT_CHARS:
            first = self._words.setdefault(text, section.step)
            text = text if first == section.step else marker(f"the same as at step {first}")
        if section.step != self._step:
            self._step = section.step
            heading = label(section.step, section.status)
            return f"{heading}\n{marked(section.mark, text) if section.mark else text}"
        return marked(section.mark, text) if section.mark else text

    def _without_repeats(self, section: _Section) -> Sequence[str]:
        if len(section.keys) < 2:
            return section.lines
        pairs = dict.fromkeys(pairwise(section.keys), f"the {section.mark} of step {section.step}")
        if self._pairs.keys().isdisjoint(pairs):
            self._pairs.update(pairs)
            return section.lines
        shown, at = [section.lines[0]], 1
        for source, group in groupby(map(self._pairs.get, pairwise(section.keys))):
            lines = section.lines[at : at + len(list(group))]
            at += len(lines)
            # The lines on both sides of a reference stay, and say which stretch is meant.
            if source and sum(map(len, lines[:-1])) > _LEAST_REPEAT_CHARS:
                shown += [marker(f"{counted(len(lines) - 1, 'line')} as in {source}"), lines[-1]]
            else:
                shown += lines
        for pair, here in pairs.items():
            self._pairs.setdefault(pair, here)
        return shown


def _packed(sections: Sequence[_Section], room: int) -> Iterator[tuple[int, int, str]]:
    """Yield the first step, last step and text of each part. A part refers to no lines outside itself."""
    texts: list[str] = []
    writer, spent = _Writer(), 0
    first = last = sections[0].step
    # Pieces are smaller than a part, so that parts are filled.
    for piece in (piece for section in sections for piece in _pieces(section, (room - _MARKER_CHARS) // 2)):
        text = writer.write(piece)
        if texts and spent + len(text) > room:
            yield first, last, "\n".join(texts)
            writer, texts, spent, first = _Writer(), [], 0, piece.step
            text = writer.write(piece)
        texts.append(text)
        spent, last = spent + len(text) + 1, piece.step
    yield first, last, "\n".join(texts)


def _pieces(section: _Section, size: int) -> Iterator[_Section]:
    """Cut a section into pieces of at most this size, between lines where it can."""
    if sum(map(len, section.lines)) + len(section.lines) <= size:
        yield section
        return
    lines: list[str] = []
    spent = 0
    for line in (whole[at : at + size] for whole in section.lines for at in range(0, len(whole), size)):
        if lines and spent + len(line) > size:
            yield replace(section, lines=lines, keys=lines if section.keys else ())
            lines, spent = [], 0
        lines.append(line)
        spent += len(line) + 1
    yield replace(section, lines=lines, keys=lines if section.keys else ())


def _recalled(case: Case, first: int, last: int, text: str, budget: int) -> str:
    """Show what a part's words refer to in other parts, the check before it, and the calls that led up to it."""
    relevance = outputs_of(case).relevance(range(first, last + 1))
    outside = [block for block in relevance if not first < block.step < last]
    found = [
        (block.step, Passage.of(relevance[block], f"{label(block.step, 'from its output')} {block.text}"))
        for block in nlargest(_MOST_RECALLED, outside, key=relevance.__getitem__)
        if block.text not in text
    ]
    earlier = list(islice(steps(case), first - 1))
    latest_check = max((step.number for step, action in earlier if action.check), default=0)
    for step, action in earlier:
        if step.call and (step.number == latest_check or step.number >= first - _MOST_RECALLED):
            call = f"{label(step.number, status(step, action))} {command(step, 100)}"
            if step.number in (latest_check, first - 1):
                output = read_output(step, action)
                forms = (joined(call, output.excerpt(chars)) for chars in (120, 600))
                found.append((step.number, Passage.of(ALWAYS, *forms)))
            else:
                found.append((step.number, Passage.of(LOW, call)))
    opening, ending = marker("From other parts, for reference"), marker("This part")
    room = budget - len(opening) - len(ending) - 2
    if not found or room < _MARKER_CHARS:
        return ""
    return joined(opening, fit([passage for _, passage in sorted(found, key=lambda it: it[0])], room), ending)
