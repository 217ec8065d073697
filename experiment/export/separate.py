"""The tables that are no part of the export, and are downloaded on their own."""

from collections.abc import Iterator
from dataclasses import dataclass

from experiment.coding.uploads import CodedUploads
from experiment.design.paper_layout import paper_layout
from experiment.export import paper, uploads
from experiment.export.measures import measured
from experiment.spec import Study
from experiment.steps.records import Record, all_records
from experiment.storage.tidy import Column, Table, simulated_column


def identities(study: Study) -> Table[Record]:
    def submission(wave: int) -> Column[Record]:
        name = "follow_up_submission_id" if wave == 2 else f"wave_{wave}_submission_id"
        return Column(
            name, "string", f"That of wave {wave}.", lambda record: getattr(record.wave(wave), "submission_id", None)
        )

    columns: list[Column[Record]] = [
        Column("participant", "string", "The pseudonym.", lambda record: record.participant.pseudonym),
        Column(
            "recruiter_id",
            "string",
            "The person's id at the recruiter.",
            lambda record: record.participant.recruiter_id,
        ),
        Column(
            "submission_id", "string", "The first wave's submission.", lambda record: record.participant.submission_id
        ),
        *map(submission, range(2, max(2, study.wave_count) + 1)),
        simulated_column(),
    ]
    meaning = "Links pseudonyms to recruiter ids."
    return Table(
        "identities", meaning, ("participant",), columns, lambda: all_records(with_blocks=False, with_rounds=False)
    )


@dataclass(frozen=True)
class _Row:
    round: uploads.Row
    rating: float
    d: float | None
    d_follow_up: float | None
    sex: str | None


def has_authors_layout(study: Study) -> bool:
    return (layout := paper_layout(study)) is not None and layout.questions[0].grid is not None


def authors_layout(study: Study) -> Table[_Row]:
    """The columns of Guilbeault et al.'s data file, with the study's first question as the rating."""
    layout = paper_layout(study)
    assert layout
    (levels,) = ({level.id: level for level in each.levels} for each in study.factors if each.id == layout.factor)
    own = {condition.id: levels[condition.levels[layout.factor]] for condition in study.conditions}
    names = {key: level.authors_name or level.label for key, level in own.items()}
    asked = layout.questions[0].id
    coded = CodedUploads(study)
    label = paper.label_of_upload(layout, coded)
    about = {question.id: step for step, question in layout.demographics}

    def rows() -> Iterator[_Row]:
        for record in all_records():
            if record.participant.finished_at and not record.participant.exclusion_reason:
                waves = range(1, min(2, study.wave_count) + 1)
                d, later, *_ = *(measured(study, record, wave, coded).get(f"{layout.iat}.d") for wave in waves), None
                said = (each for each in record.given(study) if (each[0].step, each[1].id) == (about.get("sex"), "sex"))
                sex = next((part.answer for _, question, answer in said for part in question.parts(answer)), None)
                for row in paper.rounds_of(layout, record):
                    if (rating := row.page.answers[asked]) is not None:
                        yield _Row(row, rating, d, later, sex)

    columns: list[Column[_Row]] = [
        Column("ProlificID", "string", "The pseudonym, and not the id.", lambda row: row.round.person.pseudonym),
        Column("condition", "string", "The condition.", lambda row: names[row.round.person.condition]),
        Column("category", "string", "The item, without spaces.", lambda row: row.round.page.item.replace(" ", "")),
        Column("gender.rate", "number", "The rating.", lambda row: row.rating),
        Column("str_stereo", "number", "Its absolute value.", lambda row: abs(row.rating)),
        Column("gender_num", "integer", "The upload's label.", lambda row: label(row.round)),
        Column("dscore", "number", "D.", lambda row: row.d),
        Column("dscore_day3", "number", "D in the follow-up.", lambda row: row.d_follow_up),
        Column("Subj.Sex", "string", "Sex.", lambda row: row.sex),
        Column("time", "number", "Seconds spent on the round.", lambda row: _seconds(row.round)),
        simulated_column(),
        # Their script divides `time` by this column as it starts, and stops if there is none.
        Column("sources", "integer", "Empty: biaslab does not ask how many sources were read.", lambda _: None),
    ]
    return Table("authors_layout", "Finishers who are not excluded.", ("ProlificID", "category"), columns, rows)


def _seconds(row: uploads.Row) -> float:
    return round(float(row.page.seconds) + (row.upload.seconds if row.upload else 0), 3)
