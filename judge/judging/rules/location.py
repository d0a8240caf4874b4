"""Compare where the agent and the gold patch change the code. `root_cause` and `failure_mode` rest on this."""

from typing import NamedTuple

from judge.judging.rules.ruling import CannotTell, quote_changes, quote_step, some
from judge.records import Case, Evidence, FileChange, GoldComparison


class Location(NamedTuple):
    """The files and symbols that the agent changed, set against those that the gold patch changes."""

    # The files that the agent changed, and those that the gold patch does.
    changed: list[str]
    wanted: list[str]
    # Of the gold patch's files and symbols, those that the agent changed and those that it left.
    files_hit: list[str]
    files_left: list[str]
    symbols_hit: list[str]
    symbols_left: list[str]
    evidence: list[Evidence]
    # False where only the log's edits are known, which name files and no symbols.
    from_patch: bool
    # Known to change none of the gold patch's symbols; a symbol that could not be placed might be one of them.
    beside_symbols: bool


def locate(case: Case) -> Location | CannotTell:
    """Compare the agent's patch, or failing that its logged edits, with the gold patch."""
    patch = case.facts.patch
    if patch.gold is None or not patch.gold.changes:
        return CannotTell("the rules need the task's gold patch for this; give it with --tasks")
    wanted = _faulty_files(patch.gold.changes)
    if not wanted:
        return CannotTell("the gold patch only adds files, so it does not show where a fix belongs")
    changed = [change.base_path for change in patch.changes if change.role == "production" or change.path in wanted]
    # A run that is cut off may submit nothing, though its edits show where it worked.
    edits = {path: action.step for action in case.facts.actions if action.production_edit for path in action.edited}
    if (unseen := case.facts.process.unseen) and (patch.partial or patch.status in ("missing", "malformed")):
        return CannotTell(f"no patch shows what it changed, and {unseen}")
    if not changed and not edits and patch.status in ("missing", "malformed"):
        return CannotTell(f"the patch is {patch.status} and the log shows no edit")
    from_patch = bool(changed) and not patch.partial
    changed = changed if from_patch else list(edits)
    hit = [path for path in wanted if path in changed]
    if from_patch:
        evidence = quote_changes(case.run.patch, hit or changed)
    else:
        evidence = [found for path in (hit or changed)[:2] for found in quote_step(case.run, edits[path])]
    # Where gold changes the same file at module level alone, there is no symbol in it to miss.
    missed_there = any(symbol.partition("::")[0] in hit for symbol in patch.gold.missed_symbols)
    matched, missed = patch.gold.matched_symbols, patch.gold.missed_symbols
    return Location(
        from_patch=from_patch,
        beside_symbols=from_patch and patch.gold.symbol_recall == 0 and missed_there,
        changed=changed,
        wanted=wanted,
        files_hit=hit,
        files_left=[path for path in wanted if path not in changed],
        symbols_hit=[_name(symbol, missed) for symbol in matched] if from_patch else [],
        symbols_left=[_missed_name(symbol, patch.gold) for symbol in missed] if from_patch else [],
        evidence=evidence,
    )


def _name(symbol: str, others: tuple[str, ...]) -> str:
    """Name a symbol, with its file where one of the others has its name in another file."""
    path, _, name = symbol.partition("::")
    is_taken = symbol not in others and any(other.partition("::")[2] == name for other in others)
    return f"{name} in {path}" if is_taken else name


def _missed_name(symbol: str, gold: GoldComparison) -> str:
    """Name a missed symbol. Its lines tell it from a changed one of its name, where no hunk shows their classes."""
    name = _name(symbol, gold.matched_symbols)
    if lines := gold.missed_at_lines.get(symbol):
        return f"the {name} at {'line' if len(lines) == 1 else 'lines'} {some(lines)}"
    # A study that an earlier release measured has no lines.
    return f"another {name}" if symbol in gold.matched_symbols else name


def _faulty_files(gold: tuple[FileChange, ...]) -> list[str]:
    # A fault is not in a file that the fix creates, and another fix would name that file differently.
    existing = [change for change in gold if change.change != "added"]
    code = [change for change in existing if change.role == "production"]
    fixes_code = any(change.role == "production" for change in gold)
    return [change.base_path for change in (code if fixes_code else existing)]
