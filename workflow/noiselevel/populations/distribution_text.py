"""Read a distribution as `size` and a stated population write it."""

import math

import numpy as np

from noiselevel.errors import Refusal
from noiselevel.inputs.parameters import read_parameters
from noiselevel.populations.distributions import DISTRIBUTIONS, Distribution
from noiselevel.populations.scipy_families import as_distribution, from_family

_IN_SCIPY = {"normal": "norm", "exponential": "expon"}


def read_distribution(given: object) -> Distribution:
    """The Distribution for a name, `binary:SHARE`, text like `gamma:a=2`, or a frozen SciPy one."""
    if not isinstance(given, str) or given in DISTRIBUTIONS:
        return as_distribution(given)
    family, colon, parameters = given.partition(":")
    if family == "binary":
        return _binary(parameters)
    if not colon:
        raise Refusal(
            f"distribution is {given!r}; choose from {', '.join(DISTRIBUTIONS)}, binary:SHARE, or "
            "a family of scipy.stats with its parameters, such as gamma:a=2"
        )
    if family in _IN_SCIPY:
        raise Refusal(
            f"{family} takes no parameters. The family of scipy.stats that does is "
            f"{_IN_SCIPY[family]}, as in {_IN_SCIPY[family]}:{parameters}"
        )
    pairs = tuple(read_parameters("distribution", parameters).items())
    try:
        return from_family(given, family, pairs)
    except ValueError as error:
        raise Refusal(str(error)) from None


def _binary(text: str) -> Distribution:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 < share < 1:
        raise Refusal(
            "binary needs the share of rows with X = 1, above 0 and below 1, as in binary:0.1"
        )
    log_masses = np.array([math.log1p(-share), math.log(share)])
    atoms = np.array([0.0, 1.0])
    return Distribution(f"binary:{share}", support=(0, 1), atoms=atoms, log_masses=log_masses)
