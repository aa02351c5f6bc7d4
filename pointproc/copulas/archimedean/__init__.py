"""Archimedean families, and the numerical methods that they share."""
