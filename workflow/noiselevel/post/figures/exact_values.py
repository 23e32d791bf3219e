"""The figures `scalings`, `distributions` and `calibrations`, which show exact values against n.

They need only population.csv. The other figures borrow their axis, looks and phrases from here.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from noiselevel.post.quantities import LEVEL, log10_positives_kept
from noiselevel.report.plots.axes import Scale, finite, log_scale
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.report.plots.marks import Panel
from noiselevel.report.plots.style import Look, colour, distinct_looks
from noiselevel.report.wording import from_log10
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import Source, batches, describe_model, paged, scaling_columns

STANDARD_ERROR = r"standard error of $\hat\theta$"
_SE, _POSITIVES = "log10_se_theta", "log10_expected_positives"
_PANELS = batches("distribution", 12)  # on a page


@paged(Source.setups, intercept_rule="exact")
def scalings(source: Source) -> Drawing:
    """Draw the exact noise level and θ's standard error against n, with a line for each scaling."""
    layout = Layout(source.style, 2 if source.style.wide else 1, source.heading, aspect=0.56)
    for column, label in {LEVEL: "noise level (root MSE)", _SE: STANDARD_ERROR}.items():
        y = exact_scale(label, source["population"], column)
        _draw_scalings(layout.add(source.n_axis, y), source, column)
    return layout.finish(
        scaling_looks(source).values(),
        "The exact noise level in root squared error (a), and the large-sample standard error of "
        "the maximum likelihood estimate of θ (b), under each scaling.",
        describe_model(source),
        trend(source, "the noise level", LEVEL),
        f"The standard error {changes(source, _SE)}.",
    )


@paged(lambda source: source.setups("distribution"), _PANELS, intercept_rule="exact")
def distributions(source: Source) -> Drawing:
    """Draw θ's standard error against n under each scaling, with a panel for each distribution."""
    shown = source.each("distribution")
    rows = math.ceil(len(shown) / source.style.across)
    across = math.ceil(len(shown) / rows)
    layout = Layout(source.style, across, source.heading, 1.6 if across == len(shown) else 1.1)
    y = exact_scale(STANDARD_ERROR, source["population"], _SE)
    findings = []
    for name, own in shown.items():
        _draw_scalings(layout.add(source.n_axis, y, name), own, _SE)
        where, last = words.at_largest(own["population"])
        errors = last.set_index("scaling")[_SE].sort_values(kind="stable").map(from_log10)
        findings.append(f"for {name}, {words.named(errors.to_dict())}")
    order = ", from the least," if len(source.values("scaling")) > 1 else ""
    return layout.finish(
        scaling_looks(source).values(),
        "The large-sample standard error of the maximum likelihood estimate of θ, with a panel "
        "for each distribution of X and a line for each scaling.",
        describe_model(source),
        f"At {where} the standard errors{order} are: {'; '.join(findings)}.",
    )


def _models_with_lognormal_rule(source: Source) -> Iterator[Source]:
    approximate = source.only(calibration="lognormal")
    for column in ("distribution", "link"):
        source = source.among(column, approximate.values(column))
    return source.side_by_side()


@paged(_models_with_lognormal_rule)
def intercept_rules(source: Source) -> Drawing:
    """Draw the expected positives and the noise level against n, under both intercept rules."""
    population = source["population"]
    log_lambda = np.log10(population["lambda_n"])
    # Both axes stop three decades below the values that λ_n positives would give.
    positives = population[_POSITIVES].clip(lower=log_lambda - 3)
    noise = population[LEVEL].clip(lower=(log_lambda - np.log10(population["n"])).min() / 2 - 3)
    looks: dict[str, Look] = {
        "exact": {"color": "black", "lw": 1, "label": r"exact $\kappa$"},
        "lognormal": {"color": colour(1), "marker": "o", "lw": 0.8, "label": r"lognormal $\kappa$"},
    }
    rows = [log_scale("expected positives", log_lambda, positives), log_scale("noise level", noise)]
    layout, columns = scaling_columns(source, rows, aspect=0.6)
    for own, (above, below) in columns:
        for rule, table in own["population"].groupby("calibration"):
            above.line(table["n"], table[_POSITIVES], **looks[str(rule)])
            below.line(table["n"], table[LEVEL], **looks[str(rule)])
    approximate = source.only(calibration="lognormal")
    return layout.finish(
        looks.values(),
        "The expected number of positives, and the exact noise level in root squared error, under "
        "the two ways to set κ, with a column for each scaling.",
        describe_model(source),
        trend(approximate, "under the formula the expected number", _POSITIVES),
    )


def exact_scale(label: str, population: pd.DataFrame, *columns: str) -> Scale:
    """A log axis that holds the models that expect at least a tenth of λ_n positives.

    The lognormal intercept rule can leave almost none, and values then move thousands of decades.
    """
    kept, values = log10_positives_kept(population) > -1, population[list(columns)]
    shown = finite([values[kept] if kept.any() else values[:1]])
    if kept.all() or not len(shown):
        return log_scale(label, shown)
    # Some room on the side where values leave, to show how steeply they do.
    return log_scale(label, finite([values]).clip(shown.min() - 0.5, shown.max() + 0.5))


def scaling_looks(source: Source) -> dict[str, Look]:
    """A look for each scaling. Open markers of falling size keep curves that coincide visible."""
    labels = dict(zip(source.values("scaling"), source.scaling_labels(), strict=True))
    return {
        name: look
        | {"ms": max(5 - 1.2 * order, 2.6), "mfc": "none", "lw": 1}
        | {"ls": "-" if order < 6 else "--"}  # the colours have started again
        for order, (name, look) in enumerate(distinct_looks(labels).items())
    }


def _draw_scalings(panel: Panel, source: Source, column: str) -> None:
    looks = scaling_looks(source)
    for name, rows in source["population"].groupby("scaling", sort=False):
        panel.line(rows["n"], rows[column], **looks[str(name)])


def change(logs: ArrayLike) -> str:
    """A phrase such as "falls from 3 to 0.2", from a quantity's log10 values in the order of n."""
    values = np.asarray(logs, dtype=float)
    first, last = from_log10(values[0]), from_log10(values[-1])
    if np.isnan(values[[0, -1]]).any() and len(values) > 1:
        return f"is {first} at first and {last} at last"
    if first == last:
        steady = all(from_log10(value) == first for value in values)
        return f"is {first}" if steady else f"starts and ends at {first}"
    return f"{'falls' if values[-1] < values[0] else 'rises'} from {first} to {last}"


def changes(source: Source, column: str) -> str:
    """A phrase on how a log10 column of population.csv changes with n, under each scaling."""
    rows = source["population"].groupby("scaling", sort=False)[column]
    return words.named({name: change(logs) for name, logs in rows})


def trend(source: Source, subject: str, column: str) -> str:
    """A sentence with the range of n, and what a column of population.csv does over that range."""
    first, *rest = map(words.given, source.values("n"))
    span = f"From n = {first} to {rest[-1]}" if rest else f"At n = {first}"
    return f"{span}, {subject} {changes(source, column)}."
