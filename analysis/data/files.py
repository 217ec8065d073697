"""The files of an export that a report uses. Each is read only when it is asked for, since they can be large."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping

from analysis.data import live
from analysis.data.plan import Measure, Plan
from iat.tables import TableError, read_text

SUMMARY = "export.json"
REQUIRED = (SUMMARY, "study.toml", "participants.csv")
_OF_ANY_DESIGN = ("measures.csv", "answers.csv", "shown.csv", "uploads.csv", "pages.csv")
FILES = (*REQUIRED, "ratings.csv", "study.json", "plan.json", "iat_trials.csv", "labels.csv", *_OF_ANY_DESIGN)


class Files(Mapping[str, bytes]):
    def __init__(self, names: Collection[str], read: Callable[[str], bytes]) -> None:
        self._names, self._read = names, read

    def __getitem__(self, name: str) -> bytes:
        if name not in self:
            raise KeyError(name)
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def plan_in(files: Mapping[str, bytes]) -> Plan:
    study = read_text(files["study.toml"], name="study.toml")
    written = files.get("study.json", b"{}")
    try:
        stored = json.loads(written)
    except ValueError as error:
        raise TableError(f"study.json: is damaged: {error}") from None
    return live.read_plan(study, "study.toml", stored)


def used_by(plan: Plan) -> list[str]:
    unused = set(_OF_ANY_DESIGN) - ({"measures.csv"} if of_tasks(plan) else set())
    return [name for name in FILES if not (plan.paper and name in unused)]


def of_tasks(plan: Plan) -> list[Measure]:
    return [each for each in plan.measures if each.source == "task"]
