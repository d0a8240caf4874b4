"""Lenient access to logged JSON, where any key may be absent, null or of another type."""

import json
from collections.abc import Callable
from datetime import UTC, datetime

from pydantic_core import from_json

from judge.errors import JudgeError
from judge.fileio import Json, Object

# With the words that Excel writes in German, French and Spanish.
_TRUE_WORDS = ("true", "yes", "y", "t", "1", "1.0", "resolved", "pass", "passed", "wahr", "vrai", "verdadero")
_FALSE_WORDS = ("false", "no", "n", "f", "0", "0.0", "unresolved", "fail", "failed", "falsch", "faux", "falso")
_TRUTH_WORDS = dict.fromkeys(_TRUE_WORDS, True) | dict.fromkeys(_FALSE_WORDS, False)
_UNKNOWN_WORDS = ("", "null", "none", "na", "n/a", "#n/a", "nan", "unknown", "-")


def dig(value: Json, *keys: str | int) -> Json:
    """Follow the keys and list indexes into the value. Return None where one is missing."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
            value = value[key]
        else:
            return None
    return value


def first(value: Json, *keys: str) -> Json:
    """Return the value of the first of these keys that is present and not null."""
    if isinstance(value, dict):
        for key in keys:
            if value.get(key) is not None:
                return value[key]
    return None


def has(value: Json, key: str, *others: str) -> bool:
    """Return whether the value is an object with all of these keys."""
    return isinstance(value, dict) and key in value and all(other in value for other in others)


def objects(value: Json) -> list[Object]:
    """Return the items of a list that are objects, or an empty list if the value is not a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def rows_of(value: Json) -> list[Object]:
    """Return a list's objects, or a lone object as a list, since JSON Lines of one row parse as that row."""
    return [value] if isinstance(value, dict) else objects(value)


def entries(log: Json, key: str) -> list[Object]:
    """Return the list of objects under the key, such as a log's steps. Raise if the key holds something else."""
    value = dig(log, key)
    if value and not objects(value):
        raise JudgeError(f"its `{key}` is not a list of objects")
    return objects(value)


def as_object(value: Json) -> Object:
    """Return the value as an object, parsing it if it is a JSON string. Anything else gives an empty object."""
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def loads(text: str) -> Json:
    """Parse JSON. The slower parser takes over for raw control characters and lone surrogates, which logs hold."""
    try:
        return from_json(text, cache_strings="keys")
    except (ValueError, TypeError):
        return json.loads(text, strict=False)


def decoded(value: Json) -> Json:
    """Parse a string that holds a JSON object or list, as logs often do. Return any other value unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def string(value: Json) -> str | None:
    """Return the value if it is a string, else None."""
    return value if isinstance(value, str) else None


def name(value: Json) -> str | None:
    """Return an id or label as stripped text, even if it was saved as a number. Return None if it is blank."""
    return (str(value).strip() or None) if isinstance(value, (str, int, float)) else None


def amount(value: Json) -> float | None:
    """Return the value if it is a usable number that is not negative, else None."""
    # Also leaves out NaN, and counts too large to store.
    return value if type(value) in (int, float) and 0 <= value < 10**15 else None


def count(value: Json) -> int | None:
    """Return the value as a whole number that is not negative, or None."""
    return None if amount(value) is None else int(value)


def integer(value: Json) -> int | None:
    """Return an integer, which may be negative or written as text, or None."""
    if isinstance(value, str) and len(value) < 19 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    return value if type(value) is int else None


def truth(value: Json) -> bool | None:
    """Return a flag or a score of 0 or 1 as a boolean, also if it is written as text. Anything else gives None."""
    if isinstance(value, str):
        return _TRUTH_WORDS.get(value.strip().lower())
    return bool(value) if value in (True, False) else None


def is_unknown(value: Json) -> bool:
    """Return whether the value is null, or is how a person or a spreadsheet writes that it is not known."""
    return str(value).strip().lower() in _UNKNOWN_WORDS


def text_of(content: Json) -> str:
    """Return the text of a message, whether it is a string or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := text_of(part)))
    if isinstance(content, dict):
        return string(content.get("text")) or ""
    return "" if content is None else str(content)


def moment(value: Json) -> float | None:
    """Return seconds since the epoch, from a number or an ISO date. A date with no time zone is taken as UTC."""
    if not isinstance(value, str):
        return amount(value) or None
    try:
        parsed = datetime.fromisoformat(value)
    except ValueError:
        return None
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def map_strings(value: Json, change: Callable[[str], Json]) -> Json:
    """Copy a nested value with `change` applied to every string but the keys. Tuples become lists."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
