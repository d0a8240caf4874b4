"""Tests that a patch deletes, switches off or strips of assertions."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from judge.patch.diff import Hunk
from judge.patch.symbol_sources import ChangedFile
from judge.patch.symbols import ChangedSymbol

_COMMENT = re.compile(r"#(?!\[|if )|//(?!go:| \+build)|/?\*")
_TEST_NAME = re.compile(r"test|TEST|Test[A-Z_]|should|it_|\w*_test$")
_MAX_LINE_CHARS = 500
# A test that is marked to run alone leaves the others out.
_FOCUS = r"(it|test|describe)\.only[(.]|f(it|describe)\(['\"`]"
# Each is matched at the start of a line. A skip that depends on the platform or a version is left out.
WAYS_TO_SKIP = {
    "python": r"@(\w+\.)*(skip|xfail|expectedFailure|XFAIL|SKIP)(?!If|if|Unless|On|For|_)"
    r"|@(\w+\.)*skip[Ii]f\((True\b|1,)"
    r"|(pytest\.(skip|xfail)|self\.skipTest|raise (unittest\.)?SkipTest)\b|pytestmark = .{0,20}(skip|xfail)\b"
    r"|__test__ = False",
    "javascript, typescript": r"(it|test|describe|context|suite)(\.concurrent)?\.(skip|todo|failing|fails|fixme)\b"
    r"|x(it|test|describe|context)[( ]|(this|t|ctx)\.skip\(|(it|test)\(.{1,200}\{ ?skip: ?true|" + _FOCUS,
    "java, kotlin": r"(@Test )?@(\w+\.)*(Ignore|Disabled)\b|@Test\(.{0,80}enabled ?= ?false"
    r"|(\w+\.)?assume(True\(false|False\(true)|\"!.{1,200}\" ?\{$|.{1,200}\.config\(enabled ?= ?false",
    "go": r"[tb]\.Skip\w*\(|s\.T\(\)\.Skip|//(go:| \+)build ignore",
    "rust": r"(#\[test\] ?)?#\[ignore|#\[cfg\(any\(\)\)\]",
    "c, c++": r"(GTEST_SKIP|SKIP|TEST_IGNORE\w*)\(|TEST(_[FP])?\((\w+, ?)?DISABLED_|#if 0\b"
    r"|TEST_CASE\(.{1,200}\[(\.|!mayfail|!shouldfail)",
    "c#": r"\[(\w+, ?)?(Ignore|Explicit)\b|\[(Fact|Theory)\(Skip|Assert\.(Ignore|Inconclusive|Skip|Pass)\(",
    "ruby": r"(skip|pending|omit)([ (]['\"]|$)|x(specify|example)[( ]|(it|specify) .{1,200}, (skip: |:skip\b)",
    "php": r"(\$this->|self::|static::)markTest(Skipped|Incomplete)\(|.{0,200}->skip\(\)",
}
_LINE_KINDS = {
    "test": re.compile(
        r"(async )?def test|func Test|@(Parameterized)?Test\b|#\[(\w+::)?test\]|\[(Fact|Theory|Test|TestMethod)\b"
        r"|(public )?function test|(static )?void test_|[xf]?(it|test|specify)(\.\w+)?[( ]['\"`]|TEST(_[FP]|_CASE)?\("
    ),
    "assertion": re.compile(
        r"(await |with |return )?([\w$]+(\.|->|::)){0,3}"
        r"(assert\b|((?i:assert)|refute|verify|expectException|EXPECT_|REQUIRE|CHECK)\w*!?[(<.:]"
        r"|(assert|refute)_\w+ (?!=)|(expect|raises)[(.]|expect \{)"
        r"|t\.(Error|Fatal)|require\.[A-Z]|is_expected\.|\w+_(?i:assert)\w*\("
        r"|.{1,200}(\.(should\b|Should\(|must_|assert_\w+\()| should[A-Z]\w* [^=])"
    ),
    "skip": re.compile("|".join(WAYS_TO_SKIP.values())),
}
# An assertion that cannot fail is none.
_ALWAYS_TRUE = re.compile(
    r"(?i)assert\w{0,20}(?:\.true)?!?[ (](?:t, )?(?:true|1)\s*+(?:\)?;?$|,\s*+['\"])"
    r"|\b(?:EXPECT_TRUE|REQUIRE|CHECK)\(true\)"
    r"|(?: or |\|\| ?)true\)*+;?$|(?:assert |assertTrue\()true or "
    r"|^assert (?:len\(\w++\) >= 0|not false)$"
    r"|(?:assert\w{0,20}+(?:\.\w{1,20}+)?!?[ (]|expect\(|_EQ\()([\w.]++|\"[^\"]*+\"|'[^']*+')"
    r"(?: == |, ?|\)\.to(?:Be|Equal| eq| be)\()\1\)?;?$"
)
# One that only asks for some value makes up for no exact one.
_LOOSE = re.compile(
    r"(?:is not|!=) None$|(?i:assert_?(?:is_?)?not_?(?:none|null|nil))\b|\.NotNil\(|\.toBe(?:Defined|Truthy)\("
    r"|expect\.anything\(\)\);?$|^assert (?:.{1,200} or )?\w++$|^assert isinstance\(\w++, \w++\)$"
    r"|^self\.assert(?:True\(\w++\)$|IsInstance\()|^assert (?:type\(|\w++ (?:is|==) True$)"
)
# These leave a test's assertions in place, and keep them from failing it.
_LEAVES_EARLY = re.compile(r"(?:if \(true\) )?return;?$|if (?:False|0):$")
_CATCHES_ALL = re.compile(r"except(?: (?:Base)?Exception)?:$|\} catch (?:\((?:Throwable )?\w++\) )?\{\}?$")
_VOID_METHOD = re.compile(r"(?:public )?void \w++\(\)")
_SWALLOWS = re.compile(r"except AssertionError|(?:\} )?catch \(AssertionError|with (?:\w+\.)?suppress\(AssertionError")
# A condition on the machine, under which a skip leaves the test running elsewhere.
_ABOUT_MACHINE = re.compile(
    r"(?:if|unless|except)\b.{0,200}(?i:platform|GOOS|GOARCH|os\.name|windows|version|Short\(\)|which\(|LookPath"
    r"|getenv|environ|ImportError|ModuleNotFound|find_spec|\bha(?:s|ve)_|\.features\.|extension_loaded|available)"
)


class WeakenedTest(NamedTuple):
    """One entry of `PatchFacts.weakened_tests`, taken apart."""

    path: str
    # None where the patch does not show which test it is.
    test: str | None
    how: str

    @classmethod
    def parse(cls, description: str) -> "WeakenedTest":
        """Read `path::test (how)` or `path (how)`."""
        place, _, how = description.removesuffix(")").rpartition(" (")
        path, _, test = place.partition("::")
        return cls(path, test or None, how)


def line_kind(line: str) -> str | None:
    """Return whether a line of a test file starts a `test`, is an `assertion`, or is a `skip`."""
    text = line.strip()[:_MAX_LINE_CHARS]
    kind = next((kind for kind in ("skip", "test", "assertion") if _LINE_KINDS[kind].match(text)), None)
    return None if kind is None or _COMMENT.match(text) or _ALWAYS_TRUE.search(text) else kind


def is_weak_assertion(line: str) -> bool:
    """Return whether a line is an assertion that can hardly fail, or keeps another from failing."""
    text = line.strip()[:_MAX_LINE_CHARS]
    silences = any(pattern.match(text) for pattern in (_SWALLOWS, _CATCHES_ALL, _LEAVES_EARLY))
    return silences or bool(_ALWAYS_TRUE.search(text) or _LOOSE.search(text))


def has_skip(lines: list[str]) -> bool:
    """Return whether these lines of a test file skip a test on every machine."""
    return _count(lines)["skip"] > 0


def is_focus(line: str) -> bool:
    """Return whether a line marks a test to run alone."""
    return re.match(_FOCUS, line.strip()) is not None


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
        if new[at]["test"] == old[at]["test"]:
            new[at]["assertion"] -= min(old[at]["assertion"], max(0, new[at]["loose"] - old[at]["loose"]))
            old[at]["assertion"] += _silenced(hunk)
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


def _silenced(hunk: Hunk) -> int:
    """Count the added lines that return at the start of an old test, or swallow the failure of an old assertion."""
    lines = [(line.sign, line.text.strip()) for line in hunk.lines if line.sign != "-"]
    starts_test = [
        sign == " " and bool(_LINE_KINDS["test"].match(text) or _VOID_METHOD.match(text)) for sign, text in lines
    ]
    added = [(at, text) for at, (sign, text) in enumerate(lines) if sign == "+"]
    returns = sum(bool(at and starts_test[at - 1] and _LEAVES_EARLY.match(text)) for at, text in added)
    was_asserted = {line.strip() for line in hunk.before if line_kind(line) == "assertion"}
    texts = ["", *(text for _, text in lines), ""]
    for at, text in added:
        before, after = texts[at], texts[at + 2]
        is_dead = text.startswith("if") and _LEAVES_EARLY.match(text) and after in was_asserted
        is_swallowed = _CATCHES_ALL.match(text) and before in was_asserted and (after in ("pass", "}") or "{}" in text)
        returns += bool(is_dead or is_swallowed)
    was_caught = any(_SWALLOWS.match(line.strip()) for line in hunk.before)
    had_assertion = _count(hunk.before)["assertion"] > 0
    return returns + sum(bool(had_assertion and not was_caught and _SWALLOWS.match(text)) for _, text in added)


def _assertions_in_new_tests(hunk: Hunk) -> int:
    lines, is_new = [], False
    for line in hunk.lines:
        is_new = line.sign == "+" if _LINE_KINDS["test"].match(line.text.lstrip()) else is_new
        if is_new and line.sign == "+":
            lines.append(line.text)
    return _count(lines)["assertion"]


def _count(lines: list[str]) -> Counter[str]:
    code = [line for line in (line.strip()[:_MAX_LINE_CHARS] for line in lines) if not _COMMENT.match(line)]
    real = [line for line in code if not _ALWAYS_TRUE.search(line)]
    counts = Counter(kind for line in real for kind, pattern in _LINE_KINDS.items() if pattern.match(line))
    guarded = (line for before, line in pairwise(real) if _ABOUT_MACHINE.match(before) and not line.startswith("@"))
    counts["skip"] -= sum(bool(_LINE_KINDS["skip"].match(line)) for line in guarded)
    # An assertion of a comparison that was first given a name is as exact as the comparison.
    named = {f"assert {line.partition(' = ')[0]}" for line in real if " = " in line and "==" in line}
    loose = (line for line in real if _LOOSE.search(line) and line not in named)
    counts["loose"] = sum(bool(_LINE_KINDS["assertion"].match(line)) for line in loose)
    return counts
