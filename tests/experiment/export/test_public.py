import io
import json
import re
import tomllib
import zipfile
from collections import Counter
from dataclasses import replace

import frictionless
import pytest

from experiment.design.loading import parse_study
from experiment.export import bundle
from experiment.export.public.files import write_public
from experiment.operations.withdrawal import request_withdrawal
from experiment.settings import SetupError
from experiment.storage.coding_models import Coder as StoredCoder
from experiment.storage.models import Participant, Upload
from experiment.storage.tidy import Column, Table
from tests.coders import Coder, link
from tests.lab import read_csv
from tests.server import run
from tests.studies import factor, sona, write_study, write_timeline

SONA = "https://uni.sona-systems.com/webstudy_credit.aspx?credit_token=TOKEN123&survey_code={id}"
AGES = [21, 22, 23, 24, 29, 31, 33, 35, 36, 38, 47, 93]
QUESTIONS = {
    "mood": {"kind": "slider", "prompt": "Mood?", "min": 0, "max": 100, "left": "Low", "right": "High"},
    "age": {"kind": "number", "prompt": "Age?", "min": 18, "max": 120},
    "sex": {"kind": "choice", "prompt": "Sex?", "options": ["Female", "Male", "Another"], "stable": True},
    "speaks": {"kind": "choice", "prompt": "?", "options": ["English", "Manx"], "multiple": True, "stable": True},
    "remark": {"kind": "text", "prompt": "Anything else?"},
}


def publish(lab, **choices):
    with lab.inside():
        return lab.scratch / "open", write_public(lab.scratch / "open", **choices)


def text_of(folder):
    return "\n".join(path.read_text(encoding="utf-8") for path in folder.iterdir())


@pytest.fixture
def survey(make_lab, tmp_path):
    def make(**analysis):
        plan = {
            "outcomes": [{"id": "mood", "label": "mood", "measure": "ask.mood"}],
            "contrasts": [{"id": "ab", "factor": "arm", "first": "a", "second": "b"}],
            "primary": [{"outcome": "mood", "contrast": "ab"}],
        }
        steps = {"ask": {"kind": "questions", "questions": list(QUESTIONS)}}
        study = {"factors": [factor("arm", "a", "b")], "steps": steps, "questions": QUESTIONS}
        lab = make_lab(study=write_timeline(tmp_path, analysis=plan | analysis, **study))
        for number, age in enumerate(AGES):
            sex = "Another" if age == 93 else ["Female", "Male"][number % 2]
            answers = {"mood": number, "age": age, "sex": sex, "speaks.0": "on", "remark": "I live at 4 Elm Road"}
            answers |= {"speaks.1": "on"} if age == 47 else {}
            lab.visitor(f"n{number}").go_to("ask").post({f"answer_{key}": value for key, value in answers.items()})
        return lab

    return make


def by_mood(folder, column):
    return [row[column] for row in sorted(read_csv(folder / "measures.csv"), key=lambda row: float(row["ask.mood"]))]


def test_nothing_that_identifies_or_unlocks_is_in_any_file(make_lab, tmp_path):
    changes = {
        **sona(SONA, SONA),
        "text.debrief": "Your code is CODE-finished. Write to the test team.",
        "questions.ethnicity": None,
        "questions.failed_checks": {"kind": "text", "prompt": "Where do you live?", "optional": True},
        "steps.demographics.questions.2": "failed_checks",
    }
    make_lab(changes | {"recruitment.codes.closed": "OLD-CODE"})
    path = write_study(tmp_path, changes)
    path.write_text(path.read_text() + "\n# the password is hunter2\n")
    lab = make_lab(study=path)
    for number in range(4):
        lab.visitor(f"recruit{number}").go_to("demographics").post({"answer_failed_checks": "4 Elm Road"})
    for name in ("first", "second"):
        Coder(lab, link(lab, "images"), name).label_all("1")
    with lab.inside() as session:
        person = session.query(Participant).first()
        person.exclusion_reason, person.recruiter_demographics = "my cousin", {"nationality": "Tuvalu"}
        session.commit()

    full, (folder, _) = lab.export(), publish(lab)
    secrets = ["the test team", "4 Elm Road", "my cousin", "Tuvalu"]
    assert all(secret in "".join(each.read_text() for each in full.glob("*.*")) for secret in secrets)
    secrets += ["CODE-", "OLD-CODE", "TOKEN123", "hunter2"]
    secrets += [each for row in lab.rows(Participant) for each in (row.pseudonym, row.recruiter_id, row.study_hash)]
    secrets += [each for row in lab.rows(Upload) for each in (row.hash, row.text, row.source_url) if each]
    secrets += [row.pseudonym for row in lab.rows(StoredCoder)]
    assert [secret for secret in secrets if secret in text_of(folder)] == []
    assert not re.search(r"\d\d:\d\d:\d\d", text_of(folder))
    assert "assignment_block" not in read_csv(folder / "participants.csv")[0]
    assert frictionless.validate(folder / "datapackage.json").valid
    assert parse_study((folder / "study.toml").read_text()).analysis == lab.study.analysis
    labelled = {row["item"] for row in read_csv(folder / "labels.csv")}
    assert labelled
    assert labelled == {row["upload_item"] for row in read_csv(folder / "ratings.csv") if row["upload_label"]}


def test_a_column_or_table_that_is_added_later_stays_out(lab, monkeypatch):
    lab.visitor().go_to("finished")
    known, added = bundle.tables, Column("address", "string", "New.", lambda _: "10.1.2.3")

    def more(study):
        tables = [replace(table, columns=[*table.columns, added]) for table in known(study)]
        return [*tables, Table("visits", "New.", (), tables[0].columns, tables[0].rows)]

    monkeypatch.setattr(bundle, "tables", more)
    folder, _ = publish(lab)
    assert "10.1.2.3" not in text_of(folder)
    assert "| `visits.csv` | the whole table |" in (folder / "README.md").read_text()


def test_people_get_new_ids_in_a_new_order_and_keep_their_own_rows(survey):
    lab = survey()
    folder, _ = publish(lab)
    rows = read_csv(folder / "measures.csv")
    assert [row["participant"] for row in rows] == [f"P{number:02}" for number in range(1, 13)]
    assert [float(row["ask.mood"]) for row in rows] != list(range(12))
    assert by_mood(folder, "condition") == by_mood(lab.export(), "condition")
    answers = {
        row["participant"]: row["value"] for row in read_csv(folder / "answers.csv") if row["question"] == "mood"
    }
    assert answers == {row["participant"]: row["ask.mood"] for row in rows}
    first = by_mood(folder, "participant")
    assert by_mood(publish(lab)[0], "participant") != first


def test_demographics_are_coarsened_in_every_table(survey):
    folder, warnings = publish(survey())
    assert by_mood(folder, "ask.age") == ["23.8"] * 5 + ["44.7"] * 7
    assert by_mood(folder, "ask.sex") == ["Female", "Male"] * 5 + ["Female", ""]
    assert by_mood(folder, "ask.speaks") == ["English"] * 10 + ["", "English"]
    answers = Counter((row["question"], row["answer"]) for row in read_csv(folder / "answers.csv"))
    assert {key: count for key, count in answers.items() if key[0] != "mood"} == {
        **{("age", "23.8"): 5, ("age", "44.7"): 7, ("speaks", "English"): 11, ("speaks", ""): 1},
        **{("sex", "Female"): 6, ("sex", "Male"): 5, ("sex", ""): 1, ("remark", ""): 12},
    }
    assert "A new band starts at 30." in (folder / "README.md").read_text()
    assert len(warnings) == 1
    assert re.match("12 of the 12 participants .* and 2 of them share it with nobody", warnings[0])


def test_a_covariate_of_the_primary_test_is_coarsened_unless_the_researcher_says_otherwise(survey):
    lab = survey(covariates=["ask.age"])
    folder, warnings = publish(lab)
    assert set(by_mood(folder, "ask.age")) == {"23.8", "44.7"}
    assert "`--exact`" in warnings[0]
    assert "The primary results differ" in (folder / "README.md").read_text()

    assert "`age` are exact" in run(lab.settings, "export", "--public", "--exact", "--out", folder).stderr
    assert list(map(float, by_mood(folder, "ask.age"))) == AGES
    assert "`age` are exact" in (folder / "README.md").read_text()

    done = run(lab.settings, "export", "--public", "--exact", "--coarsen", "age", "--omit", "sex", "--out", folder)
    assert "another primary result" in done.stderr
    assert (set(by_mood(folder, "ask.age")), set(by_mood(folder, "ask.sex"))) == ({"23.8", "44.7"}, {""})
    assert "The primary results differ" in (folder / "README.md").read_text()
    assert json.loads((folder / "export.json").read_text())["public"]["altered"] == ["age"]
    assert "“agee” is not defined" in run(lab.settings, "export", "--public", "--omit", "agee", "--out", folder).stderr


def test_the_console_gives_exact_ages_only_by_the_link_that_says_so(survey, tmp_path):
    console = survey(covariates=["ask.age"]).experimenter()
    assert "exact answers to <strong>age</strong>" in console.get("/console/data").text
    for query, ages in (("", [23.8] * 5 + [44.7] * 7), ("?exact=yes", AGES)):
        zipfile.ZipFile(io.BytesIO(console.get(f"/console/open-data.zip{query}").content)).extractall(tmp_path / "zip")
        assert list(map(float, by_mood(tmp_path / "zip", "ask.age"))) == ages
        assert ("The primary results differ" in (tmp_path / "zip/README.md").read_text()) == (not query)


def test_open_data_and_a_full_export_never_share_a_folder(lab):
    folder, full = publish(lab)[0], lab.export()
    with lab.inside():
        with pytest.raises(SetupError, match="holds open data"):
            bundle.write_folder(folder)
        with pytest.raises(SetupError, match="holds a full export"):
            write_public(full)


def test_the_console_gives_it_but_not_while_someone_waits_to_withdraw(lab):
    lab.visitor().go_to("finished")
    console = lab.experimenter()
    archive = zipfile.ZipFile(io.BytesIO(console.get("/console/open-data.zip").content))
    assert set(archive.namelist()) == {path.name for path in publish(lab)[0].iterdir()}
    assert tomllib.loads(archive.read("study.toml").decode())["contact"] == "[removed]"
    with lab.inside():
        request_withdrawal(lab.rows(Participant)[0].token)
    assert console.get("/console/open-data.zip").status_code == 409
    assert "asked to withdraw" in console.get("/console/data").text
    with pytest.raises(SetupError, match="asked to withdraw"):
        publish(lab)
