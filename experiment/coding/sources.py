"""The items that come from the experimenter: a manifest of faces, and a list of categories."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import insert, select

from experiment.coding.items import add_items, locked_or_new
from experiment.coding.schemes import job_for
from experiment.common.images import MAX_BYTES, MAX_MEGABYTES, MAX_MEGAPIXELS, prepare_image
from experiment.common.refusals import BadAnswer
from experiment.design.current import current_study
from experiment.spec.coding import CATEGORIES, FACES
from experiment.storage.coding_models import Face, Item
from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.store import file_store
from iat.tables import Table, TableError, list_lines, read_table, read_text
from iat.tables.spreadsheet import unguard

MAX_NAME_CHARACTERS = 200
# Few enough that participants and coders do not notice the wait.
_ROWS_A_TRANSACTION = 2000


@dataclass(frozen=True)
class Added:
    noun: str
    new: int
    earlier: int

    def __str__(self) -> str:
        repeat = "" if self.new else " All of this file is in it already."
        return f"{self.noun} added: {self.new:,}. The job now has {self.new + self.earlier:,}.{repeat}"


def _tidy(cell: str) -> str:
    return " ".join(unguard(cell).split())


def names_in(table: Table, column: str) -> list[str]:
    names = [_tidy(cell) for cell in table.text(column)]
    for index, name in enumerate(names):
        if not name:
            raise table.error(index, column, "is empty")
        if len(name) > MAX_NAME_CHARACTERS or "\0" in name:
            raise table.error(index, column, f"must be text of at most {MAX_NAME_CHARACTERS} characters")
    return names


def add_categories(source: bytes, name: str) -> Added:
    """Queue the new categories of a table with a column `category`, or of a .txt file with one a line."""
    table = _category_table(source, name)
    categories = names_in(table.select(map(bool, table.text("category"))), "category")
    if not categories:
        raise TableError(f"{name}: has no categories")
    with writing():
        job = locked_or_new(job_for(CATEGORIES))
        earlier = {key.casefold() for key in db.session.scalars(select(Item.key).where(Item.job == job.name))}
        # Reversed, so that the first spelling wins.
        new = {key.casefold(): key for key in reversed(categories) if key.casefold() not in earlier}
        add_items(job, dict.fromkeys(sorted(new.values())))
        if new:
            log_action(f"Added {len(new):,} categories to code")
    return Added("Categories", len(new), len(earlier))


def _category_table(source: bytes, name: str) -> Table:
    language = current_study().language
    if name.lower().endswith(".txt"):
        lines = list_lines(read_text(source, name=name, language=language))
        if not any("\t" in line for line in lines):
            heading = next(filter(None, lines), "")
            if heading.lower() == "category":
                lines[lines.index(heading)] = ""
            rows = [[re.sub(r'^"(.*)"$', r"\1", line)] for line in lines]
            return Table(name, ["category"], rows, list(range(1, len(rows) + 1)))
    return read_table(source, name=name, expect=["category"], language=language, as_shown=True)


def add_faces(manifest: Path, on_progress: Callable[[int, int], object] = lambda done, total: None) -> Added:
    """Copy the crops into the file store, and queue them once all are there. A face that the job has may not change."""
    job_name = job_for(FACES)
    table = read_table(manifest, expect=["face", "category", "path"], language=current_study().language)
    if not len(table):
        raise TableError(f"{table.name}: has no faces")
    faces, categories = names_in(table, "face"), names_in(table, "category")
    earlier = dict(db.session.execute(select(Face.name, Face.category)).all())
    stored = dict(db.session.execute(select(Face.name, Item.file).join(Item)).all())
    db.session.rollback()
    new = _new_rows(table, faces, categories, earlier)
    folder, cells = manifest.parent.resolve(), table.text("path")
    paths = {index: _crop_path(table, index, folder, cells[index]) for index in new}
    known = {}
    for index in (index for index, face in enumerate(faces) if face in earlier):
        # A crop that was copied earlier need not be there any more.
        with suppress(TableError):
            known[index] = _crop_path(table, index, folder, cells[index])
    total = len(known) + len(new)
    for done, (index, file) in enumerate(_read_crops(table, known, keep=False), 1):
        if file != stored[faces[index]]:
            cause = f"the job already has {faces[index]!r}, with another picture; rename this face, or delete its row"
            raise table.error(index, "path", cause)
        on_progress(done, total)
    files = {}
    for index, file in _read_crops(table, paths, keep=True):
        files[index] = file
        on_progress(len(known) + len(files), total)
    for start in range(0, len(new), _ROWS_A_TRANSACTION):
        _queue_faces(
            job_name, [(faces[at], categories[at], files[at]) for at in new[start : start + _ROWS_A_TRANSACTION]]
        )
    if new:
        with writing():
            log_action(f"Added {len(new):,} faces to code")
    return Added("Faces", len(new), len(earlier))


def _new_rows(table: Table, faces: list[str], categories: list[str], earlier: dict[str, str]) -> list[int]:
    rows: dict[str, int] = {}
    for index, (face, category) in enumerate(zip(faces, categories, strict=True)):
        if (first := rows.setdefault(face, index)) != index:
            raise table.error(index, "face", f"{face!r} is in row {table.row_number(first)} too")
        if earlier.get(face, category) != category:
            raise table.error(index, "category", f"the job already has {face!r}, under {earlier[face]!r}")
    return [index for face, index in rows.items() if face not in earlier]


def _crop_path(table: Table, index: int, folder: Path, cell: str) -> Path:
    try:
        path = (folder / unguard(cell).replace("\\", "/")).resolve()
        if not path.is_relative_to(folder):
            raise table.error(index, "path", f"{cell!r} is outside the manifest's folder")
        if not path.is_file():
            raise table.error(index, "path", f"there is no file {cell!r} in {folder}")
    except (OSError, RuntimeError) as error:
        raise table.error(index, "path", f"cannot be opened: {error}") from None
    return path


def _read_crops(table: Table, paths: dict[int, Path], *, keep: bool) -> Iterator[tuple[int, str]]:
    """Yield each row's index and key in the store. A crop is saved anew, so that coders are sent only a picture."""
    store = file_store()

    def read_crop(index: int) -> tuple[int, str]:
        try:
            with paths[index].open("rb") as file:
                image = prepare_image(file.read(MAX_BYTES + 1))
        except BadAnswer:
            cause = f"is not a whole picture of at most {MAX_MEGABYTES} MB and {MAX_MEGAPIXELS} megapixels"
            raise table.error(index, "path", f"{paths[index].name!r} {cause}") from None
        digest = hashlib.sha256(image.jpeg).hexdigest()
        key = f"faces/{digest[:2]}/{digest}.jpg"
        if keep:
            store.put(key, image.jpeg)
        return index, key

    rows = list(paths)
    with ThreadPoolExecutor(8) as pool:
        for start in range(0, len(rows), _ROWS_A_TRANSACTION):
            yield from pool.map(read_crop, rows[start : start + _ROWS_A_TRANSACTION])


def _queue_faces(job_name: str, rows: list[tuple[str, str, str]]) -> None:
    """Store the faces, and queue an item for each new picture, named after the first face that has it."""
    with writing():
        job, files = locked_or_new(job_name), {file for _, _, file in rows}
        known = _items_by_file(files)
        first = {file: face for face, _, file in reversed(rows) if file not in known}
        add_items(job, {face: file for file, face in first.items()})
        items = _items_by_file(files)
        faces = [{"name": face, "category": category, "item_id": items[file]} for face, category, file in rows]
        db.session.execute(insert(Face), faces)


def _items_by_file(files: Iterable[str]) -> dict[str | None, int]:
    return dict(db.session.execute(select(Item.file, Item.id).where(Item.file.in_(files))).all())
