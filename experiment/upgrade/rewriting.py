"""Rewriting a study file of format 1 in today's format, for `biaslab upgrade`."""

import os
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

from experiment.spec.materials import path_inside
from experiment.upgrade.study import current_file

Table = dict[str, Any]

_WIDTH = 120
# The order of a file, as in the bundled studies. Any other key comes after the first two.
_FIRST = ("format", "title")
_LAST = ("timeline", "recruitment", "factors", "lists", "searches", "waves", "steps", "questions", "coding", "analysis")
# Where the keys that the converter adds stand within their table.
_RANKS = {"id": -3, "label": -2, "measure": -1, "factor": -1, "optional": 1}


def rewrite(path: Path, written: Table) -> tuple[Path, dict[str, Path]]:
    """Replace the file, whose tables are given. Return the copy of the original, and the copies of its pictures."""
    study = current_file(written)
    original = _first_free(path.with_suffix(".format-1.toml"))
    shutil.copy2(path, original)
    copies = _copy_outside_pictures(study, path.parent)
    keys = [*_FIRST, *(key for key in study if key not in (*_FIRST, *_LAST, "text")), *_LAST, "text"]
    lines = _table({key: study[key] for key in keys if study.get(key) not in (None, [])}, ())
    target = path.resolve()
    with TemporaryDirectory(dir=target.parent) as scratch:
        new = Path(scratch) / target.name
        new.write_text("\n".join(lines) + "\n", encoding="utf-8")
        shutil.copymode(target, new)
        new.replace(target)
    return original, copies


def _first_free(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _copy_outside_pictures(study: Table, folder: Path) -> dict[str, Path]:
    """Copy them into a new folder, and give them their new names in the study. A missing one is left for the checks."""
    new_folder, copies = _first_free(folder / "pictures"), dict[str, Path]()
    for category in study["steps"].get("iat", {}).values():
        names = category.get("pictures") if isinstance(category, dict) else None
        for place, name in enumerate(names if isinstance(names, list) else ()):
            if isinstance(name, str) and _is_outside(folder, name):
                if name not in copies:
                    new_folder.mkdir(exist_ok=True)
                    copies[name] = shutil.copyfile(folder / name, _first_free(new_folder / Path(name).name))
                category["pictures"][place] = copies[name].relative_to(folder).as_posix()
    return copies


def _is_outside(folder: Path, name: str) -> bool:
    try:
        path_inside(folder, name)
    except ValueError:
        return (folder / name).is_file()
    return False


def _table(table: Table, path: tuple[str, ...], brackets: str = "[{}]") -> Iterator[str]:
    """Yield the lines of a table: its own keys, and then each table in it that has a heading."""
    headed = [key for key, value in table.items() if _has_heading((*path, key), value)]
    if path and (len(headed) < len(table) or not table or brackets != "[{}]"):
        yield "\n" + brackets.format(".".join(map(_key, path)))
    for key, value in _in_order(table):
        if key not in headed:
            yield _entry(key, value)
    for key in headed:
        if isinstance(table[key], dict):
            yield from _table(table[key], (*path, key))
        else:
            yield from (line for each in table[key] for line in _table(each, (*path, key), "[[{}]]"))


def _in_order(table: Table) -> list[tuple[str, Any]]:
    return sorted(table.items(), key=lambda pair: _RANKS.get(pair[0], 0))


def _has_heading(path: tuple[str, ...], value: Any) -> bool:
    if isinstance(value, dict):
        return path[-1] != "when"
    return len(path) == 1 and isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _entry(key: str, value: Any) -> str:
    start = f"{_key(key)} = "
    if isinstance(value, str) and "\n" in value:
        # TOML drops the line break after the opening quotes.
        return start + '"""\n' + "\n".join(_inline(line)[1:-1] for line in value.split("\n")) + '"""'
    if not isinstance(value, list) or len(start + _inline(value)) <= _WIDTH:
        return start + _inline(value)
    lines: list[str] = []
    for each in value:
        if lines and not isinstance(each, dict) and len(joined := f"{lines[-1]} {_inline(each)},") <= _WIDTH - 4:
            lines[-1] = joined
        else:
            lines.append(f"{_inline(each)},")
    return start + "[\n" + "".join(f"    {line}\n" for line in lines) + "]"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_inline(inner)}" for key, inner in _in_order(value)) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"key": value}).removeprefix("key = ").removesuffix("\n")


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
