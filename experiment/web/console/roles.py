"""Who may use which of the console's routes. With one password, whoever has it is an owner."""

from dataclasses import dataclass
from typing import Literal

from flask import g

Role = Literal["owner", "assistant", "analyst"]
ROLES: dict[Role, str] = {
    "owner": "does everything",
    "assistant": "runs enrolment and payment, and sees no outcomes",
    "analyst": "gets exports and reports, and no identities",
}

_EVERYONE = {"overview.show", "overview.live", "overview.preview", "data.log", "signing_in.sign_out"}
# A route that is not listed is for owners alone. That holds for coding, which shows labels beside coders' ids.
_ROUTES: dict[Role, set[str]] = {
    "assistant": {
        *_EVERYONE,
        *("overview.enrolment", "overview.target", "recruiting.show", "recruiting.demographics"),
        *("people.everyone", "people.person", "people.exclude", "people.include", "people.resume_link"),
        *("people.withdraw_person", "people.dismiss", "recruiting.paid"),
    },
    "analyst": {*_EVERYONE, "data.show", "data.export", "data.open_data", "data.authors"},
}


@dataclass(frozen=True)
class Member:
    """Whoever is signed in. Only a lab's accounts have names."""

    name: str | None
    role: Role

    def may(self, endpoint: str) -> bool:
        return self.role == "owner" or endpoint.removeprefix("console.") in _ROUTES[self.role]


def may(endpoint: str) -> bool:
    """Whether the signed-in member may use a route. Templates use this to offer only what is allowed."""
    return "member" in g and bool(g.member.may(endpoint))
