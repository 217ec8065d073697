"""Valid designs in which conditions or waves differ more than usual."""

from collections import Counter

import pytest

from experiment.design.loading import parse_study
from experiment.spec import StudyError
from experiment.storage.models import Participant, TimedBlock
from tests.experiment.participants.test_assignment import enrol_many
from tests.experiment.recruiters.test_prolific import pasted_lists
from tests.experiment.steps.test_timeline import TEXT, YES, ask
from tests.studies import IAT, factor, timeline_source, write_timeline

SLIDER = {"kind": "slider", "prompt": "?", "min": 0, "max": 9, "left": "L", "right": "R"}
SEARCHES = {"web": {"engine": "E", "url": "https://example.org/{query}", "medium": "text"}}
AB = [factor("f", "a", "b")]
ITEMS = {"items": ["ant", "bee", "cat"]}


def repeat(*steps, **keys):
    return {"kind": "repeat", "over": "items", "steps": list(steps), **keys}


def wave(*steps, **keys):
    return {"timeline": list(steps), "opens_hours": 0, "closes_hours": 9, "code": "WAVE", **keys}


@pytest.fixture
def timeline(make_lab, tmp_path):
    return lambda **keys: make_lab(study=write_timeline(tmp_path, **keys))


def test_passing_a_slider_check_in_every_round_raises_no_flag_and_the_item_stays_hidden(timeline):
    questions = {"check": SLIDER | {"expect": 7}}
    lab = timeline(timeline=["r"], lists=ITEMS, steps={"r": repeat("q"), "q": ask("check")}, questions=questions)
    ann = lab.visitor().go_to("q")
    while ann.page.step:
        assert "item" not in ann.page.data
        ann.post({"answer_check": "7"})
    assert lab.table("participants")[0]["flags"] == "unusual_id fast_study"


def test_a_value_that_ones_own_pool_lacks_was_not_picked(timeline, tmp_path):
    (tmp_path / "all.csv").write_text("id,text,gender\n1,A,man\n2,B,woman")
    (tmp_path / "men.csv").write_text("id,text,gender\n1,A,man")
    show = {"kind": "show", "stimuli": "all", "pick": True, "variants": [{"when": {"f": ["b"]}, "stimuli": "men"}]}
    lab = timeline(factors=AB, stimuli={name: {"file": f"{name}.csv"} for name in ("all", "men")}, steps={"s": show})
    for name in "xy":
        lab.visitor(name).go_to("finished")
    assert [row["s.picked_gender_woman"] for row in lab.table("measures") if row["condition"] == "b"] == ["0.0"]


def test_the_iats_order_is_that_of_the_iat_whose_d_stands_beside_it(timeline):
    lab = timeline(timeline=["main"], waves=[wave("later")], steps={"later": IAT, "main": IAT})
    people = enrol_many(lab, 8)
    starts = {
        row.participant_id: "R" if "target_a" in row.details["right"] else "L"
        for row in lab.rows(TimedBlock)
        if row.number == 1
    }
    assert [row["iat_order"][0] for row in lab.table("participants")] == [starts[person.id] for person in people]


def test_everyone_is_told_their_own_number_of_rounds(timeline):
    rounds = repeat("page", rounds=1, variants=[{"when": {"f": ["b"]}, "rounds": 3}])
    steps = {"hello": TEXT | {"text": "Do {rounds} rounds."}, "r": rounds, "page": TEXT}
    lab = timeline(
        timeline=["hello", "r"], factors=AB, lists=ITEMS, steps=steps, text={"consent": "Of {rounds} rounds."}
    )
    for name in "xy":
        visitor = lab.visitor(name).arrive()
        assert "Of 1–3 rounds." in visitor.page.html
        visitor.go_to("hello")
        rounds = {"a": 1, "b": 3}[lab.rows(Participant)[-1].condition]
        assert f"Do {rounds} rounds." in visitor.page.html


def test_a_choice_is_a_measure_wherever_it_is_asked_once(timeline):
    steps = {"one": repeat("q", rounds=1), "many": repeat("q"), "q": ask("yes")}
    lab = timeline(timeline=["one"], waves=[wave("many")], lists=ITEMS, steps=steps, questions={"yes": YES})
    lab.visitor().go_to("finished").person.come_back()
    assert [row["q.yes"] for row in lab.table("measures")] == [lab.table("answers")[0]["answer"], ""]


def test_someone_who_skips_a_search_skips_its_practice(timeline):
    search = {"kind": "search", "searches": ["web"], "practice_term": "x", "when": {"q.yes": ["Yes"]}}
    steps = {"q": ask("yes"), "r": repeat("find", "page"), "find": search, "page": TEXT}
    lab = timeline(timeline=["q", "r"], lists=ITEMS, searches=SEARCHES, steps=steps, questions={"yes": YES})
    for answer, following in (("Yes", "find-0-1"), ("No", "page-1-1")):
        visitor = lab.visitor(answer).go_to("q")
        visitor.post({"answer_yes": answer})
        assert visitor.page.step == following


def test_orders_are_balanced_over_the_steps_that_a_condition_has_and_stimuli_within_each_wave(timeline, tmp_path):
    (tmp_path / "pool.csv").write_text("id,text\n" + "".join(f"{n},T\n" for n in range(5)))
    steps = {"o": {"kind": "order", "steps": list("uvwxyz")}, **dict.fromkeys("uvwxy", TEXT)}
    steps |= {"z": TEXT | {"when": {"f": ["b"]}}, "s": {"kind": "show", "stimuli": "pool", "draw": [{"count": 1}]}}
    lab = timeline(
        timeline=["o", "s"], waves=[wave("s")], factors=AB, stimuli={"pool": {"file": "pool.csv"}}, steps=steps
    )
    group = [person.dealt for person in enrol_many(lab, 20) if person.condition == "a"]
    assert Counter(hands["order:o"][0][0] for hands in group) == dict.fromkeys("uvwxy", 2)
    assert Counter(hands["stimuli:s:1/0"][0] for hands in group) == dict.fromkeys("01234", 2)


def test_sona_can_credit_whoever_ends_a_later_wave(timeline):
    url = "https://sona.example.org/?code={id}"
    lab = timeline(
        timeline=["page"],
        waves=[wave("q", return_url=url)],
        steps={"page": TEXT, "q": ask("yes")},
        questions={"yes": YES | {"expect": "Yes", "on_fail": "end"}},
        recruitment={"recruiter": "sona", "return_urls": {"finished": url, "screened_out": url}},
    )
    for name, sign_up, answer in (("111", {"survey_code": "333"}, "No"), ("222", {}, "Yes")):
        visitor = lab.visitor(name).go_to("finished")
        visitor.get("/follow-up", **sign_up)
        visitor.get(f"/resume/{lab.rows(Participant)[-1].token}")
        assert ("?code=333" in visitor.post({"answer_yes": answer}).text) == (answer == "No")
    lists = pasted_lists(lab)
    assert (lists["screened-out-2"], lists["unsigned"]) == ("333", "222")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"text": {"second_part_note": "On {topic}."}}, "text.second_part_note: {topic} means nothing here"),
        (
            {"waves": [wave("later")], "steps": {"later": TEXT | {"when": {"q.yes": ["Yes"]}}}},
            "waves[1].timeline: every",
        ),
        (
            {
                "steps": {"r": repeat("again"), "again": ask("yes")},
                "timeline": ["q", "r"],
                "analysis": {"covariates": ["again.yes"]},
            },
            "analysis.covariates: again.yes is a choice in each round",
        ),
    ],
)
def test_what_would_mislead_or_pay_for_nothing_is_refused(keys, problem):
    factors = [{"id": "f", "levels": [{"id": key, "label": key, "values": {"topic": key}} for key in "ab"]}]
    least = {"timeline": ["q"], "factors": factors, "lists": ITEMS, "questions": {"yes": YES}}
    with pytest.raises(StudyError) as caught:
        parse_study(timeline_source(**least | keys | {"steps": {"q": ask("yes")} | keys.get("steps", {})}))
    assert str(caught.value.mistakes[0]).startswith(problem)
