"""The folders in which coding agents keep people's everyday sessions."""

import re
from pathlib import Path

from judge.readers.formats import opencode_store

# Each is relative to a home folder, or to an editor's storage for its extensions.
_SESSION_FOLDERS = (
    ".claude/projects",
    ".config/claude/projects",
    ".codex/sessions",
    ".codex/archived_sessions",
    ".gemini/tmp",
    ".qwen/projects",
    ".qwen/tmp",
    ".copilot/session-state",
    ".pi/agent/sessions",
    ".local/share/opencode",
    ".cursor/projects",
    ".junie/sessions",
    ".cline/data/sessions",
    ".cline/data/tasks",
    "saoudrizwan.claude-dev/tasks",
    "rooveterinaryinc.roo-cline/tasks",
)
_INSIDE = re.compile("|".join(re.escape(f"/{folder}/") for folder in _SESSION_FOLDERS))
# What a copy of one is called, or a project in it: its path with dashes, as in -home-me-blog and C--Users-me-blog.
_COPY_NAME = r"(?:archived_)?sessions|projects|session-state|tasks|[.-].*|[A-Za-z]--.*"
# Sessions that are saved with each commit, as XX/ID/NUMBER/full.jsonl.
CHECKPOINT = r"(?P<root>.*)/(?P<id>[0-9a-f]{2}/[^/]+/\d{1,3}(?=/[a-z]+\.jsonl)|[^/]+/[^/]+/\d{1,3}(?=/full\.))/[^/]+"


def is_in_session_folder(path: str) -> bool:
    """Return whether the file lies where an agent keeps its sessions."""
    return bool(_INSIDE.search(path))


def is_everyday(log: str, home: Path) -> bool:
    """Return whether the log lies among everyday sessions, so that its folder `home` names no system."""
    is_store = re.search(f"/{opencode_store.FILE_NAME}$", log) or re.fullmatch(CHECKPOINT, log)
    return is_in_session_folder(log) or bool(is_store or re.fullmatch(_COPY_NAME, home.name))


def session_folders_of(folder: Path) -> list[Path]:
    """Return the session folders in an agent's own folder, such as `~/.codex`, whose other files are no logs."""
    found = []
    for parts in (Path(name).parts for name in _SESSION_FOLDERS):
        found += [
            folder.joinpath(*parts[depth:]) for depth in range(1, len(parts)) if folder.parts[-depth:] == parts[:depth]
        ]
    return [path for path in found if path.is_dir()]


def session_folders_in(home: Path) -> list[Path]:
    """Return the session folders in a person's home folder."""
    return [home / name for name in _SESSION_FOLDERS if (home / name).is_dir()]
