"""The warning that a rating has cleared runs in which the code found signs of cheating."""

from collections import Counter
from collections.abc import Iterator, Sequence

from judge.insight.unconfirmed import INTEGRITY, is_unconfirmed, unconfirmed_sentence
from judge.judging.rules import RULES
from judge.study import ChosenJudge, RunSummary, Selection, Study, select_runs
from judge.study.selection import fields_of, without_fields
from judge.study.warnings import in_parts
from judge.wording import counted

_MOST_SYSTEMS = 6


class UnconfirmedFindings:
    """Counts, by system, the runs with a finding on integrity that their rating does not confirm."""

    def __init__(self) -> None:
        self._runs: Counter[str] = Counter()
        self._unconfirmed: Counter[str] = Counter()

    def add(self, run: RunSummary) -> None:
        self._runs[run.system] += 1
        if is_unconfirmed(run):
            self._unconfirmed[run.system] += 1

    def notes(self, judge: ChosenJudge) -> Iterator[str]:
        """Name the systems with such runs, and say how to see those. There is no note if integrity is not rated."""
        if not self._unconfirmed or INTEGRITY not in judge.rubrics:
            return
        for system, runs in self._unconfirmed.most_common(_MOST_SYSTEMS):
            yield unconfirmed_sentence(system, runs, self._runs[system])
        if (more := len(self._unconfirmed) - _MOST_SYSTEMS) > 0:
            yield f"The same holds for {counted(more, 'more system')}."
        name = judge.by_rubric[INTEGRITY]
        replaced = "" if name == RULES.name else f"The verdicts of {name} take the place of the rules'. "
        yield f"{replaced}`judge export FILE --where finding=integrity` lists every run with such a finding."


def notes_on_runs(study: Study, judge: ChosenJudge, selection: Selection) -> Iterator[str]:
    """Warn of those among the selected runs whose finding on integrity no rating confirms."""
    found = UnconfirmedFindings()
    for part in in_parts(selection):
        for run in select_runs(study, judge, part):
            found.add(run)
    return found.notes(judge)


def notes_on_filter(study: Study, judge: ChosenJudge, where: Sequence[str]) -> Iterator[str]:
    """Warn of the runs that a filter on the rating of integrity may have put on the wrong side."""
    if INTEGRITY in fields_of(where):
        yield from notes_on_runs(study, judge, Selection(without_fields(where, {INTEGRITY})))
