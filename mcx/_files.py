"""Read text files, and write files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mcx._types import StrPath


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():  # a device or a pipe cannot be replaced
        with open(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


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
