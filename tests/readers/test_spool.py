import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.readers import discover, spool
from judge.readers.spool import Spool, SpooledDict, SpooledGroups, SpooledSet, SpoolFile, spooled_sort
from tests.readers.logs import chat, write

# -1 and -2 have one hash.
PAIRS = st.lists(st.tuples(st.integers(-2, 30) | st.text(max_size=2), st.none() | st.integers()), max_size=60)
IN_MEMORY = st.sampled_from([0, 7, 1_000])


def test_values_come_back_in_order_from_a_file_and_as_often_as_asked():
    values = [(number, f"{number:0900}") for number in range(2_500)]
    spooled = Spool(SpoolFile(150), iter(values))
    assert list(zip(spooled, spooled, strict=True)) == list(zip(values, values, strict=True))


def test_no_values():
    assert (list(Spool(SpoolFile(), [])), bool(Spool(SpoolFile(), []))) == ([], False)


@settings(derandomize=True)
@given(PAIRS, IN_MEMORY)
def test_collections_that_share_a_file_behave_as_pythons_own(pairs, in_memory):
    file = SpoolFile(in_memory)
    latest, first, members, groups = SpooledDict(file), SpooledDict(file), SpooledSet(file), SpooledGroups(file)
    expected = {}
    for key, value in pairs:
        assert (key in latest, key in members, key in groups) == (key in expected,) * 3
        expected.setdefault(key, []).append(value)
        latest[key] = value
        members.add(key)
        groups.add(key, value)
        assert (first.setdefault(key, value), groups[key], latest[key]) == (expected[key][0], expected[key], value)
    assert list(latest.items()) == list(dict(pairs).items())
    assert (list(members), len(members), list(groups.values())) == (list(expected), len(expected), [*expected.values()])
    assert (latest.get("absent"), groups["absent"]) == (None, [])


def test_sorting_merges_its_batches(monkeypatch):
    monkeypatch.setattr(spool, "_SORTED_AT_ONCE", 7)
    values = [str(number * 37 % 101) for number in range(101)]
    assert list(spooled_sort(SpoolFile(0), values, key=str)) == sorted(values)


def runs_with_reports(folder, count):
    tasks = [f"acme__shop-{number}" for number in range(count)]
    files = {f"trajs/{task}.traj.json": chat() for task in tasks}
    return write(folder, files | {f"logs/{task}/report.json": {task: {"resolved": True}} for task in tasks})


@pytest.fixture
def small_spools(monkeypatch):
    monkeypatch.setattr(SpoolFile.__init__, "__defaults__", (0,))
    monkeypatch.setattr(spool, "_BATCH", 5)
    monkeypatch.setattr(spool, "_SORTED_AT_ONCE", 100)


def test_a_search_finds_the_same_through_the_file(tmp_path, request):
    folder = runs_with_reports(tmp_path, 30)
    in_memory = list(discover([folder]))
    request.getfixturevalue("small_spools")
    found = discover([folder])
    assert list(found) == in_memory and all(len(source.own) == 1 for source in in_memory)
    assert [(count.resolved, count.total) for count in found.reported().values()] == [(30, 30)]


def test_a_search_keeps_little_in_memory_for_each_log(tmp_path, small_spools):
    def peak(count):
        folder = runs_with_reports(tmp_path / str(count), count)
        tracemalloc.start()
        try:
            assert sum(1 for _ in discover([folder])) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert (peak(800) - peak(200)) / 600 < 500


def test_a_temporary_folder_that_cannot_be_written_is_named_and_blames_no_input(tmp_path, monkeypatch):
    ids = [f"acme__shop-{number}" for number in range(70_000)]
    write(tmp_path, {"alpha/acme__shop-1.json": chat(), "alpha/results.json": {"resolved": ids}})
    found = discover([tmp_path / "alpha"])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(OSError, match=r"temporary file cannot be written in \S+gone \(No such file.*set TMPDIR"):
        found.reported()
