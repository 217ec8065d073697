"""wide.csv, and the same answers in the open data and in the SPSS file."""

import pyreadstat
import pytest

from analysis.data.sources import load
from analysis.report.manuscript.variables import write_sav
from experiment.export.public.files import write_public
from experiment.simulation.rehearsal import rehearse
from tests.lab import read_csv
from tests.studies import write_timeline

ROWS = {"calm": "Calm", "sad": "Sad"}
PETS = ["Cat", "Dog", "Other"]
QUESTIONS = {
    "intro": {"kind": "note", "prompt": "Hello."},
    "age": {"kind": "number", "prompt": "Age?", "min": 18, "max": 120},
    "pets": {"kind": "choice", "prompt": "Pets?", "options": PETS, "multiple": True, "write_in": ["Other"]},
    "home": {"kind": "choice", "prompt": "Home?", "options": ["=Town", "Farm"], "optional": True},
    "mood": {
        "kind": "likert",
        "prompt": "Mood?",
        "options": ["No", "A bit", "Yes"],
        "statements": ROWS,
        "reverse": ["sad"],
    },
    "where": {"kind": "likert", "prompt": "Where?", "options": ["In", "Out"], "statements": ROWS, "multiple": True},
    "order": {"kind": "rank", "prompt": "Order?", "statements": ROWS},
    "why": {"kind": "text", "prompt": "Why?"},
    "more": {"kind": "text", "prompt": "More?", "statements": ROWS},
    "liking": {"kind": "choice", "prompt": "{item}?", "options": ["Bad", "Good"], "values": [-1, 1]},
}
ESSAY = "=" + "語" * 19_000


@pytest.fixture
def lab(make_lab, tmp_path):
    steps = {
        "about": {"kind": "questions", "questions": [key for key in QUESTIONS if key != "liking"]},
        "loop": {"kind": "repeat", "over": "fruit", "steps": ["rate"]},
        "rate": {"kind": "questions", "questions": ["liking"]},
    }
    waves = [{"timeline": ["loop"], "code": "CODE-later", "minutes": 1}]
    keys = {"timeline": ["about", "loop"], "lists": {"fruit": ["fig", "kiwi"]}, "waves": waves}
    return make_lab(study=write_timeline(tmp_path, questions=QUESTIONS, steps=steps, **keys))


def test_each_answer_has_its_column_and_the_spss_file_has_it_with_labels(lab, tmp_path):
    ann = lab.visitor().go_to("about")
    typed = {"age": "30", "pets.0": "Cat", "pets.2": "Other", "pets.TEXT2": "A newt", "why": ESSAY}
    typed |= {"mood.calm": "A bit", "mood.sad": "Yes", "where.calm.1": "Out", "where.sad.0": "In", "where.sad.1": "Out"}
    typed |= {"order.calm": "2", "order.sad": "1", "more.calm": "é" * 300, "more.sad": "007"}
    ann.post({f"answer_{key}": value for key, value in typed.items()})
    ann.post({"answer_liking": "Bad"})
    ann.post({"answer_liking": "Good"})
    lab.visitor("bob").go_to("about")
    folder = lab.export()
    row, empty = ({key: cell for key, cell in each.items() if "." in key} for each in read_csv(folder / "wide.csv"))
    first, second = (each["item"] for each in read_csv(folder / "rounds.csv"))
    about = {"age": "30", "pets.1": "1", "pets.2": "0", "pets.3": "1", "pets.3.text": "A newt", "home": ""}
    about |= {"mood.calm": "2", "mood.sad": "3", "where.calm.1": "0", "where.calm.2": "1", "where.sad.1": "1"}
    about |= {"where.sad.2": "1", "order.calm": "2", "order.sad": "1", "why": f"'{ESSAY}"}
    about |= {"more.calm": "é" * 300, "more.sad": "007"}
    rounds = {
        "loop.item.round1": first,
        "rate.liking.round1": "-1",
        "loop.item.round2": second,
        "rate.liking.round2": "1",
    }
    expected = {f"about.{key}": cell for key, cell in about.items()} | rounds | {f"{key}.wave2": "" for key in rounds}
    assert [(key, cell.removesuffix(".0")) for key, cell in row.items()] == list(expected.items())
    assert set(empty.values()) == {""}
    assert "| `about.pets.2` | number | Wave 1. 1 if “Dog” was chosen" in (folder / "codebook.md").read_text("utf-8")

    write_sav(load(folder), tmp_path / "analysis.sav")
    frame, meta = pyreadstat.read_sav(tmp_path / "analysis.sav")
    assert set(expected) <= set(frame.columns)
    hers = frame[frame["about.age"] == 30].iloc[0]
    shown = {name: labels.get(hers[name]) for name, labels in meta.variable_value_labels.items()}
    assert [shown[name] for name in ("about.pets.1", "about.mood.sad", "rate.liking.round1")] == [
        "Chosen",
        "Yes",
        "Bad",
    ]
    assert list(hers[["about.pets.3.text", "about.more.calm", "about.more.sad"]]) == ["A newt", "é" * 300, "007"]
    assert hers["about.why"] == ESSAY[:10_667]
    assert "Sad" in meta.column_names_to_labels["about.mood.sad"]


def test_the_open_data_has_it_as_coarsened_as_answers_csv_and_without_written_text(lab, tmp_path):
    rehearse(lab.app, 12, seed=1)
    with lab.inside():
        write_public(tmp_path / "open", omit=["pets", "order"])
    rows = {row["participant"]: row for row in read_csv(tmp_path / "open" / "wide.csv")}
    answers = read_csv(tmp_path / "open" / "answers.csv")
    assert len(rows) == 12
    assert {row["question"] for row in answers} >= {"age", "mood", "liking"}
    for each in (row for row in answers if row["question"] in ("age", "mood", "liking")):
        places = each["statement"], each["round"] and f"round{each['round']}", "wave2" * (each["wave"] == "2")
        name = ".".join(filter(None, [each["step"], each["question"], *places]))
        assert rows[each["participant"]][name] == each["value"]
    assert len({row["about.age"] for row in rows.values()} - {""}) <= 2
    omitted = {
        cell for row in rows.values() for key, cell in row.items() if key.startswith(("about.pets", "about.order"))
    }
    assert omitted == {""}
    private = {"about.why", "about.more.calm", "about.pets.3.text", "consented_at"}
    assert private <= set(lab.table("wide")[0])
    assert not private & set(next(iter(rows.values())))
