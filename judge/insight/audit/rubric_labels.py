"""One rubric's labels, sorted into what an audit counts: first labels, later corrections and other tools' judges."""

from collections import defaultdict
from collections.abc import Sequence

from judge.insight.audit.label_files import OTHER_JUDGE
from judge.insight.audit.results import PEOPLE
from judge.insight.audit.votes import leading
from judge.study import Rating
from judge.study.labels import Label


class RubricLabels:
    """The labels that were given for the runs as they now are, on one rubric."""

    def __init__(self, labels: Sequence[Label]) -> None:
        standing = [label for label in labels if not label.withdrawn]
        tools = sorted({label.rater for label in standing if label.rater.startswith(OTHER_JUDGE)})
        # Where no person rated, the first of the other tools is the reference.
        has_people = any(label.levels and label.rater not in tools for label in standing)
        self.reference = PEOPLE if has_people or not tools else tools[0]
        self.tools: dict[str, dict[str, Rating]] = {tool: {} for tool in tools if tool != self.reference}
        self.by_run: dict[str, list[Label]] = defaultdict(list)
        for label in standing:
            if label.rater not in self.tools:
                self.by_run[label.run_id].append(label)
            elif label.label:
                self.tools[label.rater][label.run_id] = Rating("rated", label.label)
        self.withdrawn = len(labels) - len(standing)
        self.revised = sum(label.revised is not None for label in standing)

    def by_rater(self, *, revised: bool) -> dict[str, dict[str, str]]:
        """Return each run's labels by rater: the first ones or, with `revised`, their corrections."""
        given = {
            run_id: {each.rater: said for each in labels if (said := (revised and each.revised) or each.label)}
            for run_id, labels in self.by_run.items()
        }
        return {run_id: labels for run_id, labels in given.items() if labels}

    def settlements(self, *, revised: bool) -> dict[str, dict[str, str]]:
        """Return the settled label of each run on which it counts, by who settled it.

        It was given with the verdict in view, so without `revised` it only decides a tie.
        """
        given, found = self.by_rater(revised=revised), {}
        for run_id, labels in self.by_run.items():
            settled = {label.rater: label.settled for label in labels if label.settled}
            if settled and (revised or len(leading(given.get(run_id, {}).values())) > 1):
                found[run_id] = settled
        return found

    def draws(self, *, revised: bool) -> dict[int, set[str]]:
        """Return, by seed, the runs whose labels say that they came from its random order."""
        draws = defaultdict(set)
        for run_id, labels in self.by_run.items():
            for label in labels:
                if label.draw is not None and (label.label or (revised and label.revised)):
                    draws[label.draw].add(run_id)
        return draws

    def counted(self, *, revised: bool) -> dict[str, dict[str, str]]:
        """Return the labels that a judge is measured against: the raters' own, but for the runs that are settled."""
        return self.by_rater(revised=revised) | self.settlements(revised=revised)
