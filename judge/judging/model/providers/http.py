"""Single HTTP requests to a model's server. No redirect is followed, and nothing is tried twice.

A redirect would carry the logs to an address that the user never named. The libraries are slow to import, so each is
imported at its first request.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx2

CONNECT_SECONDS = 10
# Servers close an idle connection soon after this, and a request that was sent on it just then would be lost.
_IDLE_SECONDS = 5
_LONGEST_HEADER = 100 * 1024


class HttpReply(NamedTuple):
    """A server's whole reply. Its headers' names may be given in any case."""

    status: int
    headers: Mapping[str, str]
    content: bytes


class NoReply(Exception):
    """A request that got no whole reply. `cause` is in the library's words, which may repeat what was sent."""

    def __init__(self, kind: Literal["unreachable", "timeout", "dropped"], cause: object) -> None:
        self.kind, self.cause = kind, str(cause or "")


class HttpClient(Protocol):
    """Sends requests, and keeps their connections for later ones."""

    async def request(self, method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> HttpReply:
        """Send one request and read its reply. Raises NoReply."""

    async def close(self) -> None: ...


def new_client(url: str) -> HttpClient:
    """Make the client for a server, in the event loop that will use it. Raises NoReply."""
    from urllib.request import getproxies

    try:
        return _ProxiedClient() if getproxies().keys() & {"http", "https", "all"} else _DirectClient(url)
    except OSError as error:
        raise NoReply("unreachable", f"the trusted certificates cannot be read; see SSL_CERT_FILE: {error}") from None


class _DirectClient:
    """Sends with aiohttp, which takes a third of the CPU that httpx2 does."""

    def __init__(self, url: str) -> None:
        import aiohttp

        self._session = aiohttp.ClientSession(
            # The sender bounds the requests, and the time that each may take.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=_trust_for(url)),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )

    async def request(self, method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> HttpReply:
        import aiohttp

        try:
            async with self._session.request(method, url, headers=headers, data=content, allow_redirects=False) as got:
                return HttpReply(got.status, got.headers, await got.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL) as error:
            raise NoReply("unreachable", error.__cause__ or error) from None
        except (aiohttp.ClientError, OSError) as error:
            raise NoReply("dropped", error) from None

    async def close(self) -> None:
        await self._session.close()


def _trust_for(url: str) -> "SSLContext | Literal[True]":
    """Return the certificates that the SDK trusts: those of SSL_CERT_FILE or SSL_CERT_DIR, or else the system's."""
    if not url.startswith("https:"):
        return True
    import httpx2

    return httpx2.create_ssl_context()


class _ProxiedClient:
    """Sends with the SDK's library, which knows the kinds of proxy and the forms of NO_PROXY that aiohttp does not."""

    def __init__(self) -> None:
        self._client = httpx_client(timeout=None)

    async def request(self, method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> HttpReply:
        import httpx2

        try:
            return reply_of(await self._client.send(httpx2.Request(method, url, headers=headers, content=content)))
        except (httpx2.RequestError, OSError) as error:
            raise no_reply(error) from None

    async def close(self) -> None:
        await self._client.aclose()


def httpx_client(timeout: float | None) -> "httpx2.AsyncClient":
    """Make a client of the SDK's library, which waits this many seconds for each part of a reply."""
    import httpx2

    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS),
        follow_redirects=False,
        # The usual limit would make all requests past the hundredth connect anew.
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=_IDLE_SECONDS),
    )


def reply_of(response: "httpx2.Response") -> HttpReply:
    """Return a response of the SDK's library as an HttpReply."""
    return HttpReply(response.status_code, response.headers, response.content)


def no_reply(error: BaseException | None) -> NoReply:
    """Classify an error of the SDK's library."""
    import httpx2

    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return NoReply("unreachable", error)
    return NoReply("timeout" if isinstance(error, TimeoutError | httpx2.TimeoutException) else "dropped", error)
