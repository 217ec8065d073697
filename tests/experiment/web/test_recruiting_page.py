"""What the Recruiting page says of people who are on no list to paste: the debrief, withdrawals, SONA's sign-ups."""

import re

from experiment.operations.withdrawal import withdraw
from experiment.storage.models import Absence, Event, Participant, Unpaid
from tests.studies import sona

SONA = sona(*(f"https://sona.example.org/{wave}?survey_code={{id}}" for wave in ("finished", "follow_up")))


def recruiting(lab):
    return " ".join(lab.experimenter().get("/console/recruiting").text.split())


def lists(html):
    return dict(re.findall(r'<textarea id="([\w-]+)"[^>]*>([^<]*)', html))


def debrief_path(lab):
    return re.search(r"/debrief/\w+", recruiting(lab))[0]


def test_the_debrief_link_needs_no_cookie_and_stores_nothing(make_lab):
    lab = make_lab({"text.debrief": "It was about pictures. Ask {contact}."})
    path, events = debrief_path(lab), len(lab.rows(Event))
    reader = lab.visitor()
    assert "It was about pictures. Ask the test team." in reader.get(path).text
    assert not reader.client.cookies
    assert (lab.rows(Participant), lab.rows(Absence), len(lab.rows(Event))) == ([], [], events)
    for wrong in (path[:-1], path + "0", "/debrief/é", "/debrief/"):
        assert reader.get(wrong).status_code == 404
        assert "It was about" not in reader.response.text
    assert debrief_path(make_lab({"text.debrief": "Reworded."})) == path


def test_the_debrief_is_owed_only_to_those_whom_it_can_no_longer_spoil(lab):
    lab.rehearsal()
    lab.visitor("dropped-out").wait(-30).go_to("rating")
    lab.visitor("idle").wait(-2).go_to("rating")
    hours_ago = {"window-open": 80, "never-back": 130, "came-back": 130, "gave-up": 130, "at-it-now": 121}
    visitors = {name: lab.visitor(name).wait(-hours).go_to("finished") for name, hours in hours_ago.items()}
    visitors["came-back"].wait(75).person.come_back()
    for name, hours in {"gave-up": 75, "at-it-now": 119}.items():
        visitors[name].wait(hours).get("/follow-up", **visitors[name].person.link(2))
        assert visitors[name].page.step
    assert lists(recruiting(lab))["debrief"] == "dropped-out,never-back,gave-up"


def test_without_a_follow_up_finishers_have_had_the_debrief(make_lab):
    lab = make_lab({"waves": None}).rehearsal()
    lab.visitor("finished").wait(-200).go_to("finished")
    lab.visitor("dropped-out").wait(-200).go_to("rating")
    assert lists(recruiting(lab))["debrief"] == "dropped-out"


def test_survey_codes_are_listed_only_to_credit_their_own_sign_up(make_lab):
    lab = make_lab(SONA).rehearsal()
    for code, hours in {"1001": 1, "1002": 80, "1003": 130}.items():
        lab.visitor(code).wait(-hours).go_to("finished")
    html = recruiting(lab)
    assert lists(html) == {"approve": "1001,1002,1003", "excluded": "", "followed-up": ""}
    assert "Owed the debrief (1)" in html
    assert "Prolific" not in html


def test_the_id_of_someone_who_withdrew_is_kept_alone_until_they_are_paid(lab):
    visitors = [
        lab.rehearsal().visitor("unfinished").go_to("rating"),
        lab.visitor("one-wave").go_to("finished"),
        lab.visitor("two-waves").wait(-80).go_to("finished").wait(75),
    ]
    visitors[2].person.come_back()
    for visitor, owed in zip(visitors, (False, True, True), strict=True):
        pages = visitor.get("/withdraw").text, visitor.post(path="/withdraw").text
        assert ["we keep your Prolific ID" in page for page in pages] == [owed, owed]
    found = lists(recruiting(lab))
    assert (found["withdrew"], found["withdrew-2"], lab.rows(Participant)) == ("one-wave,two-waves", "two-waves", [])
    assert "no list has their ids" not in recruiting(lab)
    assert [path for path in lab.export().glob("*.*") if b"one-wave" in path.read_bytes()] == []

    console = lab.experimenter()
    assert "tick the box" in console.post({"ids": "two-waves"}, path="/console/recruiting/paid/1").text
    console.post({"ids": "two-waves", "sure": "on"}, path="/console/recruiting/paid/1")
    assert [(row.recruiter_id, row.wave) for row in lab.rows(Unpaid)] == [("one-wave", 1), ("two-waves", 2)]


def test_the_experimenter_can_say_that_a_finisher_is_paid_already(lab):
    for name, paid in (("ann", {}), ("bob", {"paid": "on"})):
        lab.visitor(name).go_to("finished")
        path = f"/console/participants/{lab.rows(Participant)[0].pseudonym}/withdraw"
        lab.experimenter().post({"sure": "on", **paid}, path=path)
    assert (lists(recruiting(lab))["withdrew"], lab.rows(Participant)) == ("ann", [])


def test_a_plain_link_has_no_id_to_keep(make_lab):
    lab = make_lab({"recruitment.recruiter": "link"})
    lab.visitor().go_to("finished")
    with lab.inside():
        withdraw(lab.rows(Participant)[0].token)
    assert lab.rows(Unpaid) == lab.rows(Participant) == []
