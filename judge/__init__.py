"""Review finished runs of coding agents. See `score`, `review` and `reviews`."""

from typing import TYPE_CHECKING

from judge.errors import JudgeError

if TYPE_CHECKING:
    from judge.api import ModelSettings, Review, Scored, review, reviews, score

__version__ = "0.1.0"
__all__ = ["JudgeError", "ModelSettings", "Review", "Scored", "review", "reviews", "score"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `judge --help` and the light child processes do not pay for the whole pipeline.
    if name not in __all__:
        raise AttributeError(f"module 'judge' has no attribute {name!r}")
    from judge import api

    return getattr(api, name)
