import pytest


@pytest.fixture
def score(cli, examples):
    def run(*flags, path="runs/careful"):
        return cli("score", examples / path, "--tasks", examples / "tasks.jsonl", "--json", "--workers", 1, *flags)

    return run
