"""A `populations` entry once its file is read: its terms, and a way to build the population."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from noiselevel.errors import Refusal
from noiselevel.metrics.intervals import Estimate
from noiselevel.parsing.option_names import option
from noiselevel.populations.weighted_rows.population import Categories, RowPopulation
from noiselevel.populations.weighted_rows.targets import Targets
from noiselevel.report.wording import counted, quoted_list


@dataclass(frozen=True, eq=False)
class Assumption(ABC):
    terms: tuple[str, ...]
    tested: int  # the position of the term that `test` names
    notices: Sequence[str]  # sentences on what was noticed in a table, or done to it
    categories: Categories = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        for term, count in Counter(self.terms).items():
            if count > 1:
                raise Refusal(f"more than one term is called {term!r}; rename a column")
        if "theta" in self.terms and self.terms[self.tested] != "theta":
            raise Refusal(
                f"a term called 'theta' must be the one that {option('test')} names, since the "
                "column se_theta is the tested term's; rename it"
            )

    @property
    def estimated_auc(self) -> Estimate | None:
        """The AUC with its interval, if the effects were estimated from a sample."""
        return None

    @property
    def estimated_prevalence(self) -> Estimate | None:
        """The event rate with its interval, if it was estimated from a sample."""
        return None

    def with_estimated_auc(self, auc: float) -> Self:
        """The assumption as if its sample had given this AUC. Without a sample, it is unchanged."""
        return self

    @property
    @abstractmethod
    def origin(self) -> str:
        """Where the terms and their effects come from, in words that follow "5 terms"."""

    def population(self, targets: Targets) -> RowPopulation:
        """Build the population with the targets' prevalence, AUC and effect, or raise a Refusal."""
        return replace(self._build(targets), categories=self.categories)

    @abstractmethod
    def _build(self, targets: Targets) -> RowPopulation: ...


def tested_place(terms: Sequence[str], test: str | None) -> int:
    """The position of the term with this name, in any letter case. By default it is the first."""
    if test is None:
        return 0
    for spelling in (str, str.casefold):
        if (names := list(map(spelling, terms))).count(spelling(test)) == 1:
            return names.index(spelling(test))
    of_variable = re.compile(rf"(?<![\w\[.]){re.escape(test)}(?!\w).*\]", re.IGNORECASE)
    if own := list(filter(of_variable.search, terms)):
        raise Refusal(
            f"test is {test!r}, which is fitted as {counted(len(own), 'term')}. A test is of one "
            f"term, such as one level against the reference, so set {option('test')} to one of "
            f"these: {quoted_list(own)}"
        )
    near = [term for term in terms if test.casefold() in term.casefold()]
    raise Refusal(f"test is {test!r}, which is no term; choose from {quoted_list(near or terms)}")
