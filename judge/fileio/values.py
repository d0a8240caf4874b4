"""Lenient access to logged JSON, where any key may be absent, null or of another type."""

import json
import re
from datetime import UTC, datetime

from pydantic_core import from_json

from judge.errors import JudgeError
from judge.fileio import Json, Object


def dig(value: Json, *keys: str | int) -> Json:
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
            value = value[key]
        else:
            return None
    return value


def first(value: Json, *keys: str) -> Json:
    """The value of the first of these keys that has one."""
    for key in keys if isinstance(value, dict) else ():
        if value.get(key) is not None:
            return value[key]
    return None


def has(value: Json, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def objects(value: Json) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def entries(log: Json, key: str) -> list[Object]:
    """The list that holds a log's steps. It may be absent, but a log with anything else there is broken."""
    value = dig(log, key)
    if value and not objects(value):
        raise JudgeError(f"its `{key}` is not a list of objects")
    return objects(value)


def as_object(value: Json) -> Object:
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def loads(text: str) -> Json:
    """The fast parser refuses raw control characters and halves of surrogate pairs, which logs do hold."""
    try:
        return from_json(text, cache_strings="keys")
    except (ValueError, TypeError):
        return json.loads(text, strict=False)


def decoded(value: Json) -> Json:
    """Logs often hold an object or a list as a JSON string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def string(value: Json) -> str | None:
    return value if isinstance(value, str) else None


def name(value: Json) -> str | None:
    """An id or label, which may have been saved as a number."""
    return (str(value).strip() or None) if isinstance(value, (str, int, float)) else None


def amount(value: Json) -> float | None:
    # Also leaves out NaN, and counts too large to store.
    return value if type(value) in (int, float) and 0 <= value < 10**15 else None


def count(value: Json) -> int | None:
    return None if amount(value) is None else int(value)


def integer(value: Json) -> int | None:
    if isinstance(value, str) and len(value) < 19 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    return value if type(value) is int else None


def truth(value: Json) -> bool | None:
    """An outcome flag or a pass-or-fail score."""
    return bool(value) if value in (True, False) else None


def text_of(content: Json) -> str:
    """The text of a message, given whole or in parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(text for part in content if (text := text_of(part)))
    if isinstance(content, dict):
        return string(content.get("text")) or ""
    return "" if content is None else str(content)


def moment(value: Json) -> float | None:
    """Seconds since the epoch, from a number or an ISO date."""
    if not isinstance(value, str):
        return amount(value) or None
    try:
        parsed = datetime.fromisoformat(value)
    except ValueError:
        return None
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def without_row_number(task_id: str) -> str:
    """Some datasets number their rows after the task's id."""
    numbered = re.fullmatch(r"(.+__.+-\d+)_\d+", task_id[:300])
    return numbered[1] if numbered else task_id
