"""A lock that is shared by all the threads and worker processes of one machine."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import lock_descriptor

_POLL_SECONDS = 0.0005
# One thread of each worker polls for a path, and the others sleep in its queue.
_queues: dict[Path, threading.Lock] = {}


@contextmanager
def machine_lock(path: Path, seconds: float) -> Iterator[None]:
    """Hold a lock, or raise TimeoutError after `seconds`. The kernel frees it if its holder is killed.

    `path` is a file or a folder that exists already, and is not changed. So this works on a full disk and in a
    read-only folder, where `filelock.FileLock` could not create its lock file.
    Windows cannot lock a folder. Its server is one process, so there the lock is that process's alone.
    """
    deadline, late = time.monotonic() + seconds, TimeoutError(f"a lock was not free within {seconds:g} seconds")
    queue = _queues.setdefault(path, threading.Lock())
    if not queue.acquire(timeout=seconds):
        raise late
    with ExitStack() as stack:
        stack.callback(queue.release)
        if sys.platform != "win32":
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            while not lock_descriptor(descriptor, blocking=False):
                if time.monotonic() > deadline:
                    raise late
                time.sleep(_POLL_SECONDS)
        yield
