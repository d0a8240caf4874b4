"""Studies made from plain numbers, with no logs behind them."""

from judge.judging.rubrics import load_rubrics
from judge.records import (
    Case,
    Efficiency,
    Evidence,
    Facts,
    Finding,
    JudgeIdentity,
    NotApplicable,
    PatchFacts,
    ProcessFacts,
    Rated,
    Undetermined,
    Unscored,
    digest,
)
from judge.study import Study, enrol_judge, pack, put_run, put_verdicts
from tests.builders import make_run

RUBRICS = {rubric.name: rubric for rubric in load_rubrics()}


def found(kind, name=None, wasted_steps=None, quote="the line that shows it"):
    """The `process` of a run with one finding."""
    evidence = (Evidence(step=2, quote=quote),)
    finding = Finding(kind=kind, steps=(2,), detail="", name=name, evidence=evidence, wasted_steps=wasted_steps)
    return {"findings": (finding,)}


class Staged:
    """An open study. Runs are added with their figures, and rated by the judge last enrolled."""

    def __init__(self, path):
        self.study = Study(path, create=True)
        self.study.db.execute("PRAGMA synchronous = OFF")
        self._inputs = {}
        self.enrol("model")

    def enrol(self, judge, *rubrics):
        self.judge = enrol_judge(self.study, JudgeIdentity(name=judge), rubrics or list(RUBRICS.values()))

    def add(
        self,
        system,
        task,
        resolved=None,
        *,
        attempt=None,
        log="first",
        checks=1,
        checked=None,
        about=None,
        process=None,
        patch=None,
        run=None,
        calls=(),
        **fields,
    ):
        """Keywords are levels by rubric, or else fields of the run's efficiency. `about` describes the task.

        `process`, `patch` and `run` hold fields of those records, and `calls` the run's steps.
        """
        levels = {name: fields.pop(name) for name in list(fields) if name in self.judge.rubrics}
        run = make_run(*calls, system=system, task_id=f"t{task}", resolved=resolved, attempt=attempt, **(run or {}))
        described = run.task.model_copy(update=about)
        run = run.model_copy(update={"task": described, "log_hash": digest([system, task, attempt, log])})
        facts = Facts(
            efficiency=Efficiency(**fields),
            patch=PatchFacts(**{"status": "missing"} | (patch or {})),
            process=ProcessFacts(checks=checks, checked_after_last_edit=checked, **(process or {})),
            actions=(),
        )
        packed = pack(Case(run=run, facts=facts))
        put_run(self.study, packed)
        self._inputs[run.run_id] = packed.inputs_hash
        self.rate(run.run_id, **levels)
        return run.run_id

    def rate(self, run_id, proxy=False, **levels):
        verdicts = {name: self._verdict(name, level, proxy) for name, level in levels.items()}
        put_verdicts(self.study, run_id, self._inputs[run_id], self.judge.name, verdicts)

    def _verdict(self, rubric, level, proxy):
        common = {"judge": self.judge.name, "rubric_version": self.judge.versions[rubric]}
        if level == "unscored":
            return Unscored(error="no quote checked out", **common)
        if level == "undetermined":
            return Undetermined(reason="the facts do not tell", **common)
        if level == "not_applicable":
            return NotApplicable(reason="nothing to rate", **common)
        evidence = (Evidence(step=3, quote="the telling line"),)
        return Rated(level=level, reason=f"it looks {level}", evidence=evidence, proxy=proxy, **common)

    def pair(self, both=0, neither=0, only_a=0, only_b=0):
        """Systems a and b, with these outcomes on their shared tasks."""
        outcomes = [(True, True)] * both + [(False, False)] * neither
        for task, (a, b) in enumerate(outcomes + [(True, False)] * only_a + [(False, True)] * only_b):
            self.add("a", task, a)
            self.add("b", task, b)
