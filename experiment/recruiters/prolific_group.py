"""The participant group on Prolific that admits people to a later wave.

A published study's allow-list cannot change, but a group's members can, as their windows open and close.
"""

from dataclasses import dataclass

from experiment.design.plan import wave_name
from experiment.recruiters.lists import invitations
from experiment.recruiters.prolific_api import Prolific, Refused
from experiment.spec import Study
from experiment.storage.database import writing
from experiment.storage.events import log_action
from experiment.storage.site import site


@dataclass(frozen=True)
class Update:
    """How the group changed. `refused` gives Prolific's reason for each id that it would not add."""

    added: int
    removed: int
    members: int
    later: int
    unusual: list[str]
    refused: dict[str, Refused]


def stored_group(api: Prolific, wave: int) -> str | None:
    """Return the id of a wave's group, or None if there is none yet or it has been deleted on Prolific."""
    group = site().wave_groups.get(str(wave))
    return group if group and api.has_group(group) else None


def make_group(api: Prolific, study: Study, wave: int, workspace_id: str) -> str:
    group = api.make_group(workspace_id, f"{wave_name(study, wave)}: {study.title}")
    with writing():
        row = site(lock=True)
        row.wave_groups = row.wave_groups | {str(wave): group}
        log_action(f"Made the participant group {group} on Prolific")
    return group


def update_members(api: Prolific, study: Study, wave: int, group: str) -> Update:
    """Make the members those who are to be invited now, and nobody else."""
    people, members = invitations(study, wave), set(api.members(group))
    wanted = {person.lower() for person in people.now}
    new, old = sorted(wanted - members), sorted(members - wanted)
    if old:
        api.remove_members(group, old)
    refused = _add(api, group, new) if new else {}
    added = len(new) - len(refused)
    if added or old:
        with writing():
            log_action(f"Added {added} to the group of wave {wave} on Prolific, and removed {len(old)}")
    return Update(added, len(old), len(wanted) - len(refused), len(people.later), people.unusual, refused)


def _add(api: Prolific, group: str, people: list[str]) -> dict[str, Refused]:
    """Add people to a group, and return Prolific's refusals by id. A refused list is halved to find the bad ids."""
    try:
        api.add_members(group, people)
    except Refused as error:
        if len(people) == 1:
            return {people[0]: error}
        half = len(people) // 2
        return _add(api, group, people[:half]) | _add(api, group, people[half:])
    return {}
