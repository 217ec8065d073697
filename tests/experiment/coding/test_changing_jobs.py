import pytest

from experiment.coding.sources import add_categories
from experiment.spec import StudyError
from tests.studies import write_example


def test_a_job_with_items_cannot_change_even_before_anyone_takes_part(make_lab, tmp_path):
    lab = make_lab(study=write_example(tmp_path, "gender"))
    (question,) = lab.study.coding["categories"].questions
    with lab.inside():
        add_categories(b"nurse", "list.txt")
    with pytest.raises(StudyError, match=f"already have items.*\n  questions.{question}.left"):
        make_lab(study=write_example(tmp_path, "gender", {f"questions.{question}.left": "Old"}))
    assert (
        make_lab(study=write_example(tmp_path, "gender", {"steps.rounds.rounds": 3})).study.steps["rounds"].rounds == 3
    )
