"""Read a distribution as any interface takes it."""

import math
from contextlib import suppress

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.parsing.parameters import read_parameters
from noiselevel.populations.distributions import DISTRIBUTIONS, Distribution
from noiselevel.populations.scipy_families import from_frozen, from_scipy

Parameters = tuple[tuple[str, float], ...]
_IN_SCIPY = {"normal": "norm", "exponential": "expon"}


def read_distribution(given: object) -> Distribution:
    """The Distribution for a name, `binary:SHARE`, text like `gamma:a=2`, or a frozen SciPy one."""
    if not isinstance(given, str):
        return from_frozen(given)
    if given in DISTRIBUTIONS:
        return DISTRIBUTIONS[given]
    return from_family(given, *split_family(given))


def split_family(text: str) -> tuple[str, Parameters]:
    family, colon, parameters = text.partition(":")
    if family == "binary":
        with suppress(ValueError):
            return family, (("share", float(parameters)),)
        return family, ()
    if not colon:
        raise Refusal(
            f"distribution is {text!r}; choose from {', '.join(DISTRIBUTIONS)}, binary:SHARE, or "
            "a family of scipy.stats with its parameters, such as gamma:a=2"
        )
    if family in _IN_SCIPY:
        raise Refusal(
            f"{family} takes no parameters. The family of scipy.stats that does is "
            f"{_IN_SCIPY[family]}, as in {_IN_SCIPY[family]}:{parameters}"
        )
    return family, tuple(read_parameters("distribution", parameters).items())


def from_family(name: str, family: str, parameters: Parameters) -> Distribution:
    """The distribution of the family `binary`, or one of SciPy's, under a name of the user's."""
    if family != "binary":
        try:
            return from_scipy(name, family, parameters)
        except ValueError as error:
            raise Refusal(str(error)) from None
    if len(parameters) != 1 or not 0 < (share := dict(parameters).get("share", 0)) < 1:
        raise Refusal(
            "binary needs the share of rows with X = 1, above 0 and below 1, as in binary:0.1"
        )
    log_masses, formula = np.array([math.log1p(-share), math.log(share)]), f"binary:{share}"
    atoms = np.array([0.0, 1.0])
    return Distribution(name, formula=formula, support=(0, 1), atoms=atoms, log_masses=log_masses)
