from analysis.images.files import write_csv


def test_only_an_edited_table_is_kept_when_a_run_writes_it_again(tmp_path):
    path = tmp_path / "manifest.csv"
    for number, edit in enumerate(["mine", None, None, "mine too", None]):
        write_csv(path, ["face"], [[number]])
        if edit:
            path.write_text(edit)
    assert {each.name: each.read_text() for each in tmp_path.glob("*.csv")} == {
        "manifest.csv": "face\n4\n",
        "manifest-kept-1.csv": "mine",
        "manifest-kept-2.csv": "mine too",
    }
