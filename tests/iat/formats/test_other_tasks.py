"""The Brief IAT and the single-category IAT, from a table and from biaslab's own file."""

from statistics import mean, stdev

import pytest

from tests.iat.helpers import d_scores, person, plain_d, refusal, run, write

PEOPLE = [person(seed) for seed in range(3)]
COLUMNS = ["--participant", "participant", "--block", "block", "--latency", "latency_ms", "--error", "error"]
HEADER = ["participant", "wave", "step", "task", "block", "trial", "pairing", "stimulus", "latency_ms", "error"]
# For each scored block's number, the simulated block that it has. The first two of those are compatible.
BLOCKS = {"iat": {3: 0, 4: 1, 6: 2, 7: 3}, "brief_iat": {2: 0, 3: 2, 4: 1, 5: 3}, "single_iat": {2: 1, 4: 3}}


def rows(task):
    return [
        [f"p{who}", 1, task, task, number, trial, "in" * (place > 1) + "compatible", stimulus, ms, int(error)]
        for who, blocks in enumerate(PEOPLE)
        for number, place in BLOCKS[task].items()
        for trial, (stimulus, error, ms) in enumerate(blocks[place], 1)
    ]


def brief_d(blocks, pairs=(0, 1)):
    times = [[min(max(ms, 400), 2000) for _, _, ms in block[4:]] for block in blocks]
    return mean((mean(times[n + 2]) - mean(times[n])) / stdev(times[n] + times[n + 2]) for n in pairs)


def single_d(blocks):
    kept = [[(error, ms) for _, error, ms in block if ms >= 350] for block in blocks[1::2]]
    means = [mean(mean(ms for _, ms in block) + 400 if error else ms for error, ms in block) for block in kept]
    return (means[1] - means[0]) / stdev(ms for block in kept for error, ms in block if not error)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trials.csv"


def test_a_table_of_a_brief_iat_with_one_pair_or_two(path):
    options = [write(path, [HEADER, *rows("brief_iat")]), *COLUMNS, "--task", "brief_iat", "--same-order"]
    result = run(*options, "--compatible", "2,4", "--incompatible", "3,5")
    assert d_scores(result) == pytest.approx(list(map(brief_d, PEOPLE)))
    assert float(result.rows[0]["d_2"]) == pytest.approx(brief_d(PEOPLE[0], [1]))
    one = [*options, "--compatible", "2", "--incompatible", "3"]
    assert d_scores(run(*one)) == pytest.approx([brief_d(blocks, [0]) for blocks in PEOPLE])
    assert "--algorithm does not apply to the Brief IAT" in refusal(*one, "--algorithm", "d2")


def test_a_table_of_a_single_category_iat(path):
    silent = ["p0", 1, "", "", 2, 41, "compatible", 1, 1500, "none"]
    options = [write(path, [HEADER, silent, *rows("single_iat")]), *COLUMNS, "--task", "single_iat", "--same-order"]
    result = run(*options, "--compatible", "2", "--incompatible", "4", "--skip", "error=none")
    assert d_scores(result) == pytest.approx(list(map(single_d, PEOPLE)))


def test_the_methods_credit_the_rule_on_accuracy_to_its_source(path):
    report = path.with_suffix(".html")
    run(write(path, [HEADER, *rows("single_iat")]), "--report", str(report))
    sentences = report.read_text(encoding="utf-8").split(". ")
    assert ["implicitMeasures" in sentence for sentence in sentences if "75% correct" in sentence] == [True]


def test_own_export_scores_each_task_in_its_own_way(path):
    silent = ["p0", 1, "single_iat", "single_iat", 2, 41, "compatible", 1, "", ""]
    write(path, [HEADER, *rows("iat"), *rows("brief_iat"), *rows("single_iat"), silent])
    result = run(path)
    assert d_scores(result) == pytest.approx([d(blocks) for d in (plain_d, brief_d, single_d) for blocks in PEOPLE])
    assert [(row["task"], row["flags"]) for row in result.rows[::3]] == [(task, "") for task in BLOCKS]
    assert d_scores(run(path, "--task", "brief_iat")) == d_scores(result)[3:6]
    assert "only of iat" in refusal(write(path, [HEADER, *rows("iat")]), "--task", "brief_iat")


def test_low_accuracy_is_flagged_and_still_scored(path):
    trials = rows("single_iat")
    for row in trials[:15]:
        row[-1] = 1
    result = run(write(path, [HEADER, *trials]))
    assert (result.rows[0]["flags"], result.rows[0]["excluded"]) == ("low accuracy", "")


def test_times_that_a_deadline_left_without_a_tail_are_not_unnatural(path):
    trials = rows("single_iat") + rows("brief_iat")
    for index, row in enumerate(trials):
        row[-2] = 500 + index * 37 % 400
    flags = [row["flags"] for row in run(write(path, [HEADER, *trials])).rows]
    assert flags == ["unnatural timing"] * 3 + [""] * 3
