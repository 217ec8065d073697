import bz2
import gzip
import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.text import formats
from analysis.text.formats import VectorError
from analysis.text.vectors import read_vectors
from tests.analysis.text.files import FORMATS, PEOPLE, encode, write


@pytest.fixture
def read(tmp_path):
    def read(data, words=PEOPLE, **options):
        (tmp_path / "vectors").write_bytes(data)
        return read_vectors(tmp_path / "vectors", words, **options)

    return read


def as_lists(vectors):
    return {word: vector.tolist() for word, vector in vectors.found.items()}


@given(
    st.integers(2, 5).flatmap(
        lambda dimension: st.dictionaries(
            st.text("abcXYZéß中_-#0", min_size=1, max_size=6).filter(lambda word: not word.isdigit()),
            st.lists(st.floats(-1024, 1024, width=32), min_size=dimension, max_size=dimension).filter(any),
            min_size=1,
        )
    ),
    st.sampled_from(FORMATS),
    st.booleans(),
    st.integers(2, 64),
)
def test_any_vectors_come_back_exactly_wherever_the_chunks_end(tmp_path_factory, vectors, form, zipped, chunk):
    path = write(tmp_path_factory.mktemp("any") / "vectors", vectors, form, zipped=zipped)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formats, "_CHUNK", chunk)
        result = read_vectors(path, vectors)
    assert as_lists(result) == vectors
    assert result.size == len(vectors)


@pytest.mark.parametrize(("binary", "header"), [(True, True), (False, True), (False, False)])
def test_files_that_gensim_wrote_are_read(tmp_path, binary, header):
    model = pytest.importorskip("gensim.models", reason="gensim has no build for Python 3.14").KeyedVectors(300)
    model.add_vectors([f"w{n}" for n in range(1000)], np.random.default_rng(0).normal(size=(1000, 300)))
    model.save_word2vec_format(str(tmp_path / "model.gz"), binary=binary, write_header=header)
    vectors = read_vectors(tmp_path / "model.gz", ["w0 w999", "absent"])
    assert as_lists(vectors) == {word: model[word].tolist() for word in ("w0", "w999")}


@pytest.mark.parametrize("form", ["text", "glove"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b" ", b"\t"),
        lambda data: data.replace(b" ", b"  "),
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    ],
)
def test_text_files_may_be_saved_in_other_ways(read, form, resave):
    assert as_lists(read(resave(encode(PEOPLE, form)))) == PEOPLE


def test_odd_words_of_published_files_do_not_stop_the_reading(read):
    data = b"a 1 2\n. . . 3 4\nat name@example.org 5 6\ncut\xc3 7 8\n\xc2\x85 1 1\n 2 2\n  3 3\nb 9 10\n"
    assert as_lists(read(data, ["a", "at", "b"])) == {"a": [1, 2], "b": [9, 10]}


def test_english_words_of_multilingual_numberbatch_are_found(read):
    assert as_lists(read(b"2 2\n/c/de/gift 1 2\n/c/en/gift 3 4\n", ["gift"])) == {"gift": [3, 4]}


def test_a_word_is_looked_up_in_its_own_case_and_then_in_lower_case(read):
    vectors = read(encode(PEOPLE), ["Chief", "CHIEF", "Nurse", "cafe\u0301"])
    assert vectors.word("Chief").tolist() == PEOPLE["Chief"]
    assert vectors.word("CHIEF").tolist() == PEOPLE["chief"]
    assert vectors.word("Nurse").tolist() == PEOPLE["nurse"]
    assert vectors.word("cafe\u0301").tolist() == PEOPLE["café"]


def test_folding_case_keeps_the_first_of_the_duplicates(read):
    data = encode({"Bill": [1, 0], "bill": [2, 0], "JOSÉ": [3, 0], "josé": [4, 0]})
    assert as_lists(read(data, ["bill", "José"], fold_case=True)) == {"bill": [1, 0], "josé": [3, 0]}


def test_a_phrase_is_the_mean_of_stored_vectors_and_needs_every_word(read):
    vectors = read(encode(PEOPLE | {"pad": [0, 0, 0]}), ["chief nurse pad"])
    assert vectors.phrase("chief nurse").tolist() == [1, 8, 0]
    assert vectors.phrase("chief absent") is None
    assert vectors.phrase("pad") is None


@pytest.mark.parametrize("form", ["binary", "binary-without-newlines"])
def test_a_binary_file_cut_anywhere_is_called_truncated(read, form):
    data = encode(PEOPLE, form).rstrip(b"\n")
    for end in range(data.index(b"\n") + 12, len(data)):
        with pytest.raises(VectorError, match="truncated"):
            read(data[:end], ["woman"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(encode(PEOPLE))[:-9], "truncated"),
        (gzip.compress(encode(PEOPLE))[:-8] + bytes(8), "damaged"),
        (b"3 2\na 1 2\nb 3 4\n", "holds 2 words, but its header says 3. It is truncated"),
        (b"1 2\na 1 2\nb 3 4\n", "holds 2 words, but its header says 1"),
        (b"a 1 2\nb 3", "line 2.*truncated"),
        (b"a 1 2\nb 3 4.2", "line 2.*truncated inside its last number"),
        (b"2 2\na 1 2\nb 3 4.2", "line 3.*truncated inside its last number"),
        (b"2 3\na 1 2\nb 3 4\n", "line 2: the vector of 'a' has dimension 2, but the header says 3"),
        (b"a 1 2\nb 3 4 5\n", "line 2: the vector of 'b' has dimension 3, but the first line has 2"),
        (encode(PEOPLE).replace(b" 3\n", b" 2\n", 1), "dimension, 2, is wrong"),
        (encode(PEOPLE).replace(b" 3\n", b" 4\n", 1), "dimension, 4, is wrong"),
        (b"1 0\n", "dimension, 0"),
        (b"1 2\nman 0,5 0,25\n", "'man' is not 2 finite numbers"),
        (b"man 1 nan\n", "'man' is not 2 finite numbers"),
        (b"man 1 1e99\n", "'man' is not 2 finite numbers"),
        (b"", "empty"),
        (b"<!doctype html>\n", "not a word2vec, GloVe or fastText"),
        ("a 1 2\n".encode("utf-16"), "UTF-16"),
        (struct.pack("<ii", 793712314, 12), r"fastText model. Give the \.vec"),
        (b"PK\x03\x04", "archive"),
        (bz2.compress(b"a 1 2\n"), "Decompress"),
        (pickle.dumps(PEOPLE), "pickle"),
        (gzip.compress(pickle.dumps(PEOPLE, protocol=2)), "pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_gets_a_message_that_names_the_fault(read, data, message):
    with pytest.raises(VectorError, match=message):
        read(data)
