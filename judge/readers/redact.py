"""Remove keys and tokens from text, keeping its lines where they are."""

import re
from collections.abc import Callable
from functools import cache

from pydantic_core import SchemaValidator, core_schema

from judge.fileio.values import map_strings
from judge.records import Run

MASK = "[REDACTED]"

# Each pattern starts with a literal, which makes the scan fast. What the group `keep` matches stays.
_TOKENS = (
    r"sk-(?<![\w-]sk-)(?=[\w-]{0,200}?\d)(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    r"k_(?<=\b[sr]k_)(?:live|test)_[A-Za-z0-9]{16,}",
    r"gh(?<!\wgh)[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",
    r"hf_(?<!\whf_)[A-Za-z0-9]{30,}",
    r"gsk_[A-Za-z0-9]{40,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-AgE[\w-]{40,}",
    r"xai-[A-Za-z0-9]{40,}",
    r"xox[abeprs]-[A-Za-z0-9-]{20,}",
    r"A(?<!\wA)[KS]IA[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
    r"(?P<keep>Bearer )(?=[\w.~+/-]{0,200}?\d)[\w.~+/-]{20,}=*",
    r"(?P<keep>://[\w.%+-]{0,80}:)[^\s/@:{}$<>'\"\\]{6,200}(?=@[\w.-])",
)
# A long literal with letters and digits, given to a name that says it is secret. Names and calls in code don't fit.
_VALUE = r"""["']?[ \t]{0,3}[=:][ \t]{0,3}["']?)(?=[\w/+-]{0,80}?\d[A-Za-z])[\w/+-]{20,}+=*+(?![(.\[])"""
_NAMES = ("KEY", "TOKEN", "SECRET", "PASSWORD", "api_key", "apiKey", "api-key", "access_key", "_token", "secret")
_SECRETS = (*_TOKENS, *(f"(?P<keep>{name}{_VALUE}" for name in _NAMES))
_PRIVATE_KEY = r"(PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----).){1,16000})"
_KEY_LINE = r"(\\n|(?<![A-Za-z0-9+/=\\]))(\+?)[A-Za-z0-9+/=]{16,}"


def redact(text: str) -> str:
    """Return the text with secrets masked and lone surrogates replaced."""
    text = encodable(text)
    if not _screen()(text):
        return text
    for pattern in _SECRETS:
        text = re.sub(pattern, _mask, text)
    return re.sub(_PRIVATE_KEY, _mask_key, text, flags=re.DOTALL)


def redact_run(run: Run) -> Run:
    """Apply `redact` to every string of the run. Most runs need no change, which one pass over their text shows."""
    text = "\0".join(_strings(run))
    if redact(text) == text:
        return run
    return Run.model_validate(map_strings(run.model_dump(exclude_defaults=True), redact))


def encodable(text: str) -> str:
    """Replace lone surrogates, so that the text can be encoded as UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _strings(run: Run) -> list[str]:
    strings = []
    pending: list[object] = [run]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            strings.append(value)
        elif value and not isinstance(value, (int, float)):
            pending += value if isinstance(value, tuple) else vars(value).values()
    return strings


@cache
def _screen() -> Callable[[str], bool]:
    """Return a fast test of whether a text may hold a secret.

    Pydantic's regex engine tries all patterns in one pass, where `re` needs many. It has no lookarounds and defines
    letters differently, so the patterns are widened: they match more, never less.
    """
    widened = re.sub(r"\(\?<?[=!][^)]*\)|\\b|\?P<keep>", "", "|".join([*_SECRETS, "PRIVATE KEY"]))
    pattern = widened.replace(r"\w", "[[:word:][:^ascii:]]")
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


def _mask(match: re.Match[str]) -> str:
    return match.groupdict().get("keep", "") + MASK


def _mask_key(match: re.Match[str]) -> str:
    is_opening = "BEGIN" in match.string[max(0, match.start() - 20) : match.start()]
    return match[1] + re.sub(_KEY_LINE, rf"\1\2{MASK}", match[2]) if is_opening else match[0]
