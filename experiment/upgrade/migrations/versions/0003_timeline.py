"""Timelines: answers by step, hands of dealt cards and any number of waves. Also the resolved study and sessions."""

import tomllib
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_JSON = sa.JSON(none_as_null=True)
_WORDING = Path(__file__).parent.parent / "wording-0002.toml"


def upgrade() -> None:
    _add_sessions_and_marks()
    study = _resolve_studies()
    _add_waves()
    _add_answers()
    _give_rows_their_step()
    _deal_hands(study)
    _add_evidence()


def _add_sessions_and_marks() -> None:
    op.create_table(
        "console_session",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("ends_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_console_session")),
    )
    op.add_column("site", sa.Column("repeatable", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("site", sa.Column("first_version_id", sa.Integer(), nullable=True))
    op.add_column("site", sa.Column("wave_groups", _JSON, nullable=False, server_default="{}"))
    op.add_column("participant", sa.Column("translated", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("event", sa.Column("who", sa.String(), nullable=True))
    op.add_column("iat_block", sa.Column("handler_timed_trials", sa.Integer(), nullable=True))


def _resolve_studies() -> dict[str, Any] | None:
    """Store each version of the study resolved, and return the one that is served."""
    op.add_column("study_version", sa.Column("resolved", _JSON, nullable=True))
    versions = sa.table("study_version", sa.column("id"), sa.column("source"), sa.column("resolved", sa.JSON()))
    for number, source in op.get_bind().execute(sa.select(versions.c.id, versions.c.source)).all():
        op.execute(versions.update().where(versions.c.id == number).values(resolved=_resolve(source)))
    with op.batch_alter_table("study_version") as table:
        table.alter_column("resolved", nullable=False)
    served = sa.select(versions.c.resolved).where(versions.c.id == sa.text("(SELECT version_id FROM site)"))
    study: dict[str, Any] | None = op.get_bind().scalar(served)
    return study


def _owner(table: str) -> list[Any]:
    name = op.f(f"fk_{table}_participant_id")
    return [
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["participant_id"], ["participant.id"], name=name, ondelete="CASCADE"),
    ]


def _add_waves() -> None:
    op.create_table(
        "later_wave",
        *_owner("later_wave"),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.Column("recruiter_study_id", sa.String(), nullable=True),
        sa.Column("submission_id", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("participant_id", "number", name=op.f("pk_later_wave")),
    )
    op.execute(
        """INSERT INTO later_wave (participant_id, number, started_at, finished_at, recruiter_study_id, submission_id)
        SELECT id, 2, follow_up_started_at, follow_up_finished_at, follow_up_study_id, follow_up_submission_id
        FROM participant WHERE follow_up_started_at IS NOT NULL"""
    )
    op.add_column("participant", sa.Column("last_finished_at", sa.DateTime(), nullable=True))
    op.add_column("participant", sa.Column("waves_finished", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("participant", sa.Column("screened_out", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute(
        """UPDATE participant SET last_finished_at = coalesce(follow_up_finished_at, finished_at),
        waves_finished = CASE WHEN follow_up_finished_at IS NULL THEN 1 ELSE 2 END WHERE finished_at IS NOT NULL"""
    )


def _add_answers() -> None:
    op.create_table(
        "answer",
        *_owner("answer"),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("item", sa.String(), nullable=True),
        sa.Column("answers", _JSON, nullable=False),
        sa.Column("picked", sa.String(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("saved_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("participant_id", "wave", "step", "round", "attempt", name=op.f("pk_answer")),
    )
    op.execute(
        """INSERT INTO answer (participant_id, wave, step, round, attempt, item, answers, seconds, saved_at)
        SELECT participant_id, 1, 'rating', round, 1, item, answers, seconds, saved_at FROM rating"""
    )
    op.execute(
        """INSERT INTO answer (participant_id, wave, step, round, attempt, answers, saved_at)
        SELECT id, 1, 'demographics', 0, 1, demographics, coalesce(finished_at, step_since)
        FROM participant WHERE demographics IS NOT NULL"""
    )
    op.drop_table("rating")


def _give_rows_their_step() -> None:
    op.add_column("upload", sa.Column("wave", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("upload", sa.Column("step", sa.String(), nullable=False, server_default="upload"))
    op.add_column("upload", sa.Column("practice", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE upload SET practice = (round = 0)")
    op.add_column("iat_block", sa.Column("step", sa.String(), nullable=False, server_default="iat"))
    for name, last in (("upload", "round"), ("iat_block", "number")):
        with op.batch_alter_table(name) as table:
            table.drop_constraint(op.f(f"pk_{name}"), type_="primary")
            table.create_primary_key(op.f(f"pk_{name}"), ["participant_id", "wave", "step", last])


def _deal_hands(study: dict[str, Any] | None) -> None:
    """Put what each participant was dealt into one column, and give the decks their new names."""
    op.add_column("participant", sa.Column("dealt", _JSON, nullable=False, server_default="{}"))
    if study:
        rounds, with_terms = study["rounds"], {each["id"] for each in study["conditions"] if each["terms"]}
        names = {
            "items": f"items:items:{rounds}",
            "searches": "search:upload",
            "orders": "order:iat",
            "terms": f"terms:upload:{rounds}",
        }
        plain, lists = ("id", "condition", "search", "iat_order"), ("items", "terms", "dealt")
        people = sa.table("participant", *map(sa.column, plain), *(sa.column(name, _JSON) for name in lists))
        for number, condition, search, order, items, terms, _ in op.get_bind().execute(sa.select(people)).all():
            hands = [items, search and [search], order and [order], condition in with_terms and terms]
            dealt = {name: hand for name, hand in zip(names.values(), hands, strict=True) if hand}
            op.execute(people.update().where(people.c.id == number).values(dealt=dealt))
        decks = sa.table("deck", sa.column("name"))
        for name in op.get_bind().scalars(sa.select(decks.c.name).where(decks.c.name != "conditions")).all():
            old, _, condition = name.partition(":")
            op.execute(decks.update().where(decks.c.name == name).values(name=f"{names[old]}:{condition}"))
    with op.batch_alter_table("participant") as table:
        for name in ("search", "iat_order", "items", "terms", "demographics"):
            table.drop_column(name)
        for name in ("study_id", "submission_id", "started_at", "finished_at"):
            table.drop_column(f"follow_up_{name}")


def _add_evidence() -> None:
    op.add_column("participant", sa.Column("page_counts", _JSON, nullable=False, server_default="{}"))
    op.add_column("upload", sa.Column("shorter_side", sa.Integer(), nullable=True))
    op.add_column("upload", sa.Column("appearance", sa.String(), nullable=True))
    op.create_table(
        "sitting",
        *_owner("sitting"),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("estimated_seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("participant_id", "wave", name=op.f("pk_sitting")),
    )
    op.create_table(
        "piece",
        *_owner("piece"),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("what", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("participant_id", "wave", "digest", name=op.f("pk_piece")),
    )
    op.create_index(op.f("ix_piece_digest"), "piece", ["digest"])
    op.create_table(
        "likeness",
        *_owner("likeness"),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("what", sa.String(), nullable=False),
        sa.Column("other_id", sa.Integer(), nullable=False),
        sa.Column("shared", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["other_id"], ["participant.id"], name=op.f("fk_likeness_other_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("participant_id", "wave", "what", "other_id", name=op.f("pk_likeness")),
    )
    op.create_index(op.f("ix_likeness_other_id"), "likeness", ["other_id"])


def _resolve(source: str) -> dict[str, Any]:
    """The study as the release with schema 0002 understood it. That release has checked it already."""
    defaults = {"language": "en", "direction": "ltr", "practice_term": None, "assignment": "blocks"}
    study: dict[str, Any] = (
        defaults | {"searches": {}, "iat": None, "follow_up": None} | _stripped(tomllib.loads(source))
    )
    study["text"] = _stripped(tomllib.loads(_WORDING.read_text(encoding="utf-8"))) | study["text"]
    recruitment = {"reward": 0, "currency": "USD", "idle_minutes": 30, "return_urls": {}}
    study["recruitment"] = recruitment | study["recruitment"]
    study["conditions"] = [{"weight": 1, "terms": []} | condition for condition in study["conditions"]]
    for key, optional in (("questions", False), ("demographics", True)):
        study[key] = [
            {"optional": optional} | ({"step": 1} if "min" in question else {}) | question
            for question in study.get(key, [])
        ]
    if study["iat"] is not None:
        study["iat"] = {"blocks": [20, 20, 20, 40, 40, 20, 40], "pause_ms": 250} | study["iat"]
    if study["follow_up"] is not None:
        study["follow_up"] = {"opens_hours": 72, "closes_hours": 120, "minutes": 5, "reward": 0} | study["follow_up"]
    study["analysis"] = {"iat_algorithm": "d1", "long_pause_minutes": 30} | study["analysis"]
    return study


def _stripped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _stripped(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_stripped(inner) for inner in value]
    return value.strip() if isinstance(value, str) else value
