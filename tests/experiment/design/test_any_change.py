"""Any one change to a bundled study gives a study that has an outline, or else a message."""

import shutil
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiment.design.cautions import cautions
from experiment.design.loading import BUNDLED, parse_study, read_study
from experiment.design.outline import outlines
from experiment.design.schema import json_schema
from experiment.spec import StudyError
from tests.studies import FORMAT_1, changed

FILES = [*sorted(BUNDLED.glob("*/study.toml")), *sorted(FORMAT_1.glob("*.toml"))]
ODD = [None, "", "x", "{x}", "a.b", -1, 0, 1, 2.5, 10**15, 1e300, float("nan"), True, [], [1], [[]], [{}], {}, {"a": 1}]
SCHEMA = json_schema()
KEYS = sorted({key for table in (SCHEMA, *SCHEMA["definitions"].values()) for key in table["properties"]})


def entries(value, prefix=""):
    inside = value.items() if isinstance(value, dict) else enumerate(value[:4]) if isinstance(value, list) else ()
    for name, inner in inside:
        if "." not in str(name):
            yield f"{prefix}{name}", inner
            yield from entries(inner, f"{prefix}{name}.")


def one_change(source):
    """A key is removed, replaced or added. Its value is odd, or one that the file has elsewhere."""
    found = dict(entries(tomllib.loads(source)))
    tables = [key for key, value in found.items() if isinstance(value, dict)]
    own = st.sampled_from(list(found.values()))
    added = st.tuples(st.sampled_from(tables), st.sampled_from(KEYS)).map(".".join)
    return st.tuples(st.sampled_from(list(found)), st.sampled_from(ODD) | own) | st.tuples(
        added, st.sampled_from(ODD[1:]) | own
    )


def assert_a_study_or_a_message(read):
    try:
        study = read()
    except StudyError as error:
        lines = list(map(str, error.mistakes))
    else:
        lines = [*map(str, cautions(study)), *(outline.heading for outline in outlines(study))]
    assert lines
    assert all(": " in line for line in lines)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_any_one_change_to_a_study_file(path):
    source = path.read_text(encoding="utf-8")

    @settings(max_examples=100)
    @given(one_change(source))
    def change(pair):
        assert_a_study_or_a_message(lambda: parse_study(changed(source, dict([pair])), path.parent))

    change()


def test_any_one_change_to_a_table(tmp_path):
    shutil.copytree(BUNDLED / "grid", tmp_path, dirs_exist_ok=True)
    table = (tmp_path / "portraits.csv").read_bytes()
    pieces = [b"", b",", b"\n", b'"', b"\0", b"\xff", b"../", b"{x}", b"id", b";"]

    @settings(max_examples=30)
    @given(st.integers(0, 120), st.sampled_from([0, 1, 8, 10**6]), st.sampled_from(pieces))
    def change(start, length, piece):
        (tmp_path / "portraits.csv").write_bytes(table[:start] + piece + table[start + length :])
        assert_a_study_or_a_message(lambda: read_study(tmp_path / "study.toml").study)

    change()
