from itertools import permutations

import pytest

from judge.measure import measure
from judge.records import Task
from judge.study import Selection, Study, choose_judge, pack, put_run, select_ids, select_runs
from judge.study.queries import overlaps, peers_of
from tests.builders import make_run, shell

SHOP = {
    "1": "The cart total ignores the discount when a coupon is applied twice in one order.",
    "2": "Exporting an invoice as CSV crashes if the customer's name holds a comma.",
}
COMPILER = {
    "1": "Nested generics make the parser report a shift operator where a bracket closes.",
    "2": "Constant folding divides by zero in a branch that can never be reached.",
}
FRAME = (
    "You are a careful engineer with a shell and an editor. Read the report below, find its cause, and fix it with "
    "the smallest change that you can. {} Do not touch the tests, and explain your work at the end."
)
OTHER_FRAME = (
    "## Ticket\n\n> {}\n\nWork in the current folder, and stop as soon as all the checks pass on your machine."
)


def framed(frame, issues):
    return {task: frame.format(issue) for task, issue in issues.items()}


def fill(study, systems):
    for system, benchmark, issues in systems:
        for task_id, issue in issues.items():
            task = Task(task_id=task_id, issue=issue, benchmark=benchmark)
            put_run(study, pack(measure(make_run(shell("ls"), system=system, task=task))))
    return {run.run_id: run.task_key for run in select_runs(study, choose_judge(study))}


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (SHOP, COMPILER, False),
        (framed(FRAME, SHOP), framed(FRAME, COMPILER), False),
        ({n: f"Shop task {n}: fix the cart" for n in "12"}, {n: f"Compiler task {n}: fix it" for n in "12"}, False),
        (SHOP, SHOP, True),
        (SHOP, {task: issue.upper().replace(" ", "\r\n") for task, issue in SHOP.items()}, True),
        (SHOP, framed(FRAME, SHOP), True),
        (framed(FRAME, SHOP), framed(OTHER_FRAME, SHOP), True),
        (SHOP, dict.fromkeys(SHOP), True),
        (SHOP, {task: f"Solve task {task}, which the file in your folder describes." for task in SHOP}, True),
    ],
)
def test_tasks_pair_exactly_when_their_issues_are_the_same(tmp_path, first, second, is_same):
    for number, systems in enumerate(permutations([("a", "lite", first), ("b", "full", second)])):
        with Study(tmp_path / f"{number}.db", create=True) as study:
            keys = fill(study, systems)
        assert [keys[f"a/{task}"] == keys[f"b/{task}"] == task for task in "12"] == [is_same] * 2
        assert len(set(keys.values())) == (2 if is_same else 4)


def test_every_query_pairs_by_the_key_and_a_run_without_an_issue_goes_with_its_benchmark(tmp_path):
    with Study(tmp_path / "study.db", create=True) as study:
        fill(study, [("a", "shop", SHOP), ("b", "compiler", COMPILER), ("c", "shop", dict.fromkeys(SHOP))])
        judge = choose_judge(study)
        assert overlaps(study, judge, []) == [("a", "c", 2)]
        assert peers_of(study, "a/1") == [("c/1", None)]
        assert select_ids(study, judge, Selection(shared=["b"])) == ["b/1", "b/2"]
