"""The waves after the first: who may start one and when, and when the debrief is due."""

import math
from datetime import datetime, timedelta

from experiment.common.clock import now
from experiment.common.refusals import TurnedAway
from experiment.participants.identity import Ids, by_recruiter_id, has_withdrawn
from experiment.participants.moving import begin_wave
from experiment.spec import Study
from experiment.storage.database import db, writing
from experiment.storage.models import LaterWave, Participant


def later_wave(participant: Participant, number: int) -> LaterWave | None:
    return db.session.get(LaterWave, (participant.id, number))


def hours_since_finishing(participant: Participant) -> float:
    return (now() - (participant.last_finished_at or now())).total_seconds() / 3600


def next_is_open(study: Study, participant: Participant) -> bool:
    window = study.wave(participant.waves_finished + 1)
    return window is not None and window.opens_hours <= hours_since_finishing(participant) <= window.closes_hours


def next_window(study: Study, participant: Participant) -> tuple[datetime, datetime] | None:
    """Return when their next wave opens and closes, each to a whole minute inside the window."""
    window, finished = study.wave(participant.waves_finished + 1), participant.last_finished_at
    if window is None or finished is None:
        return None
    opens = finished + timedelta(hours=window.opens_hours, minutes=1 if window.opens_hours else 0)
    closes = finished + timedelta(hours=window.closes_hours)
    return opens.replace(second=0, microsecond=0), closes.replace(second=0, microsecond=0)


def debrief_is_due(study: Study, participant: Participant) -> bool:
    """Whether to show the debrief: after the last wave, or once the next has closed. It would spoil a later wave."""
    window = study.wave(participant.waves_finished + 1)
    return window is None or hours_since_finishing(participant) > window.closes_hours


def recognise(ids: Ids, token: str | None, number: int) -> Participant:
    """Return the participant whom a later wave's link names, or raise TurnedAway.

    A later wave is a new study to the recruiter, so its first link can match by the person's id alone.
    """
    participant = by_recruiter_id(ids.person)
    if participant is None:
        raise TurnedAway("withdrawn" if has_withdrawn(ids.person) else "follow_up_unknown", person=ids.person)
    wave = later_wave(participant, number)
    if (
        wave
        and token != participant.token
        and (wave.recruiter_study_id, wave.submission_id) != (ids.study, ids.submission)
    ):
        raise TurnedAway("known")
    return participant


def begin(study: Study, participant: Participant, number: int, ids: Ids | None) -> None:
    """Open a wave for someone, unless it already is. Once begun, it may be finished after its window."""
    with writing():
        db.session.refresh(participant, with_for_update=True)
        wave = later_wave(participant, number)
        if wave is None:
            _check_window(study, participant, number)
            wave = LaterWave(participant_id=participant.id, number=number, started_at=now())
            db.session.add(wave)
            participant.step_since = now()
            begin_wave(study, participant, number)
        if ids and wave.submission_id is None:
            wave.recruiter_study_id, wave.submission_id = ids.study, ids.submission


def _check_window(study: Study, participant: Participant, number: int) -> None:
    window, hours, person = study.wave(number), hours_since_finishing(participant), participant.recruiter_id
    if window is None or participant.waves_finished != number - 1:
        raise TurnedAway("follow_up_unknown", person=person)
    if hours < window.opens_hours:
        raise TurnedAway("follow_up_early", person=person, hours=math.ceil(window.opens_hours - hours))
    if hours > window.closes_hours:
        raise TurnedAway("follow_up_late", person=person)
