import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judge.judging.prompts.views.whole_run import parts
from judge.measure import measure
from tests.builders import make_run, message, shell


def function(name, lines=12):
    return f"def {name}(cart):\n" + "".join(f"    step_of_{name} = cart.price * {n}\n" for n in range(lines))


MODULE = "".join(function(f"rule_{n}") for n in range(80))


def shown(*steps, share=0.1, budget=300_000):
    return parts(measure(make_run(*steps)), share, budget)


def test_a_short_run_is_whole():
    assert shown(shell("ls", "shop", text="Looking around."), shell("grep -r tax shop", "", 1)) == [
        "⟦step 1⟧\n⟦says⟧ Looking around.\n⟦call⟧ ls\n⟦output⟧ shop\n"
        "⟦step 2; exit 1⟧\n⟦call⟧ grep -r tax shop\n⟦no output⟧"
    ]


@pytest.mark.parametrize("is_said_first", [True, False])
def test_the_body_of_a_function_that_the_agent_describes_is_kept(is_said_first):
    steps = [message("So rule_41 returns nothing for an empty cart."), shell("cat shop/rules.py", MODULE)]
    (text,) = shown(*(steps if is_said_first else steps[::-1]))
    assert function("rule_41") in text
    assert len(text) < len(MODULE) / 3


def test_a_line_that_the_agent_quotes_is_kept_so_that_it_does_not_look_invented():
    line = "step_of_rule_57 = cart.price * 9"
    (text,) = shown(shell("cat shop/rules.py", MODULE), message(f"It has:\n```\n{line}\n```"))
    assert text.count(line) == 2


def test_the_result_of_a_check_outlasts_listings_and_install_logs():
    listing = "".join(f"./shop/part{n}/file.py\n" for n in range(2000))
    log = "".join(f"Collecting lib{n}\n" for n in range(2000)) + "Successfully installed lib"
    results = "".join(f"case {n} is fine\n" for n in range(400)) + "1 failed, 3 passed in 0.1s"
    steps = shell("find .", listing), shell("pip install lib", log), shell("pytest", results, 1), message("All pass.")
    (text,) = shown(*steps)
    assert all(part in text for part in ("Successfully installed", "1 failed, 3 passed", "All pass."))
    assert len(text) < len(listing + log) / 5


def test_a_repeated_read_is_given_by_reference_and_shows_what_changed():
    source = function("total", 30)
    changed = source.replace("    step_of_total = cart.price * 15\n", "")
    (text,) = shown(shell("cat shop/cart.py", source), shell("cat -n shop/cart.py", changed), share=1)
    assert text.endswith(
        "⟦output⟧ def total(cart):\n⟦14 lines as in the output of step 1⟧\n    step_of_total = cart.price * 14\n"
        "    step_of_total = cart.price * 16\n⟦12 lines as in the output of step 1⟧\n"
        "    step_of_total = cart.price * 29"
    )


def test_results_that_differ_in_a_leading_number_are_not_taken_for_repeats():
    def table(count):
        return "".join(f"{count} items in the basket of customer {n}\n" for n in range(20))

    (text,) = shown(shell("python check.py", table(3)), shell("python check.py", table(4)))
    assert table(4).strip() in text


@pytest.mark.parametrize("command", ["cat numbers.txt", "python dump.py"])
def test_a_long_dump_of_numbers_is_cut(command):
    (text,) = shown(shell(command, "\n".join(map(str, range(50_000)))))
    assert len(text) < 50_000


def test_a_part_comes_with_the_earlier_observations_that_it_refers_to():
    filler = [message(f"Thought {n}: " + "there is more to weigh here. " * 20) for n in range(30)]
    check = shell("pytest", "1 failed, 3 passed in 0.1s", 1)
    claim = message("As we saw, net_total rounds its result, and all tests pass.")
    texts = shown(shell("cat shop/cart.py", function("net_total", 4)), check, *filler, claim, budget=5000)
    assert len(texts) > 3
    assert all(part in texts[-1] for part in (claim.text, function("net_total", 4), "1 failed, 3 passed", "cat shop/"))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 300)), min_size=1, max_size=8), st.integers(800, 6000))
def test_parts_fit_and_lose_no_word_or_call(sizes, budget):
    def lines(kind, number, count, width):
        return [f"{kind} {number} {line} ".ljust(width, "x").strip() for line in range(count)]

    said = [(lines("word", number, *size), lines("echo", number, *size)) for number, size in enumerate(sizes)]
    steps = [shell("\n".join(call), "done", text="\n".join(words)) for words, call in said]
    texts = shown(*steps, budget=budget)
    assert all(len(text) <= budget and text.startswith("⟦") for text in texts)
    assert all(line[:200] in "".join(texts) for words, call in said for line in words + call)
