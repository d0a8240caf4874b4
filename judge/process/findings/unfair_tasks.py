"""Tasks that no agent could be expected to resolve, because the hidden tests need what the issue does not give."""

from collections.abc import Iterator, Sequence

from judge.patch.unstated_requirements import unstated_requirements
from judge.process.findings.quotes import MAX_QUOTE_CHARS
from judge.records import Action, Evidence, Finding, PatchFacts, Run

# A fix that adds a whole interface has many such names, and the first few show that.
MAX_REQUIREMENTS = 3


def unfair_task(run: Run, actions: Sequence[Action], patch: PatchFacts) -> Iterator[Finding]:
    """Yield a finding for each unstated requirement of the run's task. Every run of the task has the same."""
    for requirement in unstated_requirements(run.task)[:MAX_REQUIREMENTS]:
        yield Finding(
            kind="unstated_requirement",
            steps=(),
            detail=f"The hidden tests need the {requirement.kind} `{requirement.text}`, which the issue does not give",
            name=requirement.text,
            evidence=(Evidence(step=0, quote=requirement.gold_line[:MAX_QUOTE_CHARS]),),
        )
