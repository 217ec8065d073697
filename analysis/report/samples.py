"""The samples in which the primary tests are run: the planned one, and others that show how much it matters."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from analysis.data.dataset import Dataset

FLAGGED, AUTOMATED = "primary_without_flagged", "primary_without_automated"


class Sample(NamedTuple):
    """`id` begins its results' ids, and `words` finish the sentence “The tests were repeated …”."""

    id: str
    title: str
    words: str
    people: pd.DataFrame


def samples(data: Dataset) -> Iterator[Sample]:
    plan, people, everyone = data.plan, data.people, data.finishers
    yield Sample("primary", "As analysed", "", people)
    if not data.fieldwork:
        return
    yield Sample(
        "primary_with_excluded",
        "With those the experimenter excluded",
        "with those whom the experimenter excluded",
        everyone[(everyone["exclusion"] == "") | everyone["only_by_experimenter"]],
    )
    if plan.sortings:
        paused = f" or paused for over {plan.long_pause_minutes:g} minutes before the IAT" * bool(plan.repeats)
        yield Sample(
            "primary_without_disrupted",
            "Without IAT restarts" + " and long pauses" * bool(paused),
            f"without those who restarted a scored IAT block{paused}",
            people[~people["disrupted"]],
        )
    if data.flags and data.flags.of_automation:
        human = people[~data.flags.any_of(people, data.flags.of_automation)]
        yield Sample(AUTOMATED, "Without signs of automation", "without those who showed a sign of automation", human)
    if data.flags:
        yield Sample(FLAGGED, "Without any flag", "without anyone who raised a flag", people[people["flags"] == ""])
