"""Notices: what was noticed in a table, or done to it, that its owner should be told.

A notice is data. The steps of preparation and the checks of a measurement return notices, and a
summary turns each into a sentence by the entry for its kind in `WORDING`.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from noiselevel.parsing.option_names import option
from noiselevel.report.wording import counted, in_full, named_rows, quoted, quoted_list, significant


@dataclass(frozen=True)
class Notice:
    kind: str  # a key of `WORDING`
    columns: Sequence[Hashable] = ()  # the names of the columns concerned
    details: Mapping[str, Any] = field(default_factory=dict)  # the numbers and labels concerned
    rows: Collection[Hashable] = ()  # the labels of the rows concerned
    rules_out_no_gain: bool = False  # whether a verdict of no_gain must become inconclusive


# A function, or a template that may use {column}, {columns}, {rows} and the keys of `details`.
Wording = str | Callable[[Notice], str]


def sentence(found: Notice) -> str:
    if callable(wording := WORDING[found.kind]):
        return wording(found)
    names = {"columns": quoted_list(found.columns, 6), "rows": named_rows(found.rows)}
    column = repr(found.columns[0]) if found.columns else ""
    return wording.format(column=column, **names, **found.details)


def _merged_spellings(found: Notice) -> str:
    (first, usual), *others = found.details["spellings"].items()
    words = f"In {found.columns[0]!r}, {first!r:.60} is read as {usual!r:.60}"
    if found.details["first_is_invisible"]:
        words += ", which differs only in its spaces or in how an accent is stored"
    if others:
        more = "spellings are" if others[1:] else "spelling is"
        words += f", and {len(others)} more {more} merged likewise"
    return f"{words}."


def _labelled_numbers(found: Notice) -> str:
    sets = found.details.get("names_by_labels", {}).items()  # a study withholds the labels
    shown = "; ".join(
        f"{quoted_list(names, 6)} ({quoted_list(map(': '.join, pairs), 4)})"
        for pairs, names in sets
    )
    codes = [(names[0], code) for pairs, names in sets for code, _ in pairs]
    name, code = max(
        codes, key=lambda pair: abs(float(pair[1])), default=(found.columns[0], "CODE")
    )
    return (
        f"Read as numbers, despite value labels: {shown or quoted_list(found.columns, 6)}. "
        f"If a label means missing, give it to {option('missing')}, as in {f'{name}={code}'!r}. "
        f"If all values are codes, name the column in {option('categorical')}."
    )


def _identifiers(found: Notice) -> str:
    shown, advice = [*filter(None, [in_full(filter(None, found.columns))])], ""
    if kept := found.details["can_keep"]:
        which = f"{'one of ' if kept[1:] else ''}{in_full(kept)}"
        which = "one" if kept == [*filter(None, found.columns)] else which
        advice = f" To keep {which}, name it among the {option('predictors')}."
    if "" in found.columns:
        shown.append("a column with no name")
    return f"Left out as a row number or identifier: {', '.join(shown)}.{advice}"


def _pooled_levels(found: Notice) -> str:
    pools = ", ".join(
        f"{rare:,} of {levels:,} in {name!r} ({share:.0%} of the cases)"
        for name, (rare, levels, share) in found.details["pools"].items()
    )
    return f"The rarest levels are pooled as '(other)': {pools}."


def _gaps_by_column(found: Notice) -> str:
    where = [f"{count:,} in {name!r}" for name, count in found.details["by_column"].items()]
    if len(where) > 6:
        where[5:] = [f"and in {len(where) - 5} more columns"]
    return ", ".join(where)


def _missing_values(found: Notice) -> str:
    details = found.details
    events = counted(details["events"], "event" if details["outcomes_known"] else "known event")
    lost = counted(len(found.rows), "row")
    words = f"Missing values ({_gaps_by_column(found)}) removed another {lost}, with {events}."
    if details["can_keep"]:
        words += f" To use the rows that lack a predictor, set {option('gaps')} to 'keep'."
    return words


def _overdispersion(found: Notice) -> str:
    ratio = significant(found.details["dispersion"], 2)
    words = f"The rows vary around the fit {ratio} times as much as independent trials would"
    if found.details["grouped"]:
        return f"{words}, so each is treated as a group, as under the {option('group')} option."
    return f"{words}. They are too few to allow for it, so errors are too small."


WORDING: dict[str, Wording] = {
    "date_order": "The dates in {columns} are read with the {order}.",
    "thousands": "The mark {mark!r} is read as a thousands separator in {columns}.",
    "merged_spellings": _merged_spellings,
    "case_sensitive_labels": lambda found: (
        f"In {found.columns[0]!r}, {quoted_list(found.details['labels'], 3)} are kept apart, since "
        "letter case may matter in such codes. If they mean the same, spell them alike."
    ),
    "labelled_event": "The event is the value labelled {label!r}.",
    "labelled_numbers": _labelled_numbers,
    "identifiers": _identifiers,
    "unnamed": lambda found: (
        f"Left out for having no name: {counted(len(found.columns), 'column')}."
    ),
    "constant": "Left out as constant: {columns}.",
    "constant_or_empty": "If an empty cell in {columns} means no, fill it in.",
    "restates_counts": "Left out as restating the counts: {columns}.",
    "redundant": "Left out as redundant, since other terms imply them: {columns}.",
    "pooled_levels": _pooled_levels,
    "joined_levels": lambda found: (
        f"In {quoted(found.columns[0])}, the commonest level takes in "
        f"{counted(found.details['levels'], 'level')} with fewer than five rows "
        f"({counted(found.details['cases'], 'row')} in all). To keep such a level, name it in "
        f"{option('test')} or {option('formula')}."
    ),
    "kept_gaps": lambda found: (
        f"Rows with gaps ({_gaps_by_column(found)}) are kept for the verdict and the predictions, "
        "with an indicator for each gap."
    ),
    "complete_cases": (
        "These come from the complete cases alone: the {cases:,.0f} with a value in {columns}, who "
        "have {events:,.0f} of the events."
    ),
    "partly_adjusted": (
        "These use every row, since {cause}. They are only partly adjusted, as an indicator does "
        "not remove the confounding by a missing value."
    ),
    "zero_weight": lambda found: f"Left out with the weight 0: {counted(len(found.rows), 'row')}.",
    "missing_values": _missing_values,
    "missing_by_outcome": (
        "Events are much {direction} in those rows, so these results may not hold for rows with "
        "gaps."
    ),
    "named_groups": "They come in {groups:,} groups by {column}.",
    "joined_groups": "Groups that hold copies of one row are joined, which leaves {groups:,}.",
    "copies": "{repeats:,} rows repeat others in every predictor, more than chance would give.",
    "repeated_identifier": "Rows repeat an identifier in {column}.",
    "repeated_unnamed_identifier": "Rows repeat an identifier in the column with no name.",
    "partial_copies": (
        "Rows repeat each other in {count} of the predictors, more than chance would give."
    ),
    "shared_value": lambda found: (
        f"Rows with the same {found.columns[0]!r} share their outcomes, so the verdict keeps them "
        "together. The intervals take them to be independent, and are too short if that column "
        f"marks subjects. If it does, give it as the {option('group')} option."
    ),
    "found_groups": lambda found: (
        f"They are treated as groups ({found.details['groups']:,} in all); the "
        f"{option('independent')} option turns that off."
    ),
    "overdispersion": _overdispersion,
}
