"""Streaming the records of a word2vec, GloVe or fastText file, so that its size does not matter."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_CHUNK = 1 << 20
_LONGEST_LINE = 1 << 20
_LONGEST_WORD = 1 << 16
MOST_DIMENSIONS = 20_000

_OTHER_KINDS = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened because it can run code. If you trust it, load it in gensim "
    "and write it out with save_word2vec_format",
    rb"\xba\x16\x4f\x2f": "a fastText model. Give the .vec file that comes with it",
    rb"PK\x03\x04|(?s:.{257})ustar[\x00 ]": "an archive. Unpack it and give the file of vectors inside",
    rb"BZh\d1AY|\xfd7zXZ": "compressed with something other than gzip. Decompress it first",
    rb"\x93NUMPY": "a NumPy array, which holds no words",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
}
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,12})\s*")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class VectorError(ValueError):
    """The vectors cannot be read or used. The message is for the user."""


@dataclass(frozen=True)
class VectorFile:
    """An open file, placed at its first record. GloVe has no header, and so no `promised` number of words."""

    path: Path
    stream: BufferedIOBase
    promised: int | None
    dimension: int
    binary: bool

    def records(self) -> Iterator[tuple[bytes, bytes]]:
        """Each word and its unparsed values. Parsing is most of the cost of reading, and few words need it."""
        return self._binary_records() if self.binary else self._text_records()

    def parse(self, word: bytes, values: bytes) -> NDArray[np.float32]:
        try:
            with np.errstate(over="ignore"):
                vector = np.frombuffer(values, "<f4") if self.binary else np.array(values.split(), np.float32)
            if len(vector) == self.dimension and np.isfinite(vector).all():
                return vector
        except ValueError:
            pass
        raise VectorError(f"{self.path}: the vector of {_shown(word)} is not {self.dimension} finite numbers.")

    def _binary_records(self) -> Iterator[tuple[bytes, bytes]]:
        width, buffer, start = 4 * self.dimension, b"", 0
        for count in range(self.promised or 0):
            space = buffer.find(b" ", start)
            while space < 0 or space + width >= len(buffer):
                more = self.stream.read(_CHUNK)
                if not more or (space < 0 and len(buffer) - start > _LONGEST_WORD):
                    raise VectorError(
                        f"{self.path} breaks off after {count:,} of the {self.promised:,} words in its header. "
                        f"It is truncated, or the header's dimension, {self.dimension}, is wrong."
                    )
                buffer, start = buffer[start:] + more, 0
                space = buffer.find(b" ")
            end = space + 1 + width
            # The original word2vec ends each record with a newline; gensim does not.
            yield buffer[start:space].lstrip(b"\n"), buffer[space + 1 : end]
            start = end
        if (buffer[start:] + self.stream.read(_CHUNK)).strip(b"\r\n"):
            raise VectorError(
                f"{self.path} goes on after the {self.promised:,} words in its header. "
                f"That number, or the header's dimension, {self.dimension}, is wrong."
            )

    def _text_records(self) -> Iterator[tuple[bytes, bytes]]:
        count = 0
        lines = iter(lambda: self.stream.readline(_LONGEST_LINE), b"")
        for number, line in enumerate(lines, start=1 if self.promised is None else 2):
            word, _, values = line.rstrip().partition(b" ")
            if values.count(b" ") != self.dimension - 1 or not values:
                if line.isspace():
                    continue
                word, values = self._irregular_record(line, number)
            if not line[-1:].isspace():
                raise VectorError(
                    f"{self.path}, line {number:,}: has no line break, so the file may be truncated inside its last "
                    "number. Download or copy it again. If it is whole, add a line break at its end."
                )
            count += 1
            yield word, values
        if self.promised is not None and count != self.promised:
            cause = "It is truncated." if count < self.promised else "Correct the header."
            raise VectorError(f"{self.path} holds {count:,} words, but its header says {self.promised:,}. {cause}")

    def _irregular_record(self, line: bytes, number: int) -> tuple[bytes, bytes]:
        """Split a line with tabs, runs of spaces, or spaces in the word itself, of which some files have a few."""
        word, *fields = line.split()
        if line.startswith(b"  ") and len(fields) + 1 == self.dimension and _is_number(word):
            return b" ", line.strip()
        extra = len(fields) - self.dimension
        if extra == 0 or (extra > 0 and not _is_number(fields[extra - 1])):
            return b" ".join([word, *fields[:extra]]), b" ".join(fields[extra:])
        cause = " The file is truncated." if extra < 0 and not line.endswith(b"\n") else ""
        raise VectorError(
            f"{self.path}, line {number:,}: the vector of {_shown(word)} has dimension {len(fields)}, but the "
            f"{'first line has' if self.promised is None else 'header says'} {self.dimension}.{cause}"
        )


@contextmanager
def open_vectors(path: Path) -> Iterator[VectorFile]:
    """Open a file of vectors, detecting the format from its content, since gensim names them all NAME.gz."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        try:
            yield _recognise(path, stream)
        except EOFError:
            raise VectorError(f"{path} is truncated: its gzip data breaks off. Download or copy it again.") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise VectorError(f"{path} is damaged ({error}). Download or copy it again.") from None


def _recognise(path: Path, stream: BufferedIOBase) -> VectorFile:
    sample = stream.read(_LONGEST_LINE)
    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, sample):
            raise VectorError(f"{path} is {kind}.")
    first, _, rest = sample.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")
    if not first:
        raise VectorError(f"{path} is empty.")

    if header := _HEADER.fullmatch(first):
        promised, dimension = int(header[1]), int(header[2])
        if not 1 <= dimension <= MOST_DIMENSIONS:
            raise VectorError(f"{path}: the header's dimension, {dimension}, is not from 1 to {MOST_DIMENSIONS:,}.")
        stream.seek(len(sample) - len(rest))
        return VectorFile(path, stream, promised, dimension, _is_binary(rest, dimension))

    values = first.split()[1:]
    if not values or not all(map(_is_number, values)):
        raise VectorError(
            f"{path} is not a word2vec, GloVe or fastText .vec file. Its first line should give the number of words "
            f"and the dimension, or a word and its numbers with spaces between, but is {_shown(first)}."
        )
    stream.seek(sample.index(first))
    return VectorFile(path, stream, None, len(values), binary=False)


def _is_binary(records: bytes, dimension: int) -> bool:
    values = records.lstrip().partition(b"\n")[0].split()[1:]
    if len(values) == dimension and all(map(_is_number, values)):
        return False
    # A faulty text file is still text, and gets a message about its line.
    return bool(_CONTROL.search(records)) or not records.partition(b" ")[2][: 4 * dimension].isascii()


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _shown(text: bytes) -> str:
    return repr(text[:60].decode(errors="replace").strip())
