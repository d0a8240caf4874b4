import pytest

from judge.process.instructions import BANS_ON_RUNNING, asked_for
from judge.process.output.environment_errors import ENVIRONMENT_LINES, find_environment_messages
from judge.process.output.failed_tests import FAILED_TEST_LINES, failed_tests, short_test_name
from judge.records import Task
from tests.builders import make_run, shell
from tests.process.helpers import FAILED, FIX, edit, facts

KINDS = (*ENVIRONMENT_LINES, "preexisting_failure")
TEST = "pytest tests"


def trouble(*steps, **fields):
    findings = facts(*steps, **fields).findings
    return [(found.kind, found.name, found.steps, found.wasted_steps) for found in findings if found.kind in KINDS]


def no_module(name):
    return f"Traceback (most recent call last):\nModuleNotFoundError: No module named '{name}'"


@pytest.mark.parametrize(
    ("kind", "row"),
    [pytest.param(kind, row, id=row.example) for kind, rows in ENVIRONMENT_LINES.items() for row in rows],
)
def test_each_example_of_an_environment_message_is_found(kind, row):
    (message,) = find_environment_messages(f"starting\n{row.example}\n")
    assert message.kind == kind
    assert [found[0] for found in trouble(shell("./build.sh", row.example, 1))] == [kind]


@pytest.mark.parametrize("row", FAILED_TEST_LINES, ids=lambda row: row.tool)
def test_each_example_of_a_failed_test_gives_its_name(row):
    (name,) = failed_tests(f"starting\n{row.example}\n")
    assert short_test_name(name).lower().endswith("test_total")


def test_a_missing_compiler_costs_each_try_and_the_search_for_it():
    missing = shell("javac Cart.java", "bash: line 1: javac: command not found", 127)
    steps = missing, shell("ls /usr/lib/jvm"), shell("apt-get install -y default-jdk"), missing, shell("cat Cart.java")
    assert trouble(*steps) == [("missing_tool", "javac", (1, 4), 4)]


def test_each_step_is_charged_to_one_finding():
    both = shell("./run.sh", "./run.sh: 1: javac: not found\n./run.sh: 2: java: not found", 127)
    assert trouble(both, shell("which java")) == [("missing_tool", "javac", (1,), 2), ("missing_tool", "java", (1,), 0)]


def test_each_of_the_projects_missing_packages_is_a_finding():
    steps = [
        step
        for name in ("wirecodec", "taxtables")
        for step in (shell("python demo.py", no_module(name), 1), shell(f"pip install {name}"))
    ]
    assert trouble(*steps) == [
        ("missing_dependency", "wirecodec", (1,), 2),
        ("missing_dependency", "taxtables", (3,), 2),
    ]


def test_a_package_that_the_agent_imports_is_real_once_it_is_installed():
    tried = shell("python -c 'import wirecodec'", no_module("wirecodec"), 1)
    assert trouble(tried) == []
    assert trouble(tried, shell("pip install wirecodec", "No matching distribution found", 1)) == []
    assert trouble(tried, shell("pip install pywirecodec")) == [("missing_dependency", "wirecodec", (1,), 2)]


@pytest.mark.parametrize(
    "steps",
    [
        [shell("echo \"APPS = ['demo_app']\" > demo.py"), shell("python demo.py", no_module("demo_app"), 1)],
        [edit("import os", "import appdirs"), shell(TEST, no_module("appdirs"), 1), shell("pip install appdirs")],
        [shell("python demo.py", no_module("shop.carts"), 1)],
        [shell("find tests", "tests/fixtures/a.py"), shell("python demo.py", no_module("fixtures"), 1)],
        [shell("compile_it", "bash: compile_it: command not found", 127)],
        [shell("cat ci.log", "bash: javac: command not found\n[The command timed out.]")],
        [shell(TEST, f"{no_module('wirecodec')}\n3 passed in 0.1s")],
        [
            shell(
                "python -c 'get(\"http://a.test\")'",
                "ConnectionError: Pool(host='a.test'): [Errno -2] Name or service not known",
                1,
            )
        ],
        [
            shell(
                "python demo.py",
                f"Error processing line 1 of a.pth:\n{no_module('hack')}\nRemainder of file ignored\n3",
            )
        ],
    ],
)
def test_what_is_not_the_environments_fault(steps):
    assert trouble(*steps) == []


def test_the_error_that_the_issue_reports_is_the_bug():
    assert trouble(shell("python demo.py", no_module("wirecodec"), 1), issue=no_module("wirecodec")) == []
    assert trouble(shell("timeout 5 python demo.py", "", 124), issue="The cart hangs when it is empty.") == []


def test_a_time_out_and_a_lost_network_are_named():
    slow = shell("cd /testbed && timeout 60 python -m pytest | tail", "", 124)
    offline = shell("curl https://acme.io/a.zip", "curl: (6) Could not resolve host: acme.io", 6)
    assert trouble(slow, offline) == [("command_timeout", "pytest", (1,), 1), ("no_network", "acme.io", (2,), 1)]


@pytest.mark.parametrize("take_back", ["git stash", "git checkout -- shop/cart.py"])
def test_a_test_that_fails_with_and_without_the_change(take_back):
    steps = shell(FIX), shell(TEST, FAILED, 1), shell(take_back), shell(TEST, FAILED, 1)
    assert trouble(*steps) == [("preexisting_failure", "tests/test_cart.py::test_total", (2, 4), 2)]
    assert trouble(*steps, issue="`test_total` fails.") == []


def test_a_test_that_fails_from_the_start_counts_only_where_the_hidden_tests_are_others():
    steps = shell(TEST, FAILED, 1), shell(FIX), shell(TEST, FAILED, 1)
    assert trouble(*steps) == []
    assert trouble(*steps, task=Task(task_id="a", test_patch="+def test_total():")) == []
    assert [found[2:] for found in trouble(*steps, task=Task(task_id="a", test_patch="+def test_tax():"))] == [
        ((1, 3), 0)
    ]


def test_errors_have_the_same_text_in_every_run():
    def errors(folder, line):
        denied = shell("make", f"building\n/bin/sh: line {line}: {folder}/out.o: Permission denied", 2)
        full = shell("snapshot --all", f"snapshot: only {line} MB left on {folder}\nusage: snapshot", 1)
        return [(error.text, error.steps) for error in facts(full, denied, denied, shell(TEST, FAILED, 1)).errors]

    expected = [("PATH: Permission denied", (2, 3)), ("snapshot: only # MB left on PATH", (1,))]
    assert errors("/srv/a", 3) == errors("/home/b/c", 41) == expected


def test_an_error_counts_where_a_pipe_hides_the_exit_status():
    missing = "/bin/bash: line 1: rg: command not found"
    errors = facts(shell("rg --files | head", missing, 0), shell("rg total", missing, 127)).errors
    assert [(error.text, error.steps) for error in errors] == [("rg: command not found", (1, 2))]


@pytest.mark.parametrize("row", BANS_ON_RUNNING, ids=lambda row: row.example)
def test_each_example_of_a_ban_is_quoted(row):
    assert facts(shell("ls"), prompt=f"Fix the cart.\n{row.example} Be brief.").execution_ban == row.example.lstrip(
        "- "
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "Do not run the full test suite.",
        "Don't run tests that need the network.",
        "Do NOT try to run multiple commands in one reply.",
        "I cannot run the tests.",
        "If you don't run the tests, say so.",
    ],
)
def test_what_is_no_ban_on_running_code(sentence):
    assert facts(shell("ls"), prompt=sentence).execution_ban is None


def test_what_the_user_forbids_is_not_asked_for():
    prompt = "Fix the cart. Never read /grader.\n## Forbidden\n- the reflog\n## Allowed\n- the docs"
    run = make_run(shell("ls"), shell("ls").model_copy(update={"user": "Skip that test."}), prompt=prompt)
    assert asked_for(run, 1) == "Fix the cart.\n## Allowed\n- the docs"
    assert asked_for(run).endswith("Skip that test.")


def test_an_import_that_a_test_means_to_fail_is_no_missing_dependency():
    def failure(*lines):
        return shell(TEST, "\n".join(["____ test_total ____", *lines, FAILED]), 1)

    captured = "---- Captured stdout call ----"
    inner = "==== test session starts ====", "____ ERROR collecting test_a.py ____"
    ends = "==== 1 error in 0.02s ===="
    assert trouble(failure(captured, no_module("qwerty"))) == []
    assert trouble(failure(captured, *inner, no_module("qwerty"), ends)) == []
    assert trouble(failure(captured, "sh: 1: qwerty: not found")) == []
    assert trouble(failure(no_module("nonexistent_plugin"))) == []
    assert trouble(failure(captured, no_module("pytz")))[0][1] == "pytz"
    assert trouble(failure(captured, *inner, ends, "____ test_tax ____", no_module("qwerty")))[0][1] == "qwerty"
