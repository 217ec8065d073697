"""Pictures, recordings and tables in a study: what `check` refuses, what is served, and what is exported."""

import io
import json
import re
from dataclasses import replace
from random import Random

import av
import pytest
from PIL import Image, PngImagePlugin

from experiment.common.drawings import prepare_picture
from experiment.common.images import prepare_image
from experiment.common.recordings import copy_recording, format_of, prepare_captions
from experiment.design.cautions import cautions
from experiment.design.loading import read_study
from experiment.operations.installing import install
from experiment.settings import Settings
from experiment.simulation.rehearsal import rehearse
from experiment.spec import StudyError
from experiment.spec.markup import fill_markdown
from experiment.storage.site import installed
from experiment.storage.store import FileStore
from tests.lab import read_csv
from tests.pictures import saved
from tests.recordings import SECRET, write_recording
from tests.server import run
from tests.studies import write_timeline

SRT = f"\ufeff{SECRET}\r\n00:00:00,000 --> 00:00:01,000\r\nGrüße\r\n\r\nNOTE {SECRET}\r\n"
WATCH = {"stimuli": {"clips": {"file": "clips.csv"}}}


def drawing(mode="RGBA"):
    picture = Image.new(mode, (40, 30), (200, 0, 0, 0)[: len(mode)])
    picture.paste((0, 0, 255, 255)[: len(mode)], (10, 10, 11, 20))
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Title", SECRET)
    return picture, saved(picture, "PNG", pnginfo=notes)


def text(words):
    return {"steps": {"page": {"kind": "text", "text": words}}}


def watch(**keys):
    return WATCH | {"steps": {"watch": {"kind": "show", "stimuli": "clips", **keys}}}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / f"{SECRET} (1).png").write_bytes(drawing()[1])
    write_recording(tmp_path / f"{SECRET}.mp4", 2)
    (tmp_path / "words.srt").write_bytes(SRT.encode())
    (tmp_path / "clips.csv").write_text(f"id,video,captions\nonly,{SECRET}.mp4,words.srt\n")
    return tmp_path


def sources(visitor):
    return re.findall(r'src="(/media/[^"]+)"', visitor.page.html)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_drawing_keeps_every_pixel_and_no_metadata(mode):
    picture, file = drawing(mode)
    prepared = prepare_picture(file)
    assert Image.open(io.BytesIO(prepared)).tobytes() == picture.tobytes()
    assert SECRET.encode() not in prepared


def test_a_photograph_is_a_jpeg_even_from_a_png():
    noise = Image.frombytes("RGB", (250, 200), Random(0).randbytes(150_000)).resize((1000, 800))
    assert {prepare_picture(saved(noise, kind))[:2] for kind in ("PNG", "JPEG")} == {b"\xff\xd8"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.MOV", {"turned": 90}),
        ("a.m4a", {"video": None}),
        ("a.mp3", {"video": None, "sound": "mp3"}),
        ("a.wav", {"video": None, "sound": "pcm_s16le"}),
    ],
)
def test_a_copy_plays_the_same_without_metadata(tmp_path, name, options):
    source, copy = write_recording(tmp_path / name, 2, **options), tmp_path / f"copy{format_of(name).suffix}"
    probe = copy_recording(source, format_of(name), copy)
    assert probe == (pytest.approx(2, abs=0.15), True, "turned" in options)
    assert (SECRET.encode() in source.read_bytes(), SECRET.encode() in copy.read_bytes()) == (True, False)
    with av.open(str(copy)) as file:
        assert sum(frame.samples for frame in file.decode(audio=0)) == pytest.approx(32_000, rel=0.1)
    if probe.has_video:
        with av.open(str(copy)) as file:
            assert [frame.rotation for frame in file.decode(video=0)] == [90] * 20
        assert copy.read_bytes().index(b"moov") < copy.read_bytes().index(b"mdat")


def test_captions_keep_only_their_times_and_words(folder):
    assert prepare_captions(folder / "words.srt").decode() == "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\nGrüße\n\n"


def test_check_names_each_file_that_a_browser_cannot_play(folder):
    write_recording(folder / "old.mp4", video="mpeg4")
    write_recording(folder / "rich.mp4", pixels="yuv444p")
    copy_recording(write_recording(folder / "long.mp4", 20), format_of("a.mp4"), folder / "cut.mp4")
    (folder / "cut.mp4").write_bytes((folder / "cut.mp4").read_bytes()[:30_000])
    for name in ("junk.mp3", "web.webm", "junk.vtt"):
        (folder / name).write_text("#EXTM3U\nlong.mp4\n")
    causes = {"old.mp4": "in mpeg4", "rich.mp4": "yuv444p", "cut.mp4": "cut short|damaged", "junk.mp3": "damaged"}
    causes |= {"web.webm": "this kind of file", "gone.wav": "No such file", "../out.mp4": "outside the study's"}
    with pytest.raises(StudyError) as refusal:
        read_study(write_timeline(folder, **text(" ".join(f'![a]({name} "junk.vtt")' for name in causes))))
    for name, cause in (causes | {"junk.vtt": "no captions"}).items():
        assert re.search(rf"steps.page.text.* {name}: .*({cause})", str(refusal.value))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (text('<video src="a.mp4" controls></video>'), r"steps.page.text.*<video.* is HTML"),
        (text("![a](https://example.org/a.png)"), r"steps.page.text.*address outside the study"),
        (text("Hi") | {"accent": "#ffcc00"}, r"accent.*too light.*#\w{6} is the same colour"),
        (text("Hi") | {"accent": "red; }"}, r"accent.*six digits"),
        (text("Hi") | {"logo": "none.png"}, r"logo.*none.png"),
        (text("Hi") | {"recordings": {}}, r"recordings.*no such key"),
    ],
)
def test_check_names_a_mistake_at_its_key(tmp_path, keys, message):
    with pytest.raises(StudyError, match=message):
        read_study(write_timeline(tmp_path, **keys))


def test_what_only_looks_like_html_or_a_picture_is_text(tmp_path):
    words = "Type <your name>, `<b>`, \\<i> or `![a](b.png)`, if a <b and c> d."
    assert not read_study(write_timeline(tmp_path, **text(words))).pictures


def test_a_study_that_was_stored_without_a_picture_still_links_to_it():
    html = fill_markdown("![a](https://example.org/a.png)", {}, lambda _: None)
    assert html == '<p>!<a href="https://example.org/a.png">a</a></p>\n'


def test_a_column_named_video_is_still_an_attribute_beside_texts(folder):
    (folder / "clips.csv").write_text("id,text,video,stalls\na,Hello,a.mp4,2\n")
    study = read_study(write_timeline(folder, **watch())).study
    assert study.stimuli["clips"].attributes == ["video", "stalls"]
    assert "video is not played" in str(*cautions(study))
    with pytest.raises(StudyError, match=r"must_play.*no audio or video"):
        read_study(write_timeline(folder, **watch(must_play=True)))


def test_pictures_in_texts_and_options_tell_no_name(folder, make_lab):
    picture = f"![A {{contact}} line]({SECRET} (1).png)"
    (folder / "ü's.png").write_bytes(saved(format="PNG"))
    options = [picture, "![Other](ü's.png)"]
    questions = {"which": {"kind": "choice", "prompt": f"Like {picture}?", "options": options}}
    questions["why"] = {"kind": "text", "prompt": "Why?", "when": f'page.which == "{options[1]}"'}
    page = {"kind": "questions", "questions": list(questions), "text": f"| a | b |\n| - | -: |\n| {picture} | 2 |"}
    keys = {"logo": "ü's.png", "accent": "#7A1F3D", "text": {"consent": picture}}
    lab = make_lab(study=write_timeline(folder, questions=questions, steps={"page": page}, **keys))
    ann = lab.visitor().arrive()
    assert ann.get(sources(ann)[1]).content == prepare_picture(drawing()[1])
    assert "--accent: #7a1f3d" in ann.get(re.search(r"/media/colours/[^\"]+", ann.page.html)[0]).text
    html = ann.go_to("page").page.html
    assert (SECRET in html, "s.png" in html, "style=" in html) == (False, False, False)
    assert (html.count('alt="A the test team line"'), '<td class="right">2' in html) == (3, True)
    first, second = (each for each in ann.page.inputs if each.get("type") == "radio")
    assert html.count(second["value"]) > 1  # also in the condition
    ann.post({first["name"]: first["value"]})
    assert [row["answer"] for row in read_csv(lab.export() / "answers.csv")] == [picture]


def test_a_running_study_keeps_its_pictures_as_jpeg_and_may_get_a_logo(folder, make_lab):
    (folder / "clips.csv").write_text(f"id,picture\na,{SECRET} (1).png\n")
    lab, file = make_lab(study=(path := write_timeline(folder, **watch()))), read_study(path)
    with lab.app.app_context():
        install(replace(file, hash="earlier", pictures=dict.fromkeys(file.pictures, prepare_image(drawing()[1]).jpeg)))
        before = installed().pictures
    lab.visitor().go_to("watch")
    (folder / "logo.png").write_bytes(saved(format="PNG"))
    with make_lab(study=write_timeline(folder, **watch(text="New words"), logo="logo.png")).app.app_context():
        assert before.items() < installed().pictures.items()


@pytest.mark.services
def test_a_recording_is_served_in_ranges_and_must_be_played(folder, make_lab):
    lab = make_lab(study=write_timeline(folder, **watch(must_play=True)))
    lab.rehearsal()
    ann = lab.visitor().wait(0).go_to("watch")
    video, captions = sources(ann)
    whole = ann.get(video)
    assert SECRET not in f"{ann.page.html}{whole.headers}{whole.content}{ann.get(captions).text}"
    size = len(whole.content)
    for asked, part in {
        "0-1": slice(2),
        "100-": slice(100, None),
        "-9": slice(-9, None),
        "5-99999": slice(5, None),
    }.items():
        reply = ann.client.get(video, headers={"Range": f"bytes={asked}"})
        start, end, _ = part.indices(size)
        assert (reply.status_code, reply.content) == (206, whole.content[part])
        assert reply.headers["Content-Range"] == f"bytes {start}-{end - 1}/{size}"
    assert ann.client.get(video, headers={"Range": f"bytes={size}-"}).status_code == 416
    assert ann.client.get(f"/media/{SECRET}.mp4").status_code == 404

    page, played = ann.page, json.dumps({"seconds": 99, "stalls": 3, "finished": True})
    assert ann.post({"played_1": played}).status_code == 422  # sooner than it can have been played
    for report in ("", "{", json.dumps({"seconds": 1})):
        assert ann.wait(0.01).post({"played_1": report}, page=page).status_code == 422
    ann.post({"played_1": played}, page=page)
    (row,) = read_csv(lab.export() / "shown.csv")
    assert (float(row["played_seconds"]), row["stalls"]) == (pytest.approx(2, abs=0.1), "3")


@pytest.mark.services
def test_the_store_takes_and_gives_a_large_file_in_pieces(fresh_settings):
    store, data = FileStore(fresh_settings.uploads), Random(0).randbytes(11 * 2**20)
    store.put("study/large", io.BytesIO(data))
    pieces = list(store.pieces("study/large"))
    assert (b"".join(pieces) == data, max(map(len, pieces))) == (True, 2**19)
    assert b"".join(store.pieces("study/large", 7, 2**20)) == data[7 : 2**20]


@pytest.mark.parametrize("captions", ["words.srt", ""])
def test_the_sound_check_takes_the_right_count_or_captions_if_there_are_any(folder, make_lab, captions):
    (folder / "clips.csv").write_text(f"id,video,captions\nonly,{SECRET}.mp4,{captions}\n")
    lab = make_lab(study=write_timeline(folder, **watch()))
    ann, bob = lab.visitor().arrive(), lab.visitor("bob").arrive()
    ann.post({"step": "consent", "choice": "agree"})
    assert (ann.page.step, ann.post({"tones": "6"}).status_code) == ("Sound_check", 422)
    ann.post({"choice": "captions"})
    assert ann.page.step == ("consent" if captions else "Sound_check")
    bob.post({"choice": "missing"})
    assert (bob.notice, bob.page.text_of("#code")) == ("no_sound", "CODE-wrong_device")


def test_only_a_wave_with_sound_has_the_check_and_simulated_people_pass_it(folder, make_lab):
    write_recording(folder / "silent.mp4", sound=None)
    steps = text("![A clip](silent.mp4)")["steps"] | watch(must_play=True)["steps"]
    waves = [{"timeline": ["watch"], "code": "LATER"}]
    lab = make_lab(study=write_timeline(folder, **WATCH, steps=steps, timeline=["page"], waves=waves))
    rehearse(lab.app, 4, seed=1)
    assert {(row["wave"], row["stalls"]) for row in read_csv(lab.export() / "shown.csv")} == {("2", "0")}
    ann = lab.visitor().wait(0).arrive()
    assert ann.page.step == "consent"
    ann.go_to("finished").wait(80).get("/follow-up", **ann.person.link(2))
    assert ann.page.step == "Sound_check-0-2"


@pytest.mark.services
def test_a_backup_has_the_recording_and_a_restore_gives_it_back(folder, make_lab):
    write_recording(folder / "long.wav", 200, video=None, sound="pcm_s16le")
    lab = make_lab(study=write_timeline(folder, **text("![A tone](long.wav)")))
    restored = Settings(data=folder / "restored")
    assert run(lab.settings, "backup", folder / "backup.zip").exit_code == 0
    assert run(restored, "restore", folder / "backup.zip").exit_code == 0
    stores = [FileStore(settings.uploads) for settings in (lab.settings, restored)]
    first, second = (store.get(*store.keys("study")) for store in stores)
    assert (first == second, len(first) > 6_400_000) == (True, True)
