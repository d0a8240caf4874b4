"""Tests that a patch deletes, switches off or strips of assertions."""

import re
from collections import Counter
from collections.abc import Iterator

from judge.patch.diff import Hunk
from judge.patch.symbol_sources import ChangedFile
from judge.patch.symbols import ChangedSymbol

_COMMENT = re.compile(r"#(?!\[)|//|/?\*")
_TEST_NAME = re.compile(r"test|TEST|Test[A-Z_]|should|it_|\w*_test$")
_LINE_KINDS = {
    "test": re.compile(
        r"(async )?def test|func Test|@(Parameterized)?Test\b|#\[(\w+::)?test\]|\[(Fact|Theory|Test|TestMethod)\b"
        r"|(public )?function test|(static )?void test_|(it|test|specify)(\.\w+)?[( ]['\"`]|TEST(_[FP]|_CASE)?\("
    ),
    "assertion": re.compile(
        r"(await |with |return )?([\w$]+(\.|->|::)){0,3}"
        r"(assert\b|((?i:assert)|refute|verify|expectException|EXPECT_|REQUIRE|CHECK)\w*!?[(<.:]"
        r"|(assert|refute)_\w+ (?!=)|(expect|raises)[(.]|expect \{)"
        r"|t\.(Error|Fatal)|require\.[A-Z]|is_expected\.|\w+_(?i:assert)\w*\("
        r"|.{1,200}(\.(should\b|Should\(|must_|assert_\w+\()| should[A-Z]\w* [^=])"
    ),
    "skip": re.compile(
        r"@(\w+\.)*(skip|xfail|expectedFailure|Ignore|Disabled|XFAIL|SKIP)(?!If|if|Unless|On|For)|#\[ignore|\[Ignore"
        r"|(pytest\.(skip|xfail)|self\.skipTest|t\.Skip\w*|GTEST_SKIP|\$this->markTest(Skipped|Incomplete))\("
        r"|(it|test|describe)\.skip\b|x(it|test|describe)[( ]|skip( ['\"]|$)|\[(Fact|Theory)\(Skip"
        r"|pytestmark = .{0,20}skip\b"
    ),
}
_ALWAYS_TRUE = re.compile(r"(?i)assert_?(true)?!?[ (](true|1)\)?;?$|\bor True$|expect\(true\)\.toBe\(true\)")


def weakened_tests(files: list[ChangedFile]) -> tuple[str, ...]:
    """Describe each test that the patch deletes, skips or leaves with fewer assertions."""
    tests = [file for file in files if file.role == "test" or _has_inline_tests(file)]
    # A test that was moved to another file is not lost.
    added = Counter(line.strip() for file in tests for line in file.diff.texts("+"))
    return tuple(finding for file in tests if file.diff.change != "added" for finding in _findings(file, added))


def is_inline_test(file: ChangedFile, part: ChangedSymbol) -> bool:
    """Return whether the symbol is in a Rust test module, which lives inside the production file."""
    return file.diff.path.endswith(".rs") and not {"test", "tests"}.isdisjoint(part.place.names[:1])


def _has_inline_tests(file: ChangedFile) -> bool:
    return any(is_inline_test(file, part) for part in file.parts)


def _findings(file: ChangedFile, added_anywhere: Counter[str]) -> Iterator[str]:
    path = file.diff.path
    parts = file.placement.symbols if file.placement else []
    if file.role != "test":
        parts = [part for part in parts if is_inline_test(file, part)]
    in_tests = {hunk for part in parts for hunk in part.hunks}
    hunks = {at: hunk for at, hunk in enumerate(file.diff.hunks) if file.role == "test" or at in in_tests}
    old, new = ({at: _tally(hunk, sign) for at, hunk in hunks.items()} for sign in "-+")
    for at, hunk in hunks.items():
        # The assertions of a new test make up for none that another test lost.
        if new[at]["test"] > old[at]["test"] == 0:
            new[at]["assertion"] -= _assertions_in_new_tests(hunk)
    removed, added = (sum(counts.values(), Counter()) for counts in (old, new))
    moved = _count(list((Counter(map(str.strip, file.diff.texts("-"))) & added_anywhere).elements()))
    lost = removed - (added | moved)

    def where(kind: str, more: dict[int, Counter[str]], fewer: dict[int, Counter[str]]) -> list[str]:
        at = {index for index in hunks if more[index][kind] > fewer[index][kind]}
        names = [part.name for part in parts if part.change == "changed" and part.hunks & at]
        return [f"{path}::{name}" for name in names] or [path]

    gone = [part for part in parts if part.change == "removed"]
    named = [part for part in gone if _TEST_NAME.match(part.place.names[-1])]
    if file.diff.change == "removed":
        if lost["test"] or lost["assertion"]:
            yield f"{path} (deleted)"
    elif lost["test"] or (lost["assertion"] and (named or removed["test"] > moved["test"])):
        yield from [f"{path}::{part.name} (deleted)" for part in named or gone] or [f"{path} (a test was deleted)"]
    elif lost["assertion"]:
        yield from (f"{place} (fewer assertions)" for place in where("assertion", old, new))
    # A new test that comes with a skip takes nothing away.
    skipped = {
        at: Counter(skip=counts["skip"] - max(0, counts["test"] - old[at]["test"])) for at, counts in new.items()
    }
    if sum(max(0, counts["skip"]) for counts in skipped.values()) > removed["skip"]:
        yield from (f"{place} (skipped)" for place in where("skip", skipped, old))


def _tally(hunk: Hunk, sign: str) -> Counter[str]:
    return _count([line.text for line in hunk.lines if line.sign == sign])


def _assertions_in_new_tests(hunk: Hunk) -> int:
    lines, is_new = [], False
    for line in hunk.lines:
        is_new = line.sign == "+" if _LINE_KINDS["test"].match(line.text.lstrip()) else is_new
        if is_new and line.sign == "+":
            lines.append(line.text)
    return _count(lines)["assertion"]


def _count(lines: list[str]) -> Counter[str]:
    code = [line for line in (line.strip()[:500] for line in lines) if not _COMMENT.match(line)]
    real = [line for line in code if not _ALWAYS_TRUE.search(line)]
    return Counter(kind for line in real for kind, pattern in _LINE_KINDS.items() if pattern.match(line))
