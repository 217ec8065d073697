"""The session cookie. Each study names its own, since a browser sends a host's cookies to all of its ports."""

from flask import Flask, Request, has_request_context, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from itsdangerous import URLSafeTimedSerializer

from experiment.settings import SHARED_COOKIE


class _SharedName(SecureCookieSessionInterface):
    def get_cookie_name(self, app: Flask) -> str:
        return SHARED_COOKIE


class Sessions(SecureCookieSessionInterface):
    def __init__(self) -> None:
        self._serializers: dict[str | bytes | None, URLSafeTimedSerializer | None] = {}

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """People who began before an upgrade go on with the cookie that they have."""
        if self.get_cookie_name(app) in request.cookies:
            return super().open_session(app, request)
        session = _SharedName().open_session(app, request)
        if session:
            session.modified = True
        return session

    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer | None:
        """Flask would make a new one for each request."""
        if app.secret_key not in self._serializers:
            self._serializers[app.secret_key] = super().get_signing_serializer(app)
        return self._serializers[app.secret_key]

    def get_cookie_secure(self, app: Flask) -> bool:
        trusted = app.config["SETTINGS"].behind_proxy and has_request_context() and request.is_secure
        return super().get_cookie_secure(app) or trusted
