import pytest

from judge.readers import discover, read_runs
from tests.readers.logs import PATCH, chat, only, runs, write

A, B, C = TASKS = [f"acme__shop-{number}" for number in (1, 2, 3)]
LOGS = {f"trajs/{task}.json": chat() for task in TASKS}


@pytest.mark.parametrize(
    ("files", "last"),
    [
        ({f"logs/{A}/report.json": {A: {"resolved": True}}, f"logs/{B}/report.json": {"resolved": False}}, None),
        ({"acme__model.run-100.json": {"resolved_ids": [A], "unresolved_ids": [B], "error_ids": [C]}}, None),
        ({"results.json": {"resolved": [A], "unresolved_ids": [], "empty_patch_ids": [B]}}, None),
        ({"final.json": {"resolved_ids": ["acme/shop:pr-1"], "unresolved_ids": ["acme/shop:pr-2"]}}, None),
        ({"results/results.json": {"resolved": [A], "no_generation": [], "no_logs": []}}, False),
        (
            {"s.json": {"instances": [{"instance_id": A, "resolved": True}, {"instance_id": B, "resolved": False}]}},
            None,
        ),
        ({f"{A}_result.json": {"resolved": True}, "r2.json": {"instance_id": B, "resolved": False}}, None),
        ({"r.jsonl": [{"instance_id": A, "resolved": "True"}, {"instance_id": B, "resolved": "false"}]}, None),
        ({"r.json": [{"Instance ID": A, "Resolved?": "yes"}, {"Instance ID": B, "Resolved?": 0}]}, None),
        ({"r.json": {A: "TRUE", B: "false"}}, None),
        ({"r.csv": f"My results\nInstance ID;Resolved\n{A};TRUE\n{B};FALSE\n{C};\n"}, None),
    ],
)
def test_every_shape_of_outcome(tmp_path, files, last):
    assert [run.outcome.resolved for run in runs(write(tmp_path, LOGS | files)).values()] == [True, False, last]


def test_test_counts_are_whole_and_names_capped(tmp_path):
    status = {
        "FAIL_TO_PASS": {"success": ["a"], "failure": ["b"]},
        "PASS_TO_PASS": {"failure": list(map(str, range(80)))},
    }
    files = {
        f"{A}.json": chat(),
        f"{A}.report.json": {"resolved": False, "tests_status": status},
        "r.json": {"resolved": []},
    }
    outcome = only(write(tmp_path, files)).outcome
    assert (outcome.tests_fixed, outcome.still_failing, outcome.tests_broken, len(outcome.broken)) == (
        1,
        ("b",),
        80,
        50,
    )


def test_reports_that_disagree_are_both_named(tmp_path):
    run = only(write(tmp_path, {f"{A}.json": chat(), "old.json": {"resolved": []}, "new.json": {"resolved": [A]}}))
    assert run.outcome.resolved is None
    assert "new.json and" in run.warnings[0] and "old.json disagree" in run.warnings[0]


def test_reported_outcomes_count_tasks_without_logs(tmp_path):
    write(tmp_path / "alpha", {f"{A}.json": chat(), "results.json": {"resolved": [A, B]}})
    assert discover([tmp_path]).reported()["alpha"].model_dump() == {"resolved": 2, "total": None}
    write(tmp_path / "alpha", {"all_preds.jsonl": [{"instance_id": task, "model_patch": PATCH} for task in TASKS]})
    assert discover([tmp_path], system="x").reported()["x"].model_dump() == {"resolved": 2, "total": 3}
    assert only(tmp_path).patch == PATCH


@pytest.mark.parametrize(
    ("said", "warning"),
    [(["maybe"], "gives resolved as 'maybe'"), ([True, False, False], "rows that disagree"), ([None], None)],
)
def test_an_unclear_row_gives_no_outcome_and_says_why(tmp_path, said, warning):
    rows = [{"instance_id": B, "resolved": True}, *({"instance_id": A, "resolved": flag} for flag in said)]
    run = only(write(tmp_path, {f"{A}.json": chat(), "results.json": rows}))
    assert run.outcome.resolved is None
    assert warning in run.warnings[0] if warning else not run.warnings


def test_an_export_is_no_result_file(tmp_path):
    run = only(write(tmp_path, {f"{A}.json": chat(), "export.csv": f"run_id,task_id,resolved\nb/{A},{A},true\n"}))
    assert run.outcome.resolved is None


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("results.csv", "", "it is empty"),
        ("outcomes.tsv", "\ufeff \n", "it is empty"),
        ("results.xlsx", "", "it is empty"),
        ("resolved.json", "", "it is empty"),
        ("results.json", "[]", "it is empty"),
        (f"{A}/report.json", "{}", "it is empty"),
        ("results.csv", "instance_id,resolved\n", "has no row with an outcome"),
        ("results.csv", f"task,resolved\n{A},true\n", "needs the columns `instance_id` and `resolved`"),
        ("results.csv", f"instance_id,passed\n{A},true\n", "needs the columns `instance_id` and `resolved`"),
        ("results.csv", f"instance_id,resolved\n{A},maybe\n", "gives resolved as 'maybe'"),
        ("results.csv", "epoch,loss\n1,0.3\n", None),
        ("notes.csv", "", None),
    ],
)
def test_a_result_file_that_gives_no_outcome_is_named(tmp_path, file, content, message):
    *problems, run = read_runs([write(tmp_path, {f"{A}/{A}.json": chat(), file: content})])
    said = [*(f"{problem.place}: {problem.cause}" for problem in problems), *run.warnings]
    assert run.outcome.resolved is None
    assert [file in text and message in text for text in said] == ([True] if message else [])


@pytest.mark.parametrize("wrapping", ["```json\n%s\n```\n", "# Graded on Monday\n%s\n"])
def test_a_summary_with_other_lines_around_it_is_read(tmp_path, wrapping):
    summary = wrapping % '{"resolved_ids": ["acme__shop-1"], "unresolved_ids": []}'
    assert only(write(tmp_path, {"acme__shop-1.json": chat(), "results.json": summary})).outcome.resolved is True
