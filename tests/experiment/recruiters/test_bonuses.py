"""Each bonus is paid once, whatever happens on the way."""

import re
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import timedelta

import click
import pytest

from experiment.operations.withdrawal import withdraw
from experiment.recruiters import bonuses
from experiment.storage.database import writing
from experiment.storage.models import BonusPayment, Participant, Unpaid
from experiment.storage.site import site
from experiment.web.app import create_app
from tests import server
from tests.experiment.recruiters import fake_prolific
from tests.lab import Lab
from tests.studies import write_timeline

ANN, BOB, CAROL, DAN, EVE = (letter * 24 for letter in "abcde")


@pytest.fixture
def game(make_lab, tmp_path, fake):
    """Start a study whose bonus is the answer in cents, and have people finish it with these answers."""

    def start(answers, **recruitment):
        path = write_timeline(
            tmp_path,
            recruitment={"recruiter": "prolific", "bonus": "game.keep / 100", "max_bonus": 50} | recruitment,
            questions={"keep": {"kind": "number", "prompt": "Keep?", "min": 0, "max": 5000}},
            steps={"game": {"kind": "questions", "questions": ["keep"]}},
        )
        lab = make_lab(study=path)
        for name, cents in answers.items():
            finish(lab, fake, name, cents)
        return lab

    return start


def finish(lab, fake, name, cents):
    lab.visitor(name).go_to("game").post({"answer_keep": str(cents)})
    fake.submit(name)


def change(lab, name, **values):
    with lab.inside() as session, writing():
        session.query(Participant).filter_by(recruiter_id=name).update(values)


def leave(lab, name):
    (token,) = (each.token for each in lab.rows(Participant) if each.recruiter_id == name)
    with lab.inside():
        withdraw(token)


def later(lab):
    with lab.inside() as session, writing():
        for row in session.query(BonusPayment):
            row.since -= timedelta(minutes=11)


def shown(console):
    """Return the Recruiting page's totals, and the lines of each batch."""
    html = console.get("/console/recruiting").text
    batches = re.findall(r'name="batch" value="(.+?)">\s*<textarea[^>]*>([^<]*)', html)
    return dict(re.findall(r"<dt>([\w ]+) \(\d+\)</dt><dd>(.+?)<", html)), dict(batches)


def settle(console, batch, lines, outcome):
    form = {"batch": batch, "lines": lines, "outcome": outcome, "sure": "on"}
    return console.post(form, path="/console/bonuses/settle").text


def test_it_shows_the_total_asks_and_pays_each_once_in_requests_of_one_study(game, fake, run, monkeypatch):
    monkeypatch.setattr(bonuses, "BATCH_SIZE", 2)
    lab = game({ANN: 29, BOB: 3000, CAROL: 57, DAN: 0, EVE: 100})
    fake.submit(EVE, study="top-up")
    change(lab, EVE, recruiter_study_id="top-up")
    refused = run("bonus", typed="n\n")
    assert "Pay 31.86 USD to these 4? With Prolific's fee and tax it costs 42.48" in refused.output
    assert fake.bonuses_paid == []
    assert [len(batch) for batch in fake.batches.values()] == [2, 1, 1]
    assert run("bonus", typed="y\n").exit_code == 0
    assert "No bonus is ready" in run("bonus", typed="y\n").output
    assert fake.bonuses_paid == [(ANN, 29), (BOB, 3000), (CAROL, 57), (EVE, 100)]
    assert shown(lab.experimenter())[0] == {"Earned": "31.86", "Paid": "31.86", "To settle": "0.00", "Owed": "0.00"}


def test_doubtful_people_are_left_to_the_experimenter_and_previews_are_not_paid(game, fake, run):
    lab = game({ANN: 1, BOB: 2, CAROL: 3, DAN: 4, EVE: 5})
    change(lab, ANN, exclusion_reason="nonsense")
    change(lab, BOB, flags=next(iter(bonuses.AUTOMATION)))
    fake.submit(CAROL, "REJECTED")
    change(lab, DAN, preview=True)
    del fake.submissions[f"{EVE}-1"]
    assert run("bonus", typed="y\n").output.count("Left for you") == 4
    assert fake.bonuses_paid == []
    run("bonus", "--with-flagged", typed="y\n")
    run("bonus", "--with-flagged", "--with-excluded", typed="y\n")
    assert fake.bonuses_paid == [(BOB, 2), (ANN, 1)]


@pytest.mark.parametrize("really_paid", [True, False])
def test_an_unknown_outcome_is_never_sent_again_until_it_is_settled(game, fake, run, really_paid):
    lab = game({ANN: 100})
    fake.pay_faults = ["lost" if really_paid else 503]
    assert "batch1 MAY HAVE BEEN PAID" in run("bonus", typed="y\n").output
    assert "Perhaps paid, in the batch batch1" in run("bonus", typed="y\n").output
    assert sum(path.endswith("/pay/") for _, path in fake.calls) == 1
    assert "may still be paying" in run("bonus", "--not-paid", "batch1").output
    later(lab)
    assert run("bonus", "--paid" if really_paid else "--not-paid", "batch1").exit_code == 0
    run("bonus", typed="y\n")
    assert fake.bonuses_paid == [(ANN, 100)]


def test_a_call_that_was_turned_away_at_the_door_leaves_the_bonus_owed(game, fake, run):
    game({ANN: 100})
    fake.pay_faults = [429]
    assert "was not paid" in run("bonus", typed="y\n").output
    run("bonus", typed="y\n")
    assert fake.bonuses_paid == [(ANN, 100)]


def test_a_command_that_is_killed_while_prolific_pays_does_not_pay_again(game, fake, run, fresh_settings):
    game({ANN: 100})
    variables = server.environment(fresh_settings, PROLIFIC_API_URL=fake.url, PROLIFIC_API_TOKEN=fake_prolific.TOKEN)
    command = [sys.executable, "-c", "from experiment.cli import main; main()", "prolific", "bonus", "--with-flagged"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=variables) as it:
        fake.on_paying = it.kill
        it.communicate(b"y\n")
    assert "Perhaps paid" in run("bonus", typed="y\n").output
    assert fake.bonuses_paid == [(ANN, 100)]


def test_of_two_runs_at_once_only_one_pays(game, fake, run, monkeypatch):
    game({ANN: 100})

    def let_the_other_finish(*_, **__):
        monkeypatch.setattr(click, "confirm", lambda *_, **__: True)
        other = threading.Thread(target=run, args=["bonus"])
        other.start()
        other.join()

    monkeypatch.setattr(click, "confirm", let_the_other_finish)
    assert "has meanwhile been paid" in run("bonus").output
    assert fake.bonuses_paid == [(ANN, 100)]


def test_nothing_is_paid_at_a_price_that_does_not_fit_in_another_currency_or_in_a_rehearsal(game, fake, run):
    lab = game({ANN: 100})
    fake.cost_factor = 133
    assert "does not fit" in run("bonus", typed="y\n").output
    fake.cost_factor = 4 / 3
    lab = game({}, currency="JPY")
    assert "for dollars or pounds" in run("bonus", typed="y\n").output
    with lab.inside(), writing():
        site(lock=True).rehearsal = True
    assert "no bonus is paid" in run("bonus", typed="y\n").output
    assert fake.bonuses_paid == []


def test_someone_who_withdraws_keeps_their_bonus_and_their_id_goes_once_it_is_paid(game, fake, run):
    lab = game({ANN: 100})
    run("bonus", typed="y\n")
    finish(lab, fake, BOB, 200)
    run("approve", "--with-flagged", typed="y\n")
    leave(lab, ANN)
    leave(lab, BOB)
    assert [(row.recruiter_id, row.bonus) for row in lab.rows(Unpaid)] == [(BOB, 2)]
    run("bonus", "--study-id", "simulated-1", typed="y\n")
    assert (fake.bonuses_paid, lab.rows(Unpaid)) == ([(ANN, 100), (BOB, 200)], [])


def test_a_list_to_paste_is_kept_from_the_command_and_is_marked_as_paid(game, fake, run):
    lab = game({ANN: 100, BOB: 5, CAROL: 7})
    change(lab, CAROL, exclusion_reason="nonsense")
    console = lab.experimenter()
    assert "For you to decide: 0.07 USD" in console.get("/console/recruiting").text
    assert (
        "No list was made" in console.post({"person": [ANN, CAROL], "decided": ""}, path="/console/bonuses/list").text
    )
    console.post({"person": [ANN, BOB]}, path="/console/bonuses/list")
    assert "No list was made" in console.post({"person": [ANN, BOB]}, path="/console/bonuses/list").text
    ((batch, lines),) = shown(console)[1].items()
    assert lines == f"{ANN},1.00\n{BOB},0.05"
    run("bonus", typed="y\n")
    assert fake.bonuses_paid == []
    assert "Nothing was changed" in settle(console, batch, f"{ANN},1.00\r\n{CAROL},0.07", "paid")
    settle(console, batch, f" {ANN},1.00\r\n\r\n", "paid")
    assert shown(console)[0] == {"Earned": "1.12", "Paid": "1.00", "To settle": "0.05", "Owed": "0.07"}
    settle(console, batch, BOB, "not paid")
    run("bonus", typed="y\n")
    assert fake.bonuses_paid == [(BOB, 5)]


def test_after_a_restore_whatever_may_have_been_paid_since_waits_to_be_settled(game, fake, run, tmp_path_factory):
    lab, place = game({ANN: 100}), tmp_path_factory.mktemp("place")
    run("bonus", typed="y\n")
    finish(lab, fake, BOB, 200)
    lab.visitor(CAROL).go_to("game")
    assert server.run(lab.settings, "backup", place / "backup.zip").exit_code == 0
    finish(lab, fake, CAROL, 300)
    run("bonus", typed="y\n")
    settings = replace(lab.settings, data=place / "data", database_url=None, uploads_url=None)
    assert "Recruiting page" in server.run(settings, "restore", place / "backup.zip").output
    restored = Lab(create_app(settings), place)
    finish(restored, fake, CAROL, 300)
    elsewhere = {"BIASLAB_DATA": str(settings.data), "DATABASE_URL": None, "BIASLAB_UPLOADS_URL": None}
    assert run("bonus", typed="y\n", **elsewhere).output.count("Perhaps paid") == 2
    assert fake.bonuses_paid == [(ANN, 100), (BOB, 200), (CAROL, 300)]
    assert shown(restored.experimenter())[1] == {"restored": f"{BOB},2.00\n{CAROL},3.00"}
