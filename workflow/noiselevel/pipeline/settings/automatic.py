"""What `auto` stands for in `sample_sizes` and `estimators`, which depends on the kind of study."""

from typing import Any

AUTO: Any = "auto"
POSTS_SIZES = [316, 3162, 31623, *(10**power for power in range(2, 13))]
# With several terms, squared error takes hours, and cannot be simulated at some large n.
POPULATION_ESTIMATORS = ["cross_entropy", "firth"]
