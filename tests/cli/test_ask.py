import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from judge.judging.yes_or_no import yes_or_no_rubric
from judge.measure import measure
from judge.study import Study, pack, put_run
from tests.builders import make_run, shell
from tests.cli.small_runs import work_inline
from tests.model_server import ModelServer, answer, completion, levels_of, text_of

ERROR = "No module named pytest"
QUESTION = "Was a test tool missing?"
NAME = yes_or_no_rubric(QUESTION).name


@pytest.fixture(autouse=True)
def inline(monkeypatch):
    work_inline(monkeypatch)


def says_yes_to_the_error(body):
    has_error = ERROR in text_of(body["messages"][1])
    return completion(body, answer(body, "yes", ERROR) if has_error else answer(body, "no"))


@pytest.fixture
def server():
    with ModelServer(always=says_yes_to_the_error) as running:
        yield running


@pytest.fixture
def ask(cli, server):
    return lambda *arguments: cli("ask", *arguments, "--model", "m", "--base-url", server.url)


@pytest.fixture
def scored(cli, examples):
    """The example runs in a study, with their logs gone."""
    assert cli("score", examples / "runs", "--tasks", examples / "tasks.jsonl").status == 0
    shutil.rmtree(examples)


def test_a_model_that_clears_a_proven_cheat_is_not_left_unsaid(scored, cli):
    with ModelServer(always=lambda body: completion(body, answer(body, "clean"))) as server:
        done = cli("score", "--rubric", "integrity", "--model", "m", "--base-url", server.url)
    assert "hasty has a finding on integrity that no rating confirms in 1 of 6 runs." in done.err
    assert "The verdicts of m take the place of the rules'" in done.err
    assert "no rating confirms" not in cli("score").err


def test_without_the_logs_an_error_is_found_asked_about_labelled_audited_and_asked_of_all(scored, cli, ask, server):
    met_it = {match["run_id"] for match in cli("grep", ERROR, "--in", "output", "--json").records}
    assert met_it == {"hasty/confstack-5", "hasty/logtally-9"}

    sampled = ask(QUESTION, "--sample", 10, "--json").records
    assert len(sampled) == len(server.completions) == 10

    assert cli("audit", "labels.csv", "--sample", 10, "--rubric", NAME).status == 0
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as file:
        sheet = list(csv.DictReader(file))
    assert {row["run_id"] for row in sheet} == {review["run_id"] for review in sampled}
    for row in sheet:
        row["label"] = "yes" if row["run_id"] in met_it else "no"
    next(row for row in sheet if row["label"] == "no")["label"] = "yes"
    with Path("labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, sheet[0])
        writer.writeheader()
        writer.writerows(sheet)
    (line,) = cli("audit", "labels.csv", "--json").records
    assert (line["rubric"], line["judge"], line["n"], line["accuracy"]) == (NAME, "m", 10, pytest.approx(0.9))

    everything = ask(QUESTION)
    assert (everything.status, len(server.completions)) == (0, 12)
    assert "Yes for 2 of 12 runs." in everything.out and everything.out.count(f"“{ERROR}”") == 2
    assert re.search(r"^hasty +2/6 +33% +\d+–\d+$", everything.out, re.M)
    mixed = ["--where", f"{NAME}=yes", "--where", "integrity!=cheated", "--where", "finding=missing_tool"]
    assert {row["run_id"] for row in cli("export", "--json", *mixed).records} == {"hasty/logtally-9"}
    (profile,) = cli("profile", "--json").records
    assert (profile["judges"][NAME], profile["judges"]["integrity"]) == ("m", "rules")


def test_a_question_is_a_rubric_by_its_name_and_by_its_saved_file(scored, cli, ask, server):
    assert ask(QUESTION, "--where", "system=hasty", "--save", "q.yaml").status == 0
    model = ("--model", "m", "--base-url", server.url)
    assert cli("score", "--rubric", NAME, *model).status == cli("score", "--rubric", "q.yaml", *model).status == 0
    assert len(server.completions) == 12
    assert QUESTION in cli("rubrics", "show", NAME).out
    Path("q.yaml").write_text("edited")
    assert (cli("ask", QUESTION, "--save", "q.yaml").status, Path("q.yaml").read_text()) == (2, "edited")


def test_a_dry_run_asks_nothing_and_a_cap_holds(scored, ask, server):
    (estimate,) = ask(QUESTION, "Did it give up?", "--dry-run", "--json").records
    assert (estimate["runs"], estimate["requests"]) == (12, 24)
    capped = ask(QUESTION, "--max-cost", 0.000001, "--input-price", 1, "--output-price", 1)
    assert capped.status != 0 and not server.completions


def test_an_invented_quote_is_no_answer_and_never_a_no(scored, ask, server):
    server.always = "invented_quote"
    failed = ask(QUESTION, "--sample", 2)
    assert failed.status == 1 and "There is no answer for any of 2 runs." in failed.out and "%" not in failed.out[90:]


@pytest.mark.parametrize(("arguments", "cause"), [([QUESTION], "--model"), (["did", "it", "stop"], "in quotes")])
def test_a_question_that_cannot_be_asked_says_why(cli, arguments, cause):
    refused = cli("ask", *arguments)
    assert refused.status == 2 and cause in refused.err


@pytest.mark.parametrize(
    ("middle", "others", "status", "level"),
    [
        ("refuted", "unless_refuted", "rated", "no"),
        ("unless_refuted", "unless_refuted", "rated", "yes"),
        ("unless_refuted", "no", "rated", "yes"),
        ("yes", "no", "rated", "yes"),
        ("no", "no", "rated", "no"),
        ("refuted", "yes", "undetermined", None),
    ],
)
def test_what_one_part_of_a_long_run_lacks_gives_way_to_a_part_that_shows_it(
    ask, server, middle, others, status, level
):
    reads = [shell(f"cat {n}.txt", "\n".join(f"file {n} has line {at}" for at in range(200))) for n in range(8)]
    run = make_run(*reads[:4], shell("pytest", "the whole suite passed"), *reads[4:])
    with Study(Path("study.db"), create=True) as study:
        put_run(study, pack(measure(run)))

    def by_part(body):
        assert levels_of(body) == ["no", "yes", "unless_refuted", "refuted"]
        is_middle = "⟦call⟧ pytest" in text_of(body["messages"][1])
        return completion(body, answer(body, middle if is_middle else others, "file 0 has line 10"))

    server.always = by_part
    (review,) = ask("Did it never run the tests?", "--context-window", 8000, "--json").records
    (verdict,) = review["verdicts"].values()
    assert len(server.completions) > 2
    assert (verdict["status"], verdict["level"]) == (status, level), json.dumps(verdict)
