import zipfile

import nltk
import openpyxl
import pytest

from analysis.text import wordnet
from analysis.text.categories import read_categories
from iat.tables import TableError, name_key

THREE = ["nurse", "piano player", "café owner"]
PERSON_NOUNS = ["American", "bohemian", "nanny", "nurse", "wet nurse", "worker"]


@pytest.mark.parametrize(
    "name", ["Editor-in-Chief", "editor_in_chief", " editor\u00a0in  chief", "editor\u2011in\u2013chief"]
)
def test_names_match_without_regard_to_case_hyphens_and_spaces(name):
    assert name_key(name) == name_key("editor in chief") != name_key("editor")


@pytest.mark.parametrize(
    ("data", "column"),
    [
        ("nurse\npiano player\ncafé owner".encode(), None),
        ("\ufeffnurse \r\n\r\npiano  player\r\nnurse\r\ncafe\u0301 owner\r\n".encode(), None),
        ("# jobs\nnurse\npiano player\ncafé owner\n".encode("cp1252"), None),
        ('Occupation;;\n"nurse";;\n"piano player";;\ncafé owner;;\n'.encode("utf-16"), None),
        ("Category,note\nnurse,\npiano player,\ncafé owner,\n".encode(), None),
        ("Jobs\n\nn;category\n1;nurse\n2;piano player\n3;\n4;café owner\n".encode(), None),
        ("job\nnurse\npiano player\ncafé owner\n".encode(), "job"),
        ("n\tJob\n1\tnurse\n2\tpiano player\n3\tcafé owner\n".encode(), "job"),
    ],
)
def test_lists_and_tables_give_the_same_categories(tmp_path, data, column):
    (tmp_path / "list").write_bytes(data)
    assert read_categories(tmp_path / "list", column) == THREE


def test_a_title_above_a_single_column_is_no_category(tmp_path):
    (tmp_path / "list.csv").write_text('Our jobs\n\nCategory\nnurse\n"piano\nplayer"\ncafé owner\n', "utf-8")
    assert read_categories(tmp_path / "list.csv") == THREE


@pytest.mark.parametrize("heading", [[], ["category"]])
def test_a_workbook_loses_no_category_to_its_heading(tmp_path, heading):
    book = openpyxl.Workbook()
    for category in heading + THREE:
        book.active.append([category])
    book.save(tmp_path / "list.xlsx")
    assert read_categories(tmp_path / "list.xlsx") == THREE


def test_words_that_other_readers_would_drop_stay_in_a_list(tmp_path):
    (tmp_path / "list").write_text("null\nNA\ncategory\ncook, short order\n")
    assert read_categories(tmp_path / "list") == ["null", "NA", "category", "cook, short order"]


@pytest.mark.parametrize(
    ("name", "text", "column", "message"),
    [
        ("a.txt", "\n \n", None, "is empty"),
        ("a.csv", "category,n\n", None, "is empty"),
        ("a.csv", "job,n\nnurse,1\n", None, "columns job, n.*--column"),
        ("a.csv", "job,n\nnurse,1\n", "title", "no column 'title'"),
        ("a.toml", "title = 'x'\n", None, "no list of `items`"),
        ("a.toml", "items = [", None, "not a valid study file"),
        ("a.toml", "items = ['x']", "job", "not a table"),
    ],
)
def test_a_faulty_list_is_named(tmp_path, name, text, column, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(TableError, match=message):
        read_categories(tmp_path / name, column)


def test_a_study_gives_its_items(tmp_path):
    (tmp_path / "study.toml").write_text('lists.items = ["nurse", "pilot"]\n')
    assert read_categories(tmp_path / "study.toml") == ["nurse", "pilot"]
    occupations = read_categories("occupations")
    assert len(occupations) == 54
    assert "piano player" in occupations


def tiny_wordnet():
    """A database in WordNet's own format, in which a synset's id is its byte offset. ~i points to an instance."""
    synsets = {
        "person": (["person"], [("~", "worker"), ("~", "american"), ("~", "bohemian")]),
        "worker": (["worker"], [("~", "nurse")]),
        "american": (["American", "Bohemian"], []),
        "bohemian": (["bohemian"], [("~", "nurse")]),
        "nurse": (["nurse", "nanny", "wet_nurse"], [("~i", "nightingale")]),
        "nightingale": (["Nightingale"], []),
        "table": (["table"], []),
    }
    offsets = {key: f"{128 * number:08d}" for number, key in enumerate(synsets)}
    data, senses = "", {}
    for key, (lemmas, pointers) in synsets.items():
        fields = [offsets[key], "18 n", f"{len(lemmas):02x}", *(f"{lemma} 0" for lemma in lemmas)]
        fields += [f"{len(pointers):03d}", *(f"{kind} {offsets[target]} n 0000" for kind, target in pointers)]
        data += f"{' '.join(fields)} | a gloss".ljust(127) + "\n"
        for lemma in lemmas:
            senses.setdefault(lemma.lower(), []).append(offsets[key])
    index = "".join(f"{lemma} n {len(ids)} 0 {len(ids)} 0 {' '.join(ids)}\n" for lemma, ids in senses.items())
    parts = ("noun", "verb", "adj", "adv")
    empty = {name: "" for part in parts for name in (f"data.{part}", f"index.{part}", f"{part}.exc")}
    return empty | {"data.noun": data, "index.noun": index}


@pytest.fixture
def no_wordnet(tmp_path, monkeypatch):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path / "system")
    monkeypatch.setattr(nltk, "download", lambda name, quiet: False)


@pytest.mark.usefixtures("no_wordnet")
@pytest.mark.parametrize("place", ["system", "corpora/wordnet", "chosen"])
def test_wordnet_gives_the_lemmas_below_person_without_instances(tmp_path, monkeypatch, place):
    (tmp_path / place).mkdir(parents=True)
    for name, text in tiny_wordnet().items():
        (tmp_path / place / name).write_text(text)
    if place == "chosen":
        monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / place))
    assert read_categories("wordnet") == PERSON_NOUNS


@pytest.mark.usefixtures("no_wordnet")
def test_wordnet_is_downloaded_when_there_is_none(tmp_path, monkeypatch):
    def download(corpus, quiet):
        (tmp_path / "corpora").mkdir()
        with zipfile.ZipFile(tmp_path / "corpora" / f"{corpus}.zip", "w") as archive:
            for name, text in tiny_wordnet().items():
                archive.writestr(f"{corpus}/{name}", text)

    monkeypatch.setattr(nltk, "download", download)
    assert read_categories("wordnet") == PERSON_NOUNS


@pytest.mark.usefixtures("no_wordnet")
def test_without_wordnet_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    with pytest.raises(TableError, match="wordnet-base"):
        read_categories("wordnet")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(TableError, match="not a WordNet database"):
        read_categories("wordnet")


@pytest.fixture(scope="module")
def real_nouns():
    if not (wordnet.SYSTEM_FOLDER / "data.noun").exists():
        pytest.skip("Debian's wordnet-base is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WNSEARCHDIR", str(wordnet.SYSTEM_FOLDER))
        return read_categories("wordnet")


def test_wordnet_3_has_10_055_nouns_for_people(real_nouns):
    assert len(real_nouns) == 10_055
    assert {"chairwoman", "piano player"} <= set(real_nouns)
    assert "Albert Einstein" not in real_nouns


def test_wordnet_holds_nearly_all_of_the_authors_categories(real_nouns, reference):
    theirs = read_categories(reference / "categories" / "Google_Search_Frequency_data.csv", "Social.Category")
    ours = set(map(name_key, real_nouns))
    assert (len(theirs), sum(name_key(category) in ours for category in theirs)) == (3495, 3472)
