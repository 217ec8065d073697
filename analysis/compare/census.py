"""Labour statistics as scores: the share of men minus the share of women."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.compare.scores import CATEGORY_COLUMNS, Source, by_category, is_simulated, names_in, numbers_within
from analysis.compare.stacked import LEVELS, read_stacked
from iat.tables import Table, TableError, listing, name_key, read_table

SHARES = ("percent-women", "percent-men", "fraction-women", "fraction-men")
_SEXES = {"women": {"women", "woman", "female", "females"}, "men": {"men", "man", "male", "males"}}
_UNITS = {"percent": {"percent", "percentage", "pct", "%"}, "fraction": {"fraction", "proportion"}}
_EMPLOYED = re.compile(r"(total)?employed\W*(thousands\W*)?")
# The Bureau of Labor Statistics prints a dash for a share that it withholds.
_WITHHELD = ("-", "–", "—")


def read_census(
    path: Path, column: str | None = None, share: str | None = None, crosswalk: Path | None = None
) -> Source:
    """Read a census table. `share`, one of SHARES, says what `column` holds; a clear header can settle both."""
    table, year = read_stacked(path) or (_read_flat(path, column), "")
    column = _full_name(table, column) if column else _share_column(table)
    if name_key(column) == "score" and not share:
        scores, origin = numbers_within(table, column, -1, 1), f"{path.name}, column {column}"
    else:
        scores, meaning = _from_shares(table, column, share)
        origin = f"{path.name}, column {column}, read as the {meaning}"

    if year:
        origin += f" in {year}"

    columns = {"census": scores}
    employed = [name for name in table.header if any(map(_EMPLOYED.fullmatch, (name_key(name), _lowest(name))))]
    if crosswalk and employed:
        columns["employed"] = numbers_within(_plain(table, employed[0]), employed[0], 0, np.inf)
    source = Source("census", by_category(table, columns), origin, is_simulated(table))
    return _cross(source, crosswalk) if crosswalk else source


def _read_flat(path: Path, column: str | None) -> Table:
    return read_table(
        path,
        expect=[column] if column else (),
        known=lambda name: name_key(name) in (*CATEGORY_COLUMNS, "score") or bool(_named(name, _SEXES)),
    )


def _lowest(column: str) -> str:
    return name_key(column.rpartition(LEVELS)[2])


def _full_name(table: Table, column: str) -> str:
    """A column under a header of several rows also goes by its lowest name, if no other has that."""
    found = [name for name in table.header if _lowest(name) == name_key(column)]
    return found[0] if len(found) == 1 and not table.has(column) else column


def _named(column: str, meanings: dict[str, set[str]]) -> list[str]:
    words = set(re.findall(r"[a-z]+|%", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()))
    return [meaning for meaning, signs in meanings.items() if words & signs]


def _share_column(table: Table) -> str:
    found = [name for name in table.header if _named(name, _SEXES) or name_key(name) == "score"]
    if len(found) != 1:
        raise TableError(
            f"{table.name}: say with --census-column which column holds the share of women or of men; "
            f"the columns are {listing(table.header)}"
        )
    return found[0]


def _plain(table: Table, column: str) -> Table:
    """The table without the per cent signs and the dashes of one column."""
    place = table.position(column)

    def plain(cell: str) -> str:
        if cell.strip() in _WITHHELD:
            return ""
        return cell.rstrip().removesuffix("%") if "%" in cell else cell

    return replace(table, rows=[[*row[:place], plain(row[place]), *row[place + 1 :]] for row in table.rows])


def _from_shares(table: Table, column: str, share: str | None) -> tuple[NDArray[np.float64], str]:
    signed = np.array(["%" in cell for cell in table.text(column)], dtype=bool)
    has_signs = signed.any()
    table = _plain(table, column)
    if has_signs and len(bare := np.flatnonzero(~signed & ~np.isnan(table.numbers(column)))):
        raise table.error(int(bare[0]), column, "has no per cent sign, where other rows have one")
    advice = f"say what it holds with --census-share {'|'.join(SHARES)}"
    if share:
        unit, sex = share.split("-")
        if has_signs and unit == "fraction":
            raise TableError(f"{table.name}: the column {column!r} has per cent signs, so it does not hold fractions")
    else:
        sexes, units = _named(column, _SEXES), ["percent"] if has_signs else _named(column, _UNITS)
        if len(sexes) != 1:
            raise TableError(f"{table.name}: the column {column!r} could be about women or men; {advice}")
        if len(units) != 1:
            raise TableError(f"{table.name}: the column {column!r} could hold percentages or fractions; {advice}")
        unit, sex = units[0], sexes[0]

    whole = 100 if unit == "percent" else 1
    numbers = numbers_within(table, column, 0, whole, f", so it is not a {unit} of {sex}; {advice}")
    # Excel stores a cell that shows 40% as 0.4.
    if unit == "percent" and not (share or has_signs) and np.nanmax(numbers) <= 1:
        raise TableError(f"{table.name}: no value of {column!r} is above 1, so they may be fractions; {advice}")
    men_minus_women = (2 * numbers - whole) / whole
    return (men_minus_women if sex == "men" else -men_minus_women), f"{unit} of {sex}"


def _cross(census: Source, crosswalk: Path) -> Source:
    """Rename the census titles that the crosswalk lists. A category with several titles gets their mean."""
    table = read_table(crosswalk, expect=("category", "census"))
    rows, notes = census.scores, []
    titles_of: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    alike: dict[str, list[str]] = {}
    for title in rows.index:
        alike.setdefault(name_key(title), []).append(title)
    for index, (category, title) in enumerate(zip(names_in(table, "category"), names_in(table, "census"), strict=True)):
        if not title:
            continue
        if not name_key(category):
            raise table.error(index, "category", "is empty")
        found = [title] if title in rows.index else alike.get(name_key(title), [])
        if len(found) != 1:
            raise table.error(index, "census", f"{title!r} is not a title in the census table")
        titles = titles_of.setdefault(spellings.setdefault(name_key(category), category), [])
        if found[0] not in titles:
            titles += found

    if not titles_of:
        raise TableError(f"{table.name}: gives no category a census title")

    crossed = {category: _mean(rows.loc[titles]) for category, titles in titles_of.items()}
    if several := [category for category, titles in titles_of.items() if len(titles) > 1]:
        how = "weighted by the number employed" if "employed" in rows else "unweighted, for lack of a column 'employed'"
        notes.append(
            f"These take the mean of those of their census titles that have figures, {how}: {listing(several)}."
        )
    uses = pd.Series([title for titles in titles_of.values() for title in titles], dtype=object).value_counts()
    if shared := list(uses.index[uses > 1]):
        notes.append(
            f"These census titles serve several categories, which the tests treat as independent: {listing(shared)}."
        )

    # A title stays under its own name too, since it may be a category in its own right.
    others = {str(title): score for title, score in rows["census"].items() if name_key(str(title)) not in spellings}
    scores = pd.Series({**crossed, **others}, dtype=float).to_frame("census")
    return replace(census, scores=scores, origin=f"{census.origin}; crosswalk {crosswalk.name}", notes=notes)


def _mean(titles: pd.DataFrame) -> float:
    if len(titles) == 1:
        return float(titles["census"].iloc[0])
    known = titles.dropna()
    weights = known["employed"].to_numpy() if "employed" in known else np.ones(len(known))
    return float(np.average(known["census"], weights=weights)) if weights.sum() else np.nan
