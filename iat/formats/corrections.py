"""Whether a file's errors were timed until the correct key, as the default algorithm needs them to be."""

import re

import numpy as np

from iat.formats.sample import Responses, Sample
from iat.scoring import TIMEOUT_MS
from iat.tables import Table

# These record the first key, even where they make people correct it.
_JSPSYCH_PLUGIN = re.compile(r"iat-(html|image)|.*-(keyboard|button)-response|categorize-(html|image)")
# Noticing an error and pressing the other key takes longer than this.
_CORRECTION_MS = 150
_ENOUGH_ERRORS = 100
_MOST_PEOPLE = 500


def doubt(sample: Sample) -> str:
    """Why a sample needs an algorithm with an error penalty, or nothing."""
    if sample.task != "iat" or sample.times_corrections or not sample.responses.error.any():
        return ""
    return sample.doubt or _doubt_from_latencies(sample.responses)


def doubt_from_columns(trials: Table) -> str:
    """Why the tool that wrote these rows will not have timed corrections, or nothing."""
    plugins = set(trials.text("trial_type")) if trials.has("trial_type") else set()
    plugin = min(filter(_JSPSYCH_PLUGIN.fullmatch, plugins), default="")
    return plugin and f"jsPsych's {plugin} times only the first key of a trial"


def _doubt_from_latencies(responses: Responses) -> str:
    """Why these errors are too quick to include a correction, or nothing. They are compared within each block."""
    people = np.flatnonzero(responses.lengths.any(axis=1))
    trials = responses.trials(people[:: len(people) // _MOST_PEOPLE + 1])
    usable = (trials.latency >= 0) & (trials.latency <= TIMEOUT_MS)
    cell, latency, error = trials.cells(responses.pairs)[usable], trials.latency[usable], trials.error[usable]
    correct, total = np.bincount(cell, ~error), np.bincount(cell, latency * ~error)
    compared = error & (correct[cell] > 0)
    extra = latency[compared] - total[cell[compared]] / correct[cell[compared]]
    if len(extra) < _ENOUGH_ERRORS or extra.mean() + 2 * extra.std() / np.sqrt(len(extra)) >= _CORRECTION_MS:
        return ""
    return (
        f"errors took {abs(extra.mean()):.0f} ms {'longer' if extra.mean() > 0 else 'less'} than correct answers, "
        "which leaves no time for a correction"
    )
