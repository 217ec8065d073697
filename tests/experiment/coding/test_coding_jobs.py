"""Jobs that a study file declares for itself."""

import re
from collections import defaultdict
from statistics import fmean

import frictionless
import pytest

from experiment.coding.importing import import_labels
from experiment.coding.sources import add_categories, add_faces
from experiment.design.loading import parse_study
from experiment.operations.withdrawal import withdraw
from experiment.settings import SetupError
from experiment.simulation.rehearsal import rehearse
from experiment.spec import StudyError
from experiment.storage.coding_models import Item
from experiment.storage.models import Participant
from iat.tables import TableError
from tests.coders import LOOKS, QUESTIONS, Coder, coded_study, find, link, picture
from tests.studies import factor, timeline_source, write_example, write_timeline


@pytest.fixture
def study(make_lab, tmp_path):
    return lambda *jobs, **keys: make_lab(study=write_timeline(tmp_path, **coded_study(*jobs, **keys)))


def answer(lab, job, name, **answers):
    coder = Coder(lab, link(lab, job), name).go_on()
    assert coder.post(**{f"answer_{key}": value for key, value in answers.items()}).status_code == 200
    return coder


def coded(lab, *columns):
    return [tuple(row[column] for column in columns) for row in lab.table("uploads")]


def table(*rows):
    return "\n".join(["job,item,coder,question,label", *rows]).encode()


def test_a_tie_brings_one_more_coder_who_counts_in_the_mean(study):
    lab, columns = study(), ("looks_age", "looks_place")
    find(lab, "ann", picture(0))
    answer(lab, "looks", "a", age="30", place="Indoors")
    assert coded(lab, *columns) == [("", "")]
    answer(lab, "looks", "b", age="40", place="Outdoors")
    assert coded(lab, *columns) == [("35.0", "")]
    answer(lab, "looks", "c", age="80", place="Outdoors")
    assert coded(lab, *columns) == [("50.0", "Outdoors")]
    assert [(row["find.looks_age"], row["find.looks_place"]) for row in lab.table("measures")] == [("50.0", "Outdoors")]
    assert [(row["question"], row["label"]) for row in lab.table("labels")][:2] == [
        ("age", "30.0"),
        ("place", "Indoors"),
    ]
    assert [row["valid"] for row in lab.table("labels")] == ["1"] * 6
    assert Coder(lab, link(lab, "looks"), "d").visitor.notice == "no_work"
    page = lab.experimenter().get("/console/coding/looks").text
    assert re.findall(r"<dd>(.*?)</dd>", page)[-2:] == ["10.00", "0%"]
    assert re.findall(r"<td>([\d.]+)</td><td>(\d+)%", page) == [("30.00", "0"), ("25.00", "50"), ("45.00", "50")]


def test_a_declined_number_is_in_no_mean_and_a_missing_answer_is_refused(study):
    lab = study()
    find(lab, "ann", picture(0))
    assert Coder(lab, link(lab, "looks"), "a").go_on().post(answer_age="30").status_code == 422
    answer(lab, "looks", "a", place="Indoors")
    answer(lab, "looks", "b", age="41", place="Indoors")
    assert coded(lab, "looks_age", "looks_place") == [("41.0", "Indoors")]
    assert [item.state for item in lab.rows(Item)] == ["settled"]


def test_undo_a_report_and_voiding_take_all_of_a_coders_answers(study):
    lab = study()
    find(lab, "ann", picture(0))
    coder = answer(lab, "looks", "a", age="30", place="Indoors")
    coder.undo()
    assert lab.table("labels") == []
    coder.report(1)
    assert [(row["question"], row["not_valid_because"]) for row in lab.table("labels")] == [("", "report")]
    coder.undo()
    coder.post(answer_age="30", answer_place="Indoors")
    coder.post(answer_check="Slow")
    assert [row["not_valid_because"] for row in lab.table("labels")] == ["failed_check"] * 2


def test_two_jobs_label_one_step_and_both_forget_a_withdrawn_upload(study):
    lab = study({"looks": LOOKS | {"coders": 1}, "scene": {"of": "find", "questions": ["place"], "coders": 1}})
    for name, number in (("ann", 0), ("bob", 0)):
        find(lab, name, picture(number))
    answer(lab, "looks", "a", age="30", place="Indoors")
    assert 'value="Outdoors" aria-keyshortcuts="2"' in Coder(lab, link(lab, "scene"), "a").go_on().page.html
    answer(lab, "scene", "a", place="Outdoors")
    for person, left in zip(lab.rows(Participant), (1, 0), strict=True):
        with lab.inside():
            withdraw(person.token)
        assert coded(lab, "looks_place", "scene_place") == [("Indoors", "Outdoors")] * left
        assert (len(lab.rows(Item)), len(lab.table("labels"))) == (2 * left, 3 * left)


def test_a_job_takes_only_its_own_step_and_does_so_in_every_wave(study):
    search = coded_study()["steps"]["find"]
    wave = {"timeline": ["find"], "code": "SECOND"}
    lab = study(steps={"find": search, "other": search}, waves=[wave])
    rehearse(lab.app, 4, seed=1)
    uploads = lab.table("uploads")
    assert {(row["wave"], row["step"], bool(row["looks_age"]), bool(row["upload_item"])) for row in uploads} == {
        ("1", "find", True, True),
        ("1", "other", False, False),
        ("2", "find", True, True),
    }
    expected = {(row["participant"], row["wave"]): row["looks_age"] for row in uploads if row["step"] == "find"}
    assert {(row["participant"], row["wave"]): row["find.looks_age"] for row in lab.table("measures")} == expected


def test_the_bundled_age_study_is_coded_from_rehearsal_to_export(make_lab, tmp_path):
    lab = make_lab(study=write_example(tmp_path, "age"))
    rehearse(lab.app, 6, seed=1)
    given, rounds = defaultdict(list), defaultdict(list)
    for row in lab.table("labels"):
        if row["valid"] == "1":
            given[row["item"], row["question"]].append(float(row["label"]))
    for row in lab.table("uploads"):
        if row["condition"] == "job":
            generated = given[row["upload_item"], "generated"]
            assert len(generated) == (2 if generated[0] == generated[1] else 3)
            assert float(row["pictures_generated"]) == round(fmean(generated))
            assert float(row["pictures_looks"]) == pytest.approx(fmean(given[row["upload_item"], "looks"]))
            rounds[row["participant"]].append(float(row["pictures_looks"]))
        else:
            assert row["upload_item"] == row["pictures_looks"] == ""
    assert [len(each) for each in rounds.values()] == [4] * 3
    measured = {
        row["participant"]: float(cell) for row in lab.table("measures") if (cell := row["find.pictures_looks"])
    }
    assert measured == pytest.approx({person: fmean(each) for person, each in rounds.items()})
    report = frictionless.validate(lab.export() / "datapackage.json")
    assert report.valid, report.flatten(["message"])


def test_an_import_gathers_a_row_for_each_question(study):
    lab = study()
    find(lab, "ann", picture(0))
    ((item,),) = coded(lab, "upload_item")
    rows = [f"looks,{item},{cells}" for cells in ("x,age,20", "y,Place,indoors", "x,place,Indoors", "y,age,")]
    with lab.inside():
        for bad, cause in (
            ("z,age,20", "also need a row for place"),
            ("x,age,21", "another answer"),
            ("z,age,101", "from 0 to 100"),
            ("z,,20", "none of age, place"),
            ("z,place,Nowhere", "none of Indoors, Outdoors"),
        ):
            with pytest.raises(TableError, match=f"row 6, .*{cause}"):
                import_labels(table(*rows, f"looks,{item},{bad}"), dry_run=False)
        assert import_labels(table(*rows), dry_run=False).new == 2
    assert coded(lab, "looks_age", "looks_place") == [("20.0", "Indoors")]
    exported = lab.export() / "labels.csv"
    with lab.inside():
        assert import_labels(exported, dry_run=False).known == 2


def test_options_that_look_like_numbers_or_formulas_stay_as_they_are(study):
    options = ["<30", ">30", "=30", "-ish", "007"]
    band = {"kind": "choice", "prompt": "Age?", "options": options}
    lab = study({"bands": {"of": "find", "questions": ["band"], "coders": 5}}, questions={"band": band})
    find(lab, "ann", picture(0))
    for number, option in enumerate(options):
        answer(lab, "bands", f"coder{number}", band=option)
    assert [row["label"] for row in lab.table("labels")] == ["<30", ">30", "'=30", "'-ish", "007"]
    exported = lab.export() / "labels.csv"
    with lab.inside():
        assert import_labels(exported, dry_run=False).known == 5


def test_faces_and_categories_can_have_questions_of_their_own(study, tmp_path):
    usual = QUESTIONS["age"] | {"prompt": "How old is the usual {item}?"}
    jobs = {"crops": LOOKS | {"of": "faces"}, "words": {"of": "categories", "questions": ["usual"]}}
    lab = study(jobs, questions=QUESTIONS | {"usual": usual})
    (tmp_path / "0.jpg").write_bytes(picture(0))
    (tmp_path / "manifest.csv").write_text("face,category,path\nf,nurse,0.jpg")
    with lab.inside():
        add_faces(tmp_path / "manifest.csv")
        add_categories(b"<nurse>", "list.txt")
    assert "the usual &lt;nurse&gt;?" in Coder(lab, link(lab, "words"), "a").go_on().page.html
    for name, age in (("a", "30"), ("b", "33")):
        answer(lab, "crops", name, age=age, place="Indoors")
        answer(lab, "words", name, usual=age)
    assert [(row["crops_age"], row["crops_place"]) for row in lab.table("faces")] == [("31.5", "Indoors")]
    assert [row["mean"] for row in lab.table("judged_categories")] == ["31.5"]


def test_a_study_without_a_job_for_categories_says_what_to_add(study):
    with study().inside(), pytest.raises(SetupError, match='of = "categories"'):
        add_categories(b"nurse", "list.txt")


def test_a_job_can_be_added_to_a_study_with_participants_but_not_changed(study):
    find(study({}, questions={}), "ann", picture(0))
    study()
    lab = study({"looks": LOOKS | {"guidance": "Look closely.", "coders": 1, "batch": 3}})
    answer(lab, "looks", "a", age="30", place="Indoors")
    assert coded(lab, "looks_age") == [("30.0",)]
    for jobs, questions, key in (
        ({"looks": LOOKS | {"questions": ["place", "age"]}}, QUESTIONS, "coding.looks.questions"),
        ({}, QUESTIONS, "coding.looks.of"),
        ({"looks": LOOKS, "new": LOOKS}, QUESTIONS | {"age": QUESTIONS["age"] | {"max": 90}}, "questions.age.max"),
    ):
        with pytest.raises(StudyError, match=key):
            study(jobs, questions=questions)


def test_coders_pages_have_the_studys_words_language_and_direction(study):
    text = {"coder_agree": "אני מסכים", "coder_check_right": "למעלה", "coder_gender_options": "אישה | גבר"}
    lab = study(language="he", direction="rtl", text=text)
    find(lab, "ann", picture(0))
    coder = Coder(lab, link(lab, "looks"), "a")
    assert all(part in coder.page.html for part in ('lang="he"', 'dir="rtl"', text["coder_agree"]))
    coder.go_on("demographics").post(answer_gender="אישה")
    coder.post(answer_place="Indoors")
    coder.post(answer_check="למעלה")
    assert [(row["gender"], row["passed_check"]) for row in lab.table("coders")] == [("אישה", "1")]


@pytest.mark.parametrize(
    ("job", "question", "cause"),
    [
        ({"of": "lost"}, {}, "of: “lost” is not defined"),
        ({}, {"kind": "text", "options": None}, "“place” is a text question"),
        ({}, {"multiple": True}, "no majority settles"),
        ({}, {"expect": "Indoors"}, "has expect"),
        ({}, {"prompt": "Where is the {item}?"}, "the prompt of “place”: {item} means nothing"),
        ({"guidance": "See {round}."}, {}, "guidance: {round} means nothing"),
        ({"medium": "text"}, {}, "medium: nobody"),
        ({"when": {"arm": ["idle"]}}, {}, "when: nobody"),
        ({"of": "faces", "medium": "image"}, {}, "medium: only a job that labels uploads"),
        ({"keys": ["a", "b"]}, {}, "keys: only a job whose one question is a choice"),
        ({"questions": ["place"], "keys": ["a", "a"]}, {}, "a different one for each"),
        ({"questions": ["place"], "keys": ["a", "u"]}, {}, "“u” undoes"),
        ({"questions": ["place"], "replace": "Elsewhere"}, {}, "replace: “Elsewhere” is not defined"),
    ],
)
def test_check_names_a_jobs_mistake(job, question, cause):
    place = {key: value for key, value in (QUESTIONS["place"] | question).items() if value is not None}
    keys = coded_study({"looks": LOOKS | job}, questions=QUESTIONS | {"place": place})
    keys["steps"] = {
        "hello": {"kind": "text", "text": "Hello."},
        "find": keys["steps"]["find"] | {"when": {"arm": "busy"}},
    }
    with pytest.raises(StudyError, match=f"coding.looks.*{re.escape(cause)}"):
        parse_study(timeline_source(factors=[factor("arm", "busy", "idle")], **keys))


@pytest.mark.parametrize(
    ("jobs", "cause"),
    [
        ({"upload": LOOKS}, "another use for the column upload_age"),
        ({name: LOOKS | {"of": "faces"} for name in "ab"}, "only one job can label the faces"),
    ],
)
def test_check_refuses_jobs_that_would_clash(jobs, cause):
    with pytest.raises(StudyError, match=cause):
        parse_study(timeline_source(**coded_study(jobs)))
