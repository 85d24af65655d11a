"""Fuzz one target with atheris: ``run.py TARGET FOLDER [libFuzzer flags]``. With no arguments, list the targets.

A finding is written to FOLDER as TARGET-crash-HASH. Once it is mended, move it to tests/fuzz/findings.
"""

import inspect
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent))


def instrument(module):
    """Trace a module's own Python functions. Numba's kernels are no plain functions, and are left alone."""
    owners = [module, *(value for value in vars(module).values() if inspect.isclass(value))]
    for owner in owners:
        for value in vars(owner).values():
            function = getattr(value, "__func__", value)
            if inspect.isfunction(function) and function.__module__ == module.__name__:
                atheris.instrument_func(function)


if __name__ == "__main__":
    from reference.fuzzing import SEEDS, TARGETS

    if len(sys.argv) == 1:
        print(*TARGETS)
        sys.exit()
    name, folder, *flags = sys.argv[1:]
    corpus, scratch = Path(folder, name), Path(folder, "scratch", name, "input")
    for directory in (corpus, scratch.parent):
        directory.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[TARGETS[name]](scratch)):
        (corpus / f"seed{number}").write_bytes(seed)
        TARGETS[name](seed, scratch)  # loads and compiles all that the target needs
    for module in [module for key, module in sys.modules.items() if key.startswith(("mcx", "reference"))]:
        if not any("numba" in str(type(value)) for value in vars(module).values()):
            instrument(module)
    limits = ["-max_len=4096", "-timeout=120", "-rss_limit_mb=6000", f"-artifact_prefix={folder}/{name}-"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *limits, *flags], lambda content: TARGETS[name](content, scratch)
    )
    atheris.Fuzz()
