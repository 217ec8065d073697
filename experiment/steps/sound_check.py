"""The sound check, which comes before a wave with sound. People count a few tones."""

import io
import math
import struct
import wave
from functools import cache
from typing import Any

from experiment.common.refusals import BadAnswer, BadAnswers, TurnedAway
from experiment.spec.step import Step
from experiment.steps.kind import Actor, Files, Form, Kind, Reply
from experiment.steps.page import Turn

# With a capital, so that no step of a study can have the same id.
SOUND = Step.model_construct(id="Sound_check", kind="sound")
# The same page in a wave whose recordings all have captions.
CAPTIONED_SOUND = Step.model_construct(id=SOUND.id, kind=SOUND.kind)
_COUNTS = (2, 3, 4, 5)
_RATE = 16_000
# Low enough for someone who has lost the high notes, and high enough for a phone's speaker.
_HERTZ = 660
_TONE_SAMPLES = int(0.35 * _RATE)


def tones_for(who: str) -> int:
    """Return how many tones the visitor with that mark hears."""
    return _COUNTS[sum(who.encode()) % len(_COUNTS)]


def tones_as_wav(who: str) -> bytes:
    return _wav(tones_for(who))


@cache
def _wav(count: int) -> bytes:
    """Every recording is as long as the longest, so that the player's clock does not tell the count."""
    swell = (math.sin(math.pi * at / _TONE_SAMPLES) for at in range(_TONE_SAMPLES))
    levels = [round(9000 * loud * math.sin(math.tau * _HERTZ * at / _RATE)) for at, loud in enumerate(swell)]
    tone = struct.pack(f"<{len(levels)}h", *levels)
    pause, file = bytes(len(tone)), io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _RATE, 0, "NONE", ""))
        # Wireless headphones swallow the first moment.
        sound.writeframes(2 * pause + count * (tone + pause) + 2 * (max(_COUNTS) - count) * pause)
    return file.getvalue()


def check_tones(form: Form, *, captioned: bool) -> None:
    """Raise BadAnswers unless the count is right, or they will read captions and every recording has them."""
    if not (captioned and form.get("choice") == "captions") and form.get("tones") != str(tones_for(form["who"])):
        raise BadAnswers({"tones": BadAnswer("error_sound" if form.get("tones") else "error_unanswered")})


class SoundKind(Kind[Step]):
    template = "sound"

    def view(self, turn: Turn[Step]) -> dict[str, Any]:
        return {"captioned": turn.step is CAPTIONED_SOUND}

    def read(self, turn: Turn[Step], form: Form, files: Files) -> Reply:
        if form.get("choice") == "missing":
            raise TurnedAway("no_sound", person=turn.participant.recruiter_id)
        check_tones(form, captioned=turn.step is CAPTIONED_SOUND)
        return Reply()

    def simulate(self, actor: Actor, step: Step, number: int) -> None:
        actor.send({"tones": str(tones_for(actor.shown["who"]))})
