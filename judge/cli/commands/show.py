"""The `judge show` command."""

from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.run import run_profile, step_list, transcript
from judge.cli.render.terminal import console, print_json, say
from judge.cli.render.terminal import show as print_result
from judge.errors import JudgeError
from judge.present.warnings import outdated_line
from judge.study import ChosenJudge, Study, choose_judge, get_case, get_review, verdict_holders

app = options.new_app()


@app.command()
def show(
    run_id: Annotated[str, typer.Argument(metavar="RUN_ID", help="SYSTEM/TASK, with ~ATTEMPT if it has one.")],
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    steps: Annotated[bool, typer.Option("--steps", help="Also list every step with what it did.")] = False,
    blind: Annotated[
        bool, typer.Option("--blind", help="For labelling: print the run itself, with no verdict, finding or outcome.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Print one run's behavioural profile: timeline, milestones, patch against gold, and verdicts with quotes."""
    if blind and as_json:
        raise JudgeError("--blind prints text for a person to read, so it cannot go with --json")
    with Study(study) as opened:
        chosen = choose_judge(opened, judge)
        review = get_review(opened, run_id, chosen)
        holders = verdict_holders(opened, run_id)
        case = get_case(opened, run_id)
        outdated = outdated_line(opened)
    if blind:
        print_result(transcript(case.run))
        return
    if as_json:
        print_json([review])
    else:
        print_result(run_profile(review, case, chosen.rubrics, console().width))
        if steps:
            print_result(step_list(case))
    if outdated:
        say(outdated, style="yellow")
    others = {_judge_flag(chosen, *holder) for holder in holders if not chosen.shows(*holder)}
    if others:
        say(f"Other verdicts on this run: {', '.join(f'--judge {name}' for name in sorted(others))}")


def _judge_flag(chosen: ChosenJudge, judge: str, rubric: str, version: str, served: str) -> str:
    """Return the value of `--judge` that shows a verdict which the chosen judge does not."""
    if judge != chosen.by_rubric.get(rubric):
        return judge
    return f"{judge}@{served if version == chosen.versions[rubric] else version}"
