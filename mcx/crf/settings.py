"""The training algorithms and their parameters, with CRFsuite's defaults."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Settings:
    """The parameters of all the algorithms. Where their defaults differ, these are for L-BFGS."""

    min_freq: float = 0.0
    all_possible_states: bool = False
    all_possible_transitions: bool = False
    c1: float = 0.0
    c2: float = 1.0
    max_iterations: int | None = None
    delta: float = 1e-5
    epsilon: float = 1e-5
    period: int = 10
    num_memories: int = 10  # CRFsuite keeps 6, but these take half the room each
    max_linesearch: int = 20
    calibration_eta: float = 0.1
    calibration_rate: float = 2.0
    calibration_samples: int = 1000
    calibration_candidates: int = 10
    calibration_max_trials: int = 20
    pa_type: int = 1
    c: float = 1.0
    error_sensitive: bool = True
    averaging: bool = True
    variance: float = 1.0
    gamma: float = 1.0
    n_jobs: int | None = -1
    # Follow CRFsuite where mcx.CRF does not: drop weights whose values sum below 0, and shuffle its way for "ap".
    imitating: bool = False


_CALIBRATION = " ".join(f"calibration_{name}" for name in "eta rate samples candidates max_trials".split())
_ONLINE = {"max_iterations": 100, "epsilon": 0.0}
# Each algorithm's parameters, and those of its defaults that differ from `Settings`.
_ALGORITHMS: dict[str, tuple[str, dict[str, Any]]] = {
    "lbfgs": ("c1 c2 max_iterations num_memories epsilon period delta max_linesearch", {}),
    "l2sgd": (f"c2 max_iterations period delta {_CALIBRATION}", {"max_iterations": 1000, "delta": 1e-6}),
    "ap": ("max_iterations epsilon", _ONLINE),
    "pa": ("pa_type c error_sensitive averaging max_iterations epsilon", _ONLINE),
    "arow": ("variance gamma max_iterations epsilon", _ONLINE),
}
_SHARED = "min_freq all_possible_states all_possible_transitions"
_LONG_NAMES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}
_MAY_BE_ZERO = ("c1", "c2", "delta", "epsilon", "period", "pa_type")


def algorithm_named(name: Any) -> str:
    """Return its short name. Case is ignored, and None is L-BFGS."""
    given = "lbfgs" if name is None else str(name).lower()
    if (short := _LONG_NAMES.get(given, given)) not in _ALGORITHMS:
        raise ValueError(f"algorithm must be one of {', '.join(_ALGORITHMS)}, not {name!r}")
    return short


def defaults_of(algorithm: str) -> dict[str, Any]:
    """The parameters that an algorithm reads."""
    names, own = _ALGORITHMS[algorithm]
    return {name: own.get(name, getattr(Settings, name)) for name in f"{_SHARED} {names}".split()}


def settings_for(algorithm: str, given: Mapping[str, Any], **others: Any) -> Settings:
    """Check the `given` parameters that the algorithm reads. None stands for the default."""
    defaults = defaults_of(algorithm)
    chosen = {name: _checked(name, given[name]) for name in defaults if given.get(name) is not None}
    return Settings(**defaults | chosen, **others)


def as_number(value: Any) -> float:
    """NaN unless the value is a number, or spells one as a configuration file would."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _checked(name: str, value: Any) -> Any:
    default, number = getattr(Settings, name), as_number(value)
    if isinstance(default, bool):
        return bool(value if math.isnan(number) else number)
    if name == "pa_type" and number not in (0, 1, 2):
        raise ValueError(f"pa_type must be 0, 1 or 2, not {value!r}")
    whole, may_be_zero = not isinstance(default, float), name in _MAY_BE_ZERO
    in_range = number > 0 or (number == 0 and may_be_zero) or name == "min_freq"
    if not (math.isfinite(number) and in_range and (number.is_integer() or not whole)):
        least = "0 or more" if may_be_zero or name == "min_freq" else "1 or more" if whole else "above 0"
        raise ValueError(f"{name} must be a {'whole' if whole else 'finite'} number, {least}, not {value!r}")
    return int(number) if whole else number
