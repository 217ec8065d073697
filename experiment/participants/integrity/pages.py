"""How each page was answered, from the counts that static/participant/watch.js sends with it.

Only the numbers of pages are kept. A script that takes the trouble can forge all of this.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from experiment.steps.evidence import Evidence

# The form's field that holds the counts.
FIELD = "watched"
# A shorter text may come from the browser's own suggestions.
UNTYPED_CHARACTERS = 20
# Someone who quotes a passage also types some words of their own.
_LEAST_TYPED_SHARE = 0.1
# One page may be an accident of the network, or the work of a browser's extension.
_SEVERAL_PAGES = 2


class Watched(BaseModel):
    """A page's counts of its input. `entered` has, for each text box, the characters that were not pasted."""

    automated: bool = False
    trusted: NonNegativeInt = 0
    synthetic: NonNegativeInt = 0
    entered: dict[str, NonNegativeInt] = Field(default_factory=dict)


def with_page(counts: Mapping[str, int], sent: str, texts: Mapping[str, str]) -> dict[str, int]:
    """Add a page to a person's counts. `sent` is its FIELD, and `texts` are its free texts by their fields."""
    try:
        watched = Watched.model_validate_json(sent)
    except ValidationError:
        return dict(Counter(counts) + Counter(pages=1, no_script=1))
    long = {field: len(text) for field, text in texts.items() if len(text) >= UNTYPED_CHARACTERS}
    page = Counter(
        pages=1,
        automated=int(watched.automated),
        synthetic=int(watched.synthetic > watched.trusted),
        texts=len(long),
        untyped=sum(watched.entered.get(field, 0) < _LEAST_TYPED_SHARE * size for field, size in long.items()),
    )
    return dict(Counter(counts) + page)


def evidence(page_counts: Mapping[str, int]) -> Iterator[Evidence]:
    counts = Counter(page_counts)
    several = _SEVERAL_PAGES if counts["pages"] != 1 else 1

    def share(name: str) -> str:
        return f"{counts[name]} of their {counts['pages']} pages"

    if counts["no_script"] >= several:
        yield Evidence("no_script", f"The page's script had not run on {share('no_script')}.")
    if counts["automated"]:
        yield Evidence("automated_browser", f"The browser said that a program controls it, on {share('automated')}.")
    if counts["synthetic"] >= several:
        yield Evidence("synthetic_input", f"Most clicks and key presses came from a script on {share('synthetic')}.")
    if counts["untyped"]:
        words = f"{counts['untyped']} of their {counts['texts']} longer free texts came without typing or dictation."
        yield Evidence("untyped_text", words)
