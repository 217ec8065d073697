"""The codebook, for people (Markdown) and for programs (a Frictionless data package)."""

import re
from collections.abc import Sequence
from typing import Any

from experiment.storage.tidy import Table

SIMULATED = "SIMULATED DATA: this export comes from a rehearsal, and describes no real study."
CONVENTIONS = (
    "Files are UTF-8, times are UTC, a boolean is 0 or 1, and an empty cell is a missing value. Text that a "
    "spreadsheet would run as a formula, or that starts with an apostrophe, has an apostrophe put before it; a "
    "signed number such as -3 has none. If such a formula follows a semicolon, tab or line break inside the text, "
    "both the formula and the whole text get one. A cell that does not start with an apostrophe is unchanged."
)


def markdown(title: str, tables: Sequence[Table[Any]], *, simulated: bool) -> str:
    lines = [f"# Codebook: {inline(title)}", "", *([f"**{SIMULATED}**", ""] if simulated else []), CONVENTIONS]
    for table in tables:
        lines += [
            "",
            f"## {table.file_name}",
            "",
            table.meaning,
            "",
            "| column | type | meaning |",
            "| --- | --- | --- |",
        ]
        lines += [f"| `{column.name}` | {column.type} | {inline(column.meaning)} |" for column in table.columns]
    return "\n".join(lines) + "\n"


def data_package(title: str, tables: Sequence[Table[Any]], *, simulated: bool) -> dict[str, Any]:
    return {
        "name": "biaslab-export",
        "title": title,
        "description": f"{SIMULATED} {CONVENTIONS}" if simulated else CONVENTIONS,
        "resources": [
            {
                "name": table.name,
                "path": table.file_name,
                "description": table.meaning,
                "format": "csv",
                "encoding": "utf-8",
                "dialect": {"delimiter": ",", "doubleQuote": True},
                "schema": {
                    "fields": [
                        {"name": column.name, "type": column.type, "description": column.meaning}
                        for column in table.columns
                    ],
                    "primaryKey": list(table.key),
                },
            }
            for table in tables
        ],
    }


def inline(text: str) -> str:
    """Text that stays text in a line or a table's cell of Markdown."""
    return re.sub(r"([|<\[\\*]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
