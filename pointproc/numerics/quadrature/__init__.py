"""Adaptive integration in logarithms, and the search for the places where it must split."""
