"""The lines of the enrolment chart, as SVG points."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

WIDTH, HEIGHT = 600, 200
_SAMPLES = 200


@dataclass(frozen=True)
class Chart:
    start: datetime
    end: datetime
    top: int
    consented: str
    finished: str


def enrolment_chart(consent_times: Sequence[datetime], finish_times: Sequence[datetime]) -> Chart | None:
    """Return the chart of consents and finishes, or None if nobody has consented. Both lists must be sorted."""
    if not consent_times:
        return None
    start, top = consent_times[0], len(consent_times)
    end = max(consent_times[-1], *finish_times[-1:], start + timedelta(minutes=1))

    def line(times: Sequence[datetime]) -> str:
        shares = (sample / _SAMPLES for sample in range(_SAMPLES + 1))
        return " ".join(
            f"{WIDTH * share:.0f},{HEIGHT * (1 - bisect_right(times, start + (end - start) * share) / top):.1f}"
            for share in shares
        )

    return Chart(start, end, top, line(consent_times), line(finish_times))
