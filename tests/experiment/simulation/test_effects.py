"""The same seed gives the same people, so a planted effect shows as the difference between two rehearsals."""

from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiment.common.simulated.nudges import Nudge
from experiment.settings import Settings
from tests.lab import read_csv
from tests.server import run
from tests.studies import IAT, factor, write_example, write_timeline

SLIDER = {"kind": "slider", "prompt": "?", "min": -1, "max": 1, "step": 0.01, "left": "L", "right": "R"}
QUESTIONS = {
    "lean": SLIDER,
    "strength": SLIDER,
    "valued": {"kind": "choice", "prompt": "?", "options": list("abcdefg"), "values": [0, 1, 2, 3, 4, 5, 7]},
    "scale": {
        "kind": "likert",
        "prompt": "?",
        "options": list("abcde"),
        "statements": {"x": "X", "y": "Y"},
        "reverse": ["y"],
    },
}
SIZES = {"lean": -0.2, "strength": 0.15, "valued": 0.8, "scale": 0.5, "d": 0.3}


@pytest.fixture
def simulate(tmp_path):
    (tmp_path / "pool.csv").write_text(
        "id,text,size\n" + "".join(f"{n},T{n},{'big' if n % 2 else 'small'}\n" for n in range(4))
    )
    measures = {key: f"ask.{key}" for key in QUESTIONS} | {"d": "sort.d", "big": "look.picked_size_big"}
    study = write_timeline(
        tmp_path,
        factors=[factor("group", "treated", "control")],
        stimuli={"pool": {"file": "pool.csv"}},
        steps={
            "ask": {"kind": "questions", "questions": list(QUESTIONS)},
            "sort": IAT,
            "look": {"kind": "show", "stimuli": "pool", "pick": True},
        },
        questions=QUESTIONS,
        analysis={
            "outcomes": [
                {"id": key, "label": key, "measure": name, "absolute": key == "strength"}
                for key, name in measures.items()
            ],
            "contrasts": [{"id": "test", "factor": "group", "first": "treated", "second": "control"}],
        },
    )

    def rehearse(name, *effects, people=24):
        settings, options = Settings(data=tmp_path / name, study=study), [f"--effect={each}" for each in effects]
        result = run(settings, "simulate", "--participants", people, *options)
        if not result.exit_code:
            run(settings, "export", "--out", tmp_path / f"{name}-export")
            rows = read_csv(tmp_path / f"{name}-export" / "measures.csv")
            result.means = {
                (group, key): fmean(
                    (abs if key == "strength" else float)(float(row[name])) for row in rows if row["condition"] == group
                )
                for group in ("treated", "control")
                for key, name in measures.items()
                if people > 1
            }
        return result

    return rehearse


def test_each_kind_of_outcome_moves_by_the_stated_amount_in_the_first_group_alone(simulate):
    plain = simulate("plain").means
    planted = simulate("planted", "big.test=0,25", *(f"{key}={size}" for key, size in SIZES.items()))
    assert "Planted +0.3 on d for treated." in planted.output
    for key, size in (SIZES | {"big": 0.25}).items():
        assert planted.means["control", key] == plain["control", key]
        assert planted.means["treated", key] - plain["treated", key] == pytest.approx(size, rel=0.2), key


def test_an_effect_that_the_scale_cannot_hold_is_not_claimed(simulate):
    assert "and not +9: its scale has too little room" in simulate("data", "lean=9", people=2).output


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        (["leen=1"], "the choices are lean"),
        (["lean.x=1"], "the choices are test"),
        (["lean"], "OUTCOME=SIZE"),
        (["d=1", "d=2"], "same measure"),
    ],
)
def test_a_mistake_is_named(simulate, effects, message):
    result = simulate("data", *effects)
    assert (result.exit_code, message in result.output) == (1, True)


@given(st.lists(st.integers(0, 6), min_size=1, max_size=40), st.floats(-1, 1))
def test_the_mean_moves_by_what_is_reported(values, size):
    nudge = Nudge(size)
    moved = [nudge.move(value, range(7), float) for value in values]
    assert fmean(moved) - fmean(values) == pytest.approx(nudge.achieved, abs=1e-9)


def test_a_coded_measure_moves_too(tmp_path):
    outcome = {"id": "looks", "label": "Looks", "measure": "find.pictures_looks"}
    study, means = write_example(tmp_path, "age", {"analysis.outcomes.0": outcome, "analysis.primary": None}), []
    for name, options in (("plain", []), ("planted", ["--effect", "looks=12"])):
        settings = Settings(data=tmp_path / name, study=study)
        assert run(settings, "simulate", "--participants", 6, *options).exit_code == 0
        run(settings, "export", "--out", tmp_path / f"{name}-export")
        cells = [row["find.pictures_looks"] for row in read_csv(tmp_path / f"{name}-export" / "measures.csv")]
        means.append(fmean(float(cell) for cell in cells if cell))
    assert means[1] - means[0] == pytest.approx(12, abs=1)
