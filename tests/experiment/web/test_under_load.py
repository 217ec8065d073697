"""What a real server does with requests that are too large or very slow, and how its workers queue them."""

import io
import signal
import socket
import struct
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from PIL import Image

from experiment.common import images
from experiment.common.locks import machine_lock
from experiment.common.refusals import BadAnswer
from experiment.design.loading import read_study
from experiment.settings import Settings
from experiment.web.app import MAX_REQUEST_BYTES
from tests.pictures import saved, shows_two_colours, two_colours
from tests.server import serving
from tests.studies import only, write_study
from tests.wire import Post, person_at

# What the two ends' sockets may hold before the server has read any of it.
IN_FLIGHT = 16 * 2**20
PICTURE = {"image": ("image", saved())}


@pytest.fixture(scope="module")
def arrive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    settings = Settings(data=folder / "data", study=write_study(folder, only("images")))
    study = read_study(settings.study).study
    with serving(settings) as url:
        yield lambda step, name: person_at(step, url, study, name)


def step_of(person):
    return person.browser.open("/study").step


@pytest.mark.parametrize(("files", "length"), [(PICTURE, MAX_REQUEST_BYTES + 1), (None, 2**20 + 1)])
def test_a_request_that_says_it_is_too_large_is_refused_before_its_body(arrive, files, length):
    person, page = arrive("upload", f"says-{length}")
    assert Post(person, page, files=files, length=length).status() == 413
    assert step_of(person) == page.step


def test_an_endless_chunked_file_is_refused_at_the_limit(arrive):
    person, page = arrive("upload", "endless-file")
    post = Post(person, page, files=PICTURE, chunked=True)
    post.send(post.body[: post.body.rindex(b"\r\n--")])
    assert post.flood(4 * MAX_REQUEST_BYTES) < MAX_REQUEST_BYTES + IN_FLIGHT
    assert post.status() == 413
    assert step_of(person) == page.step


def test_an_endless_chunked_form_is_refused_and_not_cut_short(arrive):
    person, page = arrive("rating", "endless-form")
    post = Post(person, page, {"answer_rating": "0.5", "more": ""}, chunked=True)
    post.send(post.body)
    assert post.flood(4 * MAX_REQUEST_BYTES) < 2**20 + IN_FLIGHT
    assert post.status() == 413
    assert step_of(person) == page.step


@pytest.mark.parametrize(
    ("step", "fields", "files", "following"),
    [("upload", None, PICTURE, "upload-1-1"), ("rating", {"answer_rating": "0.5"}, None, "upload-2-1")],
)
def test_a_chunked_answer_within_the_limits_is_taken(arrive, step, fields, files, following):
    person, page = arrive(step, f"chunked-{step}")
    post = Post(person, page, fields, files, chunked=True)
    for piece in (post.body[:50], post.body[50:], b""):
        post.send(piece)
    assert (post.status(), step_of(person)) == (200, following)


def test_an_answer_that_is_cut_short_is_not_taken(arrive):
    person, page = arrive("rating", "cut-short")
    post = Post(person, page, {"answer_rating": "0.55"})
    post.send(post.body[:-1])
    post.socket.shutdown(socket.SHUT_WR)
    assert (post.status(), step_of(person)) == (400, page.step)


def test_a_hundred_stalled_uploads_hold_up_nobody_and_count_once(arrive):
    slow, page = arrive("upload", "slow")
    posts = [Post(slow, page, files=PICTURE) for _ in range(100)]
    for post in posts:
        post.send(post.body[:-100])
    other, other_page = arrive("rating", "other")
    assert "CODE-finished" in other.carry_on(other_page).html
    for post in posts:
        post.send(post.body[-100:])
    assert sorted(post.status() for post in posts) == [200] + [409] * 99


def test_a_silent_upload_is_given_up_and_can_be_sent_again(fresh_settings, tmp_path):
    impatient = tmp_path / "impatient"
    impatient.write_text(
        f"#!{sys.executable}\nfrom experiment import cli\nfrom experiment.operations import gunicorn_server\n"
        "gunicorn_server.SILENCE_SECONDS = 1\ncli.main()\n"
    )
    impatient.chmod(0o700)
    settings = replace(fresh_settings, study=write_study(tmp_path, only("images")))
    with serving(settings, command=impatient) as url:
        person, page = person_at("upload", url, read_study(settings.study).study, "ann")
        post = Post(person, page, files=PICTURE)
        post.send(post.body[:-100])
        assert post.status() == 400
        assert person.answer(page).step == "upload-1-1"


def test_a_large_picture_is_queued_and_an_ordinary_one_does_not():
    with ThreadPoolExecutor(3) as pool:
        with machine_lock(Path(images.__file__), 30):
            large = [pool.submit(images.prepare_image, io.BytesIO(saved(two_colours((3300, 2001))))) for _ in range(3)]
            assert shows_two_colours(images.prepare_image(saved()).jpeg)
            with pytest.raises(TimeoutError):
                large[0].result(0.5)
        assert all(shows_two_colours(each.result().jpeg) for each in large)


def test_shrinking_in_strips_leaves_no_seams():
    grey = Image.new("RGBA", (4801, 1001), (0, 0, 0, 127))
    stored = Image.open(io.BytesIO(images.prepare_image(saved(grey, "PNG")).jpeg))
    assert stored.size == (1600, 334)
    assert all(126 <= darkest <= lightest <= 130 for darkest, lightest in stored.getextrema())


def test_a_huge_picture_inside_an_icon_is_refused_before_it_is_decoded():
    png = saved(format="PNG")
    header = b"IHDR" + struct.pack(">II", 8000, 8000) + png[24:29]
    png = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    icon = struct.pack("<3H4B2H2I", 0, 1, 1, 16, 16, 0, 0, 1, 32, len(png), 22) + png
    with pytest.raises(BadAnswer) as caught:
        images.prepare_image(icon)
    assert caught.value.key == "error_image_pixels"


def test_the_lock_keeps_out_another_process_until_its_holder_is_killed(tmp_path):
    script = (
        "import sys, pathlib; from experiment.common.locks import machine_lock\n"
        "with machine_lock(pathlib.Path(sys.argv[1]), 30): print(flush=True); input()"
    )
    entered = threading.Event()

    def enter():
        with machine_lock(tmp_path, 30):
            entered.set()

    with Popen([sys.executable, "-c", script, tmp_path], stdin=PIPE, stdout=PIPE) as holder:
        holder.stdout.readline()
        threading.Thread(target=enter).start()
        assert not entered.wait(0.3)
        holder.send_signal(signal.SIGKILL)
        assert entered.wait(30)
