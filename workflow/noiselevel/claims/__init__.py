"""The sources' claims, each with a verdict computed from the tables by a stated criterion."""
