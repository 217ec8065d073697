import numpy as np
import pytest

from iat.formats.files import read_samples
from iat.formats.options import Options
from iat.scoring import Trials
from iat.timing import MIN_TRIALS, unnatural
from tests.iat.test_reference import INQUISIT, REMINDERS, SETS

PEOPLE = 1000
SCRIPTS = {
    "constant": lambda rng, size: np.full(size, 600.0),
    "a timer that is sometimes late": lambda rng, size: 600 + rng.exponential(8, size),
    "uniform": lambda rng, size: rng.uniform(400, 900, size),
    "normal": lambda rng, size: rng.normal(700, 120, size),
}


def marked(trials, **options):
    return unnatural(trials.person, trials.cells(), trials.latency, trials.error, trials.people, **options)


def skewed(rng, size):
    return 400 + 250 * rng.lognormal(0, 0.7, size)


def made_up(draw, blocks, error_rate=0):
    """The incompatible blocks are slower, and an error takes time to correct."""
    rng = np.random.default_rng(0)
    block = np.tile(np.repeat(range(4), blocks), PEOPLE)
    error = rng.random(block.size) < error_rate
    latency = draw(rng, block.size) + 150 * (block >= 2) + 400 * error
    return Trials(np.repeat(range(PEOPLE), sum(blocks)), block < 2, block % 2, latency, error, block, PEOPLE)


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("blocks", [(20, 40, 20, 40), (20, 20, 20, 20)])
@pytest.mark.parametrize("error_rate", [0, 0.08])
def test_scripts_are_marked(script, blocks, error_rate):
    assert marked(made_up(SCRIPTS[script], blocks, error_rate)).mean() >= 0.95


def test_times_with_a_tail_are_not_marked():
    assert not marked(made_up(skewed, (20, 40, 20, 40), 0.08)).any()


def test_under_a_deadline_only_evenness_counts():
    assert not marked(made_up(SCRIPTS["normal"], (20, 40, 20, 40)), has_deadline=True).any()
    assert marked(made_up(SCRIPTS["constant"], (20, 40, 20, 40)), has_deadline=True).all()


def test_too_few_trials_are_no_evidence():
    trials = made_up(SCRIPTS["constant"], (20, 40, 20, 40))
    trials.latency[MIN_TRIALS - 1 : 120] = np.nan
    trials.latency[120:240] = -1
    assert marked(trials)[:3].tolist() == [False, False, True]
    assert marked(Trials([], [], [], [], [], [], 2)).tolist() == [False, False]


def test_at_most_two_real_people_in_a_hundred_are_marked(reference):
    found = []
    for name in SETS:
        options = Options(**INQUISIT, skip=REMINDERS) if name == "inquisit-race" else Options()
        (sample,) = read_samples(list((reference / "iat" / name).glob("input.*")), options)
        trials = sample.responses.trials(np.arange(len(sample.participants)))
        found += marked(trials)[np.unique(trials.person)].tolist()
    assert len(found) == 258
    assert sum(found) <= 0.02 * len(found)
