"""Statements that go straight to the driver must store, read and fail as SQLAlchemy's own do."""

from datetime import UTC, datetime, timedelta, timezone
from random import Random

import pytest
from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.exc import IntegrityError, NoResultFound

from experiment.storage import rows
from experiment.storage.database import db, snapshot, writing
from experiment.storage.models import Absence, Answer, Participant
from experiment.storage.prepared import Prepared

PLACE = {"wave": 1, "step": "made_up", "attempt": 1}


def columns_of(row):
    return {name: getattr(row, name) for name in Answer.__table__.columns.keys()}  # noqa: SIM118


def any_answer(rng, person, number):
    text = "".join(rng.choices("a'\"%s?:é\\ {}😀", k=rng.randrange(8)))
    zone = timezone(timedelta(minutes=rng.randrange(-720, 720)))
    return {
        **PLACE,
        "participant_id": person,
        "round": number,
        "item": rng.choice([None, text]),
        "answers": rng.choice([{}, {text: rng.choice([None, text, rng.random(), [text], True])}]),
        "picked": None,
        "seconds": rng.choice([None, 0.0, rng.random()]),
        "saved_at": datetime.fromtimestamp(rng.randrange(2 * 10**9) + rng.choice([0, rng.random()]), zone),
    }


def test_either_way_reads_what_the_other_stored(lab):
    lab.visitor().go_to("instructions")
    rng, person = Random(1), lab.rows(Participant)[0].id
    given = [any_answer(rng, person, number) for number in range(60)]
    with lab.inside() as session, writing():
        session.add_all(Answer(**each) for each in given[:30])
        for each in given[30:]:
            rows.add(Answer, **each)
    assert [columns_of(row) for row in lab.rows(Answer)] == given
    with lab.inside():
        copies = [rows.get_one(Answer, person, 1, "made_up", number, 1) for number in range(60)]
    assert [vars(copy) for copy in copies] == given
    assert {copy.saved_at.tzinfo for copy in copies} == {UTC}


def test_a_change_reaches_its_own_row_and_the_copy_and_defaults_are_filled_in(lab):
    with lab.inside(), writing():
        first, second, third = (rows.add(Absence, digest=name, reason="closed") for name in "abc")
        rows.change(Absence, first, reason="declined")
        second.reason = "not stored"
        rows.remove(Absence, third)
    assert first.reason == "declined"
    stored = [(row.digest, row.reason, row.waves_finished) for row in lab.rows(Absence)]
    assert stored == [("a", "declined", 0), ("b", "closed", 0)]


def test_it_shares_the_sessions_transaction_and_its_failure(lab):
    def add_twice():
        with writing():
            db.session.add(Absence(digest="a secret", reason="closed"))
            assert rows.get(Absence, "a secret").reason == "closed"
            rows.add(Absence, digest="b", reason="closed")
            rows.add(Absence, digest="a secret", reason="closed")

    with lab.inside():
        with pytest.raises(IntegrityError):
            add_twice()
        with pytest.raises(NoResultFound):
            rows.get_one(Absence, "b")


def test_a_snapshot_holds_for_it(lab):
    count = Prepared(select(func.count().label("rows")).select_from(Absence))
    with lab.inside(), snapshot():
        before = count.first().rows
        with lab.inside(), writing():
            rows.add(Absence, digest="a", reason="closed")
        assert (before, count.first().rows) == (0, 0)
    with lab.inside():
        assert count.first().rows == 1


def test_a_value_that_is_left_out_is_an_error_and_not_a_null(lab):
    with lab.inside(), writing(), pytest.raises(KeyError):
        Prepared(delete(Absence).where(Absence.digest == bindparam("who"))).run()
