"""Patches, hunk by hunk: the code that carries the fix first, and only the names of files that do not matter."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from judge.judging.views.fitting import GAP, Passage, clip
from judge.patch import FileDiff, Hunk, file_role, parse_diff
from judge.records import Case, FileChange, FileRole

# What it is worth to see a file's hunks, by its role. A file of another role is only named.
_FOR_THE_FIX: dict[FileRole, float] = {"production": 8}
_FOR_EXCESS: dict[FileRole, float] = {"production": 8, "config": 7, "test": 5, "docs": 4, "scratch": 3}
_NOT_LOGIC = re.compile(r"\s*(?:$|#|//|/?\*|import |from \S+ import |use |using )")
_MOST_NAMED = 12
_LINE_CHARS = 240


def patch(case: Case) -> list[Passage]:
    gold = case.facts.patch.gold
    shared = {change.path for change in gold.changes if change.role != "test"} if gold else set()
    return _diff(case.run.patch, case.facts.patch.changes, _FOR_THE_FIX, shared)


def whole_patch(case: Case) -> list[Passage]:
    """Every file but generated ones. Set-up that the harness changed before the agent began is marked."""
    passages = _diff(case.run.patch, case.facts.patch.changes, _FOR_EXCESS, ())
    calls = "\n".join(step.call.text for step in case.run.steps if step.call)
    edited = {path for action in case.facts.actions for path in action.edited}
    settings = [it.path for it in case.facts.patch.changes if it.role == "config" and it.change == "changed"]
    untouched = [path for path in settings[:_MOST_NAMED] if path not in edited and path.split("/")[-1] not in calls]
    if calls and untouched:
        note = f"[No command of the agent names {', '.join(untouched)}: these changes may come from its environment]"
        passages.insert(0, Passage.of((10, note)))
    return passages


def gold(case: Case) -> list[Passage]:
    facts = case.facts.patch
    return _diff(case.run.task.gold, facts.gold.changes if facts.gold else (), _FOR_THE_FIX, facts.files)


def _diff(
    text: str | None, changes: Sequence[FileChange], worths: dict[FileRole, float], shared: Collection[str]
) -> list[Passage]:
    """`shared` holds the paths that the other patch changes too, which are the ones to compare."""
    diff = parse_diff(text)
    if diff.status != "ok":
        note = "[not a valid diff]\n"
        return [Passage.of((5, note + clip(text or "", 300)), (4, note + clip(text or "", 3000)))]
    measured = {change.path: change for change in changes}
    roles = {
        file.path: measured[file.path].role
        if file.path in measured
        else file_role(file.path, new=file.change == "added")
        for file in diff.files
    }
    if "production" not in roles.values():
        worths = {"config": 6, "docs": 5, "test": 4} | worths
    passages, named = [], []
    for file in sorted(diff.files, key=lambda file: -worths.get(roles[file.path], 0)):
        role = roles[file.path]
        if role in worths or (role == "config" and file.path in shared):
            worth = worths.get(role, 6) + (file.path in shared)
            passages += _file(file, role, measured.get(file.path), worth)
        else:
            named.append(_heading(file, role))
    if named:
        count = f"[{len(named)} more file{'s' * (len(named) > 1)}, content left out]"
        passages.append(Passage.of((10, count), (6, "\n".join([count, *named[:_MOST_NAMED]]))))
    return passages


def _heading(file: FileDiff, role: FileRole) -> str:
    return f"{file.path} [{role} file, {file.change}, +{file.added} -{file.removed}]"


def _file(file: FileDiff, role: FileRole, change: FileChange | None, worth: float) -> Iterator[Passage]:
    heading = _heading(file, role)
    symbols = ", ".join(symbol.name for symbol in (change.symbols or ())) if change and role == "production" else ""
    yield Passage.of(
        (10 + worth / 10, heading), (worth, f"{heading} [in {clip(symbols, 200)}]" if symbols else heading)
    )
    if role == "scratch":
        yield Passage.of((worth, clip("\n".join(f"+{line}" for line in file.texts("+")[:10] if line), 200) + f" {GAP}"))
        return
    # Each file's weightiest hunk is shown before any file's second.
    logic = [sum(it.sign != " " and not _NOT_LOGIC.match(it.text) for it in hunk.lines) for hunk in file.hunks]
    ranks = {index: rank for rank, index in enumerate(sorted(range(len(logic)), key=lambda index: -logic[index]))}
    for index, hunk in enumerate(file.hunks):
        own = worth - min(ranks[index] * 0.3, 2) - (0 if logic[index] else 3.5)
        changed = _hunk(hunk, only_changes=True)
        yield Passage.of(
            (own, clip(changed, 400, tail=0.3)),
            (own - 2.5, clip(changed, 1200, tail=0.3)),
            (own - 3.5, clip(_hunk(hunk, only_changes=False), 2500, tail=0.3)),
            (own - 5, clip(_hunk(hunk, only_changes=False), 6000, tail=0.3)),
        )


def _hunk(hunk: Hunk, only_changes: bool) -> str:
    lines = [hunk.header.rstrip()]
    for is_context, group in groupby((it for it in hunk.lines if it.text.strip()), key=lambda it: it.sign == " "):
        same = [it.sign + clip(it.text, _LINE_CHARS) for it in group]
        lines += [GAP] if is_context and only_changes else same
    return "\n".join(line for at, line in enumerate(lines) if line != GAP or 1 < at < len(lines) - 1)
