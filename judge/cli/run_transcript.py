"""A run as a person who labels it should read it: whole, and with nothing that gives away an answer or a system."""

from rich.console import Group
from rich.text import Text

from judge.judging.views.blinding import blind
from judge.records import Run


def transcript(run: Run) -> Group:
    sections = [("Issue", [(run.task.issue or "not available", "")])]
    for step in run.steps:
        call = step.call.text if step.call else ""
        parts = [(step.thinking, "italic"), (step.text, ""), (call, "cyan"), (step.output or "", "dim")]
        sections.append((f"Step {step.number}{' (rejected: nothing ran)' if step.rejected else ''}", parts))
    sections.append(("Patch", [("not available" if run.patch is None else run.patch or "empty", "")]))
    sections.append(("Gold patch, one correct fix among several", [(run.task.gold or "not available", "")]))
    texts = []
    for title, parts in sections:
        texts += [
            Text(f"\n{title}", "bold"),
            *(Text(blind(text, run).rstrip(), style) for text, style in parts if text),
        ]
    return Group(*texts)
