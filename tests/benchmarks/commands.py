"""Measuring the time and memory of a whole command, as its user waits for it."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import NamedTuple

import psutil

# A child starts with its parent's peak memory as its own, so a small process stands between the two.
_MEASURE = """
import resource, subprocess, sys, time
with open(sys.argv[1], "wb") as output:
    start = time.perf_counter()
    subprocess.run(sys.argv[2:], check=True, stdout=output)
    seconds = time.perf_counter() - start
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:5.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:,.0f} MB"


def run_module(*arguments, **options):
    return run_command(sys.executable, "-m", *arguments, **options)


def run_command(*arguments, output=os.devnull, **variables):
    """Run a command with those environment variables, and return its Cost. What it prints goes to the file `output`."""
    command = [sys.executable, "-c", _MEASURE, *map(str, (output, *arguments))]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


@contextmanager
def watching_for(*modules):
    """Yields what the descendants that run those modules cost together, which is complete after the block.

    A command's own Cost has the memory of its largest process, and not their sum.
    """
    seen, cpu, done = SimpleNamespace(megabytes=0, cpu_seconds=0), {}, threading.Event()

    def sample():
        while not done.wait(0.1):
            total = 0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if (words := process.cmdline()) and "-c" not in words and not set(modules).isdisjoint(words):
                        total += process.memory_info().rss
                        cpu[process.pid] = sum(process.cpu_times()[:2])
            seen.megabytes, seen.cpu_seconds = max(seen.megabytes, total / 1e6), sum(cpu.values())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield seen
    finally:
        done.set()
        sampler.join()
    assert cpu, f"nothing ran {modules}"
