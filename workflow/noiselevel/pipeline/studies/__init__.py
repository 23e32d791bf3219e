"""The two kinds of study: what their wildcards stand for, their figures and their checks."""
