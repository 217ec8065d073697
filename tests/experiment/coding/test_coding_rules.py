from collections import Counter
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiment.coding import rules
from experiment.coding.schemes import schemes
from experiment.design.loading import bundled
from experiment.storage.coding_models import Item
from tests.coders import F, M, N, results

NB, NO = "non_binary", "not_face"


@pytest.mark.parametrize(
    ("job", "labels", "verdict"),
    [
        ("images", [F], (1, 1, None)),
        ("images", [N, N, M], (2, 0, N)),
        ("images", [F, M], (2, 1, None)),
        ("images", [F, M, M], (3, 0, M)),
        ("texts", [F, M, N, N], (3, 0, None)),
        ("faces", [F, F], (2, 1, None)),
        ("faces", [F, NO, NO], (3, 0, NO)),
        ("faces", [F, NB, F], (3, 1, None)),
        ("faces", [F, NB, M, NB, M], (5, 0, M)),
        ("faces", [NB, NB, F, NB], (4, 0, NB)),
        ("faces", [F, M, NO], (3, 0, None)),
        ("categories", ["-0.5", "0.2"], (2, 18, "-0.15")),
        ("categories", ["0.1"] * 20 + ["1"], (20, 0, "0.1")),
    ],
)
def test_the_rules(job, labels, verdict):
    scheme, (used, needed, result) = schemes(bundled())[job], verdict
    assert scheme.decide(labels, scheme.job.coders) == (used, needed, [result])


@given(
    st.sampled_from([rules.majority_or_one_more, partial(rules.majority_replacing, NB)]),
    st.lists(st.sampled_from([F, M, NB, NO]), min_size=12, max_size=12),
    st.integers(1, 5),
    st.integers(0, 6),
)
def test_a_rule_uses_every_label_that_it_asks_for_and_no_other(rule, labels, coders, given_so_far):
    now, in_the_end = rule(labels[:given_so_far], coders), rule(labels, coders)
    assert in_the_end.needed == 0
    assert in_the_end.used >= now.used + now.needed
    assert now.needed or now == in_the_end


def test_a_third_coder_is_asked_only_on_disagreement(images):
    lab = images(3)
    lab.coder("a").label(F, F, F)
    lab.coder("b").label(F, M, N)
    assert lab.coder("c").label(M, M).go_on().has_code
    assert lab.coder("d").visitor.notice == "no_work"
    assert sorted(results(lab)) == ["", F, M]
    assert Counter(item.state for item in lab.rows(Item)) == {"settled": 2, "unresolved": 1}
