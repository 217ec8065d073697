"""The bundled study with a video, from its link to its report."""

import io
import wave

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from experiment.simulation.rehearsal import rehearse
from tests.browser.reporting import report
from tests.recordings import write_recording
from tests.studies import write_example, write_timeline


def tones_in(file):
    with wave.open(io.BytesIO(file)) as sound:
        levels = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    return int((np.diff(np.flatnonzero(abs(levels) > 1000)) > 1000).sum()) + 1


def test_a_clip_must_be_played_through_and_is_exported(serve, new_page, tmp_path):
    lab = serve(study=write_example(tmp_path, "video", {"accent": "#7a1f3d"})).rehearsal()
    ann = lab.participant().arrive()
    page = ann.page
    expect(page.locator("button.primary")).to_have_css("background-color", "rgb(122, 31, 61)")
    expect(page.locator("audio")).to_have_js_property("duration", 4.2)
    assert not Axe().run(page).response["violations"]
    tones = tones_in(page.request.get(page.locator("audio").evaluate("audio => audio.src")).body())
    page.get_by_label(str(tones), exact=True).check()
    ann.submit()

    video = ann.go_to("watch").page.locator("video")
    expect(page.locator("track")).to_have_js_property("readyState", 2)  # loaded
    page.locator("button.primary").click()
    expect(page.locator("#error-played")).to_contain_text("to its end first")
    video.evaluate("video => new Promise(done => { video.onseeked = done; video.currentTime = 2.9 })")
    expect(video).to_have_js_property("currentTime", 0)
    video.press("Space")
    expect(video).to_have_js_property("ended", True, timeout=20_000)
    page.reload()
    ann.submit()
    page.get_by_label("How many seconds").fill("4")
    ann.submit()

    (row,) = lab.table("shown")
    assert (float(row["played_seconds"]), row["speed"]) == (pytest.approx(3, abs=0.2), row["condition"])
    assert row["stalls"].isdigit()
    rehearse(lab.app, 7, seed=1, dropout=0)
    assert report(lab, new_page())["flag.any"]["n"] == "8"


def test_audio_shows_its_captions_and_loads_again_after_a_failure(serve, tmp_path):
    write_recording(tmp_path / "talk.mp3", 20, video=None, sound="mp3")
    (tmp_path / "talk.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:20.000\n<v Ann>Fish &amp; chips\n")
    steps = {"listen": {"kind": "text", "text": '![A talk](talk.mp3 "talk.vtt")'}}
    ann = serve(study=write_timeline(tmp_path, steps=steps)).participant().arrive()
    page = ann.page
    page.route("**/*.mp3", lambda route: route.abort())
    page.get_by_text("I will read the captions").click()
    ann.leave("Sound_check")
    ann.go_to("listen")
    expect(page.get_by_text("could not be loaded")).to_be_visible()
    page.unroute("**/*.mp3")
    page.get_by_role("button", name="Try again").click()
    page.locator("audio").evaluate("audio => audio.play()")
    expect(page.locator(".captions")).to_have_text("Fish & chips")
