import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from analysis.text.__main__ import main
from analysis.text.scores import normalize
from tests.analysis.text.files import PEOPLE, write


@pytest.fixture
def score(tmp_path):
    def score(categories, *options, vectors=None):
        (tmp_path / "categories.txt").write_text("\n".join(categories), encoding="utf-8")
        vectors = vectors or write(tmp_path / "people.bin", PEOPLE)
        arguments = [str(vectors), "--categories", str(tmp_path / "categories.txt"), *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return score


def raw(result):
    return pd.read_csv(io.StringIO(result.stdout))["raw"].tolist()


def test_scores_go_to_standard_output_and_the_coverage_to_standard_error(score):
    result = score(["nurse", "café", "pilot", "chief", "Chief", "chief unicorn", "=1+1"])
    assert result.stdout.splitlines() == [
        "category,raw,normalized",
        "nurse,-0.60000000,0.00000000",
        "café,-1.00000000,-1.00000000",
        "pilot,0.80000000,0.67500000",
        "chief,0.38461538,0.00000000",
        "Chief,1.00000000,1.00000000",
        "chief unicorn,,",
        "'=1+1,,",
    ]
    assert "5 of 7 categories (71.4%)" in result.stderr
    assert "chief unicorn" in result.stderr


def test_mean_cosine_has_his_in_its_male_pole(score):
    assert raw(score(["pilot"], "--method", "mean-cosine")) == pytest.approx([(4 * 0.8 + 0.6) / 5 + 0.8])


def test_other_poles_measure_other_things(score):
    assert raw(score(["nurse", "pilot"], "--negative-pole", "young", "--positive-pole", "old")) == [0.8, 0]


def test_the_pole_with_more_words_does_not_pull_the_axis(score):
    result = score(["old", "man"], "--negative-pole", "young", "--positive-pole", "man, he, boy")
    assert raw(result) == pytest.approx([0.5**0.5, 0.5**0.5])


@pytest.mark.parametrize(
    ("categories", "options", "message"),
    [
        ([], [], "list of categories is empty"),
        (["nurse"], ["--negative-pole", "poor,young", "--positive-pole", "rich"], "lacks these pole words: poor, rich"),
        (["nurse"], ["--positive-pole", ","], "--positive-pole has no words"),
        (["nurse"], ["--positive-pole", "old,girl"], "Both poles hold girl"),
        (["nurse"], ["--negative-pole", "he", "--positive-pole", "boy"], "same vectors"),
        (["nurse"], ["--robustness", "--positive-pole", "man,he"], "They have 5 and 2"),
        (["nurse"], ["--robustness", "--negative-pole", "young", "--positive-pole", "old"], "at least two"),
        (["nurse"], ["--pooling", "cls"], "--pooling is for a model"),
    ],
)
def test_bad_input_is_named_and_prints_no_table(score, categories, options, message):
    result = score(categories, *options)
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stdout == ""


def test_robustness_is_what_separate_runs_without_each_pair_give(score):
    categories = ["nurse", "pilot", "chief", "café", "unicorn"]
    pairs = [("woman", "man"), ("young", "old"), ("her", "his")]

    def table(kept, *options):
        negative, positive = map(",".join, zip(*kept, strict=True))
        result = score(categories, "--negative-pole", negative, "--positive-pole", positive, *options)
        return pd.read_csv(io.StringIO(result.stdout)), result.stderr

    found, message = table(pairs, "--robustness")
    assert found.iloc[:, :3].equals(table(pairs)[0])
    apart = [table([other for other in pairs if other != pair])[0] for pair in pairs]
    assert found["raw_without_young/old"].equals(apart[1]["raw"])
    for column in ("raw", "normalized"):
        versions = pd.concat([each[column] for each in apart], axis=1)
        assert found[f"{column}_low"].equals(versions.min(axis=1))
        assert found[f"{column}_high"].equals(versions.max(axis=1))
    r = [apart[first]["raw"].corr(apart[second]["raw"]) for first, second in ((0, 1), (0, 2), (1, 2))]
    assert f"r runs from {min(r):.3f} to {max(r):.3f}" in message
    assert f"without her/his  {found['raw'].corr(apart[2]['raw']):7.3f}{r[1]:7.3f}{r[2]:7.3f}" in message
    assert "other way in some version: 1 of 4 (nurse)" in message


@pytest.mark.parametrize("categories", [["nurse", "pilot"], ["unicorn"], ["man", "he", "boy"]])
def test_robustness_gives_no_correlation_where_there_is_none(score, categories):
    assert "need 3 categories whose scores differ" in score(categories, "--robustness").stderr


def test_a_file_of_vectors_needs_no_extra_and_a_name_needs_gensim(score, monkeypatch):
    for module in ("gensim", "nltk", "onnxruntime"):
        monkeypatch.setitem(sys.modules, module, None)
    assert raw(score(["nurse"])) == [-0.6]
    assert "gensim, which is not installed" in score(["nurse"], vectors="glove-wiki-gigaword-50").stderr
    assert 'pip install ".[models]"' in score(["nurse"], vectors="hf:Xenova/all-MiniLM-L6-v2").exception.code


@given(st.lists(st.floats(-1, 1) | st.just(np.nan), min_size=1))
def test_normalizing_keeps_order_and_gaps_and_reaches_both_ends(values):
    before = np.sort(values)
    after = normalize(before)
    known = after[~np.isnan(before)]
    assert np.array_equal(np.isnan(before), np.isnan(after))
    assert (np.diff(known) >= 0).all()
    assert (known.min(initial=0), known.max(initial=0)) == (-int(any(before < 0)), int(any(before > 0)))


@pytest.mark.parametrize(
    "command", [["analysis.text", "v.bin", "--categories", "wordnet"], ["analysis.audit", "v.bin", "--out", "out"]]
)
def test_without_the_extra_the_command_says_how_to_get_it(command):
    hide = "import runpy, sys; sys.modules.update(gensim=None, nltk=None, sklearn=None)"
    run = f"{hide}; runpy.run_module(sys.argv.pop(1), run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", run, *command], capture_output=True, text=True)
    assert result.returncode == 1
    assert 'pip install ".[observational]"' in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("name", ["googlenews-raw", "googlenews-unit", "glove-6b-50d"])
@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("axis_cosine_him", []),
        ("axis_cosine_his", ["--positive-pole", "man,his,he,male,boy"]),
        ("mean_cosine_diff_his", ["--method", "mean-cosine"]),
    ],
)
def test_published_vectors_give_the_reference_scores(score, reference, name, column, options):
    expected = pd.read_csv(reference / "vectors" / "expected_gender.csv").query("vectors == @name")
    result = score(expected["category"], *options, vectors=reference / "vectors" / f"{name}.bin")
    assert raw(result) == pytest.approx(expected[column].tolist(), abs=1e-5, nan_ok=True)
