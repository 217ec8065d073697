from itertools import product
from math import isnan, nan

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_ind

from analysis.stats import balance, correlation, groups, mixed
from analysis.stats.agreement import agreement
from analysis.stats.permutation import permutation_test
from analysis.stats.regression import clustered
from tests.analysis import synthetic

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

A = np.random.default_rng(1).normal(0.3, 1, 25)
B = np.random.default_rng(2).normal(0, 2, 40)
awkward = st.lists(st.sampled_from([nan, 0.0, 0.1, 0.1 + 0.2, 0.3, 1.0, -1.0]), max_size=6)


def rounds(participants, seed=0, **options):
    names = {"ProlificID": "participant", "category": "item", "str_stereo": "y", "Subj.Sex": "sex"}
    rows = synthetic.study(participants, seed, **options).rename(columns=names).sample(frac=0.85, random_state=seed)
    return rows.assign(image=(rows["condition"] == "Image").astype(float))


def test_welch_agrees_with_scipy_and_drops_missing_values():
    ours, theirs = groups.welch([*A, nan], B), stats.ttest_ind(A, B, equal_var=False)
    assert (ours.statistic, ours.p, ours.df, ours.n) == pytest.approx((theirs.statistic, theirs.pvalue, theirs.df, 65))
    assert (ours.ci_low, ours.ci_high) == pytest.approx(theirs.confidence_interval())


def test_signed_rank_ties_differences_that_differ_by_rounding_and_counts_zeros():
    result = groups.signed_rank([0.1 + 0.2, -0.3, 0.5, 0.3 - 0.1 - 0.2, nan])
    z = (4.5 - 3 - 0.5) / np.sqrt(3 * 4 * 7 / 24 - (2**3 - 2) / 48)
    assert (result.statistic, result.n, result.estimate, result.p) == pytest.approx(
        (4.5, 4, 0.125, 2 * stats.norm.sf(z))
    )


def test_hedges_g_agrees_with_statsmodels_and_its_interval_inverts_the_noncentral_t():
    g = groups.hedges_g(A, B)
    assert g.estimate == pytest.approx(
        effectsize_smd(A.mean(), A.std(ddof=1), 25, B.mean(), B.std(ddof=1), 40)[0], rel=1e-4
    )
    shifts = np.array([g.ci_low, g.ci_high]) / np.sqrt(1 / 25 + 1 / 40)
    assert stats.nct.cdf(stats.ttest_ind(A, B).statistic, 63, shifts) == pytest.approx([0.975, 0.025])


@pytest.mark.parametrize(("first", "second"), [(A, B), (B, A)])
def test_equivalence_agrees_with_statsmodels(first, second):
    p, *sides = ttost_ind(first, second, -0.9, 0.9, usevar="unequal")
    ours = groups.equivalence(groups.welch(first, second), 0.9)
    assert (ours.p, ours.statistic) == pytest.approx((p, max(sides, key=lambda side: side[1])[0]))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
@settings(max_examples=8)
def test_holm_agrees_with_statsmodels(p):
    assert groups.holm([p, p[::-1]])[0] == pytest.approx(multipletests(p, method="holm")[1])


def test_holm_keeps_a_test_that_is_still_missing_in_the_family():
    assert groups.holm([0.01, nan, 0.03, 0.012]) == pytest.approx([0.04, nan, 0.06, 0.04], nan_ok=True)


def test_kendall_s_z_matches_its_p_and_outlives_it():
    x, y = np.random.default_rng(0).integers(0, 5, (2, 200))
    result = correlation.kendall(x, x + 4 * y)
    assert 2 * stats.norm.sf(result.statistic) == pytest.approx(result.p)
    assert 40 < correlation.kendall(np.arange(5000), np.arange(5000) // 7).statistic < 200


@given(awkward, awkward)
def test_awkward_samples_give_a_probability_or_nothing(a, b):
    n = min(len(a), len(b))
    flags = [True] * len(a) + [False] * len(b)
    for result in (
        groups.welch(a, b),
        groups.rank_sum(a, b),
        groups.signed_rank(a),
        groups.hedges_g(a, b),
        correlation.pearson(a[:n], b[:n]),
        correlation.robust_pearson(a[:n], b[:n]),
        correlation.kendall(a[:n], b[:n]),
        balance.equal_means([a, b]),
        permutation_test(a + b, flags, [nan] * len(flags), seed=0, permutations=9),
    ):
        assert isnan(result.p) or 0 <= result.p <= 1


def test_permutations_stay_within_blocks():
    rng = np.random.default_rng(3)
    pairs = rng.normal(0, 1, (8, 2)) + np.array([0.6, 0]) + rng.normal(0, 50, (8, 1))
    differences = pairs[:, 0] - pairs[:, 1]
    totals = np.array(list(product([1, -1], repeat=8))) @ differences
    exact = np.mean(np.abs(totals) >= abs(differences.sum()) - 1e-9)
    arguments = pairs.ravel(), [True, False] * 8, np.repeat(range(8), 2)
    assert permutation_test(*arguments, seed=1).p == pytest.approx(exact, abs=0.015)
    assert permutation_test(*arguments, seed=1) == permutation_test(*arguments, seed=1)


def test_without_blocks_the_permutation_test_is_close_to_welch_s():
    result = permutation_test([*A, *B], [True] * 25 + [False] * 40, [nan] * 65, seed=1)
    assert result.p == pytest.approx(stats.ttest_ind(A, B, equal_var=False).pvalue, abs=0.02)


def test_absorbing_items_equals_statsmodels_with_dummies():
    rows = rounds(30, items=9, rounds=5)
    rows.loc[rows.index[::7], "sex"] = None
    ours = clustered(rows, "y", "image", cluster="participant", controls=["sex", "time"], absorb="item")
    kept = rows.dropna(subset="sex")
    theirs = smf.ols("y ~ image + sex + time + item", kept).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(kept["participant"])[0]}, use_t=True
    )
    expected = theirs.params["image"], theirs.bse["image"], theirs.pvalues["image"], *theirs.conf_int().loc["image"]
    assert (ours.estimate, ours.se, ours.p, ours.ci_low, ours.ci_high) == pytest.approx(expected, rel=1e-9)


def test_a_redundant_control_changes_nothing_and_a_confounded_term_has_no_estimate():
    rows = rounds(30, items=9, rounds=5).assign(constant="x", again=lambda rows: rows["time"] * 2)
    plain = clustered(rows, "y", "image", cluster="participant", controls=["time"])
    padded = clustered(rows, "y", "image", cluster="participant", controls=["time", "constant", "again"])
    assert (padded.estimate, padded.se) == pytest.approx((plain.estimate, plain.se))
    assert isnan(clustered(rows, "y", "image", cluster="participant", controls=["condition"]).estimate)


def test_one_participant_in_each_condition_gives_no_standard_error():
    assert isnan(clustered(rounds(4), "y", "image", cluster="participant", controls=["condition"]).se)
    rows = rounds(4).query("condition in ['Image', 'Text']")
    assert isnan(clustered(rows, "y", "image", cluster="participant").se)


@pytest.mark.filterwarnings("ignore")
def test_the_mixed_model_of_one_group_agrees_with_statsmodels():
    rows = rounds(24, items=8, rounds=6)
    components = {"item": "0 + item", "participant": "0 + participant"}
    model = smf.mixedlm("y ~ 0 + condition", rows, groups=np.ones(len(rows)), re_formula="0", vc_formula=components)
    theirs = model.fit(method="bfgs", gtol=1e-8)
    ours = mixed.fit_crossed(rows, "y")
    variances = np.square([ours.sd_item, *ours.sd_participant, *ours.sd_residual])
    assert variances == pytest.approx([*theirs.vcomp, theirs.scale], rel=1e-3)


def test_with_every_item_rated_and_no_slopes_the_mixed_model_is_welch_s_test_of_participants_means():
    rows = synthetic.study(40, items=6, rounds=6).query("condition in ['Image', 'Text']")
    rows = rows.rename(columns={"ProlificID": "participant", "category": "item"})
    means = rows.groupby(["condition", "participant"])["str_stereo"].mean()
    cells = rows.groupby(["condition", "item"])["str_stereo"].transform("mean")
    rows["y"] = rows["str_stereo"] - cells + rows["condition"].map(means.groupby("condition").mean())
    ours = mixed.fit_crossed(rows, "y", ["Image"]).test
    theirs = stats.ttest_ind(means["Image"], means["Text"], equal_var=False)
    assert (ours.statistic, ours.p, ours.df) == pytest.approx((*theirs[:2], theirs.df), rel=1e-4)


def test_a_mixed_model_without_a_maximum_says_so():
    rows = rounds(12, items=6, rounds=5)
    rows["y"] = pd.factorize(rows["participant"])[0] + pd.factorize(rows["item"])[0]
    with pytest.raises(mixed.NotFittedError, match="did not converge"):
        mixed.fit_crossed(rows, "y")


def test_lee_bounds_trim_the_group_that_kept_more():
    assert balance.lee_bounds([1, 2, 3, 10], 4, [0, 0, 0], 4) == pytest.approx((2, 5))
    assert balance.lee_bounds([0, 0, 0], 4, [1, 2, 3, 10], 4) == pytest.approx((-5, -2))
    assert balance.lee_bounds([1, 2, 6], 3, [0], 2) == pytest.approx(((1 + 2 / 2) / 1.5, (6 + 2 / 2) / 1.5))


def test_small_counts_get_a_p_value_from_random_tables():
    assert balance.independence([[4, 0], [0, 4], [0, 0]], seed=1).p == pytest.approx(2 / 70, abs=0.006)


def test_agreement_matches_the_library_and_a_worked_example():
    counts = np.random.default_rng(0).multinomial([1, 2, 2, 3] * 10, [0.6, 0.3, 0.1])
    theirs = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert agreement(counts).krippendorff_alpha == pytest.approx(theirs)
    worked = agreement([[2, 0, 0], [2, 0, 0], [0, 0, 2], [1, 1, 0]])
    chance = (5 / 8 * 3 / 8 + 1 / 8 * 7 / 8 + 2 / 8 * 6 / 8) / 2
    assert (worked.raw, worked.gwet_ac1) == pytest.approx((0.75, (0.75 - chance) / (1 - chance)))
