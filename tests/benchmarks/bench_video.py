"""Whether the default server streams a large video to many people in its usual memory, and keeps other pages quick.

Each viewer fetches the whole file as a player does, range after range, but as fast as it comes.
The arguments are the video's megabytes and the number of viewers.
"""

import re
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

from PIL import Image

from experiment.design.loading import read_study
from experiment.settings import Settings
from tests.benchmarks.running import run_on_disk, serving_quietly
from tests.benchmarks.targets import verdict
from tests.benchmarks.usage import watching
from tests.recordings import write_recording
from tests.studies import write_timeline
from tests.wire import person_at

MORE_MEGABYTES = 100
PAGE_MS = 250
_SIZE = (640, 360)


def write_video(path, megabytes):
    """Noise, which cannot be compressed. One second of it shows how long it must be."""
    rng = Random(0)

    def noise(_time):
        return Image.frombytes("RGB", _SIZE, rng.randbytes(3 * _SIZE[0] * _SIZE[1]))

    second = write_recording(path, 1, draw=noise, crf=10, sound=None).stat().st_size
    return write_recording(path, max(1, megabytes * 1e6 / second), draw=noise, crf=10, sound=None).stat().st_size


def view(person, page):
    """Returns the bytes that arrived."""
    address, at, size = re.search(r'<video[^>]* src="([^"]+)"', page.html)[1], 0, 1
    while at < size:
        with person.browser.client.stream("GET", address, headers={"Range": f"bytes={at}-"}) as reply:
            size = int(reply.raise_for_status().headers["Content-Range"].rpartition("/")[2])
            at += sum(map(len, reply.iter_raw()))
    return at


def page_ms(person):
    start = time.perf_counter()
    person.browser.open("/study")
    return 1000 * (time.perf_counter() - start)


def main(folder, megabytes=200, viewers=50):
    size = write_video(folder / "clip.mp4", megabytes)
    path = write_timeline(folder, steps={"watch": {"kind": "text", "text": "![Noise](clip.mp4)"}})
    study = read_study(path).study
    with (
        serving_quietly(Settings(data=folder / "data", study=path), "--rehearsal") as url,
        ThreadPoolExecutor(viewers) as pool,
    ):
        (reader, _), *people = (person_at("watch", url, study, f"person-{number}") for number in range(viewers + 1))
        idle, busy = [page_ms(reader) for _ in range(20)], []
        start = time.perf_counter()
        with watching(url) as usage:
            views = [pool.submit(view, *each) for each in people]
            while len(busy) < 2 or not all(each.done() for each in views):
                busy.append(page_ms(reader))
                time.sleep(0.05)
        seconds, sent = time.perf_counter() - start, sum(each.result() for each in views)
    slow = statistics.quantiles(busy, n=20, method="inclusive")[-1]
    print(f"A video of {size / 1e6:.0f} MB to {viewers} people: {sent / 1e6:,.0f} MB in {seconds:.1f} s")
    print(f"The server's memory: {usage.megabytes_before:.0f} MB before, {usage.peak_megabytes:.0f} MB at most")
    print(f"Another person's page: {statistics.median(idle):.0f} ms before, {statistics.median(busy):.0f} ms meanwhile")
    print(f"95% of those {len(busy)} pages within {slow:.0f} ms")
    more = usage.peak_megabytes - usage.megabytes_before
    return all(
        [
            verdict(f"Less than {MORE_MEGABYTES} MB more memory", more < MORE_MEGABYTES),
            verdict(f"95% of pages within {PAGE_MS} ms", slow < PAGE_MS),
        ]
    )


if __name__ == "__main__":
    run_on_disk(lambda folder: main(folder, *map(int, sys.argv[1:])))
