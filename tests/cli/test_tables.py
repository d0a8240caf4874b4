import pytest
from rich.console import Console

from judge.cli.render.terminal import grid

NAME = "some-harness_with-a-long-model-name-4.8"


def lines_of(table, width):
    console = Console(width=width)
    with console.capture() as captured:
        console.print(table)
    return [line.rstrip() for line in captured.get().splitlines()]


@pytest.mark.parametrize("width", range(44, 101, 4))
@pytest.mark.parametrize("align", ["<>>", "<>w"])
def test_a_name_is_never_broken_and_no_cell_is_lost(width, align):
    lines = lines_of(
        grid(["system", "cost", "note"], [[NAME, "~$55.89 (17 runs)", "two of them failed"]], align), width
    )
    assert NAME in "\n".join(lines) and max(map(len, lines)) <= width
    assert " ".join(lines).split()[3:] == f"{NAME} ~$55.89 (17 runs) two of them failed".split()


def test_a_name_that_does_not_fit_stands_above_its_row():
    table = grid(["system", "runs", "resolved"], [[NAME, "12", "50%"]], "<>>")
    assert lines_of(table, 45) == ["system", "  runs  resolved", NAME, "    12       50%"]
