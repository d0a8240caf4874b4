"""What a patch changes, and how that compares with the gold patch.

Exports load on first use: the parser process imports this package too, and must stay small.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judge.patch.diff import Diff, DiffLine, FileDiff, Hunk, parse_diff
    from judge.patch.facts import measure_patch
    from judge.patch.languages import language_of
    from judge.patch.roles import file_role, patch_roles

__all__ = [
    "Diff",
    "DiffLine",
    "FileDiff",
    "Hunk",
    "file_role",
    "language_of",
    "measure_patch",
    "parse_diff",
    "patch_roles",
]
_MODULES = {"measure_patch": "facts", "language_of": "languages", "file_role": "roles", "patch_roles": "roles"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'diff')}"), name)
