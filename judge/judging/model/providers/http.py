"""Single HTTP requests to a model's server. No redirect is followed, and nothing is tried twice.

A redirect would carry the logs to an address that the user never named. The libraries are slow to import, so each is
imported at its first request.
"""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ssl import SSLContext

    import aiohttp
    import httpx2

CONNECT_SECONDS = 10
# vLLM and llama-server close an idle connection after 5 s, and a request that was sent on it just then would be lost.
_IDLE_SECONDS = 4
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


class HttpClient:
    """Sends requests to one server, and keeps their connections. Make it in the event loop that will use it.

    aiohttp sends, since it takes a third of the CPU. httpx2, which the Batch API's SDK needs anyway, takes over where
    aiohttp falls short: it reads the proxy variables as other tools do, and it forgives a gateway's faulty headers.
    """

    def __init__(self, url: str) -> None:
        from urllib.request import getproxies

        self._is_secure = url.startswith("https:")
        self._needs_httpx = bool(getproxies().keys() & {"http", "https", "all"})
        self._opened = AsyncExitStack()

    async def request(self, method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> HttpReply:
        """Send one request and read its reply. Raises NoReply."""
        return await (self._by_httpx if self._needs_httpx else self._by_aiohttp)(method, url, headers, content)

    async def close(self) -> None:
        await self._opened.aclose()

    async def _by_aiohttp(self, method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> HttpReply:
        import aiohttp

        try:
            async with self._aiohttp.request(method, url, headers=headers, data=content, allow_redirects=False) as got:
                return HttpReply(got.status, got.headers, await got.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL) as error:
            raise NoReply("unreachable", error.__cause__ or error) from None
        except aiohttp.ClientResponseError as error:
            # It refused the reply's headers, as it would those of every later reply, though each is paid for.
            self._needs_httpx = True
            raise NoReply("dropped", error.message) from None
        except (aiohttp.ClientError, OSError) as error:
            raise NoReply("dropped", error) from None

    async def _by_httpx(self, method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> HttpReply:
        import httpx2

        try:
            return reply_of(await self._httpx.send(httpx2.Request(method, url, headers=headers, content=content)))
        except (httpx2.RequestError, OSError) as error:
            raise no_reply(error) from None

    @cached_property
    def _aiohttp(self) -> "aiohttp.ClientSession":
        import aiohttp

        trust = _trusted_certificates() if self._is_secure else True
        session = aiohttp.ClientSession(
            # The sender bounds the requests, and the time that each may take.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ssl=trust),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )
        self._opened.push_async_callback(session.close)
        return session

    @cached_property
    def _httpx(self) -> "httpx2.AsyncClient":
        client = httpx_client(timeout=None)
        self._opened.push_async_callback(client.aclose)
        return client


def httpx_client(timeout: float | None) -> "httpx2.AsyncClient":
    """Make a client of the SDK's library, which waits this many seconds for each part of a reply. Raises NoReply."""
    import httpx2

    try:
        return httpx2.AsyncClient(
            verify=_trusted_certificates(),
            timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS),
            follow_redirects=False,
            # The usual limit would make all requests past the hundredth connect anew.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=_IDLE_SECONDS),
        )
    except ImportError:
        raise NoReply("unreachable", "a SOCKS proxy needs another package: pip install socksio") from None
    except (ValueError, httpx2.InvalidURL):
        # The library's words may repeat the proxy's password.
        raise NoReply("unreachable", "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY holds no address of a proxy") from None


def _trusted_certificates() -> "SSLContext":
    """Return the certificates of SSL_CERT_FILE or SSL_CERT_DIR, or else the system's. Raises NoReply."""
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise NoReply("unreachable", f"the trusted certificates cannot be read; see SSL_CERT_FILE: {error}") from None


def reply_of(response: "httpx2.Response") -> HttpReply:
    """Return a response of the SDK's library as an HttpReply."""
    return HttpReply(response.status_code, response.headers, response.content)


def no_reply(error: BaseException | None) -> NoReply:
    """Classify an error of the SDK's library."""
    import httpx2

    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return NoReply("unreachable", error)
    return NoReply("timeout" if isinstance(error, TimeoutError | httpx2.TimeoutException) else "dropped", error)
