"""Audit a study's judges against a label file, the study's own labels, another judge or an earlier rubric."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from judge.errors import JudgeError
from judge.insight.audit.corrected import corrected_rates
from judge.insight.audit.diagnosis import Subject
from judge.insight.audit.judge_agreement import JudgeRatings, Matching, among_raters
from judge.insight.audit.label_files import OTHER_JUDGE, LabelSet, label_scales, read_labels, unknown_runs_note
from judge.insight.audit.results import PEOPLE, Audit, Disagreement, JudgeAudit
from judge.insight.audit.rubric_labels import RubricLabels
from judge.insight.audit.scales import Scale
from judge.insight.audit.votes import LabelsByRun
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
from judge.wording import counted

_OUTCOMES: dict[float | None, str] = {True: "resolved", False: "unresolved", None: "unknown"}


class StudyJudges:
    """The judges that an audit covers, with the study's runs and each judge's ratings of them."""

    def __init__(self, study: Study, judge: str | None, where: Sequence[str]) -> None:
        """Cover the named judge, or all of them. `where` is matched against the named or default judge's ratings."""
        self._study = study
        self.chosen = choose_judge(study, judge)
        self.audited = [choose_judge(study, name) for name in list_judges(study)] if judge is None else [self.chosen]
        self.scales = label_scales(study, self.chosen)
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
        return Subject(run.task_key, run.system, _OUTCOMES[run.figures.get("resolved")])

    def matching(self, judge: ChosenJudge, name: str, scale: Scale, given: LabelsByRun) -> Matching:
        """Match one judge's ratings on the named rubric with those of these labels whose runs the study holds."""
        answers = JudgeRatings(judge.by_rubric[name], Scale.of(judge.rubrics[name]), self.ratings(judge, name))
        held = {run_id: labels for run_id, labels in given.items() if run_id in self.runs}
        return Matching(held, scale, answers, self.subject)

    def line(self, judge: ChosenJudge, name: str, reference: str, given: LabelsByRun, scale: Scale) -> JudgeAudit:
        """Audit one judge on the named rubric against these labels, adding its evidence where they disagree."""
        line = self.matching(judge, name, scale, given).line(name, reference)
        return line.model_copy(
            update={
                "rubric_version": judge.versions[name],
                "proxy": name in judge.proxies,
                "unmatched": len(given.keys() - self.runs.keys()),
                "disagreements": tuple(self._explained(judge, name, each) for each in line.disagreements),
            }
        )

    def _explained(self, judge: ChosenJudge, rubric: str, disagreement: Disagreement) -> Disagreement:
        verdict = get_review(self._study, disagreement.run_id, judge).verdicts.get(rubric)
        if not isinstance(verdict, Rated):
            return disagreement
        return disagreement.model_copy(update={"reason": verdict.reason, "evidence": verdict.evidence})


def against_labels(found: LabelSet, judges: StudyJudges | None, rubrics: Sequence[str], *, revised: bool) -> Audit:
    """Audit the study's judges, and any other tools' judges in the label set, against its labels."""
    by_rubric = defaultdict(list)
    for label in found.labels:
        if (judges is None or label.run_id not in judges.left_out) and (not rubrics or label.rubric in rubrics):
            by_rubric[label.rubric].append(label)
    in_order = sorted(by_rubric, key=[*(judges.scales if judges else ()), *by_rubric].index)
    audits = [_RubricAudit(name, by_rubric[name], found, judges, revised=revised) for name in in_order]
    lines = tuple(line for each in audits for line in each.lines())
    idle = [each for each in audits if each.given and all(line.rubric != each.name for line in lines)]
    notes = [
        f"No judge or second rater has rated {each.name}, so its labels on {counted(len(each.given), 'run')} "
        "are not used."
        for each in idle
    ]
    if judges and any(line.unmatched for line in lines):
        notes.append(unknown_runs_note({run_id for each in audits for run_id in each.given} - judges.runs.keys()))
    return Audit(lines=lines, notes=(*found.notes, *notes), revised=revised)


class _RubricAudit:
    """The audit of every judge of one rubric against its labels."""

    def __init__(
        self, name: str, labels: Sequence[Label], found: LabelSet, judges: StudyJudges | None, *, revised: bool
    ) -> None:
        self.name, self._scale, self._tasks, self._judges = name, found.scales[name], found.tasks, judges
        self._revised = revised
        self._labels = RubricLabels([label for label in labels if not self._is_stale(label)])
        self.given = self._labels.counted(revised=revised)
        stale = [label for label in labels if label.label and self._is_stale(label)]
        self._stale = len({label.run_id for label in stale if label.rater not in self._labels.tools} - set(self.given))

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
        if not (self.given or self._stale or self._labels.revised):
            return []
        # Raters are measured against each other on their own labels, which no settlement overrides.
        own = self._labels.by_rater(revised=self._revised)
        ceiling = among_raters(own, self._scale, self._subject)
        lines = [*self._study_lines(), *self._tool_lines()]
        shared: dict[str, Any] = {
            "stale": self._stale,
            "raters": tuple(sorted({rater for labels in own.values() for rater in labels})),
            "settled": len(self._labels.settlements(revised=self._revised)),
            "revised": self._labels.revised,
            "withdrawn": self._labels.withdrawn,
        }
        if ceiling and not lines:
            return [JudgeAudit(**dict(ceiling), **shared, rubric=self.name, judge=PEOPLE, reference=PEOPLE)]
        return [line.model_copy(update=shared | {"ceiling": ceiling}) for line in lines]

    def _study_lines(self) -> Iterator[JudgeAudit]:
        if self._judges is None:
            return
        for judge in self._judges.audited:
            if rubric := judge.rubrics.get(self.name):
                line = self._judges.line(judge, self.name, self._labels.reference, self.given, self._scale)
                if line.reference == PEOPLE:
                    draws = self._labels.draws(revised=self._revised)
                    rates = corrected_rates(rubric, self._judges.rated_by(judge), self.given, draws)
                    line = line.model_copy(update={"corrected": rates})
                yield self._with_raters(line, partial(self._judges.matching, judge, self.name, self._scale))

    def _tool_lines(self) -> Iterator[JudgeAudit]:
        taken = {judge.name for judge in self._judges.audited} if self._judges else ()
        for tool, ratings in self._labels.tools.items():
            name = tool.removeprefix(OTHER_JUDGE)
            # A file cannot say why a judge has no answer, so each one that is missing counts as its failure.
            answered = dict.fromkeys(self.given, Rating("unscored", None)) | ratings
            answers = JudgeRatings(tool if name in taken else name, self._scale, answered)
            match = partial(Matching, scale=self._scale, answers=answers, subject=self._subject)
            yield self._with_raters(match(self.given).line(self.name, self._labels.reference), match)

    def _with_raters(self, line: JudgeAudit, match: Callable[[LabelsByRun], Matching]) -> JudgeAudit:
        """Add each rater's own agreement and labels to a line, and the agreement after their corrections."""
        if line.reference != PEOPLE:
            return line
        reviewed = self._labels.counted(revised=True)
        return line.model_copy(
            update={
                "by_rater": match(self._labels.by_rater(revised=self._revised)).by_rater(),
                "after_review": match(reviewed).kappa() if reviewed != self.given else None,
                "disagreements": tuple(map(self._with_labels, line.disagreements)),
                "other_ties": tuple(map(self._with_labels, line.other_ties)),
            }
        )

    def _with_labels(self, disagreement: Disagreement) -> Disagreement:
        return disagreement.model_copy(update={"labels": tuple(self._labels.by_run[disagreement.run_id])})


def audit(
    study: Study | None,
    labels: Path | None = None,
    *,
    judge: str | None = None,
    against: str | None = None,
    where: Sequence[str] = (),
    rubrics: Sequence[str] = (),
    revised: bool = False,
) -> Audit:
    """Audit every judge, or the one named, against the labels in this file or else those stored in the study.

    With `against`, or with no labels at all, the reference is another judge or an earlier version of a rubric. Where
    there is none either, the audit has no lines. With `revised`, corrections that were made after seeing the verdict
    take the place of the first labels.
    """
    if labels is not None and against is not None:
        raise JudgeError("--against makes another judge the reference, in place of a label file: give only one")
    if labels is not None:
        return _audit_file(study, labels, judge, where, rubrics, revised=revised)
    if study is None:
        raise JudgeError("an audit needs a label file or a study")
    judges = StudyJudges(study, judge, where)
    stored = _stored_labels(study, judges)
    if against is None and any(label.levels and not label.withdrawn for label in stored.labels):
        return against_labels(stored, judges, rubrics, revised=revised)
    others = [choose_judge(study, against)] if against else _counterparts(study, judges.chosen)
    lines = tuple(line for other in others for line in _between(judges, other) if not rubrics or line.rubric in rubrics)
    return Audit(lines=lines, notes=tuple(stored.notes))


def _audit_file(
    study: Study | None, path: Path, judge: str | None, where: Sequence[str], rubrics: Sequence[str], *, revised: bool
) -> Audit:
    if study is None and where:
        raise JudgeError("--where needs a study, since a label file says nothing else about its runs")
    known = list_judges(study) if study else {}
    in_study = judge is not None and (judge in known or judge.rpartition("@")[0] in known)
    judges = StudyJudges(study, judge if in_study else None, where) if study else None
    found = against_labels(read_labels(path, judges.scales if judges else {}), judges, rubrics, revised=revised)
    if judge is None:
        return found
    names = {judges.chosen.name} if judges and in_study else {judge, judge.removeprefix(OTHER_JUDGE)}
    lines = tuple(line for line in found.lines if line.judge in names)
    if not lines and not in_study:
        choices = ", ".join(dict.fromkeys(line.judge for line in found.lines)) or "none"
        raise JudgeError(f"there is no judge {judge} to audit; there are: {choices}")
    return found.model_copy(update={"lines": lines})


def _stored_labels(study: Study, judges: StudyJudges) -> LabelSet:
    given = [label for label in list_labels(study) if label.levels or label.note]
    levels = {name: set(scale.levels) for name, scale in judges.scales.items()}
    usable = [label for label in given if label.rubric in levels and label.levels <= levels[label.rubric]]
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
        gaps = {
            f"reference_{status}": tuple(run_id for run_id, rating in ratings.items() if rating.status == status)
            for status in ("unscored", "undetermined")
        }
        counts = {gap: len(run_ids) for gap, run_ids in gaps.items()}
        yield line.model_copy(update={**counts, "counted_runs": line.counted_runs | gaps})
