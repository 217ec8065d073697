"""The README of the open data: what was removed, what was changed, and what is left to look at."""

from collections.abc import Iterator, Sequence
from typing import Any

from experiment.export.codebook import SIMULATED, inline
from experiment.export.public.demographics import FEWEST, Demographics
from experiment.storage.tidy import Table

_REMOVED = """\
- **Ids and order.** Participants, uploads and coders have new random ids, and rows are sorted by them. No key was kept.
- **Free text and uploads.** No typed text, reason for an exclusion, or upload, nor its address, hash or size.
- **Clock times.** Only durations within the study remain, and the first and last day of the whole study.
- **The order of arrival.** No assignment block, and no version of the study file for each person.
- **Other people's data.** Nothing from the recruiter, and nothing about the coders but their labels of uploads.
- **Codes.** The study has no completion code, return address, token or comment.
- **The contact.** The name and addresses that the study gave as its contact. Other names in its texts remain.

Where a text, a title or an option quoted a code or the contact, it says `[removed]` instead."""
_OTHER_RESULTS = (
    "Other results can differ: those that use a coarsened answer, and tests by permutation or simulation, which lack "
    "the assignment blocks and draw in another order."
)


def warnings(found: Demographics) -> Iterator[str]:
    """For the researcher, before they publish."""
    if found.exact:
        yield f"The answers to {_names(found.exact)} are exact, since a primary test needs them."
    if found.altered:
        yield (
            f"A primary test needs {_names(found.altered)}, so these data give another primary result than yours. "
            "`--exact` keeps the demographics that it needs as given, unless you name them in `--coarsen` or `--omit`."
        )
    if found.rare:
        yield f"{_rare(found)} `--omit QUESTION` leaves a question out."


def readme(
    title: str, full: Sequence[Table[Any]], public: Sequence[Table[Any]], found: Demographics, *, simulated: bool
) -> str:
    treated = [f"- `{key}`: {treatment.words}" for key, treatment in found.treatments.items()]
    parts = [
        f"# Open data: {inline(title)}",
        *([f"**{SIMULATED}**"] if simulated else []),
        "`codebook.md` explains every column, `study.toml` is the study, and `plan.json` is its plan when the first "
        "participant consented. Drop-outs and excluded people are in the tables; those who withdrew are not.",
        "## Reproducing the results",
        "With biaslab installed, run `python -m analysis.report FOLDER --out report` on this folder.",
        f"{_primary(found)} {_OTHER_RESULTS}",
        "## What was removed",
        _REMOVED,
        "Only columns that are declared public are published. These are in the researchers' own export and not here:",
        "\n".join(["| file | left out |", "| --- | --- |", *_left_out(full, public)]),
        "## Demographics",
        "\n".join(treated) or "No question was treated as demographic.",
        "Every other answer that is not free text is as it was given.",
        "## Rare combinations",
        _rare(found) if found.rare else f"No combination of these answers belongs to fewer than {FEWEST} people.",
        "Someone who knows a participant's answers, or how long they took, may still find their rows. "
        "Do not try to identify anyone.",
    ]
    return "\n\n".join(parts) + "\n"


def _primary(found: Demographics) -> str:
    if found.altered:
        return (
            f"**The primary results differ from the researchers' own**, which use the exact answers to "
            f"{_names(found.altered)}. Those are coarsened or left out here."
        )
    exact = (
        f" For that reason the answers to {_names(found.exact)} are exact: an adjusted test and its standard error "
        "depend on each person's value, and no coarser one would give the same result."
    )
    return "The primary results are the same as from the full data." + exact * bool(found.exact)


def _rare(found: Demographics) -> str:
    return (
        f"{found.rare:,} of the {found.people:,} participants have a combination of demographic answers that fewer "
        f"than {FEWEST} people share, and {found.alone:,} of them share it with nobody."
    )


def _left_out(full: Sequence[Table[Any]], public: Sequence[Table[Any]]) -> Iterator[str]:
    kept = {table.name: {column.name for column in table.columns} for table in public}
    for table in full:
        if table.name not in kept:
            yield f"| `{table.file_name}` | the whole table |"
        elif names := [column.name for column in table.columns if column.name not in kept[table.name]]:
            yield f"| `{table.file_name}` | {_names(names)} |"


def _names(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
