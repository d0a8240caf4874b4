"""Copy a recorded log without the program's own prompts and tool descriptions, which are its maker's."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from backports.zstd import zipfile

from benchmarks.record.scenario import DELEGATED_REQUEST, REQUESTS

REMOVED = "[removed]"
# Keys whose whole value is the program's own text, or a description of the machine.
_OWN_KEYS = {
    "base_instructions", "developer_instructions", "system_prompt", "systemPrompt", "sections", "toolsAdded", "tools",
    "contentBlocks", "skills", "shape", "rendered", "gen_ai.tool.definitions", "model_request_parameters",
}  # fmt: skip
# Rows that hold nothing else keep only what says which kind of row they are.
_OWN_ROWS = ("attachment", "api-request", "api-request-blob", "world_state", "system.message")
_ROW_KEYS = ("type", "uuid", "parentUuid", "sessionId", "id", "timestamp", "ordinal", "isSidechain", "agentId")
# Of a long text that is not the scenario's, only its opening tag and the lines that readers use are kept.
_LONGEST_OWN_TEXT = 200
_KEPT = r"\A<[\w -]+>|<shell>\w+</shell>|Workspace Directories:\S*\s+- \S+"
_SCENARIO = (
    "Ran 1 test",
    "cost_of_basket",
    "price * quantity",
    "RATE = 0.2",
    "test passes",
    DELEGATED_REQUEST,
    *REQUESTS,
)
_STORE_TABLES = ("session", "message", "part")


def copy_without_prompts(source: Path, target: Path) -> None:
    """Copy a log: JSON, JSON Lines, an Inspect archive or OpenCode's store."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".db":
        _copy_store(source, target)
    elif source.suffix == ".eval":
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_ZSTANDARD) as new:
            for member in old.namelist():
                new.writestr(member, json.dumps(_scrubbed(json.loads(old.read(member)))))
    else:
        documents = source.read_text().splitlines() if source.suffix == ".jsonl" else [source.read_text()]
        target.write_text("".join(json.dumps(_scrubbed(json.loads(text))) + "\n" for text in documents))


def _scrubbed(value: Any) -> Any:
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    if isinstance(value, str):
        if len(value) <= _LONGEST_OWN_TEXT or any(mark in value for mark in _SCENARIO):
            return re.sub(r"\[Subagent hand-back\][^\n]*", REMOVED, value)
        return "\n".join([*re.findall(_KEPT, value), REMOVED])
    if not isinstance(value, dict):
        return value
    if str(value.get("type")) in _OWN_ROWS:
        return {key: item for key, item in value.items() if key in _ROW_KEYS}
    is_instruction = value.get("role") in ("developer", "system") or value.get("source") == "system"
    own = {"content", "message"} if is_instruction else {"description"} if "displayName" in value else set()
    if str(value.get("key")) in _OWN_KEYS:
        return value | {"value": {"stringValue": REMOVED}}
    return {key: REMOVED if key in _OWN_KEYS | own and item else _scrubbed(item) for key, item in value.items()}


def _copy_store(source: Path, target: Path) -> None:
    """Keep only the tables of sessions, which hold no prompts. The rest would make the file five times as large."""
    shutil.copy(source, target)
    with closing(sqlite3.connect(target, isolation_level=None)) as store:
        for (table,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in _STORE_TABLES and not table.startswith("sqlite_"):
                store.execute(f'DROP TABLE "{table}"')
        store.execute("VACUUM")
