"""The session cookie. Each study names its own, since a browser sends a host's cookies to all of its ports."""

from flask import Flask, has_request_context, request
from flask.sessions import SecureCookieSessionInterface


class Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        trusted = app.config["SETTINGS"].behind_proxy and has_request_context() and request.is_secure
        return super().get_cookie_secure(app) or trusted
