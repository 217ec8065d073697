import gzip
import os
import subprocess
import sys
import tracemalloc

import pytest
from PIL import Image, ImageOps
from rich.progress import Progress

from analysis.images.wit import from_wit
from tests.analysis.images.running import run

WIT_HEADER = "language\tpage_url\timage_url\tpage_title\tcontext_section_description\n"


def test_folders_give_a_manifest_and_bad_images_are_logged_and_skipped(put, rows, portrait, portrait_jpeg, tmp_path):
    put("photos/astronaut/1.jpg", portrait_jpeg)
    put("photos/astronaut/2.jpg", portrait_jpeg[:2000])
    put("photos/astronaut/3.jpg", "<html>")
    put("photos/astronaut/4.png", Image.new("RGB", (100, 100)))
    put("photos/astronaut/10.jpg", portrait_jpeg)
    put("photos/astronaut/more/11.png", ImageOps.mirror(portrait))
    put("photos/astronaut/.DS_Store", "")
    put("photos/=pilot/1.jpg", portrait_jpeg)
    put("photos/poet/1.jpg", "")
    put("photos/loose.jpg", portrait_jpeg)
    output = run("folders", "photos")

    faces, categories, paths = zip(*rows("manifest.csv", "face", "category", "path"), strict=True)
    assert categories == ("'=pilot", "astronaut", "astronaut")
    assert len(set(faces)) == 3
    assert all((tmp_path / "faces" / path).is_file() for path in paths)
    assert "astronaut" not in "".join(faces + paths)
    assert [(count, reason[:13]) for count, reason in rows("images.csv", "faces", "skipped")] == [
        ("1", ""),
        ("1", ""),
        ("", "damaged image"),
        ("", "not an image "),
        ("0", ""),
        ("", "a copy of pho"),
        ("1", ""),
        ("", "not an image "),
    ]
    for message in ("8 listed, 4 skipped, 3 with a face", "loose.jpg", "No face for: poet", "astronaut/2.jpg"):
        assert message in output


def test_a_face_keeps_its_id_when_images_are_added_or_renamed(put, rows, portrait, portrait_jpeg):
    photo = put("photos/poet/5.jpg", portrait_jpeg)
    run("folders", "photos")
    before = rows("manifest.csv", "face", "path")
    photo.rename(photo.with_name("6.jpg"))
    put("photos/poet/1.png", ImageOps.mirror(portrait))
    run("folders", "photos")
    assert rows("manifest.csv", "face", "path")[1:] == before


def test_the_limit_counts_in_natural_order_over_all_spellings_of_a_category(put, rows, portrait_jpeg):
    for name in ("Art Teacher/10.jpg", "Art Teacher/9.jpg", "Art Teacher/1.jpg", "art_teacher/1.jpg"):
        put(f"photos/{name}", portrait_jpeg)
    run("folders", "photos", "--limit", "2")
    assert rows("images.csv", "source") == [("photos/Art Teacher/1.jpg",), ("photos/Art Teacher/9.jpg",)]


def test_an_underscore_in_a_folders_name_is_a_space(put, rows, portrait_jpeg):
    put("photos/piano_player/1.jpg", portrait_jpeg)
    run("folders", "photos")
    assert rows("manifest.csv", "category") == [("piano player",)]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_is_no_obstacle(put, rows, portrait_jpeg):
    put(os.fsdecode(b"photos/poet/caf\xe9.jpg"), portrait_jpeg)
    run("folders", "photos")
    assert rows("manifest.csv", "category") == [("poet",)]


def test_mistakes_with_folders_are_named(put, portrait_jpeg, tmp_path):
    put("photos/1.jpg", portrait_jpeg)
    assert "a folder for each category" in run("folders", "photos", status=1)
    assert "Give another --out" in run("folders", "photos", "--out", "photos/faces", status=2)
    put("photos/poet/1.jpg", "")
    assert "No face was found" in run("folders", "photos", status=1)
    assert not (tmp_path / "faces" / "manifest.csv").exists()


def test_a_table_of_urls_is_downloaded_once(put, rows, site, portrait_jpeg):
    site.routes["/a"] = site.routes["/same"] = portrait_jpeg
    lines = [("poet", "a"), ("Poet", "a"), ("poet", "same"), ("poet", "gone"), ("singer", "a")]
    put("urls.csv", "\ufeffCategory;URL\r\n" + "".join(f"{name};{site.url}/{path}\r\n" for name, path in lines))
    output = run("urls", "urls.csv", "--delay", "0", "--contact", "Zoë\r\nzoe@example.org")
    assert "Pooled with another spelling of the same category: Poet." in output
    assert rows("manifest.csv", "category") == [("poet",), ("singer",)]
    assert rows("images.csv", "skipped") == [("",), (f"a copy of {site.url}/a",), ("HTTP 404",), ("",)]
    assert site.asked == ["/a", "/same", "/gone"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("category,link\npoet,a\n", "no column 'url'"),
        ("category,url\n", "lists no URLs"),
        ("category,url\npoet,a\n,b\n", "row 3, column 'category': is empty"),
    ],
)
def test_mistakes_in_a_table_of_urls_are_named(put, table, message):
    put("urls.csv", table)
    assert message in run("urls", "urls.csv", status=1)


@pytest.mark.parametrize(
    ("ranks", "expected"), [(("7", "3"), "3"), (("7", ""), "1"), (("top", "3"), "1"), (("1", "0"), "1")]
)
def test_a_copy_counts_at_its_best_rank_and_odd_ranks_give_way(put, rows, site, portrait_jpeg, ranks, expected):
    site.routes["/a"] = site.routes["/b"] = portrait_jpeg
    put("urls.csv", f"category,url,rank\npoet,{site.url}/a,{ranks[0]}\npoet,{site.url}/b,{ranks[1]}\n")
    assert ("rows' order is used" in run("urls", "urls.csv", "--delay", "0")) == (expected == "1")
    assert rows("manifest.csv", "rank") == [(expected,)]


def test_wit_gives_the_images_of_pages_named_for_a_category(put, rows, site, portrait_jpeg):
    site.routes["/a"] = site.routes["/b"] = portrait_jpeg
    long_text = '"A ""poet""\twrites.\n' + "x" * 200_000 + '"'
    first = f"EN\t\t{site.url}/a\tPoet\t{long_text}\nde\t\t{site.url}/de\tPoet\t\nen\t\t{site.url}/c\tPoetry\t\n"
    put("1.tsv.gz", gzip.compress((WIT_HEADER + first).encode()))
    put("2.tsv", f"{WIT_HEADER}en\t\t{site.url}/b\tEditor-in-chief\t\nen\t\t{site.url}/a\tPoet\t\n")
    put("categories.txt", "poet\neditor in chief\nharpist\n")
    output = run("wit", "1.tsv.gz", "2.tsv", "--categories", "categories.txt", "--language", "En", "--delay", "0")
    assert "No page for 1 of 3 categories: harpist" in output
    manifest = rows("manifest.csv", "category", "face")
    assert [category for category, _ in manifest] == ["poet", "editor in chief"]

    run("urls", "faces/wit_urls.csv", "--delay", "0")
    assert rows("manifest.csv", "category", "face") == manifest
    assert site.asked == ["/a", "/b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(WIT_HEADER.encode() * 9, mtime=0)[:-12], "is cut short"),
        (b"<html>", "is damaged"),
        (gzip.compress(b"category,url\n", mtime=0), "its header lacks language, page_title, image_url"),
        (gzip.compress(WIT_HEADER.encode() + b"en\tPoet\n", mtime=0), "line 2: 2 cells, not 5"),
        (gzip.compress(WIT_HEADER.encode(), mtime=0), "No page in the language 'en'"),
    ],
    ids=["truncated", "not gzip", "other table", "short row", "no match"],
)
def test_a_bad_wit_file_is_named(put, content, message):
    put("wit.tsv.gz", content)
    put("categories.txt", "poet\n")
    assert message in run("wit", "wit.tsv.gz", "--categories", "categories.txt", status=1)


def test_wit_is_streamed(put):
    text = WIT_HEADER + f"en\t\tu\tOther\t{'x' * 2000}\n" * 5000 + "en\t\tu\tPoet\t\n"
    file = put("wit.tsv.gz", gzip.compress(text.encode()))
    tracemalloc.start()
    try:
        assert from_wit([file], ["poet"], "en", Progress(disable=True)) == [("poet", "u", 0)]
        assert tracemalloc.get_traced_memory()[1] < len(text) / 5
    finally:
        tracemalloc.stop()


def test_without_the_extra_the_command_says_how_to_get_it():
    hide = "import runpy, sys; sys.modules['cv2'] = None; runpy.run_module('analysis.images', run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", hide], capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert 'pip install ".[images]"' in result.stderr
