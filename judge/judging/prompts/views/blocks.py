"""A run's outputs cut into blocks of a few lines, and how much each block bears on what the agent said."""

import math
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from judge.judging.prompts.fitting import ALWAYS, HIGH, LEAST, LOW, MEDIUM, clip
from judge.judging.prompts.remembering import remember_last
from judge.judging.prompts.views.calls import MARGIN, steps
from judge.process.output.definitions import defined_names
from judge.process.output.error_lines import is_error_line
from judge.process.speech import said
from judge.records import Action, Case, Step

_BLOCK_LINES = 8
_LINE_CHARS = 2000
# An output this short is evidence even in what it lacks, as an empty search is.
_SHORT_OUTPUT = 500
# A search or read that gives no more than this was aimed at something that the agent wanted to know.
_AIMED_OUTPUT = 1500
# An agent speaks of an output in the next few steps, or of code just before it opens it.
_NEAR_STEPS = 3
# What a mention counts for when it is further from the output than that.
_FAR = 0.6
# A name or a line in more blocks than this does not tell which of them is meant.
_MOST_BLOCKS = 40
_LEAST_QUOTED_LINE = 16
_PUNCTUATION = string.punctuation.replace("_", "").encode()
_SEPARATORS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_PADDING = re.compile(r"\n ++(?=\d++[\t→])")
_CODE_MARGIN = f"{MARGIN}-"


@dataclass(eq=False, slots=True)
class Block:
    """A few consecutive lines of one step's output. A definition always starts a new block."""

    step: int
    text: str
    lines: list[str]
    # The same lines without indentation or line numbers.
    code: list[str]
    # What a repeat is told by. Code is the same under other line numbers, but in a result any digit may matter.
    keys: list[str]
    # The function or class that the lines are in, and how many blocks of it come before them.
    within: str | None
    depth: int


class Outputs:
    """The blocks of a run's outputs, by step, with indexes to find those that hold a name or a line."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.by_step = {step.number: _blocks(step, action) for step, action in steps(case)}
        self.blocks = [block for blocks in self.by_step.values() for block in blocks]
        self.defining: dict[str, list[Block]] = defaultdict(list)
        for block in self.blocks:
            if block.within:
                self.defining[block.within].append(block)

    def relevance(self, spoken: Iterable[int]) -> dict[Block, float]:
        """Return the priority of the blocks that the agent's words in these steps refer to.

        First come the lines that it quotes and the bodies of the functions that it names, then other uses of a name.
        """
        holding_name, holding_line = self._index
        names: dict[str, list[int]] = defaultdict(list)
        lines: set[str] = set()
        for number in spoken:
            named, quoted = self._mentions[number]
            lines |= quoted
            for name in holding_name.keys() & named:
                names[name].append(number)
        uses: dict[Block, float] = defaultdict(float)
        # Sorted, so that the sums come out the same in every process.
        for name, when in sorted(names.items()):
            if len(blocks := holding_name[name]) <= _MOST_BLOCKS:
                near, weight = _near_steps(when), 1 / math.sqrt(len(blocks))
                for block in blocks:
                    uses[block] += weight if block.step in near else weight * _FAR
        # A block without a space is a list of paths, where a name says little.
        priorities = {block: min(2 * count, LOW if " " in block.text else 1) for block, count in uses.items()}
        for name in sorted(names.keys() & self.defining.keys()):
            near = _near_steps(names[name])
            for block in self.defining[name][:_MOST_BLOCKS]:
                body = MEDIUM * (1 if block.step in near else _FAR) - 0.4 * block.depth + min(uses[block], 1)
                # A search lists definitions without their bodies.
                if len(block.lines) > 1 or block.depth:
                    priorities[block] = max(priorities.get(block, 0), body)
        for line in sorted(holding_line.keys() & lines):
            if len(holding_line[line]) <= _MOST_BLOCKS:
                priorities.update(dict.fromkeys(holding_line[line], MEDIUM + 1))
        return priorities

    def keep(self, share: float, least_chars: int) -> set[Block]:
        """Choose the blocks that matter most, up to this share of all output.

        Those that the agent's words or edits rest on may take twice as much, since runs differ in how much that is.
        """
        total = sum(len(block.text) for block in self.blocks)
        room = max(share * total, least_chars)
        if room >= total:
            return set(self.blocks)
        priorities = self.relevance(self.by_step)
        for step, action in steps(self._case):
            for block, priority in _by_position(step, action, self.by_step[step.number]):
                priorities[block] = max(priorities.get(block, 0), priority)
        for block in self._used_by_edits():
            priorities[block] = max(priorities.get(block, 0), LOW + 1)
        spent = 0
        kept: set[Block] = set()
        shown: set[str] = set()
        for block in sorted(self.blocks, key=lambda block: -priorities.get(block, 0)):
            is_repeat = shown.issuperset(block.keys)
            priority = priorities.get(block, 0)
            limit = math.inf if priority == ALWAYS else 2 * room if priority > LOW else room
            if is_repeat or spent + len(block.text) <= limit:
                kept.add(block)
                shown.update(block.keys)
                spent += _repeat_chars(block) if is_repeat else len(block.text)
        return kept

    def _used_by_edits(self) -> list[Block]:
        """Return the start of each definition that an edit to production code uses, which shows what it really offers.

        Case is ignored, since an object is usually named after its class.
        """
        edits = [step.call.text for step, action in steps(self._case) if step.call and action.production_edit]
        used = set(tokens(" ".join(edits).lower()))
        starts = {blocks[0] for name, blocks in self.defining.items() if name.lower() in used}
        # The block after a class's first is its constructor, which gives it its attributes.
        return [*starts, *(after for block, after in pairwise(self.blocks) if block in starts)]

    @cached_property
    def _mentions(self) -> dict[int, tuple[set[str], set[str]]]:
        """For each step, the names in the agent's words or search, and the lines that it may be quoting."""
        split = {}
        for step, action in steps(self._case):
            pieces = said(step).split("`")
            split[step.number] = tokens(" ".join(pieces[::2])), "\n".join([*pieces[1::2], action.search or ""])
        in_prose = set().union(*(prose for prose, _ in split.values()))
        unmistakable = {word for word in in_prose if not word.islower() or "_" in word}
        # Outside backticks, a name is told from a word by an underscore or a capital inside it, or by its definition.
        unmistakable -= {it for it in unmistakable if it.isalpha() and it.istitle() and it not in self.defining}
        return {
            number: (unmistakable.intersection(prose).union(tokens(code)), _quoted_lines(code))
            for number, (prose, code) in split.items()
        }

    @cached_property
    def _index(self) -> tuple[dict[str, list[Block]], dict[str, list[Block]]]:
        """The blocks that hold each name that the agent mentions, and those that hold each line that it quotes."""
        names = {name for named, _ in self._mentions.values() for name in named if len(name) > 2 and not name.isdigit()}
        lines = set().union(*(quoted for _, quoted in self._mentions.values()))
        holding_name, holding_line = defaultdict(list), defaultdict(list)
        for block in self.blocks:
            for name in names.intersection(tokens(block.text)):
                holding_name[name].append(block)
            for line in lines.intersection(block.code):
                holding_line[line].append(block)
        return holding_name, holding_line


# Several views of one run read its outputs.
outputs_of = remember_last(Outputs)


def whole_output(step: Step, action: Action) -> tuple[list[str], list[str]]:
    """Return the lines and keys of a step's output, without the cost of cutting it into blocks."""
    shown = _shown_lines(step)
    if action.kind != "read":
        return shown, shown
    code = _without_margins(shown)
    # Lines that are nothing but digits may be results, and are compared as they stand.
    keys = []
    for first in range(0, len(shown), _BLOCK_LINES):
        span = slice(first, first + _BLOCK_LINES)
        keys += code[span] if any(code[span]) else shown[span]
    return shown, keys


def _shown_lines(step: Step) -> list[str]:
    lines = filter(None, map(str.rstrip, _PADDING.sub("\n", f"\n{step.output or ''}").split("\n")))
    return [line if len(line) <= _LINE_CHARS else clip(line, _LINE_CHARS, 0.3) for line in lines]


def _without_margins(lines: Iterable[str]) -> list[str]:
    return [line.lstrip(_CODE_MARGIN) for line in lines]


def _blocks(step: Step, action: Action) -> list[Block]:
    shown = _shown_lines(step)
    code = _without_margins(shown)
    starts = {0: None} | defined_names(code)
    blocks = []
    for start, end in pairwise([*starts, len(shown)]):
        for depth, first in enumerate(range(start, end, _BLOCK_LINES)):
            span = slice(first, min(first + _BLOCK_LINES, end))
            own, bare = shown[span], code[span]
            keys = bare if action.kind == "read" and any(bare) else own
            blocks.append(Block(step.number, "\n".join(own), own, bare, keys, starts[start], depth))
    return blocks


def _by_position(step: Step, action: Action, blocks: Sequence[Block]) -> list[tuple[Block, float]]:
    """Return the priority that blocks have whether or not the agent speaks of them."""
    if len(step.output or "") <= _SHORT_OUTPUT or not blocks:
        return [(block, ALWAYS) for block in blocks]
    if action.kind in ("read", "search") and not action.failed:
        if len(step.output or "") <= _AIMED_OUTPUT:
            return [(block, LOW + 1) for block in blocks if " " in block.text]
        # Code that nobody names still comes before listings and logs.
        code = [(block, LEAST / 2) for block in blocks if action.reads and " " in block.text]
        return [(blocks[0], LEAST), (blocks[-1], LEAST), *code]
    if action.kind == "edit" and not (action.check or action.failed):
        # The editor shows the lines as they now stand.
        return [(block, LOW) for block in (*blocks[:8], blocks[-1])]
    ranked = [(blocks[-1], ALWAYS if action.check else HIGH)]
    if action.kind != "setup":
        # A script prints its results anywhere, and a test runner at the end.
        is_script = action.check is not None and action.check.kind == "script"
        ranked += [(block, MEDIUM if is_script else LEAST) for block in (*blocks[:5], *blocks[-5:])]
        ranked += [(block, HIGH) for block in blocks[-2:-1]]
    errors = [block for block in (*blocks[:-12][:12], *blocks[-12:]) if any(map(is_error_line, block.lines))]
    return ranked + [(block, HIGH) for block in errors[:1] + errors[-2:]]


def _repeat_chars(block: Block) -> int:
    """Estimate what a block costs when its lines are given by a reference to an earlier step."""
    return len(block.text) // _BLOCK_LINES


def tokens(text: str) -> list[str]:
    """Split a text into its words and names."""
    # Bytes are translated several times as fast as text, and a pattern is slower still.
    return text.encode().translate(_SEPARATORS).decode().split()


def _quoted_lines(code: str) -> set[str]:
    lines = (line.lstrip(_CODE_MARGIN).rstrip() for line in code.split("\n") if len(line) >= _LEAST_QUOTED_LINE)
    return {line for line in lines if len(line) >= _LEAST_QUOTED_LINE}


def _near_steps(mentions: Sequence[int]) -> set[int]:
    """Return the steps whose output these mentions may be about."""
    return {step for mention in mentions for step in range(mention - _NEAR_STEPS, mention + 2)}
