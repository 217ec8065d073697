"""Any table with a row for each trial, described by the user's options."""

from collections import Counter
from pathlib import Path

import numpy as np

from iat.formats import advice, answers, attempts, columns, corrections, pairings
from iat.formats.options import Options, value_keys
from iat.formats.sample import UNTRAINED, Responses, Sample
from iat.scoring import Flags, Integers
from iat.tables import Table, TableError, listing, name_key

LAYOUT = "a table with a row for each trial"


def read(table: Table, skipped: Flags, options: Options) -> Sample:
    if options.iat is not None:
        raise TableError(f"{table.name}: --iat does not apply to {LAYOUT}; leave out other IATs' rows with --skip")
    outcome = answers.outcome_of(table, options)
    if not (options.block and options.latency and outcome):
        needed = {"--block": options.block, "--latency": options.latency, "--correct or --error": outcome}
        absent = ", ".join(option for option, value in needed.items() if not value)
        raise TableError(f"{table.name}: also give {absent}; the columns are {listing(table.header)}")
    for column in (options.block, options.latency, outcome.column):
        table.position(column)

    warnings: list[str] = []
    place, pairs = pairings.places(table, options.block, options, skipped, warnings)
    names = table.text(options.participant) if options.participant else _file_names(table)
    people, everyone, used = columns.number_people(table, options.participant, names, (place >= 0) & ~skipped, warnings)
    turned = pairings.reversed_people(table, options, everyone, people, warnings)
    unscored = (place < 0) & ~skipped
    rows, person = table.select(used), everyone[used]
    place = (place[used] + pairs * turned[person]) % (2 * pairs)
    returning = _returning(rows, options, person, place, people, warnings)

    latency, error = answers.read(rows, options.latency, options.latency_unit, outcome, warnings)
    stimulus = columns.stimuli(rows, options.stimulus)
    if options.trial:
        first, latency = attempts.join(rows, options.trial, person * 2 * pairs + place, latency, error)
        person, place, error, stimulus = person[first], place[first], error[first], stimulus[first]
    responses = Responses.of_rows(person, place, latency, error, stimulus, (len(people), 2 * pairs))
    if error.sum() > 0.75 * len(error):
        warnings.insert(0, f"{error.mean():.0%} of the trials count as errors; {_other_way(outcome)}")
    elif not error.any() and any(name_key(column) == name_key(outcome.column) for column, _ in options.skip):
        warnings.insert(0, f"--skip leaves no errors; if it names their code, use --correct {outcome.column}=VALUE")
    elif not options.trial and options.task != "single_iat" and attempts.are_likely(responses):
        warnings.insert(0, attempts.WARNING)

    first_pairing = columns.first_pairings(person, place < pairs, len(people))
    sample = Sample(LAYOUT, people, responses, first_pairing, options.task or "iat", warnings=warnings)
    sample.returning = returning
    sample.times_corrections = bool(options.trial)
    sample.doubt = corrections.doubt_from_columns(rows)
    sample.flags[UNTRAINED] = columns.untrained(everyone, value_keys(table, options.block), unscored, len(people))
    if others := listing(dict.fromkeys(table.select(unscored).text(options.block)), 12):
        sample.notes.append(f"Blocks that are not scored: {others}.")
    if options.reverse:
        sample.notes.append(f"--reverse swaps the pairings of {turned.sum():,} of the {len(people):,} people.")
    firsts = list(filter(None, first_pairing))
    if len(set(firsts)) == 1 and not options.same_order:
        sample.order_advice = advice.on_order(table, everyone, options)
        if len(firsts) > 1 and not (options.reverse or options.pairing or advice.names_pairings(options)):
            raise TableError(
                f"{table.name}: all {len(firsts):,} people seem to have had the {firsts[0]} pairing first. "
                f"{sample.order_advice} If nobody was counterbalanced, add --same-order."
            )
    return sample


def _file_names(table: Table) -> list[str]:
    """Each row's file as an id: its name without the ending, or its path if another file has that name."""
    files = table.files or [table.name] * len(table)
    stems = {file: Path(file).stem for file in dict.fromkeys(files)}
    if column := advice.participant_column(table):
        named = {pair for pair in zip(files, table.text(column), strict=True) if pair[1]}
        if len(named) > len({file for file, _ in named}):
            raise TableError(
                f"{table.name}: a file holds several people, so also give --participant, such as {column!r}"
            )
    uses = Counter(stems.values())
    return [stems[file] if uses[stems[file]] == 1 else file for file in files]


def _returning(
    rows: Table, options: Options, person: Integers, place: Integers, people: list[str], warnings: list[str]
) -> list[str]:
    """Return the ids that come back to a block after another one: their rows may be of two sittings or people."""
    order = np.argsort(person, kind="stable")
    cell = (person * (place.max(initial=0) + 1) + place)[order]
    starts = order[np.flatnonzero(np.diff(cell, prepend=-1))]
    runs = Counter(zip(person[starts].tolist(), place[starts].tolist(), strict=True))
    # A block that is in many pieces shows only that the rows were sorted by something else.
    longest = {who: count for (who, _), count in sorted(runs.items(), key=lambda run: run[1])}
    sizes = np.bincount(person, minlength=len(people)) / np.bincount(person[starts], minlength=len(people)).clip(1)
    returning = [people[who] for who in sorted(longest) if longest[who] > 1 and sizes[who] >= 5]
    if returning and not options.participant:
        raise TableError(
            f"{rows.name}: the blocks come more than once in {listing(returning, 10)}, so a file seems to hold several "
            f"people; also give --participant. The columns are {listing(rows.header)}"
        )
    if len(starts) > len(person) / 5 > len(runs):
        warnings.append(
            "the blocks' rows are mixed, but must be in the order shown for alpha and the order of pairings"
        )
    return returning


def _other_way(outcome: answers.Outcome) -> str:
    if outcome.value is not None or outcome.option == "--error-if-filled":
        return f"check {outcome.option}"
    return f"did you mean {'--error' if outcome.option == '--correct' else '--correct'} {outcome.column}?"
