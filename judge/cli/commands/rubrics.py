"""`judge rubrics`: list, show and check rubrics."""

from collections.abc import Sequence
from typing import Annotated

import typer
from rich.console import Group
from rich.text import Text

from judge.cli.options import DEFAULT_STUDY, AsJson, StudyFile, new_app
from judge.cli.render.terminal import grid, print_json, show
from judge.judging.prompts.views import VIEWS
from judge.judging.rubrics import load_rubrics
from judge.records import Record, Rubric
from judge.study.judges import stored_rubrics

app = new_app()

Names = Annotated[
    list[str], typer.Argument(metavar="NAME|FILE...", help="Built-in rubrics or YAML files.", show_default=False)
]


class _Listed(Rubric):
    rubric_version: str


class _ListedView(Record):
    name: str
    title: str
    budget: int
    divisible: bool


@app.callback(invoke_without_command=True)
def rubrics(context: typer.Context, as_json: AsJson = False) -> None:
    """List, show and check rubrics. With no command, list the built-in ones."""
    context.obj = as_json
    if context.invoked_subcommand is None:
        list_rubrics(context)


@app.command("list")
def list_rubrics(context: typer.Context, as_json: AsJson = False) -> None:
    """List the built-in rubrics."""
    check(context, [], as_json)


@app.command()
def check(context: typer.Context, names: Names, as_json: AsJson = False) -> None:
    """List these rubrics if they are sound, or name the fault and exit with 2."""
    loaded = load_rubrics(names)
    if as_json or context.obj:
        return _print_json(loaded)
    rows = [
        (it.name, it.version, ", ".join(it.level_names), it.good or "unordered", ", ".join(it.views)) for it in loaded
    ]
    return show(grid(("rubric", "version", "levels", "good end", "views"), rows, "<<w<w"))


@app.command("show")
def show_rubrics(
    context: typer.Context, names: Names, study: StudyFile = DEFAULT_STUDY, as_json: AsJson = False
) -> None:
    """Show rubrics in full, the study's own too: question, guidance and the anchor of each level."""
    loaded = load_rubrics(names, stored_rubrics(study))
    if as_json or context.obj:
        return _print_json(loaded)
    return show(Group(*map(_described, loaded)))


@app.command()
def views(context: typer.Context, as_json: AsJson = False) -> None:
    """List the extracts of a run that a rubric can read."""
    listed = [
        _ListedView(name=name, title=it.title, budget=it.budget, divisible=it.divisible) for name, it in VIEWS.items()
    ]
    if as_json or context.obj:
        return print_json(listed)
    rows = [(view.name, f"{view.budget:,}", "yes" if view.divisible else "", view.title) for view in listed]
    return show(grid(("view", "characters", "can be split", "shows"), rows, "<><w"))


def _print_json(loaded: Sequence[Rubric]) -> None:
    print_json(_Listed(**dict(rubric), rubric_version=rubric.version) for rubric in loaded)


def _described(rubric: Rubric) -> Group:
    levels = grid(("level", "flagged", "anchor"), (), "<<w")
    for level in rubric.levels:
        advice = f"\nWhat helps: {level.advice}" if level.advice else ""
        levels.add_row(level.name, "yes" if level.name in rubric.flagged else "", level.anchor + advice)
    scale = f"the {rubric.good} level is best" if rubric.good else "unordered"
    return Group(
        Text(f"{rubric.name} {rubric.version}", style="bold"),
        Text(f"{scale}; rates {rubric.applies_to} runs; reads {', '.join(rubric.views)}\n", style="dim"),
        f"{rubric.question}\n{rubric.guidance}".strip() + "\n",
        levels,
        "",
    )
