"""Run the service: uvicorn on a listening socket, beside the worker."""

import logging
import socket
from collections.abc import Callable

import uvicorn

from judge.errors import JudgeError
from judge.readers.sidecars.tasks import check_tasks, task_files_in
from judge.web.app import create_app
from judge.web.guard import is_loopback
from judge.web.service import Service, Settings
from judge.web.worker import Worker

_CLOSING_SECONDS = 5


def serve(settings: Settings, host: str, port: int) -> None:
    """Serve the API and the pages until interrupted. Port 0 takes any free port."""
    if settings.token is None and not is_loopback(host):
        raise JudgeError(f"other machines could reach --host {host}, so it needs a token: set JUDGE_TOKEN")
    check_tasks(task_files_in(settings.tasks))
    notify = settings.setup.notify
    logging.getLogger("uvicorn").addHandler(_Notifier(notify))
    with _listen(host, port) as listener, Worker(settings.setup) as worker:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        notify(f"serving {settings.setup.study} at {address}, judged by {worker.judge.name}")
        new_server(Service(settings, worker)).run([listener])


def new_server(service: Service) -> uvicorn.Server:
    """Configure a uvicorn server for the service, without starting it."""
    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_CLOSING_SECONDS,
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise JudgeError(f"cannot listen on {host}:{port}: {error.strerror}. Choose another --port") from error
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Notifier(logging.Handler):
    """Passes uvicorn's warnings to `notify`. A traceback can quote a log, so it must not be printed raw."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._notify = notify

    def emit(self, record: logging.LogRecord) -> None:
        self._notify(self.format(record))
