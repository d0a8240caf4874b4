"""People's labels, and the queue of runs that are offered for labelling."""

from collections.abc import Sequence

from judge.errors import JudgeError
from judge.records import Record, Rubric
from judge.study.database import Study
from judge.study.judges import ChosenJudge
from judge.study.queries import RunSummary, select_runs
from judge.study.runs import UnknownRun
from judge.study.sampling import DEFAULT_SEED, random_order
from judge.study.selection import Selection


class Label(Record):
    """One person's rating of one run on one rubric."""

    run_id: str
    rubric: str
    rater: str
    # The hash of the log that the rater saw, or its start. None where a label file does not say.
    log_hash: str | None = None
    # A level, or several joined by `|`. None where the rater skipped the run.
    label: str | None
    # The seed of the random order that offered the run. None where the rater chose it.
    draw: int | None = None


def put_label(
    study: Study, run_id: str, rubric: Rubric, label: str | None, rater: str, draw: int | None = None
) -> Label:
    """Store a label for the run's present log, in place of this rater's earlier one. None records a skip."""
    if label is not None and not set(label.split("|")) <= set(rubric.level_names):
        raise JudgeError(f"{label!r} is no level of {rubric.name}; choose from {', '.join(rubric.level_names)}")
    with study.transaction() as db:
        held = db.execute("SELECT log_hash FROM runs WHERE run_id = ?", (run_id,)).fetchone()
        if held is None:
            raise UnknownRun(study, run_id)
        stored = Label(run_id=run_id, rubric=rubric.name, rater=rater, log_hash=held[0], label=label, draw=draw)
        db.execute(
            "INSERT INTO labels VALUES (:run_id, :rubric, :rater, :log_hash, :label, :draw) ON CONFLICT DO UPDATE"
            " SET label = coalesce(:label, label), draw = coalesce(:draw, draw)",
            stored.model_dump(),
        )
    return stored


def list_labels(study: Study, run_id: str | None = None) -> list[Label]:
    """Return every stored label, or one run's. This includes skips, and labels of removed runs and earlier logs."""
    fields = list(Label.model_fields)
    rows = study.db.execute(
        f"SELECT {', '.join(fields)} FROM labels WHERE :id IS NULL OR run_id = :id ORDER BY 1, 2, 3, 4", {"id": run_id}
    )
    return [Label(**dict(zip(fields, row, strict=True))) for row in rows]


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

    Store their labels with `draw=seed`.
    """
    done = set(
        study.db.execute("SELECT run_id, log_hash FROM labels WHERE rubric = ? AND rater = ?", (rubric.name, rater))
    )
    order = random_order((run for run in select_runs(study, judge, Selection(where)) if applies(rubric, run)), seed)
    return [run.run_id for run in order if (run.run_id, run.log_hash) not in done]
