"""Links, ids, consent and coming back."""

import hashlib
import json
import re

import pytest

from experiment.storage.models import Absence, Deck, Event, Participant
from tests.studies import sona


def test_nothing_is_stored_or_assigned_before_consent(lab):
    lab.visitor().go_to("consent")
    assert lab.rows(Participant) == lab.rows(Deck) == lab.rows(Absence) == []


def test_consent_stores_the_ids_and_the_study_files_hash(lab):
    lab.visitor("ann").go_to("instructions")
    (ann,) = lab.rows(Participant)
    assert (ann.recruiter_id, ann.recruiter_study_id, ann.submission_id) == ("ann", "simulated-1", "ann-1")
    assert ann.study_hash == hashlib.sha256(lab.settings.study.read_bytes()).hexdigest()


def test_consent_cannot_skip_the_keyboard_check(lab):
    ann = lab.visitor().arrive()
    assert ann.post({"keys": ""}).status_code == 422
    ann.post({"step": "consent", "choice": "agree"})
    assert ann.page.step == "keyboard"
    assert lab.rows(Participant) == []


@pytest.mark.parametrize(
    ("step", "choice", "ending"), [("keyboard", "missing", "wrong_device"), ("consent", "decline", "declined")]
)
def test_leaving_before_consent_gives_a_code_and_is_counted_once(lab, step, choice, ending):
    ann = lab.visitor().go_to(step)
    form = ann.page
    for _ in range(2):
        assert (
            f"https://app.prolific.com/submissions/complete?cc=CODE-{ending}"
            in ann.post({"choice": choice}, page=form).text
        )
    assert json.loads((lab.export() / "export.json").read_text())[ending] == 1
    assert lab.rows(Participant) == []

    lab.visitor().go_to("instructions")
    assert lab.rows(Absence) == []


def test_a_repeated_consent_is_one_participant(lab):
    ann = lab.visitor().go_to("consent")
    form = ann.page
    ann.post({"choice": "agree"}, page=form)
    ann.post({"choice": "agree"}, page=form)
    assert ann.page.step == "instructions-0-1"
    assert len(lab.rows(Participant)) == 1


def test_two_browsers_that_both_reached_consent_are_one_participant(lab):
    first, second = (lab.visitor("ann").go_to("consent") for _ in range(2))
    first.go_to("rating")
    second.post({"choice": "agree"})
    assert second.page.step == first.page.step
    assert len(lab.rows(Participant)) == 1


def test_the_same_link_resumes_without_cookies_with_the_same_draw(lab):
    before = lab.visitor("ann").go_to("rating-2").page
    after = lab.visitor("ann").arrive().page
    item = re.compile("occupation “(.+)”")
    assert (after.step, item.search(after.html)[1]) == (before.step, item.search(before.html)[1])
    assert len(lab.rows(Participant)) == 1
    assert "without their cookie" in lab.rows(Event)[0].what


@pytest.mark.parametrize("keeps_cookie", [True, False])
def test_a_new_submission_id_never_starts_afresh(lab, keeps_cookie):
    ann = lab.visitor("ann").go_to("rating")
    again = ann if keeps_cookie else lab.visitor("ann")
    again.get("/", PROLIFIC_PID="ann", STUDY_ID="simulated-1", SESSION_ID="another")
    assert again.notice == "known"
    assert len(lab.rows(Participant)) == 1


def test_the_persons_id_alone_does_not_resume(lab):
    lab.visitor("ann").go_to("rating")
    stranger = lab.visitor()
    stranger.get("/", PROLIFIC_PID="ANN")
    assert stranger.notice == "known"
    stranger.get("/")
    stranger.post({"person": "ann"}, path="/")
    assert stranger.notice == "known"


def test_two_ids_on_one_browser_are_two_people_and_an_old_tab_answers_for_neither(lab):
    browser = lab.visitor("ann").go_to("instructions")
    anns_tab = browser.page
    browser.person.name = "bob"
    browser.arrive().go_to("instructions")

    assert browser.post(page=anns_tab).status_code == 403
    assert [(row.recruiter_id, row.step) for row in lab.rows(Participant)] == [
        ("ann", "instructions-0-1"),
        ("bob", "instructions-0-1"),
    ]


@pytest.mark.parametrize("person", ["{{%PROLIFIC_PID%}}", "", " ", "<script>", "a" * 101, "a\0b", "=1+1"])
def test_a_link_without_a_usable_id_asks_for_one(lab, person):
    browser = lab.visitor().go_to("instructions")
    response = browser.get("/", PROLIFIC_PID=person, STUDY_ID="{{%STUDY_ID%}}")
    assert "Your link did not carry your ID" in response.text
    assert len(lab.rows(Participant)) == 1


def test_a_bad_typed_id_is_kept_on_the_page_as_text(lab):
    ann = lab.visitor()
    ann.get("/")
    response = ann.post({"person": '"><b>{{%PROLIFIC_PID%}}'}, path="/")
    assert response.status_code == 422
    assert 'value="&#34;&gt;&lt;b&gt;{{%PROLIFIC_PID%}}"' in response.text


def test_a_typed_id_gets_a_private_link_that_resumes(lab):
    ann = lab.visitor()
    ann.get("/")
    ann.post({"person": " 5f3a@email.prolific.com "}, path="/")
    link = re.search(r'id="private-link">([^<]+)', ann.go_to("instructions").page.html)[1]
    ann.go_to("rating")

    elsewhere = lab.visitor()
    elsewhere.get(link)
    assert elsewhere.page.step == ann.page.step
    assert lab.rows(Participant)[0].recruiter_id == "5f3a"
    assert elsewhere.get(link + "x").status_code == 404


def test_a_plain_link_stops_at_its_target_and_a_drop_out_uses_no_seat(make_lab):
    lab = make_lab({"recruitment.recruiter": "link", "recruitment.target": 1}).rehearsal()
    drop_out = lab.visitor("a").go_to("rating")
    assert lab.visitor("b").arrive().notice == "closed"

    lab.visitor("c").wait(hours=1).go_to("finished")
    late = lab.visitor("d").wait(hours=9).arrive()
    assert late.notice == "closed"
    assert "CODE-closed" in late.page.html

    # The place has gone, so the one who comes back after a pause would be one too many.
    drop_out.wait(hours=9).post({"answer_rating": "0.5"})
    assert (drop_out.notice, "CODE-closed" in drop_out.page.html) == ("place_taken", True)
    drop_out.get("/study")
    assert drop_out.notice == "place_taken"
    lab.experimenter().post({"target": "2"}, path="/console/target")
    drop_out.get("/study")
    assert "CODE-finished" in drop_out.go_to("finished").page.html


def test_only_visitors_who_keep_a_cookie_count_as_turned_away(make_lab):
    lab = make_lab({"recruitment.recruiter": "link", "recruitment.target": 1})
    ann = lab.visitor("a").go_to("consent")
    assert "Places are limited" in ann.page.html
    assert "the foot of each page has a private link" in ann.page.html
    main, footer = ann.go_to("instructions").page.html.split("</main>")
    assert ("Places are limited" in main, "/resume/" in main, "/resume/" in footer) == (False, False, True)
    for _ in range(3):
        lab.app.test_client(use_cookies=False).get("/", follow_redirects=True)
    assert lab.rows(Absence) == []
    lab.visitor("b").arrive().arrive()
    assert [row.reason for row in lab.rows(Absence)] == ["closed"]


@pytest.mark.parametrize(
    ("step", "choice", "ending"), [("keyboard", "missing", "wrong_device"), ("consent", "decline", "declined")]
)
def test_someone_who_left_keeps_their_reason_and_their_code(lab, step, choice, ending):
    ann = lab.visitor().go_to(step)
    ann.post({"choice": choice})
    assert f"CODE-{ending}" in ann.get("/study").text
    assert ann.arrive().page.step == step, "their link lets them think again"
    lab.experimenter().post({"state": "paused"}, path="/console/enrolment")
    assert ann.arrive().notice == ending
    assert [row.reason for row in lab.rows(Absence)] == [ending]


@pytest.mark.parametrize(
    ("person", "submission", "unusual"),
    [("5f" * 12, "6a" * 12, False), ("5f" * 12, "035-orb", True), ("test", "6a" * 12, True), ("oops", None, True)],
)
def test_an_id_unlike_prolifics_gets_a_notice_and_a_flag(lab, person, submission, unusual):
    ann = lab.visitor()
    if submission:
        ann.get("/", PROLIFIC_PID=person, SESSION_ID=submission)
    else:
        ann.get("/")
        ann.post({"person": person}, path="/")
    assert ("does not look like one from Prolific" in ann.go_to("consent").page.html) == unusual
    ann.go_to("instructions")
    assert ("unusual_id" in lab.table("participants")[0]["flags"]) == unusual


def test_the_consent_gives_the_pay_and_the_second_session(make_lab):
    html = make_lab().visitor().go_to("consent").page.html
    assert all(words in html for words in ("paid 8.75 USD", "From 72 to 120 hours", "another 1.25 USD"))
    html = make_lab({"waves": None, "recruitment.reward": 0}).visitor().go_to("consent").page.html
    assert not any(words in html for words in ("be paid", "second part", "{pay}"))


def test_a_translated_page_is_recorded(lab):
    ann = lab.visitor().go_to("instructions")
    assert "translated" not in lab.table("participants")[0]["flags"]
    ann.post({"translated": "1"})
    ann.go_to("finished")
    assert "translated" in lab.table("participants")[0]["flags"]


@pytest.mark.parametrize("first_withdraws", [False, True])
def test_the_next_person_at_a_shared_computer_is_someone_else(make_lab, first_withdraws):
    lab = make_lab({"recruitment.recruiter": "link", "recruitment.return_urls": {"finished": "https://example.org"}})
    computer = lab.visitor().go_to("finished")
    assert "Leave the study" in computer.page.html
    if first_withdraws:
        computer.get("/withdraw")
        computer.post(path="/withdraw")
    assert "I am someone else" in computer.get("/").text
    assert "CODE-" not in computer.page.html
    computer.post(path="/someone-else")
    assert computer.page.step == "keyboard"
    computer.go_to("instructions")
    assert [row.step for row in lab.rows(Participant)] == ["finished-0-1", "instructions-0-1"][first_withdraws:]


def test_a_recruiter_caps_the_sample_itself(make_lab):
    lab = make_lab({"recruitment.target": 1})
    lab.visitor("a").go_to("finished")
    assert lab.visitor("b").go_to("instructions").page.step


SONA_URL = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code={id}"


@pytest.mark.parametrize(
    ("recruitment", "query", "finished_url"),
    [
        (
            sona(SONA_URL, SONA_URL),
            {"survey_code": "123"},
            "survey_code=123",
        ),
        (
            {"recruitment.recruiter": "connect"},
            {"participantId": "AB12", "assignmentId": "x", "projectId": "y"},
            "https://connect.cloudresearch.com/participant/project/CODE-finished/complete",
        ),
    ],
)
def test_other_recruiters_links_resume_and_return(make_lab, recruitment, query, finished_url):
    lab = make_lab(recruitment)
    ann = lab.visitor()
    ann.get("/", **query)
    assert 'id="return"' not in ann.go_to("consent").post({"choice": "decline"}).text
    ann.get("/", **query)
    ann.go_to("finished")
    assert f'{finished_url}">' in lab.visitor().get("/", **query).text
    assert lab.rows(Participant)[0].recruiter_id == next(iter(query.values()))


@pytest.mark.parametrize(("button", "codes"), [("/same-person", ["222"]), ("/someone-else", ["111", "222"])])
def test_a_second_sona_sign_up_may_be_the_same_person(make_lab, button, codes):
    lab = make_lab(sona(SONA_URL, SONA_URL))
    computer = lab.visitor("111").go_to("rating")
    assert "That was me" in computer.get("/", survey_code="222").text
    computer.post(path=button)
    assert 'survey_code=222">' in computer.go_to("finished").page.html
    assert [row.recruiter_id for row in lab.rows(Participant)] == codes
