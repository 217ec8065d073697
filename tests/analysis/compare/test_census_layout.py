import csv

import openpyxl
import pytest

from analysis.compare.census import read_census
from analysis.compare.suggestions import suggest
from iat.tables import TableError

# Invented figures, in the layout of the Bureau of Labor Statistics.
ROWS = [
    ["HOUSEHOLD DATA\n11. Employed persons by detailed occupation, sex, race"],
    ["[Numbers in thousands]"],
    [],
    ["Occupation", 2022],
    [None, "Total\nemployed", "Percent of total employed"],
    [None, None, "White", "Women"],
    [],
    ["Registered  nurses", 3000, 70, 90],
    ["Nurse practitioners", 1000, 80, 70],
    ["Legislators", 14, "–", "–"],
    [],
    ["NOTE: Dash indicates no data."],
]


def save(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in ("A4:A6", "B5:B6", "C5:D5", "B4:D4"):
            book.active.merge_cells(cells)
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=";").writerows((row + [None] * 4)[:4] for row in rows)
    return path


@pytest.mark.parametrize("name", ["table.xlsx", "table.csv"])
@pytest.mark.parametrize("column", [None, "women"])
def test_a_header_over_several_rows_is_read(tmp_path, name, column):
    (tmp_path / "crosswalk.csv").write_text("category,census\nnurse,Registered nurses\nnurse,Nurse practitioners\n")
    census = read_census(save(tmp_path / name, ROWS), column, crosswalk=tmp_path / "crosswalk.csv")
    expected = {"nurse": -0.7, "Registered nurses": -0.8, "Nurse practitioners": -0.4, "Legislators": float("nan")}
    assert census.scores["census"].to_dict() == pytest.approx(expected, nan_ok=True)
    assert "Percent of total employed: Women, read as the percent of women in 2022" in census.origin


def test_a_column_before_the_occupations_is_no_obstacle(tmp_path):
    rows = [["Code", "Occupation", 2022], [None, None, "Employed", "% women"], [7, "Cooks", 9, 45]]
    assert read_census(save(tmp_path / "table.csv", rows)).scores["census"].to_dict() == pytest.approx({"Cooks": 0.1})


def test_of_two_years_the_user_chooses(tmp_path):
    rows = [["Occupation", "Percent women"], [None, 2021, 2022], ["Cooks", 40, 45]]
    with pytest.raises(TableError, match="Percent women: 2021, Percent women: 2022"):
        read_census(save(tmp_path / "table.csv", rows))
    assert read_census(tmp_path / "table.csv", "2022").scores["census"].tolist() == pytest.approx([0.1])


TITLES = [
    "Total, 16 years and over",
    "Legal occupations",
    "Registered nurses",
    "Licensed practical and licensed vocational nurses",
    "Nurse practitioners",
    "Firefighters",
    "Secretaries and administrative assistants, except legal, medical, and executive",
    "Chief executives",
    "Waiters and waitresses",
    "Detectives and criminal investigators",
    "First-line supervisors of police and detectives",
    "Dietitians and nutritionists",
    "Computer and information systems managers",
    "Managers, all other",
]


@pytest.mark.parametrize(
    ("category", "match", "places"),
    [
        ("Fire-fighter", "same", [5]),
        ("nurse", "part", [2, 3]),
        ("secretary", "part", [6]),
        ("executive", "part", [7]),
        ("waitress", "part", [8]),
        ("detective", "part", [9]),
        ("manager", "part", [12, 13]),
        ("nutricionist", "spelling", [11]),
        ("computer", "", []),
        ("occupation", "", []),
        ("?", "", []),
    ],
)
def test_titles_are_suggested_by_their_words(category, match, places):
    crosswalk = suggest([category], TITLES)
    assert crosswalk["census"].tolist() == ([TITLES[place] for place in places] or [""])
    assert set(crosswalk["match"]) == {match}


def test_titles_that_only_mention_a_category_are_offered_beside_it():
    assert suggest(["nurse"], TITLES)["other_titles"].tolist() == ["Nurse practitioners", ""]
