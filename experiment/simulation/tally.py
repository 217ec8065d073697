"""What a crowd of simulated participants met with: how long each request took, and what went wrong."""

import threading
from collections import Counter, defaultdict

import numpy as np

EVERYTHING = "all requests"
_PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "slowest": 100}


class Tally:
    """A crowd's results. `endings` counts people by how they left. Whoever meets an error is in `errors` too."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.endings: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add_request(self, kind: str, seconds: float) -> None:
        with self._lock:
            self.seconds[kind].append(seconds)
            self.seconds[EVERYTHING].append(seconds)

    def add_ending(self, ending: str) -> None:
        with self._lock:
            self.endings[ending] += 1

    def add_error(self, what: str) -> None:
        with self._lock:
            self.endings["met an error"] += 1
            self.errors[what] += 1

    @property
    def so_far(self) -> str:
        with self._lock:
            return f"{len(self.seconds.get(EVERYTHING, ())):,} requests, {self.errors.total():,} errors"

    def milliseconds(self, percentile: float, kind: str = EVERYTHING) -> float:
        return 1000 * float(np.percentile(self.seconds[kind], percentile))

    def __str__(self) -> str:
        lines = [f"{'milliseconds':16}{'requests':>9}" + "".join(f"{name:>9}" for name in _PERCENTILES)]
        for kind in sorted(self.seconds, key=lambda kind: kind == EVERYTHING):
            figures = "".join(f"{self.milliseconds(percentile, kind):9,.0f}" for percentile in _PERCENTILES.values())
            lines.append(f"{kind:16}{len(self.seconds[kind]):9,}{figures}")
        endings = ", ".join(f"{count:,} {ending}" for ending, count in self.endings.most_common())
        lines += [f"Participants: {endings or 'none'}", f"Errors: {self.errors.total():,}"]
        lines += [f"  {count:,} × {what}" for what, count in self.errors.most_common()]
        return "\n".join(lines)
