"""Which images belong to which category, from folders or from a table of URLs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iat.tables import Table, TableError, name_key, read_table
from iat.tables.spreadsheet import unguard

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


class SourceError(Exception):
    """The images cannot be listed; the message says why."""


class Listed(NamedTuple):
    """An image's category, its path or URL, and its rank in the category from 1, or 0 until `distinct` numbers it."""

    category: str
    source: str
    rank: int = 0


def from_folders(root: Path) -> tuple[list[Listed], list[Path]]:
    """List the files under each folder of `root`, 2.jpg before 10.jpg, and the entries that held none."""
    listed, unused = [], []
    for entry in _in_order(root, root.iterdir()):
        files = [file for file in _in_order(entry, entry.rglob("*")) if file.is_file()]
        # macOS may keep a letter and its accent apart, and word vectors would take piano_player for one word.
        category = unicodedata.normalize("NFC", entry.name).replace("_", " ")
        listed += [Listed(category, str(file)) for file in files]
        if not files:
            unused.append(entry)
    if not listed:
        raise SourceError(f"{root} must hold a folder for each category, with the images inside: {root}/poet/1.jpg")
    return listed, unused


def _in_order(root: Path, paths: Iterable[Path]) -> list[Path]:
    def is_clutter(path: Path) -> bool:
        return any(part.startswith(".") or part.lower() in _CLUTTER for part in path.relative_to(root).parts)

    def natural(path: Path) -> tuple[str, Path]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).casefold()), path

    return sorted((path for path in paths if not is_clutter(path)), key=natural)


def from_urls(path: Path) -> tuple[list[Listed], bool]:
    """List the URLs of a table, and say whether it has a column of ranks that could not be used."""
    table = read_table(path, expect=("category", "url"))
    rows = zip(table.text("category"), table.text("url"), _ranks(table), strict=True)
    listed = [Listed(unguard(category), unguard(url), rank) for category, url, rank in rows]
    for index, image in enumerate(listed):
        if not name_key(image.category):
            raise table.error(index, "category", "is empty; every URL needs its category")
    if not listed:
        raise SourceError(f"{path} lists no URLs.")
    return listed, table.has("rank") and not listed[0].rank


def _ranks(table: Table) -> list[int]:
    """The column `rank`, if it is whole numbers from 1 throughout. Otherwise the order of the rows decides."""
    with suppress(TableError):
        ranks = table.numbers("rank")
        if np.all((ranks >= 1) & (ranks == ranks.round())):
            return [int(rank) for rank in ranks]
    return [0] * len(table)


def distinct(listed: Iterable[Listed], limit: int | None) -> list[Listed]:
    """Remove duplicate images within a category, keep at most `limit`, and rank by its place any that has no rank.

    A category keeps its first spelling.
    """
    names: dict[str, str] = {}
    ranks: dict[tuple[str, str], int] = {}
    for category, source, rank in listed:
        ranks.setdefault((names.setdefault(name_key(category), category), source), rank)
    counts: Counter[str] = Counter()
    kept = []
    for (category, source), rank in ranks.items():
        counts[category] += 1
        if limit is None or counts[category] <= limit:
            kept.append(Listed(category, source, rank or counts[category]))
    return kept
