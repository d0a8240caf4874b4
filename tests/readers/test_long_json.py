import gzip
import json
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.errors import JudgeError
from judge.fileio import long_json
from judge.fileio.long_json import JsonParts, long_layout
from judge.readers import discover, read_runs
from judge.readers.layout import sniff
from tests.readers.logs import PATCH, chat, lines, runs, write

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
TASKS = [f"acme__Shop-{number}" for number in range(400)]
PREDICTIONS = {task: {"model_patch": f"+fix of {task}\n"} for task in TASKS}
# The first outcome comes long after the start, and the last task has none.
VERDICTS = dict.fromkeys(TASKS) | {task: number % 2 == 0 for number, task in enumerate(TASKS[:-1]) if number > 200}
ID_LISTS = {
    "submitted_ids": TASKS,
    "error_ids": [],
    "resolved_ids": [task for task in TASKS if VERDICTS[task]],
    "unresolved_ids": [task for task in TASKS if VERDICTS[task] is False],
    "schema_version": 2,
}


@pytest.fixture
def soon_long(monkeypatch):
    monkeypatch.setattr(long_json, "LONG", 6_000)
    monkeypatch.setattr(long_json, "_CHUNK", 5)


def with_ids(rows):
    return [{"instance_id": task} | row for task, row in rows.items()]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=8), st.sampled_from([None, 1]), st.integers(1, 9), st.booleans())
def test_the_parts_make_up_the_whole_wherever_the_text_is_divided(values, indent, chunk, is_object):
    rows = [*range(200), *values]
    whole = {f"task {number}": row for number, row in enumerate(rows * 2)} if is_object else rows * 9
    with tempfile.TemporaryDirectory() as folder, patch.multiple(long_json, LONG=2_000, _CHUNK=chunk):
        Path(path := f"{folder}/rows.json").write_text(json.dumps(whole, indent=indent))
        parts = list(JsonParts(path))
    assert parts == ([{key: row} for key, row in whole.items()] if is_object else [[row] for row in whole])


@pytest.mark.parametrize("encode", [json.dumps, lines])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_long_table_may_be_saved_in_any_way(tmp_path, soon_long, encode, save):
    rows = [{"id": number, "word": "é"} for number in range(400)]
    (path := tmp_path / "rows.jsonl").write_bytes(save(encode(rows)))
    assert list(JsonParts(str(path))) == [[row] for row in rows]


@pytest.mark.parametrize("damage", [lambda text: text[:-9], lambda text: text[:-1], lambda text: f"{text} ]"])
@pytest.mark.parametrize("table", [PREDICTIONS, with_ids(PREDICTIONS)])
def test_a_damaged_long_table_is_refused_by_name(tmp_path, soon_long, damage, table):
    (path := tmp_path / "preds.json").write_text(damage(json.dumps(table)))
    assert long_layout(str(path))
    with pytest.raises(JudgeError, match=r"preds\.json: it is cut off or is not JSON"):
        list(JsonParts(str(path)))


def test_cut_off_lines_give_their_whole_rows(tmp_path, soon_long):
    (path := tmp_path / "preds.jsonl").write_text(lines(with_ids(PREDICTIONS))[:-9])
    assert [row for (row,) in JsonParts(str(path))] == with_ids(PREDICTIONS)[:-1]


@pytest.mark.parametrize(
    "files",
    [
        {"preds.json": PREDICTIONS, "results.json": {task: {"resolved": said} for task, said in VERDICTS.items()}},
        {"preds.json": with_ids(PREDICTIONS), "results.json": {task: bool(said) for task, said in VERDICTS.items()}},
        {"preds.json": PREDICTIONS, "results.json": ID_LISTS},
        {"preds.jsonl": lines(with_ids({task: PREDICTIONS[task] | {"resolved": VERDICTS[task]} for task in TASKS}))},
    ],
)
def test_long_predictions_and_results_reach_their_runs(tmp_path, soon_long, files):
    folder = write(tmp_path, files | {f"{task}.traj.json": chat() for task in TASKS[396:398]})
    assert all(long_layout(str(folder / name)) for name in files)
    assert [(run.patch, run.outcome.resolved) for run in read_runs([folder])] == [
        ("+fix of acme__Shop-396\n", True),
        ("+fix of acme__Shop-397\n", False),
    ]
    assert [(count.resolved, count.total) for count in discover([folder]).reported().values()] == [(99, 400)]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ({f"{task}-{copy}": PREDICTIONS[task] for task in TASKS for copy in range(50)}, "predictions"),
        (ID_LISTS | {"submitted_ids": TASKS * 200}, "summary"),
    ],
)
def test_a_long_file_is_known_without_being_held_whole(tmp_path, content, kind):
    path = str(write(tmp_path, {"out.json": content}) / "out.json")
    with patch.object(sniff, "parse_bytes", wraps=sniff.parse_bytes) as parsing:
        assert sniff.sniff(path).kind == kind
    assert max(len(call.args[0]) for call in parsing.call_args_list) == long_json.LONG


@pytest.mark.parametrize("count", [100, 1_300])
@pytest.mark.parametrize("name", ["results.jsonl", "preds.jsonl"])
def test_lost_rows_are_warned_of_and_give_no_reported_rate(tmp_path, name, count):
    patch = {"model_patch": PATCH} if name == "preds.jsonl" else {}
    rows = [{"instance_id": f"acme__shop-{at}", "resolved": True, "note": "n" * 900} | patch for at in range(count)]
    folder = write(tmp_path / "alpha", {"acme__shop-1.json": chat(), name: lines(rows)[:-200]})
    (run,) = runs(folder).values()
    assert run.outcome.resolved is True
    assert run.warnings == (f"{folder / name} is cut off or damaged, and only its whole rows were used.",)
    assert discover([folder]).reported() == {}


@pytest.mark.parametrize("count", [2, 1_300])
def test_a_summary_beside_the_rows_is_no_task(tmp_path, count):
    rows = {f"acme__shop-{at}": {"resolved": at == 1, "note": "n" * 900} for at in range(count)}
    report = {"summary": {"resolved": 1, "total": count}, "info": {"model": "m"}} | rows
    folder = write(tmp_path / "alpha", {"acme__shop-1.json": chat(), "results.json": report})
    assert dict(discover([folder]).reported()["alpha"]) == {"resolved": 1, "total": count}
