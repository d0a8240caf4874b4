"""Every judge against people's labels, rubric by rubric."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from judge.insight.audit.corrected import corrected_rates
from judge.insight.audit.diagnosis import Subject
from judge.insight.audit.files import OTHER_JUDGE, LabelSet
from judge.insight.audit.lines import Answers, among_raters, judge_line, people_line
from judge.insight.audit.panel import Panel
from judge.insight.audit.results import PEOPLE, Audit, JudgeAudit
from judge.insight.wording import counted, listed
from judge.study import Rating
from judge.study.labels import Label


def against_labels(found: LabelSet, panel: Panel | None) -> Audit:
    by_rubric = defaultdict(list)
    for label in found.labels:
        if panel is None or label.run_id not in panel.left_out:
            by_rubric[label.rubric].append(label)
    in_order = sorted(by_rubric, key=[*(panel.scales if panel else ()), *by_rubric].index)
    rubrics = [_Rubric(name, by_rubric[name], found, panel) for name in in_order]
    lines = tuple(line for rubric in rubrics for line in rubric.lines())
    idle = [rubric for rubric in rubrics if rubric.given and all(line.rubric != rubric.name for line in lines)]
    notes = [
        f"No judge or second rater has rated {rubric.name}, so its labels on {counted(len(rubric.given), 'run')} "
        "are not used."
        for rubric in idle
    ]
    return Audit(lines=lines, notes=(*found.notes, *notes, *_strangers(lines, rubrics, panel)))


def _strangers(lines: Sequence[JudgeAudit], rubrics: Sequence["_Rubric"], panel: Panel | None) -> list[str]:
    if panel is None or not any(line.unmatched for line in lines):
        return []
    ids = sorted({run_id for rubric in rubrics for run_id in rubric.given} - set(panel.runs))
    return [f"The study lacks {counted(len(ids), 'labelled run')}, such as {listed(ids[:3])}. An id is SYSTEM/TASK."]


class _Rubric:
    """One rubric's labels, sorted into the reference and other tools' judges."""

    def __init__(self, name: str, labels: Sequence[Label], found: LabelSet, panel: Panel | None) -> None:
        self.name, self._found, self._panel = name, found, panel
        filled = [label for label in labels if label.label]
        current = [label for label in filled if not self._is_stale(label)]
        tools = sorted({label.rater for label in labels if label.rater.startswith(OTHER_JUDGE)})
        # Where no person rated, the first of the other tools is the reference.
        people = any(label.rater not in tools for label in filled)
        self._reference = PEOPLE if people or not tools else tools[0]
        self._tools: dict[str, dict[str, Rating]] = {tool: {} for tool in tools if tool != self._reference}
        self.given: dict[str, dict[str, str]] = {}
        for label in current:
            if label.rater in self._tools:
                self._tools[label.rater][label.run_id] = Rating("rated", label.label)
            else:
                self.given.setdefault(label.run_id, {})[label.rater] = str(label.label)
        self._stale = len({label.run_id for label in filled if label.rater not in self._tools} - set(self.given))
        self._draws: dict[int, set[str]] = {}
        for label in current:
            if label.draw is not None:
                self._draws.setdefault(label.draw, set()).add(label.run_id)

    def _is_stale(self, label: Label) -> bool:
        run = self._panel.runs.get(label.run_id) if self._panel else None
        return run is not None and not run.log_hash.startswith(label.log_hash or "")

    def _subject(self, run_id: str) -> Subject:
        if self._panel and run_id in self._panel.runs:
            return self._panel.subject(run_id)
        system, _, task = run_id.rpartition("/")
        return Subject(self._found.tasks.get(run_id, task.partition("~")[0]), system or None, None)

    def lines(self) -> list[JudgeAudit]:
        if not self.given and not self._stale:
            return []
        ceiling = among_raters(self.given, self._found.scales[self.name], self._subject)
        lines = [*self._study_lines(), *self._tool_lines()]
        raters = tuple(sorted({rater for labels in self.given.values() for rater in labels}))
        shared = {"stale": self._stale, "raters": raters}
        if ceiling and not lines:
            return [people_line(self.name, ceiling).model_copy(update=shared)]
        return [line.model_copy(update=shared | {"ceiling": ceiling}) for line in lines]

    def _study_lines(self) -> Iterator[JudgeAudit]:
        if self._panel is None:
            return
        for judge in self._panel.judges:
            if rubric := judge.rubrics.get(self.name):
                line = self._panel.line(judge, self.name, self._reference, self.given, self._found.scales[self.name])
                if self._reference == PEOPLE:
                    rates = corrected_rates(rubric, self._panel.rated_by(judge), self.given, self._draws)
                    line = line.model_copy(update={"corrected": rates})
                yield line

    def _tool_lines(self) -> Iterator[JudgeAudit]:
        scale, taken = (
            self._found.scales[self.name],
            {judge.name for judge in self._panel.judges} if self._panel else (),
        )
        for tool, ratings in self._tools.items():
            name = tool.removeprefix(OTHER_JUDGE)
            # A file cannot say why a judge has no answer, so each one that is missing counts as its failure.
            answered = dict.fromkeys(self.given, Rating("unscored", None)) | ratings
            answers = Answers(tool if name in taken else name, scale, answered)
            yield judge_line(self.name, self._reference, self.given, scale, answers, self._subject)
