"""Each step is answered once, in order, and a bad answer changes nothing."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from experiment.common.refusals import BadAnswer
from experiment.design.loading import bundled
from experiment.spec.masks import mask
from experiment.steps.iat import simulated
from experiment.storage.database import db
from experiment.storage.models import Answer, Participant, TimedBlock, Upload
from tests.pictures import saved
from tests.studies import ROUNDS_ONLY, only

SLIDER = bundled().questions["rating"]


def test_the_steps_come_in_order_and_the_code_only_at_the_end(lab):
    ann, seen = lab.visitor().arrive(), []
    while ann.page.step:
        seen.append(ann.page.step.removesuffix("-1"))
        assert "CODE-finished" not in ann.page.html
        ann.page = ann.person.answer(ann.page)
    rounds = ["upload-0", "upload-1", "rating-1", "upload-2", "rating-2"]
    blocks = [f"iat-{number}" for number in range(1, 8)]
    assert seen == ["keyboard", "consent", "instructions-0", *rounds, *blocks, "demographics-0"]
    assert "https://app.prolific.com/submissions/complete?cc=CODE-finished" in ann.page.html


def test_a_failed_commit_gives_no_code_and_the_retry_works(lab):
    ann = lab.visitor().go_to("demographics")
    form = ann.page
    with lab.inside():
        engine = db.engine

    def fail(_connection):
        raise OperationalError("COMMIT", None, OSError("the disk failed"))

    event.listen(engine, "commit", fail)
    response = ann.post(page=form)
    event.remove(engine, "commit", fail)
    assert response.status_code == 503
    assert "CODE-finished" not in response.text
    assert lab.rows(Participant)[0].finished_at is None
    assert "CODE-finished" in ann.post(page=form).text


def test_no_page_before_the_debrief_gives_the_design_away(lab):
    giveaways = re.compile(r"news_text|neutral|\bcontrol\b|condition|compatible|bias|stereotyp|implicit", re.IGNORECASE)
    for name in "abcd":
        visitor = lab.visitor(name).arrive()
        engines = set()
        while visitor.page.step:
            assert not giveaways.search(visitor.page.html)
            engines |= set(re.findall(r"Open (Google \w+)", visitor.page.html))
            visitor.page = visitor.person.answer(visitor.page)
        assert len(engines) == 1
        assert not giveaways.search(visitor.page.html)


def test_a_step_cannot_be_skipped(lab):
    ann = lab.visitor().go_to("upload-1")
    for step in ("rating-1-1", "demographics-0-1", "finished-0-1", "nonsense", ""):
        assert ann.post({"step": step, "answer_rating": "0.5"}).status_code == 409
        assert ann.page.step == "upload-1-1"
    assert lab.ratings() == []


def test_a_second_answer_to_a_step_changes_nothing(lab):
    ann = lab.visitor().go_to("rating-1")
    form = ann.page
    ann.post({"answer_rating": "0.5"})
    assert "already saved" in ann.post({"answer_rating": "-1"}, page=form).text
    assert ann.page.step == "upload-2-1"
    assert [rating.answers for rating in lab.ratings()] == [{"rating": 0.5}]


def test_finishing_twice_finishes_once(lab):
    ann = lab.visitor().go_to("demographics")
    form = ann.page
    ann.post({"answer_age": "30"})
    first = lab.rows(Participant)[0]
    assert "CODE-finished" in ann.post({"answer_age": "40"}, page=form).text
    again = lab.rows(Participant)[0]
    assert (again.finished_at, lab.rows(Answer)[0].answers) == (
        first.finished_at,
        {"age": 30, "sex": None, "ethnicity": None},
    )


def test_simultaneous_copies_of_an_upload_store_one_row_and_one_file(make_lab):
    lab = make_lab(only("images"))
    ann = lab.visitor().go_to("upload-0")
    form = ann.page
    with ThreadPoolExecutor(6) as pool:
        responses = list(
            pool.map(lambda _: ann.client.post("/study", data=form.hidden, files={"image": saved()}), range(6))
        )
    assert sorted(response.status_code for response in responses) == [200] + [409] * 5
    assert len(lab.rows(Upload)) == len(lab.stored_files()) == 1


def test_a_bad_rating_is_refused_on_the_same_page(lab):
    ann = lab.visitor().go_to("rating-1")
    for rating in ("", " ", "NaN", "sNaN", "inf", "1.01", "-2", "0.005", "1e999999", "abc", "\0"):
        response = ann.post({"answer_rating": rating})
        assert (response.status_code, ann.page.step) == (422, "rating-1-1"), rating
        assert re.search(rf'id="error-{mask("answer_rating")}" role="alert">Please', response.text)
    assert lab.ratings() == []


def test_every_step_of_the_slider_is_taken_exactly():
    assert [SLIDER.parse(f"{step / 100:.2f}", "de") for step in range(-100, 101)] == [
        step / 100 for step in range(-100, 101)
    ]
    assert str(SLIDER.parse("-0.00", "en")) == "0.0"


@given(st.text() | st.floats().map(str) | st.from_regex(r"-?\d{0,3}\.?\d{0,40}(e-?\d{1,9})?", fullmatch=True))
def test_anything_is_either_a_rating_on_the_scale_or_refused(raw):
    try:
        rating = SLIDER.read({SLIDER.field: raw}, "en")
    except BadAnswer:
        return
    assert -1 <= rating <= 1
    assert rating == round(rating, 2)


def test_bad_demographics_keep_the_other_answers(lab):
    ann = lab.visitor().go_to("demographics")
    html = ann.post({mask("answer_age"): "abc", mask("answer_sex"): "Male"}).text
    assert 'value="abc"' in html
    assert re.search(r'value="Male" data-keep checked', html)
    assert "a number from 18 to 120" in html


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "Please paste"), (" \n\u200b", "Please paste"), ("x" * 20_001, "20,000 characters")],
    ids=range(3),
)
def test_a_bad_text_is_refused_and_kept(make_lab, text, message):
    lab = make_lab(only("news"))
    ann = lab.visitor().go_to("upload-1")
    response = ann.post({"text": text, "source": "https://example.org/a"})
    assert (response.status_code, ann.page.step) == (422, "upload-1-1")
    assert message in response.text
    assert f"\n{text}</textarea>" in unescape(response.text)
    assert 'value="https://example.org/a"' in response.text


def test_the_longest_text_counts_a_line_break_and_an_emoji_as_one_each(make_lab):
    lab = make_lab(only("news"))
    assert lab.visitor().go_to("upload-0").post({"text": "😀\r\n" * 10_000}).status_code == 200
    assert lab.rows(Upload)[0].text == "😀\n" * 10_000


def test_a_request_past_the_size_limit_gets_the_same_page(make_lab):
    ann = make_lab(only("images")).visitor().go_to("upload-1")
    response = ann.post(files={"image": bytes(33 * 2**20)})
    assert (response.status_code, ann.page.step) == (413, "upload-1-1")
    assert re.search(r'id="error-page" role="alert">That is too much', response.text)


def block_result(visitor):
    text, _ = simulated.block_result(
        visitor.person.mind, json.loads(visitor.page.data["plan"]), incompatible=False, attempt="a"
    )
    return json.loads(text)


def test_a_block_that_does_not_match_its_plan_is_refused(lab):
    ann = lab.visitor().go_to("iat-3")
    side = json.loads(ann.page.data["plan"])["trials"][0]["side"]
    good = block_result(ann)
    first, *rest = good["trials"]
    bad_trials = [
        rest,
        [first, *rest, first],
        [rest[0], first, *rest[1:]],
        [first | {"stimulus": 99}, *rest],
        [first | {"first_side": "up"}, *rest],
        [first | {"first_latency_ms": -1, "latency_ms": -1}, *rest],
        [first | {"first_latency_ms": 500, "latency_ms": 400}, *rest],
        [first | {"first_side": side, "first_latency_ms": 400, "latency_ms": 500}, *rest],
        [first | {"latency_ms": float("nan")}, *rest],
        [first | {"latency_ms": "500"}, *rest],
    ]
    for result in ("", "[]", "{", "[" * 5000, *(json.dumps(good | {"trials": trials}) for trials in bad_trials)):
        assert (ann.post({"result": result}).status_code, ann.page.step) == (422, "iat-3-1"), result
    assert lab.rows(TimedBlock)[2].responses is None
    assert ann.post({"result": json.dumps(good)}).status_code == 200


def test_the_server_decides_what_was_an_error_and_keeps_both_latencies(lab):
    ann = lab.visitor().go_to("iat-1")
    sides = [trial["side"] for trial in json.loads(ann.page.data["plan"])["trials"]]
    result = block_result(ann)
    result["trials"][0] |= {"first_side": sides[0], "first_latency_ms": 400.5, "latency_ms": 400.5, "error": True}
    result["trials"][1] |= {"first_side": sides[0], "first_latency_ms": 410, "latency_ms": 900.25, "error": False}
    ann.post({"result": json.dumps(result)})
    assert [(row["error"], row["first_latency_ms"], row["latency_ms"]) for row in lab.table("iat_trials")] == [
        ("0", "400.5", "400.5"),
        ("1", "410.0", "900.25"),
    ]


def test_a_restart_is_counted_and_a_repeated_request_is_not(lab):
    ann = lab.visitor().go_to("iat-3")
    plan = ann.page.data["plan"]
    for _ in range(2):
        assert ann.post({"attempt": "first"}, path="/study/start").status_code == 204
    assert "This part was interrupted" in ann.get("/study").text
    assert ann.page.data["plan"] == plan
    ann.go_to("finished")
    assert [row["attempts"] for row in lab.table("iat_blocks")] == ["1", "1", "2", "1", "1", "1", "1"]
    assert lab.table("participants")[0]["iat_restarts"] == "1"


def test_a_study_without_searches_or_iat_is_only_questions(make_lab):
    ann = make_lab(only() | ROUNDS_ONLY).visitor().arrive()
    assert ann.page.step == "consent"
    assert ann.go_to("instructions").post().status_code == 200
    assert ann.page.step == "rating-1-1"
    assert "What this study is about" in ann.go_to("finished").page.html
