"""Loads the data that a command's SOURCE argument names."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from analysis.data import live
from analysis.data.authors import read_ratings_table
from analysis.data.dataset import Dataset
from analysis.data.export import FILES, STUDY_FILES, SUMMARY, names_needed, read_export
from iat.tables import TableError

MAX_UNZIPPED_BYTES = 2**30


def load(source: Path | None) -> Dataset:
    """Load an export's folder or zip, a ratings table, or the live data if `source` is None. Raises TableError."""
    if source is None:
        return read_export(live.export_files(names_needed(live.export_files(STUDY_FILES))), "the live data")
    if source.is_dir():
        return read_export(_folder(source), f"the export in the folder “{source.resolve().name}”")
    if source.suffix.lower() == ".zip":
        return read_export(_archive(source), f"the export in {source.name}")
    if source.name in FILES and (source.parent / SUMMARY).exists():
        raise TableError(f"{source}: is one file of an export; give its folder instead")
    return read_ratings_table(source, live.bundled_plan())


def _folder(folder: Path) -> dict[str, bytes]:
    if not (folder / SUMMARY).exists():
        raise TableError(
            f"{folder}: is no export, or an interrupted one, since it has no {SUMMARY}. Make one with "
            "`biaslab export`; or, if this is a data folder, name it in BIASLAB_DATA"
        )
    try:
        return {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}
    except OSError as error:
        raise TableError(f"{error.filename}: cannot be opened: {error.strerror}") from None


def _archive(path: Path) -> dict[str, bytes]:
    """Read an export from a zip file. It may be in a subfolder, as it is once someone has zipped it again."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {PurePosixPath(member.filename): member for member in archive.infolist()}
            folders = [name.parent for name in members if name.name == SUMMARY]
            if len(folders) != 1:
                raise TableError(f"{path}: must hold one export, with its {SUMMARY}, but holds {len(folders)}")
            wanted = {name: members[folders[0] / name] for name in FILES if folders[0] / name in members}
            if sum(member.file_size for member in wanted.values()) > MAX_UNZIPPED_BYTES:
                raise TableError(f"{path}: its tables take over 1 GB; unzip it, and give the folder")
            return {name: archive.read(member) for name, member in wanted.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise TableError(f"{path}: cannot be unzipped ({error}); the download may be incomplete") from None
