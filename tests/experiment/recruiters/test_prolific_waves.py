"""Prolific with a timeline: devices, the code for being screened out, and a third wave."""

import re

import pytest

from experiment.storage.models import Unpaid
from tests.experiment.operations.test_withdrawal import on_disk, withdraw
from tests.experiment.recruiters.test_prolific import ANN, BOB, CAROL, exclude, pasted_lists
from tests.recordings import write_recording
from tests.studies import IAT, write_timeline

CHECK = {"kind": "choice", "prompt": "Up?", "options": ["Up", "Down"], "expect": "Up", "on_fail": "end"}


@pytest.fixture
def lab(make_lab, tmp_path):
    steps = {"ask": {"kind": "questions", "questions": ["up"]}, "read": {"kind": "text", "text": "Hi"}, "sort": IAT}
    waves = [
        {"timeline": [step], "opens_hours": 10, "closes_hours": 20, "reward": number, "code": f"WAVE-{number}"}
        for number, step in ((2, "read"), (3, "sort"))
    ]
    study = write_timeline(tmp_path, timeline=["ask"], steps=steps, questions={"up": CHECK}, waves=waves)
    return make_lab(study=study).rehearsal()


@pytest.mark.parametrize(("captions", "needs"), [("", ["audio"]), (' "talk.vtt"', None)])
def test_a_draft_asks_for_audio_unless_there_are_captions(make_lab, tmp_path, fake, run, captions, needs):
    write_recording(tmp_path / "talk.mp3", video=None, sound="mp3")
    (tmp_path / "talk.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\nHello\n")
    steps = {"listen": {"kind": "text", "text": f"![A talk](talk.mp3{captions})"}}
    make_lab(study=write_timeline(tmp_path, steps=steps))
    run("draft")
    assert [draft.get("peripheral_requirements") for draft in fake.drafts] == [needs]


def test_a_wave_without_a_task_is_open_to_phones_and_has_the_code_for_a_failed_check(lab, fake, run):
    run("draft")
    (draft,) = fake.drafts
    assert draft["device_compatibility"] == ["desktop", "tablet", "mobile"]
    assert draft["description"] == "This study takes about 5 minutes."
    assert "CODE-screened_out" in [each["code"] for each in draft["completion_codes"]]
    lab.visitor(BOB).go_to("ask").post({"answer_up": "Down"})
    assert (pasted_lists(lab)["screened-out"], pasted_lists(lab)["approve"]) == (BOB, "")


def screen_out_actions(fake):
    (draft,) = fake.drafts
    return next(code["actions"] for code in draft["completion_codes"] if code["code"] == "CODE-screened_out")


def early_check(make_lab, tmp_path, on_fail):
    steps = {"ask": {"kind": "questions", "questions": ["up"]}, "sort": IAT}
    study = write_timeline(tmp_path, timeline=list(steps), steps=steps, questions={"up": CHECK | {"on_fail": on_fail}})
    return make_lab(study=study).rehearsal()


def test_prolific_pays_those_who_are_screened_out_for_their_time(make_lab, tmp_path, fake, run):
    lab = early_check(make_lab, tmp_path, "end")
    assert "to each who is screened out" in run("draft").output
    (action,), draft = screen_out_actions(fake), fake.drafts[0]
    assert (action["action"], action["slots"]) == ("FIXED_SCREEN_OUT_PAYMENT", draft["total_available_places"])
    assert 14 < action["fixed_screen_out_reward"] < draft["reward"] * 0.9
    lab.visitor(BOB).go_to("ask").post({"answer_up": "Down"})
    fake.submit(BOB, "SCREENED_OUT")
    run("sync")
    assert "screened-out" not in pasted_lists(lab)
    assert BOB not in run("approve").output


def test_without_paid_screen_outs_they_are_listed_for_payment_and_asked_for_no_return(lab, fake, run):
    fake.pays_screen_outs = False
    assert "refused paid screen-outs" in run("draft").output
    assert screen_out_actions(fake) == [{"action": "MANUALLY_REVIEW"}]
    visitors = {name: lab.visitor(name).go_to("ask") for name in (ANN, BOB, CAROL)}
    for name, visitor in visitors.items():
        visitor.post({"answer_up": "Down"})
        fake.submit(name, "RETURNED" if name == BOB else "AWAITING REVIEW")
    assert "cc=CODE-screened_out" in withdraw(visitors[CAROL]).text
    output = run("approve").output
    assert re.findall(r"review: (\w+)  screened out", output) == [ANN, BOB, CAROL]
    assert re.search(r"owed \d\.\d\d USD each", output)
    assert (pasted_lists(lab)["screened-out"], pasted_lists(lab)["screened-out-withdrew"]) == (f"{ANN},{BOB}", CAROL)


def test_two_failed_tries_at_a_check_ask_for_a_return(make_lab, tmp_path, fake, run):
    lab = early_check(make_lab, tmp_path, "retry")
    run("draft")
    assert [action["action"] for action in screen_out_actions(fake)] == ["REQUEST_RETURN"]
    bob = lab.visitor(BOB).go_to("ask")
    for _ in range(2):
        bob.post({"answer_up": "Down"})
    assert "ask them to return the study unpaid" in lab.experimenter().get("/console/recruiting").text
    assert "cc=CODE-declined" in withdraw(bob).text
    assert lab.rows(Unpaid) == []


def finish_two_waves(lab, name):
    visitor = lab.visitor(name).wait(-23).go_to("ask")
    visitor.post({"answer_up": "Up"})
    visitor.wait(11).person.come_back(2)
    return visitor


def test_a_later_waves_list_to_approve_has_nobody_who_is_excluded_or_paid(lab, fake, run):
    for name in (ANN, BOB, CAROL):
        finish_two_waves(lab, name)
    exclude(lab, BOB)
    fake.submit(CAROL, "APPROVED", wave=2)
    run("sync", "--follow-up")
    assert (pasted_lists(lab)["followed-up"], pasted_lists(lab)["followed-up-excluded"]) == (ANN, BOB)


def test_the_id_of_someone_who_withdrew_goes_when_their_last_wave_is_paid(lab, fake, run):
    finish_two_waves(lab, BOB)
    withdraw(finish_two_waves(lab, ANN))
    fake.submit(ANN, "APPROVED")
    fake.submit(ANN, wave=2)
    run("sync")
    assert [row.wave for row in lab.rows(Unpaid)] == [2]
    run("approve", "--follow-up", typed="y\n")
    assert (fake.approved(), lab.rows(Unpaid)) == ([f"{ANN}-1", f"{ANN}-2"], [])
    assert ANN.encode() not in on_disk(lab)


def test_every_waves_code_is_on_the_recruiting_page(lab):
    codes = re.findall(r"<td><code>([^<]*)", lab.experimenter().get("/console/recruiting").text)
    assert {"CODE-finished", "WAVE-2", "WAVE-3"} <= set(codes)


def test_each_link_shows_its_own_waves_code(lab):
    def codes(path, wave):
        return set(re.findall(r"cc=([\w-]+)", ann.get(path, **ann.person.link(wave)).text))

    ann = finish_two_waves(lab, ANN)
    assert (codes("/", 1), codes("/follow-up", 2)) == ({"CODE-finished"}, {"WAVE-2"})
    ann.wait(11)
    assert (codes("/follow-up/3", 3), codes("/", 1), bool(ann.page.step)) == (set(), set(), True)
    ann.go_to("finished")
    assert (codes("/", 1), codes("/follow-up", 2), codes("/follow-up/3", 3)) == (
        {"CODE-finished"},
        {"WAVE-2"},
        {"WAVE-3"},
    )


def test_a_third_wave_has_its_own_draft_group_and_pay(lab, fake, run):
    ann = lab.visitor(ANN).wait(-23).go_to("ask")
    ann.post({"answer_up": "Up"})
    assert "Nobody can be invited" in run("draft", "--wave", "3").output
    assert "no wave 4" in run("draft", "--wave", "4").output
    ann.wait(11).person.come_back(2)
    run("draft", "--wave", "3")
    (draft,) = fake.drafts
    assert (draft["reward"], draft["completion_codes"][0]["code"], draft["device_compatibility"]) == (
        300,
        "WAVE-3",
        ["desktop"],
    )
    assert draft["external_study_url"].startswith("https://study.example.org/follow-up/3?")
    assert fake.groups["group1"]["members"] == [ANN]

    fake.submit(ANN, "AWAITING REVIEW", wave=3)
    ann.wait(11).get("/follow-up/3", **ann.person.link(3))
    assert "No finisher awaits approval" in run("approve", "--wave", "3").output
    ann.go_to("finished")
    run("approve", "--wave", "3", typed="y\n")
    assert fake.approved() == [f"{ANN}-3"]
    assert "Wave 3: the group has 0 members" in run("invite").output
