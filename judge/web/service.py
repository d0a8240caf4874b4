"""What the service is started with, and what its routes are handed."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, cast

from fastapi import Depends, Request

from judge.pipeline import Setup
from judge.study import Study
from judge.web.worker import Worker

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Settings:
    """The options that `judge serve` was started with."""

    setup: Setup
    tasks: tuple[Path, ...] = ()
    token: str | None = field(default=None, repr=False)
    max_body: int = 32 * MEGABYTE
    max_queue: int = 10_000


@dataclass(frozen=True)
class Service:
    """The state that all requests share."""

    settings: Settings
    worker: Worker
    # Writers that queue here are served in turn; SQLite's own lock makes them sleep and try again.
    writing: threading.Lock = field(default_factory=threading.Lock)


async def _service(request: Request) -> Service:
    return cast(Service, request.app.state.service)


TheService = Annotated[Service, Depends(_service)]


def _study(service: TheService) -> Iterator[Study]:
    with Study(service.settings.setup.study) as study:
        yield study


TheStudy = Annotated[Study, Depends(_study, scope="function")]
