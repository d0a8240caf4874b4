"""What every shared type has in common."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


class Record(BaseModel):
    """An immutable value. Throughout, `None` means unknown: never 0, false or the lowest level."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True)


def digest(value: object) -> str:
    """Hash JSON-like data. The hash is the same on every machine, whatever the order of the keys."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()
