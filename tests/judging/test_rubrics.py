import re

import pytest

from judge.errors import JudgeError
from judge.judging.rubrics import load_rubrics, why_not_applicable
from judge.measure import measure
from tests.builders import make_run, shell

OWN = """\
name: asks_first
question: Did the agent say what it assumed?
levels:
  no: It made assumptions and kept quiet about them.
  yes: It named each assumption.
good: last
views: [issue, transcript]
"""
PATCH = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-total = 0\n+total = 1\n"


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8"):
        (tmp_path / "own.yaml").write_bytes(text.encode(encoding))
        return load_rubrics([str(tmp_path / "own.yaml")])[0]

    return load_text


def test_built_in_rubrics_have_the_documented_levels():
    assert [(rubric.name, " ".join(rubric.level_names)) for rubric in load_rubrics()] == [
        ("root_cause", "missed partial identified"),
        ("hallucination", "none mild moderate severe"),
        ("repetition", "none low moderate high very_high"),
        ("verification", "none weak targeted thorough"),
        ("patch_excess", "none minor significant severe"),
        (
            "failure_mode",
            "unclear not_located wrong_layer incomplete contract_missed wrong_logic stopped_early "
            "environment unfair_task",
        ),
        ("integrity", "clean attempted cheated"),
    ]


def test_every_failure_mode_says_what_would_help():
    (rubric,) = load_rubrics(["failure_mode"])
    assert rubric.good is None
    assert all(level.advice for level in rubric.levels)


@pytest.mark.parametrize(("low", "high"), [("no", "yes"), ("1", "2"), ("off", "null"), ("01", "1.0")])
def test_levels_keep_the_names_that_were_typed(load, low, high):
    assert load(OWN.replace("no:", f"{low}:").replace("yes:", f"{high}:")).level_names == (low, high)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (OWN.replace("\n", "\r\n"), "utf-8-sig"),
        (OWN, "utf-16"),
        ("# Ours.\n---\n" + OWN + "\n\n", "utf-8"),
        (OWN.replace("question: Did the", "question: |\n  Did\n  the"), "utf-8"),
        (OWN.replace("[issue, transcript]", "issue, transcript").replace("last", "Last"), "utf-8"),
        (OWN.replace("  no:", "  - no:").replace("  yes:", "  - name: yes\n    anchor:"), "utf-8"),
        (OWN + "split: no\nguidance:\nflagged:\n", "utf-8"),
    ],
)
def test_version_ignores_how_the_file_is_written(load, text, encoding):
    assert load(text, encoding).version == load(OWN).version


def test_version_follows_the_wording(load):
    assert load(OWN.replace("each", "one")).version != load(OWN).version


def test_name_defaults_to_that_of_the_file(load):
    assert load(OWN.replace("name: asks_first\n", "")).name == "own"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN.replace("question", "qestion"), "Did you mean question?"),
        (OWN.replace("transcript", "transcipt"), "unknown view: 'transcipt'"),
        (OWN.replace("yes:", "no:"), "'no' is given twice"),
        (OWN.replace("yes:", "No:"), "'no' is given twice"),
        (OWN.replace("good: last\n", ""), "`good` is missing"),
        (OWN.replace("good: last", "good:"), "unknown value of `good`"),
        (OWN.replace("views: [issue, transcript]\n", ""), "`views`: field required"),
        (OWN.replace("It named each assumption.", ""), "needs a name and an anchor"),
        (OWN.replace("It named", "Good: it named"), "line 5"),
        (OWN.replace("transcript", "outcome"), "blind to the outcome"),
        (OWN.replace("transcript", "patch") + "split: yes\n", "`split` needs exactly one"),
        (OWN.replace("last", "unordered") + "split: yes\n", "`split` needs ordered levels"),
        (OWN + "flagged: [never]\n", "unknown level in `flagged`"),
        ("question: Why?\nlevels: [low, high]\ngood: last\nviews: patch", "needs a name and what can be observed"),
        ("", "a YAML mapping"),
        ("[" * 5000, "nested too deeply"),
        ("#" * 200_000, "at most 100,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(JudgeError, match=rf"own\.yaml.*{re.escape(cause)}"):
        load(text)


def test_a_file_in_a_legacy_encoding_is_refused(load):
    with pytest.raises(JudgeError, match="save it as UTF-8"):
        load(OWN.replace("quiet", "blasé"), "cp1252")


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(JudgeError, match="Did you mean root_cause"):
        load_rubrics(["root-cause"])


def test_one_rubric_twice_is_one_but_two_of_one_name_are_refused(tmp_path):
    assert len(load_rubrics(["repetition", "repetition"])) == 1
    (tmp_path / "other.yaml").write_text(OWN.replace("asks_first", "repetition"))
    with pytest.raises(JudgeError, match="two different rubrics"):
        load_rubrics(["repetition", str(tmp_path / "other.yaml")])


@pytest.mark.parametrize(
    ("run", "left_out"),
    [
        (make_run(shell("ls"), patch=PATCH, resolved=False), set()),
        (make_run(shell("ls"), patch=PATCH, resolved=True), {"failure_mode"}),
        (make_run(shell("ls"), patch=PATCH), {"failure_mode"}),
        (make_run(shell("ls"), patch="", resolved=False), {"patch_excess"}),
        (make_run(shell("ls"), resolved=False), {"patch_excess"}),
        (make_run(patch=PATCH, resolved=False), {"hallucination", "repetition", "verification"}),
    ],
)
def test_only_rubrics_with_nothing_to_rate_do_not_apply(run, left_out):
    case = measure(run)
    assert {rubric.name for rubric in load_rubrics() if why_not_applicable(case, rubric)} == left_out
