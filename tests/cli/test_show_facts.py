"""What `judge show` says first, and that it never words an unknown fact as a no."""

import pytest
from rich.console import Console

from judge.cli.render.run import run_profile
from judge.measure import measure
from judge.records import Review
from tests.builders import make_run, message, shell
from tests.insight.studies import Staged


@pytest.fixture
def shown(tmp_path, cli):
    def show(*args, **fields):
        staged = Staged(tmp_path / "study.db")
        run_id = staged.add("a", 1, *args, **fields)
        staged.study.close()
        return " ".join(cli("show", run_id).out.split())

    return show


def test_why_it_failed_and_the_verdicts_come_first(shown):
    text = shown(
        False, failure_mode="wrong_layer", hallucination="undetermined", process={"execution_ban": "No tests."}
    )
    parts = [
        "Why it failed: wrong layer.",
        "forbade running code: “No tests.”",
        "undetermined: the facts do",
        "Figures",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)


def test_yes_and_no_figures_read_as_sentences(shown):
    text = shown(checks=0, checked=False)
    assert "ran no check; left its last edit unchecked" in text


def test_a_rebuilt_patch_is_called_that(shown):
    text = shown(patch={"status": "ok", "rebuilt": True, "partial": True})
    assert "rebuilt from the edits; the log does not show them all" in text and "size unknown" in text


def test_unknown_facts_are_unknown_and_the_users_messages_are_shown():
    corrected = message("Done.").model_copy(update={"user": "No, keep the old name."})
    case = measure(make_run(shell("ls"), corrected, prompt="Rename the module.", incomplete=True))
    console = Console(width=200)
    with console.capture() as capture:
        console.print(run_profile(Review.of(case), case, {}, 200))
    text = " ".join(capture.get().split())
    assert "before step 1 Rename the module. before step 2 No, keep the old name." in text
    assert "after the last edit unknown: part of the log is lost" in text and "None" not in text
