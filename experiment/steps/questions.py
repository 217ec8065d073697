"""A page of questions, perhaps below what the participant has handed in."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from experiment.steps.kind import Actor, Kind
from experiment.steps.page import Page, Turn
from experiment.steps.records import Record
from experiment.steps.shuffles import orders_table
from experiment.storage import rows
from experiment.storage.models import Upload
from experiment.storage.tidy import Table
from experiment.study import Study
from experiment.study.kinds import Questions
from experiment.study.questions import Slider

# Fewer rounds than this can be short, rushed or alike by chance.
SEVERAL_ROUNDS = 3


class QuestionsKind(Kind[Questions]):
    template = "questions"
    heading = "questions_title"
    flags: ClassVar[Mapping[str, str]] = {"one_rating": "the same rating throughout"}

    def view(self, turn: Turn[Questions]) -> dict[str, Any]:
        return {"upload": _upload_to_show(turn)}

    def picture(self, turn: Turn[Questions], number: int) -> str | None:
        upload = _upload_to_show(turn)
        return upload.file if upload else None

    def raised(self, study: Study, record: Record) -> Iterable[str]:
        given = defaultdict(list)
        for row, question, answer in record.given(study, wave=1):
            if isinstance(question, Slider) and not (question.optional or question.is_check):
                given[row.step, question.id].append(answer)
        if any(len(answers) >= SEVERAL_ROUNDS and len(set(answers)) == 1 for answers in given.values()):
            yield "one_rating"

    def tables(self, study: Study) -> Iterable[Table[Any]]:
        return [orders_table(study)]

    def simulate(self, actor: Actor, step: Questions, number: int) -> None:
        actor.think(max(7 if number else 20, self.seconds(actor.study, Page(step, actor.page_name.wave))))
        self.send_answers(actor)


def _upload_to_show(turn: Turn[Questions]) -> Upload | None:
    """None also if the search was skipped, as in a preview that began after it."""
    if not turn.step.show_upload:
        return None
    timelines, page = turn.study.timelines, turn.page
    source = timelines.latest(
        turn.step.show_upload, timelines.steps(turn.participant.condition, page.wave)[turn.step.id]
    )
    assert source
    return rows.get(Upload, turn.participant.id, source.wave, source.step.id, page.round if source.repeat else 0)
