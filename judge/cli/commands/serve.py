"""The `judge serve` command."""

from contextlib import suppress
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.scoring_options import CacheDir, RunOptions, with_option_groups
from judge.errors import JudgeError
from judge.judging.judges import JudgeSettings
from judge.web import server
from judge.web.service import MEGABYTE, Settings

app = options.new_app()

Port = Annotated[int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")]
Host = Annotated[str, typer.Option("--host", metavar="ADDRESS", help="Any but loopback needs a token.")]
Token = Annotated[
    str | None,
    typer.Option("--token", metavar="TEXT", envvar="JUDGE_TOKEN", help="What clients must send. Prefer the variable."),
]
MaxBody = Annotated[int, typer.Option("--max-body", metavar="MB", min=1, help="The largest submission.")]
MaxQueue = Annotated[int, typer.Option("--max-queue", metavar="N", min=1, help="The most runs that may wait.")]


@app.command()
@with_option_groups
def serve(
    port: Port = 8000,
    host: Host = "127.0.0.1",
    token: Token = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    tasks: options.TaskFiles = None,
    rubric: options.RubricNames = None,
    repos: options.Repos = None,
    cache: CacheDir = None,
    workers: options.Workers = None,
    max_body: MaxBody = Settings.max_body // MEGABYTE,
    max_queue: MaxQueue = Settings.max_queue,
    *,
    judge: JudgeSettings,
) -> None:
    """Run the HTTP API and its pages over a study, judging the runs that are sent to it."""
    token = (token or "").strip() or None
    if token and not token.isascii():
        raise JudgeError("the token travels in an HTTP header, so it must be ASCII")
    setup = RunOptions(rubric=rubric, repos=repos, workers=workers, study=study, cache=cache).setup(judge)
    with suppress(KeyboardInterrupt):
        server.serve(Settings(setup, tuple(tasks or ()), token, max_body * MEGABYTE, max_queue), host, port)
