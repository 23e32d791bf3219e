"""A population of any predictors, as weighted rows that each have a true risk.

A table is in this form already. Stated predictors are brought into it by importance sampling of
their copula, and a user's generator by thinning many of its rows. A few thousand of the rows then
stand for all of them, so that a sample of any size is one multinomial draw. construction.py builds
such a population, and population.py is its interface.
"""
