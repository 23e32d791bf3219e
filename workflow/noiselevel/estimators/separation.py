"""Detect complete or quasi-complete separation (Albert and Anderson 1984).

Classes are separated if a hyperplane splits them, ties allowed. Maximum likelihood then has no
finite solution. One predictor needs only the classes' ranges, and more need a linear programme,
unless a single term or a trial fit settles the matter.
"""

import numpy as np

from noiselevel.estimators.maximum_likelihood import likelihood_start, newton
from noiselevel.numerics.arrays import Floats, Index, Mask, invert_definite, probabilities
from noiselevel.numerics.newton import Descent, Searches, Steps
from noiselevel.numerics.points import Points, Stack

MARGIN = 1e-9  # a smaller cosine counts as a tie; ten times the linear programme's tolerance
_ROWS_A_ROUND = 200  # constraints added at a time; a judgement that affects only speed
_TRIAL_STEPS = 30  # twice what most fits need; the linear programme settles the rest
_FAR = 15.0  # a logit that separated points pass within those steps; it affects only speed
_RUNNING = 0.01  # a relative move of a logit, which near a minimum gains far more; likewise


def separating_directions(
    points: Points, trial: Descent | None, kept: Mask | None = None
) -> Floats:
    """For each data set, a line with no point on its wrong side and some on the right, or else 0.

    The line uses only the `kept` terms. The `trial_fit` settles most data sets without a linear
    programme.
    """
    directions: Floats = np.zeros(points.design.shape[:2])
    if trial is None:
        return _between_the_ranges(points) if points.design.shape[1] == 2 else directions
    split, mixed = _certificates(points, trial)
    directions[split] = trial.beta[split]
    for i in np.flatnonzero(~split & ~mixed):
        terms: Mask = np.full(len(trial.beta[i]), True) if kept is None else kept[i]
        own = weighted_only(points.take(slice(i, i + 1))).with_terms(terms)
        found = _raising_far_points(own, trial.beta[i : i + 1, terms])
        if found is not None or (found := separating_direction(own)) is not None:
            directions[i, terms] = found
    return directions


def _raising_far_points(points: Points, line: Floats) -> Floats | None:
    """The direction that moves a line's far points about alike and no others, if it separates.

    Newton's method ends up taking such steps, and least squares finds one without a programme.
    """
    near, design = _near(points, line), points.design[0]
    if not near.has_both_classes[0] or not (null := near.null_space()).size:
        return None
    signed = np.hstack([design[:, points.positives[0] > 0], -design[:, points.negatives[0] > 0]])
    moves = signed.T @ null
    direction = null @ np.linalg.lstsq(moves, np.ones(len(moves)), rcond=100 * MARGIN)[0]
    side, size = direction @ signed / np.linalg.norm(signed, axis=0), np.linalg.norm(direction)
    return direction if side.min() >= -MARGIN * size and side.max() > 100 * MARGIN * size else None


def _near(points: Points, line: Floats) -> Points:
    """One data set, without the points that a line puts far on their right side."""
    logit, events, others = points.logit(line), points.positives > 0, points.negatives > 0
    return points.only((events & (logit < _FAR)) | (others & (logit > -_FAR)))


def _between_the_ranges(points: Points) -> Floats:
    """`separating_directions` for one predictor, which cross 0 halfway between the classes."""
    (low_0, high_0), (low_1, high_1) = (
        (
            np.min(points.x, axis=1, where=present, initial=np.inf),
            np.max(points.x, axis=1, where=present, initial=-np.inf),
        )
        for present in (points.negatives > 0, points.positives > 0)
    )
    slope = np.select([high_0 <= low_1, high_1 <= low_0], [1.0, -1.0])
    middle = np.where(slope > 0, high_0 + low_1, high_1 + low_0) / 2
    return np.column_stack([-slope * middle, slope])


def along_single_terms(points: Points, kept: Mask) -> Floats:
    """For each data set, the sum of the directions in which a single term separates it, or else 0.

    A term does so if one class has only its least value, or only its largest, and the other class
    does not. It is the commonest separation: a rare indicator with no events, or with nothing else.
    """
    terms = points.designs[:, 1:]
    low, high = terms.min(axis=2), terms.max(axis=2)
    span = np.where(high > low, high - low, 1)
    directions = np.zeros(points.design.shape[:2])
    present = np.stack([weight > 0 for weight in points[1:]], axis=1, dtype=np.float32)
    present = present.reshape(len(terms), -1, terms.shape[2])  # one matrix if the design is shared
    for end, inwards in ((low, 1), (high, -1)):
        away = (terms != end[..., None]).astype(np.float32)
        events, others = (present @ away.mT > 0).reshape(len(kept), 2, -1).swapaxes(0, 1)
        slopes = inwards * (1.0 * events - others) * kept[:, 1:] / span
        directions += np.column_stack([-np.vecdot(slopes, end), slopes])
    return directions


def trial_fit(points: Points, kept: Mask | None = None) -> Descent | None:
    """A `short_descent`, or None with one predictor or none, where separation is easy to check."""
    sets, k, _ = points.design.shape
    return None if k <= 2 or not sets else short_descent(points, kept=kept)


def short_descent(points: Points, start: Floats | None = None, kept: Mask | None = None) -> Descent:
    """Newton's method towards maximum likelihood, which stops once the classes seem separated."""
    one_error = loss_of_one_error(points)

    def splits(searches: Searches, steps: Steps) -> Mask:
        error = one_error[searches.sets]
        runs_off = (steps.decrement < np.exp(-_FAR) * error) & (steps.move > _RUNNING)
        return runs_off | (searches.value < error / 2)

    with np.errstate(divide="ignore", invalid="ignore"):  # a data set may lack a class
        start = likelihood_start(points, kept) if start is None else start
    return newton(points, start, kept, max_steps=_TRIAL_STEPS, give_up=splits)


def resumed(part: Points, trial: Descent) -> tuple[Mask, Points, Descent]:
    """Go on with a `short_descent` of one data set, on the `part` of its points that keeps weight.

    Returns the terms that this part can determine, the part with only those, and their descent.
    """
    part = weighted_only(part)
    kept, null = estimable(part), part.null_space()
    start = trial.beta - null @ np.linalg.solve(null[~kept], trial.beta[0, ~kept])  # same logits
    part = part.with_terms(kept)
    return kept, part, short_descent(part, start[:, kept])


def loss_of_one_error(points: Points) -> Floats:
    """The least cross-entropy of a line that has a point on its wrong side."""
    least = [np.where(weight > 0, weight, np.inf).min(axis=1) for weight in points[1:]]
    return np.log(2) * np.minimum(*least)


def _certificates(points: Points, trial: Descent) -> Mask:
    """Masks (2, data sets) of where the trial fit proves separation, and where it proves overlap.

    Let r be each point's weight times the size of its residual, and g the gradient. If a unit
    direction d puts no point z on the wrong side by more than MARGIN·|z|, then Σ r |z·d| is at
    most |g| + 2·MARGIN·Σ r |z|. The curvature along d is at most max |z| times that sum. So
    there is no such d if the Hessian's least eigenvalue is larger.
    """
    proved = np.zeros((2, len(trial.beta)), bool)
    curvature = np.zeros(len(trial.beta))
    curvature[trial.converged] = np.linalg.eigvalsh(trial.hessian[trial.converged])[:, 0]
    for sets, block in Stack(points).blocks(np.arange(len(trial.beta))):
        beta = trial.beta[sets]
        margin = 100 * MARGIN * np.linalg.norm(beta, axis=1, keepdims=True)
        gradient, is_split = np.zeros_like(beta), np.ones(len(beta), bool)
        residuals, longest = np.zeros((2, len(beta)))
        for chunk in block.chunks():
            logit = chunk.logit(beta)
            length = np.sqrt(np.einsum("rkm,rkm->rm", chunk.designs, chunk.designs))
            if is_split.any():
                right = (chunk.positives == 0) | (logit > margin * length)
                right &= (chunk.negatives == 0) | (logit < -margin * length)
                is_split &= right.all(axis=1)
            q, not_q = probabilities(logit)
            over, under = chunk.negatives * q, chunk.positives * not_q
            gradient += chunk.sum(over - under)
            residuals += np.vecdot(over + under, length)
            longest = np.maximum(longest, length.max(axis=1))
        least, ties = curvature[sets], 2 * MARGIN * residuals
        # The 2 allows for rounding, and for the Hessian being from one tiny step earlier.
        is_mixed = least > 2 * longest * (np.linalg.norm(gradient, axis=1) + ties)
        if (again := ~is_mixed & (least > 0)).any():
            terms = trial.hessian[sets], gradient, ties, least
            is_mixed[again] = _overlap_in_errors(block.take(again), *(t[again] for t in terms))
        proved[:, sets] = is_split, is_mixed
    return proved


def _overlap_in_errors(
    points: Points, hessian: Floats, gradient: Floats, ties: Floats, least: Floats
) -> Mask:
    """The proof of overlap in `_certificates`, with each length measured in standard errors.

    It costs more, but still holds if nearly collinear terms make the `least` eigenvalue tiny.
    """
    inverse = invert_definite(hessian)[0]
    widest = np.max(points.variances(inverse), axis=1, where=_has_weight(points), initial=0)
    slack = np.sqrt(np.abs(np.vecdot(gradient, np.matvec(inverse, gradient))))
    return 2 * np.sqrt(widest) * (slack + ties / np.sqrt(least)) < 1


def estimable(points: Points) -> Mask:
    """Mark a largest set of terms whose coefficients the points with weight can determine."""
    kept = np.ones(points.design.shape[1], bool)
    null = points.null_space()
    if null.size:
        from scipy.linalg import qr  # slow to import, and most tables never need it

        kept[1 + qr(null[1:].T, pivoting=True)[2][: null.shape[1]]] = False
    return kept


def overlapping(points: Points, trial: Descent | None = None) -> Points:
    """One data set, with no weight on the points that some hyperplane classifies perfectly.

    If there are none, the result is `points` itself. A `short_descent` changes no answer.
    """
    trial = short_descent(points) if trial is None else trial
    split, mixed = _certificates(points, trial)[:, 0]
    if split or mixed:
        return points if mixed else points.only(np.zeros(points.positives.shape, bool))
    moves = _possible_directions(points, trial).T @ _unit_vectors(points)
    moves[:, np.linalg.norm(moves, axis=0) <= 100 * MARGIN] = 0
    while moves.any() and (direction := _direction(moves, points)) is not None:
        points = points.only(np.abs(direction @ moves) <= 100 * MARGIN)
    return points


def _unit_vectors(points: Points) -> Floats:
    design = points.design[0]
    return design / np.sqrt(np.einsum("km,km->m", design, design))


def _possible_directions(points: Points, trial: Descent) -> Floats:
    """Orthonormal columns that span every separating direction.

    Such a direction moves no point of a subset whose classes overlap. The points that the trial
    has not pushed far are usually such a subset, which leaves the linear programme few unknowns.
    """
    near = _near(points, trial.beta)
    if near.has_both_classes[0] and not separating_directions(*resumed(near, trial)[1:]).any():
        return near.null_space()
    return np.eye(points.design.shape[1])


def needed_terms(points: Points, overlap: Points, suspects: Index) -> list[int]:
    """A minimal set of the suspected terms that separates every point outside the `overlap`.

    Terms are dropped from the last to the first. Whole runs of them are tried at once, since
    usually few are needed.
    """
    apart = (_has_weight(points) & ~_has_weight(overlap))[0]
    signed = (_unit_vectors(points) * np.where(points.positives > 0, 1, -1))[:, apart]

    def needed(run: Index, directions: Floats) -> tuple[list[int], Floats]:
        """The terms of `run` that separation needs, and the directions that avoid its others."""
        _, sizes, axes = np.linalg.svd(directions[run])
        without = directions @ axes[np.count_nonzero(sizes > 100 * MARGIN) :].T
        if _can_split(without.T @ signed):
            return [], without
        if len(run) == 1:
            return run.tolist(), directions
        later, directions = needed(run[len(run) // 2 :], directions)
        earlier, directions = needed(run[: len(run) // 2], directions)
        return earlier + later, directions

    return needed(suspects, overlap.null_space())[0] if len(suspects) else []


def weighted_only(points: Points) -> Points:
    """One data set without its padding."""
    present = np.flatnonzero(_has_weight(points))
    return Points(*(values.take(present, axis=-1) for values in points))


def _has_weight(points: Points) -> Mask:
    return points.positives + points.negatives > 0


def _can_split(signed: Floats) -> bool:
    """Whether some direction has a positive product with every column."""
    if not (np.linalg.norm(signed, axis=0) > 100 * MARGIN).all():
        return False
    # The last unknown is the least product, which the programme maximises.
    constraints = np.vstack([signed, -np.ones(signed.shape[1])])
    return _best_direction(np.eye(len(constraints))[-1], constraints) is not None


def separating_direction(points: Points) -> Floats | None:
    """Coefficients that put no point of one data set on the wrong side, and some on the right."""
    return _direction(_unit_vectors(points), points)


def _direction(moves: Floats, points: Points) -> Floats | None:
    """A direction that separates the classes, or None, by the linear programme of Konis (2007).

    `moves` has each point's coordinates as a column.
    """
    signed = np.hstack([moves[:, points.positives[0] > 0], -moves[:, points.negatives[0] > 0]])
    direction = _best_direction(signed.sum(axis=1), signed)
    # Many ties that are each within the margin can add up to a gain.
    return None if direction is None or (direction @ signed).max() <= 100 * MARGIN else direction


def _best_direction(gain: Floats, constraints: Floats) -> Floats | None:
    """Maximise gain · d over d in [-1, 1], subject to d · c ≥ 0 for each column c of constraints.

    Returns d, or None if the gain is negligible. Constraints are added only once they are violated
    (constraint generation), so that a long table costs a few passes.
    """
    from scipy.optimize import linprog  # slow to import, and most tables never need it

    taken = np.zeros(constraints.shape[1], bool)
    while True:
        direction: Floats = linprog(
            -gain / (np.abs(gain).max() or 1),
            A_ub=-constraints[:, taken].T,
            b_ub=np.zeros(taken.sum()),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        ).x
        if gain @ direction <= 100 * MARGIN:
            return None
        side = direction @ constraints
        wrong = np.flatnonzero((side < -MARGIN) & ~taken)
        if not len(wrong):
            return direction
        # The worst, and a spread of the rest: the worst alone are often copies of one row.
        ranked = wrong[np.argsort(side[wrong])]
        taken[ranked[:_ROWS_A_ROUND]] = taken[ranked[:: 1 + len(ranked) // _ROWS_A_ROUND]] = True
