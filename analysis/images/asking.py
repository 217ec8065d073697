"""Asking a search service for one page: at its pace, with a key that is shown nowhere."""

import json
import logging
import os
import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from analysis.images.services import Service
from analysis.images.web import LONGEST_WAIT, retry_after

ATTEMPTS = 5
TIMEOUT = 90.0

_SPENT = re.compile(r"run out of searches|QUOTA_LIMITED|USAGE_LIMIT_EXCEEDED")

# httpx logs each URL, and SerpApi's key is in the URL.
logging.getLogger("httpx").setLevel(logging.WARNING)


class Stop(Exception):
    """No further request can succeed for now; the message says why."""


class Failed(Exception):
    """This request failed, though another query may not."""


class _Again(Failed):
    """A failure that is not billed and may pass."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class _Throttled(_Again):
    pass


def read_key(service: Service) -> str:
    key = os.environ.get(service.key_variable, "").strip().strip("\"'")
    if not key and service.paid:
        raise Stop(f"Put your {service.title} key in the environment variable {service.key_variable}.")
    if not re.fullmatch(r"[!-~]*", key):
        raise Stop(f"{service.key_variable} holds a space or a character that no key has. Copy the key again.")
    return key


class Asker:
    def __init__(self, service: Service, key: str, client: httpx.Client) -> None:
        self._service, self._key, self._client = service, key, client
        self._last_request = float("-inf")

    def ask(self, parameters: Mapping[str, str | int]) -> Any:
        """The reply's JSON, without the key."""

        def pause(state: RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            asked = error.wait if isinstance(error, _Again) else 0.0
            return max(asked, self._service.seconds_between * 2.0**state.attempt_number)

        retrying = Retrying(
            retry=retry_if_exception_type(_Again), stop=stop_after_attempt(ATTEMPTS), wait=pause, reraise=True
        )
        try:
            return retrying(self._ask_once, parameters)
        except _Throttled as error:
            raise Stop(f"{self._service.title} keeps asking for fewer requests ({error}). Try again later.") from None

    def _ask_once(self, parameters: Mapping[str, str | int]) -> Any:
        time.sleep(max(self._last_request + self._service.seconds_between - time.monotonic(), 0))
        signature, headers = self._service.sign(self._key) if self._key else ({}, {})
        try:
            # Redirects are not followed, since they would take the key along.
            response = self._client.get(
                self._service.url, params={**parameters, **signature}, headers=headers, timeout=TIMEOUT
            )
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _Again(self._hide(f"no connection: {error}")) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            # It may have been billed, so a second attempt could pass the number that the user agreed to.
            raise Failed(self._hide(f"no whole reply: {str(error) or type(error).__name__}")) from None
        finally:
            self._last_request = time.monotonic()
        body = self._hide(response.text)
        if response.status_code != httpx.codes.OK:
            raise self._refusal(response, body)
        try:
            return json.loads(body)
        except ValueError:
            raise Failed(f"the reply is not JSON: {excerpt(body)}") from None

    def _refusal(self, response: httpx.Response, body: str) -> Exception:
        title, status = self._service.title, response.status_code
        reason = f"HTTP {status}: {excerpt(body)}"
        wait = retry_after(response.headers.get("retry-after", ""))
        if status == httpx.codes.PAYMENT_REQUIRED or _SPENT.search(body):
            return Stop(f"Your quota at {title} is spent ({reason}).")
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN) or "SUBSCRIPTION_TOKEN_INVALID" in body:
            what = "the key in" if self._key else "a request without a key in"
            return Stop(f"{title} refused {what} {self._service.key_variable} ({reason}).")
        if wait > LONGEST_WAIT:
            return Stop(f"Your quota at {title} is spent for the next {wait / 60:,.0f} minutes ({reason}).")
        if status == httpx.codes.TOO_MANY_REQUESTS:
            return _Throttled(reason, wait)
        return _Again(reason, wait) if response.is_server_error else Failed(reason)

    def _hide(self, text: str) -> str:
        for form in (self._key, quote_plus(self._key)) if self._key else ():
            text = text.replace(form, "KEY")
        return text


def excerpt(text: str) -> str:
    """The start of a service's words, fit for a terminal."""
    return "".join(filter(str.isprintable, " ".join(text[:300].split())))
