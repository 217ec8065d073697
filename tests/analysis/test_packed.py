"""A packed table gives what the reader of users' tables gives, by either of its two ways to read a file."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from analysis.data import packed
from iat.tables import TableError, read_table

NAMES = ("who", "ms", "wrong")
CELLS = st.sampled_from(["", " ", "1", " 0", "1 ", "2.5", "1.234", "NA", "é", "yes", "```", '"1,5"', '"a\nb"', "\t"])
ROW = st.lists(CELLS, min_size=3, max_size=3) | st.lists(CELLS, max_size=4)
ODD_LINES = st.lists(st.tuples(ROW.map(",".join), st.sampled_from(["\r\n", "\n", "\r"])).map("".join), max_size=3)


def outcome(action, *arguments, **options):
    try:
        return action(*arguments, **options)
    except TableError as error:
        return str(error)


def everything(read, every):
    table = read()
    table = table.select(np.arange(len(table)) % every == every - 1)
    return [
        [table.row_number(index) for index in range(len(table))],
        *(outcome(method, name) for method in (table.text, table.numbers, table.flags) for name in NAMES),
        *([texts[code] for code in codes] for texts, codes in map(table.coded, NAMES)),
    ]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.sampled_from(["", "", "\ufeff", "A title\n", "\n"]), st.sampled_from([0, 1, 5]), ODD_LINES, st.integers(1, 2))
@example("", 5, ["a,1,0,9\n", "b,1\n"], 1)
@example("", 5, [",,\n", "```,,\n", "b,x,1"], 1)
def test_any_file_reads_the_same(top, usual, odd, every):
    data = "".join([top, "who,ms,wrong\r\n", *(f"p{n},{n}.5,0\r\n" for n in range(usual)), *odd]).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packed, "_PIECE_ROWS", 2)
        found = outcome(everything, lambda: packed.read_packed(data, "t.csv", NAMES), every)
    np.testing.assert_equal(found, outcome(everything, lambda: read_table(data, name="t.csv", expect=NAMES), every))


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_column_may_have_more_distinct_cells_than_a_small_number_holds(quote):
    data = "ms,wrong\n" + "".join(f"{quote}{number}{quote},0\n" for number in range(70_000))
    assert packed.read_packed(data.encode(), "t.csv", ["ms"]).numbers("ms").tolist() == list(range(70_000))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_long_table_may_be_saved_in_another_encoding(encoding):
    words = ["word"] * 3_000 + ["Ärztin und Köchin"]
    data = "".join(f"{word},0\r\n" for word in ["who", *words]).encode(encoding)
    assert packed.read_packed(data, "t.csv", ["who"]).text("who") == words
