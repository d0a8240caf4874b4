from pathlib import Path

import pytest

from judge.resources import RUBRICS
from tests.cli.small_runs import work_inline, write_runs
from tests.model_server import ModelServer, answer, completion


@pytest.fixture
def server():
    with ModelServer(window=8192) as running:
        yield running


@pytest.fixture
def flags(cli, tmp_path, server, monkeypatch):
    """The arguments of a `score` that has filled the cache."""
    work_inline(monkeypatch)
    rubric = tmp_path / "mine.yaml"
    rubric.write_text((RUBRICS / "root_cause.yaml").read_text(encoding="utf-8"), encoding="utf-8")
    rubrics = ("--rubric", rubric, "--rubric", "patch_excess")
    given = (write_runs(tmp_path), *rubrics, "--model", "m", "--base-url", server.url)
    assert cli("score", *given).status == 0
    server.received.clear()
    return given


def counts(cli, *arguments):
    groups = cli("cache", "stats", "--json", *arguments).records
    return {group["rubric"]: group["answers"] for group in groups}


def causes(cli, *arguments):
    return [miss["cause"] for miss in cli("cache", "why", *arguments, "--json").records]


def test_stats_count_answers_by_rubric(cli, flags):
    assert counts(cli) == {"patch_excess": 2, "root_cause": 2}
    shown = cli("cache", "stats")
    assert "patch_excess" in shown.out
    assert "4 answers" in shown.err


def test_a_missing_cache_is_named_and_not_made(cli):
    assert "there is no cache in nowhere" in cli("cache", "stats", "--cache", "nowhere").err
    assert not Path("nowhere").exists()


def test_an_imported_cache_serves_another_machine(cli, server, flags):
    cli("cache", "export", "moved.jsonl")
    assert "4 answers added; 0 cached" in cli("cache", "import", "moved.jsonl", "--study", "there/study.db").err
    assert "0 answers added; 4 cached" in cli("cache", "import", "moved.jsonl", "--study", "there/study.db").err
    assert cli("score", *flags, "--json", "--study", "there/study.db").out == cli("score", *flags, "--json").out
    assert server.received == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-20], "line 6: not a cache entry"),
        (lambda text: "".join(text.splitlines(keepends=True)[:-1]), "has 4 entries, but 5 were exported"),
        (lambda text: text.replace('"sample":1', '"sample":2'), "line 3: the key is not"),
        (lambda text: text.replace('"format":1', '"format":2'), "has cache format 2"),
        (lambda text: "", "does not begin as"),
    ],
)
def test_a_damaged_export_adds_nothing(cli, flags, damage, cause):
    cli("cache", "export", "moved.jsonl")
    Path("moved.jsonl").write_text(damage(Path("moved.jsonl").read_text()))
    refused = cli("cache", "import", "moved.jsonl", "--cache", "there")
    assert (refused.status, counts(cli, "--cache", "there")) == (2, {})
    assert cause in refused.err


def test_prune_removes_only_what_matches_every_filter(cli, flags):
    assert cli("cache", "prune").status == 2
    assert "4 answers would be removed" in cli("cache", "prune", "--model", "m", "--dry-run").err
    for sparing in (("--model", "other"), ("--older-than", 1), ("--version", "000000")):
        assert "0 answers removed" in cli("cache", "prune", "--rubric", "root_cause", *sparing).err
    cli("cache", "prune", "--rubric", "root_cause")
    assert counts(cli) == {"patch_excess": 2}
    assert causes(cli, *flags) == ["never asked, or left unscored: failures are not cached"] * 2


def test_why_names_what_changed(cli, server, flags):
    assert causes(cli, *flags) == []
    assert causes(cli, *flags, "--temperature", 1) == ["--temperature was 0.0, and is now 1.0"] * 4
    assert causes(cli, *flags, "--samples", 3) == ["sample 2 has no answer"] * 4
    rubric = Path("mine.yaml")
    rubric.write_text(rubric.read_text(encoding="utf-8").replace(" the ", " this "), encoding="utf-8")
    assert [cause[:23] for cause in causes(cli, *flags)] == ["the rubric changed from"] * 2
    assert server.received == []


def test_scoring_again_completes_the_verdicts_of_a_newly_served_model(cli, server, flags):
    flags = (*flags, "--model", "moving")
    server.always = lambda body: completion(body, answer(body), model="m-spring")
    cli("score", *flags, "--limit", 1)
    server.always = lambda body: completion(body, answer(body), model="m-autumn")
    cli("score", *flags)
    reviews = cli("score", *flags, "--json").records
    assert [verdict["served_model"] for review in reviews for verdict in review["verdicts"].values()] == [
        "m-autumn"
    ] * 4
