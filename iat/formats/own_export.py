"""biaslab's own iat_trials.csv. Each task of a participant, by wave and step, is scored as a person of its own."""

import numpy as np

from iat.design import TASKS
from iat.formats import answers, columns
from iat.formats.options import Options, value_keys
from iat.formats.sample import UNTRAINED, Responses, Sample
from iat.scoring import Flags
from iat.tables import Table, TableError, listing
from iat.tables.spreadsheet import unguard

LAYOUT = "biaslab's iat_trials.csv"
COLUMNS = ("participant", "wave", "block", "trial", "pairing", "stimulus", "latency_ms", "error")


def read(table: Table, skipped: Flags, options: Options) -> list[Sample]:
    """A sample for each task of the file, or for the one that --task names."""
    options.allow_only(("task",), table, LAYOUT)
    tasks = value_keys(table, "task") if table.has("task") else ["iat"] * len(table)
    if unknown := set(tasks) - set(TASKS):
        row = min(map(tasks.index, unknown))
        raise table.error(row, "task", f"{tasks[row][:60]!r} is not one of {listing(TASKS)}")
    present = [task for task in TASKS if task in tasks]
    if options.task and options.task not in present:
        raise TableError(f"{table.name}: has no trials of --task {options.task}, only of {listing(present)}")
    steps = set(table.text("step")) if table.has("step") else {""}
    samples = []
    for task in [options.task] if options.task else present:
        chosen = np.array([each == task for each in tasks], dtype=bool)
        sample = _read_task(table.select(chosen), skipped[chosen], task)
        if len(steps) == 1:
            del sample.columns["step"]
        if present != ["iat"]:
            sample.columns["task"] = [task] * len(sample.participants)
        samples.append(sample)
    return samples


def _read_task(table: Table, skipped: Flags, task: str) -> Sample:
    pair_of = TASKS[task].pairs
    pairs = len(pair_of) // 2
    numbers = columns.whole_numbers(table, "block")
    scored = np.isin(numbers, list(pair_of))
    waves = map(str, columns.whole_numbers(table, "wave"))
    steps = table.text("step") if table.has("step") else [""] * len(table)
    keys = list(zip(map(unguard, table.text("participant")), waves, steps, strict=True))
    warnings: list[str] = []
    people, everyone, used = columns.number_people(table, "participant", keys, scored & ~skipped, warnings)

    rows, person, block = table.select(used), everyone[used], numbers[used]
    compatible = _compatible(rows)
    place = pairs * ~compatible + np.array([pair_of[number] for number in block.tolist()], dtype=np.intp)
    latency, error = answers.read(rows, "latency_ms", "ms", answers.Outcome("error"), warnings)
    # Sorted as the report sorts them, so that both give the same split halves.
    stimulus = columns.ranks(list(map(unguard, rows.text("stimulus"))))
    order = columns.presentation_order(rows, "trial", person, block)
    responses = Responses.of_rows(
        person[order], place[order], latency[order], error[order], stimulus[order], (len(people), 2 * pairs)
    )
    first_pairing = columns.first_pairings(person[order], compatible[order], len(people))
    sample = Sample(LAYOUT, [name for name, _, _ in people], responses, first_pairing, task, warnings=warnings)
    sample.times_corrections = True
    sample.columns["wave"] = [wave for _, wave, _ in people]
    sample.columns["step"] = [step for _, _, step in people]
    sample.flags[UNTRAINED] = columns.untrained(everyone, numbers.tolist(), ~scored, len(people))
    if table.has("lost_focus"):
        sample.flags["lost focus"] = set(person[rows.flags("lost_focus")].tolist())
    if table.has("simulated"):
        simulated = {keys[row] for row in np.flatnonzero(table.flags("simulated"))}
        sample.columns["simulated"] = [str(int(key in simulated)) for key in people]
        if simulated:
            warnings.insert(0, f"simulated data: {len(simulated)} of the {len(people)} rows are not real people")
    return sample


def _compatible(rows: Table) -> Flags:
    pairings = value_keys(rows, "pairing")
    for index, pairing in enumerate(pairings):
        if pairing not in ("compatible", "incompatible"):
            raise rows.error(index, "pairing", f"{pairing[:60]!r} is neither compatible nor incompatible")
    return np.array([pairing == "compatible" for pairing in pairings], dtype=bool)
