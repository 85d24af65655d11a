"""Replay the fuzzer's seeds, and every input with which it once found a fault."""

from pathlib import Path

import pytest
from reference.fuzzing import SEEDS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_findings_raise_nothing(name, tmp_path):
    findings = [path.read_bytes() for path in sorted(Path(__file__).parent.glob(f"findings/{name}-*"))]
    inputs = SEEDS[TARGETS[name]](tmp_path / "input") + findings
    assert inputs
    for content in inputs:
        TARGETS[name](content, tmp_path / "input")
