"""`patch_excess`: left-over files, weakened tests and unrelated changes. A longer fix than gold's is not excess."""

from judge.judging.rules.ruling import CannotTell, Ruling, count, quote_paths, some
from judge.records import Case

_MANY_STRAY_FILES = 3


def rate_patch_excess(case: Case) -> Ruling | CannotTell:
    patch, text = case.facts.patch, case.run.patch
    if patch.status != "ok":
        return CannotTell(f"the patch is {patch.status}")
    stray = [change.path for change in patch.changes if change.role in ("scratch", "generated")]
    if stray:
        level = "significant" if len(stray) >= _MANY_STRAY_FILES else "minor"
        return Ruling(
            level, f"The patch holds {count(len(stray), 'stray file')}: {some(stray)}.", quote_paths(text, stray)
        )
    return Ruling("none", "The patch holds no stray file.")
