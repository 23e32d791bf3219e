"""Turn what a user assumes into a population: stated predictors, a pilot table or true risks."""
