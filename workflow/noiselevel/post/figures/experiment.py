"""The marks and sentences that the figures of the post's experiment share.

The experiment finds the least root squared error over θ and λ, both exactly and by Monte Carlo.
The sample sizes at which the Monte Carlo draws expect under one positive are shaded.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.patches import Patch

from noiselevel.post.quantities import COLLAPSED, LEVEL, log10_positives_drawn, log10_positives_kept
from noiselevel.report.plots.axes import Scale, linear_scale, log_scale
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import SHADE, Look, colour, marker_keys
from noiselevel.report.tables import select
from noiselevel.report.wording import counted, from_log10, listed
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import Source, describe_model

EXACT: Look = {"color": "black", "lw": 1.1, "label": "exact value"}
SHADED: Look = {"color": SHADE, "lw": 0, "label": "draws expect under one positive"}
_COLUMNS = ("log10_noise_level", "log10_lambda_opt", "theta_opt")
THETA_OPT = r"$\theta_\mathrm{opt}$"


def scales(source: Source) -> list[Scale]:
    """The y axes for the noise, λ_opt and θ_opt. They do not stretch to hold a failed search."""
    population, exact = source["population"], select(source["optima"], method="exact")
    log_lambda, theta = np.log10(population["lambda_n"]), population["theta"].iloc[0]
    # Draws without a positive measure a noise of about λ/n, so the scale reaches that far.
    floor = (log_lambda - np.log10(population["n"])).min() - 0.5
    reach = 2.5 * max(1, abs(theta))
    lambdas = log_lambda - 3, log_lambda + 2, exact["log10_lambda_opt"]
    return [
        log_scale("noise (root MSE)", min(floor, -1.5), -0.3),
        log_scale(r"$\lambda_\mathrm{opt}$", *lambdas),
        linear_scale(THETA_OPT, theta - reach, theta + reach, exact["theta_opt"]),
    ]


def _looks() -> tuple[Look, Look]:
    open_square = {"ms": 4.6, "mfc": "none"}  # a circle at the same place shows through it
    return (
        {"color": colour(1), "marker": "o", "ms": 3, "label": "Monte Carlo optimum"},
        {"color": colour(0), "marker": "s", "label": "Monte Carlo noise at truth"} | open_square,
    )


def exact_optima(source: Source) -> pd.DataFrame:
    """The exact optimum at each n. Where the search underflowed, population.csv supplies it."""
    found = select(source["optima"], method="exact").set_index("n")[list(_COLUMNS)]
    population = source["population"].set_index("n")
    known = {
        "log10_noise_level": population[LEVEL],
        "log10_lambda_opt": np.log10(population["lambda_n"]).where(population["link"] == "logit"),
        "theta_opt": population["theta_opt_squared_error"],
    }
    return found.fillna(pd.DataFrame(known))


def draw(panels: Sequence[Panel], source: Source, method: str) -> None:
    """Draw one scaling's noise, λ_opt and θ_opt on three panels."""
    exact, found = exact_optima(source), select(source["optima"], method=method)
    optimum, at_truth = _looks()
    sampled = source["noise_at_truth"]
    panels[0].median_and_range(sampled["n"], sampled["log10_noise_at_truth"], **at_truth)
    for panel, column in zip(panels, _COLUMNS, strict=True):
        shade(panel, source)
        panel.line(exact.index, exact[column], **EXACT)
        panel.median_and_range(found["n"], found[column], **optimum)


def keys(source: Source) -> list[Look | Artist]:
    return [EXACT, *marker_keys(_looks()), *shade_keys(source)]


def lacks_positives(source: Source) -> "pd.Series[bool]":
    """For each row of the population, whether the draws expect at most one positive."""
    return log10_positives_drawn(source["population"], source["horizon"]["draws"].iloc[0]) < 1e-9


def shade(panel: Panel, source: Source) -> None:
    """Shade the sizes at which one scaling's draws lack positives, from the n in horizon.csv."""
    left, right = panel.x.place([panel.x.low, panel.x.high])
    n = source["population"]["n"].to_numpy(float)
    solved = source["horizon"]["n_one_positive"].iloc[0]
    switches = np.flatnonzero(np.diff(lacks_positives(source), prepend=False, append=False))
    for first, stop in switches.reshape(-1, 2):
        start = left if first == 0 else solved if n[first - 1] <= solved else n[first]
        panel.ax.axvspan(start, right if stop == len(n) else n[stop - 1], zorder=0, **SHADED)


def shade_keys(source: Source) -> list[Artist]:
    return [Patch(**SHADED)] if lacks_positives(source).any() else []


def describe_shading(source: Source) -> str:
    if not lacks_positives(source).any():
        return "The draws expect more than one positive at every n."
    starts = {}
    for name, own in source.each("scaling").items():
        lacking, solved = lacks_positives(own), own["horizon"]["n_one_positive"].iloc[0]
        if lacking.all():
            starts[name] = "at every n"
        elif lacking.iloc[0]:
            starts[name] = "at the least n"
        else:
            starts[name] = f"beyond n = {words.number(solved)}" if lacking.any() else "nowhere"
    return f"Shading marks where the draws expect under one positive: {words.named(starts)}."


def describe(source: Source, method: str) -> str:
    """The sentences of a caption that explain the model, the marks and the shading."""
    draws, repeats = source["horizon"]["draws"].iloc[0], source["optima"]["repeat"].max() + 1
    if method == "fresh_draws":
        runs = counted(repeats, "Monte Carlo search", "Monte Carlo searches")
        runs += f" with {words.given(draws)} fresh draws for each evaluation"
    else:
        runs = f"the minimum on {counted(repeats, 'fixed sample')} of {words.given(draws)} draws"
    return (
        f"{describe_model(source)} The noise level is the least root mean squared error in "
        "predicting Y that any θ and λ give, and θ_opt and λ_opt give it. "
        f"Lines are exact. Circles and bars are the median and range of {runs}, and squares are "
        f"the noise that as many draws measure at the true parameters. {describe_shading(source)}"
    )


def lost_positives(source: Source) -> str:
    """A sentence for the scalings under which the formula for κ leaves under a tenth of λ."""
    where, last = words.at_largest(source["population"])
    lost = last[log10_positives_kept(last) < -1]
    counts = [
        f"{from_log10(row['log10_expected_positives'])} under {row['scaling']}"
        for _, row in lost.iterrows()
    ]
    if not counts:
        return ""
    return (
        f"The formula for κ loses the positives: at {where} it leaves {listed(counts)}. That "
        "makes the values there extreme, and leaves a search little to go by."
    )


def outcomes(source: Source, method: str) -> pd.DataFrame:
    """A row of three flags for each scaling and n, which the captions count.

    `true` says that the exact optimum is the truth, `collapsed` that the median Monte Carlo λ_opt
    is below λ/100, and `shaded` that the draws expect at most one positive.
    """
    parts = []
    for own in source.each("scaling").values():
        population, exact = own["population"].set_index("n"), exact_optima(own)
        medians = select(own["optima"], method=method).groupby("n")["log10_lambda_opt"].median()
        log_lambda = np.log10(population["lambda_n"])
        at_truth = np.isclose(exact["theta_opt"], population["theta"], rtol=1e-3, atol=1e-3)
        at_truth &= np.isclose(exact["log10_lambda_opt"], log_lambda, rtol=0, atol=1e-3)
        collapsed = medians < log_lambda + COLLAPSED
        shaded = lacks_positives(own).to_numpy()
        parts.append(pd.DataFrame({"true": at_truth, "collapsed": collapsed, "shaded": shaded}))
    return pd.concat(parts)


def findings(source: Source, method: str) -> str:
    """Sentences on whether the exact optimum is the truth, and where the sampled one collapses."""
    cells = outcomes(source, method)
    if cells["true"].all():
        exactly = "is the truth at every n"
    elif cells["true"].any():
        exactly = f"is the truth, to three digits, in {cells['true'].sum()} of {len(cells)} cases"
    else:
        exactly = "differs from the truth at every n"
    tallies = [
        f"{group['collapsed'].sum()} of {len(group)} {'shaded' if lacking else 'unshaded'}"
        for lacking, group in reversed(list(cells.groupby("shaded")))
    ]
    where = f"in {listed(tallies)} cases" if cells["collapsed"].any() else "at no n"
    return (
        f"The exact optimum {exactly}. The median Monte Carlo λ_opt collapses, to below "
        f"{source.lambda_symbol}/100, {where}."
    )
