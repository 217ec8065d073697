"""The qualtrics_iat generator's export: a column for each block, in which 12N587 is trial 12, wrong, in 587 ms."""

import re
from functools import partial

import numpy as np

from iat.formats import survey
from iat.formats.answers import is_filled
from iat.formats.options import Options
from iat.formats.rows import Rows
from iat.formats.sample import UNTRAINED, Sample
from iat.formats.survey import Person
from iat.scoring import Floats
from iat.tables import Table, TableError, name_key

LAYOUT = "a Qualtrics export of a qualtrics_iat survey"

_COLUMN = re.compile(r"(.*?)-?block(?:([1-9])responses|conditions)")
_TRIAL = re.compile(r"[0-9]{1,6}([YN])(-?[0-9]{1,15}(?:\.[0-9]+)?)")
_PAIRINGS = {"p+": "compatible", "n-": "compatible", "p-": "incompatible", "n+": "incompatible"}
_CONDITIONS = re.compile(r"[pnx][x+-](?:\|[pnx][x+-])*")

# The position of each block's column, by its number. Number 0 is blockConditions.
Columns = dict[int, int]


def is_column(name: str) -> bool:
    return _COLUMN.fullmatch(name_key(name)) is not None


def find(table: Table) -> dict[str, Columns]:
    """The columns of each IAT, by the name that they start with."""
    iats: dict[str, Columns] = {}
    for place, name in enumerate(table.header):
        if match := _COLUMN.fullmatch(name_key(name)):
            iats.setdefault(match[1], {})[int(match[2] or 0)] = place
    return {name: columns for name, columns in iats.items() if any(columns)}


def read(rows: Rows, options: Options) -> Sample:
    table = rows.top
    options.allow_only(("participant", "iat"), table, LAYOUT)
    iats = find(table)
    columns = list(iats.values())[options.chosen_iat(table, list(iats))]
    if 0 not in columns:
        raise TableError(f"{table.name}: has no column blockConditions to say which blocks are compatible")
    places = [place for number, place in columns.items() if number]
    return survey.read(rows, options, LAYOUT, places, holds_trials, partial(_person, columns))


def holds_trials(cell: str) -> bool:
    return _TRIAL.match(cell.strip().upper()) is not None


def _person(columns: Columns, table: Table, index: int) -> Person:
    cells = {number: table.rows[index][place].strip() for number, place in columns.items()}
    conditions = cells.pop(0).lower()
    if not any(map(is_filled, cells.values())):
        return Person()
    if not _CONDITIONS.fullmatch(conditions):
        return survey.corrupt(table, index, columns[0], "does not list the blocks' conditions")
    person = Person()
    sides: dict[str, list[Floats]] = {"compatible": [], "incompatible": []}
    for number, condition in enumerate(conditions.split("|"), 1):
        if condition not in _PAIRINGS:
            if number in cells and not is_filled(cells[number]):
                person.flags = [UNTRAINED]
            continue
        if number not in cells:
            raise TableError(f"{table.name}: has no column block{number}Responses, although that block is scored")
        trials = _trials(cells[number])
        if trials is None:
            return survey.corrupt(table, index, columns[number], "is not a list of trials such as 1Y612_2N587")
        sides[_PAIRINGS[condition]].append(trials)
        person.first_pairing = person.first_pairing or _PAIRINGS[condition]
    if max(map(len, sides.values())) > 2:
        return survey.corrupt(table, index, columns[0], "has more than two blocks of a pairing")
    person.blocks = survey.pair_up(*sides.values())
    return person


def _trials(cell: str) -> Floats | None:
    matches = [_TRIAL.fullmatch(token) for token in cell.upper().split("_") if is_filled(token)]
    trials = [(0, match[1] == "N", float(match[2])) for match in matches if match]
    return np.array(trials, dtype=np.float64).reshape(-1, 3) if len(trials) == len(matches) else None
