"""The live data's export, made by a child process while the caller loads its statistics libraries.

This module must stay quick to import. The child's memory is free again before the analysis begins.
"""

import atexit
import gc
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

# Waits for the child, and returns its zip. Raises TableError.
Fetch = Callable[[], IO[bytes]]


@contextmanager
def fetching() -> Iterator[Fetch]:
    """The zip is a nameless file, so no copy of the data stays behind, however the command ends."""
    command = [sys.executable, "-P", "-m", __name__]
    with TemporaryFile() as archive, subprocess.Popen(command, stdout=archive, stderr=subprocess.PIPE) as child:

        def fetch() -> IO[bytes]:
            from iat.tables import TableError

            said = child.communicate()[1].decode(errors="replace")
            if child.returncode:
                raise TableError(said.strip() or f"Reading the live data ended with the status {child.returncode}")
            sys.stderr.write(said)
            return archive

        try:
            yield fetch
        finally:
            child.kill()


def _write_zip() -> None:
    from analysis.data.files import study_in, used_by
    from analysis.data.live import write_live
    from iat.tables import TableError

    try:
        write_live(sys.stdout.buffer, lambda files: used_by(study_in(files)[1]))
    except (TableError, OSError) as error:
        sys.stderr.buffer.write(str(error).encode(errors="replace"))
        sys.exit(1)


if __name__ == "__main__":
    # The caller waits for this process to end, and the collector would search every library's objects several times.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _write_zip()
