import os
import shlex
import subprocess
import sys

import pytest

from judge.cli.main import main

JUDGE = [sys.executable, "-c", "import sys; from judge.cli.main import main; sys.exit(main())"]
RUN = "careful/confstack-3"


@pytest.fixture
def score(cli, examples):
    return lambda *flags: cli("score", examples / "runs/careful", "--limit", 1, *flags)


def test_in_another_locale_a_pipe_gets_utf8_and_a_terminal_the_codes_of_marks(score, monkeypatch):
    score()
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert "✓ passed" in subprocess.check_output([*JUDGE, "show", RUN], encoding="utf-8")
    screen, terminal = os.openpty()
    with subprocess.Popen([*JUDGE, "show", RUN], stdout=terminal), os.fdopen(screen, "rb") as lines:
        os.close(terminal)
        assert any(rb"\u2713 passed" in line for line in lines)


@pytest.mark.parametrize("flag", ["--json", "--steps"])
def test_a_closed_pipe_is_quiet_and_has_a_status_of_its_own(score, flag):
    score()
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*JUDGE, "show", RUN, flag], stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_crash_does_not_pass_for_a_finished_command(monkeypatch, capsys):
    monkeypatch.setattr("judge.cli.commands.study.Study", lambda path: 1 / 0)
    assert main(["study"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_the_suggested_commands_find_the_study(score, cli):
    suggested = score("--study", "my runs.db", "--system", "my agent").err.split("Next: ")[1].split(", or ")
    assert [cli(*shlex.split(command)[1:]).status for command in suggested] == [0, 0]


def test_a_read_only_folder_is_named_as_the_cause(score, tmp_path, monkeypatch):
    # Root may write anywhere, so the open is made to fail in another way.
    (tmp_path / "study.db").mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    result = score()
    assert (result.status, "its folder is read-only" in result.err) == (2, True)
