import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from judge.cli.main import main
from judge.judging.model.providers.presets import PRESETS
from judge.resources import EXAMPLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Output must wrap alike in every terminal. Python's readline sets this variable for child processes only.
os.environ.pop("COLUMNS", None)
os.unsetenv("COLUMNS")


@pytest.fixture(autouse=True)
def no_real_endpoint(monkeypatch):
    of_presets = {name for preset in PRESETS.values() for name in (preset.root_variable, *preset.key_variables)}
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name == "JUDGE_API_KEY" or name in of_presets:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("JUDGE_CORPUS"):
        pytest.skip("JUDGE_CORPUS does not name the corpus")
    return Path(os.environ["JUDGE_CORPUS"]).resolve()


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a `judge` command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        finished = Finished(status, *capsys.readouterr())
        assert not (status == 2 and "Traceback (most recent call last)" in finished.err), finished.err
        return finished

    return run


@pytest.fixture
def examples(tmp_path):
    """A copy of the example runs and their tasks, free to change."""
    folder = tmp_path / "examples"
    shutil.copytree(EXAMPLES / "runs", folder / "runs")
    shutil.copy(EXAMPLES / "tasks.jsonl", folder)
    return folder
