"""The code on the way to the fault, as far as the agent was shown it. Patches hold only the lines that they change."""

from collections.abc import Collection, Iterable

from judge.judging.prompts.fitting import HIGH, LOW, MEDIUM, Passage
from judge.judging.prompts.markers import label
from judge.judging.prompts.views.blocks import Block, outputs_of, tokens
from judge.judging.prompts.views.calls import steps
from judge.judging.prompts.views.issue import issue_text
from judge.patch.diff import parse_diff
from judge.patch.roles import file_role
from judge.records import Case, FileChange

_LEAST_LINE_CHARS = 25


def fault_code(case: Case) -> list[Passage]:
    """Show the functions that either patch changes, and those that link them to the issue, as they were first read."""
    facts, outputs = case.facts.patch, outputs_of(case)
    gold = facts.gold.changes if facts.gold else ()
    files = {
        step.number: [region.path for region in action.reads]
        for step, action in steps(case)
        if action.reads and not action.edited
    }
    added = {line.strip() for file in parse_diff(case.run.patch).files for line in file.texts("+")}
    production = {path for paths in files.values() for path in paths if file_role(path, new=False) == "production"}
    code_steps = [step for step, paths in files.items() if not production.isdisjoint(paths)]
    read = [block for step in code_steps for block in outputs.by_step[step]]
    priorities: dict[Block, float] = {}
    for changes, patch, priority in ((facts.changes, case.run.patch, MEDIUM), (gold, case.run.task.gold, HIGH)):
        paths, names, lines = _changed(changes, patch)
        in_changed_files = [block for block in read if not paths.isdisjoint(files[block.step])]
        priorities |= _around(in_changed_files, names, lines, priority)
    calls = {f"{block.within}(" for block in priorities if block.within and not block.within.startswith("__")}
    reached = set(tokens(" ".join([issue_text(case), *(block.text for block in priorities)])))
    for block in read:
        if block not in priorities and block.within:
            # A caller of the changed code, or a function that it or the issue names.
            if any(map(block.text.__contains__, calls)):
                priorities[block] = LOW + 1
            elif block.within in reached and "_" in block.within.strip("_"):
                priorities[block] = LOW - 0.5 * block.depth
    return _once_each((block for block in read if block in priorities), priorities, files, added)


def _changed(changes: Iterable[FileChange], patch: str | None) -> tuple[set[str], set[str], set[str]]:
    """Return the production files that a patch changes, the names of its symbols, and its hunks' old lines."""
    production = [change for change in changes if change.role == "production"]
    paths = {change.path for change in production}
    names = {symbol.name.rpartition(".")[2] for change in production for symbol in change.symbols or ()}
    hunks = [hunk for file in parse_diff(patch).files if file.path in paths for hunk in file.hunks]
    lines = {line.strip() for hunk in hunks for line in hunk.before}
    return paths, names, {line for line in lines if len(line) >= _LEAST_LINE_CHARS}


def _around(blocks: list[Block], names: Collection[str], lines: set[str], priority: float) -> dict[Block, float]:
    """Rank the blocks of the changed functions, those nearest to a changed line first."""
    found = {block: priority - 2 - 0.3 * block.depth for block in blocks if block.within in names}
    for index, block in enumerate(blocks):
        if not lines.isdisjoint(block.code):
            for near in blocks[max(index - 2, 0) : index + 3]:
                if near.step == block.step and near.within == block.within:
                    found[near] = max(found.get(near, 0), priority - 0.3 * abs(near.depth - block.depth))
    return found


def _once_each(
    blocks: Iterable[Block], priorities: dict[Block, float], files: dict[int, list[str]], known: set[str]
) -> list[Passage]:
    """Make a passage of each block whose lines are mostly not `known` and not in an earlier block."""
    shown = set(known)
    passages = []
    for block in blocks:
        code = set(block.code) - {""}
        if len(code - shown) > len(code) / 2:
            shown |= code
            place = files[block.step][0].rpartition("/")[2] if len(set(files[block.step])) == 1 else ""
            heading = " ".join(filter(None, (label(block.step), place, block.within)))
            text = "\n".join(line for line, bare in zip(block.lines, block.code, strict=True) if bare)
            passages.append(Passage.of(priorities[block], f"{heading}\n{text}"))
    return passages
