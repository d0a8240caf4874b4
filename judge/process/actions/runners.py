"""Which programs run tests, builds and scripts, and which only set a machine up."""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal, get_args

from judge.process.shell import Command
from judge.records import Shell

Purpose = Literal["tests", "build", "script", "setup"]


def _table(**groups: str) -> dict[str, Purpose]:
    return {word: purpose for purpose in get_args(Purpose) for word in groups.get(purpose, "").split()}


_PROGRAMS = _table(
    tests="pytest unittest doctest nose nose2 nosetests tox nox trial behave jest vitest mocha ava karma jasmine tap "
    "tape qunit ctest rspec cucumber phpunit simple-phpunit pest paratest behat codecept gotestsum ginkgo bats "
    "Invoke-Pester vstest.console",
    build="py_compile compileall mypy pyright flake8 pyflakes pylint sphinx sphinx-build tsc eslint webpack rollup "
    "esbuild javac kotlinc rustc gcc g++ cc c++ clang clang++ msbuild csc phpstan psalm rubocop staticcheck "
    "golangci-lint biome oxlint shellcheck vue-tsc",
    setup="pip ensurepip venv virtualenv conda mamba micromamba uv poetry pipenv apt apt-get yum dnf apk brew gem "
    "winget choco scoop "
    "bundle rustup nvm pyenv sdk update-alternatives mkdir chmod chown ln source . export unset configure",
)
_PACKAGE_SCRIPTS = _table(
    tests="test t tests jest vitest mocha karma unit e2e spec",
    build="build compile lint tsc typecheck eslint check",
    script="start",
    setup="install i ci add update link remove uninstall require",
)
_CHORES = "clean install distclean fmt format help db deps"
_TARGETS = _table(tests="test tests check spec", build="build compile all html lint", setup=_CHORES)
_TASKS = _table(tests="test tests spec e2e", build="build compile lint typecheck check", setup=_CHORES)
_TOOLCHAINS = _table(tests="test", build="build compile analyze", script="run", setup="deps pub install update")
# Tools whose purpose is in a later word. Where several are named, the strongest counts.
_SUBCOMMANDS: dict[str, dict[str, Purpose]] = {
    "mvn": _table(
        tests="test verify package install surefire failsafe", build="compile", script="exec", setup="clean dependency"
    ),
    "gradle": _table(
        tests="test check build", build="compile assemble classes jar", script="run", setup="clean dependencies"
    ),
    "sbt": _table(tests="test", build="compile", script="run"),
    "go": _table(tests="test", build="build vet", script="run", setup="get mod install"),
    "cargo": _table(
        tests="test t nextest bench", build="build b check c clippy", script="run r", setup="add fetch install update"
    ),
    "dotnet": _table(tests="test vstest", build="build", script="run", setup="restore add new"),
    "bazel": _table(tests="test", build="build", script="run"),
    "meson": _table(tests="test", build="compile", setup="setup"),
    "deno": _table(tests="test", build="check", script="run eval"),
    "ruff": _table(build="check"),
    "playwright": _table(tests="test", setup="install"),
    "rails": _table(tests="test", script="runner"),
    "artisan": _table(tests="test"),
    "setup.py": _table(tests="test", build="build build_ext", setup="install develop egg_info"),
    **dict.fromkeys(
        ("manage.py", "django-admin", "django"),
        _table(tests="test", build="check", script="shell migrate makemigrations", setup="startproject startapp"),
    ),
    **dict.fromkeys(("npm", "yarn", "pnpm", "bun", "composer", "grunt", "gulp"), _PACKAGE_SCRIPTS),
    **dict.fromkeys(("make", "gmake", "ninja", "rake", "ant", "just"), _TARGETS),
    **dict.fromkeys(("mise", "task", "nx", "turbo", "lerna", "moon", "mage", "invoke", "poe", "hatch"), _TASKS),
    **dict.fromkeys(("mix", "swift", "zig", "dart", "flutter", "stack", "cabal", "lein"), _TOOLCHAINS),
    "cmake": _table(tests="test", build="--build"),
}
_WITHOUT_SUBCOMMAND: dict[str, Purpose] = {
    **dict.fromkeys(("make", "gmake", "ninja", "ant"), "build"),
    **dict.fromkeys(("cmake", "yarn"), "setup"),
    "rake": "tests",
}
# Interpreters: the options that hold a program's text, and the others that take a value.
_INTERPRETERS = {
    "python": ("-c", "-W -X"),
    "ipython": ("-c", ""),
    "bash": ("-c -lc -ec -ic -xc", "-o"),
    "node": ("-e -p --eval --print", "-r --require --loader --import"),
    "ts-node": ("-e", "-P --project"),
    "tsx": ("-e", ""),
    "ruby": ("-e", "-I -r"),
    "perl": ("-e -E", "-I"),
    "php": ("-r", "-d"),
    "java": ("", "-cp -classpath --class-path -p --module-path"),
    "kotlin": ("-e", "-cp -classpath"),
    "jshell": ("", "--class-path"),
}
_SHELLS: dict[str, Shell] = {"bash": "posix", "powershell": "powershell", "cmd": "cmd"}
_SHELL_SUFFIXES: dict[str, Shell] = {".sh": "posix", ".ps1": "powershell", ".bat": "cmd", ".cmd": "cmd"}
_INSTALLED = re.compile(r"/(?:usr/(?!src/)|bin/|opt/)|[A-Za-z]:/(?:Windows|Program Files)|.*/[Aa]ctivate(?:\.\w+)?$")
_SYNTAX_ONLY = {"node": ("--check", "-c"), "ruby": ("-c",), "php": ("-l",), "bash": ("-n",)}
_ASKS_ONLY = {"--version", "-version", "--help", "-h", "--collect-only", "--co", "--listTests", "--list", "--dry-run"}
_ASKS_BY_LETTER = {"tox -l", "tox -a", "make -n", "make -v", "gcc -v", "g++ -v", "clang -v"}
# The word after one of these names a folder, a package or a task to skip, not what to do.
_NOT_A_GOAL = (
    "-x",
    "-pl",
    "-C",
    "-f",
    "-F",
    "-w",
    "--filter",
    "--prefix",
    "--cwd",
    "--dir",
    "--workspace",
    "workspace",
)
# These may print the results of tests that ran at another time or place.
_RUN_NOTHING = {
    *("git", "gh", "glab", "curl", "wget", "cd", "echo", "printf", "cat", "head", "tail", "grep", "rg", "sed", "awk"),
    *("tee", "sort", "uniq", "cut", "wc", "jq", "diff", "sleep", "wait", "true", "rm", "cp", "mv", "ls", "pwd"),
}
_NOT_CHECKS = ("json.tool", "pydoc", "site", "black", "isort", "python", "http.server")
_SKIPS_TESTS = re.compile(r"-DskipTests(?!=false)|-Dmaven\.test\.skip|--no-run|-x test\b")
_TEST_RUNNER = re.compile(
    r"(?:^|[/\\])(?i:run[_-]?(?:all[_-]?|unit[_-]?)?tests?(?:\.\w++)?"
    r"|tests?\.(?:sh|ps1|bat|cmd)|(?:bin|scripts?)/(?:doc)?test)$"
    r"|\bjunit\b|testng|_(?:test|spec)\.rb$"
)
_LINE_FILTER = re.compile(r"-[\dlaw]*[npi][\dlawnpie]*(?:\.\w+)?$")
_PART = re.compile(r"--build|[A-Z]?[a-z_]+")


@dataclass(frozen=True)
class Execution:
    """What a command runs, and for what purpose."""

    purpose: Purpose
    # The file that is run, or the program's text when the command holds it.
    script: str | None = None
    code: str | None = None


def execution(command: Command) -> Execution | None:
    """Return what the command runs, or None if it runs none of the project's code and sets nothing up."""
    program, words = command.program, command.arguments
    if not command.words or not _ASKS_ONLY.isdisjoint(words) or words == ["-V"]:
        return None
    if command.words[0] in _RUN_NOTHING or " ".join([program, *words[:1]]) in _ASKS_BY_LETTER:
        return None
    if program in ("bun", "dotnet") and words and words[0].endswith((".ts", ".js", ".dll")):
        return Execution("script", script=words[0])
    if program == "coverage" and words[:1] == ["run"]:
        return _interpreted(Command(["python", *words[1:]]))
    if program in ("powershell", "cmd"):
        return _windows_shell(command)
    if program in ("source", ".") and words and _TEST_RUNNER.search(words[0]):
        return Execution("tests", script=words[0])
    if program in _INTERPRETERS:
        return _interpreted(command)
    if program in _SUBCOMMANDS:
        purpose = _subcommand(program, words)
        return Execution(purpose) if purpose else None
    if program in _PROGRAMS:
        return Execution(_PROGRAMS[program])
    path = command.words[0]
    is_file = "/" in path or posixpath.splitext(path)[1] in _SHELL_SUFFIXES
    if is_file and _TEST_RUNNER.search(path):
        return Execution("tests", script=path)
    if is_file and not _INSTALLED.match(path) and not any(map(str.isspace, path)):
        return Execution("script", script=path)
    return None


def may_run_tests(command: Command) -> bool:
    """Return whether a command that `execution` does not know could be a way to run tests, as `docker exec` is."""
    return bool(command.words) and command.program not in _RUN_NOTHING and _ASKS_ONLY.isdisjoint(command.arguments)


def shell_of(command: Command, run: Execution) -> Shell | None:
    """Return the language of the script that a command runs, if that is a shell's."""
    return _SHELL_SUFFIXES.get(posixpath.splitext(run.script or "")[1]) or _SHELLS.get(command.program)


def _windows_shell(command: Command) -> Execution | None:
    """Read `powershell -Command ...`, `powershell -File ...` and `cmd /c ...`. Their script is all that follows."""
    rest = iter(command.arguments)
    for word in rest:
        option = word.lower()
        if option in ("-c", "-command", "/c", "//c", "/k"):
            code = " ".join(rest)
            return Execution("script", code=command.stdin if code == "-" else code) if code else None
        if option.endswith(".ps1"):
            return Execution("tests" if _TEST_RUNNER.search(word) else "script", script=word)
        if option in ("-executionpolicy", "-ep", "-windowstyle", "-workingdirectory"):
            next(rest, None)
        elif not option.startswith(("-", "/")):
            return Execution("script", code=" ".join([word, *rest]))
    return None


def _subcommand(program: str, words: list[str]) -> Purpose | None:
    table = _SUBCOMMANDS[program]
    goals = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word == "--build" or not (word.startswith(("-", "+")) or before in _NOT_A_GOAL)
    ]
    if program not in ("mvn", "gradle", "make", "cmake"):
        goals = [goal for goal in goals if goal in table or goal not in ("run", "run-script", "workspace")][:1]
    named = {_goal(table, goal) for goal in goals}
    if "tests" in named:
        return "build" if _SKIPS_TESTS.search(" ".join(words)) else "tests"
    order: tuple[Purpose, ...] = ("script", "build", "setup")
    return next((purpose for purpose in order if purpose in named), _WITHOUT_SUBCOMMAND.get(program))


def _goal(table: dict[str, Purpose], goal: str) -> Purpose | None:
    """Return the purpose of a build goal, which may be a compound: `test:unit`, `:core:jvmTest`, `test-compile`."""
    parts = [part.lower() for part in _PART.findall(goal)]
    if goal in table:
        return table[goal]
    if "compile" in parts or "classes" in parts:
        return "build"
    return next((table[part] for part in parts if part in table and len(part) > 1), None)


def _interpreted(command: Command) -> Execution | None:
    program, words = command.program, command.arguments
    inline, valued = (options.split() for options in _INTERPRETERS[program])
    index = 0
    while index < len(words) and words[index].startswith("-") and words[index] != "-":
        option, rest = words[index], words[index + 1 :]
        if program in ("perl", "ruby") and _LINE_FILTER.match(option):
            return None
        if option in inline:
            return Execution("script", code=rest[0]) if rest else None
        if option.startswith("-m") and program == "python":
            return _module([option[2:], *rest] if option[2:] else rest)
        if option in _SYNTAX_ONLY.get(program, ()) or option == "--test":
            return Execution("tests" if option == "--test" else "build")
        index += 2 if option in valued else 1
    if index >= len(words) or words[index] in ("-", "/dev/stdin"):
        given = command.stdin is not None or command.stdin_path
        return Execution("script", script=command.stdin_path, code=command.stdin) if given else None
    script = words[index]
    name = script.rpartition("/")[2]
    name = name.removesuffix(".js").lstrip("_") if "node_modules/" in script else name
    if name in _SUBCOMMANDS or name in _PROGRAMS:
        return execution(Command([name, *words[index + 1 :]]))
    return Execution("tests" if _TEST_RUNNER.search(script) else "script", script=script)


def _module(words: list[str]) -> Execution | None:
    if not words or words[0] in _NOT_CHECKS:
        return None
    return execution(Command(words)) or Execution("script")
