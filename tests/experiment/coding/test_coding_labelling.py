import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from experiment.coding.steering import close_job
from experiment.operations.withdrawal import withdraw
from experiment.storage.coding_models import Lease
from experiment.storage.models import Participant
from tests.coders import Coder, F, M, N, hand_in, link, picture, results, standing
from tests.pictures import shows_two_colours


def test_fifty_coders_at_once_give_every_item_exactly_its_labels(images):
    lab = images(40, batch=4)

    def work(number):
        coder, rng = lab.coder(f"coder{number}").go_on(), Random(number)
        if number % 10 == 3 and coder.step == "item" and coder.label(M).go_on("check").step == "check":
            coder.post(answer_check="Left")
        coder.label_all(lambda _: rng.choice([F, F, M, N]))

    for start in (0, 50, 100):
        with ThreadPoolExecutor(50) as pool:
            list(pool.map(work, range(start, start + 50)))
    valid = defaultdict(list)
    for row in lab.table("labels"):
        assert row["not_valid_because"] in ("", "failed_check")
        if row["valid"] == "1":
            valid[row["item"]].append(row["label"])
    assert len(valid) == 40
    assert all(len(labels) == (2 if labels[0] == labels[1] else 3) for labels in valid.values())
    assert lab.rows(Lease) == []


def test_an_abandoned_lease_comes_back_and_its_late_answer_is_kept(images):
    lab = images(1)
    slow = lab.coder("slow").go_on()
    lab.coder("b").label(F)
    late = lab.coder("c")
    assert late.visitor.notice == "no_work"
    late.visitor.wait(1).get(lab.path, PROLIFIC_PID="c")
    late.label(F)
    left_open = slow.page
    assert slow.visitor.get(left_open.data["picture"]).status_code == 404
    assert slow.post(left_open, label=M).status_code == 200
    assert (standing(lab), results(lab)) == ([(F, "1"), (F, "1"), (M, "surplus")], [F])


def test_a_repeated_answer_or_undo_changes_nothing(images):
    lab = images(3)
    coder = lab.coder("a").go_on()
    first = coder.page
    coder.label(F)
    second = coder.page
    coder.post(page=first, label=M)
    assert (coder.page.step, standing(lab)) == (second.step, [(F, "1")])
    coder.undo()
    assert "undo" not in coder.page.html
    coder.post(page=first, label=F)
    assert standing(lab) == []
    coder.label(M)
    coder.post(undo=first.step.removeprefix("item-"))
    assert (coder.page.step, standing(lab)) == (second.step, [(M, "1")])


def test_the_last_answer_of_a_batch_can_be_undone_until_the_code_is_shown(images):
    lab = images(3, batch=2, code="THE-CODE")
    coder = lab.coder("a").label(F, F)
    assert "THE-CODE" not in coder.page.html
    coder.undo()
    last = coder.label(M).page
    assert "THE-CODE" in coder.go_on().page.html
    coder.post(page=last, undo=last.step.removeprefix("last-"))
    coder.post(page=last, step="finished")
    assert coder.has_code
    assert sorted(standing(lab)) == [(F, "1"), (M, "1")]
    link(lab, "images", more_batches=True)
    coder.post(page=last, step="finished")
    assert coder.label(F).go_on().has_code
    assert len(standing(lab)) == 3


def test_a_coder_opens_only_the_pictures_that_they_hold(images):
    lab = images(4)
    coder, other = lab.coder("a").go_on(), lab.coder("b").go_on()
    shown, preloaded = re.findall(r'<img [^>]*src="([^"]+)"', coder.page.html)
    page = coder.page
    assert all(shows_two_colours(coder.visitor.get(url).content) for url in (shown, preloaded))
    assert [visitor.get(shown).status_code for visitor in (other.visitor, lab.visitor("nobody"))] == [404, 404]
    coder.post(step="item-" + preloaded.rsplit("/", 1)[1], label=F)
    assert (coder.page.step, standing(lab)) == (page.step, [])
    assert coder.label(F).page.data["picture"] == preloaded
    assert coder.visitor.client.get(shown).status_code == 404
    coder.undo()
    assert coder.visitor.get(coder.page.data["picture"]).status_code == 200
    assert len(lab.rows(Lease)) == 4


def test_a_closed_job_takes_the_answer_in_hand_and_gives_the_code(images):
    lab = images(3)
    coder = lab.coder("a").go_on()
    with lab.inside():
        close_job("images")
    assert coder.label(F).go_on().has_code
    assert (standing(lab), lab.rows(Lease), lab.coder("b").visitor.notice) == ([(F, "1")], [], "no_work")


def test_a_second_tab_is_told_when_its_answer_is_not_taken_and_a_retry_is_not(images):
    lab = images(4, batch=4)
    coder = lab.coder("a").go_on("demographics")

    def told(page, **fields):
        assert coder.post(page=page, **fields).status_code == 200
        return "changed nothing" in coder.page.html

    about = coder.page
    assert [told(about, answer_age=age) for age in ("30", "30", "40")] == [False, False, True]
    first = coder.page
    assert [told(first, label=label) for label in (F, F, M)] == [False, False, True]
    assert told(first, report="1")
    second = coder.page
    check = coder.label(M).page
    assert [told(check, answer_check=word) for word in ("Up", "Up", "Slow")] == [False, False, True]
    assert told(first, label=M)
    assert [told(check, undo=page.step.removeprefix("item-")) for page in (first, second, second)] == [
        True,
        False,
        False,
    ]
    assert standing(lab) == [(F, "1")]


@pytest.mark.parametrize("cause", ["closed", "ran out"])
def test_a_batch_that_was_cut_short_can_be_resumed_up_to_its_size(images, cause):
    lab = images(2 if cause == "closed" else 1, batch=3)
    coder = lab.coder("a").go_on()
    if cause == "closed":
        with lab.inside():
            close_job("images")
    assert coder.label(F).go_on().has_code
    assert "Carry on" not in coder.page.html
    hand_in(lab, "bob", picture(7), picture(8))
    hand_in(lab, "cy", picture(9))
    coder = Coder(lab, link(lab, "images"), "a")
    assert (coder.has_code, "Carry on with this batch" in coder.page.html) == (True, True)
    coder.post()
    assert "Item 2 of at most 3" in coder.page.html
    assert coder.label_all(F).has_code
    assert (len(standing(lab)), coder.step) == (3, "")


def test_a_coder_who_found_nothing_to_label_gets_no_code_until_they_have(images):
    lab = images(1, code="THE-CODE")
    late = lab.coder("late").go_on("demographics")
    for name in "ab":
        lab.coder(name).label(F)
    assert "THE-CODE" not in late.go_on().page.html
    hand_in(lab, "bob", picture(7))
    late = lab.coder("late").label(M)
    with lab.inside():
        withdraw(lab.rows(Participant)[1].token)
    assert "THE-CODE" in late.go_on().page.html
