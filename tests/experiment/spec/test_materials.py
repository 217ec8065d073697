import openpyxl

from experiment.design.loading import read_study
from tests.studies import write_timeline


def read(folder, name, **keys):
    """A study with that table as both a list and a pool."""
    steps = {"first": {"kind": "show", "stimuli": "pool"}}
    tables = {"lists": {"words": {"file": name, "column": "text"}}, "stimuli": {"pool": {"file": name}}}
    study = read_study(write_timeline(folder, steps=steps, **tables, **keys)).study
    assert list(study.lists["words"]) == [row.text for row in study.stimuli["pool"].rows]
    return [(row.id, row.text) for row in study.stimuli["pool"].rows]


def test_a_markdown_fence_is_no_item_of_a_list(tmp_path):
    (tmp_path / "items.csv").write_text("```csv\nid,text\na,nurse\nb,pilot\n```\n")
    assert read(tmp_path, "items.csv") == [("a", "nurse"), ("b", "pilot")]


def test_a_workbooks_cells_are_as_it_shows_them(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    for row, (value, number_format) in enumerate([(0.25, "0%"), (4.5, '"$"0.00'), (7, "000")], 2):
        book.active.cell(row, 1, row).number_format = "00"
        book.active.cell(row, 2, value).number_format = number_format
    book.save(tmp_path / "items.xlsx")
    assert read(tmp_path, "items.xlsx") == [("02", "25%"), ("03", "$4.50"), ("04", "007")]
    assert read(tmp_path, "items.xlsx", language="de")[1] == ("03", "$4,50")


def test_a_code_page_is_that_of_the_studys_language(tmp_path):
    for language, encoding, word in (("pl", "cp1250", "żołnierz"), ("fr", "cp1252", "infirmière")):
        (tmp_path / "items.csv").write_bytes(f"id;text\r\na;{word}\r\n".encode(encoding))
        assert read(tmp_path, "items.csv", language=language) == [("a", word)]
