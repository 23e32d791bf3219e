"""The colour, marker and label of each estimator and each loss, which all figures share."""

from collections.abc import Callable, Iterable

from noiselevel.estimators.registry import ESTIMATORS, estimator_label
from noiselevel.report.plots.style import Look, colour, distinct_looks

MOST_LOOKS = 8  # that can be told apart in one panel
_SPARE_COLOURS = ("#332288", "#8C510A")  # for when the style's have all been used


def estimator_looks(
    names: Iterable[str], label: Callable[[str], str] = estimator_label
) -> dict[str, Look]:
    """The colour, marker and label of each estimator, assigned in the registry's order.

    For losses, which take the same order, pass `loss_label`.
    """
    rank = {name: index for index, name in enumerate(ESTIMATORS)}
    ordered = sorted(dict.fromkeys(names), key=lambda name: rank.get(name, len(rank)))
    looks = distinct_looks({name: label(name) for name in ordered})
    for index, name in enumerate(ordered):
        if colour(index) in map(colour, range(index)):
            looks[name] |= {"color": _SPARE_COLOURS[index % len(_SPARE_COLOURS)], "ls": "--"}
    return looks
