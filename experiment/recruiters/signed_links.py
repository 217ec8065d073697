"""Checking the token with which Prolific signs a study's link, so that an invented id cannot enrol."""

import logging
from collections.abc import Mapping
from functools import cache
from http.client import HTTPException
from urllib.parse import urljoin, urlsplit

import jwt

from experiment.common.refusals import TurnedAway
from experiment.spec.recruitment import RECRUITERS

ISSUER = "https://www.prolific.com"
KEYS_PATH = "/.well-known/study/jwks.json"
_KEYS_KEPT_SECONDS = 12 * 3600
_TIMEOUT_SECONDS = 10
# For a server whose clock is not quite Prolific's.
_LEEWAY_SECONDS = 60

_log = logging.getLogger(__name__)


def check_signature(query: Mapping[str, str], own_url: str, api_url: str) -> None:
    """Raise TurnedAway unless Prolific has just signed the ids in this query, for the site at `own_url`."""
    token, prolific = query.get("prolific_token", ""), RECRUITERS["prolific"]
    try:
        claims = jwt.decode(
            token,
            _key_for(token, api_url),
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=_LEEWAY_SECONDS,
            options={"require": ["exp", "aud", "prolific"], "verify_aud": False},
        )
    except jwt.PyJWTError as error:
        _log.warning("A link was refused, as its signature does not hold: %s", type(error).__name__)
        raise TurnedAway("unsigned") from None
    # Prolific's documents call the audience the study's address in one place, and its domain in another.
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    signed, names = claims["prolific"], map(str, (prolific.person, prolific.study, prolific.submission))
    if _host(own_url) not in map(_host, audiences) or any(query.get(name) != signed.get(name) for name in names):
        _log.warning("A link was refused, as it was signed for another site or other ids")
        raise TurnedAway("unsigned")


def _key_for(token: str, api_url: str) -> jwt.PyJWK:
    name, client = jwt.get_unverified_header(token).get("kid", ""), _client(urljoin(api_url, KEYS_PATH))
    try:
        return client.get_signing_key(name)
    except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, ValueError, OSError, HTTPException) as error:
        _log.error("Prolific's keys could not be read, so nobody new can begin: %s", type(error).__name__)
        raise TurnedAway("unchecked") from None


@cache
def _client(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, lifespan=_KEYS_KEPT_SECONDS, timeout=_TIMEOUT_SECONDS)


def _host(address: str) -> str | None:
    return urlsplit(address if "//" in address else f"//{address}").hostname
