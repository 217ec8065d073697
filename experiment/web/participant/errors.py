"""The page for each way in which a request can fail. The browser retries on 503, and on nothing below 500."""

import sqlite3

from flask import Flask, current_app, render_template, request
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import DBAPIError, OperationalError, TimeoutError
from werkzeug.exceptions import InternalServerError, NotFound, RequestEntityTooLarge

from experiment.common.refusals import BadAnswer, BadAnswers, TurnedAway, WrongStep
from experiment.design.current import last_seen_study
from experiment.operations.logs import reason
from experiment.spec.wording import DEFAULTS
from experiment.web.participant import visit
from experiment.web.participant.pages import Page, notice
from experiment.web.participant.step_pages import open_page

_OUTAGES = (OperationalError, sqlite3.OperationalError, TimeoutError, OSError)


def init_app(app: Flask) -> None:
    app.register_error_handler(BadAnswers, lambda refusal: open_page(refusal.errors))
    app.register_error_handler(WrongStep, lambda _: open_page(None, 409, repeated=True))
    app.register_error_handler(TurnedAway, lambda refusal: notice(refusal.page, **refusal.values))
    app.register_error_handler(CSRFError, lambda _: notice("lost"))
    app.register_error_handler(NotFound, lambda _: notice("not_found"))
    app.register_error_handler(RequestEntityTooLarge, _too_large)
    for outage in (DBAPIError, *_OUTAGES):
        app.register_error_handler(outage, _unavailable)
    app.register_error_handler(InternalServerError, _failed)


def _too_large(_: RequestEntityTooLarge) -> Page:
    return open_page({"page": BadAnswer("error_too_large")}, 413)


def _unavailable(error: Exception) -> Page:
    # Everyone retries during an outage, and a traceback for each try would bury the log.
    trace = None if isinstance(error, _OUTAGES) else error
    current_app.logger.error(
        "%s %s could not be served: %s", request.method, request.url_rule, reason(error), exc_info=trace
    )
    return _apology(), 503


def _failed(error: InternalServerError) -> Page:
    """Return the page for an unhandled error: 503 in an outage, and 500 for a fault of ours."""
    return _apology(), 503 if isinstance(error.original_exception, _OUTAGES) else 500


def _apology() -> str:
    """Render the error page from the study as this worker last saw it, since the database may be down."""
    study = last_seen_study()
    study = study and study.in_language(visit.language(study))
    return render_template("unavailable.html", text=study.text if study else DEFAULTS, study=study)
