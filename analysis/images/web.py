"""Fetching one URL as a polite robot, within limits of size and time."""

import asyncio
import ipaddress
import re
import socket
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx
from protego import Protego
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

ROBOT = "biaslab"
CONNECTIONS = 16
ATTEMPTS = 3
MAX_REDIRECTS = 5
LONGEST_WAIT = 120.0


@dataclass(frozen=True)
class Manners:
    contact: str = ""
    delay: float = 1.0
    timeout: float = 30.0
    max_megabytes: float = 30.0

    @property
    def agent(self) -> bytes:
        """The User-Agent header."""
        return f"{ROBOT}/{version('biaslab')} ({self.contact or 'research on bias in images'})".encode()


class DownloadError(Exception):
    """A URL that gave no image; the message says why."""


class Absent(DownloadError):
    """The server says that it has nothing at this URL."""


class Unavailable(DownloadError):
    """A temporary failure, which is worth retrying."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class Overloaded(Unavailable):
    """The server asks for fewer requests."""


@dataclass
class _Host:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_request: float = float("-inf")
    delay: float = 0.0
    given_up: str = ""


def parse(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
        allowed = url.scheme in ("http", "https") and url.host
    except (httpx.InvalidURL, ValueError) as error:
        raise DownloadError(f"not a valid URL: {error}") from error
    if not allowed:
        raise DownloadError("not an http or https URL")
    if not re.fullmatch(rb"[\w.:-]+", url.raw_host) or not 0 < (url.port or 80) < 65536:
        raise DownloadError("not a valid URL: bad host or port")
    return url


class Robot:
    """Makes one request at a time to each host, with a pause between them, and obeys robots.txt."""

    def __init__(self, client: httpx.AsyncClient, manners: Manners) -> None:
        self._client = client
        self._manners = manners
        self._connections = asyncio.Semaphore(CONNECTIONS)
        self._hosts: defaultdict[str, _Host] = defaultdict(lambda: _Host(delay=manners.delay))
        self._rules: dict[httpx.URL, asyncio.Task[Protego | str]] = {}

    async def get(self, url: httpx.URL, *, is_image: bool = True) -> bytes:
        for _ in range(MAX_REDIRECTS + 1):
            if is_image:
                await self._ask_permission(url)
            answer = await self._get_patiently(url, is_image)
            if isinstance(answer, bytes):
                return answer
            url = await _redirect(url, answer)
        raise DownloadError(f"more than {MAX_REDIRECTS} redirects")

    async def _ask_permission(self, url: httpx.URL) -> None:
        location = url.join("/robots.txt")
        if location not in self._rules:
            self._rules[location] = asyncio.create_task(self._read_rules(location))
        rules = await self._rules[location]
        if isinstance(rules, str):
            raise DownloadError(rules)
        if not rules.can_fetch(str(url), ROBOT):
            raise DownloadError("the site's robots.txt forbids it")

    async def _read_rules(self, location: httpx.URL) -> Protego | str:
        """As RFC 9309 has it: without a robots.txt all is allowed, but if the server fails, nothing is."""
        try:
            content = await self.get(location, is_image=False)
        except Unavailable as error:
            return f"the site did not answer for robots.txt: {error}"
        except DownloadError:
            content = b""
        rules = Protego.parse(content.decode("utf-8-sig", errors="replace"))
        host = self._hosts[location.host]
        delay = rules.crawl_delay(ROBOT) or 0.0
        if delay > LONGEST_WAIT:
            return f"the site's robots.txt asks for {delay:g} s between requests"
        host.delay = max(host.delay, delay)
        return rules

    async def _get_patiently(self, url: httpx.URL, is_image: bool) -> bytes | httpx.URL:
        host = self._hosts[url.host]

        def pause(state: RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            return max(host.delay * 2.0**state.attempt_number, error.wait if isinstance(error, Unavailable) else 0.0)

        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Unavailable) and error.wait <= LONGEST_WAIT),
            stop=stop_after_attempt(ATTEMPTS),
            wait=pause,
            reraise=True,
        )
        async with host.turn:
            if host.given_up:
                raise DownloadError(host.given_up)
            await asyncio.sleep(host.last_request + host.delay - time.monotonic())
            try:
                return await retrying(self._get_once, url, is_image)
            except Overloaded as error:
                host.given_up = f"not tried, as the site asks for fewer requests ({error}); run again later"
                raise
            finally:
                host.last_request = time.monotonic()

    async def _get_once(self, url: httpx.URL, is_image: bool) -> bytes | httpx.URL:
        """The body, or where the server redirects to."""
        try:
            # One deadline for the whole exchange: httpx's own timeouts start again with every byte that arrives.
            async with (
                self._connections,
                asyncio.timeout(self._manners.timeout),
                self._client.stream("GET", url) as response,
            ):
                if response.next_request:
                    return response.next_request.url
                _check(response, is_image)
                return await _body(response, self._manners.max_megabytes)
        except TimeoutError as error:
            raise Unavailable(f"took more than {self._manners.timeout:g} s") from error
        except (httpx.HTTPError, OSError) as error:  # httpx lets some TLS errors through as they are.
            raise Unavailable(f"connection failed: {str(error) or type(error).__name__}") from error
        except (httpx.InvalidURL, ValueError) as error:
            raise DownloadError(f"not a valid URL, or redirects to none: {error}") from error


def _check(response: httpx.Response, is_image: bool) -> None:
    status = f"HTTP {response.status_code}"
    wait = retry_after(response.headers.get("retry-after", ""))
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS or (response.is_server_error and wait):
        raise Overloaded(status, wait)
    if response.is_server_error:
        raise Unavailable(status)
    if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.NOT_FOUND):
        raise Absent(status)
    if response.status_code != httpx.codes.OK:
        raise DownloadError(status)
    if is_image and response.headers.get("content-type", "").lower().startswith("text/html"):
        raise DownloadError("a web page, not an image")


async def _body(response: httpx.Response, max_megabytes: float) -> bytes:
    too_large = DownloadError(f"larger than {max_megabytes:g} MB")
    if int(response.headers.get("content-length", 0)) > max_megabytes * 1e6:
        raise too_large
    body = bytearray()
    # Raw, because a compressed body could swell past any limit in a single step.
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > max_megabytes * 1e6:
            raise too_large
    return bytes(body)


def retry_after(header: str) -> float:
    if header.isdecimal():
        return float(header)
    try:
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0.0


async def _redirect(origin: httpx.URL, target: httpx.URL) -> httpx.URL:
    """The user chose the first address, which may be on their own network. A stranger's server chose this one."""
    try:
        target = parse(str(target))
    except DownloadError as error:
        raise DownloadError(f"redirects to something that is {error}") from error
    if await is_private(target, origin):
        raise DownloadError("redirects to a private address")
    return target


async def is_private(target: httpx.URL, origin: httpx.URL) -> bool:
    """Whether the server at `origin` has named another host that is not on the public internet."""
    if target.host == origin.host:
        return False
    try:
        found = await asyncio.get_running_loop().getaddrinfo(target.raw_host, None)
    except socket.gaierror:
        return False  # Behind a proxy, only the proxy can look names up.
    return not all(ipaddress.ip_address(address[0]).is_global for *_, address in found)
