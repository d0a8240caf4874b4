"""What a scoring would send and cost. Nothing is asked or stored."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from judge.judging.planned_question import Questions
from judge.judging.protocol import Judge, Spend
from judge.pipeline.inputs import Inputs, find_sources
from judge.pipeline.intake import Intake, Taken
from judge.pipeline.scorer import Setup, start_workers_and_judge
from judge.prepare import Prepared
from judge.records import Rubric, Unreadable, digest
from judge.study.database import open_if_present
from judge.study.reviews import held_verdicts

_LONGEST_NAME = 120


def write_prompts(folder: Path, run_id: str, questions: Questions) -> None:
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


@dataclass
class DryRun:
    """What a scoring would read, send and cost."""

    judge: str
    runs: int = 0
    by_rubric: dict[str, Spend] = field(default_factory=dict)
    # Verdicts that would be unscored without a request, because the rubric cannot fit the window.
    cannot_fit: int = 0
    unreadable: list[Unreadable] = field(default_factory=list)
    # The rubrics that were asked for, and that this judge cannot rate.
    left_out: list[str] = field(default_factory=list)

    @property
    def spend(self) -> Spend:
        """The total over all rubrics."""
        return sum(self.by_rubric.values(), Spend())


async def estimate_inputs(inputs: Inputs, setup: Setup, prompts: Path | None = None) -> DryRun:
    """Estimate the requests and cost of scoring these runs. With `prompts`, write each question to that folder."""
    setup, left_out = setup.split_rubrics()
    sources = find_sources(inputs, setup.study)
    async with start_workers_and_judge(setup) as (workers, judge):
        estimate = DryRun(judge.identity.name, by_rubric={rubric.name: Spend() for rubric in setup.rubrics})
        with open_if_present(setup.study) as study:
            intake = Intake(study, workers, setup.work_for(judge), inputs.limit)
            async for taken in intake.take(sources):
                assert isinstance(taken, Taken)
                run = taken.prepared.packed
                held = held_verdicts(study, run.run_id, run.inputs_hash, setup.judge_in(study, judge)) if study else {}
                _add(estimate, taken.prepared, held, judge, setup.rubrics, prompts)
    estimate.unreadable, estimate.left_out = intake.unreadable, left_out
    return estimate


def _add(
    estimate: DryRun,
    prepared: Prepared,
    held: Collection[str],
    judge: Judge,
    rubrics: Sequence[Rubric],
    prompts: Path | None,
) -> None:
    """Add one run to the estimate. The rubrics in `held` have their verdicts in the study, and count as cached."""
    estimate.runs += 1
    estimate.cannot_fit += sum(verdict.status == "unscored" for verdict in prepared.verdicts.values())
    for rubric in rubrics:
        if prepared.subject and (questions := prepared.questions.get(rubric.name)):
            is_held = rubric.name in held
            spend = Spend(cache_hits=len(questions)) if is_held else judge.estimate(prepared.subject, rubric, questions)
            estimate.by_rubric[rubric.name] += spend
            if prompts:
                write_prompts(prompts, prepared.packed.run_id, questions)
