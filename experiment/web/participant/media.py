"""The study's own pictures, recordings and colours: their addresses, their HTML, and the routes that send them."""

import html
import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from flask import Blueprint, Response, abort, current_app, get_template_attribute, request, url_for
from werkzeug.datastructures import ContentRange
from werkzeug.exceptions import RequestedRangeNotSatisfiable

from experiment.design.current import current_study
from experiment.design.media import in_texts
from experiment.spec.embedding import EMBEDDED, Embedded, embedded
from experiment.spec.look import shades
from experiment.steps.sound_check import tones_as_wav
from experiment.storage.site import installed, keyed_hash
from experiment.storage.store import file_store

blueprint = Blueprint("media", __name__, url_prefix="/media")

_TYPES = {
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".mp4": "video/mp4",
    ".mp3": "audio/mpeg",
    ".wav": "audio/wav",
    ".vtt": "text/vtt",
}
# A player asks for all the rest of a file, and stops reading once it is far enough ahead. That would keep a thread.
_OPEN_RANGE_BYTES = 4 * 2**20
_LASTING = "private, max-age=86400"


class _Codes(NamedTuple):
    """What stands for each file in an address. It cannot be guessed, and changes with the file's contents."""

    by_name: dict[str, str]
    keys: dict[str, str]


def _codes() -> _Codes:
    known: dict[str, _Codes] = current_app.extensions.setdefault("media codes", {})
    if (version := keyed_hash(f"version {installed().id}")) not in known:
        files = installed().pictures
        codes = {name: keyed_hash(key)[:32] + PurePosixPath(key).suffix for name, key in files.items()}
        known[version] = _Codes(codes, {codes[name]: key for name, key in files.items()})
    return known[version]


def media_url(name: str) -> str | None:
    """Return the address of a file that the study names, or None if it was stored without that file."""
    code = _codes().by_name.get(name)
    return code and url_for("media.file", code=code)


def media_type(key: str) -> str:
    return _TYPES[PurePosixPath(key).suffix]


def embed(each: Embedded) -> str | None:
    """Return the HTML that shows a file in a text."""
    if not (url := media_url(each.file)):
        return None
    facts = current_study().recording(each.file)
    macro = get_template_attribute("participant/media.html", "player" if facts else "picture")
    return str(macro(url, each.words, *((facts, media_url(each.captions), current_study().language) if facts else ())))


def without_file_names(page: str) -> str:
    """Return a page in which an option with a picture has a code as the value of its field, and in its conditions."""
    if "![" not in page or not (options := _options_with_files()):
        return page
    codes = {written: code for code, written in options.items()}

    def coded(found: re.Match[str]) -> str:
        written = html.unescape(found[0])
        in_json = re.sub(r'\\u[0-9a-f]{4}|\\[\\"]', lambda escape: json.loads(f'"{escape[0]}"'), written)
        return codes.get(written) or codes.get(in_json.encode("utf-16", "surrogatepass").decode("utf-16"), found[0])

    return EMBEDDED.sub(coded, page)


def with_file_names(value: str) -> str:
    """Return the value of a field as the study file writes it."""
    options = _options_with_files() if "![" in value else {}
    return EMBEDDED.sub(lambda found: options.get(found[0], found[0]), value)


def _options_with_files() -> dict[str, str]:
    """Return each `![words](file)` in a question, by its code."""
    study = current_study()
    asking = {path[1] for path, _ in in_texts(study) if path[0] == "questions"}
    texts = (text for key in asking for _, text in study.questions[str(key)].texts)
    written = (found[0] for text in texts for found in EMBEDDED.finditer(text) if media_url(embedded(found).file))
    return {f"![]({keyed_hash(each)[:16]})": each for each in written}


@blueprint.get("/<code>")
def file(code: str) -> Response:
    key, store = _codes().keys.get(code) or abort(404), file_store()
    return _ranged(store.size(key), partial(store.pieces, key), media_type(key))


@blueprint.get("/tones/<who>.wav")
def tones(who: str) -> Response:
    wav = tones_as_wav(who)
    return _ranged(len(wav), lambda start, end: [wav[start:end]], _TYPES[".wav"])


@blueprint.get("/colours/<accent>.css")
def colours(accent: str) -> Response:
    """Send the study's colours as a stylesheet, since the pages allow no style in their own source."""
    if (chosen := current_study().accent) is None or chosen != f"#{accent}":
        abort(404)
    rules = " ".join(f"--{name}: {colour};" for name, colour in shades(chosen).items())
    return Response(f":root {{ {rules} }}\n", mimetype="text/css", headers={"Cache-Control": _LASTING})


def _ranged(size: int, read: Callable[[int, int], Iterable[bytes]], mimetype: str) -> Response:
    """Send the range that was asked for. Flask's `send_file` would tell the file's name and date, and needs a path."""
    asked = request.range if request.range and len(request.range.ranges) == 1 else None
    start, end = 0, size
    if asked:
        first, last = asked.ranges[0]
        start, end = max(0, size + first) if first < 0 else first, min(size, last or size)
        if start >= size:
            raise RequestedRangeNotSatisfiable(size)
        if last is None and first >= 0:
            end = min(end, start + _OPEN_RANGE_BYTES)
    headers = {"Accept-Ranges": "bytes", "Cache-Control": _LASTING, "Content-Length": str(end - start)}
    response = Response(read(start, end), 206 if asked else 200, headers, mimetype)
    if asked:
        response.content_range = ContentRange("bytes", start, end, size)
    # An address always gives the same bytes. A browser joins ranges in its cache only if they have a tag.
    response.set_etag(PurePosixPath(request.path).stem.encode().hex()[:32])
    return response
