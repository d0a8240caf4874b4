"""What a log's path says about its system, task and attempt."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

# Harnesses write models and times in the shape of a task's id: openai__gpt-5, 2026-01-05__12-30-45.
_MODEL = r"(?i:(?:gpt|gemini|glm|grok|llama|o\d(?:-mini)?)-\d|claude-(?:\d|opus|sonnet|haiku))"
TASK_ID = rf"[A-Za-z0-9][\w.-]*?__(?!{_MODEL}|[\d._-]+$)[\w.-]+?-\d+"
_SUFFIXES = r"(?:\.(?:traj|trajectory|jsonl?|ndjson|txt|log|gz|zst|eval|parquet|patch|diff|pred|report))+$"
# Names that say what a file or folder holds, and nothing about the task or the system.
_PLAIN_FILE = (
    r"trajectory|traj|transcript|session|events|messages|history|conversation|log|run|output|rollout|chat|trace"
    r"|baseline|control|claude-code|codex|gemini-cli|mini-swe-agent|base_state|api_conversation_history"
    r"|(?:train|test|data)(?:-\d+-of-\d+.*)?"
)
# A task's id with a word before or after it, as in traj_ID, MODEL.ID and ID_run2.
_AROUND_ID = (
    rf"(?:(?:{_PLAIN_FILE}|patch|pred|report|result|gold)_|.*\.(?=[^.]*__))?({TASK_ID})(?:(?:_|\.(?!\d))[\w-]+)?"
)
LOG_FOLDER = r"trajs?|trajectories|transcripts?|agent|run[-_]agent|event_service|chats"
_PLAIN_FOLDER = rf"{LOG_FOLDER}|logs?|runs|outputs?|results|sessions|conversations|instances|data"
_AGENT_FOLDER = r"(?P<trial>.*/[^/]+__[A-Za-z0-9]+)(?:/steps/[^/]+)?/agent/"
_ATTEMPT = r"(?:run|attempt|trial|epoch|seed|sample|rollout)[-_]?\d+"


class Position(NamedTuple):
    """The system's folder (`home`), the task and the attempt that a log's path implies.

    `folder` is the one that holds this task's files alone, if there is one. It is text, which takes less memory.
    """

    home: Path
    task_id: str
    attempt: str | None = None
    folder: str | None = None


# The name of one file is asked for many times in a row.
@lru_cache(maxsize=16)
def stem(name: str) -> str:
    """Return a file's name without suffixes such as `.traj.json.gz`."""
    return re.sub(_SUFFIXES, "", name, flags=re.IGNORECASE) or name


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that contain the path, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def log_key(path: str) -> str:
    """Return the path without its suffixes. The parts of a log refer to it by this key."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{stem(name)}"


def trial_folder(path: str) -> str | None:
    """Return the Harbor trial's folder if the path is inside one of its `agent` folders, else None."""
    found = "/agent/" in path and re.match(_AGENT_FOLDER, path)
    return found["trial"] if found else None


def agent_folder(path: str) -> str | None:
    """Return the `agent` folder, of a Harbor trial or of one of its steps, that the path is inside, or None."""
    found = "/agent/" in path and re.match(_AGENT_FOLDER, path)
    return found[0] if found else None


def is_task_id(name: str) -> bool:
    """Return whether the name has the form of a task id, such as `django__django-11099`."""
    return name.count("__") == 1 and bool(re.fullmatch(TASK_ID, name))


def without_row_number(task_id: str) -> str:
    """Remove the row number that some datasets append to a task id, as in `org__repo-12_3`."""
    numbered = re.fullmatch(r"(.+__.+-\d+)_\d+", task_id[:300])
    return numbered[1] if numbered else task_id


def without_time(name: str) -> str:
    """Remove the date and time that some harnesses append to a task's folder, as in `ID_2026-04-06_13-51-50`."""
    return re.sub(r"(?<=.)_\d{4}-\d\d-\d\d[\d_T:-]{0,20}$", "", name)


def task_in(name: str) -> str | None:
    """Return the task id in a file name such as `traj_ID.json`, or None."""
    found = name.count("__") == 1 and re.fullmatch(_AROUND_ID, stem(name))
    return found[1] if found else None


def is_plain(name: str) -> bool:
    """Return whether a file name is generic, such as `trajectory.json`, and so names no task or system."""
    return bool(re.fullmatch(_PLAIN_FILE, stem(name), re.IGNORECASE))


def names_in(path: str) -> set[str]:
    """Return every name in a path that could be a task's id."""
    *folders, file = path.split("/")
    bare = stem(file)
    inside = re.search(TASK_ID + r"(?![\dA-Za-z-])", bare) if "__" in bare else None
    shortened = re.sub(r"[._-](?:result|report|patch|gold|pred)$", "", bare)
    return {
        *folders,
        *map(without_time, folders[-2:]),
        bare,
        shortened,
        task_in(file) or bare,
        inside[0] if inside else bare,
    }


def names_word(text: str, name: str) -> bool:
    """Return whether the name is a whole word of the text, as `baseline` is in `solution_baseline.patch`."""
    around = pairwise(text.split(name))
    return any(not (before[-1:].isalnum() or after[:1].isalnum()) for before, after in around)


def home_of(folder: Path, top: Path) -> Path:
    """Return the system's folder, by going up past folders with generic names such as `logs`.

    At or above `top`, it goes up only past names that mean logs alone, such as `trajs`.
    """
    while folder.name and re.fullmatch(_PLAIN_FOLDER if top in folder.parents else LOG_FOLDER, folder.name, re.I):
        folder = folder.parent
    return folder


def locate(log: Path, top: Path) -> Position:
    """Work out the system's folder, the task and the attempt from the path of a log found under `top`."""
    if trial := trial_folder(log.as_posix()):
        return Position(home_of(Path(trial).parent, top), Path(trial).name, folder=str(Path(trial)))
    name = stem(log.name)
    folder = home_of(log.parent, top)
    if name.startswith("rollout-") and re.search(r"/\d{4}/\d\d/\d\d$", folder.as_posix()):
        folder = home_of(folder.parents[2], top)
    if re.fullmatch(_ATTEMPT, folder.name) and (is_task_id(folder.parent.name) or is_plain(name)) and top != folder:
        return Position(home_of(folder.parents[1], top), folder.parent.name, folder.name, str(folder))
    if folder.name in (name, task_id := task_in(name)) or (is_task_id(folder.name) and not task_id):
        return Position(home_of(folder.parent, top), folder.name, folder=str(folder))
    if task_id:
        return Position(folder, task_id)
    for above in folder.parents[:3]:
        if is_task_id(above.name) and above not in top.parents[1:]:
            return Position(home_of(above.parent, top), above.name, folder=str(folder))
    if is_plain(name):
        home = home_of(folder.parent, top) if top in folder.parents else folder
        return Position(home, folder.name or name, folder=str(folder))
    return Position(folder, name)
