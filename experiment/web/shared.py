"""What every route shares: security headers, the rehearsal's clock, and addresses."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from flask import Flask, Response, current_app, g, request, url_for

from experiment.common.clock import REHEARSAL_TIME_HEADER
from experiment.settings import Settings
from experiment.storage.site import is_rehearsal

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # The search engine must not learn where a participant came from.
    "Referrer-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
}


def init_app(app: Flask) -> None:
    app.before_request(_take_simulated_time)
    app.after_request(add_headers)
    app.jinja_env.globals.update(public_url=public_url, is_rehearsal=is_rehearsal)


def settings() -> Settings:
    found: Settings = current_app.config["SETTINGS"]
    return found


def public_url(endpoint: str, **values: Any) -> str:
    """Return a route's full address, as participants reach it."""
    root = settings().public_url or request.host_url
    return root.rstrip("/") + url_for(endpoint, **values)


def _take_simulated_time() -> None:
    if REHEARSAL_TIME_HEADER in request.headers and is_rehearsal():
        with suppress(ValueError, OverflowError, OSError):
            g.simulated_time = datetime.fromtimestamp(float(request.headers[REHEARSAL_TIME_HEADER]), UTC)


def add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    # Back and reload must ask the server which step is open.
    response.headers.setdefault("Cache-Control", "no-store")
    return response
