"""The paper's study and the battery in Chromium, uncut and in real time, from the link to the report."""

import sys

import pytest

from tests.browser.conftest import new_page, serve  # noqa: F401 - fixtures
from tests.browser.whole_studies import check_the_battery, check_the_papers_study
from tests.studies import write_example


def test_the_papers_study(serve, browser, tmp_path):  # noqa: F811
    check_the_papers_study(serve(study=write_example(tmp_path, "gender")), browser, rounds=22, trials=200)


def test_the_battery(serve, browser, tmp_path):  # noqa: F811
    check_the_battery(serve(study=write_example(tmp_path, "battery")), browser, trials=200 + 96 + 192)


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "--durations=2"]))
