"""Finding an iatgen survey's columns by their cells, when their names no longer end in an order and a block."""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from iat.design import ORDERS
from iat.formats.answers import is_filled
from iat.formats.qualtrics_cells import holds_trials
from iat.tables import Table

# An order and a block number.
Name = tuple[str, int]

_USUAL: list[Name] = [(order, block) for order in ORDERS for block in range(1, 8)]
ADVICE = (
    "Rename each block's column so that it ends in its order and number, as in 'Q4 RP4'. iatgen's questions come in "
    "the order RP1 to RP7, RN1 to RN7, LP1 to LP7 and LN1 to LN7; only blocks 3, 4, 6 and 7 are needed"
)


def with_trials(table: Table) -> list[int]:
    """The positions of the columns that hold iatgen's trials."""
    return sorted({place for row in table.rows for place, cell in enumerate(row) if cell and _is_finished(cell)})


def by_position(table: Table, places: Sequence[int], named: Mapping[int, Name]) -> dict[int, Name] | None:
    """Name the columns as iatgen orders them, or give None unless their cells and remaining names agree with that."""
    places = next((run for run in (places, *_runs(table, places)) if not len(run) % len(_USUAL)), ())
    if not places:
        return None
    names = dict(zip(places, _USUAL * (len(places) // len(_USUAL)), strict=True))
    for place, (order, block) in names.items():
        written = table.header[place].upper().replace("_", " ").replace(".", " ").split()
        if named.get(place, (order, block)) != (order, block) or set(written) & (set(ORDERS) - {order}):
            return None
    iats = (places[start : start + len(_USUAL)] for start in range(0, len(places), len(_USUAL)))
    return names if all(_fits(table, own) for own in iats) else None


def _runs(table: Table, places: Sequence[int]) -> Iterator[range]:
    """With the columns of a block that nobody finished, and then with those of orders that nobody was given."""
    start, stop = places[0], places[-1] + 1
    yield range(start, stop)
    rows = [row for row in table.rows if any(holds_trials(row[place]) for place in places)]
    empty = {place for place in range(len(table.header)) if not any(is_filled(row[place]) for row in rows)}
    while start - 1 in empty:
        start -= 1
    while stop in empty:
        stop += 1
    yield range(start, stop)


def _fits(table: Table, places: Sequence[int]) -> bool:
    """Whether people keep to one run of seven columns, in which the two blocks of each pair are equally long."""
    rows = [[row[place].count(",") if _is_finished(row[place]) else 0 for place in places] for row in table.rows]
    orders = [len({at // 7 for at, length in enumerate(row) if length}) for row in rows if any(row)]
    if orders.count(1) < 0.9 * len(orders):
        return False
    usual = [
        statistics.median_high([length for length in column if length] or [0]) for column in zip(*rows, strict=True)
    ]
    if any(1 < usual[start : start + 7].count(0) < 7 for start in range(0, 28, 7)):
        return False
    pairs = ((usual[start + block], usual[start + block + 3]) for start in range(0, 28, 7) for block in (2, 3))
    return all(first == second for first, second in pairs if first and second)


def _is_finished(cell: str) -> bool:
    return cell.rstrip()[-3:].upper() == "END" and holds_trials(cell)
