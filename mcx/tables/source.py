"""A user's file as bytes or lines that can be read more than once."""

import codecs
import json
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO

from mcx._errors import DataWarning
from mcx._files import blaming
from mcx._types import StrPath
from mcx.tables.archives import inner_name, packing_of, unpack

MAX_LINE_CHARACTERS = 100_000_000
MOST_LAYERS = 2  # of packing, as in .tar.gz
LINES_LISTED = 50


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. Whatever is None is taken from the file itself."""

    encoding: str | None = None
    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None
    backslash_quotes: bool = False
    skip_bad_rows: bool = False


@dataclass(frozen=True)
class Source:
    """An open, unpacked file. Passes over it share one position, so they must not overlap."""

    name: str
    suffix: str
    descriptor: int
    reading: Reading
    skipped: set[int] = field(default_factory=set)  # lines
    warned: set[str] = field(default_factory=set)

    def bad_row(self, line: int, problem: str) -> None:
        """Raise, unless the user has asked to skip such rows."""
        if not self.reading.skip_bad_rows:
            raise ValueError(f"{self.name}, line {line}: {problem}; --skip-bad-rows leaves such rows out")
        self.skipped.add(line)

    def end_pass(self) -> None:
        if lines := sorted(self.skipped):
            more = f" and {len(lines) - LINES_LISTED:,} more" * (len(lines) > LINES_LISTED)
            rows = f"{len(lines):,} bad rows, on lines" if len(lines) > 1 else "1 bad row, on line"
            self.warn(f"skipped {rows} {', '.join(map(str, lines[:LINES_LISTED]))}{more}")

    def warn(self, message: str) -> None:
        """Once, though the file is read several times."""
        if message not in self.warned:
            self.warned.add(message)
            warnings.warn(f"{self.name}: {message}", DataWarning, stacklevel=3)

    @property
    def encoding(self) -> str:
        """The user's, or else the one of Unicode that a byte-order mark shows, or UTF-8."""
        return self.reading.encoding or json.detect_encoding(self.start(4)).removesuffix("-sig")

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
        encoding = self.encoding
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
    """Open `path`, or standard input for ``-``. Pipes and packed files go through a temporary file."""
    _check_encoding(reading.encoding or "utf-8")
    piped = os.fspath(path) == "-"
    name = inner = "standard input" if piped else os.fspath(path)
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
        if piped or not file.seekable():
            with _temporary(stack) as copy:
                shutil.copyfileobj(file, copy)
            file = copy
        size = file.seek(0, os.SEEK_END)
        for _ in range(MOST_LAYERS):
            if packing := packing_of(file, inner):
                with _temporary(stack) as copy:
                    inner = inner_name(inner, unpack(packing, file, copy, name, size))
                file = copy
        yield Source(name, Path(inner.lower()).suffix, file.fileno(), reading)


@contextmanager
def _temporary(stack: ExitStack) -> Iterator[IO[bytes]]:
    """A file to fill within the block, which lasts as long as the `stack`."""
    with blaming(tempfile.gettempdir()):
        file = tempfile.TemporaryFile()  # noqa: SIM115
        stack.callback(_discard, file)
        yield file
        file.flush()


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk has refused
        file.close()


def _check_encoding(encoding: str) -> None:
    try:
        codecs.lookup(encoding)
        "".encode(encoding)  # refuses codecs that are not for text
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None
