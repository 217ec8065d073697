"""Storing a study file in a data folder, as its first study or as a new version of it."""

import secrets
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from flask import g
from sqlalchemy import delete, select

from experiment.common.clock import now
from experiment.design.changes import differences, with_pictures_renamed
from experiment.design.current import current_study
from experiment.design.loading import StudyFile, hash_on_disk, own_texts
from experiment.design.media import in_texts, media_of
from experiment.operations.study_files import keys_of, store_files, with_stored_pictures
from experiment.spec import Study, StudyError
from experiment.spec.study import Resolved
from experiment.storage.coding_models import Item
from experiment.storage.database import db, writing
from experiment.storage.events import log_action
from experiment.storage.models import Deck, Participant, Site, StudyVersion
from experiment.storage.site import SITE_ID, installed, is_set_up, site
from experiment.storage.store import file_store, upload_folder


def is_installed(path: Path) -> bool:
    """Whether that file is the stored study, which is then not checked again."""
    version = db.session.get_one(StudyVersion, installed().id)
    return hash_on_disk(path, [version.moved.get(name, name) for name in version.pictures]) == version.hash


def install(file: StudyFile) -> None:
    """Make this the study. Once anyone has been randomised, a change of design raises StudyError."""
    pictures = keys_of(file)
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
    file = replace(file, resolved=_with_first_defaults(file, old.resolved, old.source))
    if row.randomised:
        pictures = with_stored_pictures(file, pictures, set(old.pictures.values()))
    # A picture of a pool or a step that has only been moved keeps the name that it has in the data.
    study = file.study
    movable = media_of(study).pictures.keys() - {study.logo, *(each.file for _, each in in_texts(study))}
    gone = {key: name for name, key in old.pictures.items() if row.randomised and name not in pictures}
    movable -= old.pictures.keys()
    names = {name: gone.pop(key) for name, key in pictures.items() if name in movable and key in gone}
    file = replace(file, resolved=with_pictures_renamed(file.resolved, names))
    pictures = {names.get(name, name): key for name, key in pictures.items()}
    changes = differences(old.resolved, file.resolved, old.pictures, pictures)
    if design := [change.as_mistake() for change in changes if change.is_design]:
        if row.randomised:
            raise StudyError(
                design,
                "This data folder already has participants, so the study's design cannot change. "
                "Undo these changes, use a new data folder (BIASLAB_DATA), or, if they were only your own tests, "
                "discard them in the console:",
            )
        _refuse_to_change_started_jobs(current_study(), file.study)
        for pseudonym in db.session.scalars(select(Participant.pseudonym).where(Participant.preview)):
            file_store().delete(upload_folder(pseudonym))
        db.session.execute(delete(Participant).where(Participant.preview))
        db.session.execute(delete(Deck))
    if file.study.recruitment.target != current_study().recruitment.target:
        row.target = file.study.recruitment.target
    row.version_id = _add_version(file, pictures, [str(change) for change in changes])
    db.session.get_one(StudyVersion, row.version_id).moved = {first: path for path, first in names.items()}
    log_action(f"Changed the study file: {', '.join(change.key for change in changes) or 'comments or layout only'}")


def _with_first_defaults(file: StudyFile, old: Resolved, old_source: str) -> Resolved:
    """Return the new study, in which a page text that neither version sets keeps the default that it began with."""
    new = deepcopy(file.resolved)
    if old["language"] == new["language"]:
        unset = new["text"].keys() - own_texts(old_source) - own_texts(file.source)
        new["text"] |= {key: words for key, words in old["text"].items() if key in unset}
    for language in old.get("translations", {}).keys() & new.get("translations", {}).keys():
        new["translations"][language]["supplied"] |= old["translations"][language]["supplied"]
    return new


def _refuse_to_change_started_jobs(old: Study, new: Study) -> None:
    """Raise StudyError if a coding job that has items is changed, since its labels would mean something else."""
    jobs = [old.coding[name] for name in db.session.scalars(select(Item.job).distinct())]
    keys = {*(("coding", job.id) for job in jobs), *(("questions", key) for job in jobs for key in job.questions)}
    changes = differences(old.model_dump(mode="json"), new.model_dump(mode="json"), {}, {})
    if refused := [change.as_mistake() for change in changes if change.is_design and change.path[:2] in keys]:
        raise StudyError(refused, "These coding jobs already have items, so they cannot change. Add a new job instead:")


def _add_version(file: StudyFile, pictures: dict[str, str], changes: list[str]) -> int:
    # Participants wait meanwhile, and a study that has any cannot get new files, other than a logo.
    stored = set(installed().pictures.values()) if is_set_up() else set()
    store_files(file, {key: name for name, key in pictures.items() if key not in stored})
    version = StudyVersion(hash=file.hash, source=file.source, pictures=pictures, changes=changes, installed_at=now())
    version.resolved = file.resolved
    db.session.add(version)
    db.session.flush()
    return version.id
