"""Effects that a rehearsal is told to plant: `--effect OUTCOME=SIZE`, or `--effect OUTCOME.CONTRAST=SIZE`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from experiment.common.simulated.nudges import Nudge
from experiment.settings import SetupError
from experiment.simulation.coder import Planted
from experiment.spec import Study
from experiment.spec.analysis import Contrast, Outcome
from experiment.spec.factors import Condition
from experiment.spec.mistakes import undefined
from experiment.storage.database import db
from experiment.storage.models import Participant, Upload
from experiment.storage.store import file_store
from iat.tables.numerals import readings


@dataclass(frozen=True)
class Effect:
    """An effect to plant. It moves the first group of its contrast, or everyone in a study without a contrast."""

    outcome: Outcome
    contrast: Contrast | None
    nudge: Nudge

    def reaches(self, condition: Condition) -> bool:
        return self.contrast is None or condition.levels[self.contrast.factor] in self.contrast.first

    def __str__(self) -> str:
        where = f"for {' and '.join(self.contrast.first)}" if self.contrast else "for everyone"
        nudge = self.nudge
        fell_short = abs(nudge.achieved - nudge.size) > 0.05 * abs(nudge.size)
        why = "its scale has too little room, or too few steps" if nudge.count else "nobody there gave it"
        return f"Planted {nudge.achieved if fell_short else nudge.size:+.3g} on {self.outcome.id} {where}" + (
            f", and not {nudge.size:+g}: {why}." if fell_short else "."
        )


def read_effects(study: Study, given: Iterable[str]) -> list[Effect]:
    effects = [_read(study, text) for text in given]
    measures = [(effect.outcome.wave, effect.outcome.measure) for effect in effects]
    if len(set(measures)) < len(measures):
        raise SetupError("--effect: two effects are on the same measure. Plant one of them.")
    return effects


def nudges_for(effects: Iterable[Effect], condition: Condition) -> dict[tuple[int, str], Nudge]:
    """Return the nudges of someone in that condition, by wave and measure."""
    return {(each.outcome.wave, each.outcome.measure): each.nudge for each in effects if each.reaches(condition)}


def for_coders(study: Study, effects: Sequence[Effect]) -> Planted:
    """Return the nudges of the uploads whose coded measures are to move."""
    planted = Planted()
    for effect in effects:
        step, _, column = effect.outcome.measure.partition(".")
        query = select(Participant.condition, Upload.text, Upload.file).join(Upload)
        for condition, text, file in db.session.execute(
            query.where(Upload.step == step, Upload.wave == effect.outcome.wave)
        ):
            if effect.reaches(study.condition(condition)):
                planted.nudges[text or file_store().get(str(file)), column] = effect.nudge
    return planted


def _read(study: Study, text: str) -> Effect:
    name, _, size = text.partition("=")
    outcome_id, _, contrast_id = name.strip().partition(".")
    sizes = set(readings(size.strip()).values())
    if len(sizes) != 1 or not abs(min(sizes)) < 1e15:
        raise SetupError(
            f"--effect {text}: write it as OUTCOME=SIZE, with one clear number in the outcome's own units."
        )
    analysis = study.analysis
    outcomes, contrasts = [each.id for each in analysis.outcomes], [each.id for each in analysis.contrasts]
    for problem in (
        *undefined(("--effect",), [outcome_id], outcomes),
        *undefined(("--effect",), [contrast_id or None], contrasts),
    ):
        raise SetupError(str(problem))
    planned = [test.contrast for test in analysis.primary if test.outcome == outcome_id]
    chosen = contrast_id or next(iter([*planned, *contrasts]), None)
    outcome = next(each for each in analysis.outcomes if each.id == outcome_id)
    contrast = next((each for each in analysis.contrasts if each.id == chosen), None)
    return Effect(outcome, contrast, Nudge(sizes.pop(), outcome.absolute))
