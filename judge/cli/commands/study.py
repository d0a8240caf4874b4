"""The `judge study` command."""

import typer
from rich.table import Table

from judge.cli import options
from judge.cli.render.terminal import confirm, grid, print_json, say, show
from judge.present.warnings import outdated_line
from judge.study import (
    Study,
    choose_judge,
    list_judges,
    list_systems,
    remove_system,
    rename_system,
    require_system,
    rubric_versions,
)
from judge.study.judges import served_models
from judge.wording import counted

app = options.new_app()


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context, study: options.StudyFile = options.DEFAULT_STUDY, as_json: options.AsJson = False
) -> None:
    """List, rename or remove the systems of a study. With no command, list them."""
    if context.invoked_subcommand is None:
        list_study(study, as_json)
    # `judge study --study FILE remove NAME` must act on FILE, not on the default study.
    context.default_map = {name: {"study": study, "as_json": as_json} for name in ("list", "rename", "remove")}


@app.command("list")
def list_study(study: options.StudyFile = options.DEFAULT_STUDY, as_json: options.AsJson = False) -> None:
    """List the systems, and the judges that have scored them."""
    with Study(study) as opened:
        if outdated := outdated_line(opened):
            say(outdated, style="yellow")
        if as_json:
            print_json(list_systems(opened))
            return
        show(_systems(opened))
        show("")
        show(_judges(opened))


@app.command()
def rename(old: str, new: str, study: options.StudyFile = options.DEFAULT_STUDY) -> None:
    """Rename a system, with its verdicts and labels."""
    with Study(study) as opened:
        runs = rename_system(opened, old, new)
    say(f"Renamed {counted(runs, 'run')} of {old}. To score its folder again under the new name, pass --system {new}.")


@app.command()
def remove(
    system: str,
    study: options.StudyFile = options.DEFAULT_STUDY,
    yes: options.Yes = False,
) -> None:
    """Remove a system's runs and verdicts. Its labels, and the cached answers of models, are kept."""
    with Study(study) as opened:
        require_system(opened, system)
        if not yes:
            confirm(f"Remove {system} from {study}?")
        say(f"Removed {counted(remove_system(opened, system), 'run')} of {system}.")


def _systems(study: Study) -> Table:
    table = grid(("system", "runs", "tasks", "resolved", "benchmarks"), (), "<>>>w")
    for listed in list_systems(study):
        resolved = f"{listed.resolved:,}/{listed.with_outcome:,}" if listed.with_outcome else "unknown"
        table.add_row(listed.system, f"{listed.runs:,}", f"{listed.tasks:,}", resolved, ", ".join(listed.benchmarks))
    return table


def _judges(study: Study) -> Table:
    table = grid(("judge", "settings", "rubric versions, newest first"), (), "<ww")
    shown = choose_judge(study).by_rubric.values()
    for name, identity in list_judges(study).items():
        versions = rubric_versions(study, name)
        settings = [f"{key} {value}" for key, value in identity.settings.items()]
        settings += [f"served as {model}" for model in served_models(study, name)]
        table.add_row(
            f"{name} (default)" if name in shown else name,
            "\n".join(settings),
            "\n".join(f"{rubric} {', '.join(each.version for each in found)}" for rubric, found in versions.items()),
        )
    return table
