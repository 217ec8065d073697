"""The report on a ratings table in the authors' layout."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from click.testing import CliRunner
from scipy import stats

from analysis.data.sources import load
from analysis.report.__main__ import main
from analysis.report.findings import analyse
from iat.tables import TableError
from tests.analysis import synthetic
from tests.analysis.reading import report_on

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def table():
    return synthetic.study(24, items=8, rounds=5)


def saved(table, folder):
    table.to_csv(folder / "table.csv", index=False, na_rep="NA")
    return folder / "table.csv"


def test_every_statistic_equals_r_s(reference, tmp_path):
    done = CliRunner().invoke(main, [str(reference / "report/ratings.csv"), "--out", str(tmp_path)])
    assert done.exit_code == 0, done.output
    expected = pd.read_csv(reference / "report/expected.csv", index_col="id")
    results = pd.read_csv(tmp_path / "results.csv", index_col="id")
    # The reference has the usual test of these two correlations, and the report tests the slope.
    rows = pd.read_csv(reference / "report/ratings.csv").query("condition != 'Text.Neutral'")
    people = rows.assign(x=rows["gender.rate"].abs()).groupby("ProlificID")[["x", "dscore", "dscore_day3"]].mean()
    for key, x, y in (
        ("explicit_and_implicit.by_participant", "x", "dscore"),
        ("retest.correlation", "dscore", "dscore_day3"),
    ):
        fit = smf.ols(f"{y} ~ {x}", people).fit(cov_type="HC2")
        design, influence = fit.model.exog, fit.model.pinv_wexog
        left = np.eye(len(design)) - design @ influence
        sizes = np.linalg.eigvalsh(left @ np.diag(influence[1] ** 2 / left.diagonal()) @ left)
        df = sizes.sum() ** 2 / (sizes**2).sum()
        expected.loc[key, ["statistic", "p"]] = fit.tvalues[x], 2 * stats.t.sf(abs(fit.tvalues[x]), df)
    np.testing.assert_allclose(results.loc[expected.index, expected.columns], expected, rtol=1e-9)


def test_with_holes_everywhere_each_statistic_drops_only_its_own_missing_rows(tmp_path):
    table = synthetic.study(60, items=9, rounds=6).drop(columns="str_stereo").sample(frac=0.9, random_state=0)
    holes = table.columns[2:]
    table[holes] = table[holes].mask(np.random.default_rng(0).random(table[holes].shape) < 0.1)
    results = analyse(load(saved(table, tmp_path)), seed=1).results

    table.columns = ["who", "condition", "item", "rating", "label", "d", "later", "sex", "time"]
    rows = table.assign(strength=table["rating"].abs()).query("condition != 'Text.Neutral'")
    pair = rows.query("condition != 'Control'")
    cells = pair.dropna(subset=["label", "rating"]).groupby(["item", "condition"], as_index=False)
    cells = cells[["label", "rating", "strength"]].mean()
    people = rows.groupby("who", as_index=False)[["condition", "d", "later"]].first()
    days = people.melt(["who", "condition"], var_name="day", value_name="score")
    c, image = "C(condition, Treatment('Text'))", "C(condition, Treatment('Text'))[T.Image]"
    for key, formula, used, cluster, term in [
        ("strength", f"strength ~ {c} + item", rows, "who", image),
        ("strength_with_sex", f"strength ~ {c} + item + sex", rows, "who", image),
        ("strength_with_time", f"strength ~ {c} + item + time", pair, "who", image),
        ("upload_gender", f"label ~ {c} + sex + item", pair, "who", image),
        ("gendered_uploads", f"strength ~ {c} + C(label) + item", pair[pair["label"].abs() == 1], "who", image),
        ("implicit_on_explicit", f"d ~ strength + {c} + item", rows, "who", "strength"),
        ("rating_on_uploads", f"rating ~ label + {c}", cells, "item", "label"),
        ("strength_on_uploads", f"strength ~ abs(label) + {c}", cells, "item", "abs(label)"),
        ("implicit_over_days", f"score ~ day + {c}", days, "who", image),
    ]:
        model = smf.ols(formula, used)
        groups = pd.factorize(used.loc[model.data.row_labels, cluster])[0]
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
        ours = results[f"model.{key}"]
        expected = fit.params[term], fit.bse[term], fit.pvalues[term], fit.nobs
        assert (ours.estimate, ours.se, ours.p, ours.n) == pytest.approx(expected, rel=1e-8), key

    both = rows.dropna(subset=["strength", "d"])
    trend = results["explicit_and_implicit.trend_by_rating"]
    assert (trend.estimate, trend.p, trend.n) == pytest.approx(
        (*stats.kendalltau(both["strength"], both["d"]), len(both))
    )
    means = pair.groupby(["condition", "who"])["strength"].mean()
    welch = stats.ttest_ind(means["Image"], means["Text"], equal_var=False)
    assert results["explicit_by_participant.image_vs_news"].p == pytest.approx(welch.pvalue)


def test_the_order_of_rows_and_excel_s_ways_of_saving_change_no_number(table, tmp_path):
    def numbers(path):
        return pd.DataFrame(analyse(load(path), seed=1).results.values())

    clean = numbers(saved(table, tmp_path))
    table = table.sample(frac=1, random_state=0)
    table.to_excel(tmp_path / "table.xlsx", index=False)
    table.to_csv(
        tmp_path / "german.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )
    table.to_csv(tmp_path / "unicode.txt", sep="\t", index=False, encoding="utf-16")
    for name in ("table.xlsx", "german.csv", "unicode.txt"):
        pd.testing.assert_frame_equal(numbers(tmp_path / name), clean, check_exact=True)


def test_a_name_typed_in_another_case_or_with_spaces_is_the_same_name(table, tmp_path):
    clean = load(saved(table, tmp_path)).ratings
    table.loc[0, ["condition", "Subj.Sex"]] = table.loc[0, ["condition", "Subj.Sex"]].str.upper()
    table.loc[0, "category"] = table.loc[0, "category"].replace("job", "Job ")
    pd.testing.assert_frame_equal(load(saved(table, tmp_path)).ratings, clean)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("condition", "Video", "'Video' is an unknown condition; use Image, Text, Text.Neutral, Control"),
        ("condition", None, "'NA' is an unknown condition"),
        ("condition", "", "the condition is missing"),
        ("gender.rate", 1.01, "1.01 is off the scale, which runs from -1 to 1"),
        ("gender.rate", "high", "'high' is not a number"),
        ("gender_num", 2, "2 is not a label"),
        ("dscore", 589374, "589374 is off the scale"),
        ("dscore", 0.5, "'p00000' has two D scores: '0.5' here, but .* in row 2"),
        ("time", -1, "-1 is off the scale"),
        ("ProlificID", None, "id is missing"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row_and_cause(table, tmp_path, column, value, cause):
    table = table.astype(object)
    table.loc[3, column] = value
    with pytest.raises(TableError, match=f"row 5, column '{column}': .*{cause}"):
        load(saved(table, tmp_path))


def test_a_duplicated_row_and_a_participant_in_two_conditions_name_both_rows(table, tmp_path):
    with pytest.raises(TableError, match=r"row 122, .* duplicate of row 9"):
        load(saved(pd.concat([table, table.iloc[[7]]]), tmp_path))
    table.loc[:4, "condition"] = ["Text", "Text", "Image", "Text", "Text"]
    with pytest.raises(TableError, match=r"row 4, .* is in two conditions: 'Image' here, but 'Text' in row 2"):
        load(saved(table, tmp_path))


def test_a_missing_column_gets_a_message_and_leaves_no_files(table, tmp_path):
    source = saved(table.drop(columns="gender.rate"), tmp_path)
    done = CliRunner().invoke(main, [str(source), "--out", str(tmp_path / "out")])
    assert (done.exit_code, (tmp_path / "out").exists()) == (1, False)
    assert "there is no column 'gender.rate'" in done.output


def test_only_the_four_required_columns_give_the_ratings_and_say_what_the_rest_waits_for(table, tmp_path):
    whole, _ = report_on(saved(table, tmp_path))
    results, text = report_on(saved(table[["ProlificID", "category", "condition", "gender.rate"]], tmp_path))
    assert list(results) == list(whole)
    assert results["model.strength"] == whole["model.strength"]
    assert np.isnan(results["model.strength_with_sex"].estimate)
    for column in ("gender_num", "dscore", "dscore_day3"):
        assert f"the column {column}." in text


def test_a_strength_column_that_contradicts_the_ratings_is_pointed_out(table, tmp_path):
    table.loc[0, "str_stereo"] += 0.05
    assert "not the absolute value of gender.rate in 1 row." in load(saved(table, tmp_path)).notes[0]


@pytest.mark.parametrize(
    ("effect", "words"),
    [(0.1, "was higher in Image than in News Text"), (0.0, "did not differ significantly between Image and News Text")],
)
def test_sentences_follow_the_numbers(tmp_path, effect, words):
    table = synthetic.study(80, items=6, rounds=6, strength_effect=effect, spread=0.1)
    assert f"Strength of gender association {words}." in report_on(saved(table, tmp_path))[1]
    if effect:
        table["condition"] = table["condition"].replace({"Image": "Text", "Text": "Image"})
        assert "was lower in Image than in News Text." in report_on(saved(table, tmp_path))[1]


def test_people_who_all_answer_alike_break_nothing(table, tmp_path):
    table = table.assign(**{"gender.rate": 0.1, "str_stereo": 0.1, "gender_num": 1, "dscore": 0.3, "dscore_day3": 0.3})
    results, text = report_on(saved(table, tmp_path), draw=True)
    assert "No primary test can be run yet." in text
    assert not any(result.p < 0.05 for key, result in results.items() if not key.startswith("balance"))
