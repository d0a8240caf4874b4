"""The warnings of many runs, summed up by cause, each with what to do about it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from judge.judging.rules import RULES, can_rate
from judge.readers.redact import secrets_counted
from judge.records import digest
from judge.study import Selection, Study, choose_judge
from judge.study.judges import ChosenJudge
from judge.study.runs import count_outdated
from judge.study.warnings import SkippedInput, run_warnings, skipped_inputs
from judge.wording import counted, first_few, listed, shortened


class Cause(NamedTuple):
    """A kind of warning. A review stores only the warning's sentence, so its kind is told from a `phrase` in it."""

    phrase: str
    # What is wrong, to follow "3 runs".
    trouble: str
    # None where the warning itself says what to do.
    advice: str | None


class Summary(NamedTuple):
    """A line that sums up one cause. If that is in the warnings of runs, the other fields lead to those runs."""

    text: str
    # The words in the text that count the runs, and the one run that it names.
    runs: str | None = None
    example: str | None = None
    # The key of their warnings in `warnings_by_key`.
    key: str | None = None


# Those that bear most on a result come first.
_CAUSES = (
    Cause(
        r"so the run was not graded",
        "that the benchmark's harness failed to grade, so with no known outcome",
        "Grade them again, or mark them unresolved",
    ),
    Cause(
        r"disagree on whether the task was resolved",
        "with reports that disagree, so with no known outcome",
        "Remove the outdated report, or give `resolved` in a manifest",
    ),
    Cause(
        r"so the outcome is unknown",
        "with an outcome that is neither true nor false, so with no known outcome",
        "Correct the result file",
    ),
    Cause(
        r"^The log is damaged|a part of the log, is damaged|^The run goes on in|^The log stops before",
        "with a cut or damaged log, where what the lost part could change is unknown",
        "Score whole copies of the logs",
    ),
    Cause(
        r"subagent's log is missing",
        "without a subagent's log, whose work is not counted",
        "Keep the subagents' files where the harness put them",
    ),
    Cause(
        r"only its whole rows were used",
        "with a damaged file of results or predictions, whose lost rows are unknown",
        "Restore the file and score again",
    ),
    Cause(r"\. It went unused\.$", "with a result file that cannot be read", "Restore the file and score again"),
    Cause(
        r"could belong to|cannot say which attempt|each fit as the",
        "with a patch or result file that went unused, since it fits several runs or has a rival",
        "Pair logs and files in a manifest",
    ),
    Cause(
        r"^No tasks file has",
        "whose task is in no tasks file, so with no gold patch to compare with",
        "Check that --tasks is the right benchmark, with the same ids",
    ),
    Cause(r"^Manifest columns not read", "with values in a manifest that went unused", advice=None),
    Cause(
        r"differs from the log's own",
        "whose patch file differs from the log's own patch, which was used",
        "To use the file, name it in a manifest",
    ),
    Cause(
        r"^The row's `patch` does not match",
        "whose row holds another run's patch, which was left out",
        "Give the right patch in a manifest",
    ),
    Cause(r"^The gold patch ", "with a damaged gold patch", "Check the tasks file"),
    Cause(r"^The patch is malformed", "with a malformed patch, which was not measured", "Give the patch as a diff"),
    Cause(
        r"^The patch (?:was stripped|miscounts)",
        "with a patch that was cut or miscounted, and was read as far as it goes",
        "Save patches exactly as git writes them",
    ),
    Cause(
        r"output tokens, too few for its own text",
        "whose logged output token counts are too low to be true, and were left unknown",
        "Compare by steps or cost: an estimated cost takes the output from the text's length",
    ),
    Cause(
        r"input tokens, too few for its own text",
        "whose logged input token counts are too low to be true, and were left unknown",
        "Compare by steps or cost",
    ),
    Cause(
        r"^No source was read from --repos|is not in the clone at|^A patch does not match",
        "whose source files could not be taken from --repos",
        "Check that the clone has the task's base commit",
    ),
    Cause(
        r"^The symbols of |^Symbols were read in",
        "with changed files whose functions were not read",
        "Rely on their file and line figures",
    ),
)
_SECRETS = "secrets"
_MOST_OTHERS = 3
_QUOTED_CHARACTERS = 300


def warning_lines(
    study: Study, selection: Selection, judge: ChosenJudge | None = None, *, skipped_logs: bool = True
) -> list[str]:
    """Return only the text of each line of `summed_warnings`."""
    return [each.text for each in summed_warnings(study, selection, judge, skipped_logs=skipped_logs)]


def summed_warnings(
    study: Study, selection: Selection, judge: ChosenJudge | None = None, *, skipped_logs: bool = True
) -> list[Summary]:
    """Sum up the selected runs' warnings and the inputs that were skipped, in a line for each cause.

    `judge` is the one whose ratings the selection filters on, if that is not the study's default.
    """
    judge = judge or choose_judge(study)
    skipped = skipped_inputs(study, judge, selection)
    outdated = outdated_line(study)
    lines = [outdated] if outdated else []
    lines += _unmatched_tasks_lines(skipped)
    if skipped_logs:
        lines += _skipped_log_lines(skipped)
    return [*map(Summary, lines), *_run_lines(run_warnings(study, judge, selection))]


def warnings_by_key(warnings: Iterable[str]) -> dict[str, str]:
    """Return one run's warnings, each under the key of the summary that counts it."""
    return {_SECRETS if secrets_counted(warning) else _key(_group_of(warning)): warning for warning in warnings}


def outdated_line(study: Study) -> str | None:
    """Say how to bring the study up to date, if an earlier release measured its runs or applied its rules."""
    way_out = "`judge score` with no PATH brings them up to date; it needs no logs and costs nothing."
    if runs := count_outdated(study):
        return f"An earlier release measured {counted(runs, 'run')} here, so their newer figures are unknown. {way_out}"
    judge = choose_judge(study)
    by_rules = [rubric for name, rubric in judge.rubrics.items() if judge.by_rubric[name] == RULES.name]
    if any(not rubric.prompt_version and can_rate(rubric) for rubric in by_rules):
        return f"The rules' ratings are an earlier release's, which cleared runs that it could not judge. {way_out}"
    return None


@lru_cache(maxsize=4096)
def _group_of(warning: str) -> Cause | str:
    """Return a warning's cause or, if it is not listed, as a plug-in's is not, its words without numbers and paths."""
    return next((cause for cause in _CAUSES if re.search(cause.phrase, warning)), None) or _plain_words(warning)


def _key(group: Cause | str) -> str:
    return digest(group.phrase if isinstance(group, Cause) else group)[:12]


def _run_lines(warned: Iterable[tuple[str, list[str]]]) -> list[Summary]:
    runs: Counter[Cause | str] = Counter()
    examples: dict[Cause | str, tuple[str, str]] = {}
    secrets = runs_with_secrets = 0
    first_with_secrets = ""
    for run_id, warnings in warned:
        if count := sum(map(secrets_counted, warnings)):
            secrets += count
            runs_with_secrets += 1
            first_with_secrets = first_with_secrets or run_id
        by_group = {_group_of(warning): warning for warning in warnings if not secrets_counted(warning)}
        for group, warning in by_group.items():
            runs[group] += 1
            examples.setdefault(group, (run_id, warning))
    others = [group for group, _ in runs.most_common() if isinstance(group, str)]
    shown: list[Cause | str] = [*(cause for cause in _CAUSES if cause in runs), *others[:_MOST_OTHERS]]
    lines = [_line(group, runs[group], *examples[group]) for group in shown]
    if more := len(others[_MOST_OTHERS:]):
        lines.append(Summary(f"{counted(more, 'other warning')}; `judge show` gives a run's own."))
    if secrets:
        lines.append(_secrets_line(secrets, runs_with_secrets, first_with_secrets))
    return lines


def _secrets_line(secrets: int, runs: int, run_id: str) -> Summary:
    count = counted(runs, "run")
    text = (
        f"{counted(secrets, 'secret')} removed from {count} ({_example(run_id, runs)}). "
        "The logs still hold them: revoke any that are real."
    )
    return Summary(text, count, run_id, _SECRETS)


def _example(run_id: str, runs: int) -> str:
    return run_id if runs == 1 else f"such as {run_id}"


def _plain_words(warning: str) -> str:
    return " ".join(word for word in warning.split() if word.rstrip(".,;:").isalpha())


def _line(group: Cause | str, runs: int, run_id: str, warning: str) -> Summary:
    """Word one cause, given its number of runs, and the first of them with its warning."""
    trouble, advice = (group.trouble, group.advice) if isinstance(group, Cause) else ("with a warning", None)
    advice = advice or shortened(warning, _QUOTED_CHARACTERS).removesuffix(".")
    count = counted(runs, "run")
    return Summary(f"{count} {trouble} ({_example(run_id, runs)}). {advice}.", count, run_id, _key(group))


def _unmatched_tasks_lines(skipped: list[SkippedInput]) -> Iterator[str]:
    for place in dict.fromkeys(item.place for item in skipped if item.kind == "tasks"):
        yield f"The tasks file {place} matches no run. Check that it is the right benchmark, with the same task ids."


def _skipped_log_lines(skipped: list[SkippedInput]) -> Iterator[str]:
    logs = [item for item in skipped if item.kind == "log"]
    if logs:
        counts = Counter(log.system for log in logs if log.system)
        systems = listed(first_few([f"{count:,} of {system}" for system, count in counts.most_common()], 3))
        shares = f" ({systems})" if systems else ""
        cause = shortened(logs[0].cause, _QUOTED_CHARACTERS).rstrip(".")
        yield (
            f"{counted(len(logs), 'log')} skipped, and in no figure{shares}. Repair or remove each and score again. "
            f"The first is {logs[0].place}: {cause}."
        )
