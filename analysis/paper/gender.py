"""Whether a scale asks about gender, judged by the words at its ends."""

import re

# English, German, Dutch, French, Spanish, Portuguese and Italian.
_FEMALE = re.compile(
    r"\b(females?|wom[ae]n|feminine|girls?|weiblich|frau(en)?|vrouw(en|elijk)?|femmes?|féminine?|mujer(es)?"
    r"|fem[ei]nin[oa]|mulher(es)?|donn[ae]|femmin(a|ile))\b"
)
_MALE = re.compile(
    r"\b(males?|m[ae]n|masculine?|boys?|männlich|mann(en|elijk)?|männer|hommes?|hombres?|masculin[oa]|home(m|ns)"
    r"|uom(o|ini)|maschi(o|le))\b"
)


def male_end(left: str, right: str) -> int:
    """Which end of a scale is male: 1 for the right, -1 for the left, and 0 if the scale is not about gender."""
    ends = _gender(left), _gender(right)
    return ends[1] if ends[0] == -ends[1] else 0


def _gender(end: str) -> int:
    return bool(_MALE.search(end.casefold())) - bool(_FEMALE.search(end.casefold()))
