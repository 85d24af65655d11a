"""The compile cache, tried in fresh processes on a copy of the package with two toy kernel files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mcx

CALLEE = "from mcx._kernels.jit import step\n\n@step\ndef times(x):\n    return {} * x\n"
CALLER = """
from mcx._kernels.jit import kernel
from mcx.callee import times

@kernel
def scaled(x):
    return times(x)
"""
CALL = "from mcx.caller import scaled; print(*map(scaled, {}), scaled._cache_hits.total())"


@pytest.fixture
def package(tmp_path):
    shutil.copytree(
        Path(mcx.__file__).parent, tmp_path / "mcx", ignore=shutil.ignore_patterns("__pycache__", "*.mcx")
    )
    (tmp_path / "mcx/callee.py").write_text(CALLEE.format(2))
    (tmp_path / "mcx/caller.py").write_text(CALLER)
    return tmp_path


def start(folder, code):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.Popen(
        [sys.executable, "-c", code], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    )


def output(process):
    printed, _ = process.communicate()
    assert process.returncode == 0
    return printed.strip()


def call(folder, arguments="[3]", before="pass"):
    """The kernel's results, and then how many of its signatures came from the cache."""
    return output(start(folder, f"{before}; {CALL.format(arguments)}"))


def entries(folder):
    return list(folder.glob("cache/*/*"))


def test_an_edit_to_a_callee_in_another_file_is_noticed(package):
    assert (call(package), call(package)) == ("6 0", "6 1")
    (package / "mcx/callee.py").write_text(CALLEE.format(5))
    assert call(package) == "15 0"
    assert len(entries(package)) == 1  # the stale one has gone


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-99] + bytes(99)])
def test_a_damaged_entry_is_a_miss_and_is_mended(package, damage):
    call(package)
    (entry,) = entries(package)
    entry.write_bytes(damage(entry.read_bytes()))
    assert (call(package), call(package)) == ("6 0", "6 1")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_nothing_behind(package):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert call(package, before=full) == "6 0"
    assert entries(package) == []
    assert call(package, "[1.5, 3]") == "3.0 6 0"


def test_processes_that_compile_at_once_keep_every_signature(package):
    racing = [start(package, CALL.format(arguments)) for arguments in ("[3, 1.5]", "[1.5, 3]", "[2j]")]
    assert [output(process).split()[:-1] for process in racing] == [["6", "3.0"], ["3.0", "6"], ["4j"]]
    assert call(package, "[3, 1.5, 2j]") == "6 3.0 4j 3"


@pytest.mark.parametrize(
    "change", ["del caching.CompileResultCacheImpl", "caching.CompileResultCacheImpl.reduce = None"]
)
def test_kernels_run_uncached_if_numba_has_changed(package, change):
    assert call(package, before=f"from numba.core import caching; {change}") == "6 0"
    assert entries(package) == []


def test_the_process_that_compiles_trains_the_same_weights_as_later_ones(package):
    train = """
import mcx, random
rng = random.Random(0)
X = [[{"word": str(rng.randrange(300)), "kind": str(rng.randrange(9))} for _ in range(8)] for _ in range(200)]
y = [["ABC"[(int(token["kind"]) + rng.randrange(2)) % 3] for token in row] for row in X]
print(mcx.CRF(c2=0.1).fit(X, y).state_features_)
"""
    assert output(start(package, train)) == output(start(package, train))


def test_a_cache_that_cannot_be_written_is_still_read(package):
    call(package)
    read_only = (
        "import tempfile; tempfile.TemporaryFile = lambda **_: open('/', 'w')"  # how Numba tries a folder
    )
    assert call(package, "[3, 1.5]", before=read_only) == "6 3.0 1"
    assert len(entries(package)) == 1


COUNT_COMPILES = """
import numba.core.dispatcher, mcx
numba.core.dispatcher._FunctionCompiler.compile = None  # so that any compiling fails
assert mcx.analyze(["The lid is flimsy.", "Great fan"] * 60)[0].opinions
print(mcx.CRF().fit([[{"a": 0.5}, {"b": 1}]], [["x", "y"]]).predict([[["b"]]]))
"""


def test_after_mcx_compile_nothing_is_left_to_compile(tmp_path):
    output(start(tmp_path, "from mcx.cli.main import main; main(['compile', '--crf', '3'])"))
    assert output(start(tmp_path, COUNT_COMPILES)) == "[['y']]"


def test_the_second_process_compiles_the_signatures_that_the_first_needs(tmp_path):
    output(start(tmp_path, "import runpy; runpy.run_module('mcx.jobs.compiling', run_name='__main__')"))
    names = "from mcx.syntax.decoding import parse; from mcx.targets.span_kernels import list_spans"
    hits = "print(parse._cache_hits.total(), list_spans._cache_hits.total())"
    assert (
        output(start(tmp_path, f"import mcx; mcx.analyze(['The lid is flimsy.']); {names}; {hits}")) == "1 1"
    )
