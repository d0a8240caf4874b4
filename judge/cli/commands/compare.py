"""The `judge compare` command."""

import sys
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
from judge.insight.gate import passes, regressions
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
        "limit on B - A such as 'resolved<-5%' or 'cost>10%'. Repeatable.",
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
    if as_json:
        print_answer_json(found, warnings)
    elif markdown:
        sys.stdout.write(opening_markdown(f"{b} against {a}", scope(found.judges, found.where), found, warnings))
    else:
        show(compare_text(found, warnings))
    if failures := regressions(found, fail_if or (), allow_missing):
        for failure in failures:
            say(f"failed: {failure}", style="red")
        raise typer.Exit(1)
    for sentence in passes(found, fail_if or ()):
        say(f"passed: {sentence}.", style="green")
