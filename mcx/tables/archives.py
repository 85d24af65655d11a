"""Unpack a compressed file, or an archive that holds one table."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from typing import IO, Any

from mcx.tables.columns import listed

# A compressed file may unpack to the larger of these two.
FREE_UNPACKED_BYTES = 256 << 20
MAX_EXPANSION = 100
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK\x03\x04",
    "tar": rb"(?s:.{257})ustar[\x00 ][0 ][0\x00]",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "RAR": rb"Rar!\x1a\x07",
}
_SUFFIX = re.compile(r"\.(gz|gzip|bz2|xz|zst|tgz)$", re.IGNORECASE)
_BESIDE_THE_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^./]|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)
_DAMAGE = EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError


def packing_of(file: IO[bytes], name: str) -> str | None:
    """How a file is packed, by its first bytes. A workbook is a zip file too, but is read as it is."""
    file.seek(0)
    start = file.read(300)
    packing = next((packing for packing, pattern in _SIGNATURES.items() if re.match(pattern, start)), None)
    if packing != "zip":
        return packing
    try:
        parts = set(zipfile.ZipFile(file).namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return packing if name.lower().endswith(".zip") else None
    return None if parts & {"[Content_Types].xml", "mimetype", "xl/workbook.xml"} else packing


def unpack(packing: str, packed: IO[bytes], unpacked: IO[bytes], name: str, size: int) -> str | None:
    """Copy out the content of the user's file of `size` bytes, and return its own name if it has one."""
    if packing in ("7z", "RAR"):
        raise ValueError(f"{name} is a {packing} archive; unpack it first, or use zip")
    packed.seek(0)
    try:
        stream, member = _opened(packing, packed, name)
        while chunk := stream.read(1 << 20):
            unpacked.write(chunk)
            check_unpacked_size(name, size, unpacked.tell())
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's own, such as a full disk
            raise
        raise ValueError(f"{name} is a damaged or incomplete {packing} file ({error})") from None
    except RuntimeError:
        raise ValueError(f"{name} has a password or an unusual compression; unpack it first") from None
    return member


def inner_name(name: str, member: str | None) -> str:
    return member or _SUFFIX.sub("", name)


def check_unpacked_size(name: str, packed: int, unpacked: int) -> None:
    limit = max(FREE_UNPACKED_BYTES, MAX_EXPANSION * packed)
    if unpacked > limit:
        raise ValueError(f"{name} unpacks to more than {limit:,} bytes, the limit for a file of its size")


def _opened(packing: str, packed: IO[bytes], name: str) -> tuple[Any, str | None]:
    if packing == "zip":
        archive = zipfile.ZipFile(packed)
        member = _only((each.filename for each in archive.infolist() if each.filename[-1:] != "/"), name)
        return archive.open(member), member
    if packing == "tar":
        tape = tarfile.TarFile(fileobj=packed)
        member = _only((each.name for each in tape if each.isfile()), name)
        return tape.extractfile(member), member
    if packing == "zstd":
        import pyarrow as pa

        os.lseek(packed.fileno(), 0, os.SEEK_SET)
        return pa.CompressedInputStream(io.FileIO(packed.fileno(), closefd=False), "zstd"), None
    openers: dict[str, Callable[..., Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
    return openers[packing](packed), None


def _only(members: Iterable[str], name: str) -> str:
    tables = [member for member in members if not _BESIDE_THE_DATA.search(member)]
    if not tables:
        raise ValueError(f"{name} holds no file of reviews")
    if len(tables) > 1:
        raise ValueError(
            f"{name} holds several files ({listed(tables, 5)}); unpack it, and name those to read"
        )
    return tables[0]
