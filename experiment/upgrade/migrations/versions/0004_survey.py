"""Stored orders of shuffles, who used a browser before, what a withdrawal leaves, every study in format 2, pictures
that were moved, and one table for all timed blocks.
"""

from collections.abc import Iterator
from random import Random
from typing import Any

import sqlalchemy as sa
from alembic import op

from experiment.upgrade import study_1

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("participant", sa.Column("browser_used_by", sa.String(), nullable=True))
    op.add_column("study_version", sa.Column("moved", sa.JSON(), nullable=False, server_default="{}"))
    _store_shuffled_orders()
    _add_what_outlasts_a_withdrawal()
    _convert_studies_in_format_1()
    _make_blocks_general()
    _add_logic()
    op.add_column("participant", sa.Column("language", sa.String(), nullable=True))
    op.add_column("answer", sa.Column("played", sa.JSON(none_as_null=True), nullable=True))


def _make_blocks_general() -> None:
    """Move `iat_block` to `timed_block`, with what only a sorting task has in `details`."""
    json = sa.JSON(none_as_null=True)
    new = op.create_table(
        "timed_block",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("details", json, nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("last_attempt", sa.String(), nullable=True),
        sa.Column("started_at", sa.DateTime(), nullable=True),
        sa.Column("saved_at", sa.DateTime(), nullable=True),
        sa.Column("clock_step_ms", sa.Double(), nullable=True),
        sa.Column("frame_rate", sa.Double(), nullable=True),
        sa.Column("handler_timed_trials", sa.Integer(), nullable=True),
        sa.Column("plan", json, nullable=False),
        sa.Column("responses", json, nullable=True),
        sa.ForeignKeyConstraint(
            ["participant_id"], ["participant.id"], name=op.f("fk_timed_block_participant_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("participant_id", "wave", "step", "number", name=op.f("pk_timed_block")),
    )
    details: dict[str, Any] = {"pairing": sa.String(), "left": json, "right": json}
    types = {each.name: each.type for each in new.columns if each.name != "details"} | details
    old = sa.table("iat_block", *(sa.column(name, types[name]) for name in types))
    for rows in op.get_bind().execute(sa.select(old).execution_options(yield_per=500)).mappings().partitions():
        blocks = list(map(dict, rows))
        for block in blocks:
            block["details"] = {key: block.pop(key) for key in details}
            # Schema 0002 knew only the keyboard, and stored no `input` as the fifth entry of a response.
            block["responses"] = block["responses"] and [[*each, "keyboard"][:5] for each in block["responses"]]
        op.get_bind().execute(new.insert(), blocks)
    op.drop_table("iat_block")


def _add_what_outlasts_a_withdrawal() -> None:
    op.add_column("later_wave", sa.Column("recruiter_status", sa.String(), nullable=True))
    op.add_column("absence", sa.Column("pay_tracked", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "unpaid",
        sa.Column("recruiter_id", sa.String(), nullable=False),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("screened_out", sa.Boolean(), nullable=False),
        sa.Column("bonus", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("recruiter_id", "wave", name=op.f("pk_unpaid")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "bonus_payment",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("batch", sa.String(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("paid", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_bonus_payment")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "erased",
        sa.Column("digest", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_erased")),
        sqlite_with_rowid=False,
    )
    # Those who have withdrawn are still in the copies that earlier upgrades made, so erasing has to run once more.
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM absence WHERE reason = 'withdrawn'")):
        site = sa.table("site", sa.column("erasing", sa.JSON()))
        waiting = op.get_bind().scalar(sa.select(site.c.erasing)) or []
        op.execute(site.update().values(erasing=[*waiting, "traces"]))


def _convert_studies_in_format_1() -> None:
    versions = sa.table("study_version", sa.column("id"), sa.column("resolved", sa.JSON()))
    served = op.get_bind().scalar(sa.text("SELECT version_id FROM site"))
    for number, study in op.get_bind().execute(sa.select(versions)).all():
        if study["format"] == 1:
            op.execute(versions.update().where(versions.c.id == number).values(resolved=study_1.convert_stored(study)))
            if number == served:
                _rename_demographics(study_1.demographic_ids(study))


def _rename_demographics(names: dict[str, str]) -> None:
    if all(old == new for old, new in names.items()):
        return
    pages = sa.table("answer", sa.column("participant_id"), sa.column("step"), sa.column("answers", sa.JSON()))
    for person, step, answers in op.get_bind().execute(sa.select(pages).where(pages.c.step == "demographics")).all():
        renamed = {names.get(key, key): answer for key, answer in answers.items()}
        op.execute(pages.update().where(pages.c.participant_id == person, pages.c.step == step).values(answers=renamed))


def _store_shuffled_orders() -> None:
    """Schema 0003 worked each order out from the participant's seed, whenever it showed the page."""
    versions = sa.table("study_version", sa.column("id"), sa.column("resolved", sa.JSON()))
    served = sa.select(versions.c.resolved).where(versions.c.id == sa.text("(SELECT version_id FROM site)"))
    study = op.get_bind().scalar(served)
    if study is None or study["format"] == 1:
        return
    people = sa.table("participant", *map(sa.column, ("id", "seed", "condition")), sa.column("dealt", sa.JSON()))
    for number, seed, condition, dealt in op.get_bind().execute(sa.select(people)).all():
        orders = {
            hand: [str(place) for place in Random(f"{seed}:{name}").sample(range(size), size)]
            for hand, name, size in _shuffles(study, condition)
        }
        if orders:
            op.execute(people.update().where(people.c.id == number).values(dealt=dealt | orders))


def _shuffles(study: dict[str, Any], condition: str) -> Iterator[tuple[str, str, int]]:
    """Yield the hand of each shuffle, the name that seeded it, and the number of its entries."""
    levels = dict(zip((factor["id"] for factor in study["factors"]), condition.split("-"), strict=False))
    for key, written in study["steps"].items():
        step = dict(written)
        for variant in written["variants"]:
            if all(levels[factor] in wanted for factor, wanted in variant["when"].items()):
                step |= variant
        if step.get("shuffle"):
            yield f"shuffle:{key}", f"{key}:questions", len(step["questions"])
        for asked in step.get("questions") or ():
            if (question := study["questions"][asked]).get("shuffle"):
                size = len(question.get("statements") or question["options"])
                yield f"shuffle:{key}.{asked}", f"{key}:answer_{asked}", size


def _add_logic() -> None:
    for name in ("named_values", "refused"):
        op.add_column("participant", sa.Column(name, sa.JSON(none_as_null=True), nullable=False, server_default="{}"))
    op.add_column("participant", sa.Column("ended_by", sa.String(), nullable=True))
    op.add_column("participant", sa.Column("bonus", sa.Double(), nullable=True))
    op.add_column("answer", sa.Column("refusals", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "seat",
        sa.Column("participant_id", sa.Integer(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("cell", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["participant_id"], ["participant.id"], name=op.f("fk_seat_participant_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("participant_id", "step", "cell", name=op.f("pk_seat")),
    )
