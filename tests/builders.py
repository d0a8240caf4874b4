"""Small runs for tests."""

from judge.records import Outcome, Run, Step, Task, ToolCall, digest


def shell(command, output="", exit_code=0, text=""):
    call = ToolCall(tool="bash", kind="shell", text=command)
    return Step(number=0, text=text, call=call, output=output, exit_code=exit_code)


def message(text):
    return Step(number=0, text=text)


def make_run(*steps, system="alpha", task_id="shop-1", issue=None, gold=None, resolved=None, **fields):
    """A run of these steps, numbered in order. Other keywords set the run's own fields."""
    numbered = tuple(step.model_copy(update={"number": number}) for number, step in enumerate(steps, 1))
    defaults = {
        "task": Task(task_id=task_id, issue=issue, gold=gold),
        "format": "test",
        "origin": f"/logs/{system}/{task_id}",
        "log_hash": digest([step.model_dump(mode="json") for step in numbered]),
        "root": "/testbed",
        "outcome": Outcome(resolved=resolved),
    }
    return Run(system=system, steps=numbered, **defaults | fields)
