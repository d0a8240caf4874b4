"""What is said about stored labels: one label, their counts, and what an import did."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from judge.insight.audit.label_transfer import Imported
from judge.study.labels import Label
from judge.wording import counted, listed


class Tally(NamedTuple):
    """One rater's labels on one rubric, counted."""

    rater: str
    rubric: str
    labels: int
    random: int
    corrected: int
    skipped: int


def tally(labels: Iterable[Label]) -> list[Tally]:
    """Count the labels that stand, by rater and rubric."""
    grouped: dict[tuple[str, str], list[Label]] = defaultdict(list)
    for label in labels:
        grouped[label.rater, label.rubric] += [] if label.withdrawn else [label]
    return [
        Tally(
            rater,
            rubric,
            labels=sum(label.label is not None for label in own),
            random=sum(label.label is not None and label.draw is not None for label in own),
            corrected=sum(label.revised is not None for label in own),
            skipped=sum(label.is_skip for label in own),
        )
        for (rater, rubric), own in sorted(grouped.items())
    ]


def levels(label: str) -> str:
    """Spell out a label: `high|very_high` is "high or very high"."""
    return label.replace("_", " ").replace("|", " or ")


def history(label: Label) -> str:
    """Say what a rater gave a run, first and after seeing its verdict."""
    said = [levels(label.label)] if label.label else ["skipped"] if label.is_skip else []
    if label.revised:
        said.append(f"{'then ' if label.label else ''}{levels(label.revised)} after seeing the verdict")
    if label.settled:
        said.append(f"settled it as {levels(label.settled)}")
    if label.withdrawn:
        said.append("withdrawn")
    return ", ".join(said) or "no label"


def imported(result: Imported) -> str:
    """Say what became of a file's labels."""
    counts = {
        "new": result.added,
        "already stored": result.unchanged,
        "updated": result.updated,
        "kept as a correction beside the blind label": result.revised,
        "not stored": result.left_out,
    }
    outcomes = listed([f"{count:,} {what}" for what, count in counts.items() if count])
    return f"Read {counted(sum(counts.values()), 'label')}: {outcomes}."
