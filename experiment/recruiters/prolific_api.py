"""The calls that biaslab makes to Prolific's API. It has none that publishes a study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError, field_validator
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from experiment.settings import SetupError

TRIES = 4
PAGE_SIZE = 100
LONGEST_WAIT_SECONDS = 60

Row = TypeVar("Row", bound=BaseModel)


class ProlificError(SetupError):
    """Prolific refused, or could not be reached."""


class Refused(ProlificError):
    """Prolific does not know or allow something that the call names. To ask again would not help."""


class NotSent(ProlificError):
    """The call's last try found no connection, or was over the rate limit, and so did nothing."""


@dataclass(frozen=True)
class Project:
    id: str
    title: str
    workspace_id: str
    workspace_title: str


class _Titled(BaseModel):
    id: str
    title: str


class _Member(BaseModel):
    participant_id: str


class BonusQuote(BaseModel):
    """A batch of bonuses that is set up. Its amounts are in cents, without and with the fee."""

    id: str
    amount: float | None = None
    total_amount: float


class Submission(BaseModel):
    id: str
    participant_id: str
    status: str
    study_id: str | None = None

    @field_validator("status")
    @classmethod
    def _one_spelling(cls, status: str) -> str:
        return status.upper().replace("_", " ")


class Prolific:
    def __init__(self, url: str, token: str, timeout: float = 30, first_wait: float = 1) -> None:
        self._client = httpx.Client(base_url=url, headers={"Authorization": f"Token {token}"}, timeout=timeout)
        self._first_wait = first_wait

    def draft(self, study: dict[str, Any]) -> str:
        """Create a draft study and return its id. It retries only if the first request cannot have made a draft."""
        try:
            return str(self._json(self._call("POST", "studies/", _never_arrived, json=study))["id"])
        except Refused:
            raise
        except ProlificError as error:
            raise ProlificError(f"{error} Look among your drafts on Prolific before you try again.") from None

    def projects(self) -> list[Project]:
        return [
            Project(project.id, project.title, workspace.id, workspace.title)
            for workspace in self._list("workspaces/", _Titled, "id", by_offset=True)
            for project in self._list(_path("workspaces", workspace.id, "projects"), _Titled, "id", by_offset=True)
        ]

    def submissions(self, study_id: str) -> list[Submission]:
        rows = self._list("submissions/", Submission, "id", study=study_id)
        return [row.model_copy(update={"study_id": study_id}) for row in rows]

    def approve(self, submission_id: str) -> None:
        self._call("POST", _path("submissions", submission_id, "transition"), _may_pass, json={"action": "APPROVE"})

    def set_up_bonuses(self, study_id: str, lines: str) -> BonusQuote:
        """Make a batch, which pays nothing yet. Each line is `id,amount`, in dollars or pounds."""
        batch = {"study_id": study_id, "csv_bonuses": lines}
        reply = self._json(self._call("POST", "submissions/bonus-payments/", _may_pass, json=batch))
        try:
            return BonusQuote.model_validate(reply)
        except ValidationError:
            raise ProlificError("Prolific's reply about the bonuses is not in the documented form.") from None

    def pay_bonuses(self, batch_id: str) -> None:
        """Pay a batch. It is tried once, since each call that arrives pays everyone in it."""
        self._call("POST", _path("bulk-bonus-payments", batch_id, "pay"), lambda _: False)

    def make_group(self, workspace_id: str, name: str) -> str:
        group = {"workspace_id": workspace_id, "name": name}
        return str(self._json(self._call("POST", "participant-groups/", _never_arrived, json=group))["id"])

    def has_group(self, group_id: str) -> bool:
        response = self._call("GET", _path("participant-groups", group_id), _may_pass, missing_ok=True)
        return response.is_success and not self._json(response).get("is_deleted")

    def members(self, group_id: str) -> list[str]:
        return [row.participant_id for row in self._list(_members_path(group_id), _Member, "participant_id")]

    def add_members(self, group_id: str, people: Sequence[str]) -> None:
        self._call("POST", _members_path(group_id), _may_pass, json={"participant_ids": people})

    def remove_members(self, group_id: str, people: Sequence[str]) -> None:
        self._call("DELETE", _members_path(group_id), _may_pass, json={"participant_ids": people})

    def _list(self, path: str, model: type[Row], key: str, *, by_offset: bool = False, **filters: str) -> list[Row]:
        """Fetch every page of a list, without rows that repeat the field `key`. Some lists number no pages."""
        found: dict[str, Row] = {}
        # By number, and not by the address in the reply, so that the token goes to no other host.
        for page in count(1):
            place = {"offset": len(found), "limit": PAGE_SIZE} if by_offset else {"page": page, "page_size": PAGE_SIZE}
            query = {**filters, **place}
            response = self._call("GET", path, _may_pass, params=query, missing_ok=page > 1)
            if response.status_code == httpx.codes.NOT_FOUND:
                break
            body, known = self._json(response), len(found)
            try:
                found |= {row[key]: model.model_validate(row) for row in body["results"]}
            except (KeyError, TypeError, ValidationError):
                raise ProlificError(f"Prolific's list at {path} is not in the documented form.") from None
            if by_offset:
                is_last = len(found) == (body.get("meta") or {}).get("count")
            else:
                is_last = "_links" in body and not (body["_links"].get("next") or {}).get("href")
            if is_last or len(found) == known:
                break
        return list(found.values())

    def _call(
        self,
        method: str,
        path: str,
        worth_retrying: Callable[[BaseException], bool],
        missing_ok: bool = False,
        **options: Any,
    ) -> httpx.Response:
        def once() -> httpx.Response:
            response = self._client.request(method, path, **options)
            tolerated = missing_ok and response.status_code == httpx.codes.NOT_FOUND
            return response if tolerated else response.raise_for_status()

        retrying = Retrying(
            retry=retry_if_exception(worth_retrying), stop=stop_after_attempt(TRIES), wait=self._wait, reraise=True
        )
        try:
            return retrying(once)
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            cause = "check PROLIFIC_API_TOKEN" if status in (401, 403) else " ".join(error.response.text.split())[:300]
            kind = Refused if status in (400, 403, 404) else NotSent if _never_arrived(error) else ProlificError
            raise kind(f"Prolific answered {status}: {cause}.") from None
        except httpx.HTTPError as error:
            kind = NotSent if _never_arrived(error) else ProlificError
            raise kind(f"Prolific could not be reached ({type(error).__name__}).") from None

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.response.headers.get("Retry-After", "") if isinstance(error, httpx.HTTPStatusError) else ""
        seconds = int(asked) if asked.isdecimal() else self._first_wait * 2 ** (state.attempt_number - 1)
        return float(min(seconds, LONGEST_WAIT_SECONDS))

    @staticmethod
    def _json(response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise ProlificError("Prolific's reply is not JSON.") from None


def _path(*parts: str) -> str:
    return "".join(quote(part, safe="") + "/" for part in parts)


def _members_path(group_id: str) -> str:
    return _path("participant-groups", group_id, "participants")


def _never_arrived(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code == httpx.codes.TOO_MANY_REQUESTS
    return isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError) and error.response.is_server_error:
        return True
    return _never_arrived(error) or isinstance(error, httpx.TransportError)
