"""The codes of a spreadsheet's number format that show dates, times and durations."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal
from locale import windows_locale

from babel import Locale, UnknownLocaleError, dates
from babel.numbers import get_decimal_symbol

SHORT_DATE = "[short date]"

_CODE = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]")
_SYSTEM_DATE, _SYSTEM_TIME = {"[$-f800]", "[$-x-sysdate]"}, {"[$-f400]", "[$-x-systime]"}
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_DAY = 86_400
# Babel's pattern for each length of a code.
_PATTERNS = {"y": ("yy", "yy", "y"), "m": ("M", "MM", "MMM", "MMMM", "MMMMM"), "d": ("d", "dd", "EEE", "EEEE")}


def is_date(tokens: list[str]) -> bool:
    return SHORT_DATE in tokens or any(map(_CODE.fullmatch, tokens))


def fill(tokens: list[str], days: Decimal, locale: Locale) -> list[str]:
    """Replace the codes among a format's tokens by literal text. `days` is the number that the workbook stores."""
    if not 0 <= days < 2_958_466:
        raise ValueError("a spreadsheet shows no such date")
    locale = _named_locale(tokens) or locale
    exact = (days * _DAY).quantize(Decimal(1).scaleb(-tokens.count("0")), ROUND_HALF_UP)
    seconds, decimals = int(exact), iter(f"{exact:f}".partition(".")[2])
    # Spreadsheets count a 29 February 1900.
    moment = datetime.datetime(1899, 12, 30 + (days < 60), tzinfo=datetime.UTC) + datetime.timedelta(seconds=seconds)
    if _SYSTEM_DATE & set(tokens):
        return ['"' + dates.format_date(moment, "full", locale)]
    if _SYSTEM_TIME & set(tokens):
        return ['"' + dates.format_time(moment, "medium", locale=locale)]
    codes = [(place, token.strip("[]")[0]) for place, token in enumerate(tokens) if _CODE.fullmatch(token)]
    letters = " " + "".join(letter for _, letter in codes) + " "
    minutes = {place for n, (place, _) in enumerate(codes) if letters[n] == "h" or letters[n + 2] == "s"}

    def text_of(place: int, token: str) -> str | None:
        if token == SHORT_DATE:
            # Not the short form, in which 3/1 is one day to an American and another to everyone else.
            return dates.format_date(moment, "medium", locale)
        if token in ("am/pm", "a/p"):
            return token.upper().split("/")[moment.hour >= 12]
        if token == "0":
            return next(decimals)
        if token == "." and tokens[place + 1 : place + 2] == ["0"]:
            return get_decimal_symbol(locale)
        if not _CODE.fullmatch(token):
            return None
        if token[0] == "[":
            return str(seconds // _SECONDS[token[1]]).zfill(len(token) - 2)
        if token[0] == "h":
            pattern = ("h" if {"am/pm", "a/p"} & set(tokens) else "H") * min(len(token), 2)
        elif token[0] == "s" or (token in ("m", "mm") and place in minutes):
            pattern = token[:2]
        else:
            pattern = _PATTERNS[token[0]][: len(token)][-1]
            if "d" not in letters:  # in many languages, a month's name changes beside a day
                pattern = pattern.replace("M", "L")
        return dates.format_datetime(moment, pattern, locale=locale)

    texts = (text_of(place, token) for place, token in enumerate(tokens))
    return [token if text is None else '"' + text for token, text in zip(tokens, texts, strict=True)]


def _named_locale(tokens: list[str]) -> Locale | None:
    """The locale of a code such as [$-407] or [$-de-DE]."""
    tag = next((token[3:-1] for token in tokens if token.startswith("[$-")), "")
    if re.fullmatch(r"[0-9a-f]{3,}", tag):
        tag = windows_locale.get(int(tag, 16), "")
    try:
        return Locale.parse(tag.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return None
