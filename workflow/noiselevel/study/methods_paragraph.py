"""paper/methods.tex: a study of populations in words, from its settings and its tables.

It follows Morris, White and Crowther (2019): the data, the estimands, the methods and the measures.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from noiselevel.estimators.registry import estimator_label
from noiselevel.report.latex import text
from noiselevel.report.wording import counted, listed, percent, printable
from noiselevel.study.design import SIZES, aligned, all_levels, design, samples
from noiselevel.study.tables import MODELS, Tables

Entry = Mapping[str, Any]  # of the settings, with the keys that were given
# The keys of an estimator that are no parameter of its method, in the order of its chain.
_LINKS = {
    "formula": "on the terms {}",
    "resample": "after resampling ({})",
    "recalibrate": "with the intercept then refitted to the sample as it was drawn",
    "intervals": "with {} intervals",
}


def methods(tables: Tables, populations: list[Entry], estimators: list[Entry], seed: int) -> str:
    cells, fits = design(tables), tables["performance"]
    cells = cells.join(aligned(tables, "population")[["terms", "test"]])
    count = len(cells) // len(estimators)
    sentences = [
        f"We simulated {counted(count, 'scenario')} with noiselevel, and drew {samples(tables)} "
        f"{'in each ' * (count > 1)}from the seed {seed}.",
        *(_population(entry, cells[cells["population"] == entry["name"]]) for entry in populations),
        "The targets were each individual's true risk and the tested term's log odds ratio.",
        f"We fitted {listed(map(_estimator, estimators))}.",
        "Each fitted model was judged against the true risks of its population, by its expected "
        "cross-entropy, Brier score, area under the ROC curve (AUC), calibration intercept and "
        "slope, mean absolute error of the risks, and net benefit. The log odds ratio was judged "
        "by its bias and the coverage of its 95% interval, over the samples that gave an estimate.",
        "No sample was redrawn, and separated samples count in the measures of prediction.",
        f"Up to {percent(1 - least)} of a scenario's samples gave no model. These rank as the "
        "worst in a percentile, and are left out of a mean."
        if (least := fits[MODELS].min()) < 1
        else "",
        "We report percentiles over the samples, and Monte Carlo standard errors.",
    ]
    return "".join(
        f"{text(printable(sentence, len(sentence)))}\n" for sentence in sentences if sentence
    )


def _population(entry: Entry, cells: pd.DataFrame) -> str:
    file, predictors = entry.get("file", ""), entry.get("predictors")
    if file.endswith(".py"):
        kind = f"was drawn by the function {entry.get('function', 'draw')} in {file}"
    elif "outcome" in entry:
        kind = f"had the rows of {file}, with true risks from a model of {entry['outcome']}"
    elif "risk" in entry:
        kind = f"had the rows of {file}, with the true risks in {entry['risk']}"
    elif isinstance(predictors, list) and isinstance(predictors[0], Mapping):
        kind = f"followed a logistic model of {listed(map(_predictor, predictors), most=20)}"
    else:
        kind = "followed a logistic model of standard normal predictors with equal effects"
    if "effects" in entry:
        kind += f", and the further odds ratios {listed(_keys(entry['effects']))}"
    if "auc" in entry:
        kind += ", and all effects were scaled to give the true AUC"
    known = set(cells.dropna(axis=1).columns)  # a setting that varies is a column of the tables
    fixed = {key: entry[key] for key in entry.keys() & {"correlation"}} | entry.get(
        "parameters", {}
    )
    fixed = {key: value for key, value in fixed.items() if not {key, f"parameter_{key}"} & known}
    other = ["population", "predictors", "estimator", "test", *SIZES]
    details = [*all_levels(cells.drop(columns=other, errors="ignore")), *_keys(fixed)]
    sizes = all_levels(cells[[column for column in SIZES if column in cells]])
    return (
        f"The population {entry['name']} {kind}. It had {'; '.join(details)}. Its samples had "
        f"{', which is '.join(sizes)}, and its tested term was {cells['test'].iloc[0]}."
    )


def _predictor(entry: Entry) -> str:
    shape = f"shares {_value(dict(entry['shares']))}" if "shares" in entry else "normal"
    odds_ratio = _value(entry.get("odds_ratio", 1))
    return f"{entry['name']} ({entry.get('distribution', shape)}; odds ratio {odds_ratio})"


def _estimator(entry: Entry) -> str:
    known = ("name", "method", "model", "file", "function", "parameters", "real_rows", "conda")
    given = {key: value for key, value in entry.items() if key not in (*known, *_LINKS)}
    if "file" in entry:
        method = f"the function {entry['function']} in {entry['file']}"
    else:
        method = entry.get("model") or estimator_label(entry["method"])
    parts = [method, *_keys(given | entry.get("parameters", {}))]
    parts += [form.format(_value(entry[key])) for key, form in _LINKS.items() if entry.get(key)]
    label = estimator_label(entry["name"])
    rest = ", ".join(part for part in parts if part != label)
    return f"{label} ({rest})" if rest else label


def _keys(values: Entry) -> list[str]:
    return [f"{key} {_value(value)}" for key, value in values.items()]


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(_keys(value))
    if isinstance(value, list) and len(value) == 1:
        return _value(value[0])
    return f"{value:g}" if isinstance(value, float) else str(value)
