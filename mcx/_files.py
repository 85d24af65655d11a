"""Read text files, and write files whole or not at all."""

import glob
import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from mcx._types import StrPath


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Make the system's errors name `path`, where they would name no file or a hidden one."""
    try:
        yield
    except OSError as error:
        error.filename = os.fspath(path)
        del error.filename2
        raise


class StandIn(io.FileIO):
    """A file that is written on behalf of `path`, which its errors name."""

    def __init__(self, file: StrPath, mode: str, path: StrPath) -> None:
        self._path = path
        with blaming(path):
            super().__init__(file, mode)

    def write(self, content: Any) -> int:
        with blaming(self._path):
            return super().write(content)


def hidden_beside(path: StrPath, ending: str) -> Path:
    target = Path(path).resolve()
    return target.with_name(f".{target.name[:100]}.{ending}")


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():  # a device or a pipe cannot be replaced
        with io.BufferedWriter(StandIn(path, "wb", path)) as file:
            yield file
        return
    target, draft = Path(path).resolve(), hidden_beside(path, f"{secrets.token_hex(4)}.tmp")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    file = io.BufferedWriter(StandIn(draft, "xb", path))
    try:
        with file:
            yield file
            with blaming(path):
                file.flush()
                os.fsync(file.fileno())
        with blaming(path):
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def claiming(path: StrPath) -> Iterator[None]:
    """Keep other runs from writing `path`, and delete the drafts of those that were killed."""
    import filelock

    lock = filelock.FileLock(hidden_beside(path, "lock"), timeout=0)
    with blaming(path):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise ValueError(f"another run is writing {path}; wait for it, or choose another path") from None
    try:
        for draft in glob.glob(glob.escape(str(hidden_beside(path, ""))) + "[0-9a-f]" * 8 + ".tmp"):
            os.unlink(draft)
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file
            os.unlink(lock.lock_file)
        lock.release()


def refuse_overwrite(output: StrPath | None, *inputs: StrPath | None) -> None:
    """Raise if writing `output` would destroy one of `inputs`, under any name."""
    if output is None or not os.path.isfile(output):
        return
    for source in inputs:
        if source is not None and os.path.exists(source) and os.path.samefile(output, source):
            raise ValueError(f"the output {output} is the input {source}; choose another path")


def read_text(path: StrPath) -> str:
    """Read a UTF-8 file, with or without a byte-order mark and with any line ends."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: this is not UTF-8; save the file as UTF-8") from None


def read_lines(path: StrPath) -> list[str]:
    return read_text(path).split("\n")


def filled_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each after its number."""
    return ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())
