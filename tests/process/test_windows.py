import random

import pytest

from judge.process import classify_steps
from judge.process.windows_shell import parse_in
from judge.records import Region, Step, ToolCall
from tests.builders import make_run
from tests.process.helpers import PASSED, action, edit, view

ROOT = r"C:\Users\Pat Lee\shop"


def typed(script, output="", shell="powershell", exit_code=0):
    call = ToolCall(tool="shell", kind="shell", text=script, shell=shell)
    return Step(number=0, call=call, output=output, exit_code=exit_code)


def last(*steps):
    return classify_steps(make_run(*steps, root=ROOT))[-1]


@pytest.mark.parametrize(
    ("script", "shell", "region"),
    [
        (r"Get-Content -Raw shop\cart.py", "powershell", {}),
        (
            r"gc -LiteralPath 'c:\users\pat lee\SHOP\shop\cart.py' -TotalCount 20",
            "powershell",
            {"first": 1, "last": 20},
        ),
        (r"Get-Content .\shop\cart.py | Select-Object -Skip 9 -First 5", "powershell", {"first": 10, "last": 14}),
        (r"$p = 'shop\cart.py'; cat $p -Tail 5 2>$null", "powershell", {"exact": False}),
        (r"(Get-Content shop\cart.py)[3..9]", "powershell", {}),
        (r"cd /d shop && type cart.py 2>nul", "cmd", {}),
        (r"""powershell.exe -NoProfile -Command 'Get-Content shop\cart.py'""", "posix", {}),
        (r'cmd /c "type shop\cart.py"', "powershell", {}),
        ("cat '/c/Users/Pat Lee/shop/shop/cart.py'", "posix", {}),
    ],
)
def test_reads(script, shell, region):
    read = last(typed(script, "total = 0", shell))
    assert (read.kind, read.reads) == ("read", (Region(path="shop/cart.py", **region),))


@pytest.mark.parametrize(
    ("script", "shell"),
    [
        (r"(Get-Content shop\cart.py) -replace 'a','b' | Set-Content shop\cart.py", "powershell"),
        ("@'\ntotal = 'it''s'; pytest\n'@ | Out-File -Encoding utf8 -FilePath shop/cart.py", "powershell"),
        (r'Add-Content -Path shop\cart.py -Value "total = 1`n"', "powershell"),
        (r"$f = 'shop\cart.py'; [System.IO.File]::WriteAllText($f, $text)", "powershell"),
        (r"if (Test-Path fixed.py) { Copy-Item fixed.py -Destination shop\cart.py -Force }", "powershell"),
        (r"New-Item -ItemType File shop\cart.py | Out-Null", "powershell"),
        (r"Remove-Item -Force shop\cart.py", "powershell"),
        (r"echo total = 1 >> shop\cart.py", "cmd"),
        (r"copy /y %TEMP%\cart.py shop\cart.py > NUL", "cmd"),
    ],
)
def test_writes(script, shell):
    write = last(typed(script, "", shell))
    assert (write.edited, write.production_edit, write.check) == (("shop/cart.py",), True, None)


@pytest.mark.parametrize(
    ("script", "shell"),
    [
        (r".\.venv\Scripts\python.exe -m pytest -q", "powershell"),
        (
            r'$env:CI = "1"; & "C:\Program Files\Python312\python.exe" -m pytest 2>&1 | Select-Object -Last 5',
            "powershell",
        ),
        ("npm.cmd test", "powershell"),
        (r".\gradlew.bat test", "powershell"),
        (r"pwsh -ExecutionPolicy Bypass -File .\scripts\Run-Tests.ps1", "powershell"),
        (r"call .venv\Scripts\activate.bat & run_tests.bat", "cmd"),
        ("cmd //c 'py -3 -m pytest'", "posix"),
        (".venv/Scripts/python.exe -m pytest 2>nul", "posix"),
    ],
)
def test_test_runs(script, shell):
    ran = last(typed(script, PASSED, shell))
    assert (ran.check.kind, ran.check.passed, ran.edited) == ("tests", True, ())


@pytest.mark.parametrize(
    "script", ["Get-ChildItem -Recurse -Filter *.py | Select-String pytest", "sls -Path shop\\*.py -Pattern 'a|b'"]
)
def test_searches(script):
    assert last(typed(script, "a match")).kind == "search"


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("mvn test", "mvn : The term 'mvn' is not recognized as the name of a cmdlet, function, script file"),
        ("pytest", "'pytest' is not recognized as an internal or external command,\r\noperable program or batch file."),
        (r"gc shop\tax.py", rf"gc : Cannot find path '{ROOT}\shop\tax.py' because it does not exist."),
    ],
)
def test_failures(script, output):
    failed = last(typed(script, output, exit_code=1))
    assert (failed.failed, failed.check, failed.reads) == (True, None, ())


def test_file_tools_take_windows_paths():
    assert last(view(rf"{ROOT}\shop\cart.py")).reads[0].path == "shop/cart.py"
    assert not last(edit(None, "x", rf"{ROOT}\tests\test_cart.py", kind="write")).production_edit
    assert not last(edit(None, "x", r"C:\Users\Pat Lee\AppData\Local\Temp\try.py", kind="write")).production_edit
    assert action("echo done > nul").edited == ()


@pytest.mark.parametrize("shell", ["powershell", "cmd"])
def test_any_text_can_be_parsed_and_classified(shell):
    pieces = "( ) { } | ; && > >> ' \" @' '@ ` $a = , & -Path -First sc ni ren cp sls gc select "
    pieces += "cd a\\b [IO.File]::WriteAllText"
    draw = random.Random(1)
    for _ in range(300):
        script = "".join(piece + draw.choice(("", " ", " ", "\n")) for piece in draw.choices(pieces.split(), k=12))
        assert all(pipeline.commands for pipeline in parse_in(shell, script))
        assert last(typed(script, shell=shell)).step == 1


def test_with_no_root_the_working_folder_stands_in():
    step = view(rf"{ROOT}\shop\cart.py")
    step = step.model_copy(update={"call": step.call.model_copy(update={"cwd": ROOT})})
    assert classify_steps(make_run(step, root=None))[0].reads[0].path == "shop/cart.py"
