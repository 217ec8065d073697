"""PsychoPy's CSV without a block column: each block's keyboard component has its own .rt and .corr."""

from dataclasses import replace

from iat.formats import trial_table
from iat.formats.advice import components
from iat.formats.answers import is_filled
from iat.formats.options import Options
from iat.formats.sample import Sample
from iat.scoring import Flags
from iat.tables import Table, TableError, listing, name_key

LAYOUT = "a PsychoPy table with columns for each block"

_OPTIONS = ("task", "participant", "compatible", "incompatible", "reverse", "stimulus", "latency_unit")
_BLOCK, _LATENCY, _CORRECT = "*", "*.rt", "*.corr"


def read(table: Table, skipped: Flags, options: Options) -> Sample:
    """Gather each row's component into columns that all blocks share, and read that as any other table."""
    options.allow_only(_OPTIONS, table, LAYOUT)
    present = {name_key(name): name for name in components(table)}
    named = [name.strip() for text in (options.compatible, options.incompatible) for name in (text or "").split(",")]
    if not all(name_key(name) in present for name in named):
        raise TableError(
            f"{table.name}: --compatible and --incompatible must name components that have the columns .rt and .corr; "
            f"those are {listing(present.values())}"
        )
    others = [name for key, name in present.items() if key not in map(name_key, named)]
    places = {name: (table.position(f"{name}.rt"), table.position(f"{name}.corr")) for name in (*named, *others)}
    rows = []
    for index, row in enumerate(table.rows):
        filled = [
            [name, row[rt], row[ok]] for name, (rt, ok) in places.items() if is_filled(row[rt]) or is_filled(row[ok])
        ]
        if len(filled) > 1 and filled[1][0] in named:
            raise table.error(index, f"{filled[1][0]}.rt", f"this row is also a trial of {filled[0][0]}")
        rows.append(row + (filled[0] if filled else ["", "", ""]))
    gathered = replace(table, header=[*table.header, _BLOCK, _LATENCY, _CORRECT], rows=rows)
    described = replace(
        options, block=_BLOCK, latency=_LATENCY, correct=_CORRECT, latency_unit=options.latency_unit or "s"
    )
    return replace(trial_table.read(gathered, skipped, described), layout=LAYOUT)
