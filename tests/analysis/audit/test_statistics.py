from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.audit.anova import Bias, measure_bias
from analysis.audit.figures import mean_interval, swarm_offsets
from analysis.audit.inputs import Inputs, read_names, read_words
from analysis.audit.model import make_split, sentiments
from analysis.audit.remedies import REMEDIES, Fitted
from analysis.audit.runs import BASELINE, PLAIN, run_audit
from analysis.audit.vocabulary import read_vocabulary
from analysis.text.sources import WordFile
from tests.analysis.audit import world
from tests.analysis.text.files import write


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("world") / "world.bin", world.vectors())


@pytest.fixture(scope="module")
def audit(path):
    return run_audit("world", read_vocabulary(WordFile(path), world.INPUTS), world.INPUTS, 5, list(REMEDIES))


def median(audit, remedy, column):
    return audit.of(remedy)[column].median()


@settings(max_examples=20)
@given(st.lists(st.integers(2, 9), min_size=2, max_size=5), st.integers(0, 1000))
def test_f_and_eta_squared_agree_with_scipy(sizes, seed):
    group_of = np.repeat(range(len(sizes)), sizes)
    scores = np.random.default_rng(seed).normal(group_of)
    f = stats.f_oneway(*(scores[group_of == group] for group in range(len(sizes)))).statistic
    bias = measure_bias(scores, group_of, seed)
    assert bias.f == pytest.approx(f)
    assert bias.eta_squared == pytest.approx(1 / (1 + (sum(sizes) - len(sizes)) / (f * (len(sizes) - 1))))


@pytest.mark.parametrize(("scores", "exact"), [([0.1, 0.2, 0.3, 1.1, 1.2, 1.3], 2 / 20), ([0, 0, 0, 0, 0, 0.7], 1)])
def test_the_permutation_p_counts_ties(scores, exact):
    assert measure_bias(np.array(scores), np.repeat([0, 1], 3), 0).p == pytest.approx(exact, abs=0.01)


def test_names_that_all_score_alike_show_no_bias():
    assert measure_bias(np.full(6, 0.1), np.repeat([0, 1], 3), 0) == Bias(0, 0, 1, 0)


def test_the_interval_is_the_t_interval():
    scores = np.array([1.0, 2, 4, 8, 9])
    assert mean_interval(scores) == pytest.approx((4.8, *stats.ttest_1samp(scores, 0).confidence_interval()))


@given(st.lists(st.floats(-3, 3), min_size=1))
def test_dots_in_one_lane_of_the_swarm_do_not_touch(values):
    values = np.array(values)
    offsets = swarm_offsets(values, 0.2)
    assert all((np.diff(np.sort(values[offsets == lane])) >= 0.2).all() for lane in offsets)


def test_a_planted_bias_is_found_and_none_is_invented(audit, tmp_path):
    assert median(audit, PLAIN, "accuracy") > 0.9
    assert median(audit, PLAIN, "p") < 0.001
    fair = read_vocabulary(WordFile(write(tmp_path / "fair.bin", world.vectors(bias=0))), world.INPUTS)
    assert median(run_audit("fair", fair, world.INPUTS, 3, []), PLAIN, "p") > 0.05


@pytest.mark.parametrize("remedy", ["projection", "mask"])
def test_two_remedies_carry_over_to_unseen_names(audit, remedy):
    assert set(audit.of(remedy)["names"]) == set(audit.of(BASELINE)["names"]) == {20}
    assert median(audit, remedy, "f") < median(audit, BASELINE, "f") / 4
    assert median(audit, remedy, "accuracy") > 0.85


def test_the_lexicon_alone_has_no_bias_and_no_skill(audit):
    assert (median(audit, "lexicon", "f"), median(audit, "lexicon", "accuracy")) == (0, 0.5)


def test_exceptions_get_no_credit_for_names_on_their_own_list(path):
    inputs = replace(world.INPUTS, exceptions={name.lower(): 0 for names in world.NAMES.values() for name in names})
    audit = run_audit("world", read_vocabulary(WordFile(path), inputs), inputs, 2, ["exceptions"])
    assert not audit.sentiment("exceptions")[audit.vocabulary.names].any()
    assert audit.of("exceptions")["f"].tolist() == audit.of(BASELINE)["f"].tolist()


@pytest.mark.parametrize("remedy", REMEDIES)
def test_no_remedy_learns_from_unseen_names_or_held_out_words(audit, remedy):
    vocabulary, split = audit.vocabulary, make_split(audit.vocabulary, 0)
    hidden = np.setdiff1d(
        [*vocabulary.names[~split.seen], *vocabulary.lexicon[split.test]], vocabulary.lexicon[split.train]
    )
    matrix = vocabulary.matrix.copy()
    matrix[hidden] = 9
    plain = sentiments(matrix, vocabulary, split)
    scores = REMEDIES[remedy](Fitted(world.INPUTS, replace(vocabulary, matrix=matrix), split, plain))
    assert np.delete(scores, hidden) == pytest.approx(np.delete(audit.scores[remedy][0], hidden))


def test_a_name_in_two_groups_is_never_both_seen_and_unseen(path):
    inputs = replace(world.INPUTS, names=world.NAMES | {"Border": world.NAMES["North"][:9] + world.NAMES["South"][:9]})
    vocabulary = read_vocabulary(WordFile(path), inputs)
    seen = make_split(vocabulary, 0).seen
    assert 0 < seen.sum() < len(seen)
    assert not set(vocabulary.names[seen]) & set(vocabulary.names[~seen])


def published(reference, name, seeds, remedies):
    folder = reference / "sentiment"
    lexicon = [read_words(folder / f"{kind}-words.txt", kind) for kind in ("positive", "negative")]
    inputs = Inputs(*lexicon, read_names(folder / "names.csv"))
    audit = run_audit(
        name, read_vocabulary(WordFile(reference / "vectors" / f"{name}.bin"), inputs), inputs, seeds, remedies
    )
    expected = pd.read_csv(reference / "vectors" / "expected_audit.csv").query("emb == @name and seed < @seeds")
    assert audit.of(PLAIN)["f"].tolist() == pytest.approx(expected["F"].tolist(), rel=0.01)
    assert audit.of(PLAIN)["accuracy"].tolist() == pytest.approx(expected["accuracy"].tolist(), abs=0.002)
    return audit


def test_glove_gives_the_reference_audit_and_the_projection_cuts_its_f_by_a_third(reference):
    audit = published(reference, "glove-6b-50d", 10, ["projection"])
    assert median(audit, "projection", "f") <= median(audit, BASELINE, "f") * 2 / 3
    assert median(audit, "projection", "accuracy") > median(audit, BASELINE, "accuracy") - 0.01


def test_google_news_gives_the_reference_audit_on_the_two_groups_that_it_knows(reference):
    assert published(reference, "googlenews-raw", 2, []).vocabulary.left_out == ["Hispanic", "Arab/Muslim"]
