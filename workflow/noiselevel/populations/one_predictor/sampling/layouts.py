"""Choose how many points a sample with null predictors needs, or say why no number is enough.

The density of points is doubled until the estimated pooling error is within tolerance. Failing
that, every row is drawn if n is small enough, and otherwise the estimator is refused.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from noiselevel.estimators.estimator import Needs
from noiselevel.populations.one_predictor.model import Model
from noiselevel.populations.one_predictor.sampling.pooling import Layout, expit
from noiselevel.populations.one_predictor.sampling.pooling_error import (
    LIKELIHOOD,
    REBALANCED,
    SQUARED,
    Score,
    effective_events,
    pooling_error,
)

# These constants are judgements. benchmarks/predictors.py compares the samples with full data.
# The first density. With fewer points, under-sampling would draw the same point too often.
_POINTS_A_COEFFICIENT, _LEAST_POINTS = 40, 300
_DOUBLINGS = 5  # of the density; by then a fit costs as much as one to a whole table
_QUICK_DOUBLINGS = 3  # for `size`, which fits thousands of samples while the user waits
# When some samples may be inexact. More doublings would admit so few events that false separation,
# which more points barely reduce, would bias the power.
_INEXACT_DOUBLINGS = 1
_TOLERANCE = 0.02  # of variance added, so 1% of a standard error: 5,000 replicates could see it
_WORTHWHILE = 2.0  # rows for each point of a compact sample, below which all rows are drawn
_MOST_WHOLE = 2e6  # entries in a design that is drawn whole because no compact one is accurate
_WHOLE_FOR_SQUARED_ERROR = 5000  # rows; more would slow every other estimator for its sake
_CUT_OFF = 5.0  # a generous count of the points that a step can isolate, for each coefficient


@lru_cache(maxsize=4)  # a job checks several estimators and then draws
def layout_for(model: Model, null_predictors: int) -> Layout:
    """The smallest layout that is accurate for maximum likelihood and, if possible, rebalancing."""
    accurate: list[Layout] = []
    for layout in _doubling_layouts(model, null_predictors):
        if _WORTHWHILE * layout.width >= model.n or (
            model.n <= _WHOLE_FOR_SQUARED_ERROR and not _suits_squared(layout, null_predictors)
        ):
            return _whole(model)
        if pooling_error(layout, LIKELIHOOD, null_predictors) <= _TOLERANCE:
            accurate.append(layout)
            if pooling_error(layout, REBALANCED, null_predictors) <= _TOLERANCE:
                return layout
    if model.n <= _most_rows(null_predictors):
        return _whole(model)
    return accurate[0] if accurate else layout


def layout_for_one(
    model: Model, null_predictors: int, needs: Needs, inexact_share: float = 0
) -> Layout | None:
    """The smallest layout that is accurate for one estimator with these needs, if there is one.

    A few distorted samples ruin a variance, but change a proportion such as power by no more than
    their own share. A caller that wants only proportions may allow an `inexact_share` of samples.
    """
    squared, scores = needs is Needs.OUTERMOST_ROWS, _scores(needs)
    plain = not squared and scores is LIKELIHOOD
    layouts = _doubling_layouts(model, null_predictors, _QUICK_DOUBLINGS if plain else _DOUBLINGS)
    for doublings, layout in enumerate(layouts):
        if _WORTHWHILE * layout.width >= model.n:
            return _whole(model)
        if squared and not _suits_squared(layout, null_predictors):
            continue
        if pooling_error(layout, scores, null_predictors) <= _TOLERANCE:
            return layout
        lenient = plain and inexact_share and doublings <= _INEXACT_DOUBLINGS
        if lenient and pooling_error(layout, scores, null_predictors, cap=1) <= inexact_share:
            return layout
    most_rows = _WHOLE_FOR_SQUARED_ERROR if squared else _most_rows(null_predictors)
    return _whole(model) if not plain and model.n <= most_rows else None


def may_separate_falsely(layout: Layout, null_predictors: int) -> bool:
    """Whether the samples with the fewest events may be separated when their full data are not."""
    return pooling_error(layout, LIKELIHOOD, null_predictors) > _TOLERANCE


def why_unfit(layout: Layout, null_predictors: int, needs: Needs) -> str | None:
    """Why the layout's samples would mislead an estimator, and what to change; or else None."""
    if not layout.pairs.any() or needs.every_row:
        return None
    if needs is Needs.OUTERMOST_ROWS and not _suits_squared(layout, null_predictors):
        return (
            "Its fit would hang on the outermost rows in every direction, which a compact sample "
            "does not keep. Leave this estimator out, set null_predictors to 0, make events more "
            f"common, or lower n to {_WHOLE_FOR_SQUARED_ERROR:,}"
        )
    scores = _scores(needs)
    if pooling_error(layout, scores, null_predictors) > _TOLERANCE:
        events = min(effective_events(layout.rows, score) for score in scores)
        return (
            f"Too few events inform its fit (about {events:.2g}), so it would hang on rows that a "
            "compact sample does not keep. Raise lambda, use fewer null predictors, or lower n to "
            f"{_most_rows(null_predictors):,}"
        )
    return None


def _scores(needs: Needs) -> tuple[Score, ...]:
    return REBALANCED if needs is Needs.REBALANCED_SUMS else LIKELIHOOD


def _doubling_layouts(
    model: Model, null_predictors: int, doublings: int = _DOUBLINGS
) -> Iterator[Layout]:
    first = max(_POINTS_A_COEFFICIENT * (null_predictors + 2), _LEAST_POINTS)
    return (Layout(model, first * 2**doubling) for doubling in range(doublings + 1))


def _most_rows(null_predictors: int) -> int:
    return int(_MOST_WHOLE / (null_predictors + 2))


def _whole(model: Model) -> Layout:
    return Layout(model, model.n)  # with a point for every row, nothing is pooled


def _suits_squared(layout: Layout, null_predictors: int) -> bool:
    """Whether the true line saves more squared error than a step around outlying events could.

    A compact sample does not record which events lie outside all other rows.
    """
    count, other_logit = layout.rows
    rarer = int(count.sum(axis=1).argmin())
    saved = count[rarer] @ expit(-other_logit[rarer])  # n·E[p²], if positives are the rarer
    by_one_point = layout.per_point[rarer] * expit(layout.pooled.other_logit[rarer]) ** 2
    by_a_step = _CUT_OFF * (null_predictors + 2) * np.max(by_one_point, initial=1)
    return saved >= by_a_step and pooling_error(layout, SQUARED, null_predictors) <= _TOLERANCE
