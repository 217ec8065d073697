"""Telling Linux's allocator (glibc's malloc) which freed memory to keep. Elsewhere this does nothing.

Left to itself, it gives back a photograph's buffers, which cost a fifth of its time to get again, and keeps about
100 MB after a very large picture.
"""

import ctypes
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_a_photographs_worth() -> None:
    _keep(blocks_under_megabytes=12, megabytes_in_all=30)


@contextmanager
def keeping_little() -> Iterator[None]:
    """What is allocated inside goes back to the system as soon as it is freed."""
    _keep(blocks_under_megabytes=1, megabytes_in_all=2)
    try:
        yield
    finally:
        keep_a_photographs_worth()


def _keep(*, blocks_under_megabytes: int, megabytes_in_all: int) -> None:
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, blocks_under_megabytes * 2**20)
        mallopt(_M_TRIM_THRESHOLD, megabytes_in_all * 2**20)
