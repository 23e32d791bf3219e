"""Logistic regression when positives are very rare. docs/python.md is a guide to these names."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from noiselevel.api.classifier import LogisticClassifier as LogisticClassifier
    from noiselevel.api.fit import Fit as Fit
    from noiselevel.api.fit import fit as fit
    from noiselevel.api.measure import measure as measure
    from noiselevel.api.plot import plot as plot
    from noiselevel.api.sample_size import sample_size as sample_size
    from noiselevel.api.simulation import population as population
    from noiselevel.api.simulation import simulate_fits as simulate_fits
    from noiselevel.api.simulation import simulate_samples as simulate_samples
    from noiselevel.measurement.result import Measurement as Measurement
    from noiselevel.sizing.result import SampleSize as SampleSize

__version__ = "0.4.0"

# Imported on first use, so that a step's environment needs only what that step imports.
_HOMES = {name: f"api.{name}" for name in ("fit", "measure", "plot", "sample_size")}
_HOMES |= dict.fromkeys(("population", "simulate_fits", "simulate_samples"), "api.simulation")
_HOMES |= {"Fit": "api.fit", "Measurement": "measurement.result"}
_HOMES |= {"SampleSize": "sizing.result"}
__all__ = sorted(_HOMES)
_HOMES["LogisticClassifier"] = "api.classifier"  # `import *` must work without scikit-learn


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    # help() gets every name that is listed, so it would fail on one that cannot be imported.
    return [*(_HOMES if find_spec("sklearn") else __all__), "__version__"]
