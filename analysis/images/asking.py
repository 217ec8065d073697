"""Asking a search service for one page: at its pace, with a key that is shown nowhere."""

import json
import logging
import os
import re
import time
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urljoin

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from analysis.images.services import Service, SignIn
from analysis.images.web import LONGEST_WAIT, retry_after

ATTEMPTS = 5
TIMEOUT = 90.0
# A token is renewed after this share of its life.
_RENEW_AFTER = 0.9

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


class Credentials(NamedTuple):
    """A key, or an account's id and secret, with which a token is fetched whenever one is needed."""

    key: str = ""
    client_id: str = ""
    secret: str = ""


def read_credentials(service: Service) -> Credentials:
    if sign_in := service.sign_in:
        client_id, secret = _variable(sign_in.id_variable), _variable(sign_in.secret_variable)
        if client_id and secret:
            return Credentials("", client_id, secret)
        if client_id or secret:
            raise Stop(f"Set both {sign_in.variables}, or neither.")
    key = _variable(service.key_variable)
    if not key and service.paid:
        raise Stop(f"Put your {service.title} key in the environment variable {service.key_variable}.")
    return Credentials(key)


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip().strip("\"'")
    if not re.fullmatch(r"[!-~]*", value):
        raise Stop(f"{name} holds a space or a character that no key has. Copy the key again.")
    return value


class Asker:
    def __init__(self, service: Service, credentials: Credentials, client: httpx.Client) -> None:
        self._service, self._credentials, self._client = service, credentials, client
        self._key = credentials.key
        self._last_request = self._renew_at = float("-inf")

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
        # By the wall clock, which also runs while a laptop sleeps.
        if self._service.sign_in and self._credentials.secret and time.time() >= self._renew_at:
            self._fetch_token(self._service.sign_in)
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

    def _fetch_token(self, sign_in: SignIn) -> None:
        _, client_id, secret = self._credentials
        form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
        try:
            response = self._client.post(urljoin(self._service.url, sign_in.path), data=form, timeout=TIMEOUT)
        except (httpx.HTTPError, OSError) as error:
            raise _Again(self._hide(f"no token: {str(error) or type(error).__name__}")) from None
        if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED):
            raise Stop(f"{self._service.title} refused {sign_in.variables}.")
        if response.status_code != httpx.codes.OK:
            raise self._refusal(response, self._hide(response.text))
        try:
            token = response.json()
            self._key = str(token["access_token"])
            self._renew_at = time.time() + _RENEW_AFTER * float(token["expires_in"])
        except (ValueError, LookupError, TypeError):
            raise Failed("the reply to signing in has no token") from None

    def _refusal(self, response: httpx.Response, body: str) -> Exception:
        title, status = self._service.title, response.status_code
        reason = f"HTTP {status}: {excerpt(body)}"
        wait = retry_after(response.headers.get("retry-after", ""))
        if status == httpx.codes.PAYMENT_REQUIRED or _SPENT.search(body):
            return Stop(f"Your quota at {title} is spent ({reason}).")
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN) or "SUBSCRIPTION_TOKEN_INVALID" in body:
            if sign_in := self._service.sign_in:
                advice = "Check" if self._credentials.secret else "For a token that is renewed when it expires, set"
                return Stop(f"{title} refused the request ({reason}). {advice} {sign_in.variables}.")
            return Stop(f"{title} refused the key in {self._service.key_variable} ({reason}).")
        if wait > LONGEST_WAIT:
            return Stop(f"Your quota at {title} is spent for the next {wait / 60:,.0f} minutes ({reason}).")
        if status == httpx.codes.TOO_MANY_REQUESTS:
            return _Throttled(reason, wait)
        return _Again(reason, wait) if response.is_server_error else Failed(reason)

    def _hide(self, text: str) -> str:
        for secret in filter(None, (self._key, self._credentials.secret)):
            text = text.replace(secret, "KEY").replace(quote_plus(secret), "KEY")
        return text


def excerpt(text: str) -> str:
    """The start of a service's words, fit for a terminal."""
    return "".join(filter(str.isprintable, " ".join(text[:300].split())))
