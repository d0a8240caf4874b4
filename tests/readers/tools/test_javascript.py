import random

import pytest

from judge.readers.tools.javascript import UNKNOWN, nested_calls

RUN = "tools.exec_command"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"// @exec: {{}}\nawait {RUN}({{ /* why */ 'cmd': 'a \\'b\\'\\n', }});", ["a 'b'\n"]),
        (f'const file = "x.py", cmd = `cat ${{file}}` + " | head -" + 3; {RUN}({{cmd}})', ["cat x.py | head -3"]),
        (f"{RUN}({{cmd: String.raw`grep '\\d'`}})", ["grep '\\d'"]),
        (f'{RUN}({{cmd: "\\u00e9\\ud83d\\ude00\\x41"}})', ["é😀A"]),
        (f'{RUN}({{cmd: ["a", "b"].join(" && ")}})', ["a && b"]),
        (f'for (const cmd of ["a", "b"]) await {RUN}({{cmd}});', ["a", "b"]),
        (f'await Promise.all([["x", "a"], ["y", "b"]].map(async ([label, cmd]) => {RUN}({{cmd}})))', ["a", "b"]),
        (f'const jobs = [{{cmd: "a"}}]; jobs.push({{cmd: "b"}}); jobs.forEach(job => {RUN}({{...job}}))', ["a", "b"]),
        (f'await run("a"); async function run(cmd) {{ return {RUN}({{cmd}}); }} await run("b");', ["a", "b"]),
        (f'let cmd = "a"; cmd += " -q"; {RUN}({{cmd}})', ["a -q"]),
        (f'const unused = () => {RUN}({{cmd: "a"}}); text("{RUN}({{cmd: 1}})")', []),
        (f'let cmd = "a"; if (load("x")) cmd = "b"; {RUN}({{cmd}})', [UNKNOWN]),
        (f'const r = await {RUN}({{cmd: "a"}}); {RUN}({{cmd: `cat ${{r.output}}`}})', ["a", UNKNOWN]),
    ],
)
def test_commands_are_found_without_running_the_script(script, expected):
    calls = nested_calls(script)
    assert [call.argument["cmd"] for call in calls] == expected
    assert not any(call.is_conditional for call in calls)


@pytest.mark.parametrize(
    "script",
    [
        f'if (ok) {RUN}({{cmd: "a"}})',
        f'ok && {RUN}({{cmd: "a"}})',
        f'while (ok) {RUN}({{cmd: "a"}})',
        f'files.map(() => {RUN}({{cmd: "a"}}))',
        f'for (const cmd of ["a"]) {{ if (bad) break; {RUN}({{cmd}}); }}',
        f'if (bad) exit(); {RUN}({{cmd: "a"}})',
        f'if (bad) throw new Error("x"); {RUN}({{cmd: "a"}})',
    ],
)
def test_a_call_that_may_not_have_run_is_marked(script):
    assert [call.is_conditional for call in nested_calls(script)] == [True]


@pytest.mark.parametrize(
    "script",
    [
        "tools[name]({})",
        "const {exec_command} = tools;",
        "await tools.x({",
        "const again = () => again(); again();",
        'let a = "x";' + "a = a + a;" * 60,
        "const a = [1,2,3,4,5,6,7,8,9];" + "a.map(() => " * 9 + "1" + ")" * 9,
        "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=range(7),
)
def test_a_script_that_cannot_be_followed_is_given_up(script):
    assert nested_calls(script) is None


def test_no_script_raises():
    pieces = [
        RUN,
        "(",
        ")",
        "{",
        "}",
        "[",
        "]",
        "a",
        "=",
        "=>",
        ";",
        ",",
        ".map",
        ".push",
        ".join",
        "`${a}`",
        '"x"',
        "1",
        "+",
        "const ",
        "...",
        "await ",
        ":",
        "\n",
    ]
    chance = random.Random(0)
    results = [nested_calls("".join(chance.choices(pieces, k=chance.randint(1, 9)))) for _ in range(5000)]
    assert sum(result is not None for result in results) > 100


def test_a_long_script_keeps_its_text_whole():
    (call,) = nested_calls(f'tools.apply_patch("{"é😀" * 5000}")')
    assert call.argument == "é😀" * 5000
