"""Checking that common browsers can play a recording, and copying it without its metadata. It is never held whole."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

MAX_MEGABYTES = 500
MAX_CAPTION_BYTES = 2**20
_ADVICE = "save it as MP4 (H.264 video in 8 bits, AAC sound), MP3 or WAV"
_PICTURE_FORMATS = ("yuv420p", "yuvj420p")
# By how much a whole file's contents may end before the length that it declares.
_SLACK_SECONDS = 1.0
_TIME = r"((?:\d+:)?\d\d:\d\d)[.,](\d{3})"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(.*)")


class Format(NamedTuple):
    """A container as FFmpeg names it, the suffix under which it is served, and the codecs that it may hold."""

    container: str
    suffix: str
    codecs: tuple[str, ...]


_MP4 = Format("mp4", ".mp4", ("h264", "aac", "mp3"))
FORMATS = {
    **dict.fromkeys((".mp4", ".m4v", ".m4a", ".mov"), _MP4),
    ".mp3": Format("mp3", ".mp3", ("mp3",)),
    ".wav": Format("wav", ".wav", ("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le")),
}
_UNPLAYABLE = (
    ".webm",
    ".ogg",
    ".ogv",
    ".oga",
    ".opus",
    ".mkv",
    ".avi",
    ".wmv",
    ".wma",
    ".flac",
    ".aac",
    ".aif",
    ".aiff",
)


class Probe(NamedTuple):
    seconds: float
    has_sound: bool
    has_video: bool


def is_recording(name: str) -> bool:
    """Whether a file's name is that of audio or video, playable or not."""
    return name.lower().endswith((*FORMATS, *_UNPLAYABLE))


def format_of(name: str) -> Format:
    if found := FORMATS.get(Path(name).suffix.lower()):
        return found
    raise ValueError(f"not every common browser plays this kind of file; {_ADVICE}")


def copy_recording(source: Path, kind: Format, target: Path | None = None) -> Probe:
    """Copy the picture and the sound as they are encoded, and nothing else. Without a target, only check that.

    Raises ValueError with the cause.
    """
    import av  # here, since most studies have no recording

    if source.stat().st_size > MAX_MEGABYTES * 2**20:
        raise ValueError(f"it is larger than {MAX_MEGABYTES} MB")
    # With its index in front, an MP4 starts to play before it has all arrived.
    options = {"fflags": "+bitexact"} | ({"movflags": "+faststart"} if target and kind is _MP4 else {})
    try:
        # An open file of a named format, since FFmpeg would also follow a playlist or an address.
        with (
            source.open("rb") as file,
            av.open(file, "r", format=kind.container, metadata_errors="ignore") as given,
            av.open(str(target.resolve() if target else os.devnull), "w", kind.container, options=options) as copy,
        ):
            return _copy(given, copy, kind)
    except av.FFmpegError as error:
        if target and isinstance(error, OSError):
            raise
        raise ValueError(f"it is damaged, or is not what its name says; {_ADVICE}") from None


def _copy(given: Any, copy: Any, kind: Format) -> Probe:
    videos = [each for each in given.streams.video if not each.disposition & each.disposition.attached_pic]
    streams = [*videos[:1], *given.streams.audio[:1]]
    for stream in streams:
        _check_codec(stream, kind)
    copies = {stream.index: copy.add_stream_from_template(stream) for stream in streams}
    undecoded, end = set(copies), 0.0
    for packet in given.demux(streams) if streams else ():
        if packet.stream.index in undecoded and packet.decode():
            undecoded.remove(packet.stream.index)
        if packet.size:
            end = max(end, float(((packet.pts or 0) + (packet.duration or 0)) * packet.time_base))
            packet.stream = copies[packet.stream.index]
            copy.mux(packet)
    if undecoded or not end:
        raise ValueError("it has nothing to play")
    declared = max(float((each.duration or 0) * each.time_base) for each in streams)
    if kind is _MP4 and end < declared - _SLACK_SECONDS:
        raise ValueError(f"it is cut short, after {end:.0f} of {declared:.0f} seconds; copy or save it again")
    return Probe(round(min(end, declared or end), 2), bool(given.streams.audio), bool(videos))


def _check_codec(stream: Any, kind: Format) -> None:
    context = stream.codec_context
    codec = context.codec.canonical_name if context else "an unknown format"
    if codec not in kind.codecs:
        raise ValueError(f"its {stream.type} is in {codec}, which not every common browser plays; {_ADVICE}")
    if stream.type == "video" and context.pix_fmt and context.pix_fmt not in _PICTURE_FORMATS:
        raise ValueError(f"its pixels are {context.pix_fmt}, and not every common browser plays any but yuv420p")


def prepare_captions(source: Path) -> bytes:
    """Return a WebVTT or SRT file as WebVTT, with only its times and its words. Raises ValueError with the cause."""
    if source.stat().st_size > MAX_CAPTION_BYTES:
        raise ValueError(f"it is larger than {MAX_CAPTION_BYTES // 2**20} MB")
    try:
        text = source.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8; save it again with that encoding") from None
    cues = []
    for block in re.split(r"\n\s*\n", text):
        lines = block.strip().split("\n")
        for at in (at for at, line in enumerate(lines) if "-->" in line):
            if at > 1 or not (timing := _TIMING.fullmatch(lines[at].strip())):
                raise ValueError(f"“{lines[at][:60]}” must follow an empty line, and read as 00:01.000 --> 00:02.500")
            cues.append("\n".join([timing.expand(r"\1.\2 --> \3.\4\5"), *lines[at + 1 :]]))
    if not cues:
        raise ValueError("it has no captions; it must be a WebVTT or SRT file")
    return "\n\n".join(["WEBVTT", *cues, ""]).encode()
