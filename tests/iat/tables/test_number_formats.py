import contextlib
import io
from datetime import date, time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles.numbers import BUILTIN_FORMATS

from iat.tables import TableError, read_table
from iat.tables.number_formats import shown

DAY = date(2024, 3, 1)


def workbook(*cells):
    """A column `x` of values with their formats, which may be the ids of built-in ones."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "x"])
    for row, (value, number_format) in enumerate(cells, 2):
        book.active.append([row, value])
        cell = book.active.cell(row, 2)
        cell.number_format = str(number_format)
        if isinstance(number_format, int):
            cell._style.numFmtId = number_format
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.25, "0%", "25%"),
        (0.07, "0.0%", "7.0%"),
        (4.5, '"$"#,##0.00', "$4.50"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-1234.5, 8, "($1,234.50)"),
        (4.5, 44, "$4.50"),
        (0, 44, "$-"),
        (4.5, "[$£-809]#,##0.00", "£4.50"),
        (7, "000", "007"),
        (2.5, "0", "3"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.0#", ".5"),
        (3, "+0;-0;0", "+3"),
        (-3, "+0;-0;0", "-3"),
        (1_250_000, '0.0,,"M"', "1.3M"),
        (5_551_234_567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
        (1, '[=1]0" cat";0" cats"', "1 cat"),
        (99_999, "0.00E+00", "1.00E+05"),
        (1.5, "# ?/?", "1 1/2"),
        (0.3, "# ?/?", "1/3"),
        (0.5, "?/8", "4/8"),
        (0.1 + 0.2, "General", "0.3"),
        (1 / 3, "General", "0.333333333"),
        (100, "General", "100"),
        (123_456_789_012, "General", "123456789012"),
        (1e-12, "General", "1E-12"),
        (2.5, 'General" kg"', "2.5 kg"),
        (True, "General", "TRUE"),
        ("2*3*4", "0.00", "2*3*4"),
        ("Lee", '"Dr "@', "Dr Lee"),
        (DAY, "dd/mm/yyyy", "01/03/2024"),
        (DAY, 16, "1-Mar"),
        (DAY, 14, "Mar 1, 2024"),
        (DAY, "[$-407]d\\.\\ mmmm\\ yyyy;@", "1. März 2024"),
        (DAY, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Friday, March 1, 2024"),
        (time(21, 5), "h:mm AM/PM", "9:05 PM"),
        (time(0, 1, 2, 340_000), 47, "01:02.3"),
        (timedelta(hours=30), "[h]:mm", "30:00"),
    ],
)
def test_a_cell_reads_as_the_spreadsheet_shows_it(value, number_format, text):
    assert read_table(workbook((value, number_format)), as_shown=True).text("x") == [text]


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("de", ["1.234,50 €", "1,5", "01.03.2024", "1 März"]),
        ("pl", ["1\u00a0234,50 €", "1,5", "1 mar 2024", "1 marca"]),
        ("en-GB", ["1,234.50 €", "1.5", "1 Mar 2024", "1 March"]),
        ("xx", ["1,234.50 €", "1.5", "Mar 1, 2024", "1 March"]),
    ],
)
def test_marks_and_names_are_those_of_the_language(language, texts):
    data = workbook((1234.5, '#,##0.00\\ "€"'), (1.5, "General"), (DAY, 14), (DAY, "d mmmm"))
    assert read_table(data, language=language, as_shown=True).text("x") == texts


def test_data_keep_their_full_precision():
    table = read_table(workbook((0.123456789012345, "0%"), (612.75, "0")), language="de")
    assert table.numbers("x").tolist() == [0.123456789012345, 612.75]


@pytest.mark.parametrize("number_format", ["[DBNum1]0", '[$-411]ggge"年"', "[$-1170000]B2d/mm/yyyy", 56])
def test_a_format_that_cannot_be_applied_is_refused_where_it_is_used(number_format):
    table = read_table(workbook((1, "0"), (45352, number_format)), name="items.xlsx", as_shown=True)
    assert table.text("id") == ["2", "3"]
    with pytest.raises(TableError, match=r"items.xlsx, row 3, column 'x': biaslab cannot show its number format"):
        table.text("x")


@given(st.integers(-(10**12), 10**12))
def test_cents_are_shown_exactly(cents):
    assert shown(cents / 100, BUILTIN_FORMATS[4], "en") == f"{cents / 100:,.2f}"


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%/E+-;"[]<=1hms@ \\', max_size=12))
def test_no_format_raises_another_error(value, number_format):
    with contextlib.suppress(ValueError, ArithmeticError):
        assert isinstance(shown(value, number_format, "en"), str)
