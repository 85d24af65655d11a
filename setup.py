"""Build the Cython kernels. Everything else about the package is in pyproject.toml."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Bounds checks, and AddressSanitizer from a preloaded runtime.
CHECKED = os.environ.get("MCX_CHECKED_BUILD") == "1"
BUILD = "build/checked" if CHECKED else "build/plain"
SANITIZE = ["-fsanitize=address", "-fno-omit-frame-pointer"] if CHECKED else []
OPTIMIZE = [] if sys.platform == "win32" else ["-O1", "-g"] if CHECKED else ["-O3", "-g0"]
# The network's numbers are all finite, and its loops vectorise well only if the compiler knows that. With nothing
# fused or regrouped, every processor gives the same bits.
NETWORK_FLOATS = "-fno-trapping-math -ffinite-math-only -fno-signed-zeros -ffp-contract=off".split()
SPECIAL = {} if sys.platform == "win32" else {"network": NETWORK_FLOATS}

# Cython finds a module's .pxd by its dotted name, so the headers are laid out that way for the build.
HEADERS = Path("build/headers")
(HEADERS / "mcx/_ext").mkdir(parents=True, exist_ok=True)
for header in Path("src_ext").glob("*.pxd"):
    shutil.copy2(header, HEADERS / "mcx/_ext")

extensions = [
    Extension(
        f"mcx._ext.{source.stem}",
        [source.as_posix()],
        include_dirs=["src_ext"],
        depends=[header.as_posix() for header in Path("src_ext").glob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=OPTIMIZE + SPECIAL.get(source.stem, []) + SANITIZE,
    )
    for source in sorted(Path("src_ext").glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir=BUILD,
        include_path=[str(HEADERS)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={
        "bdist_wheel": {"py_limited_api": "cp311"},
        "build": {"build_base": BUILD},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
