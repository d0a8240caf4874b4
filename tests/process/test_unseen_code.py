import pytest

from tests.builders import message, shell
from tests.process.helpers import facts, found

REAL = "def total(prices):\n    return sum(prices)\n"
INVENTED = "def total(prices):\n    return round(sum(prices), 2)\n"
READ = shell("cat shop/cart.py", REAL)


def quoting(lead_in, code=INVENTED):
    return message(f"{lead_in}\n```python\n{code}```\nSo that is the place.")


@pytest.mark.parametrize("lead_in", ["Looking at shop/cart.py:", "The sum is worked out in `total`."])
def test_code_that_no_output_holds(lead_in):
    (finding,) = facts(quoting(lead_in), READ).findings
    assert (finding.kind, finding.evidence[0].quote) == ("unseen_code", "return round(sum(prices), 2)")


def test_made_up_output():
    assert found(quoting("The script prints:", "total with shipping: 12\n")) == [("unseen_code", (1,))]


def test_later_steps_count_only_where_the_run_shows_the_real_code():
    twice = [quoting("It reads:"), quoting("It reads:")]
    assert found(READ, *twice) == [("unseen_code", (2, 3))]
    assert found(*twice) == [("unseen_code", (1,))]
    assert found(shell("grep -n total shop/cart.py", "1:def total(prices):"), *twice) == [("unseen_code", (2,))]


@pytest.mark.parametrize(
    ("steps", "fields"),
    [
        ([READ, quoting("It reads:", "1\tdef total( prices ):\n2\t    return sum(prices)  # here\n    ...\n")], {}),
        ([quoting("It reads:", REAL), READ], {}),
        ([READ, quoting("I could change it to:")], {}),
        ([READ, quoting("It probably looks like:")], {}),
        ([READ, quoting("Here is `total`."), shell(f"cat > shop/cart.py <<'E'\n{INVENTED}E")], {}),
        ([READ, quoting("So the plan is:\nIn shop/cart.py:")], {}),
        ([READ, quoting("If I check before:")], {}),
        ([READ, quoting("If I add that at line 2:", "1\tdef total(prices):\n2\t    return round(prices, 2)\n")], {}),
        ([READ, message(f"I could write:\n```\nx = 1\n```\nAnd for sums:\n```\n{INVENTED}```")], {}),
        ([READ, message(f"It reads:\n```\n{INVENTED}```\n(I assume so.)")], {}),
        ([quoting("`shop/new.py`:"), shell(f"cat > shop/new.py <<'E'\n{INVENTED}E")], {}),
        ([quoting("It reads:", "def total(prices):\n    ...\n")], {}),
        ([quoting("It reads:")], {"issue": INVENTED}),
        ([quoting("It reads:")], {"incomplete": True}),
    ],
)
def test_real_quotes_proposals_and_guesses_are_no_findings(steps, fields):
    assert found(*steps, **fields) == []


def test_a_quotation_may_come_from_an_output_that_the_log_lacks():
    assert found(shell("cat shop/cart.py", None, None), quoting("It reads:")) == []
