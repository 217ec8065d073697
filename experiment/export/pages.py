"""pages.csv."""

from typing import NamedTuple

from experiment.design.plan import has_page
from experiment.spec import Study
from experiment.steps.place_columns import place_columns
from experiment.steps.records import PerRecord, Record
from experiment.storage.models import Answer
from experiment.storage.tidy import Column, Public, Table, simulated_column


class _PageRow(NamedTuple):
    record: Record
    page: Answer


def pages(study: Study) -> Table[_PageRow]:
    def rows(record: Record) -> list[_PageRow]:
        return [_PageRow(record, page) for page in record.answers if has_page(study.steps[page.step])]

    columns: list[Column[_PageRow]] = [
        *place_columns(),
        Public("attempt", "integer", "1, or 2 for the second try at a check.", lambda row: row.page.attempt),
        Public("seconds", "number", "The time spent on the page.", lambda row: row.page.seconds),
        simulated_column(),
    ]
    meaning = "A row for each page of text, stimuli or questions that was saved."
    return Table(
        "pages", meaning, ("participant", "wave", "step", "round", "attempt"), columns, PerRecord(rows), public=True
    )
