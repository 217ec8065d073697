"""gensim's real downloader, pointed at a folder that is laid out like its site."""

import hashlib
import json
import shutil

import pytest

from analysis.text.downloads import locate_vectors
from analysis.text.formats import VectorError
from analysis.text.vectors import read_vectors
from tests.analysis.text.files import PEOPLE, write

downloader = pytest.importorskip("gensim.downloader", reason="gensim has no build for Python 3.14")


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "tiny-3").mkdir(parents=True)
    (site / "tiny-3" / "__init__.py").write_text("raise SystemExit('the downloaded loader was run')")
    data = write(site / "tiny-3" / "tiny-3.gz", PEOPLE, zipped=True).read_bytes()
    model = {"file_name": "tiny-3.gz", "parts": 1, "checksum": hashlib.md5(data).hexdigest()}
    listing = {"models": {"tiny-3": model, "__testing_model": {}}, "corpora": {"text8": {}}}
    (site / "list.json").write_text(json.dumps(listing))
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", site.as_uri())
    monkeypatch.setattr(downloader._load_info, "__defaults__", ((site / "list.json").as_uri(), "utf-8"))
    return site


def test_a_name_is_downloaded_once_without_running_its_loader_or_printing_into_the_csv(site, capsys):
    path = locate_vectors("tiny-3")
    assert read_vectors(path, ["nurse"]).word("nurse").tolist() == PEOPLE["nurse"]
    assert capsys.readouterr().out == ""
    shutil.rmtree(site)
    assert locate_vectors("tiny-3") == path


@pytest.mark.parametrize("name", ["tiny-4", "text8", "__testing_model"])
def test_only_vectors_are_downloaded(name):
    with pytest.raises(VectorError, match=r"no vectors by that name. It has: tiny-3\.$"):
        locate_vectors(name)


def test_a_failed_download_is_explained(site):
    (site / "tiny-3" / "tiny-3.gz").write_bytes(b"cut short")
    with pytest.raises(VectorError, match="could not download that name: Checksum"):
        locate_vectors("tiny-3")


def test_a_mistyped_path_is_not_looked_for_online(tmp_path):
    with pytest.raises(VectorError, match=r"There is no file vectors\.bin\.$"):
        locate_vectors("vectors.bin")
    with pytest.raises(VectorError, match="not a regular file"):
        locate_vectors(str(tmp_path))
    assert not (tmp_path / "gensim-data").exists()
