"""Project Implicit's trial files: a row for each trial, with the blocks numbered from 0."""

import numpy as np

from iat.design import SCORED_BLOCKS
from iat.formats import answers, columns
from iat.formats.options import Options, value_keys
from iat.formats.pairings import sharing_a_key
from iat.formats.sample import UNTRAINED, Responses, Sample
from iat.scoring import Flags, Integers
from iat.tables import Table, TableError, listing

LAYOUT = "a Project Implicit trial file"
COLUMNS = ("SESSION_ID", "BLOCK_NUMBER", "TRIAL_LATENCY", "TRIAL_ERROR")


def read(table: Table, skipped: Flags, options: Options) -> Sample:
    options.allow_only(("participant", "compatible", "iat", "latency_unit"), table, LAYOUT)
    chosen = _chosen_task(table, options)
    table, skipped = table.select(chosen), skipped[chosen]
    numbers = table.numbers("BLOCK_NUMBER")
    if 0 in numbers or 7 not in numbers:
        numbers = numbers + 1
    used = np.isin(numbers, SCORED_BLOCKS) & ~skipped
    name = options.participant or "SESSION_ID"
    warnings: list[str] = []
    people, everyone, used = columns.number_people(table, name, table.text(name), used, warnings)

    rows, person, block = table.select(used), everyone[used], numbers[used].astype(np.intp)
    compatible = _compatible(rows, block, options.compatible)
    latency, error = answers.read(rows, "TRIAL_LATENCY", options.latency_unit, answers.Outcome("TRIAL_ERROR"), warnings)
    stimulus = columns.stimuli(rows, _column(rows, "TRIAL_NAME"))
    numbered = rows.has("TRIAL_NUMBER")
    order = (
        columns.presentation_order(rows, "TRIAL_NUMBER", person, block)
        if numbered
        else np.argsort(block, kind="stable")
    )
    place = 2 * ~compatible + np.isin(block, (4, 7))
    responses = Responses.of_rows(
        person[order], place[order], latency[order], error[order], stimulus[order], (len(people), 4)
    )
    sample = Sample(LAYOUT, people, responses, columns.first_pairings(person[order], compatible[order], len(people)))
    sample.flags[UNTRAINED] = columns.untrained(everyone, numbers.tolist(), np.isin(numbers, (1, 2, 5)), len(people))
    sample.warnings = warnings
    return sample


def _column(table: Table, name: str) -> str | None:
    """Find a column by its name, to which some exports add _S."""
    return next(filter(table.has, (name + "_S", name)), None)


def _chosen_task(table: Table, options: Options) -> Flags:
    column = _column(table, "TASK_NAME")
    keys = value_keys(table, column) if column else [""] * len(table)
    tasks = [task for task in dict.fromkeys(keys) if task]
    if options.iat is None and len(tasks) < 2:
        return np.ones(len(table), dtype=bool)
    if not tasks:
        raise TableError(f"{table.name}: names no tasks for --iat to choose from")
    chosen = tasks[options.chosen_iat(table, tasks)]
    return np.array([key == chosen for key in keys], dtype=bool)


def _compatible(rows: Table, block: Integers, pair: str | None) -> Flags:
    column = _column(rows, "BLOCK_PAIRING_DEFINITION")
    definitions = rows.text(column) if column else []
    for index, definition in enumerate(definitions):
        if column and "/" not in definition:
            raise rows.error(index, column, f"{definition!r} is not a combined block, as a seven-block IAT has here")
    if pair is None and rows.has("isCongruentFirst"):
        return np.equal(rows.flags("isCongruentFirst"), block < 5)
    if column is None:
        raise TableError(
            f"{rows.name}: does not say which blocks are compatible; add a column isCongruentFirst (1 or 0), "
            "or BLOCK_PAIRING_DEFINITION and the option --compatible"
        )
    shared = {definition: sharing_a_key(definition) for definition in dict.fromkeys(definitions)}
    wanted = sharing_a_key(pair or "")
    if not any(wanted <= sides for sides in shared.values()):
        pairs = dict.fromkeys(f'"{side.strip()}"' for definition in shared for side in definition.split(","))
        raise TableError(
            f"{rows.name}: say which categories share a key in the compatible blocks, "
            f"with --compatible and one of {listing(pairs)}"
        )
    named = {category for side in wanted for category in side}
    for index, definition in enumerate(definitions):
        if not named <= {category for side in shared[definition] for category in side}:
            raise rows.error(index, column, f"{definition!r} lacks a category of --compatible {pair}")
    return np.array([wanted <= shared[definition] for definition in definitions], dtype=bool)
