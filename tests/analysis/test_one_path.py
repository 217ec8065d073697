"""Any study goes through the same tables and the same reader, and the paper's parts are found wherever they are."""

from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from analysis.compare.searches import from_experiment
from analysis.data.sources import load
from experiment.cli import main as biaslab
from experiment.design.loading import bundled_path, parse_study
from experiment.design.paper_layout import paper_layout, why_no_paper_layout
from experiment.questions.likert import Likert
from experiment.spec.measure import Measure
from experiment.steps.text import TextKind
from iat.tables import TableError
from tests.analysis.exports import as_released
from tests.analysis.reading import report_on
from tests.studies import factor, write_example, write_timeline

LIKERT = {"kind": "likert", "prompt": "?", "statements": {"a": "A", "b": "B"}, "options": ["No", "So-so", "Yes"]}
ROUNDS = {"kind": "repeat", "over": "jobs", "steps": ["page"]}
JOBS = {"jobs": ["nurse", "pilot", "cook"]}


@pytest.fixture
def rehearse(tmp_path, monkeypatch):
    """Gives the full export and the open data."""
    for name in ("DATABASE_URL", "BIASLAB_UPLOADS_URL", "BIASLAB_STUDY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("BIASLAB_DATA", str(tmp_path / "data"))

    def run(study, participants):
        full, public = tmp_path / "full", tmp_path / "public"
        simulate = ["simulate", "--participants", participants, "--study", study]
        for command in (simulate, ["export", "--out", full], ["export", "--public", "--out", public]):
            done = CliRunner().invoke(biaslab, list(map(str, command)))
            assert done.exit_code == 0, done.output
        return full, public

    return run


def test_the_bundled_study_with_a_check_a_scale_and_a_second_factor_keeps_the_paper_s_parts(rehearse, tmp_path):
    levels = [{"id": key, "label": key} for key in ("image", "news_text", "neutral_text", "control")]
    changes = {
        "factors": [factor("order", "a", "b"), {"id": "condition", "levels": levels}],
        "steps.rounds.rounds": 3,
        "steps.iat.blocks": [2, 2, 4, 4, 2, 4, 4],
        "steps.survey": {"kind": "questions", "questions": ["trust"]},
        "steps.rating.questions": ["attention", "rating"],
        "timeline": ["instructions", "rounds", "iat", "demographics", "survey"],
        "questions.attention": {"kind": "choice", "prompt": "Yes?", "options": ["Yes", "No"], "expect": "Yes"},
        "questions.trust": LIKERT,
        "questions.age.stable": False,
        "questions.ethnicity.stable": False,
        "analysis.baseline": "a-news_text",
        "analysis.main": ["a-image", "a-news_text", "a-control"],
    }
    full, public = rehearse(write_example(tmp_path, "gender", changes), 16)
    results, text = report_on(full, draw=True)
    tested = [key for key, each in results.items() if key.startswith("explicit_by_participant.") and 0 < each.p < 1]
    assert len(tested) == 4
    assert {"implicit_ranksum.image_vs_news", "model.strength", "retest.correlation"} <= results.keys()
    assert {"check.rating.attention", "alpha.survey.trust", "factor.strength.order:condition"} <= results.keys()
    assert "The paper's tests" in text

    ratings = pd.read_csv(full / "ratings.csv")
    means = ratings["rating"].abs().groupby([ratings["condition"].str[2:], ratings["participant"]]).mean()
    expected = stats.ttest_ind(means["image"], means["news_text"], equal_var=False)
    assert (len(ratings), len(pd.read_csv(full / "uploads.csv"))) == (48, 48)
    assert results["explicit_by_participant.image_vs_news"].p == pytest.approx(expected.pvalue)

    assert pd.read_csv(full / "participants.csv")["age"].nunique() > 3
    for file, prefix in (("participants", ""), ("measures", "demographics.")):
        table = pd.read_csv(public / f"{file}.csv")
        assert all((table[prefix + name].value_counts() >= 5).all() for name in ("age", "ethnicity"))
    assert pd.read_csv(public / "answers.csv").query("step == 'demographics'")["position"].isna().all()


@pytest.mark.parametrize(
    ("name", "reason"),
    [("gender", ""), ("estimates", ""), ("age", "different questions"), ("grid", "no rounds of a search")],
)
def test_a_study_without_the_paper_s_parts_says_what_it_lacks(name, reason):
    study = parse_study(bundled_path(name).read_text(encoding="utf-8"), bundled_path(name).parent)
    assert (paper_layout(study) is None) == bool(reason)
    assert reason in why_no_paper_layout(study)


def test_a_pick_goes_by_its_own_pool_where_two_pools_share_ids(rehearse, tmp_path):
    for name, genders in (("one", ["man", "woman"]), ("two", ["woman", "man"])):
        pd.DataFrame({"id": [1, 2], "text": ["A", "B"], "gender": genders}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    page = {"kind": "show", "stimuli": "one", "pick": True, "variants": [{"when": {"arm": ["b"]}, "stimuli": "two"}]}
    study = write_timeline(
        tmp_path,
        timeline=["rounds"],
        factors=[factor("arm", "a", "b")],
        lists=JOBS,
        stimuli={name: {"file": f"{name}.csv"} for name in ("one", "two")},
        steps={"rounds": ROUNDS, "page": page},
    )
    full, _ = rehearse(study, 4)
    picked = pd.read_csv(full / "shown.csv").query("picked == 1").sort_values(["participant", "item"])
    for export in (lambda: full, lambda: as_released(full)):
        data = load(export())
        assert list(data.ratings["page.picked_gender_woman"]) == list(picked["gender"] == "woman")
        assert data.warnings == []


def test_a_kind_s_own_score_is_reported_and_is_public_only_if_declared(rehearse, tmp_path, monkeypatch):
    def measure(self, study, step, record, wave):
        return [("points", 10 * row.round, row.round) for row in record.answers if row.step == step.id]

    declared = Measure("", "points", "Points.", scale=(0, 100))
    monkeypatch.setattr(TextKind, "measures", lambda self, study, step: [replace(declared, step=step.id)])
    monkeypatch.setattr(TextKind, "measure", measure)
    monkeypatch.setattr(Likert, "score", lambda self, answer: max(part.value for part in self.parts(answer)))
    monkeypatch.setattr(Likert, "is_public", False)
    steps = {"page": {"kind": "text", "text": "Hi."}, "ask": {"kind": "questions", "questions": ["best"]}}
    steps["rounds"] = ROUNDS | {"steps": ["page", "ask"]}
    study = write_timeline(tmp_path, timeline=["rounds"], lists=JOBS, steps=steps, questions={"best": LIKERT})
    full, public = rehearse(study, 3)

    data, best = load(full), pd.read_csv(full / "answers.csv").groupby(["participant", "item"])["value"].max()
    assert (list(data.ratings["ask.best"]), data.warnings) == (list(best), [])
    assert (set(data.ratings["page.points"]), set(data.people["page.points"])) == ({10, 20, 30}, {20})
    assert "The tests of Guilbeault et al. (2024) are not run, since" in report_on(full)[1]
    with pytest.raises(TableError, match="does not have the paper's design"):
        from_experiment(data)

    for name in ("measures", "rounds"):
        assert not {"page.points", "ask.best"} & set(pd.read_csv(public / f"{name}.csv"))
    assert pd.read_csv(public / "answers.csv")[["statement", "answer", "value"]].isna().all(axis=None)
    assert len(load(public).people) == 3
