"""Pictures and recordings in a text, written `![words](file)`, and the HTML that a text must not have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

# Unlike Markdown's own rule, this takes a file's name as people type it: with spaces, brackets and backslashes.
EMBEDDED = re.compile(r"!\[([^\[\]\n]*)\]\(((?:[^()\n]|\([^()\n]*\))+)\)")
_TITLED = re.compile(r'(.*?)\s+"([^"]*)"')
# Other words in angle brackets, such as <your name>, are text.
_TAG = re.compile(
    r"""</?(a|audio|b|big|blockquote|br|center|code|div|em|embed|figure|font|h[1-6]|hr|i|iframe|img|li|mark|object|ol|p
    |pre|script|small|source|span|strong|style|sub|sup|svg|table|td|th|tr|u|ul|video)(\s[^<>]*=[^<>]*|\s+controls)?\s*/?>
    |<!--""",
    re.VERBOSE | re.IGNORECASE,
)


class Embedded(NamedTuple):
    """A file that a page shows, with the words for those who cannot see it, and a recording's file of captions."""

    file: str
    words: str = ""
    captions: str = ""


def embedded(found: re.Match[str]) -> Embedded:
    file, title = titled.groups() if (titled := _TITLED.fullmatch(found[2].strip())) else (found[2].strip(), "")
    captions = title if title.lower().endswith((".vtt", ".srt")) else ""
    return Embedded(file.removeprefix("<").removesuffix(">"), found[1], captions)


def _embedding(state: StateInline, silent: bool) -> bool:
    if not (found := EMBEDDED.match(state.src, state.pos, state.posMax)):
        return False
    if "embed" in state.env and not state.env["embed"](embedded(found)):
        return False  # the study was stored without that file, and shows a link
    if not silent:
        token = state.push("embedded", "", 0)
        token.content, token.meta = found[0], {"embedded": embedded(found)}
    state.pos = found.end()
    return True


def _noting_html(state: StateInline, silent: bool) -> bool:
    """Note a tag, and leave it to be shown as text."""
    if "tags" in state.env and not silent and (found := _TAG.match(state.src, state.pos)):
        state.env["tags"].append(found[0])
    return False


def add_rules(parser: MarkdownIt) -> None:
    parser.inline.ruler.at("image", _embedding)
    parser.inline.ruler.at("html_inline", _noting_html)
    parser.enable(["image", "html_inline"])


def embedded_by(parser: MarkdownIt, text: str) -> Iterator[Embedded]:
    for block in parser.parse(text) if "![" in text else ():
        yield from (token.meta["embedded"] for token in block.children or () if token.type == "embedded")


def tags_by(parser: MarkdownIt, text: str) -> list[str]:
    tags: list[str] = []
    if "<" in text:
        parser.parse(text, {"tags": tags})
    return tags
