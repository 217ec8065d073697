"""The columns that say whose page a row of the export comes from, and where in the study it stands."""

from operator import attrgetter
from typing import Any

from experiment.storage.tidy import Column, Public


def place_columns() -> list[Column[Any]]:
    """Return the first columns of a table whose rows have a `record`, and a saved `page`."""
    return [
        Public("participant", "string", "The pseudonym.", attrgetter("record.participant.pseudonym")),
        Public("condition", "string", "The condition's id.", attrgetter("record.participant.condition")),
        Public("wave", "integer", "From 1.", attrgetter("page.wave")),
        Public("step", "string", "The step's id in the study file.", attrgetter("page.step")),
        Public("round", "integer", "From 1; empty outside a repeat.", lambda row: row.page.round or None),
        Public("item", "string", "The round's item.", attrgetter("page.item")),
    ]
