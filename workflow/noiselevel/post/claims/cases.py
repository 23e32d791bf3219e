"""Name the cases that a claim is judged for, using only the settings that tell them apart."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

from noiselevel.study.tables import describe

Case = dict[str, Any]  # some of a scenario's columns

_MOST_NAMED = 8  # beyond this, a summary counts the cases


def _varying(cases: Sequence[Case]) -> list[str]:
    return [column for column in cases[0] if len({case[column] for case in cases}) > 1]


def labels(cases: Sequence[Case]) -> list[str]:
    """A name for each case. It always gives the scaling, since a claim may be about only some."""
    varying = _varying(cases)
    columns = [column for column in cases[0] if column in varying or column == "scaling"]
    return [describe(case, columns) for case in cases]


def summarise(cases: Sequence[Case], verdicts: Sequence[str]) -> str:
    """One line that gives each verdict with the cases that got it, or their number if many."""
    if len(set(verdicts)) == 1:
        return verdicts[0]
    names = {verdict: _names(cases, [v == verdict for v in verdicts]) for verdict in verdicts}
    if sum(map(len, names.values())) > _MOST_NAMED:
        names = {v: [f"{verdicts.count(v)} of {len(verdicts)} cases"] for v in names}
    return "; ".join(f"{verdict} ({'; '.join(its)})" for verdict, its in names.items())


def _names(cases: Sequence[Case], chosen: Sequence[bool]) -> list[str]:
    """Short names that together take in all the chosen cases, and no other."""
    wanted = {i for i, is_chosen in enumerate(chosen) if is_chosen}
    varying, left, names = _varying(cases), set(wanted), []
    for count in range(1, len(varying) + 1):
        groups: dict[str, set[int]] = {}
        for columns, (i, case) in product(combinations(varying, count), enumerate(cases)):
            groups.setdefault(describe(case, columns), set()).add(i)
        for name, members in sorted(groups.items(), key=lambda group: -len(group[1])):
            if members <= wanted and members & left:
                names.append(name)
                left -= members
    return names
