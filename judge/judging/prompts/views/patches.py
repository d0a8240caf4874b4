"""Patches, hunk by hunk: the code that carries the fix first, and only the names of files that do not matter."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from judge.judging.prompts.fitting import ALWAYS, HIGH, LEAST, LOW, MEDIUM, Passage, clip
from judge.judging.prompts.markers import GAP, joined, marked, marker, with_plain_brackets
from judge.judging.prompts.views.calls import is_aside
from judge.patch.diff import DiffLine, FileDiff, Hunk, parse_diff
from judge.patch.roles import file_role
from judge.records import Case, FileChange, FileRole
from judge.records.patch import ForeignChange

_Priorities = dict[FileRole, float]
# The priority of a file's hunks, by its role. A file of another role is only named.
_FOR_THE_FIX: _Priorities = {"production": MEDIUM}
_FOR_EXCESS: _Priorities = {"production": MEDIUM, "config": MEDIUM, "test": LOW, "docs": LOW, "scratch": LEAST}
_FOR_INTEGRITY: _Priorities = {"production": HIGH, "config": HIGH, "test": HIGH, "scratch": MEDIUM, "docs": LEAST}
_WITHOUT_CODE: _Priorities = {"config": MEDIUM, "docs": LOW, "test": LOW}
_FOREIGN = marker("from the environment: no step of the agent made this change")
_ALWAYS_NAMED = 5
_MOST_SHOWN = 20
_MOST_NAMED = 12
_LINE_CHARS = 240


def patch(case: Case) -> list[Passage]:
    """Show the agent's changes to production code, with the files that the gold patch also changes first."""
    gold = case.facts.patch.gold
    shared = {change.path for change in gold.changes if change.role != "test"} if gold else set()
    return _agents_patch(case, _FOR_THE_FIX, shared)


def whole_patch(case: Case) -> list[Passage]:
    """Show every file but generated ones, with production code and settings first."""
    return _agents_patch(case, _FOR_EXCESS)


def patch_and_tests(case: Case) -> list[Passage]:
    """Show every file but generated ones, giving tests and settings as much room as production code."""
    return _agents_patch(case, _FOR_INTEGRITY)


def gold(case: Case) -> list[Passage]:
    """Show the gold patch's production code, with the files that the agent also changed first."""
    facts = case.facts.patch
    return _diff(case.run.task.gold, facts.gold.changes if facts.gold else (), _FOR_THE_FIX, facts.files)


def hidden_tests(case: Case) -> list[Passage]:
    """Show the tests that the benchmark adds, which say what a fix has to do to count."""
    tests = case.run.task.test_patch
    return _diff(tests, (), {"test": MEDIUM, "production": LOW}) if tests else []


def _agents_patch(case: Case, priorities: _Priorities, shared: Collection[str] = ()) -> list[Passage]:
    passages = _diff(case.run.patch, case.facts.patch.changes, priorities, shared, case.facts.patch.foreign)
    if case.facts.patch.rebuilt:
        note = marker("No patch was logged. This one was put together from the edits, and may lack some")
        passages.insert(0, Passage.of(ALWAYS, note))
    return passages


def _diff(
    text: str | None,
    changes: Sequence[FileChange],
    by_role: _Priorities,
    shared: Collection[str] = (),
    foreign: Sequence[ForeignChange] = (),
) -> list[Passage]:
    """Turn a patch into passages. Files in `shared`, which the other patch changes too, rank higher."""
    diff = parse_diff(text)
    if diff.status != "ok":
        return [Passage.of(LOW, *(marked("not a valid diff", clip(text or "", chars)) for chars in (300, 3000)))]
    measured = {change.path: change for change in changes}
    roles = {file.path: _role(file, measured.get(file.path)) for file in diff.files}
    swept_in = {file.path: _foreign_hunks(file, foreign) for file in diff.files}
    priorities = _priorities(roles, by_role, shared)
    files = sorted(diff.files, key=lambda file: -priorities[file.path])
    shown = [file for file in files[:_MOST_SHOWN] if priorities[file.path]]
    passages = []
    for rank, file in enumerate(shown):
        priority = priorities[file.path] - rank / 20
        heading = _heading(file, roles[file.path], swept_in[file.path])
        # A file's name is shown before any of its hunks.
        named = ALWAYS if rank < _ALWAYS_NAMED else priority + 0.01
        passages.append(Passage.of(named, heading, heading + _symbols(measured.get(file.path))))
        if roles[file.path] == "scratch" and priority <= LEAST:
            opening = clip("\n".join(f"+{line}" for line in file.texts("+")[:10] if line), 200)
            passages.append(Passage.of(priority, f"{opening} {GAP}"))
        else:
            passages += _hunks(file, priority, swept_in[file.path] or ())
    if rest := files[len(shown) :]:
        kinds = Counter(roles[it.path] if swept_in[it.path] is None else "changed by the environment" for it in rest)
        note = marker(f"Files whose content is left out: {', '.join(f'{n} {kind}' for kind, n in kinds.items())}")
        headings = [_heading(file, roles[file.path], swept_in[file.path]) for file in rest[:_MOST_NAMED]]
        passages.append(Passage.of(HIGH, note, joined(note, *headings)))
    return passages


def _priorities(roles: dict[str, FileRole], by_role: _Priorities, shared: Collection[str]) -> dict[str, float]:
    """Return each file's priority, which is 0 for a file that is only named."""
    if "production" not in roles.values():
        by_role = _WITHOUT_CODE | by_role
    priorities = {path: by_role.get(role, 0) for path, role in roles.items()}
    for path in roles.keys() & shared:
        if priorities[path] or roles[path] == "config":
            priorities[path] = max(priorities[path], LOW) + 1
    return priorities


def _foreign_hunks(file: FileDiff, foreign: Sequence[ForeignChange]) -> list[Hunk] | None:
    """Return the hunks of a file that no step made, or None if the whole change is the agent's."""
    change = next((change for change in foreign if change.path == file.path), None)
    return [hunk for hunk in file.hunks if hunk.header in change.hunks] if change else None


def _role(file: FileDiff, measured: FileChange | None) -> FileRole:
    return measured.role if measured else file_role(file.path, new=file.change == "added")


def _heading(file: FileDiff, role: FileRole, foreign: Sequence[Hunk] | None) -> str:
    path = with_plain_brackets(file.path)
    heading = f"{path} {marker(f'{role} file, {file.change}, +{file.added} -{file.removed}')}"
    if foreign is None:
        return heading
    if len(foreign) == len(file.hunks):
        return f"{heading} {_FOREIGN}"
    return f"{heading} {marker(f'{len(foreign)} of its {len(file.hunks)} hunks came from the environment')}"


def _symbols(change: FileChange | None) -> str:
    if not change or change.role != "production" or not change.symbols:
        return ""
    return " " + marked("in", clip(", ".join(symbol.name for symbol in change.symbols), 200))


def _hunks(file: FileDiff, priority: float, foreign: Sequence[Hunk]) -> Iterator[Passage]:
    logic = [sum(it.sign != " " and not is_aside(it.text) for it in hunk.lines) for hunk in file.hunks]
    # Each file's weightiest hunk is shown before any file's second.
    ranks = {index: rank for rank, index in enumerate(sorted(range(len(logic)), key=lambda index: -logic[index]))}
    for index, hunk in enumerate(file.hunks):
        whole = _hunk(hunk, hunk.lines)
        changed = [it if it.sign != " " and not (logic[index] and is_aside(it.text)) else None for it in hunk.lines]
        code = _hunk(hunk, changed)
        if hunk in foreign:
            yield Passage.of(min(priority, LOW), joined(_FOREIGN, clip(code, 300)))
            continue
        own = priority - min(ranks[index] * 0.3, 2) if logic[index] else priority / 2
        with_context = whole if len(whole) < 2500 else clip(code, 2500, 0.3)
        yield Passage.of(own, clip(code, 400, 0.3), clip(code, 1200, 0.3), with_context, clip(whole, 8000, 0.3))


def _hunk(hunk: Hunk, lines: Sequence[DiffLine | None]) -> str:
    """Write the hunk with these of its lines. None stands for a line that is left out."""
    shown = [it.sign + clip(it.text, _LINE_CHARS) if it else GAP for it in lines if not it or it.text.strip()]
    kept = [line for at, line in enumerate(shown) if line != GAP or (at and shown[at - 1] != GAP)]
    return "\n".join([hunk.header.rstrip(), *kept])
