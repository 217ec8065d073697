"""The study that a data folder holds, and whether it is a rehearsal. Every server follows what is stored here."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from flask import current_app, g
from sqlalchemy import delete, select

from experiment.common.clock import now
from experiment.storage.coding_models import Item
from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.models import Deck, Participant, Site, StudyVersion
from experiment.storage.prepared import Prepared
from experiment.storage.store import file_store, upload_folder
from experiment.study import Study, StudyError, StudyFile
from experiment.study.changes import differences
from experiment.study.loading import hash_on_disk, own_texts
from experiment.study.stored import Resolved, load_resolved

SITE_ID = 1
_SITE = Prepared[Site](select(Site.version_id, Site.rehearsal, Site.hash_key).where(Site.id == SITE_ID))


@dataclass(frozen=True)
class Installed:
    """A stored version of the study. `pictures` gives the key in the file store of each of its pictures."""

    study: Study
    resolved: Resolved
    hash: str
    source: str
    pictures: dict[str, str]


def site(*, lock: bool = False) -> Site:
    """With `lock`, inside `writing()`, other writers that ask for the lock wait until this one commits."""
    return db.session.get_one(Site, SITE_ID, with_for_update=lock or None, populate_existing=lock)


def is_set_up() -> bool:
    return db.session.get(Site, SITE_ID) is not None


class _Seen(NamedTuple):
    installed: Installed
    rehearsal: bool
    hash_key: str


def _look() -> _Seen:
    """Read once for a request or a command, so that all of it sees the same study."""
    if (seen := getattr(g, "site", None)) is None:
        (row,) = _SITE.all()
        parsed: dict[int, Installed] = current_app.extensions.setdefault("studies", {})
        if row.version_id not in parsed:
            version = db.session.get_one(StudyVersion, row.version_id)
            study = load_resolved(version.resolved)
            parsed[version.id] = Installed(study, version.resolved, version.hash, version.source, version.pictures)
        seen = g.site = _Seen(parsed[row.version_id], row.rehearsal, row.hash_key)
    return seen


def installed() -> Installed:
    return _look().installed


def current_study() -> Study:
    return _look().installed.study


def is_rehearsal() -> bool:
    return _look().rehearsal


def keyed_hash(text: str) -> str:
    """A hash that only this study's database can make."""
    return hmac.new(_look().hash_key.encode(), text.encode(), hashlib.sha256).hexdigest()


def is_installed(path: Path) -> bool:
    """Whether that file is the stored study, which is then not checked again."""
    return hash_on_disk(path, installed().pictures) == installed().hash


def install(file: StudyFile) -> None:
    """Make this the study. Once anyone has been randomised, a change of design raises StudyError."""
    pictures = {name: f"study/{hashlib.sha256(data).hexdigest()}.jpg" for name, data in file.pictures.items()}
    with writing():
        if not is_set_up():
            db.session.add(
                Site(
                    id=SITE_ID,
                    version_id=_add_version(file, pictures, []),
                    target=file.study.recruitment.target,
                    seed=secrets.token_hex(16),
                    hash_key=secrets.token_hex(32),
                )
            )
        elif installed().hash != file.hash:
            _replace(site(lock=True), file, pictures)
    g.pop("site", None)


def _replace(row: Site, file: StudyFile, pictures: dict[str, str]) -> None:
    old = installed()
    # A text that neither version sets keeps the default that the study began with.
    set_by_either = own_texts(old.source) | own_texts(file.source)
    kept = {
        key: words for key, words in old.resolved["text"].items() if key in file.resolved["text"].keys() - set_by_either
    }
    file = replace(file, resolved=file.resolved | {"text": file.resolved["text"] | kept})
    changes = differences(old.resolved, file.resolved, old.pictures, pictures)
    if design := [str(change) for change in changes if change.is_design]:
        if row.randomised:
            raise StudyError(
                design,
                "This data folder already has participants, so the study's design cannot change. "
                "Undo these changes, use a new data folder (BIASLAB_DATA), or, if they were only your own tests, "
                "discard them in the console:",
            )
        _refuse_to_change_started_jobs(old.study, file.study)
        for pseudonym in db.session.scalars(select(Participant.pseudonym).where(Participant.preview)):
            file_store().delete(upload_folder(pseudonym))
        db.session.execute(delete(Participant).where(Participant.preview))
        db.session.execute(delete(Deck))
    if file.study.recruitment.target != old.study.recruitment.target:
        row.target = file.study.recruitment.target
    row.version_id = _add_version(file, pictures, [str(change) for change in changes])
    log_action(f"Changed the study file: {', '.join(change.key for change in changes) or 'comments or layout only'}")


def _refuse_to_change_started_jobs(old: Study, new: Study) -> None:
    """Faces and categories can be labelled before anyone takes part, and a label means what its job asked."""
    jobs = [old.coding[name] for name in db.session.scalars(select(Item.job).distinct())]
    keys = (*(f"coding.{job.id}." for job in jobs), *(f"questions.{key}." for job in jobs for key in job.questions))
    changes = differences(old.model_dump(mode="json"), new.model_dump(mode="json"), {}, {})
    if refused := [str(change) for change in changes if change.is_design and change.key.startswith(keys)]:
        raise StudyError(refused, "These coding jobs already have items, so they cannot change. Add a new job instead:")


def _add_version(file: StudyFile, pictures: dict[str, str], changes: list[str]) -> int:
    # Participants wait meanwhile, and a study that has any cannot get new pictures.
    stored = set(installed().pictures.values()) if is_set_up() else set()
    for name, key in pictures.items():
        if key not in stored:
            file_store().put(key, file.pictures[name])
    version = StudyVersion(hash=file.hash, source=file.source, pictures=pictures, changes=changes, installed_at=now())
    version.resolved = file.resolved
    db.session.add(version)
    db.session.flush()
    return version.id
