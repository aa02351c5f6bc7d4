"""Nearest-neighbour inference."""
