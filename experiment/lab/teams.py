"""Who has which role in a study. It is kept in the study's folder, by ids that mean nothing in another lab."""

from pathlib import Path

from pydantic import Field

from experiment.lab import accounts
from experiment.lab.accounts import Account
from experiment.lab.folders import StudyFolder
from experiment.lab.records import Record, Refusal, append_to_log
from experiment.web.console.roles import Role


class Team(Record):
    roles: dict[str, Role] = Field(default_factory=dict)


def _file(study: StudyFolder) -> Path:
    return study.own / "team.json"


def role_of(study: StudyFolder, account: Account) -> Role | None:
    return Team.read(_file(study)).roles.get(account.id)


def members(study: StudyFolder) -> list[tuple[Account, Role]]:
    roles = Team.read(_file(study)).roles
    return [(account, roles[key]) for key, account in accounts.everyone(study.lab).items() if key in roles]


def set_role(study: StudyFolder, by: Account, account: Account, role: Role | None) -> None:
    """With no role, they leave the team, which their next request shows."""
    people = accounts.everyone(study.lab)
    with Team.changing(_file(study)) as team:
        if (before := team.roles.get(account.id)) == role:
            return
        team.roles = {key: each for key, each in (team.roles | {account.id: role}).items() if each and key in people}
        if before == "owner" and not any(people[key].password for key, each in team.roles.items() if each == "owner"):
            raise Refusal("A study needs an owner. Make someone else one first.")
        if before == "owner":
            # They may have kept the link of someone whom they invited, and could come back by it.
            invited = {
                key
                for key, each in people.items()
                if not each.password and each.link and each.link.made_by == account.id
            }
            team.roles = {key: each for key, each in team.roles.items() if key not in invited}
    what = f"Made {account.name} an {role}" if role else f"Took {account.name} off the team"
    append_to_log(study.log, by.name, what)
