"""The colour, marker and label of each estimator and each loss, which all figures share."""

from collections.abc import Callable, Iterable

from noiselevel.estimators.registry import ESTIMATORS, estimator_label
from noiselevel.report.plots.style import Look, distinct_looks


def estimator_looks(
    names: Iterable[str], label: Callable[[str], str] = estimator_label
) -> dict[str, Look]:
    """The colour, marker and label of each estimator, assigned in the registry's order.

    For losses, which take the same order, pass `loss_label`.
    """
    rank = {name: index for index, name in enumerate(ESTIMATORS)}
    ordered = sorted(dict.fromkeys(names), key=lambda name: rank.get(name, len(rank)))
    return distinct_looks({name: label(name) for name in ordered})
