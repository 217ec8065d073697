from experiment.study.materials import ListFile, read_list


def test_a_markdown_fence_is_no_item_of_a_list(tmp_path):
    (tmp_path / "items.csv").write_text("```csv\nitem\nnurse\npilot\n```\n")
    assert read_list(tmp_path, ListFile(file="items.csv")) == ["nurse", "pilot"]
