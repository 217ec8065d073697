"""A workbook's cell as a spreadsheet shows it, from its value and its number format (ECMA-376, 18.8.31)."""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import to_excel

from iat.tables import date_formats

# A token is a code, or literal text, which is kept with a quotation mark in front.
Tokens = list[str]

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?[\d.]+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
# Other calendars and other digits.
_UNKNOWN = re.compile(r"\[(dbnum|natnum|~).*|\[\$-(0*[1-9a-f][0-9a-f]{4,}|.*,.*)\]|[abegt]")
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
# openpyxl has the first two wrong. The others stand for the short date of whichever computer opens the file.
_BUILT_IN = {
    BUILTIN_FORMATS[44]: '"$"#,##0.00;"$"(#,##0.00);"$"-;@',
    BUILTIN_FORMATS[47]: "mm:ss.0",
    BUILTIN_FORMATS[14]: date_formats.SHORT_DATE,
    BUILTIN_FORMATS[22]: f"{date_formats.SHORT_DATE} h:mm",
}


def shown(value: object, number_format: str, language: str) -> str:
    """Format a cell, without the spaces that only align it. Raises ValueError for a format that is not supported.

    A workbook does not say which decimal mark and month names its author saw, so they are those of `language`.
    """
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).upper()
    sections = _sections(_BUILT_IN.get(number_format, number_format))
    if isinstance(value, str):
        has_text_section = len(sections) > 3 or "@" in sections[-1]
        return "".join(value if t == "@" else _literal(t) for t in sections[-1]) if has_text_section else value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        value = to_excel(value)  # type: ignore[no-untyped-call]
    number, locale = Decimal(f"{value:.15g}"), _locale(language)
    tokens, is_signed = _section_for(number, sections)
    if any(map(_UNKNOWN.fullmatch, tokens)):
        raise ValueError(number_format)
    if date_formats.is_date(tokens):
        return "".join(map(_literal, date_formats.fill(tokens, number, locale))).strip()
    text, is_zero = _number(abs(number), tokens, locale)
    return "-" * (number < 0 and is_signed and not is_zero) + text.strip()


@lru_cache
def _locale(language: str) -> Locale:
    for tag in (language, language.partition("-")[0]):
        try:
            return Locale.parse(tag, sep="-")
        except (ValueError, UnknownLocaleError):
            continue
    return Locale("en")


@lru_cache
def _sections(number_format: str) -> list[Tokens]:
    """The parts for positive numbers, negative numbers, zero and text, as far as the format has them."""
    sections: list[Tokens] = [[]]
    for token in _TOKEN.findall(number_format or "General"):
        if token == ";":
            sections.append([])
        elif token[0] in '"\\':
            sections[-1].append('"' + (token[1:-1] if token[0] == '"' else token[1:]))
        elif currency := re.fullmatch(r"\[\$([^-]+)(-.*)?\]", token):
            sections[-1].append('"' + currency[1])
        elif token[0] not in "_*":
            is_code = len(token) > 1 or token.lower() in "ymdhsabegt0#?.,%/@123456789"
            sections[-1].append(token.lower() if is_code else '"' + token)
    return sections


def _section_for(number: Decimal, sections: list[Tokens]) -> tuple[Tokens, bool]:
    """The section that formats a number, and whether a negative one still needs its minus sign."""
    numeric = [tokens for tokens in sections[:3] if "@" not in tokens or date_formats.is_date(tokens)]
    usual = [(">=" if len(numeric) == 2 else ">", "0"), ("<", "0")]
    stated = [next((found.groups() for t in tokens if (found := _CONDITION.fullmatch(t))), None) for tokens in numeric]
    for place, tokens in enumerate(numeric):
        if place == len(numeric) - 1 and not stated[place]:
            return tokens, place != 1 or stated[0] is not None
        comparison, limit = stated[place] or usual[place]
        if _COMPARISONS[comparison](float(number), float(limit)):
            only_negative = comparison in ("<", "<=", "=") and (float(limit) < 0 or (comparison, limit) == usual[1])
            return tokens, not only_negative
    return ["general"], True


def _literal(token: str) -> str:
    """What a token shows as it stands. Colours, conditions and locales show nothing."""
    return "" if token[0] == "[" else token.removeprefix('"')


def _number(number: Decimal, tokens: Tokens, locale: Locale) -> tuple[str, bool]:
    """A number without its sign, and whether it was rounded to zero."""
    number *= 100 ** tokens.count("%")
    if "general" in tokens:
        return "".join(_general(number, locale) if t == "general" else _literal(t) for t in tokens), not number
    if not any(token in _DIGITS for token in tokens):
        return "".join(map(_literal, tokens)), not tokens
    if "e+" in tokens or "e-" in tokens:
        return _scientific(number, tokens, locale), not number
    if "/" in tokens and "." not in tokens and "?" in tokens:
        return _fraction(number, tokens, locale)
    return _decimal(number, tokens, locale)


def _general(number: Decimal, locale: Locale) -> str:
    """A wide column shows ten digits. A whole number keeps them all here, since it may be an id."""
    if 0 < number < Decimal("1e-4") and number != _rounded(number, 9):
        text = _scientific(number, _sections("0.#####E+00")[0], locale)
        return text.replace(get_decimal_symbol(locale) + "E", "E")
    rounded = _rounded(number, max(0, 10 - len(str(int(number)))))
    return f"{rounded.normalize(_EXACT):f}".replace(".", get_decimal_symbol(locale))


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=_EXACT)


def _decimal(number: Decimal, tokens: Tokens, locale: Locale) -> tuple[str, bool]:
    kept, is_grouped = [], False
    for place, token in enumerate(tokens):
        before = next((each for each in reversed(tokens[:place]) if each != ","), "")
        if token != "," or before not in _DIGITS:
            kept.append(token)
        elif next((each for each in tokens[place:] if each != ","), "") in _DIGITS:
            is_grouped = True
        else:
            number /= 1000
    whole, point, decimals = _partition(kept, ".")
    number = _rounded(number, _count(decimals))
    digits, _, after = f"{number:f}".partition(".")
    text = _whole(digits, whole, get_group_symbol(locale) * is_grouped) + get_decimal_symbol(locale) * bool(point)
    remaining = iter(after.rstrip("0"))
    return text + "".join(next(remaining, _padding(t)) if t in _DIGITS else _literal(t) for t in decimals), not number


def _whole(digits: str, tokens: Tokens, group_mark: str = "") -> str:
    """Fill the places from the right. The first place takes all the digits that remain."""
    digits, places = digits.lstrip("0"), [token for token in tokens if token in _DIGITS]
    digits = "".join(map(_padding, places[: max(0, len(places) - len(digits))])) + digits
    pieces = [digit + group_mark * (n > 0 and n % 3 == 0) for n, digit in enumerate(reversed(digits))]
    filled = iter([*pieces[: len(places) - 1], "".join(reversed(pieces[len(places) - 1 :]))])
    text = "".join(reversed([next(filled, "") if t in _DIGITS else _literal(t) for t in reversed(tokens)]))
    return text if places else text + digits


def _scientific(number: Decimal, tokens: Tokens, locale: Locale) -> str:
    mantissa, mark, exponent = _partition(tokens, "e+" if "e+" in tokens else "e-")
    whole, _, decimals = _partition(mantissa, ".")
    step = max(1, _count(whole))
    power = number.adjusted() // step * step if number else 0
    if _rounded(number.scaleb(-power), _count(decimals)) >= 10**step:
        power += step
    sign = "-" if power < 0 else "+" * (mark == "e+")
    return f"{_decimal(number.scaleb(-power), mantissa, locale)[0]}E{sign}{_whole(str(abs(power)), exponent)}"


def _fraction(number: Decimal, tokens: Tokens, locale: Locale) -> tuple[str, bool]:
    left, _, right = _partition(tokens, "/")
    start = len(left)
    while start and left[start - 1] in _DIGITS:
        start -= 1
    width = next((place for place, token in enumerate(right) if not (token in _DIGITS or token.isdigit())), len(right))
    below, rest = "".join(right[:width]), "".join(map(_literal, right[width:]))
    if below.isdigit() and int(below):
        top, bottom = int(_rounded(number * int(below), 0)), int(below)
    else:
        top, bottom = _convergent(Fraction(number), 10 ** max(width, 1))
    if not _count(left[:start]):
        return f"{''.join(map(_literal, left[:start]))}{top}/{bottom}{rest}", not top
    whole = _decimal(Decimal(top // bottom), left[:start], locale)[0]
    return (f"{whole}{top % bottom}/{bottom}" if top % bottom else whole.strip() or "0") + rest, not top


def _convergent(number: Fraction, limit: int) -> tuple[int, int]:
    """Excel's choice of a fraction: the last step of the continued fraction whose denominator is under the limit."""
    earlier, last = (0, 1), (1, 0)
    while True:
        whole, rest = divmod(number, 1)
        following = (whole * last[0] + earlier[0], whole * last[1] + earlier[1])
        if following[1] >= limit:
            return last
        if not rest:
            return following
        earlier, last, number = last, following, 1 / rest


def _partition(tokens: Tokens, mark: str) -> tuple[Tokens, str, Tokens]:
    if mark not in tokens:
        return tokens, "", []
    return tokens[: tokens.index(mark)], mark, tokens[tokens.index(mark) + 1 :]


def _count(tokens: Tokens) -> int:
    return sum(token in _DIGITS for token in tokens)


def _padding(place: str) -> str:
    return "0" * (place == "0")
