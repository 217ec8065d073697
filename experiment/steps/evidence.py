"""Evidence that answers came from a program, as a sentence that reveals none of those answers."""

from typing import NamedTuple

# Fewer rounds than this can be short, rushed or alike by chance.
SEVERAL_ROUNDS = 3


class Evidence(NamedTuple):
    flag: str
    words: str


def in_wave(wave: int) -> str:
    """Return “ in wave N” for a later wave, and nothing for the first."""
    return f" in wave {wave}" if wave > 1 else ""
