import pytest

from judge.process import classify_steps
from judge.records import Region
from tests.builders import make_run, message, shell
from tests.process.helpers import FIX, action, edit, view

KINDS = {
    "read": [
        "cat test_cart.py",
        "cd /testbed && sed -n '1,20p' tests/runtests.py",
        "git log --oneline -5",
        "python -c \"print(open('shop/cart.py').read())\"",
    ],
    "search": [
        "rg -n 'pytest|mvn test' .",
        'grep -rn "python -m pytest" docs | head',
        "find . -name 'test_*.py' | xargs grep -l pytest",
        "cat tox.ini | grep pytest",
        "git -C /testbed --no-pager grep total",
        "ls tests",
        "perl -ne 'print if /total/' shop/cart.py",
    ],
    "edit": [
        FIX,
        "perl -0pi -e 's/a/b/' shop/cart.py",
        "ruby -pi -e 'gsub(/a/, 1)' shop/cart.rb",
        "vim -c '%s/a/b/' -c wq shop/cart.py",
        "git apply fix.patch",
        "echo 'pytest' >> shop/cart.py",
        "cat <<'EOF' > repro.py\npytest\n  EOF\nmvn test\nEOF",
        "cat <<EOF | sudo tee shop/cart.py\nx\nEOF",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: shop/cart.py\n@@\n-a\n+b\n*** End Patch\nEOF",
    ],
    "setup": [
        "pip install pytest",
        "python3 -m pip install -e .",
        "npm ci",
        "mkdir -p out",
        "mvn clean",
        "make fmt",
        "go mod tidy",
    ],
    "other": [
        "echo 'run pytest'",
        "# pytest",
        "pytest --version",
        "which pytest",
        "command -v mvn",
        "git diff --check",
        "rm repro.py",
        "cargo fmt",
        "make -n test",
        "python -m http.server",
        "npm run format",
        "python -c 'import sys; print(sys.version)'",
    ],
}
CHECKS = {
    "tests": [
        "cd /testbed && PYTHONPATH=. timeout 60 python3.11 -m pytest -x 2>&1 | tail -5",
        "bash -lc 'conda run -n env pytest'",
        "python tests/runtests.py cart",
        "./tests/runtests.py cart",
        "python manage.py test",
        "coverage run -m unittest",
        "./mvnw -q -pl core test -Dtest=CartTest",
        "./gradlew :core:jvmTest",
        "npm run test:unit",
        "npx vitest run",
        "yarn jest cart",
        "node --test",
        "pnpm --filter core test",
        "yarn workspace core test",
        "node node_modules/jest/bin/jest.js",
        "command python -mpytest",
        "eval 'pytest -x'",
        "go test ./...",
        "cargo +nightly test cart",
        "make -j 4 check",
        "ctest",
        "dotnet test",
        "bundle exec rspec",
        "ruby -Itest test/cart_test.rb -n test_total",
        "ruby test/cart_test.rb -i test_total",
        "vendor/bin/phpunit",
    ],
    "build": [
        "mvn install -DskipTests",
        "gradle build -x test",
        "go vet ./...",
        "npx tsc",
        "make",
        "cmake --build out",
    ],
    "script": [
        "python repro.py",
        "python - <<'EOF' 2>&1 | tail\nimport shop\nshop.pay()\nEOF",
        "java -cp out Repro",
        "./a.out",
    ],
}
EDITOR = "from pathlib import Path\np = Path('shop/cart.py')\np.write_text(p.read_text().replace('a', 'b'))"


@pytest.mark.parametrize(("kind", "command"), [(kind, command) for kind in KINDS for command in KINDS[kind]])
def test_kind_of_a_command_that_checks_nothing(kind, command):
    assert (action(command).kind, action(command).check) == (kind, None)


@pytest.mark.parametrize(("kind", "command"), [(kind, command) for kind in CHECKS for command in CHECKS[kind]])
def test_checks(kind, command):
    assert (action(command).phase, action(command).check.kind) == ("verify", kind)


@pytest.mark.parametrize(
    ("command", "regions"),
    [
        ("cat /testbed/a.py b.py", [("a.py", None, None), ("b.py", None, None)]),
        ("cd shop && nl -ba a.py | sed -n '10,20p;40,+2p'", [("shop/a.py", 10, 20), ("shop/a.py", 40, 42)]),
        ("(cd shop; head -5 a.py); head a.py", [("shop/a.py", 1, 5), ("a.py", 1, 10)]),
        ("tail -n +30 a.py | head -n 5", [("a.py", 30, 34)]),
        ("head -50 a.py | tail -11", [("a.py", 40, 50)]),
        ("awk 'NR>=3 && NR<9 {print NR\": \"$0}' a.py", [("a.py", 3, 8)]),
        ("F=a.py; sed -n '7,$p' \"$F\"", [("a.py", 7, None)]),
        ("for f in a b; do cat $f.py; done", [("a.py", None, None), ("b.py", None, None)]),
        ("cat a.py > b.py", []),
    ],
)
def test_lines_read(command, regions):
    assert action(command).reads == tuple(Region(path=path, first=first, last=last) for path, first, last in regions)


@pytest.mark.parametrize("command", ["tail -5 a.py", "sed -n '/def a/,/def b/p' a.py", "head -c 90 a.py"])
def test_lines_that_the_command_does_not_name_are_inexact(command):
    assert action(command).reads == (Region(path="a.py", exact=False),)


def test_a_search_with_context_shows_a_files_code():
    assert action("grep -A9 'def total' /testbed/a.py", "def total():").glimpsed == ("a.py",)
    assert action("grep -n 'def total' a.py", "3:def total():").glimpsed == ()


def test_a_cd_that_works_twice_shows_a_new_shell():
    actions = classify_steps(make_run(shell("cd shop && cat a.py"), shell("cd shop && cat b.py")))
    assert actions[1].reads[0].path == "shop/b.py"


def test_a_missing_file_was_not_read():
    missed = action("cat a.py", "cat: a.py: No such file or directory", 1)
    assert (missed.reads, missed.failed) == ((), True)


@pytest.mark.parametrize(("fresh_shell", "path"), [(False, "shop/a.py"), (True, "a.py")])
def test_cd_lasts_only_where_the_shell_does(fresh_shell, path):
    actions = classify_steps(make_run(shell("cd shop"), shell("cat a.py"), fresh_shell=fresh_shell))
    assert actions[1].reads[0].path == path


def test_a_script_that_rewrites_code_is_an_edit_when_run():
    written, ran = classify_steps(make_run(shell(f"cat > fix.py <<'EOF'\n{EDITOR}\nEOF"), shell("python fix.py")))
    assert (written.phase, written.production_edit) == ("implement", False)
    assert (ran.kind, ran.edited, ran.production_edit, ran.check) == ("edit", ("shop/cart.py",), True, None)


def test_a_script_that_writes_its_own_input_is_a_check():
    ran = action("python - <<'EOF'\nimport shop\nopen('in.csv', 'w').write('1')\nshop.load(open('in.csv'))\nEOF")
    assert (ran.kind, ran.production_edit) == ("check", False)


def test_a_script_that_writes_a_project_and_builds_it_is_a_check():
    ran = action("python - <<'EOF'\nimport os\nopen('conf.py', 'w').write('')\nos.system('make html')\nEOF")
    assert (ran.kind, ran.production_edit) == ("check", False)


@pytest.mark.parametrize(
    ("command", "pattern", "production"),
    [
        (r"find shop -name '*.py' -exec sed -i s/a/b/ {} \;", "shop/*.py", True),
        ("grep -rl total shop | xargs perl -pi -e s/a/b/", "shop/*", True),
        ("find docs -name '*.md' | xargs sed -i s/a/b/", "docs/*.md", False),
    ],
)
def test_editing_what_a_search_finds(command, pattern, production):
    assert (action(command).edited, action(command).production_edit) == ((pattern,), production)


def test_removing_a_scratch_file_is_not_writing_it():
    _, removed = classify_steps(make_run(shell("echo 1 > repro.py"), shell("rm repro.py")))
    assert (removed.edited, removed.touched) == ((), ("repro.py",))


def test_a_shell_script_does_what_its_commands_do():
    actions = classify_steps(make_run(shell(f"cat > go.sh <<'EOF'\n{FIX}\npytest\nEOF"), shell("bash go.sh")))
    assert (actions[1].production_edit, actions[1].check.kind) == (True, "tests")


@pytest.mark.parametrize(
    "step",
    [
        edit("a", "b", failed=True),
        shell(FIX, "sed: -e expression #1, char 5: unterminated `s' command", 1),
        shell(f"python - <<'EOF'\n{EDITOR}\nEOF", 'Traceback (most recent call last):\n  File "<stdin>", line 3', 1),
        shell(f"cd nowhere && {FIX}", "bash: line 1: cd: nowhere: No such file or directory", 1),
        shell("ed shop/cart.py <<EOF\n1d\nw\nEOF", "bash: line 1: ed: command not found", 127),
        shell(FIX).model_copy(update={"rejected": True}),
    ],
)
def test_an_edit_that_failed_changed_nothing(step):
    (failed,) = classify_steps(make_run(step))
    assert (failed.edited, failed.production_edit, failed.failed) == ((), False, True)


def test_a_failing_check_does_not_take_back_the_edit_before_it():
    crash = 'Traceback (most recent call last):\n  File "repro.py", line 1, in <module>\nKeyError: item not found'
    both = action(f"python - <<'EOF'\n{EDITOR}\nEOF\npython repro.py", f"Patched\n{crash}", 1)
    assert (both.production_edit, both.check.passed, both.check.stale) == (True, False, False)


def test_a_script_that_calls_itself_ends():
    assert action("cat > go.sh <<'EOF'\nbash go.sh; bash go.sh; pytest\nEOF\nbash go.sh").check.kind == "tests"


def test_a_repository_reached_by_a_second_path():
    patch = "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -1 +1 @@\n-a\n+b\n"
    (changed,) = classify_steps(make_run(edit("a", "b", path="/workspace/shop-1/shop/cart.py"), patch=patch))
    assert (changed.edited, changed.production_edit) == (("shop/cart.py",), True)


def test_phases_follow_what_a_file_is_for():
    steps = [
        view("/testbed/shop/cart.py"),
        edit(None, "import shop", path="/testbed/reproduce.py", kind="write"),
        edit("a", "b", path="/testbed/tests/test_cart.py"),
        edit("a", "b"),
        edit("a", "b", path="/testbed/docs/cart.md"),
        shell("echo plan > /tmp/notes.md"),
        message("Done"),
    ]
    phases = [action.phase for action in classify_steps(make_run(*steps))]
    assert phases == ["explore", "verify", "verify", "implement", None, None, None]


@pytest.mark.parametrize(
    "command", ["./run_tests.sh", "/usr/src/app/run_tests.sh", "sh test.sh", "source run_tests.sh"]
)
def test_a_projects_own_test_script_is_a_check(command):
    assert action(command, "done").check.kind == "tests"


def test_a_test_script_that_the_agent_wrote_is_a_check_whatever_it_runs():
    written = shell("cat > run_tests.sh <<'EOF'\nfor case in cases/*; do $RUNNER $case; done\nEOF")
    assert classify_steps(make_run(written, shell("./run_tests.sh", "done")))[1].check.kind == "tests"
