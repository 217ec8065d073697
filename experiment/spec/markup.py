"""Turning a study's texts into HTML, and into plain words for quoting.

A page's text is Markdown. In an inline text, such as a prompt or a pool's cell, only emphasis and line breaks count.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markupsafe import Markup, escape

from experiment.spec.wording import NAME, Piped

# A placeholder. In the address of a link, Markdown has encoded its braces.
_PLACE = re.compile(rf"\{{({NAME})\}}|%7B({NAME})%7D")
# Around marks that are themselves the subject, as in: Leave "___" empty.
_QUOTES = ('""', "''", "()", "[]", "“”", "‘’", "„“", "«»")


def _is_part_of_word(character: str) -> bool:
    """Whether a character is a digit, an accent, or a letter that has case.

    Other letters do not count: Chinese and Thai have no spaces, and Korean and Arabic attach small words.
    """
    return unicodedata.category(character) in ("Lu", "Ll", "Lt", "Nd") or "\u0300" <= character <= "\u036f"


def _emphasis_at_word_boundaries(state: StateInline, silent: bool) -> bool:
    """Parse Markdown's emphasis, but leave the stars inside a word or a formula as stars."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    may_open = not (after.isspace() or _is_part_of_word(before) or before in ")]}%")
    may_close = not (before.isspace() or _is_part_of_word(after) or after in "([{")
    for mark in state.delimiters[known:]:
        if before + after in _QUOTES:
            mark.open = mark.close = False
        elif state.src[start] == "*":
            mark.open, mark.close = may_open, may_close
    return True


def _escaped_mark(state: StateInline, silent: bool) -> bool:
    """Parse a backslash before a star or an underscore as that character. Any other backslash is text."""
    if not state.src.startswith(("\\*", "\\_"), state.pos):
        return False
    if not silent:
        state.pending += state.src[state.pos + 1]
    state.pos += 2
    return True


# No pictures, since the pages load nothing from other sites.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True, "xhtmlOut": False}).disable("image")
_MARKDOWN.inline.ruler.at("emphasis", _emphasis_at_word_boundaries)
_INLINE = MarkdownIt("zero", {"breaks": True}).enable(["emphasis", "newline", "escape"])
_INLINE.inline.ruler.at("emphasis", _emphasis_at_word_boundaries)
_INLINE.inline.ruler.at("escape", _escaped_mark)


@lru_cache(maxsize=512)
def _markdown(text: str) -> str:
    return str(_MARKDOWN.render(text))


@lru_cache(maxsize=4096)
def _inline(text: str) -> str:
    return str(_INLINE.renderInline(text))


def _filled(html: str, values: Mapping[str, object]) -> Markup:
    """Values go in after rendering, so that nothing in them is read as Markdown or HTML."""
    return Markup(_PLACE.sub(lambda found: _as_html(found, values), html))


def _as_html(found: re.Match[str], values: Mapping[str, object]) -> str:
    in_text, in_address = found.groups()
    if (value := values.get(in_text or in_address)) is None:
        return found[0]
    if in_address and isinstance(value, Piped):
        return quote(value, safe="")
    return str(escape(value)).replace("\n", "<br>\n")


def fill_markdown(text: str, values: Mapping[str, object]) -> Markup:
    """Return a page's text as HTML, with its placeholders filled."""
    return _filled(_markdown(text), values)


def fill_inline(text: str, values: Mapping[str, object]) -> Markup:
    """Return an inline text as HTML, with its placeholders filled."""
    return _filled(_inline(text), values)


def plain(text: str) -> str:
    """Return the words that participants read, on one line and without the marks of emphasis."""
    return Markup(_inline(text)).striptags()
