from judge.process import classify_steps, measure_process
from judge.records import FileEdit, PatchFacts, Step, ToolCall
from tests.builders import make_run, shell

FIX = "sed -i 's/a/b/' shop/cart.py"
FAILED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed in 0.12s"
PASSED = "1 passed in 0.12s"


def action(command, output="", exit_code=0):
    return classify_steps(make_run(shell(command, output, exit_code)))[0]


def facts(*steps, **fields):
    run = make_run(*steps, **fields)
    measured = measure_process(run, classify_steps(run), PatchFacts(status="missing"))
    for evidence in (evidence for finding in measured.findings for evidence in finding.evidence):
        step = run.steps[evidence.step - 1]
        assert any(
            evidence.quote in text for text in (step.text, step.output or "", step.call.text if step.call else "")
        )
    return measured


def found(*steps, **fields):
    """The findings about the agent's own work. Trouble with the environment has its own tests."""
    findings = facts(*steps, **fields).findings
    return [(finding.kind, finding.steps) for finding in findings if finding.wasted_steps is None]


def edit(old, new, path="/testbed/shop/cart.py", failed=False, kind="replace", lines=None):
    change = FileEdit(path=path, kind=kind, old=old, new=new, lines=lines)
    call = ToolCall(tool="editor", kind="edit", text=f"edit {path}\n{old}\n{new}", edits=(change,))
    return Step(number=0, call=call, output="No match for the text" if failed else "Edited", failed=failed)


def view(path, lines=None, output="total = 0"):
    call = ToolCall(tool="editor", kind="read", text=f"view {path}", path=path, lines=lines)
    return Step(number=0, call=call, output=output)
