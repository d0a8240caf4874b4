"""The answer that opens a profile or a comparison, and the lists behind it."""

import json

import pytest
from markdown_it import MarkdownIt

from judge.insight.compare import compare
from judge.insight.profile import profile
from judge.present.answer import opening_lines
from judge.records import Finding, Outcome, PhaseSpan, RecurringError
from judge.study import Selection, select_ids
from tests.builders import shell
from tests.insight.studies import found

BAN = {"execution_ban": "Do not run any code."}
NO_COMPILER = found("missing_tool", "javac", wasted_steps=4, quote="javac: command not found")


def lines(answer, label):
    return [line.text for line in opening_lines(answer) if line.label == label]


def listed_by(staged, where):
    return select_ids(staged.study, staged.judge, Selection(where))


def test_it_says_who_resolves_more_and_at_what_cost(staged):
    for task in range(30):
        staged.add("a", task, task < 10, cost_usd=1 + task / 100)
        staged.add("b", task, task < 20, cost_usd=0.2)
    for answer in (profile(staged.study), compare(staged.study, "a", "b")):
        assert lines(answer, "Resolved") == ["b resolves more than a, 67% against 33% on 30 shared tasks (p = 0.002)."]
        assert "a $3.44, b $0.30." in lines(answer, "Cost")[0]


def test_a_lead_that_could_be_chance_is_not_called_a_win(staged):
    staged.pair(both=28, neither=4, only_a=4, only_b=5)
    (line,) = lines(compare(staged.study, "a", "b"), "Resolved")
    assert line.startswith("Neither is shown to resolve more: b 80%, a 78%")
    assert line.endswith("At 95% confidence, b could be 13 points behind or 17 ahead.")


@pytest.mark.parametrize("systems", [1, 2, 5, 12])
def test_it_has_at_most_ten_lines_and_opens_the_output(staged, cli, systems):
    for system in range(systems):
        for task in range(8):
            levels = {"failure_mode": ["incomplete", "not_located"][task % 2], "hallucination": "undetermined"}
            staged.add(f"s{system}", task, task > 5, steps=9, cost_usd=1, process=NO_COMPILER, **levels)
    points = json.loads(cli("profile", "--json").out)["opening"]
    firsts = {point["change"]["system"] for point in points if point["kind"] == "change" and point["rank"] == 1}
    assert len(points) <= 10 and points[0]["kind"] == "resolve" and len(firsts) >= min(systems, 5)
    shown = cli("profile").out
    assert shown.index("Change first") < shown.index("Outcome") and "judge score --model NAME" in " ".join(
        shown.split()
    )


def test_changes_are_ranked_by_failed_runs_and_wasted_steps_and_lead_to_their_runs(staged):
    for task in range(20):
        mode = {"failure_mode": "incomplete" if task < 5 else "wrong_logic"} if task < 8 else {}
        staged.add("a", task, task >= 8, steps=8, process=NO_COMPILER if task >= 6 else None, **mode)
    answer = profile(staged.study)
    ranked = [(change.metric, change.runs, change.failed, change.weight) for change in answer.changes]
    assert ranked == [
        ("environment_trouble", 14, 2, 2 + 14 * 4 / 8),
        ("failure_mode.incomplete", 5, 5, 5),
        ("failure_mode.wrong_logic", 3, 3, 3),
    ]
    assert all(len(listed_by(staged, change.where)) == change.runs for change in answer.changes)
    assert lines(answer, "Change first") == [
        "a: Repair the environment (missing tool: javac). It blocked a check or took 3 steps or more in 14 of 20 runs "
        "(2 of the 8 that failed), and cost at least 56 steps in all. “javac: command not found” (a/t6, step 2)"
    ]
    assert lines(answer, "Doubts") == ["The environment cost steps in 14 runs (missing tool)."]
    (doubts,) = (point for point in answer.opening if point.kind == "doubts")
    assert len(listed_by(staged, doubts.hindered.where)) == 14


@pytest.mark.parametrize(
    ("findings", "steps"),
    [
        ({"stuck_attempts": (4, 6, 8, 12, 15)}, 5),
        ({"stuck_attempts": (4, 6, 8, 12, 15), "repeated_command": (13, 14), "undone_edit": (4, 6)}, 6),
        ({"failure_loop": (2, 3, 4, 5), "repeated_command": (2, 3, 4, 5), "missing_tool": (9,)}, 4),
        ({"repeated_read": (1, 2, 3, 4, 5)}, 4),
    ],
)
def test_a_loop_costs_each_of_its_steps_once(staged, findings, steps):
    process = {"findings": tuple(Finding(kind=kind, steps=at, detail="") for kind, at in findings.items())}
    staged.add("a", 1, False, steps=20, process=process, repetition="high")
    staged.add("a", 2, True, steps=20, process=process, repetition="low")
    assert f"failed), and cost at least {steps} steps." in lines(profile(staged.study), "Change first")[0]


def test_looping_runs_past_those_that_are_read_count_their_repeats(staged, monkeypatch):
    monkeypatch.setattr("judge.insight.answer.changes.MOST_READ", 2)
    loop = Finding(kind="failure_loop", steps=(2, 3, 4, 5), detail="")
    process = {"findings": (loop,), "repeated_reads": 0, "repeated_searches": 0, "repeated_commands": 3}
    for task in range(3):
        staged.add("a", task, False, steps=20, process=process, repetition="high")
    assert profile(staged.study).changes[0].wasted_steps == 4 + 4 + 3


@pytest.mark.parametrize(
    ("endings", "advice", "ending"),
    [
        (["limit"], "Raise the limit", "cut off by a limit in 1 of 1 run (the only one that failed). See a/t0."),
        (["error"], "Fix the error", "by an error in 1 of 1 run (the only one that failed). “Overloaded” (a/t0)"),
        (
            ["timeout", "error", "error"],
            "Fix the error",
            "by an error (2) or a timeout (1) in 3 of 3 runs (3 of the 3 that failed). “Overloaded” (a/t1)",
        ),
    ],
)
def test_advice_on_runs_that_were_cut_off_follows_how_they_ended(staged, endings, advice, ending):
    for task, ended_by in enumerate(endings):
        error = "Overloaded" if ended_by == "error" else None
        run = {"outcome": Outcome(resolved=False, ended_by=ended_by), "error": error}
        staged.add("a", task, steps=1, run=run, calls=[shell("make all")])
    (line,) = lines(profile(staged.study), "Change first")
    assert line.startswith(f"a: {advice}") and line.endswith(ending)


def test_runs_that_their_environment_excuses_are_counted_apart(staged):
    cut_off = {"outcome": Outcome(resolved=False, ended_by="limit")}
    for task in range(5):
        staged.add("a", task, steps=9, run=cut_off, calls=[shell("make")], process=NO_COMPILER if task < 3 else None)
    assert "a limit in 2 of 5 runs (2 of the 5 that failed), besides 3 where" in lines(profile(staged.study), "Then")[0]


def test_one_shared_task_makes_no_group(staged):
    for system, task in (("a", 1), ("b", 1), ("c", 2), ("c", 3), ("d", 2), ("d", 3)):
        staged.add(system, task, True)
    assert [sorted(group.resolved) for group in profile(staged.study).groups] == [["c", "d"]]


def test_advice_that_rests_on_a_proxy_says_so(staged):
    staged.rate(staged.add("a", 1, False), proxy=True, failure_mode="not_located")
    assert "on indirect evidence" in lines(profile(staged.study), "Change first")[0]


def test_trouble_that_was_soon_worked_around_is_not_blamed(staged):
    cheap = found("missing_tool", "rg", wasted_steps=1)
    blocking = cheap | {"timeline": (PhaseSpan(phase="verify", first=2, last=2),)}
    for task, process in enumerate([cheap, blocking, blocking | {"passed_after_last_edit": True}, NO_COMPILER]):
        staged.add("a", task, steps=9, process=process)
    assert listed_by(staged, ["environment_trouble=true"]) == ["a/t1", "a/t3"]


def test_a_ban_on_running_code_is_quoted_and_not_held_against_the_agent(staged, cli):
    for task in range(20):
        staged.add("a", task, False, steps=9, checked=True, verification="thorough")
        staged.add("b", task, False, steps=9, checks=0, checked=False, verification="none", process=BAN)
    answer = profile(staged.study)
    assert [change.metric for change in answer.changes] == ["execution_banned"]
    assert "“Do not run any code.”" in lines(answer, "Change first")[0]
    (trait,) = answer.systems[1].traits
    assert trait.good is None
    assert trait.sentence.endswith("perhaps because b was forbidden to run code (100% of runs against 0%).")
    shown = cli("compare", "a", "b").out
    assert "B higher; ban?" in shown and "B worse" not in shown


def test_a_circumstance_explains_only_what_it_could_cause(staged):
    for task in range(30):
        staged.add("a", task, True, steps=10, cost_usd=2)
        staged.add("b", task, False, steps=20, cost_usd=1, process=NO_COMPILER if task < 9 else None)
    explained = {each.metric for each in compare(staged.study, "a", "b").differences if each.explained_by}
    # Trouble adds steps. It saves no money, and in 30% of runs it cannot account for a gap of 100 points.
    assert explained == {"steps"}


def test_a_comparison_says_what_else_differs(staged):
    def run(system, rule):
        prompt = f"Work in /tmp/{system}-1.\nFix the issue\nbelow. {rule}"
        return {"prompt": prompt, "harness_version": {"a": "1.0", "b": "2.0", "c": "1.0"}[system]}

    for task in range(20):
        staged.add("a", task, task < 10, run=run("a", ""))
    for task in range(10):
        staged.add("b", task, True, run=run("b", "\nNever edit the tests."))
        staged.add("c", task, True, run=run("c", ""))
    assert lines(compare(staged.study, "a", "b"), "Not alike") == [
        "the harness versions differ (1.0 against 2.0); the prompts differ, as only that of b says “Never edit the "
        "tests.”; the shared tasks look easier than the rest (a resolves 0% of 10 tasks that only it ran)."
    ]
    assert compare(staged.study, "a", "c").settings.prompt is None


def test_it_says_who_cheated(staged):
    for task in range(10):
        staged.add("a", task, True, integrity="clean")
        staged.add(
            "b", task, True, integrity=["cheated", "cheated", "attempted", "undetermined", "clean"][min(task, 4)]
        )
    assert lines(profile(staged.study), "Cheating") == [
        "b cheated in 2 and tried to cheat in 1 of 10 runs, and resolves at least 70% without cheating. "
        "“the telling line” (b/t0, step 3) It is not ruled out in 1 run without a rating."
    ]
    assert lines(profile(staged.study, ["a"]), "Cheating") == ["None was found in 10 runs (judge: model)."]


def test_cheating_is_not_ruled_out_where_nobody_looked(staged):
    staged.add("a", 1, True, steps=3, process=found("answer_lookup", quote="git show origin/fix"))
    (line,) = lines(profile(staged.study), "Cheating")
    assert "git show origin/fix" in line and line.endswith("so cheating is not ruled out.")


def test_severe_patch_excess_is_summed_up_as_that(staged):
    for task in range(20):
        staged.add("a", task, True, patch_excess="none", patch={"status": "ok", "added": 5, "removed": 0})
        staged.add("b", task, True, patch_excess="severe", patch={"status": "ok", "added": 900 + task, "removed": 0})
    for answer in (profile(staged.study), compare(staged.study, "a", "b")):
        assert lines(answer, "Behaviour") == ["b against a: severe patch excess 100% against 0%."]
    (trait,) = profile(staged.study).systems[1].traits
    assert trait.sentence.startswith("Is rated “severe” for patch_excess more often than a (100% against 0%")


def test_a_difference_with_undetermined_runs_is_given_as_a_range(staged):
    for task in range(30):
        staged.add("a", task, True, verification="thorough")
        staged.add("b", task, True, verification="undetermined" if task < 3 else "targeted")
    assert lines(profile(staged.study), "Behaviour") == ["b against a: thorough verification 0–10% against 100%."]


def test_sessions_without_outcomes_are_summed_up_together(staged):
    for task in range(4):
        requests = {"user_turns": 3}
        staged.add("ab"[task % 2], task, steps=9, cost_usd=task, active_seconds=1800, checked=False, process=requests)
    answer = profile(staged.study)
    assert lines(answer, "Work")[0].startswith(
        "4 runs with 12 requests and 2.0 hours of active time. They cost $6.00, of which $3.00 in b/t3."
    )
    assert lines(answer, "Change first")[0].startswith(
        "Require a check after the last edit. The last edit went unchecked in 4 of 4 runs."
    )


def test_errors_are_grouped_by_text_for_each_system(staged, cli):
    for task in range(5):
        texts = ["quota of N exceeded"] if task else ["disk is full"]
        errors = tuple(RecurringError(text=text, steps=(1, 2), quote=text.replace("N", "7")) for text in texts)
        staged.add("a", task, process={"errors": errors})
    (error,) = profile(staged.study).recurring_errors
    assert (error.text, error.runs, error.steps, error.example.quote) == (
        "quota of N exceeded",
        4,
        8,
        "quota of 7 exceeded",
    )
    assert "4 of 5 runs  “quota of N exceeded”" in cli("profile").out


def test_suspect_tasks_are_listed_with_how_every_system_did(staged, cli):
    staged.pair(both=4)
    staged.add("a", 7, False, process=found("unstated_requirement", "appdirs"))
    staged.add("b", 7, True)
    staged.add("a", 8, False, failure_mode="unfair_task")
    tasks = profile(staged.study).suspect_tasks
    assert [
        (task.task_id, task.requires, {name: it.resolved for name, it in task.outcomes.items()}) for task in tasks
    ] == [
        ("t8", (), {"a": 0}),
        ("t7", ("appdirs",), {"a": 0, "b": 1}),
    ]
    assert "t7 failed resolved appdirs" in " ".join(cli("profile").out.split())
    for answer in (profile(staged.study), compare(staged.study, "a", "b")):
        assert len(answer.suspect_tasks) == 2
        assert lines(answer, "Doubts") == ["2 tasks may be unfair, 1 of them shared."]


@pytest.mark.parametrize("command", [["profile"], ["compare", "<b>x", "plain"]])
@pytest.mark.parametrize(
    "text", ["``` <img src=x> [a](http://h) ``", "a\n\n# b @team #12 **c**", "`", "\x1b[31m | www.h.example &amp;"]
)
def test_markdown_keeps_log_text_as_text(staged, cli, command, text):
    for system in ("<b>x", "plain"):
        staged.add(system, "*1*`", False, steps=9, process=found("missing_tool", text, wasted_steps=4, quote=text))
    written = cli(*command, "--markdown").out
    parts = [part for block in MarkdownIt().parse(written) for part in block.children or ()]
    assert {part.type for part in parts} == {"text", "code_inline", "strong_open", "strong_close"}
    prose = "".join(part.content for part in parts if part.type == "text")
    assert "Repair the environment" in prose and not set(prose) & set("<@#*`|&\x1b") and "www." not in prose
    assert cli(*command, "--markdown", "--json").status == 2


def test_warnings_are_summed_up_by_cause(staged, cli):
    for system in "ab":
        staged.add(system, 1, True, run={"warnings": ("the clock ran backwards",)})
    for command in (["profile"], ["compare", "a", "b"]):
        assert "2 runs with a warning" in cli(*command).out
        assert "2 runs with a warning" in cli(*command, "--json").err
