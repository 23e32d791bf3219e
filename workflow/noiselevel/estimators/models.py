"""Fitted models as they are judged: by their logits alone, whatever produced them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask


class Models(Protocol):
    """The models that r fits gave."""

    @property
    def exist(self) -> Mask:
        """(r,): whether each fit gave a model. A fit to one class does not, for example."""

    def logits(self, chosen: Index, design: Floats) -> Floats:
        """The chosen models' logits at m points. The design is (k, m), in the terms' own units."""

    def take(self, chosen: Index) -> "Models": ...


@dataclass(frozen=True)
class Lines:
    """Linear models, whose logits are one matrix product for a whole stack."""

    coefficients: Floats  # (r, k), in the terms' own units, with the intercept first

    @property
    def exist(self) -> Mask:
        return np.all(np.isfinite(self.coefficients), axis=1)

    def logits(self, chosen: Index, design: Floats) -> Floats:
        return np.vecmat(self.coefficients[chosen], design)

    def take(self, chosen: Index) -> "Lines":
        return Lines(self.coefficients[chosen])


def is_classifier(given: object) -> bool:
    return all(callable(getattr(given, name, None)) for name in ("fit", "predict_proba"))


class Classifier(NamedTuple):
    """A fitted object, which gives risks and has no coefficients."""

    predict_proba: Callable[[Floats], Floats]  # with a column for the non-event, then the event
    terms: Index  # the rows of a design that it was fitted to
    least_risk: float  # a risk nearer to 0 or 1 is moved to this distance, for a finite logit
    shift: float = 0  # of every logit, by recalibration

    def logits(self, design: Floats) -> Floats:
        chances = np.asarray(self.predict_proba(design[self.terms].T), float)
        if chances.shape != (design.shape[1], 2) or not ((chances >= 0) & (chances <= 1)).all():
            raise ValueError("predict_proba must give each row two chances, each from 0 to 1")
        not_q, q = np.maximum(chances, self.least_risk).T
        return np.log(q / not_q) + self.shift


class OneClassifier:
    """A classifier as `Models`. Each judge asks for the same logits, so they are kept."""

    exist = np.ones(1, bool)

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._known: dict[int, tuple[Floats, Floats]] = {}  # with the design, so that its id lasts

    def logits(self, chosen: Index, design: Floats) -> Floats:
        if id(design) not in self._known:
            self._known[id(design)] = design, self._classifier.logits(design)[None]
        return self._known[id(design)][1][chosen]

    def take(self, chosen: Index) -> "OneClassifier":
        return self
