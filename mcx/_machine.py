"""The cores and the memory that this process may use. In a container they are fewer than the host's."""

from contextlib import suppress
from pathlib import Path

from mcx._forks import importing

CGROUP = Path("/sys/fs/cgroup")
# For cgroups 2 and 1: the files of the limit and the use, and the line that counts the file cache within that use.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_inactive_file"),
)


def cores() -> int:
    with importing:
        import joblib  # slow to import, so only when needed

    return joblib.cpu_count()


def free_memory() -> int:
    """In bytes."""
    with importing:
        import psutil

    free = psutil.virtual_memory().available
    for limit, used, cache in _MEMORY_FILES:
        with suppress(OSError, ValueError):  # there is no such cgroup, or its limit is "max"
            room = int((CGROUP / limit).read_text()) - int((CGROUP / used).read_text())
            counts = dict(map(str.split, (CGROUP / used).with_name("memory.stat").read_text().splitlines()))
            free = min(free, room + int(counts.get(cache, 0)))
    return free
