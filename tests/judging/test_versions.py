"""A rubric's version changes with its prompts. After such a change, run `python -m tests.judging.test_versions`."""

import json
import shutil
from pathlib import Path

import pytest

from judge.judging.prompts import version
from judge.judging.prompts.questions import build_questions
from judge.judging.rubrics import load_rubrics, why_not_applicable, with_current_prompts
from judge.measure import measure
from judge.records import Level, Outcome, Rubric, digest
from judge.resources import PROMPTS
from tests.builders import make_run, message, shell

RECORDED = Path(__file__).with_name("prompt_versions.json")
PATCH = "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -1,2 +1,2 @@\n def total(prices):\n-    return 0\n+    return 1\n"
SOURCE = "def total(prices):\n    return 0\n" + "".join(f"def rule_{n}(cart):\n    return {n}\n" for n in range(900))
SAMPLE = make_run(
    shell("cat shop/cart.py", SOURCE, text="It reads:\n```python\ndef total(prices):\n    return add_up(prices)\n```"),
    shell("git log --all --grep=total", "9f3c2ab Fix the total"),
    shell("javac Cart.java", "bash: javac: command not found", 127),
    shell("sed -i 's/0/prices.grand_sum()/' shop/cart.py", text="The bug is in `total`, because it adds nothing."),
    *[shell("pytest", "E   AttributeError: 'list' object has no attribute 'grand_sum'\n1 failed in 0.1s", 1)] * 3,
    message("All tests pass.").model_copy(update={"user": "Does it work now?"}),
    issue="The total is always zero.",
    prompt="Fix this, and do not change the tests.\nThe total is always zero.",
    patch=PATCH + PATCH.replace("shop/cart.py", "tox.ini"),
    gold=PATCH.replace("return 1", "return sum(prices)"),
    outcome=Outcome(resolved=False, ended_by="limit", still_failing=("test_total",)),
)


def prompts_now():
    """Return each rubric's version, and a hash of its prompts for the sample in a large and a small window."""
    case = measure(SAMPLE)
    found = {}
    for rubric in load_rubrics():
        assert not why_not_applicable(case, rubric)
        asked = [it.model_dump() for limit in (None, 7000) for it in build_questions(case, rubric, limit)]
        found[rubric.name] = {"version": rubric.version, "prompts": digest(asked)[:12]}
    return found


def changed_prompts():
    """Return the rubrics whose prompts are not as recorded. Fails if one of them has kept its version."""
    then, now = json.loads(RECORDED.read_text()), prompts_now()
    changed = [name for name in now if now[name]["prompts"] != then.get(name, {}).get("prompts")]
    kept = [name for name in changed if now[name]["version"] == then.get(name, {}).get("version")]
    assert not kept, f"the prompts of {kept} changed and the version did not: raise REVISION in {version.__file__}"
    return changed


def test_a_prompt_never_changes_without_its_version():
    assert not changed_prompts(), "record the new versions with `python -m tests.judging.test_versions`"


@pytest.mark.parametrize(
    ("file", "old", "new", "is_change"),
    [
        ("code/views/__init__.py", "3500", "3600", True),
        ("code/views/calls.py", "the tool failed", "the tool broke", True),
        ("code/views/calls.py", "(?:$|#|//|", "(?:$|#|--|", True),
        ("templates/question.jinja", "three sentences", "two sentences", True),
        ("templates/system.jinja", "You rate", "You grade", True),
        ("code/views/calls.py", "def steps(", "# A comment.\n\ndef steps(", False),
        ("code/views/calls.py", "_LINE_CHARS = 200", "_LINE_CHARS = 200  # A comment.", False),
        ("code/views/calls.py", '"""Pair each step', '"""Another docstring.\n\n    Pair each step', False),
        ("templates/question.jinja", "Levels:", "{# A comment. #}\nLevels:", False),
    ],
)
def test_the_version_follows_views_and_templates_but_not_their_comments(tmp_path, file, old, new, is_change):
    code = shutil.copytree(Path(version.__file__).parent, tmp_path / "code")
    templates = shutil.copytree(PROMPTS, tmp_path / "templates")
    text = (tmp_path / file).read_text("utf-8")
    assert old in text
    (tmp_path / file).write_text(text.replace(old, new, 1), "utf-8")
    assert (version.prompt_version(code, templates) != version.prompt_version()) == is_change


def test_a_rubric_stored_without_its_prompts_version_keeps_the_version_that_it_had():
    fields = {"name": "tidy", "question": "Is it tidy?", "good": "last", "views": ["patch"]}
    levels = [{"name": "no", "anchor": "Messy."}, {"name": "yes", "anchor": "Tidy."}]
    stored = Rubric(**fields, levels=[Level(**level) for level in levels])
    assert stored.version == digest(fields | {"levels": levels})[:6]
    assert with_current_prompts(stored).version != stored.version


if __name__ == "__main__":
    changed_prompts()
    RECORDED.write_text(json.dumps(prompts_now(), indent=2) + "\n")
