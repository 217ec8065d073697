"""What Qualtrics exports have in common, whichever tool made the IAT: header rows, ids and a row for each person."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from iat.formats.answers import is_filled
from iat.formats.columns import ids
from iat.formats.options import Options
from iat.formats.rows import Rows
from iat.formats.sample import Responses, Sample
from iat.scoring import Floats
from iat.tables import Table, listing, name_key

UNFINISHED = "unfinished block"
CORRUPT = "corrupt cell"
# A block has a row for each trial: stimulus, 1 for an error or else 0, and latency.
NO_TRIALS = np.empty((0, 3))

ID_COLUMNS = ("ResponseId", "V1")


@dataclass
class Person:
    """One row's four blocks, in the order of scoring.BLOCKS."""

    blocks: list[Floats] = field(default_factory=lambda: [NO_TRIALS] * 4)
    first_pairing: str = ""
    reason: str = ""
    flags: list[str] = field(default_factory=list)
    warning: str = ""


def corrupt(table: Table, index: int, place: int, cause: str) -> Person:
    warning = table.error(index, table.header[place], f"{cause}, so this person is not scored")
    return Person(reason=CORRUPT, warning=str(warning))


def read(
    rows: Rows,
    options: Options,
    layout: str,
    places: Sequence[int],
    holds_trials: Callable[[str], bool],
    read_person: Callable[[Table, int], Person],
) -> Sample:
    """Read each row with `read_person`. `places` are the columns that can hold trials."""
    participants: list[str] = []
    lengths: list[int] = []
    first_pairing, reasons, warnings, files = [], {}, [], set()
    flags: dict[str, list[int]] = {}
    stimulus, error, latency = [], [], []
    for table, skipped in rows.pieces():
        blocks, names = [NO_TRIALS], _participants(table, options)
        for index, row in enumerate(table.rows):
            is_first = table.file(index) not in files
            files.add(table.file(index))
            cells = [row[place] for place in places if row[place]]
            if not any(map(holds_trials, cells)):
                all_filled = sum(map(is_filled, cells)) == len(places)
                if _is_header(row) or (is_first and all_filled):
                    continue
            person = Person(reason="skipped") if skipped[index] else read_person(table, index)
            if person.reason:
                reasons[len(participants)] = person.reason
            if person.warning:
                warnings.append(person.warning)
            for flag in person.flags:
                flags.setdefault(flag, []).append(len(participants))
            participants.append(names[index])
            first_pairing.append(person.first_pairing)
            lengths += map(len, person.blocks)
            blocks += person.blocks
        joined = np.concatenate(blocks)
        stimulus.append(joined[:, 0].astype(np.float32))
        error.append(joined[:, 1] == 1)
        latency.append(joined[:, 2].copy())
    if repeated := [name for name, count in Counter(participants).items() if count > 1]:
        warnings.insert(0, f"these ids are on several rows, and each row counts as a person: {listing(repeated, 10)}")
    sizes = np.array(lengths, dtype=np.intp).reshape(-1, 4)
    responses = Responses(sizes, np.concatenate(latency), np.concatenate(error), np.concatenate(stimulus))
    return Sample(layout, participants, responses, first_pairing, reasons=reasons, flags={**flags}, warnings=warnings)


def pair_up(compatible: list[Floats], incompatible: list[Floats]) -> list[Floats]:
    """Four blocks from the one or two of each pairing."""
    return [*compatible, NO_TRIALS, NO_TRIALS][:2] + [*incompatible, NO_TRIALS, NO_TRIALS][:2]


def _is_header(row: list[str]) -> bool:
    """Whether this is the row of question texts or of import ids. People delete either, so neither is assumed."""
    if any(cell.startswith("{") and "importid" in cell.lower() for cell in row):
        return True
    return any(cell and name_key(cell) in ("responseid", "startdate") for cell in row)


def _participants(table: Table, options: Options) -> list[str]:
    column = options.participant or next(filter(table.has, ID_COLUMNS), None)
    names = ids(table, column) if column else [""] * len(table)
    several = len(set(table.files)) > 1
    return [
        name or f"{table.file(index)}, " * several + f"row {table.row_number(index)}"
        for index, name in enumerate(names)
    ]
