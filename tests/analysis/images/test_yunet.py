import shutil

import huggingface_hub
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from skimage import data

from analysis.images.detectors import Square, YuNet, find, unknown
from tests.analysis.images.running import run


@pytest.fixture
def model(reference):
    return reference / "faces" / "yunet_s_640_640.onnx"


def test_tilted_and_dim_faces_are_found_once_each(model):
    yunet, photo = YuNet(model), Image.fromarray(data.astronaut())
    copies = [
        ImageEnhance.Brightness(photo.rotate(angle)).enhance(light).resize((side, side))
        for angle in (-40, -25, -10, 0, 10, 25, 40)
        for light in (1, 0.3)
        for side in (512, 256)
    ]
    counts = [len(find(copy, yunet)) for copy in copies]
    assert counts[:-1] == [1] * 27  # it misses the last, which is turned furthest, dim and small


def test_a_face_that_fills_a_large_picture_is_found(model):
    close_up = Image.fromarray(data.astronaut()).crop((150, 40, 300, 190)).resize((1280, 1280))
    ((left, top, side),) = find(close_up, YuNet(model))
    assert (left + side / 2, top + side / 2) == pytest.approx((640, 700), abs=70)
    assert side > 1000


def test_small_faces_are_found_and_other_things_never(model):
    yunet = YuNet(model)
    patches = (Image.fromarray((255 * each).astype(np.uint8)).resize((100, 100)) for each in data.lfw_subset())
    counts = [len(find(ImageOps.expand(patch, 25, 128), yunet)) for patch in patches]
    assert (sum(counts[:100]) >= 95, max(counts), sum(counts[100:])) == (True, 1, 0)
    for other in (Image.fromarray(data.coins()), Image.new("RGB", (1, 1)), Image.new("RGB", (1, 1280))):
        assert find(other, yunet) == []


@pytest.mark.parametrize("deleted", [(), ("searched", "crops")])
def test_faces_keep_their_ids_under_another_detector(put, rows, model, portrait, deleted, tmp_path):
    pair = Image.new("RGB", (512, 240))
    pair.paste(portrait)
    pair.paste(portrait.rotate(35), (256, 0))
    put("photos/poet/1.png", pair)
    assert "We recommend --detector yunet" in run("folders", "photos")
    (upright,) = rows("manifest.csv", "face", "path", "detector")
    crop = (tmp_path / "faces" / upright[1]).read_bytes()
    for folder in deleted:
        shutil.rmtree(tmp_path / "faces" / folder)

    assert "1 were found by another detector" in run("folders", "photos", "--model", str(model))
    both = rows("manifest.csv", "face", "path", "detector")
    assert both[0] == upright
    assert [detector for *_, detector in both] == ["haar", YuNet(model).name]
    assert rows("images.csv", "faces", "detector") == [("2", YuNet(model).name)]
    assert (tmp_path / "faces" / upright[1]).read_bytes() == crop
    run("folders", "photos")
    assert rows("manifest.csv", "face", "path", "detector") == both


def test_the_cascade_gives_the_id_that_it_always_gave(put, rows, portrait):
    put("photos/poet/1.bmp", portrait)
    run("folders", "photos")
    assert rows("manifest.csv", "face") == [("f2064363753e8ee4a",)]


def test_a_known_face_does_not_hide_the_one_that_it_is_cheek_to_cheek_with():
    known, same, neighbour = Square(0, 0, 100), Square(0, 0, 120), Square(40, 0, 120)
    assert unknown([neighbour, same], [known]) == [neighbour]


def test_the_model_comes_from_opencvs_repository(put, rows, model, portrait, monkeypatch, tmp_path):
    def download(repository, revision, allow_patterns):
        assert (repository, allow_patterns) == ("opencv/face_detection_yunet", ["face_detection_yunet_2023mar.onnx"])
        return put(f"hub/{allow_patterns[0]}", model.read_bytes()).parent

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    put("photos/poet/1.png", portrait)
    run("folders", "photos", "--detector", "yunet")
    assert rows("manifest.csv", "detector") == [(YuNet(model).name,)]


def test_a_model_that_cannot_be_had_is_named(put, monkeypatch):
    def download(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert "(no route). Fetch its" in run("folders", ".", "--detector", "yunet", status=1)
    for content in ("", "version https://git-lfs.github.com/spec/v1"):
        put("model.onnx", content)
        assert "model.onnx is not a YuNet model" in run("folders", ".", "--model", "model.onnx", status=1)
    assert "is for --detector yunet" in run("folders", ".", "--model", "model.onnx", "--detector", "haar", status=2)
