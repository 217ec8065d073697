import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iat.formats.qualtrics_cells import CellError, parse_cell
from tests.iat.helpers import (
    cell,
    d_scores,
    iatgen_cells,
    iatgen_names,
    person,
    plain_d,
    qualtrics_rows,
    refusal,
    run,
    write,
)

PEOPLE = [person(seed) for seed in range(5)]
D = [pytest.approx(plain_d(blocks)) for blocks in PEOPLE]
FIRST, RP4 = 3, 5  # the first person's row, and the column of their compatible critical block


@pytest.fixture
def rows():
    return qualtrics_rows(PEOPLE)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "survey.csv"


def test_the_command_prints_scores_and_a_summary(path, rows):
    command = [sys.executable, "-m", "iat", "score", write(path, rows), "--algorithm", "D4"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    header, first, *others = (line.split(",") for line in done.stdout.splitlines())
    assert (header[:3], first[0], len(others)) == (["participant", "d", "excluded"], "R_0", 4)
    assert float(first[1]) == pytest.approx(plain_d(PEOPLE[0], penalty=600))
    assert "split-half reliability" in done.stderr


@pytest.mark.parametrize("headers", [(0,), (0, 1), (0, 2), (0, 1, 2)])
@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), ("\t", "utf-16"), (";", "cp1252")])
def test_any_header_rows_and_any_save(path, rows, headers, separator, encoding):
    rows = [["Export, May"], [], *(rows[index] for index in headers), *rows[FIRST:], [""] * 30]
    assert d_scores(run(write(path, rows, separator, encoding))) == D


@pytest.mark.parametrize("names", [iatgen_names(101), iatgen_names(1, "."), [name.lower() for name in iatgen_names()]])
def test_any_question_names(path, rows, names):
    rows[0][2:] = names
    assert d_scores(run(write(path, rows))) == D


def test_a_first_person_who_dropped_out_is_not_taken_for_a_header(path, rows):
    result = run(write(path, [rows[0], ["2024-05-01", "", *["NA"] * 28], *rows[FIRST:]]))
    assert d_scores(result) == [None, *D]
    assert (result.rows[0]["participant"], result.rows[0]["excluded"]) == ("row 2", "no trials")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "missing block"),
        ("END", "missing block"),
        ("3C612,12X84", "unfinished block"),
        ("3C612,#REF!,END", "corrupt cell"),
    ],
)
def test_a_bad_cell_costs_only_its_person(path, rows, text, reason):
    rows[FIRST][RP4] = text
    result = run(write(path, rows))
    assert d_scores(result) == [None, *D[1:]]
    assert result.rows[0]["excluded"] == reason
    assert ("row 4, column 'Q4 RP4'" in result.stderr) == (reason == "corrupt cell")


@pytest.mark.parametrize(
    ("trials", "prefix", "flags"),
    [
        (PEOPLE[0][1][:20], "", "short block"),
        (PEOPLE[0][1] + PEOPLE[1][1], "", "long block"),
        (PEOPLE[0][1][1:], "3C-612,", "short block + missing latency"),
        (PEOPLE[0][1][1:], "3C,", "short block + missing latency"),
        ([(stimulus + 100, *rest) for stimulus, *rest in PEOPLE[0][1]], "", ""),
    ],
)
def test_an_odd_block_is_scored_from_its_good_trials(path, rows, trials, prefix, flags):
    rows[FIRST][RP4] = prefix + cell(trials)
    result = run(write(path, rows))
    assert d_scores(result) == [pytest.approx(plain_d([PEOPLE[0][0], trials, *PEOPLE[0][2:]])), *D[1:]]
    assert [row["flags"] for row in result.rows] == [flags, "", "", "", ""]


@pytest.mark.parametrize("names", [iatgen_names(29), iatgen_names(), [f"{name}.1" for name in iatgen_names(1, ".")]])
def test_several_iats_are_listed_and_chosen(path, rows, names):
    rows[0] += names
    for row, blocks in zip(rows[FIRST:], reversed(PEOPLE), strict=True):
        row += iatgen_cells(blocks, "LN")
    message = refusal(write(path, rows))
    assert "holds 2 IATs" in message
    assert f"--iat 2   {names[2]} to {names[-1]}" in message
    assert d_scores(run(path, "--iat", "1")) == D
    assert d_scores(run(path, "--iat", "2")) == D[::-1]
    assert "holds 2 IATs" in refusal(path, "--iat", "3")


@pytest.mark.parametrize("renamed", [range(28), range(7, 14)])
def test_renamed_columns_are_found_by_their_cells(path, rows, renamed):
    for place in renamed:
        rows[0][2 + place] = f"Q{place + 1}"
    result = run(write(path, rows))
    assert d_scores(result) == D
    assert "taken to be in iatgen's own order" in result.stderr


def test_renamed_columns_are_found_although_some_are_empty(path, rows):
    rows[0][2:] = [f"Q{place + 1}" for place in range(28)]
    assert d_scores(run(write(path, rows[:FIRST] + rows[FIRST + 1 : FIRST + 3]))) == D[1:3]
    rows[FIRST + 2][2 + 20] = "3C612,12X845,"
    assert d_scores(run(write(path, rows))) == [*D[:2], None, *D[3:]]


@pytest.mark.parametrize("change", ["sorted", "cut", "contradicted"])
def test_renamed_columns_that_cannot_be_placed_ask_for_names(path, rows, change):
    rows[0][2:] = [f"{'LN_' * (change == 'contradicted')}Q{place + 1}" for place in range(28)]
    order = sorted(range(30), key=rows[0].__getitem__) if change == "sorted" else range(30 - (change == "cut"))
    assert "as in 'Q4 RP4'" in refusal(write(path, [[row[place] for place in order] for row in rows]))


def test_a_missing_training_block_is_flagged(path, rows):
    rows[FIRST][RP4 + 1] = ""
    result = run(write(path, rows))
    assert d_scores(result) == D
    assert [row["flags"] for row in result.rows] == ["missing training block", "", "", "", ""]


def test_the_summary_counts_each_order_and_warns_of_only_one(path, rows):
    assert re.search(r" compatible first +3\n.* incompatible first +2\n", run(write(path, rows)).stderr)
    assert "nobody was counterbalanced" in run(write(path, rows[:FIRST] + rows[FIRST::2])).stderr


def test_exports_that_were_joined_end_to_end(path, rows):
    assert d_scores(run(write(path, rows[:5] + rows[:FIRST] + rows[5:]))) == D
    turned = [row[::-1] for row in rows[:FIRST] + rows[5:]]
    assert "row 6: is a header" in refusal(write(path, rows[:5] + turned))
    assert d_scores(run(write(path, rows[:5]), str(write(path.with_name("more.csv"), turned)))) == D


def test_pieces_and_batches_change_nothing(path, rows, monkeypatch):
    rows[FIRST + 2][RP4 + 14] = ""
    whole = run(write(path, rows), "--algorithm", "d5", "--skip", "ResponseId=R_4")
    monkeypatch.setattr("iat.formats.rows.PIECE_ROWS", 3)
    monkeypatch.setattr("iat.results._BATCH_PEOPLE", 1)
    pieced = run(path, "--algorithm", "d5", "--skip", "ResponseId=R_4")
    assert (pieced.stdout, pieced.stderr) == (whole.stdout, whole.stderr)


def test_a_scripts_timing_is_flagged_whether_or_not_it_has_a_score(path):
    rng = np.random.default_rng(1)
    constant, even = (
        [[(1, False, draw()) for _ in block] for block in PEOPLE[0]]
        for draw in (lambda: 600, lambda: rng.integers(500, 900))
    )
    result = run(write(path, qualtrics_rows([constant, even, PEOPLE[0]])))
    assert [row["flags"] for row in result.rows] == ["unnatural timing", "unnatural timing", ""]
    assert [row["excluded"] for row in result.rows] == ["latencies do not vary", "", ""]


def test_a_lost_column_is_named(path, rows):
    assert "ends in RP4" in refusal(write(path, [row[:RP4] + row[RP4 + 1 :] for row in rows]))


def test_participant_and_skip_apply_but_compatible_does_not(path, rows):
    rows[FIRST][0] = "=cmd()"
    result = run(write(path, rows), "--participant", "startdate", "--skip", "ResponseId=R_4")
    assert d_scores(result) == [*D[:4], None]
    assert (result.rows[0]["participant"], result.rows[4]["excluded"]) == ("'=cmd()", "skipped")
    assert "--compatible does not apply" in refusal(path, "--compatible", "6,7")


def test_repeated_ids_are_pointed_out_and_rounded_ones_refused(path, rows):
    assert "each row counts as a person: R_0\n" in run(write(path, [*rows, rows[FIRST]])).stderr
    rows[FIRST][1] = "1.23457E+12"
    assert "row 4, column 'ResponseId': a spreadsheet rounded" in refusal(write(path, rows))


def test_a_cell_is_parsed():
    assert parse_cell(" 3C612,120x845,END ").tolist() == [[3, 0, 612], [120, 1, 845]]


@settings(max_examples=500)
@pytest.mark.filterwarnings("error")
@given(st.text() | st.lists(st.sampled_from([*"019CX,- .٣", "END", "3C612,", "9" * 400])).map("".join), st.booleans())
def test_no_input_makes_the_cell_parser_raise_another_error(text, finished):
    try:
        trials = parse_cell(text + "END" * finished)
    except CellError:
        return
    assert trials.shape in ((text.count(","), 3), (text.count(",") + 1, 3))
    assert not np.isinf(trials[:, 2]).any()
