"""The distribution of a predictor X, in the form that quadrature needs.

A distribution is a log density on panels, a list of atoms (values with a mass of their own), or
both. The named distributions are registered at the end of this file.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from noiselevel.numerics.arrays import Floats, distinct
from noiselevel.numerics.quadrature import INTEGRALS, ORDER, QuadratureError, Rule, refine

# A tail is followed until it holds 1e-100. Squared error's variance lives where the tail holds
# the cube of the positive rate, which is 1e-45 for one positive in 1e15.
LEAST_LOG_MASS = -230.0
NEGLIGIBLE = 1e-12  # an integral's largest share in `far_tails`; below the quadrature's tolerance
LANDMARK_CHANCES = np.array([(1 + math.erf(z / math.sqrt(2))) / 2 for z in range(-4, 5)])  # Φ(z)
_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Distribution:
    name: str
    log_density: Callable[[Floats], Floats] = np.zeros_like
    # Rising values of x across the bulk of the density, about one standard deviation apart or
    # closer, with one at any kink. A distribution of atoms alone has none.
    landmarks: Sequence[float] = ()
    support: tuple[float, float] = (-math.inf, math.inf)
    symmetric: bool = False  # if so, the sign of θ changes no precision
    atoms: Floats = field(default_factory=_nothing)  # rising
    log_masses: Floats = field(default_factory=_nothing)
    breakpoints: Floats = field(default_factory=_nothing)  # the edges of a piecewise density
    formula: str = ""  # what a name that the user chose stands for
    rule: Rule = INTEGRALS  # under `Sums`, the density is a smooth curve through the masses

    def __str__(self) -> str:
        return self.formula or self.name

    @property
    def is_discrete(self) -> bool:
        return bool(self.rule.step) or not len(self.edges)

    @property
    def has_ties(self) -> bool:
        """Whether some value has a mass of its own."""
        return self.is_discrete or len(self.atoms) > 0

    def log_density_about(self, centre: float, x: Floats, offset: Floats) -> tuple[float, Floats]:
        """The log density at x = centre + offset, split into a constant and a remainder."""
        return 0.0, self.log_density(x)

    @cached_property
    def edges(self) -> Floats:
        """Edges of panels on which the density is smooth, out to the end of each tail."""
        if not len(self.landmarks):
            return _nothing()
        edges = self.breakpoints if len(self.breakpoints) else self.initial_edges()
        return refine(edges, lambda at, shift: self.log_density(at + shift)[None], rule=self.rule)

    def initial_edges(self) -> Floats:
        """The landmarks, and further edges along each tail."""
        bulk = np.array(self.landmarks, dtype=float)
        low = self._tail(bulk[0], bulk[0] - bulk[1], self.support[0])
        high = self._tail(bulk[-1], bulk[-1] - bulk[-2], self.support[1])
        return distinct(self.rule.snap(np.concatenate([low, bulk, high])))

    def _tail(self, start: float, step: float, end: float) -> Floats:
        """Edges from `start` outwards, between which a low-order rule is still accurate."""
        x, log_density = np.array([start]), self.log_density(np.array([start]))
        followed = np.array([True])
        while followed.all() and x[-1] != end and abs(x[-1]) < 1e150:
            # Trial points 3% further apart each time, a batch at a time, as a density may be slow.
            away = step * 2 * (1.03 ** np.arange(len(x), len(x) + 300) - 1)
            more = start + away
            if math.isfinite(end):  # they close in on it, as the density may change fast there
                more = end - (end - start) * np.exp(-away / (end - start))
            x, log_density = np.append(x, more), np.append(log_density, self.log_density(more))
            followed = log_density + np.log(np.abs(x - start) + abs(step)) > LEAST_LOG_MASS
        count = len(x) if followed.all() else int(np.argmin(followed))
        last = x[count] if count < len(x) and not np.isnan(log_density[count]) else x[count - 1]
        x, log_density = x[:count], log_density[:count]
        # A new panel starts each time that the density falls by e^6, or the distance triples.
        stage = np.abs(log_density - log_density[0]) / 6 + np.log1p((x - start) / step) / 1.1
        return np.append(x[1:][np.diff(np.floor(stage)) != 0], last)

    @cached_property
    def _pieces(self) -> tuple[Floats, Floats, Floats]:
        """The panels and atoms in order: their low ends, high ends and log masses."""
        edges = self.edges
        x, weight = self.rule.panels(edges, ORDER)
        in_panels = np.logaddexp.reduce(
            (np.log(weight) + self.log_density(x)).reshape(-1, ORDER), axis=1
        )
        low, high = np.append(edges[:-1], self.atoms), np.append(edges[1:], self.atoms)
        order = np.argsort(low + high)
        return low[order], high[order], np.append(in_panels, self.log_masses)[order]

    @cached_property
    def tails(self) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        """Values of x with ln P(X ≤ x), and values of x with ln P(X ≥ x)."""
        low, high, log_mass = self._pieces
        below, above = np.logaddexp.accumulate(log_mass), np.logaddexp.accumulate(log_mass[::-1])
        return (high, below), (low, above[::-1])

    def within(self, log_mass: float) -> tuple[Floats, Floats, Floats]:
        """The panel edges, atoms and atoms' log masses, without tails of under exp(log_mass)."""
        (high, below), (low, above) = self.tails
        least, most = low[below > log_mass][0], high[above > log_mass][-1]
        kept = (self.atoms >= least) & (self.atoms <= most)
        edges = self.edges[(self.edges >= least) & (self.edges <= most)]
        return edges, self.atoms[kept], self.log_masses[kept]

    @cached_property
    def far_tails(self) -> tuple[float, float]:
        """The x at which the outermost part of the lower and of the upper tail begins.

        That part is the last panel, or the last tenth of the atoms. A tail that is followed to the
        end of the support gets ±inf.
        """
        low, high, _ = self._pieces
        depth = 0 if len(self.edges) else len(low) // 10
        return (
            high[depth] if low[0] > self.support[0] else -math.inf,
            low[-1 - depth] if high[-1] < self.support[1] else math.inf,
        )

    @cached_property
    def spread(self) -> float:
        """About the width of the middle 70% of X, which is 2 for the normal."""
        (high, below), (low, above) = self.tails
        return float(high[above > -1.9][-1] - low[below > -1.9][0]) / 2 or float(np.ptp(low))

    def check(self) -> None:
        """Refuse a distribution under which a risk cannot be computed."""
        low, high, log_mass = self._pieces
        if len(low) < 2:
            raise QuadratureError("X takes one value only, so θ has no meaning")
        size = np.exp(log_mass) * np.abs(low + high)
        outer = (high <= self.far_tails[0]) | (low >= self.far_tails[1])
        if size[outer].sum() > NEGLIGIBLE * size.sum():
            raise QuadratureError(
                "E|X| is infinite, or lies further out in the tail than the quadrature reaches, "
                "and without a finite mean the cross-entropy risk of a line can be infinite"
            )
        if not abs((total := np.exp(log_mass).sum()) - 1) < 1e-10:
            raise QuadratureError(f"its probabilities integrate to {total:.12g}, and not to 1")

    def nodes(self, cuts: Floats, log_mass: float, order: int) -> tuple[Floats, Floats]:
        """Quadrature nodes x and their log weights, with a row for each row of `cuts`.

        Each row's panels also end at its cuts, and have `order` nodes. Tails that hold under
        exp(log_mass) are left out. These fixed rules give many integrals at once to about six
        digits. `Model.nodes` is more precise.
        """
        edges, atoms, log_masses = self.within(log_mass)
        rows = np.zeros((len(cuts), 1))
        x, log_weight = rows + atoms, rows + log_masses
        if len(edges) < 2:
            return x, log_weight
        cuts = self.rule.snap(cuts.clip(edges[0], edges[-1]))
        cuts = cuts[:, ((cuts > edges[0]) & (cuts < edges[-1])).any(axis=0)]
        inside, weight = self.rule.panels(np.sort(np.hstack([rows + edges, cuts])), order)
        with np.errstate(divide="ignore"):  # coinciding edges make panels of no weight
            log_inside = np.log(weight) + self.log_density(inside)
        return np.hstack([inside, x]), np.hstack([log_inside, log_weight])


class _Normal(Distribution):
    """The normal, with panels far out: the lognormal intercept rule puts positives at x = 5000."""

    @cached_property
    def edges(self) -> Floats:
        half = np.concatenate([np.arange(13.0), np.arange(14, 40, 2), 40 * 2.0 ** np.arange(15)])
        return distinct(np.concatenate([-half, half]))

    def log_density_about(self, centre: float, x: Floats, offset: Floats) -> tuple[float, Floats]:
        return -0.5 * centre**2 - _LOG_SQRT_2PI, -offset * (centre + offset / 2)


def register(distribution: Distribution) -> Distribution:
    DISTRIBUTIONS[distribution.name] = distribution
    return distribution


# Each has mean 0 and variance 1. They are written out since SciPy's are slow to import.
DISTRIBUTIONS: dict[str, Distribution] = {}
_ROOT_3 = math.sqrt(3)
NORMAL = register(_Normal("normal", lambda x: -0.5 * x * x - _LOG_SQRT_2PI, symmetric=True))
register(
    Distribution(
        "uniform",
        lambda x: np.full_like(x, -math.log(2 * _ROOT_3)),
        landmarks=np.linspace(-_ROOT_3, _ROOT_3, 9).tolist(),
        support=(-_ROOT_3, _ROOT_3),
        symmetric=True,
    )
)
register(
    Distribution(
        "laplace",
        lambda x: -math.sqrt(2) * np.abs(x) - math.log(2) / 2,
        landmarks=range(-3, 4),
        symmetric=True,
    )
)
register(
    Distribution(
        "exponential", lambda x: -1 - x, landmarks=(-1, -0.5, 0, 1, 2), support=(-1, math.inf)
    )
)
register(
    Distribution(
        "t5",
        lambda x: math.log(8 / (3 * math.pi * _ROOT_3)) - 3 * np.log1p(x * x / 3),
        landmarks=range(-3, 4),
        symmetric=True,
    )
)
