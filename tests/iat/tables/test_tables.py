import contextlib
import csv
import io
import math
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iat.tables import TableError, list_lines, read_table, read_text
from iat.tables.table import join


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def numbers(*cells, separator=";"):
    text = f"id{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    return read_table(text.encode(), name="data.csv").numbers("x").tolist()


ROWS = [["item", "mean_rating"], ["café", 1.5], ["nurse", -2]]
SAVES = {
    "plain": "item,mean_rating\ncafé,1.5\nnurse,-2\n".encode(),
    "bom": "item,mean_rating\r\ncafé,1.5\r\nnurse,-2".encode("utf-8-sig"),
    "unicode text": "item\tmean_rating\r\ncafé\t1.5\r\nnurse\t-2\r\n".encode("utf-16"),
    "german excel": "item;mean_rating\r\ncafé;1,5\r\nnurse;-2\r\n;\r\n".encode("cp1252"),
    "old mac": "item,mean_rating\rcafe\u0301,1.5\rnurse,−2\r".encode(),
    "sep line": "sep=;\nitem;mean_rating\ncafé;1,5\nnurse;-2\n".encode(),
    "title": "Ratings, second wave;\n;\n ITEM ;Mean Rating\ncafé;1,5\n\nnurse;-2\n".encode(),
    "spaces": '"item", "mean_rating" \n"café", 1.5 \n nurse , -2\n'.encode(),
    "fenced": "```csv\nitem,mean_rating\ncafé,1.5\nnurse,-2\n```\n".encode(),
    "markdown": "| item | mean_rating |\n| --- | ---: |\n| café | 1.5 |\n| nurse | -2 |\n".encode(),
    "fenced workbook": workbook(data=[["```"], *ROWS, ["```"]]),
    "workbook": workbook(data=ROWS),
    "notes first": workbook(notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("save", SAVES)
def test_every_save_reads_the_same(save):
    table = read_table(SAVES[save], expect=["item", "mean_rating"])
    assert (table.text("item"), table.numbers("mean_rating").tolist()) == (["café", "nurse"], [1.5, -2])


def test_the_header_is_found_without_expected_names():
    table = read_table(b"My study;;\n\na;b;c\n1,5;2,5;3,5\n")
    assert (table.header, table.row_number(0), table.has("B"), table.has("d")) == (["a", "b", "c"], 4, True, False)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0,812"], [1.234, 0.812]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1\u00a0234,5", "1'000", "1,234,567"], [1234.5, 1000, 1234567]),
        (["1E+03", "+2", "１２", ".5"], [1000, 2, 12, 0.5]),
    ],
)
def test_numbers_as_spreadsheets_write_them(cells, values):
    assert numbers(*cells) == values


def test_a_point_is_decimal_in_a_comma_separated_file_and_in_a_workbooks_number():
    assert numbers("1.234", "5", separator=",") == [1.234, 5]
    assert read_table(workbook(data=[["x"], [1.234], [5]])).numbers("x").tolist() == [1.234, 5]


def test_empty_and_na_cells_are_nan():
    assert all(map(math.isnan, numbers("", "NA", "n/a", "NaN", "#N/A")))


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_an_ambiguous_number_is_refused(cell):
    with pytest.raises(TableError, match=r"data.csv, row 3, column 'x': .* could mean 1.234 or 1234"):
        numbers("812", cell)


@pytest.mark.parametrize("cell", ["abc", "12 ms", "#VALUE!", "inf", "1e999", "1_000", "1,2,3", "5-", "50%"])
def test_anything_else_is_not_a_number(cell):
    with pytest.raises(TableError, match=r"row 2, column 'x': .* is not a number"):
        numbers(cell)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"b,c\n1,2\n", "no column 'a'; the columns are b, c"),
        (b"a,a\n1,2\n", "columns 1 and 2 are both named 'a'"),
        (b"a,b\n1,2\n1,5,2\n", "row 3: has 3 cells but the header has 2"),
        (b"a,b,\n1,2,\n1,5,2,\n", "row 3: has 4 cells but the header has 3"),
        (b'a,b\n1,"2\n3,4\n', "row 2: a cell starts with a quotation mark"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls"),
        (workbook(data=ROWS)[:200], "not a readable .xlsx"),
        (workbook(one=[["a"], [1]], two=[["a"], [2]]), "the sheets one, two"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message(data, message):
    with pytest.raises(TableError, match=message):
        read_table(data, expect=["a"])


def test_a_path_that_cannot_be_opened(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(TableError, match="cannot be opened"):
            read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_word_list_in_any_usual_encoding(encoding):
    assert read_text("niña\r\nKöchin\r\n".encode(encoding)) == "niña\nKöchin\n"


@pytest.mark.parametrize(
    ("language", "encoding", "words"),
    [
        ("pl", "cp1250", ["żołnierz"]),
        ("PL-pl", "cp1250", ["pielęgniarka", "sędzia"]),
        ("fr", "cp1252", ["infirmière", "père"]),
        ("", "cp1252", ["naïve", "piñata"]),
        ("ru", "cp1251", ["солдат", "врач"]),
        ("tr", "cp1254", ["öğretmen", "aşçı"]),
        ("ja", "cp932", ["看護師", "医者"]),
        ("zh-CN", "gbk", ["护士", "医生"]),
        ("zh-TW", "cp950", ["護士", "醫生"]),
        ("ar", "cp1256", ["ممرضة", "طبيب"]),
    ],
)
def test_a_code_page_is_that_of_the_language(language, encoding, words):
    text = "\n".join(["item", *words, ""])
    for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16"):
        assert read_table(text.encode(saved_as), language=language).text("item") == words
        assert read_text(text.encode(saved_as), language=language) == text


@given(
    st.sampled_from(["", "BMW", "MZ", "ID3"]),
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")),
    st.sampled_from(["", "pl", "ja"]),
)
def test_any_text_in_utf_8_is_read_as_it_is(start, text, language):
    assert read_text((start + text).encode(), language=language) == start + text


def test_the_reader_does_not_load_pandas():
    code = "import sys, iat.tables; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@given(st.lists(st.text('ab,;\t|"é医1').map(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_written_text_comes_back(cells, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["id", "text"], *enumerate(cells)])
    assert read_table(file.getvalue().encode(), expect=["id", "text"]).text("text") == cells


@given(st.binary() | st.text('a1,.;"\n\r\t -e').map(str.encode))
def test_no_input_raises_another_error(data):
    with contextlib.suppress(TableError):
        table = read_table(data)
        assert all(len(table.numbers(column)) == len(table) for column in table.header)


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["850", "1,129", "45,000"], [850, 1129, 45_000]),
        (";", ["850", "1.129"], [850, 1129]),
        (",", ["850", "1.129"], [850, 1129]),
        (",", ["550", "516.667", "533.333"], [550, 516.667, 533.333]),
        (";", ["0,850", "1,129"], [0.85, 1.129]),
        (",", ["1", "1.129"], [1, 1.129]),
    ],
)
def test_among_milliseconds_a_mark_before_three_digits_parts_thousands(separator, cells, values):
    text = f"id{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    assert read_table(text.encode()).numbers("x", milliseconds=True).tolist() == values


def test_a_file_without_a_header_is_told_so():
    with pytest.raises(TableError, match="seems to have no header"):
        read_table(b"ann,3,612\nann,3,580\n", expect=["rt"])
    assert not read_table(b"who,block,rt\nann,3,580\n").lacks_header()


def test_a_fence_is_no_entry_but_stays_inside_a_cell():
    assert list_lines("```text\n nurse \n~~~;\n") == ["", "nurse", "", ""]
    assert read_table(b"```\nitem\nnurse\n```\n", expect=["item"]).text("item") == ["nurse"]
    assert read_table(b'id,text\n1,"a\n```\nb"\n').text("text") == ["a\n```\nb"]


def test_tables_are_joined_by_their_columns_names():
    table = join("both", [read_table(b"a,b\n1,2\n", name="one"), read_table(b"c,B,a\n5,4,3\n", name="two")])
    assert (table.header, table.rows) == (["a", "b", "c"], [["1", "2", ""], ["3", "4", "5"]])
    assert str(table.select([False, True]).error(0, "a", "is odd")) == "two, row 2, column 'a': is odd"
