"""The ticks of an axis that shows rates on the logit scale."""

import math
from itertools import product

from scipy.special import logit

_SMALLEST_DECIMAL = 1e-5  # past this, every tick is a power of ten


def rate_ticks(low: float, high: float) -> dict[float, str]:
    """The labels of round rates by their logits, well spaced between the logits `low` and `high`.

    They are all percentages, or all powers of ten if the axis reaches extreme rates.
    """
    decimal = max(-low, high) < -logit(_SMALLEST_DECIMAL)
    digits = (1, 3, 2, 5, 4) if decimal else (1,)
    ticks = {0.0: "50%" if decimal else "½"} if low < 0 < high else {}
    for digit, power in product(digits, range(1, 16)):
        rate = digit * 10.0**-power
        if decimal:
            labels = [f"{100 * share:.{max(power - 2, 0)}f}%" for share in (rate, 1 - rate)]
        else:
            labels = [f"$10^{{-{power}}}$", f"$1 - 10^{{-{power}}}$"]
        place = math.log(rate / (1 - rate))
        for at, label in zip((place, -place), labels, strict=True):
            if low < at < high and all(abs(at - tick) > (high - low) / 5.5 for tick in ticks):
                ticks[at] = label
    return ticks
