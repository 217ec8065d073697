"""What the console's actions leave behind, and that each may be sent twice."""

import re

import pytest

from experiment.spec import StudyError
from experiment.storage.models import Absence, Deck, Event, Participant, Site

PAGES = ("", "/participants", "/recruiting", "/coding", "/data", "/log")


def act(console, person, action, **fields):
    return console.post(fields, path=f"/console/participants/{person.pseudonym}/{action}")


def test_placeholders_are_named_on_every_page_until_they_are_mended(make_lab):
    lab = make_lab({"ethics": "FILL-IN", "recruitment.codes.closed": "FILL-IN-CLOSED"})
    assert "FILL-IN" not in lab.visitor().get("/console").text
    console = lab.experimenter()
    for page in PAGES:
        assert "ethics, recruitment.codes.closed" in console.get(f"/console{page}").text
    make_lab()
    assert "FILL-IN" not in console.get("/console").text


def test_signing_out_ends_every_copy_of_that_session_and_no_other(lab):
    console, colleague, copy = lab.experimenter(), lab.experimenter(), lab.visitor()
    copy.client.cookies.update(console.client.cookies)
    copy.get("/console/data")
    form = copy.page
    assert "recruiter_id" in copy.post(path="/console/identities.csv", page=form).text
    console.post(path="/console/sign-out")
    assert copy.post(path="/console/identities.csv", page=form).url.path == "/console/sign-in"
    assert colleague.get("/console/data").url.path == "/console/data"


def test_a_finisher_is_withdrawn_and_the_log_keeps_its_lines(lab):
    lab.visitor("ann").go_to("finished")
    console, (ann,) = lab.experimenter(), lab.rows(Participant)
    assert "They may be owed pay" in act(console, ann, "exclude", reason="ann wrote to us").text
    assert "Nothing was deleted" in act(console, ann, "withdraw", paid="y").text
    assert len(lab.rows(Participant)) == 1
    act(console, ann, "withdraw", sure="y", paid="y")
    log = console.get("/console/log").text
    assert "Excluded (a participant since deleted)" in log
    assert "Withdrew a finisher" in log
    assert ann.pseudonym not in log
    assert "ann wrote" not in log


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("enrolment", {"state": "paused"}),
        ("target", {"target": "7"}),
        ("participants/{}/exclude", {"reason": "a reason"}),
        ("participants/{}/include", {}),
        ("participants/{}/dismiss", {}),
        ("participants/{}/withdraw", {"sure": "y"}),
        ("participants/{}/discard", {"sure": "y"}),
    ],
)
def test_an_action_sent_twice_ends_as_it_does_once(lab, path, fields):
    lab.visitor().go_to("rating")
    console, path = lab.experimenter(), "/console/" + path.format(lab.rows(Participant)[0].pseudonym)
    form = console.page
    first, log = console.post(fields, path=path, page=form), [event.what for event in lab.rows(Event)]
    second = console.post(fields, path=path, page=form)
    assert (second.status_code, second.url) == (200, first.url)
    assert re.findall('role="status">(.+)</p>', second.text) == re.findall('role="status">(.+)</p>', first.text)
    assert [event.what for event in lab.rows(Event)] == log


def test_the_part_of_the_overview_that_refreshes_has_the_state_and_the_target(lab):
    console = lab.experimenter()
    console.post({"state": "paused"}, path="/console/enrolment")
    console.post({"target": "77"}, path="/console/target")
    live = console.get("/console/live").text
    assert "Enrolment is paused</strong>, with a target of 77" in live
    rest = console.get("/console").text.partition("<h2>Enrolment</h2>")[2]
    assert "Enrolment is" not in rest
    assert 'value="77"' not in rest


def test_discarding_the_only_participant_unlocks_the_design(make_lab):
    lab = make_lab()
    lab.visitor("preview").go_to("finished")
    with pytest.raises(StudyError, match="discard them in the console"):
        make_lab({"steps.rounds.rounds": 3})
    assert "design can change again" in act(lab.experimenter(), lab.rows(Participant)[0], "discard", sure="y").text
    assert lab.rows(Participant) == lab.rows(Absence) == lab.stored_files() == []
    assert lab.rows(Site)[0].withdrawn == {}
    assert make_lab({"steps.rounds.rounds": 3}).visitor("preview").go_to("rating-3").page.step


def test_a_discarded_test_leaves_the_others_balanced_and_the_design_locked(make_lab):
    lab = make_lab()

    def dealt():
        return {(deck.name, card): count for deck in lab.rows(Deck) for card, count in deck.counts.items() if count}

    lab.visitor("real").go_to("instructions")
    before = dealt()
    for number in range(3):
        lab.visitor(f"test-{number}").go_to("instructions")
    console = lab.experimenter()
    for test in lab.rows(Participant)[1:]:
        act(console, test, "discard", sure="y")
    assert dealt() == before
    with pytest.raises(StudyError):
        make_lab({"steps.rounds.rounds": 3})


@pytest.mark.parametrize("recruiter", ["prolific", "link"])
def test_a_preview_shows_what_participants_see_under_a_banner(make_lab, recruiter):
    console = make_lab({"recruitment.recruiter": recruiter}).experimenter()
    console.post({"variant": "image:images", "step": "consent-0-1"}, path="/console/preview")
    consent = console.page
    pages = [console.post({"choice": "decline"}).text, console.post({"choice": "agree"}, page=consent).text]
    assert ("private-link" in pages[1]) == (recruiter == "link")
    pages += [console.get("/withdraw").text, console.post(path="/withdraw").text]
    assert ["Preview: nothing" in page for page in pages] == [True] * 4
