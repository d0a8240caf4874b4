"""The checks that every request passes first: its Host, its Origin, its token and its size."""

import hashlib
import hmac
import ipaddress
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judge.records import digest

_COOKIE = "judge_session"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:;"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers send a form's Origin as null.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}
_OPEN_PATHS = ("/login", "/logout", "/healthz")
_UPLOAD_PATHS = ("/api/runs", "/api/labels/import", "/labels/import")
# All but a submission or a label file is a few fields.
_SMALL_BODY = 64_000


def is_loopback(host: str) -> bool:
    """Return whether a host name or address means this machine only."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def cookie_name(request: Request) -> str:
    """Name the cookie after the service's address. Browsers share cookies between ports, so two services need two."""
    return f"{_COOKIE}_{digest(request.headers.get('host', '').lower())[:8]}"


def session_cookie(token: str) -> str:
    """Derive the cookie's value from the token. Browsers send a cookie to every port, so it must not be the token."""
    return hmac.new(token.encode(), _COOKIE.encode(), hashlib.sha256).hexdigest()


def matches(given: str, secret: str) -> bool:
    """Compare a value with a secret in constant time."""
    return hmac.compare_digest(given.encode(), secret.encode())


class Guard:
    """ASGI middleware that refuses foreign, unauthorised and oversized requests, and adds security headers."""

    def __init__(self, app: ASGIApp, token: str | None, max_body: int) -> None:
        self._app = app
        self._token = token
        self._max_body = max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        request.state.trusted = self._is_trusted(request)
        limit = self._max_body if scope["path"] in _UPLOAD_PATHS else _SMALL_BODY
        answer = self._refusal(request) or self._app
        await answer(scope, _limited(receive, request, limit), send_with_headers)

    def _is_trusted(self, request: Request) -> bool:
        if self._token is None:
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return matches(given.strip(), self._token)
        return matches(request.cookies.get(cookie_name(request), ""), session_cookie(self._token))

    def _refusal(self, request: Request) -> Response | None:
        host, origin, path = request.headers.get("host", ""), request.headers.get("origin"), request.scope["path"]
        # A page elsewhere can point its own name at loopback. It cannot know a token, so with one any name will do.
        if self._token is None and not is_loopback(_host_name(host)):
            return _refuse(403, "Without a token, the service answers only to localhost.")
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return _refuse(403, "Requests from another site's pages are refused.")
        if request.state.trusted or path in _OPEN_PATHS or path.startswith("/static/"):
            return None
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            wanted = f"{request.scope['raw_path'].decode('latin-1')}?{request.scope['query_string'].decode('latin-1')}"
            return RedirectResponse(f"/login?{urlencode({'next': wanted.removesuffix('?')})}", 303)
        return _refuse(401, "Send the header `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)


def _limited(receive: Receive, request: Request, limit: int) -> Receive:
    """Wrap `receive` to refuse a body over the limit, by its declared length or else by counting as it arrives."""
    declared, received = int(request.headers.get("content-length", 0)), 0

    async def counting() -> Message:
        nonlocal received
        if declared <= limit:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        raise HTTPException(413, f"The body may hold at most {limit:,} bytes.")

    return counting
