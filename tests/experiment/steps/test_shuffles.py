"""What a page's source has: the stored order of its questions, and none of the study's ids."""

import re
from random import Random

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from sqlalchemy import text

from experiment.spec.masks import mask
from experiment.storage import schema
from experiment.storage.database import db, writing
from experiment.storage.models import Participant
from tests.studies import factor, write_timeline

OPTIONS, STATEMENTS = [f"Option {n}" for n in range(8)], {f"hostile_{n}": f"Statement {n}" for n in range(8)}
QUESTIONS = {
    "attention": {"kind": "choice", "prompt": "Prompt 0", "options": OPTIONS, "shuffle": True},
    "sexism": {
        "kind": "likert",
        "prompt": "Prompt 1",
        "options": ["No", "Yes"],
        "statements": STATEMENTS,
        "shuffle": True,
    },
    "suspicion": {"kind": "text", "prompt": "Prompt 2"},
}
STEP = {"kind": "questions", "questions": list(QUESTIONS), "variants": [{"when": {"f": ["a"]}, "shuffle": True}]}


@pytest.fixture
def lab(make_lab, tmp_path):
    return make_lab(
        study=write_timeline(tmp_path, factors=[factor("f", "a")], steps={"threat": STEP}, questions=QUESTIONS)
    )


def shown(visitor):
    visitor.get("/study")
    words = re.sub("<[^>]*>", " ", visitor.page.html)
    return {what: list(map(int, re.findall(rf"{what} (\d)", words))) for what in ("Prompt", "Option", "Statement")}


def exported(lab, number):
    person = lab.table("participants")[number]["participant"]
    rows = [row for row in lab.table("orders") if row["participant"] == person]
    known = {
        "Prompt": ("", list(QUESTIONS)),
        "Option": ("attention", OPTIONS),
        "Statement": ("sexism", list(STATEMENTS)),
    }
    return {
        what: [entries.index(row["entry"]) for row in rows if row["question"] == question]
        for what, (question, entries) in known.items()
    }


def test_the_order_that_someone_saw_lasts_through_a_reload_and_is_exported(lab):
    ann, bob = (lab.visitor(name).go_to("threat") for name in ("ann", "bob"))
    seen = shown(ann)
    assert seen == shown(ann) != shown(bob)
    ann.go_to("finished")
    assert exported(lab, 0) == seen
    assert exported(lab, 1)["Option"] == [], "nothing was saved yet"
    rows = {row["statement"] or row["question"]: row for row in lab.table("answers")}
    assert seen["Option"][int(rows["attention"]["position"]) - 1] == OPTIONS.index(rows["attention"]["answer"])
    assert [seen["Statement"][int(rows[key]["position"]) - 1] for key in STATEMENTS] == list(range(8))
    assert seen["Prompt"][int(rows["suspicion"]["position"]) - 1] == 2


def test_the_upgrade_stores_the_orders_that_schema_0003_showed(lab, tmp_path):
    lab.visitor().go_to("finished")
    with lab.inside() as session:
        with writing():
            session.execute(text("UPDATE participant SET dealt = '{}'"))
        with db.engine.begin() as connection, Operations.context(MigrationContext.configure(connection)):
            ScriptDirectory(str(schema.MIGRATIONS)).get_revision("0004").module._store_shuffled_orders()
    (seed,) = (row.seed for row in lab.rows(Participant))
    seeded = {"Prompt": ("questions", 3), "Option": ("answer_attention", 8), "Statement": ("answer_sexism", 8)}
    then = {what: Random(f"{seed}:threat:{name}").sample(range(size), size) for what, (name, size) in seeded.items()}
    assert exported(lab, 0) == then


def test_no_id_of_the_study_is_in_a_page_or_in_its_refusal(lab):
    ann = lab.visitor().go_to("threat")
    for html in (ann.page.html, ann.post().text):
        assert re.findall("threat|attention|sexism|suspicion|hostile", html) == []
    assert ann.page.text_of(f"#error-{mask('answer_suspicion')}").strip()
