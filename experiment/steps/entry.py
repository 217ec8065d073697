"""The keyboard check and the consent page, which come before a timeline and are not listed in it."""

from experiment.common.refusals import BadAnswer, BadAnswers, TurnedAway
from experiment.spec.step import Step
from experiment.steps.kind import Actor, Files, Form, Kind, Reply
from experiment.steps.page import Turn

KEYBOARD = Step(id="keyboard", kind="keyboard")
CONSENT = Step(id="consent", kind="consent")


def check_keys(form: Form) -> None:
    if form.get("keys") != "ei":
        raise BadAnswers({"keys": BadAnswer("error_keyboard")})


class KeyboardKind(Kind[Step]):
    template = "keyboard"

    def read(self, turn: Turn[Step], form: Form, files: Files) -> Reply:
        if form.get("choice") == "missing":
            raise TurnedAway("wrong_device", person=turn.participant.recruiter_id)
        check_keys(form)
        return Reply()

    def simulate(self, actor: Actor, step: Step, number: int) -> None:
        actor.send({"keys": "ei"})


class ConsentKind(Kind[Step]):
    """The consent page of a preview. A real person is no participant before they consent, and so has no plan yet."""

    template = "consent"

    def read(self, turn: Turn[Step], form: Form, files: Files) -> Reply:
        if form.get("choice", "agree") != "agree":
            raise TurnedAway("declined", person=turn.participant.recruiter_id)
        return Reply()

    def simulate(self, actor: Actor, step: Step, number: int) -> None:
        actor.send({"choice": "agree"})
