"""Which page comes next, and accepting each page's answer exactly once."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select, update

from experiment.common.clock import now
from experiment.common.refusals import WrongStep
from experiment.design.plan import FINISHED, SCREENED_OUT, entry_pages, is_end, plan
from experiment.participants.identity import by_token
from experiment.participants.integrity.pages import with_page
from experiment.participants.places import check_place
from experiment.participants.quality import note_ending
from experiment.spec import Study
from experiment.steps.kind import Files, Form, Reply
from experiment.steps.kinds import kind_of
from experiment.steps.page import Page, PageName, Turn
from experiment.storage.database import db, writing
from experiment.storage.models import Answer, LaterWave, Participant

_MOVE = update(Participant).where(
    Participant.token == bindparam("who"),
    Participant.step == bindparam("at"),
    Participant.withdrawal_requested_at.is_(None),
)


@dataclass(frozen=True)
class Position:
    """Where a participant is: at `turn`, after `done` of the `total` pages that their plan has so far."""

    turn: Turn[Any]
    done: int
    total: int
    pages: list[Page[Any]]


def pages_of(study: Study, participant: Participant, wave: int, unsaved: Answer | None = None) -> list[Page[Any]]:
    """Their plan for a wave, as their answers so far have shaped it."""
    saved: dict[tuple[int, str, int], dict[str, Any]] = {}
    if study.timelines.go_by_answers:
        stored = db.session.scalars(
            select(Answer).filter_by(participant_id=participant.id).order_by(Answer.attempt)
        ).all()
        for row in [*stored, unsaved] if unsaved else stored:
            saved.setdefault((row.wave, row.step, row.round), {}).update(row.answers)
    # A preview may have begun after the answers that its pages depend on.
    pages = plan(study, participant.condition, wave, participant.dealt, saved, skips_unknown=not participant.preview)
    return entry_pages(study, wave) + pages if participant.preview or wave > 1 else pages


def position_of(study: Study, participant: Participant) -> Position:
    return _position_among(pages_of(study, participant, PageName.parse(participant.step).wave), study, participant)


def accept(study: Study, participant: Participant, form: Form, files: Files, watched: str) -> Position:
    """Check and store the open page's answer. It is committed together with the move to the next page, or not at all.

    Everyone else waits meanwhile, so `participant` is a copy, and is not read again: the move checks that they are
    still here. `watched` is what the page has counted of its input.
    """
    position = _open_position(study, participant, form)
    turn, pages = position.turn, position.pages
    reply = kind_of(turn.step).read(turn, form, files)
    row = _row(turn, reply)
    if row and study.timelines.go_by_answers:
        pages = pages_of(study, participant, turn.page.wave, Answer(**row))
    following = _following(turn, row, pages)
    counts = with_page(participant.page_counts, watched, _free_texts(turn, reply))
    try:
        with writing():
            check_place(study, participant, lock=True)
            moved = {"step": str(following.name), "step_since": now(), "translated": participant.translated}
            moved["page_counts"] = counts
            if (
                not db.session.connection()
                .execute(_MOVE, {"who": participant.token, "at": participant.step, **moved})
                .rowcount
            ):
                raise WrongStep
            if row:
                db.session.add(Answer(**row))
            reply.store()
            vars(participant).update(moved)
            if is_end(following.step):
                participant = db.session.get_one(Participant, participant.id)
            reach(study, participant, following)
    except WrongStep:
        # Only here is it certain that nothing was stored; after any other failure the commit may have held.
        reply.discard()
        raise
    return _position_among(pages, study, participant)


def start_task(study: Study, token: str, form: Form) -> None:
    """Note that the open page has begun its timed task."""
    with writing():
        participant = by_token(token, lock=True)
        if participant is None or participant.withdrawal_requested_at:
            raise WrongStep
        turn = _open_position(study, participant, form).turn
        kind_of(turn.step).start(turn, form)


def move_to(study: Study, participant: Participant, page: Page[Any]) -> None:
    participant.step, participant.step_since = str(page.name), now()
    reach(study, participant, page)


def reach(study: Study, participant: Participant, page: Page[Any]) -> None:
    """Store what follows from coming to a page. Call this inside `writing()`. An end changes `participant`, which must
    therefore be in the session.
    """
    if not is_end(page.step):
        kind_of(page.step).reach(Turn(study, participant, page))
        return
    if page.step is FINISHED:
        participant.waves_finished, participant.last_finished_at = page.wave, now()
        finished = participant if page.wave == 1 else db.session.get_one(LaterWave, (participant.id, page.wave))
        finished.finished_at = participant.last_finished_at
    else:
        participant.screened_out = True
    note_ending(study, participant)


def _place(pages: list[Page[Any]], name: PageName) -> int:
    return next(place for place, page in enumerate(pages) if page.step.id == name.step and page.name[1] == name.number)


def _position_among(pages: list[Page[Any]], study: Study, participant: Participant) -> Position:
    name = PageName.parse(participant.step)
    if name.step == SCREENED_OUT.id:
        return Position(Turn(study, participant, Page(SCREENED_OUT, name.wave)), 1, 1, pages)
    done = _place(pages, name)
    return Position(Turn(study, participant, pages[done]._replace(retry=name.retry)), done, len(pages) - 1, pages)


def _open_position(study: Study, participant: Participant, form: Form) -> Position:
    position = position_of(study, participant)
    if form.get("step") != participant.step or is_end(position.turn.step):
        raise WrongStep
    return position


def _row(turn: Turn[Any], reply: Reply) -> dict[str, Any] | None:
    if reply.answers is None:
        return None
    page = turn.page
    place = {"wave": page.wave, "step": page.step.id, "round": page.round, "attempt": 1 + page.retry, "item": page.item}
    content = {"answers": reply.answers, "picked": reply.picked, "seconds": turn.seconds, "saved_at": now()}
    return {"participant_id": turn.participant.id, **place, **content}


def _free_texts(turn: Turn[Any], reply: Reply) -> dict[str, str]:
    asked = (question for question in turn.questions.values() if question.is_free_text)
    return {question.field: str((reply.answers or {}).get(question.id) or "") for question in asked}


def _following(turn: Turn[Any], row: dict[str, Any] | None, pages: list[Page[Any]]) -> Page[Any]:
    page = turn.page
    failures = {question.after(row["answers"][question.id]) for question in turn.questions.values()} if row else set()
    if "end" in failures or ("retry" in failures and page.retry):
        return Page(SCREENED_OUT, page.wave)
    if "retry" in failures:
        return page._replace(retry=True)
    return pages[_place(pages, page.name) + 1]
