"""Riley's three criteria against the package pmsampsize."""

import pytest

from noiselevel.sizing.formulas import criteria_for, riley_criteria

# From pmsampsize 0.1.0 on PyPI, by Rebecca Whittle and Joie Ensor: the prevalence, AUC, terms and
# shrinkage, then the R² that it simulates and rounds, and the rows for each criterion.
PMSAMPSIZE = [
    ((0.2, 0.85, 10, 0.9), 0.2503, (307, 270, 246)),
    ((0.05, 0.85, 10, 0.9), 0.0902, (947, 578, 73)),
    ((0.174, 0.89, 24, 0.9), 0.2908, (615, 660, 221)),
    ((0.5, 0.8, 2, 0.9), 0.2606, (59, 45, 385)),
    ((0.02, 0.743, 11, 0.9), 0.0164, (5982, 1220, 31)),
    ((0.3, 0.7, 15, 0.85), 0.1031, (774, 396, 323)),
]


@pytest.mark.parametrize(("given", "r_squared", "rows"), PMSAMPSIZE)
def test_the_criteria_are_those_of_pmsampsize(given, r_squared, rows):
    prevalence, _, terms, shrinkage = given
    assert criteria_for(prevalence, r_squared, terms, shrinkage)[:3] == rows
    found = riley_criteria(*given)
    assert found.r_squared == pytest.approx(r_squared, rel=0.005)
    assert found[:3] == pytest.approx(rows, rel=0.005)
    assert found.n == pytest.approx(max(rows), rel=0.005)


def test_the_r_package_differs_only_by_its_simulation_of_r_squared():
    """pmsampsize 1.1.3 in R gives 309 rows."""
    assert riley_criteria(0.2, 0.85, 10).n == pytest.approx(309, rel=0.01)


def test_the_events_needed_settle_as_they_become_rare():
    events = [rate * riley_criteria(rate, 0.85, 10).n for rate in (1e-6, 1e-8, 1e-13)]
    assert events == pytest.approx([events[0]] * 3, rel=1e-3)
    assert riley_criteria(0.8, 0.85, 10)[:3] == riley_criteria(0.2, 0.85, 10)[:3]


def test_no_effect_has_no_size():
    assert riley_criteria(0.1, 0.5, 3).n is None
