"""Writing text to CSV so that no spreadsheet runs it as a formula."""

import re

_SIGN = r"[=+\-@＝＋－＠]"
# The apostrophe is itself guarded, which makes the guard reversible.
_RISKY = re.compile(rf"\s*{_SIGN}|['\t\r\n]")
_NUMBER = re.compile(r"[+-][0-9]+(?:[.,][0-9]+)?")
# A spreadsheet that splits on semicolons or tabs misses our quotation marks, and starts a cell after any of these.
_BREAK = r"(?<=[;\t\r\n])"
_FORMULA = rf"""(?=(?:['"]|[^\S\t\r\n])*{_SIGN})"""
_RISKY_INSIDE = re.compile(_BREAK + _FORMULA)
_GUARDED_INSIDE = re.compile(_BREAK + "'" + _FORMULA)


def guard(text: str) -> str:
    """Put an apostrophe before each part that a spreadsheet would evaluate. Text that is changed starts with one."""
    if text[:1].isalnum() and text.isprintable() and ";" not in text:  # nearly all text, told several times as quickly
        return text
    inside = _RISKY_INSIDE.sub("'", text)
    risky = inside != text or (_RISKY.match(text) and not _NUMBER.fullmatch(text))
    return "'" + inside if risky else text


def unguard(cell: str) -> str:
    """Give back the text that `guard` was given. Older files have an apostrophe before a signed number too."""
    if cell.startswith("'") and (_RISKY.match(cell, 1) or _GUARDED_INSIDE.search(cell)):
        return _GUARDED_INSIDE.sub("", cell[1:])
    return cell
