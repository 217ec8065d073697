import httpx
import pytest

from analysis.images import wikimedia
from analysis.images.download import download
from analysis.images.web import Manners

COMMONS = "https://upload.wikimedia.org/wikipedia/commons"


@pytest.mark.parametrize(
    ("original", "thumbnail"),
    [
        ("a/a5/Poet.JPG?utm_source=x", "a/a5/Poet.JPG/1280px-Poet.JPG"),
        ("0/0c/Caf%C3%A9_%3F_(1.2).png", "0/0c/Caf%C3%A9_%3F_(1.2).png/1280px-Caf%C3%A9_%3F_(1.2).png"),
        ("a/a5/Poet.svg", "a/a5/Poet.svg/1280px-Poet.svg.png"),
        ("a/a5/Poet.tif", "a/a5/Poet.tif/lossy-page1-1280px-Poet.tif.jpg"),
    ],
)
def test_an_original_has_its_thumbnail(original, thumbnail):
    assert str(wikimedia.thumbnails(httpx.URL(f"{COMMONS}/{original}"))[0]) == f"{COMMONS}/thumb/{thumbnail}"


@pytest.mark.parametrize("url", [f"{COMMONS}/thumb/a/a5/P.jpg/500px-P.jpg", "https://example.org/w/c/a/a5/P.jpg"])
def test_other_urls_are_left_alone(url):
    assert wikimedia.thumbnails(httpx.URL(url)) == []


def test_the_widest_thumbnail_is_fetched_and_never_the_original(site, tmp_path, monkeypatch):
    original, folder = "/wikipedia/en/a/a5/P.jpg", "/wikipedia/en/thumb/a/a5/P.jpg"
    monkeypatch.setattr(wikimedia, "HOST", "127.0.0.1")
    site.routes |= {original: b"large", f"{folder}/1280px-P.jpg": (400, {}, b""), f"{folder}/500px-P.jpg": b"small"}
    for _ in range(2):
        (file,) = download([site.url + original], tmp_path, Manners(delay=0)).values()
        assert file.read_bytes() == b"small"
    assert site.asked == [f"{folder}/{width}px-P.jpg" for width in (1280, 960, 500)]


def test_an_original_from_an_earlier_run_is_kept_and_with_it_its_faces(site, tmp_path, monkeypatch):
    site.routes["/wikipedia/en/a/a5/P.jpg"] = b"large"
    urls = [f"{site.url}/wikipedia/en/a/a5/P.jpg"]
    before = download(urls, tmp_path, Manners(delay=0))
    monkeypatch.setattr(wikimedia, "HOST", "127.0.0.1")
    assert download(urls, tmp_path, Manners(delay=0)) == before
    assert len(site.asked) == 1
