"""Turn the `population` of `sample_size`, with the arguments that adjust it, into weighted rows."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from noiselevel.errors import Refusal
from noiselevel.parsing.numbers import strictly_between
from noiselevel.parsing.option_names import option
from noiselevel.population_entries.building import as_keys, assume, read_argument
from noiselevel.report.wording import quoted_list
from noiselevel.sizing.aims import Aim, Power, StandardError, metrics_for
from noiselevel.sizing.assumed_rows import AssumedRows


def read_rows(
    population: object,
    keys: Mapping[str, object],
    odds_ratio: object,
    aims: Sequence[Aim],
    has_n: bool,
    formula: str | None = None,
) -> AssumedRows:
    """Build and check the population that `sample_size` simulates, from a file, table or entry.

    `keys` are the entry's keys that were given as arguments, and prevail over its own.
    """
    if isinstance(keys.get("predictors"), int):
        raise Refusal(
            f"{option('predictors')} is a number only without a population. A stated one lists its "
            f"own predictors, and for a table {option('predictors')} lists its columns"
        )
    entry, frame = read_argument({**as_keys(population), **keys})
    if "predictors" in keys and not entry.is_table:
        raise Refusal(
            f"a stated population lists its own predictors, so leave {option('predictors')} out"
        )
    if len(variants := entry.variants) > 1:
        raise Refusal("lists of prevalences or AUCs make several populations; choose one of each")
    effect = None
    if odds_ratio is not None:
        effect = math.log(strictly_between("odds ratio", odds_ratio, 0, math.inf))
    # With n, a power asks which effect can be detected, so it needs none.
    needs_effect = not has_n and any(isinstance(aim, Power) for aim in aims)
    if needs_effect and entry.outcome is not None and effect is None:
        raise Refusal(
            "a pilot's own estimate is too noisy to plan a test on, so give the "
            f"{option('odds_ratio')} that the study should detect"
        )
    is_about_term = effect is not None or any(isinstance(a, Power | StandardError) for a in aims)
    is_about_prediction = bool(metrics_for(aims)) or not is_about_term
    assumption = assume(entry, Path(), frame=frame, needs_learned=is_about_prediction)
    if is_about_term and entry.test is None and len(assumption.terms) > 1:
        raise Refusal(
            "a power, an se and an odds ratio refer to one term, so name it with "
            f"{option('test')}; choose from {quoted_list(assumption.terms)}"
        )
    rows = AssumedRows(assumption, variants[0]._replace(effect=effect), formula)
    if is_about_term and not rows.source.has_tested:
        raise Refusal("the estimator's formula leaves out the tested term, so it has no estimate")
    if needs_effect and rows.theta == 0:
        raise Refusal(
            f"the odds ratio of {rows.term} is 1, which is no effect, so there is nothing to "
            f"detect. Give the {option('odds_ratio')} that the study should detect"
        )
    if metrics_for(aims) and not rows.can_predict:
        raise Refusal("no term has an effect, so there is nothing to predict")
    return rows
