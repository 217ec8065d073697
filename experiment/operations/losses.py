"""Refusing to start a study that has lost its database or its secret key, which would otherwise be made anew."""

from sqlalchemy import select

from experiment.settings import DATABASE_FILE, SECRET_KEY_FILE, Settings, SetupError
from experiment.storage.coding_models import Coder
from experiment.storage.database import db
from experiment.storage.models import Participant
from experiment.storage.store import file_store, sync_to_disk, upload_folder

MARKER_FILE = "study-started"


def mark_started(settings: Settings) -> None:
    """Write a marker file, so that a lost database is noticed even if the data folder has no secrets or uploads."""
    if not (marker := settings.data / MARKER_FILE).exists():
        marker.write_text("A study was started in this folder. biaslab will not start another in its place.\n", "utf-8")
        sync_to_disk(settings.data)


def refuse_lost_database(settings: Settings) -> None:
    """Raise SetupError if the folder or the store shows that there was a study. Call this if the database has none."""
    names = [MARKER_FILE, SECRET_KEY_FILE, *([DATABASE_FILE] if settings.database_url else [])]
    found = [path for name in names if (path := settings.data / name).exists() and path.stat().st_size]
    if not found and not file_store().keys(upload_folder("")):
        return
    what = "The database that DATABASE_URL names" if settings.database_url else f"{settings.data / DATABASE_FILE}"
    raise SetupError(
        f"{what} is missing or empty, but a study has run here before: "
        f"{f'the data folder has its {found[0].name}' if found else 'the file store has its uploads'}. "
        "Nothing was started. Put the database back, or check DATABASE_URL; or restore a backup with "
        "`BIASLAB_DATA=NEW-FOLDER biaslab restore FILE`. For a new study, set BIASLAB_DATA to a new folder."
    )


def refuse_lost_key(settings: Settings) -> None:
    """Raise SetupError if a new secret key would invalidate anyone's cookie. Call this if there is no key."""
    if any(db.session.scalar(query.limit(1)) for query in (select(Participant.id), select(Coder.id))):
        raise SetupError(
            f"This study has participants, but its secret key is missing: there is none in "
            f"{settings.data / SECRET_KEY_FILE}, and BIASLAB_SECRET_KEY is not set. Nothing was started. "
            f"Put that file back (a backup's zip file holds it), or give every server the BIASLAB_SECRET_KEY that the "
            "study ran with. If the key is gone for good, write any long random text into that file. People then need "
            "their own link to carry on, and with a plain link they would otherwise enrol a second time."
        )
