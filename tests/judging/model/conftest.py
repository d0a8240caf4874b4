import pytest

from judge.judging.model import sender
from tests.judging.model.harness import Harness
from tests.model_server import ModelServer


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.001)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def judging(server, tmp_path):
    return Harness(server.url, tmp_path / "cache")
