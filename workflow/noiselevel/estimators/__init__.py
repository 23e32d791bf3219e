"""Weighted points in, fitted coefficients out. registry.py lists every method."""
