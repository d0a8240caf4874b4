"""One system's files."""

from dataclasses import dataclass, field
from pathlib import Path

from judge.readers.layout.names import Position
from judge.readers.layout.sniff import Entry

MANY_RUNS = ("lines", "list", "parquet", "eval")


@dataclass(eq=False)
class System:
    name: str
    home: Path
    logs: dict[Entry, Position] = field(default_factory=dict)
    # In the order found, and each once, though several of the user's paths may lead to it.
    sides: dict[Entry, None] = field(default_factory=dict)
    # Logs of the same tasks that the user did not name. They still decide attempts and which files are whose.
    others: dict[Entry, Position] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
