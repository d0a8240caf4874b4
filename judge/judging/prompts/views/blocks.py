"""A run's outputs cut into blocks of a few lines, and how much each block bears on what the agent said."""

import math
import re
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from judge.judging.prompts.fitting import ALWAYS, HIGH, LEAST, LOW, MEDIUM, clip
from judge.judging.prompts.views.calls import MARGIN, steps
from judge.process.output.definitions import defined_names
from judge.process.output.error_lines import is_error_line
from judge.process.speech import said
from judge.records import Action, Case, Step

_BLOCK_LINES = 8
_LINE_CHARS = 2000
# An output this short is evidence even in what it lacks, as an empty search is.
_SHORT_OUTPUT = 500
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
    # The same lines without indentation or line numbers, by which two listings are compared.
    code: list[str]
    # The function or class that the lines are in, and how many blocks of it come before them.
    within: str | None
    depth: int


class Outputs:
    """The blocks of a run's outputs, by step, with indexes to find those that hold a name or a line."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.by_step = {step.number: _blocks(step) for step in case.run.steps}
        self.blocks = [block for blocks in self.by_step.values() for block in blocks]
        self.defining: dict[str | None, list[Block]] = defaultdict(list)
        for block in self.blocks:
            self.defining[block.within].append(block)

    def relevance(self, spoken: Iterable[int]) -> dict[Block, float]:
        """Return the priority of the blocks that the agent's words in these steps refer to.

        First come the lines that it quotes and the bodies of the functions that it names, then other uses of a name.
        """
        names: dict[str, list[int]] = defaultdict(list)
        lines: set[str] = set()
        for number in spoken:
            named, quoted = self._mentions[number]
            lines |= quoted
            for name in named:
                names[name].append(number)
        holding_name, holding_line = self._index
        uses: dict[Block, float] = defaultdict(float)
        for name, when in names.items():
            if len(blocks := holding_name.get(name, ())) <= _MOST_BLOCKS:
                for block in blocks:
                    uses[block] += _nearness(block, when) / math.sqrt(len(blocks))
        # A block without a space is a list of paths, where a name says little.
        priorities = {block: min(2 * count, LOW if " " in block.text else 1) for block, count in uses.items()}
        for name, when in names.items():
            for block in self.defining.get(name, ())[:_MOST_BLOCKS]:
                body = MEDIUM * _nearness(block, when) - 0.4 * block.depth + min(uses[block], 1)
                priorities[block] = max(priorities.get(block, 0), body)
        for line in lines:
            if len(blocks := holding_line.get(line, ())) <= _MOST_BLOCKS:
                for block in blocks:
                    priorities[block] = max(priorities.get(block, 0), MEDIUM + 1)
        return priorities

    def keep(self, share: float, least_chars: int) -> set[Block]:
        """Choose the blocks that matter most, up to this share of all output. Lines chosen already cost nothing."""
        total = sum(len(block.text) for block in self.blocks)
        room = max(share * total, least_chars)
        if room >= total:
            return set(self.blocks)
        priorities = self.relevance(self.by_step)
        for step, action in steps(self._case):
            for block, priority in _by_position(step, action, self.by_step[step.number]):
                priorities[block] = max(priorities.get(block, 0), priority)
        kept: set[Block] = set()
        shown: set[str] = set()
        for block in sorted(self.blocks, key=lambda block: -priorities.get(block, 0)):
            is_repeat = shown.issuperset(block.code)
            if is_repeat or len(block.text) <= room or priorities.get(block) == ALWAYS:
                kept.add(block)
                shown.update(block.code)
                room -= _repeat_chars(block) if is_repeat else len(block.text)
        return kept

    @cached_property
    def _mentions(self) -> dict[int, tuple[list[str], set[str]]]:
        """For each step, the names in the agent's words that an output holds, and the lines that it may be quoting."""
        holding_name, _ = self._index
        # Outside backticks, only an underscore or a capital inside it tells a name from a word.
        unmistakable = {it for it in holding_name if "_" in it or not (it.islower() or it.istitle() or it.isupper())}
        found = {}
        for step in self._case.run.steps:
            pieces = said(step).split("`")
            prose, code = " ".join(pieces[::2]), "\n".join(pieces[1::2])
            names = unmistakable.intersection(tokens(prose)) | (holding_name.keys() & tokens(code))
            lines = {line.lstrip(_CODE_MARGIN).rstrip() for line in code.split("\n") if len(line) >= _LEAST_QUOTED_LINE}
            # Sorted, so that sums over the names come out the same in every process.
            found[step.number] = sorted(names), {line for line in lines if len(line) >= _LEAST_QUOTED_LINE}
        return found

    @cached_property
    def _index(self) -> tuple[dict[str, list[Block]], dict[str, list[Block]]]:
        """The blocks that hold each name, and those that hold each line."""
        holding_name, holding_line = defaultdict(list), defaultdict(list)
        for block in self.blocks:
            for name in set(tokens(block.text)):
                holding_name[name].append(block)
            for line in block.code:
                holding_line[line].append(block)
        return {name: it for name, it in holding_name.items() if len(name) > 2 and not name.isdigit()}, holding_line


# Several views of one run read its outputs.
outputs_of = lru_cache(maxsize=1)(Outputs)


def _blocks(step: Step) -> list[Block]:
    lines = filter(None, map(str.rstrip, _PADDING.sub("\n", f"\n{step.output or ''}").split("\n")))
    shown = [line if len(line) <= _LINE_CHARS else clip(line, _LINE_CHARS, 0.3) for line in lines]
    code = [line.lstrip(_CODE_MARGIN) for line in shown]
    starts = {0: None} | defined_names(code)
    blocks = []
    for start, end in pairwise([*starts, len(shown)]):
        for depth, first in enumerate(range(start, end, _BLOCK_LINES)):
            span = slice(first, min(first + _BLOCK_LINES, end))
            blocks.append(Block(step.number, "\n".join(shown[span]), shown[span], code[span], starts[start], depth))
    return blocks


def _by_position(step: Step, action: Action, blocks: Sequence[Block]) -> list[tuple[Block, float]]:
    """Return the priority that blocks have whether or not the agent speaks of them."""
    if len(step.output or "") <= _SHORT_OUTPUT or not blocks:
        return [(block, ALWAYS) for block in blocks]
    if action.kind in ("read", "search") and not action.failed:
        # Code that nobody names still comes before listings and logs.
        code = [(block, LEAST / 2) for block in blocks if action.reads and " " in block.text]
        return [(blocks[0], LEAST), (blocks[-1], LEAST), *code]
    if action.kind == "edit" and not (action.check or action.failed):
        # The editor shows the lines as they now stand.
        return [(block, LOW) for block in blocks[:4]]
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


def _nearness(block: Block, mentioned: Sequence[int]) -> float:
    at = bisect_left(mentioned, block.step - 1)
    return 1 if at < len(mentioned) and mentioned[at] <= block.step + _NEAR_STEPS else _FAR
