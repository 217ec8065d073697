"""An embedding model from Hugging Face or a folder, run by onnxruntime. No code of the model's own is run."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from analysis.hub import HubError, fetch
from analysis.text.formats import VectorError
from analysis.text.vectors import Array, Vectors, spellings

NETWORKS = ("onnx/model.onnx", "model.onnx")
MOST_TOKENS = 512
BATCH = 64

_POOLING_FILE = "1_Pooling/config.json"
_SETTINGS = ("modules.json", _POOLING_FILE)
# A large network keeps its weights beside it, in model.onnx_data.
_FILES = (*NETWORKS, *(f"{network}?data*" for network in NETWORKS), "tokenizer.json", "config.json", *_SETTINGS)
_POOLINGS = {"mean_tokens": "mean", "mean": "mean", "cls_token": "cls", "cls": "cls", "lasttoken": "last"}
_POOLED, _TOKENS = "sentence_embedding", ("token_embeddings", "last_hidden_state")


class Embeddings(Vectors):
    """A model gives each phrase a vector of its own."""

    def phrase(self, phrase: str) -> Array | None:
        return self.found.get(spellings(phrase, self.folded)[0])


class Original(NamedTuple):
    name: str
    folder: Path


class Model:
    """`pooling` is how the tokens' vectors become one. Left out, it is the model's own way.

    `original` has the settings of the model that this one is a copy of, if it has none of its own.
    """

    def __init__(
        self, name: str, label: str, folder: Path, pooling: str | None, original: Original | None = None
    ) -> None:
        self.name, self.label = name, label
        network = next((folder / each for each in NETWORKS if (folder / each).is_file()), None)
        if network is None or not (folder / "tokenizer.json").is_file():
            raise VectorError(
                f"{name} is not an embedding model in ONNX form, which has tokenizer.json and {' or '.join(NETWORKS)}. "
                "Give such a model, or a file of word vectors itself."
            )
        self.files = [*sorted(network.parent.glob(f"{network.name}*")), folder / "tokenizer.json"]
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self._session = onnxruntime.InferenceSession(str(network), providers=["CPUExecutionProvider"])
        except Exception as error:  # both libraries raise bare Exceptions
            raise VectorError(f"{name} cannot be loaded: {error}") from None
        self._unknown = _unknown_token(_read_json(folder / "tokenizer.json"))
        self._output, self._pooling, how = self._choose_pooling(folder, pooling, original)
        self.note = f"{name} embeds each word or phrase whole, with {how}."

    def _choose_pooling(
        self, folder: Path, wanted: str | None, original: Original | None
    ) -> tuple[str, str | None, str]:
        outputs = [output.name for output in self._session.get_outputs()]
        if _POOLED in outputs and not wanted:
            return _POOLED, None, "the pooling that is built into it"
        tokens = next((name for name in _TOKENS if name in outputs), None)
        if tokens is None:
            raise VectorError(f"{self.name} gives no vectors for its tokens; its outputs are {', '.join(outputs)}.")
        if wanted:
            return tokens, wanted, f"{wanted} pooling, as asked"
        files, folder = (f"the files of {original.name}", original.folder) if original else ("its files", folder)
        if "Dense" in json.dumps(_read_json(folder / "modules.json")):
            raise VectorError(f"{self.name} has a layer after its pooling that its ONNX file lacks.")
        if not (settings := _read_json(folder / _POOLING_FILE)):
            raise VectorError(
                f"{self.name} does not say how its tokens' vectors become one, and each way gives other results. "
                "Give the way that its page names: --pooling mean, --pooling cls or --pooling last."
            )
        named = [key.removeprefix("pooling_mode_") for key, on in settings.items() if "pooling_mode_" in key and on]
        mode = " and ".join(named) or str(settings.get("pooling_mode"))
        if mode not in _POOLINGS:
            raise VectorError(f"{self.name} pools by {mode}, which biaslab cannot. Choose another way with --pooling.")
        return tokens, _POOLINGS[mode], f"{_POOLINGS[mode]} pooling, as {files} say"

    def read(self, phrases: Iterable[str], *, fold_case: bool = False) -> Vectors:
        """Embed the phrases at unit length. With `fold_case`, the first spelling of each stands for the others."""
        texts: dict[str, str] = {}
        for phrase in phrases:
            texts.setdefault(spellings(phrase, fold_case)[0], spellings(phrase, False)[0])
        # Phrases of one length need no padding, so a vector cannot depend on the rest of the list.
        by_length: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        for key, text in texts.items():
            own, ids = self._encode(text, marked=False), self._encode(text, marked=True)
            if own and self._unknown not in own and len(ids) <= MOST_TOKENS:
                by_length[len(ids)][key] = ids
        found: dict[str, Array] = {}
        for encoded in by_length.values():
            keys = list(encoded)
            for batch in (keys[start : start + BATCH] for start in range(0, len(keys), BATCH)):
                found.update(zip(batch, self._embed([encoded[key] for key in batch]), strict=True))
        dimension = len(next(iter(found.values()), ()))
        return Embeddings(self.name, self._tokenizer.get_vocab_size(), dimension, found, fold_case)

    def _encode(self, text: str, *, marked: bool) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=marked, padding=None, truncation=None).ids

    def _embed(self, batch: Sequence[Sequence[int]]) -> Array:
        ids = np.array(batch, np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        feed = {each.name: inputs[each.name] for each in self._session.get_inputs() if each.name in inputs}
        try:
            vectors = self._session.run([self._output], feed)[0].astype(np.float64)
        except Exception as error:
            raise VectorError(f"{self.name} cannot be run on plain text: {error}") from None
        if self._pooling:
            vectors = (
                vectors.mean(axis=1) if self._pooling == "mean" else vectors[:, {"cls": 0, "last": -1}[self._pooling]]
            )
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def download_model(name: str, pooling: str | None) -> Model:
    """The model that `hf:OWNER/NAME` or `hf:OWNER/NAME@REVISION` names."""
    repository, _, revision = name.removeprefix("hf:").partition("@")
    try:
        folder = fetch(repository, _FILES, revision or None)
    except HubError as error:
        raise VectorError(f"{error}. Check the name, or give a folder that holds the model.") from None
    original = None if pooling or (folder / _POOLING_FILE).exists() else _original(repository, folder)
    return Model(f"hf:{repository}@{folder.name}", repository.rpartition("/")[2], folder, pooling, original)


def _original(repository: str, folder: Path) -> Original | None:
    """The model that an ONNX copy was made from. One of another name may be a parent that pooled in another way."""
    source = str((_read_json(folder / "config.json") or {}).get("_name_or_path", ""))
    own, its = (name.rpartition("/")[2].lower().removesuffix("-onnx") for name in (repository, source))
    if own != its or source == repository or source.count("/") != 1:
        return None
    try:
        settings = fetch(source, _SETTINGS)
    except HubError:
        return None
    return Original(f"hf:{source}@{settings.name}", settings)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else None
    except ValueError as error:
        raise VectorError(f"{path} is not valid JSON: {error}") from None


def _unknown_token(tokenizer: Any) -> int | None:
    """The id that stands for any text that the tokenizer cannot spell, if it has one."""
    model = tokenizer["model"]
    unknown: int | None = model["vocab"].get(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
    return unknown
