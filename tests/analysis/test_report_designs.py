"""The report on designs other than the paper's."""

import json
import re
import shutil
from itertools import permutations
from math import isnan

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from analysis.data.sources import load
from analysis.report.document import write_report
from analysis.report.findings import analyse
from analysis.stats import linear
from experiment.cli import main as biaslab
from iat.tables import TableError
from tests.analysis.exports import as_released
from tests.analysis.factorial import KNOWN
from tests.analysis.reading import report_on
from tests.studies import factor, write_example, write_timeline

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def export(tmp_path):
    return shutil.copytree(KNOWN, tmp_path / "export")


@pytest.fixture
def rehearse(tmp_path, monkeypatch):
    for name in ("DATABASE_URL", "BIASLAB_UPLOADS_URL", "BIASLAB_STUDY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("BIASLAB_DATA", str(tmp_path / "data"))

    def run(study, participants):
        out = tmp_path / "rehearsed"
        for command in (["simulate", "--participants", participants, "--study", study], ["export", "--out", out]):
            done = CliRunner().invoke(biaslab, list(map(str, command)))
            assert done.exit_code == 0, done.output
        return out

    return run


def edit(path, change, **saving):
    change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False, **saving)


def test_the_page_words_r_s_numbers_and_counts_everyone():
    _, text = report_on(KNOWN, draw=True)
    expected = pd.read_csv(KNOWN.parent / "results.csv", index_col="id").loc["primary.guess.any"]
    people = pd.read_csv(KNOWN / "participants.csv")
    status = people["status"].value_counts()
    for words in (
        "Is there a difference in the guess between Low or High and No dose?",
        "The guess was higher in Low or High than in No dose.",
        "Adjusted difference = {estimate:.2f}, 95% CI [{ci_low:.2f}, {ci_high:.2f}], Holm p = {shown}. planned".format(
            shown=f"{expected['p']:.3f}"[1:], **expected
        ),
        f"of 122 randomised (2 withdrew, {status['screened_out']} screened out, {status['incomplete']} not finished, ",
        "the median round took under 12 seconds | everything",
        "failed more than 1 check | everything",
        "flagged as translated | everything",
        "Vivid − Plain | exploratory",
        "The reference categories are frame=plain and after.seen=Woman.",
    ):
        assert words in text
    assert "There are no tests between conditions, since no contrast compares two levels of dose." in text
    assert not [word for word in ("IAT", "The paper's tests\n", "Uploads\n", "Waiting") if word in text]


def test_the_planned_results_have_their_ids():
    planned = analyse(load(KNOWN), seed=1).planned
    assert [(each.result.id, each.unadjusted.id) for each in planned] == [
        ("primary.guess.any", "adjusted.guess.any"),
        ("primary.later.vivid", "adjusted.later.vivid"),
    ]


def test_the_answer_fits_one_screen_and_what_is_folded_still_prints(tmp_path, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(write_report(load(KNOWN), tmp_path, seed=1).as_uri())
    assert page.get_by_role("navigation").bounding_box()["y"] < 800
    flow, factors = page.get_by_alt_text("The flow of participants"), page.get_by_text("Wald tests in the full")
    assert (flow.is_visible(), factors.is_visible()) == (False, False)
    page.get_by_role("link", name="The sample").click()
    assert (flow.is_visible(), factors.is_visible()) == (True, False)
    folded = page.evaluate("document.body.scrollHeight")
    page.emulate_media(media="print")
    assert page.evaluate("document.body.scrollHeight") > 1.5 * folded


@pytest.mark.parametrize("people", [0, 1, 2, 6, 14])
def test_a_study_that_has_just_begun_has_no_section_without_data(export, people):
    for name in ("participants", "measures", "answers", "uploads"):
        edit(export / f"{name}.csv", lambda rows: rows[rows["participant"] <= f"s{people:03}"])
    _, text = report_on(export, draw=True)
    assert load(export).warnings == []
    assert "\nMain effects and interactions\n" not in text
    assert "Waiting for two participants with a score in every condition" in text


@pytest.mark.parametrize(
    ("name", "change", "warning"),
    [
        ("answers", lambda rows: rows.drop(3), "answers.csv lacks 1 of the finishers' "),
        ("answers", lambda rows: rows.query("wave == '1'"), "answers of wave 2"),
        ("uploads", lambda rows: rows[1:], "uploads.csv lacks 1 of the finishers' "),
        ("measures", lambda rows: rows.drop(1), "measures.csv lacks wave 2 of 1 participant (s001)"),
        ("labels", lambda rows: rows[:50], "labels.csv lacks the labels of"),
        ("measures", lambda rows: rows.assign(**{"after.guess": "1"}), "after.guess is not the mean of the rounds"),
    ],
)
def test_tables_that_disagree_are_refused(export, name, change, warning):
    edit(export / f"{name}.csv", change)
    with pytest.raises(TableError, match=re.escape(warning)):
        load(export)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("participants", lambda rows: rows.drop(columns="failed_checks"), "failed_checks"),
        ("participants", lambda rows: rows[:-1], "'s120' is not in participants.csv"),
        ("measures", lambda rows: rows.drop(columns="after.guess"), "after.guess"),
        ("measures", lambda rows: rows.assign(**{"survey.trust": "25"}), "25 is off the scale"),
        ("answers", lambda rows: pd.concat([rows, rows[:1]]), "duplicate of row 2"),
    ],
)
def test_a_damaged_table_is_refused_with_the_cause(export, name, change, cause):
    edit(export / f"{name}.csv", change)
    with pytest.raises(TableError, match=cause):
        load(export)


def test_tables_that_were_sorted_and_saved_with_decimal_commas_give_the_same_results(export):
    for name in ("participants", "measures", "answers", "uploads"):
        rows = pd.read_csv(export / f"{name}.csv").sample(frac=1, random_state=1)
        rows.to_csv(export / f"{name}.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    ours, usual = ({key: each.p for key, each in report_on(source)[0].items()} for source in (export, KNOWN))
    assert ours == pytest.approx(usual, rel=1e-4, nan_ok=True)


def test_a_lone_member_of_a_category_costs_no_participant_and_gives_no_test_of_moderation():
    rng = np.random.default_rng(0)
    y, first = pd.Series(rng.normal(size=40)), pd.Series(np.arange(40) % 2 == 0)
    sex = pd.Series(
        ["Female"] * 20 + ["Male"] * 19 + ["Another"], dtype=pd.CategoricalDtype(["Female", "Male", "Another"])
    )
    test = linear.adjusted(y, first, sex.to_frame())
    assert (test.n, isnan(test.p)) == (40, False)
    found = linear.moderation(y, first, sex)
    assert (found.left_out, list(found.effects), found.test.n) == (["Another"], ["Female", "Male"], 39)
    assert found.effects["Male"].estimate == pytest.approx(y[20:39][first].mean() - y[20:39][~first].mean())


def test_picks_are_counted_round_by_round_and_a_study_without_a_plan_is_reported(rehearse, tmp_path):
    folder = rehearse(write_example(tmp_path, "grid", {"analysis": None}), 12)
    data, shown = load(folder), pd.read_csv(folder / "shown.csv").query("picked == 1")
    picks = (shown.set_index(["participant", "item"])["gender"] == "woman").astype(float).to_dict()
    assert data.ratings.set_index(["participant", "item"])["results.picked_gender_woman"].to_dict() == picks
    assert data.warnings == []
    assert report_on(folder)[0]["welch.results_picked_gender_woman.share_few_vs_many"].n == 8


def test_the_rule_on_errors_holds_for_each_sorting_step_and_wave(rehearse, tmp_path):
    words = {
        key: {"label": key, "words": [f"{key}{n}" for n in range(4)]}
        for key in ("target_a", "target_b", "attribute_a", "attribute_b")
    }
    iat = {"kind": "iat", "blocks": [2, 2, 8, 8, 2, 8, 8]} | words
    outcomes = [{"id": key, "label": key, "measure": f"{key}.d"} for key in ("one", "two")]
    analysis = {"outcomes": outcomes, "primary": [{"outcome": "two"}], "exclusions": {"max_iat_error_rate": 0.6}}
    waves = [{"timeline": ["two"], "code": "LATER"}]
    folder = rehearse(write_timeline(tmp_path, steps={"one": iat, "two": iat}, waves=waves, analysis=analysis), 6)
    before = load(folder).people[["one.d", "two.d", "two.d.wave2"]]
    first, second = before.dropna().index[:2]
    careless = (
        f"step == 'two' and (participant == '{first}' and wave == '1' or participant == '{second}' and wave == '2')"
    )
    edit(folder / "iat_trials.csv", lambda rows: rows.assign(error=rows["error"].mask(rows.eval(careless), "1")))
    before.loc[first, "two.d"] = before.loc[second, "two.d.wave2"] = np.nan
    data = load(folder)
    assert data.people[before.columns].equals(before)
    assert data.warnings == []
    results, text = report_on(folder, draw=True)
    assert results["primary.two"].estimate == pytest.approx(before["two.d"].mean())
    assert f"{second} | Everyone | errors in over 60.0% of trials | two.d in wave 2 only" in text


def test_the_paper_s_design_with_touch_has_its_input_method(rehearse, tmp_path):
    folder = rehearse(write_example(tmp_path, "gender", {"steps.iat.touch": True, "steps.rounds.rounds": 1}), 2)
    data, measures = load(folder), pd.read_csv(folder / "measures.csv", index_col="participant").query("wave == 1")
    assert data.plan.paper
    assert data.people["iat.input"].to_dict() == measures["iat.input"].dropna().to_dict()
    assert "D by input method" in report_on(folder)[1]


def test_a_study_that_measures_nothing_still_has_its_flow(rehearse, tmp_path):
    steps = {"read": {"kind": "text", "text": "Hello."}}
    folder = rehearse(write_timeline(tmp_path, steps=steps, factors=[factor("a", *"wxyz"), factor("b", "p", "q")]), 2)
    assert "Participants at each stage" in report_on(folder, draw=True)[1]


def test_a_category_in_only_one_group_takes_the_average_effect_of_the_others_in_any_order():
    rng = np.random.default_rng(0)
    home = pd.Series(["a"] * 20 + ["b"] * 10 + ["c"] * 4)
    first = pd.Series((np.arange(34) % 2 == 0) | (home == "c"))
    y = rng.normal(size=34) + 3.0 * (first & (home == "b"))
    means = y.groupby([first, home]).mean()
    effects = means[True] - means[False]
    for order in permutations("abc"):
        test = linear.adjusted(y, first, home.astype(pd.CategoricalDtype(order)).to_frame())
        assert (test.estimate, test.n) == (pytest.approx((2 * effects["a"] + effects["b"]) / 3), 34)
        # The estimate is a sum of four cells' means, each of these many people and with this weight.
        shares = np.array([2 / 3, 2 / 3, 1 / 3, 1 / 3]) ** 2 / (sizes := np.array([10, 10, 5, 5]))
        assert test.df == pytest.approx(shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum())


@pytest.mark.parametrize("seed", range(10))
def test_an_adjusted_test_depends_on_no_order_or_unit(seed):
    """Rare categories, a rare number, and two questions that the same people decline in one group."""
    rng = np.random.default_rng(seed)
    y, first = pd.Series(rng.normal(size=50)), pd.Series(np.arange(50) < 25)
    answers = pd.DataFrame({name: rng.choice(list("abcd"), 50, p=[0.5, 0.4, 0.05, 0.05]) for name in "xy"})
    answers.loc[[0, 1, 30, 31], "x"] = answers.loc[[0, 1, 32, 33], "y"] = None
    number = 1.0 * (rng.random(50) < 0.05)
    one = linear.adjusted(y, first, answers.astype(pd.CategoricalDtype(list("abcd"))).assign(z=number))
    turned = answers.astype(pd.CategoricalDtype(list("dbca"))).assign(z=1e6 * number + 5)[["z", "y", "x"]]
    other = linear.adjusted(y, ~first, turned)
    assert (one.estimate, one.se, one.df) == pytest.approx((-other.estimate, other.se, other.df))


def test_a_round_s_time_includes_its_pages_without_questions(rehearse, tmp_path):
    steps = {
        "rounds": {"kind": "repeat", "over": "things", "steps": ["read", "ask"]},
        "read": {"kind": "text", "text": "Think of {item}."},
        "ask": {"kind": "questions", "questions": ["seen"]},
    }
    design = {"timeline": ["rounds"], "lists": {"things": ["a", "b"]}, "steps": steps}
    design["questions"] = {"seen": {"kind": "number", "prompt": "How many?", "min": 0, "max": 9}}
    folder = rehearse(write_timeline(tmp_path, **design, analysis={"exclusions": {"min_median_round_seconds": 20}}), 2)
    slow = pd.read_csv(folder / "participants.csv")["participant"][0]
    pages = pd.read_csv(folder / "pages.csv").groupby(["participant", "round"], sort=False)["seconds"]
    assert set(pages.size()) == {2}
    assert list(pd.read_csv(folder / "rounds.csv")["seconds"]) == pytest.approx(list(pages.sum()))
    edit(folder / "rounds.csv", lambda rows: rows.assign(seconds=19 + 2 * rows.eval(f"participant == '{slow}'")))
    assert list(load(folder).people.index) == [slow]

    as_released(folder)
    edit(folder / "pages.csv", lambda rows: rows.assign(seconds=9 + 2 * rows.eval(f"participant == '{slow}'")))
    edit(folder / "answers.csv", lambda rows: rows.assign(seconds=9 + 2 * rows.eval(f"participant == '{slow}'")))
    assert list(load(folder).people.index) == [slow]
    edit(folder / "pages.csv", lambda rows: rows[1:])
    edit(folder / "pages.csv", lambda rows: pd.concat([rows, rows[:1].assign(step="other")]))
    with pytest.raises(TableError, match=r"pages\.csv lacks 1 of the finishers' 4 pages"):
        load(folder)


def test_flags_are_counted_by_condition_and_the_answer_is_repeated_without_signs_of_automation(export):
    summary = json.loads((export / "export.json").read_text())
    summary |= {"flags": {"unusual_id": "an odd id"}, "signs_of_automation": ["unusual_id"]}
    (export / "export.json").write_text(json.dumps(summary))
    edit(export / "participants.csv", lambda rows: rows.assign(flags=rows["flags"].mask(rows.index == 0, "lost_focus")))
    results, text = report_on(export)
    people, analysed = pd.read_csv(export / "participants.csv").query("status == 'completed'"), load(export).people
    odd = people["flags"].str.contains("unusual_id")
    kept = int(people[odd]["participant"].isin(analysed.index).sum())
    cells = [odd[people["condition"] == key] for key in load(export).plan.conditions] + [odd]
    shares = " | ".join(f"{each.sum()} ({each.mean():.0%})" for each in cells)
    assert f"unusual_id | an odd id; a sign of automation | {shares} | " in text
    assert "translated | excludes, as planned | " in text
    assert f"Of those analysed, {kept} showed a sign of automation" in text
    sizes = [results[f"primary{sample}.guess.any"].n for sample in ("", "_without_automated", "_without_flagged")]
    assert sizes == [len(analysed), len(analysed) - kept, len(analysed) - kept - 1]


def test_no_conclusion_is_drawn_from_a_sample_that_flags_have_emptied(export):
    edit(export / "participants.csv", lambda rows: rows.assign(flags="lost_focus"))
    assert "without anyone who raised a flag. That left too few people" in report_on(export)[1]
