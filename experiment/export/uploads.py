"""uploads.csv, and the names of the uploaded pictures."""

from collections.abc import Callable
from typing import Any, NamedTuple

from experiment.coding.uploads import CodedUploads
from experiment.design.measures import measures_of_job
from experiment.spec import Study
from experiment.spec.measure import Measure
from experiment.steps.place_columns import place_columns
from experiment.steps.records import PerRecord, Record
from experiment.storage.models import Participant, Upload
from experiment.storage.tidy import Column, Public, Table, simulated_column
from experiment.upgrade.export_1 import has_short_names


class Row(NamedTuple):
    """`page` is the round's page of questions in ratings.csv, and the upload itself in uploads.csv."""

    record: Record
    page: Any
    upload: Upload | None

    @property
    def person(self) -> Participant:
        return self.record.participant


def picture_name(study: Study, pseudonym: str, upload: Any) -> str:
    place = "" if has_short_names(study) else f"{upload.wave}-{upload.step}-"
    return f"uploads/{pseudonym}-{place}{upload.round:02}.jpg"


def coded_measures(coded: CodedUploads, record: Record, upload: Upload | None) -> dict[str, float | str | None]:
    """Return the coders' results for an upload. They are worked out once for each participant."""
    if "coded" not in record.memo:
        condition = record.participant.condition
        record.memo["coded"] = {id(each): coded.measures(condition, each) for each in (*record.uploads, None)}
    found: dict[str, float | str | None] = record.memo["coded"][id(upload)]
    return found


def uploads(study: Study, coded: CodedUploads) -> Table[Row]:
    def rows(record: Record) -> list[Row]:
        return [Row(record, upload, upload) for upload in record.uploads if not upload.practice]

    columns = [*place_columns(), *upload_columns(study, coded), *coded_columns(study, coded), simulated_column()]
    meaning = "A row for each search that was handed in. Practice rounds are left out."
    return Table("uploads", meaning, ("participant", "wave", "step", "round"), columns, PerRecord(rows), public=True)


def coded_columns(study: Study, coded: CodedUploads) -> list[Column[Row]]:
    def column(measure: Measure) -> Column[Row]:
        return Column(
            measure.key,
            "string" if measure.options else "number",
            f"{measure.meaning} Empty until the upload has its coders, and if they have no majority.",
            lambda row: coded_measures(coded, row.record, row.upload).get(measure.key),
            public=measure.is_public,
        )

    return [column(measure) for scheme in coded.schemes for measure in measures_of_job(study, scheme.job)]


def upload_columns(study: Study, coded: CodedUploads) -> list[Column[Row]]:
    return [
        Public("search_term", "string", "What they were asked to search for.", _of_upload("term")),
        Column("search_url", "string", "The link that they were given.", _of_upload("search_url")),
        Public("search_clicked", "boolean", "Whether they opened that link.", _of_upload("search_clicked")),
        Column("source_url", "string", "Where they say that they found the upload.", _of_upload("source_url")),
        Public("medium", "string", "`image` or `text`.", _of_upload("medium")),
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
        Public("upload_seconds", "number", "Time spent searching and handing in.", _of_upload("seconds")),
        Public(
            "upload_item",
            "string",
            "The upload's `item` in labels.csv. Empty if no coding job labels it.",
            lambda row: coded.item(row.person.condition, row.upload),
        ),
    ]


def _of_upload(attribute: str) -> Callable[[Row], object]:
    return lambda row: getattr(row.upload, attribute) if row.upload else None
