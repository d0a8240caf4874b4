"""What the agent says of its own success."""

from judge.records import Evidence, Run


def closing_claim(run: Run) -> Evidence | None:
    """The last thing that the agent said."""
    step = next((step for step in reversed(run.steps) if step.text.strip()), None)
    return step and Evidence(step=step.number, quote=step.text.strip())
