"""Audit a study's judges against a label file, the study's own labels, another judge or an earlier rubric."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from judge.errors import JudgeError
from judge.insight.audit.corrected import corrected_rates
from judge.insight.audit.diagnosis import Subject
from judge.insight.audit.judge_agreement import JudgeRatings, LabelsByRun, among_raters, judge_line
from judge.insight.audit.label_files import OTHER_JUDGE, LabelSet, read_labels
from judge.insight.audit.results import PEOPLE, Audit, Disagreement, JudgeAudit
from judge.insight.audit.scales import Scale
from judge.records import Rated
from judge.study import (
    ChosenJudge,
    Rating,
    RunSummary,
    Selection,
    Study,
    choose_judge,
    get_review,
    list_judges,
    rubric_versions,
    select_runs,
)
from judge.study.judges import as_scored
from judge.study.labels import Label, list_labels
from judge.wording import counted, listed

_OUTCOMES: dict[float | None, str] = {True: "resolved", False: "unresolved", None: "unknown"}


class StudyJudges:
    """The judges that an audit covers, with the study's runs and each judge's ratings of them."""

    def __init__(self, study: Study, judge: str | None, where: Sequence[str]) -> None:
        """Cover the named judge, or all of them. `where` is matched against the named or default judge's ratings."""
        self._study = study
        self.chosen = choose_judge(study, judge)
        everyone = [choose_judge(study, name) for name in list_judges(study)]
        self.audited = everyone if judge is None else [self.chosen]
        self.scales = {
            name: Scale.of(rubric) for each in [*everyone[::-1], self.chosen] for name, rubric in each.rubrics.items()
        }
        self.runs = {run.run_id: run for run in select_runs(study, self.chosen)}
        matching = select_runs(study, self.chosen, Selection(where)) if where else self.runs.values()
        self.left_out = set(self.runs) - {run.run_id for run in matching}
        self._rated: dict[tuple[str | None, ...], list[RunSummary]] = {}

    def rated_by(self, judge: ChosenJudge) -> list[RunSummary]:
        """Return the runs that match `--where`, with this judge's ratings."""
        key = (*judge.by_rubric.values(), *judge.versions.values(), *judge.served.values())
        if key not in self._rated:
            runs = self.runs.values() if judge == self.chosen else select_runs(self._study, judge)
            self._rated[key] = [run for run in runs if run.run_id not in self.left_out]
        return self._rated[key]

    def ratings(self, judge: ChosenJudge, rubric: str) -> dict[str, Rating]:
        """Return the judge's ratings on one rubric, by run id."""
        return {run.run_id: run.ratings[rubric] for run in self.rated_by(judge) if rubric in run.ratings}

    def subject(self, run_id: str) -> Subject:
        """Return a run's task, system and outcome."""
        run = self.runs[run_id]
        return Subject(run.task_id, run.system, _OUTCOMES[run.figures.get("resolved")])

    def line(self, judge: ChosenJudge, name: str, reference: str, given: LabelsByRun, scale: Scale) -> JudgeAudit:
        """Audit one judge on the named rubric against these labels, adding its evidence where they disagree."""
        rubric = judge.rubrics[name]
        answers = JudgeRatings(judge.by_rubric[name], Scale.of(rubric), self.ratings(judge, name))
        held = {run_id: labels for run_id, labels in given.items() if run_id in self.runs}
        line = judge_line(name, reference, held, scale, answers, self.subject)
        return line.model_copy(
            update={
                "rubric_version": rubric.version,
                "proxy": name in judge.proxies,
                "unmatched": len(given) - len(held),
                "disagreements": tuple(self._explained(judge, name, each) for each in line.disagreements),
            }
        )

    def _explained(self, judge: ChosenJudge, rubric: str, disagreement: Disagreement) -> Disagreement:
        verdict = get_review(self._study, disagreement.run_id, judge).verdicts.get(rubric)
        if not isinstance(verdict, Rated):
            return disagreement
        return disagreement.model_copy(update={"reason": verdict.reason, "evidence": verdict.evidence})


def against_labels(found: LabelSet, judges: StudyJudges | None) -> Audit:
    """Audit the study's judges, and any other tools' judges in the label set, against its labels."""
    by_rubric = defaultdict(list)
    for label in found.labels:
        if judges is None or label.run_id not in judges.left_out:
            by_rubric[label.rubric].append(label)
    in_order = sorted(by_rubric, key=[*(judges.scales if judges else ()), *by_rubric].index)
    rubrics = [_RubricLabels(name, by_rubric[name], found, judges) for name in in_order]
    lines = tuple(line for rubric in rubrics for line in rubric.lines())
    idle = [rubric for rubric in rubrics if rubric.given and all(line.rubric != rubric.name for line in lines)]
    notes = [
        f"No judge or second rater has rated {rubric.name}, so its labels on {counted(len(rubric.given), 'run')} "
        "are not used."
        for rubric in idle
    ]
    return Audit(lines=lines, notes=(*found.notes, *notes, *_unknown_run_notes(lines, rubrics, judges)))


def _unknown_run_notes(
    lines: Sequence[JudgeAudit], rubrics: Sequence["_RubricLabels"], judges: StudyJudges | None
) -> list[str]:
    """Return a note on the labelled runs that the study does not hold, if there are any."""
    if judges is None or not any(line.unmatched for line in lines):
        return []
    ids = sorted({run_id for rubric in rubrics for run_id in rubric.given} - set(judges.runs))
    return [f"The study lacks {counted(len(ids), 'labelled run')}, such as {listed(ids[:3])}. An id is SYSTEM/TASK."]


class _RubricLabels:
    """One rubric's labels, sorted into the reference and other tools' judges."""

    def __init__(self, name: str, labels: Sequence[Label], found: LabelSet, judges: StudyJudges | None) -> None:
        self.name, self._scale, self._tasks, self._judges = name, found.scales[name], found.tasks, judges
        filled = [label for label in labels if label.label]
        current = [label for label in filled if not self._is_stale(label)]
        tools = sorted({label.rater for label in labels if label.rater.startswith(OTHER_JUDGE)})
        # Where no person rated, the first of the other tools is the reference.
        people = any(label.rater not in tools for label in filled)
        self._reference = PEOPLE if people or not tools else tools[0]
        self._tools: dict[str, dict[str, Rating]] = {tool: {} for tool in tools if tool != self._reference}
        self.given: dict[str, dict[str, str]] = {}
        self._draws: dict[int, set[str]] = {}
        for label in current:
            if label.draw is not None:
                self._draws.setdefault(label.draw, set()).add(label.run_id)
            if label.rater in self._tools:
                self._tools[label.rater][label.run_id] = Rating("rated", label.label)
            else:
                self.given.setdefault(label.run_id, {})[label.rater] = str(label.label)
        self._stale = len({label.run_id for label in filled if label.rater not in self._tools} - set(self.given))

    def _is_stale(self, label: Label) -> bool:
        """Return whether the label was given for a different log than the study now holds for that run."""
        run = self._judges.runs.get(label.run_id) if self._judges else None
        return run is not None and not run.log_hash.startswith(label.log_hash or "")

    def _subject(self, run_id: str) -> Subject:
        if self._judges and run_id in self._judges.runs:
            return self._judges.subject(run_id)
        system, _, task = run_id.rpartition("/")
        return Subject(self._tasks.get(run_id, task.partition("~")[0]), system or None, None)

    def lines(self) -> list[JudgeAudit]:
        """Return a line for each judge or, if there is no judge, one for the agreement among the raters."""
        if not self.given and not self._stale:
            return []
        ceiling = among_raters(self.given, self._scale, self._subject)
        lines = [*self._study_lines(), *self._tool_lines()]
        raters = tuple(sorted({rater for labels in self.given.values() for rater in labels}))
        shared: dict[str, Any] = {"stale": self._stale, "raters": raters}
        if ceiling and not lines:
            return [JudgeAudit(**dict(ceiling), **shared, rubric=self.name, judge=PEOPLE, reference=PEOPLE)]
        return [line.model_copy(update=shared | {"ceiling": ceiling}) for line in lines]

    def _study_lines(self) -> Iterator[JudgeAudit]:
        if self._judges is None:
            return
        for judge in self._judges.audited:
            if rubric := judge.rubrics.get(self.name):
                line = self._judges.line(judge, self.name, self._reference, self.given, self._scale)
                if self._reference == PEOPLE:
                    rates = corrected_rates(rubric, self._judges.rated_by(judge), self.given, self._draws)
                    line = line.model_copy(update={"corrected": rates})
                yield line

    def _tool_lines(self) -> Iterator[JudgeAudit]:
        taken = {judge.name for judge in self._judges.audited} if self._judges else ()
        for tool, ratings in self._tools.items():
            name = tool.removeprefix(OTHER_JUDGE)
            # A file cannot say why a judge has no answer, so each one that is missing counts as its failure.
            answered = dict.fromkeys(self.given, Rating("unscored", None)) | ratings
            answers = JudgeRatings(tool if name in taken else name, self._scale, answered)
            yield judge_line(self.name, self._reference, self.given, self._scale, answers, self._subject)


def audit(
    study: Study | None,
    labels: Path | None = None,
    *,
    judge: str | None = None,
    against: str | None = None,
    where: Sequence[str] = (),
) -> Audit:
    """Audit every judge, or the one named, against the labels in this file or else those stored in the study.

    With `against`, or with no labels at all, the reference is another judge or an earlier version of a rubric. Where
    there is none either, the audit has no lines.
    """
    if labels is not None and against is not None:
        raise JudgeError("--against makes another judge the reference, in place of a label file: give only one")
    if labels is not None:
        return _audit_file(study, labels, judge, where)
    if study is None:
        raise JudgeError("an audit needs a label file or a study")
    judges = StudyJudges(study, judge, where)
    stored = _stored_labels(study, judges)
    if against is None and stored.labels:
        return against_labels(stored, judges)
    others = [choose_judge(study, against)] if against else _counterparts(study, judges.chosen)
    return Audit(lines=tuple(line for other in others for line in _between(judges, other)), notes=tuple(stored.notes))


def _audit_file(study: Study | None, path: Path, judge: str | None, where: Sequence[str]) -> Audit:
    if study is None and where:
        raise JudgeError("--where needs a study, since a label file says nothing else about its runs")
    known = list_judges(study) if study else {}
    in_study = judge is not None and (judge in known or judge.rpartition("@")[0] in known)
    judges = StudyJudges(study, judge if in_study else None, where) if study else None
    found = against_labels(read_labels(path, judges.scales if judges else {}), judges)
    if judge is None:
        return found
    names = {judges.chosen.name} if judges and in_study else {judge, judge.removeprefix(OTHER_JUDGE)}
    lines = tuple(line for line in found.lines if line.judge in names)
    if not lines and not in_study:
        choices = ", ".join(dict.fromkeys(line.judge for line in found.lines)) or "none"
        raise JudgeError(f"there is no judge {judge} to audit; there are: {choices}")
    return found.model_copy(update={"lines": lines})


def _stored_labels(study: Study, judges: StudyJudges) -> LabelSet:
    given = [label for label in list_labels(study) if label.label]
    levels = {name: set(scale.levels) for name, scale in judges.scales.items()}
    usable = [label for label in given if set(str(label.label).split("|")) <= levels.get(label.rubric, set())]
    lost = f"Not used: {counted(len(given) - len(usable), 'stored label')} with a level that the rubric no longer has."
    return LabelSet(usable, judges.scales, {}, [lost] if len(usable) < len(given) else [])


def _counterparts(study: Study, chosen: ChosenJudge) -> list[ChosenJudge]:
    """Return every other judge, and the chosen one with the previous version of each of its rubrics."""
    if chosen.name is None:
        return []
    earlier = {
        name: other
        for name, versions in rubric_versions(study, chosen.name).items()
        if name in chosen.versions
        and name not in chosen.others
        and (other := next((rubric for rubric in versions if rubric.version != chosen.versions[name]), None))
    }
    others = (choose_judge(study, name) for name in list_judges(study))
    return [*others, as_scored(study, ChosenJudge(chosen.name, earlier))]


def _between(judges: StudyJudges, other: ChosenJudge) -> Iterator[JudgeAudit]:
    """Audit the chosen judge against the other, on each shared rubric where the judge or the version differs."""
    for name, version in judges.chosen.versions.items():
        theirs = other.versions.get(name)
        if theirs is None or (other.name, theirs) == (judges.chosen.by_rubric[name], version):
            continue
        reference = str(other.name) if theirs == version else f"{other.name}@{theirs}"
        ratings = judges.ratings(other, name)
        given = {run_id: {reference: rating.level} for run_id, rating in ratings.items() if rating.level}
        line = judges.line(judges.chosen, name, reference, given, Scale.of(other.rubrics[name]))
        failed = sum(rating.status == "unscored" for rating in ratings.values())
        yield line.model_copy(update={"reference_unscored": failed})
