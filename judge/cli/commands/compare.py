"""The `judge compare` command."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.commands.profile import AsMarkdown, By, check_one_format
from judge.cli.render.answer import opening_markdown, print_answer_json
from judge.cli.render.compare import compare_text, task_text
from judge.cli.render.terminal import print_json, say, show
from judge.errors import JudgeError
from judge.insight.compare import compare as compare_systems
from judge.insight.compare import side_by_side
from judge.insight.gate import Checked, check_conditions
from judge.present.answer import warnings_of
from judge.present.marks import scope
from judge.study import Study

app = options.new_app()

TaskId = Annotated[str | None, typer.Option("--task", metavar="ID", help="Show this one task's runs side by side.")]
FailIf = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-if",
        metavar="CONDITION",
        help="Exit with 1 if B regressed: `worse` (significantly, on any metric), a metric's name (on that one), or a "
        "limit on B - A such as 'resolved<-5%' or 'cost>10%'. Exit with 2 if that cannot be checked. Repeatable.",
    ),
]
AllowMissing = Annotated[
    float,
    typer.Option(
        "--allow-missing",
        metavar="PERCENT",
        min=0,
        max=100,
        help="Let --fail-if pass though this share of A's tasks lacks a run of B or a value. Default: 0.",
    ),
]


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The system to set against it.")],
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    where: options.Where = None,
    by: By = None,
    task: TaskId = None,
    fail_if: FailIf = None,
    allow_missing: AllowMissing = 0,
    as_json: options.AsJson = False,
    markdown: AsMarkdown = False,
) -> None:
    """Compare two systems on the tasks that both attempted."""
    check_one_format(as_json, markdown)
    if task is not None:
        if where or by or fail_if or markdown:
            raise JudgeError("--task shows one task, so it cannot go with --where, --by, --fail-if or --markdown")
        with Study(study) as opened:
            of_a, of_b = side_by_side(opened, a, b, task, judge=judge)
        if as_json:
            print_json([*of_a, *of_b])
        else:
            show(task_text(of_a, of_b))
        return
    with Study(study) as opened:
        found = compare_systems(opened, a, b, judge=judge, where=where or (), by=by)
        warnings = warnings_of(opened, (a, b), found.where, judge)
    checked = check_conditions(found, fail_if or (), allow_missing)
    if as_json:
        print_answer_json(found, warnings)
    elif markdown:
        title = f"{b} against {a}"
        sys.stdout.write(opening_markdown(title, scope(found.judges, found.where), found, warnings, checked))
    else:
        show(compare_text(found, warnings))
    raise typer.Exit(_report_gate(checked))


def _report_gate(checked: Sequence[Checked]) -> int:
    """Say what became of each condition, and return the exit status."""
    for condition, result, reason in checked:
        if result == "failed":
            say(f"failed: {condition}: {reason}", style="red")
        elif result == "passed":
            say(f"passed: {condition}: {reason}.", style="green")
        else:
            say(f"error: --fail-if {condition} cannot be checked: {reason}", style="red")
    results = {each.result for each in checked}
    return 1 if "failed" in results else 2 if "cannot be checked" in results else 0
