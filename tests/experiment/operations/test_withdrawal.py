import json
import sqlite3
import threading
from contextlib import closing

import pytest

from experiment.operations import erasing
from experiment.settings import DATABASE_FILE
from experiment.storage.models import Answer, Event, Participant, Site, TimedBlock, Upload
from tests.ledger import Ledger
from tests.server import Server, wait_for
from tests.studies import only
from tests.wire import person_at


def withdraw(visitor):
    visitor.get("/withdraw")
    return visitor.post(path="/withdraw")


def on_disk(lab):
    return b"".join(path.read_bytes() for path in lab.settings.data.rglob("*") if path.is_file())


@pytest.fixture
def on_sqlite(fresh_settings):
    if fresh_settings.database_url:
        pytest.skip("this looks into SQLite's own files")


def test_withdrawal_deletes_one_person_and_leaves_a_count(make_lab):
    lab = make_lab(only("images"))
    ann = lab.visitor("ann").go_to("iat-4")
    lab.visitor("bob").go_to("finished")
    bobs_rows = [row for row in lab.table("ratings") if row["participant"] == lab.rows(Participant)[1].pseudonym]

    assert "What this study is about" in withdraw(ann).text
    (bob,) = lab.rows(Participant)
    assert {row.participant_id for model in (Upload, Answer, TimedBlock) for row in lab.rows(model)} == {bob.id}
    assert [bob.pseudonym in path for path in lab.stored_files()] == [True] * 3
    assert lab.table("ratings") == bobs_rows
    assert json.loads((lab.export() / "export.json").read_text())["withdrawn"] == {"only": 1}


def test_someone_who_withdrew_cannot_enrol_again(lab):
    ann = lab.visitor("ann").go_to("consent")
    consent_form = ann.page
    withdraw(ann.go_to("rating"))
    for choice in ("decline", "agree"):
        ann.post({"choice": choice}, page=consent_form)
    assert ann.notice == lab.visitor("ANN").arrive().notice == "withdrawn"
    assert lab.rows(Participant) == []


@pytest.mark.parametrize(("waves", "code"), [(0, "declined"), (1, "finished"), (2, "follow_up")])
def test_withdrawal_costs_nobody_the_code_that_they_earned(lab, waves, code):
    ann = lab.rehearsal().visitor("ann").go_to("finished" if waves else "rating")
    if waves == 2:
        ann.wait(80).person.come_back()
    if waves:
        assert f"cc=CODE-{code}" in withdraw(lab.visitor("ann").arrive()).text
        lab.experimenter().post(
            {"sure": "on"}, path=f"/console/participants/{lab.rows(Participant)[0].pseudonym}/dismiss"
        )
    assert f"cc=CODE-{code}" in withdraw(ann).text
    assert f"cc=CODE-{'finished' if waves else code}" in lab.visitor("ann").arrive().page.html
    later = lab.visitor("ann")
    assert f"cc=CODE-{code if waves == 2 else 'declined'}" in later.get("/follow-up", **later.person.link(2)).text
    assert lab.rows(Participant) == []


@pytest.mark.usefixtures("on_sqlite")
def test_no_trace_is_left_in_the_databases_file_or_log(make_lab):
    lab = make_lab(only("news"))
    ann = lab.visitor("secret-recruiter-id").go_to("upload-1")
    ann.post({"text": "a secret passage " * 600})
    ann.go_to("finished")
    lab.visitor("bob").go_to("finished")
    assert b"secret-recruiter-id" in on_disk(lab)
    withdraw(ann)
    assert b"secret passage" not in on_disk(lab)
    lab.experimenter().post({"sure": "on", "ids": "secret-recruiter-id"}, path="/console/recruiting/paid/1")
    assert b"secret-recruiter-id" not in on_disk(lab)


@pytest.mark.usefixtures("on_sqlite")
def test_erasing_that_a_reader_held_up_is_finished_later(lab):
    ann, experimenter = lab.visitor("secret-recruiter-id").go_to("rating"), lab.experimenter()
    with closing(sqlite3.connect(lab.settings.data / DATABASE_FILE, isolation_level=None)) as export:
        export.execute("BEGIN")
        export.execute("SELECT * FROM participant").fetchall()
        assert withdraw(ann).status_code == 200
        log = lab.settings.data / f"{DATABASE_FILE}-wal"
        size = log.stat().st_size
        assert "not yet erased" in experimenter.get("/console/live").text
        assert log.stat().st_size == size
    assert "not yet erased" not in experimenter.get("/console/live").text
    assert b"secret-recruiter-id" not in on_disk(lab)


@pytest.mark.usefixtures("on_sqlite")
def test_someone_who_withdraws_while_another_is_erased_is_erased_next(make_lab, monkeypatch):
    lab = make_lab(only("images"))
    ann, bob = (lab.visitor(f"secret-{name}").go_to("rating-2") for name in ("ann", "bob"))
    vacuumed, may_end, vacuum = threading.Event(), threading.Event(), erasing.vacuum

    def long_vacuum():
        done = vacuum()
        vacuumed.set()
        return may_end.wait(60) and done

    monkeypatch.setattr(erasing, "vacuum", long_vacuum)
    monkeypatch.setattr(erasing, "_REQUEST_WAITS_SECONDS", 0)
    assert withdraw(ann).status_code == 200
    assert vacuumed.wait(60)
    assert withdraw(bob).status_code == 200
    wait_for(lambda: not lab.stored_files())
    assert "not yet erased" in lab.experimenter().get("/console/live").text
    may_end.set()
    wait_for(lambda: not lab.rows(Site)[0].erasing)
    assert b"secret-ann" not in on_disk(lab)
    assert b"secret-bob" not in on_disk(lab)


@pytest.mark.usefixtures("on_sqlite")
def test_withdrawals_that_come_together_share_one_vacuum(lab, monkeypatch):
    people = [lab.visitor(f"secret-{number}").go_to("rating") for number in range(3)]
    gathered, runs, vacuum = threading.Event(), [], erasing.vacuum
    monkeypatch.setattr(erasing, "bytes_to_vacuum", lambda: gathered.wait(60))
    monkeypatch.setattr(erasing, "vacuum", lambda: runs.append(vacuum()) or runs[-1])
    monkeypatch.setattr(erasing, "_REQUEST_WAITS_SECONDS", 0)
    for person in people:
        withdraw(person)
    gathered.set()
    wait_for(lambda: not lab.rows(Site)[0].erasing)
    assert runs == [True]
    assert b"secret-" not in on_disk(lab)


@pytest.mark.usefixtures("on_sqlite")
def test_people_who_answer_while_others_are_erased_lose_nothing(make_lab):
    lab = make_lab(only("images"))
    with Server(lab.settings) as server:
        leaving = [person_at("rating", server.url, lab.study, f"secret-{number}")[0] for number in range(3)]
        ledger = Ledger(lab, server.url)
        with ledger.crowd(3):
            for number, person in enumerate(leaving, 1):
                wait_for(lambda number=number: ledger.answers > 10 * number)
                person.browser.submit(person.browser.open("/withdraw"), {}, path="/withdraw")
            wait_for(lambda: not lab.rows(Site)[0].erasing)
    assert ledger.troubles == []
    rated = sum("rating" in step for person in ledger.people for step, *_ in person.browser.acknowledged)
    assert len(lab.ratings()) == rated > 0
    assert b"secret-" not in on_disk(lab)


@pytest.mark.parametrize("decision", ["withdraw", "dismiss"])
def test_a_withdrawal_from_a_recovered_session_waits_for_the_experimenter(lab, decision):
    ann = lab.visitor("ann").go_to("rating-2")
    form = ann.page
    assert "a researcher will confirm" in withdraw(lab.visitor("ann").arrive()).text
    ann.post({"answer_rating": "0"}, page=form)
    assert ann.notice == "withdrawal_pending"
    assert "What this study is about" not in ann.page.html
    assert len(lab.ratings()) == 1

    experimenter = lab.experimenter()
    assert "Requests to withdraw that wait for you: 1" in experimenter.page.html
    experimenter.post({"sure": "on"}, path=f"/console/participants/{lab.rows(Participant)[0].pseudonym}/{decision}")
    ann.get("/study")
    if decision == "withdraw":
        assert ann.notice == "withdrawn"
        assert [event.what for event in lab.rows(Event)] == [
            "Signed in",
            "Withdrew a participant and deleted their data",
        ]
    else:
        assert ann.page.step == "rating-2-1"
