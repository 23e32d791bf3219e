"""Fitted models as they are judged: by their logits alone, whatever produced them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from noiselevel.numerics.arrays import Floats, Index, Mask


class Models(Protocol):
    """The models that r fits gave."""

    @property
    def exist(self) -> Mask:
        """(r,): whether each fit gave a model. A fit to one class does not, for example."""

    def logits(self, chosen: Index, design: Floats) -> Floats:
        """The chosen models' logits at m points. The design is (k, m), in the terms' own units."""


@dataclass(frozen=True)
class Lines:
    """Linear models, whose logits are one matrix product for a whole stack."""

    coefficients: Floats  # (r, k), in the terms' own units, with the intercept first

    @property
    def exist(self) -> Mask:
        return np.all(np.isfinite(self.coefficients), axis=1)

    def logits(self, chosen: Index, design: Floats) -> Floats:
        return np.vecmat(self.coefficients[chosen], design)
