"""How fast each trial was answered and whether correctly, in the ways in which tables record those."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from iat.formats.columns import strays
from iat.formats.options import Options, matches_no_row, value_key, value_keys
from iat.scoring import Flags, Floats
from iat.tables import Table, TableError, listing, truth
from iat.tables.numerals import MISSING
from iat.tables.spelling import NOT_A_TRUTH

# No sample's median latency is under 30 ms or over 30 s, so this tells the two units apart.
SECONDS_BELOW = 30
_LONGEST_MS = 1_000_000
_EMPTY = MISSING | {"[]"}

# PsychoPy lists the times of all keys in a trial. Without a space after it, a comma is a decimal comma.
_LIST = re.compile(r"\s*\[(?:.*(?:, |\.\d+,))?(.*)\]\s*")


@dataclass(frozen=True)
class Outcome:
    """The column that tells errors from correct answers, and the option that says how."""

    column: str
    option: str = "--error"
    value: str | None = None


def outcome_of(table: Table, options: Options) -> Outcome | None:
    given = {"--correct": options.correct, "--error": options.error, "--error-if-filled": options.error_if_filled}
    named = [Outcome(text, option) for option, text in given.items() if text]
    if len(named) > 1:
        raise TableError(f"{table.name}: give {named[0].option} or {named[1].option}, not both")
    if not named or options.error_if_filled or table.has(named[0].column):
        return next(iter(named), None)
    column, equals, value = named[0].column.partition("=")
    return Outcome(column, named[0].option, value if equals else None)


def is_filled(cell: str) -> bool:
    return cell.strip().lower() not in _EMPTY


def read(
    table: Table, latency_column: str, unit: str | None, outcome: Outcome, warnings: list[str]
) -> tuple[Floats, Flags]:
    """Each trial's latency in ms, and whether it was an error. With either unreadable, the latency is NaN."""
    latency = _latencies(table, latency_column, unit, warnings)
    cells = value_keys(table, outcome.column)
    meanings = {cell: _is_error(cell, outcome) for cell in set(cells)}
    unknown = np.array([meanings[cell] is None for cell in cells], dtype=bool) & (latency >= 0)
    if outcome.value is None:
        advice = _advice(outcome, cells, unknown) if unknown.any() else ""
        warnings += strays(table, outcome.column, unknown, NOT_A_TRUTH, advice)
    else:
        warnings += strays(table, outcome.column, unknown, "gives no outcome")
        if cells and (outcome.option == "--error") not in meanings.values():
            complaint = matches_no_row(outcome.option, table, outcome.column, outcome.value)
            if outcome.option == "--correct":
                raise TableError(f"{table.name}: {complaint}")
            warnings.append(complaint)
    return np.where(unknown, np.nan, latency), np.array([meanings[cell] is True for cell in cells], dtype=bool)


def numbers(table: Table, column: str, *, milliseconds: bool = True) -> Floats:
    """A column of response times, where the last of a list counts. Text is infinite."""
    place = table.position(column)
    lists = {cell: match[1] for cell in {row[place] for row in table.rows} if (match := _LIST.fullmatch(cell))}
    if lists:
        table = replace(table, header=[column], rows=[[lists.get(row[place], row[place])] for row in table.rows])
    return table.numbers(column, otherwise=np.inf, milliseconds=milliseconds)


def _is_error(cell: str, outcome: Outcome) -> bool | None:
    if outcome.option == "--error-if-filled":
        return is_filled(cell)
    if outcome.value is None:
        marked = truth(cell)
    else:
        wanted = value_key(outcome.value)
        # A spreadsheet turns true into its own word for it.
        same = cell == wanted or (truth(cell) is not None and truth(cell) == truth(wanted))
        marked = same if same or is_filled(cell) or outcome.option == "--error" else None
    return None if marked is None else marked == (outcome.option == "--error")


def _advice(outcome: Outcome, cells: list[str], unknown: Flags) -> str:
    """What to do if the unreadable outcomes are codes, or the empty cells of correct answers."""
    codes = Counter(cells)
    odd = {cells[row] for row in np.flatnonzero(unknown)}
    if not any(map(is_filled, odd)) or not is_filled(codes.most_common(1)[0][0]):
        if outcome.option == "--correct":
            return "fill in the empty cells; leaving those trials out would lose any errors among them"
        return f"if the column is filled only on an error, give --error-if-filled {outcome.column}"
    found = listing((f"{code} ({count:,} trials)" for code, count in codes.most_common()), 6)
    return f"if these are codes, name that of a correct answer with --correct {outcome.column}=VALUE; it has {found}"


def _latencies(table: Table, column: str, unit: str | None, warnings: list[str]) -> Floats:
    latency = numbers(table, column, milliseconds=unit != "s")
    warnings += strays(table, column, np.isinf(latency), "is not a number")
    latency = _in_ms(table, column, np.where(np.isinf(latency), np.nan, latency), unit)
    cause = "is too long for a latency, as when a spreadsheet takes a decimal point for a thousands mark"
    warnings += strays(table, column, latency > _LONGEST_MS, cause)
    fractional = latency % 1 > 0
    if unit != "s" and (latency[fractional] < SECONDS_BELOW).all() and (latency >= SECONDS_BELOW).any():
        shrunk = fractional & (latency >= 1)
        cause = "is too short for a latency, as when a spreadsheet takes a thousands mark for a decimal point"
        warnings += strays(table, column, shrunk, cause, "use the original file, or correct the column")
        latency[shrunk] = np.nan
    return latency


def _in_ms(table: Table, column: str, values: Floats, unit: str | None) -> Floats:
    positive = values[values > 0]
    if len(table) and not len(positive):
        raise TableError(f"{table.name}, column {column!r}: has no latency in any scored block")
    median = float(np.median(positive)) if len(positive) else np.nan
    found = f"{table.name}, column {column!r}: the median latency is {median:g}"
    if unit is None and median < SECONDS_BELOW:
        raise TableError(f"{found}, which looks like seconds; add --latency-unit s (or ms, if that is right)")
    if unit == "s" and median >= SECONDS_BELOW:
        raise TableError(f"{found}, which looks like milliseconds; give --latency-unit ms")
    # Rounding keeps a latency that sits on a cut-off from crossing it.
    return np.round(values * 1000, 9) if unit == "s" else values
