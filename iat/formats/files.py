"""Recognising the layout of files of IAT data, and handing them to the reader for that layout."""

from collections.abc import Sequence
from pathlib import Path

from iat.formats import (
    advice,
    minno,
    own_export,
    project_implicit,
    psychopy,
    qualtrics,
    qualtrics_cells,
    qualtrics_renamed,
    survey,
    trial_table,
    yes_no,
)
from iat.formats.options import Options
from iat.formats.rows import Rows
from iat.formats.sample import Sample
from iat.tables import TableError, name_key
from iat.tables.table import NO_HEADER

_RECOGNISED = frozenset(map(name_key, (*own_export.COLUMNS, *project_implicit.COLUMNS, *survey.ID_COLUMNS)))


def read_samples(paths: Sequence[Path], options: Options) -> list[Sample]:
    """Read the people and trials of files or folders, with a sample for each task, or raise TableError."""
    named = set(map(name_key, options.columns()))

    def is_column(cell: str) -> bool:
        return name_key(cell) in named or (not options.block and _is_recognised(cell.strip()))

    rows = Rows(paths, options, is_column)
    if not len(rows.top):
        raise TableError(f"{rows.top.name}: has {'a header but ' * bool(rows.top.header)}no rows")
    samples = [sample for sample in _read(rows, paths, options) if sample.participants]
    if not samples:
        raise TableError(f"{rows.top.name}: has no participants")
    samples[0].warnings[:0] = rows.warnings
    if len(rows.files) > 1:
        samples[0].notes.insert(0, f"{len(rows.files):,} files were read, and their columns matched by name.")
    return samples


def _is_recognised(column: str) -> bool:
    is_psychopy = column.lower().endswith((".rt", ".corr"))
    return name_key(column) in _RECOGNISED or qualtrics.is_column(column) or yes_no.is_column(column) or is_psychopy


def _holds_trials(cell: str) -> bool:
    """Whether this is a survey's record of a block. A short one could be a column's name."""
    return len(cell) > 40 and any(layout.holds_trials(cell) for layout in (qualtrics_cells, yes_no, minno))


def _read(rows: Rows, paths: Sequence[Path], options: Options) -> list[Sample]:
    top = rows.top
    if any(map(_holds_trials, top.header)):
        raise TableError(f"{top.name}: {NO_HEADER}")
    if not (options.block or options.latency):
        if all(map(top.has, own_export.COLUMNS)):
            return own_export.read(*rows.whole(), options)
        if all(map(top.has, project_implicit.COLUMNS)):
            return [project_implicit.read(*rows.whole(), options)]
        if any(map(qualtrics.is_column, top.header)) or qualtrics_renamed.with_trials(top):
            return [qualtrics.read(rows, options)]
        if yes_no.find(top):
            return [yes_no.read(rows, options)]
        if minno.find(top):
            return [minno.read(rows, options)]
        if options.compatible and advice.components(top):
            return [psychopy.read(*rows.whole(), options)]
        raise _unknown(rows, paths, options)
    return [trial_table.read(*rows.whole(), options)]


def _unknown(rows: Rows, paths: Sequence[Path], options: Options) -> TableError:
    table, _ = rows.whole()
    if table.lacks_header():
        return TableError(f"{table.name}: {NO_HEADER}")
    message = advice.on_unknown_table(table, paths, options, len(rows.files))
    for layout in (own_export, project_implicit):
        absent = [column for column in layout.COLUMNS if not table.has(column)]
        if len(absent) == 1:
            message += f"\nIt looks like {layout.LAYOUT}, but has no column {absent[0]!r}."
    return TableError(message)
