"""Quantities that both the claims and the figures work out from the tables."""

import numpy as np
import pandas as pd

LEVEL = "log10_noise_level_squared_error"  # the post's noise level, in population.csv
COLLAPSED = -2  # λ_opt has collapsed if log10(λ_opt/λ) is below this, as in collapse.csv


def log10_positives_drawn(population: pd.DataFrame, draws: float) -> "pd.Series[float]":
    """log10 of the expected number of positives among so many Monte Carlo draws."""
    return population["log10_expected_positives"] + np.log10(draws / population["n"])


def log10_positives_kept(population: pd.DataFrame) -> "pd.Series[float]":
    """log10 of the ratio of the expected number of positives to its target, λ_n."""
    return population["log10_expected_positives"] - np.log10(population["lambda_n"])
