"""Counts, nearest neighbours and windows over a set of points."""
