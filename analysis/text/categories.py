"""The social categories to be scored."""

import tomllib
from pathlib import Path

from analysis.extra import require
from analysis.text.lists import read_list
from iat.tables import TableError, read_text

SLURS = "WordNet includes slurs and obscenities. Review the list before you show it to anyone."
BUNDLED_STUDY = Path(__file__).parents[2] / "experiment/spec/bundled/gender/study.toml"


def read_categories(source: str | Path, column: str | None = None) -> list[str]:
    """The distinct categories, in order, or a TableError.

    `source` is the word 'wordnet' (its nouns for people), the word 'occupations' (those of the bundled study), a
    study file, a file with a category a line, or a table, in which `column` defaults to 'category'.
    """
    path = BUNDLED_STUDY if source == "occupations" else Path(source)
    if column and (source == "wordnet" or path.suffix == ".toml"):
        raise TableError(f"{source}: is not a table, so it has no column {column!r}")
    if source == "wordnet":
        require("nltk")
        from analysis.text.wordnet import person_nouns

        categories = person_nouns()
    elif path.suffix == ".toml":
        categories = _study_items(path)
    else:
        categories = read_list(path, "category", column, advice=", or choose a column with --column")
    if not categories:
        raise TableError(f"{source}: the list of categories is empty")
    return categories


def _study_items(path: Path) -> list[str]:
    try:
        study = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise TableError(f"{path}: is not a valid study file: {error}") from None
    lists = study.get("lists")
    items = lists.get("items") if isinstance(lists, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise TableError(f"{path}: has no list of `items` under [lists]; an older file needs `biaslab upgrade` first")
    return list(dict.fromkeys(items))
