import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from judge.patch import languages
from judge.patch.outline import client
from tests.patch.making import diff, facts, measured

GOOD = diff("shop/good.py", None, "def f():\n    pass\n")
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("grammar", ["os.abort", "signal.pause"])
def test_a_grammar_that_crashes_or_hangs_costs_one_file(monkeypatch, grammar):
    broken = languages.find_language("a.go")._replace(grammar=grammar)
    monkeypatch.setitem(languages._BY_EXTENSION, "go", broken)
    monkeypatch.setattr(client, "TIME_LIMIT_SECONDS", 2)
    found, warnings = measured(diff("shop/bad.go", None, "package shop\n") + GOOD)
    assert (found.symbols, found.changes[0].symbols, found.complexity_delta) == (("shop/good.py::f",), None, None)
    assert warnings == ("The symbols of shop/bad.go are unknown: the go grammar hung or crashed.",)


def test_input_that_is_known_to_break_grammars():
    deep = "".join(f"{' ' * depth}if a:\n" for depth in range(600)) + " " * 600 + 'f"{a}"\n'
    found, _ = measured(diff("shop/deep.py", None, deep) + diff("shop/A.kt", None, "val x = 1\n@Foo") + GOOD)
    assert found.symbols == ("shop/good.py::f",)


def test_a_file_past_the_limit_is_refused():
    found, [warning] = measured(diff("shop/big.py", None, f"a = '{'x' * 2_000_000}'\n"))
    assert (found.added, found.changes[0].symbols, "2,000,000 characters" in warning) == (1, None, True)


def test_threads_get_their_own_answers():
    names = [f"f{number}" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda name: facts(diff("a/m.py", None, f"def {name}(): pass\n")).symbols, names)
    assert list(found) == [(f"a/m.py::{name}",) for name in names]


def test_nothing_is_imported_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "tree_sitter.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    client.stop_parser()
    assert facts(GOOD).symbols == ("shop/good.py::f",)


def test_the_parser_process_loads_no_record_types():
    code = "import sys, judge.patch.outline.worker; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_the_parser_process_ends_with_its_parent():
    # The parser inherits the pipe, which therefore closes only when both have gone.
    reading, writing = os.pipe()
    code = (
        "import functools, os, subprocess; from tests.patch.test_parser_process import GOOD, facts;"
        f"subprocess.Popen = functools.partial(subprocess.Popen, pass_fds=[{writing}]);"
        "print(facts(GOOD).symbols, flush=True); os._exit(0)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, pass_fds=[writing], capture_output=True, text=True)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        assert (pipe.read(), done.stdout) == ("", "('shop/good.py::f',)\n")
