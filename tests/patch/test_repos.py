import pytest

from tests.patch.making import clone, diff, facts, git, measured
from tests.patch.shop import PATH, TEXT, change, changed

PATCH = change("till_add_9")
SYMBOLS = (f"{PATH}::Till.add",)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["acme__shop", "acme/shop", "shop", "acme__shop-1", "."])
def test_clones_are_found_by_the_usual_names(tmp_path, name):
    found = facts(PATCH, repos=tmp_path, commit=clone(tmp_path / name, {PATH: TEXT}), repository="acme/shop")
    assert (found.source, found.symbols) == ("repo", SYMBOLS)


def test_a_task_from_a_manifest_names_neither_clone_nor_commit(tmp_path):
    clone(tmp_path / "shop", {PATH: TEXT})
    found = facts(PATCH, repos=tmp_path, task_id="first")
    assert (found.source, found.symbols) == ("repo", SYMBOLS)


def test_one_of_several_clones_is_not_guessed(tmp_path):
    for name in ("shop", "fork"):
        clone(tmp_path / name, {PATH: TEXT})
    assert measured(PATCH, repos=tmp_path, task_id="first")[0].source == "hunks"


def test_a_bare_clone(tmp_path):
    commit = clone(tmp_path / "work", {PATH: TEXT})
    git(tmp_path, "clone", "-q", "--bare", "work", "shop.git")
    assert facts(PATCH, repos=tmp_path, commit=commit).source == "repo"


def test_the_base_commit_is_read_and_the_clone_is_left_alone(tmp_path):
    commit = clone(tmp_path / "shop", {PATH: "\ufeff" + TEXT.replace("\n", "\r\n")})
    clone(tmp_path / "shop", {PATH: TEXT.replace("Till", "Later")})
    before = snapshot(tmp_path)
    assert facts(PATCH, repos=tmp_path, commit=commit).symbols == SYMBOLS
    assert snapshot(tmp_path) == before


def test_a_hunk_with_wrong_line_numbers_is_found(tmp_path):
    commit = clone(tmp_path / "shop", {PATH: "\n" * 30 + TEXT})
    assert facts(PATCH, repos=tmp_path, commit=commit).symbols == SYMBOLS


@pytest.mark.parametrize(
    ("files", "commit", "cause"),
    [
        (None, "abc123", "there is no clone"),
        ({PATH: TEXT}, "0" * 40, "lacks commit"),
        ({PATH: changed("till_add_8")}, None, "at HEAD, and the task names no base commit"),
        ({PATH: TEXT}, "--output=x", "no name of a commit"),
        ({"other.py": TEXT}, "HEAD", "is not in the clone"),
        ({PATH: changed("till_add_8")}, "HEAD", "does not match"),
    ],
)
def test_a_clone_that_cannot_be_used_is_reported(tmp_path, files, commit, cause):
    if files:
        clone(tmp_path / "shop", files)
    found, [warning] = measured(PATCH, repos=tmp_path, commit=commit)
    assert (found.source, cause in warning) == ("hunks", True)


def test_names_from_a_log_stay_inside_the_folder(tmp_path):
    commit = clone(tmp_path, {PATH: TEXT})
    (tmp_path / "repos").mkdir()
    found, _ = measured(PATCH, repos=tmp_path / "repos", commit=commit, task_id="..", repository="x/..")
    assert found.source == "hunks"


def test_an_odd_path_does_not_cost_the_other_files(tmp_path):
    commit = clone(tmp_path / "shop", {PATH: TEXT})
    found, _ = measured(diff("../up.py", "a\n", "b\n") + PATCH, repos=tmp_path, commit=commit)
    assert found.symbols == SYMBOLS


def test_a_partial_clone_fetches_nothing(tmp_path):
    commit = clone(tmp_path / "origin", {PATH: TEXT})
    git(tmp_path / "origin", "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--no-checkout", "--filter=blob:none", (tmp_path / "origin").as_uri(), "shop")
    git(tmp_path / "shop", "config", "protocol.allow", "always")
    before = snapshot(tmp_path)
    found, warnings = measured(PATCH, repos=tmp_path, commit=commit)
    assert (found.source, len(warnings), snapshot(tmp_path)) == ("hunks", 1, before)
