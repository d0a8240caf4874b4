"""The same scenario, as real programs logged it, gives the same facts in every format. See benchmarks/record."""

import json
from pathlib import Path

import pytest

from judge.measure import measure
from judge.readers.formats.chat_export import chat_row
from judge.readers.transcript import NO_ENDING, NO_SUBAGENT
from tests.readers.logs import only, read

FOLDER = Path(__file__).parent / "recordings"
RECORDINGS = json.loads(FOLDER.with_suffix(".json").read_text())
FIRST, SECOND = "total() in shop/cart.py ignores the quantity.", "Now add a tax rate of 20% in shop/tax.py."

# What happened, each with the part of a log that shows it.
STORY = [
    ("read cart.py", None),
    ("failed edit", "failed edit"),
    ("unittest failed", "failing output"),
    ("edit cart.py", None),
    ("unittest passed", None),
    ("tests.test_cart passed", "subagent"),
    ("edit tax.py", "second request"),
    ("unittest passed", "second request"),
]
# What a program or a converter leaves out of its log.
LACKS = {
    "claude-code-stream": {"user"},
    "cline": {"second request"},
    "codex-exec": {"user", "subagent", "failed edit", "edit content"},
    "codex-code-mode-exec": {"user", "subagent", "failed edit", "edit content"},
    "copilot-cli-stream": {"tokens"},
    "gemini-cli-stream": {"subagent"},
    "opencode-stream": {"user", "subagent"},
    "harbor-copilot-cli": {"tokens"},
    "harbor-gemini-cli": {"subagent"},
    "harbor-opencode": {"user", "subagent"},
    "harbor-qwen-code": {"failing output"},
}


def story(case):
    told = []
    for step, action in zip(case.run.steps, case.facts.actions, strict=True):
        if step.call and step.call.kind == "edit":
            told.append("failed edit" if action.failed else f"edit {Path(action.edited[0]).name}")
        elif action.check and action.check.passed is not None and step.output:
            told.append(f"{step.call.text.split()[-1]} {'passed' if action.check.passed else 'failed'}")
        elif action.kind == "read":
            told.append(f"read {Path(action.reads[0].path).name}")
    return told


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_same_scenario_gives_the_same_facts_in_every_format(name):
    lacks, case = LACKS.get(name, set()), measure(only(FOLDER / name))
    run, process = case.run, case.facts.process
    assert story(case) == [event for event, shown_by in STORY if shown_by not in lacks]
    assert (run.incomplete, run.warnings) == (False, (NO_SUBAGENT,) if "subagent" in lacks else ())
    assert process.unrecognised_calls == ("subagent" in lacks)
    delegated = [step.call.text for step in run.steps if step.subagent and step.call and step.call.kind == "shell"]
    has_subagent = "subagent" not in lacks and not name.endswith("pi")
    assert delegated == (["python3 -B -m unittest tests.test_cart"] if has_subagent else [])
    assert process.passed_after_last_edit is True
    assert process.findings == ()

    later = [] if lacks & {"user", "second request"} else [SECOND]
    assert (run.prompt, [step.user for step in run.steps if step.user]) == (None if "user" in lacks else FIRST, later)
    if "edit content" not in lacks:
        added = [line for line in run.patch.splitlines() if line.startswith("+") and not line.startswith("+++")]
        assert added == ["+    return price * quantity", "+RATE = 0.2"][: 1 if "second request" in lacks else 2]

    # The scripted model bills every reply the same. Two of them are the subagent's.
    replies = RECORDINGS[name]["replies"] - (2 if "subagent" in lacks else 0)
    billed = RECORDINGS[name]["replies"] if name == "gemini-cli-stream" else replies
    expected = (None, None, None) if "tokens" in lacks else (1000 * billed, 200 * billed, 50 * billed)
    assert (run.usage.input_tokens, run.usage.cached_tokens, run.usage.output_tokens) == expected
    assert run.usage.model_calls == {"claude-code-stream": replies - 1}.get(name, None if "exec" in name else replies)


@pytest.mark.parametrize(
    "name",
    ["claude-code", "codex", "copilot-cli", "gemini-cli", "opencode-export", "opencode-store", "pi", "qwen-code"],
)
def test_a_session_says_where_and_when_it_ran(name):
    run = only(FOLDER / name)
    (version,) = RECORDINGS[name]["versions"].values()
    assert (run.project, run.root, run.outcome.ended_by) == ("shop", "/srv/shop", "submitted")
    assert run.harness_version == (None if name in ("gemini-cli", "pi") else version)
    assert run.started_at.endswith("Z")
    # The program was started again for the second request.
    assert 0 < run.usage.active_seconds < run.usage.seconds


@pytest.mark.parametrize(
    "name",
    [
        "claude-code", "claude-code-stream", "codex", "codex-code-mode", "codex-exec", "copilot-cli", "gemini-cli",
        "gemini-cli-stream", "opencode-stream", "pi", "qwen-code",
    ],
)  # fmt: skip
def test_a_log_that_is_cut_between_two_rows_is_incomplete(name):
    rows = max(FOLDER.glob(f"{name}/**/*.jsonl"), key=lambda path: path.stat().st_size).read_text().splitlines()
    failing = next(index for index, row in enumerate(rows) if "FAILED (failures=1)" in row)
    run = read("\n".join(rows[: failing + 1]))
    assert (run.incomplete, run.outcome.ended_by, NO_ENDING in run.warnings) == (True, None, True)


@pytest.mark.parametrize("name", RECORDINGS)
def test_an_exported_run_reads_back_as_the_same_steps(name):
    run = only(FOLDER / name)
    back = read(json.dumps(chat_row(run)))
    assert (back.format, back.steps, back.prompt) == ("chat", run.steps, run.prompt)
