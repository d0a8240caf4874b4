"""What a scoring would send and cost. Nothing is asked and no study is touched."""

from dataclasses import dataclass, field
from pathlib import Path

from judge.judging.model.money import Spend
from judge.judging.model.prompt_files import write_prompts
from judge.pipeline.inputs import Inputs, awaited_results, started_ahead
from judge.pipeline.prepare import Prepared, prepare_source
from judge.pipeline.scorer import Machinery, Setup, start_machinery
from judge.records import Unreadable
from judge.study import RunConflict


@dataclass
class Estimate:
    judge: str
    runs: int = 0
    spend: Spend = field(default_factory=Spend)
    # Verdicts that would be unscored without a request, because the rubric cannot fit the window.
    cannot_fit: int = 0
    unreadable: list[Unreadable] = field(default_factory=list)


async def estimate_inputs(inputs: Inputs, setup: Setup, prompts: Path | None = None) -> Estimate:
    """With `prompts`, each question is also written to that folder."""
    async with start_machinery(setup) as machinery:
        estimate = Estimate(machinery.identity.name)
        workers, plan = machinery.workers, machinery.plan
        started = started_ahead(inputs.sources(), lambda found: workers.submit(prepare_source, found, plan), workers)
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
                    _add(estimate, item, machinery, prompts)
                elif hashes != taken[run.run_id][1]:
                    conflict = RunConflict(run.run_id, taken[run.run_id][0])
                    estimate.unreadable.append(Unreadable(place=run.origin, cause=str(conflict)))
                if estimate.runs == inputs.limit:
                    return estimate
    return estimate


def _add(estimate: Estimate, prepared: Prepared, machinery: Machinery, prompts: Path | None) -> None:
    estimate.runs += 1
    estimate.cannot_fit += sum(verdict.status == "unscored" for verdict in prepared.verdicts.values())
    for rubric in machinery.plan.rubrics:
        if machinery.model and prepared.case and (questions := prepared.questions.get(rubric.name)):
            estimate.spend += machinery.model.estimate(prepared.case, rubric, questions)
            if prompts:
                write_prompts(prompts, prepared.packed.run_id, questions)
