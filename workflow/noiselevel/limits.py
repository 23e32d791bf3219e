"""Limits on a model, which the settings, the public functions and the engine all enforce."""

MAX_N = 10**15  # below 2⁵³, so that every count is exact in a double
MAX_SLOPE = 1e4  # of |θσ|; a judgement, far beyond any real effect
MAX_NULL_PREDICTORS = 50  # a judgement; the most that docs/benchmarks.md tries
MAX_POPULATION_TERMS = 200  # a judgement of time and memory
MAX_THRESHOLDS = 1000  # a judgement of time
BLOCK = 250  # replicates that share a random stream; changing it changes every draw
