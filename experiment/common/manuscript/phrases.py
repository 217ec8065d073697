"""Lists, counts and numbers as they stand in a sentence."""

from collections.abc import Iterable

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def listed(parts: Iterable[str], joint: str = "and") -> str:
    """“a”, “a and b”, or “a, b, and c”."""
    *first, last = list(parts) or [""]
    return f"{', '.join(first)}{',' * (len(first) > 1)} {joint} {last}" if first else last


def counted(number: int, noun: str) -> str:
    """A count as APA writes it: in words below 10."""
    return f"{_NUMBERS[number] if number < len(_NUMBERS) else f'{number:,}'} {noun}{'s' * (number != 1)}"


def figure(number: float) -> str:
    return f"{number:,.10g}".replace("-", "−")


def name(key: str) -> str:
    """An id as words."""
    return key.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
