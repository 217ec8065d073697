"""How the console learns who is signed in: by the study's password, or by a lab's accounts."""

from datetime import datetime
from typing import NamedTuple, Protocol

from flask import Blueprint, abort, current_app, g, redirect, request
from flask.typing import ResponseReturnValue

from experiment.web.console.roles import Member

# The console's pages, by endpoint, with their names and their paths below /console.
PAGES = {
    "overview.show": ("Overview", "/"),
    "people.everyone": ("Participants", "/participants"),
    "recruiting.show": ("Recruiting", "/recruiting"),
    "coding.jobs": ("Coding", "/coding"),
    "data.show": ("Data", "/data"),
    "data.log": ("Log", "/log"),
}


class Link(NamedTuple):
    label: str
    url: str


class Entry(NamedTuple):
    """A line of a lab's log."""

    at: datetime
    who: str
    what: str


class Door(Protocol):
    def member(self) -> Member | None:
        """Return whoever sent this request, or None if they must sign in first."""

    def sign_in_url(self) -> str: ...

    def sign_out(self) -> None: ...

    def above(self) -> list[Link]:
        """Return the breadcrumb links from a lab's first page to this study."""

    def pages(self, member: Member) -> list[Link]: ...

    def log(self) -> list[Entry]:
        """Return the log of what was done to the study outside its console."""


def door() -> Door:
    found: Door = current_app.extensions["door"]
    return found


def guard(console: Blueprint) -> None:
    @console.before_request
    def _admit() -> ResponseReturnValue | None:
        if request.script_root + request.path == door().sign_in_url():
            return None
        if (member := door().member()) is None:
            return redirect(door().sign_in_url(), 303)
        g.member, g.who = member, member.name
        if request.endpoint == "console.signing_in.sign_in":
            return redirect(door().pages(member)[0].url, 303)
        if not member.may(str(request.endpoint)):
            abort(403)
        return None
