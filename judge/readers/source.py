"""The description of one log and the files beside it, small enough to send to a worker process."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from judge.fileio.files import File

SidecarKind = Literal[
    "patch", "gold", "issue", "predictions", "report", "summary", "trial", "part", "native", "step", "original"
]
Container = Literal["lines", "parquet", "eval", "store"]


class Sidecar(NamedTuple):
    """A file beside the logs.

    A `report` judges one run and a `summary` many. A `part` is more of the log. Harbor keeps a `trial` record and
    the agent's `native` log beside its own, and a log for each further `step` of the trial. A fork began as a
    copy of its `original`.
    """

    kind: SidecarKind
    file: File
    # For a shared file that is about one task: the names, one of which is that task's id.
    names: tuple[str, ...] = ()
    # For a further log: its own parts and native logs.
    own: tuple["Sidecar", ...] = ()


class Slice(NamedTuple):
    """A range of a file of many runs, counted in bytes for `lines` and otherwise in rows."""

    container: Container
    start: int
    stop: int


@dataclass(frozen=True)
class Source:
    """One log, or a slice of a file of many, with all that its runs are built from."""

    system: str
    place: str
    # Changes whenever any of the fields below does, the files' stat data included.
    stamp: str
    log: File
    slice: Slice | None = None
    # The log is an everyday session, so its harness and model name the system, and `system` is only its folder.
    is_everyday: bool = False
    # What the log's path says. An id inside the log counts first, unless a manifest gave this one.
    task_id: str = ""
    attempt: str | None = None
    # What the user called this attempt at all the tasks.
    given_attempt: str | None = None
    from_manifest: bool = False
    # Files of this run alone, and files in which its task must be looked up.
    own: tuple[Sidecar, ...] = ()
    shared: tuple[Sidecar, ...] = ()
    # The patch, gold patch or issue, where a manifest or a submission holds the text itself.
    texts: tuple[tuple[SidecarKind, str], ...] = ()
    tasks: tuple[File, ...] = ()
    benchmark: str | None = None
    resolved: bool | None = None
    cost_usd: float | None = None
    warnings: tuple[str, ...] = ()
