"""Who simulated people say they are: roughly an online panel in the United States. The figures are invented."""

from collections.abc import Sequence
from random import Random

# Where the ages end, unless a question ends them sooner. Few come near it.
OLDEST = 100
_SHARES = (
    {"female": 49, "woman": 49, "male": 48, "man": 48, "non-binary": 2},
    {"white": 66, "black": 12, "hispanic or latino": 9, "asian": 8, "mixed": 4},
)
_ANY_OTHER = 1


def choose(options: Sequence[str], rng: Random) -> str:
    """Each option is as likely as the next, unless they are sexes or ethnicities."""
    names = [option.lower() for option in options]
    for shares in _SHARES:
        if len(shares.keys() & names) > 1:
            return rng.choices(options, [shares.get(name, _ANY_OTHER) for name in names])[0]
    return rng.choice(options)
