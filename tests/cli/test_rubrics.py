import json

from judge.judging.prompts.views import VIEWS
from judge.judging.rubrics import BUILT_IN, load_rubrics

OWN = "question: Is it [bold]tidy?\nlevels: {no: Messy., yes: Tidy.}\ngood: last\nviews: patch\n"


def test_with_no_command_the_built_in_rubrics_are_listed(cli):
    result = cli("rubrics")
    assert result.status == 0
    assert all(rubric.name in result.out and rubric.version in result.out for rubric in load_rubrics())


def test_json_has_a_line_for_each_rubric(cli):
    rows = [json.loads(line) for line in cli("rubrics", "--json").out.splitlines()]
    assert tuple(row["name"] for row in rows) == BUILT_IN
    assert rows[0]["rubric_version"] == load_rubrics()[0].version
    assert cli("rubrics", "list", "--json").out == cli("rubrics", "--json").out


def test_a_file_is_checked_and_shown_as_typed(cli, tmp_path):
    (tmp_path / "tidy.yaml").write_text(OWN)
    assert "no, yes" in cli("rubrics", "check", "tidy.yaml").out
    assert "Is it [bold]tidy?" in cli("rubrics", "show", "tidy.yaml").out


def test_a_faulty_file_exits_with_2(cli, tmp_path):
    (tmp_path / "tidy.yaml").write_text(OWN.replace("patch", "pacth"))
    result = cli("rubrics", "check", "tidy.yaml")
    assert (result.status, result.out) == (2, "")
    assert "Did you mean patch?" in result.err


def test_views_are_listed(cli):
    assert [json.loads(line)["name"] for line in cli("rubrics", "views", "--json").out.splitlines()] == list(VIEWS)
    assert "transcript" in cli("rubrics", "views").out
