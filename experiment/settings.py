"""A deployment's settings. This is the only place that reads the environment."""

import json
import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL

from iat.tables import truth

DATABASE_FILE = "biaslab.sqlite"
PASSWORD_FILE = "admin-password"
SECRET_KEY_FILE = "secret-key"
# A folder that has this one in it is a lab, and its other folders are studies.
LAB_FOLDER = ".lab"
# A lab writes this into the folder of a study that has a part of its PostgreSQL database or its file store.
PARTS_FILE = "shared-storage.json"
# What a lab has built from the answers, such as a report. A withdrawal deletes it.
BUILT_FOLDER = "built"
PROLIFIC_URL = "https://api.prolific.com/api/v1"


class SetupError(Exception):
    """The settings or the data folder do not allow what was asked. The message is for the experimenter."""


def missing_extra(what: str, extra: str) -> SetupError:
    pip = ".venv\\Scripts\\pip" if sys.platform == "win32" else ".venv/bin/pip"
    return SetupError(f'{what} needs more packages. In biaslab\'s folder, run: {pip} install -e ".[{extra}]"')


def _public_url(value: str | None) -> str | None:
    if value and not value.startswith(("http://", "https://")):
        raise SetupError("BIASLAB_PUBLIC_URL must begin with https:// or http://, as in https://study.example.org.")
    return value


def _behind_proxy(value: str) -> bool:
    if (found := truth(value)) is None:
        raise SetupError("BIASLAB_BEHIND_PROXY must be 1 or 0.")
    return found


_Path = Annotated[Path, AfterValidator(Path.expanduser)]


@dataclass(frozen=True)
class Settings:
    """A deployment's settings. Each alias names an environment variable, which only `from_environment` reads."""

    data: Annotated[_Path, Field(alias="BIASLAB_DATA")] = Path("data")
    study: Annotated[_Path | None, Field(alias="BIASLAB_STUDY")] = None
    public_url: Annotated[str | None, Field(alias="BIASLAB_PUBLIC_URL"), AfterValidator(_public_url)] = None
    database_url: Annotated[str | None, Field(alias="DATABASE_URL")] = field(default=None, repr=False)
    database_schema: Annotated[str | None, Field(alias="BIASLAB_DATABASE_SCHEMA")] = None
    uploads_url: Annotated[str | None, Field(alias="BIASLAB_UPLOADS_URL")] = field(default=None, repr=False)
    secret_key: Annotated[str | None, Field(alias="BIASLAB_SECRET_KEY")] = field(default=None, repr=False)
    admin_password: Annotated[str | None, Field(alias="BIASLAB_ADMIN_PASSWORD")] = field(default=None, repr=False)
    prolific_token: Annotated[str | None, Field(alias="PROLIFIC_API_TOKEN")] = field(default=None, repr=False)
    prolific_url: Annotated[str, Field(alias="PROLIFIC_API_URL")] = PROLIFIC_URL
    behind_proxy: Annotated[bool, Field(alias="BIASLAB_BEHIND_PROXY"), BeforeValidator(_behind_proxy)] = False

    @classmethod
    def from_environment(cls) -> Self:
        return cls(**dict(_Environment())).narrowed()

    def narrowed(self) -> Self:
        """These settings, with only the part of a lab's database and file store that belongs to the data folder."""
        if not (path := self.data / PARTS_FILE).is_file():
            return self
        try:
            parts = json.loads(path.read_bytes())
            schema, folder = parts["schema"], parts["folder"]
        except (ValueError, LookupError, TypeError):
            raise SetupError(f"{path} is damaged. It says where this study's data are; put it back.") from None
        for name, part, whole in (
            ("DATABASE_URL", schema, self.database_url),
            ("BIASLAB_UPLOADS_URL", folder, self.uploads_url),
        ):
            if part and not whole:
                raise SetupError(f"This study keeps its data in a lab's shared storage. Set {name} as that lab does.")
        return replace(
            self,
            database_url=self.database_url if schema else None,
            database_schema=schema,
            uploads_url=f"{str(self.uploads_url).rstrip('/').removesuffix(f'/{folder}')}/{folder}" if folder else None,
        )

    def environment(self) -> dict[str, str]:
        """The environment in which a child process has these settings."""
        ours = {str(each.alias): getattr(self, name) for name, each in _Environment.model_fields.items()}
        ours["BIASLAB_DATA"] = self.data.resolve()
        return {**os.environ, **{name: str(value or "") for name, value in ours.items()}, "PYTHONUTF8": "1"}

    @property
    def database(self) -> str | URL:
        return self.database_url or sqlite_url(self.data.resolve() / DATABASE_FILE)

    @property
    def uploads(self) -> str:
        return self.uploads_url or str(self.data.resolve() / "files")

    @property
    def study_url(self) -> str | None:
        """The address that participants use. In a lab, the setting may be the lab's or already the study's."""
        folder = self.data.absolute()
        own = f"/s/{folder.name}" if (folder.parent / LAB_FOLDER).is_dir() else ""
        return self.public_url and self.public_url.rstrip("/").removesuffix(own) + own

    @property
    def https(self) -> bool:
        return (self.public_url or "").startswith("https://")

    @property
    def holds_a_study(self) -> bool:
        return bool(self.database_url) or (self.data / DATABASE_FILE).exists()

    def stored_secret(self, name: str) -> str:
        """Read the secret in that file of the data folder, or return an empty string if there is no such file."""
        path = self.data / name
        return path.read_text(encoding="utf-8-sig").strip() if path.exists() else ""

    def store_secret(self, name: str, secret: str) -> None:
        (self.data / name).touch(mode=0o600)
        (self.data / name).write_text(secret + "\n", encoding="utf-8")


class _Environment(BaseSettings, Settings):
    """Reads the fields of `Settings` from the environment. An empty variable counts as unset."""

    model_config = SettingsConfigDict(
        case_sensitive=True, env_ignore_empty=True, validate_default=False, hide_input_in_errors=True
    )


def sqlite_url(path: Path) -> URL:
    """The address of a SQLite file. It is built from parts, since in text a folder's ? or % would be misread."""
    return URL.create("sqlite", database=str(path))
