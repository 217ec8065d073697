from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from skimage import data

from analysis.images import detectors, faces
from analysis.images.detectors import Haar, Square, widen
from analysis.images.faces import BadImage, decode

NOSE = (124, 125)
HAAR = Haar()


def find(image):
    return detectors.find(image, HAAR)


def cut(file, out):
    return faces.cut(file, out, HAAR, {})


def assert_is_her_face(squares, scale=1):
    ((left, top, side),) = squares
    assert (left + side / 2, top + side / 2) == pytest.approx(np.multiply(NOSE, scale), abs=15 * scale)
    assert 90 * scale < side < 135 * scale


def test_a_real_face_is_cut_out_as_a_square(portrait, tmp_path):
    assert_is_her_face(find(portrait))
    portrait.save(tmp_path / "photo.jpg", comment="taken at home")
    (crop,) = cut(tmp_path / "photo.jpg", tmp_path / "out").crops
    with Image.open(tmp_path / "out" / crop.path) as face:
        assert face.size == (256, 256)
        assert "comment" not in face.info
        assert len(find(face)) == 1


def test_every_face_of_a_group_is_found(portrait):
    group = Image.new("RGB", (3 * 256, 240))
    for place in range(3):
        group.paste(portrait, (place * 256, 0))
    assert [(face.left + face.side // 2) // 256 for face in find(group)] == [0, 1, 2]


def test_small_faces_are_found_once_each_and_other_things_never():
    """scikit-image has 100 faces from Labeled Faces in the Wild, then 100 patches of background."""
    patches = (Image.fromarray((255 * each).astype(np.uint8)).resize((100, 100)) for each in data.lfw_subset())
    counts = [len(find(ImageOps.expand(patch, 25, 128))) for patch in patches]
    assert sum(counts[:100]) >= 95
    assert max(counts) == 1
    assert sum(counts[100:]) == 0


def test_coins_are_not_faces():
    assert find(Image.fromarray(data.coins())) == []


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("L", "PNG"), ("P", "GIF"), ("RGB", "WEBP"), ("RGB", "AVIF"), ("RGB", "BMP"), ("RGB", "TIFF")],
)
def test_the_format_is_judged_by_content(portrait, tmp_path, mode, kind):
    portrait.convert(mode).save(tmp_path / "photo.jfif", kind)
    assert_is_her_face(find(decode(tmp_path / "photo.jfif")))


def test_a_photograph_is_turned_upright(portrait, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    portrait.rotate(90, expand=True).save(tmp_path / "photo.jpg", exif=exif)
    assert_is_her_face(find(decode(tmp_path / "photo.jpg")))


@pytest.mark.parametrize("name", ["two-colours.heic", "two-colours-turned.heic"])
def test_a_heic_photograph_is_read_upright(name):
    image = decode(Path(__file__).parents[2] / "files" / name)
    assert image.size == (120, 80)
    assert image.getpixel((2, 2)) == pytest.approx((200, 30, 30), abs=5)
    assert image.getpixel((117, 2)) == pytest.approx((30, 30, 200), abs=5)


def test_a_large_photograph_is_searched_at_the_working_size(portrait, tmp_path):
    portrait.resize((2560, 2400)).save(tmp_path / "photo.jpg")
    assert decode(tmp_path / "photo.jpg").size == (1280, 1200)


def test_sixteen_bits_and_transparency_keep_their_look(tmp_path):
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "grey.png")
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert decode(tmp_path / "grey.png").getpixel((0, 0)) == (128, 128, 128)
    assert decode(tmp_path / "clear.png").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_000, 14_000])
def test_an_enormous_image_is_refused(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "huge.png")
    with pytest.raises(BadImage, match="more than 80 megapixels"):
        decode(tmp_path / "huge.png")


def test_a_second_run_reuses_crops_and_replaces_lost_ones(portrait, tmp_path):
    portrait.save(tmp_path / "photo.png")
    first = cut(tmp_path / "photo.png", tmp_path)
    crop = tmp_path / first.crops[0].path
    written = crop.stat().st_ino
    assert cut(tmp_path / "photo.png", tmp_path) == first
    assert crop.stat().st_ino == written
    crop.unlink()
    assert cut(tmp_path / "photo.png", tmp_path) == first
    assert crop.exists()


@given(st.data(), st.integers(24, 500), st.integers(24, 500))
def test_a_widened_square_holds_the_face_and_stays_inside_the_image(draws, width, height):
    side = draws.draw(st.integers(24, min(width, height)))
    face = Square(draws.draw(st.integers(0, width - side)), draws.draw(st.integers(0, height - side)), side)
    wide = widen(face, width, height)
    assert 0 <= wide.left <= face.left <= face.left + side <= wide.left + wide.side <= width
    assert 0 <= wide.top <= face.top <= face.top + side <= wide.top + wide.side <= height
