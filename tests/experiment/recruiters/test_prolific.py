import re
from datetime import timedelta

import pytest

from experiment.operations.withdrawal import withdraw
from experiment.participants.monitoring import overview
from experiment.participants.steering import set_exclusion
from experiment.recruiters.prolific_api import Prolific, ProlificError
from experiment.storage.database import writing
from experiment.storage.models import Participant
from tests.experiment.recruiters import fake_prolific

ANN, BOB, CAROL, DAN, EVE, TOP_UP = (letter * 24 for letter in "abcdef")


def exclude(lab, name):
    (person,) = (person for person in lab.rows(Participant) if person.recruiter_id == name)
    with lab.inside():
        set_exclusion(person.token, "pasted nonsense")


def finish_in(lab, study_id, name):
    visitor = lab.visitor(name)
    visitor.get("/", **visitor.person.link() | {"STUDY_ID": study_id})
    return visitor.go_to("finished")


def let_pass(lab, hours):
    with lab.inside() as session, writing():
        for person in session.query(Participant).filter(Participant.finished_at.is_not(None)):
            person.finished_at -= timedelta(hours=hours)
            person.last_finished_at -= timedelta(hours=hours)


def pasted_lists(lab):
    html = lab.experimenter().get("/console/recruiting").text
    return dict(re.findall(r'<textarea id="([\w-]+)"[^>]*>([^<]*)', html))


def test_a_draft_is_for_desktops_and_is_not_published(lab, fake, run):
    assert "not published" in run("draft").output
    (draft,) = fake.drafts
    assert [call for call in fake.calls if call[0] != "GET"] == [("POST", "/api/v1/studies/")]
    assert draft["external_study_url"] == (
        "https://study.example.org/?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (draft["device_compatibility"], draft["reward"], draft["total_available_places"]) == (["desktop"], 875, 600)
    assert {code["code"]: code["actions"][0]["action"] for code in draft["completion_codes"]} == {
        "CODE-finished": "MANUALLY_REVIEW",
        "CODE-declined": "REQUEST_RETURN",
        "CODE-wrong_device": "REQUEST_RETURN",
        "CODE-closed": "REQUEST_RETURN",
    }


def test_a_draft_goes_into_the_only_project_or_the_one_named(lab, fake, run):
    assert "in the project “Pictures”" in run("draft").output
    fake.projects["workspace2"] = {"project2": "Pictures", "project3": "Words"}
    for unclear in ([], ["--project", "Pictures"], ["--project", "nothing"]):
        refused = run("draft", *unclear)
        assert refused.exit_code == 1
        assert re.findall(r"--project (\w+)", refused.output) == ["project1", "project2", "project3"]
    run("draft", "--project", "project2")
    run("draft", "--project", "Words")
    fake.projects = {"workspace1": {}}
    assert "Make one on Prolific" in run("draft").output
    assert [draft["project"] for draft in fake.drafts] == ["project1", "project2", "project3"]


@pytest.mark.parametrize("key", ["text.consent", "recruitment.codes.finished", "waves.0.code", "ethics"])
def test_no_wave_is_drafted_with_a_placeholder(make_lab, fake, run, key):
    make_lab({key: "FILL-IN-this"}).rehearsal().visitor(ANN).wait(-80).go_to("finished")
    for wave in ([], ["--follow-up"]):
        refused = run("draft", *wave)
        assert (refused.exit_code, fake.calls) == (1, [])
        assert f"placeholders: {key.replace('.0', '[1]')}." in refused.output


def test_the_follow_ups_group_follows_the_windows(lab, fake, run):
    lab.rehearsal().visitor(CAROL).go_to("finished")
    assert "Nobody can be invited" in run("draft", "--follow-up").output
    assert "draft --follow-up` makes it" in run("invite").output
    lab.visitor(ANN).wait(-80).go_to("finished")
    lab.visitor(BOB).go_to("rating")
    run("draft", "--follow-up")
    (draft,), group = fake.drafts, fake.groups["group1"]
    assert draft["filters"] == [{"filter_id": "participant_group_allowlist", "selected_values": ["group1"]}]
    assert (draft["reward"], draft["completion_codes"][0]["code"]) == (125, "CODE-follow_up")
    assert draft["external_study_url"].startswith("https://study.example.org/follow-up?PROLIFIC_PID=")
    assert (group["members"], draft["total_available_places"]) == ([ANN], 2)

    let_pass(lab, 73)
    assert "1 added, 1 removed" in run("invite").output
    assert "0 added, 0 removed" in run("invite").output
    assert group["members"] == [CAROL]
    with lab.inside():
        withdraw(lab.rows(Participant)[0].token)
    run("invite")
    assert group["members"] == []


def test_a_second_draft_keeps_the_group_unless_it_was_deleted(lab, fake, run):
    lab.rehearsal().visitor(ANN).wait(-80).go_to("finished")
    run("draft", "--follow-up")
    run("draft", "--follow-up")
    fake.groups["group1"]["is_deleted"] = True
    assert "has no group" in run("invite").output
    run("draft", "--follow-up")
    assert [draft["filters"][0]["selected_values"] for draft in fake.drafts] == [["group1"], ["group1"], ["group2"]]
    assert fake.groups["group2"]["members"] == [ANN]


def test_an_id_that_is_not_prolifics_is_left_out_and_keeps_nobody_else_out(lab, fake, run):
    lab.rehearsal()
    for name in (ANN.upper(), "035orbpf1pk3", BOB, CAROL):
        lab.visitor(name).wait(-80).go_to("finished")
    lab.visitor("my-name").go_to("finished")
    lists = pasted_lists(lab)
    assert (lists["invite"], lists["later"]) == (f"{ANN.upper()},{BOB},{CAROL}", "")
    assert lists["unusual"] == "035orbpf1pk3,my-name"
    fake.unknown_people = {BOB}
    assert re.findall(r"Left out: (\S+)", run("draft", "--follow-up").output) == ["035orbpf1pk3", "my-name", BOB]
    assert fake.groups["group1"]["members"] == [ANN, CAROL]


@pytest.mark.parametrize(("made_up", "status"), [("035orbpf1pk3", 400), ("035orbpf1pk3", 500), (EVE, 403), (EVE, 404)])
def test_a_top_up_study_is_paid_and_a_made_up_one_stops_nothing(lab, fake, run, made_up, status):
    finish_in(lab, made_up, "previewer")
    fake.refused_studies[made_up] = status
    assert "No study in participants' links could be read" in run("sync").output
    for name, study_id in {"ann": "simulated-1", "bob": "simulated-1", "carol": TOP_UP}.items():
        finish_in(lab, study_id, name)
        fake.submit(name, study=study_id)
    synced = run("sync")
    assert "3 of 3 submissions" in synced.output
    assert f"Skipped the study id {made_up}" in synced.stderr
    assert run("approve", typed="y\n").exit_code == 0
    assert fake.approved() == ["ann-1", "bob-1", "carol-1"]


def test_named_studies_alone_are_read_and_a_real_studys_outage_is_not_passed_over(lab, fake, run):
    for name, study_id in {"ann": DAN, "bob": TOP_UP}.items():
        finish_in(lab, study_id, name)
        fake.submit(name, study=study_id)
    assert "2 of 2 submissions" in run("sync", "--study-id", DAN, "--study-id", TOP_UP, "--study-id", DAN).output
    fake.refused_studies[TOP_UP] = 503
    assert (run("approve", typed="y\n").exit_code, fake.approved()) == (1, [])
    run("approve", "--study-id", DAN, typed="y\n")
    assert fake.approved() == ["ann-1"]


def test_every_follow_up_study_is_paid(lab, fake, run):
    lab.rehearsal()
    for name, study_id in {"ann": DAN, "bob": TOP_UP}.items():
        visitor = lab.visitor(name).wait(-80).go_to("finished").wait(75)
        visitor.get("/follow-up", **visitor.person.link(2) | {"STUDY_ID": study_id})
        visitor.go_to("finished")
        fake.submit(name, wave=2, study=study_id)
    run("approve", "--follow-up", typed="y\n")
    assert fake.approved() == ["ann-2", "bob-2"]


def test_nobody_is_paid_in_two_studies(lab, fake, run):
    finish_in(lab, "simulated-1", "ann")
    finish_in(lab, TOP_UP, "bob")
    finish_in(lab, TOP_UP, "withdrew")
    with lab.inside():
        withdraw(lab.rows(Participant)[2].token)
    typist = lab.visitor("typist")
    typist.get("/")
    typist.post({"person": "typist"}, path="/")
    typist.go_to("finished")
    for name in ("ann", "withdrew", "typist"):
        fake.submit(name)
        fake.submit(name, id=f"{name}-again", study=TOP_UP)
    for _ in range(2):
        run("approve", typed="y\n")
        assert fake.approved() == ["ann-1", "withdrew-1", "typist-1"]
    run("sync")
    assert lab.rows(Participant)[-1].recruiter_status == "APPROVED"


def test_everything_says_that_unreviewed_work_is_paid(lab, fake, run):
    lab.visitor("unfinished").go_to("rating")
    fake.submit("unfinished")
    page = lab.experimenter().get("/console/recruiting").text
    for text in (page, *(run(command).output for command in ("draft", "sync", "approve"))):
        assert "After 21 days Prolific approves and pays" in text


def test_what_is_missing_is_named(make_lab, fake, run):
    make_lab({"contact": "FILL-IN"})
    assert "placeholders: contact" in run("draft").output
    assert "Set BIASLAB_PUBLIC_URL" in run("draft", BIASLAB_PUBLIC_URL="").output
    assert "Set PROLIFIC_API_TOKEN" in run("sync", PROLIFIC_API_TOKEN="").output
    assert "Give it with --study-id" in run("sync").output
    assert fake.calls == []
    refused = run("sync", "--study-id", "x", PROLIFIC_API_TOKEN="wrong")
    assert (refused.exit_code, refused.output) == (1, "Error: Prolific answered 401: check PROLIFIC_API_TOKEN.\n")


def test_a_draft_is_repeated_only_if_it_cannot_have_been_made(lab, fake, run):
    finding_the_project = [None] * 2
    fake.faults = [*finding_the_project, 502]
    assert "Look among your drafts" in run("draft").output
    assert fake.calls.count(("POST", "/api/v1/studies/")) == 1
    fake.faults = [*finding_the_project, 429]
    assert run("draft").exit_code == 0
    assert len(fake.drafts) == 1


@pytest.mark.parametrize("with_links", [True, False])
@pytest.mark.parametrize("count", [0, 200, 250])
def test_every_page_is_read(fake, with_links, count):
    fake.with_links = with_links
    for number in range(count):
        fake.submit(f"p{number}")
    assert [row.id for row in Prolific(fake.url, fake_prolific.TOKEN).submissions("simulated-1")] == list(
        fake.submissions
    )


@pytest.mark.parametrize("with_count", [True, False])
def test_every_page_of_workspaces_and_projects_is_read(fake, with_count):
    fake.with_links = with_count
    fake.projects = {f"w{number}": {f"p{number}": "One"} for number in range(25)}
    fake.projects["w24"] = {f"p{number}": "Many" for number in range(24, 65)}
    assert [each.id for each in Prolific(fake.url, fake_prolific.TOKEN).projects()] == [f"p{n}" for n in range(65)]


def test_passing_faults_are_retried_and_lasting_ones_reported(fake):
    fake.submit("ann")
    api = Prolific(fake.url, fake_prolific.TOKEN, timeout=1.5, first_wait=0)
    fake.faults = ["slow", 429, 503]
    assert len(api.submissions("simulated-1")) == 1
    fake.faults = [503] * 4
    with pytest.raises(ProlificError, match="answered 503"):
        api.submissions("simulated-1")


def test_sync_records_who_returned_or_timed_out_and_they_may_still_finish(lab, fake, run):
    statuses = {"ann": "RETURNED", "bob": "TIMED-OUT", "carol": "ACTIVE"}
    visitors = {name: lab.visitor(name).go_to("rating") for name in statuses}
    for name, status in statuses.items():
        fake.submit(name, status)
    fake.submit("stranger", "RETURNED")
    assert "3 of 4 submissions" in run("sync").output
    assert [row["recruiter_status"] for row in lab.table("participants")] == list(statuses.values())
    with lab.inside():
        assert overview(lab.study).total.states == {"idle": 2, "active": 1}
    assert "CODE-finished" in visitors["bob"].go_to("finished").page.html


def test_approval_needs_a_shown_list_and_a_yes(lab, fake, run):
    for name in ("ann", "excluded", "still-active", "other-submission"):
        lab.visitor(name).go_to("finished")
    lab.visitor("unfinished").go_to("rating")
    exclude(lab, "excluded")
    for name in ("ann", "excluded", "unfinished", "stranger"):
        fake.submit(name)
    fake.submit("still-active", "ACTIVE")
    fake.submit("other-submission", id="another")

    for typed in ("", "\n", "n\n"):
        shown = run("approve", typed=typed)
        assert (shown.exit_code, fake.approved()) == (1, [])
    assert f"ann  {lab.rows(Participant)[0].pseudonym}" in shown.output
    assert re.findall(r"Left for you to review: (\S+)", shown.output) == [
        "excluded",
        "unfinished",
        "stranger",
        "still-active",
        "other-submission",
    ]

    assert run("approve", typed="y\n").exit_code == 0
    assert fake.approved() == ["ann-1"]
    run("approve", "--with-excluded", typed="y\n")
    assert fake.approved() == ["ann-1", "excluded-1"]


@pytest.mark.parametrize("status", ["TIMED-OUT", "RETURNED"])
def test_a_finisher_whose_submission_is_gone_is_not_forgotten(lab, fake, run, status):
    lab.visitor("ann").go_to("finished")
    fake.submit("ann", status)
    assert f"ann  FINISHED AND UNPAID, but the submission is {status}" in run("approve").output
    run("sync")
    assert re.search(r'<textarea id="gone"[^>]*>ann<', lab.experimenter().get("/console/recruiting").text)


def test_an_approval_that_fails_half_way_says_how_far_it_came(lab, fake, run):
    for name in ("ann", "bob"):
        lab.visitor(name).go_to("finished")
        fake.submit(name)
    fake.faults = [None, None, 400]
    assert "1 of 2 were approved before bob" in run("approve", typed="y\n").output
    assert "Approved 1." in run("approve", typed="y\n").output
    assert fake.approved() == ["ann-1", "bob-1"]


def test_the_lists_to_paste_and_the_follow_ups_approval(lab, fake, run):
    lab.rehearsal()
    hours_ago = {ANN: 1, BOB: 80, CAROL: 130, "excluded": 80, "returned": 80}
    visitors = {name: lab.visitor(name).wait(-hours).go_to("finished") for name, hours in hours_ago.items()}
    lab.visitor("unfinished").go_to("rating")
    exclude(lab, "excluded")
    visitors["returned"].wait(75).person.come_back()

    assert pasted_lists(lab) == {
        "approve": f"{ANN},{BOB},{CAROL},returned",
        "excluded": "excluded",
        "invite": BOB,
        "later": ANN,
        "over": CAROL,
        "followed-up": "returned",
        "debrief": CAROL,
    }
    for name in (BOB, "returned"):
        fake.submit(name, wave=2)
    run("approve", "--follow-up", typed="y\n")
    assert fake.approved() == ["returned-2"]


DEMOGRAPHICS = (
    "Submission id,Participant id,Status,Age,Sex,Ethnicity simplified,Completion code\n"
    "s1,ann,APPROVED,34,Female,DATA_EXPIRED,X\n"
    "s2,BOB,RETURNED,CONSENT_REVOKED,Prefer not to say,=Mixed,X\n"
    "s3,stranger,RETURNED,50,Male,White,X\n"
)


def import_file(lab, content):
    for name in ("ann", "bob"):
        lab.visitor(name).go_to("instructions")
    response = lab.experimenter().post(files={"table": content}, path="/console/recruiting/demographics")
    columns = ("recruiter_age", "recruiter_sex", "recruiter_ethnicity")
    return response.text, [tuple(row[name] for name in columns) for row in lab.table("participants")]


@pytest.mark.parametrize(
    "content", [DEMOGRAPHICS.encode(), DEMOGRAPHICS.replace(",", ";").encode("utf-16")], ids=["csv", "excel"]
)
def test_demographics_are_imported_with_their_missing_values(lab, content):
    page, rows = import_file(lab, content)
    assert "demographics of 2 participants; 1 rows matched nobody" in page
    assert rows == [("34", "Female", ""), ("", "", "'=Mixed")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (DEMOGRAPHICS.replace("50", "fifty"), "row 4"),
        (DEMOGRAPHICS.replace("Participant id", "Who"), "Participant id"),
        ("", ""),
    ],
)
def test_a_bad_demographic_file_imports_nothing(lab, content, cause):
    page, rows = import_file(lab, content.encode())
    assert re.search(f"Nothing was imported.*{cause}", page)
    assert rows == [("", "", "")] * 2


def test_someone_with_signs_of_automation_is_paid_only_on_a_decision(lab, fake, run):
    lab.visitor(ANN).go_to("finished")
    bob = lab.visitor(BOB)
    bob.person.watched = lambda _: ""
    bob.go_to("finished")
    for person in (ANN, BOB):
        fake.submit(person)
    output = run("approve", typed="y\n").output
    assert re.search(f"Left for you to review: {BOB}  signs of automation: .* no_script", output)
    assert "--with-flagged" in output
    assert fake.approved() == [f"{ANN}-1"]
    run("approve", "--with-flagged", typed="y\n")
    assert fake.approved() == [f"{ANN}-1", f"{BOB}-1"]
