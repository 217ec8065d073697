"""Guesses at what a table's columns and blocks are. They are offered to the user, and never acted on."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from iat.formats import answers, pairings
from iat.formats.options import Options, value_key, value_keys
from iat.scoring import Integers
from iat.tables import Table, TableError, listing, name_key, truth

# Patterns for the keys of column names, the likeliest first.
_PARTICIPANT = (
    r"(participant|subject|subj|sub|person|pp|respondent|session|worker|user)(id|nr|no|number|code)?",
    r"(prolific)?pid|id|responseid|runid|vp",
)
_BLOCK = (r"block(code|name|type|label)", r"block(num|number|nr|no|id)?", r".*block.*|part|phase|stage|task|condition")
_LATENCY = (r"latency|rt|(response|reaction)time", r".*(latency|(response|reaction)time).*|.*\.rt|rtms|ms")
_CORRECT = (r"correct|corr|acc|accuracy|iscorrect|ok", r".*\.corr|.*(?<!in)correct.*|outcome|status|result")
_ERROR = (r"error|err|wrong|incorrect|iserror", r".*(error|incorrect).*")
_TRIAL = (r"trial(num|number|nr|no|id)?",)
_ORDER = re.compile(r"order|group|cond|counter|version|list|first")
_INCOMPATIBLE = re.compile(r"(in|non)[-_ ]?(comp|cong|consis)", re.IGNORECASE)
_COMPATIBLE = re.compile(r"comp(at|\b|_)|cong|consis", re.IGNORECASE)
_MOST_BLOCKS = 40


def participant_column(table: Table) -> str | None:
    return _likely(table, _PARTICIPANT)


def components(table: Table) -> list[str]:
    """PsychoPy's keyboard components that record correct answers."""
    return [name[:-3] for name in table.header if name.lower().endswith(".rt") and table.has(name[:-3] + ".corr")]


def on_unknown_table(table: Table, paths: Sequence[Path], options: Options, files: int) -> str:
    """The likely columns and the blocks, as a command to edit. What cannot be guessed is in capitals."""
    words = ["python", "-m", "iat", "score", *map(str, paths), *(["--task", options.task] if options.task else [])]
    person = options.participant or participant_column(table)
    if person or files == 1:
        words += ["--participant", person or "COLUMN"]
    if len(components(table)) > 1:
        heading = "PsychoPy's components"
        blocks = Counter({name: sum(map(answers.is_filled, table.text(f"{name}.rt"))) for name in components(table)})
    else:
        block = _likely(table, _BLOCK, lambda column: 1 < len(set(table.text(column))) <= _MOST_BLOCKS)
        words += ["--block", block or "COLUMN", *_latency(table), *_outcome(table), *_attempts(table, person, block)]
        heading, blocks = f"The blocks in {block!r}", Counter(filter(None, table.text(block)) if block else ())
    words += _pairs(blocks, options.task or "iat")
    lines = [
        f"{table.name}: is not in a layout that biaslab recognises. If it has a row for each trial, check the guesses "
        "in this command, and replace what is in capitals:",
        "",
        f"  {shlex.join(words)}",
        "",
        f"The columns are {listing(table.header)}.",
    ]
    if blocks:
        lines.append(f"{heading} are {listing(f'{name} ({rows:,} rows)' for name, rows in blocks.items())}.")
    lines.append(
        "If a block was compatible for some people and incompatible for others, add --reverse COL=VALUE, "
        "or use --pairing; see --help."
    )
    return "\n".join(lines)


def on_order(table: Table, person: Integers, options: Options) -> str:
    """What to do about a table in which everyone seems to have had the same pairing first."""
    if options.reverse:
        return "Check --reverse: it is only for blocks that are named by their position."
    found = []
    for column in sorted(_usable(table), key=lambda name: not _ORDER.search(name_key(name))):
        own = {pair for pair in zip(person.tolist(), value_keys(table, column), strict=True) if pair[1]}
        values = sorted({value for _, value in own})
        if 1 < len(values) <= 4 and len(values) < len(own) == len({who for who, _ in own}):
            found.append(f"{column} ({listing(values)})")
    return (
        "If the blocks are named by their position and some people had the pairings the other way round, their D has "
        "the wrong sign: name them with --reverse COL=VALUE."
        + (f" Columns that divide the people: {'; '.join(found[:5])}." if found else "")
    )


def names_pairings(options: Options) -> bool:
    """Return whether the scored blocks are named for their pairing, so that their names cannot be positions."""
    return all(_INCOMPATIBLE.search(name) for name in (options.incompatible or "").split(","))


def _usable(table: Table) -> list[str]:
    uses = Counter(map(name_key, table.header))
    return [name for name in table.header if name and uses[name_key(name)] == 1]


def _likely(table: Table, patterns: Sequence[str], fits: Callable[[str], bool] = bool) -> str | None:
    names = _usable(table)
    return next(
        (name for each in patterns for name in names if re.fullmatch(each, name_key(name)) and fits(name)), None
    )


def _median(table: Table, column: str) -> float:
    try:
        values = answers.numbers(table, column)
    except TableError:
        return np.nan
    values = values[np.isfinite(values) & (values > 0)]
    return float(np.median(values)) if len(values) > len(table) / 4 else np.nan


def _latency(table: Table) -> list[str]:
    def by_cells(column: str) -> bool:
        return 300 < _median(table, column) < 3000 and len(set(table.text(column))) > min(200, len(table) / 4)

    column = _likely(table, _LATENCY, lambda name: _median(table, name) > 0) or _likely(table, [".*"], by_cells)
    in_seconds = column and _median(table, column) < answers.SECONDS_BELOW
    return ["--latency", column or "COLUMN", *(["--latency-unit", "s"] if in_seconds else [])]


def _outcome(table: Table) -> list[str]:
    def codes(column: str) -> Counter[str]:
        return Counter(filter(answers.is_filled, value_keys(table, column)))

    def is_boolean(column: str) -> bool:
        return {truth(code) for code in codes(column)} in ({True}, {False}, {True, False})

    for option, patterns in (("--correct", _CORRECT), ("--error", _ERROR)):
        if column := _likely(table, patterns, is_boolean):
            return [option, column]
    if column := _likely(table, _CORRECT, lambda name: 1 < len(codes(name)) <= 5):
        return ["--correct", f"{column}={codes(column).most_common(1)[0][0]}"]
    if column := _likely(table, [r".*(wrong|error|incorrect).*"], lambda name: codes(name).total() < len(table) / 2):
        return ["--error-if-filled", column]
    return ["--correct", "COLUMN"]


def _attempts(table: Table, person: str | None, block: str | None) -> list[str]:
    """--trial, if a few rows repeat the trial of the row above."""
    trial = _likely(table, _TRIAL)
    if not (trial and block):
        return []
    keys = list(zip(*(table.text(column) for column in (person, block, trial) if column), strict=True))
    repeats = sum(this == last for last, this in pairwise(keys) if this[-1])
    return ["--trial", trial] if 0 < repeats < len(keys) / 3 else []


def _pairs(blocks: Counter[str], task: str) -> list[str]:
    """The blocks of each pairing, if their names say so. A guess from anything else could reverse every sign."""
    names = {value_key(name): name for name in blocks}.values()
    most = max((blocks[name] for name in names if _COMPATIBLE.search(name)), default=0)
    scored = [name for name in names if _COMPATIBLE.search(name) and blocks[name] > most / 4]
    incompatible = list(filter(_INCOMPATIBLE.search, scored))
    compatible = [name for name in scored if name not in incompatible]
    form = pairings.LISTS[task]
    if 0 < len(compatible) == len(incompatible) <= len(form.split(",")):
        return ["--compatible", ",".join(compatible), "--incompatible", ",".join(incompatible)]
    return ["--compatible", form, "--incompatible", form]
