"""Match labels that are spelled differently: the levels of a category, and an outcome's classes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from noiselevel.data.column import Column, first_cell, numbers, relabelled
from noiselevel.data.limits import MAX_LEVELS, TableError
from noiselevel.data.notices import Notice
from noiselevel.parsing.option_names import option
from noiselevel.report.wording import quoted_list

TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def _as_seen(text: str) -> str:
    """Normalise what a reader cannot see: the kinds of space, and how accents are stored."""
    return " ".join(re.sub("[\0\u200b\ufeff]", "", unicodedata.normalize("NFC", text)).split())


def folded(text: str) -> str:
    """Text in a form for comparisons that ignore letter case and invisible differences."""
    return _as_seen(text).lower()


def _as_typed(label: str) -> str:
    """Normalise a label's full-width letters, and drop a full stop after its last word."""
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", _as_seen(label.translate(_FULL_WIDTH)))


def merge_spellings(column: Column) -> tuple[Column, list[Notice]]:
    """Give each label of a categorical column its commonest spelling."""
    counts = column.value_counts()
    if len(counts) > 10 * MAX_LEVELS:  # identifiers, in which letter case may count
        return column, []
    labels = sorted(counts.index[counts > 0], key=lambda label: (-counts[label], label))
    clashes = [group for group in _grouped(map(_as_typed, labels), folded) if len(group) > 1]
    codes = next(filter(_case_has_meaning, clashes), None)
    groups = _grouped(labels, lambda label: _as_typed(label) if codes else _as_typed(label).lower())
    usual = {label: group[0] for group in groups for label in group}
    notices = [Notice("case_sensitive_labels", [column.name], {"labels": codes})] if codes else []
    if changed := {label: usual[label] for label in labels if usual[label] != label}:
        first = next(iter(changed))
        invisible = _as_seen(first) == _as_seen(usual[first])
        details = {"spellings": changed, "first_is_invisible": invisible}
        notices.append(Notice("merged_spellings", [column.name], details))
        column = relabelled(column, column.cat.categories.to_series().map(usual))
    return column, notices


def matching_labels(labels: list[str], known: list[str]) -> list[str | None]:
    """For each new label, the known one that it would have been merged with, or else None."""
    spellings = defaultdict(list)
    for label in known:
        spellings[_as_typed(label).lower()].append(label)
    truths = {TRUTH.get(label.lower()): label for label in known}

    def match(label: str) -> str | None:
        typed = _as_typed(label)
        alike = spellings.get(typed.lower(), [])
        if same := [other for other in alike if _as_typed(other) == typed]:
            return label if label in same else same[0]
        if len(alike) == 1 and not _case_has_meaning([_as_typed(alike[0]), typed]):
            return alike[0]
        return None if None in truths else truths.get(TRUTH.get(typed.lower()))

    return [*map(match, labels)]


def _grouped(labels: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for label in dict.fromkeys(labels):
        groups[key(label)].append(label)
    return list(groups.values())


def _case_has_meaning(spellings: list[str]) -> bool:
    """Whether letter case tells these spellings apart, as in genotypes, alleles or short symbols.

    Examples are Aa and AaBb, A and a, and mM or DcE.
    """
    letters = "".join(filter(str.isalpha, spellings[0].lower()))
    if re.fullmatch(r"(?:([a-z])\1)+", letters):
        return True
    if len(spellings[0]) == 1:
        return letters not in "mfyn"  # male, female, yes and no
    ordinary = all(s in (s.lower(), s.upper(), s.title()) for s in spellings)
    return len(letters) <= 4 and not ordinary


def _label(value: object) -> str:
    """Normalise an outcome's label: fold its letter case, and turn 1.0 into 1 and .00 into 0."""
    text = folded(str(value))
    with suppress(ValueError):
        return f"{float(text.replace(',', '.')) + 0.0:.15g}"
    return text


def events(column: Column, positive: object, value_labels: Mapping[Any, str] = {}) -> Column:
    """Code a cleaned outcome as 1 for an event, 0 for a non-event and NaN if it is missing.

    If its values are codes with `value_labels`, then `positive` is a label or else a code.
    """
    codes, values = pd.factorize(column)
    shown, stored = [*map(str, values[:1000])], [*map(_label, values[:1000])]
    if value_labels:
        shown = [value_labels.get(value, f"code {_label(value)}") for value in values[:1000]]
    labels = [*map(_label, shown)]
    meanings: list[object] = [TRUTH.get(label, label) for label in labels]
    if len(set(meanings)) > 2:
        rarest = column[codes == np.bincount(codes[codes >= 0]).argmin()].astype("str")
        cause = f"the outcome must have two labels, but has {quoted_list(shown, 6)}"
        cause += f"; {first_cell(rarest)}"
        first = numbers(column.dropna().head(1000))
        if first.nunique() > 2 and (first >= 0).all() and (first % 1 == 0).all():
            cause += f". If it counts events, give the column of trials as {option('trials')}"
        raise TableError(cause)
    if positive is None and not set(meanings) <= {True, False}:
        # Of the codes 0 and 1, the second is the event unless a label says the opposite.
        pairs = set(zip(stored, meanings, strict=True))
        if not set(stored) <= {"0", "1"} or pairs & {("0", True), ("1", False)}:
            raise TableError(
                f"outcome {column.name!r} has the labels {quoted_list(shown)}; say which is the "
                f"event with the {option('positive')} option"
            )
        meanings = [code == "1" for code in stored]
    wanted = "true" if positive is None else _label(positive)
    is_code = wanted in stored and wanted not in labels
    event = meanings[stored.index(wanted)] if is_code else TRUTH.get(wanted, wanted)
    if positive is not None and event not in meanings:
        raise TableError(
            f"outcome {column.name!r} has no label {positive!r}, only {quoted_list(shown)}"
        )
    coded = np.array([*(meaning == event for meaning in meanings), np.nan], dtype=float)
    return pd.Series(coded[codes], column.index, name=column.name)
