"""The figures of the post's experiment: `overview`, `fixed_samples`, and one for each scaling.

Each shows the noise, λ_opt and θ_opt against n, as found exactly and by Monte Carlo. They use
the post's loss, and the post's intercept rule where the run has it.
"""

import numpy as np

from noiselevel.post.figures import experiment
from noiselevel.post.figures.exact_values import STANDARD_ERROR, changes, exact_scale, trend
from noiselevel.post.quantities import LEVEL
from noiselevel.report.plots.files import Drawing
from noiselevel.report.plots.layout import Layout
from noiselevel.study.figures import words
from noiselevel.study.figures.pages import Source, paged, scaling_columns

_DISTINCT = 0.005  # in decades: standard errors within 1% of each other are a tie


@paged(Source.side_by_side, intercept_rule="lognormal", loss="squared_error")
def overview(source: Source) -> Drawing:
    """Draw a column for each scaling. The last row is the large-sample standard error of θ̂."""
    error = exact_scale(STANDARD_ERROR, source["population"], "log10_se_theta")
    rows = [*experiment.scales(source), error]
    layout, columns = scaling_columns(source, rows, aspect=0.5, tallest=10)
    for own, (*panels, last) in columns:
        experiment.draw(panels, own, "fresh_draws")
        last.line(own["population"]["n"], own["population"]["log10_se_theta"], **experiment.EXACT)
    return layout.finish(
        experiment.keys(source),
        _headline(source),
        "Each column is a scaling σ_n of the effect with the sample size n.",
        experiment.describe(source, "fresh_draws"),
        experiment.findings(source, "fresh_draws"),
        experiment.lost_positives(source),
        trend(source, "the exact noise level", LEVEL),
        "The large-sample standard error of the maximum likelihood estimate of θ (last row) "
        f"{changes(source, 'log10_se_theta')}.",
    )


def _headline(source: Source) -> str:
    """The caption's first sentence. Each of its three clauses appears only if the tables agree."""
    population, clauses = source["population"], []
    noise = population.groupby("scaling")[LEVEL]
    if (noise.last() < noise.first() - np.log10(2)).all():
        clauses.append("the noise level falls as n grows")
    cells = experiment.outcomes(source, "fresh_draws")
    if cells["true"].all() and cells["collapsed"].any():
        clauses.append("the fitted number of positives collapses only under Monte Carlo")
    where, last = words.at_largest(population)
    errors = last.set_index("scaling")["log10_se_theta"].dropna().sort_values()
    if len(errors) == len(last) > 1 and errors.iloc[0] < errors.iloc[1] - _DISTINCT:
        clauses.append(f"at {where} the {errors.index[0]} scaling estimates θ most precisely")
    return f"Logistic regression with rare positives: {'; '.join(clauses)}." if clauses else ""


@paged(Source.setups, intercept_rule="lognormal", loss="squared_error")
def one_scaling(source: Source) -> Drawing:
    heading = "; ".join(filter(None, [*source.scaling_labels(), source.heading]))
    across, aspect = (3, 0.75) if source.style.wide else (1, 0.42)
    layout = Layout(source.style, across, heading, aspect)
    panels = [layout.add(source.n_axis, y) for y in experiment.scales(source)]
    experiment.draw(panels, source, "fresh_draws")
    (name,) = source.values("scaling")
    return layout.finish(
        experiment.keys(source),
        f"The noise level (a), λ_opt (b) and θ_opt (c) under the {name} scaling.",
        experiment.describe(source, "fresh_draws"),
        trend(source, "the exact noise level", LEVEL),
        experiment.lost_positives(source),
        experiment.findings(source, "fresh_draws"),
    )


@paged(Source.side_by_side, intercept_rule="lognormal", loss="squared_error")
def fixed_samples(source: Source) -> Drawing:
    """Draw the noise level, λ_opt and θ_opt against n, as found on fixed Monte Carlo samples."""
    layout, columns = scaling_columns(source, experiment.scales(source), aspect=0.55, tallest=10)
    for own, panels in columns:
        experiment.draw(panels, own, "fixed_sample")
    found = source["optima"].query("method == 'fixed_sample'")
    empty, lacking = np.sum(found["positives"] == 0), found["theta_opt"].isna().sum()
    no_optimum = f"No θ_opt exists, and none is shown, in {lacking} of the {len(found)} samples."
    no_positive = f"In {empty} of them there is no positive, so the noise level and λ_opt are 0."
    return layout.finish(
        experiment.keys(source),
        "The optimum on a fixed Monte Carlo sample, with a column for each scaling.",
        experiment.describe(source, "fixed_sample"),
        experiment.findings(source, "fixed_sample"),
        no_optimum if lacking else "",
        no_positive if empty else "",
    )
