"""Reading a study file, with the tables and pictures that it names."""

import hashlib
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from experiment.common.images import MAX_BYTES, prepare_image
from experiment.common.refusals import BadAnswer
from experiment.study import limits
from experiment.study.chance import against
from experiment.study.format1.model import Format1
from experiment.study.materials import ListFile, path_as_written, path_inside, read_list, read_pool
from experiment.study.mistakes import StudyError, explain
from experiment.study.model import Study
from experiment.study.stored import Resolved, load_resolved
from experiment.study.wording import DEFAULTS, fill

BUNDLED = Path(__file__).parent / "bundled"
DEFAULT_STUDY = "gender"

Watch = Callable[[Path], object]


def ignore(path: Path) -> None:
    return None


@dataclass(frozen=True)
class StudyFile:
    """A resolved study with the text that it came from, and its pictures as JPEG by the names that it gives them."""

    resolved: Resolved
    source: str
    pictures: Mapping[str, bytes]
    hash: str

    @property
    def study(self) -> Study:
        return load_resolved(self.resolved)


def parse_study(source: str, tables: Path | Resolved | None = None) -> Study:
    """Check a study file's text. `tables` is its folder, or a stored study that has already read its tables."""
    return load_resolved(_resolve(source, tables))


def read_study(path: Path, watch: Watch = ignore) -> StudyFile:
    """Check a study file and everything that it names. Raises StudyError. `watch` gets each path before it is read."""
    watch(path)
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise StudyError([f"it is larger than {limits.FILE_BYTES // 2**20} MB; put long lists into tables"])
        source = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StudyError([f"{path}: {error.strerror}"], "The study file cannot be read:") from None
    except UnicodeDecodeError:
        raise StudyError(["it is not UTF-8, as TOML must be; save it again with that encoding"]) from None
    resolved = _resolve(source, path.parent, watch)
    study = load_resolved(resolved)
    pictures, problems = {}, [*_unfilled_in_addresses(resolved), *_untestable_means(study)]
    for name in study.pictures:
        watch(path_as_written(path.parent, name))
        try:
            # Format 1 has always taken its pictures from anywhere.
            with (path.parent / name if resolved["format"] == 1 else path_inside(path.parent, name)).open("rb") as file:
                pictures[name] = prepare_image(file.read(MAX_BYTES + 1)).jpeg
        except (OSError, ValueError) as error:
            problems.append(f"{_key_of(name, study, resolved)}: the picture {name}: {_cause(error)}")
    if problems:
        raise StudyError(problems)
    return StudyFile(resolved, source, pictures, str(hash_on_disk(path, pictures)))


def own_texts(source: str) -> set[str]:
    """The keys of `[text]` that a valid study file sets itself."""
    return set(tomllib.loads(source)["text"])


def hash_on_disk(path: Path, pictures: Iterable[str]) -> str | None:
    """The SHA-256 of a study file followed by its tables and those pictures. None if one of them cannot be read."""
    try:
        source = path.read_text(encoding="utf-8-sig")
        digest, written = hashlib.sha256(source.encode()), tomllib.loads(source)
        tables = [table["file"] for _, _, table in _tables(written)]
        for name in pictures if written.get("format") == 1 else (*tables, *pictures):
            digest.update(
                (path.parent / name if written["format"] == 1 else path_inside(path.parent, name)).read_bytes()
            )
    except (OSError, ValueError, LookupError, AttributeError, RecursionError):
        return None
    return digest.hexdigest()


def bundled_path(name: str = DEFAULT_STUDY) -> Path:
    return BUNDLED / name / "study.toml"


def bundled(name: str = DEFAULT_STUDY) -> Study:
    return read_study(bundled_path(name)).study


def _resolve(source: str, tables: Path | Resolved | None, watch: Watch = ignore) -> Resolved:
    try:
        written = tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        hint = "; text goes in straight quotes, and a list's entries have commas between them"
        if re.search(r"^[\w. =]*\u00a0", source, re.MULTILINE | re.ASCII):
            hint = "; a key has a no-break space beside it, as word processors write; type that space again"
        raise StudyError([f"it is not valid TOML: {error}{hint}"]) from None
    except RecursionError:
        raise StudyError(["its brackets or tables are nested far too deeply"]) from None
    except ValueError:  # Python reads no whole number of over 4,300 digits
        raise StudyError(["it has a number with thousands of digits"]) from None
    if written.get("format") not in (1, 2):
        raise StudyError(
            ["format: it must be 2, or 1 in an older file, without quotes, and stand above the first [table]"]
        )
    try:
        if written["format"] == 1:
            return Format1.model_validate(written).model_dump(mode="json")
        _read_tables(written, tables, watch)
        return Study.model_validate(written).model_dump(mode="json")
    except ValidationError as error:
        raise StudyError(explain(error, whole_study=True)) from None


def _tables(written: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each list and pool that names a file, with its section and its id."""
    for section in ("lists", "stimuli"):
        entries = written.get(section)
        if isinstance(entries, dict):
            yield from ((section, key, entry) for key, entry in list(entries.items()) if isinstance(entry, dict))


def _read_tables(written: dict[str, Any], tables: Path | Resolved | None, watch: Watch) -> None:
    """Put the contents of each table into the study, where the file names it."""
    problems, language = [], str(written.get("language", ""))
    for section, key, entry in _tables(written):
        if isinstance(tables, Path) and isinstance(entry.get("file"), str):
            watch(path_as_written(tables, entry["file"]))
        try:
            if not isinstance(tables, Path):
                if not tables or key not in tables.get(section, {}):
                    raise ValueError("its table is not at hand")
                written[section][key] = tables[section][key]
            elif section == "lists":
                written[section][key] = read_list(tables, ListFile.model_validate(entry), language)
            elif isinstance(entry.get("file"), str):
                entry["rows"] = read_pool(tables, entry["file"], language)
        except ValidationError as error:
            problems += [f"{section}.{key}.{line}" for line in explain(error)]
        except (OSError, ValueError) as error:
            problems.append(f"{section}.{key}.file: {_cause(error)}")
    if problems:
        raise StudyError(problems)


def _unfilled_in_addresses(resolved: Resolved) -> Iterator[str]:
    """Mistakes that stop a launch, but not the report of a study that ran with them."""
    returns = {f"recruitment.return_urls.{key}": url for key, url in resolved["recruitment"]["return_urls"].items()}
    returns |= {
        f"waves[{n}].return_url": wave["return_url"] or "" for n, wave in enumerate(resolved.get("waves", ()), 1)
    }
    for key, url in returns.items():
        for name in set(re.findall(r"\{[^{}]*\}", url)) - {"{code}", "{id}"}:
            yield f"{key}: nothing fills {name}; the choices are {{code}} and {{id}}"
    for key, search in resolved["searches"].items():
        for name in set(re.findall(r"\{\w+\}", search["url"])) - {"{query}"}:
            yield f"searches.{key}.url: nothing fills {name}; the only choice is {{query}}"


def _untestable_means(study: Study) -> Iterator[str]:
    """These, too, stop only a launch: the report gives such a mean without a test."""
    tested = {test.outcome for test in study.analysis.primary if not test.contrast}
    for number, outcome in enumerate(study.analysis.outcomes, 1):
        if outcome.id in tested and against(study, outcome) is None:
            yield (
                f"analysis.outcomes[{number}].against: it is missing, and the primary test of “{outcome.id}” needs a "
                "value to compare the mean with, such as the middle of the scale"
            )


def _key_of(picture: str, study: Study, resolved: Resolved) -> str:
    for key, pool in study.stimuli.items():
        if any(row.picture == picture for row in pool.rows):
            return f"stimuli.{key}"
    step = next(
        key for key, step in study.steps.items() if any(picture in each.pictures for each in study.versions_of(step))
    )
    return step if resolved["format"] == 1 else f"steps.{step}"


def _cause(error: Exception) -> str:
    if isinstance(error, BadAnswer):
        return fill(DEFAULTS[error.key], error.values).split(". ")[0]
    return str(getattr(error, "strerror", None) or error)
