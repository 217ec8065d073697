import json

import pytest

from experiment.coding.sources import add_categories
from experiment.operations.withdrawal import withdraw
from experiment.settings import SetupError
from experiment.simulation.rehearsal import rehearse
from experiment.storage.coding_models import Item, Label
from experiment.storage.models import Participant
from tests.coders import Coder, F, M, N, hand_in, link, picture, results
from tests.studies import only


def test_identical_images_are_labelled_once_and_go_with_the_last_upload(images):
    lab = images(2)
    for name in "ab":
        lab.coder(name).label_all(M)
    hand_in(lab, "bob", picture(0))
    assert (results(lab), lab.coder("c").visitor.notice) == ([M] * 3, "no_work")
    for person, left in zip(lab.rows(Participant), (1, 0), strict=True):
        with lab.inside():
            withdraw(person.token)
        assert (results(lab), len(lab.rows(Item)), len(lab.rows(Label))) == ([M] * left, left, 2 * left)


def test_a_withdrawal_does_not_stop_the_coder_who_holds_the_upload(images):
    lab = images(2)
    coder = lab.coder("a").label(F)
    hand_in(lab, "bob", picture(7))
    with lab.inside():
        withdraw(lab.rows(Participant)[0].token)
    assert coder.label(F).step == "item"
    assert lab.rows(Label) == []


def test_a_text_is_shown_as_text_with_its_occupation_and_nothing_else(make_lab):
    lab = make_lab(only("news"))
    hand_in(lab, "ann", "<b>She</b> said so.", "<b>She</b> said so.")
    coder, rounds = Coder(lab, link(lab, "texts"), "a").go_on(), lab.table("ratings")
    assert "&lt;b&gt;She&lt;/b&gt; said so." in coder.page.html
    assert rounds[0]["participant"] not in coder.page.html
    assert coder.post(label="2").status_code == 422
    seen = []
    coder.label_all(lambda _: seen.append(coder.page.data["subject"]) or F)
    assert sorted(seen) == sorted(row["item"] for row in rounds)


def test_a_rehearsal_ends_fully_labelled_without_controls_or_practice(make_lab):
    lab = make_lab({"steps.rounds.rounds": 4})
    outcome = rehearse(lab.app, 8, seed=1)
    folder, rounds, labels = lab.export(), lab.table("ratings"), lab.table("labels")
    coded = [row for row in rounds if row["condition"] != "control"]
    assert {row["item"] for row in labels} == {row["upload_item"] for row in coded}
    assert {(row["upload_item"], row["upload_label"]) for row in rounds if row not in coded} == {("", "")}
    assert {item.needed for item in lab.rows(Item)} == {0}
    assert {row["simulated"] for row in labels} == {"1"}
    assert outcome.coded.labels == len(labels)
    said = {"She": F, "They": N, "He": M}
    texts = [row for row in coded if row["medium"] == "text"]
    assert sum(said[row["upload_text"].split()[-4]] == row["upload_label"] for row in texts) >= len(texts) - 1
    assert not any(b"simulated-coder" in path.read_bytes() for path in folder.glob("*.*"))
    assert json.loads((folder / "export.json").read_text())["simulated"]
    layout = lab.experimenter().get("/console/authors-layout.csv").text.splitlines()
    place = layout[0].split(",").index("gender_num")
    assert [line.split(",")[place] for line in layout[1:]] == [row["upload_label"] for row in rounds]


def test_simulated_coders_are_not_mixed_with_real_ones(lab):
    with lab.inside():
        add_categories(b"nurse", "list.txt")
    Coder(lab, link(lab, "categories"), "a").label("0.5")
    with pytest.raises(SetupError, match="real coders"):
        rehearse(lab.app, 1, seed=1)
