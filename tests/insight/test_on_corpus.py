import csv

import pytest

from judge.cli.main import main
from judge.insight.audit import audit
from judge.insight.compare import compare
from judge.insight.profile import profile
from judge.present.answer import opening_lines
from judge.study import Study

pytestmark = pytest.mark.corpus


def scored(corpus, tmp_path_factory, name):
    path, runs = tmp_path_factory.mktemp(name) / "study.db", corpus / "study" / name
    assert main(["score", str(runs), "--tasks", str(runs / "tasks.jsonl"), "--study", str(path)]) == 0
    return Study(path)


@pytest.fixture(scope="module")
def verified(corpus, tmp_path_factory):
    with scored(corpus, tmp_path_factory, "verified") as study:
        yield study


def first_changes(study):
    lines = [line.text for line in opening_lines(profile(study)) if line.label == "Change first"]
    return dict(line.split(": ", 1) for line in lines)


def test_the_opening_names_the_broken_environment_and_the_ban(verified):
    changes = first_changes(verified)
    assert changes["mini-swe-agent_deepseek-chat"].startswith("Repair the environment (missing dependency: asgiref")
    for system in ("claude-code_opus-4.8", "codex_gpt-5.5"):
        assert changes[system].startswith("Lift the ban on running code.") and "“Do not run" in changes[system]


def test_the_opening_names_the_missing_compiler(corpus, tmp_path_factory):
    with scored(corpus, tmp_path_factory, "java") as study:
        advice = [change.partition(").")[0] for change in first_changes(study).values()]
    assert len(advice) == 2 and all(each.startswith("Repair the environment") and "javac" in each for each in advice)


def test_gemini_against_codex(verified):
    found = compare(verified, "mini-swe-agent_gemini-3-pro", "codex_gpt-5.5")
    assert (found.both, found.neither, found.only_a, found.only_b) == (50, 29, 4, 17)
    assert any("visibility" in caveat for each in found.differences for caveat in each.caveats)


def test_five_systems_with_no_common_task_each_get_a_profile(verified):
    found = profile(verified)
    assert (found.paired, found.shared_tasks) == (False, 0)
    assert [system.estimates["resolved"].count for system in found.systems] == [33, 67, 33, 54, 14]
    assert all(system.traits for system in found.systems)


def test_twenty_published_judges(corpus):
    with (corpus / "expected/agentprocessbench.csv").open() as file:
        rows = list(csv.DictReader(file))
    expected = {row["judge"]: (int(row["n_steps"]), float(row["accuracy"]), float(row["cohen_kappa"])) for row in rows}
    lines = audit(None, corpus / "ratings/agentprocessbench.csv").lines
    assert {line.judge: (line.n, round(line.accuracy, 3), round(line.kappa, 3)) for line in lines} == expected


def test_runs_that_two_people_rated(corpus):
    lines = {line.rubric: line for line in audit(None, corpus / "ratings/agentrewardbench.csv").lines}
    assert (lines["looping"].n, round(lines["looping"].kappa, 3)) == (106, 0.77)
