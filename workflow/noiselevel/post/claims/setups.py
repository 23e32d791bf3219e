"""Name the setups that a claim is judged for, using only the settings that tell them apart."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

from noiselevel.study.tables import describe

Setup = dict[str, Any]  # some of a scenario's columns

_MOST_NAMED = 8  # beyond this, a summary counts the setups


def _varying(setups: Sequence[Setup]) -> list[str]:
    return [column for column in setups[0] if len({setup[column] for setup in setups}) > 1]


def labels(setups: Sequence[Setup]) -> list[str]:
    """A name for each setup. It always gives the scaling, since a claim may be about only some."""
    varying = _varying(setups)
    columns = [column for column in setups[0] if column in varying or column == "scaling"]
    return [describe(setup, columns) for setup in setups]


def summarise(setups: Sequence[Setup], verdicts: Sequence[str]) -> str:
    """One line that gives each verdict with the setups that got it, or their number if many."""
    if len(set(verdicts)) == 1:
        return verdicts[0]
    names = {verdict: _names(setups, [v == verdict for v in verdicts]) for verdict in verdicts}
    if sum(map(len, names.values())) > _MOST_NAMED:
        names = {v: [f"{verdicts.count(v)} of {len(verdicts)} cases"] for v in names}
    return "; ".join(f"{verdict} ({'; '.join(its)})" for verdict, its in names.items())


def _names(setups: Sequence[Setup], chosen: Sequence[bool]) -> list[str]:
    """Short names that together take in all the chosen setups, and no other."""
    wanted = {i for i, is_chosen in enumerate(chosen) if is_chosen}
    varying, left, names = _varying(setups), set(wanted), []
    for count in range(1, len(varying) + 1):
        groups: dict[str, set[int]] = {}
        for columns, (i, setup) in product(combinations(varying, count), enumerate(setups)):
            groups.setdefault(describe(setup, columns), set()).add(i)
        for name, members in sorted(groups.items(), key=lambda group: -len(group[1])):
            if members <= wanted and members & left:
                names.append(name)
                left -= members
    return names
