"""Which rows of a table are in which scored block, as the user's options say."""

from collections.abc import Sequence

import numpy as np

from iat.formats.answers import is_filled
from iat.formats.options import Options, matches_no_row, rows_with, value_key, value_keys
from iat.scoring import Flags, Integers
from iat.tables import Table, TableError, listing

# How each task's blocks are listed, and the most pairs that it can have.
LISTS = {"iat": "PRACTICE,CRITICAL", "brief_iat": "FIRST,SECOND", "single_iat": "BLOCK"}
_MOST_PAIRS = {"iat": 2, "brief_iat": 20, "single_iat": 1}


def places(table: Table, column: str, options: Options, skipped: Flags, warnings: list[str]) -> tuple[Integers, int]:
    """Each row's place among the scored blocks (see `Responses`) or -1, and the number of pairs of blocks."""
    task = options.task or "iat"
    keys = value_keys(table, column)
    by_column = bool(options.pairing or options.practice or options.critical)
    groups = (_by_pairing_column if by_column else _by_name)(table, column, options, set(keys))
    found = _found(table, column)
    index = {value_key(name): place for place, names in enumerate(groups) for name in names}
    named = [name for names in groups for name in names]
    if absent := [name for name in named if value_key(name) not in keys]:
        raise TableError(f"{table.name}: no row has the block {absent[0]!r}; {found}")
    if len(index) < len(named):
        count = {2: "two", 4: "four"}.get(len(named), len(named))
        raise TableError(f"{table.name}: the options must name {count} different blocks; {found}")
    pairs = len(groups) if by_column else len(groups) // 2
    if pairs > _MOST_PAIRS[task]:
        raise TableError(
            f"{table.name}: the options name {pairs} blocks for each pairing, "
            f"but --task {task} takes at most {_MOST_PAIRS[task]}"
        )
    place = np.array([index.get(key, -1) for key in keys], dtype=np.intp)
    if by_column:
        scored = (place >= 0) & ~skipped
        place[scored] += pairs * ~_is_compatible(table.select(scored), options, warnings)
    return place, pairs


def reversed_people(
    table: Table, options: Options, person: Integers, names: Sequence[str], warnings: list[str]
) -> Flags:
    """Who had the pairings the other way round: those with a value of --reverse in any row."""

    def people(rows: Flags) -> Flags:
        return np.bincount(person[rows & (person >= 0)], minlength=len(names)) > 0

    turned, said = np.zeros(len(names), dtype=bool), np.zeros(len(names), dtype=bool)
    for column, value in options.reverse:
        rows = rows_with(table, column, value)
        if not rows.any():
            warnings.append(matches_no_row("--reverse", table, column, value))
        turned |= people(rows)
        said |= people(np.array(list(map(is_filled, table.text(column))), dtype=bool))
    # Where only the reversed are marked, an empty cell says enough.
    if (said & ~turned).any() and not said.all():
        unsaid = listing((names[index] for index in np.flatnonzero(~said).tolist()), 10)
        warnings.append(f"the column of --reverse is empty for these people, whose D may have the wrong sign: {unsaid}")
    return turned


def sharing_a_key(definition: str) -> set[frozenset[str]]:
    """The categories on each side of a definition such as Math/Male,Arts/Female."""
    return {frozenset(map(value_key, side.split("/"))) for side in definition.split(",")}


def _found(table: Table, column: str) -> str:
    return f"column {column!r} has {listing(dict.fromkeys(table.text(column)))}"


def _split(text: str | None, present: set[str]) -> list[str]:
    if not text:
        return []
    return [text] if value_key(text) in present else [name.strip() for name in text.split(",")]


def _by_name(table: Table, column: str, options: Options, present: set[str]) -> list[list[str]]:
    compatible, incompatible = _split(options.compatible, present), _split(options.incompatible, present)
    if not compatible or len(compatible) != len(incompatible) or not all(compatible + incompatible):
        form = LISTS[options.task or "iat"]
        raise TableError(
            f"{table.name}: name as many blocks with --incompatible {form} as with --compatible {form}; "
            + _found(table, column)
        )
    return [[name] for name in compatible + incompatible]


def _by_pairing_column(table: Table, column: str, options: Options, present: set[str]) -> list[list[str]]:
    if options.compatible or options.incompatible:
        raise TableError(f"{table.name}: give --compatible and --incompatible, or --pairing with its blocks, not both")
    if not (options.pairing and options.critical):
        raise TableError(
            f"{table.name}: give --pairing COL=VALUE, --critical BLOCKS and, if there are any, --practice BLOCKS; "
            + _found(table, column)
        )
    return [_split(text, present) for text in (options.practice, options.critical) if text]


def _is_compatible(rows: Table, options: Options, warnings: list[str]) -> Flags:
    column = options.pairing[0][0]
    if any(rows.position(other) != rows.position(column) for other, _ in options.pairing):
        raise TableError(f"{rows.name}: every --pairing must name the same column")
    cells = rows.text(column)
    if (empty := next((row for row, cell in enumerate(cells) if not is_filled(cell)), None)) is not None:
        raise rows.error(empty, column, "names no pairing; fill it in, or leave such rows out with --skip")
    wanted = [sharing_a_key(value) for _, value in options.pairing]
    meanings = {cell: sharing_a_key(cell) in wanted for cell in dict.fromkeys(cells)}
    values = listing(f"“{cell}”" for cell in meanings)
    if not any(meanings.values()):
        raise TableError(f"{rows.name}: --pairing matches no row of those blocks; column {column!r} has {values}")
    others = {frozenset(sharing_a_key(cell)): cell for cell, compatible in meanings.items() if not compatible}
    if len(others) > len(wanted):
        warnings.append(
            f"all of these count as incompatible: {listing(f'“{cell}”' for cell in others.values())}. "
            "Repeat --pairing for any that is compatible"
        )
    return np.array([meanings[cell] for cell in cells], dtype=bool)
