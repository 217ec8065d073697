"""Project Implicit's Minno.js IAT or single-target IAT in Qualtrics: one cell holds a whole CSV file of trials."""

import csv
import io
import re
from collections import Counter
from functools import cache

import numpy as np

from iat.formats import columns, survey
from iat.formats.answers import is_filled
from iat.formats.options import Options
from iat.formats.pairings import sharing_a_key
from iat.formats.rows import Rows
from iat.formats.sample import SINGLE_TARGET, UNTRAINED, Sample
from iat.formats.survey import Person
from iat.tables import Table, TableError, listing

LAYOUT = "a Qualtrics export of a Minno.js IAT"

_HEADER = re.compile(r"\s*block,trial,cond,", re.IGNORECASE)
# Qualtrics can replace line breaks with spaces. Each row starts with the numbers of its block and trial.
_LOST_BREAK = re.compile(r" +(?=\d+,\d+,)")
_PAIRINGS = ("compatible", "incompatible")

Trial = dict[str, str]


def holds_trials(cell: str) -> bool:
    return _HEADER.match(cell) is not None


def find(table: Table) -> list[int]:
    return [place for place in range(len(table.header)) if any(holds_trials(row[place]) for row in table.rows)]


def read(rows: Rows, options: Options) -> Sample:
    table = rows.top
    options.allow_only(("participant", "iat", "compatible"), table, LAYOUT)
    places = find(table)
    place = places[options.chosen_iat(table, [f"{table.header[place]} (column {place + 1})" for place in places])]
    reader = _Reader(place, options.compatible)
    sample = survey.read(rows, options, LAYOUT, [place], holds_trials, reader.person)
    reader.check_pairings(table)
    sample.variant = SINGLE_TARGET * (set(map(_categories, reader.meanings)) == {3})
    sample.layout = f"a Qualtrics export of a Minno.js {sample.title}"
    if not sample.responses.lengths[:, 1::2].any():
        sample.responses.lengths = sample.responses.lengths[:, ::2]
    took_part = [person for person, pairing in enumerate(sample.first_pairing) if pairing]
    short = columns.fewer_than_most(Counter(dict(enumerate(reader.training))), len(took_part))
    sample.flags[UNTRAINED] = [took_part[index] for index in short]
    return sample


class _Reader:
    """Reads cells, and remembers what each pairing of categories was taken for."""

    def __init__(self, place: int, compatible: str | None) -> None:
        self.place, self.compatible = place, compatible
        self.meanings: dict[str, set[str]] = {}
        self.training: list[int] = []  # the number of unscored blocks of each person who has scored ones

    def person(self, table: Table, index: int) -> Person:
        cell = table.rows[index][self.place].strip()
        if not is_filled(cell):
            return Person()
        try:
            blocks = _blocks(cell)
            sizes = {number: _categories(trials[0]["cond"]) for number, trials in blocks.items()}
            combined = {number: blocks[number] for number, size in sizes.items() if size == max(3, *sizes.values())}
            values = {number: np.array(list(map(_values, trials))) for number, trials in combined.items()}
        except (ValueError, KeyError, csv.Error):
            return survey.corrupt(table, index, self.place, "is not Minno's table of trials")
        pairings = {number: self._pairing(trials[0]) for number, trials in combined.items()}
        sides = [[values[number] for number in combined if pairings[number] == side] for side in _PAIRINGS]
        if max(map(len, sides)) > 2 or (len(blocks) > 3 and not combined):
            self.check_pairings(table)
            raise table.error(
                index, table.header[self.place], "does not have the blocks of a standard or single-target IAT"
            )
        person = Person(survey.pair_up(*sides), next(iter(pairings.values()), ""))
        if person.first_pairing:
            self.training.append(len(blocks) - len(combined))
        return person

    def check_pairings(self, table: Table) -> None:
        """Some copies of the script fill `comp` wrongly, which shows when one pairing has both meanings."""
        meanings: dict[frozenset[frozenset[str]], set[str]] = {}
        for definition, found in self.meanings.items():
            meanings.setdefault(frozenset(sharing_a_key(definition)), set()).update(found)
        taken = sorted(meaning for found in meanings.values() for meaning in found)
        is_unclear = any(len(found) > 1 or "" in found for found in meanings.values())
        if is_unclear or (len(taken) > 1 and "compatible" not in taken):
            sides = (side.strip() for definition in self.meanings for side in definition.split(","))
            pairs = dict.fromkeys(f'"{side}"' for side in sides if "/" in side)
            raise TableError(
                f"{table.name}: does not say consistently which blocks are compatible; name two categories that share "
                f"a key in them, with --compatible and one of {listing(pairs)}"
            )

    def _pairing(self, trial: Trial) -> str:
        if self.compatible:
            pairing = _PAIRINGS[not sharing_a_key(self.compatible) <= sharing_a_key(trial["cond"])]
        else:
            pairing = said if (said := trial.get("comp", "").lower()) in _PAIRINGS else ""
        self.meanings.setdefault(trial["cond"], set()).add(pairing)
        return pairing


def _blocks(cell: str) -> dict[int, list[Trial]]:
    """The trials of each block, in the order shown. A last row that was cut short is left out."""
    header, *lines = csv.reader(io.StringIO(cell if re.search(r"[\r\n]", cell) else _LOST_BREAK.sub("\n", cell), None))
    if not holds_trials(cell):
        raise ValueError
    names = [name.strip().lower() for name in header]
    blocks: dict[int, list[Trial]] = {}
    for line in lines[:-1] + [line for line in lines[-1:] if len(line) == len(names)]:
        trial = dict(zip(names, line, strict=False))
        # Block 0 is the instructions, and trial 999 has the script's own score.
        if line and trial["block"] != "0" and trial["trial"] != "999":
            if len(line) != len(names):
                raise ValueError
            blocks.setdefault(int(trial["block"]), []).append(trial)
    return dict(sorted(blocks.items()))


@cache
def _categories(definition: str) -> int:
    """How many categories a block sorts, up to two a key: 2 in training, 3 with a single target, and otherwise 4."""
    sides = sharing_a_key(definition)
    return sum(min(len(side), 2) for side in sides) if len(sides) == 2 else 0


def _values(trial: Trial) -> tuple[int, int, float]:
    latency = float(trial["rt"] or "nan")
    if np.isinf(latency):
        raise ValueError
    return 0, ("0", "1").index(trial["err"]), latency
