"""A log with a value missing or of another type is read or refused with a cause. It never raises anything else."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from judge.errors import JudgeError
from judge.readers.formats import holds_runs, session_of
from tests.readers.logs import read

FOLDER = Path(__file__).parent / "recordings"
LOGS = {
    path.relative_to(FOLDER).parts[0]: path
    for path in sorted(FOLDER.rglob("*.json*"), key=lambda path: path.stat().st_size)
}
VALUES = [None, "", "text", -1, 10**30, 1.5, True, [], {}, [None], [[]], {"text": []}]
ROUNDS = 15


def mutated(value, chance):
    if chance.random() < 0.02:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: mutated(item, chance) for key, item in value.items() if chance.random() > 0.01}
    return [mutated(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", LOGS)
def test_a_mutated_log_is_read_or_refused(name):
    rows = [json.loads(line) for line in LOGS[name].read_text().splitlines()]
    chance, were_read = random.Random(name), 0
    for _ in range(ROUNDS):
        data = mutated(rows if len(rows) > 1 else rows[0], chance)
        holds_runs(data)
        session_of(data, "a/b.jsonl")
        with suppress(JudgeError):
            were_read += bool(read(data).steps)
    assert were_read > ROUNDS / 3
