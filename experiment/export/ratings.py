"""The uploads' table: ratings.csv in a study with the paper's design, and uploads.csv in any other."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from experiment.coding.uploads import CodedUploads
from experiment.design.measures import measures_of_job
from experiment.design.paper_layout import paper_layout
from experiment.spec import Study
from experiment.spec.measure import Measure
from experiment.steps.records import PerRecord, Record, place_columns
from experiment.storage.models import Participant, Upload
from experiment.storage.tidy import Column, Table, question_column, simulated_column


class Row(NamedTuple):
    """`page` is the round's page of questions in ratings.csv, and the upload itself in uploads.csv."""

    record: Record
    page: Any
    upload: Upload | None

    @property
    def person(self) -> Participant:
        return self.record.participant


def rounds_of(study: Study, record: Record) -> Iterator[Row]:
    layout = paper_layout(study)
    assert layout
    uploads = {upload.round: upload for upload in record.uploads}
    rated = (row for row in record.answers if row.step == layout.rating.id)
    return (Row(record, row, uploads.get(row.round)) for row in sorted(rated, key=lambda row: row.round))


def picture_name(study: Study, pseudonym: str, upload: Any) -> str:
    place = "" if paper_layout(study) else f"{upload.wave}-{upload.step}-"
    return f"uploads/{pseudonym}-{place}{upload.round:02}.jpg"


def coded_measures(coded: CodedUploads, record: Record, upload: Upload | None) -> dict[str, float | str | None]:
    """`CodedUploads.measures`, worked out once for all the columns that ask."""
    if "coded" not in record.memo:
        condition = record.participant.condition
        record.memo["coded"] = {id(each): coded.measures(condition, each) for each in (*record.uploads, None)}
    found: dict[str, float | str | None] = record.memo["coded"][id(upload)]
    return found


def label_of_upload(coded: CodedUploads) -> Callable[[Row], int | None]:
    """The paper's label of an upload's gender, which comes from the jobs `images` and `texts`."""
    jobs = [each for each in coded.schemes if each.name in ("images", "texts") and each.has_labels("-1", "0", "1")]

    def label(row: Row) -> int | None:
        for scheme in jobs:
            if result := coded.result(scheme, row.person.condition, row.upload):
                return int(result)
        return None

    return label


def upload_tables(study: Study, coded: CodedUploads) -> list[Table[Row]]:
    if paper_layout(study):
        return [_ratings(study, coded)]
    return [_uploads(study, coded)] if study.searches else []


def _ratings(study: Study, coded: CodedUploads) -> Table[Row]:
    layout = paper_layout(study)
    assert layout
    label = "The majority in the job `images` or `texts`: -1 female, 0 neutral, 1 male. Empty while unresolved."
    columns: list[Column[Row]] = [
        *(column for column in place_columns() if column.name not in ("wave", "step")),
        *(question_column(question, lambda row: row.page.answers) for question in layout.questions),
        *_upload_columns(study, coded),
        Column("upload_label", "integer", label, label_of_upload(coded)),
        Column("rating_seconds", "number", "Time spent on the questions.", lambda row: row.page.seconds),
    ]
    # In format 1, a question may already have the name of such a column.
    taken = {column.name for column in columns}
    columns += [*(each for each in _coded_columns(study, coded) if each.name not in taken), simulated_column()]
    return Table(
        "ratings",
        "A row for each answered round, drop-outs' too. The practice round is left out.",
        ("participant", "round"),
        columns,
        PerRecord(lambda record: rounds_of(study, record)),
    )


def _uploads(study: Study, coded: CodedUploads) -> Table[Row]:
    def rows(record: Record) -> list[Row]:
        return [Row(record, upload, upload) for upload in record.uploads if not upload.practice]

    columns = [*place_columns(), *_upload_columns(study, coded), *_coded_columns(study, coded), simulated_column()]
    meaning = "A row for each search that was handed in. Practice rounds are left out."
    return Table("uploads", meaning, ("participant", "wave", "step", "round"), columns, PerRecord(rows))


def _coded_columns(study: Study, coded: CodedUploads) -> list[Column[Row]]:
    def column(measure: Measure) -> Column[Row]:
        return Column(
            measure.key,
            "string" if measure.options else "number",
            f"{measure.meaning} Empty until the upload has its coders, and if they have no majority.",
            lambda row: coded_measures(coded, row.record, row.upload).get(measure.key),
        )

    return [column(measure) for scheme in coded.schemes for measure in measures_of_job(study, scheme.job)]


def _upload_columns(study: Study, coded: CodedUploads) -> list[Column[Row]]:
    return [
        Column("search_term", "string", "What they were asked to search for.", _of_upload("term")),
        Column("search_url", "string", "The link that they were given.", _of_upload("search_url")),
        Column("search_clicked", "boolean", "Whether they opened that link.", _of_upload("search_clicked")),
        Column("source_url", "string", "Where they say that they found the upload.", _of_upload("source_url")),
        Column("medium", "string", "`image` or `text`.", _of_upload("medium")),
        Column("upload_text", "string", "The text handed in.", _of_upload("text")),
        Column(
            "upload_file",
            "string",
            "The stored copy of the image, as a path in this export, unless MISSING-PICTURES.txt lists it.",
            lambda row: (
                picture_name(study, row.person.pseudonym, row.upload) if row.upload and row.upload.file else None
            ),
        ),
        Column("upload_hash", "string", "SHA-256 of the original image, or of the text in UTF-8.", _of_upload("hash")),
        Column("upload_bytes", "integer", "The size of that original.", _of_upload("size")),
        Column("upload_format", "string", "The original image's format.", _of_upload("format")),
        Column("upload_seconds", "number", "Time spent searching and handing in.", _of_upload("seconds")),
        Column(
            "upload_item",
            "string",
            "The upload's `item` in labels.csv. Empty if no coding job labels it.",
            lambda row: coded.item(row.person.condition, row.upload),
        ),
    ]


def _of_upload(attribute: str) -> Callable[[Row], object]:
    return lambda row: getattr(row.upload, attribute) if row.upload else None
