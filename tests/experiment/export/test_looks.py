import pytest

from analysis.data.sources import load
from experiment.export.looks import looks, note_look
from experiment.participants.steering import set_target
from tests.server import run


def seen(lab):
    with lab.inside():
        return [look["finished"] for look in looks()]


def test_every_way_to_the_answers_is_a_look(lab, tmp_path, monkeypatch):
    for name, value in lab.settings.environment().items():
        monkeypatch.setenv(name, value)
    console = lab.experimenter()
    ways = [
        lambda: run(lab.settings, "export", "--out", tmp_path / "export"),
        lambda: run(lab.settings, "export", "--public", "--out", tmp_path / "open"),
        lambda: load(None),
        *(
            lambda name=name: console.get(f"/console/{name}")
            for name in ("export.zip", "open-data.zip", "authors-layout.csv")
        ),
    ]
    for number, look in enumerate(ways):
        lab.visitor(f"person{number}").go_to("finished")
        look()
    assert seen(lab) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("rehearsal", [False, True])
def test_a_look_counts_if_it_could_have_swayed_when_to_stop(lab, rehearsal):
    def look():
        with lab.inside():
            set_target(2)
            note_look()
            note_look()
        return seen(lab)

    found = [look()]
    for name in ("ann", "bob", "cat"):
        (lab.rehearsal() if rehearsal else lab).visitor(name).go_to("finished")
        found.append(look())
    assert found == ([[]] * 4 if rehearsal else [[], [1], [1], [1, 2]])
