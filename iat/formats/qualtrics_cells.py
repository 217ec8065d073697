"""iatgen's record of one block, such as 3C612,12X845,END: stimulus, correct or not, and latency for each trial."""

import re

import numpy as np

from iat.formats.survey import CORRUPT, UNFINISHED
from iat.scoring import Floats

_TRIAL = re.compile(r"[0-9]{1,15}[CX]-?[0-9]{1,15}")
_ALL_TRIALS = re.compile(rf"(?:{_TRIAL.pattern},)*+")
_FOREIGN = re.compile(r"[^0-9CX,-]")
# Without a stimulus number, a trial sorts last in the split halves.
_MISSING_TRIAL = "inf,0,nan"


class CellError(ValueError):
    """A cell that gives no trials. The message is `UNFINISHED` or `CORRUPT`."""


def parse_cell(cell: str) -> Floats:
    """A row for each trial: stimulus, 1 for an error or else 0, and latency. A garbled trial has latency NaN."""
    text = cell.strip().upper()
    if not text.endswith("END"):
        raise CellError(UNFINISHED)
    text = text.replace("END", "")
    is_clean = _ALL_TRIALS.fullmatch(text)
    if not is_clean:
        if _FOREIGN.search(text):
            raise CellError(CORRUPT)
        *tokens, rest = text.split(",")
        trials = [token if _TRIAL.fullmatch(token) else _MISSING_TRIAL for token in tokens]
        # A last trial without its comma may have lost digits too.
        text = ",".join([*trials, _MISSING_TRIAL] if rest else trials)
    numbers = text.rstrip(",").replace("C", ",0,").replace("X", ",1,")
    # Parsing whole numbers is several times as fast.
    return np.fromstring(numbers, np.int64 if is_clean else np.float64, sep=",").astype(np.float64).reshape(-1, 3)


def holds_trials(cell: str) -> bool:
    return _TRIAL.match(cell.strip().upper()) is not None
