import joblib
import pytest

from mcx import _machine
from mcx._parallel import thread_count


def test_threads_follow_joblibs_count(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 7)
    assert [thread_count(n_jobs) for n_jobs in (-1, -2, -99, 3)] == [7, 6, 1, 3]


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": "1000", "memory.current": "700", "memory.stat": "anon 1\ninactive_file 50"},
        {
            "memory/memory.limit_in_bytes": "1000",
            "memory/memory.usage_in_bytes": "700",
            "memory/memory.stat": "total_inactive_file 50",
        },
    ],
)
def test_free_memory_follows_the_container(tmp_path, monkeypatch, files):
    monkeypatch.setattr(_machine, "CGROUP", tmp_path)
    (tmp_path / "memory").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    assert _machine.free_memory() == 350
    (tmp_path / next(iter(files))).write_text("max\n")
    assert _machine.free_memory() > 1e6
