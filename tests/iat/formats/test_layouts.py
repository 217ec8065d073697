"""Each layout of tests/iat/layouts, clean and with the mistakes that would give wrong scores."""

import csv
import json
import random
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest

from iat.formats import rows as reader
from tests.iat.helpers import d_scores, iatgen_cells, iatgen_names, person, plain_d, qualtrics_rows, refusal, run, write

LAYOUTS = Path(__file__).parents[1] / "layouts"
NAMES = sorted(folder.name for folder in LAYOUTS.iterdir() if folder.is_dir())
TABLES = [name for name in NAMES if (LAYOUTS / name / "input.csv").exists()]


def table(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


class Layout:
    def __init__(self, name, folder):
        shutil.copytree(LAYOUTS / name, folder / name)
        source, *self.options = shlex.split((LAYOUTS / name / "command.txt").read_text())[4:]
        self.path = folder / name / source
        self.rows = table(self.path) if self.path.is_file() else None
        expected = table(LAYOUTS / name / "expected.csv")[1:]
        self.ids = [name for name, _ in expected]
        self.d = [pytest.approx(float(d), abs=1e-9) for _, d in expected]

    def without(self, option):
        at = self.options.index(option)
        return self.options[:at] + self.options[at + 2 :]

    def saved(self, rows=None):
        return write(self.path, rows or self.rows)


@pytest.fixture
def layout(tmp_path):
    return lambda name: Layout(name, tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_each_layout_gives_its_scores_and_no_warning(layout, name):
    case = layout(name)
    result, half = run(case.path, *case.options), len(case.ids) // 2
    assert (d_scores(result), [row["participant"] for row in result.rows]) == (case.d, case.ids)
    assert [row["first_pairing"] for row in result.rows] == ["compatible", "incompatible"] * half
    assert re.search(rf"compatible first +{half}\n.*incompatible first +{half}\n", result.stderr)
    assert "Warning" not in result.stderr


@pytest.mark.parametrize("name", TABLES)
def test_each_layout_survives_spreadsheets_fences_and_pieces(layout, name, monkeypatch):
    case = layout(name)
    monkeypatch.setattr(reader, "PIECE_ROWS", 3)
    rows = [["Study 1"], [], ["```csv"], [name.upper() for name in case.rows[0]], *case.rows[1:], ["```"]]
    assert d_scores(run(write(case.path, rows, ";", "utf-16"), *case.options)) == case.d
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([float(cell) if re.fullmatch(r"[\d.]+", cell) else cell for cell in row])
    book.save(case.path.with_suffix(".xlsx"))
    assert d_scores(run(case.path.with_suffix(".xlsx"), *case.options)) == case.d


@pytest.mark.parametrize("name", TABLES)
def test_a_file_without_its_header_is_told_so(layout, name):
    case = layout(name)
    rows = case.rows[3 if "minno" in name else 2 if "iatgen" in name else 1 :]
    assert "no header" in refusal(case.saved(rows), *case.options)
    assert "no header" in refusal(case.path)


def test_blocks_numbered_by_position_need_a_word_on_counterbalancing(layout):
    case = layout("counterbalanced")
    summary = run(case.path, *case.without("--reverse"), "--same-order").stderr
    assert "nobody was counterbalanced: all 4 scored people had the compatible pairing first" in summary
    assert "--reverse COL=VALUE. Columns that divide the people: order (1, 2)" in refusal(
        case.path, *case.without("--reverse")
    )


def test_reverse_is_repeatable_and_matches_any_row(layout):
    case = layout("counterbalanced")
    rows = [case.rows[0], *([who, "", *rest] for who, _, *rest in case.rows[1:])]
    rows += [[who, order, "end", "", ""] for who, order in zip(case.ids, "abac", strict=True)]
    options = [*case.without("--reverse"), "--reverse", "order=B", "--reverse", "order=c"]
    assert d_scores(run(case.saved(rows), *options)) == case.d
    assert "may have the wrong sign: R_403" in run(case.saved(rows[:-1]), *options).stderr


def test_attempts_are_not_taken_for_trials_in_silence(layout):
    case = layout("row-an-attempt")
    assert "--trial COL" in run(case.path, *case.without("--trial")).stderr
    assert "was answered correctly" in refusal(case.saved(case.rows + case.rows[1:]), *case.options)


def test_the_first_attempt_decides_the_error(layout):
    attempts, trials = layout("row-an-attempt"), layout("counterbalanced")
    ours, theirs = (d_scores(run(case.path, *case.options, "--algorithm", "d4")) for case in (attempts, trials))
    assert ours == pytest.approx(theirs)


def test_outcome_codes_get_advice_that_keeps_the_errors(layout):
    case = layout("row-an-attempt")
    options = case.without("--correct")
    message = refusal(case.path, *options, "--correct", "outcome")
    assert "--correct outcome=VALUE" in message
    assert "--skip" not in message
    assert "matches no row" in refusal(case.path, *options, "--correct", "outcome=right")
    dropping = [*options, "--correct", "outcome", "--skip", "outcome=2", "--skip", "outcome=3"]
    assert "--skip leaves no errors" in run(case.path, *dropping).stderr
    case.rows[0][3] = "outcome (1=right)"
    assert "not a stray one" in refusal(case.saved(), *options, "--correct", "outcome (1=right)")


def test_a_column_that_is_filled_on_errors_gets_its_option(layout):
    case = layout("error-as-presence")
    options = [*case.without("--error-if-filled"), "--error", "wrong_key.rt"]
    assert "--error-if-filled wrong_key.rt" in refusal(case.path, *options)


@pytest.mark.parametrize("seed", range(4))
def test_a_header_with_other_columns_inside_the_data_stops_the_command(layout, seed):
    case = layout("counterbalanced")
    order = random.Random(seed).sample(range(5), 5)
    second = [[row[at] for at in order] for row in [case.rows[0], *case.rows[241:]]]
    assert "row 242: is a header" in refusal(case.saved(case.rows[:241] + second), *case.options)
    other = write(case.path.with_name("second.csv"), second)
    assert d_scores(run(case.saved(case.rows[:241]), str(other), *case.options)) == case.d


def test_a_header_that_renames_a_column_stops_the_command(layout):
    case = layout("counterbalanced")
    case.rows.insert(241, [*case.rows[0][:-1], "error"])
    assert "row 242: is a header" in refusal(case.saved(), *case.options)


def test_a_folder_names_its_odd_files_and_bad_cells(layout):
    case = layout("file-a-person")
    (case.path / "scores.csv").touch()
    (case.path / "notes.txt").write_text("Run in May\nby the lab\n")
    (case.path / ".DS_Store").write_bytes(b"\0\1")
    with (case.path / "R_401.csv").open("a") as file:
        file.write("1,slow,same_test\n")
    result = run(case.path, *case.options)
    assert d_scores(result) == case.d
    assert re.search(r"left out: .*notes.txt, .*scores.csv", result.stderr)
    assert "R_401.csv, row 122, column 'rt'" in result.stderr


@pytest.mark.parametrize("column", ["subject", "who"])
def test_several_people_are_never_taken_for_one_file_of_one(layout, column):
    case = layout("sd-before-penalty")
    case.rows[0][0] = column
    assert "also give --participant" in refusal(case.saved(), *case.without("--participant"))


def test_thousands_marks_among_milliseconds(layout):
    case = layout("counterbalanced")
    for row in case.rows[1:]:
        row[3] = f"{int(row[3]):,}"
    assert d_scores(run(case.saved(), *case.options)) == case.d
    for row in case.rows[1:]:
        row[3] = row[3].replace(",", ".") + "0" * ("," in row[3])
    assert "takes a thousands mark for a decimal point" in refusal(case.saved(), *case.options)


def test_a_missing_training_block_is_flagged(layout):
    case = layout("counterbalanced")
    rows = case.rows + [[who, "", "5", "600", "1"] for who in case.ids[1:] for _ in range(20)]
    result = run(case.saved(rows), *case.options)
    assert ["missing training block" in row["flags"] for row in result.rows] == [True, False, False, False]
    assert "Blocks that are not scored: 5." in result.stderr


def test_a_pairing_matches_with_its_sides_swapped_and_a_third_one_is_pointed_out(layout):
    case = layout("pairing-column")
    for row in case.rows[1:121]:
        row[2] = ",".join(reversed(row[2].split(",")))
    assert d_scores(run(case.saved(), *case.options)) == case.d
    case.rows[1][2] = "Flowers+Good"
    assert "Repeat --pairing" in refusal(case.saved(), *case.options)
    assert d_scores(run(case.path, *case.options, "--pairing", "keys=Flowers+Good")) == case.d
    assert "matches no row" in refusal(case.path, *case.without("--pairing"), "--pairing", "keys=Flowers")


def test_the_last_of_psychopys_list_counts(layout):
    case = layout("psychopy-columns")
    rows = [[re.sub(r"^\[(?=\d)", "[0.31, ", cell) for cell in row] for row in case.rows]
    assert d_scores(run(case.saved(rows), *case.options)) == case.d
    assert "those are same_practice, same_test" in refusal(case.path, *case.options, "--compatible", "a,b")


def test_json_as_lines_wrapped_fenced_or_cut_short(layout):
    case = layout("jspsych-json")
    first, second, third, _ = sorted(case.path.iterdir())
    first.write_text("\n".join(map(json.dumps, json.loads(first.read_text()))))
    second.write_text(f'{{"trials": {second.read_text()}}}', encoding="utf-16")
    third.write_text(f"```json\n{third.read_text()}\n```\n", encoding="utf-8-sig")
    assert d_scores(run(case.path, *case.options)) == case.d
    first.write_text(first.read_text()[:-5])
    assert "R_400.json: is not valid JSON" in refusal(case.path, *case.options)


def test_jspsych_never_gets_d1_unasked(layout):
    case = layout("jspsych-json")
    options = case.without("--algorithm")
    assert "iat-html times only the first key" in refusal(case.path, *options)
    trials = json.loads((case.path / "R_400.json").read_text())[1:121]
    saved = write(case.path.with_name("one.csv"), [list(trials[0]), *(trial.values() for trial in trials)])
    assert "Add --algorithm d4" in refusal(saved, *options)
    assert d_scores(run(case.path, *options, "--algorithm", "d1")) == layout("counterbalanced").d


def test_errors_that_leave_no_time_for_a_correction_never_get_d1_unasked(tmp_path):
    def saved(correction):
        people = [
            [[(word, error, ms + correction * error) for word, error, ms in block] for block in person(seed)]
            for seed in range(20)
        ]
        return write(tmp_path / "survey.csv", qualtrics_rows(people)), people

    path, people = saved(0)
    assert "leaves no time for a correction" in refusal(path)
    assert d_scores(run(path, "--algorithm", "d4")) == pytest.approx([plain_d(each, penalty=600) for each in people])
    path, people = saved(300)
    assert d_scores(run(path)) == pytest.approx(list(map(plain_d, people)))


def test_a_single_target_iat_is_named_and_told_from_a_standard_one(layout, tmp_path):
    case = layout("iatgen-single-target")
    case.rows[2][-2] = ""
    result = run(case.saved(), "--report", str(tmp_path / "report.html"))
    assert ["missing training block" in row["flags"] for row in result.rows] == [True] + [False] * 5
    assert "The single-target IAT was scored" in (tmp_path / "report.html").read_text(encoding="utf-8")
    standard = [iatgen_names(20), ["Task"] * 28, *(iatgen_cells(person(n), "RN") for n in range(6))]
    both = case.saved([row + more for row, more in zip(case.rows, standard, strict=True)])
    assert d_scores(run(both, "--iat", "1")) == case.d
    assert d_scores(run(both, "--iat", "2")) == pytest.approx([plain_d(person(n)) for n in range(6)])
    cut = [[cell for place, cell in enumerate(row) if place % 7 < 4] for row in standard]
    assert "none whose name ends in RN6" in refusal(case.saved(cut))


def test_minnos_single_target_asks_for_the_pairing(layout):
    case = layout("minno-single-target")
    assert re.search(r'one of "Good/Tea", "Tea/Bad"$', refusal(case.path).strip())
    result = run(case.path, "--compatible", "bad/tea", "--algorithm", "d6")
    assert [-d for d in d_scores(result)] == case.d
    assert "Minno.js single-target IAT" in result.stderr


def test_minno_without_line_breaks_or_with_a_bad_cell(layout):
    case = layout("qualtrics-minno")
    case.rows[3][1] = case.rows[3][1].replace("\n", " ")
    case.rows[4][1] = case.rows[4][1].replace(",619,", ",fast,")
    case.rows[5][1] = case.rows[5][1][:3000]
    result = run(case.saved([*case.rows, ["R_9", ""]]))
    assert d_scores(result) == [case.d[0], None, None, case.d[3], None]
    assert [row["excluded"] for row in result.rows] == ["", "corrupt cell", "missing block", "", "no trials"]


def test_minno_whose_comp_contradicts_itself_asks_for_the_pairing(layout):
    case = layout("qualtrics-minno")
    case.rows[3][1] = re.sub(
        ",(in)?compatible,", lambda found: ",compatible," if found[1] else ",incompatible,", case.rows[3][1]
    )
    assert '--compatible and one of "Flowers/Good"' in refusal(case.saved())
    assert d_scores(run(case.path, "--compatible", "good/flowers")) == case.d
    assert "--compatible and one of" in refusal(case.path, "--compatible", "good/roses")


def test_yes_no_with_a_bad_cell_a_missing_training_block_and_a_second_iat(layout):
    case = layout("qualtrics-yes-no")
    case.rows[1][5], case.rows[2][3], case.rows[3][8] = "", "1Y575_#REF!", ""
    result = run(case.saved())
    assert d_scores(result) == [case.d[0], None, None, case.d[3]]
    assert "missing training block" in result.rows[0]["flags"]
    assert "row 4, column 'bugs_blockConditions'" in result.stderr
    rows = [row + [cell.replace("bugs", "age") for cell in row[1:]] for row in case.rows]
    assert "--iat 2   age" in refusal(case.saved(rows))


@pytest.mark.parametrize(
    "name", ["error-as-presence", "file-a-person", "jspsych-json", "psychopy-columns", "row-an-attempt"]
)
def test_the_suggested_command_works_once_its_blocks_are_named(layout, name):
    case = layout(name)
    message = refusal(case.path)
    source, *options = shlex.split(message.splitlines()[2])[4:]
    assert "same_practice (8" in message
    options[-4:] = ["--compatible", "same_practice,same_test", "--incompatible", "crossed_practice,crossed_test"]
    assert d_scores(run(source, *options, *["--algorithm", "d4"] * ("d4" in case.options))) == case.d


def test_blocks_whose_names_give_the_pairing_are_suggested(layout):
    case = layout("sd-before-penalty")
    rows = [
        [cell.replace("same", "compatible").replace("crossed", "incompatible") for cell in row] for row in case.rows
    ]
    source, *options = shlex.split(refusal(case.saved(rows)).splitlines()[2])[4:]
    assert d_scores(run(source, *options, "--algorithm", "d4", "--sd-before-penalty")) == case.d
