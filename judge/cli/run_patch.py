"""A run's patch beside the gold patch, for the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from judge.records import FileChange, GoldComparison, PatchFacts

_MOST_FILES = 15
_MOST_SYMBOLS = 6
_NO_FILES = {"empty": "empty: nothing was changed", "missing": "none was found", "malformed": "not a readable diff"}
_SOURCES = {"repo": "the repository", "trajectory": "files that the agent viewed", "hunks": "the hunks alone"}


def patch_section(patch: PatchFacts) -> Iterator[RenderableType]:
    if patch.status == "ok":
        complexity = "unknown" if patch.complexity_delta is None else f"{patch.complexity_delta:+}"
        source = f"; symbols from {_SOURCES[patch.source]}" if patch.source else ""
        yield f"+{patch.added} −{patch.removed}; complexity {complexity}{source}"
    else:
        yield _NO_FILES[patch.status]
    yield _against_gold(patch.gold) if patch.gold else Text("not compared with a gold patch (see --tasks)", "dim")
    if patch.changes or patch.gold:
        yield _files(patch)
    if patch.duplicated_lines:
        yield f"{patch.duplicated_lines} added lines duplicate other code"
    if patch.weakened_tests:
        yield Text(f"tests weakened or deleted: {', '.join(patch.weakened_tests)}", "red")


def _against_gold(gold: GoldComparison) -> str:
    def share(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.0%}"

    size = "" if gold.size_ratio is None else f"; {gold.size_ratio:.1f}× its size"
    return (
        f"against gold: file recall {share(gold.file_recall)}, precision {share(gold.file_precision)}; "
        f"symbol recall {share(gold.symbol_recall)}, precision {share(gold.symbol_precision)}{size}"
    )


def _files(patch: PatchFacts) -> Table:
    own = {change.path: change for change in patch.changes}
    gold = {change.path: change for change in patch.gold.changes} if patch.gold else {}
    paths = sorted(own | gold, key=lambda path: (path not in gold, (own.get(path) or gold[path]).role != "production"))
    headers = ("file", "patch", "gold") if patch.gold else ("file", "patch")
    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    table.header_style = "dim"
    for path in paths[:_MOST_FILES]:
        role = (own.get(path) or gold[path]).role
        cells = [Text.assemble(path, ("" if role == "production" else f" ({role})", "dim")), _change(own.get(path))]
        if patch.gold:
            cells[1] = Text("missed", "red") if path in patch.gold.missed_files else cells[1]
            cells[1] = Text("unknown", "dim") if patch.status in ("missing", "malformed") else cells[1]
            cells.append(Text("extra", "yellow") if path in patch.gold.extra_files else _change(gold.get(path)))
        table.add_row(*cells)
    if len(paths) > _MOST_FILES:
        table.add_row(f"and {len(paths) - _MOST_FILES} more")
    return table


def _change(change: FileChange | None) -> RenderableType:
    if change is None:
        return Text("untouched", "dim")
    size = "binary" if change.binary else f"+{change.added} −{change.removed}"
    symbols = change.symbols or ()
    names = [it.name + ("" if it.change == "changed" else f" ({it.change})") for it in dict.fromkeys(symbols)]
    more = [f"and {len(names) - _MOST_SYMBOLS} more"] if len(names) > _MOST_SYMBOLS else []
    more += ["symbols partly unknown" if names else "symbols unknown"] if change.unplaced_hunks else []
    return Group(size + ("" if change.change == "changed" else f" ({change.change})"), *names[:_MOST_SYMBOLS], *more)
