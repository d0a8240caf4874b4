"""Review finished runs of coding agents. `score` makes a study of logs on disk, and `rate` reviews one in memory."""

from typing import TYPE_CHECKING

from judge.errors import JudgeError

if TYPE_CHECKING:
    from judge.api import (
        Audit,
        Comparison,
        Matches,
        ModelSettings,
        Profile,
        Review,
        Rows,
        Scored,
        arate,
        audit,
        compare,
        grep,
        profile,
        rate,
        review,
        reviews,
        score,
        table,
    )

__version__ = "0.2.0"
__all__ = [
    "Audit",
    "Comparison",
    "JudgeError",
    "Matches",
    "ModelSettings",
    "Profile",
    "Review",
    "Rows",
    "Scored",
    "arate",
    "audit",
    "compare",
    "grep",
    "profile",
    "rate",
    "review",
    "reviews",
    "score",
    "table",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `judge --help` and the light child processes do not pay for the whole pipeline.
    if name not in __all__:
        raise AttributeError(f"module 'judge' has no attribute {name!r}")
    from judge import api

    return getattr(api, name)
