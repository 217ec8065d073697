"""Ways in that must not make an ordinary participant: a recruiter's preview, and a second try in one browser."""

import pytest

from experiment.storage.models import Absence, Participant
from experiment.storage.site import site
from tests.studies import write_timeline

PREVIEW = {"PROLIFIC_PID": "5f" * 12, "STUDY_ID": "6a" * 12, "SESSION_ID": "035orbpf1pk3"}
CHECK = {"kind": "choice", "prompt": "?", "options": ["Yes", "No"], "expect": "Yes", "on_fail": "end"}


@pytest.mark.parametrize("path", ["/", "/follow-up"])
def test_prolifics_preview_counts_nowhere_and_locks_nothing(make_lab, path):
    lab = make_lab()
    researcher = lab.visitor()
    researcher.get(path, **PREVIEW)
    assert "Preview: nothing" in researcher.page.html
    assert "CODE-" in researcher.go_to("finished").page.html
    assert lab.table("participants") == lab.rows(Absence) == []
    with lab.inside():
        assert site().randomised == 0
    make_lab({"steps.rounds.rounds": 3})


def test_a_previews_link_does_not_open_a_closed_study_or_show_a_participant_another_condition(lab):
    ann = lab.visitor("5f" * 12).go_to("instructions")
    ann.get("/", **PREVIEW)
    assert ann.notice == "known"
    lab.experimenter().post({"state": "closed"}, path="/console/enrolment")
    bob = lab.visitor()
    bob.get("/", **PREVIEW | {"PROLIFIC_PID": "7b" * 12})
    assert bob.notice == "closed"
    assert len(lab.rows(Participant)) == 1


@pytest.mark.parametrize("recruiter", ["link", "sona", "prolific"])
@pytest.mark.parametrize(("answer", "flags"), [("No", {"same_browser", "after_screen_out"}), ("Yes", {"same_browser"})])
def test_a_second_enrolment_in_one_browser_is_flagged(make_lab, tmp_path, recruiter, answer, flags):
    recruitment = {"recruiter": recruiter, "return_urls": {"finished": "https://example.org/?{id}"}}
    steps = {"ask": {"kind": "questions", "questions": ["check"]}}
    lab = make_lab(study=write_timeline(tmp_path, recruitment=recruitment, steps=steps, questions={"check": CHECK}))
    first = lab.visitor("first").go_to("ask")
    first.post({"answer_check": answer})
    first.person.name = "second"
    if "I am someone else" in first.arrive().page.html:
        first.post(path="/someone-else")
    first.go_to("ask").post({"answer_check": "Yes"})
    raised = [set(row["flags"].split()) & {"same_browser", "after_screen_out"} for row in lab.table("participants")]
    assert raised == [set(), flags]
