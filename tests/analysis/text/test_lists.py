import pytest

from analysis.text.lists import read_list


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize("body", ["nurse\npilot", "category\nnurse\npilot", "category,n\nnurse,1\npilot,2"])
def test_a_markdown_fence_is_no_entry(tmp_path, name, body):
    (tmp_path / name).write_text(f"```csv\n{body}\n```\n")
    assert read_list(tmp_path / name, "category") == ["nurse", "pilot"]
