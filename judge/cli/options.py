"""The flags that several commands share, declared once."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_STUDY = Path("study.db")

StudyFile = Annotated[Path, typer.Option("--study", metavar="FILE", help="The study: one SQLite file.")]
AsJson = Annotated[bool, typer.Option("--json", help="JSON Lines on stdout; all else goes to stderr.")]
JudgeName = Annotated[
    str | None,
    typer.Option("--judge", metavar="NAME", help="Whose verdicts to show. Default: each rubric's last judge."),
]
Where = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="FIELD=VALUE", help="Keep the runs that match; also != < > <= >=. Repeatable."),
]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...", help="Folders of runs, log files or manifests. Default: the runs that the study holds."
    ),
]
Sample = Annotated[
    int | None,
    typer.Option("--sample", metavar="N", min=1, help="Take N stored runs at random, spread evenly over the systems."),
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Chooses the sample. A larger one holds a smaller.")]
AttemptName = Annotated[
    str | None, typer.Option("--attempt", metavar="NAME", help="The runs under PATH are this attempt of their tasks.")
]
TaskFiles = Annotated[
    list[Path] | None,
    typer.Option("--tasks", metavar="FILE", help="Issues and gold patches, as a benchmark publishes them. Repeatable."),
]
RubricNames = Annotated[
    list[str] | None,
    typer.Option(
        "--rubric", metavar="NAME|FILE", help="Built-in, stored or a YAML file. Repeatable. Default: all built-in."
    ),
]
SystemName = Annotated[
    str | None, typer.Option("--system", metavar="NAME", help="Name the system. Default: its folder's name.")
]
BenchmarkName = Annotated[str | None, typer.Option("--benchmark", metavar="NAME", help="Name the benchmark.")]
Limit = Annotated[int | None, typer.Option("--limit", metavar="N", min=1, help="Take only the first N runs.")]
Repos = Annotated[
    Path | None,
    typer.Option("--repos", metavar="DIR", exists=True, file_okay=False, help="Clones to read base files from."),
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, help="Processes that read and measure. Default: one a core."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first on a terminal.")]
OnlyRubrics = Annotated[
    list[str] | None, typer.Option("--rubric", metavar="NAME", help="Only this rubric. Repeatable.")
]


def study_flag(study: Path) -> str:
    """Return the `--study` flag to append to a suggested command, or "" for the default study."""
    return "" if study == DEFAULT_STUDY else f" --study {shlex.quote(str(study))}"


def new_app() -> typer.Typer:
    """Create a command's Typer app, with the settings that all commands share."""
    # Typer's own tracebacks print local variables, which hold logs and keys.
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
