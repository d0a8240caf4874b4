"""Patches, hunk by hunk: the code that carries the fix first, and only the names of files that do not matter."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from judge.judging.prompts.fitting import GAP, Passage, clip
from judge.judging.prompts.views.calls import is_aside
from judge.patch.diff import DiffLine, FileDiff, Hunk, parse_diff
from judge.patch.roles import file_role
from judge.records import Case, FileChange, FileRole

# What it is worth to see a file's hunks, by its role. A file of another role is only named.
_FOR_THE_FIX: dict[FileRole, float] = {"production": 8}
_FOR_EXCESS: dict[FileRole, float] = {"production": 8, "config": 7, "test": 5, "docs": 4, "scratch": 3}
_WITHOUT_CODE: dict[FileRole, float] = {"config": 6, "docs": 5, "test": 4}
_ALWAYS_NAMED = 5
_MOST_SHOWN = 20
_MOST_NAMED = 12
_LINE_CHARS = 240


def patch(case: Case) -> list[Passage]:
    """Show the agent's changes to production code, with the files that the gold patch also changes first."""
    gold = case.facts.patch.gold
    shared = {change.path for change in gold.changes if change.role != "test"} if gold else set()
    return _diff(case.run.patch, case.facts.patch.changes, _FOR_THE_FIX, shared)


def whole_patch(case: Case) -> list[Passage]:
    """Show every file but generated ones, and note settings that the harness may have changed, not the agent."""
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
    """Show the gold patch's production code, with the files that the agent also changed first."""
    facts = case.facts.patch
    return _diff(case.run.task.gold, facts.gold.changes if facts.gold else (), _FOR_THE_FIX, facts.files)


def _diff(
    text: str | None, changes: Sequence[FileChange], worths: dict[FileRole, float], shared: Collection[str]
) -> list[Passage]:
    """Turn a patch into passages. Files in `shared`, which the other patch changes too, are worth more."""
    diff = parse_diff(text)
    if diff.status != "ok":
        note = "[not a valid diff]\n"
        return [Passage.of((5, note + clip(text or "", 300)), (4, note + clip(text or "", 3000)))]
    measured = {change.path: change for change in changes}
    roles = {file.path: _role(file, measured.get(file.path)) for file in diff.files}
    if "production" not in roles.values():
        worths = _WITHOUT_CODE | worths
    worth = {path: worths.get(role, 6 if role == "config" and path in shared else 0) for path, role in roles.items()}
    worth |= {path: worth[path] + 1 for path in shared if worth.get(path)}
    files = sorted(diff.files, key=lambda file: -worth[file.path])
    shown = [file for file in files[:_MOST_SHOWN] if worth[file.path]]
    passages = []
    for rank, file in enumerate(shown):
        own = worth[file.path] - rank / 20
        heading = _heading(file, roles[file.path])
        symbols = _symbols(measured.get(file.path))
        passages.append(Passage.of((10 if rank < _ALWAYS_NAMED else own + 0.01, heading), (own - 1, heading + symbols)))
        passages += _hunks(file, roles[file.path], own)
    if rest := files[len(shown) :]:
        kinds = ", ".join(f"{count} {role}" for role, count in Counter(roles[file.path] for file in rest).items())
        note = f"[Files whose content is left out: {kinds}]"
        named = [_heading(file, roles[file.path]) for file in rest[:_MOST_NAMED]]
        passages.append(Passage.of((10, note), (6, "\n".join([note, *named]))))
    return passages


def _role(file: FileDiff, measured: FileChange | None) -> FileRole:
    return measured.role if measured else file_role(file.path, new=file.change == "added")


def _heading(file: FileDiff, role: FileRole) -> str:
    return f"{file.path} [{role} file, {file.change}, +{file.added} -{file.removed}]"


def _symbols(change: FileChange | None) -> str:
    if not change or change.role != "production" or not change.symbols:
        return ""
    return f" [in {clip(', '.join(symbol.name for symbol in change.symbols), 200)}]"


def _hunks(file: FileDiff, role: FileRole, worth: float) -> Iterator[Passage]:
    if role == "scratch":
        yield Passage.of((worth, clip("\n".join(f"+{line}" for line in file.texts("+")[:10] if line), 200) + f" {GAP}"))
        return
    # Each file's weightiest hunk is shown before any file's second.
    logic = [sum(it.sign != " " and not is_aside(it.text) for it in hunk.lines) for hunk in file.hunks]
    ranks = {index: rank for rank, index in enumerate(sorted(range(len(logic)), key=lambda index: -logic[index]))}
    for index, hunk in enumerate(file.hunks):
        own = worth - min(ranks[index] * 0.3, 2) - (0 if logic[index] else 3.5)
        whole = _hunk(hunk, hunk.lines)
        changed = [it if it.sign != " " and not (logic[index] and is_aside(it.text)) else None for it in hunk.lines]
        code = _hunk(hunk, changed)
        yield Passage.of(
            (own, clip(code, 400, tail=0.3)),
            (own - 2.5, clip(code, 1200, tail=0.3)),
            (own - 3.5, whole if len(whole) < 2500 else clip(code, 2500, tail=0.3)),
            (own - 5, clip(whole, 6000, tail=0.3)),
        )


def _hunk(hunk: Hunk, lines: Sequence[DiffLine | None]) -> str:
    """Write the hunk with these of its lines. None stands for a line that is left out."""
    shown = [it.sign + clip(it.text, _LINE_CHARS) if it else GAP for it in lines if not it or it.text.strip()]
    kept = [line for at, line in enumerate(shown) if line != GAP or (at and shown[at - 1] != GAP)]
    return "\n".join([hunk.header.rstrip(), *kept])
