import re
from pathlib import Path

import pytest

from judge.readers.formats import all_traits
from judge.readers.layout.sniff import sniff

ROOT = Path(__file__).parents[1]


def sources_outside(package):
    return [path for path in (ROOT / "judge").rglob("*.py") if ROOT / "judge" / package not in path.parents]


def test_only_the_study_runs_sql():
    assert [path for path in sources_outside("study") if re.search(r"\bdb\.execute", path.read_text())] == []


def test_only_readers_name_a_harness():
    harness = re.compile(r"codex|claude.code|gemini.cli|openhands|swe.agent|harbor", re.IGNORECASE)
    assert [path for path in sources_outside("readers") if harness.search(path.read_text())] == []


def test_each_file_that_the_architecture_page_names_exists():
    named = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 30
    assert [name for name in named if not (ROOT / name).exists() and not any((ROOT / "judge").rglob(name))] == []


@pytest.mark.parametrize("part", [part for traits in all_traits() for part in traits.part_patterns])
def test_each_example_of_a_part_of_a_log_is_taken_for_one(part):
    assert sniff(f"/runs/{part.example}").kind == "part"
