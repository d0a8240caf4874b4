"""Remove keys and tokens from text, keeping its lines where they are."""

import re
from collections.abc import Iterator
from functools import cache

from judge.readers.values import Json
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
_PRIVATE_KEY = r"(PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----).){1,16000})"
_KEY_LINE = r"(\\n|(?<![A-Za-z0-9+/=\\]))(\+?)[A-Za-z0-9+/=]{16,}"


def redact(text: str) -> str:
    for pattern in _patterns():
        text = pattern.sub(_mask, text)
    return re.sub(_PRIVATE_KEY, _mask_key, text, flags=re.DOTALL) if "PRIVATE KEY" in text else text


def redact_run(run: Run) -> Run:
    """The run without secrets or lone surrogates. Most have neither, which one pass over all their text shows."""
    fields = run.model_dump(exclude_defaults=True)
    text = "\0".join(_strings(fields))
    return run if redact(encodable(text)) == text else Run.model_validate(_clean(fields))


def encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _strings(fields: Json) -> Iterator[str]:
    pending = [fields]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | tuple):
            pending += value.values() if isinstance(value, dict) else value


def _clean(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _clean(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_clean(item) for item in value]
    return redact(encodable(value)) if isinstance(value, str) else value


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern) for pattern in (*_TOKENS, *(f"(?P<keep>{name}{_VALUE}" for name in _NAMES)))


def _mask(match: re.Match[str]) -> str:
    return match.groupdict().get("keep", "") + MASK


def _mask_key(match: re.Match[str]) -> str:
    is_opening = "BEGIN" in match.string[max(0, match.start() - 20) : match.start()]
    return match[1] + re.sub(_KEY_LINE, rf"\1\2{MASK}", match[2]) if is_opening else match[0]
