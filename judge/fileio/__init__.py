"""The one way to read bytes, JSON and table rows from disk, and to write CSV safely. Knows no log format."""

from typing import Any, TypeAlias

Json: TypeAlias = Any
Object: TypeAlias = dict[str, Json]
