"""Choose and interpret the columns for the outcome, the sampling design and the predictors."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from noiselevel.data.column import Column
from noiselevel.data.limits import MAX_ROWS, MAX_TERMS, TableError, check_size
from noiselevel.data.notices import Notice
from noiselevel.data.options import Options
from noiselevel.data.preparation import screening
from noiselevel.data.preparation.screening import (
    about,
    has_identifiers_values,
    partition,
    refuse_counts,
    restates,
)
from noiselevel.data.reading.categories import StrayValue
from noiselevel.data.reading.columns import (
    about_labelled_numbers,
    cleaned,
    interpret,
    markers_by_column,
    with_labels,
)
from noiselevel.data.reading.header import column_names, only_place, places_of, with_index_columns
from noiselevel.data.reading.labels import events
from noiselevel.data.reading.variables import Variable, as_variables
from noiselevel.parsing.option_names import option


class Selection(NamedTuple):
    """The interpreted columns, which may still have missing values."""

    outcome: Column  # 1 and 0, or the number of events among the trials, or a risk
    columns: list[Column]  # the predictors or the predictions
    roles: dict[str, Column]  # the columns of the sampling design, by the option that names each
    identifiers: list[Column]  # that no option names
    variables: dict[str, Variable]  # how each interpreted column was read, by its name


def select_columns(frame: pd.DataFrame, options: Options) -> tuple[Selection, list[Notice]]:
    check_size(len(frame), MAX_ROWS, "rows")
    if not len(frame):
        raise TableError("the table has no rows")
    # pandas would copy the reader's notes at every step on every column.
    from_file, frame = frame.attrs, frame.copy(deep=False)
    frame.attrs = {}
    asked, offered = _asked_and_offered(column_names(frame), options)
    wanted = [options.outcome, *options.roles.values(), *asked]
    frame = with_index_columns(frame, wanted)
    names = column_names(frame)
    places = [only_place(names, name) for name in wanted]
    _refuse_repeats(names, places, options)
    categorical = [names[only_place(names, name)] for name in options.categorical or ()]
    # To call a column categorical is to ask for it, whatever its name or its values look like.
    places += sorted({names.index(name) for name in categorical if name in offered} - {*places})
    markers = markers_by_column(frame, options.missing)
    labels = defaultdict(dict, from_file.get("value_labels", {}))
    as_stored = places[: 1 + len(options.roles)]  # the outcome and the sampling design

    def column(place: int) -> Column:
        name = names[place]
        markers[name] += [str(c) for c, label in labels[name].items() if label in markers[name]]
        codes = cleaned(frame.iloc[:, place].rename(name), markers[name])
        return with_labels(codes, {} if place in as_stored else labels[name], name in categorical)

    outcome, *given = map(column, places)
    roles, chosen = dict(zip(options.roles, given, strict=False)), given[len(options.roles) :]
    rest = [column(place) for place in range(len(names)) if place not in places]
    rest, identifiers = partition(rest, [screening.has_identifiers_name(c) for c in rest])
    outcome_is_number = "trials" in roles or options.outcome_is_risk
    notices = []
    if not outcome_is_number:
        codes, own = outcome, labels[outcome.name]
        outcome = events(codes, options.positive, own)
        named = [own[code] for code in codes[outcome == 1].iloc[:1] if code in own]
        notices += [Notice("labelled_event", details={"label": label}) for label in named]
    if not (options.has_counts or options.independent):
        refuse_counts(outcome, [*chosen, *rest], rest)

    defaults, found = _default_predictors([c for c in rest if c.name in offered], options)
    notices += found
    candidates = [*chosen, *defaults]
    if offered:
        candidates.sort(key=lambda column: names.index(str(column.name)))
    check_size(len(candidates), MAX_TERMS, "predictors" if offered else "chosen columns")
    # The columns are interpreted together, since one can show what a mark in another means.
    numeric = {role: column for role, column in roles.items() if role != "group"}
    raw = [*candidates, *numeric.values(), *([outcome] if outcome_is_number else [])]
    numbers = [
        column.name for column in raw[0 if options.predictions is not None else len(candidates) :]
    ]
    if clash := [name for name in categorical if name in numbers]:
        raise TableError(f"{clash[0]!r} must hold numbers, so it cannot be {option('categorical')}")
    unused = [column for column in rest if column.name not in offered]
    try:
        typed, found = interpret(raw, from_file.get("delimiter"), categorical, numbers, unused)
    except StrayValue as stray:
        fixes = [str(stray)]
        if stray.marker:
            fixes.append(f"If it means missing, give {stray.marker!r} to {option('missing')}")
        if stray.may_be_category:
            fixes.append(f"If these are labels, name the column in {option('categorical')}")
        raise TableError(". ".join(fixes)) from None
    notices += found
    typed = [cleaned(c, markers[str(c.name)]) if c.dtype.kind == "f" else c for c in typed]
    read, variables = as_variables(typed, found)
    variables = {key: replace(v, missing=tuple(markers[v.name])) for key, v in variables.items()}
    columns, outcome = read[: len(candidates)], read[-1] if outcome_is_number else outcome
    roles |= dict(zip(numeric, read[len(candidates) :], strict=False))
    screened = {column.name for column in defaults}
    if "trials" not in roles:  # a table of trials lists each dose once, like a serial number
        # Dates may well be consecutive, but are renamed as days and so are not screened.
        others = [outcome, *columns]
        marks = [c.name in screened and has_identifiers_values(c, others) for c in columns]
        columns, serial = partition(columns, marks)
        identifiers += serial
    if left_out := [column for column in identifiers if column.name in offered]:
        details = {"can_keep": [c.name for c in left_out if c.name and screening.can_predict(c)]}
        notices.append(Notice("identifiers", [column.name for column in left_out], details))
    notices += about_labelled_numbers(columns, labels)
    if options.has_counts:
        marks = [c.name in screened and restates(c, outcome, roles) for c in columns]
        columns, derived = partition(columns, marks)
        notices += about("restates_counts", derived)
    return Selection(outcome, columns, roles, identifiers, variables), notices


def _asked_and_offered(names: list[str], options: Options) -> tuple[list[str], set[str]]:
    """The columns that the user names, and those that are predictors unless they would mislead."""
    excluded = set()
    for name in options.exclude or ():
        places = places_of(str(name).strip(), names) or [only_place(names, name)]
        excluded |= {names[place] for place in places}
    offered = set(names) - excluded
    if options.formula is not None:
        from noiselevel.data.formula_parser import columns_in  # formulaic is slow to import

        asked, dotted = columns_in(options.formula, options.outcome, names)
        offered &= set(dotted)
    else:
        asked = [*(() if options.predictors is None else options.predictors)]
        asked += () if options.predictions is None else options.predictions
        offered = set() if asked else offered
    if clash := [name for name in asked if places_of(str(name).strip(), list(excluded))]:
        raise TableError(f"{clash[0]!r} is both chosen and excluded")
    return asked, offered


def _refuse_repeats(names: list[str], places: list[int], options: Options) -> None:
    uses = Counter(places)
    if options.group is not None and options.time is not None:
        group, time = only_place(names, options.group), only_place(names, options.time)
        if group == time:  # days can be groups as well
            uses[group] -= 1
    for place, count in uses.items():
        if count > 1:
            raise TableError(f"{names[place]!r} is given twice; a column can have one use only")


def _default_predictors(rest: list[Column], options: Options) -> tuple[list[Column], list[Notice]]:
    columns, notices = screening.without_constants([column for column in rest if column.name])
    notices += about("unnamed", [c for c in rest if not c.name and c.notna().any()])
    by_name = {column.name: column for column in columns}  # a join may have copied a column
    for column in columns:
        if not column.equals(by_name[column.name]):
            raise TableError(f"more than one column is called {column.name!r}")
        if options.weights is None:
            screening.refuse_weights(column)
    return [*by_name.values()], notices
