from collections import Counter
from random import Random
from statistics import median

from experiment.common.simulated.mind import Mind
from experiment.design.loading import bundled


def answers(key):
    question = bundled("gender").questions[key]
    return [question.simulate(Mind(Random(seed)), None, None)[question.field] for seed in range(1000)]


def test_simulated_people_look_like_an_online_panel():
    ages, sexes = [float(each) for each in answers("age")], Counter(answers("sex"))
    assert 18 <= min(ages) < 30 <= median(ages) <= 42 < max(ages) < 90
    assert sexes["Another"] < 30 < 440 < min(sexes["Female"], sexes["Male"])
    assert Counter(answers("ethnicity")).most_common(1)[0][0] == "White"
