"""What to audit against what: a label file, the study's own labels, another judge, or an earlier rubric."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from judge.errors import JudgeError
from judge.insight.audit.against_labels import against_labels
from judge.insight.audit.files import OTHER_JUDGE, LabelSet, read_labels
from judge.insight.audit.panel import Panel
from judge.insight.audit.results import Audit, JudgeAudit
from judge.insight.audit.scales import Scale
from judge.insight.wording import counted
from judge.study import ChosenJudge, Study, choose_judge, list_judges, rubric_versions
from judge.study.labels import list_labels


def audit(
    study: Study | None,
    labels: Path | None = None,
    *,
    judge: str | None = None,
    against: str | None = None,
    where: Sequence[str] = (),
) -> Audit:
    """Every judge, or the one named, against the labels in this file, or else those stored in the study.

    With `against`, or with no labels at all, the reference is another judge or an earlier version of a rubric.
    Where there is none either, the audit has no lines.
    """
    if labels is not None and against is not None:
        raise JudgeError("--against makes another judge the reference, in place of a label file: give only one")
    if labels is not None:
        return _audit_file(study, labels, judge, where)
    if study is None:
        raise JudgeError("an audit needs a label file or a study")
    panel = Panel(study, judge, where)
    stored = _stored_labels(study, panel)
    if against is None and stored.labels:
        return against_labels(stored, panel)
    others = [choose_judge(study, against)] if against else _counterparts(study, panel.chosen)
    return Audit(lines=tuple(line for other in others for line in _between(panel, other)), notes=tuple(stored.notes))


def _audit_file(study: Study | None, path: Path, judge: str | None, where: Sequence[str]) -> Audit:
    if study is None and where:
        raise JudgeError("--where needs a study, since a label file says nothing else about its runs")
    known = list_judges(study) if study else {}
    in_study = judge is not None and (judge in known or judge.rpartition("@")[0] in known)
    panel = Panel(study, judge if in_study else None, where) if study else None
    found = against_labels(read_labels(path, panel.scales if panel else {}), panel)
    if judge is None:
        return found
    names = {panel.chosen.name} if panel and in_study else {judge, judge.removeprefix(OTHER_JUDGE)}
    lines = tuple(line for line in found.lines if line.judge in names)
    if not lines and not in_study:
        judges = ", ".join(dict.fromkeys(line.judge for line in found.lines)) or "none"
        raise JudgeError(f"there is no judge {judge} to audit; there are: {judges}")
    return found.model_copy(update={"lines": lines})


def _stored_labels(study: Study, panel: Panel) -> LabelSet:
    given = [label for label in list_labels(study) if label.label]
    levels = {name: set(scale.levels) for name, scale in panel.scales.items()}
    usable = [label for label in given if set(str(label.label).split("|")) <= levels.get(label.rubric, set())]
    lost = f"Not used: {counted(len(given) - len(usable), 'stored label')} with a level that the rubric no longer has."
    return LabelSet(usable, panel.scales, {}, [lost] if len(usable) < len(given) else [])


def _counterparts(study: Study, chosen: ChosenJudge) -> list[ChosenJudge]:
    """Every other judge, and this one with the version that each of its rubrics had before."""
    if chosen.name is None:
        return []
    earlier = {
        name: other
        for name, versions in rubric_versions(study, chosen.name).items()
        if (other := next((rubric for rubric in versions if rubric.version != chosen.versions[name]), None))
    }
    others = (choose_judge(study, name) for name in list_judges(study) if name != chosen.name)
    return [*others, ChosenJudge(chosen.name, earlier)]


def _between(panel: Panel, other: ChosenJudge) -> Iterator[JudgeAudit]:
    """The chosen judge against the other, on each rubric where they are not one and the same."""
    for name, version in panel.chosen.versions.items():
        theirs = other.versions.get(name)
        if theirs is None or (other.name, theirs) == (panel.chosen.name, version):
            continue
        reference = str(other.name) if theirs == version else f"{other.name}@{theirs}"
        ratings = {run.run_id: run.ratings[name] for run in panel.rated_by(other) if name in run.ratings}
        given = {run_id: {reference: rating.level} for run_id, rating in ratings.items() if rating.level}
        line = panel.line(panel.chosen, name, reference, given, Scale.of(other.rubrics[name]))
        failed = sum(rating.status == "unscored" for rating in ratings.values())
        yield line.model_copy(update={"reference_unscored": failed})
