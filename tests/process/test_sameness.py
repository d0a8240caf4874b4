from judge.measure import measure
from judge.process.sameness import Same, Sameness, sameness
from tests.builders import make_run, shell


def shared(*steps):
    case = measure(make_run(*steps))
    return sameness(case.run, case.facts.actions, case.facts.process.findings)


def test_runs_that_differ_only_in_timing_have_the_same_output():
    found = shared(*(shell("go test ./...", f"ok  shop 0.01{last}s") for last in range(3)))
    assert found[1] == Sameness()
    assert found[3] == Sameness(call=Same(2, 3), output=Same(2, 3), repeat=Same(2, 3))


def test_an_error_on_another_line_is_the_same_error():
    found = shared(
        shell("make", "a\ncart.c:3:5: error: no total", 2), shell("make all", "cart.c:9:5: error: no total", 2)
    )
    assert found[2] == Sameness(error=Same(1, 2))


def test_a_read_within_an_earlier_one_is_a_repeat():
    found = shared(shell("cat cart.py", "a = 1\nb = 2"), shell("head -1 cart.py", "a = 1"))
    assert found[2] == Sameness(repeat=Same(1, 2))
