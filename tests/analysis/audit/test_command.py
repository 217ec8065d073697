from pathlib import Path

import nltk
import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from click.testing import CliRunner

from analysis.audit.__main__ import main
from analysis.audit.inputs import opinion_lexicon, read_names, read_words
from tests.analysis.audit import world
from tests.analysis.text.files import write

LEXICON = ["--positive", "positive.txt", "--negative", "negative.txt"]
USUAL = ["world.bin", *LEXICON, "--names", "names.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk, "download", lambda name, quiet: False)
    write(tmp_path / "world.bin", world.vectors())
    write_lexicon(tmp_path, "{}.txt")
    write_names(world.NAMES)


def write_lexicon(folder, pattern):
    for kind, words in (("positive", world.POSITIVE), ("negative", world.NEGATIVE)):
        text = "\r\n".join([";;;;", "; A simulated lexicon, for tests", ";", "", *words])
        (folder / pattern.format(kind)).write_bytes(text.encode("latin-1"))


def write_names(groups):
    rows = [(group, name) for group, names in groups.items() for name in names]
    pd.DataFrame(rows, columns=["group", "name"]).to_csv("names.csv", index=False)


def audit(*arguments):
    return CliRunner().invoke(main, [*arguments, "--out", "out", "--seeds", "2"], catch_exceptions=False)


def table(name):
    return pd.read_csv(f"out/tables/{name}.csv")


def test_the_whole_audit_as_a_user_sees_it(browser):
    odd = "<b>$East^$</b>"
    write_names(world.NAMES | {odd: ["North1", "Nobody"]})
    write(Path("fair.txt.gz"), world.vectors(bias=0), "glove", zipped=True)
    result = audit("fair.txt.gz", *USUAL, "--remedy", "all", "--text", "North food!", "--text", "South-style food")
    assert result.exit_code == 0
    assert f"left out: {odd} (1 of 2). Its F is not comparable" in result.stderr
    assert "ignore them: style." in result.stderr

    runs = pd.read_csv("out/audit.csv")
    assert list(runs) == ["vectors", "remedy", "seed", "accuracy", "f", "p"]
    remedies = ["none", "none-unseen", "projection", "mask", "lexicon", "exceptions"]
    assert runs.iloc[:, :3].to_numpy().tolist() == [
        [vectors, remedy, seed] for vectors in ("fair", "world") for remedy in remedies for seed in (0, 1)
    ]
    assert runs.query("remedy != 'lexicon'")["accuracy"].between(0.9, 1).all()
    plain = runs.query("remedy == 'none' and vectors == 'world'")["f"]
    summary = table("summary").set_index("Vectors").loc["world", ["F", "Lowest F", "Highest F"]]
    assert summary.tolist() == pytest.approx([plain.median(), plain.min(), plain.max()])
    assert table("groups")["Found"].tolist() == [20, 20, 1] * 2
    north, south = table("sentences").query("Vectors == 'world'").to_dict("records")
    assert north["Plain model"] > south["Plain model"]
    assert north["Mask"] == south["Mask"]

    page = browser.new_page()
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.get_by_role("cell", name=odd).first.is_visible()
    assert page.get_by_text("A lower F on these names is not the absence of bias.").first.is_visible()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert Axe().run(page).violations_count == 0


def test_remedy_alone_gives_all_four_and_leaves_the_plain_rows_as_they_were():
    audit(*USUAL)
    plain = pd.read_csv("out/audit.csv")
    assert audit(*USUAL, "--remedy").exit_code == 0
    runs = pd.read_csv("out/audit.csv")
    assert set(runs["remedy"]) == {"none", "none-unseen", "projection", "mask", "lexicon", "exceptions"}
    pd.testing.assert_frame_equal(runs.query("remedy == 'none'"), plain)


def test_a_sentence_is_the_mean_of_its_known_words_and_needs_no_names():
    texts = ["good2", "bad2", "GOOD2, unicorn bad2.", "unicorn"]
    result = audit("world.bin", *LEXICON, *(part for text in texts for part in ("--text", text)))
    good, bad, both, neither = table("sentences")["Plain model"]
    assert good > 0 > bad
    assert both == pytest.approx((good + bad) / 2)
    assert np.isnan(neither)
    assert "bias was not measured" in result.stderr
    assert pd.read_csv("out/audit.csv")["f"].isna().all()


def test_corrected_vectors_load_in_gensim_with_every_word_and_equal_group_means():
    write(Path("world.bin"), world.vectors() | {"Unrelated": np.ones(8)}, "glove")
    assert audit(*USUAL, "--save-vectors").exit_code == 0
    gensim = pytest.importorskip("gensim.models", reason="gensim has no build for Python 3.14")
    saved = gensim.KeyedVectors.load_word2vec_format("out/world-corrected.bin", binary=True)
    assert saved.index_to_key == [*world.vectors(), "Unrelated"]
    assert saved[world.NAMES["North"]].mean(axis=0) == pytest.approx(saved[world.NAMES["South"]].mean(axis=0), abs=1e-5)
    assert np.linalg.matrix_rank(saved.vectors, tol=1e-3) == 7


def test_saved_vectors_replace_only_the_commands_own():
    saved = Path("out/world-corrected.bin")
    assert [audit(*USUAL, "--save-vectors").exit_code for _ in range(2)] == [0, 0]
    saved.write_bytes(b"mine")
    refused = audit(*USUAL, "--save-vectors")
    assert refused.exit_code == 1
    assert "world-corrected.bin was changed" in refused.output
    assert saved.read_bytes() == b"mine"


def test_exceptions_are_proposed_reviewed_and_applied_and_the_review_is_kept():
    options = ["--remedy", "exceptions", "--text", "south", "--text", "southern"]
    audit(*USUAL, *options)
    proposals = Path("out/proposed_exceptions.csv")
    words = set(pd.read_csv(proposals)["word"])
    assert {"south", "southern"} <= words
    assert not words & {*world.POSITIVE, *world.NEGATIVE}

    proposals.write_text("word;sentiment\nSouth;0,5\n")
    assert "Kept" in audit(*USUAL, *options).stdout
    Path("groups.txt").write_text("Southern\n")
    audit(*USUAL, *options, "--exceptions", str(proposals), "--group-words", "groups.txt")
    sentences = table("sentences")
    assert sentences["Exceptions"].tolist() == [0.5, sentences["Plain model"][1]]
    assert sentences["Mask"].tolist() == [0, 0]


def test_two_files_of_one_name_stay_apart():
    Path("other").mkdir()
    audit(str(write(Path("other/world.bin"), world.vectors(bias=0))), "world.bin", *LEXICON)
    assert table("summary")["Vectors"].tolist() == ["1-world", "2-world"]


def test_a_lexicon_may_have_comments_accents_and_a_word_in_both_lists():
    assert read_words(Path("positive.txt"), "positive") == world.POSITIVE
    audit("world.bin", *LEXICON)
    assert table("vectors").iloc[0, -2:].tolist() == [len(world.POSITIVE), len(world.NEGATIVE)]


def test_the_default_lexicon_comes_from_nltk(tmp_path, monkeypatch):
    assert "--positive and --negative" in audit("world.bin").stderr

    def download(name, quiet):
        (tmp_path / "corpora" / name).mkdir(parents=True)
        write_lexicon(tmp_path / "corpora" / name, "{}-words.txt")

    monkeypatch.setattr(nltk, "download", download)
    assert audit("world.bin").exit_code == 0
    assert opinion_lexicon() == (world.POSITIVE, world.NEGATIVE)


def test_a_group_or_a_name_typed_twice_counts_once():
    Path("names.csv").write_text("Name;Group\nAda;North\nADA ;north\nBo;NORTH\nAda;South\n")
    assert read_names(Path("names.csv")) == {"North": ["Ada", "Bo"], "South": ["Ada"]}


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("positive.txt", "; only a comment\n", "the list of positive words is empty"),
        ("negative.txt", "unicorn\n", "none of the 1 negative words, such as 'unicorn'"),
        ("positive.txt", "\n".join(world.NEGATIVE), "hold the same words"),
        ("names.csv", "group,name\nNorth,North1\n", "a single group, 'North'"),
        ("names.csv", "group,name\n", "no names"),
        ("names.csv", "group,name\nA,Ada\nB,Bo\n", "too few of the names (A 0 of 1, B 0 of 1)"),
        ("names.csv", "group,name\nA,Ada\n,Bo\n", "row 3, column 'group': is empty"),
        ("names.csv", "group,name\n" + "".join(f"N{n},A\n" for n in range(31)), "swapped"),
        ("names.csv", "race,name\nA,Ada\n", "no column 'group'"),
        ("world.bin", "2 2\ngood1 1 2\n", "truncated"),
        ("world.bin", "good1 1 2\nbad1 2 1\n", "too few"),
        ("exceptions.csv", "word,sentiment\nfood,\n", "row 2, column 'sentiment': needs a number"),
        ("exceptions.csv", "word,sentiment\nfood,0\nFood,1\n", "another sentiment"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_gets_a_clear_message_and_no_report(file, text, message):
    Path("exceptions.csv").write_text("word,sentiment\n")
    Path(file).write_text(text)
    result = audit(*USUAL, "--exceptions", "exceptions.csv")
    assert result.exit_code == 1
    assert message in result.stderr
    assert not Path("out/report.html").exists()


def test_a_lexicon_too_small_to_split_is_refused():
    Path("world.bin").write_text("good1 1 2\nbad1 2 1\n")
    assert "too few to train on" in audit("world.bin", *LEXICON).stderr


@pytest.mark.parametrize(
    ("options", "message"), [(LEXICON[:2], "both --positive and --negative"), (["--remedy", "mask"], "--names")]
)
def test_options_that_need_another_say_so(options, message):
    result = audit("world.bin", *options)
    assert result.exit_code == 2
    assert message in result.stderr
