"""The Brief IAT and the single-category IAT, against their published steps done one at a time."""

import math
from collections import Counter
from dataclasses import replace
from statistics import mean, stdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iat.design import CATEGORIES, TASKS, plan
from iat.reliability import summarise
from iat.scoring import ALGORITHMS, TASK_ALGORITHMS, Trials, score

pools = st.fixed_dictionaries(dict.fromkeys(CATEGORIES, st.integers(1, 9)))
seeds = st.integers(0, 10**6)
POOLS = dict.fromkeys(CATEGORIES, 4)


def assert_sides_and_even_use(block, sizes):
    assert all(trial.category in getattr(block, trial.side) for trial in block.trials)
    for category in block.left + block.right:
        uses = Counter(trial.stimulus for trial in block.trials if trial.category == category)
        assert np.ptp([uses[stimulus] for stimulus in range(sizes[category])]) <= 1


@given(st.sampled_from(TASKS["brief_iat"].orders), pools, seeds)
def test_the_brief_design(order, sizes, seed):
    practice, *blocks = plan(order, sizes, seed, task="brief_iat")
    assert (practice.pairing, practice.left, practice.right) == (None, ("attribute_b",), ("attribute_a",))
    turns = [("compatible", ("target_a", "attribute_a")), ("incompatible", ("target_b", "attribute_a"))]
    assert [(block.pairing, block.right) for block in blocks] == turns[:: 1 if order == "RP" else -1] * 2
    for block in blocks:
        assert [trial.category[:-2] for trial in block.trials] == ["target"] * 4 + ["attribute", "target"] * 8
        assert Counter(trial.category for trial in block.trials[4:]) == dict.fromkeys(CATEGORIES, 4)
        assert_sides_and_even_use(block, sizes)


@given(st.sampled_from(TASKS["single_iat"].orders), pools, seeds)
def test_the_single_category_design(order, sizes, seed):
    blocks = plan(order, sizes, seed, task="single_iat")
    first, second = ["compatible", "incompatible"][:: 1 if order == "LP" else -1]
    assert [block.pairing for block in blocks] == [None, first, None, second]
    assert blocks[0].left == blocks[1].left != blocks[2].left == blocks[3].left
    for block, times in zip(blocks, (1, 3, 1, 3), strict=True):
        (lone,), (target, partner) = sorted([block.left, block.right], key=len)
        counts = Counter(trial.category for trial in block.trials)
        assert (target, counts) == ("target_a", {target: 7 * times, partner: 7 * times, lone: 10 * times})
        assert block.pairing in (None, "compatible" if partner == "attribute_a" else "incompatible")
        assert_sides_and_even_use(block, sizes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("RN", POOLS, 1, None, "brief_iat"), "RP, LN"),
        (("RP", POOLS, 1, (2, 8, 4, 8, 8), "brief_iat"), "block 3 has 4 trials; it needs more"),
        (("LP", POOLS, 1, (24, 70, 24, 72), "single_iat"), "multiple of 24"),
        (("LP", POOLS, 1, (24, 72), "single_iat"), "has 4 blocks"),
        (("LP", POOLS, 1, None, "gnat"), "iat, brief_iat, single_iat"),
    ],
)
def test_impossible_plans_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        plan(*arguments)


def person(seed, pairs, length):
    """Blocks of (stimulus, error, latency), compatible and incompatible in turn, with values beyond every cut-off."""
    rng = np.random.default_rng(seed)
    effect, blocks = rng.normal(0.2, 0.3), []
    for block in range(2 * pairs):
        latency = 300 + rng.lognormal(5.8 + effect * (block % 2), 0.6, length)
        latency[rng.choice(length, 4, replace=False)] = 290, 350, 2500, 10_001
        blocks.append(list(zip(rng.integers(0, 9, length), rng.random(length) < 0.1, latency.tolist(), strict=True)))
    return blocks


def as_trials(people):
    rows = [
        (index, block % 2 == 0, block // 2, latency, error, stimulus)
        for index, blocks in enumerate(people)
        for block, trials in enumerate(blocks)
        for stimulus, error, latency in trials
    ]
    return Trials(*zip(*rows, strict=True), people=len(people))


def plain_brief(blocks, lead_in=4):
    kept = [[min(max(ms, 400), 2000) for _, _, ms in block[lead_in:] if ms <= 10_000] for block in blocks]
    return mean((mean(b) - mean(a)) / stdev(a + b) for a, b in zip(kept[::2], kept[1::2], strict=True))


def plain_single(blocks):
    kept = [[(error, ms) for _, error, ms in block if ms >= 350] for block in blocks]
    a, b = ([mean(ms for _, ms in block) + 400 if error else ms for error, ms in block] for block in kept)
    return (mean(b) - mean(a)) / stdev(ms for block in kept for error, ms in block if not error)


def steady(*latencies, errors=0):
    return [(0, place < errors, ms) for place, ms in enumerate(latencies)]


@pytest.mark.parametrize("pairs", [1, 2, 3])
def test_the_brief_score_equals_a_plain_calculation(pairs):
    people = [person(seed, pairs, 20) for seed in range(10)]
    scores = score(as_trials(people), replace(TASK_ALGORITHMS["brief_iat"], pairs=pairs))
    assert scores.d == pytest.approx([plain_brief(one) for one in people], abs=1e-12)
    assert scores.block_trials.tolist() == [[20] * 2 * pairs] * 10


def test_the_brief_rule_on_speed_counts_only_the_remaining_trials():
    def with_first_block(*latencies):
        return [steady(*[100] * 4, *latencies), *[steady(*[100] * 4, 500, 600, 700, 800, 900)] * 3]

    people = [with_first_block(299, 299, 500, 500, 500), with_first_block(299, 299, 500, 500, 10_001)]
    scores = score(as_trials(people), "brief_iat")
    assert scores.excluded.tolist() == ["", "too fast"]
    assert scores.fast_rate.tolist() == [2 / 20, 2 / 19]


def test_the_single_category_score_equals_a_plain_calculation():
    people = [person(seed, 1, 72) for seed in range(10)]
    people[0][0][5] = (0, False, math.nan)
    people[1][0] = [(stimulus, True, ms) for stimulus, _, ms in people[1][0]]
    scores = score(as_trials(people), "single_iat")
    assert scores.d == pytest.approx([plain_single(one) for one in people], abs=1e-12)
    assert scores.missing.tolist() == [1] + [0] * 9


def test_low_accuracy_and_speed_do_not_cost_a_single_category_score():
    people = [[steady(500, 600, 700, 800, 100, errors=errors), steady(600, 700, 800, 900)] for errors in (1, 2)]
    scores = score(as_trials(people), "single_iat")
    assert (scores.inaccurate.tolist(), scores.excluded.tolist()) == ([False, True], ["", ""])


def test_the_sd_may_be_taken_before_the_penalty():
    blocks = [steady(900, 500, 700, errors=1), steady(800, 1000)]
    rule = replace(ALGORITHMS["d4"], pairs=1, sd_of="unpenalised")
    assert score(as_trials([blocks]), rule).d[0] == pytest.approx((900 - 800) / stdev([900, 500, 700, 800, 1000]))


def test_a_pair_that_the_algorithm_lacks_is_refused():
    with pytest.raises(ValueError, match="pairs is 1"):
        score(as_trials([person(1, 2, 20)]), "single_iat")


def test_the_brief_reliability_equals_a_plain_calculation():
    people = [person(seed, 2, 20) for seed in range(20)]
    ordered = [[sorted(block[4:], key=lambda trial: trial[0]) for block in blocks] for blocks in people]
    r = np.corrcoef([[plain_brief([block[i::2] for block in blocks], 0) for blocks in ordered] for i in (0, 1)])[0, 1]
    assert summarise(as_trials(people), "brief_iat").reliability == pytest.approx(2 * r / (1 + r))


def test_the_single_category_reliability_equals_a_plain_calculation():
    def half(blocks, start):
        means, correct = [], []
        for block in blocks:
            cost = mean(ms for _, _, ms in block if ms >= 350) + 400
            own = [trial for trial in sorted(block, key=lambda trial: trial[0])[start::2] if trial[2] >= 350]
            means.append(mean(cost if error else ms for _, error, ms in own))
            correct += [ms for _, error, ms in own if not error]
        return (means[1] - means[0]) / stdev(correct)

    people = [person(seed, 1, 72) for seed in range(20)]
    r = np.corrcoef([[half(blocks, start) for blocks in people] for start in (0, 1)])[0, 1]
    summary = summarise(as_trials(people), "single_iat")
    assert summary.reliability == pytest.approx(2 * r / (1 + r))
    assert summary.alpha == summary.alpha_critical
