"""Stored orders of shuffled questions, who used a participant's browser before them, and what a withdrawal leaves."""

from collections.abc import Iterator
from random import Random
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("participant", sa.Column("browser_used_by", sa.String(), nullable=True))
    _store_shuffled_orders()
    _add_what_outlasts_a_withdrawal()


def _add_what_outlasts_a_withdrawal() -> None:
    op.add_column("later_wave", sa.Column("recruiter_status", sa.String(), nullable=True))
    op.add_column("absence", sa.Column("pay_tracked", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "unpaid",
        sa.Column("recruiter_id", sa.String(), nullable=False),
        sa.Column("wave", sa.Integer(), nullable=False),
        sa.Column("screened_out", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("recruiter_id", "wave", name=op.f("pk_unpaid")),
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
