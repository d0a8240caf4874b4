import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.patch.diff import parse_diff
from tests.patch.making import clone, diff, git

HEAD = "diff --git a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n"
ONE_LINE = HEAD + "@@ -1,2 +1,2 @@ def f():\n keep\n-old\n+new\n"
LINES = st.lists(st.sampled_from(["a", "b", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a b", " "]), max_size=12)


def counts(text):
    return [(file.path, file.added, file.removed) for file in parse_diff(text).files]


def test_a_hunk_keeps_its_header_and_line_numbers():
    [hunk] = parse_diff(ONE_LINE).files[0].hunks
    assert (hunk.header, hunk.heading) == ("@@ -1,2 +1,2 @@ def f():", "def f():")
    assert hunk.lines == ((" ", "keep", 1, 1), ("-", "old", 2, None), ("+", "new", None, 2))


@pytest.mark.parametrize(("text", "status"), [(None, "missing"), ("", "empty"), (" \r\n", "empty")])
def test_no_patch(text, status):
    assert parse_diff(text).status == status


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, no fix.",
        "*** Begin Patch\n*** Update File: m.py\n@@\n-old\n+new\n*** End Patch\n",
        HEAD,
        "diff --git a/m.py b/m.py\nindex 1..2 100644\n",
        HEAD + "@@ -1,4 +1,9 @@\n keep\n+new\n",
        HEAD + "@@ -1,4 +1,4 @@\n-old\n+new\n[output cut]\n",
        HEAD + f"@@ -{'9' * 5000} +1 @@\n-old\n+new\n",
        ONE_LINE + "@@ -40,",
    ],
)
def test_damage_is_malformed_and_says_why(text):
    parsed = parse_diff(text)
    assert (parsed.status, parsed.files) == ("malformed", ())
    assert parsed.warnings[0].startswith("is malformed: ")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ONE_LINE,
        ONE_LINE.replace("\n", "\r\n"),
        f"The fix:\n```diff\n{ONE_LINE}```\n",
        ONE_LINE + "\n- a remark\n",
        ONE_LINE + "-- \n2.43.0\n",
        ONE_LINE + "\\ No newline at end of file\n\n",
        "--- m.py.orig\t2024-05-01\n+++ m.py\t2024-05-02\n" + ONE_LINE.removeprefix(HEAD),
    ],
)
def test_wrapping_changes_nothing(text):
    assert (counts(text), parse_diff(text).warnings) == ([("m.py", 1, 1)], ())


@pytest.mark.parametrize("header", ["@@ -1 +1 @@", "@@ -1,8 +1,9 @@"])
def test_a_miscounted_hunk_is_recounted(header):
    text = f"{HEAD}{header}\n-old\n+new\n+more\n" + ONE_LINE.replace("m.py", "n.py")
    assert counts(text) == [("m.py", 2, 1), ("n.py", 1, 1)]
    assert "recounted" in parse_diff(text).warnings[0]


def test_a_patch_that_was_stripped_of_blank_context_is_read():
    text = diff("m.py", "def f():\n    a\n    b\n\n\nx\n", "def f():\n    c\n    b\n\n\nx\n").strip()
    assert counts(text) == [("m.py", 1, 1)]
    assert "stripped" in parse_diff(text).warnings[0]


def test_paths_and_kinds_of_change_as_git_writes_them(tmp_path):
    clone(tmp_path, {"x b/naïve.py": "a\n", "gone.py": "g\n", "old.py": "moved\n" * 9, "blank.py": "", "i.bin": "\0a"})
    git(tmp_path, "mv", "old.py", 'say "hi".py')
    (tmp_path / "gone.py").unlink()
    for path, text in {"x b/naïve.py": "b\n", "blank.py": "x\n", "i.bin": "\0b", "new one.py": "n\n"}.items():
        (tmp_path / path).write_text(text)
    git(tmp_path, "add", ".")
    for flags in ([], ["--no-prefix"], ["--binary"], ["--src-prefix=old/", "--dst-prefix=new/"]):
        files = parse_diff(git(tmp_path, "diff", "--cached", "-M", *flags) + "\n").files
        assert {(file.path, file.old_path, file.change, file.binary) for file in files} == {
            ("x b/naïve.py", None, "changed", False),
            ("gone.py", None, "removed", False),
            ('say "hi".py', "old.py", "renamed", False),
            ("blank.py", None, "changed", False),
            ("i.bin", None, "changed", True),
            ("new one.py", None, "added", False),
        }


def test_a_path_that_comes_twice_is_one_file():
    assert counts(ONE_LINE * 2) == [("m.py", 2, 2)]


@given(LINES, LINES, st.integers(1, 3))
def test_hunks_turn_the_old_text_into_the_new(before, after, context):
    old, new = ["top", *before], ["top", *after, "changed"]
    parsed = parse_diff(diff("m.py", "\n".join(old) + "\n", "\n".join(new) + "\n", context))
    for hunk in reversed(parsed.files[0].hunks):
        old[hunk.old_start - 1 : hunk.old_start - 1 + len(hunk.before)] = hunk.after
    assert (old, parsed.warnings) == (new, ())


@given(st.lists(st.sampled_from([*ONE_LINE.split("\n"), "@@ -0,0 +0,0 @@", "\\", "rename to x", '--- "a', "\r", "+"])))
def test_any_text_is_read_or_refused(lines):
    parsed = parse_diff("\n".join(lines))
    assert bool(parsed.files) == (parsed.status == "ok")


@pytest.mark.corpus
def test_the_awkward_diffs(corpus):
    for name, answer in json.loads((corpus / "patches/expected.json").read_text()).items():
        found = counts((corpus / "patches" / name).read_bytes().decode(errors="replace"))
        right = answer["unidiff_1_0_1"] if "newline" in answer.get("note", "") else answer["expected"]
        right = answer.get("recount", right)
        if found:
            paths, added, removed = zip(*found, strict=True)
            assert {"files": list(paths), "added": sum(added), "removed": sum(removed)} == right, name
        else:
            assert answer["expected"] == "malformed", name
