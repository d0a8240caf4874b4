"""What a scoring would send and cost. Nothing is asked and no study is touched."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from judge.judging.prompts.questions import Question
from judge.judging.protocol import Judge, Spend
from judge.pipeline.inputs import RunInputs, awaited_results, started_ahead
from judge.pipeline.prepare import Prepared, prepare_source
from judge.pipeline.scoring import Setup, start_workers_and_judge
from judge.records import Rubric, Unreadable, digest
from judge.study import RunConflict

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


@dataclass
class DryRun:
    """What a scoring would read, send and cost."""

    judge: str
    runs: int = 0
    by_rubric: dict[str, Spend] = field(default_factory=dict)
    # Verdicts that would be unscored without a request, because the rubric cannot fit the window.
    cannot_fit: int = 0
    unreadable: list[Unreadable] = field(default_factory=list)

    @property
    def spend(self) -> Spend:
        """The total over all rubrics."""
        return sum(self.by_rubric.values(), Spend())


async def estimate_inputs(inputs: RunInputs, setup: Setup, prompts: Path | None = None) -> DryRun:
    """Estimate the requests and cost of scoring these runs. With `prompts`, write each question to that folder."""
    async with start_workers_and_judge(setup) as (workers, judge):
        estimate = DryRun(judge.identity.name, by_rubric={rubric.name: Spend() for rubric in setup.rubrics})
        work_for = setup.work_for(judge)
        started = started_ahead(
            inputs.sources(), lambda found: workers.submit(prepare_source, found, *work_for), workers
        )
        # By run id: where the run was found, and the hashes that a mere copy of it shares.
        taken: dict[str, tuple[str, tuple[str, str]]] = {}
        for source, work in started:
            for item in await awaited_results(source, work):
                if isinstance(item, Unreadable):
                    estimate.unreadable.append(item)
                    continue
                run, hashes = item.packed, (item.packed.log_hash, item.packed.inputs_hash)
                if run.run_id not in taken:
                    taken[run.run_id] = (run.origin, hashes)
                    _add(estimate, item, judge, setup.rubrics, prompts)
                elif hashes != taken[run.run_id][1]:
                    conflict = RunConflict(run.run_id, taken[run.run_id][0])
                    estimate.unreadable.append(Unreadable(place=run.origin, cause=str(conflict)))
                if estimate.runs == inputs.limit:
                    return estimate
    return estimate


def _add(estimate: DryRun, prepared: Prepared, judge: Judge, rubrics: Sequence[Rubric], prompts: Path | None) -> None:
    estimate.runs += 1
    estimate.cannot_fit += sum(verdict.status == "unscored" for verdict in prepared.verdicts.values())
    for rubric in rubrics:
        if prepared.case and (questions := prepared.questions.get(rubric.name)):
            estimate.by_rubric[rubric.name] += judge.estimate(prepared.case, rubric, questions)
            if prompts:
                write_prompts(prompts, prepared.packed.run_id, questions)
