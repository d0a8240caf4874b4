"""Blank out the comments and strings in a stretch of code, which may begin or end inside one."""

import keyword
import re
from functools import cache

from judge.patch.languages import Language

# What a masked line holds in place of a comment, and of the inside of a string that began on an earlier line.
COMMENT = "\x01"
INSIDE = "\x02"

# Every alternative starts with a literal character, which lets the search skip ahead.
_SHORT_STRINGS = r"""|"(?>(?:[^"\\\n]++|\\.)*)"|'(?<![&<]')(?>(?:[^'\\\n]++|\\.)*)'(?!\w)"""
_LONG_STRINGS = {
    "indent": "".join(rf"|{it * 3}(?s:[^{it}\\]++|\\.|.)*?(?:{it * 3}|\Z)" for it in "\"'"),
    "braces": r'''|"""(?s:.*?)(?:"""|\Z)|`[^`]*+`''',
    "end": r"|<<[~-]?(?P<tag>[A-Z_]{2,40}+)(?s:.*?)(?:^ *+(?P=tag)$|\Z)",
}
_TRIPLE_QUOTE = re.compile(r"\"\"\"|'''")
_BEFORE_OPENING = re.compile(r"([=(,\[{%+:]|\breturn|\bin)\s*[rbfuRBFU]{0,2}$|^[rbfuRBFU]{1,2}$")
_ENDS_HEADER = re.compile(r"(\)|\bclass \w++|->.{0,200}):(\s*+#.*)?$|[(,\\]$")
_COMMENT_TAIL = re.compile(r"\s*\*( |$)")
_WORD_PAIR = re.compile(r"\b(\w++) (?=(\w+))")
_CODE_WORDS = frozenset([*keyword.kwlist, "match", "case", "type", "print"])
_LONGEST_LINE = 1000


def mask(language: Language, lines: list[str], from_top: bool) -> list[str]:
    """Return the lines with each string replaced by `""` and each comment by a mark."""
    lines = [line[:_LONGEST_LINE] for line in lines]
    text = "\n".join(lines)
    opening = "" if from_top else _left_open(language, lines, text)
    if opening:
        text = " " * _margin(lines) + opening + text
    return [line.rstrip() for line in _tokens(language).sub(_masked, text).split("\n")]


def indent_of(line: str) -> int:
    """Count the whitespace characters at the start of the line."""
    return len(line) - len(line.lstrip())


@cache
def _tokens(language: Language) -> re.Pattern[str]:
    block = r"|/\*(?s:.*?)(?:\*/|\Z)" if language.blocks == "braces" else ""
    comment = "|".join(f"{opening}.*" for opening in language.comment.split("|")) + block
    return re.compile(comment + _LONG_STRINGS[language.blocks] + _SHORT_STRINGS, re.MULTILINE)


def _masked(token: re.Match[str]) -> str:
    text, breaks = token[0], token[0].count("\n")
    if text[0] in "#/":
        return COMMENT + f"\n{COMMENT}" * breaks
    # Kotlin quotes the name of a function that has spaces in it.
    is_name = text[0] == "`" and token.string.endswith("fun ", 0, token.start())
    return text if is_name else '""' + f"\n{INSIDE}" * breaks


def _margin(lines: list[str]) -> int:
    return next((indent_of(line) for line in lines if line), 0)


def _left_open(language: Language, lines: list[str], text: str) -> str:
    """Return the opening of the comment or string that the stretch begins in, or "" if there is none."""
    if language.blocks == "braces":
        closes_first = "*/" in text and "/*" not in text[: text.index("*/") + 1]
        return "/* " if closes_first or ("*/" not in text and all(map(_COMMENT_TAIL.match, lines))) else ""
    if language.blocks != "indent" or not _TRIPLE_QUOTE.search(text):
        return ""
    previous = ""
    for line in lines:
        if quote := _TRIPLE_QUOTE.search(line):
            before, after = line[: quote.start()].strip(), line[quote.end() :].strip()
            return f"{quote[0]} " if _closes(before, after, previous, text) else ""
        previous = line.strip() or previous
    return ""


def _closes(before: str, after: str, previous: str, text: str) -> bool:
    if _TRIPLE_QUOTE.search(after):
        return False
    if before:
        return not _BEFORE_OPENING.search(before)
    if after:
        return after[0] in "),%" or after.startswith(".format")
    if previous:
        return not _ENDS_HEADER.search(previous)
    # Alone on the first line, it closes if code follows: an odd number of them leaves none open.
    following = text.split("\n", 3)[1:3]
    return not any(map(is_prose, following)) and len(_TRIPLE_QUOTE.findall(text)) % 2 == 1


def is_prose(line: str) -> bool:
    """Return whether a line of a Python file is text. Code never has two plain words side by side."""
    pairs = _WORD_PAIR.findall(line)
    return line.lstrip().startswith((">>>", "... ")) or any(map(_CODE_WORDS.isdisjoint, pairs))
