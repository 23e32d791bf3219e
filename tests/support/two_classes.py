"""The population of Carriero and others (doi 10.1002/sim.10320)."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit


def two_normal_classes(rows=2**16, prevalence=0.02):
    """Carriero's population as a table of risks. Half of the rows are drawn from each class."""
    covariance = np.eye(8)
    covariance[:6, :6] += 0.2 * (1 - np.eye(6))
    classes = [(np.zeros(8), covariance), (np.full(8, 0.6043), 0.7 * covariance)]
    draws = [stats.qmc.MultivariateNormalQMC(*own, rng=j) for j, own in enumerate(classes)]
    X = np.vstack([engine.random(rows // 2) for engine in draws])
    non_event, event = (stats.multivariate_normal(*own).logpdf(X) for own in classes)
    as_event = expit(event - non_event)  # among the rows as they were drawn
    risk = expit(event - non_event + logit(prevalence))
    weight = prevalence * as_event + (1 - prevalence) * (1 - as_event)
    return pd.DataFrame(X).add_prefix("x").assign(risk=risk, weight=weight)
