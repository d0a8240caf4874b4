import os
import pickle
from concurrent.futures import Future
from contextlib import closing
from types import SimpleNamespace

import pytest

from judge.child_process import ChildDied
from judge.judging.model.planning import QuestionPlanner
from judge.judging.rubrics import load_rubrics
from judge.measure import measure
from judge.patch import languages
from judge.patch.outline import client
from judge.pipeline.inputs import results
from judge.pipeline.workers import LocalWorkers
from judge.prepare import Work, prepare_run
from tests.builders import make_run, shell
from tests.patch.making import diff, measured

RUN = make_run(shell("cat shop.py", "total = round(price)", text="Look at the total."), issue="The total is wrong.")
WORK = Work(QuestionPlanner("m"), load_rubrics(), None)


@pytest.fixture
def workers():
    with closing(LocalWorkers(1)) as pool:
        yield pool


def test_a_killed_worker_is_replaced_and_its_call_made_again(workers):
    first = workers.submit(os.getpid).result()
    os.kill(first, 9)
    assert workers.submit(os.getpid).result() not in (first, os.getpid())


def test_a_call_that_kills_every_worker_costs_only_itself(workers):
    fatal, after = workers.submit(os._exit, 7), workers.submit(abs, -3)
    with pytest.raises(ChildDied, match="7"):
        fatal.result()
    assert after.result() == 3


def measured_with(grammar):
    """Measure a Go file with this grammar, and a Python file. Also return whether a parser process was started."""
    with pytest.MonkeyPatch.context() as patched:
        patched.setitem(languages._BY_EXTENSION, "go", languages.find_language("a.go")._replace(grammar=grammar))
        patched.setattr(client, "TIME_LIMIT_SECONDS", 2)
        patch = diff("shop/bad.go", None, "package shop\n") + diff("shop/good.py", None, "def f():\n    pass\n")
        return *measured(patch), bool(client._parsers)


def test_a_worker_starts_no_parser_process(workers):
    found, warnings, has_parser = workers.submit(measured_with, "tree_sitter_go.language").result()
    assert (found.symbols, found.complexity_delta, warnings, has_parser) == (("shop/good.py::f",), 1, (), False)


@pytest.mark.parametrize("grammar", ["os.abort", "signal.pause", "os.no_such_grammar"])
def test_a_grammar_that_crashes_hangs_or_raises_in_a_worker_costs_one_file(workers, grammar, capfd):
    found, warnings, _ = workers.submit(measured_with, grammar).result()
    assert (found.symbols, found.changes[0].symbols, found.complexity_delta) == (("shop/good.py::f",), None, None)
    assert warnings == ("The symbols of shop/bad.go are unknown: the go grammar hung or crashed.",)
    assert capfd.readouterr().err == ""


def test_a_dead_worker_is_reported_with_its_log():
    work = Future()
    work.set_exception(ChildDied("exit status -11"))
    (failure,) = results(SimpleNamespace(place="/logs/a.json", system="alpha"), work)
    assert (failure.place, "died" in failure.cause) == ("/logs/a.json", True)


def test_printing_in_a_worker_does_not_corrupt_its_results(workers):
    assert workers.submit(os.write, 1, b"noise\n").result() == 6


def test_workers_import_nothing_from_the_current_folder(workers, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit('ran a module of the judged repository')")
    monkeypatch.chdir(tmp_path)
    assert workers.submit(abs, -3).result() == 3


def test_a_worker_imports_nothing_that_only_the_caller_needs(workers):
    assert workers.submit(prepare_run, RUN, WORK).result().questions
    imported = workers.submit(eval, "set(__import__('sys').modules)").result()
    assert not imported & {"judge.pipeline", "diskcache", "aiohttp", "tenacity", "openai"}


def test_a_run_comes_back_without_its_case_and_can_still_be_asked_about_in_full(workers):
    prepared = workers.submit(prepare_run, RUN, WORK).result()
    assert b"ProcessFacts" not in pickle.dumps(prepared)
    assert prepared.subject.case == measure(RUN)


def test_what_a_call_leaves_in_a_cycle_is_freed_before_the_next(workers):
    cycle = "import sys, weakref; held = type('Held', (), {})(); held.itself = held; sys.left = weakref.ref(held)"
    workers.submit(exec, cycle, {}).result()
    assert workers.submit(eval, "__import__('sys').left() is None").result()
