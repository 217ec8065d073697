"""A sign that answers came from a program, told in words that give none of those answers away."""

from typing import NamedTuple

# Fewer rounds than this can be short, rushed or alike by chance.
SEVERAL_ROUNDS = 3


class Evidence(NamedTuple):
    flag: str
    words: str


def in_wave(wave: int) -> str:
    """Ends a sentence about a later wave."""
    return f" in wave {wave}" if wave > 1 else ""
