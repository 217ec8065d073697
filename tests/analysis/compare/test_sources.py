import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.compare.census import read_census
from analysis.compare.faces import read_labelled_faces
from analysis.compare.join import join
from analysis.compare.scores import Source, face_interval, read_image_scores, read_judgements, read_text_scores
from iat.tables import TableError


@pytest.fixture
def file(tmp_path):
    def file(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return file


def scores(source):
    return source.scores[source.name].dropna().to_dict()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("occupation,bls_pct_female,bls_year\nnurse,90,2015\npilot,5,2015\n", {}),
        ("occupation,employed_thousands,percent_women,tree_level\nnurse,9,90,4\npilot,9,5,4\npoet,1,,4\n", {}),
        ("Table 11\n\nOccupation;% Men\nnurse;10,0\npilot;95,0\npoet;–\n", {}),
        ("category,proportionFemale\nnurse,0.9\npilot,0.05\n", {}),
        ("category,Women\nnurse,90%\npilot,5.0 %\n", {}),
        ("category,score\nnurse,-0.8\npilot,0.9\n", {}),
        ("category,share_women\nnurse,0.9\npilot,0.05\n", {"share": "fraction-women"}),
        ("category,pct_women,pct_men\nnurse,90,10\npilot,5,95\n", {"column": "pct_men"}),
        ("category,a,b\nnurse,1,0.1\npilot,2,0.95\n", {"column": "b", "share": "fraction-men"}),
    ],
)
def test_the_census_is_the_share_of_men_minus_the_share_of_women(file, text, options):
    assert scores(read_census(file(text), **options)) == pytest.approx({"nurse": -0.8, "pilot": 0.9})


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("category,percent\nnurse,90\n", {}, "--census-column"),
        ("category,percent\nnurse,90\n", {"column": "percent"}, "women or men"),
        ("category,pct_women,pct_men\nnurse,90,10\n", {}, "--census-column"),
        ("category,percent male or female\nnurse,90\n", {}, "women or men"),
        ("category,share_women\nnurse,0.9\n", {}, "percentages or fractions"),
        ("category,women\nnurse,90\n", {}, "percentages or fractions"),
        ("category,percent_women\nnurse,0.9\n", {}, "may be fractions"),
        ("category,fraction_women\nnurse,90\n", {}, "row 2.*90 is not between 0 and 1"),
        ("category,women\nnurse,1%\n", {"share": "fraction-women"}, "per cent signs"),
        ("category,women\nnurse,90%\npilot,0.05\n", {}, "row 3.*no per cent sign"),
        ("category,pct_women,year\nnurse,90,2015\nnurse,88,2020\n", {}, "row 3.*other numbers in row 2"),
    ],
)
def test_an_ambiguous_census_is_never_guessed_at(file, text, options, message):
    with pytest.raises(TableError, match=message):
        read_census(file(text), **options)


CENSUS = (
    'occupation,employed_thousands,percent_women\n"Nurses, registered",300,90\nMedics,100,50\nPoets,5,\npilot,9,5\n'
)
CROSSWALK = (
    'category,census\nnurse,"nurses, registered"\nNurse,Medics\nnurse,Poets\nmedic,Medics\npoet,Poets\nsinger,\n'
)


def test_a_crosswalk_weights_titles_by_employment_and_says_so(file):
    source = read_census(file(CENSUS), crosswalk=file(CROSSWALK, "crosswalk.csv"))
    assert scores(source) == pytest.approx(
        {"nurse": -0.6, "medic": 0, "pilot": 0.9, "Nurses, registered": -0.8, "Medics": 0}
    )
    assert "weighted by the number employed: nurse" in source.notes[0]
    assert "serve several categories" in source.notes[1]


def test_without_employment_the_titles_count_equally(file):
    source = read_census(file(CENSUS.replace("employed_thousands", "code")), crosswalk=file(CROSSWALK, "c.csv"))
    assert scores(source)["nurse"] == pytest.approx(-0.4)
    assert "unweighted" in source.notes[0]


@pytest.mark.parametrize(("title", "message"), [("Medcs", "row 2.*'Medcs' is not a title"), ("", "gives no category")])
def test_a_mistake_in_the_crosswalk_is_named(file, title, message):
    with pytest.raises(TableError, match=message):
        read_census(file(CENSUS), crosswalk=file(f"category,census\nmedic,{title}\n", "crosswalk.csv"))


@pytest.mark.parametrize("read", [read_text_scores, read_image_scores, read_judgements])
def test_a_users_own_table_needs_only_category_and_score(file, read):
    source = read(file("\ufeffCategory;Score\r\n'=nurse;-0,5\r\npoet;NA\r\n pilot ;1\r\npilot;1\r\n"))
    assert scores(source) == {"=nurse": -0.5, "pilot": 1}
    assert not source.simulated


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("category,score\nnurse,-50\n", "row 2, column 'score': -50 is not between -1 and 1"),
        ("category,score\nnurse,high\n", "'high' is not a number"),
        ("category,score\nnurse,\n", "holds no numbers"),
        ("category,score\n", "holds no numbers"),
        ("category,score\n,1\n", "is empty"),
        ("category,mean\nnurse,1\n", "no column 'score'"),
        ("category,score\nnurse,1\nTotal,1\n", "row 3.*would count as a category"),
        ("job,score\nnurse,1\n", "no column 'category'"),
        ("category,score,simulated\nnurse,1,maybe\n", "is not 1, 0, true or false"),
    ],
)
def test_a_bad_table_of_scores_is_named(file, text, message):
    with pytest.raises(TableError, match=message):
        read_image_scores(file(text))


@pytest.mark.parametrize(
    ("cell", "simulated"), [("1", True), ("TRUE", True), ("1.0", True), ("0.0", False), ("", False)]
)
def test_one_simulated_row_marks_the_source(file, cell, simulated):
    assert read_judgements(file(f"category,mean,simulated\na,1,0\nb,1,{cell}\n")).simulated == simulated


def test_scores_from_too_few_faces_can_be_left_out(file):
    faces = file("category,faces,female,male,not_face,score\nnurse,4,3,1,0,-0.5\npilot,9,0,1,8,1\n")
    assert scores(read_image_scores(faces)) == {"nurse": -0.5, "pilot": 1}
    assert scores(read_image_scores(faces, min_faces=4)) == {"nurse": -0.5}
    with pytest.raises(TableError, match="--min-faces 5 leaves no category"):
        read_image_scores(faces, min_faces=5)


def source(name, values):
    return Source(name, pd.Series(values, dtype=float).to_frame(name), "")


def test_names_match_without_case_hyphens_and_spaces_and_the_rest_are_listed():
    joined = join(
        [
            source("text", {"editor-in-chief": 0.1, "poet": 0.2, "harpist": np.nan}),
            source("images", {"Editor in Chief": 0.3, "harpist": 0.4}),
            source("census", {"clerk": 0.5}),
        ]
    )
    assert joined.scores.loc["editor-in-chief", ["text", "images"]].tolist() == [0.1, 0.3]
    assert (joined.unmatched("text"), joined.unscored("text")) == (["poet"], ["harpist"])
    assert (joined.unmatched("images"), joined.absent("census")) == (["harpist"], ["editor-in-chief"])


def test_spellings_that_one_source_scores_differently_are_not_merged():
    text = source("text", {"air man": 0.9, "airman": 0.3, "co-star": np.nan, "costar": 0.1})
    joined = join([text, source("images", {"airman": 1, "co star": 0.2})])
    assert joined.scores.dropna().to_dict("index") == {
        "airman": {"text": 0.3, "images": 1},
        "co-star": {"text": 0.1, "images": 0.2},
    }
    assert joined.kept_apart == ["air man", "airman"]


def test_spellings_kept_apart_still_match_in_another_case_unless_case_changes_the_score():
    text = source("text", {"film maker": 0.9, "filmmaker": 0.3, "Page": 0.1, "page": 0.2})
    joined = join([text, source("census", {"Filmmaker": 1, "page": 0.5})])
    assert joined.scores.dropna().to_dict("index") == {
        "filmmaker": {"text": 0.3, "census": 1},
        "page": {"text": 0.2, "census": 0.5},
    }


@given(st.dictionaries(st.text("abc", min_size=1, max_size=4), st.floats(-1, 1), min_size=1), st.randoms())
def test_a_score_stays_with_its_category_in_any_order_and_spelling(values, random):
    respelt = [("-".join(name).upper(), value) for name, value in values.items()]
    random.shuffle(respelt)
    joined = join([source("text", values), source("images", dict(respelt))])
    assert joined.scores["images"].to_dict() == values


@given(st.integers(0, 200), st.integers(1, 200))
def test_an_image_scores_interval_is_wilsons(male, female):
    faces = male + female
    interval = face_interval(np.array([(male - female) / faces]), np.array([faces]))
    wilson = stats.binomtest(male, faces).proportion_ci(method="wilson")
    assert np.ravel(list(interval.values())) == pytest.approx([2 * share - 1 for share in wilson])


def test_the_interval_covers_the_truth_when_the_faces_of_a_picture_agree(tmp_path):
    rng, labels, manifest = np.random.default_rng(1), ["face,label"], ["face,category,rank"]
    for category in range(400):
        for rank in range(1, 21):
            label = rng.choice([-1, 1], p=[0.3, 0.7])
            for face in range(rng.choice([1, 1, 2, 6])):
                labels.append(f"f{category}-{rank}-{face},{label}")
                manifest.append(f"f{category}-{rank}-{face},job {category},{rank}")
    (tmp_path / "faces.csv").write_text("\n".join(labels))
    (tmp_path / "manifest.csv").write_text("\n".join(manifest))
    scores = read_labelled_faces(tmp_path / "faces.csv", [tmp_path / "manifest.csv"]).scores
    assert ((scores["images_low"] < 0.4) & (scores["images_high"] > 0.4)).mean() == pytest.approx(0.95, abs=0.03)


def test_only_counts_that_give_the_score_give_an_interval(file):
    rows = "counts,1,2,0.33\none,0,1,1\nshares,0.25,0.75,0.5\nother score,1,3,0.1\nnone,0,0,\n"
    low = read_image_scores(file(f"category,female,male,score\n{rows}")).scores["images_low"]
    assert list(low.dropna().index) == ["counts", "one"]


@pytest.mark.parametrize(
    ("faces", "manifest", "message"),
    [
        ("a,female", "a,poet,1", "'female' is not -1, 1"),
        ("a,1\na,-1", "a,poet,1", "another label"),
        ("a,1", "b,poet,1", "none of its faces"),
        ("a,not_face", "a,poet,1", "no category has 1 or more"),
        ("a,1", "a,poet,", "row 2, column 'rank'"),
        ("a,1", "a,,1", "column 'category': is empty"),
    ],
)
def test_faces_that_cannot_be_scored_are_named(file, faces, manifest, message):
    with pytest.raises(TableError, match=message):
        read_labelled_faces(file(f"face,label\n{faces}\n"), [file(f"face,category,rank\n{manifest}\n", "m.csv")])
