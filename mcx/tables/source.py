"""A user's file as bytes or lines that can be read more than once."""

import codecs
import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO

from mcx._types import StrPath

MAX_LINE_CHARACTERS = 100_000_000
# A compressed file may unpack to the larger of these two.
FREE_UNPACKED_BYTES = 256 << 20
MAX_EXPANSION = 100


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. Whatever is None is taken from the file itself."""

    encoding: str | None = None
    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Source:
    """An open, unpacked file. Passes over it share one position, so they must not overlap."""

    name: str
    suffix: str
    descriptor: int
    reading: Reading

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def binary(self) -> BinaryIO:
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        return open(self.descriptor, "rb", closefd=False)

    def start(self, count: int) -> bytes:
        with self.binary() as file:
            return file.read(count)

    def lines(self, limit: int | None = None) -> Iterator[str]:
        """Yield the decoded lines with their ends, refusing any longer than `limit`."""
        limit = limit or MAX_LINE_CHARACTERS
        encoding = self.reading.encoding or "utf-8"
        number = 0
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        with open(self.descriptor, encoding=encoding, newline="", closefd=False) as file:
            try:
                while line := file.readline(limit + 1):
                    number += 1
                    if len(line) > limit:
                        raise ValueError(
                            f"{self.name}, line {number}: over the limit of {limit:,} characters"
                        )
                    yield line.removeprefix("\ufeff")  # files that were joined have a mark on later lines too
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    number += error.object.count(b"\n", 0, error.start)
                raise ValueError(
                    f"{self.name}, line {number + 1}: not {encoding} text; "
                    "name the file's encoding with --encoding, such as cp1252 or utf-16"
                ) from None


@contextmanager
def open_source(path: StrPath, reading: Reading) -> Iterator[Source]:
    """Open `path`, or standard input for ``-``. Pipes and gzip files go through a temporary file."""
    _check_encoding(reading.encoding or "utf-8")
    piped = os.fspath(path) == "-"
    name = "standard input" if piped else os.fspath(path)
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
        if piped or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        file.seek(0)
        if file.read(2) == b"\x1f\x8b":
            unpacked = stack.enter_context(tempfile.TemporaryFile())
            _gunzip(name, file, unpacked)
            file = unpacked
        file.flush()
        yield Source(name, Path(name.lower().removesuffix(".gz")).suffix, file.fileno(), reading)


def check_unpacked_size(name: str, packed: int, unpacked: int) -> None:
    limit = max(FREE_UNPACKED_BYTES, MAX_EXPANSION * packed)
    if unpacked > limit:
        raise ValueError(f"{name} unpacks to more than {limit:,} bytes, the limit for a file of its size")


def _check_encoding(encoding: str) -> None:
    try:
        codecs.lookup(encoding)
        "".encode(encoding)  # refuses codecs that are not for text
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None


def _gunzip(name: str, packed: IO[bytes], unpacked: IO[bytes]) -> None:
    size = packed.seek(0, os.SEEK_END)
    packed.seek(0)
    try:
        with gzip.open(packed) as stream:
            while chunk := stream.read(1 << 20):
                unpacked.write(chunk)
                check_unpacked_size(name, size, unpacked.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{name} is a damaged or incomplete gzip file ({error})") from None
