"""The `judge ask` command."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from judge.cli import options
from judge.cli.commands.score import DryRun, PromptFolder, estimate_and_print, report_failures, score_with_progress
from judge.cli.render.question import answers_text
from judge.cli.render.terminal import print_json, say, show
from judge.cli.scoring_options import CacheDir, with_option_groups
from judge.errors import JudgeError
from judge.insight.question import answers_of
from judge.judging.judges import JudgeSettings
from judge.judging.model.settings import ModelSettings
from judge.judging.rubrics import rubric_as_yaml
from judge.judging.yes_or_no import yes_or_no_rubric
from judge.pipeline import Setup, StoredRuns
from judge.present.scoring import ScoringSummary
from judge.records import Rubric
from judge.study import Study, get_review

app = options.new_app()

Questions = Annotated[
    list[str], typer.Argument(metavar="QUESTION", help="One or more yes-or-no questions about a run, in quotes.")
]
SaveAs = Annotated[Path | None, typer.Option("--save", metavar="FILE", help="Write the question as a rubric to edit.")]
Show = Annotated[int, typer.Option("--show", metavar="N", min=0, help="List up to N runs that said yes.")]


@app.command()
@with_option_groups
def ask(
    questions: Questions,
    where: options.Where = None,
    sample: options.Sample = None,
    seed: options.Seed = 0,
    most_shown: Show = 20,
    save: SaveAs = None,
    as_json: options.AsJson = False,
    dry_run: DryRun = False,
    prompts: PromptFolder = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    cache: CacheDir = None,
    workers: options.Workers = None,
    *,
    judge: JudgeSettings,
) -> None:
    """Have a model answer a yes-or-no question about each stored run. The question then is a rubric of the study."""
    rubrics = _rubrics(questions)
    if prompts and not dry_run:
        raise JudgeError("--write-prompts needs --dry-run")
    if save:
        _save(rubrics, save)
    if not isinstance(judge, ModelSettings):
        if save:
            return
        raise JudgeError("a question needs a model to read the runs: give --model NAME. `judge grep` needs none")
    inputs = StoredRuns(where or (), sample, seed)
    setup = Setup(study, rubrics, judge, cache, workers=workers, notify=say)
    if dry_run:
        complete = estimate_and_print(inputs, setup, prompts, as_json)
    else:
        complete = _ask_and_print(inputs, setup, most_shown, as_json)
    raise typer.Exit(0 if complete else 1)


def _rubrics(questions: Sequence[str]) -> tuple[Rubric, ...]:
    # Otherwise each word of a question without quotes would be asked, and paid for.
    if len(questions) > 1 and any(len(question.split()) == 1 and question.isascii() for question in questions):
        raise JudgeError('put each question in quotes, as in: judge ask "Did it give up?". It takes no PATH')
    return tuple(dict.fromkeys(map(yes_or_no_rubric, questions)))


def _save(rubrics: Sequence[Rubric], path: Path) -> None:
    if len(rubrics) > 1:
        raise JudgeError("--save writes one question to a file: give only one")
    text = rubric_as_yaml(rubrics[0]).encode()
    if path.exists() and path.read_bytes() != text:
        raise JudgeError(f"{path} already holds something else; name another file")
    path.write_bytes(text)
    say(f"Saved the question. After editing it: judge score --rubric {path} --model NAME")


def _ask_and_print(inputs: StoredRuns, setup: Setup, most_shown: int, as_json: bool) -> bool:
    """Rate the runs and print their answers. Returns whether every run was readable and every verdict scored."""
    scoring = score_with_progress(inputs, setup)
    with Study(setup.study) as study:
        if as_json:
            print_json(get_review(study, run_id, scoring.chosen) for run_id in scoring.origins)
        for answers in answers_of(study, scoring.chosen, scoring.origins, 0 if as_json else most_shown):
            show(answers_text(answers), stderr=as_json)
        summary = ScoringSummary(study, scoring)
    for note in summary.notes:
        say(note)
    # With the same filter and seed, the runs to label are among those that were asked.
    flags = "".join(f" --where {shlex.quote(clause)}" for clause in inputs.where)
    flags += (f" --seed {inputs.seed}" if inputs.seed else "") + options.study_flag(setup.study)
    for name in scoring.chosen.rubrics:
        say(f"The question is now the rubric {name}: filter with --where {name}=yes.")
        say(f"To check the judge against your own labels: judge audit --rubric {name} --sample 10 labels.csv{flags}")
    if inputs.sample:
        say("The same command without --sample asks about the other runs, and pays only for those.")
    report_failures(scoring.unreadable, scoring.left_out)
    return summary.is_complete and not scoring.unreadable
