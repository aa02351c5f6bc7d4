"""Draws in bulk from a density that is a formula."""
