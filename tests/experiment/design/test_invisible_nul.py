import pytest

from experiment.design.loading import read_study
from experiment.spec import StudyError
from tests.studies import write_example


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"stimuli.lines": {"file": "lines.csv"}}, "stimuli.lines"),
        ({"questions.women.prompt": "a\0b"}, "questions.women.prompt"),
        ({"questions.sex.options.0": "a\0b"}, "questions.sex.options"),
        ({"factors.0.levels.1.label": "a\0b"}, "factors[1].levels[2].label"),
        ({"text.consent": "a\0b"}, "text.consent"),
    ],
)
def test_a_nul_is_named_wherever_it_stands(tmp_path, changes, place):
    path = write_example(tmp_path, "grid", changes)
    (path.parent / "lines.csv").write_text("id,text\nfirst,A whole sentence\nsecond,a\0b\n")
    with pytest.raises(StudyError) as caught:
        read_study(path)
    (mistake,) = caught.value.mistakes
    assert str(mistake) == f"{place}: 'a\\x00b' has an invisible NUL character; type it again"
