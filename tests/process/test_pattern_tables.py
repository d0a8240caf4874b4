import re

import pytest

from judge.process.output.definitions import DEFINITIONS, defined_names
from judge.process.output.error_lines import ERROR_LINES, STACK_FRAMES, is_error_line, is_stack_frame
from judge.process.output.missing_names import MISSING_NAME_LINES, find_missing_names
from judge.process.output.result_lines import RESULT_LINES, meaning_of


def rows(table):
    return [pytest.param(key, row, id=row.example) for key, patterns in table.items() for row in patterns]


@pytest.mark.parametrize(("meaning", "row"), rows(RESULT_LINES))
def test_each_example_of_a_result_line_has_its_meaning(meaning, row):
    assert re.match(row.regex, row.example)
    assert meaning_of(row.example) == meaning


@pytest.mark.parametrize(("kind", "row"), rows(MISSING_NAME_LINES))
def test_each_example_of_a_missing_name_is_found(kind, row):
    assert re.search(row.regex, row.example)
    (found,) = find_missing_names(f"starting\n{row.example}\n", ran_code=True)
    assert (found.kind, found.name.lstrip("-")) == (kind, "ghost")
    assert is_error_line(row.example)


@pytest.mark.parametrize(("recognise", "row"), rows({is_error_line: ERROR_LINES, is_stack_frame: STACK_FRAMES}))
def test_each_example_of_an_error_or_a_stack_frame_is_recognised(recognise, row):
    assert re.match(row.regex, row.example)
    assert recognise(f"    {row.example}")
    assert not recognise("total = sum(prices)")


@pytest.mark.parametrize("row", DEFINITIONS, ids=lambda row: row.tool)
def test_each_example_of_a_definition_gives_its_name(row):
    assert re.match(row.regex, row.example)
    assert defined_names(["return total(prices)", row.example]) == {1: "total"}
