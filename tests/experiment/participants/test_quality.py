import json

import pytest

from experiment.steps.iat import simulated
from experiment.storage.models import Participant
from tests.studies import only


@pytest.fixture
def lab(make_lab):
    return make_lab({**only("news"), "steps.rounds.rounds": 3}).rehearsal()


def with_trials(change):
    def fields(visitor):
        text, _ = simulated.block_result(
            visitor.person.mind, json.loads(visitor.page.data["plan"]), incompatible=False, attempt="a"
        )
        result, plan = json.loads(text), json.loads(visitor.page.data["plan"])["trials"]
        for trial, planned in zip(result["trials"], plan, strict=True):
            trial |= {"first_side": planned["side"], "latency_ms": trial["first_latency_ms"]} | change(planned)
        return {"result": json.dumps(result)}

    return fields


CARELESS = {
    "repeated_upload": ("upload", lambda _: {"text": "The same long passage, every time.", "clicked": "1"}),
    "short_texts": ("upload", lambda visitor: {"text": visitor.page.step, "clicked": "1"}),
    "one_rating": ("rating", lambda _: {"answer_rating": "0"}),
    "fast_iat": ("iat", with_trials(lambda _: {"first_latency_ms": 200, "latency_ms": 200})),
    "iat_errors": ("iat", with_trials(lambda _: {"first_side": "left"})),
    "lost_focus": ("iat", with_trials(lambda _: {"lost_focus": True})),
}


@pytest.mark.parametrize("flag", CARELESS)
def test_each_kind_of_carelessness_raises_its_flag_and_excludes_nobody(lab, flag):
    kind, fields = CARELESS[flag]
    ann = lab.visitor("simulated-ann").wait(0).arrive()
    while ann.page.step:
        if ann.page.step.startswith(kind):
            if kind == "iat":
                ann.post({"attempt": "a"}, path="/study/start")
            ann.wait(0.01).post(fields(ann))
        else:
            ann.page = ann.person.answer(ann.page)
    (row,) = lab.table("participants")
    assert (row["flags"], row["excluded"], row["status"]) == (flag, "0", "completed")
    assert "1 found" in lab.experimenter().get("/console/participants", only="flagged").text


def test_rushing_is_flagged_and_care_is_not(lab):
    lab.visitor("simulated-careful").wait(0).go_to("finished")
    rushed = lab.visitor("simulated-rushed").wait(0).arrive()
    while rushed.page.step:
        if rushed.page.step.startswith("upload"):
            rushed.wait(7 / 3600).post({"clicked": "1", "text": f"The first passage for {rushed.page.step}"})
            rushed.wait(0.02 * rushed.page.step.startswith("rating"))  # a slow rating does not make up for it
        else:
            rushed.page = rushed.person.answer(rushed.page)
    assert [person.flags for person in lab.rows(Participant)] == ["", "rushed_rounds"]
