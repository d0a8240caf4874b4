import shutil
import subprocess

import pytest

from tests.web.harness import EXAMPLES, JUDGE, running


@pytest.fixture(scope="session")
def scored_examples(tmp_path_factory):
    path = tmp_path_factory.mktemp("examples") / "study.db"
    flags = ["--tasks", EXAMPLES / "tasks.jsonl", "--study", path, "--workers", "1"]
    subprocess.run([*JUDGE, "score", EXAMPLES / "runs", *flags], check=True, capture_output=True)
    return path


@pytest.fixture
def study(scored_examples, tmp_path):
    """A copy of the study of the examples."""
    return shutil.copyfile(scored_examples, tmp_path / "study.db")


@pytest.fixture(scope="module")
def shared_study(scored_examples, tmp_path_factory):
    return shutil.copyfile(scored_examples, tmp_path_factory.mktemp("served") / "study.db")


@pytest.fixture(scope="module")
def client(shared_study):
    """One service over the examples for all of a module's tests."""
    with running(shared_study) as opened:
        yield opened
