"""Judge every claim for every scenario that it concerns."""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from noiselevel.post.claims.claim import OWN_FIGURE, UNTESTED, Claim, Finding
from noiselevel.post.claims.constant_scaling import lambda_collapses, level_vanishes
from noiselevel.post.claims.evidence import Evidence, Untestable, regime
from noiselevel.post.claims.exercise import which_is_larger
from noiselevel.post.claims.intercept_rule import formula_matters
from noiselevel.post.claims.loss_choice import cross_entropy_is_harder, loss_matters
from noiselevel.post.claims.loss_shape import likelihoods, not_convex
from noiselevel.post.claims.rapid_scaling import decrease_returns
from noiselevel.post.claims.setups import Setup, labels, summarise
from noiselevel.post.claims.slow_learning import rescues_learning
from noiselevel.post.claims.slow_noise import raises_level
from noiselevel.study.outputs import file_name
from noiselevel.study.scenario import KEY, Scaling
from noiselevel.study.tables import Tables, only

CLAIMS = [
    level_vanishes,
    lambda_collapses,
    raises_level,
    rescues_learning,
    decrease_returns,
    formula_matters,
    which_is_larger,
    loss_matters,
    cross_entropy_is_harder,
    likelihoods,
    not_convex,
]
_COMPARED_ACROSS = ("scaling", "calibration")  # a claim may look at other values of these


class Verdict(NamedTuple):
    claim: Claim
    summary: str
    findings: list[tuple[str, Finding]]  # each with the name of its setup
    figures: list[str]


def judge(
    tables: Tables, scalings: list[dict[str, Any]], figures: Collection[str] = ()
) -> list[Verdict]:
    """A verdict on each claim. `scalings` are as in the settings; `figures` can be linked to."""
    by_name = {scaling["name"]: Scaling(**scaling) for scaling in scalings}
    rows = tables["population"][KEY].drop_duplicates().to_numpy()
    scenarios = [dict(zip(KEY, row, strict=True)) for row in rows]
    narrowed = cache(lambda values: only(tables, **dict(values)))

    def find(claim: Claim, key: Setup) -> Finding:
        free = (*claim.shared_by, *_COMPARED_ACROSS)
        fixed = tuple(item for item in key.items() if item[0] not in free)
        try:
            return claim.judge(Evidence(narrowed(fixed), key, by_name))
        except Untestable as reason:
            return Finding(UNTESTED, str(reason))

    def verdict(claim: Claim) -> Verdict:
        keys = _representatives(claim, scenarios, by_name)
        if not keys:
            return Verdict(claim, UNTESTED, [("", _nothing_to_judge(claim))], [])
        setups = [
            {c: value for c, value in key.items() if c not in claim.shared_by} for key in keys
        ]
        findings = [find(claim, key) for key in keys]
        summary = summarise(setups, [finding.verdict for finding in findings])
        named = list(zip(labels(setups), findings, strict=True))
        return Verdict(claim, summary, named, _figures(claim, setups, by_name, figures))

    return [verdict(claim) for claim in CLAIMS]


def _representatives(claim: Claim, keys: list[Setup], scalings: dict[str, Scaling]) -> list[Setup]:
    """One of each group of scenarios that share a finding: the one with the exact κ, if any."""
    groups: dict[tuple[Any, ...], list[Setup]] = {}
    for key in keys:
        in_regime = claim.regime in (None, regime(scalings[key["scaling"]]))
        if in_regime and claim.intercept_rule in (None, key["calibration"]):
            setup = tuple(key[column] for column in KEY if column not in claim.shared_by)
            groups.setdefault(setup, []).append(key)
    return [min(group, key=lambda key: key["calibration"] != "exact") for group in groups.values()]


def _nothing_to_judge(claim: Claim) -> Finding:
    rule = f"{claim.intercept_rule} among the calibrations, with a normal X under the logit link"
    needed = f"a {claim.regime} scaling" if claim.regime else rule
    return Finding(UNTESTED, f"A verdict needs {needed}.")


def _figures(
    claim: Claim, setups: list[Setup], scalings: Collection[str], made: Collection[str]
) -> list[str]:
    names: list[str] = []
    for figure in claim.figures:
        if figure == OWN_FIGURE:
            names += dict.fromkeys(setup["scaling"] for setup in setups)
        else:
            names.append(file_name(figure, scalings))
    return [name for name in names if name in made]
