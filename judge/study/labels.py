"""People's labels, what they said after seeing a verdict, and the queue of runs that are offered for labelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from judge.errors import JudgeError
from judge.records import Record, Rubric
from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.queries import RunSummary, select_runs
from judge.study.runs import UnknownRun
from judge.study.sampling import DEFAULT_SEED, random_order
from judge.study.selection import Selection

# What storing a label did. `revised` means that it was kept beside a different blind label.
Change = Literal["added", "unchanged", "updated", "revised"]


class Label(Record):
    """One person's rating of one run on one rubric."""

    run_id: str
    rubric: str
    rater: str
    # The hash of the log that the rater saw, or its start. None where a label file does not say.
    log_hash: str | None = None
    # A level, or several joined by `|`. None where the rater skipped the run, or only spoke after seeing its verdict.
    label: str | None
    # The seed of the random order that offered the run. None where the rater chose it.
    draw: int | None = None
    # Given with the verdict in view: the rater's own corrected label, and one that stands for all the raters.
    revised: str | None = None
    settled: str | None = None
    note: str | None = None
    # A withdrawn label counts in no figure. It is kept, since its run can no longer be offered as blind.
    withdrawn: bool = False

    @property
    def levels(self) -> set[str]:
        """Every level that the label, its correction or its settlement names."""
        return {level for said in (self.label, self.revised, self.settled) if said for level in said.split("|")}

    @property
    def is_skip(self) -> bool:
        """Whether the rater was offered the run, and gave it no level."""
        return self.draw is not None and not (self.label or self.revised)


_COLUMNS = ", ".join(Label.model_fields)
_KEY = "(run_id, rubric, rater, log_hash) = (:run_id, :rubric, :rater, :log_hash)"


def rater_key(name: str) -> str:
    """Return what two spellings of one rater's name share: all but case, spacing and a final full stop."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).strip().casefold().removesuffix("."))


def list_raters(study: Study) -> list[str]:
    """Return the names of those who have labels in the study, in the order in which they began."""
    return [name for (name,) in study.db.execute("SELECT rater FROM labels GROUP BY rater ORDER BY min(rowid)")]


def known_rater(study: Study, name: str) -> str:
    """Return the name as the study already spells it, or as it is if the rater is new."""
    return next((known for known in list_raters(study) if rater_key(known) == rater_key(name)), name)


def list_labels(study: Study, run_id: str | None = None) -> list[Label]:
    """Return every stored label, or one run's. This includes skips, and labels of removed runs and earlier logs."""
    return _select(study, ":id IS NULL OR run_id = :id ORDER BY 1, 2, 3, 4", {"id": run_id})


def labels_by(study: Study, rater: str) -> list[Label]:
    """Return one rater's labels and skips, the newest first."""
    return _select(study, "rater = :rater ORDER BY rowid DESC", {"rater": known_rater(study, rater)})


def held_label(study: Study, run_id: str, rubric: Rubric, rater: str) -> Label:
    """Return the rater's stored label for the run's present log, or an empty one if there is none."""
    log = study.db.execute("SELECT log_hash FROM runs WHERE run_id = ?", (run_id,)).fetchone()
    if log is None:
        raise UnknownRun(study, run_id)
    empty = Label(run_id=run_id, rubric=rubric.name, rater=known_rater(study, rater), log_hash=log[0], label=None)
    return _stored(study, empty) or empty


def put_label(
    study: Study, run_id: str, rubric: Rubric, label: str | None, rater: str, draw: int | None = None
) -> Label:
    """Store a label for the run's present log, as `merge_labels` does. None with a `draw` records a skip."""
    with study.transaction():
        held = held_label(study, run_id, rubric, rater)
        given = Label(**held.model_dump(include={"run_id", "rubric", "rater", "log_hash"}), label=label, draw=draw)
        _check_levels(given, rubric)
        merge_labels(study, [given])
        if held.revised and label and label == held.label:
            amend_label(study, run_id, rubric, rater, revised=None)
        return held_label(study, run_id, rubric, rater)


def merge_labels(study: Study, labels: Iterable[Label]) -> Counter[Change]:
    """Store labels that have their `log_hash`, all or none, and count what became of them.

    A label replaces its rater's earlier one, unless that came from a random draw and so was given blind. The new one is
    then kept beside it, as a correction. What a label leaves empty keeps its stored value.
    """
    changes: Counter[Change] = Counter()
    with study.transaction():
        names = {rater_key(name): name for name in reversed(list_raters(study))}
        for typed in labels:
            label = typed.model_copy(update={"rater": names.setdefault(rater_key(typed.rater), typed.rater)})
            held = _stored(study, label)
            merged = _merged(held, label) if held else label
            if merged == held:
                changes["unchanged"] += 1
                continue
            _write(study, merged)
            is_kept_beside = label.label not in (None, merged.label)
            changes["revised" if is_kept_beside else "updated" if held else "added"] += 1
    return changes


def _merged(held: Label, new: Label) -> Label:
    given = new.model_dump(exclude_defaults=True, exclude_none=True)
    if held.label and held.draw is not None and new.label not in (None, held.label):
        given |= {"label": held.label, "revised": new.revised or new.label}
    if held.draw is not None:
        given["draw"] = held.draw
    return held.model_copy(update=given)


def answer_draw(study: Study, run_id: str, rubric: Rubric, label: str | None, rater: str, seed: int) -> None:
    """Store the answer to a run that the queue offered. None skips it.

    If the rater has seen the run's verdicts, the answer is no blind label, and is stored as a correction.
    """
    with study.transaction() as db:
        held = held_label(study, run_id, rubric, rater)
        if not _is_answered(held):
            field = "revised" if has_seen(study, rater, str(held.log_hash)) else "label"
            answered = held.model_copy(update={"draw": seed} | ({field: label} if label else {}))
            _check_levels(answered, rubric)
            _write(study, answered)
            db.execute(f"UPDATE labels SET undoable = ({_KEY}) WHERE rater = :rater", answered.model_dump())
        elif label not in (None, held.label):
            # The same form was sent again, from the browser's history or a second tab.
            if held.is_skip or held == undoable_answer(study, rater):
                reopen(study, held)
                answer_draw(study, run_id, rubric, label, rater, seed)
            else:
                amend_label(study, run_id, rubric, rater, revised=label)


def amend_label(study: Study, run_id: str, rubric: Rubric, rater: str, **fields: str | bool | None) -> None:
    """Set or clear `revised`, `settled`, `note` or `withdrawn` on the rater's label. The first label stays."""
    with study.transaction():
        label = held_label(study, run_id, rubric, rater).model_copy(update=fields)
        _check_levels(label, rubric)
        if label.revised == label.label:
            label = label.model_copy(update={"revised": None})
        if "settled" in fields:
            settling = "(run_id, rubric, log_hash) = (:run_id, :rubric, :log_hash) AND settled IS NOT NULL"
            for earlier in _select(study, settling, label.model_dump()):
                _write(study, earlier.model_copy(update={"settled": None}))
        _write(study, label)


def undoable_answer(study: Study, rater: str) -> Label | None:
    """Return the rater's last answer, if they have opened no page with verdicts since they gave it."""
    return next(iter(_select(study, "rater = :rater AND undoable", {"rater": known_rater(study, rater)})), None)


def reopen(study: Study, label: Label) -> None:
    """Put a run back in the rater's queue. Only a skip, or the answer that is still undoable, can be taken back."""
    with study.transaction():
        if not label.is_skip and label != undoable_answer(study, label.rater):
            raise JudgeError("that label can no longer be undone blind; correct or withdraw it under Your labels")
        _write(study, label.model_copy(update={"label": None, "revised": None, "draw": None}))


def record_seen(study: Study, rater: str, run_ids: Sequence[str] = ()) -> None:
    """Record that the rater has opened a page with verdicts, and which runs it showed in full."""
    # Most pages change nothing, and so need not wait for the write lock.
    if not run_ids and undoable_answer(study, rater) is None:
        return
    with study.transaction() as db:
        db.execute("UPDATE labels SET undoable = 0 WHERE rater = ? AND undoable", (known_rater(study, rater),))
        db.executemany(
            "INSERT OR IGNORE INTO seen_logs SELECT ?, log_hash FROM runs WHERE run_id = ?",
            [(rater_key(rater), run_id) for run_id in run_ids],
        )


def has_seen(study: Study, rater: str, log_hash: str) -> bool:
    """Return whether the rater has opened this log with its verdicts."""
    query = "SELECT 1 FROM seen_logs WHERE (rater, log_hash) = (?, ?)"
    return study.db.execute(query, (rater_key(rater), log_hash)).fetchone() is not None


def remove_labels(study: Study, labels: Iterable[Label]) -> None:
    """Delete these stored labels, with their corrections and notes."""
    with study.transaction() as db:
        db.executemany(f"DELETE FROM labels WHERE {_KEY}", [label.model_dump() for label in labels])


def applies(rubric: Rubric, run: RunSummary) -> bool:
    """Return whether the run can be rated on the rubric. This never depends on the level that a judge gave."""
    if rubric.applies_to == "unresolved" and run.figures.get("resolved") != 0:
        return False
    rating = run.ratings.get(rubric.name)
    return rating is None or rating.status != "not_applicable"


def label_queue(
    study: Study, judge: ChosenJudge, rubric: Rubric, rater: str, seed: int = DEFAULT_SEED, where: Sequence[str] = ()
) -> list[str]:
    """Return the ids of the runs that this rater has neither labelled nor skipped, in the random order.

    Store the answers with `answer_draw`.
    """
    own = labels_by(study, rater)
    done = {(label.run_id, label.log_hash) for label in own if label.rubric == rubric.name and _is_answered(label)}
    order = random_order((run for run in select_runs(study, judge, Selection(where)) if applies(rubric, run)), seed)
    return [run.run_id for run in order if (run.run_id, run.log_hash) not in done]


def _is_answered(label: Label) -> bool:
    return label.label is not None or label.draw is not None


def _check_levels(label: Label, rubric: Rubric) -> None:
    if unknown := sorted(label.levels - set(rubric.level_names)):
        raise JudgeError(f"{unknown[0]!r} is no level of {rubric.name}; choose from {', '.join(rubric.level_names)}")


def _select(study: Study, condition: str, parameters: dict[str, object]) -> list[Label]:
    rows = study.db.execute(f"SELECT {_COLUMNS} FROM labels WHERE {condition}", parameters)
    return [Label(**dict(zip(Label.model_fields, row, strict=True))) for row in rows]


def _stored(study: Study, label: Label) -> Label | None:
    return next(iter(_select(study, _KEY, label.model_dump())), None)


def _write(study: Study, label: Label) -> None:
    """Store the label as it is, or delete its row if nothing is left in it."""
    if not (label.levels or label.note or _is_answered(label)):
        remove_labels(study, [label])
        return
    values = ", ".join(f":{name}" for name in Label.model_fields)
    study.db.execute(f"INSERT OR REPLACE INTO labels ({_COLUMNS}) VALUES ({values})", label.model_dump())
