"""The three layouts with a row for each trial."""

import random

import openpyxl
import pytest

from tests.iat.helpers import d_scores, person, plain_d, refusal, run, write

PEOPLE = [person(seed) for seed in range(3)]
D = [pytest.approx(plain_d(blocks)) for blocks in PEOPLE]
COLUMNS = ["--participant", "subject", "--block", "block", "--latency", "rt"]
BLOCKS = ["--compatible", "cp,cc", "--incompatible", "ip,ic", "--same-order"]
OPTIONS = [*COLUMNS, *BLOCKS, "--correct", "ok", "--skip", "kind=instructions"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trials.csv"


def generic(latency=int, ok=int):
    rows = [["subject", "block", "kind", "rt", "ok"]]
    for name, blocks in zip("zam", PEOPLE, strict=True):
        rows.append([name, "welcome", "text", "none given", ""])
        for block, trials in zip(("cp", "cc", "ip", "ic"), blocks, strict=True):
            rows.append([name, block, "instructions", latency(5000), ok(True)])
            rows += [[name, block, "trial", latency(ms), ok(not error)] for _, error, ms in trials]
    return rows


def numbered_trials(blocks, compatible_first):
    """Block number, trial number, whether compatible, stimulus, error and latency."""
    yield 1, 1, None, 0, False, 700
    for place, number in enumerate((3, 4, 6, 7) if compatible_first else (6, 7, 3, 4)):
        for trial, values in enumerate(blocks[place], 1):
            yield number, trial, place < 2, *values


def project_implicit(task="mathiat", people=PEOPLE):
    header = "SESSION_ID TASK_NAME BLOCK_NUMBER TRIAL_NUMBER BLOCK_PAIRING_DEFINITION TRIAL_ERROR TRIAL_LATENCY"
    pairings = {None: "Math,Arts", True: "Arts/Female,Math/Male", False: "Math/Female,Arts/Male"}
    return [[*header.split(), "isCongruentFirst"]] + [
        [100 + index, task, block - 1, trial, pairings[compatible], int(error), ms, index % 2]
        for index, blocks in enumerate(people)
        for block, trial, compatible, _, error, ms in numbered_trials(blocks, index % 2)
    ]


def own():
    header = "participant wave block trial pairing category stimulus side first_latency_ms latency_ms error"
    pairings = {None: "", True: "compatible", False: "incompatible"}
    rows = [[*header.split(), "lost_focus", "attempts", "simulated"]]
    for name, wave, blocks in zip(("'=a", "'=a", "b"), (1, 2, 1), PEOPLE, strict=True):
        for block, trial, compatible, stimulus, error, ms in numbered_trials(blocks, name == "b"):
            shown = [pairings[compatible], "target_a", f"word {stimulus}", "left"]
            rows.append([name, wave, block, trial, *shown, 1, ms + 0.5, int(error), 0, 1, 1])
    return rows


def test_any_table_with_options(path):
    result = run(write(path, [*generic(), ["gone", "welcome", "text", "", ""]]), *OPTIONS)
    assert d_scores(result) == [*D, None]
    assert [row["participant"] for row in result.rows] == ["z", "a", "m", "gone"]


@pytest.mark.parametrize(
    ("option", "ok"),
    [
        ("--correct", str),
        ("--correct", "{:.2E}".format),
        ("--correct", lambda ok: "WAHR" if ok else "FALSCH"),
        ("--error", lambda ok: float(not ok)),
    ],
)
def test_errors_however_they_are_marked(path, option, ok):
    options = [*COLUMNS, *BLOCKS, option, "ok", "--skip", "kind=instructions", "--algorithm", "d4"]
    result = run(write(path, generic(ok=ok)), *options)
    assert d_scores(result) == [pytest.approx(plain_d(blocks, penalty=600)) for blocks in PEOPLE]


def test_a_german_excel_save_in_seconds(path):
    rows = generic(latency=lambda ms: str(ms / 1000).replace(".", ","))
    rows = [["Study 1"], [], *([str(cell).upper() for cell in row] for row in rows)]
    assert "looks like seconds; add --latency-unit s" in refusal(write(path, rows, ";", "utf-16"), *OPTIONS)
    assert d_scores(run(path, *OPTIONS, "--latency-unit", "s")) == D


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in generic(ok=bool):
        book.active.append(row)
    book.save(tmp_path / "trials.xlsx")
    assert d_scores(run(tmp_path / "trials.xlsx", *OPTIONS)) == D


def test_a_repeated_header_and_a_row_of_totals_are_not_people(path):
    rows = generic()
    rows = [*rows[:126], rows[0], *rows[126:], ["Total", "", "", 250_000, 340]]
    assert d_scores(run(write(path, rows), *OPTIONS)) == D


BAD_CELLS = [(0, ""), (3, "undefined"), (3, "#VALUE!"), (3, "612.100.000.024"), (4, "2"), (4, "")]


@pytest.mark.parametrize(("column", "text"), BAD_CELLS)
def test_a_stray_cell_costs_only_its_trial_and_is_named(path, column, text):
    rows = generic()
    rows[3][column] = text
    result = run(write(path, rows), *OPTIONS)
    assert d_scores(result) == [pytest.approx(plain_d([PEOPLE[0][0][1:], *PEOPLE[0][1:]])), *D[1:]]
    assert f"Warning: {path}, row 4, column {rows[0][column]!r}: {text!r}" in result.stderr


@pytest.mark.parametrize(("column", "text"), BAD_CELLS)
def test_bad_cells_in_over_one_trial_in_a_hundred_stop_the_run(path, column, text):
    rows = generic()
    for row in rows[3:7]:
        row[column] = text
    message = refusal(write(path, rows), *OPTIONS)
    assert f"row 4, column {rows[0][column]!r}: {text!r}" in message
    assert "4 such cells in 360 trials" in message
    assert d_scores(run(path, *OPTIONS, "--skip", f"{rows[0][column]}={text}"))[1:] == D[1:]


@pytest.mark.parametrize(("layout", "column"), [(own, "latency_ms"), (project_implicit, "TRIAL_ERROR")])
def test_a_stray_cell_does_not_stop_a_recognised_layout(path, layout, column):
    rows = layout()
    rows[2][rows[0].index(column)] = "?"
    result = run(write(path, rows))
    assert d_scores(result)[1:] == D[1:]
    assert result.rows[0]["trials"] == "119"
    assert f"row 3, column {column!r}" in result.stderr


def test_two_sittings_under_one_id_are_joined_only_on_request(path):
    rows = generic()
    write(path, rows + rows[1:126])
    assert "more than one sitting: z. " in refusal(path, *OPTIONS)
    assert "more than one sitting, and each gets a single D: z\n" in run(path, *OPTIONS, "--join-sittings").stderr
    assert d_scores(run(path, *OPTIONS, "--skip", "subject=z"))[-2:] == D[1:]


def test_an_empty_or_negative_latency_costs_only_its_trial(path):
    rows = generic()
    rows[3][3:], rows[4][3:] = ["null", ""], [-1, -1]
    result = run(write(path, rows), *OPTIONS)
    assert d_scores(result) == [pytest.approx(plain_d([PEOPLE[0][0][2:], *PEOPLE[0][1:]])), *D[1:]]
    assert "missing latency" in result.rows[0]["flags"]


def test_an_id_that_a_spreadsheet_rounded_is_named(path):
    rows = generic()
    rows[4][0] = "1.23457E+12"
    assert "row 5, column 'subject': a spreadsheet rounded this id" in refusal(write(path, rows), *OPTIONS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "The columns are subject, block, kind, rt, ok"),
        (COLUMNS, "also give --correct or --error"),
        ([*COLUMNS, "--correct", "ok"], "--compatible PRACTICE,CRITICAL; column 'block' has welcome, cp, cc, ip, ic"),
        ([*OPTIONS, "--error", "ok"], "not both"),
        ([*OPTIONS, "--compatible", "cp,cx"], "no row has the block 'cx'"),
        ([*OPTIONS, "--compatible", "cp,ic"], "four different blocks"),
        ([*OPTIONS, "--latency", "time"], "no column 'time'"),
        ([*OPTIONS, "--latency-unit", "s"], "looks like milliseconds"),
        ([*OPTIONS, "--skip", "kind"], "COL=VALUE"),
    ],
)
def test_wrong_options_get_advice(path, options, message):
    assert message in refusal(write(path, generic()), *options)


def test_likely_slips_are_pointed_out(path):
    result = run(write(path, generic()), *COLUMNS, *BLOCKS, "--error", "ok", "--skip", "kind=instruction")
    assert "did you mean --correct ok?" in result.stderr
    assert "--skip kind=instruction matches no row" in result.stderr
    assert "Most practice blocks have 21 trials" in result.stderr


def test_project_implicit_that_states_the_order(path):
    assert d_scores(run(write(path, project_implicit()))) == D


def test_project_implicit_never_guesses_the_sign(path):
    write(path, [row[:-1] for row in project_implicit()])
    assert '--compatible and one of "Arts/Female", "Math/Male"' in refusal(path)
    assert "--compatible and one of" in refusal(path, "--compatible", "2,3")
    assert d_scores(run(path, "--compatible", "male/math")) == D
    assert [-d for d in d_scores(run(path, "--compatible", "Math/Female"))] == D


def test_project_implicit_with_several_tasks(path):
    write(path, project_implicit() + project_implicit("ageiat", PEOPLE[::-1])[1:])
    assert "--iat 2   ageiat" in refusal(path)
    assert d_scores(run(path, "--iat", "2")) == D[::-1]


def test_own_export_keeps_waves_apart_and_marks_simulated_data(path):
    rows = own()
    rows[2][11] = 1
    result = run(write(path, rows + [["c", *row[1:]] for row in rows[-121:-60]]))
    assert d_scores(result) == [*D, None]
    assert [[row[name] for name in ("participant", "wave", "excluded", "flags")] for row in result.rows] == [
        ["'=a", "1", "", "lost focus"],
        ["'=a", "2", "", ""],
        ["b", "1", "", ""],
        ["c", "1", "missing block", ""],
    ]
    assert {row["simulated"] for row in result.rows} == {"1"}
    assert all(text in result.stderr for text in ("Wave 1", "Wave 2", "simulated data"))


def test_a_sorted_own_export_gives_the_same_summary(path):
    header, *rows = own()
    summary = run(write(path, [header, *rows])).stderr
    random.Random(1).shuffle(rows)
    assert run(write(path, [header, *rows])).stderr == summary


@pytest.mark.parametrize("layout", [own, project_implicit])
def test_a_trial_that_comes_twice_is_refused(path, layout):
    rows = layout()
    assert "repeats the participant, block and trial of row 6" in refusal(write(path, [*rows, rows[5]]))


def test_an_own_export_without_its_wave_is_refused(path):
    assert "has no column 'wave'" in refusal(write(path, [[row[0], *row[2:]] for row in own()]))
