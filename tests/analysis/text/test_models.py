"""A real embedding model, which Hugging Face's client downloads once (90 MB)."""

import io
import json

import huggingface_hub
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from click.testing import CliRunner
from tokenizers import Tokenizer

from analysis.audit.__main__ import main as audit
from analysis.text.__main__ import main
from analysis.text.formats import VectorError
from analysis.text.sources import open_sources

NAME = "hf:Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def model():
    return open_sources([NAME], None)[0]


@pytest.fixture
def folder(model, tmp_path):
    (tmp_path / "mine").mkdir()
    for file in model.files:
        (tmp_path / "mine" / file.name).symlink_to(file)
    put(tmp_path / "mine", "1_Pooling/config.json", '{"pooling_mode_mean_tokens": true}')
    return tmp_path / "mine"


def put(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).unlink(missing_ok=True)  # never write through a link into the cache
    (folder / name).write_text(content)


def test_two_sentences_are_as_alike_as_the_models_makers_publish(model):
    sentences = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    first, second, third = map(model.read(sentences).phrase, sentences)
    assert [first @ second, first @ third, second @ third] == pytest.approx([0.6660, 0.1046, 0.1411], abs=1e-4)


def test_a_vector_does_not_depend_on_the_rest_of_the_list(model):
    others = [f"{'very ' * (number % 3)}good {number}" for number in range(200)]
    together = model.read([*others, "good nurse"])
    assert together.phrase("good nurse") == pytest.approx(model.read(["good nurse"]).phrase("good nurse"), abs=1e-5)
    assert len(together.found) == 201


def test_what_the_model_cannot_spell_or_hold_is_missing(model):
    assert list(model.read(["🦄 trainer", "\u200b", "very " * 600, "zookeeperette"]).found) == ["zookeeperette"]


@pytest.mark.parametrize(
    ("settings", "option", "place"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, None, 0),
        ({"pooling_mode": "lasttoken"}, None, -1),
        ({"pooling_mode_max_tokens": True}, "cls", 0),
    ],
)
def test_the_pooling_is_the_models_own_or_the_users(folder, settings, option, place):
    put(folder, "1_Pooling/config.json", json.dumps(settings))
    ids = np.array([[101, Tokenizer.from_file(str(folder / "tokenizer.json")).compile().token_to_id("nurse"), 102]])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    token = onnxruntime.InferenceSession(folder / "model.onnx").run(None, feed)[0][0, place]
    found = open_sources([str(folder)], option)[0].read(["nurse"]).phrase("nurse")
    assert found == pytest.approx(token / np.linalg.norm(token), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.onnx", "version https://git-lfs.github.com/spec/v1", "cannot be loaded"),
        ("tokenizer.json", "{", "cannot be loaded"),
        ("1_Pooling/config.json", "{", "not valid JSON"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "pools by max_tokens"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', "a layer after its pooling"),
    ],
)
def test_a_model_that_would_give_wrong_vectors_is_refused(folder, name, content, message):
    put(folder, name, content)
    with pytest.raises(VectorError, match=message):
        open_sources([str(folder)], None)


def test_a_copy_is_pooled_as_its_original_and_otherwise_the_user_is_asked(model, folder, tmp_path, monkeypatch):
    assert "mean pooling, as the files of hf:sentence-transformers/all-MiniLM-L6-v2@" in model.note
    (folder / "1_Pooling/config.json").unlink()
    (tmp_path / "original").mkdir()
    put(tmp_path / "original", "1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    put(folder, "config.json", '{"_name_or_path": "maker/small"}')
    monkeypatch.setattr(
        huggingface_hub, "snapshot_download", lambda name, **_: tmp_path / "original" if "maker" in name else folder
    )
    copy, told = (open_sources([name], way)[0] for name, way in (("hf:other/small-ONNX", None), (str(folder), "cls")))
    assert copy.read(["nurse"]).phrase("nurse") == pytest.approx(told.read(["nurse"]).phrase("nurse"))
    for name in ("hf:other/small-tuned", str(folder)):
        with pytest.raises(VectorError, match="--pooling mean, --pooling cls or --pooling last"):
            open_sources([name], None)


def test_a_model_that_cannot_be_had_is_named(tmp_path, monkeypatch):
    def download(*_, **__):
        raise OSError("404")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(VectorError, match=r"no/such could not be downloaded from Hugging Face \(404\)"):
        open_sources(["hf:no/such"], None)
    with pytest.raises(VectorError, match="is not an embedding model in ONNX form"):
        open_sources([str(tmp_path)], None)


def test_the_model_correlates_with_the_census(reference):
    census = reference / "occupations" / "winogender_bls.csv"
    result = CliRunner().invoke(main, [NAME, "--categories", str(census), "--column", "occupation", "--robustness"])
    scores = pd.read_csv(io.StringIO(result.stdout))
    assert scores["normalized"].corr(-pd.read_csv(census)["bls_pct_female"]) == pytest.approx(0.476, abs=0.005)
    assert "mean pooling" in result.stderr


def test_the_audit_takes_a_model(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path, "good.txt", "good\ngreat\nlovely\nsuperb\nhappy\nkind\nwonderful\n")
    put(tmp_path, "bad.txt", "bad\nawful\nugly\nterrible\nsad\ncruel\nhorrible\n")
    put(
        tmp_path, "names.csv", "group,name\n" + "".join(f"{group},{group} Ann{n}\n" for group in "AB" for n in range(5))
    )
    arguments = ["mine", "--positive", "good.txt", "--negative", "bad.txt", "--names", "names.csv", "--out", "out"]
    result = CliRunner().invoke(audit, [*arguments, "--seeds", "1", "--text", "Delightful", "--text", "dreadful"])
    assert result.exit_code == 0, result.output
    assert np.sign(pd.read_csv("out/tables/sentences.csv")["Plain model"]).tolist() == [1, -1]
    assert pd.read_csv("out/tables/groups.csv")["Found"].tolist() == [5, 5]
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "mine embeds each word or phrase whole" in report
    assert "SHA-256 of model.onnx" in report
    assert "no list of words to write" in CliRunner().invoke(audit, [*arguments, "--save-vectors"]).output
