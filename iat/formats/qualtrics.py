"""A Qualtrics export of an iatgen survey: a row for each person, and a column for each block of each order."""

import re
import statistics
from collections import Counter
from functools import partial
from typing import NamedTuple

from iat.design import SCORED_BLOCKS
from iat.formats import qualtrics_renamed, survey
from iat.formats.answers import is_filled
from iat.formats.options import Options
from iat.formats.qualtrics_cells import CellError, holds_trials, parse_cell
from iat.formats.qualtrics_renamed import Name
from iat.formats.rows import Rows
from iat.formats.sample import SINGLE_TARGET, UNTRAINED, Sample
from iat.formats.survey import Person
from iat.tables import Table, TableError, listing

LAYOUT = "a Qualtrics export of an iatgen survey"

# R and pandas add a number to a name that comes twice.
_COLUMN = re.compile(r"(?:.*[^a-z])?([RL][PN])([1-7])(?:[._ ]+\d+|[_ ]TEXT)?", re.IGNORECASE)
# The block numbers in the order of scoring.BLOCKS. If a person has several orders, iatgen takes the first of these.
_BLOCKS = {"RP": (3, 4, 6, 7), "LP": (3, 4, 6, 7), "RN": (6, 7, 3, 4), "LN": (6, 7, 3, 4)}
# The single-target IAT has four blocks, all scored, after a training block that is named for a side alone.
_SINGLE_BLOCKS = {"RP": (1, 2, 3, 4), "LP": (1, 2, 3, 4), "RN": (3, 4, 1, 2), "LN": (3, 4, 1, 2)}
_SINGLE_TRAINING = re.compile(r"(?:.*[^a-z])?[RL]P(?:[._ ]+\d+|[_ ]TEXT)?", re.IGNORECASE)

# The position of the column of each order and block number.
Columns = dict[Name, int]


class _Order(NamedTuple):
    first_pairing: str
    scored: list[int]
    training: list[list[int]]  # for each block, the columns that may hold it


def is_column(name: str) -> bool:
    return _COLUMN.fullmatch(name) is not None


def read(rows: Rows, options: Options) -> Sample:
    table = rows.top
    options.allow_only(("participant", "iat"), table, LAYOUT)
    warnings: list[str] = []
    names = _names(table, warnings)
    iats = _find_iats(names)
    if not iats:
        raise TableError(f"{table.name}: has no column for a scored block, such as 'Q4 RP4'")
    spans = [(min(iat.values()), max(iat.values())) for iat in iats]
    listed = [f"{table.header[a]} to {table.header[b]} (columns {a + 1} to {b + 1})" for a, b in spans]
    columns = iats[options.chosen_iat(table, listed)]
    is_single = all(block < 5 for _, block in columns)
    orders = (_single_target_orders if is_single else _complete_orders)(table, columns, names)
    places = [place for order in orders for place in order.scored]
    layout = f"{LAYOUT} with a single target" if is_single else LAYOUT
    sample = survey.read(rows, options, layout, places, holds_trials, partial(_person, orders))
    sample.variant = SINGLE_TARGET * is_single
    sample.warnings[:0] = warnings
    return sample


def _person(orders: list[_Order], table: Table, index: int) -> Person:
    row = table.rows[index]
    filled = [order for order in orders if any(row[place] and is_filled(row[place]) for place in order.scored)]
    if not filled:
        return Person()
    person = Person(first_pairing=filled[0].first_pairing, flags=["several orders"] * (len(filled) > 1))
    if not all(any(holds_trials(row[place]) for place in places) for places in filled[0].training):
        person.flags.append(UNTRAINED)
    for block in range(4):
        place = next((order.scored[block] for order in filled if is_filled(row[order.scored[block]])), None)
        if place is None:
            continue
        try:
            person.blocks[block] = parse_cell(row[place])
        except CellError as error:
            if str(error) == survey.CORRUPT:
                return survey.corrupt(table, index, place, "holds characters that iatgen never writes")
            person.reason = str(error)
    return person


def _names(table: Table, warnings: list[str]) -> dict[int, Name]:
    """The order and block of each of iatgen's columns, by its position."""
    matches = {place: _COLUMN.fullmatch(name) for place, name in enumerate(table.header)}
    named = {place: (match[1].upper(), int(match[2])) for place, match in matches.items() if match}
    known = {*named, *(_single_training(table) if named else ())}
    others = [place for place in qualtrics_renamed.with_trials(table) if place not in known]
    if not others:
        return named
    found = listing((table.header[place] or f"column {place + 1}" for place in others), 28)
    if guessed := qualtrics_renamed.by_position(table, sorted([*named, *others]), named):
        warnings.append(
            f"these columns hold iatgen's trials under other names: {found}. They are taken to be in iatgen's own "
            "order, RP1 to RP7 and then RN, LP and LN. If the questions were moved, signs are wrong: rename the columns"
        )
        return guessed
    cause = f"these columns hold iatgen's trials, but their names do not say of which order and block: {found}"
    if not named:
        raise TableError(f"{table.name}: {cause}. {qualtrics_renamed.ADVICE}")
    warnings.append(f"{cause}. They are not read. {qualtrics_renamed.ADVICE}")
    return named


def _find_iats(names: dict[int, Name]) -> list[Columns]:
    found = [(name, place) for place, name in names.items() if name[1] in SCORED_BLOCKS]
    same_blocks = len(set(Counter(block for block, _ in found).values())) == 1
    iats: list[Columns] = []
    for block, place in found:
        # IATs with the same blocks may be interleaved. Others can be told apart only if each follows the last.
        home = next((iat for iat in (iats if same_blocks else iats[-1:]) if block not in iat), None)
        if home is None:
            iats.append({block: place})
        else:
            home[block] = place
    return iats


def _complete_orders(table: Table, columns: Columns, names: dict[int, Name]) -> list[_Order]:
    """The columns of each order that the survey has."""
    orders = []
    for order, numbers in _BLOCKS.items():
        absent = [f"{order}{number}" for number in numbers if (order, number) not in columns]
        if not absent:
            training = [
                [place] for number in (1, 2, 5) if (place := _nearest(columns, names, order, number)) is not None
            ]
            first = "compatible" if numbers[0] == 3 else "incompatible"
            orders.append(_Order(first, [columns[order, number] for number in numbers], training))
        elif len(absent) < len(numbers):
            raise TableError(
                f"{table.name}: has columns for the order {order}, but none whose name ends in {absent[0]}"
            )
    return orders


def _single_target_orders(table: Table, columns: Columns, names: dict[int, Name]) -> list[_Order]:
    """As `_complete_orders`, for a survey without blocks 6 and 7."""
    orders, training = [], _single_training(table)
    for order in dict.fromkeys(order for order, _ in columns):
        found = {number: _nearest(columns, names, order, number) for number in _SINGLE_BLOCKS[order]}
        scored = [place for place in found.values() if place is not None]
        usual = [_usual_length(table, place) for place in scored]
        # A standard IAT that has lost its last columns starts with two short blocks.
        if len(scored) < 4 or any(a and b and a != b for a, b in (usual[::2], usual[1::2])):
            raise TableError(
                f"{table.name}: has columns for the order {order}, but none whose name ends in {order}6, and not the "
                f"blocks of a single-target IAT, in which {order}3 and {order}4 are as long as {order}1 and {order}2"
            )
        first = "compatible" if _SINGLE_BLOCKS[order][0] == 1 else "incompatible"
        orders.append(_Order(first, scored, [training] if training else []))
    return orders


def _single_training(table: Table) -> list[int]:
    return [place for place, name in enumerate(table.header) if _SINGLE_TRAINING.fullmatch(name)]


def _nearest(columns: Columns, names: dict[int, Name], order: str, number: int) -> int | None:
    """The column of a block. With several IATs, it is the nearest of its name to where it belongs."""
    belongs = next(place + number - block for (own, block), place in columns.items() if own == order)
    places = [place for place, name in names.items() if name == (order, number)]
    return min(places, key=lambda place: abs(place - belongs), default=None)


def _usual_length(table: Table, place: int) -> int:
    cells = (row[place].strip().upper() for row in table.rows)
    return statistics.mode([cell.count(",") for cell in cells if cell.endswith("END") and holds_trials(cell)] or [0])
