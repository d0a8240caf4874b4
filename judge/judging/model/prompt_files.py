"""Prompts written out for a person to read."""

import re
from collections.abc import Sequence
from pathlib import Path

from judge.judging.questions import Question
from judge.records import digest

_LONGEST_NAME = 120


def write_prompts(folder: Path, run_id: str, questions: Sequence[Question]) -> None:
    """Write one rubric's questions as FOLDER/RUN/RUBRIC.txt, or RUBRIC.1.txt and so on if it is split."""
    # An id comes from a log: it must not name a place outside the folder, nor share a name with another id.
    run_folder = folder / f"{_file_name(run_id)}-{digest(run_id)[:6]}"
    run_folder.mkdir(parents=True, exist_ok=True)
    for part, question in enumerate(questions, 1):
        name = _file_name(question.rubric) + (f".{part}.txt" if len(questions) > 1 else ".txt")
        text = f"=== system ===\n{question.system}\n\n=== user ===\n{question.user}\n"
        (run_folder / name).write_text(text, encoding="utf-8", newline="")


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_~-]", "_", text)[:_LONGEST_NAME]
